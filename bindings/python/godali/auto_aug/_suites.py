"""What the three methods share: their sets of augmentations, and their random draws."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from godali import fn, types
from godali._errors import bad_argument
from godali.auto_aug import augmentations as known
from godali.auto_aug.core import select, signed_bin
from godali.auto_aug.core._augmentation import Augmentation
from godali.data_node import DataNode

Shape: TypeAlias = DataNode | tuple[int, int] | None
# One limit for both directions, or those for the height and the width.
Limit: TypeAlias = float | tuple[float, float] | None


def translations(
    use_shape: bool, absolute: Limit, relative: Limit, defaults: tuple[float, float]
) -> list[Augmentation]:
    """Returns the moves along x and y. The defaults are for `absolute` and `relative`."""
    if use_shape and absolute is not None:
        raise bad_argument("auto_aug", "max_translate_abs", 'cannot be combined with "shape"')
    if not use_shape and relative is not None:
        raise bad_argument("auto_aug", "max_translate_rel", 'needs "shape"')
    limit = relative if use_shape else absolute
    limit = defaults[bool(use_shape)] if limit is None else limit
    height, width = limit if isinstance(limit, tuple | list) else (limit, limit)
    along_x = known.translate_x if use_shape else known.translate_x_no_shape
    along_y = known.translate_y if use_shape else known.translate_y_no_shape
    return [along_x.augmentation((0, width)), along_y.augmentation((0, height))]


def geometric(shear: float, angle: float) -> list[Augmentation]:
    shears = [one.augmentation((0, shear)) for one in (known.shear_x, known.shear_y)]
    return [*shears, known.rotate.augmentation((0, angle))]


def monotonic(strengths: tuple[float, float], fewest_bits: int) -> list[Augmentation]:
    """Returns the changes of colour, with a higher bin always the stronger."""
    enhancements = (known.brightness, known.contrast, known.color, known.sharpness)
    return [
        *(one.augmentation(strengths) for one in enhancements),
        known.posterize.augmentation((8, fewest_bits)),
        *(known.solarize, known.equalize, known.auto_contrast, known.identity),
    ]


def non_monotonic() -> list[Augmentation]:
    """Returns the changes of colour with AutoAugment's ranges."""
    factors = (0.1, 1.9)
    enhancements = (known.brightness, known.contrast, known.color)
    return [
        *(one.augmentation(factors, False, None) for one in enhancements),
        known.sharpness.augmentation(factors, False, known.sharpness_kernel_shifted),
        known.posterize,
        known.solarize.augmentation((0, 256)),
        *(known.equalize, known.auto_contrast, known.identity),
    ]


def without(
    owner: str, suite: list[Augmentation], names: Sequence[str] | None
) -> list[Augmentation]:
    own = [one.name for one in suite]
    if unknown := [name for name in names or () if name not in own]:
        raise bad_argument(owner, "excluded", f"has {unknown}, but the names are {own}")
    return [one for one in suite if one.name not in (names or ())]


def options(
    suite: Iterable[Augmentation], shape: Shape, fill_value: int | None, interp_type: Any
) -> dict[str, Any]:
    """Returns the geometric options, as far as an augmentation is left to take them."""
    given = {"shape": shape, "fill_value": fill_value, "interp_type": interp_type}
    return {name: given[name] for one in suite for name in one._options if name in given}


def check_options(owner: str, suite: Iterable[Augmentation], given: Mapping[str, Any]) -> None:
    for name in sorted(set(given).difference(*(one._options for one in suite))):
        raise bad_argument(owner, name, "is taken by none of the augmentations")


def check_count(owner: str, name: str, value: Any, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise bad_argument(owner, name, f"must be an integer of {least} or more, not {value!r}")


def seeds(seed: int | None) -> Iterator[int | None]:
    """Gives a seed for each draw, as draws with the same one would not be independent."""
    derived = random.Random(seed)
    while True:
        yield None if seed in (None, -1) else derived.getrandbits(63)


def draw_index(count: int, seed: int | None) -> DataNode:
    return fn.random.uniform(values=list(range(count)), dtype=types.INT32, seed=seed)


def apply_one(
    suite: Sequence[Augmentation],
    data: DataNode,
    level: DataNode | int,
    bins: int,
    draws: Iterator[int | None],
    keywords: Mapping[str, Any],
) -> DataNode:
    """Gives each sample a random one of the suite, at a magnitude bin with a random sign."""
    result: DataNode = select(
        suite,
        draw_index(len(suite), next(draws)),
        data,
        magnitude_bin=signed_bin(level, seed=next(draws)),
        num_magnitude_bins=bins,
        **keywords,
    )
    return result
