"""A DataLoader, and iterators that give a pipeline's batches as tensors without copying them."""

from godali.plugin.base_iterator import LastBatchPolicy
from godali.plugin.pytorch._dataloader import DataLoader
from godali.plugin.pytorch._iterators import DALIClassificationIterator, DALIGenericIterator
from godali.plugin.pytorch._ragged import DALIRaggedIterator
from godali.plugin.pytorch.torch_utils import feed_ndarray, to_torch_type

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "DALIRaggedIterator",
    "DataLoader",
    "LastBatchPolicy",
    "feed_ndarray",
    "to_torch_type",
]
