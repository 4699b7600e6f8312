"""Reductions, and the operators that adjust samples by their statistics."""

import numpy as np

from godali import types

from .harness import INTEGERS, Case, Each, exact, noise

# Long enough for several passes along an axis.
LARGE = {"H": (150, 300, 1), "W": (140, 3, 17000)}
AXES = [
    {},
    {"axes": [0, 1]},
    {"axes": -1},
    {"axes": [2, 0]},
    {"axes": 0},
    {"axes": 1},
    {"axes": []},
]
FLOATS = noise(dtype="float32", span=(-20, 100))
MEANS = Each([1.0, 50, 200])


def opencv_equalize(x):
    import cv2

    return cv2.equalizeHist(x)


def opencv_clahe(x, tiles_x=4, tiles_y=3, clip_limit=2.0):
    import cv2

    if x.ndim == 4:
        return np.stack([opencv_clahe(frame, tiles_x, tiles_y, clip_limit) for frame in x])
    channels = np.atleast_3d(x).transpose(2, 0, 1).copy()
    clahe = cv2.createCLAHE(clip_limit, (tiles_x, tiles_y))
    return np.dstack([clahe.apply(channel) for channel in channels]).reshape(x.shape)


def clahe(x, **grid):
    grid = {"tiles_x": 4, "tiles_y": 3, "clip_limit": 2.0} | grid
    return Case("clahe", x, luma_only=False, **grid).against(lambda x: opencv_clahe(x, **grid))


def near_opencv_in_lab(inputs, outputs):
    import cv2

    for x, output in zip(inputs, outputs, strict=True):
        lab = cv2.cvtColor(x, cv2.COLOR_RGB2Lab)
        lab[..., 0] = opencv_clahe(lab[..., 0])
        error = np.abs(output - cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).astype(float))
        assert error.mean() < 0.1 and np.quantile(error, 0.99) <= 1, (error.mean(), error.max())


CASES = [
    *exact(
        *(Case("reductions.sum", noise(**LARGE), **axes) for axes in AXES),
        *(Case("reductions.sum", noise(dtype=dtype), axes=1) for dtype in INTEGERS),
        *(
            Case(f"reductions.{name}", noise(dtype=dtype), axes=[0, 1])
            for name in ["min", "max"]
            for dtype in [*INTEGERS, "float32"]
        ),
        Case("reductions.sum", noise("FDHWC"), axes=[0, 2, 4]),
        Case("reductions.sum", noise(), axes=0, dtype=types.UINT8),
        Case("reductions.sum", noise(H=(0, 2, 0)), axes=[0, 2]),
        Case("reductions.min", noise(H=0), axes=0),
        Case("reductions.max", noise(dtype="float32", span=(-9, -1), **LARGE)),
        Case("reductions.sum", noise("")),
    ),
    *(
        Case(f"reductions.{name}", x, axis_names="HW", keep_dims=True)
        for name in ["min", "max", "sum", "mean", "mean_square", "rms"]
        for x in [noise(**LARGE), FLOATS]
    ),
    *(
        Case(f"reductions.{name}", noise(dtype=dtype, span=(0, 99)), axes=[1], dtype=types.FLOAT)
        for name in ["sum", "mean", "mean_square", "rms"]
        for dtype in ["int8", "uint32"]
    ),
    Case("reductions.mean", noise(dtype="int64", span=(2**61, 2**62))),
    Case("reductions.mean", noise(), dtype=types.UINT8)
    .against(lambda x: x.mean().round().astype("uint8"))
    .because("Only the result is converted to `dtype`"),
    Case("reductions.mean", noise(dtype="float64"), axes=0).against(lambda x: x.mean(0), "WC"),
    Case("reductions.max", noise(dtype="float16"), axes=1).against(lambda x: x.max(1)),
    Case("reductions.min", noise(dtype="bool"), axes=2).against(lambda x: x.min(2)),
    *(
        case
        for name in ["reductions.variance", "reductions.std_dev"]
        for case in [
            Case(name, noise(**LARGE), MEANS, axes=[0, 1], ddof=1),
            Case(name, FLOATS, Each([[[1.0, 5, 9]]]), axis_names="HW", keep_dims=True),
            Case(name, noise(dtype="int32"), 3.0),
            Case(name, noise(), noise("W", "float32"), axes=[0, 2]),
        ]
    ),
    Case("reductions.variance", noise(), MEANS, axes=0).fails('"mean" has the shape'),
    Case("reductions.sum", noise(), axes=3).fails("has the axis 3"),
    Case("reductions.sum", noise(), axes=0, axis_names="H").fails("together"),
    *exact(
        *(
            Case("experimental.equalize", x)
            for x in [
                noise(span=(40, 90), **LARGE),
                noise(span=(7, 7)),
                noise("HW", labelled=False),
                noise("CHW"),
                noise("FHWC", C=5),
                noise("FCHW"),
            ]
        )
    ),
    *exact(Case("equalize", noise("HW", span=(9, 99))).against(opencv_equalize)),
    Case("experimental.equalize", FLOATS).fails("must be uint8"),
    *(Case("normalize", FLOATS, **axes) for axes in AXES[:2] + AXES[3:-1]),
    *(
        Case("normalize", noise(dtype=t), axis_names="HW")
        for t in ["uint8", "int8", "int16", "uint32"]
    ),
    Case("normalize", noise(**LARGE), axes=[0, 1], batch=True, ddof=1),
    Case("normalize", noise("FHWC"), batch=True, mean=100.0, epsilon=50.0),
    Case("normalize", noise(), scale=60.0, shift=128.0, dtype=types.UINT8),
    Case("normalize", noise(span=(5, 5)), shift=2.0),
    Case("normalize", noise(H=1), axes=0, mean=3.0, ddof=1),
    Case("normalize", noise(), mean=3.0, stddev=-2.0),
    Case("normalize", noise(), stddev=2.0, epsilon=5.0),
    Case("normalize", noise(), mean=Each(1.0, 2.0, 3.0), stddev=Each(4.0, 5.0, 6.0)).against(
        lambda x, mean, stddev: (x - mean) / stddev
    ),
    Case("normalize", noise(), mean=noise(dtype="float32", H=1, C=1)),
    Case("normalize", noise(), stddev=Each([[[1.0, 5, 9]]]), axes=[0, 1]),
    Case("normalize", noise(), stddev=Each([[[1.0, 5, 9]]]), epsilon=3.0),
    Case("normalize", noise(), mean=MEANS).fails('"mean" has the shape'),
    Case("normalize", noise(), axes=0, batch=True).fails("equal extents"),
    clahe(noise(span=(40, 90), H=(60, 61, 300), W=(80, 80, 700))),
    clahe(noise("HW", H=64, W=50), tiles_x=5, tiles_y=8, clip_limit=40.0),
    clahe(noise("FHWC", C=2), clip_limit=0.0),
    clahe(noise(H=2, W=3)),
    Case("clahe", noise(C=1), tiles_x=4, tiles_y=3, clip_limit=2.0, bins=256).against(opencv_clahe),
    Case("clahe", noise(span=(20, 160), H=90, W=120), tiles_x=4, tiles_y=3, clip_limit=2.0)
    .satisfies(near_opencv_in_lab)
    .because("The way back from CIELAB is in floating point"),
    Case("clahe", noise(C=4), tiles_x=1, tiles_y=1, clip_limit=1.0).fails("1 channel or all 3"),
    Case("clahe", noise(), tiles_x=1, tiles_y=1, clip_limit=1.0, bins=64).fails(
        '"bins" must be 256'
    ),
]
