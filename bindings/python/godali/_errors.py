"""Exceptions, and the way from a message to the user's own line."""

import sys
import warnings
from types import FrameType
from typing import NamedTuple


class GodaliError(RuntimeError):
    """A pipeline could not be built or run."""

    __module__ = "godali"


class ArgumentError(GodaliError, ValueError, TypeError):
    """An argument is wrong. DALI raises any of the three base types for that."""

    __module__ = "godali"


class BadSample(NamedTuple):
    """A sample that an operator could not make."""

    source: str
    """Its file, or else its place in the data that was fed."""
    operator: str
    cause: str


def _user_frame() -> tuple[FrameType, int]:
    """Returns the innermost frame outside godali, and how far it is above our caller's."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "godali":
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def user_line() -> str:
    frame, _ = _user_frame()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=_user_frame()[1] + 1)


def bad_argument(owner: str, name: str, problem: str) -> ArgumentError:
    return ArgumentError(f'{owner}: argument "{name}" {problem}')
