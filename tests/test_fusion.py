"""Decoding, resizing and normalising fuse, and the result is the same bit for bit."""

import ctypes
import io

import numpy as np
import pytest
from PIL import Image

import godali
from geometry import Each, call, run
from godali import fn

IMAGENET = {"mean": [123.7, 116.3, 103.5], "std": [58.4, 57.1, 57.4]}
MIRROR = Each(0, 1, 1, 0, dtype=np.int32)
ELEMENT_BYTES = {"FLOAT": 4, "FLOAT16": 2, "BFLOAT16": 2, "UINT8": 1, "INT8": 1}


def resize(**arguments):
    return "resize", arguments


def normalize(**arguments):
    return "crop_mirror_normalize", {"mirror": MIRROR, **arguments}


CHAINS = [
    [resize(size=224), normalize(**IMAGENET)],
    [resize(resize_shorter=64), normalize(crop=(56, 56), **IMAGENET)],
    *(
        [
            resize(resize_shorter=50),
            normalize(crop=(43, 45), dtype=dtype, output_layout=order, pad_output=pad, **IMAGENET),
        ]
        for dtype in ELEMENT_BYTES
        for order in ["CHW", "HWC"]
        for pad in [False, True]
    ),
    *(
        [
            resize(size=(70, 300), interp_type=f"INTERP_{name}"),
            normalize(crop=(31, 270), crop_pos_x=Each(0, 1, 0.3, 0.9), crop_pos_y=0.8),
        ]
        for name in ["NN", "CUBIC", "LANCZOS3", "GAUSSIAN"]
    ),
    [resize(size=40, dtype="FLOAT"), normalize(crop=(9, 30), **IMAGENET)],
    [resize(size=(-40, 50), roi_start=(9, 30), roi_end=(20.5, 3)), normalize(crop=(9, 30))],
    [resize(size=(5, 2)), normalize(crop=(2, 1))],
    [resize(size=40), normalize(crop=(20, 60), out_of_bounds_policy="pad", fill_values=7)],
    [resize(size=40), normalize(crop=(60, 20), out_of_bounds_policy="trim_to_shape")],
    [resize(size=40), normalize(out_of_bounds_policy="pad", fill_values=7, pad_output=True)],
    [resize(size=40), normalize(crop=(11, 20), output_layout="WCH")],
    [resize(size=40), normalize(mean=Each([1], [2], [3], [4]), scale=2, shift=1)],
    [resize(size=90, dtype="FLOAT"), resize(size=(30, 120)), normalize(crop=(10, 50))],
    [resize(size=30, roi_start=(0.2, 0.5), roi_end=(0.7, 0.9), roi_relative=True)],
    [("random_resized_crop", {"size": 48})],
    [("random_resized_crop", {"size": 48}), normalize(dtype="FLOAT16", **IMAGENET)],
    [normalize(crop=(20, 30), crop_pos_x=0.9, **IMAGENET)],
    [normalize(crop=(100, 100), out_of_bounds_policy="pad", output_layout="HWC")],
]


@pytest.fixture(scope="module")
def jpegs():
    random, files = np.random.default_rng(1), []
    for height, width, subsampling in [(75, 101, 2), (333, 1500, 2), (40, 33, 0), (250, 300, 1)]:
        file = io.BytesIO()
        pixels = random.integers(0, 256, (height, width, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(file, "JPEG", subsampling=subsampling)
        files.append(np.frombuffer(file.getvalue(), np.uint8))
    return files


def contents(batch):
    """Returns shapes and bytes, since NumPy has no bfloat16."""
    size = ELEMENT_BYTES[batch.dtype.name]
    return [
        (tuple(one.shape()), ctypes.string_at(one.data_ptr(), int(np.prod(one.shape())) * size))
        for one in batch
    ]


def run_chain(jpegs, decoder, chain, device, **options):
    def define():
        data = getattr(fn.decoders, decoder)(fn.external_source(lambda: jpegs), device=device)
        for operator, arguments in chain:
            data = call(godali, operator, data, **arguments)
        return data

    (batch,), pipe = run(godali, define, **options)
    return (batch.layout(), batch.dtype, contents(batch)), pipe


@pytest.mark.parametrize("chain", CHAINS, ids=range(len(CHAINS)))
def test_fused_equals_unfused_and_the_cpu(jpegs, device, chain):
    expected, _ = run_chain(jpegs, "image", chain, "cpu", fuse=False)
    assert run_chain(jpegs, "image", chain, device)[0] == expected
    assert run_chain(jpegs, "image", chain, device, fuse=False)[0] == expected


def test_the_training_chain_fuses_and_is_unchanged(jpegs, device):
    fused, plan = run_chain(jpegs, "image_random_crop", CHAINS[0], device)
    unfused, plain_plan = run_chain(jpegs, "image_random_crop", CHAINS[0], "cpu", fuse=False)
    assert fused == unfused
    assert plan.explain().count(" + ") == 2
    assert " + " not in plain_plan.explain()


def test_only_the_window_of_a_resize_is_computed(jpegs, device):
    """The whole would take 480 GB."""
    chain = [resize(size=200_000), normalize(crop=(8, 8), dtype="UINT8")]
    (_, _, samples), _ = run_chain(jpegs, "image", chain, device)
    assert [shape for shape, _ in samples] == [(3, 8, 8)] * len(jpegs)


def test_a_resize_that_is_also_an_output_stays_whole(jpegs, device):
    def define():
        images = fn.decoders.image(fn.external_source(lambda: jpegs), device=device)
        resized = fn.resize(images, size=(30, 40))
        return resized, fn.crop_mirror_normalize(resized, crop=(10, 20), output_layout="HWC")

    (resized, cropped), _ = run(godali, define)
    for whole, window in zip(resized, cropped, strict=True):
        assert np.array_equal(np.array(whole)[10:20, 10:30], np.array(window))
