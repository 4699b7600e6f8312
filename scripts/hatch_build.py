"""Builds the library and the generated operator functions for a wheel."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def go_notices(root: str) -> dict[str, str]:
    """Returns the licence files of the linked Go modules, with their places in the wheel."""
    folder_of = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    listing = ["scripts/env", "go", "list", "-deps", "-tags", "cuda", "-f", folder_of, "./capi"]
    lines = subprocess.check_output(listing, cwd=root, text=True).splitlines()
    # The golang.org/x modules have Go's own licence, which not every installation of Go holds.
    modules = dict(line.split(" ", 1) for line in lines if line)
    return {
        str(path): f"godali/licenses/{module}/{path.name}"
        for module, folder in modules.items()
        for path in Path(folder).iterdir()
        if path.name.upper().startswith(("LICEN", "NOTICE", "COPYING"))
    }


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("Editable installs are not supported: use `make develop`.")
        subprocess.run(
            ["make", "lib", "bindings", "TAGS=cuda", "RATTLER=", f"PYTHON={sys.executable}"],
            cwd=self.root,
            check=True,
        )
        build_data["force_include"] |= go_notices(self.root)
        # The library is loaded with ctypes, so one wheel serves every Python.
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
        build_data["pure_python"] = False
