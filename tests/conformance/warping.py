"""Affine, perspective and free warps."""

import numpy as np

from godali import types

from .harness import Case, Each, exact, noise, per_frame

NEAREST = types.INTERP_NN
# Irregular numbers keep positions away from the edges of pixels, where rounding picks the nearest.
SKEW = [0.91731, 0.23117, -1.30713, -0.17393, 1.11371, 2.41937]
SKEWS = Each(*(np.float32(SKEW).reshape(2, 3) * scale for scale in (1, -0.713, 1.917)))
SKEW_3D = [0.913, 0.117, 0.213, -1.31, -0.171, 1.113, 0.071, 0.419, 0.031, -0.113, 0.871, 0.613]
ANGLES = Each(17.3, -118.1, 271.9)
VIDEO, VOLUME = noise("FHWC"), noise("DHWC")
SOURCES = [
    noise(),
    noise(H=70, W=45, C=1),
    noise(C=5, labelled=False),
    noise(dtype="int16", span=(-999, 999)),
    noise(dtype="int32", span=(-999, 999)),
    noise(dtype="float32", span=(1, 2)),
    VIDEO,
]

CASES = [
    *(Case("warp_affine", x, matrix=SKEW) for x in SOURCES),
    *exact(
        *(Case("warp_affine", x, matrix=SKEWS, interp_type=NEAREST, fill_value=7) for x in SOURCES)
    ),
    *exact(
        Case("warp_affine", noise(dtype="int32"), matrix=SKEW, interp_type=NEAREST, fill_value=-1)
    ),
    Case("warp_affine", noise(), SKEWS, inverse_map=False, fill_value=300.0, size=[40.4, 33.6]),
    Case(
        "warp_affine",
        noise(),
        matrix=SKEW,
        size=Each([5.0, 7], [1, 1], [64, 33]),
        dtype=types.UINT8,
    ),
    Case("warp_affine", noise(span=(99, 255)), matrix=SKEW, output_dtype=types.FLOAT),
    Case("warp_affine", noise(dtype="float32", span=(-9, 300)), matrix=SKEW, dtype=types.UINT8),
    Case("warp_affine", VIDEO, matrix=per_frame(-1, 2, 2, 3), fill_value=9),
    Case("warp_affine", VIDEO, per_frame(-1, 2, 2, 3)),
    Case("warp_affine", VOLUME, matrix=SKEW_3D, size=[6, 35, 9]),
    Case("warp_affine", VOLUME, matrix=SKEW_3D, interp_type=NEAREST, inverse_map=False),
    Case("warp_affine", noise("FDHWC"), matrix=per_frame(-1, 1, 3, 4), fill_value=50),
    Case("warp_affine", noise(H=0), matrix=SKEW, size=[2, 2], fill_value=3).against(
        lambda x: np.full((2, 2, 3), 3, "uint8")
    ),
    Case("warp_affine", noise(H=0), matrix=SKEW, size=[2, 2]).fails("input is empty"),
    Case("warp_affine", noise()).fails('"matrix" or else a second input'),
    Case("warp_affine", noise(), matrix=SKEW_3D).fails("2 rows of 3 numbers, not 12"),
    Case("warp_affine", noise(), matrix=[0] * 6, inverse_map=False).fails("no inverse"),
    Case("warp_affine", noise(), matrix=[np.nan] * 6).fails("must be finite"),
    Case("warp_affine", noise(), matrix=SKEW, size=[1e5, 1e5]).fails("too large"),
    Case("warp_affine", noise("FHWC", F=5), per_frame(0, 1, 2, 3)).fails(
        "3 values for the 5 frames"
    ),
    *(Case("rotate", x, angle=ANGLES) for x in SOURCES),
    *exact(Case("rotate", noise(), angle=Each(90.0, 180.0, -90.0))),
    Case("rotate", noise(), angle=Each(45.0, 0.0, -45.0), fill_value=0),
    Case("rotate", noise(), angle=ANGLES, keep_size=True, fill_value=128, interp_type=NEAREST),
    Case("rotate", noise(), angle=30.0, size=[20, 8], dtype=types.UINT8),
    Case("rotate", noise(dtype="float32"), angle=30.0, output_dtype=types.INT32),
    Case("rotate", VIDEO, angle=per_frame(-180, 180), fill_value=0),
    Case("rotate", VOLUME, angle=ANGLES, axis=[1, -2, 0.5], fill_value=0),
    Case("rotate", noise("FDHWC"), angle=per_frame(-180, 180), axis=per_frame(-1, 1, 3)),
    Case("rotate", VOLUME, angle=10.0).fails('"axis" must be 3 numbers'),
    Case("rotate", noise(), angle=1.0, interp_type=types.INTERP_GAUSSIAN).fails('"interp_type"'),
    Case("rotate", noise("CHW"), angle=1.0).fails("must be one of HWC"),
]
