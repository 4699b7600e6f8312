"""TrivialAugment (Müller and Hutter, arXiv 2103.10158): one augmentation of a random magnitude."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from godali import types
from godali._errors import bad_argument
from godali.auto_aug import _suites
from godali.auto_aug._suites import Limit, Shape
from godali.auto_aug.core import _Augmentation
from godali.data_node import DataNode


def trivial_augment_wide(
    data: DataNode,
    num_magnitude_bins: int = 31,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: types.DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """Applies one random augmentation to each sample, with a random magnitude bin.

    `excluded` names augmentations to leave out. The other arguments are as in `auto_augment`.
    """
    suite = get_trivial_augment_wide_suite(shape is not None, max_translate_abs, max_translate_rel)
    suite = _suites.without("trivial_augment_wide", suite, excluded)
    options = _suites.options(suite, shape, fill_value, interp_type)
    return apply_trivial_augment(suite, data, num_magnitude_bins, seed, **options)


def apply_trivial_augment(
    augmentations: Sequence[_Augmentation],
    data: DataNode,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    """Is the same with a list of augmentations. Each gets the keywords that it names."""
    owner = "trivial_augment"
    _suites.check_count(owner, "num_magnitude_bins", num_magnitude_bins, 1)
    if not augmentations:
        raise bad_argument(owner, "augmentations", "is empty")
    _suites.check_options(owner, augmentations, kwargs)
    seeds = _suites.seeds(seed)
    level = _suites.draw_index(num_magnitude_bins, next(seeds))
    return _suites.apply_one(augmentations, data, level, num_magnitude_bins, seeds, kwargs)


def get_trivial_augment_wide_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[_Augmentation]:
    """Returns the 14 augmentations, with the paper's wide ranges."""
    moves = _suites.translations(use_shape, max_translate_abs, max_translate_rel, (32, 1.0))
    return moves + _suites.geometric(0.99, 135) + _suites.monotonic((0.01, 0.99), 2)
