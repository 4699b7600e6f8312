"""Enumerations, constants, and what an external source learns about its position."""

from __future__ import annotations

import builtins as _builtins
import dataclasses as _dataclasses
import enum as _enum
import operator as _operator
import typing as _typing

import numpy as _np

if _typing.TYPE_CHECKING:
    from godali.data_node import DataNode


class _Numbered(_enum.IntEnum):
    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class DALIDataType(_Numbered):
    """The type of a tensor's elements."""

    NO_TYPE = -1
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11
    BFLOAT16 = 64


class DALIImageType(_Numbered):
    """A colour space."""

    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


class DALIInterpType(_Numbered):
    """A resampling filter."""

    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5


NO_TYPE = DALIDataType.NO_TYPE
UINT8 = DALIDataType.UINT8
UINT16 = DALIDataType.UINT16
UINT32 = DALIDataType.UINT32
UINT64 = DALIDataType.UINT64
INT8 = DALIDataType.INT8
INT16 = DALIDataType.INT16
INT32 = DALIDataType.INT32
INT64 = DALIDataType.INT64
FLOAT16 = DALIDataType.FLOAT16
FLOAT = DALIDataType.FLOAT
FLOAT64 = DALIDataType.FLOAT64
BOOL = DALIDataType.BOOL
BFLOAT16 = DALIDataType.BFLOAT16

RGB = DALIImageType.RGB
BGR = DALIImageType.BGR
GRAY = DALIImageType.GRAY
YCbCr = DALIImageType.YCbCr
ANY_DATA = DALIImageType.ANY_DATA

INTERP_NN = DALIInterpType.INTERP_NN
INTERP_LINEAR = DALIInterpType.INTERP_LINEAR
INTERP_CUBIC = DALIInterpType.INTERP_CUBIC
INTERP_LANCZOS3 = DALIInterpType.INTERP_LANCZOS3
INTERP_TRIANGULAR = DALIInterpType.INTERP_TRIANGULAR
INTERP_GAUSSIAN = DALIInterpType.INTERP_GAUSSIAN

# Layouts describe one sample, although these names count the batch dimension.
NCHW = "CHW"
NHWC = "HWC"
NFCHW = "FCHW"
NFHWC = "FHWC"
SAME = ""

CPU_ONLY_DEVICE_ID = -99999

_NUMPY_TYPES: dict[DALIDataType, type[_np.generic]] = {
    UINT8: _np.uint8,
    UINT16: _np.uint16,
    UINT32: _np.uint32,
    UINT64: _np.uint64,
    INT8: _np.int8,
    INT16: _np.int16,
    INT32: _np.int32,
    INT64: _np.int64,
    FLOAT16: _np.float16,
    FLOAT: _np.float32,
    FLOAT64: _np.float64,
    BOOL: _np.bool_,
}
_BY_NAME = {_np.dtype(known).name: dtype for dtype, known in _NUMPY_TYPES.items()} | {
    "bfloat16": BFLOAT16,
    "half": FLOAT16,
    "float": FLOAT,
    "double": FLOAT64,
}


def to_numpy_type(dali_type: DALIDataType) -> type[_np.generic]:
    """Returns NumPy's type for an element type. NumPy has none for BFLOAT16."""
    if dali_type not in _NUMPY_TYPES:
        raise TypeError(f"NumPy has no type for {dali_type!s}")
    return _NUMPY_TYPES[dali_type]


def to_dali_type(framework_type: object) -> DALIDataType:
    """Returns the element type for a NumPy or PyTorch dtype, or for its name."""
    is_class = isinstance(framework_type, type)
    name = str(_np.dtype(_typing.cast(type, framework_type)) if is_class else framework_type)
    dtype = _BY_NAME.get(name.removeprefix("torch."))
    if dtype is None:
        raise TypeError(f"godali has no element type for {name}")
    return dtype


@_dataclasses.dataclass
class SampleInfo:
    """The sample that an external source is asked for."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@_dataclasses.dataclass
class BatchInfo:
    """The batch that an external source is asked for."""

    iteration: int
    epoch_idx: int


@_dataclasses.dataclass
class ScalarConstant:
    """A number with an element type, for an input, an argument or a pipeline's output."""

    value: _builtins.bool | int | float
    dtype: DALIDataType | None = None

    def __bool__(self) -> _builtins.bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __index__(self) -> int:
        return _operator.index(_typing.cast(int, self.value))

    def __float__(self) -> float:
        return float(self.value)

    def int8(self) -> ScalarConstant:
        return ScalarConstant(self.value, INT8)

    def int16(self) -> ScalarConstant:
        return ScalarConstant(self.value, INT16)

    def int32(self) -> ScalarConstant:
        return ScalarConstant(self.value, INT32)

    def int64(self) -> ScalarConstant:
        return ScalarConstant(self.value, INT64)

    def uint8(self) -> ScalarConstant:
        return ScalarConstant(self.value, UINT8)

    def uint16(self) -> ScalarConstant:
        return ScalarConstant(self.value, UINT16)

    def uint32(self) -> ScalarConstant:
        return ScalarConstant(self.value, UINT32)

    def uint64(self) -> ScalarConstant:
        return ScalarConstant(self.value, UINT64)

    def float16(self) -> ScalarConstant:
        return ScalarConstant(self.value, FLOAT16)

    def float32(self) -> ScalarConstant:
        return ScalarConstant(self.value, FLOAT)

    def float64(self) -> ScalarConstant:
        return ScalarConstant(self.value, FLOAT64)

    def bool(self) -> ScalarConstant:
        return ScalarConstant(self.value, BOOL)


def Constant(
    value: _typing.Any,
    dtype: DALIDataType | None = None,
    shape: int | _typing.Sequence[int] | None = None,
    layout: str | None = None,
    device: str | None = None,
    **kwargs: _typing.Any,
) -> DataNode | ScalarConstant:
    """Returns a node whose samples all hold `value`, or a ScalarConstant for a bare number.

    Without `dtype`, 64-bit numbers become 32-bit ones, unless they are integers that do not fit.
    One number fills any `shape`.
    """
    from godali._graph import constant  # The graph is built from this module's types.

    if isinstance(value, int | float) and not (shape or layout or device or kwargs):
        return ScalarConstant(value, dtype)
    return constant(value, dtype=dtype, shape=shape, layout=layout, device=device, **kwargs)
