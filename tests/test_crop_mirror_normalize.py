"""crop_mirror_normalize against DALI on the CPU and NumPy, and the GPU against the CPU."""

import ctypes

import numpy as np
import pytest

import godali
from geometry import Each, Input, apply, assert_devices_agree, assert_same_bits, call, run

OPERATOR = "crop_mirror_normalize"
IMAGENET = {"mean": [123.7, 116.3, 103.5], "std": [58.4, 57.1, 57.4]}
MIRROR = Each(0, 1, 1, 0, dtype=np.int32)
PAD = {"out_of_bounds_policy": "pad"}
SMALL = [(13, 17), (30, 21), (8, 40), (16, 16)]

IMAGE_ARGUMENTS = [
    {},
    IMAGENET,
    {**IMAGENET, "crop": (15, 40), "mirror": MIRROR},
    {"mirror": 1, "output_layout": "HWC"},
    {"mirror": 2, "output_layout": ""},
    *({**IMAGENET, "mirror": MIRROR, "output_layout": order} for order in ["WHC", "HCW", "CWH"]),
    {"mean": 128.0, "std": [1, 2, 3], "scale": 0.3, "shift": -7.5},
    {"mean": Each([1, 2, 3], [4, 5, 6], [0, 0, 0], [9, 8, 7]), "std": Each([2], [3], [1], [-4])},
    {"mean": 100.5, "dtype": "UINT8"},
    {"mean": 100.5, "dtype": "INT8"},
    {**IMAGENET, "scale": 64, "shift": 128, "dtype": "UINT8"},
    {**IMAGENET, "dtype": "FLOAT16"},
    {"output_dtype": "FLOAT16", "image_type": "RGB"},
    {"crop_h": 10.9, "crop_w": 0},
    {"crop": (0, 21)},
    {"crop": Each((3, 4), (100, 90), (1, 1), (-1, 64))},
    {"crop_h": Each(3, 50, 16, 1), "crop_w": Each(53, 7, 101, 0)},
    *(
        {"crop": (10, 20), "crop_pos_x": x, "crop_pos_y": y, "rounding": rounding}
        for x, y in [(0.5, 0.5), (0.0, 1.0), (Each(0.1, 0.35, 0.7, 1), Each(0.9, 0.15, 0.25, 0))]
        for rounding in ["round", "truncate"]
    ),
    {"crop": (50, 71), "out_of_bounds_policy": "trim_to_shape", "mirror": MIRROR},
    {"crop": (50, 71), **PAD, **IMAGENET, "mirror": MIRROR},
    {"crop": (50, 71), **PAD, "fill_values": [1, 2, 3], "crop_pos_x": 0.2, "rounding": "truncate"},
    {"crop": (50, 700), **PAD, "fill_values": 200, "dtype": "UINT8", "output_layout": "HWC"},
    *(
        {"pad_output": True, "output_layout": order, **arguments}
        for order in ["CHW", "HWC"]
        for arguments in [
            IMAGENET,
            {"mean": 5.0, "shift": 2, "fill_values": 9},
            {**PAD, "fill_values": 9},
            {**PAD, "fill_values": [1, 2, 3, 4], "crop": (40, 60), "mirror": MIRROR},
        ]
    ),
]
CASES = [
    *((Input(), arguments) for arguments in IMAGE_ARGUMENTS),
    *(
        (Input(dtype=source), {**IMAGENET, "mirror": MIRROR, "dtype": target})
        for source in ["int16", "uint16", "int32", "float16", "float32"]
        for target in ["FLOAT", "INT8"]
    ),
    *(
        (Input(channels=channels), {"pad_output": True, "mirror": 1, "output_layout": order})
        for channels in [1, 2, 5, 300]
        for order in ["CHW", "HWC"]
    ),
    *(
        (
            Input(layout, sizes=SMALL),
            {**IMAGENET, "crop": (7, 9), "mirror": MIRROR, "output_layout": order},
        )
        for layout, order in [
            ("CHW", "HWC"),
            ("CHW", "CHW"),
            ("FHWC", "FCHW"),
            ("FHWC", "CFHW"),
            ("FCHW", ""),
            ("CFHW", "FHWC"),
            ("DHWC", "CDHW"),
            ("CDHW", "DHWC"),
            ("FDHWC", "FCDHW"),
            ("FCDHW", "CFDHW"),
            ("CFDHW", "FDHWC"),
        ]
    ),
    *(
        (Input(layout, sizes=SMALL), {"output_layout": "", **arguments})
        for layout in ["DHWC", "FHWC", "FCDHW"]
        for arguments in [
            {"crop": (2, 5, 6), "crop_pos_z": Each(0, 1, 0.3, 0.8)},
            {"crop_d": 11, "crop_h": 20, "crop_w": 20, **PAD, "fill_values": -1},
        ]
    ),
    (Input("DHWC", labelled=False, sizes=SMALL), {"output_layout": "CDHW"}),
    (Input(sizes=[(0, 5), (4, 4), (3, 0), (1, 1)]), {"mirror": 1}),
]

deprecated_arguments = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@deprecated_arguments
@pytest.mark.parametrize(("source", "arguments"), CASES, ids=str)
def test_it_equals_dali(dali, source, arguments):
    ours, theirs = (apply(library, OPERATOR, source, **arguments) for library in (godali, dali))
    assert ours[0] == theirs[0]
    assert_same_bits(ours[1], theirs[1])


@deprecated_arguments
@pytest.mark.parametrize(("source", "arguments"), CASES, ids=str)
def test_it_is_the_same_on_the_gpu(gpu, source, arguments):
    assert_devices_agree(OPERATOR, source, arguments)


def cast(device, values, dtype, view):
    """Returns the raw elements, since NumPy has no bfloat16."""

    def define():
        data = godali.fn.external_source(lambda: [values.reshape(1, -1, 1)], layout="HWC")
        return call(godali, OPERATOR, data.gpu() if device == "gpu" else data, dtype=dtype)

    (batch,), _ = run(godali, define, 1)
    size = values.size * np.dtype(view).itemsize
    return np.frombuffer(ctypes.string_at(batch[0].data_ptr(), size), view)


def floats_around_ties():
    """Every float whose low bits lie at or next to a rounding boundary of a 16-bit type."""
    high = np.arange(1 << 20, dtype=np.uint32) << 12
    values = np.concatenate([high, high + 1, high - 1]).view(np.float32)
    return values[~np.isnan(values)]


def test_float16_rounds_as_numpy(device):
    values = floats_around_ties()
    with np.errstate(over="ignore"):
        assert_same_bits([cast(device, values, "FLOAT16", np.float16)], [values.astype(np.float16)])


def test_every_float16_is_read_as_numpy_reads_it(device):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(cast(device, values, "FLOAT", np.float32), values)


def test_bfloat16_is_the_nearest_and_ties_go_to_even(device):
    values = floats_around_ties()
    values = values[(np.abs(values) > 2e-38) & (np.abs(values) < 3e38)]
    fraction, exponent = np.frexp(values.astype(np.float64))
    expected = np.ldexp(np.rint(fraction * 256), exponent - 8).astype(np.float32)
    got = (cast(device, values, "BFLOAT16", np.uint16).astype(np.uint32) << 16).view(np.float32)
    assert_same_bits([got], [expected])


@pytest.mark.parametrize(
    ("dtype", "view", "expected"),
    [
        ("UINT8", np.uint8, [0, 255, 0, 0, 1, 3, 0]),
        ("INT8", np.int8, [0, 127, -128, 0, 1, 3, -2]),
        ("FLOAT16", np.uint16, [0x7FFF, 0x7C00, 0xFC00, 0x3800, 0x3800, 0x4100, 0xBE00]),
        ("BFLOAT16", np.uint16, [0x7FFF, 0x7F80, 0xFF80, 0x3F00, 0x3F00, 0x4020, 0xBFC0]),
    ],
)
def test_special_values(device, dtype, view, expected):
    values = np.array([-np.nan, np.inf, -np.inf, 0.49999997, 0.5, 2.5, -1.5], np.float32)
    assert cast(device, values, dtype, view).tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"crop": (5, 5), "crop_h": 5, "crop_w": 5}, 'cannot be given together with "crop"'),
        ({"crop_h": 5}, '"crop_h" needs "crop_w"'),
        ({"crop": [5]}, '"crop" must have 2 or 3'),
        ({"crop": (float("nan"), 5)}, '"crop" must be a size'),
        ({"crop": (5, 5), "crop_pos_x": 1.5}, '"crop_pos_x" must be from 0 to 1'),
        ({"rounding": "up"}, '"rounding" must be'),
        ({"std": [1, 0, 1]}, '"std" must not be 0'),
        ({"std": 1e-44}, '"std" is .* overflows'),
        ({"mean": float("inf")}, '"mean" must be finite'),
        ({"mean": []}, '"mean" has 0 numbers'),
        ({"mean": [1, 2], "std": [1, 2, 3]}, '"mean" has 2 numbers'),
        ({"scale": 0}, '"scale" must not be 0'),
        ({"dtype": "INT64"}, '"dtype" must be one of'),
        ({"output_layout": "HHC"}, '"output_layout" must have'),
        ({"out_of_bounds_policy": "wrap"}, '"out_of_bounds_policy" must be one of'),
    ],
)
def test_a_bad_constant_is_refused_at_the_call(arguments, message):
    with godali.Pipeline(1, 1, None), pytest.raises(Exception, match=message):
        call(godali, OPERATOR, Input().node(godali), **arguments)


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (Input(), {"crop": (20, 20)}, r"sample 2: the window .* is out of bounds"),
        (Input(), {"crop": (2, 5, 5)}, "neither D nor F"),
        (Input(), {"crop": (5, 5), "crop_pos_y": Each(0, 0, np.nan, 0)}, "sample 2: .*crop_pos_y"),
        (Input(), {"crop": (2e9, 2e9), **PAD}, "too large"),
        (Input(), {"mean": [1, 2]}, '"mean" has 2 numbers for 3 channels'),
        (Input(), {"std": Each(1, 0, 1, 1)}, 'sample 1: argument "std" must not be 0'),
        (Input(), {**PAD, "fill_values": [1, 2]}, '"fill_values" has 2 numbers'),
        (Input("FHWC"), {}, '"output_layout" is "CHW"'),
        (Input("HW"), {}, "must be one of HWC"),
        (Input(dtype="float64"), {}, "not float64"),
    ],
)
def test_a_bad_batch_is_refused(source, arguments, message):
    with pytest.raises(Exception, match=message):
        apply(godali, OPERATOR, source, **arguments)
