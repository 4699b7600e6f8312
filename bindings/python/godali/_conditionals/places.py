"""What a branch may assign to: variables, attributes and items."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

UNSET: Any = object()


class Place(NamedTuple):
    name: str
    owner: Any
    key: Any
    is_item: bool = False
    is_variable: bool = False

    @property
    def identity(self) -> Hashable:
        return id(self.owner), self.key, self.is_item

    def get(self) -> Any:
        if self.is_item and isinstance(self.owner, dict):
            return self.owner.get(self.key, UNSET)
        try:
            return self.owner[self.key] if self.is_item else getattr(self.owner, self.key)
        except (AttributeError, IndexError, ValueError):  # The last is an empty cell's.
            return UNSET

    def set(self, value: Any) -> None:
        if value is UNSET:
            with contextlib.suppress(AttributeError, LookupError):
                self.owner.pop(self.key) if self.is_item else delattr(self.owner, self.key)
        elif self.is_item:
            self.owner[self.key] = value
        else:
            setattr(self.owner, self.key, value)


def variables(mention: Callable[[], Any]) -> Iterator[Place]:
    """Returns the variables that a function mentions. Its closure can read and write them."""
    code = mention.__code__
    for name, cell in zip(code.co_freevars, mention.__closure__ or (), strict=True):
        yield Place(name, cell, "cell_contents", is_variable=True)
    for name in code.co_names:
        yield Place(name, mention.__globals__, name, is_item=True, is_variable=True)


class Watched:
    """Stands for an object that is assigned into, and first reports the place."""

    def __init__(self, owner: Any, report: Callable[[Place], None]) -> None:
        object.__setattr__(self, "parts", (owner, report))

    def __getattribute__(self, name: str) -> Any:
        return getattr(_parts(self)[0], name)

    def __getitem__(self, key: Any) -> Any:
        return _parts(self)[0][key]

    def __setattr__(self, name: str, value: Any) -> None:
        owner, report = _parts(self)
        report(Place(f".{name}", owner, name))
        setattr(owner, name, value)

    def __setitem__(self, key: Any, value: Any) -> None:
        owner, report = _parts(self)
        if isinstance(owner, dict):
            report(Place(f"[{key!r}]", owner, key, is_item=True))
        elif isinstance(owner, list):
            chosen = range(len(owner))[key]
            for index in chosen if isinstance(chosen, range) else [chosen]:
                report(Place(f"[{index}]", owner, index, is_item=True))
        owner[key] = value


def _parts(watched: Watched) -> Any:
    return object.__getattribute__(watched, "parts")
