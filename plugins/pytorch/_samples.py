"""A dataset's samples on their way to the pipeline, and through Python where they cannot go."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils.data import Subset, get_worker_info

from godali.plugin.pytorch._steps import Untranslatable

Collate = Callable[[Any], Any]
_FOLDERS = "torchvision.datasets.folder"


def image_of(sample: Any) -> Any:
    if isinstance(sample, tuple | list):
        return sample[0]
    return sample.get("image", sample) if isinstance(sample, Mapping) else sample


def with_image(sample: Any, image: Any) -> Any:
    if isinstance(sample, tuple | list):
        return getattr(sample, "_make", type(sample))([image, *sample[1:]])
    if isinstance(sample, Mapping) and "image" in sample:
        return {**sample, "image": image}
    return image


def _is_path(image: Any) -> bool:
    return isinstance(image, str | os.PathLike)


def _encoded(image: Any) -> bytes | None:
    if isinstance(image, torch.Tensor) and image.dtype == torch.uint8 and image.ndim == 1:
        image = image.numpy()
    array = isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim == 1
    return bytes(image) if array or isinstance(image, bytes | bytearray | memoryview) else None


def transformed(sample: Any, transforms: Sequence[Any]) -> Any:
    """Decodes a sample's image with Pillow, if it is a file, and transforms it."""
    image = image_of(sample)
    if (encoded := _encoded(image)) is not None or _is_path(image):
        from PIL import Image

        with Image.open(image if encoded is None else io.BytesIO(encoded)) as file:
            image = file.convert("RGB")
    for transform in transforms:
        image = transform(image)
    return with_image(sample, image)


@dataclass
class InPython:
    """A collate_fn that first applies the DataLoader's `transform`."""

    transforms: Sequence[Any]
    collate: Collate
    batched: bool = True

    def __call__(self, samples: Any) -> Any:
        if not self.batched:
            return self.collate(transformed(samples, self.transforms))
        return self.collate([transformed(sample, self.transforms) for sample in samples])


@dataclass
class Files:
    """A batch of paths or of encoded images, and its samples with 0 in their place."""

    are_paths: bool
    # From a worker they come joined, as a tensor travels in shared memory and not through a pipe.
    data: list[bytes] | torch.Tensor
    lengths: list[int]
    samples: list[Any]

    def whole_samples(self) -> list[Any]:
        files: Any = self.data
        files = files if isinstance(files, list) else files.split(self.lengths)
        return list(
            map(with_image, self.samples, map(os.fsdecode, files) if self.are_paths else files)
        )


@dataclass
class Finished:
    """A batch that Python has made, and why."""

    batch: Any
    cause: str


def files_or_finished(in_python: InPython, samples: list[Any]) -> Files | Finished:
    images = list(map(image_of, samples))
    are_paths = all(map(_is_path, images))
    data: Any = list(map(os.fsencode if are_paths else _encoded, images))
    if None in data:
        kinds = " and ".join(sorted({type(image).__name__ for image in images}))
        return Finished(
            in_python(samples), f"the dataset gives {kinds}, not all paths or all bytes"
        )
    lengths = list(map(len, data))
    if not are_paths and get_worker_info() and sum(lengths):
        data = torch.frombuffer(bytearray().join(data), dtype=torch.uint8)
    return Files(are_paths, data, lengths, [with_image(sample, 0) for sample in samples])


def _is_torchvisions(function: Any, *names: str) -> bool:
    return getattr(function, "__module__", "") == _FOLDERS and function.__qualname__ in names


class Folder:
    """The files of an ImageFolder, or of a Subset of one."""

    def __init__(self, dataset: Any) -> None:
        self._subsets = []
        while type(dataset) is Subset:
            self._subsets.append(dataset.indices)
            dataset = dataset.dataset
        name, get = type(dataset).__name__, getattr(type(dataset), "__getitem__", None)
        if not _is_torchvisions(get, "DatasetFolder.__getitem__") or hasattr(
            dataset, "__getitems__"
        ):
            raise Untranslatable(
                f"the dataset {name} is no plain ImageFolder: let it return bytes or paths, and "
                "pass transform= to the DataLoader"
            )
        if not _is_torchvisions(dataset.loader, "default_loader", "pil_loader"):
            raise Untranslatable(f"the dataset {name} has a loader of its own")
        self._dataset = dataset
        self.transforms = [] if dataset.transform is None else [dataset.transform]

    def files(self, indices: Sequence[int]) -> Files:
        for subset in self._subsets:
            indices = list(map(subset.__getitem__, indices))
        chosen = list(map(self._dataset.samples.__getitem__, indices))
        paths, relabel = [os.fsencode(path) for path, _ in chosen], self._dataset.target_transform
        samples = [(0, label if relabel is None else relabel(label)) for _, label in chosen]
        return Files(True, paths, list(map(len, paths)), samples)
