"""One array, which may not have been computed yet."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from godali import _library as abi
from godali import types
from godali._errors import ArgumentError
from godali._memory import DLPACK_CPU, DLPACK_CUDA, await_stream, borrow
from godali._tensor import Tensor as Sample
from godali._tensor import TensorCPU, TensorGPU, checked_layout
from godali.dynamic._context import thread
from godali.dynamic._value import Value, as_array, listed


def view(data: Any, dtype: Any, layout: str | None) -> tuple[Sample, bool]:
    """Returns the data as a sample, and whether the program holds that memory."""
    if isinstance(data, types.ScalarConstant):
        data = data.value if data.dtype is None else types.to_numpy_type(data.dtype)(data.value)
    if isinstance(data, Tensor):
        data = data._shared()[0]
    if isinstance(data, Sample):
        ndim = data.ndim()
        layout = data.layout() if layout is None else checked_layout(layout, ndim)
        return type(data)._of(data._memory, layout, data._source), True
    array = as_array(data, dtype)
    if isinstance(array, bytes) or (isinstance(array, np.ndarray) and not array.flags.writeable):
        return TensorCPU(array, layout), False
    stream = thread.contexts[-1]._stream
    memory = borrow(array, stream)
    if memory.device_id != abi.HOST:
        await_stream(memory.device_id, stream)
    kind = TensorCPU if memory.device_id == abi.HOST else TensorGPU
    return kind._of(memory, checked_layout(layout, len(memory.shape))), array is data


class Tensor(Value):
    """An array on the CPU or a GPU. Asking for its elements, shape or type evaluates it."""

    __slots__ = ()
    __module__ = "godali.dynamic"
    _is_batch = False

    def __init__(
        self,
        data: Any,
        dtype: Any = None,
        device: Any = None,
        layout: str | None = None,
        copy: bool = False,
    ) -> None:
        self._become(
            tensor(data, dtype, device, layout) if copy else as_tensor(data, dtype, device, layout)
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self._evaluated().shape()[0]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.bytes

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def item(self) -> Any:
        """Returns the only element as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"a tensor of the shape {self.shape} is not one number")
        return self._on_host().item()

    def torch(self, copy: bool | None = None) -> Any:
        """Returns a PyTorch tensor on the same device, which shares the memory unless `copy`."""
        shared = importlib.import_module("torch").from_dlpack(self._shared()[0])
        return shared.clone() if copy else shared

    def _on_host(self) -> np.ndarray[Any, Any]:
        return np.asarray(self._evaluated()[0].as_cpu())

    def __getitem__(self, index: Any) -> Any:
        """Indexes and slices as NumPy does. Tensors may stand for numbers."""
        return self._subscripted(index)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar tensor has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[as_tensor(i)] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        number = self.item()
        if not isinstance(number, int):
            raise TypeError(f"a tensor of {self.dtype} is not an index")
        return number

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if self._device.device_id is not None:
            raise TypeError("the tensor is on the GPU: call .cpu() on it first")
        array = np.asarray(self._shared()[0], dtype)
        return array.copy() if copy else array

    @property
    def __cuda_array_interface__(self) -> Any:
        if self._device.device_id is None:
            raise AttributeError("a tensor on the CPU has no CUDA array interface")
        return self._shared()[0].__cuda_array_interface__

    def __dlpack__(self, stream: Any = None, **options: Any) -> Any:
        return self._shared()[0].__dlpack__(stream, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = self._device.device_id
        return (DLPACK_CPU, 0) if gpu is None else (DLPACK_CUDA, gpu)

    def __reduce__(self) -> tuple[Any, ...]:
        return tensor, (self._on_host(), None, self._device, self.layout)

    def __repr__(self) -> str:
        layout = f', layout="{self.layout}"' if self.layout else ""
        return f'Tensor(shape={self.shape}, dtype={self.dtype}, device="{self._device}"{layout})'

    def __str__(self) -> str:
        return repr(self) if self.dtype == types.BFLOAT16 else f"{self!r}\n{self._on_host()}"


def as_tensor(
    data: Any, dtype: Any = None, device: Any = None, layout: str | None = None, pad: bool = False
) -> Tensor:
    """Returns data as a tensor, without a copy if none is needed.

    A batch gets one more dimension. `pad` first fills its samples with zeros up to one shape.
    """
    return _made(data, dtype, device, layout, pad, False)


def tensor(
    data: Any, dtype: Any = None, device: Any = None, layout: str | None = None, pad: bool = False
) -> Tensor:
    """Is like `as_tensor`, but always copies."""
    return _made(data, dtype, device, layout, pad, True)


def _made(data: Any, dtype: Any, device: Any, layout: str | None, pad: bool, copy: bool) -> Tensor:
    if isinstance(data, Value) and data._is_batch:
        data = Tensor._of_samples(listed([data._stacked(pad)]), True)  # type: ignore[attr-defined]
    elif not isinstance(data, Tensor):
        sample, shared = view(data, dtype, layout)
        data = Tensor._of_samples(listed([sample]), shared)
        data._is_given, copy = True, copy and shared
    result: Tensor = data._converted(dtype, device, layout, copy)
    return result
