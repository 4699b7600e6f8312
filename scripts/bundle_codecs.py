"""Prepares fetched image libraries: `static/` is linked, and `bundle/` goes beside libgodali.so.

conda-forge has libtiff, libwebp and giflib only as shared libraries. They and what they need get
names of their own, so that they never meet the copies that Pillow or OpenCV load.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

STATIC = ["libpng16.a", "libopenjp2.a", "libz.a"]
LOADED = ["libtiff.so.6", "libwebp.so.7", "libwebpdemux.so.2", "libgif.so.7"]
GLIBC = re.compile(r"lib(c|m|dl|pthread|rt)\.so|ld-linux")
LICENSED = "libpng openjpeg libtiff libwebp-base giflib zlib zstd liblzma libdeflate libjpeg-turbo"

# LERC would bring in a C++ runtime that old systems lack. godali refuses such TIFF files itself,
# but libtiff must find these names to load.
LERC = "libLerc.so.4"
LERC_CALLS = ["lerc_decode", "lerc_encodeForVersion", "lerc_getBlobInfo"]


def output(*command: str | Path, stdin: str | None = None) -> str:
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def own_name(name: str) -> str:
    return "libgodali-" + name.removeprefix("lib")


def bundle_library(prefix: Path, name: str) -> None:
    copy, patchelf = prefix / "bundle" / own_name(name), prefix / "bin/patchelf"
    if copy.exists():
        return
    if name == LERC:
        source = "".join(f"unsigned {call}(void) {{ return 1; }}\n" for call in LERC_CALLS)
        output(os.environ["CC"], "-shared", "-fPIC", "-xc", "-o", copy, "-", stdin=source)
    else:
        shutil.copyfile(prefix / "lib" / name, copy)
    output("x86_64-conda-linux-gnu-strip", copy)
    output(patchelf, "--set-soname", copy.name, copy)
    # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH.
    output(patchelf, "--force-rpath", "--set-rpath", "$ORIGIN", copy)
    for needed in output(patchelf, "--print-needed", copy).split():
        if not GLIBC.match(needed):
            output(patchelf, "--replace-needed", needed, own_name(needed), copy)
            bundle_library(prefix, needed)


def prepare(prefix: Path) -> None:
    for folder in ("static", "bundle"):
        shutil.rmtree(prefix / folder, ignore_errors=True)
        (prefix / folder).mkdir()
    for name in STATIC:
        (prefix / "static" / name).symlink_to(prefix / "lib" / name)
    for name in LOADED:
        bundle_library(prefix, name)
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        if record["name"] in LICENSED.split():
            licenses = Path(record["extracted_package_dir"]) / "info/licenses"
            shutil.copytree(licenses, prefix / "bundle/licenses" / record["name"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the folder that codecs.txt was installed into")
    prepare(parser.parse_args().prefix.absolute())
