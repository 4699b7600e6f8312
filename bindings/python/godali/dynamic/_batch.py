"""Tensors of one type and number of dimensions, which may not have been computed yet."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from godali._errors import ArgumentError, bad_argument
from godali._settings import integer
from godali._tensor import Tensor as Sample
from godali._tensor import TensorCPU
from godali._tensor_list import TensorList, TensorListCPU, TensorListGPU
from godali.dynamic._tensor import Tensor, as_tensor, view
from godali.dynamic._value import Value, apply, host_copy, listed


class Slicer:
    """Indexes and slices each sample of a batch. Batches may stand for numbers."""

    def __init__(self, subscripted: Callable[[Any], Any]) -> None:
        self._subscripted = subscripted

    def __getitem__(self, index: Any) -> Any:
        return self._subscripted(index)


class TensorSequence(Sequence[Tensor]):
    """Some samples of a batch, which share its memory."""

    def __init__(self, batch: Batch, indices: Sequence[int]) -> None:
        self._batch, self._indices = batch, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, selection: Any) -> Any:
        if isinstance(selection, slice):
            return TensorSequence(self._batch, self._indices[selection])
        if isinstance(selection, list):
            return TensorSequence(self._batch, [self._indices[i] for i in selection])
        index = self._indices[selection]
        return Tensor._of_samples(listed([self._batch._shared()[index]]), True)

    select = __getitem__

    def tolist(self) -> list[Tensor]:
        return list(self)

    def as_batch(self, copy: bool = False) -> Batch:
        return Batch(self, copy=copy)


class Batch(Value):
    """Samples on the CPU or a GPU. Asking for their elements, shapes or type evaluates them."""

    __slots__ = ()
    __module__ = "godali.dynamic"
    _is_batch = True

    def __init__(
        self,
        tensors: Any,
        dtype: Any = None,
        device: Any = None,
        layout: str | None = None,
        copy: bool = False,
    ) -> None:
        self._become(_whole(tensors, dtype, layout)._converted(dtype, device, layout, copy))

    @staticmethod
    def broadcast(sample: Any, batch_size: int, device: Any = None, dtype: Any = None) -> Batch:
        """Returns a batch in which one tensor is every sample."""
        if isinstance(sample, Batch):
            raise bad_argument("Batch.broadcast", "sample", "is a batch already")
        count = checked_size("Batch.broadcast", batch_size)
        one = as_tensor(sample, dtype, device)._shared()[0]
        return Batch._of_samples(listed([one] * count), True)

    @property
    def batch_size(self) -> int:
        return self._count

    @property
    def shape(self) -> list[tuple[int, ...]]:
        """The shape of each sample."""
        return self._evaluated().shape()

    @property
    def tensors(self) -> TensorSequence:
        return TensorSequence(self, range(self._count))

    @property
    def slice(self) -> Slicer:
        """Takes the same part of each sample, as in `images.slice[:, ::-1]`."""
        return Slicer(self._subscripted)

    def select(self, sample_range: Any) -> Any:
        """Returns a tensor for a number, and a batch for a slice or a list of numbers."""
        if sample_range is Ellipsis:
            return self
        chosen = self.tensors[sample_range]
        return chosen if isinstance(chosen, Tensor) else Batch(chosen)

    def torch(self, copy: bool | None = None, pad: bool = False) -> Any:
        """Returns one PyTorch tensor on the same device.

        It shares the memory of samples that lie together, unless `copy` is set; False forbids any
        copy. `pad` fills samples of different shapes with zeros.
        """
        if copy is False and not self._evaluated().is_dense_tensor():
            raise bad_argument("Batch.torch", "copy", "is False, but the samples lie apart")
        shared = importlib.import_module("torch").from_dlpack(self._stacked(pad))
        return shared.clone() if copy else shared

    def _stacked(self, pad: bool) -> Sample:
        samples = self._shared()
        if not samples.is_dense_tensor():
            if not pad and len(set(samples.shape())) != 1:
                raise ArgumentError("the samples of the batch differ in shape: pass pad=True")
            samples = apply("pad" if pad else "copy", self)._evaluated()
        whole: Sample = samples.as_tensor()
        return whole

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.tensors)

    def __bool__(self) -> bool:
        raise TypeError("a batch has no truth value: ask one of its tensors")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return as_tensor(self).__array__(dtype, copy)

    @property
    def __cuda_array_interface__(self) -> Any:
        if self._device.device_id is None:
            raise AttributeError("a batch on the CPU has no CUDA array interface")
        # The consumer keeps this object alive, so the memory must be its own.
        if not self._evaluated().is_dense_tensor():
            self._samples = TensorListGPU(self._stacked(False), self._evaluated().layout())
        return as_tensor(self).__cuda_array_interface__

    def __dlpack__(self, stream: Any = None, **options: Any) -> Any:
        return self._stacked(False).__dlpack__(stream, **options)

    __dlpack_device__ = Tensor.__dlpack_device__

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = [sample.__array__() for sample in as_batch(host_copy(self._evaluated()))]
        return batch, (arrays, None, self._device, self.layout)

    def __repr__(self) -> str:
        layout = f', layout="{self.layout}"' if self.layout else ""
        shapes = ", ".join(map(str, self.shape[:4])) + (", ..." if self._count > 4 else "")
        dtype = self.dtype if self._count else None
        return (
            f"Batch(batch_size={self._count}, shape=[{shapes}], dtype={dtype}, "
            f'device="{self._device}"{layout})'
        )


def checked_size(owner: str, batch_size: Any) -> int:
    try:
        return integer("batch_size", batch_size, 1, 2**24)
    except ArgumentError:
        problem = f"must be an integer from 1 to {2**24}, not {batch_size!r}"
        raise bad_argument(owner, "batch_size", problem) from None


def as_batch(
    tensors: Any, dtype: Any = None, device: Any = None, layout: str | None = None
) -> Batch:
    """Returns a list of samples, or an array whose first dimension counts them, as a batch."""
    return _whole(tensors, dtype, layout)._converted(dtype, device, layout, False)


def batch(tensors: Any, dtype: Any = None, device: Any = None, layout: str | None = None) -> Batch:
    """Is like `as_batch`, but always copies."""
    return Batch(tensors, dtype, device, layout, copy=True)


def _whole(tensors: Any, dtype: Any, layout: str | None) -> Batch:
    if isinstance(tensors, Batch):
        return tensors
    if isinstance(tensors, TensorList):
        return Batch._of_samples(tensors, True)
    if isinstance(tensors, Sequence | Iterator):
        views = [view(one, dtype, layout) for one in tensors]
        samples = listed([sample for sample, _ in views])
        return Batch._of_samples(samples, any(shared for _, shared in views))
    whole, shared = view(tensors, dtype, None)
    kind = TensorListCPU if isinstance(whole, TensorCPU) else TensorListGPU
    return Batch._of_samples(kind(whole, layout or whole.layout()[1:]), shared)
