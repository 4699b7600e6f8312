"""Casts, tables, linear maps and constants."""

import numpy as np

from godali import types

from .harness import NUMBERS, Case, Each, exact, noise, per_frame

TYPES = [*NUMBERS, "float16", "bool"]
HALVES = [0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 254.5, 300, -300, 7e4, 1e10, -1e10, 1e30, -1e30]
POINTS = noise("NC", "float32", C=2)


def to_every_type(lib, x):
    return [lib.fn.cast(x, dtype=lib.types.to_dali_type(np.dtype(name))) for name in TYPES]


def saturated(x):
    def convert(name):
        if np.dtype(name).kind == "f":
            with np.errstate(over="ignore"):
                return x.astype(name)
        whole = [int(abs(v) + 0.5) * (1 if v > 0 else -1) if v == v else 0 for v in x.tolist()]
        if name == "bool":
            return np.array([v != 0 for v in whole])
        limits = np.iinfo(name)
        return np.array([min(max(v, limits.min), limits.max) for v in whole], name)

    return tuple(map(convert, TYPES))


CASES = exact(
    *(
        Case("cast", noise("W", dtype, (0, 2000) if "int16" in dtype else None)).written(
            to_every_type
        )
        for dtype in TYPES
    ),
    Case("cast", Each([2049, 2051, -2049], dtype="int16"))
    .written(to_every_type)
    .against(saturated)
    .because("A tie between two float16 values goes to the even one"),
    *(
        Case("cast", Each([*HALVES, np.nan], dtype=dtype)).written(to_every_type).against(saturated)
        for dtype in ["float32", "float64"]
    ),
    Case("cast", noise(H=200), dtype=types.FLOAT),
    Case("cast_like", noise(dtype="float32"), noise("W", "int8")),
    *(Case("copy", noise(dtype=dtype)) for dtype in TYPES),
    Case("lookup_table", noise(span=(0, 9)), keys=[1, 7, 3, 7], values=[0.5, 2, -3, 4]),
    Case("lookup_table", noise("W", "int64", (-3, 3)), keys=[0], values=[9.0], default_value=-1.0),
    Case("lookup_table", noise("W", "int8", (-3, 3)), keys=[2], values=[-2.7], dtype=types.INT16),
    Case("lookup_table", Each([65535, 65536]), keys=[65535], values=[1], output_dtype=types.UINT8),
    Case("one_hot", Each(1, 4, 7), num_classes=5),
    Case("one_hot", Each([1], [0], [-1]), num_classes=3, axis_name="O", dtype=types.UINT8),
    Case("one_hot", noise("HW", span=(0, 3)), num_classes=4, axis=0, axis_name="C"),
    Case(
        "one_hot", noise("HW", "float32", (0, 3)), num_classes=3, axis=1, on_value=2, off_value=-1
    ),
    Case("one_hot", noise("HW", "int64", (0, 3)), num_classes=4, on_value=2.7, dtype=types.INT32),
    *(
        case
        for name in ["zeros", "ones"]
        for case in [
            Case(name),
            Case(name, shape=[2, 3], dtype=types.FLOAT16),
            Case(name, shape=Each([1, 2], [0, 3], [4, 4]), dtype=types.FLOAT64),
            Case(f"{name}_like", noise()),
            Case(f"{name}_like", noise(), dtype=types.BOOL),
        ]
    ),
    Case("full", Each(1.5, 2.5, 3.5), shape=[2, 2]),
    Case("full", noise("C"), shape=Each([1, 3], [5, 3], [2, 3])),
    Case("full_like", noise(), Each([1.5, 2, 300])),
) + [
    Case("coord_transform", POINTS),
    Case("coord_transform", POINTS, M=[0, -1, 1, 0.5], T=[1, 2]),
    Case("coord_transform", POINTS, M=2.0, T=1.0),
    Case("coord_transform", POINTS, MT=[1, 2, 3, 4, 5, 6, 7, 8, 9]),
    Case("coord_transform", POINTS, MT=Each(2.0, 3.0, 4.0))
    .against(lambda x, MT: MT * x)
    .because("A per-sample scalar `MT` scales the points"),
    Case("coord_transform", noise(), M=noise("NC", "float32", (0, 1), N=1), dtype=types.UINT8),
    Case("coord_transform", noise("C", "int32", (-9, 9)), T=noise("C", "float32")).against(
        lambda x, T: x.astype("float32") + T
    ),
    Case("coord_transform", noise("FNC"), M=per_frame(-1, 1, 2, 3), T=per_frame(0, 9, 2)),
    Case("coord_transform", noise("FNC"), MT=per_frame(-1, 1, 3, 4)),
    Case("coord_transform", POINTS, M=[1, 2, 3]).fails('"M" has 3 numbers'),
    Case("coord_transform", POINTS, T=[1, 2, 3]).fails('"T" has 3 numbers'),
    Case("lookup_table", noise(), keys=[70000], values=[1]).fails('"keys" must be from 0'),
    Case("lookup_table", POINTS).fails("must be integers"),
    Case("one_hot", noise(), num_classes=2, axis=9).fails('"axis"'),
    Case("zeros", shape=[2**31, 2**31]).fails("too large"),
    Case("zeros", shape=[-1]).fails('"shape"'),
    Case("full", noise("C"), shape=[1]).fails("do not broadcast"),
]
