"""Where and when calls are evaluated: devices, modes and contexts, each set for a thread."""

from __future__ import annotations

import ctypes
import enum
import functools
import threading
import weakref
from typing import TYPE_CHECKING, Any

from godali import _library as abi
from godali import backend
from godali._errors import ArgumentError, bad_argument, warn
from godali._memory import raw_stream

if TYPE_CHECKING:
    from godali.dynamic._value import Value


class Device:
    """The CPU or one GPU, as in `Device("gpu:1")`. Within `with`, it is the current one."""

    def __init__(self, name: str, device_id: int | None = None) -> None:
        kind, _, number = name.partition(":")
        if kind not in ("cpu", "gpu", "cuda", "mixed") or (number and not number.isdecimal()):
            raise ArgumentError(f'a device is "cpu", "gpu" or "gpu:N", not {name!r}')
        if number and device_id is not None:
            raise ArgumentError(f"the device {name!r} has its number already")
        self.device_type = "cpu" if kind == "cpu" else "gpu"
        self.device_id = None if kind == "cpu" else int(number) if number else device_id
        if kind != "cpu" and self.device_id is None:
            self.device_id = _current_gpu()

    @staticmethod
    def current() -> Device:
        """Returns the device of the innermost `with`, or else the current GPU if there is one."""
        return thread.devices[-1] if thread.devices else Device("gpu") if _gpu_count() else CPU

    def __enter__(self) -> Device:
        thread.devices.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        thread.devices.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.device_id == other.device_id

    def __hash__(self) -> int:
        return hash(self.device_id)

    def __str__(self) -> str:
        return "cpu" if self.device_id is None else f"gpu:{self.device_id}"

    def __repr__(self) -> str:
        return f'Device("{self}")'


CPU = Device("cpu")
_gpu_count = functools.cache(backend.gpu_count)


@functools.cache
def numbered(gpu: int | None) -> Device:
    return CPU if gpu is None else Device("gpu", gpu)


def device(obj: Any, id: int | None = None) -> Device:
    """Returns the device for a name or a `torch.device`."""
    return obj if isinstance(obj, Device) and id is None else Device(str(obj), id)


def existing(description: Any) -> Device:
    """Returns the device, or the CPU in place of the first GPU if there is none."""
    wanted = device(description)
    if wanted.device_id is None or 0 <= wanted.device_id < _gpu_count():
        return wanted
    if wanted.device_id != 0:
        raise ArgumentError(f"the device {wanted} does not exist: there are {_gpu_count()} GPUs")
    _warn_of_no_gpu()
    return CPU


@functools.cache
def _warn_of_no_gpu() -> None:
    warn("dynamic mode was asked for a GPU, but there is none: it runs on the CPU")


def _current_gpu() -> int:
    for entered in reversed(thread.devices):
        if entered.device_id is not None:
            return entered.device_id
    current = ctypes.c_int32()
    if _gpu_count():
        abi.check(abi.library().godali_gpu_current(current))
    return current.value


class EvalMode(enum.Enum):
    """When calls are evaluated, within `with`.

    `default` and `deferred` wait until a result is needed, so that calls can be fused and run
    ahead. The others finish each call before it returns. The values are the same.
    """

    default = enum.auto()
    deferred = enum.auto()
    eager = enum.auto()
    sync_cpu = enum.auto()
    sync_full = enum.auto()

    @staticmethod
    def current() -> EvalMode:
        return thread.modes[-1]

    def __enter__(self) -> EvalMode:
        thread.modes.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        thread.modes.pop()


class EvalContext:
    """The resources of the calls within `with`. Results that are kept are evaluated at its end.

    Args:
        num_threads: The most threads that work on one fragment. By default the CPU quota decides.
        device_id: The GPU that "gpu" means.
        cuda_stream: The stream whose work is awaited before GPU arrays are read.
    """

    def __init__(
        self,
        *,
        num_threads: int | None = None,
        device_id: int | None = None,
        cuda_stream: Any = None,
    ) -> None:
        if num_threads is not None and not (isinstance(num_threads, int) and num_threads > 0):
            raise bad_argument("EvalContext", "num_threads", f"must be positive: {num_threads!r}")
        self.num_threads, self.device_id, self.cuda_stream = num_threads, device_id, cuda_stream
        self._stream = raw_stream(cuda_stream)
        self._results: weakref.WeakValueDictionary[int, Value] = weakref.WeakValueDictionary()

    @staticmethod
    def current() -> EvalContext:
        return thread.contexts[-1]

    @staticmethod
    def default() -> EvalContext:
        return thread.contexts[0]

    def evaluate_all(self) -> None:
        """Evaluates the results of this context's calls that the program still holds."""
        for result in reversed(list(self._results.values())):
            result.evaluate()
        self._results.clear()

    def __enter__(self) -> EvalContext:
        thread.contexts.append(self)
        if self.device_id is not None:
            thread.devices.append(Device("gpu", self.device_id))
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        thread.contexts.pop()
        if self.device_id is not None:
            thread.devices.pop()
        if kind is None:
            self.evaluate_all()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.devices: list[Device] = []
        self.modes = [EvalMode.default]
        self.contexts = [EvalContext()]


thread = _Thread()
