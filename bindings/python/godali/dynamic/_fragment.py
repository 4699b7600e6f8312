"""Evaluates recorded calls as pipelines, which are cached by their structure."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from godali import _graph
from godali._errors import GodaliError
from godali._executor import Executor
from godali._external_source import Inlet, prepare_feed
from godali._settings import Settings
from godali._tensor_list import TensorList, TensorListGPU
from godali.data_node import DataNode
from godali.dynamic._context import thread
from godali.dynamic._record import Call, Dataset, Edge, Form, Key, Result, Step

Output: TypeAlias = tuple[Call, Result]

_MOST_FRAGMENTS = 64
# A reader's fragment is dropped, with the batches that it has made ahead, after this many steps.
_MOST_IDLE_STEPS = 16

_without_reader: OrderedDict[Any, Fragment] = OrderedDict()
_caches = threading.Lock()


@contextmanager
def outside_pipelines() -> Iterator[None]:
    """Keeps new nodes out of any pipeline that this thread is defining."""
    _graph.scope.pipelines.append(None)
    try:
        yield
    finally:
        _graph.scope.pipelines.pop()


def start(
    outputs: Sequence[DataNode],
    count: int,
    gpu: int | None,
    threads: int | None,
    seed: int = 0,
    guide: Executor | None = None,
) -> Executor:
    options = Settings(count, threads, gpu, seed, (2, 2), True, None, "raise", None).options()
    options.guide = guide._handle if guide else 0
    return Executor(options, outputs, [])


def on(node: DataNode, gpu: int | None) -> DataNode:
    return node.cpu() if gpu is None else node.gpu()


def new_inlet(on_gpu: bool, origin: str) -> DataNode:
    device = "gpu" if on_gpu else "cpu"
    return _graph.Node("external_source", [], {"device": device}, origin).outputs()[0]


def new_node(
    operator: str,
    constants: dict[str, Any],
    per_sample: Sequence[str],
    operands: Sequence[DataNode],
    origin: str,
) -> _graph.Node:
    inputs = len(operands) - len(per_sample)
    arguments = constants | dict(zip(per_sample, operands[inputs:], strict=True))
    return _graph.Node(operator, operands[:inputs], arguments, origin)


class Fragment:
    """The pipeline of some calls. It works ahead once it has served two steps in a row."""

    def __init__(self, calls: list[Call], outputs: list[Output], gpu: int | None) -> None:
        nodes: dict[Call, list[DataNode]] = {}
        self._inlets: list[tuple[_graph.Node, str]] = []
        for call in calls:
            operands = []
            for operand in call.operands:
                if isinstance(operand, Edge):
                    made = nodes[operand.call][operand.output]
                    operands.append(on(made, operand.device.device_id))
                elif isinstance(operand, Form):
                    operands.append(operand.node.outputs()[0])
                else:
                    operands.append(new_inlet(isinstance(operand, TensorListGPU), call.origin))
                    self._inlets.append((operands[-1]._node, call.origin))
            form, node = call.form, call.form.node
            if not call.reads:
                name = node.call.operator
                node = new_node(name, form.arguments, form.per_sample, operands, call.origin)
            nodes[call] = node.outputs()
        first = outputs[0][0]
        guide = first.step.dataset.guide if first.step else None
        wanted = [on(nodes[call][index], place) for call, (index, place) in outputs]
        self.executor = start(wanted, first.count, gpu, first.threads, guide=guide)
        self._guide = guide
        self._count = first.count
        self.position = 0
        self._keys: list[Key] | None = None
        self._is_ahead = False
        # The steps in a row that were foreseeable, and how many of them justify working ahead.
        self._streak, self._patience = 0, 1

    def run(
        self, position: int, keys: list[Key], data: list[TensorList[Any]]
    ) -> tuple[TensorList[Any], ...]:
        foreseen = not data and position == self.position + self._count and keys == self._keys
        if self._is_ahead and not foreseen:
            # Working ahead for a short while wastes more than it gains.
            self._patience = 1 if self._streak >= _MOST_IDLE_STEPS else 2 * self._patience
        self._streak = self._streak + 1 if foreseen else 0
        if not (foreseen and self._is_ahead):
            self._is_ahead = self._streak >= self._patience
            self.executor.seek(position, keys, self._is_ahead)
        self.position, self._keys = position, keys
        if data:
            stream = thread.contexts[-1]._stream
            feeds = [
                prepare_feed(node, Inlet(None, 0, None, stream, origin), samples, None, None, None)
                for (node, origin), samples in zip(self._inlets, data, strict=True)
            ]
            if errors := self.executor.feed(feeds):
                raise errors[0]
        batches = self.executor.run(None)
        if self._is_ahead:
            # The next batch starts now, rather than when the next step has been recorded.
            self.executor.prefetch()
        return batches


def evaluate(call: Call, result: Result) -> TensorList[Any]:
    """Returns a call's result. Others that are likely to be needed are computed with it."""
    if call.step is not None:
        call.step.dataset.demands.setdefault(call.signature, set()).add(result)
    if result not in call.results:
        companions = _companions(call, result)
        try:
            _run([(call, result), *companions])
        except GodaliError:
            if all(other is call for other, _ in companions):
                raise
        if result not in call.results:
            # The error may belong to a result that nobody has asked for.
            _run([(call, result)])
    return call.results[result]


def drop_idle(step: Step) -> None:
    fragments, oldest = step.dataset.fragments, _MOST_IDLE_STEPS * (step.dataset.batch_size or 1)
    with _caches:
        idle = [key for key, one in fragments.items() if one.position < step.position - oldest]
        dropped = [fragments.pop(key) for key in idle]
    dropped.clear()


def _companions(call: Call, result: Result) -> list[Output]:
    gpu = result[1] if call.gpu is None else call.gpu
    found: dict[Output, None] = {}
    if not call.reads:
        own = call.gpu if call.form.on_gpu else None
        found |= {(call, (i, own)): None for i in range(call.form.node.output_count)}
        del found[call, (result[0], own)]
    for reference in call.step.expected_calls if call.step else ():
        other = reference()
        if other is None or other.step is None or other.count != call.count:
            continue
        for wanted in other.step.expected[other.signature]:
            needed = {gpu, other.gpu, wanted[1]} - {None}
            if len(needed) < 2:
                found[other, wanted], gpu = None, next(iter(needed), None)
    found.pop((call, result), None)
    return [(other, wanted) for other, wanted in found if wanted not in other.results]


def _needed_calls(outputs: list[Output]) -> list[Call]:
    found: set[Call] = set()
    unvisited = [call for call, _ in outputs]
    while unvisited:
        call = unvisited.pop()
        if call not in found:
            found.add(call)
            unvisited += [one.call for one in call.operands if isinstance(one, Edge)]
    return sorted(found, key=lambda call: call.serial)


def _run(outputs: list[Output]) -> None:
    first, calls = outputs[0][0], _needed_calls(outputs)
    numbers = {call: number for number, call in enumerate(calls)}
    gpus = [gpu for call, (_, place) in outputs for gpu in (call.gpu, place) if gpu is not None]
    gpu = gpus[0] if gpus else None
    structure: list[Any] = [first.count, first.threads, gpu]
    data = []
    for call in calls:
        structure += (call.form, call.origin)
        for one in call.operands:
            if isinstance(one, Edge):
                structure.append((numbers[one.call], one.output, one.device.device_id))
            elif isinstance(one, Form):
                structure.append(one)
            else:
                structure.append((type(one), one.dtype, one.ndim(), one.layout()))
                data.append(one)
    key = (*structure, *[(numbers[call], result) for call, result in outputs])

    dataset: Dataset | None = first.step.dataset if first.step else None
    cache = _without_reader if dataset is None else dataset.fragments
    # A fragment is out of the cache while it runs: no other thread gets it, and Ctrl-C drops it.
    with _caches:
        fragment = cache.pop(key, None)
    if fragment is None:
        with outside_pipelines():
            fragment = Fragment(calls, outputs, gpu)
    keys = [call.key for call in calls if call.key is not None]
    batches = fragment.run(first.step.position if first.step else 0, keys, data)
    for (call, result), batch in zip(outputs, batches, strict=True):
        call.results[result] = batch
    with _caches:
        cache[key] = fragment
        fragment = cache.popitem(last=False)[1] if len(cache) > _MOST_FRAGMENTS else None
