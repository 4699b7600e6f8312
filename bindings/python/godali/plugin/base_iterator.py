"""What the iterators of all frameworks share: epochs, and keeping pipelines in step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

from godali._errors import ArgumentError, GodaliError, bad_argument, warn
from godali.pipeline import Pipeline
from godali.plugin._epochs import Epochs, LastBatchPolicy, ShardedEpochs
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
        self._epochs = self._plan(int(size), reader_name, last_batch_padded, last_batch_policy)

        self._started = False
        # The next step's outputs so far, and how many of their pipelines were told to go on.
        # They are kept here so that an exception between two pipelines loses nothing.
        self._fetched: list[_Outputs | GodaliError] = []
        self._rescheduled = 0
        for pipe in self._pipes:
            pipe.build()
        if prepare_first_batch:
            self._prepare()

    def _convert(self, outputs: _Outputs, count: int | None) -> _Batch:
        """Returns a pipeline's outputs in the framework's form, cut to `count` samples."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The samples in this epoch (of one shard, with `reader_name`), or -1 if unknown."""
        return self._epochs.size

    def __len__(self) -> int:
        if self.size < 0:
            raise TypeError('the iterator has a length only with "reader_name" or "size"')
        return self._epochs.batches()

    def __bool__(self) -> bool:
        return True

    def __iter__(self: _Self) -> _Self:
        if self._epochs.drawn and self._may_reset():
            self.reset()
        return self

    def __next__(self) -> list[_Batch]:
        epochs = self._epochs
        self._skip_dropped()
        if epochs.over():
            if self._auto_reset:
                self.reset()
            raise StopIteration
        counts = None
        if epochs.policy is LastBatchPolicy.PARTIAL:
            counts = epochs.partial_counts()
        try:
            results = self._draw()
        except StopIteration:
            if self._auto_reset and epochs.size < 0:
                self.reset()
            raise
        outputs = [self._checked(result) for result in results]
        if counts is None:
            return [self._convert(one, None) for one in outputs]
        return [self._convert(one, count) for one, count in zip(outputs, counts, strict=False)]

    def next(self) -> list[_Batch]:
        """Returns the next batches, as `next(iterator)` does."""
        return self.__next__()

    def reset(self) -> None:
        """Starts the next epoch. Within an epoch it only warns."""
        if not self._may_reset():
            warn("the iterator was not reset, as its epoch is not over")
            return
        self._skip_dropped()
        self._epochs.restart()
        for pipe in self._pipes:
            pipe.reset()
            if pipe.empty():
                pipe.schedule_run()
        self._started = True

    def _bad(self, name: str, problem: str) -> ArgumentError:
        return bad_argument(type(self).__name__, name, problem)

    def _plan(self, size: int, reader: str | None, padded: bool, policy: LastBatchPolicy) -> Epochs:
        if not isinstance(policy, LastBatchPolicy):
            raise self._bad("last_batch_policy", f"must be a LastBatchPolicy, not {policy!r}")
        if size == 0:
            raise self._bad("size", "must not be 0")
        if reader:
            if size > 0 or padded:
                name = "size" if size > 0 else "last_batch_padded"
                raise self._bad(name, 'cannot be given with "reader_name", which determines it')
            readers = [pipe.reader_meta(reader) for pipe in self._pipes]
            return ShardedEpochs(readers, self.batch_size, policy)
        if size < 0:
            if len(self._pipes) > 1:
                raise self._bad("size", 'or "reader_name" is required for several pipelines')
            # The pipeline ends the epoch, after a last batch that is as its source gave it.
            size, policy = -1, LastBatchPolicy.FILL
        return Epochs(size, self.batch_size, len(self._pipes), policy, padded)

    def _prepare(self) -> None:
        if self._epochs.drops_next():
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

    def _may_reset(self) -> bool:
        return self._epochs.size < 0 or self._epochs.over() or self._epochs.drops_next()

    def _skip_dropped(self) -> None:
        if self._epochs.drops_next():
            try:
                self._draw()
            except StopIteration:
                # The source has dropped the incomplete batch itself.
                self._epochs.drawn += self._epochs.step

    def _fetch(self) -> None:
        if not self._started:
            for pipe in self._pipes:
                pipe.schedule_run()
            self._started = True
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
        return results

    def _checked(self, result: _Outputs | GodaliError) -> _Outputs:
        if isinstance(result, GodaliError):
            raise result
        if self._epochs.size > 0 and len(result[0]) != self.batch_size:
            raise GodaliError(
                f"a batch has {len(result[0])} samples, but an iterator with "
                f'"size" or "reader_name" needs all {self.batch_size}'
            )
        return result


def _pipeline_list(pipelines: Pipeline | Sequence[Pipeline]) -> list[Pipeline]:
    pipes = list(pipelines) if isinstance(pipelines, Sequence) else [pipelines]
    if not pipes or not all(isinstance(pipe, Pipeline) for pipe in pipes):
        raise bad_argument("iterator", "pipelines", "must be a Pipeline or a list of them")
    if len({pipe.max_batch_size for pipe in pipes}) > 1:
        raise bad_argument("iterator", "pipelines", "must all have the same batch size")
    return pipes
