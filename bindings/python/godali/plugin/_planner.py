"""Chooses how an iterator counts an epoch, from its arguments and from where its pipelines are."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from godali._errors import ArgumentError, GodaliError, bad_argument
from godali.pipeline import Pipeline
from godali.plugin._epochs import BorrowingEpochs, Epochs, LastBatchPolicy, ReaderEpochs


@dataclasses.dataclass
class Planner:
    owner: str
    pipes: list[Pipeline]
    size: int
    reader_name: str | None
    padded: bool
    policy: LastBatchPolicy

    def __post_init__(self) -> None:
        self._check_arguments()
        self.batch_size = self.pipes[0].max_batch_size
        # What stored counters depend on.
        self.layout: dict[str, Any] = {
            "batch_size": self.batch_size,
            "last_batch_policy": self.policy.name,
        }

    def plan(self, stored: Mapping[str, Any]) -> tuple[int, Epochs]:
        """Returns the number and the count of the pipelines' epoch, given an iterator's state."""
        try:
            number, epochs = self._count_afresh(stored)
            if "layout" not in stored:
                return number, epochs
            if stored["layout"] == self.layout:
                for name in epochs.counters:
                    setattr(epochs, name, type(getattr(epochs, name))(stored["counters"][name]))
            elif not isinstance(epochs, ReaderEpochs):
                raise GodaliError(
                    f"the checkpoint is of an iterator with {stored['layout']}, not "
                    f'{self.layout}: only one with "reader_name" can change that'
                )
            elif number > stored["epoch"]:
                # The stored epoch had had its last step.
                epochs.drawn = epochs.end
                return number - 1, epochs
            return int(stored["epoch"]), epochs
        except GodaliError:
            raise
        except (KeyError, TypeError, ValueError) as cause:
            raise GodaliError(f"the checkpoint is damaged: {cause!r}") from cause

    def _bad(self, name: str, problem: str) -> ArgumentError:
        return bad_argument(self.owner, name, problem)

    def _check_arguments(self) -> None:
        if not isinstance(self.policy, LastBatchPolicy):
            raise self._bad("last_batch_policy", f"must be a LastBatchPolicy, not {self.policy!r}")
        if self.size == 0:
            raise self._bad("size", "must not be 0")
        if self.reader_name and (self.size > 0 or self.padded):
            name = "size" if self.size > 0 else "last_batch_padded"
            raise self._bad(name, 'cannot be given with "reader_name", which determines it')
        if not self.reader_name and self.size < 0 and len(self.pipes) > 1:
            raise self._bad("size", 'or "reader_name" is required for several pipelines')

    def _count_afresh(self, stored: Mapping[str, Any]) -> tuple[int, Epochs]:
        name, size, policy = self.reader_name, self.size, self.policy
        if name and self.pipes[0].reader_meta(name)["epoch_size"] >= 0:
            return self._count_of_reader(name, stored)
        self.layout |= {"size": size, "pipelines": len(self.pipes)}
        if size < 0:
            # The pipeline ends the epoch, after a last batch that is as its source gave it.
            size, policy = -1, LastBatchPolicy.FILL
        epochs = Epochs(size, self.batch_size, len(self.pipes), policy, self.padded)
        return stored.get("epoch", 0), epochs

    def _count_of_reader(self, name: str, stored: Mapping[str, Any]) -> tuple[int, Epochs]:
        readers = [pipe.reader_meta(name) for pipe in self.pipes]
        for key in ("epoch_size", "number_of_shards", "pad_last_batch", "stick_to_shard"):
            if any(reader[key] != readers[0][key] for reader in readers):
                raise ArgumentError(f"the readers of an iterator's pipelines differ in {key}")
        self.layout["shards"] = shards = readers[0]["number_of_shards"]
        shuffled = self.pipes[0]._progress(name)["shuffled"]
        if self.policy is not LastBatchPolicy.FILL and (shuffled or shards > 1):
            # What is cut off must be padding, not the first samples of the next epoch.
            for pipe in self.pipes:
                pipe._pad_epochs()
        places = [pipe._progress(name) for pipe in self.pipes]
        number = min(place["epoch"] for place in places)
        if "layout" in stored:
            borrowing = stored["layout"] == self.layout and "due" in stored["counters"]
        else:
            sampled = self.pipes[0]._supplied().sampler_of(name)
            whole = places[0]["most"] == -(-readers[0]["epoch_size"] // shards)
            begun = any(place["read"] for place in places)
            borrowing = whole and not (places[0]["padded"] or sampled or begun)
        if borrowing:
            return number, BorrowingEpochs(readers, self.batch_size, self.policy)
        return number, ReaderEpochs(places, self.batch_size, self.policy)
