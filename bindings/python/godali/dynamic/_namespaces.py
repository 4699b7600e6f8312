"""Mirrors the modules under `fn`, with the operators that are loaded later."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from godali.dynamic._calls import record
from godali.dynamic._reader import Reader

_READER_NAMES = {"coco": "COCO", "mxnet": "MXNet", "tfrecord": "TFRecord"}


def mirror(module: ModuleType, source: ModuleType) -> None:
    """Gives a module the operators and submodules of one under `fn`."""

    def find(name: str) -> Any:
        original = _originals(source).get(name)
        if original is None:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        made = _counterpart(f"{module.__name__}.{name}", original, source)
        setattr(module, name, made)
        return made

    own = list(getattr(module, "__all__", ()))
    vars(module).update(
        __getattr__=find,
        __dir__=lambda: sorted({*vars(module), *_originals(source)}),
        __all__=sorted({*own, *_originals(source)}),
    )
    # An import statement finds a submodule only if it exists already.
    for name, original in _originals(source).items():
        if inspect.ismodule(original):
            find(name)


def _has_readers(source: ModuleType) -> bool:
    return source.__name__.endswith(".readers")


def _originals(source: ModuleType) -> dict[str, Any]:
    """Leaves out what only a pipeline needs, such as external sources and Python callbacks."""
    members = {name: one for name, one in vars(source).items() if not name.startswith("_")}
    if _has_readers(source):
        return {
            _READER_NAMES.get(name, name.title().replace("_", "")): one
            for name, one in members.items()
            if inspect.isfunction(one)
        }
    return {
        name: one
        for name, one in members.items()
        if inspect.ismodule(one) or hasattr(one, "_operator")
    }


def _counterpart(path: str, original: Any, source: ModuleType) -> Any:
    parent, _, name = path.rpartition(".")
    if inspect.ismodule(original):
        module = sys.modules.setdefault(path, ModuleType(path, original.__doc__))
        vars(module).setdefault("__path__", [])
        mirror(module, original)
        return module
    if _has_readers(source):
        fields = {"_function": original, "__doc__": original.__doc__, "__module__": parent}
        return type(name, (Reader,), fields)
    function = _function(original)
    function.__module__ = parent
    return function


def _function(original: Any) -> Callable[..., Any]:
    operator, random = original._operator, original._random

    @functools.wraps(original)
    def call(*inputs: Any, **arguments: Any) -> Any:
        return record(operator, random, inputs, arguments)

    return call
