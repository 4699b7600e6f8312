"""Starting batches before they are asked for."""

import collections
from collections.abc import Iterator
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class Ahead(Generic[_Item]):
    """Draws from an iterator early. An exception keeps its place among the items."""

    def __init__(self, source: Iterator[_Item], depth: int) -> None:
        self._depth = depth
        self._source: Iterator[_Item] | None = source
        self._drawn: collections.deque[_Item | Exception] = collections.deque()

    def __iter__(self) -> "Ahead[_Item]":
        return self

    def __next__(self) -> _Item:
        while self._source is not None and len(self._drawn) < self._depth:
            # A source that has failed may be slow to fail again, as after a worker's timeout.
            if self._drawn and isinstance(self._drawn[-1], Exception):
                break
            try:
                self._drawn.append(next(self._source))
            except StopIteration:
                self._source = None
            except Exception as error:
                self._drawn.append(error)
        if not self._drawn:
            raise StopIteration
        first = self._drawn.popleft()
        if isinstance(first, Exception):
            raise first
        return first
