"""Element types."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Any

from godali import types
from godali._errors import ArgumentError
from godali._memory import ITEM_SIZES

if TYPE_CHECKING:
    from godali.dynamic._tensor import Tensor

_SHORT_NAMES = {"int": "i", "uint": "u", "float": "f", "bfloat": "bf"}


class DType:
    """The type of a tensor's elements. Calling it makes a tensor: `float32([1, 2])`."""

    Kind = enum.Enum("Kind", "signed unsigned float bool")

    def __init__(self, type_id: types.DALIDataType) -> None:
        self.type_id = type_id
        self.bytes = ITEM_SIZES[type_id]
        self.bits = 8 * self.bytes
        family = type_id.name.lower().rstrip("0123456789")
        self.name = f"{_SHORT_NAMES[family]}{self.bits}" if family in _SHORT_NAMES else family
        self.kind = self.Kind[{"int": "signed", "uint": "unsigned"}.get(family, family[-5:])]

    @staticmethod
    def from_type_id(type_id: types.DALIDataType) -> DType:
        return dtype(type_id)

    @staticmethod
    def from_fw_type(numpy_type: Any) -> DType:
        return dtype(numpy_type)

    @staticmethod
    def parse(name: str) -> DType:
        return dtype(name)

    def __call__(self, data: Any, **options: Any) -> Tensor:
        from godali.dynamic._tensor import tensor  # Tensors are made of this module's types.

        return tensor(data, dtype=self, **options)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, types.DALIDataType) and other == self.type_id)

    def __hash__(self) -> int:
        return hash(self.type_id)

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype, (self.name,)

    def __repr__(self) -> str:
        return self.name


_BY_ID = {known: DType(known) for known in ITEM_SIZES}
_BY_NAME = {known.name: known for known in _BY_ID.values()}


def dtype(description: Any) -> DType:
    """Returns the type for one of `godali.types`, NumPy or PyTorch, or for a name such as "f32"."""
    if isinstance(description, DType):
        return description
    if isinstance(description, str) and description in _BY_NAME:
        return _BY_NAME[description]
    try:
        own = isinstance(description, types.DALIDataType)
        return _BY_ID[description if own else types.to_dali_type(description)]
    except (KeyError, TypeError):
        raise ArgumentError(f"{description!r:.60} is not an element type") from None


def type_id(description: Any) -> types.DALIDataType:
    """Returns the type as `godali.types` has it."""
    return dtype(description).type_id
