"""How many batches make an epoch, and how much of the last one counts."""

import enum
from typing import Any


class LastBatchPolicy(enum.Enum):
    """What an iterator does when the epoch ends within a batch."""

    FILL = 0
    """Hand out the whole batch, with the samples that the reader filled it with."""
    DROP = 1
    """Skip the batch."""
    PARTIAL = 2
    """Hand out only the samples that belong to the epoch."""


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


class Epochs:
    """Epochs of a given size, counted over all pipelines, or ended by the pipeline if it is -1."""

    # The attributes that a checkpoint stores.
    counters: tuple[str, ...] = ("size", "borrowed", "drawn")

    def __init__(
        self, size: int, batch_size: int, pipelines: int, policy: LastBatchPolicy, padded: bool
    ) -> None:
        self.size = size
        self.policy = policy
        self.batch_size = batch_size
        self.step = batch_size * pipelines
        # An unpadded batch that is filled takes samples from the next epoch.
        self.borrows = policy is LastBatchPolicy.FILL and not padded
        self.borrowed = 0
        self.drawn = 0

    def left(self) -> int:
        return self.size - self.borrowed - self.drawn

    def over(self) -> bool:
        return self.size > 0 and self.left() <= 0

    def drops_next(self) -> bool:
        return self.policy is LastBatchPolicy.DROP and 0 < self.left() < self.step

    def steps_left(self) -> int:
        """Returns the batches before the next epoch, be they handed out or dropped."""
        return max(_round_up(self.left(), self.step) // self.step, 0)

    def batches(self) -> int:
        if self.policy is LastBatchPolicy.DROP:
            return self.size // self.step
        return _round_up(self.size, self.step) // self.step

    def partial_counts(self) -> list[int]:
        """Returns the samples left for each pipeline's next batch; those with none are omitted."""
        return list(range(self.left(), 0, -self.batch_size)[: self.step // self.batch_size])

    def restart(self) -> None:
        if self.borrows and self.size > 0:
            self.borrowed = (self.borrowed + self.drawn) % self.size
        self.drawn = 0


class ReaderEpochs(Epochs):
    """What is left of one epoch of a reader, as its pipelines report it, counted for one shard."""

    counters = ("size", "drawn", "end")

    def __init__(self, places: list[dict[str, Any]], batch_size: int, policy: LastBatchPolicy):
        first = places[0]
        size = first["fewest" if policy is LastBatchPolicy.DROP else "most"]
        super().__init__(size, batch_size, 1, policy, True)
        self.padded = first["padded"]
        self.drawn = min(place["read"] for place in places)
        self.end = first["most"]
        self.shard_sizes = [place["samples"] for place in places]

    def over(self) -> bool:
        return self.left() <= 0

    def steps_left(self) -> int:
        return max(_round_up(self.end - self.drawn, self.step) // self.step, 0)

    def partial_counts(self) -> list[int]:
        # Padding repeats a shard's last sample. So a shard that would have nothing for the last
        # step holds that sample back, and hands it out then.
        return [
            max(size - self.drawn - (size < self.end and size - self.drawn == self.step), 1)
            for size in self.shard_sizes
        ]


class BorrowingEpochs(Epochs):
    """Epochs of a reader that fills its last batch from the next epoch, counted for one shard."""

    counters = ("size", "borrowed", "drawn", "due", "taken")

    def __init__(self, readers: list[dict[str, Any]], batch_size: int, policy: LastBatchPolicy):
        reader, self.pipelines = readers[0], len(readers)
        self.total, shards = reader["epoch_size"], reader["number_of_shards"]
        # For each shard: its samples in this epoch, and those of them that the last epoch took.
        self.due = [
            self.total * (i + 1) // shards - self.total * i // shards for i in range(shards)
        ]
        self.taken = [0] * shards
        self.rotates = not reader["stick_to_shard"]
        dropping = policy is LastBatchPolicy.DROP
        size = min(self.due) if dropping else _round_up(max(self.due), batch_size)
        super().__init__(size, batch_size, 1, policy, False)

    def partial_counts(self) -> list[int]:
        # Readers with several shards are padded for this policy.
        return [self.total - self.drawn] * self.pipelines

    def restart(self) -> None:
        if self.borrows:
            self._carry_over()
        self.drawn = 0

    def _carry_over(self) -> None:
        self.taken = [t + self.drawn - due for t, due in zip(self.taken, self.due, strict=True)]
        if self.rotates:
            self._rotate()
        needed = max(due - taken for due, taken in zip(self.due, self.taken, strict=True))
        if needed <= 0:
            # The last batch swallowed a whole epoch, so the count starts afresh.
            self._rotate()
            self.taken, needed = [0] * len(self.due), max(self.due)
        self.borrowed = min(self.taken)
        self.size = _round_up(needed, self.batch_size)

    def _rotate(self) -> None:
        self.due.insert(0, self.due.pop())
