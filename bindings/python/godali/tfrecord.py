"""Describes the features that fn.readers.tfrecord takes from each record."""

import dataclasses
import json
import operator
from collections.abc import Mapping, Sequence
from typing import Any, overload

from godali import _graph
from godali._errors import bad_argument
from godali._signatures import Strings
from godali.data_node import DataNode

__all__ = ["Feature", "FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64, string, float32 = range(3)
_TYPE_NAMES = {int64: "int64", string: "string", float32: "float32"}

_Default = int | float | str | bytes


@dataclasses.dataclass(frozen=True)
class Feature:
    """What FixedLenFeature and VarLenFeature return."""

    shape: tuple[int, ...]
    dtype: int
    default_value: _Default
    variable: bool

    def _describe(self, name: str) -> str:
        default = self.default_value
        fields = {
            "name": name,
            "dtype": _TYPE_NAMES.get(self.dtype, str(self.dtype)),
            "shape": [operator.index(extent) for extent in self.shape],
            "variable": self.variable,
            "default": default.decode() if isinstance(default, bytes) else str(default),
        }
        return json.dumps(fields)


def FixedLenFeature(shape: Sequence[int], dtype: int, default_value: _Default) -> Feature:
    """A feature of one shape, in which the default stands for the values that a record lacks.

    A string has the shape (), and comes as its uint8 bytes.
    """
    return Feature(tuple(shape), dtype, default_value, variable=False)


@overload
def VarLenFeature(dtype: int, default_value: _Default, /) -> Feature: ...
@overload
def VarLenFeature(shape: Sequence[int], dtype: int, default_value: _Default, /) -> Feature: ...
def VarLenFeature(*arguments: Any) -> Feature:
    """A feature with a first dimension of any length, which the shape follows if one is given."""
    if len(arguments) not in (2, 3):
        raise TypeError("VarLenFeature takes an optional shape, a type and a default value")
    *shape, dtype, default_value = arguments
    return Feature(tuple(*shape), dtype, default_value, variable=True)


def _read(
    *,
    path: Strings,
    features: Mapping[str, Feature],
    index_path: Strings | None = None,
    **arguments: Any,
) -> dict[str, DataNode]:
    """Reads TensorFlow's Example messages from TFRecord files.

    Args:
        path: The files, which must not be compressed.
        features: What to take from each record, by name. See godali.tfrecord.
        index_path: An index from tfrecord2idx for each file. Without them, the records' headers
            are read at the start.
        **arguments: Those that every reader takes, such as random_shuffle, num_shards and name.

    Returns:
        A node for each feature, by name.
    """
    if not isinstance(features, Mapping) or not all(
        isinstance(feature, Feature) for feature in features.values()
    ):
        problem = "must be a dict of godali.tfrecord's FixedLenFeature and VarLenFeature"
        raise bad_argument("readers.tfrecord", "features", problem)
    described = [feature._describe(name) for name, feature in features.items()]
    arguments |= {"path": path, "index_path": index_path, "features": described}
    nodes = _graph.call("readers.tfrecord", True, [], arguments)
    return dict(zip(features, nodes if len(features) > 1 else [nodes], strict=True))
