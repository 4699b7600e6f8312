"""Keeps a pipeline's external sources in step, and knows where they are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from godali._errors import GodaliError
from godali._external_source import Callback, Feed, Inlet, Supplier
from godali._graph import Node
from godali._sampler import Sampler
from godali._workers import WorkerOptions


class Supply:
    def __init__(self, nodes: list[Node], batch_size: int, options: WorkerOptions) -> None:
        self.inlets = {node.name: (node, node.inlet) for node in nodes if node.inlet}
        served: dict[Callback, dict[Node, Inlet]] = {}
        for node, inlet in self.inlets.values():
            if inlet.callback:
                served.setdefault(inlet.callback, {})[node] = inlet
        self._suppliers = [Supplier(*one, options) for one in served.items()]
        self._samplers = [one.source for one in self._suppliers if isinstance(one.source, Sampler)]
        self._batch_size = batch_size
        # The next batch to ask for, and the number of batches in the epoch before.
        self.epoch = self.iteration = self._last_length = 0
        self.ended = False
        # Says why one source has gone on without the others.
        self.out_of_step: BaseException | None = None

    @property
    def restartable(self) -> bool:
        """Whether every batch that was fed ahead can be asked for again."""
        fed_by_hand = any(inlet.callback is None for _, inlet in self.inlets.values())
        return not fed_by_hand and all(one.restartable for one in self._suppliers)

    @property
    def has_epochs(self) -> bool:
        return any(one.source.has_epochs for one in self._suppliers)

    def feeds(self, ahead: int, gpu: int | None) -> list[Feed]:
        """Calls the sources for one more batch, while `ahead` earlier ones are not used yet."""
        for sampler in self._samplers:
            sampler.forget_before(self._locate(sampler, ahead)[0])
        feeds: list[Feed] = []
        # Every source is called, so that all of them see the end of the epoch and start again.
        for supplier in self._suppliers:
            try:
                feeds += supplier.feeds(self.epoch, self.iteration, self._batch_size, gpu)
            except StopIteration:
                self.ended = True
            except BaseException as cause:
                if len(self._suppliers) > 1 and not all(one.repeatable for one in self._suppliers):
                    self.out_of_step = cause
                raise
        return feeds

    def next_epoch(self) -> None:
        self._last_length = self.iteration
        self.epoch, self.iteration, self.ended = self.epoch + 1, 0, False

    def set_epoch(self, epoch: int) -> None:
        for supplier in self._suppliers:
            supplier.source.restart(epoch)
        self.epoch, self.iteration, self.ended = epoch, 0, False

    def sampler_of(self, reader: str) -> Sampler | None:
        return next((one for one in self._samplers if reader in one.reader_names), None)

    def progress(self, sampler: Sampler, ahead: int) -> dict[str, Any]:
        """Returns a sampler's place, as the library reports a reader's."""
        epoch, read = self._locate(sampler, ahead)
        sizes = dict.fromkeys(("samples", "fewest", "most"), sampler.length)
        return {"epoch": epoch, "read": read, "shuffled": True, "padded": sampler.padded} | sizes

    def pad_samplers(self, ahead: int) -> int | None:
        """Returns the epoch that must start again, if a sampler has begun it without padding."""
        changed = [one for one in self._samplers if not one.padded and one.length > 0]
        begun = self._locate(changed[0], ahead)[0] if changed and self.iteration else None
        for sampler in changed:
            sampler.padded = True
        return begun

    def state(self, ahead: int) -> dict[str, Any]:
        for supplier in self._suppliers:
            if not supplier.repeatable:
                raise GodaliError(
                    f"external_source ({supplier.origin}): a checkpoint needs a source that takes "
                    "its position as an argument"
                )
        epoch, iteration = self._before(ahead)
        samplers = [one.state(self._locate(one, ahead)[0]) for one in self._samplers]
        place = {"epoch": epoch, "iteration": iteration, "batch_size": self._batch_size}
        return place | {"samplers": samplers}

    def check(self, state: Mapping[str, Any]) -> None:
        if not all(type(state[key]) is int and state[key] >= 0 for key in ("epoch", "iteration")):
            raise ValueError("the place of its sources is impossible")
        if self._suppliers and state["batch_size"] != self._batch_size:
            raise GodaliError(
                f"the checkpoint has a batch_size of {state['batch_size']}, which a pipeline with "
                "an external source or a sampler must keep"
            )
        for sampler, stored in zip(self._samplers, state["samplers"], strict=False):
            sampler.check(stored)

    def load(self, state: Mapping[str, Any]) -> None:
        self.epoch, self.iteration, self.ended = state["epoch"], state["iteration"], False
        for sampler, stored in zip(self._samplers, state["samplers"], strict=False):
            sampler.load(stored)

    def close(self) -> None:
        for supplier in self._suppliers:
            supplier.close()

    def _before(self, batches: int) -> tuple[int, int]:
        if batches > self.iteration and self.epoch > 0 and self._last_length:
            return self.epoch - 1, self._last_length + self.iteration - batches
        return self.epoch, max(self.iteration - batches, 0)

    def _locate(self, sampler: Sampler, ahead: int) -> tuple[int, int]:
        return sampler.locate(*self._before(ahead), self._batch_size)
