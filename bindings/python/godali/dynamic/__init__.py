"""Dynamic mode: operators that are called on tensors and batches, without a pipeline.

Every operator under `godali.fn` is here under the same name. Each also takes `batch_size`, and the
random ones `rng`. Readers are classes, such as `readers.File`.
"""

import sys
from typing import TYPE_CHECKING, Any

from godali import fn as _fn
from godali.data_node import newaxis
from godali.dynamic import checkpoint, pytorch, random
from godali.dynamic._batch import Batch, as_batch, batch
from godali.dynamic._context import Device, EvalContext, EvalMode, device
from godali.dynamic._imread import imread
from godali.dynamic._namespaces import mirror as _mirror
from godali.dynamic._tensor import Tensor, as_tensor, tensor
from godali.dynamic._types import DType, dtype, type_id

int8, int16, int32, int64 = map(dtype, ("i8", "i16", "i32", "i64"))
uint8, uint16, uint32, uint64 = map(dtype, ("u8", "u16", "u32", "u64"))
float16, float32, float64, bfloat16 = map(dtype, ("f16", "f32", "f64", "bf16"))
bool = dtype("bool")

__all__ = [
    "Batch", "DType", "Device", "EvalContext", "EvalMode", "Tensor", "as_batch", "as_tensor",
    "batch", "bfloat16", "bool", "checkpoint", "device", "dtype", "float16", "float32", "float64",
    "imread", "int8", "int16", "int32", "int64", "newaxis", "pytorch", "random", "tensor",
    "type_id", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

_mirror(sys.modules[__name__], _fn)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
