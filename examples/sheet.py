"""What the augmentation examples share: their options, and a picture of a batch."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from godali import backend

COLUMNS = 4


def decoder_device() -> str:
    return "mixed" if backend.gpu_count() else "cpu"


def coco_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("images", help="the folder of the images")
    parser.add_argument("annotations", help="their JSON file, in COCO's format")
    parser.add_argument("--sheet", type=Path, default=Path("contact-sheet.jpg"))
    return parser.parse_args()


def samples(batch: Any) -> list[NDArray[Any]]:
    return [np.array(sample) for sample in batch.as_cpu()]


def save(path: Path, images: Sequence[NDArray[Any]], boxes: Sequence[NDArray[Any]] = ()) -> None:
    """Draws square HWC images of one size, with boxes as fractions: left, top, right, bottom."""
    side = len(images[0])
    sheet = Image.new("RGB", (COLUMNS * side, -(-len(images) // COLUMNS) * side))
    for i, pixels in enumerate(images):
        tile = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
        for box in boxes[i] if boxes else ():
            ImageDraw.Draw(tile).rectangle((box * side).tolist(), outline="yellow", width=2)
        sheet.paste(tile, (i % COLUMNS * side, i // COLUMNS * side))
    sheet.save(path)
    print(f"Wrote {path}")
