"""The random operators on boxes and masks draw as DALI's do, by two-sample tests."""

import numpy as np
import pytest

import godali
from conformance.segmentation import SCENE

COUNT = 1500
BOXES = np.float32([[0.1, 0.2, 0.5, 0.6], [0.3, 0.3, 0.9, 0.8], [0.7, 0.05, 0.8, 0.2]])
SOLIDS = np.float32([[0.1, 0.2, 0.3, 0.7, 0.8, 0.9]])
MASK = SCENE.samples[0]
SSD = {"scaling": [0.3, 1], "aspect_ratio": [0.5, 2], "thresholds": [0, 0.1, 0.3, 0.5, 0.7, 0.9]}


def window(boxes, **arguments):
    def draw(fn, constant):
        anchor, shape, kept = fn.random_bbox_crop(constant(boxes), **arguments)
        return anchor, shape, kept.shape()

    return draw


DRAWS = {
    "ssd": window(BOXES, **SSD, num_attempts=50),
    "one box is enough": window(BOXES, **SSD, all_boxes_above_threshold=False, num_attempts=3),
    "small windows": window(BOXES, scaling=[0.1, 0.3], aspect_ratio=[0.5, 2], num_attempts=5),
    "fixed ratio": window(BOXES, scaling=[0.2, 0.7], aspect_ratio=[2, 2], input_shape=[300, 200]),
    "larger than the image": window(BOXES, crop_shape=[20, 50], input_shape=[60, 40]),
    "volumes": window(SOLIDS, scaling=[0.3, 1], aspect_ratio=[1, 1, 0.5, 2, 0.5, 2]),
    "region": lambda fn, constant: [
        fn.roi_random_crop(roi_start=[1, 5], roi_end=[4, 20], crop_shape=[8, 6], in_shape=[30, 30])
    ],
    "crop": lambda fn, constant: fn.random_crop_generator(constant(np.int32([300, 400]))),
    "pixel": lambda fn, constant: [fn.segmentation.random_mask_pixel(constant(MASK), foreground=1)],
    "object": lambda fn, constant: fn.segmentation.random_object_bbox(
        constant(MASK), class_weights=[3, 1, 2], foreground_prob=0.8
    ),
    "any object": lambda fn, constant: fn.segmentation.random_object_bbox(
        constant(MASK), ignore_class=True, k_largest=3
    ),
}


def columns(library, draw):
    pipe = library.Pipeline(COUNT, 1, None, seed=3, prefetch_queue_depth=1)
    with pipe:
        pipe.set_outputs(*draw(library.fn, lambda one: library.types.Constant(one, device="cpu")))
    return np.hstack([output.as_array() for output in pipe.run()]).round(5).T


@pytest.mark.parametrize("name", DRAWS)
def test_distribution_is_dalis(name, dali):
    from scipy import stats

    ours, theirs = columns(godali, DRAWS[name]), columns(dali, DRAWS[name])
    assert len(np.unique(ours, axis=1).T) > 2
    for got, expected in zip(ours, theirs, strict=True):
        assert stats.ks_2samp(got, expected, method="asymp").pvalue > 1e-4
