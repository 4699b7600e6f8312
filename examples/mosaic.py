"""YOLO's mosaic: parts of four images that meet at a random point, with their boxes."""

from typing import Any

import sheet

from godali import fn, pipeline_def, types

SIDE = 416


def quarter(batch: tuple[Any, ...], left: Any, top: Any, width: Any, height: Any) -> Any:
    """Cuts a part from another image of the batch, and moves its boxes to their place."""
    order = fn.batch_permutation()
    images, boxes, labels = (fn.permute_batch(part, indices=order) for part in batch)
    start, size, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        crop_shape=fn.stack(width, height),
        input_shape=(SIDE, SIDE),
        bbox_prune_threshold=0.25,
        total_num_attempts=20,
    )
    images = fn.slice(images, start, size, normalized_anchor=False, normalized_shape=False)
    boxes = boxes * fn.cat(size, size) + fn.stack(left, top, left, top)
    return images, boxes / SIDE, labels


@pipeline_def
def mosaics(folder: str, annotations: str) -> Any:
    jpegs, boxes, labels = fn.readers.coco(
        file_root=folder, annotations_file=annotations, ratio=True, ltrb=True, random_shuffle=True
    )
    images = fn.resize(fn.decoders.image(jpegs, device=sheet.decoder_device()), size=(SIDE, SIDE))
    x, y = (fn.random.uniform(range=(SIDE * 0.25, SIDE * 0.75), dtype=types.INT32) for _ in "xy")
    parts, boxes, labels = zip(
        *(
            quarter((images, boxes, labels), left, top, width, height)
            for top, height in ((0 * y, y), (y, SIDE - y))
            for left, width in ((0 * x, x), (x, SIDE - x))
        ),
        strict=True,
    )
    upper, lower = fn.cat(*parts[:2], axis=1), fn.cat(*parts[2:], axis=1)
    return fn.cat(upper, lower), fn.cat(*boxes), fn.cat(*labels)


def main() -> None:
    options = sheet.coco_options(__doc__)
    pipe = mosaics(options.images, options.annotations, batch_size=8)
    images, boxes, _ = map(sheet.samples, pipe.run())
    sheet.save(options.sheet, images, boxes)


if __name__ == "__main__":
    main()
