"""The edges of a pipeline's graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from godali._graph import Node

__all__ = ["DataNode"]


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

    def __bool__(self) -> bool:
        raise TypeError(
            "a DataNode has no truth value, as its data exists only while the pipeline runs"
        )

    def __repr__(self) -> str:
        return f'DataNode(name="{self.name}", device="{self.device}")'
