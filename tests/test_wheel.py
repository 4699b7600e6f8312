"""The wheel: what it holds, what it needs, and that it runs away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.skipif(
    not (shutil.which("go") and shutil.which("make")), reason="building a wheel needs Go and make"
)


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    """A folder of packages with only the wheel and NumPy."""
    folder = tmp_path_factory.mktemp("site")
    output(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, wheel)
    for part in Path(np.__file__).parent.parent.glob("numpy*"):
        (folder / part.name).symlink_to(part)
    return folder


def test_contents(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()
    assert {"godali/plugin/pytorch/__init__.py", "godali/py.typed"} <= set(names)
    assert "godali/licenses/github.com/minio/minio-go/v7/LICENSE" in names
    assert len(set(names)) == len(names)
    assert any(name.endswith(".pyi") for name in names)
    assert not any("__pycache__" in name for name in names)
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata, re.MULTILINE) == ["numpy"]


def test_the_library_needs_only_glibc_2_28_and_exports_only_its_own(site):
    library = site / "godali/libgodali.so"
    dynamic = output("readelf", "--dynamic", "--version-info", "--wide", library)
    needed = set(re.findall(r"\(NEEDED\).*\[([\w+-]+)\.so", dynamic))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "libresolv", "ld-linux-x86-64"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic)) <= 28
    assert "NODELETE" in dynamic
    assert not re.search("RPATH|RUNPATH", dynamic)
    exported = [
        line.split()[-1] for line in output("nm", "-D", "--defined-only", library).splitlines()
    ]
    assert exported
    assert [name for name in exported if not name.startswith("godali_")] == []


def test_the_codecs_need_only_glibc_2_28_and_each_other(site):
    folder = site / "godali/codecs"
    libraries = sorted(folder.glob("*.so.*"))
    assert libraries and (folder / "licenses/libtiff").is_dir()
    for library in libraries:
        dynamic = output("readelf", "--dynamic", "--version-info", "--wide", library)
        for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
            assert (folder / needed).exists() or re.match(r"lib(c|m|pthread)\.so|ld-linux", needed)
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF"])
def test_it_decodes_with_only_numpy(site, tmp_path, kind):
    noise = np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "noise", kind)
    program = """
import numpy, godali
with godali.Pipeline(1) as pipe:
    pipe.set_outputs(godali.fn.decoders.image(godali.fn.readers.file(files=["noise"])[0]))
numpy.save("decoded.npy", pipe.run()[0].at(0))
print(godali.__file__)
"""
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(site)}
    printed = output(sys.executable, "-S", "-c", program, cwd=tmp_path, env=environment)
    assert printed.startswith(str(site))
    np.testing.assert_array_equal(
        np.load(tmp_path / "decoded.npy"), Image.open(tmp_path / "noise").convert("RGB")
    )
