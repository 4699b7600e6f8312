"""Makes the converted form of a function from its source."""

from __future__ import annotations
import __future__

import ast
import copy
import functools
import inspect
import linecache
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, TypeVar

from godali._conditionals import branches, rewriting
from godali._conditionals.flow import Flow

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Definition = ast.FunctionDef | ast.Lambda

# No function of these packages branches on a node.
_LIBRARIES = sys.stdlib_module_names | {
    *("godali", "numpy", "scipy", "PIL", "cv2", "torch", "torchvision", "jax", "tensorflow")
}
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_NAME = "_godali_converted"


def do_not_convert(func: _Function | None = None) -> Any:
    """Keeps `enable_conditionals` from converting a function, and those that it calls."""
    if func is None:
        return do_not_convert
    if getattr(func, "_is_pipeline_def", False):
        raise ValueError("do_not_convert is for helpers: leave out enable_conditionals instead")
    getattr(func, "__func__", func)._do_not_convert = True  # type: ignore[union-attr]
    return func


def converted(function: Any) -> Any:
    """Returns what to call in place of a function. Without its source, that is the function."""
    kind = type(function)
    if kind is MethodType:
        return MethodType(converted(function.__func__), function.__self__)
    if kind is functools.partial:
        return functools.partial(converted(function.func), *function.args, **function.keywords)
    if function is map or function is functools.reduce:
        return lambda applied, *values, **options: function(converted(applied), *values, **options)
    if kind is not FunctionType:
        if type(kind.__call__) is not FunctionType or hasattr(kind, "_do_not_convert"):
            return function
        return converted(function.__call__)
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    original = function.__code__
    if package in _LIBRARIES or original.co_flags & _SUSPENDS:
        return function
    if hasattr(function, "_do_not_convert"):
        return function
    linecache.lazycache(original.co_filename, function.__globals__)
    if (code := _converted_code(original, original.co_filename)) is None:
        return function
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    cells[rewriting.HELPERS] = _HELPERS
    closure = tuple(cells[name] for name in code.co_freevars)
    result = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__, result.__qualname__ = function.__kwdefaults__, function.__qualname__
    return result


_HELPERS = CellType(SimpleNamespace(**vars(branches), Flow=Flow, converted=converted))


@functools.lru_cache(maxsize=1024)
def _converted_code(original: CodeType, file: str) -> CodeType | None:
    # A module may have been edited and loaded again.
    linecache.checkcache(file)
    found = _find(original, "".join(linecache.getlines(file)))
    if found is None:
        return None
    definition, owner = copy.deepcopy(found[0]), found[1]
    # The function is compiled within a class and a function like its own, so that private names
    # are mangled alike and its free variables stay free. Neither ever runs.
    free = [rewriting.HELPERS, *(name for name in original.co_freevars if name != "__class__")]
    lines = [f"def enclosing({', '.join(free)}):"]
    if owner:
        lines += [] if owner in free else [f" global {owner}"]
        lines.append(f" class {owner}:")
    module = ast.parse("\n".join([*lines, f"{' ' * (2 if owner else 1)}def {_NAME}(): pass"]))
    function: Any = next(one for one in ast.walk(module) if getattr(one, "name", "") == _NAME)
    ast.copy_location(function, definition)
    function.args, function.body = definition.args, definition.body
    if isinstance(definition, ast.Lambda):
        function.body = [ast.copy_location(ast.Return(definition.body), definition.body)]
    rewriting.rewrite(function, "__class__" in original.co_freevars)
    flags = original.co_flags & __future__.annotations.compiler_flag
    compiled = compile(ast.fix_missing_locations(module), file, "exec", flags, dont_inherit=True)
    code = next(one for one in _nested_code(compiled) if one.co_name == _NAME)
    return code.replace(co_name=original.co_name)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _find(code: CodeType, source: str) -> tuple[_Definition, str] | None:
    """Returns a function's definition, and the name of the class that it lies in."""
    found = _definitions(source).get((code.co_name, code.co_firstlineno), [])
    if len(found) > 1 and hasattr(code, "co_positions"):
        # Of the lambdas on a line, it is the innermost whose body holds all of the code.
        spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if c is not None and d]
        found = [one for one in found if spans and _holds(one[0].body, spans)][-1:]
    return found[0] if len(found) == 1 else None


def _holds(body: Any, spans: list[Any]) -> bool:
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return all(start <= first and last <= end for first, last in spans)


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[tuple[str, int], list[tuple[_Definition, str]]]:
    """Lists a file's functions by name and first line, the outer ones first."""
    found: dict[tuple[str, int], list[tuple[_Definition, str]]] = {}
    try:
        unvisited: list[tuple[ast.AST, str]] = [(ast.parse(source), "")]
    except SyntaxError:
        return found
    while unvisited:
        node, owner = unvisited.pop()
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append((node, owner))
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(one.lineno for one in node.decorator_list)])
            found.setdefault((node.name, first), []).append((node, owner))
        elif isinstance(node, ast.ClassDef):
            owner = node.name
        unvisited += [(child, owner) for child in ast.iter_child_nodes(node)]
    return found
