"""Operators that only describe samples anew."""

from godali import types

from .harness import Case, Each, exact, noise, per_frame

EVEN = noise(H=(4, 8, 2), W=6, C=4)

CASES = exact(
    *(
        case
        for name in ["reshape", "reinterpret"]
        for case in [
            Case(name, EVEN, shape=[-1, 4]),
            Case(name, EVEN, shape=Each([2, -1, 2], [1, 1, -1], [2, 6, 4])),
            Case(name, EVEN, Each([-1]), layout="N"),
            Case(name, EVEN, layout="ABC"),
            Case(name, EVEN, rel_shape=[0.5, 2, 1]),
            Case(name, EVEN, rel_shape=Each([1.0, 1.0, 0.5, -1.0])),
            Case(name, noise(C=1), src_dims=[-1, 1, 0]),
            Case(name, EVEN, src_dims=[1, 0, -1], rel_shape=[2, -1, 2]),
        ]
    ),
    Case("reshape", noise(H=1, W=1, C=1), Each([], dtype="int32")),
    Case("reshape", noise(H=(0, 2, 0)), shape=[-1, 3]),
    Case("reinterpret", EVEN, dtype=types.INT32),
    Case("reinterpret", noise(dtype="float32"), dtype=types.UINT8),
    Case("reinterpret", EVEN, dtype=types.INT16, shape=[-1, 6]),
    Case("reinterpret", noise("FW", F=(1, 3, 1), W=(1, 5, 9))).written(
        lambda lib, x: (
            lib.fn.reinterpret(lib.fn.pad(x, axes=[1], align=[2]), dtype=lib.types.INT16) + 1
        )
    ),
    Case("expand_dims", noise(), axes=[0]),
    Case("expand_dims", noise("HW"), axes=[3, 0], new_axis_names="CF"),
    Case("expand_dims", Each(1, 2, 3), axes=[0], new_axis_names="N"),
    Case("squeeze", noise(H=1, C=1), axes=[2, 0]),
    Case("squeeze", noise(C=1), axis_names="C"),
    Case("squeeze", noise(H=0), axes=[2]),
    Case("squeeze", noise(C=1), axes=[-1])
    .against(lambda x: x[..., 0], layout="HW")
    .because("A negative axis counts from the last"),
    Case("per_frame", noise("FHWC")),
    Case("per_frame", noise(labelled=False)),
    Case("per_frame", noise(), replace=True),
    Case("per_frame", noise("FHWC"), Each(*per_frame(0, 1).samples)).written(
        lambda lib, x, b: lib.fn.brightness(x, brightness=lib.fn.per_frame(b > 0.5) * 1.0)
    ),
    Case("element_extract", noise("FHWC"), element_map=[1, 0, 1]),
    Case("element_extract", noise("FW", "float64", labelled=False), element_map=1),
    Case("permute_batch", noise(), indices=[2, 0, 2]),
    Case("permute_batch", noise(dtype="float32"), indices=Each(1, 2, 0)),
    Case("shapes", noise("FHWC")),
    Case("shapes", noise(""), dtype=types.INT32),
    Case("shapes", noise(), type=types.FLOAT),
) + [
    Case("reshape", EVEN, shape=[5, -1]).fails("do not fit"),
    Case("reshape", EVEN, shape=[-1, -1]).fails("not a possible shape"),
    Case("reshape", EVEN, rel_shape=[float("nan")]).fails("not a possible shape"),
    Case("reshape", EVEN, src_dims=[7]).fails("dimension 7"),
    Case("reshape", EVEN, layout="AB").fails('"layout"'),
    Case("reinterpret", noise(), dtype=types.INT32).fails("do not fit"),
    Case("expand_dims", noise(), axes=[5]).fails('"axes"'),
    Case("squeeze", noise(), axes=[2]).fails("not all of extent 1"),
    Case("per_frame", noise()).fails('"replace"'),
    Case("element_extract", noise("FHWC"), element_map=[2]).fails("has 2 frames"),
    Case("element_extract", noise(), element_map=[0]).fails("must be sequences"),
    Case("permute_batch", noise(), indices=[0, 1]).fails("each of the 3 samples"),
    Case("permute_batch", noise(), indices=[0, 1, 3]).fails('"indices"'),
]
