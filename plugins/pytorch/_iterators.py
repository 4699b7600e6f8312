"""The iterators whose outputs are each one tensor."""

from collections.abc import Sequence

import torch

from godali.pipeline import Pipeline
from godali.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator, _Outputs
from godali.plugin.pytorch.torch_utils import _batch_to_torch


class DALIGenericIterator(_DaliBaseIterator[dict[str, torch.Tensor]]):
    """Gives, at each step, a list with a dict of tensors from each pipeline.

    A tensor stays valid for as long as it is kept. Its memory is reused only after the work that
    was queued on the stream that was current when the tensor was handed out.

    `reset()`, `set_epoch()` and a new loop after `break` leave an epoch at any step.
    `state_dict()` and `load_state_dict()` resume it.

    Args:
        pipelines: One pipeline, or a list of them with one batch size.
        output_map: The key for each of a pipeline's outputs.
        size: The samples in an epoch over all pipelines, where there is no `reader_name`. With
            neither, the epoch ends when an external source raises StopIteration.
        reader_name: The reader that determines the size of an epoch and its padding.
        auto_reset: True or "yes" starts the next epoch as soon as one ends.
        fill_last_batch: The older form of `last_batch_policy`: True is FILL, False is PARTIAL.
        dynamic_shape: Has no effect, as shapes may always change between batches.
        last_batch_padded: With `size`: whether the source pads its last batch, rather than
            filling it from the next epoch.
        last_batch_policy: What to do when the epoch ends within a batch.
        prepare_first_batch: Whether the constructor waits for the first batch.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        if isinstance(output_map, str) or len(set(output_map)) != len(output_map):
            raise self._bad("output_map", f"must be a list of distinct names, not {output_map!r}")
        self.output_map = list(output_map)
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )
        for pipe in self._pipes:
            if pipe.num_outputs != len(output_map):
                raise self._bad(
                    "output_map", f"has {len(output_map)} names for {pipe.num_outputs} outputs"
                )

    def _convert(self, outputs: _Outputs, count: int | None) -> dict[str, torch.Tensor]:
        batch = {}
        for name, output in zip(self.output_map, outputs, strict=True):
            tensor = _batch_to_torch(name, output)
            batch[name] = tensor if count is None or count >= len(output) else tensor[:count]
        return batch


class DALIClassificationIterator(DALIGenericIterator):
    """A DALIGenericIterator for pipelines with the two outputs "data" and "label"."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        super().__init__(
            pipelines,
            ["data", "label"],
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            dynamic_shape,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )
