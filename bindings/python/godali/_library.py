"""libgodali.so as godali.h declares it.

It is loaded on first use, not on import, because a process that forks after loading it cannot use
it in the child.
"""

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from godali._errors import ArgumentError, GodaliError

ABI_VERSION = 1
HOST = -1
SCALAR = -1
CPU, GPU = 0, 1
ARGUMENT_INT, ARGUMENT_FLOAT, ARGUMENT_STRING, ARGUMENT_OUTPUT = 1, 2, 3, 4
REPORT_PLAN, REPORT_STATS, REPORT_TRACE, REPORT_READERS, REPORT_WARNINGS = 1, 2, 3, 4, 5
REPORT_PROGRESS, REPORT_ERRORS = 6, 7
ERROR_POLICIES = {"raise": 0, "skip": 1, "substitute": 2}
_INVALID_ARGUMENT, TIMEOUT = 2, 4

# Python handles Ctrl-C only between calls, so no call waits longer than this.
WAIT_MS = 50

# A struct of one uint64_t is passed as that number is.
Handle = c_uint64


class _Sized(ctypes.Structure):
    def __init__(self, *fields: Any, **named: Any) -> None:
        super().__init__(ctypes.sizeof(self), *fields, **named)


class Data(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("dtype", c_int32),
        ("device_id", c_int32),
        ("count", c_int32),
        ("ndim", c_int32),
        ("uniform", c_int32),
        ("shapes", POINTER(c_int64)),
        ("layout", c_char_p),
        ("data", c_void_p),
        ("samples", POINTER(c_void_p)),
    ]


class Output(ctypes.Structure):
    _fields_ = [("node", Handle), ("index", c_int32), ("device", c_int32)]


class Argument(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("count", c_int32),
        ("values", c_void_p),
    ]


class Call(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("operator_name", c_char_p),
        ("device", c_char_p),
        ("name", c_char_p),
        ("origin", c_char_p),
        ("inputs", POINTER(Output)),
        ("arguments", POINTER(Argument)),
        ("input_count", c_int32),
        ("argument_count", c_int32),
    ]


class View(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("offset", c_size_t),
        ("shape", POINTER(c_int64)),
        ("ndim", c_int32),
        ("dtype", c_int32),
    ]


class Options(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("outputs", POINTER(Output)),
        ("preserved", POINTER(Handle)),
        ("output_count", c_int32),
        ("preserved_count", c_int32),
        ("batch_size", c_int32),
        ("threads", c_int32),
        ("prefetch_depth", c_int32),
        ("no_fuse", c_int32),
        ("device_id", POINTER(c_int32)),
        ("seed", POINTER(c_int64)),
        ("memory_limit", c_int64),
        ("max_errors", POINTER(c_int64)),
        ("on_error", c_int32),
        ("guide", Handle),
    ]


class PipelineInfo(_Sized):
    _fields_ = [
        ("size", c_size_t),
        ("seed", c_int64),
        ("device_id", c_int32),
        ("threads", c_int32),
        ("output_count", c_int32),
    ]


_Error = _Stream = c_void_p
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "error_code": (c_int32, _Error),
    "error_message": (c_char_p, _Error),
    "error_free": (None, _Error),
    "text_free": (None, c_char_p),
    "gpu_count": (_Error, POINTER(c_int32)),
    "gpu_current": (_Error, POINTER(c_int32)),
    "gpu_copy": (_Error, c_int32, c_void_p, c_void_p, c_size_t, _Stream),
    "node_create": (_Error, POINTER(Call), POINTER(Handle)),
    "node_outputs": (_Error, Handle, POINTER(c_int32), POINTER(c_int32)),
    "node_release": (_Error, Handle),
    "batch_describe": (_Error, Handle, POINTER(Data)),
    "batch_sources": (_Error, Handle, POINTER(POINTER(c_char_p))),
    "batch_places": (_Error, Handle, POINTER(c_int32), c_int32),
    "batch_use_on": (_Error, Handle, _Stream),
    "batch_to_dlpack": (_Error, Handle, POINTER(View), _Stream, POINTER(c_void_p)),
    "batch_to_dlpack_legacy": (_Error, Handle, POINTER(View), _Stream, POINTER(c_void_p)),
    "batch_release": (_Error, Handle),
    "pipeline_create": (_Error, POINTER(Options), POINTER(Handle)),
    "pipeline_describe": (_Error, Handle, c_int32, POINTER(PipelineInfo)),
    "pipeline_feed": (_Error, Handle, Handle, POINTER(Data), _Stream),
    "pipeline_prefetch": (_Error, Handle),
    "pipeline_run": (_Error, Handle, c_int32, POINTER(Handle), c_int32),
    "pipeline_set_epoch": (_Error, Handle, c_int64),
    "pipeline_seek": (_Error, Handle, c_int64, POINTER(c_int64), c_int32, c_int32),
    "pipeline_pad_epochs": (_Error, Handle),
    "pipeline_checkpoint": (_Error, Handle, c_int32, POINTER(c_char_p)),
    "pipeline_restore": (_Error, Handle, c_char_p),
    "pipeline_report": (_Error, Handle, c_int32, POINTER(c_char_p)),
    "pipeline_close": (_Error, Handle, c_int32),
    "pipeline_release": (_Error, Handle),
}
# These make Python objects, so they keep the GIL.
_PYTHON_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "python_capsule": (c_void_p, c_bool),
    "python_capsule_of_object": (ctypes.py_object, c_void_p, c_int32, POINTER(View), c_bool),
}


@functools.cache
def library() -> ctypes.CDLL:
    path = os.environ.get("GODALI_LIBRARY") or str(Path(__file__).with_name("libgodali.so"))
    try:
        loaded = ctypes.CDLL(path)
    except OSError as cause:
        raise GodaliError(f"cannot load godali's library: {cause}") from cause
    if loaded.godali_abi_version() < ABI_VERSION:
        raise GodaliError(f"{path} is older than the Python package that loads it")
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(loaded, f"godali_{name}")
        function.restype, function.argtypes = result, arguments
    for name, parameters in _PYTHON_PROTOTYPES.items():
        prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *parameters)
        setattr(loaded, f"godali_{name}", prototype((f"godali_{name}", loaded)))
    return loaded


def exception(error: int) -> GodaliError:
    """Frees a function's error, and returns it as an exception."""
    loaded = library()
    code, message = loaded.godali_error_code(error), loaded.godali_error_message(error)
    loaded.godali_error_free(error)
    kind = ArgumentError if code == _INVALID_ARGUMENT else GodaliError
    return kind(message.decode(errors="backslashreplace"))


def check(error: int | None) -> None:
    if error:
        raise exception(error)


def timed_out(error: int | None) -> bool:
    """Is like check, but returns True for a wait that must be repeated."""
    if error and library().godali_error_code(error) == TIMEOUT:
        library().godali_error_free(error)
        return True
    check(error)
    return False


def array(element: Any, values: Any) -> Any:
    """Returns a C array with a copy of the values."""
    result = (element * len(values))()
    result[:] = values
    return result
