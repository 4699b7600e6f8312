"""Tensors and batches as PyTorch's tensors."""

from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from godali import types
from godali._errors import GodaliError, bad_argument
from godali.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = ["feed_ndarray", "to_torch_type"]

to_torch_type: dict[types.DALIDataType, torch.dtype] = {
    dtype: getattr(torch, name)
    for dtype in types.DALIDataType
    if hasattr(torch, name := dtype.name.lower())
}


def feed_ndarray(
    dali_tensor: TensorCPU | TensorGPU | TensorListCPU | TensorListGPU,
    arr: torch.Tensor,
    cuda_stream: Any = None,
) -> torch.Tensor:
    """Copies a tensor, or a batch of one shape, into `arr`, and returns that.

    The copy follows the work on `cuda_stream`, or else on PyTorch's current stream.
    """
    if isinstance(dali_tensor, TensorListCPU | TensorListGPU):
        dali_tensor = _whole("dali_tensor", dali_tensor)
    wanted = to_torch_type[dali_tensor.dtype], list(dali_tensor.shape())
    if (arr.dtype, list(arr.shape)) != wanted or not arr.is_contiguous():
        problem = f"must be contiguous, of {wanted[0]} and with the shape {wanted[1]}"
        raise bad_argument("feed_ndarray", "arr", problem)
    if isinstance(dali_tensor, TensorGPU):
        if cuda_stream is None and arr.is_cuda:
            cuda_stream = torch.cuda.current_stream(arr.device)
        dali_tensor.copy_to_external(arr.data_ptr(), cuda_stream)
    else:
        arr.copy_(_to_torch(dali_tensor))
    return arr


def _whole(name: str, batch: TensorListCPU | TensorListGPU) -> TensorCPU | TensorGPU:
    if not batch.is_dense_tensor():
        raise GodaliError(f'output "{name}" is not one tensor, as its samples differ in shape')
    return batch.as_tensor()


def _batch_to_torch(name: str, batch: TensorListCPU | TensorListGPU) -> torch.Tensor:
    return _to_torch(_whole(name, batch))


def _to_torch(tensor: TensorCPU | TensorGPU) -> torch.Tensor:
    if not isinstance(tensor, TensorGPU):
        return from_dlpack(tensor.__dlpack__())
    # Passing the capsule spares PyTorch's own negotiation, which costs several times as much.
    stream = torch.cuda.current_stream(tensor.device_id()).cuda_stream
    return from_dlpack(tensor.__dlpack__(stream=stream))
