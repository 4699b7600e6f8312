"""What the tests of readers share."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import godali

CACHE = os.environ.get("GODALI_CACHE") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "godali"
)


def tool(name):
    path = Path(CACHE, "test-storage", "bin", name)
    if not path.exists():
        pytest.skip(f"{path} is missing: run `make tools`")
    return path


def run_tools(job, folder, *arguments, **environment):
    """Runs a job of storage_tools.py."""
    command = [tool("python"), Path(__file__).with_name("storage_tools.py"), job, folder]
    environment |= {"HOME": str(folder), "TF_CPP_MIN_LOG_LEVEL": "3"}
    subprocess.run([*command, *arguments], check=True, timeout=240, env=environment)


def written_by_tools(job, tmp_path_factory):
    """Returns the folder of a job's dataset, and the values that it holds."""
    folder = tmp_path_factory.getbasetemp() / f"written-by-{job}"
    if not (folder / "expected.pickle").exists():
        folder.mkdir(exist_ok=True)
        run_tools(job, folder)
    return folder, pickle.loads((folder / "expected.pickle").read_bytes())


def dali_index(script, path):
    """Runs one of DALI's indexing scripts."""
    found = shutil.which(script)
    if not found:
        pytest.skip(f"DALI's {script} is missing")
    index = f"{path}.idx"
    subprocess.run([found, path, index], check=True, timeout=60, stdout=sys.stderr)
    return index


def pipeline(define, batch_size, library=godali, **settings):
    """Builds the pipeline whose outputs define(fn) returns."""
    pipe = library.Pipeline(batch_size, 2, None, seed=1, **settings)
    with pipe:
        outputs = define(library.fn)
        outputs = list(outputs.values()) if isinstance(outputs, dict) else outputs
        pipe.set_outputs(*(outputs if isinstance(outputs, list | tuple) else [outputs]))
    pipe.build()
    return pipe


def arrays(batches):
    """Returns each output's samples."""
    return [[np.array(sample) for sample in batch.as_cpu()] for batch in batches]


def read(define, count, library=godali):
    pipe = pipeline(define, count, library)
    return arrays(pipe.run())


def assert_same(got, expected):
    """Compares outputs, down to their types and shapes."""
    for outputs in zip(got, expected, strict=True):
        for ours, theirs in zip(*outputs, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def assert_like_dali(dali, define, count):
    pipes = [pipeline(define, count, library) for library in (godali, dali)]
    ours, theirs = (pipe.run() for pipe in pipes)
    assert_same(arrays(ours), arrays(theirs))
    assert pipes[0].epoch_size("Reader") == pipes[1].epoch_size("Reader")
    assert [batch.layout() for batch in ours] == [batch.layout() for batch in theirs]
    for mine, other in zip(ours[0], theirs[0], strict=True):
        assert other.source_info() in ("", mine.source_info())


def uint8(data):
    return np.frombuffer(data, np.uint8)


def failure(define, count=1):
    """Returns the message with which a pipeline fails."""
    with pytest.raises(godali.GodaliError) as caught:
        read(define, count)
    return str(caught.value)
