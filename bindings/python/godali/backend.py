"""The tensor classes under DALI's other name for them, and what the machine offers."""

import ctypes

from godali._library import check, library
from godali.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU", "gpu_count"]


def gpu_count() -> int:
    """Returns the number of GPUs that godali can use, which is 0 without an NVIDIA driver."""
    count = ctypes.c_int32()
    check(library().godali_gpu_count(count))
    return count.value
