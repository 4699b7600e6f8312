"""Checks and records calls of operators."""

from __future__ import annotations

import functools
import numbers
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from godali import types
from godali._errors import ArgumentError, bad_argument, user_line
from godali._tensor_list import TensorListGPU
from godali.dynamic import _fragment, _types
from godali.dynamic._batch import Batch, checked_size
from godali.dynamic._context import EvalMode, existing, numbered, thread
from godali.dynamic._operands import as_data, changing_arguments, settled, takes_data
from godali.dynamic._record import Call, Form, Key, Operand, Step, loops
from godali.dynamic._rng import RNG, get_default_rng
from godali.dynamic._tensor import Tensor
from godali.dynamic._value import Value

# Longer chains are cut, so that a loop that never asks for its result has a bounded record.
_MOST_DEPTH = 64
_DEFERRING = (EvalMode.default, EvalMode.deferred)
_NUMBERS = (int, float, list, tuple, types.ScalarConstant)


def record(operator: str, random: bool, inputs: Sequence[Any], arguments: dict[str, Any]) -> Any:
    """Returns the results of a call: batches if it has a batch size, and else tensors."""
    origin, context = user_line(), thread.contexts[-1]
    if name := arguments.pop("name", None):
        origin = f"{name}, {origin}"
    at_once = arguments.pop("preserve", False) or thread.modes[-1] not in _DEFERRING
    per_sample = _per_sample_arguments(operator, arguments)
    values = [*_inputs(operator, inputs), *[arguments.pop(name) for name in per_sample]]
    lazy = [value for value in values if isinstance(value, Value)]
    size = _batch_size(operator, arguments.pop("batch_size", None), lazy)
    count = size or 1
    asked = arguments.pop("device", None)
    gpu = _gpu(operator, asked, lazy)
    if asked is not None:
        arguments["device"] = "cpu" if gpu is None else "gpu"

    step, key = _step(size, lazy), None
    if random:
        step, key = _draw(operator, arguments, step, size)
    operands: list[Operand] = []
    places = []
    for i, value in enumerate(values):
        if isinstance(value, Value) and (edge := value._edge()) and value._is_batch == bool(size):
            call, needed = edge.call, value._gpu()
            fits = call.step is step or (call.step is None and not call.is_placed)
            if fits and call.depth < _MOST_DEPTH and (gpu is None or needed in (None, gpu)):
                gpu = needed if gpu is None else gpu
                operands.append(edge)
                places.append(edge.device.device_id is not None)
                continue
        operand = settled(value, f"{operator}: input {i}", origin, count, step is not None)
        if isinstance(operand, TensorListGPU):
            gpu = operand.device_id() if gpu is None else gpu
            # The program may write to this memory next.
            at_once = at_once or value._is_shared
        operands.append(operand)
        places.append(isinstance(operand, TensorListGPU))

    form = _form(_Request(operator, arguments, per_sample, tuple(places)))
    if changing := changing_arguments(form, origin, count):
        operands += changing.values()
        steady = {name: value for name, value in arguments.items() if name not in changing}
        on_gpu = (*places, *[False] * len(changing))
        form = _form(_Request(operator, steady, (*per_sample, *changing), on_gpu))
    call = Call(form, origin, operands, count, step, key, gpu, context.num_threads)
    kind, place = Batch if size else Tensor, numbered(gpu if form.on_gpu else None)
    results = [kind._of_call(call, i, place) for i in range(form.node.output_count)]
    for result in results:
        if at_once:
            result.evaluate()
        else:
            context._results[id(result)] = result
    return results[0] if len(results) == 1 else tuple(results)


def constants(arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of arguments, without the types of dynamic mode."""
    return {name: _plain(value) for name, value in arguments.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    if isinstance(value, Tensor):
        return value._on_host().tolist()
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.type_id if isinstance(value, _types.DType) else value


class _Request:
    """A call without its data, which equals any other with the same constants."""

    def __init__(
        self,
        operator: str,
        arguments: dict[str, Any],
        per_sample: tuple[str, ...],
        on_gpu: tuple[bool, ...],
    ) -> None:
        self.operator, self.arguments = operator, arguments
        self.per_sample, self.on_gpu = per_sample, on_gpu
        # Unlike equality, this tells 1 from 1.0 and True, and takes lists and arrays.
        try:
            self._identity = (operator, pickle.dumps(arguments), per_sample, on_gpu)
        except (pickle.PicklingError, AttributeError, TypeError) as cause:
            problem = "an argument is not a number, a string, a list of either, or a tensor"
            raise ArgumentError(f"{operator}: {problem}: {cause}") from None

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Request) and self._identity == other._identity


@functools.lru_cache(1024)
def _form(request: _Request) -> Form:
    arguments = constants(request.arguments)
    request.arguments = arguments
    with _fragment.outside_pipelines():
        stand_ins = [_fragment.new_inlet(on_gpu, "") for on_gpu in request.on_gpu]
        node = _fragment.new_node(request.operator, arguments, request.per_sample, stand_ins, "")
    return Form(node, arguments, request.per_sample)


def _inputs(operator: str, inputs: Sequence[Any]) -> list[Any]:
    values = list(inputs)
    while values and values[-1] is None:
        values.pop()
    for i, value in enumerate(values):
        if isinstance(value, list | tuple) and any(isinstance(one, Value) for one in value):
            raise ArgumentError(f"{operator}: input {i} is a list of tensors: make a batch of it")
        if not isinstance(value, (Value, *_NUMBERS)):
            values[i] = as_data(value, f"{operator}: input {i}")
    return values


def _per_sample_arguments(operator: str, arguments: dict[str, Any]) -> tuple[str, ...]:
    """Returns the arguments that are passed as data. Other tensors are taken as constants."""
    lazy = [(name, value) for name, value in arguments.items() if isinstance(value, Value)]
    return tuple([name for name, value in lazy if value._is_batch or takes_data(operator, name)])


def _batch_size(operator: str, given: Any, values: list[Value]) -> int | None:
    sizes = {value._count for value in values if value._is_batch}
    if given is not None:
        sizes.add(checked_size(operator, given))
    if len(sizes) > 1:
        raise ArgumentError(f"{operator}: the batch sizes differ: {sorted(sizes)}")
    if 0 in sizes:
        raise ArgumentError(f"{operator}: a batch is empty")
    return sizes.pop() if sizes else None


def _gpu(operator: str, asked: Any, values: list[Value]) -> int | None:
    """Returns the GPU that is asked for, or else the one that has an operand."""
    gpus = {value._device.device_id for value in values} - {None}
    if asked is not None and not (gpus and asked in ("gpu", "mixed")):
        try:
            gpu = existing(asked).device_id
        except ArgumentError as cause:
            raise bad_argument(operator, "device", f"is wrong: {cause}") from None
        if gpu is None:
            return None
        gpus.add(gpu)
    if len(gpus) > 1:
        raise ArgumentError(f"{operator}: the data is on several GPUs: {gpus}")
    return gpus.pop() if gpus else None


def _step(size: int | None, values: list[Value]) -> Step | None:
    """Returns the reader's step that the samples stem from."""
    for value in values:
        if value._step is not None and value._step.dataset.batch_size == size:
            return value._step
    return None


def _draw(
    operator: str, arguments: dict[str, Any], step: Step | None, size: int | None
) -> tuple[Step | None, Key]:
    """Returns the step whose samples a random call draws for, and its key."""
    rng, seed = arguments.pop("rng", None), _plain(arguments.get("seed"))
    if rng is not None and not isinstance(rng, RNG):
        raise bad_argument(operator, "rng", f"must be an RNG, not {rng!r:.60}")
    seeded = isinstance(seed, numbers.Integral) and int(seed) >= 0
    if seeded and rng is not None:
        raise bad_argument(operator, "seed", 'cannot be combined with "rng"')
    loop = loops.innermost()
    if step is None and loop is not None and loop.dataset.batch_size == size:
        step = loop
    step, key = (rng or get_default_rng())._draw(step, loop)
    return step, (int(seed), -1) if seeded else key
