"""Makes a class of each function under `fn`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, ClassVar

from godali._errors import ArgumentError, bad_argument

# The words that are not just capitalised in a class's name.
_SPELLINGS = {
    word.lower(): word
    for word in ("BBox", "COCO", "DL", "MFCC", "MXNet", "RMS", "ROI", "SSD", "TFRecord")
}
# The arguments that a constructor takes by position.
_POSITIONAL = {
    "external_source": ("source", "num_outputs"),
    "tfrecord": ("path", "index_path", "features"),
    "tfrecord_reader": ("path", "index_path", "features"),
}


class Operator:
    """Holds arguments of an operator. Calling it supplies the inputs and any other arguments."""

    _function: ClassVar[Callable[..., Any]]
    _positional: ClassVar[Sequence[str]] = ()

    def __init__(self, *values: Any, **arguments: Any) -> None:
        if len(values) > len(self._positional):
            raise ArgumentError(
                f"{type(self).__name__}: give arguments by name, and inputs to the call"
            )
        self._arguments = dict(zip(self._positional, values, strict=False))
        self._arguments = self._with(arguments)

    @property
    def device(self) -> str:
        return str(self._arguments.get("device", "cpu"))

    @property
    def preserve(self) -> bool:
        return bool(self._arguments.get("preserve"))

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        return type(self)._function(*inputs, **self._with(arguments))

    def _with(self, arguments: dict[str, Any]) -> dict[str, Any]:
        joined = {name: value for name, value in self._arguments.items() if value is not None}
        for name, value in arguments.items():
            if value is not None and joined.setdefault(name, value) is not value:
                raise bad_argument(type(self).__name__, name, "was already given")
        return joined


class Compose:
    """Chains operators: each takes the outputs of the one before. Keywords go to the first."""

    def __init__(self, op_list: Sequence[Callable[..., Any]]) -> None:
        self._operators = list(op_list)
        if not self._operators:
            raise bad_argument("Compose", "op_list", "is empty")

    @property
    def device(self) -> str:
        return str(getattr(self._operators[0], "device", "cpu"))

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        result = self._operators[0](*inputs, **arguments)
        for operator in self._operators[1:]:
            result = operator(*result) if isinstance(result, list | tuple) else operator(result)
        return result


def add_class(module: ModuleType, name: str, function: Callable[..., Any]) -> None:
    title = "".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("_"))
    members = {
        "__module__": module.__name__,
        "__doc__": function.__doc__,
        "_function": function,
        "_positional": _POSITIONAL.get(name, ()),
    }
    setattr(module, title, type(title, (Operator,), members))


def submodule(parent: ModuleType, name: str) -> ModuleType:
    """Adds a module that has no file, and that `import` finds all the same."""
    module = ModuleType(f"{parent.__name__}.{name}")
    sys.modules[module.__name__] = module
    setattr(parent, name, module)
    return module


def populate(classes: ModuleType, functions: ModuleType) -> None:
    for name in functions.__all__:
        member = getattr(functions, name)
        if isinstance(member, ModuleType):
            populate(submodule(classes, name), member)
        else:
            add_class(classes, name, member)
