"""Stored state: JSON that names its kind and version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from godali._errors import GodaliError

# Grows when an older release would misread a state.
_VERSION = 1


def write(kind: str, **fields: Any) -> str:
    return json.dumps({"format": f"godali dynamic {kind}", "version": _VERSION, **fields})


@contextmanager
def reading(kind: str, text: Any) -> Iterator[Any]:
    """Gives the fields. Any that is missing or wrong within `with` is reported as damage."""
    try:
        stored = json.loads(text)
        if stored["format"] != f"godali dynamic {kind}":
            raise ValueError(f"its format is {stored['format']!r:.60}")
        if stored["version"] > _VERSION:
            raise ValueError(f"it has version {stored['version']}, and this release {_VERSION}")
        yield stored
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as cause:
        raise GodaliError(f"this is no state of godali's {kind}, or is damaged: {cause}") from None


def number(value: Any, low: int, high: int) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise ValueError(f"{value!r:.60} is not an integer from {low} to {high}")
    return value
