"""Masks and polygons. tests/test_box_draws.py has their distributions."""

import numpy as np

from .harness import Case, Each, noise

POLYGONS = Each([[0, 0, 3], [4, 3, 7], [2, 7, 10]])
IDS = Each([2, 0], [4], np.zeros(0, "int32"))


def painted(shape, dtype, *objects):
    mask = np.zeros(shape, dtype)
    for label, where in objects:
        mask[where] = label
    return Each(mask)


# Label 1 is a hook and a pixel that touches only its corner. Label 2 lies against the hook.
SCENE = painted(
    (12, 14),
    "uint8",
    (1, np.s_[1:6, 8]),
    (1, np.s_[5, 2:9]),
    (1, np.s_[3:6, 2]),
    (1, np.s_[6, 9]),
    (2, np.s_[6:8, 0:9]),
    (3, np.s_[9:12, 11:14]),
)
SPECK = painted((5, 6, 7), "int16", (-3, np.s_[1, 2, 3]), (9, np.s_[4, 0, 6]))


def largest_object(mask):
    from scipy import ndimage

    boxes = [
        box
        for label in np.unique(mask[mask != 0])
        for box in ndimage.find_objects(ndimage.label(mask == label)[0])
    ]
    volumes = [mask[box].size for box in boxes]
    return {
        (*(side.start for side in box), *(side.stop for side in box))
        for box, volume in zip(boxes, volumes, strict=True)
        if volume == max(volumes)
    }


def among_largest(masks, boxes):
    assert all(tuple(box) in largest_object(mask) for mask, box in zip(masks, boxes, strict=True))


def inside(masks, pixels):
    for mask, pixel in zip(masks, pixels, strict=True):
        assert pixel.dtype == np.int64 and ((pixel >= 0) & (pixel < mask.shape)).all()


def pick(mask, **arguments):
    return Case("segmentation.random_object_bbox", mask, **arguments)


CASES = [
    Case("segmentation.select_masks", IDS, POLYGONS, noise("NC", "float32", N=10, C=2)),
    Case("segmentation.select_masks", IDS, POLYGONS, noise("NC", N=12), reindex_masks=True),
    Case(
        "segmentation.select_masks",
        Each([1]),
        Each([[1, 0, 3], [0, 3, 6], [1, 6, 9]]),
        noise("NC", N=9),
    )
    .against(lambda _, __, xy: (np.int32([[1, 0, 3], [1, 3, 6]]), xy[[0, 1, 2, 6, 7, 8]]))
    .because("All polygons of a mask are kept"),
    Case("segmentation.select_masks", Each([7]), POLYGONS, noise("NC", N=10)).fails("no polygon"),
    Case("segmentation.select_masks", IDS, POLYGONS, noise("NC", N=5)).fails("within the 5"),
    Case("segmentation.random_mask_pixel", SPECK, foreground=1),
    Case("segmentation.random_mask_pixel", SPECK, foreground=Each(1), value=Each(-3, 9, -3)),
    Case("segmentation.random_mask_pixel", Each([0.2, 0.9, 0.5]), foreground=1, threshold=0.5),
    Case("segmentation.random_mask_pixel", noise("DHW"), seed=1).satisfies(inside),
    Case("segmentation.random_mask_pixel", SCENE, foreground=1, value=77).satisfies(inside),
    Case("segmentation.random_mask_pixel", noise("HW", H=0)).fails("no pixel"),
    pick(SCENE, classes=Each([1], [2], [5]), k_largest=1, output_class=True, cache_objects=True),
    pick(SCENE, class_weights=Each([0.0, 1, 0], [0.0, 0, 2], [0.0, 0, 0]), format="start_end"),
    pick(SCENE, class_weights=[1, 0, 0], background=2, k_largest=1, output_class=True),
    pick(SCENE, classes=[0, 8], class_weights=[0, 1], output_class=True, format="box"),
    pick(SCENE, threshold=Each([4, 4], [1, 8], [9, 9]), output_class=True),
    pick(SCENE, foreground_prob=Each(0.0), background=Each(7), output_class=True, seed=1),
    pick(SCENE, ignore_class=True, k_largest=1),
    pick(SPECK, classes=[-3]),
    pick(painted(9, bool, (True, np.s_[2:5]))),
    *(
        pick(noise(layout, span=(0, 3)), ignore_class=True, k_largest=1, format="box").satisfies(
            among_largest
        )
        for layout in ("HW", "DHW", "FDHW")
    ),
    pick(SCENE, classes=[0, 1], background=0).fails("the background's label"),
    pick(noise("HW", "float32")).fails("must be integers"),
]
