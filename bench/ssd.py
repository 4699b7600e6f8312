"""The training pipeline of the SSD300 detector, which godali and DALI both build from here."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np

SIDE = 300
# For each feature map: its cells along a side, their distance in pixels, and its aspect ratios.
GRIDS = [
    (38, 8, [2]),
    (19, 16, [2, 3]),
    (10, 32, [2, 3]),
    (5, 64, [2, 3]),
    (3, 100, [2]),
    (1, 300, [2]),
]
ANCHOR_SIDES = [21, 45, 99, 153, 207, 261, 315]


def anchors() -> list[float]:
    """The left, top, right and bottom of all 8,732."""
    rows = []
    for (cells, step, ratios), (own, following) in zip(
        GRIDS, itertools.pairwise(ANCHOR_SIDES), strict=True
    ):
        sizes = [(float(own), float(own)), (math.sqrt(own * following),) * 2]
        for root in np.sqrt(ratios):
            sizes += [(own * root, own / root), (own / root, own * root)]
        centres = (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) * step
        for half in np.minimum(sizes, SIDE) / 2:
            rows.append(np.hstack([centres - half, centres + half]) / SIDE)
    return [float(edge) for edge in np.vstack(rows).ravel()]


def define(
    fn: Any, root: str, gpu: bool, decoding: dict[str, Any], normalising: dict[str, Any]
) -> tuple[Any, Any, Any]:
    jpegs, boxes, labels = fn.readers.coco(
        file_root=root,
        annotations_file=str(Path(root, "annotations.json")),
        ratio=True,
        ltrb=True,
        random_shuffle=True,
        name="Reader",
    )
    anchor, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        scaling=[0.3, 1.0],
        aspect_ratio=[0.5, 2.0],
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        num_attempts=50,
        bbox_layout="xyXY",
    )
    images = fn.decoders.image_slice(jpegs, anchor, shape, **decoding)
    images = fn.color_twist(
        fn.resize(images, resize_x=SIDE, resize_y=SIDE),
        brightness=fn.random.uniform(range=[0.875, 1.125]),
        contrast=fn.random.uniform(range=[0.5, 1.5]),
        saturation=fn.random.uniform(range=[0.5, 1.5]),
        hue=fn.random.uniform(range=[-18, 18]),
    )
    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mirror=mirror, **normalising)
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)
    if gpu:
        boxes, labels = boxes.gpu(), labels.gpu()
    boxes, labels = fn.box_encoder(boxes, labels, anchors=anchors(), criteria=0.5)
    return images, boxes, labels
