"""The iterator for outputs whose samples differ in shape."""

from collections.abc import Sequence
from typing import Any

import torch

from godali._errors import GodaliError
from godali.pipeline import Pipeline
from godali.plugin.base_iterator import _Outputs
from godali.plugin.pytorch._iterators import DALIGenericIterator
from godali.plugin.pytorch.torch_utils import _batch_to_torch, _to_torch


class DALIRaggedIterator(DALIGenericIterator):
    """A DALIGenericIterator whose outputs may also be lists of tensors, or sparse tensors.

    Args:
        output_types: For each output, DENSE_TAG for one tensor, which is the default,
            SPARSE_LIST_TAG for a list of samples, or SPARSE_COO_TAG for a sparse matrix with a
            row for each sample. The other arguments are DALIGenericIterator's.
    """

    DENSE_TAG = "dense"
    SPARSE_LIST_TAG = "sparse_list"
    SPARSE_COO_TAG = "sparse_coo"

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        output_types: Sequence[str] | None = None,
        *others: Any,
        **named: Any,
    ) -> None:
        tags = (self.DENSE_TAG, self.SPARSE_LIST_TAG, self.SPARSE_COO_TAG)
        self._tags = [self.DENSE_TAG] * len(output_map) if output_types is None else output_types
        if len(self._tags) != len(output_map) or any(tag not in tags for tag in self._tags):
            raise self._bad("output_types", f"must have one of {tags} for each output")
        super().__init__(pipelines, output_map, size, reader_name, *others, **named)

    def _convert(self, outputs: _Outputs, count: int | None) -> dict[str, Any]:
        batch: dict[str, Any] = {}
        for name, tag, output in zip(self.output_map, self._tags, outputs, strict=True):
            if tag == self.DENSE_TAG:
                batch[name] = _batch_to_torch(name, output)[:count]
                continue
            samples = [_to_torch(output[i]) for i in range(len(output))[:count]]
            batch[name] = samples if tag == self.SPARSE_LIST_TAG else _sparse(name, samples)
        return batch


def _sparse(name: str, rows: list[torch.Tensor]) -> torch.Tensor:
    if any(row.ndim != 1 for row in rows):
        raise GodaliError(f'output "{name}" needs samples of one dimension for SPARSE_COO_TAG')
    lengths = torch.tensor([len(row) for row in rows], dtype=torch.int64)
    width = max(map(len, rows), default=0)
    indices = (torch.arange(width) < lengths[:, None]).nonzero().T
    values = torch.cat(rows) if rows else torch.empty(0)
    return torch.sparse_coo_tensor(
        indices.to(values.device), values, (len(rows), width), check_invariants=False
    )
