"""Saves and restores the states of several readers and generators together."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Protocol

from godali._errors import ArgumentError, GodaliError
from godali.dynamic import _state

__all__ = ["Checkpoint"]


class _Stateful(Protocol):
    def get_state(self) -> str: ...
    def set_state(self, state: str, /) -> None: ...


class Checkpoint:
    """A state that was loaded reaches its object when that is registered, or at once if it is."""

    def __init__(self) -> None:
        self._objects: dict[str, _Stateful] = {}
        self._states: dict[str, str] = {}
        self._unclaimed: set[str] = set()
        self._loaded = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._objects)

    def __contains__(self, name: str) -> bool:
        return name in self._objects

    def register(self, op: _Stateful, name: str | None = None) -> str:
        """Adds a reader or a generator, and returns its name. Without one, the order names it."""
        if name is None:
            known = (key for key, one in self._objects.items() if one is op)
            name = next(known, f"__op_{len(self._objects)}")
        if self._loaded and name not in self._states:
            raise ArgumentError(f"the checkpoint has no {name!r}, only {list(self._states)}")
        if name in self._unclaimed:
            op.set_state(self._states[name])
            self._unclaimed.remove(name)
        self._objects[name] = op
        return name

    def collect(self) -> None:
        """Takes the present state of every registered object."""
        if self._unclaimed:
            raise GodaliError(f"nothing was registered for the states {sorted(self._unclaimed)}")
        self._states = {name: one.get_state() for name, one in self._objects.items()}
        self._loaded = False

    def restore(self) -> None:
        """Gives every registered object the state that was collected or loaded."""
        if missing := [name for name in self._objects if name not in self._states]:
            raise GodaliError(f"the checkpoint has no states for {missing}")
        for name, one in self._objects.items():
            one.set_state(self._states[name])
        self._unclaimed -= set(self._objects)

    def serialize(self) -> str:
        """Returns what was collected, as JSON."""
        if not self._states:
            raise GodaliError("the checkpoint is empty: call collect() first")
        return _state.write("checkpoint", states=self._states)

    def deserialize(self, data: str | bytes) -> None:
        with _state.reading("checkpoint", data) as stored:
            self._states = dict(stored["states"].items())
        self._unclaimed, self._loaded = set(self._states), True
        self.restore()

    def save(self, filename: str | os.PathLike[str]) -> str:
        """Writes a file and returns its path. "{seq}" in its name becomes the next free number."""
        text, pattern = self.serialize(), Path(filename)
        path = _numbered(pattern, max(_numbers(pattern), default=-1) + 1)
        unfinished = path.with_name(f".{path.name}.{os.getpid()}")
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(path)
        return str(path)

    def load(self, filename: str | os.PathLike[str]) -> str:
        """Reads a file and returns its path. "{seq}" in its name stands for the highest number."""
        pattern = Path(filename)
        path = _numbered(pattern, max(_numbers(pattern), default=0))
        try:
            self.deserialize(path.read_bytes())
        except GodaliError as cause:
            raise GodaliError(f"{path}: {cause}") from None
        return str(path)


_NUMBER = re.compile(r"\{seq(?::([^}]*))?\}")


def _numbered(pattern: Path, number: int) -> Path:
    return pattern.with_name(
        _NUMBER.sub(lambda field: format(number, field[1] or ""), pattern.name)
    )


def _numbers(pattern: Path) -> list[int]:
    field = _NUMBER.search(pattern.name)
    if field is None:
        return []
    before, after = re.escape(pattern.name[: field.start()]), re.escape(pattern.name[field.end() :])
    matches = (
        re.fullmatch(rf"{before} *(\d+){after}", name) for name in os.listdir(pattern.parent)
    )
    return [int(match[1]) for match in matches if match]
