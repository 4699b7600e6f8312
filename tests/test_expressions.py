"""How pointwise operators fuse, and how nodes behave in Python."""

import functools
import operator
import random

import numpy as np
import pytest
from PIL import Image

import godali
from conformance.harness import BATCH_SIZE, Each, noise, per_frame
from godali import fn, math, types


def run(define, **options):
    pipe = godali.Pipeline(BATCH_SIZE, 2, None, seed=1, prefetch_queue_depth=1, **options)
    with pipe:
        pipe.set_outputs(*define())
    batches = [[np.array(sample) for sample in output.as_cpu()] for output in pipe.run()]
    return batches, pipe.explain().splitlines()


def run_both(define):
    """Checks that fusing changes no bit, and returns the fused run."""
    fused, plan = run(define)
    unfused, unfused_plan = run(define, fuse=False)
    assert not any(" + " in line for line in unfused_plan)
    for got, expected in zip(sum(fused, []), sum(unfused, []), strict=True):
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        assert got.tobytes() == expected.tobytes()
    return fused, plan


def node(data, device):
    source = data.node(godali)
    return source.gpu() if device == "gpu" else source


def kernels(plan):
    return [
        line
        for line in plan
        if "%" in line
        and "(" in line
        and "outputs" not in line
        and "external_source" not in line
        and "constant" not in line
    ]


def test_a_chain_is_one_kernel(device):
    def define():
        images = fn.hue(node(noise("FHWC", H=40), device), hue=per_frame(0, 90).node(godali))
        images = fn.noise.gaussian(fn.brightness_contrast(images, contrast=1.2), stddev=5.0)
        images = fn.lookup_table(
            fn.grid_mask(images, tile=7), keys=[0], values=[9], default_value=2
        )
        shared = math.sqrt(images + 1)
        return [fn.cast(shared * shared - shared, dtype=types.FLOAT16)]

    _, plan = run_both(define)
    (line,) = kernels(plan)
    assert line.count(" + ") == 9 and device in line


def test_a_result_with_another_use_is_computed(device):
    def define():
        shared = node(noise(), device) + 1
        return [shared * 2 + 3, shared, fn.flip(shared * 3) - 1]

    _, plan = run_both(define)
    assert [line.count(" + ") for line in kernels(plan)] == [0, 1, 0, 0, 0]


STEPS = [
    *(operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv),
    *(math.min, math.atan2, fn.cast_like, lambda x, y: fn.cast(x < y, dtype=types.INT8)),
    *(
        lambda x, _: -x,
        lambda x, _: math.sin(x),
        lambda x, _: fn.copy(x),
        lambda x, y: math.clamp(x, y, 50),
    ),
    *(lambda x, y: fn.noise.salt_and_pepper(x, prob=0.3), lambda x, _: fn.noise.shot(x)),
]


@pytest.mark.parametrize("seed", range(25))
def test_any_graph_fuses_without_changing_a_bit(seed, device):
    def define():
        draw = random.Random(seed)
        dtypes = ["uint8", "int16", "int32", "float16", "float32"] + ["uint64", "float64"] * (
            seed % 2
        )
        nodes = [
            node(noise(layout, draw.choice(dtypes)), device)
            for layout in ["HWC", "WC", "C", "", "HWC"]
        ]
        for _ in range(draw.randrange(5, 40)):
            nodes.append(draw.choice(STEPS)(draw.choice(nodes[-4:]), draw.choice(nodes)))
        return [fn.hue(nodes[-1] + nodes[0], hue=10.0), nodes[-1] * nodes[-2]][: 1 + seed % 3 // 2]

    run_both(define)


def test_more_shared_values_than_one_kernel_holds(device):
    data = noise(dtype="int32", span=(-9, 9))

    def define():
        terms = [node(data, device) + n for n in range(30)]
        return [sum(terms) * functools.reduce(operator.xor, terms)]

    (outputs,), _ = run_both(define)
    for output, x in zip(outputs, data.samples, strict=True):
        terms = [x + n for n in range(30)]
        np.testing.assert_array_equal(output, sum(terms) * functools.reduce(operator.xor, terms))


def test_a_small_operand_of_a_large_result(device):
    images, angles = noise(H=400, W=400), Each(0.5, 1.0, 2.0)
    (outputs,), _ = run_both(lambda: [node(images, device) * math.cos(node(angles, device))])
    for output, image, angle in zip(outputs, images.samples, angles.samples, strict=True):
        np.testing.assert_allclose(output, image * np.cos(angle), rtol=1e-6)


def test_a_long_chain(device):
    (outputs,), _ = run(lambda: [sum([1] * 3000, node(Each(0, 1, 2), device))])
    assert outputs == [3000, 3001, 3002]


@pytest.mark.parametrize(
    "cut",
    [
        lambda x: fn.crop(x, crop=[20, 24], crop_pos_x=0.8),
        lambda x: fn.crop(
            x, crop=[60, 24], out_of_bounds_policy="pad", fill_values=0.5, dtype=types.FLOAT
        ),
        lambda x: fn.slice(
            x,
            start=[30, 9, 1],
            shape=[30, 9, 1],
            axes=[0, 1, 2],
            out_of_bounds_policy="trim_to_shape",
        ),
        lambda x: fn.slice(
            x, start=[90, -5], shape=[4, 4], out_of_bounds_policy="pad", fill_values=[1, 2, 3]
        ),
        lambda x: fn.resize_crop_mirror(x, size=30, crop=[9, 9], mirror=1),
    ],
)
def test_windows_pull_from_the_decoder(cut, device, tmp_path):
    Image.fromarray(noise(H=48, W=64).samples[0]).save(tmp_path / "a.jpg")
    files = Each(np.fromfile(tmp_path / "a.jpg", np.uint8))
    _, plan = run_both(lambda: [cut(fn.decoders.image(files.node(godali), device=device))])
    assert any("decoders.image" in line and " + " in line for line in plan)


def test_reinterpret_aligns_its_elements(device):
    data = noise("W", W=(5, 8, 12))

    def define():
        after_an_odd_size = fn.permute_batch(node(data, device) + np.uint8(0), indices=[1, 2, 1])
        return [fn.reinterpret(after_an_odd_size, dtype=types.INT32) + 0]

    (outputs,), _ = run(define)
    for output, index in zip(outputs, [1, 2, 1], strict=True):
        np.testing.assert_array_equal(output, data.samples[index].view(np.int32))


def test_copy_keeps_every_bit(device):
    data = Each(np.uint32([0x7F800001, 0xFFC12345]).view(np.float32))
    (outputs,), _ = run_both(lambda: [fn.copy(fn.copy(node(data, device)))])
    assert outputs[0].tobytes() == data.samples[0].tobytes()


def test_nodes_among_python_and_numpy_values():
    x = Each(1, 2, 3).node(godali)
    (left, large, absolute), _ = run(lambda: [np.float32([1, 2]) * x, x + 2**40, abs(-x)])
    assert left[2].tolist() == [3, 6] and large[0] == 2**40 + 1 and absolute == [1, 2, 3]
    assert len({x, x, x + 1}) == 2
    for misuse in [list, lambda x: x[0.5], lambda x: x["a"], bool]:
        with pytest.raises(TypeError):
            misuse(x)
    with pytest.raises(godali.ArgumentError, match="math.add: input 1"):
        x + "text"
