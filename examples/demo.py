"""Runs the ImageNet training pipeline over photographs, and draws a sheet of its output."""

import argparse
import time
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from godali import GodaliError, backend, fn, pipeline_def, types

MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
SHEET_ROWS, SHEET_COLUMNS = 4, 8
# The photographs that scikit-image ships.
PHOTOGRAPHS = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]


@pipeline_def
def train(files: list[str], device: str) -> Any:
    jpegs, _ = fn.readers.file(files=files, random_shuffle=True)
    images = fn.decoders.image_random_crop(jpegs, device=device, output_type=types.RGB)
    images = fn.resize(images, resize_x=224, resize_y=224)
    return fn.crop_mirror_normalize(images, mean=MEAN, std=STD, mirror=fn.random.coin_flip())


def save_photographs(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in PHOTOGRAPHS:
        with (resources.files("skimage.data") / name).open("rb") as file:
            Image.open(file).convert("RGB").save((folder / name).with_suffix(".jpg"), quality=92)


def contact_sheet(batch: NDArray[np.float32]) -> Image.Image:
    images = batch[: SHEET_ROWS * SHEET_COLUMNS].transpose(0, 2, 3, 1) * STD + MEAN
    rows = [np.hstack(list(row)) for row in np.split(images, SHEET_ROWS)]
    return Image.fromarray(np.vstack(rows).round().clip(0, 255).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with JPEG files, at any depth")
    parser.add_argument("--batches", type=int, help="how many to run after the first")
    parser.add_argument("--sheet", type=Path, default=Path("contact-sheet.jpg"))
    arguments = parser.parse_args()

    folder = (arguments.data or Path("build/photographs")).expanduser()
    if not arguments.data:
        save_photographs(folder)
    files = sorted(
        str(path)
        for path in folder.rglob("*")
        # macOS leaves a "._" file of attributes beside each file that it copies.
        if path.suffix.lower() in (".jpg", ".jpeg") and not path.name.startswith("._")
    )
    if not files:
        parser.error(f"there are no JPEG files in {folder}")

    on_gpu = backend.gpu_count() > 0
    batch_size, batches = (256, 1000) if on_gpu else (32, 100)
    batches = arguments.batches or batches
    pipe = train(files, "mixed" if on_gpu else "cpu", batch_size=batch_size)
    (first,) = pipe.run()
    contact_sheet(np.asarray(first.as_cpu().as_tensor())).save(arguments.sheet)

    start = time.perf_counter()
    for _ in tqdm(range(batches), unit="img", unit_scale=batch_size):
        pipe.run()
    speed = batches * batch_size / (time.perf_counter() - start)
    print(
        f"{speed:,.0f} images a second on the {'GPU' if on_gpu else 'CPU'}, from {len(files)} files"
    )
    print(f"Wrote {arguments.sheet}")


if __name__ == "__main__":
    try:
        main()
    except GodaliError as error:
        raise SystemExit(str(error)) from None
