"""All operators, and the cases of all families."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import godali

FOLDER = Path(__file__).parent
CASES = [
    case
    for module in pkgutil.iter_modules([str(FOLDER)])
    if not module.name.startswith(("test_", "registry"))
    for case in getattr(importlib.import_module(f"{__package__}.{module.name}"), "CASES", [])
]


def operators(module=godali.fn, prefix=""):
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member):
            yield from operators(member, f"{prefix}{name}.")
        else:
            yield prefix + name, member


OPERATORS = dict(operators())
