"""One dense array, on either device."""

from __future__ import annotations

import ctypes
import operator
import os
from typing import Any, TypeVar

import numpy as np

from godali import types
from godali._errors import ArgumentError, bad_argument
from godali._library import HOST
from godali._memory import (
    DLPACK_CPU,
    DLPACK_CUDA,
    ITEM_SIZES,
    Batch,
    Memory,
    await_stream,
    borrow,
    raw_stream,
)

_Self = TypeVar("_Self", bound="Tensor")


class Tensor:
    """The elements are always complete: no stream has to be waited for before they are read."""

    __slots__ = ("_layout", "_memory", "_source")
    _layout: str
    _memory: Memory
    # The name itself, or the batch and the index under which to look it up.
    _source: bytes | tuple[Batch, int]

    @classmethod
    def _of(
        cls: type[_Self], memory: Memory, layout: str, source: bytes | tuple[Batch, int] = b""
    ) -> _Self:
        tensor = cls.__new__(cls)
        tensor._memory, tensor._layout, tensor._source = memory, layout, source
        return tensor

    def _adopt(self, array: Any, layout: str | None, stream: Any, device_id: int | None) -> None:
        if isinstance(array, Tensor):
            self._memory, self._source = array._memory, array._source
            layout = array._layout if layout is None else layout
        else:
            self._memory, self._source = borrow(array, raw_stream(stream), device_id), b""
        if (self._memory.device_id == HOST) != isinstance(self, TensorCPU):
            raise ArgumentError(f"{type(self).__name__}: the data is on the other device")
        if self._memory.device_id != HOST and not isinstance(array, Tensor):
            await_stream(self._memory.device_id, raw_stream(stream))
        self.set_layout(layout)

    @property
    def dtype(self) -> types.DALIDataType:
        return self._memory.dtype

    def shape(self) -> list[int]:
        return list(self._memory.shape)

    def ndim(self) -> int:
        return len(self._memory.shape)

    def layout(self) -> str:
        """Returns the names of the dimensions, as in "HWC", or "" if they have none."""
        return self._layout

    def set_layout(self, layout: str | None) -> None:
        self._layout = checked_layout(layout, self.ndim())

    def source_info(self) -> str:
        """Returns where the sample came from, such as its file."""
        return os.fsdecode(self._source_name())

    def get_property(self, name: str) -> str | None:
        """Returns the property "layout" or "source_info", and None for any other."""
        getter = {"layout": self.layout, "source_info": self.source_info}.get(name)
        return getter() if getter else None

    def data_ptr(self) -> int:
        """Returns the address of the elements, which is valid while this tensor lives."""
        return self._memory.exposed()

    def squeeze(self, dim: int | None = None) -> bool:
        """Removes the dimensions of extent 1, or only `dim`, and returns whether there was one."""
        shape = self._memory.shape
        if dim is not None and not -len(shape) <= dim < len(shape):
            raise bad_argument("squeeze", "dim", f"is {dim}, but there are {len(shape)} dimensions")
        kept = [
            d for d, n in enumerate(shape) if n != 1 or (dim is not None and d != dim % len(shape))
        ]
        self._memory = self._memory._replace(shape=tuple(shape[d] for d in kept))
        self._layout = self._layout and "".join(self._layout[d] for d in kept)
        return len(kept) < len(shape)

    def reinterpret(self, new_type: types.DALIDataType) -> None:
        """Reads the same bytes as another type of the same size."""
        self._memory = reinterpreted(self._memory, new_type)

    def __dlpack_device__(self) -> tuple[int, int]:
        device_id = self._memory.device_id
        return (DLPACK_CPU, 0) if device_id == HOST else (DLPACK_CUDA, device_id)

    def __dlpack__(
        self,
        stream: Any = None,
        dl_device: tuple[int, int] | None = None,
        *,
        max_version: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the memory, which is reused only after the work on the consumer's stream."""
        memory = self._memory
        if copy or dl_device is not None:
            wanted = self.__dlpack_device__() if dl_device is None else tuple(dl_device)
            if copy or wanted != self.__dlpack_device__():
                if copy is False or wanted != (DLPACK_CPU, 0):
                    raise BufferError("a tensor is lent where it is, or copied to the CPU")
                memory = memory.copy_to_host()
        return memory.to_dlpack(raw_stream(stream), max_version is not None and max_version[0] >= 1)

    def __repr__(self) -> str:
        layout = f', layout="{self._layout}"' if self._layout else ""
        return f"{type(self).__name__}(dtype={self.dtype!s}{layout}, shape={self.shape()})"

    def _source_name(self) -> bytes:
        source = self._source
        return source if isinstance(source, bytes) else source[0].sources()[source[1]]

    def _interface(self) -> dict[str, Any]:
        if self.dtype == types.BFLOAT16:
            raise TypeError("the array interfaces have no bfloat16: use DLPack")
        return {
            "version": 3,
            "shape": self._memory.shape,
            "typestr": np.dtype(types.to_numpy_type(self.dtype)).str,
            "data": (self._memory.exposed(), False),
            "strides": None,
        }


class TensorCPU(Tensor):
    """A dense array in host memory. One made from a dense, writable array shares its memory."""

    __slots__ = ()
    __module__ = "godali.tensors"

    def __init__(self, data: Any, layout: str | None = None, is_pinned: bool = False) -> None:
        if isinstance(data, bytes) or (isinstance(data, np.ndarray) and not data.flags.writeable):
            data = np.array(memoryview(data) if isinstance(data, bytes) else data)
        self._adopt(data, layout, None, None)

    def as_cpu(self) -> TensorCPU:
        return self

    def copy_to_external(self, ptr: int | ctypes.c_void_p) -> None:
        """Copies the elements to host memory."""
        self._memory.copy_to(address_of(ptr))

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return self._interface()


class TensorGPU(Tensor):
    """A dense array in GPU memory. One made from an array shares its memory."""

    __slots__ = ()
    __module__ = "godali.tensors"

    def __init__(
        self, data: Any, layout: str | None = None, device_id: int = -1, stream: Any = None
    ) -> None:
        self._adopt(data, layout, stream, None if device_id < 0 else device_id)

    @property
    def stream(self) -> None:
        """The stream to wait for before reading, of which there is none."""

    def device_id(self) -> int:
        return self._memory.device_id

    def as_cpu(self) -> TensorCPU:
        """Returns a copy in host memory."""
        return TensorCPU._of(self._memory.copy_to_host(), self._layout, self._source_name())

    def copy_to_external(
        self,
        ptr: int | ctypes.c_void_p,
        cuda_stream: Any = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        """Copies the elements after the stream's present work, and always waits for the copy."""
        self._memory.copy_to(address_of(ptr), raw_stream(cuda_stream))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._interface()


def checked_layout(layout: str | None, ndim: int) -> str:
    if layout and (not isinstance(layout, str) or len(layout) != ndim):
        raise ArgumentError(f"the layout {layout!r} does not fit data of {ndim} dimensions")
    return layout or ""


def reinterpreted(memory: Memory, dtype: types.DALIDataType) -> Memory:
    if ITEM_SIZES.get(dtype) != ITEM_SIZES[memory.dtype]:
        raise bad_argument("reinterpret", "new_type", f"must be as large as {memory.dtype!s}")
    return memory._replace(dtype=types.DALIDataType(dtype))


def address_of(pointer: int | ctypes.c_void_p) -> int:
    address = pointer.value if isinstance(pointer, ctypes.c_void_p) else operator.index(pointer)
    return address or 0
