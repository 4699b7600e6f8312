"""Asks an external source's callable or iterable for batches."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from godali._errors import ArgumentError, bad_argument
from godali.types import BatchInfo, SampleInfo


def bad(name: str, problem: str) -> ArgumentError:
    return bad_argument("external_source", name, problem)


class Source:
    """A user's source, of any kind. It pickles, until its first use, if the user's object does."""

    def __init__(self, source: Any, cycle: str | bool | None, batch: bool, batch_info: bool):
        if cycle not in (None, False, True, "no", "quiet", "raise"):
            raise bad("cycle", f'must be a bool, "no", "quiet" or "raise", not {cycle!r}')
        self.batch = batch
        self._source = source
        self._batch_info = batch_info
        self._cycles = cycle in (True, "quiet", "raise")
        self._raises = cycle == "raise"
        self._generates = _is_generator_function(source)
        self._iterator: Iterator[Any] | None = None
        self.iterates = (
            self._generates or isinstance(source, Iterable) or hasattr(source, "__getitem__")
        )
        if not self.iterates and not callable(source):
            raise bad("source", f"must be callable or iterable, not {type(source).__name__}")
        if self._cycles and (not self.iterates or inspect.isgenerator(source)):
            raise bad(
                "cycle", "needs a source that can start again: a collection or a generator function"
            )
        self.takes_position = not self.iterates and _takes_argument(source)
        self.restartable = self.takes_position or self.iterates and not inspect.isgenerator(source)
        # Whether it ends epochs, or is told which one it is in.
        self.has_epochs = self._raises or self.takes_position and (batch_info or not batch)

    def restart(self, epoch: int) -> None:
        """Prepares for the first batch of an epoch."""
        self._iterator = None

    def get(self, epoch: int, iteration: int, batch_size: int, slots: range | None = None) -> Any:
        """Returns the source's batch, or in sample mode a list of its samples for the slots."""
        if self.batch:
            return self._call(BatchInfo(iteration, epoch) if self._batch_info else iteration)
        first = iteration * batch_size
        return [
            self._call(SampleInfo(first + slot, slot, iteration, epoch))
            for slot in (range(batch_size) if slots is None else slots)
        ]

    def _open(self) -> Iterator[Any]:
        self._iterator = iter(self._source() if self._generates else self._source)
        return self._iterator

    def _call(self, position: object) -> Any:
        if not self.iterates:
            return self._source(position) if self.takes_position else self._source()
        try:
            return next(self._open() if self._iterator is None else self._iterator)
        except StopIteration:
            if not self._cycles:
                raise
            restarted = self._open()
            if self._raises:
                raise
            return next(restarted)


def _is_generator_function(source: Any) -> bool:
    while isinstance(source, functools.partial):
        source = source.func
    return inspect.isgeneratorfunction(source) or (
        callable(source) and inspect.isgeneratorfunction(type(source).__call__)
    )


def _takes_argument(source: Callable[..., Any]) -> bool:
    signature = inspect.signature(source)
    for arguments in ((None,), ()):
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return bool(arguments)
    raise bad("source", f"must take one argument or none, but it takes {signature}")
