"""Brightness, contrast, hue, saturation and colour spaces."""

import itertools

import numpy as np

from godali import types

from .harness import Case, Each, noise, per_frame

FACTORS, ANGLES = Each(0.3, 1.0, 1.7), Each(-40.0, 0.0, 400.0)
VIDEO, FRAMES = noise("FHWC"), per_frame(0, 2)
SPACES = [types.RGB, types.BGR, types.YCbCr, types.GRAY]
SOURCES = [
    noise(),
    noise("DHWC"),
    noise(labelled=False),
    noise("FHWC", labelled=False),
    noise(dtype="int16"),
    noise(dtype="int32", span=(0, 1000)),
    noise(dtype="float32", span=(0, 1)),
]

CASES = [
    *(Case("brightness_contrast", x, brightness=FACTORS, contrast=0.8) for x in SOURCES),
    *(Case("color_twist", x, hue=ANGLES, saturation=0.7, contrast=FACTORS) for x in SOURCES),
    *(
        Case("brightness_contrast", noise(), brightness_shift=0.1, contrast_center=9.0, **arguments)
        for arguments in [{"contrast": 2.0, "dtype": types.FLOAT}, {"dtype": types.INT16}]
    ),
    Case("brightness_contrast", VIDEO, brightness=FRAMES, contrast=FACTORS, brightness_shift=-0.2),
    Case("brightness", noise(), brightness=1.3, brightness_shift=Each(0.1, -0.2, 0.0)),
    Case("brightness", VIDEO, brightness_shift=FRAMES, dtype=types.FLOAT),
    Case("brightness", noise("CHW"), brightness=2.0).against(
        lambda x: np.minimum(2.0 * x, 255).astype("uint8"), layout="CHW"
    ),
    Case("contrast", noise(), contrast=FACTORS, dtype=types.INT32),
    Case("contrast", VIDEO, contrast=FRAMES, contrast_center=per_frame(50, 200)),
    Case("hue", noise(H=100), hue=ANGLES),
    Case("hue", noise("FHWC", H=2, W=3), hue=per_frame(-90, 90), dtype=types.FLOAT),
    Case("saturation", noise(), saturation=FACTORS, dtype=types.INT16),
    Case("saturation", noise(dtype="float16"), saturation=0.0),
    Case("hsv", noise(dtype="float32"), hue=ANGLES, saturation=FACTORS, value=1.2),
    Case("hsv", VIDEO, hue=per_frame(0, 360), saturation=FRAMES, value=FRAMES, dtype=types.FLOAT),
    Case("color_twist", VIDEO, brightness=FRAMES, contrast=FRAMES, dtype=types.FLOAT),
    *(
        Case(
            "color_space_conversion",
            noise(C=1 + 2 * (a != types.GRAY)),
            image_type=a,
            output_type=b,
        )
        for a, b in itertools.permutations(SPACES, 2)
    ),
    Case("color_space_conversion", VIDEO, image_type=types.RGB, output_type=types.GRAY),
    Case("hue", noise(C=4)).fails("must have 3 channels"),
    Case("hue", noise("CHW")).fails("last dimension"),
    Case("hue", noise(), hue=float("nan")).fails('"hue" must be from'),
    Case("hue", noise(), hue=FRAMES).fails('"hue" has a value for each frame'),
    Case("hue", noise("FHWC", F=5), hue=FRAMES).fails("3 values for the 5 frames"),
    Case("hue", VIDEO, hue=Each([1.0, 2.0])).fails('"hue" must be a number'),
]
