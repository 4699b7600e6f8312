"""Passes what is not a pending result to a call: as a constant of the fragment, or as data."""

import functools
import inspect
import pickle
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from godali import _graph, fn, types
from godali._errors import ArgumentError
from godali.dynamic import _fragment
from godali.dynamic._context import CPU
from godali.dynamic._record import Form, Operand
from godali.dynamic._tensor import Tensor, as_tensor
from godali.dynamic._value import Value, host_copy, listed

# Constants let a fragment run ahead, but each new one needs a new fragment.
_MOST_ELEMENTS = 1024
_MOST_CONSTANTS_OF_A_LINE = 8


class _Constants:
    """The values that one line of the program passes as constants."""

    def __init__(self) -> None:
        self.kept: dict[Any, Form] = {}
        self._refused: Any = None

    def admit(self, identity: Any, make: Callable[[], Form]) -> Form | None:
        """Once there are many, a new value must come twice in a row to replace the oldest."""
        form = self.kept.get(identity)
        if form is None:
            if len(self.kept) >= _MOST_CONSTANTS_OF_A_LINE and identity != self._refused:
                self._refused = identity
                return None
            form = make()
            # Other threads may be reading the dict.
            self.kept = dict([*self.kept.items(), (identity, form)][-_MOST_CONSTANTS_OF_A_LINE:])
        return form


@functools.lru_cache(512)
def _constants_of(what: str, origin: str) -> _Constants:
    return _Constants()


def settled(value: Any, what: str, origin: str, count: int, follows_reader: bool) -> Operand:
    """Returns a constant, or samples that no later change of the program's arrays affects."""
    description: tuple[Any, Any, Any] | None = None
    if not isinstance(value, Value):
        description = value, None, None
    elif follows_reader and isinstance(value, Tensor) and _could_be_constant(value):
        description = value._on_host(), value.dtype.type_id, value.layout
    if description is not None:
        make = functools.partial(_constant, what, *description)
        if constant := _constants_of(what, origin).admit(pickle.dumps(description), make):
            return constant
    data = as_data(value, what)
    samples = data._evaluated()
    if data._is_shared and data.device == CPU:
        samples = host_copy(samples)
    return samples if len(samples) == count else listed([samples[0]] * count)


def changing_arguments(form: Form, origin: str, count: int) -> dict[str, Operand]:
    """Returns, as data, the numbers that a line has given too many values to keep as constants."""
    operator = form.node.call.operator
    known = _constants_of(operator, origin)
    # A list of indices has one for each sample, where any other list is every sample's value.
    if known.admit(form, lambda: form) or operator == "permute_batch":
        return {}
    changing: dict[str, Operand] = {}
    for name, value in form.arguments.items():
        if value is None or not takes_data(operator, name):
            continue
        array = np.asarray(value)
        steady = all(np.array_equal(array, one.arguments.get(name, ())) for one in known.kept)
        if not steady and array.dtype.kind in "biuf" and array.size and array.ndim < 2:
            changing[name] = listed([as_tensor(array.copy())._evaluated()[0]] * count)
    return changing


@functools.lru_cache(1024)
def takes_data(operator: str, argument: str) -> bool:
    """Returns whether an argument may have a value for each sample."""
    parameter = inspect.signature(attrgetter(operator)(fn)).parameters.get(argument)
    return parameter is not None and "PerSample" in str(parameter.annotation)


def as_data(value: Any, what: str) -> Value:
    try:
        return value if isinstance(value, Value) else as_tensor(value)
    except ArgumentError as cause:
        raise ArgumentError(f"{what}: {cause}") from None


def _could_be_constant(tensor: Tensor) -> bool:
    return (
        tensor._is_given
        and tensor.device == CPU
        and 0 < tensor.size <= _MOST_ELEMENTS
        and tensor.dtype not in (types.BFLOAT16, types.UINT64)
    )


def _constant(what: str, value: Any, dtype: types.DALIDataType | None, layout: str | None) -> Form:
    with _fragment.outside_pipelines():
        if dtype is None:
            return Form(_graph.as_node(value, what)._node, {}, ())
        return Form(_graph.constant(value, dtype, layout=layout)._node, {}, ())
