"""A batch of samples, on either device."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from godali import types
from godali._errors import ArgumentError, GodaliError, bad_argument
from godali._library import HOST
from godali._memory import DEFAULT_STREAM, Batch, Memory, raw_stream
from godali._tensor import (
    Tensor,
    TensorCPU,
    TensorGPU,
    address_of,
    checked_layout,
    reinterpreted,
)

_Sample = TypeVar("_Sample", bound=Tensor)
_Self = TypeVar("_Self", bound="TensorList[Any]")
_DTYPES = {int(dtype): dtype for dtype in types.DALIDataType}


class TensorList(Generic[_Sample]):
    """Nothing is made for each sample until a sample is asked for."""

    __slots__ = ("_count", "_dense", "_layout", "_ndim", "_samples", "_sources", "_whole")
    _tensor_type: ClassVar[type[Tensor]]
    _count: int
    _ndim: int
    _layout: str
    # All elements, if they lie in one piece. Its shape is the batch's if the batch is dense.
    _whole: Memory | None
    _dense: bool
    _samples: list[Memory] | None
    _sources: Batch | list[bytes] | None

    @classmethod
    def _of_batch(cls: type[_Self], batch: Batch) -> _Self:
        self, data = cls.__new__(cls), batch.data
        self._count, self._ndim, self._dense = data.count, data.ndim, bool(data.uniform)
        self._layout, self._samples, self._sources = data.layout.decode(), None, batch
        if self._dense:
            shape = (self._count, *data.shapes[: self._ndim])
        else:
            extents = np.array(data.shapes[: self._count * self._ndim]).reshape(self._count, -1)
            shape = (int(extents.prod(axis=1).sum()),)
        self._whole = Memory(batch, data.data, shape, _DTYPES[data.dtype], data.device_id)
        return self

    def _places(self) -> list[int]:
        """Returns the index that each sample would have if no bad one had been skipped."""
        batch = self._sources
        return batch.places() if isinstance(batch, Batch) else list(range(self._count))

    def _adopt(self, data: Any, layout: str | None, **options: Any) -> None:
        wrap: Any = self._tensor_type
        if isinstance(data, TensorList):
            if data._tensor_type is not self._tensor_type:
                raise ArgumentError(f"{type(self).__name__}: the data is on the other device")
            self._become(data)
        elif isinstance(data, list | tuple):
            self._set_samples([wrap(sample, **options) for sample in data])
        else:
            whole = wrap(data, **options)._memory
            if not whole.shape:
                raise ArgumentError(f"{type(self).__name__}: a scalar is not a batch")
            self._count, self._ndim, self._layout = whole.shape[0], len(whole.shape) - 1, ""
            self._whole, self._dense, self._samples, self._sources = whole, True, None, None
        if layout is not None:
            self.set_layout(layout)

    def _become(self, other: TensorList[Any]) -> None:
        for field in TensorList.__slots__:
            setattr(self, field, getattr(other, field))

    def _set_samples(self, tensors: Sequence[Tensor]) -> None:
        self._samples = [tensor._memory for tensor in tensors]
        check_alike(self._samples)
        self._count, self._whole, self._dense = len(tensors), None, False
        self._ndim, self._layout = (tensors[0].ndim(), tensors[0].layout()) if tensors else (0, "")
        self._sources = [tensor._source_name() for tensor in tensors]

    def _memories(self) -> list[Memory]:
        if self._samples is None:
            whole = cast(Memory, self._whole)
            self._samples, address = [], whole.address
            for shape in self.shape():
                sample = Memory(whole.owner, address, shape, whole.dtype, whole.device_id)
                self._samples.append(sample)
                address += sample.size
        return self._samples

    def _pieces(self) -> list[Memory]:
        return self._memories() if self._whole is None else [self._whole]

    @classmethod
    def broadcast(cls: type[_Self], tensor: Tensor, count: int) -> _Self:
        """Returns a batch in which one tensor is every sample."""
        self = cls.__new__(cls)
        self._adopt([tensor] * count, None)
        return self

    @property
    def dtype(self) -> types.DALIDataType:
        pieces = self._pieces()
        return pieces[0].dtype if pieces else types.NO_TYPE

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, i: int) -> _Sample:
        index = operator.index(i)
        if not -self._count <= index < self._count:
            raise IndexError(f"there is no sample {index} in a batch of {self._count}")
        memory, sources = self._memories()[index], self._sources
        if isinstance(sources, Batch):
            return self._tensor(memory, self._layout, (sources, index))
        return self._tensor(memory, self._layout, sources[index] if sources else b"")

    def __iter__(self) -> Iterator[_Sample]:
        return map(self.__getitem__, range(self._count))

    def shape(self) -> list[tuple[int, ...]]:
        """Returns the shape of each sample."""
        if self._samples:
            return [sample.shape for sample in self._samples]
        if self._whole is None or self._dense:
            return [self._whole.shape[1:]] * self._count if self._whole else []
        extents = self._whole.owner.data.shapes
        return [tuple(extents[i * self._ndim : (i + 1) * self._ndim]) for i in range(self._count)]

    def ndim(self) -> int:
        """Returns the dimensions of a sample."""
        return self._ndim

    def layout(self) -> str:
        """Returns the names of a sample's dimensions, as in "HWC", or "" if they have none."""
        return self._layout

    def set_layout(self, layout: str | None) -> None:
        self._layout = checked_layout(layout, self._ndim)

    def is_dense_tensor(self) -> bool:
        """Returns whether the samples have one shape and lie in one piece."""
        return self._dense

    def as_tensor(self) -> _Sample:
        """Returns a dense batch as one tensor, without a copy."""
        if not self._dense:
            raise GodaliError(
                "the batch is not one tensor: its samples differ in shape, or lie apart"
            )
        return self._tensor(cast(Memory, self._whole), self._layout and "N" + self._layout)

    def as_reshaped_tensor(self, shape: Sequence[int]) -> _Sample:
        """Returns all elements as one tensor of the given shape, without a copy."""
        whole = self._in_one_piece()
        if math.prod(shape) != math.prod(whole.shape) or min(shape, default=0) < 0:
            problem = f"is {list(shape)}, which does not fit {math.prod(whole.shape)} elements"
            raise bad_argument("as_reshaped_tensor", "shape", problem)
        return self._tensor(whole._replace(shape=tuple(map(operator.index, shape))), "")

    def data_ptr(self) -> int:
        """Returns the address of the elements, which is valid while this batch lives."""
        return self._in_one_piece().exposed()

    def reinterpret(self, new_type: types.DALIDataType) -> None:
        """Reads the same bytes as another type of the same size."""
        self._whole = self._whole and reinterpreted(self._whole, new_type)
        self._samples = self._samples and [reinterpreted(one, new_type) for one in self._samples]

    def reset(self) -> None:
        """Empties the batch, and so lets go of its memory."""
        self._set_samples([])

    def __repr__(self) -> str:
        layout = f', layout="{self._layout}"' if self._layout else ""
        shapes = ", ".join(map(str, self.shape()[:4])) + (", ..." if self._count > 4 else "")
        return (
            f"{type(self).__name__}(dtype={self.dtype!s}{layout}, num_samples={self._count}, "
            f"shape=[{shapes}])"
        )

    def _tensor(self, memory: Memory, layout: str, source: Any = b"") -> _Sample:
        return cast(_Sample, self._tensor_type._of(memory, layout, source))

    def _in_one_piece(self) -> Memory:
        if self._whole is None:
            raise GodaliError("the samples of this batch lie apart")
        return self._whole

    def _copy_to(self, address: int, stream: int) -> None:
        for piece in self._pieces():
            piece.copy_to(address, stream)
            address += piece.size


class TensorListCPU(TensorList[TensorCPU]):
    """A batch in host memory, made from an array whose first dimension counts it, or a list."""

    __slots__ = ()
    __module__ = "godali.tensors"
    _tensor_type = TensorCPU

    def __init__(self, data: Any = (), layout: str | None = None, is_pinned: bool = False) -> None:
        self._adopt(data, layout)

    def as_cpu(self) -> TensorListCPU:
        return self

    def at(self, i: int) -> NDArray[Any]:
        """Returns a sample as an array, without a copy."""
        return np.asarray(self[i])

    def as_array(self) -> NDArray[Any]:
        """Returns samples of one shape as one array, without a copy unless they lie apart."""
        if self._whole is None and len(set(self.shape())) == 1:
            return np.stack([np.asarray(sample) for sample in self])
        return np.asarray(self.as_tensor())

    def copy_to_external(self, ptr: int | ctypes.c_void_p) -> None:
        """Copies the samples, one after the other, to host memory."""
        self._copy_to(address_of(ptr), DEFAULT_STREAM)


class TensorListGPU(TensorList[TensorGPU]):
    """A batch in GPU memory, made from an array whose first dimension counts it, or a list."""

    __slots__ = ()
    __module__ = "godali.tensors"
    _tensor_type = TensorGPU

    def __init__(self, data: Any = (), layout: str | None = None, device_id: int = -1) -> None:
        self._adopt(data, layout, device_id=device_id)

    @property
    def stream(self) -> None:
        """The stream to wait for before reading, of which there is none."""

    def device_id(self) -> int:
        pieces = self._pieces()
        return pieces[0].device_id if pieces else HOST

    def at(self, i: int) -> TensorGPU:
        return self[i]

    def as_cpu(self) -> TensorListCPU:
        """Returns a copy in host memory, which does not keep this batch alive."""
        if self._whole is None:
            return TensorListCPU([sample.as_cpu() for sample in self], self._layout)
        host = TensorListCPU.__new__(TensorListCPU)
        host._become(self)
        whole = host._whole = self._whole.copy_to_host()
        host._samples = None
        if not self._dense:
            shift = whole.address - self._whole.address
            host._samples = [
                Memory(whole.owner, sample.address + shift, sample.shape, sample.dtype, HOST)
                for sample in self._memories()
            ]
        if isinstance(self._sources, Batch):
            host._sources = self._sources.sources()
        return host

    def copy_to_external(
        self,
        ptr: int | ctypes.c_void_p,
        cuda_stream: Any = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        """Copies the samples after the stream's present work, and always waits for the copy."""
        self._copy_to(address_of(ptr), raw_stream(cuda_stream))


def check_alike(samples: Sequence[Memory]) -> None:
    """Checks that samples can form a batch."""
    for i, sample in enumerate(samples):
        first = samples[0]
        if sample.dtype != first.dtype or len(sample.shape) != len(first.shape):
            raise ArgumentError(
                f"sample {i} is {sample.dtype!s} of shape {sample.shape}, but sample 0 is "
                f"{first.dtype!s} of shape {first.shape}: a batch has one type and one ndim"
            )
        if sample.device_id != first.device_id:
            raise ArgumentError(f"samples 0 and {i} are on different devices")
