"""Translates a torchvision Compose into the arguments of the operator `_torchvision.compose`."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch

from godali import fn, types
from godali.data_node import DataNode
from godali.plugin.pytorch._steps import (
    STEPS,
    Step,
    Untranslatable,
    filter_of,
    maybe,
    name_of,
    refusal,
)
from godali.plugin.pytorch.torch_utils import to_torch_type

_TO_TENSOR = ("ToTensor", "PILToTensor", "ToImage")
_POINTWISE = (*_TO_TENSOR, "ToPureTensor", "ToDtype", "ConvertImageDtype", "Normalize")
_FLIPS = ("RandomHorizontalFlip", "RandomVerticalFlip")
_LEVELS = 256


class Program(NamedTuple):
    text: str
    dtype: types.DALIDataType

    def applied(self, images: DataNode, draws: DataNode) -> DataNode:
        return fn._torchvision.compose(
            images, draws, program=self.text, dtype=self.dtype, device=images.device
        )


def ends_in_tensor(transforms: Iterable[Any]) -> bool:
    return any(name_of(transform) in _TO_TENSOR for transform in _flattened(transforms))


def translate(transforms: Iterable[Any]) -> Program:
    translator = _Translator()
    for transform in _flattened(transforms):
        try:
            translator.add(transform)
        except Untranslatable:
            raise
        except Exception as cause:
            # If the arguments are wrong, torchvision will say so in its own words.
            raise refusal(transform, f"could not be translated ({cause!r})") from cause
    return translator.finish()


def _flattened(transforms: Iterable[Any]) -> Iterator[Any]:
    for transform in transforms:
        name = name_of(transform)
        if name in ("Compose", "Sequential"):
            yield from _flattened(transform.transforms if name == "Compose" else transform)
        elif name == "ImageClassification":
            yield from _preset(transform)
        elif name != "Identity":
            yield transform


def _preset(preset: Any) -> list[Any]:
    """Returns what the `transforms()` of a classifier's weights does."""
    from torchvision import transforms

    return [
        transforms.Resize(preset.resize_size, preset.interpolation),
        transforms.CenterCrop(preset.crop_size),
        transforms.ToTensor(),
        transforms.Normalize(preset.mean, preset.std),
    ]


class _Translator:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._grey = False
        self._erasing: Step | None = None
        self._noisy = False
        # Once the image is a tensor: what has become of each level, and last of an erased pixel.
        # torchvision itself makes it, so conversions and normalising have its very bits.
        self._table: Any = None

    def add(self, transform: Any) -> None:
        name = name_of(transform)
        if name in _POINTWISE:
            self._map_levels(transform)
        elif name == "RandomErasing":
            self._erase(transform)
        elif name != "RGB" or self._grey:
            self._steps.append(self._step(transform, always=True))

    def finish(self) -> Program:
        table = self._table
        dtypes = {theirs: ours for ours, theirs in to_torch_type.items()}
        if table is None or table.dtype not in dtypes:
            raise Untranslatable("the transforms do not end in a tensor of a common type")
        elements = base64.b64encode(table.contiguous().view(torch.uint8).numpy().tobytes())
        planes = {"channels": len(table), "table": elements.decode(), "noisy": self._noisy}
        program = {"steps": self._steps, "erasing": self._erasing, "planes": planes}
        try:
            return Program(json.dumps(program, default=float, allow_nan=False), dtypes[table.dtype])
        except (TypeError, ValueError) as cause:
            raise Untranslatable(f"a transform has an unusual argument ({cause})") from cause

    def _step(self, transform: Any, always: bool = False) -> Step:
        name = name_of(transform)
        if name in ("RandomApply", "RandomChoice", "RandomOrder"):
            steps = [maybe(1, *map(self._step, _flattened([one]))) for one in transform.transforms]
            if name == "RandomApply":
                return maybe(transform.p, *steps)
            kind = "choice" if name == "RandomChoice" else "shuffle"
            return {"kind": kind, "steps": steps, "weights": getattr(transform, "p", None)}
        one_channel = name == "Grayscale" and transform.num_output_channels == 1
        if not always and (one_channel or name in (*_POINTWISE, "RandomErasing")):
            raise refusal(transform, "is within a random transform")
        if name not in STEPS:
            raise refusal(transform, "has no translation")
        if self._table is not None and not self._suits_tensors(transform):
            raise refusal(transform, "comes after the conversion to a tensor")
        if name == "Grayscale" and one_channel != self._grey:
            if not always:
                raise refusal(transform, "is within a random transform")
            self._grey = one_channel
        return STEPS[name](transform)

    def _suits_tensors(self, transform: Any) -> bool:
        """Whether torchvision does to a tensor what Pillow does to an image, within 1 level."""
        name = name_of(transform)
        if self._erasing:
            return False
        if (
            self._table.dtype != torch.uint8
            or (self._table[:, 0, :-1] != torch.arange(_LEVELS)).any()
        ):
            return name in _FLIPS
        if name in ("Resize", "RandomResizedCrop"):
            return filter_of(transform) == "bilinear" and transform.antialias is True
        return name in (*_FLIPS, "CenterCrop", "RandomCrop", "Pad")

    def _map_levels(self, transform: Any) -> None:
        if self._noisy and name_of(transform) != "ToPureTensor":
            raise refusal(transform, "comes after erasing with random values")
        table = self._table
        if table is None:
            from PIL import Image

            table = Image.frombytes("L", (_LEVELS + 1, 1), bytes([*range(_LEVELS), 0]))
            table = table if self._grey else table.convert("RGB")
        table = transform(table)
        if not isinstance(table, torch.Tensor):
            raise refusal(transform, "comes before the conversion to a tensor")
        if table.shape not in ((1, 1, _LEVELS + 1), (3, 1, _LEVELS + 1)):
            raise refusal(transform, "changes the shape")
        self._table = table

    def _erase(self, erasing: Any) -> None:
        if self._table is None or self._erasing:
            raise refusal(erasing, "is repeated, or comes before the conversion to a tensor")
        self._erasing = {"chance": erasing.p, "scale": erasing.scale, "ratio": erasing.ratio}
        self._noisy = erasing.value is None or isinstance(erasing.value, str)
        if not self._noisy:
            self._table[:, 0, -1] = torch.tensor(erasing.value, dtype=torch.float32)
        elif self._table.dtype != torch.float32:
            raise refusal(erasing, f"has random values of {self._table.dtype}")
