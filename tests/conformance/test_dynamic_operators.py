"""Calls every operator in dynamic mode, which must give the bits that a pipeline gives."""

import fnmatch
import functools
import io
import operator
import re
import types

import numpy as np
import pytest
from PIL import Image

import godali
from godali import dynamic as ndd

from .elsewhere import ELSEWHERE
from .harness import BATCH_SIZE, Case, Each
from .registry import CASES, OPERATORS


class Calls:
    """Stands for fn, and gives each call the batch size that a pipeline would."""

    def __init__(self, member):
        self.member = member

    def __getattr__(self, name):
        return Calls(getattr(self.member, name))

    def __call__(self, *inputs, **arguments):
        return self.member(*inputs, batch_size=BATCH_SIZE, **arguments)

    def external_source(self, source, layout):
        return ndd.as_batch(source(), layout=layout)


DYNAMIC = types.SimpleNamespace(fn=Calls(ndd), math=Calls(ndd.math), types=godali.types)


@pytest.fixture(autouse=True)
def slicing(monkeypatch):
    """Cases slice each sample as a pipeline does."""
    monkeypatch.setattr(ndd.Batch, "__getitem__", lambda one, index: one.slice[index], False)


def run(case, device):
    ndd.random.set_seed(5)
    outputs = case.define(DYNAMIC, device, slice(BATCH_SIZE))
    batches = [one.cpu() for one in (outputs if isinstance(outputs, tuple | list) else [outputs])]
    return [[np.array(one) for one in batch] for batch in batches], [
        b.layout or "" for b in batches
    ]


def bits(outputs, layouts):
    return layouts, [[(one.dtype, one.shape, one.tobytes()) for one in out] for out in outputs]


def cases_of(name):
    """Spreads a few cases over an operator's, preferring plain calls."""
    cases = [case for case in CASES if case.operator == name and not case.error]
    cases = [case for case in cases if not case.expression] or cases
    return cases[:: len(cases) // 4 + 1]


def is_elsewhere(name):
    return any(fnmatch.fnmatch(name, pattern) for pattern in ELSEWHERE)


@pytest.mark.parametrize("name", [name for name in OPERATORS if not is_elsewhere(name)])
def test_cases_equal_a_pipeline(name, device):
    assert cases_of(name)
    for case in cases_of(name):
        assert bits(*run(case, device)) == bits(*case.run(godali, device)), case


def test_numbers_give_the_same_as_data(monkeypatch):
    # As if every line had given every argument many other values.
    others = types.SimpleNamespace(
        admit=lambda *_: None, kept=[types.SimpleNamespace(arguments={})]
    )
    monkeypatch.setattr(ndd._operands, "_constants_of", lambda *_: others)

    def has_numbers(case):
        return any(
            not isinstance(value, Each) and ndd._operands.takes_data(case.operator, name)
            for name, value in case.arguments.items()
        )

    cases = [c for c in CASES if not c.error and not c.expression and has_numbers(c)]
    assert cases
    assert not [case for case in cases if bits(*run(case, "cpu")) != bits(*case.run(godali))]


def test_refusals_name_the_operator():
    refused = {case.operator: case for case in CASES if case.error and not case.expression}
    for name, case in refused.items():
        with pytest.raises(godali.GodaliError, match=f"(?s){re.escape(name)}.*{case.error}"):
            run(case, "cpu")


@functools.cache
def jpeg():
    stream = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    Image.fromarray(pixels).save(stream, "JPEG")
    return Each(np.frombuffer(stream.getvalue(), np.uint8))


def call_of(name, folder):
    """A call of an operator that has no case."""
    image = Each(np.arange(360, dtype=np.uint8).reshape(10, 12, 3), layout="HWC")
    last = name.rpartition(".")[2]
    if name == "io.file.read":
        (folder / "file").write_bytes(b"contents")
        return [Each(np.frombuffer(bytes(folder / "file"), np.uint8))], {}
    if name == "decoders.numpy":
        np.save(folder / "array.npy", image.samples[0])
        return [Each(np.fromfile(folder / "array.npy", np.uint8))], {}
    if last == "image_slice":
        return [jpeg(), Each([0.1, 0.2]), Each([0.5, 0.5])], {}
    if "decoders" in name or last == "peek_image_shape":
        return [jpeg()], {"crop": (8, 8)} if last == "image_crop" else {}
    return {
        "get_property": ([image], {"key": "layout"}),
        "constant": ([], {"fdata": [1.5, 2]}),
        "resize": ([image], {"size": (5, 7)}),
        "random_resized_crop": ([image], {"size": (5, 7)}),
        "crop_mirror_normalize": ([image], {"crop": (4, 4), "mirror": Each(0, 1, 0)}),
        "random.uniform": ([], {"shape": [4]}),
        "random.coin_flip": ([], {"shape": [40]}),
        "dump_image": ([image], {}),
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, function in OPERATORS.items()
        if is_elsewhere(name)
        and hasattr(function, "_operator")
        and not re.search(r"^_|readers\.", name)
    ],
)
def test_other_operators_equal_a_pipeline(name, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs, arguments = call_of(name, tmp_path)
    case = Case(name, *inputs, **arguments)
    assert bits(*run(case, device)) == bits(*case.run(godali, device))


@pytest.mark.parametrize("name", [name for name in OPERATORS if "readers." in name])
def test_reader_has_a_class(name):
    path, _, last = name.rpartition(".")
    module = operator.attrgetter(path)(ndd)
    (reader,) = [one for one in dir(module) if one.lower() == last.replace("_", "")]
    with pytest.raises((godali.ArgumentError, TypeError), match=rf"{last}|_read"):
        getattr(module, reader)(no_such_argument=1)
