"""A pipeline's outputs: batches (tensor lists) and their samples (tensors)."""

from godali._tensor import TensorCPU, TensorGPU
from godali._tensor_list import TensorListCPU, TensorListGPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]
