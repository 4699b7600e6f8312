"""Turns calls of operators into the library's nodes."""

from __future__ import annotations

import ctypes
import itertools
import numbers
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from godali import _library as abi
from godali import types
from godali._errors import ArgumentError, bad_argument, user_line
from godali.data_node import DataNode

if TYPE_CHECKING:
    from godali._external_source import Inlet
    from godali.pipeline import Pipeline


class _Scope(threading.local):
    def __init__(self) -> None:
        self.pipelines: list[Pipeline | None] = [None]


# The pipelines whose graphs this thread is defining, innermost last.
scope = _Scope()
_serials = itertools.count()


class Call(NamedTuple):
    """What a node was made of."""

    operator: str
    device: str
    name: str
    inputs: list[DataNode]
    arguments: dict[str, Any]


class Node:
    """One call of an operator. Of the arguments, it takes those that were given."""

    _handle = 0
    inlet: Inlet | None = None

    def __init__(
        self,
        operator: str,
        inputs: Sequence[DataNode],
        arguments: Mapping[str, Any],
        origin: str | None = None,
    ):
        given = {name: value for name, value in arguments.items() if value is not None}
        device, name = (_text(operator, key, given.pop(key, "")) for key in ("device", "name"))
        preserve = given.pop("preserve", False)
        if (pipeline := scope.pipelines[-1]) and pipeline._branch is not None:
            given["_scope"] = pipeline._branch
        values = {key: _plain(operator, key, value) for key, value in given.items()}
        encoded = {key: _encode(operator, key, value) for key, value in values.items()}
        structs = [
            abi.Argument(key.encode(), kind, count, ctypes.addressof(elements))
            for key, (kind, count, elements) in encoded.items()
        ]
        call = abi.Call(
            operator_name=operator.encode(),
            device=device,
            name=name,
            origin=os.fsencode(origin or user_line()),
            inputs=outputs_array(inputs),
            arguments=abi.array(abi.Argument, structs),
            input_count=len(inputs),
            argument_count=len(structs),
        )
        self._library = abi.library()
        handle, count, placed = abi.Handle(), ctypes.c_int32(), ctypes.c_int32()
        abi.check(self._library.godali_node_create(call, handle))
        self._handle = handle.value
        abi.check(self._library.godali_node_outputs(handle, count, placed))

        self.serial = next(_serials)
        self.call = Call(operator, os.fsdecode(device), os.fsdecode(name), list(inputs), values)
        self.name = os.fsdecode(name) or f"__{operator}_{self.serial}"
        self.output_count = count.value
        self._device = "gpu" if placed.value == abi.GPU else "cpu"
        self.uses = [v._node for v in (*inputs, *values.values()) if isinstance(v, DataNode)]
        if preserve:
            current_pipeline(operator, "preserve", "needs a pipeline").add_sink(self.outputs()[0])

    @property
    def handle(self) -> int:
        return self._handle

    def outputs(self) -> list[DataNode]:
        return [DataNode(self, i, self._device) for i in range(self.output_count)]

    def __del__(self) -> None:
        if self._handle:
            self._library.godali_error_free(self._library.godali_node_release(self._handle))

    def __reduce__(self) -> str:
        raise TypeError("a pipeline's graph cannot be pickled or copied: define it again")


def current_pipeline(operator: str, argument: str, problem: str) -> Pipeline:
    pipeline = scope.pipelines[-1]
    if pipeline is None:
        advice = "call the operator within @pipeline_def or `with pipeline:`"
        raise bad_argument(operator, argument, f"{problem}: {advice}")
    return pipeline


def call(operator: str, random: bool, inputs: Sequence[Any], arguments: dict[str, Any]) -> Any:
    """Calls an operator, once for each set of inputs if some are lists of nodes."""
    inputs = list(inputs)
    while inputs and inputs[-1] is None:
        inputs.pop()
    counts = {len(value) for value in inputs if holds_nodes(value)}
    if len(counts) > 1:
        raise ArgumentError(f"{operator}: the lists of inputs differ in length: {sorted(counts)}")
    count = max(counts, default=1)
    sets = [
        [as_node(one, f"{operator}: input {i}") for one in value]
        if holds_nodes(value)
        else [as_node(value, f"{operator}: input {i}")] * count
        for i, value in enumerate(inputs)
    ]
    if count > 1 and random and arguments.get("seed") in (None, -1):
        # All sets get the same draws, so that an image and its mask are cropped alike.
        pipeline = current_pipeline(operator, "seed", "or a pipeline is needed for lists of inputs")
        arguments["seed"] = pipeline._draw_seed()
    results, name = [], arguments.get("name")
    for i in range(count):
        if i and name:
            arguments["name"] = f"{name}_{i}"
        results.append(Node(operator, [values[i] for values in sets], arguments).outputs())
    by_output = results[0] if count == 1 else [list(one) for one in zip(*results, strict=True)]
    return by_output[0] if len(by_output) == 1 else by_output


def as_node(value: Any, what: str) -> DataNode:
    """Returns a node as it is, and anything else as a constant."""
    if isinstance(value, DataNode):
        return value
    if holds_nodes(value):
        raise ArgumentError(f"{what} is a list of nodes, where one is needed: unpack it")
    try:
        return constant(value)
    except ArgumentError:
        raise ArgumentError(f"{what} must be a DataNode or numbers, not {value!r:.60}") from None


def constant(
    value: Any, dtype: types.DALIDataType | None = None, shape: Any = None, **arguments: Any
) -> DataNode:
    if isinstance(value, types.ScalarConstant):
        value, dtype = value.value, value.dtype if dtype is None else dtype
    try:
        data = np.asarray(value)
        own_type = types.to_dali_type(data.dtype)
    except (TypeError, ValueError):
        raise bad_argument("Constant", "value", f"must be numbers, not {value!r:.60}") from None
    narrowed = {types.FLOAT64: types.FLOAT, types.INT64: types.INT32, types.UINT64: types.UINT32}
    if data.dtype.kind in "iu" and (data.astype(f"{data.dtype.kind}4") != data).any():
        narrowed.clear()
    arguments["fdata" if data.dtype.kind == "f" else "idata"] = data.ravel().tolist()
    arguments["dtype"] = narrowed.get(own_type, own_type) if dtype is None else dtype
    arguments["shape"] = data.shape if shape is None else shape
    return Node("constant", [], arguments).outputs()[0]


def reachable(outputs: Iterable[DataNode]) -> list[Node]:
    """Returns the nodes that the outputs depend on, in the order they were made."""
    found: set[Node] = set()
    unvisited = [output._node for output in outputs]
    while unvisited:
        node = unvisited.pop()
        if node not in found:
            found.add(node)
            unvisited += node.uses
    return sorted(found, key=lambda node: node.serial)


def outputs_array(outputs: Sequence[DataNode]) -> Any:
    structs = [
        abi.Output(one._node.handle, one._index, abi.GPU if one.device == "gpu" else abi.CPU)
        for one in outputs
    ]
    return abi.array(abi.Output, structs)


def holds_nodes(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(one, DataNode) for one in value)


def _text(operator: str, name: str, value: Any) -> bytes:
    if not isinstance(value, str | bytes | os.PathLike):
        raise bad_argument(operator, name, f"must be a string, not {value!r:.60}")
    text = os.fsencode(value)
    if b"\0" in text:
        raise bad_argument(operator, name, f"must not hold a null character, as {value!r:.60} does")
    return text


def _plain(operator: str, name: str, value: Any) -> Any:
    """Returns a node, one number or string, or a list of those."""
    if isinstance(value, types.ScalarConstant):
        return value.value
    if isinstance(value, DataNode | str | bytes):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        return value
    values = list(value)
    kinds = set(map(type, values))
    if any(issubclass(kind, list | tuple) for kind in kinds):
        return as_node(values, f'{operator}: argument "{name}"')
    if any(kind is types.ScalarConstant or hasattr(kind, "tolist") for kind in kinds):
        return _plain(operator, name, [_plain(operator, name, one) for one in values])
    return values


def _encode(operator: str, name: str, value: Any) -> tuple[int, int, Any]:
    """Returns an argument's type, its count, and the C array of its values."""
    if isinstance(value, DataNode):
        return abi.ARGUMENT_OUTPUT, abi.SCALAR, outputs_array([value])
    values, count = (value, len(value)) if isinstance(value, list) else ([value], abi.SCALAR)
    kinds = set(map(type, values))
    if all(issubclass(kind, numbers.Integral) for kind in kinds):
        if not -(2**63) <= min(values, default=0) <= max(values, default=0) < 2**63:
            raise bad_argument(operator, name, "does not fit in 64 bits")
        return abi.ARGUMENT_INT, count, abi.array(ctypes.c_int64, values)
    if all(issubclass(kind, numbers.Real) for kind in kinds):
        return abi.ARGUMENT_FLOAT, count, abi.array(ctypes.c_double, values)
    if all(issubclass(kind, str | bytes | os.PathLike) for kind in kinds):
        texts = [_text(operator, name, one) for one in values]
        return abi.ARGUMENT_STRING, count, abi.array(ctypes.c_char_p, texts)
    raise bad_argument(
        operator, name, f"must be a number, a string, a list of either or a node, not {value!r:.60}"
    )
