"""A reader's `sampler`: an external source of the indices that a Python iterable gives."""

from __future__ import annotations

import base64
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from godali import _graph
from godali._errors import ArgumentError, GodaliError, bad_argument, user_line
from godali._external_source import Callback, Inlet
from godali._sources import Source
from godali.data_node import DataNode

# The substitutes that go with each index. They are the sampler's own, as it may choose a subset.
_SUBSTITUTES = 8


def sampler_node(reader: str, arguments: dict[str, Any]) -> DataNode:
    """Returns the indices for a reader. Readers that share a sampler get the same ones."""
    sampler, padded = arguments["sampler"], bool(arguments.get("pad_last_batch"))
    if isinstance(sampler, str | bytes) or not isinstance(sampler, Iterable):
        raise bad_argument(reader, "sampler", f"must be an iterable, not {sampler!r:.60}")
    pipeline = _graph.scope.pipelines[-1]
    known = pipeline._sampler_nodes if pipeline else {}
    if (id(sampler), padded) not in known:
        node, source = _graph.Node("external_source", [], {}), Sampler(reader, sampler, padded)
        node.inlet = Inlet(Callback(source, None, None), 0, None, None, user_line())
        known[id(sampler), padded] = node.outputs()[0], source
    indices, source = known[id(sampler), padded]
    source.reader_names.append(arguments.get("name"))
    return indices


class _Drawn(NamedTuple):
    indices: NDArray[np.int64]
    generator_before: bytes | None


class Sampler(Source):
    """Lists a sampler that has a length once an epoch, and steps through any other."""

    def __init__(self, reader: str, sampler: Iterable[Any], padded: bool) -> None:
        super().__init__(lambda position: None, None, True, True)
        self.reader_names: list[str | None] = []
        self.padded = padded
        self.restartable = not isinstance(sampler, Iterator)
        self._reader = reader
        self._sampler = sampler
        self.length = self._measure()
        self._drawn: dict[int, _Drawn] = {}
        self._stream: Iterator[Any] = iter(())
        self._stream_at: tuple[int, int] | None = None

    def get(self, epoch: int, iteration: int, batch_size: int, slots: range | None = None) -> Any:
        if self.length < 0:
            return self._next_of_stream(epoch, iteration, batch_size)
        epoch, offset = self.locate(epoch, iteration, batch_size)
        parts = []
        while batch_size:
            indices = self._list(epoch)
            count = batch_size if self.padded else min(batch_size, self.length - offset)
            places = np.minimum(np.arange(offset, offset + count), self.length - 1)
            steps = np.arange(1 + _SUBSTITUTES) * max(self.length // (1 + _SUBSTITUTES), 1)
            parts.append(indices[(places[:, None] + steps) % self.length])
            epoch, offset, batch_size = epoch + 1, 0, batch_size - count
        return np.concatenate(parts)

    def locate(self, epoch: int, iteration: int, batch_size: int) -> tuple[int, int]:
        """Returns the epoch and the offset in it, some batches after the start of an epoch."""
        if self.length < 0:
            return epoch, iteration * batch_size
        stride = -(-self.length // batch_size) * batch_size if self.padded else self.length
        epochs, offset = divmod(iteration * batch_size, stride)
        return epoch + epochs, offset

    def forget_before(self, epoch: int) -> None:
        if self._drawn and min(self._drawn) < epoch:
            self._drawn = {kept: drawn for kept, drawn in self._drawn.items() if kept >= epoch}

    def restart(self, epoch: int) -> None:
        """Takes back what was listed ahead, so that a change of weights counts at once."""
        if epoch in self._drawn:
            self._set_generator(self._drawn[epoch].generator_before)
        self.length, self._drawn, self._stream_at = self._measure(), {}, None

    def state(self, epoch: int) -> dict[str, Any]:
        """Returns what it takes to list the epochs from this one on again."""
        state: dict[str, Any] = {"length": self.length, "padded": self.padded}
        ahead = {number: drawn for number, drawn in self._drawn.items() if number >= epoch}
        generator = ahead[min(ahead)].generator_before if ahead else self._generator()
        if generator is not None:
            state["generator"] = _to_text(generator)
        elif not hasattr(self._sampler, "set_epoch") and not _is_list(self._sampler):
            state["epochs"] = {str(n): _to_text(one.indices.tobytes()) for n, one in ahead.items()}
        return state

    def check(self, state: dict[str, Any]) -> None:
        if state["length"] != self._measure():
            raise GodaliError(
                f"{self._reader}: the checkpoint is of another sampler, whose length is "
                f"{state['length']} rather than {self._measure()}"
            )

    def load(self, state: dict[str, Any]) -> None:
        self.length, self.padded, self._stream_at = state["length"], state["padded"], None
        self._drawn = {
            int(epoch): _Drawn(np.frombuffer(base64.b64decode(text), "<i8", self.length), None)
            for epoch, text in state.get("epochs", {}).items()
        }
        if "generator" in state:
            self._set_generator(base64.b64decode(state["generator"]))

    def _bad(self, problem: str) -> ArgumentError:
        return bad_argument(self._reader, "sampler", problem)

    def _measure(self) -> int:
        length = len(self._sampler) if isinstance(self._sampler, Sized) else -1
        if length == 0:
            raise self._bad("is empty")
        return length

    def _begin(self, epoch: int) -> Iterator[Any]:
        if hasattr(self._sampler, "set_epoch"):
            self._sampler.set_epoch(epoch)
        return iter(self._sampler)

    def _index(self, value: Any) -> int:
        try:
            return operator.index(value)
        except TypeError:
            raise self._bad(f"must give integers, not {value!r:.60}") from None

    def _array(self, values: Iterable[Any]) -> NDArray[np.int64]:
        try:
            return np.fromiter(map(self._index, values), np.int64)
        except OverflowError:
            raise self._bad("gives an index that does not fit in 64 bits") from None

    def _list(self, epoch: int) -> NDArray[np.int64]:
        if epoch not in self._drawn:
            before = self._generator()
            indices = self._array(itertools.islice(self._begin(epoch), self.length + 1))
            if len(indices) != self.length:
                raise self._bad(
                    f"had a length of {self.length}, but gives another number of indices in epoch "
                    f"{epoch}: call set_epoch after changing its length"
                )
            self._drawn = self._drawn | {epoch: _Drawn(indices, before)}
        return self._drawn[epoch].indices

    def _next_of_stream(self, epoch: int, iteration: int, batch_size: int) -> NDArray[np.int64]:
        if self._stream_at != (epoch, iteration):
            self._stream = itertools.islice(self._begin(epoch), iteration * batch_size, None)
        self._stream_at = None
        indices = self._array(itertools.islice(self._stream, batch_size))
        self._stream_at = (epoch, iteration + 1)
        if len(indices) == 0:
            raise StopIteration
        return np.pad(indices, (0, batch_size - len(indices)), "edge") if self.padded else indices

    def _generator(self) -> bytes | None:
        """Returns the state of the torch.Generator that PyTorch's samplers may have."""
        generator: Any = getattr(self._sampler, "generator", None)
        return generator.get_state().numpy().tobytes() if hasattr(generator, "get_state") else None

    def _set_generator(self, stored: bytes | None) -> None:
        generator: Any = getattr(self._sampler, "generator", None)
        if stored is not None and hasattr(generator, "get_state"):
            generator.set_state(generator.get_state().new_tensor(list(stored)))


def _is_list(sampler: Any) -> bool:
    return isinstance(sampler, Sequence) or hasattr(sampler, "__array__")


def _to_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
