"""Checks a Pipeline's arguments where the user has written them."""

import ctypes
import dataclasses
import json
import numbers
from collections.abc import Mapping
from typing import Any

from godali import _library as abi
from godali._errors import ArgumentError, bad_argument


@dataclasses.dataclass
class Settings:
    batch_size: int
    threads: int | None
    device_id: int | None
    seed: int | None
    queue_sizes: tuple[int, int]
    fuse: bool
    memory_limit: int | None
    on_error: str
    max_errors: int | None

    def __post_init__(self) -> None:
        if self.on_error not in tuple(abi.ERROR_POLICIES):
            raise bad("on_error", f'must be "raise", "skip" or "substitute", not {self.on_error!r}')
        if self.on_error == "raise" and self.max_errors is not None:
            raise bad("max_errors", 'needs on_error="skip" or "substitute"')

    def options(self) -> abi.Options:
        options = abi.Options(
            batch_size=self.batch_size,
            threads=self.threads or 0,
            prefetch_depth=max(self.queue_sizes),
            no_fuse=not self.fuse,
            memory_limit=self.memory_limit or 0,
            on_error=abi.ERROR_POLICIES[self.on_error],
        )
        if self.max_errors is not None:
            options.max_errors = ctypes.pointer(ctypes.c_int64(self.max_errors))
        if self.device_id is not None:
            options.device_id = ctypes.pointer(ctypes.c_int32(self.device_id))
        if self.seed is not None:
            options.seed = ctypes.pointer(ctypes.c_int64(self.seed))
        return options


def bad(name: str, problem: str) -> ArgumentError:
    return bad_argument("Pipeline", name, problem)


def integer(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise bad(name, f"must be an integer from {low} to {high}, not {value!r}")
    return int(value)


def optional(name: str, value: Any, low: int, high: int) -> int | None:
    """Takes None and, as older programs for DALI write it, -1 for a value that is left out."""
    return None if value in (None, -1) else integer(name, value, low, high)


def checkpoint(stored: bytes | str) -> Any:
    try:
        return json.loads(stored)
    except (TypeError, ValueError, RecursionError) as cause:
        raise bad("checkpoint", f"is not a checkpoint of godali: {cause}") from None


def queue_sizes(depth: Any) -> tuple[int, int]:
    sizes = [depth, depth]
    if isinstance(depth, Mapping):
        if set(depth) != {"cpu_size", "gpu_size"}:
            raise bad("prefetch_queue_depth", 'must have the keys "cpu_size" and "gpu_size"')
        sizes = [depth["cpu_size"], depth["gpu_size"]]
    cpu, gpu = (integer("prefetch_queue_depth", size, 1, 2**10) for size in sizes)
    return cpu, gpu


def for_each_output(name: str, value: Any, count: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise bad(name, f"has {len(value)} values for {count} outputs")
    return list(value)
