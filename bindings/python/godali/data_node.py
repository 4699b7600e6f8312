"""The edges of a pipeline's graph."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from godali._graph import Node
    from godali.types import DALIDataType

__all__ = ["DataNode", "newaxis"]


@dataclasses.dataclass(frozen=True)
class NewAxis:
    """In a subscript, adds a dimension of extent 1. `newaxis("C")` also names it."""

    name: str = ""

    def __call__(self, name: str | None = None) -> NewAxis:
        if name is not None and (not isinstance(name, str) or len(name) != 1 or name == ","):
            raise ValueError(f"the name of a new axis must be one letter, not {name!r}")
        return NewAxis(name or "")


newaxis = NewAxis()


def _call(name: str, *inputs: Any, **arguments: Any) -> DataNode:
    from godali import _graph  # The graph is built from this module's nodes.

    nodes = [_graph.as_node(one, f"{name}: input {i}") for i, one in enumerate(inputs)]
    return _graph.Node(name, nodes, arguments).outputs()[0]


def _binary(name: str, reflected: bool = False) -> Callable[[DataNode, Any], DataNode]:
    def method(self: DataNode, other: Any) -> DataNode:
        return _call(f"math.{name}", *((other, self) if reflected else (self, other)))

    return method


def _subscript(entry: Any, nodes: list[DataNode]) -> str:
    """Writes an entry as fn.subscript reads it, and collects the nodes within it."""

    def number(value: Any) -> str:
        if isinstance(value, DataNode):
            nodes.append(value)
            return "#"
        return "" if value is None else str(operator.index(value))

    if isinstance(entry, NewAxis):
        return "+" + entry.name
    if isinstance(entry, slice):
        return ":".join(map(number, (entry.start, entry.stop, entry.step)))
    return "..." if entry is Ellipsis else number(entry) or ":"


class DataNode:
    """An operator's output. It stands for the batches that the running pipeline will compute."""

    def __init__(self, node: Node, index: int, device: str) -> None:
        self._node = node
        self._index = index
        self._device = device

    @property
    def name(self) -> str:
        return self._node.name + (f"[{self._index}]" if self._node.output_count > 1 else "")

    @property
    def device(self) -> str:
        """Where the data lies: "cpu" or "gpu"."""
        return self._device

    def gpu(self) -> DataNode:
        """Returns the same data in GPU memory."""
        return DataNode(self._node, self._index, "gpu")

    def cpu(self) -> DataNode:
        """Returns the same data in host memory."""
        return DataNode(self._node, self._index, "cpu")

    def shape(self, *, dtype: DALIDataType | None = None, device: str = "cpu") -> DataNode:
        """Returns the shape of each sample, as INT64 by default. It waits for no GPU work."""
        return _call("shapes", self, dtype=dtype, device=device)

    def source_info(self, *, device: str = "cpu") -> DataNode:
        """Returns where each sample came from, such as its file's name, as bytes."""
        return self.property("source_info", device=device)

    def property(self, key: str, *, device: str = "cpu") -> DataNode:
        """Returns the "source_info" or the "layout" of each sample, as bytes."""
        return _call("get_property", self, key=key, device=device)

    __add__ = _binary("add")
    __radd__ = _binary("add", reflected=True)
    __sub__ = _binary("sub")
    __rsub__ = _binary("sub", reflected=True)
    __mul__ = _binary("mul")
    __rmul__ = _binary("mul", reflected=True)
    __truediv__ = _binary("fdiv")
    __rtruediv__ = _binary("fdiv", reflected=True)
    __floordiv__ = _binary("div")
    __rfloordiv__ = _binary("div", reflected=True)
    __pow__ = _binary("pow")
    __rpow__ = _binary("pow", reflected=True)
    __and__ = _binary("bitand")
    __rand__ = _binary("bitand", reflected=True)
    __or__ = _binary("bitor")
    __ror__ = _binary("bitor", reflected=True)
    __xor__ = _binary("bitxor")
    __rxor__ = _binary("bitxor", reflected=True)
    __lt__ = _binary("lt")
    __le__ = _binary("leq")
    __gt__ = _binary("gt")
    __ge__ = _binary("geq")
    __eq__ = _binary("eq")  # type: ignore[assignment]
    __ne__ = _binary("neq")  # type: ignore[assignment]
    __hash__ = object.__hash__
    # Makes NumPy leave `array * node` to the node.
    __array_ufunc__ = None
    # Python would otherwise iterate by indexing, for ever.
    __iter__ = None

    def __neg__(self) -> DataNode:
        return _call("math.minus", self)

    def __pos__(self) -> DataNode:
        return self

    def __abs__(self) -> DataNode:
        return _call("math.abs", self)

    def __getitem__(self, index: Any) -> DataNode:
        """Indexes and slices each sample as NumPy does, but None keeps a whole dimension."""
        nodes: list[DataNode] = []
        entries = index if isinstance(index, tuple) else (index,)
        subscripts = [_subscript(entry, nodes) for entry in entries]
        return _call("subscript", self, *nodes, subscripts=subscripts, device=self.device)

    def __bool__(self) -> bool:
        raise TypeError(
            "a DataNode has no truth value, as its data exists only while the pipeline runs. "
            "For `if`, `and`, `or` and `not`, use @pipeline_def(enable_conditionals=True) and "
            "functions whose source is in a file"
        )

    def __repr__(self) -> str:
        return f'DataNode(name="{self.name}", device="{self.device}")'
