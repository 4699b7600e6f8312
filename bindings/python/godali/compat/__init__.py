"""Makes `import nvidia.dali` give godali, for programs that are not to be changed.

Call `install()` before the first such import, or run `python -m godali.compat script.py`.
"""

from __future__ import annotations

import importlib
import importlib.util
import multiprocessing.spawn
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from godali._errors import GodaliError

__all__ = ["install"]

_ALIAS = "nvidia.dali"


def install() -> None:
    """Makes `nvidia.dali` and its submodules godali's, here and in workers of `multiprocessing`.

    The other packages under `nvidia` stay as they are.
    """
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    if _ALIAS in sys.modules:
        raise GodaliError("godali.compat.install() must come before `import nvidia.dali`")
    sys.meta_path.insert(0, _Finder())
    sys.meta_path.append(_Namespace())
    prepare = multiprocessing.spawn.get_preparation_data

    def prepare_and_install(name: str) -> dict[str, Any]:
        # A spawned worker unpickles this before it imports the main script.
        return prepare(name) | {"godali": _Installation()}

    multiprocessing.spawn.get_preparation_data = prepare_and_install


class _Installation:
    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


class _Finder:
    """Finds and loads aliases. Both names give one module, so classes and state are shared."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _ALIAS and not name.startswith(f"{_ALIAS}."):
            return None
        if _own(name) not in sys.modules and importlib.util.find_spec(_own(name)) is None:
            # Returning None would let an installed DALI supply the module.
            raise ModuleNotFoundError(f"godali has no module for {name!r}", name=name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        own = _own(placeholder.__name__)
        importlib.import_module(own)
        for name, module in list(sys.modules.items()):
            if name == own or name.startswith(f"{own}."):
                sys.modules[_ALIAS + name.removeprefix("godali")] = module


class _Namespace:
    """Supplies an empty `nvidia` package, if no other finder has one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, None, is_package=True) if name == "nvidia" else None


def _own(alias: str) -> str:
    return "godali" + alias.removeprefix(_ALIAS)
