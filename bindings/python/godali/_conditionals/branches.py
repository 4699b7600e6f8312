"""The two sides of a per-sample condition, and the merging of what they give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from godali import _graph
from godali._errors import ArgumentError, GodaliError
from godali.data_node import DataNode


class Fork:
    """Puts the operators that are called next on one side of a predicate."""

    def __init__(self, predicate: DataNode) -> None:
        self._pipeline = _graph.current_pipeline("if", "condition", "needs a pipeline")
        self._outer = self._pipeline._branch
        self._predicate = predicate = predicate.cpu()
        self._sides = _graph.Node(
            "_conditional.split", [predicate], {"predicate": predicate}
        ).outputs()

    def enter(self, side: int) -> None:
        self._pipeline._branch = self._sides[side]

    def leave(self) -> None:
        self._pipeline._branch = self._outer

    def merge(self, first: Any, second: Any) -> Any:
        """Merges nodes, numbers and arrays, also within lists, tuples and dicts."""
        if first is second:
            return first
        if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
            return _rebuilt(first, [self.merge(first[key], second[key]) for key in first])
        if isinstance(first, list | tuple) and type(first) is type(second):
            if len(first) == len(second):
                return _rebuilt(first, list(map(self.merge, first, second)))
        elif _equal(first, second):
            return first
        elif not isinstance(first, _CONTAINERS) and not isinstance(second, _CONTAINERS):
            inputs = [_graph.as_node(one, "a branch's result") for one in (first, second)]
            arguments = {"predicate": self._predicate}
            return _graph.Node("_conditional.merge", inputs, arguments).outputs()[0]
        raise ArgumentError(f"the branches give {first!r:.80} and {second!r:.80}, which differ")


_CONTAINERS = (dict, list, tuple)


def _equal(first: Any, second: Any) -> bool:
    plain = isinstance(first, int | float | str | bytes | np.generic)
    return plain and type(first) is type(second) and bool(first == second)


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
    fork, results = Fork(test), []
    try:
        for side, compute in enumerate((first, second)):
            fork.enter(side)
            results.append(compute())
    finally:
        fork.leave()
    return fork.merge(*results)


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
