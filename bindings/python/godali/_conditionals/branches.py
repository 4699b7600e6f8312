"""The two sides of a per-sample condition, and the merging of what they give."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from godali import _graph
from godali._errors import ArgumentError, GodaliError
from godali.data_node import DataNode

# What a side gives whose samples will never use the merged value.
ABSENT: Any = object()


class Fork:
    """Puts the operators that are called next on one side of a predicate.

    With `cases`, the predicate is the index of a side. Without, side 0 is where it holds.
    """

    def __init__(self, predicate: DataNode, cases: int | None = None) -> None:
        self._pipeline = _graph.current_pipeline("if", "condition", "needs a pipeline")
        self._outer = self._pipeline._branch
        self._arguments: dict[str, Any] = {"predicate": predicate, "cases": cases}
        self._sides = _graph.Node(
            "_conditional.split", [predicate.cpu()], self._arguments
        ).outputs()

    def enter(self, side: int) -> None:
        self._pipeline._branch = self._sides[side]

    def leave(self) -> None:
        self._pipeline._branch = self._outer

    def run(self, sides: Sequence[Callable[[], Any]]) -> Any:
        """Calls a function on each side, and merges their results."""
        results = []
        try:
            for side, compute in enumerate(sides):
                self.enter(side)
                results.append(compute())
        finally:
            self.leave()
        return self.merge(*results)

    def merge(self, *values: Any) -> Any:
        """Merges nodes, numbers and arrays, also within lists, tuples and dicts."""
        present = [one for one in values if one is not ABSENT]
        first = present[0] if present else ABSENT
        confined = len(present) < len(values) and isinstance(first, (DataNode, *_CONTAINERS))
        if not confined and all(one is first or _equal(one, first) for one in present):
            return first
        if not any(isinstance(one, _CONTAINERS) for one in present):
            inputs = [_graph.as_node(one, "a branch's result") for one in present]
            absent = [side for side, one in enumerate(values) if one is ABSENT]
            for side in absent:
                inputs.insert(side, self._sides[side])
            arguments = self._arguments | {"absent": absent or None}
            return _graph.Node("_conditional.merge", inputs, arguments).outputs()[0]
        for one in present:
            if type(one) is not type(first) or set(_keys(one)) != set(_keys(first)):
                raise ArgumentError(
                    f"the branches give {first!r:.80} and {one!r:.80}, which differ"
                )
        items = ([one if one is ABSENT else one[key] for one in values] for key in _keys(first))
        return _rebuilt(first, [self.merge(*parts) for parts in items])


_CONTAINERS = (dict, list, tuple)


def _equal(first: Any, second: Any) -> bool:
    plain = isinstance(first, int | float | str | bytes | np.generic)
    return plain and type(first) is type(second) and bool(first == second)


def _keys(container: Any) -> Any:
    if isinstance(container, list | tuple):
        return range(len(container))
    return container if isinstance(container, dict) else ()


def _rebuilt(like: Any, values: list[Any]) -> Any:
    if isinstance(like, dict):
        rebuilt = like.copy()
        rebuilt.update(zip(like, values, strict=True))
        return rebuilt
    return like._make(values) if hasattr(like, "_make") else type(like)(values)


def copied(value: Any, depth: int = 8) -> Any:
    """Copies nested containers. The depth ends those that contain themselves."""
    if depth == 0 or not (type(value) in _CONTAINERS or hasattr(type(value), "_make")):
        return value
    items = value.values() if isinstance(value, dict) else value
    return _rebuilt(value, [copied(item, depth - 1) for item in items])


def choose(test: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    """Is `first() if test else second()`."""
    if not isinstance(test, DataNode):
        return first() if test else second()
    return Fork(test).run([first, second])


def both(left: Any, right: Callable[[], Any]) -> Any:
    return choose(left, right, lambda: left)


def either(left: Any, right: Callable[[], Any]) -> Any:
    return choose(left, lambda: left, right)


def negate(value: Any) -> Any:
    return choose(value, lambda: False, lambda: True)


def truth(value: Any) -> Any:
    """Gives the operands of a condition one type, so that they can be merged."""
    return value != 0 if isinstance(value, DataNode) else bool(value)


class Unmerged:
    """Stands for a variable that has no one value after an `if`. Only using it is an error."""

    def __init__(self, problem: str) -> None:
        self.problem = problem

    def __getattr__(self, name: str) -> Any:
        raise GodaliError(self.problem)

    def __bool__(self) -> bool:
        raise GodaliError(self.problem)

    def __repr__(self) -> str:
        return f"<{self.problem}>"


def merged(value: Any) -> Any:
    if type(value) is Unmerged:
        raise GodaliError(value.problem)
    return value
