"""torchvision's transforms of images, as steps of the operator `_torchvision.compose`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

Step = dict[str, Any]

# Pillow numbers its filters in this order.
_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
_LONGEST_BLUR = 255
_OWN_MODULES = ("torchvision.transforms.", "torch.nn.", "godali.experimental.torchvision.")


class Untranslatable(Exception):
    """Says what keeps a dataset or a transform out of the pipeline."""


def name_of(transform: Any) -> str:
    """Returns the name of a class of torchvision's or PyTorch's own. A subclass has none."""
    own = type(transform).__module__.startswith(_OWN_MODULES)
    return type(transform).__name__ if own else ""


def refusal(transform: Any, problem: str) -> Untranslatable:
    name = getattr(transform, "__qualname__", type(transform).__name__)
    return Untranslatable(f"the transform {name} {problem}")


def _is_v2(transform: Any) -> bool:
    return ".v2" in type(transform).__module__


def _point(width: Any, height: Any) -> Step:
    return {"x": int(width), "y": int(height)}


def _size(size: Sequence[int]) -> Step:
    return _point(size[-1], size[0])


def filter_of(transform: Any) -> str:
    mode = transform.interpolation
    return _FILTERS[mode] if isinstance(mode, int) else str(mode.value).removesuffix("-exact")


def _fill(transform: Any) -> list[int]:
    fill = 0 if transform.fill is None else transform.fill
    levels = list(fill) if isinstance(fill, list | tuple) else [fill]
    if len(levels) not in (1, 3) or not all(
        isinstance(x, int | float) and 0 <= int(x) < 256 for x in levels
    ):
        raise refusal(transform, f"has the fill {fill!r:.60}")
    return [int(level) for level in (levels * 3)[:3]]


def _warping(transform: Any) -> Step:
    if filter_of(transform) not in ("nearest", "bilinear", "bicubic"):
        raise refusal(transform, f"has the interpolation {filter_of(transform)}")
    center = getattr(transform, "center", None)
    return {"filter": filter_of(transform), "fill": _fill(transform), "center": center}


def _padding(transform: Any, padding: Any) -> Step:
    sides = list(padding) if isinstance(padding, list | tuple) else [padding or 0]
    if not all(isinstance(side, int) and side >= 0 for side in sides):
        raise refusal(transform, f"has the padding {padding!r:.60}")
    return {"padding": (sides * 4)[:4], "border": transform.padding_mode, "fill": _fill(transform)}


def _resize(t: Any) -> Step:
    size = list(t.size) if isinstance(t.size, Sequence) else [t.size or 0]
    if t.max_size is not None and (len(size) == 2 or t.max_size <= size[0]):
        raise refusal(t, "has a max_size that does not suit its size")
    sizing = {"size": _size(size)} if len(size) == 2 else {"short": int(size[0])}
    return {"kind": "resize", "filter": filter_of(t), "longest": t.max_size, **sizing}


def _resized_crop(t: Any) -> Step:
    if not 0 < t.ratio[0] <= t.ratio[1] or not 0 <= t.scale[0] <= t.scale[1]:
        raise refusal(t, "has a scale or a ratio that is no range")
    ranges = {"scale": t.scale, "ratio": t.ratio}
    return {"kind": "resized_crop", "size": _size(t.size), "filter": filter_of(t), **ranges}


def _random_crop(t: Any) -> Step:
    padding = t.padding
    if _is_v2(t) and padding:
        left, right, top, bottom = padding
        padding = [left, top, right, bottom]
    if_needed = ("all" if _is_v2(t) else "each") if t.pad_if_needed else ""
    crop = {"kind": "random_crop", "size": _size(t.size), "padIfNeeded": if_needed}
    return crop | _padding(t, padding)


def _affine(t: Any) -> Step:
    shear = [*(t.shear or (0, 0)), 0, 0]
    ranges = {"angle": t.degrees, "shearX": shear[:2], "shearY": shear[2:4]}
    moves = {"reach": t.translate, "scale": t.scale or (1, 1)}
    return {"kind": "affine", **ranges, **moves, **_warping(t)}


def _blur(t: Any) -> Step:
    if max(t.kernel_size) > _LONGEST_BLUR:
        raise refusal(t, f"has a kernel of more than {_LONGEST_BLUR} pixels")
    return {"kind": "blur", "size": _point(*t.kernel_size), "amount": t.sigma}


def _jitter(t: Any) -> Step:
    ranges = {kind: getattr(t, kind) for kind in ("brightness", "contrast", "saturation", "hue")}
    steps = [{"kind": kind, "amount": within} for kind, within in ranges.items() if within]
    return {"kind": "shuffle", "steps": steps}


def _tone(kind: str, amount: float = 0) -> Step:
    return {"kind": kind, "amount": (amount, amount)}


def maybe(chance: float, *steps: Step) -> Step:
    return {"kind": "maybe", "chance": chance, "steps": steps}


def _choice(steps: Sequence[Step]) -> Step:
    return {"kind": "choice", "steps": steps}


def _magnitudes(t: Any, bins: int) -> dict[str, list[float]]:
    """Returns a policy's own magnitudes, for an image of 1 pixel."""
    if _is_v2(t):
        space = {name: make(bins, 1, 1) for name, (make, _) in t._AUGMENTATION_SPACE.items()}
        space["Solarize"] = space["Solarize"].double() * 255
    else:
        size = () if name_of(t) == "TrivialAugmentWide" else ((1, 1),)
        space = {name: values for name, (values, _) in t._augmentation_space(bins, *size).items()}
    constant = torch.zeros(bins)
    return {
        name: (constant if values is None or values.ndim == 0 else values).tolist()
        for name, values in space.items()
    }


_UNSIGNED = {"Posterize": "posterize", "Solarize": "solarize", "Invert": "solarize"}
_UNSIGNED |= {"AutoContrast": "autocontrast", "Equalize": "equalize"}


def _augmentation(t: Any, name: str, magnitudes: list[float], index: int) -> Step:
    magnitude = magnitudes[index]
    if name == "Identity":
        return maybe(0)
    if name in _UNSIGNED:
        return _tone(_UNSIGNED[name], magnitude)

    def signed(sign: int) -> Step:
        amount, along = sign * magnitude, (name[-1] == "X", name[-1] == "Y")
        if name == "Rotate":
            return {"kind": "rotate", "angle": (amount, amount), **_warping(t)}
        if name.startswith("Shear"):
            shear = {f"shear{name[-1]}": [math.degrees(math.atan(amount))] * 2}
            return {"kind": "affine", "scale": (1, 1), **shear, **_warping(t), "center": (0, 0)}
        if not name.startswith("Translate"):
            return _tone("saturation" if name == "Color" else name.lower(), 1 + amount)
        shift = {"kind": "shift", "fill": _fill(t)}
        if name_of(t) == "TrivialAugmentWide":
            return shift | {"size": _point(*(amount * chosen for chosen in along))}
        reach = [sign * 150 / 331 * chosen for chosen in along]
        return shift | {"reach": reach, "bin": index % len(magnitudes), "bins": len(magnitudes)}

    return _choice([signed(1), signed(-1)])


def _auto_augment(t: Any) -> Step:
    space = _magnitudes(t, 10)

    def one(name: str, chance: float, index: int | None) -> Step:
        return maybe(chance, _augmentation(t, name, space[name], index or 0))

    policies = t._policies if _is_v2(t) else t.policies
    return _choice([maybe(1, *(one(*entry) for entry in policy)) for policy in policies])


def _rand_augment(t: Any) -> Step:
    space = _magnitudes(t, t.num_magnitude_bins)
    one = _choice([_augmentation(t, *entry, t.magnitude) for entry in space.items()])
    return maybe(1, *[one] * t.num_ops)


def _trivial_augment(t: Any) -> Step:
    bins, space = range(t.num_magnitude_bins), _magnitudes(t, t.num_magnitude_bins)
    return _choice([_choice([_augmentation(t, *one, i) for i in bins]) for one in space.items()])


STEPS: dict[str, Callable[[Any], Step]] = {
    "Resize": _resize,
    "CenterCrop": lambda t: {"kind": "center_crop", "size": _size(t.size)},
    "RandomCrop": _random_crop,
    "RandomResizedCrop": _resized_crop,
    "Pad": lambda t: {"kind": "pad", **_padding(t, t.padding)},
    "RandomHorizontalFlip": lambda t: maybe(t.p, {"kind": "mirror"}),
    "RandomVerticalFlip": lambda t: maybe(t.p, {"kind": "flip"}),
    "RandomRotation": lambda t: {
        "kind": "rotate",
        "angle": t.degrees,
        "expand": bool(t.expand),
        **_warping(t),
    },
    "RandomAffine": _affine,
    "ColorJitter": _jitter,
    "Grayscale": lambda t: _tone("saturation"),
    "RandomGrayscale": lambda t: maybe(t.p, _tone("saturation")),
    "GaussianBlur": _blur,
    "RandomInvert": lambda t: maybe(t.p, _tone("solarize")),
    "RandomSolarize": lambda t: maybe(t.p, _tone("solarize", t.threshold)),
    "RandomPosterize": lambda t: maybe(t.p, _tone("posterize", t.bits)),
    "RandomAdjustSharpness": lambda t: maybe(t.p, _tone("sharpness", t.sharpness_factor)),
    "RandomAutocontrast": lambda t: maybe(t.p, _tone("autocontrast")),
    "RandomEqualize": lambda t: maybe(t.p, _tone("equalize")),
    "AutoAugment": _auto_augment,
    "RandAugment": _rand_augment,
    "TrivialAugmentWide": _trivial_augment,
}
