"""Runs the cases of all families, and checks them against the registry."""

import fnmatch
import inspect
import re

import pytest

import godali

from .elsewhere import ELSEWHERE
from .registry import CASES, FOLDER, OPERATORS


def each(chosen):
    return pytest.mark.parametrize("case", [case for case in CASES if chosen(case)], ids=repr)


@each(lambda case: not case.error and not case.check)
def test_as_dali(case, dali):
    outputs, layouts = case.run(godali)
    for part in case.parts:
        expected, expected_layouts = case.run(dali, part=part)
        assert layouts == expected_layouts
        for output, wanted in zip(outputs, expected, strict=True):
            for sample, wanted_sample in zip(output[part], wanted, strict=True):
                case.assert_close(sample, wanted_sample)


@each(lambda case: case.check)
def test_as_reference(case):
    case.check(case.input_samples(), *case.run(godali))


@each(lambda case: case.error)
def test_refused(case):
    with pytest.raises(godali.GodaliError, match=f"(?s){re.escape(case.operator)}.*{case.error}"):
        case.run(godali)


@each(lambda case: not case.error)
def test_gpu_equals_cpu(case, gpu):
    def bits(outputs, layouts):
        return layouts, [[(one.dtype, one.shape, one.tobytes()) for one in out] for out in outputs]

    assert bits(*case.run(godali, "gpu")) == bits(*case.run(godali, "cpu"))


@pytest.mark.parametrize("name", OPERATORS)
def test_operator_has_cases(name):
    cases = [case for case in CASES if case.operator == name and not case.error]
    for pattern, files in ELSEWHERE.items():
        if fnmatch.fnmatch(name, pattern):
            texts = [path.read_text() for path in FOLDER.parent.glob(files)]
            assert any(name.rpartition(".")[2] in text for text in texts), f"not in {files}"
            return
    assert cases, "the operator has no case"
    function = OPERATORS[name]
    parameters = inspect.signature(function).parameters.values()
    arguments = {one.name for one in parameters if one.kind == one.KEYWORD_ONLY}
    arguments -= {
        "device",
        "name",
        "preserve",
        *re.findall(r"(\w+): Has no effect", function.__doc__),
    }
    assert not arguments.difference(*(case.arguments for case in cases)), "arguments have no case"


def test_differences_are_documented():
    documented = " ".join((FOLDER.parents[1] / "docs" / "migrating.md").read_text().split())
    reasons = {case.reason for case in CASES if case.reason}
    assert reasons
    assert not [reason for reason in reasons if reason not in documented]


def test_wider_tolerances_have_reasons():
    assert not [c for c in CASES if (c.levels > 1 or c.relative > 1e-4) and not c.reason]
