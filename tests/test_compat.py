"""Programs written for DALI run unchanged."""

import subprocess
import sys

import pytest

PROGRAM = """
import multiprocessing, sys
import numpy as np
import nvidia.dali.fn as fn
import nvidia.dali.ops.readers
from nvidia.dali import pipeline_def, types
from nvidia.dali.math import clamp
from nvidia.dali.pipeline.experimental import pipeline_def as experimental
from nvidia.dali.plugin.base_iterator import LastBatchPolicy

def sample(info):
    return np.int32(info.idx_in_batch + 10 * (types.__name__ == "godali.types"))

@pipeline_def(batch_size=2, num_threads=1, device_id=None, py_start_method="spawn")
def pipeline():
    return fn.external_source(sample, batch=False, parallel=True)

if __name__ == "__main__":
    print(pipeline().run()[0].as_array().tolist(), sys.argv[1:])
"""


def python(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize("program", [["program.py"], ["-m", "program"]])
def test_a_program_and_its_spawned_workers(tmp_path, program):
    (tmp_path / "program.py").write_text(PROGRAM)
    printed = python(tmp_path, "-m", "godali.compat", *program, "-m", "--help")
    assert printed == "[10, 11] ['-m', '--help']"


@pytest.mark.parametrize("kind", ["namespace", "package"])
def test_other_packages_stay(tmp_path, kind):
    (tmp_path / "nvidia").mkdir()
    (tmp_path / "nvidia" / "other.py").write_text("VALUE = 7")
    if kind == "package":
        (tmp_path / "nvidia" / "__init__.py").touch()
    code = """
import godali.compat
godali.compat.install()
godali.compat.install()
import nvidia.dali.types, nvidia.other
assert nvidia.dali is godali and godali.types.__spec__.name == "godali.types"
try:
    import nvidia.dali._autograph
except ModuleNotFoundError as error:
    print(nvidia.other.VALUE, error.name)
"""
    assert python(tmp_path, "-c", code) == "7 nvidia.dali._autograph"


def test_without_any_nvidia_package(tmp_path):
    code = """
import os, sys, godali.compat
sys.path = [folder for folder in sys.path if not os.path.isdir(folder + "/nvidia")]
godali.compat.install()
from nvidia import dali
print(dali.__name__)
"""
    assert python(tmp_path, "-c", code) == "godali"


def test_installing_too_late(dali):
    from godali import GodaliError, compat

    with pytest.raises(GodaliError, match="must come before"):
        compat.install()
