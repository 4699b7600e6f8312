"""Dynamic mode for PyTorch's data loading. `nodes` needs the package torchdata."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name != "nodes":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.nodes")
