"""Two independent augmentations of each image, as self-supervised methods like SimCLR train on."""

import argparse
from pathlib import Path
from typing import Any

import sheet

from godali import fn, pipeline_def, types

SIDE = 224


def chance(probability: float) -> Any:
    return fn.random.coin_flip(probability=probability, dtype=types.BOOL)


def view(images: Any) -> Any:
    images = fn.random_resized_crop(images, size=(SIDE, SIDE), random_area=(0.2, 1))
    images = fn.flip(images, horizontal=fn.random.coin_flip())
    # Each sample takes its own way through these.
    if chance(0.8):
        images = fn.color_twist(
            images,
            brightness=fn.random.uniform(range=(0.6, 1.4)),
            contrast=fn.random.uniform(range=(0.6, 1.4)),
            saturation=fn.random.uniform(range=(0.6, 1.4)),
            hue=fn.random.uniform(range=(-36, 36)),
        )
    if chance(0.2):
        images = fn.saturation(images, saturation=0)
    if chance(0.5):
        images = fn.gaussian_blur(images, sigma=fn.random.uniform(range=(0.1, 2)))
    return images


@pipeline_def(enable_conditionals=True)
def pairs(root: str) -> Any:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
    images = fn.decoders.image(jpegs, device=sheet.decoder_device())
    return view(images), view(images), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", help="a folder with folders of JPEG files")
    parser.add_argument("--sheet", type=Path, default=Path("contact-sheet.jpg"))
    options = parser.parse_args()
    first, second, _ = map(sheet.samples, pairs(options.root, batch_size=8).run())
    sheet.save(options.sheet, [one for pair in zip(first, second, strict=True) for one in pair])


if __name__ == "__main__":
    main()
