"""Magnitude bins with a random sign."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from godali import fn, types
from godali._errors import bad_argument
from godali.data_node import DataNode


@dataclasses.dataclass(frozen=True, eq=False)
class SignedBin:
    """A magnitude bin, and for each sample 1 if its magnitude is negated or else 0."""

    bin: int | DataNode
    random_sign: DataNode
    signed_magnitude_idx: DataNode

    def __getitem__(self, index: int) -> SignedBin:
        chosen = self.bin[index] if isinstance(self.bin, DataNode) else self.bin
        return SignedBin(chosen, self.random_sign[index], self.signed_magnitude_idx[index])


def signed_bin(
    magnitude_bin: int | DataNode,
    random_sign: DataNode | None = None,
    seed: int | None = None,
    shape: Sequence[int] | None = None,
) -> SignedBin:
    """Adds a sign to a bin, for the augmentations that have `randomly_negate`.

    Args:
        magnitude_bin: The bin, or a bin for each sample.
        random_sign: 1 for the samples to negate, and 0 for the others. By default it is drawn.
        seed: The seed of the draws.
        shape: Draws several signs for each sample. Indexing the result picks one.
    """
    if not isinstance(magnitude_bin, int | DataNode):
        raise bad_argument("signed_bin", "magnitude_bin", "must be an integer or a DataNode")
    if random_sign is None:
        random_sign = fn.random.coin_flip(dtype=types.INT32, seed=seed, shape=shape)
    elif seed is not None or shape is not None:
        raise bad_argument("signed_bin", "random_sign", 'excludes "seed" and "shape"')
    return SignedBin(magnitude_bin, random_sign, random_sign + 2 * magnitude_bin)
