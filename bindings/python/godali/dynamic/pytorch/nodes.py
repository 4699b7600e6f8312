"""Nodes for `torchdata.nodes`. Each passes on a dict of tensors or batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack
from torchdata.nodes import BaseNode

from godali._errors import bad_argument
from godali._memory import raw_stream
from godali.dynamic import _reader
from godali.dynamic._batch import Batch
from godali.dynamic._context import CPU

__all__ = ["DictMapper", "Reader", "ToTorch"]


class Reader(BaseNode):  # type: ignore[misc]
    """Yields the outputs of a reader, an epoch after each `reset`.

    Args:
        reader_type: A class under `readers`, which takes the other keywords.
        batch_size: None yields tensors.
        output_names: The keys of the outputs. Two are "data" and "label" by default.
    """

    def __init__(
        self,
        reader_type: type[_reader.Reader],
        *,
        batch_size: int | None,
        output_names: Iterable[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self._reader = reader_type(batch_size=batch_size, **kwargs)
        self._names = list(output_names or self._reader._features or ("data", "label"))
        if len(self._names) != (count := self._reader._form.node.output_count):
            raise bad_argument("Reader", "output_names", f"must name the reader's {count} outputs")
        self._epoch: Iterator[Any] = iter(())
        self._has_begun = False

    def reset(self, initial_state: dict[str, Any] | None = None) -> None:
        super().reset(initial_state)
        if initial_state is not None:
            self._reader.set_state(initial_state["reader"])
        self._has_begun = initial_state is not None and initial_state["has_begun"]
        # An epoch that was saved after its last batch has nothing left.
        has_ended = self._has_begun and self._reader._left <= 0
        if initial_state is None:
            self._reader._leave_epoch()
        self._epoch = iter(()) if has_ended else self._reader.next_epoch()

    def next(self) -> dict[str, Any]:
        outputs = next(self._epoch)
        self._has_begun = True
        values = outputs.values() if isinstance(outputs, dict) else outputs
        return dict(zip(self._names, values, strict=True))

    def get_state(self) -> dict[str, Any]:
        return {"reader": self._reader.get_state(), "has_begun": self._has_begun}

    def get_metadata(self) -> dict[str, Any]:
        """Returns the reader's epoch size and shard."""
        return self._reader.get_metadata()


class _Stage(BaseNode):  # type: ignore[misc]
    """A node whose only state is its source's."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        self._source = source

    def reset(self, initial_state: dict[str, Any] | None = None) -> None:
        super().reset(initial_state)
        self._source.reset(None if initial_state is None else initial_state["source"])

    def get_state(self) -> dict[str, Any]:
        return {"source": self._source.state_dict()}


class DictMapper(_Stage):
    """Replaces the value under `key` by what `map_fn` makes of it."""

    def __init__(self, source: Any, map_fn: Callable[[Any], Any], key: str = "data") -> None:
        super().__init__(source)
        self._map, self._key = map_fn, key

    def next(self) -> dict[str, Any]:
        values: dict[str, Any] = next(self._source)
        return values | {self._key: self._map(values[self._key])}


class ToTorch(_Stage):
    """Yields a tuple of PyTorch tensors. If any is on a GPU, all are.

    Args:
        source: A node that yields dicts.
        output_stream: The stream that will use the tensors, if it is not the current one.
    """

    def __init__(self, source: Any, output_stream: Any = None) -> None:
        super().__init__(source)
        self._stream = None if output_stream is None else raw_stream(output_stream)

    def next(self) -> tuple[torch.Tensor, ...]:
        values = list(next(self._source).values())
        device = next((value.device for value in values if value.device != CPU), CPU)
        moved = [value.to_device(device) for value in values]
        if self._stream is None or device == CPU:
            return tuple(value.torch() for value in moved)
        wholes = [one._stacked(False) if isinstance(one, Batch) else one for one in moved]
        return tuple(from_dlpack(one.__dlpack__(self._stream)) for one in wholes)
