"""Describes a folder of JPEGs in COCO's format, with generated boxes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

# COCO has about 7 objects in an image, with few in most and dozens in some.
MEAN_OBJECTS, CATEGORIES = 7, 80


def write_coco(root: Path, folder: Path) -> None:
    random = np.random.default_rng(0)
    images: list[dict[str, Any]] = []
    objects: list[dict[str, Any]] = []
    for number, path in enumerate(sorted(root.glob("*/*.jpg"))):
        with Image.open(path) as image:
            width, height = image.size
        name = f"../{path.relative_to(root.parent)}"
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for _ in range(random.geometric(1 / MEAN_OBJECTS)):
            size = 0.9 * 0.05 ** random.random() * random.uniform(0.5, 1, 2)
            box = np.hstack([random.uniform(0, 1 - size), size]) * ([width, height] * 2)
            objects.append(
                {
                    "id": len(objects),
                    "image_id": number,
                    "category_id": int(random.integers(CATEGORIES)) + 1,
                    "bbox": box.round(2).tolist(),
                }
            )
    categories = [{"id": n + 1, "name": str(n + 1)} for n in range(CATEGORIES)]
    content = {"images": images, "annotations": objects, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(content))
