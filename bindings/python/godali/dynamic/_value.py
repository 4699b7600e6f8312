"""What tensors and batches share: lazy samples, devices and arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from godali import _library as abi
from godali._errors import ArgumentError
from godali._tensor import Tensor as Sample
from godali._tensor_list import TensorList, TensorListCPU, TensorListGPU
from godali.data_node import NewAxis, _subscript
from godali.dynamic import _fragment, _types
from godali.dynamic._context import CPU, Device, existing
from godali.dynamic._record import Call, Edge, Step

if TYPE_CHECKING:
    from typing_extensions import Self

_Value = TypeVar("_Value", bound="Value")


def apply(operator: str, /, *inputs: Any, **arguments: Any) -> Any:
    from godali.dynamic._calls import record  # Calls give this module's values.

    return record(operator, False, inputs, arguments)


def _binary(name: str, reflected: bool = False) -> Callable[[Value, Any], Any]:
    def method(self: Value, other: Any) -> Any:
        if other is None or isinstance(other, str):
            return NotImplemented
        return apply(f"math.{name}", *((other, self) if reflected else (self, other)))

    return method


def listed(samples: list[Sample]) -> TensorList[Any]:
    on_host = not samples or samples[0]._memory.device_id == abi.HOST
    return TensorListCPU(samples) if on_host else TensorListGPU(samples)


def host_copy(samples: TensorList[Any]) -> TensorListCPU:
    if isinstance(samples, TensorListGPU):
        return samples.as_cpu()
    if samples.is_dense_tensor():
        whole = samples.as_tensor()
        return TensorListCPU(type(whole)._of(whole._memory.copy_to_host(), ""), samples.layout())
    copies = [type(one)._of(one._memory.copy_to_host(), one.layout()) for one in samples]
    return TensorListCPU(copies)


class Value:
    """Samples, or the call that will give them. A tensor is held as a batch of one."""

    __slots__ = (
        "__weakref__",
        "_call",
        "_count",
        "_device",
        "_is_given",
        "_is_shared",
        "_output",
        "_samples",
        "_step",
    )
    _is_batch: ClassVar[bool]
    _call: Call | None
    _output: int
    _samples: TensorList[Any] | None
    _count: int
    _device: Device
    # The reader's step that the samples stem from.
    _step: Step | None
    # Whether the program has made the samples, and whether it can write to them.
    _is_given: bool
    _is_shared: bool

    @classmethod
    def _of_call(cls: type[_Value], call: Call, output: int, device: Device) -> _Value:
        self = cls.__new__(cls)
        self._call, self._output, self._samples, self._count = call, output, None, call.count
        self._device, self._step = device, call.step
        self._is_given = self._is_shared = False
        return self

    @classmethod
    def _of_samples(cls: type[_Value], samples: TensorList[Any], shared: bool) -> _Value:
        self = cls.__new__(cls)
        self._call, self._output, self._samples, self._count = None, 0, samples, len(samples)
        on_gpu = isinstance(samples, TensorListGPU)
        self._device = Device("gpu", samples.device_id()) if on_gpu else CPU  # type: ignore[attr-defined]
        self._step, self._is_given, self._is_shared = None, False, shared
        return self

    def _become(self, other: Value) -> None:
        for field in Value.__slots__[1:]:
            setattr(self, field, getattr(other, field))

    def _evaluated(self) -> TensorList[Any]:
        call = self._call
        if self._samples is None:
            assert call is not None
            self._samples = _fragment.evaluate(call, (self._output, self._device.device_id))
            # A reader's samples are read again rather than fed, so that they keep their names.
            self._call = call if call.reads else None
        return self._samples

    def _shared(self) -> TensorList[Any]:
        """Returns the samples for a consumer who may write to them."""
        samples = self._evaluated()
        self._call, self._is_shared = None, True
        return samples

    def _edge(self) -> Edge | None:
        return None if self._call is None else Edge(self._call, self._output, self._device)

    def _converted(self, dtype: Any, device: Any, layout: str | None, copy: bool) -> Self:
        result = self if device is None else self.to_device(device)
        if dtype is not None and (result._samples is None or result.dtype != _types.dtype(dtype)):
            result = apply("cast", result, dtype=_types.type_id(dtype))
        if layout is not None and (result._samples is None or result.layout != layout):
            result = apply("reshape", result, layout=layout)
        return result._copied() if copy and result is self else result

    def _copied(self) -> Self:
        if self._samples is None or self._device.device_id is not None:
            copy: Self = apply("copy", self)
            return copy
        copy = self._of_samples(host_copy(self._samples), False)
        copy._step, copy._is_given = self._step, self._is_given
        return copy

    def _subscripted(self, index: Any) -> Any:
        values: list[Value] = []

        def number(value: Any) -> str:
            if isinstance(value, Value):
                values.append(value)
                return "#"
            return "" if value is None else _subscript(value, [])

        def entry(value: Any) -> str:
            if isinstance(value, slice):
                return ":".join(map(number, (value.start, value.stop, value.step)))
            return number(NewAxis() if value is None else value)

        subscripts = [entry(one) for one in (index if isinstance(index, tuple) else (index,))]
        return apply("subscript", self, *values, subscripts=subscripts, device=self._device)

    def evaluate(self) -> Self:
        """Computes the elements now, and returns this object."""
        self._evaluated()
        return self

    @property
    def device(self) -> Device:
        return self._device

    @property
    def dtype(self) -> _types.DType:
        return _types.dtype(self._evaluated().dtype)

    @property
    def ndim(self) -> int:
        """The dimensions of a sample."""
        return self._evaluated().ndim()

    @property
    def layout(self) -> str | None:
        """The names of a sample's dimensions, as in "HWC", if they have any."""
        return self._evaluated().layout() or None

    def cpu(self) -> Self:
        """Returns the same data in host memory."""
        return self.to_device(CPU)

    def gpu(self, index: int | None = None) -> Self:
        """Returns the same data in the memory of a GPU: by default its own, or the current one."""
        stays = index is None and self._device.device_id is not None
        return self if stays else self.to_device(Device("gpu", index))

    def to_device(self, device: Any, force_copy: bool = False) -> Self:
        """Returns the same data on a device."""
        device, call = existing(device), self._call
        if device == self._device:
            return self._copied() if force_copy else self
        if call is not None and (device == CPU or self._gpu() in (None, device.device_id)):
            return self._of_call(call, self._output, device)
        samples = self._evaluated()
        host = self._of_samples(samples.as_cpu(), self._is_shared and self._device == CPU)  # type: ignore[attr-defined]
        host._step, host._is_given = self._step, self._is_given
        moved: Self = host if device == CPU else apply("copy", host, device=device)
        return moved

    def _gpu(self) -> int | None:
        """Returns the GPU that a call needs to take this value as it is."""
        own = self._device.device_id
        return self._call.gpu if own is None and self._call is not None else own

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", True)
    __truediv__, __rtruediv__ = _binary("fdiv"), _binary("fdiv", True)
    __floordiv__, __rfloordiv__ = _binary("div"), _binary("div", True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", True)
    __and__, __rand__ = _binary("bitand"), _binary("bitand", True)
    __or__, __ror__ = _binary("bitor"), _binary("bitor", True)
    __xor__, __rxor__ = _binary("bitxor"), _binary("bitxor", True)
    __lt__, __le__, __gt__, __ge__ = map(_binary, ("lt", "leq", "gt", "geq"))
    __eq__, __ne__ = _binary("eq"), _binary("neq")
    __hash__ = object.__hash__
    # Makes NumPy leave `array * value` to the value.
    __array_priority__ = 100

    def __neg__(self) -> Any:
        return apply("math.minus", self)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Any:
        return apply("math.abs", self)


def as_array(data: Any, dtype: Any) -> Any:
    """Makes an array of Python's numbers, with 32 bits unless they or `dtype` need others."""
    if not isinstance(data, bool | int | float | list | tuple | range):
        return np.asarray(data) if isinstance(data, np.generic) else data
    try:
        array = np.array(data)
    except ValueError as cause:
        raise ArgumentError(f"{data!r:.60} is not a tensor: {cause}") from None
    if dtype is not None or array.dtype.itemsize != 8 or array.dtype.kind not in "iuf":
        return array
    narrow = array.astype(f"{array.dtype.kind}4")
    return narrow if array.dtype.kind == "f" or (narrow == array).all() else array
