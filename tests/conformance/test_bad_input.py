"""Spoils the cases' arguments and inputs. An operator may refuse them, but must not break."""

import copy
import enum

import numpy as np
import pytest

import godali

from .harness import Each
from .registry import CASES

BAD_NUMBERS = [float("nan"), float("inf"), -1, 0, 2**50, -(2**50), 1e30]
OPERATORS = sorted({case.operator for case in CASES})


def changed(case, inputs=None, **arguments):
    case = copy.copy(case)
    case.inputs, case.arguments = inputs or case.inputs, case.arguments | arguments
    return case


def bad_values(value):
    if isinstance(value, Each):
        value = value.samples[0].ravel().tolist() if value.samples[0].ndim else 0
    if isinstance(value, str):
        return ["", "Q", "HHHHHHHHH"]
    if isinstance(value, bool | enum.Enum):
        return []
    if isinstance(value, list | tuple):
        return [[], [*value, 1], *([number] * len(value) for number in BAD_NUMBERS)]
    return BAD_NUMBERS


def bad_inputs(data):
    sample = data.samples[0]
    yield Each(np.zeros((), sample.dtype))
    yield Each(np.zeros((1,) * 9, sample.dtype))
    yield Each(sample.astype(bool), layout=data.layout)
    yield Each(np.full(sample.shape, np.nan, "float32"), layout=data.layout)
    for dim in range(sample.ndim):
        yield Each(sample.take([], axis=dim), layout=data.layout)


def spoiled(operator):
    cases = [case for case in CASES if case.operator == operator and not case.error]
    last_users = {name: one for one in cases for name in one.arguments}
    for name, case in last_users.items():
        for value in bad_values(case.arguments[name]):
            yield changed(case, **{name: value})
    for case in cases[:: max(len(cases) - 1, 1)]:
        for n, data in enumerate(case.inputs[:3]):
            for bad in bad_inputs(data) if isinstance(data, Each) else []:
                yield changed(case, (*case.inputs[:n], bad, *case.inputs[n + 1 :]))


@pytest.mark.parametrize("operator", OPERATORS)
def test_bad_input_is_no_internal_error(operator):
    broken = []
    for case in spoiled(operator):
        try:
            case.run(godali)
        except godali.GodaliError as error:
            if "internal error" in str(error):
                broken.append((case, case.arguments, str(error)[:300]))
    assert not broken
