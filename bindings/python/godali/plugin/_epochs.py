"""How many batches make an epoch, and how much of the last one counts."""

import enum
from typing import Any

from godali._errors import ArgumentError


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


class ShardedEpochs(Epochs):
    """Epochs of a reader, counted for one shard, in which all shards draw equally many batches."""

    def __init__(self, readers: list[dict[str, Any]], batch_size: int, policy: LastBatchPolicy):
        first = readers[0]
        for key in ("epoch_size", "number_of_shards", "pad_last_batch", "stick_to_shard"):
            if any(reader[key] != first[key] for reader in readers):
                raise ArgumentError(f"the readers of an iterator's pipelines differ in {key}")
        total, shards = first["epoch_size"], first["number_of_shards"]
        self.shard_sizes = [total * (i + 1) // shards - total * i // shards for i in range(shards)]
        if policy is LastBatchPolicy.DROP:
            size = min(self.shard_sizes)
        elif first["pad_last_batch"]:
            size = first["epoch_size_padded"] // shards
        else:
            size = _round_up(max(self.shard_sizes), batch_size)
        super().__init__(size, batch_size, 1, policy, first["pad_last_batch"])
        self.rotates = not first["stick_to_shard"]
        self.shard_ids = [reader["shard_id"] for reader in readers]
        # For each shard: its samples in this epoch, and those of them that the last epoch took.
        self.due = list(self.shard_sizes)
        self.taken = [0] * shards

    def partial_counts(self) -> list[int]:
        return [self.shard_sizes[shard] - self.drawn for shard in self.shard_ids]

    def restart(self) -> None:
        if self.rotates:
            self.shard_ids = [(shard + 1) % len(self.due) for shard in self.shard_ids]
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
