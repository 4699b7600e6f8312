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
    Case("experimental.equalize", FLOATS).fails("must be uint8"),
]
