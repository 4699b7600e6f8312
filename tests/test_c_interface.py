"""Compiles a C program against godali.h, and runs it on the library."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

import godali

TESTS = Path(__file__).parent


@pytest.mark.skipif("CGO_CPPFLAGS" not in os.environ, reason="needs the toolchain of scripts/env")
def test_a_c99_program(tmp_path):
    library = os.environ.get("GODALI_LIBRARY") or Path(godali.__file__).with_name("libgodali.so")
    (tmp_path / "libgodali.so").symlink_to(Path(library).resolve())
    command = [os.environ["CC"], *shlex.split(os.environ["CGO_CPPFLAGS"])]
    command += ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    command += [f"-I{TESTS.parent / 'include'}", TESTS / "c_interface.c"]
    command += [f"-L{tmp_path}", f"-Wl,-rpath,{tmp_path}", "-lgodali", "-o", tmp_path / "program"]
    subprocess.run(command, check=True)
    result = subprocess.run([tmp_path / "program"], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")
