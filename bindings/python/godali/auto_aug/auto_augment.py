"""AutoAugment (Cubuk et al., arXiv 1805.09501): a random sequence from a learned policy."""

from __future__ import annotations

from typing import Any

import numpy as np

from godali import _graph, fn, types
from godali._errors import bad_argument
from godali.auto_aug import _policies, _suites, augmentations
from godali.auto_aug._suites import Limit, Shape
from godali.auto_aug.core import Policy, select
from godali.auto_aug.core._magnitudes import SignedBin
from godali.data_node import DataNode


def auto_augment(
    data: DataNode,
    policy_name: str = "image_net",
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: types.DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
) -> DataNode:
    """Applies one of the published policies.

    Args:
        data: uint8 images (HWC) or sequences (FHWC).
        policy_name: "image_net", "reduced_image_net", "svhn" or "reduced_cifar10".
        shape: The samples' height and width. With it, translations are shares of those.
        fill_value: What warps put outside the image. None repeats the edges.
        interp_type: How warps interpolate: linearly by default, or INTERP_NN.
        max_translate_abs: The longest translation in pixels, without `shape`.
        max_translate_rel: The longest translation as a share, with `shape`.
        seed: The seed of the choices.
    """
    translating = {
        "image_net": get_image_net_policy,
        "svhn": get_svhn_policy,
        "reduced_cifar10": get_reduced_cifar10_policy,
    }
    if policy_name in translating:
        policy = translating[policy_name](shape is not None, max_translate_abs, max_translate_rel)
    elif policy_name != "reduced_image_net":
        names = [*translating, "reduced_image_net"]
        raise bad_argument("auto_augment", "policy_name", f"must be one of {names}")
    elif any(one is not None for one in (shape, max_translate_abs, max_translate_rel)):
        problem = 'names a policy without translations: leave out "shape" and their limits'
        raise bad_argument("auto_augment", "policy_name", problem)
    else:
        policy = get_reduced_image_net_policy()
    options = _suites.options(policy.augmentations.values(), shape, fill_value, interp_type)
    return apply_auto_augment(policy, data, seed, **options)


def auto_augment_image_net(
    data: DataNode,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: types.DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
) -> DataNode:
    """Is `auto_augment` with the policy "image_net"."""
    limits = max_translate_abs, max_translate_rel
    return auto_augment(data, "image_net", shape, fill_value, interp_type, *limits, seed)


def apply_auto_augment(
    policy: Policy, data: DataNode, seed: int | None = None, **kwargs: Any
) -> DataNode:
    """Applies any policy. Each augmentation gets the keywords that it names."""
    if not policy.sub_policies:
        raise bad_argument("apply_auto_augment", "policy", "has no sub-policies")
    _suites.check_options("apply_auto_augment", policy.augmentations.values(), kwargs)
    seeds = _suites.seeds(seed)
    chosen = _suites.draw_index(len(policy.sub_policies), next(seeds))

    def look_up(table: Any, dtype: type, *indices: DataNode) -> DataNode:
        # Tables cost the host far less than arithmetic on each sample's numbers.
        return _graph.constant(np.array(table, dtype))[(chosen, *indices)]

    nothing = (augmentations.identity, 0, None)
    for stage in range(max(map(len, policy.sub_policies))):
        steps = [own[stage] if stage < len(own) else nothing for own in policy.sub_policies]
        choices = list(dict.fromkeys([augmentations.identity, *(step[0] for step in steps)]))
        probability = look_up([step[1] for step in steps], np.float32)
        taken = fn.random.coin_flip(probability=probability, seed=next(seeds))
        levels, sign = [step[2] or 0 for step in steps], fn.random.coin_flip(seed=next(seeds))
        signed = look_up([(2 * level, 2 * level + 1) for level in levels], np.int32, sign)
        data = select(
            choices,
            look_up([(0, choices.index(step[0])) for step in steps], np.int32, taken),
            data,
            magnitude_bin=SignedBin(look_up(levels, np.int32), sign, signed),
            num_magnitude_bins=policy.num_magnitude_bins,
            **kwargs,
        )
    return data


def get_image_net_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """Returns the policy for ImageNet that EfficientNet was trained with, known as v0."""
    return _policy("ImageNetPolicy", use_shape, max_translate_abs, max_translate_rel)


def get_reduced_cifar10_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """Returns the policy that was found on a part of CIFAR-10."""
    return _policy("ReducedCifar10Policy", use_shape, max_translate_abs, max_translate_rel)


def get_svhn_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """Returns the policy that was found on SVHN."""
    return _policy("SvhnPolicy", use_shape, max_translate_abs, max_translate_rel)


def get_reduced_image_net_policy() -> Policy:
    """Returns the policy that was found on a part of ImageNet."""
    return _policy("ReducedImageNetPolicy", False, None, None)


def _policy(name: str, use_shape: bool, absolute: Limit, relative: Limit) -> Policy:
    suite = _suites.translations(use_shape, absolute, relative, (250, 1.0))
    suite += _suites.geometric(0.3, 30) + _suites.non_monotonic()
    by_name = {one.name: one for one in (*suite, augmentations.invert, augmentations.solarize_add)}
    sub_policies = []
    for line in _policies.TABLES[name].strip().splitlines():
        steps = map(str.split, line.split(","))
        sub_policies.append(
            [(by_name[one], float(p), int(level[0]) if level else None) for one, p, *level in steps]
        )
    return Policy(name, 11, sub_policies)
