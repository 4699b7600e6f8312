"""Stored pipelines."""

import json
from pathlib import Path

import numpy as np
import pytest

import godali
from godali import Pipeline, fn, pipeline_def

STORED = Path(__file__).parent / "pipelines" / "version-1.json"
DATA = np.arange(8, dtype=np.int32).reshape(4, 2)


@pipeline_def(batch_size=4, seed=7, enable_conditionals=True, output_ndim=[1, 0])
def example(device="cpu"):
    data = fn.external_source(name="data", layout="X")
    result = data.gpu() if device == "gpu" else data
    if data[0] > 3:
        result = result * 10
    return result, fn.random.uniform(range=(0, 1))


def outputs(pipe):
    for _ in range(pipe.input_feed_count("data")):
        pipe.feed_input("data", DATA)
    return [(type(one), one.layout(), one.as_cpu().as_array().tolist()) for one in pipe.run()]


def test_a_copy_gives_the_same(device, tmp_path):
    stored, expected = (
        example(device).serialize(filename=tmp_path / "file"),
        outputs(example(device)),
    )
    assert outputs(Pipeline.deserialize(stored)) == expected
    assert outputs(Pipeline.deserialize(filename=tmp_path / "file")) == expected
    assert outputs(Pipeline.deserialize(stored, seed=8))[1] != expected[1]
    pipe = Pipeline(4, seed=7)
    pipe.deserialize_and_build(stored)
    assert outputs(pipe) == expected


def test_version_1_opens():
    result, _ = outputs(Pipeline.deserialize(filename=STORED))
    assert result[1:] == ("X", np.where(DATA[:, :1] > 3, DATA * 10, DATA).tolist())


def test_a_reader_as_in_dali(dali, tmp_path):
    (tmp_path / "file").write_bytes(b"abc")

    def read(lib):
        pipe = lib.Pipeline(1, 1, None)
        stored = pipe.serialize(
            lambda: lib.fn.readers.file(files=[str(tmp_path / "file")], name="R")
        )
        copy = lib.Pipeline.deserialize(stored, device_id=None)
        return stored, (copy.epoch_size("R"), copy.run()[0].as_array().tolist())

    (_, ours), (foreign, theirs) = read(godali), read(dali)
    assert ours == theirs
    with pytest.raises(godali.GodaliError, match="not a pipeline that godali has stored"):
        Pipeline.deserialize(foreign)


def test_code_is_not_stored():
    with pytest.raises(godali.GodaliError, match="is code"):
        pipeline_def(lambda: fn.external_source(lambda: DATA))(batch_size=4).serialize()


def damaged(value):
    """Gives copies in which one part is replaced."""
    yield from (None, -99, "x", [[]], {"call": 99})
    if isinstance(value, dict):
        yield from (value | {key: bad} for key in value for bad in damaged(value[key]))
    elif isinstance(value, list):
        for i, one in enumerate(value):
            yield from ([*value[:i], bad, *value[i + 1 :]] for bad in damaged(one))


def test_damage_is_an_error():
    refused = 0
    for text in ["[" * 10**6, *map(json.dumps, damaged(json.loads(STORED.read_text())))]:
        try:
            Pipeline.deserialize(text).close()
        except godali.GodaliError as error:
            assert "internal error" not in str(error)
            refused += 1
    assert refused > 500
