"""Makes each row's files from a folder of JPEGs: a few distinct ones, copied many times."""

import hashlib
import io
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import archives

CLASSES = 10


def encode(image: Image.Image, **options: Any) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", **options)
    return encoded.getvalue()


def thumbnail(path: Path) -> bytes:
    return encode(Image.open(path).convert("RGB").resize((64, 64)), quality=90)


def photograph(path: Path) -> bytes:
    # An enlargement alone would be smooth, and far quicker to decode than a camera's file.
    pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000)), np.int16)
    grain = np.random.default_rng(0).integers(-8, 9, (3000, 4000, 1), np.int16)
    return encode(Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)), quality=90)


def quality_100(path: Path) -> bytes:
    return encode(Image.open(path), quality=100, subsampling="keep")


def restarts(path: Path) -> bytes:
    return encode(Image.open(path), quality="keep", restart_marker_rows=1)


def progressive(path: Path) -> bytes:
    return encode(Image.open(path), quality="keep", progressive=True)


Recipe = Callable[[Path], bytes]

# For each dataset: its size as a share of the main one's, the number of sources that it uses, and
# the recipes that its files take in turn.
DATASETS: dict[str, tuple[float, int, list[Recipe]]] = {
    "source": (1, 1024, [Path.read_bytes]),
    "thumbnails": (1, 128, [thumbnail]),
    "photographs": (0.0128, 8, [photograph]),
    "mixed": (0.0256, 8, [thumbnail, photograph]),
    "quality-100": (0.25, 128, [quality_100]),
    "restarts": (0.25, 128, [restarts]),
    "progressive": (0.25, 128, [progressive, *[Path.read_bytes] * 9]),
}


def prepare(name: str, source: Path, scratch: Path, files: int) -> Path:
    """Returns the root of a dataset's class folders, and makes it unless an earlier run has."""
    share, distinct, recipes = DATASETS[name]
    jpegs = sorted(p for p in source.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    if not jpegs:
        raise SystemExit(f"there are no JPEG files in {source}")
    jpegs = jpegs[:: max(len(jpegs) // distinct, 1)][:distinct]
    count = max(round(files * share), len(recipes))
    root = scratch / f"{name}-{count}-{hashlib.sha256(repr(jpegs).encode()).hexdigest()[:8]}"
    if root.exists():
        return root

    partial = root.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for label in range(CLASSES):
        (partial / str(label)).mkdir(parents=True)
    plan = [
        (recipes[i % len(recipes)], jpegs[i // len(recipes) % len(jpegs)]) for i in range(count)
    ]
    with ThreadPoolExecutor() as pool:
        made = {(recipe, jpeg): pool.submit(recipe, jpeg) for recipe, jpeg in set(plan)}

        # Links would be quicker, but would keep the whole dataset in the processor's cache.
        def write(i: int) -> None:
            (partial / str(i % CLASSES) / f"{i}.jpg").write_bytes(made[plan[i]].result())

        list(pool.map(write, range(count)))
    return partial.rename(root)


def repack(root: Path, storage: str) -> Path:
    """Returns a folder with root's files in another format, made unless an earlier run has."""
    if storage == "files":
        return root
    folder = root.with_name(f"{root.name}-{storage}")
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        archives.WRITERS[storage](root, partial)
        partial.rename(folder)
    return folder
