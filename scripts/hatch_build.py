"""Builds the library and the generated operator functions for a wheel."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("Editable installs are not supported: use `make develop`.")
        subprocess.run(
            ["make", "lib", "bindings", "TAGS=cuda", "RATTLER=", f"PYTHON={sys.executable}"],
            cwd=self.root,
            check=True,
        )
        # The library is loaded with ctypes, so one wheel serves every Python.
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
        build_data["pure_python"] = False
