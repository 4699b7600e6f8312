"""resize and random_resized_crop against DALI on the CPU, and the GPU against the CPU."""

import numpy as np
import pytest
from scipy import stats

import godali
from geometry import Each, Input, apply, arrays, assert_devices_agree, call, run

FILTER_NAMES = ["NN", "LINEAR", "CUBIC", "LANCZOS3", "TRIANGULAR", "GAUSSIAN"]
FILTERS = [f"INTERP_{name}" for name in FILTER_NAMES]
MODES = ["default", "stretch", "not_larger", "not_smaller"]
LAYOUTS = ["CHW", "FHWC", "FCHW", "CFHW", "DHWC", "CDHW", "FDHWC", "FCDHW", "CFDHW"]
SMALL = [(13, 17), (30, 21), (8, 40), (16, 16)]
VOLUMES = Input("DHWC", sizes=SMALL)
EXTREMES = Input(sizes=[(1, 1), (900, 1300), (2, 6000), (3000, 3)])

IMAGE_ARGUMENTS = [
    {"resize_x": 40},
    {"resize_y": 71.3},
    {"resize_x": 224, "resize_y": 224},
    {"resize_x": -30, "resize_y": 45},
    {"resize_x": Each(10, 0, 300.5, -64), "resize_y": Each(0, 33, -7, 64)},
    {"size": 50},
    {"size": 0},
    {"size": (0.3, 0.2)},
    {"size": (20.4, 30.6)},
    {"size": (20.4, 30.6), "subpixel_scale": False},
    {"size": Each((10, 20), (0, 33), (-50, 70.5), (64, 64))},
    {"resize_shorter": 48},
    {"resize_shorter": 48, "max_size": 100},
    {"resize_shorter": Each(10, 20.5, 30, -40), "max_size": (45, 90)},
    {"resize_longer": 77},
    {"resize_longer": Each(10, 20.5, 300, 64)},
    *({"size": size, "mode": mode} for mode in MODES for size in [(40, 70), (0, -33)]),
    *({"size": (90, 0), "mode": mode, "max_size": (80, 60)} for mode in MODES),
    *(
        {"size": size, "interp_type": name, "antialias": antialias}
        for name in FILTERS
        for size in [(25, 70), (150, 20)]
        for antialias in [True, False]
    ),
    {"size": (50, 70), "min_filter": "INTERP_LANCZOS3", "mag_filter": "INTERP_CUBIC"},
    {"size": (50, 70), "interp_type": "INTERP_CUBIC", "min_filter": "INTERP_GAUSSIAN"},
    {"size": (50, 70), "min_filter": "INTERP_NN"},
    {"size": 41, "interp_type": Each(0, 2, 3, 5, dtype=np.int32)},
    {"size": 41, "min_filter": Each(1, 2, 3, 5, dtype=np.int32), "mag_filter": "INTERP_CUBIC"},
    {"size": 41, "mag_filter": Each(2, 1, 3, 5, dtype=np.int32)},
    {"size": 30, "roi_start": (2, 3.5), "roi_end": (14.25, 50)},
    {"size": 30, "roi_start": (15, 3), "roi_end": (2, 40), "interp_type": "INTERP_CUBIC"},
    {"size": 30, "roi_start": (2, 3.3), "roi_end": (14.1, 50), "interp_type": "INTERP_NN"},
    {"size": 30, "roi_start": (-5, -9), "roi_end": (130, 210)},
    {"size": 5, "roi_start": (4, 4), "roi_end": (4, 9)},
    {"resize_x": 30, "roi_start": (0.9, 0.8), "roi_end": (0.1, 0.3), "roi_relative": True},
    {"size": 0, "roi_start": (1, 2), "roi_end": (11, 22)},
    {
        "resize_shorter": 25,
        "roi_start": Each((0, 0), (100, 5), (3, 150), (10.5, 10.5)),
        "roi_end": Each((30, 30), (20, 80), (12, 20), (60, 20)),
    },
    {"size": 33, "dtype": "FLOAT", "interp_type": "INTERP_LANCZOS3"},
    {"size": 33, "dtype": "UINT8", "minibatch_size": 2, "temp_buffer_hint": 100},
]
CASES = [
    *((Input(), arguments) for arguments in IMAGE_ARGUMENTS),
    *((Input(layout, sizes=SMALL), {"resize_x": 19, "resize_y": 11}) for layout in LAYOUTS),
    *((Input(layout, "float32", sizes=SMALL), {"resize_x": 19}) for layout in LAYOUTS),
    *((Input(layout, labelled=False, sizes=SMALL), {"size": 9}) for layout in ["HWC", "FHWC"]),
    *((Input(channels=channels), {"size": (31, 77)}) for channels in [1, 2, 4, 7, 300]),
    *(
        (Input(dtype=dtype), {"size": (45, 60), "interp_type": "INTERP_CUBIC", **arguments})
        for dtype in ["int16", "uint16", "float32"]
        for arguments in [{}, {"dtype": "FLOAT"}]
    ),
    *((VOLUMES, {"size": (5, 20, 11), "interp_type": name}) for name in FILTERS),
    (VOLUMES, {"resize_z": Each(4, 20, -9, 0), "resize_x": 12}),
    (VOLUMES, {"resize_shorter": 6, "max_size": 20}),
    (VOLUMES, {"size": 7, "roi_start": (8, 1, 2), "roi_end": (1, 7, 12.5)}),
    (EXTREMES, {"size": (24, 20)}),
    (EXTREMES, {"size": 1}),
    (Input(sizes=[(0, 5), (4, 4), (0, 0), (3, 0)]), {"size": 2}),
    (Input(channels=0), {"size": 2}),
]


@pytest.mark.parametrize(("source", "arguments"), CASES, ids=str)
def test_resize_is_within_one_level_of_dali(dali, source, arguments):
    (layout, ours), (expected_layout, theirs) = (
        apply(library, "resize", source, **arguments) for library in (godali, dali)
    )
    assert layout == expected_layout
    for got, expected in zip(ours, theirs, strict=True):
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
        level = 1 if got.dtype.kind != "f" else 1e-5 * np.abs(expected).max()
        np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=level)
        if got.dtype == np.uint8 and got.size:  # so only ties may round the other way
            assert abs(np.mean(got.astype(float) - expected)) < 0.15


@pytest.mark.parametrize(("source", "arguments"), CASES, ids=str)
def test_resize_is_the_same_on_the_gpu(gpu, source, arguments):
    assert_devices_agree("resize", source, arguments)


@pytest.mark.parametrize("name", ["INTERP_NN", "INTERP_GAUSSIAN"])
@pytest.mark.parametrize("layout", ["HWC", "DHWC"])
def test_filters_with_jumps_break_ties_as_in_dali(dali, name, layout):
    """Whole-numbered regions and sizes put many positions exactly on a pixel's edge."""
    random, count = np.random.default_rng(2), 60
    source = Input(layout, sizes=[(60, 70)] * count)
    extents = np.array([sample.shape[:-1] for sample in source.samples()])
    start = random.integers(0, extents - 1)
    arguments = {
        "size": Each(*random.integers(1, 50, extents.shape)),
        "roi_start": Each(*start),
        "roi_end": Each(*random.integers(start + 1, extents + 1)),
        "interp_type": name,
    }
    ours, theirs = (apply(library, "resize", source, **arguments)[1] for library in (godali, dali))
    for got, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(got.astype(int), expected, rtol=0, atol=1)


@pytest.mark.parametrize("layout", ["HWC", "FCDHW"])
def test_save_attrs_gives_the_input_extents(device, layout):
    source = Input(layout, sizes=SMALL)

    def define():
        data = source.node(godali)
        return godali.fn.resize(data.gpu() if device == "gpu" else data, size=4, save_attrs=True)

    (_, extents), _ = run(godali, define)
    spatial = slice(0, 2) if layout == "HWC" else slice(2, 5)
    assert arrays(extents)[0].dtype == np.int32
    assert [tuple(e) for e in arrays(extents)] == [s.shape[spatial] for s in source.samples()]


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        ("resize", {}, "needs one of"),
        ("resize", {"size": 5, "resize_x": 5}, '"size" cannot be given together with "resize_x"'),
        ("resize", {"resize_shorter": 5, "mode": "stretch"}, '"mode" cannot be given together'),
        ("resize", {"size": 5, "mode": "fit"}, '"mode" must be one of'),
        ("resize", {"size": float("nan")}, '"size" must be from'),
        ("resize", {"resize_x": 1e12}, '"resize_x" must be from'),
        ("resize", {"size": (1, 2, 3, 4)}, '"size" must have 1 to 3'),
        ("resize", {"size": 5, "max_size": -1}, '"max_size" must be 0 or more'),
        ("resize", {"size": 5, "roi_start": (0, 0)}, "must be given together"),
        ("resize", {"size": 5, "roi_start": 0, "roi_end": float("inf")}, '"roi_end" must be'),
        ("resize", {"size": 5, "dtype": "INT64"}, '"dtype" must be'),
        ("random_resized_crop", {}, "size"),
        ("random_resized_crop", {"size": (0, 5)}, '"size" must be from 1'),
        ("random_resized_crop", {"size": 5, "random_area": (1, 0.5)}, '"random_area" must be'),
        ("random_resized_crop", {"size": 5, "random_aspect_ratio": 0}, "must be above 0"),
        ("random_resized_crop", {"size": 5, "num_attempts": -1}, '"num_attempts" must be'),
    ],
)
def test_a_bad_constant_is_refused_at_the_call(operator, arguments, message):
    with godali.Pipeline(1, 1, None), pytest.raises(Exception, match=message):
        call(godali, operator, Input().node(godali), **arguments)


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (Input("HW"), {"size": 5}, "must be one of HWC"),
        (Input(dtype="int32"), {"size": 5}, "not int32"),
        (Input(), {"size": 5, "dtype": "INT16"}, '"dtype" must be the input'),
        (Input(), {"size": (5, 5, 5)}, '"size" has 3 numbers for 2'),
        (Input(), {"resize_z": 5}, '"resize_z" needs volumes'),
        (Input(), {"resize_x": Each(5, np.nan, 5, 5)}, 'sample 1: argument "resize_x"'),
        (Input(), {"size": 5, "interp_type": Each(1, 9, 1, 1, dtype=np.int32)}, "interp_type"),
        (Input(), {"size": 1e9}, "too large"),
        (Input(), {"resize_shorter": 1e9}, "too large"),
        (Input(), {"size": 5, "roi_start": 1e8, "roi_end": 1e8}, "empty or too far"),
    ],
)
def test_a_bad_batch_is_refused(source, arguments, message):
    with pytest.raises(Exception, match=message):
        apply(godali, "resize", source, **arguments)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(("start", "end"), [(-1e9, -9e8), (9e8, 1e9)])
def test_a_region_far_outside_repeats_the_corner(device, name, start, end):
    arguments = {"size": 3, "roi_start": start, "roi_end": end, "interp_type": name}
    _, resized = apply(godali, "resize", None, device, **arguments)
    corner = 0 if start < 0 else -1
    for got, image in zip(resized, Input().samples(), strict=True):
        assert (got == image[corner, corner]).all()


def random_windows(library, height, width, **arguments):
    """Returns (top, left, height, width) of many windows, read off an image of coordinates."""
    image = np.stack(np.mgrid[:height, :width], axis=-1).astype(np.float32)

    def define():
        data = library.fn.external_source(lambda: [image] * 600, layout="HWC")
        size = (2 * height, 2 * width)
        return call(
            library, "random_resized_crop", data, size=size, interp_type="INTERP_NN", **arguments
        )

    (batch,), _ = run(library, define, 600)
    return np.array([[*crop[0, 0], *(crop[-1, -1] - crop[0, 0] + 1)] for crop in arrays(batch)])


@pytest.mark.parametrize(
    ("height", "width", "arguments"),
    [
        (30, 40, {}),
        (40, 25, {"random_area": (0.2, 0.5), "random_aspect_ratio": (0.3, 3)}),
        (3, 90, {}),
        (90, 3, {"random_area": (0.5, 1)}),
        (20, 45, {"num_attempts": 1, "random_area": (0.3, 0.55)}),
        (20, 45, {"num_attempts": 0, "random_area": (0.1, 0.3)}),
        (30, 30, {"random_area": 0.25, "random_aspect_ratio": 1}),
        (2, 2, {}),
    ],
    ids=str,
)
def test_random_windows_are_distributed_as_dalis(dali, height, width, arguments):
    ours, theirs = (random_windows(lib, height, width, **arguments) for lib in (godali, dali))
    for measure in [
        *(lambda windows, i=i: windows[:, i] for i in range(4)),
        lambda windows: windows[:, 2] * windows[:, 3],
        lambda windows: windows[:, 2] / windows[:, 3],
    ]:
        assert stats.ks_2samp(measure(ours), measure(theirs), method="asymp").pvalue > 1e-3


def test_the_seed_fixes_the_windows():
    one, again, other = (random_windows(godali, 12, 12, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


CROP_CASES = [
    *((Input(layout), {"size": (20, 45)}) for layout in ["HWC", "CHW", "FHWC", "FCHW", "CFHW"]),
    (Input(), {"size": 30, "interp_type": "INTERP_CUBIC", "antialias": False, "dtype": "FLOAT"}),
    (Input(dtype="int16"), {"size": 70, "min_filter": "INTERP_LANCZOS3"}),
]


@pytest.mark.parametrize(("source", "arguments"), CROP_CASES, ids=str)
def test_a_window_that_cannot_vary_is_resized_as_in_dali(dali, source, arguments):
    whole = {"num_attempts": 0, "random_aspect_ratio": (0.01, 100), **arguments}
    ours, theirs = (apply(lib, "random_resized_crop", source, **whole) for lib in (godali, dali))
    assert ours[0] == theirs[0]
    for got, expected in zip(ours[1], theirs[1], strict=True):
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=1)


@pytest.mark.parametrize(("source", "arguments"), CROP_CASES, ids=str)
def test_random_resized_crop_is_the_same_on_the_gpu(gpu, source, arguments):
    assert_devices_agree("random_resized_crop", source, arguments)


def test_an_empty_image_has_no_window():
    with pytest.raises(Exception, match="sample 1: the image of 0 by 5 pixels is empty"):
        apply(godali, "random_resized_crop", Input(sizes=[(4, 4), (0, 5)]), size=2)
