"""Lets a Dataset call a pipeline as if it were a transform of one sample.

A call only notes its inputs. They travel with the batch to the main process, which runs them.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.utils.data
from torch.utils.data._utils.collate import default_collate_fn_map

from godali._errors import ArgumentError, GodaliError, bad_argument
from godali._external_source import prepare_feed
from godali.pipeline import Pipeline
from godali.plugin.pytorch._ahead import Ahead
from godali.plugin.pytorch.torch_utils import _batch_to_torch

__all__ = ["DALIServer", "DataLoader"]

_serials = itertools.count()


@dataclass(eq=False, slots=True)
class _Call:
    server: int
    inputs: dict[str, Any]


@dataclass(eq=False, slots=True)
class DALIOutputSampleRef:
    """Stands for an output of one call of a proxy."""

    call: _Call
    output: int


@dataclass(eq=False, slots=True)
class DALIOutputBatchRef:
    """Stands for an output of a batch of calls, until `produce_data` replaces it."""

    calls: tuple[_Call, ...]
    output: int


def _collate(samples: Sequence[DALIOutputSampleRef], **_: Any) -> DALIOutputBatchRef:
    if len({(sample.call.server, sample.output) for sample in samples}) > 1:
        raise GodaliError("a batch mixes different outputs of proxies in one place")
    return DALIOutputBatchRef(tuple(sample.call for sample in samples), samples[0].output)


default_collate_fn_map[DALIOutputSampleRef] = _collate


@dataclass(frozen=True)
class _Proxy:
    """Holds nothing of the pipeline, so that it can go to any worker."""

    server: int
    names: tuple[str, ...]
    outputs: int

    def __call__(self, /, *only: Any, **inputs: Any) -> Any:
        if len(only) == len(self.names) == 1 and not inputs:
            inputs = {self.names[0]: only[0]}
        elif only or inputs.keys() != set(self.names):
            raise ArgumentError(f"proxy: takes one sample for each of {self.names}, by name")
        call = _Call(self.server, inputs)
        references = tuple(DALIOutputSampleRef(call, i) for i in range(self.outputs))
        return references[0] if self.outputs == 1 else references


@dataclass(eq=False, slots=True)
class _Run:
    result: Any = None


_Runs = dict[tuple[_Call, ...], _Run]


class DALIServer:
    """Runs a pipeline on the calls of `proxy`, which has an argument for each external source.

    Args:
        pipeline: A pipeline whose external sources have names, and no `source`.
        deterministic: Has no effect, as batches always run in the loader's order.
    """

    def __init__(self, pipeline: Pipeline, deterministic: bool = False) -> None:
        if not isinstance(pipeline, Pipeline):
            raise bad_argument("DALIServer", "pipeline", f"is no Pipeline, but {pipeline!r:.60}")
        self._pipeline, self._inlets = pipeline, pipeline._supplied().inlets
        if not self._inlets or any(inlet.callback for _, inlet in self._inlets.values()):
            problem = 'needs external sources, and none with a "source"'
            raise bad_argument("DALIServer", "pipeline", problem)
        self.proxy = _Proxy(next(_serials), tuple(self._inlets), pipeline.num_outputs)
        self._fed: collections.deque[_Run] = collections.deque()

    def produce_data(self, obj: Any) -> Any:
        """Returns a collated batch with tensors in place of the proxy's results, at any depth."""
        return self._finish(*self._start(obj))

    def start_thread(self) -> None:
        """Has nothing to do: the pipeline's own threads work in the background."""

    def stop_thread(self) -> None:
        """Has nothing to do either."""

    def __enter__(self) -> DALIServer:
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    def _start(self, batch: Any) -> tuple[Any, _Runs]:
        runs: _Runs = {}

        def feed(reference: DALIOutputBatchRef) -> Any:
            if reference.calls[0].server == self.proxy.server and reference.calls not in runs:
                runs[reference.calls] = self._feed(reference.calls)
            return reference

        return _replaced(batch, feed, {}), runs

    def _feed(self, calls: tuple[_Call, ...]) -> _Run:
        executor, gpu = self._pipeline._usable(), self._pipeline.device_id
        feeds = [
            prepare_feed(*inlet, [call.inputs[name] for call in calls], None, None, gpu)
            for name, inlet in self._inlets.items()
        ]
        # Noting the run comes first, as Ctrl-C strikes once the feeding is done.
        self._fed.append(_Run())
        if errors := executor.feed(feeds):
            self._fed.pop()
            if len(errors) < len(feeds):
                self._pipeline._supplied().out_of_step = errors[0]
            raise errors[0]
        executor.prefetch()
        return self._fed[-1]

    def _finish(self, batch: Any, runs: _Runs) -> Any:
        def tensor(reference: DALIOutputBatchRef) -> Any:
            if reference.calls not in runs:
                return reference
            outputs = self._await(runs[reference.calls])
            return _batch_to_torch(str(reference.output), outputs[reference.output])

        return _replaced(batch, tensor, {})

    def _await(self, run: _Run) -> Any:
        """Earlier runs end first. They may be another loader's, or left by a loop that broke."""
        while run.result is None:
            try:
                self._fed[0].result = self._pipeline._built().run(None)
            except GodaliError as error:
                self._fed[0].result = error
            self._fed.popleft()
        if isinstance(run.result, GodaliError):
            raise run.result
        return run.result


def _replaced(
    value: Any, replace: Callable[[DALIOutputBatchRef], Any], seen: dict[int, Any]
) -> Any:
    """Makes tuples anew, and changes in place whatever else holds a reference."""
    if isinstance(value, DALIOutputBatchRef):
        return replace(value)
    if id(value) in seen or isinstance(value, torch.Tensor | type):
        return seen.get(id(value), value)
    seen[id(value)] = value
    parts: Any = list(value) if isinstance(value, tuple) else value
    if not isinstance(parts, list | dict):
        parts = getattr(value, "__dict__", {})
    changed = False
    for key, part in list(enumerate(parts) if isinstance(parts, list) else parts.items()):
        if (new := _replaced(part, replace, seen)) is not part:
            parts[key], changed = new, True
    if changed and isinstance(value, tuple):
        seen[id(value)] = getattr(value, "_make", type(value))(parts)
    return seen[id(value)]


class DataLoader(torch.utils.data.DataLoader[Any]):
    """PyTorch's DataLoader, whose batches have been through the server's `produce_data`."""

    def __init__(self, dali_server: DALIServer, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.dali_server = dali_server

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        server = self.dali_server
        depth = server._pipeline.input_feed_count(server.proxy.names[0]) + 1
        started = map(server._start, super().__iter__())
        return itertools.starmap(server._finish, Ahead(started, depth))
