"""Makes the inputs and targets of an SSD detector from COCO, and draws a batch."""

import itertools
from typing import Any

import numpy as np
import sheet

from godali import fn, pipeline_def

SIDE = 300
MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]


def grid_anchors() -> list[float]:
    """Three shapes around each cell of five grids. A model must list its own in its own order."""
    edges = []
    for cells, stretch in itertools.product((38, 19, 10, 5, 2), (1, 2**0.5, 2**-0.5)):
        for y, x in itertools.product(np.arange(cells) + 0.5, repeat=2):
            corners = x - stretch, y - 1 / stretch, x + stretch, y + 1 / stretch
            edges += [float(edge / cells) for edge in corners]
    return edges


@pipeline_def
def detection_batches(folder: str, annotations: str) -> Any:
    jpegs, boxes, labels = fn.readers.coco(
        file_root=folder, annotations_file=annotations, ratio=True, ltrb=True, random_shuffle=True
    )
    # The window is drawn from the boxes alone, so only that part of the image is decoded.
    start, size, boxes, labels = fn.random_bbox_crop(
        boxes, labels, scaling=(0.3, 1), aspect_ratio=(0.5, 2), thresholds=(0, 0.1, 0.3, 0.5)
    )
    images = fn.decoders.image_slice(jpegs, start, size, device=sheet.decoder_device())
    images = fn.resize(images, size=(SIDE, SIDE))
    images = fn.hsv(images, saturation=fn.random.uniform(range=(0.7, 1.3)))
    images = fn.brightness(images, brightness=fn.random.uniform(range=(0.9, 1.1)))

    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mean=MEAN, std=STD, mirror=mirror)
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)
    return images, *fn.box_encoder(boxes, labels, anchors=grid_anchors())


def main() -> None:
    options = sheet.coco_options(__doc__)
    pipe = detection_batches(options.images, options.annotations, batch_size=8)
    images, targets, labels = map(sheet.samples, pipe.run())
    objects = []
    for rows, classes in zip(targets, labels, strict=True):
        centres, sizes = np.hsplit(np.unique(rows[classes > 0], axis=0), 2)
        objects.append(np.hstack([centres - sizes / 2, centres + sizes / 2]))
    print(f"{np.count_nonzero(labels)} anchors have one of {sum(map(len, objects))} objects")
    sheet.save(options.sheet, [one.transpose(1, 2, 0) * STD + MEAN for one in images], objects)


if __name__ == "__main__":
    main()
