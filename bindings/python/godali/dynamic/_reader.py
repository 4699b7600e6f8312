"""Readers, whose batches are read only when something needs them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from godali import _graph
from godali import _library as abi
from godali._errors import GodaliError, bad_argument, user_line
from godali.dynamic import _fragment, _state
from godali.dynamic._batch import Batch, checked_size
from godali.dynamic._calls import constants
from godali.dynamic._context import CPU, EvalContext, existing, thread
from godali.dynamic._record import Call, Dataset, Form, Step, loops
from godali.dynamic._rng import get_default_rng, mixed
from godali.dynamic._tensor import Tensor


class Reader:
    """Takes the arguments of its function under `fn.readers`, and a default `batch_size`."""

    _function: ClassVar[Callable[..., Any]]
    _dataset: Dataset | None = None

    def __init__(
        self, *, batch_size: int | None = None, enable_checkpointing: bool = False, **arguments: Any
    ) -> None:
        self._name = type(self).__name__
        if arguments.get("sampler") is not None:
            raise bad_argument(self._name, "sampler", "is only for pipelines")
        for name, value in arguments.items():
            if isinstance(value, Batch):
                raise bad_argument(self._name, name, "cannot be a batch")
        self._batch_size = None if batch_size is None else checked_size(self._name, batch_size)
        self._device = existing(arguments.get("device") or CPU)
        arguments["device"] = self._device.device_type
        with _fragment.outside_pipelines():
            made = type(self)._function(**constants(arguments))
        self._features = list(made) if isinstance(made, dict) else None
        outputs = list(made.values()) if isinstance(made, dict) else made
        node: _graph.Node = (outputs[0] if isinstance(outputs, list) else outputs)._node
        self._form, self._origin = Form(node, {}, ()), user_line()
        # As a pipeline's first random operator, the first reader has the key of rank 0.
        _, key = get_default_rng()._draw(None, loops.innermost())
        self._seed = key[0] if key[1] == 0 else mixed(key)
        # The samples that were handed out, and those that are left of the epoch.
        self._position = self._left = 0
        self._epoch_size = 0
        # Whether the next loop goes on with an epoch that was begun.
        self._resumes = True
        self._loop: object = None

    def next_epoch(
        self, batch_size: int | None = None, ctx: EvalContext | None = None
    ) -> Iterator[Any]:
        """Yields a tuple of the outputs for each batch of an epoch, or for each sample without a
        batch size. A reader of features yields dicts."""
        size = self._batch_size if batch_size is None else checked_size(self._name, batch_size)
        return self._steps(size, (ctx or thread.contexts[-1]).num_threads)

    def get_metadata(self) -> dict[str, Any]:
        """Returns the epoch's size and the shard, as `Pipeline.reader_meta` does."""
        (metadata,) = json.loads(self._opened().guide.report(abi.REPORT_READERS)).values()
        return dict(metadata)

    def get_state(self) -> str:
        """Returns the place after the batches that were yielded, as JSON."""
        dataset = self._opened()
        checkpoint = json.loads(dataset.guide.checkpoint(0))
        checkpoint["readers"][0]["count"] = self._position
        size = dataset.batch_size
        return _state.write("reader", checkpoint=checkpoint, left=self._left, batch_size=size)

    def set_state(self, state: str) -> None:
        """Goes on from a state of the same dataset. The next loop gives the rest of its epoch."""
        with _state.reading("reader", state) as stored:
            size = stored["batch_size"] and _state.number(stored["batch_size"], 1, 2**24)
            place = stored["checkpoint"], _state.number(stored["left"], -(2**24), 2**60)
        self._open(size, place)
        self._resumes, self._loop = True, None

    def __del__(self) -> None:
        # Results keep the dataset open, but need not keep the batches that were made ahead.
        if self._dataset is not None:
            self._dataset.fragments.clear()

    def _opened(self) -> Dataset:
        return self._dataset or self._open(self._batch_size, None)

    def _open(self, size: int | None, place: tuple[Any, int] | None) -> Dataset:
        """Lists the dataset, in a pipeline that never runs but guides all the fragments."""
        outputs = self._form.node.outputs()
        guide = _fragment.start(outputs, size or 1, self._device.device_id, None, self._seed)
        position, left = 0, None
        if place is not None:
            guide.restore(json.dumps(place[0]))
            (was,), (now,) = place[0]["readers"], json.loads(guide.checkpoint(0))["readers"]
            position = now["count"]
            if all(was.get(name) == now[name] for name in ("shards", "batch_size", "padded")):
                left = place[1]
        (progress,) = json.loads(guide.report(abi.REPORT_PROGRESS)).values()
        self._dataset = Dataset(self._form, guide, size)
        metadata = self.get_metadata()

        def padded(samples: int) -> int:
            return samples + (-samples % (size or 1) if progress["padded"] else 0)

        # The longest shard sets the number of steps, so that all ranks take the same.
        self._epoch_size = padded(-(-metadata["epoch_size"] // metadata["number_of_shards"]))
        self._position = position
        self._left = padded(progress["most"]) - progress["read"] if left is None else left
        return self._dataset

    def _leave_epoch(self) -> None:
        """Skips what a loop that was left early has not read."""
        if self._dataset is not None and not self._resumes and self._left > 0:
            skipped = self._left + -self._left % (self._dataset.batch_size or 1)
            self._position, self._left = self._position + skipped, self._left - skipped

    def _steps(self, size: int | None, threads: int | None) -> Iterator[Any]:
        dataset, count = self._dataset or self._open(size, None), size or 1
        self._leave_epoch()
        if dataset.batch_size != size:
            dataset = self._open(size, (json.loads(self.get_state())["checkpoint"], self._left))
        if self._left <= 0:
            # A batch that is larger than the dataset has used up several epochs.
            self._left = self._left % self._epoch_size or self._epoch_size
        self._resumes = False
        self._loop = loop = object()
        kind, gpu = Batch if size else Tensor, self._device.device_id
        outputs = range(self._form.node.output_count)
        while self._left > 0:
            step = Step(dataset, self._position)
            _fragment.drop_idle(step)
            call = Call(self._form, self._origin, [], count, step, None, gpu, threads)
            self._position, self._left = self._position + count, self._left - count
            with loops.within(step):
                yield self._packed([kind._of_call(call, i, self._device) for i in outputs])
            if self._loop is not loop:
                raise GodaliError(f"{self._name}: another loop or a state has moved the reader")

    def _packed(self, outputs: list[Any]) -> Any:
        if self._features is None:
            return tuple(outputs)
        return dict(zip(self._features, outputs, strict=True))
