"""What the iterators of all frameworks share: epochs, and keeping pipelines in step."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from godali._errors import ArgumentError, GodaliError, bad_argument
from godali.pipeline import Pipeline
from godali.plugin._epochs import Epochs, LastBatchPolicy, ReaderEpochs
from godali.plugin._planner import Planner
from godali.tensors import TensorListCPU, TensorListGPU

__all__ = ["LastBatchPolicy"]

_Outputs = Sequence[TensorListCPU | TensorListGPU]
_Self = TypeVar("_Self", bound="_DaliBaseIterator[object]")
_Batch = TypeVar("_Batch", covariant=True)


class _DaliBaseIterator(Generic[_Batch]):
    """Gives, at each step, a list with a batch from each pipeline."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self._pipes = _pipeline_list(pipelines)
        self.batch_size = self._pipes[0].max_batch_size
        if auto_reset not in (True, False, None, "yes", "no"):
            raise self._bad("auto_reset", f'must be a bool, "yes" or "no", not {auto_reset!r}')
        self._auto_reset = auto_reset in (True, "yes")
        if fill_last_batch is not None:
            last_batch_policy = LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
        self._planner = Planner(
            type(self).__name__,
            self._pipes,
            int(size),
            reader_name,
            last_batch_padded,
            last_batch_policy,
        )

        # The next step's outputs so far, and how many of their pipelines were told to go on.
        # They are kept here so that an exception between two pipelines loses nothing.
        self._fetched: list[_Outputs | GodaliError] = []
        self._rescheduled = 0
        # Whether the pipelines are scheduled, whether a loop is under way or has seen the epoch's
        # end, and whether the epoch was resumed and has had no step since.
        self._started = self._looping = self._ended = self._resumed = False
        self._epoch: int
        self._epochs: Epochs
        for pipe in self._pipes:
            pipe.build()
            pipe._ask_iterator = weakref.WeakMethod(self._state_for)
        restored = any(pipe._moved for pipe in self._pipes)
        self._follow_pipelines()
        if prepare_first_batch and not restored:
            self._prepare()

    def _convert(self, outputs: _Outputs, count: int | None) -> _Batch:
        """Returns a pipeline's outputs in the framework's form, cut to `count` samples."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The samples in this epoch (of one shard, with `reader_name`), or -1 if unknown."""
        return self._current().size

    @property
    def epoch(self) -> int:
        """The number of the epoch that the iterator is in."""
        self._current()
        return self._epoch

    def __len__(self) -> int:
        if self.size < 0:
            raise TypeError('the iterator has a length only with "reader_name" or "size"')
        return self._epochs.batches()

    def __bool__(self) -> bool:
        return True

    def __iter__(self: _Self) -> _Self:
        """Starts the next epoch if this one is used up, or if a loop has broken out of it."""
        self._current()
        if self._looping or self._ended or self._used_up() and not self._resumed:
            self.reset()
        self._looping = True
        return self

    def __next__(self) -> list[_Batch]:
        epochs = self._current()
        counts = epochs.partial_counts() if epochs.policy is LastBatchPolicy.PARTIAL else None
        try:
            if epochs.over() or epochs.drops_next():
                raise StopIteration
            results = self._draw()
        except StopIteration:
            self._looping, self._ended = False, True
            if self._auto_reset and (epochs.size < 0 or self._used_up()):
                self.reset()
            raise
        outputs = [self._checked(*one) for one in zip(self._pipes, results, strict=True)]
        if counts is None:
            return [self._convert(one, None) for one in outputs]
        return [
            self._convert(one, self._count_within(one, count))
            for one, count in zip(outputs, counts, strict=False)
        ]

    def next(self) -> list[_Batch]:
        """Returns the next batches, as `next(iterator)` does."""
        return self.__next__()

    def reset(self) -> None:
        """Leaves the rest of the epoch, and starts the next. Before any step it does nothing."""
        epochs = self._current()
        if not epochs.drawn and not self._ended:
            return
        sources = [pipe._supplied() for pipe in self._pipes]
        if epochs.size < 0:
            jumps = not self._used_up() and sources[0].has_epochs
        else:
            borrows = isinstance(epochs, ReaderEpochs) and not epochs.padded
            jumps = borrows or epochs.steps_left() > 1
        if jumps and all(one.restartable for one in sources):
            self._jump(self._epoch + 1)
        else:
            self._walk_to_next_epoch()

    def set_epoch(self, epoch: int) -> None:
        """Starts an epoch, whose order depends only on its number and the seed.

        Just after `load_state_dict`, naming the resumed epoch keeps the place in it.
        """
        self._current()
        if epoch == self._epoch and self._resumed:
            return
        if not all(pipe._supplied().restartable for pipe in self._pipes):
            # Such sources cannot jump, but they can go from one epoch to the next.
            if epoch == self._epoch + 1:
                self.reset()
            if epoch == self._epoch and not self._epochs.drawn:
                return
        self._jump(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Returns the place after the steps so far, as plain numbers and text."""
        return {"pipelines": [pipe.state_dict() for pipe in self._pipes]}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from a state of the same graph and datasets, on any number of shards."""
        states = state_dict.get("pipelines") if isinstance(state_dict, Mapping) else None
        if not isinstance(states, list) or not states:
            raise self._bad("state_dict", "is not the state of an iterator")
        if len(states) != len(self._pipes):
            states = states[:1] * len(self._pipes)
        for pipe, state in zip(self._pipes, states, strict=True):
            pipe.load_state_dict(state)
        self._current()

    def checkpoints(self) -> list[bytes]:
        """Returns a `checkpoint` for each pipeline. A new iterator over them goes on from here."""
        return [pipe.checkpoint() for pipe in self._pipes]

    def _bad(self, name: str, problem: str) -> ArgumentError:
        return bad_argument(type(self).__name__, name, problem)

    def _current(self) -> Epochs:
        if any(pipe._moved is not None for pipe in self._pipes):
            self._follow_pipelines()
        return self._epochs

    def _follow_pipelines(self) -> None:
        """Takes up the count where the pipelines are, at first and after they have jumped."""
        stored = self._pipes[0]._moved or {}
        self._epoch, self._epochs = self._planner.plan(stored)
        self._fetched, self._rescheduled, self._started = [], 0, False
        self._ended, self._resumed = bool(stored.get("ended")), bool(stored.get("begun"))
        self._looping = self._looping and "layout" not in stored
        for pipe in self._pipes:
            pipe._moved = None

    def _state_for(self, pipe: Pipeline) -> tuple[dict[str, Any], int]:
        """Returns the iterator's part of a pipeline's checkpoint, and the batches fetched ahead."""
        counters = {name: getattr(self._epochs, name) for name in self._epochs.counters}
        state = {"epoch": self._epoch, "ended": self._ended, "layout": self._planner.layout}
        state["begun"] = not self._ended and (self._resumed or self._epochs.drawn > 0)
        held = pipe in self._pipes[: len(self._fetched)]
        return copy.deepcopy(state | {"counters": counters}), int(held)

    def _prepare(self) -> None:
        if self._epochs.drops_next():
            if self._epochs.drawn:
                return
            raise GodaliError(
                f"there is no data: an epoch of {self.size} samples is less than one batch, "
                "which LastBatchPolicy.DROP skips"
            )
        try:
            self._fetch()
        except StopIteration:
            raise GodaliError(
                "there is no data: the pipeline ended before its first batch"
            ) from None

    def _used_up(self) -> bool:
        if self._epochs.size < 0:
            return self._ended or self._started and not self._fetched and self._pipes[0].empty()
        return self._epochs.over() or self._epochs.drops_next()

    def _jump(self, epoch: int) -> None:
        for pipe in self._pipes:
            pipe.set_epoch(epoch)
        self._follow_pipelines()
        self._start()

    def _walk_to_next_epoch(self) -> None:
        epochs = self._epochs
        self._start()
        for _ in range(epochs.steps_left()):
            try:
                self._draw()
            except StopIteration:
                # The source has dropped the incomplete batch itself.
                epochs.drawn += epochs.step * epochs.steps_left()
                break
        self._epoch += epochs.size >= 0 or self._pipes[0]._supplied().ended
        if isinstance(epochs, ReaderEpochs):
            self._epoch, self._epochs = self._planner.plan({})
        else:
            epochs.restart()
        self._ended = self._resumed = False
        for pipe in self._pipes:
            pipe.reset()
            if pipe.empty():
                pipe.schedule_run()
        self._started = True

    def _start(self) -> None:
        if not self._started:
            for pipe in self._pipes:
                pipe.schedule_run()
            self._started = True

    def _fetch(self) -> None:
        self._start()
        for pipe in self._pipes[len(self._fetched) :]:
            try:
                self._fetched.append(pipe.share_outputs())
            except GodaliError as failure:
                # A failed batch takes its place in the epoch, so that the others keep theirs.
                self._fetched.append(failure)
        for pipe in self._pipes[self._rescheduled :]:
            pipe.schedule_run()
            self._rescheduled += 1

    def _draw(self) -> list[_Outputs | GodaliError]:
        self._fetch()
        results, self._fetched, self._rescheduled = self._fetched, [], 0
        self._epochs.drawn += self._epochs.step
        self._resumed = False
        return results

    def _checked(self, pipe: Pipeline, result: _Outputs | GodaliError) -> _Outputs:
        if isinstance(result, GodaliError):
            raise result
        short = len(result[0]) != self.batch_size and pipe._settings.on_error != "skip"
        if short and self._epochs.size > 0:
            raise GodaliError(
                f"a batch has {len(result[0])} samples, but an iterator with "
                f'"size" or "reader_name" needs all {self.batch_size}'
            )
        return result

    def _count_within(self, outputs: _Outputs, places: int) -> int:
        """Returns the samples in a batch's first places, which is fewer if some were skipped."""
        if places >= self.batch_size or len(outputs[0]) == self.batch_size:
            return places
        return max(sum(place < places for place in outputs[0]._places()), 1)


def _pipeline_list(pipelines: Pipeline | Sequence[Pipeline]) -> list[Pipeline]:
    pipes = list(pipelines) if isinstance(pipelines, Sequence) else [pipelines]
    if not pipes or not all(isinstance(pipe, Pipeline) for pipe in pipes):
        raise bad_argument("iterator", "pipelines", "must be a Pipeline or a list of them")
    if len({pipe.max_batch_size for pipe in pipes}) > 1:
        raise bad_argument("iterator", "pipelines", "must all have the same batch size")
    return pipes
