"""Where a tensor's elements lie: in a batch of the library, or in another library's array."""

from __future__ import annotations

import ctypes
import math
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from godali import _library as abi
from godali import types
from godali._errors import ArgumentError

# CUDA's legacy default stream, as DLPack and the CUDA array interface number it.
DEFAULT_STREAM = 1
DLPACK_CPU, DLPACK_CUDA = 1, 2
_DLPACK_PINNED, _DLPACK_MANAGED = 3, 13

_NUMPY_DTYPES = {np.dtype(known): dtype for dtype, known in types._NUMPY_TYPES.items()}
ITEM_SIZES = {dtype: known.itemsize for known, dtype in _NUMPY_DTYPES.items()} | {types.BFLOAT16: 2}
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_DLPACK_DTYPES = {
    (_DLPACK_CODES[known.kind], 8 * known.itemsize, 1): dtype
    for known, dtype in _NUMPY_DTYPES.items()
} | {(4, 16, 1): types.BFLOAT16}


class Batch:
    """A reference to one of the library's batches."""

    __slots__ = ("_library", "_sources", "data", "handle")

    def __init__(self, library: ctypes.CDLL, handle: int) -> None:
        self._library = library
        self.handle = handle
        self._sources: list[bytes] | None = None
        self.data = abi.Data()
        abi.check(library.godali_batch_describe(handle, self.data))

    def sources(self) -> list[bytes]:
        if self._sources is None:
            texts = POINTER(c_char_p)()
            abi.check(self._library.godali_batch_sources(self.handle, texts))
            self._sources = list(texts[: self.data.count])
        return self._sources

    def places(self) -> list[int]:
        """Returns the index that each sample would have if no bad one had been skipped."""
        places = (c_int32 * self.data.count)()
        abi.check(self._library.godali_batch_places(self.handle, places, len(places)))
        return list(places)

    def use_on(self, stream: int) -> None:
        abi.check(self._library.godali_batch_use_on(self.handle, stream))

    def __del__(self) -> None:
        self._library.godali_error_free(self._library.godali_batch_release(self.handle))

    def __reduce__(self) -> str:
        raise TypeError("a pipeline's output cannot be pickled or copied: make an array of it")


class Memory(NamedTuple):
    """Dense, row-major elements, which stay valid while the owner lives."""

    owner: Any
    address: int
    shape: tuple[int, ...]
    dtype: types.DALIDataType
    device_id: int

    @property
    def size(self) -> int:
        return math.prod(self.shape) * ITEM_SIZES[self.dtype]

    def copy_to(self, address: int, stream: int = DEFAULT_STREAM) -> None:
        if not address and self.size:
            raise ArgumentError("cannot copy to a null pointer")
        if self.device_id == abi.HOST:
            ctypes.memmove(address, self.address, self.size)
        else:
            copy = abi.library().godali_gpu_copy
            abi.check(copy(self.device_id, address, self.address, self.size, stream))

    def copy_to_host(self) -> Memory:
        buffer = np.empty(self.size, np.uint8)
        self.copy_to(buffer.ctypes.data)
        return self._replace(owner=buffer, address=buffer.ctypes.data, device_id=abi.HOST)

    def exposed(self, stream: int = DEFAULT_STREAM) -> int:
        """Returns the address for a consumer who does not tell its stream."""
        if self.device_id != abi.HOST and isinstance(self.owner, Batch):
            self.owner.use_on(stream)
        return self.address

    def to_dlpack(self, stream: int, versioned: bool) -> Any:
        library, owner, ndim = abi.library(), self.owner, len(self.shape)
        view = abi.View(0, (c_int64 * ndim)(*self.shape), ndim, self.dtype)
        if not isinstance(owner, Batch):
            wrap = library.godali_python_capsule_of_object
            return wrap(owner, self.address, self.device_id, view, versioned)
        view.offset = self.address - owner.data.data
        lend = (
            library.godali_batch_to_dlpack if versioned else library.godali_batch_to_dlpack_legacy
        )
        tensor = c_void_p()
        abi.check(lend(owner.handle, view, stream, tensor))
        return library.godali_python_capsule(tensor, versioned)


def raw_stream(stream: Any) -> int:
    """Returns the handle of a stream of PyTorch's or CuPy's, or of one that is a number already."""
    if not isinstance(stream, int | None):
        names = [name for name in ("cuda_stream", "ptr", "value") if hasattr(stream, name)]
        if not names:
            raise ArgumentError(f"{stream!r:.60} is not a CUDA stream")
        stream = getattr(stream, names[0])
    # Below 3 are "none" (-1) and the default streams, all of which the legacy one is ordered with.
    return int(stream) if stream and stream > 2 else DEFAULT_STREAM


def borrow(array: Any, stream: int, device_id: int | None = None) -> Memory:
    """Views another library's array. On a GPU it is ready after the work that the stream holds.

    The CUDA array interface does not name the GPU: it is `device_id`, or else the current one.
    """
    if isinstance(array, np.ndarray):
        return _from_numpy(array)
    if type(array).__name__ == "PyCapsule":
        return _from_capsule(array)
    if hasattr(array, "__dlpack__"):
        on_gpu = array.__dlpack_device__()[0] in (DLPACK_CUDA, _DLPACK_MANAGED)
        return _from_capsule(array.__dlpack__(stream=stream) if on_gpu else array.__dlpack__())
    if hasattr(array, "__cuda_array_interface__"):
        return _from_cuda_interface(array, stream, device_id)
    return _from_numpy(np.asarray(memoryview(array) if isinstance(array, bytes) else array))


def await_stream(device_id: int, stream: int) -> None:
    abi.check(abi.library().godali_gpu_copy(device_id, None, None, 0, stream))


def _element_type(dtype: np.dtype[Any]) -> types.DALIDataType:
    if dtype not in _NUMPY_DTYPES:
        raise ArgumentError(f"the data must be an array of numbers, but its type is {dtype}")
    return _NUMPY_DTYPES[dtype]


def _from_numpy(array: np.ndarray[Any, Any]) -> Memory:
    if not (array.flags.c_contiguous and array.dtype.isnative):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    return Memory(array, array.ctypes.data, array.shape, _element_type(array.dtype), abi.HOST)


def _is_dense(shape: tuple[int, ...], strides: Any, step: int) -> bool:
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent > 1 and stride != step:
            return 0 in shape
        step *= extent
    return True


def _gather(memory: Memory, strides: Any) -> Memory:
    """Returns dense memory for elements that lie at strides of the given bytes."""
    item = ITEM_SIZES[memory.dtype]
    if _is_dense(memory.shape, strides, item):
        return memory
    if memory.device_id != abi.HOST:
        raise ArgumentError("an array on the GPU must be contiguous, in row-major order")
    first = np.ctypeslib.as_array((c_uint8 * item).from_address(memory.address)).view(f"u{item}")
    dense = np.lib.stride_tricks.as_strided(first, memory.shape, strides).copy()
    return memory._replace(owner=dense, address=dense.ctypes.data)


def _from_cuda_interface(array: Any, stream: int, device_id: int | None) -> Memory:
    interface = array.__cuda_array_interface__
    if device_id is None:
        current = c_int32()
        abi.check(abi.library().godali_gpu_current(current))
        device_id = current.value
    if interface.get("mask") is not None:
        raise ArgumentError("an array with a mask is not supported")
    if interface.get("stream") is not None and raw_stream(interface["stream"]) != stream:
        await_stream(device_id, interface["stream"])
    dtype = _element_type(np.dtype(interface["typestr"]))
    memory = Memory(array, interface["data"][0], tuple(interface["shape"]), dtype, device_id)
    return _gather(memory, interface["strides"]) if interface.get("strides") else memory


class _DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


# Where the DLTensor lies within each kind of capsule.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _from_capsule(capsule: Any) -> Memory:
    """Leaves the capsule unconsumed, so that its own destructor frees the tensor."""
    name = _capsule_name(capsule)
    if name not in _TENSOR_OFFSETS:
        raise ArgumentError("the capsule is not a DLPack tensor, or was consumed already")
    tensor = _DLTensor.from_address(_capsule_pointer(capsule, name) + _TENSOR_OFFSETS[name])
    dtype = _DLPACK_DTYPES.get((tensor.code, tensor.bits, tensor.lanes))
    if dtype is None:
        raise ArgumentError(f"DLPack type {tensor.code} of {tensor.bits} bits is not supported")
    if tensor.device_type not in (DLPACK_CPU, DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED):
        raise ArgumentError(f"DLPack device type {tensor.device_type} is not supported")
    on_host = tensor.device_type in (DLPACK_CPU, _DLPACK_PINNED)
    memory = Memory(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        tuple(tensor.shape[: tensor.ndim]),
        dtype,
        abi.HOST if on_host else tensor.device_id,
    )
    if not tensor.strides:
        return memory
    return _gather(memory, [step * ITEM_SIZES[dtype] for step in tensor.strides[: tensor.ndim]])
