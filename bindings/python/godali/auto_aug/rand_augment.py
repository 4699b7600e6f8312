"""RandAugment (Cubuk et al., arXiv 1909.13719): n random augmentations of one magnitude."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from godali import types
from godali._errors import bad_argument, warn
from godali.auto_aug import _suites
from godali.auto_aug._suites import Limit, Shape
from godali.auto_aug.core import _Augmentation
from godali.data_node import DataNode


def rand_augment(
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: types.DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """Applies `n` random augmentations to each sample, with the magnitude bin `m`.

    With `monotonic_mag` a higher bin is always stronger; without, the ranges are AutoAugment's.
    `excluded` names augmentations to leave out. The other arguments are as in `auto_augment`.
    """
    get_suite = get_rand_augment_suite if monotonic_mag else get_rand_augment_non_monotonic_suite
    suite = get_suite(shape is not None, max_translate_abs, max_translate_rel)
    suite = _suites.without("rand_augment", suite, excluded)
    options = _suites.options(suite, shape, fill_value, interp_type)
    return apply_rand_augment(suite, data, n, m, num_magnitude_bins, seed, **options)


def apply_rand_augment(
    augmentations: Sequence[_Augmentation],
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    """Is `rand_augment` with a list of augmentations. Each gets the keywords that it names."""
    owner = "rand_augment"
    _suites.check_count(owner, "n", n, 0)
    _suites.check_count(owner, "m", m, 0)
    _suites.check_count(owner, "num_magnitude_bins", num_magnitude_bins, m + 1)
    if n == 0:
        warn("rand_augment: with n=0 nothing is applied")
        return data
    if not augmentations:
        raise bad_argument(owner, "augmentations", "is empty")
    _suites.check_options(owner, augmentations, kwargs)
    seeds = _suites.seeds(seed)
    for _ in range(n):
        data = _suites.apply_one(augmentations, data, m, num_magnitude_bins, seeds, kwargs)
    return data


def get_rand_augment_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[_Augmentation]:
    """Returns the 14 augmentations, with a higher bin always the stronger."""
    return _geometric(use_shape, max_translate_abs, max_translate_rel) + _suites.monotonic(
        (0, 0.9), 4
    )


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[_Augmentation]:
    """Returns the 14 augmentations with AutoAugment's ranges."""
    return _geometric(use_shape, max_translate_abs, max_translate_rel) + _suites.non_monotonic()


def _geometric(use_shape: bool, absolute: Limit, relative: Limit) -> list[_Augmentation]:
    moves = _suites.translations(use_shape, absolute, relative, (100, 100 / 224))
    return moves + _suites.geometric(0.3, 30)
