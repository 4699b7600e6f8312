"""Operators that cut, pad, flip, join or paste."""

import numpy as np

from godali import types

from .harness import Case, Each, exact, noise, per_frame

PAD, TRIM = {"out_of_bounds_policy": "pad"}, {"out_of_bounds_policy": "trim_to_shape"}
PLACES, SQUARES, BITS = Each(0.0, 0.4, 1.0), noise(H=12, W=16), Each(1, 0, 1)
TYPES = ["bool", "int16", "float16", "float32", "int64"]
PAIRS = Each([[1, 2], [3, 0]])


def moved_frames(frames, out_anchors):
    canvas = np.zeros((len(frames), 40, 40, 3), frames.dtype)
    for place, frame, ((y, x),) in zip(canvas, frames, out_anchors, strict=True):
        place[y : y + frame.shape[0], x : x + frame.shape[1]] = frame
    return canvas


CASES = exact(
    *(Case("crop", noise(dtype=dtype), crop=[7, 8]) for dtype in TYPES[1:]),
    *(Case("crop", noise(layout), crop=[5, 6]) for layout in ["CHW", "FHWC", "DHWC", "FCHW"]),
    Case("crop", noise(labelled=False), crop=Each([3.0, 4.0], [9.0, 9.0], [1.0, 1.0])),
    Case(
        "crop", noise(), crop_h=4, crop_w=7, crop_pos_x=PLACES, crop_pos_y=0.3, rounding="truncate"
    ),
    Case("crop", noise("DHWC"), crop_d=2, crop_h=4, crop_w=7, crop_pos_z=PLACES, dtype=types.FLOAT),
    Case("crop", noise(), crop=[16, 16], fill_values=[1, 2, 3], **PAD),
    Case("crop", noise("CHW"), crop=[16, 16], fill_values=[0.5, 1, 2], dtype=types.FLOAT, **PAD),
    Case("slice", noise(), Each([0.1, 0.2]), Each([0.5, 0.6])),
    Case(
        "slice",
        noise(),
        Each([1.0, 2.0]),
        Each([5.0, 6.0]),
        normalized_anchor=False,
        normalized_shape=False,
    ),
    Case("slice", noise(), start=[1, 2], end=Each([5, 6], [9, 2], [3, 3]), axis_names="HW"),
    Case(
        "slice",
        noise(),
        rel_start=[0.2],
        rel_end=[0.9],
        axes=Each([0], [1], [-2]),
        dtype=types.FLOAT16,
    ),
    Case(
        "slice",
        noise(),
        start=[-3, -1],
        shape=[30, 5],
        axes=[0, 2],
        fill_values=[1, 2, 3, 4, 5],
        **PAD,
    ),
    Case("slice", noise("W", "int64"), start=[100], shape=[3], axes=[0], fill_values=2.7, **PAD),
    Case(
        "slice",
        noise("FHWC"),
        rel_start=[0.5, 0.5],
        rel_shape=[0.8, 0.2],
        output_dtype=types.FLOAT,
        **TRIM,
    ),
    *(Case("flip", noise(C=channels), vertical=BITS) for channels in [1, 3, 4, 7, 16]),
    *(Case("flip", noise(dtype=dtype), horizontal=BITS) for dtype in ["int16", "float32", "int64"]),
    Case("flip", noise(dtype="float16")).against(lambda x: x[:, ::-1]),
    *(Case("flip", noise(layout), depthwise=BITS) for layout in ["DHWC", "CDHW", "FDHWC", "FCHW"]),
    Case("flip", noise("FHWC", labelled=False), vertical=1, depthwise=1),
    Case("flip", noise(H=(0, 90, 1), W=200), horizontal=0, vertical=1),
    *(Case("pad", noise(dtype=dtype), fill_value=1.0) for dtype in TYPES),
    Case("pad", noise(), axes=[1], shape=[20], fill_value=Each(1.0, 2.7, 255.0)),
    Case("pad", noise(), axis_names="WH", align=[4, 5], shape=[1, -1]),
    Case(
        "pad",
        noise(),
        axes=Each([0], [-2], [2]),
        align=Each([4], [3], [2]),
        shape=Each([1], [40], [-1]),
    ),
    Case("pad", noise("NC", "float32", N=(0, 5, 2)), axes=[0], align=[8], fill_value=-1.0),
    *(Case("transpose", noise(dtype=dtype), perm=[2, 0, 1]) for dtype in TYPES),
    Case("transpose", noise("FDHWC")),
    Case(
        "transpose", noise("ABCDEFGH", A=2, B=2, D=2, E=2, G=2, H=3), perm=[1, 3, 5, 7, 0, 2, 4, 6]
    ),
    Case("transpose", noise("CHW"), perm=[1, 2, 0], transpose_layout=False),
    Case("transpose", noise(labelled=False), perm=[1, 0, 2], output_layout="ABC"),
    Case("cat", noise(), noise(H=3), noise(H=0)),
    Case("cat", noise(dtype="float32"), noise(dtype="float32", C=1, labelled=False), axis=-1),
    Case("cat", noise(), noise(W=5), axis_name="W"),
    Case("stack", noise(), noise(seed=1)),
    Case("stack", *(noise("HW", "int16", seed=n) for n in range(5)), axis=2, axis_name="C"),
    Case("stack", Each(1, 2, 3), Each(4, 5, 6)),
    Case("sequence_rearrange", noise("FHWC"), new_order=[1, 1, 0]),
    Case("sequence_rearrange", noise("FW", "float32"), new_order=Each([2], [0, 1, 0], [3, 2])),
    Case("paste", noise(), ratio=2.0, fill_value=[1, 2, 3]),
    Case("paste", noise(), ratio=Each(1.0, 1.3, 2.7), paste_x=PLACES, paste_y=0.9, fill_value=7),
    Case(
        "paste",
        noise(C=1),
        ratio=1.1,
        min_canvas_size=Each(20.0, 0.0, 33.0),
        n_channels=1,
        fill_value=[9],
    ),
    Case("multi_paste", SQUARES, in_ids=Each([1], [2], [2]), dtype=types.FLOAT),
    Case("multi_paste", noise(), noise(seed=1), output_size=[40, 40], out_anchors=PAIRS),
    Case(
        "multi_paste",
        noise(),
        in_ids=Each([0, 1], [2, 2], [1, 0]),
        output_size=Each([20, 20], [9, 9], [30, 12]),
        in_anchors=PAIRS,
        shapes=Each([[4, 5], [5, 6]]),
        out_anchors=Each([[2, 2], [0, 1]]),
    ),
    Case(
        "multi_paste",
        SQUARES,
        noise(H=12, W=16, seed=1),
        in_anchors_rel=Each([[0.1, 0.3], [0.4, 0.0]]),
        shapes_rel=Each([[0.55, 0.4], [0.3, 0.3]]),
        out_anchors_rel=Each([[0.0, 0.3], [0.3, 0.6]]),
    ),
    Case("multi_paste", SQUARES, out_anchors=Each([[5, 5]])).against(
        lambda x, **_: np.pad(x[:-5, :-5], [(5, 0), (5, 0), (0, 0)])
    ),
    Case(
        "multi_paste",
        noise("FHWC"),
        output_size=[40, 40],
        out_anchors=per_frame(0, 9, 1, 2, dtype="int32"),
    ).against(moved_frames, layout="FHWC"),
    Case("paste", noise(dtype="float32", H=2, W=2), ratio=2.0, fill_value=7).against(
        lambda x: np.pad(x, [(1, 1), (1, 1), (0, 0)], constant_values=7)
    ),
) + [
    Case("crop", noise(dtype="float32"), crop=[16, 16], output_dtype=types.UINT8, **TRIM),
    Case("crop", noise(), crop=[16, 16]).fails("out of bounds"),
    Case("crop", noise(), crop=[16, 16], fill_values=[1, 2], **PAD).fails(
        "2 numbers for 3 channels"
    ),
    Case("slice", noise(), start=[0, 0], shape=[2**39, 2**39], **PAD).fails("too large"),
    Case("pad", noise(), align=[0]).fails('"align"'),
    Case("transpose", noise(), perm=[0, 0, 1]).fails('"perm"'),
    Case("transpose", Each(np.zeros([1] * 9))).fails("the most is 8"),
    Case("cat", noise(), noise(W=2)).fails("does not match"),
    Case("stack", noise(), noise(H=2)).fails("does not match"),
    Case("cat", noise(), noise(dtype="int8")).fails("input 1 is int8"),
    Case("sequence_rearrange", noise("FHWC"), new_order=[2]).fails("has 2 frames"),
    Case("paste", noise(), ratio=0.5, fill_value=0).fails('"ratio"'),
    Case("multi_paste", SQUARES, in_ids=[3]).fails('"in_ids"'),
    Case("multi_paste", SQUARES, shapes=[13, 1]).fails("reaches outside"),
]
