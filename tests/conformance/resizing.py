"""The operators that build on resize."""

import numpy as np

from godali import types

from .harness import Case, Each, noise

CUBIC, LANCZOS = types.INTERP_CUBIC, types.INTERP_LANCZOS3
REGION = {"roi_start": [0.1, 0.8], "roi_end": [0.9, 0.2], "roi_relative": True}


FLOATS = noise(dtype="float32", span=(100, 200))
RAMP = Each(np.arange(4, dtype="float32"))


def stretched_ramp(_, alignment):
    centres = (np.arange(7) + 0.5) / 1.7 + alignment * (4 - 7 / 1.7)
    return np.clip(centres - 0.5, 0, 3).astype("float32")


def cropped(*inputs, **arguments):
    return Case("resize_crop_mirror", *inputs or [noise()], **arguments)


def resized(*inputs, **arguments):
    case = Case("experimental.tensor_resize", *inputs or [noise()], **arguments)
    return case.singly().because("Every sample gets its own size")


CASES = [
    cropped(resize_shorter=16, crop=[12, 14], mirror=Each(0, 1, 2)),
    cropped(resize_longer=40, crop_h=5, crop_w=6, crop_pos_x=Each(0.0, 0.3, 1.0), crop_pos_y=0.8),
    cropped(size=[20, 21], crop=[7, 8], rounding="truncate", interp_type=CUBIC, dtype=types.FLOAT),
    cropped(size=[8, 8], crop=[12, 6], antialias=False, mirror=3),
    cropped(
        resize_x=30.5, subpixel_scale=False, max_size=[25], min_filter=CUBIC, mag_filter=LANCZOS
    ),
    cropped(noise("FHWC"), resize_y=20, mode="stretch", crop=[9, 9], **REGION),
    cropped(
        noise("DHWC"),
        resize_z=8,
        resize_x=12,
        resize_y=12,
        crop_d=3,
        crop_h=5,
        crop_w=7,
        crop_pos_z=0.2,
        mirror=Each(4, 7, 2),
    ),
    resized(sizes=[20, 7, 3]),
    resized(FLOATS, sizes=[5, 20, 6], interp_type=CUBIC),
    resized(FLOATS, scales=Each([1.7], [0.45], [2.0]), axes=[-2]),
    resized(RAMP, scales=[1.7], alignment=Each([0.0], [1.0], [0.3]))
    .against(stretched_ramp)
    .because("`alignment` counts on every axis"),
    resized(FLOATS, scales=[0.7, 1.3], axis_names="WH", size_rounding="ceil", antialias=False),
    resized(
        sizes=[6.8], axes=[0], size_rounding="truncate", subpixel_scale=False, dtype=types.FLOAT
    ),
    resized(noise("W", "int16"), scales=[2.0], mag_filter=LANCZOS),
    resized(noise("FDHWC"), sizes=[3, 7, 7], axis_names="DHW", min_filter=CUBIC),
    resized(noise("HW"), sizes=[20, 20], mode="not_smaller", max_size=[40]),
    resized(noise("CHW"), sizes=[11, 12], axes=[1, 2], **REGION),
    resized(noise("HW"), scales=[2.0, 2.0], **REGION),
    resized(noise("FDHWC"), sizes=[9, 9], axis_names="FW").fails("three neighbouring"),
    resized(sizes=[1, 2]).fails('"sizes" has 2 numbers for 3 axes'),
    cropped(noise("FHWC"), size=9, crop=[1, 5, 5]).fails("not volumes"),
]
