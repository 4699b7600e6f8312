"""Tensors and batches of dynamic mode, with NumPy and Pillow for the expected values."""

import concurrent.futures
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import godali
from godali import dynamic as ndd

ARRAY = np.arange(60, dtype=np.float32).reshape(4, 5, 3)
MODES = list(ndd.EvalMode)


def host(value):
    return np.array(value.cpu())


def next_line():
    return f"{__file__}:{sys._getframe(1).f_lineno + 1}"


def test_both_names_give_the_same_modules():
    import godali.experimental.dynamic as experimental
    from godali.dynamic.decoders import image
    from godali.experimental.dynamic.random import RNG, uniform

    assert experimental is ndd
    assert (image, RNG, uniform) == (ndd.decoders.image, ndd.random.RNG, ndd.random.uniform)


@pytest.mark.parametrize("mode", MODES)
def test_arithmetic(device, mode):
    with mode:
        x = ndd.tensor(ARRAY, device=device)
        result = (2 - x) * x / 4 + ARRAY - abs(-x) ** 2 + ndd.math.max(x, 7.0)
        chosen = (ARRAY * x > 9) & (x != 20)
    assert isinstance(result, ndd.Tensor)
    assert result.device.device_type == device
    expected = (2 - ARRAY) * ARRAY / 4 + ARRAY - ARRAY**2 + np.maximum(ARRAY, 7)
    np.testing.assert_allclose(host(result), expected, 1e-6)
    np.testing.assert_array_equal(host(chosen), (ARRAY * ARRAY > 9) & (ARRAY != 20))


@pytest.mark.parametrize(
    "index", [1, -1, np.s_[1:3, ::-2], np.s_[..., 0], np.s_[:, None, 2], np.s_[3, 4, 2]], ids=str
)
def test_slicing(device, index):
    np.testing.assert_array_equal(host(ndd.tensor(ARRAY, device=device)[index]), ARRAY[index])
    sliced = ndd.batch([ARRAY, ARRAY + 1], device=device).slice[index]
    np.testing.assert_array_equal(host(sliced), [ARRAY[index], (ARRAY + 1)[index]])


def test_batches_mix_with_tensors(device):
    rows = ndd.batch([[1, 2, 3], [4, 5], [6, 7, 8, 9]], device=device)
    assert (rows.batch_size, rows.shape, rows.dtype) == (3, [(3,), (2,), (4,)], ndd.int32)
    result = rows.slice[ndd.batch([1, 0, 2]) :] + ndd.tensor(10) * ndd.batch([1, 2, 3])
    assert [host(one).tolist() for one in result] == [[12, 13], [24, 25], [38, 39]]
    assert rows.tensors[-1][1].item() == 7
    assert rows.select([2, 0]).shape == [(4,), (3,)]
    assert rows.select(slice(1, 2)).shape == [(2,)]
    assert host(ndd.Batch.broadcast([1, 2], 2, device)).tolist() == [[1, 2], [1, 2]]
    assert [int(one) for one in rows.tensors[0]] == [1, 2, 3]


def test_properties_and_conversions(device):
    x = ndd.tensor(ARRAY, dtype=ndd.uint8, device=device, layout="HWC")
    assert (x.shape, x.ndim, x.layout, x.size, x.nbytes) == ((4, 5, 3), 3, "HWC", 60, 60)
    assert x.dtype == ndd.dtype(torch.uint8) == ndd.dtype(np.uint8) == godali.types.UINT8
    assert ndd.cast(x, dtype=ndd.float16).dtype is ndd.float16
    assert ndd.tensor([1.5]).dtype is ndd.float32
    assert ndd.int64([2**40]).item() == ndd.tensor(2**40).item() == 2**40
    assert ndd.as_tensor(ndd.batch(ARRAY, layout="WC", device=device)).layout == "NWC"
    assert ndd.resize(x, size=[ndd.tensor(2), 6]).shape == (2, 6, 3)
    for value in (x, ndd.batch([x, x])):
        copy = pickle.loads(pickle.dumps(value))
        assert (repr(copy), host(copy).tolist()) == (repr(value), host(value).tolist())


@pytest.fixture
def torch_device(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return device


def test_torch(torch_device):
    x = ndd.tensor(ARRAY, device=torch_device) + 1
    many = ndd.batch(ARRAY, device=torch_device) + 1
    for tensor in (x.torch(), torch.as_tensor(x), torch.as_tensor(many), torch.from_dlpack(many)):
        assert tensor.is_cuda == (torch_device == "gpu")
        np.testing.assert_array_equal(tensor.cpu(), ARRAY + 1)
    assert many.torch().data_ptr() == many.torch().data_ptr() != many.torch(copy=True).data_ptr()
    assert ndd.as_tensor(x.torch()).torch().data_ptr() == x.torch().data_ptr()
    ragged = ndd.batch([[1, 2], [3]], device=torch_device)
    assert ragged.torch(pad=True).tolist() == [[1, 2], [3, 0]]
    with pytest.raises(godali.ArgumentError, match="pad=True"):
        ragged.torch()


def test_a_call_sees_its_operands_as_they_were():
    array, size = ARRAY.copy(), [2, 2]
    shared, copied = ndd.as_tensor(array, layout="HWC"), ndd.tensor(array)
    results = [shared + 0, ndd.copy(array), copied, ndd.batch(array), ndd.as_batch(list(array)) + 0]
    resized = ndd.resize(shared, size=size)
    array[:], size[0] = 0, 3
    for result in results:
        np.testing.assert_array_equal(host(result), ARRAY)
    assert resized.shape == (2, 2, 3)
    assert not host(shared).any()

    first = copied + 1
    before = first * 2
    first.torch().zero_()
    np.testing.assert_array_equal(host(before), (ARRAY + 1) * 2)
    assert not host(first * 2).any()


def test_a_number_that_changes_needs_no_new_fragments(monkeypatch):
    started, start = [], ndd._fragment.start
    monkeypatch.setattr(ndd._fragment, "start", lambda *a, **k: started.append(1) or start(*a, **k))
    bytes_ = ndd.batch(np.uint8([[1, 200], [3, 4]]))
    for i in range(40):
        scaled = ndd.normalize(bytes_ * (i / 8), mean=-float(i), stddev=1.0) - i
        assert (scaled.dtype, host(scaled).tolist()) == (
            ndd.float32,
            [[i / 8, 25 * i], [3 * i / 8, i / 2]],
        )
    assert len(started) < 12


def test_a_long_chain():
    total = ndd.tensor(0)
    for _ in range(1500):
        total = total + 1
    assert total.item() == 1500


def test_imread(device, tmp_path):
    images = [np.random.default_rng(i).integers(0, 256, (5 + i, 7, 3), np.uint8) for i in range(2)]
    paths = [tmp_path / f"{i}.png" for i in range(2)]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    one = ndd.imread(str(paths[0]), device=device)
    assert (type(one), one.layout, one.device.device_type) == (ndd.Tensor, "HWC", device)
    np.testing.assert_array_equal(host(one), images[0])
    both = ndd.imread(paths, device=device, output_type=godali.types.BGR)
    for got, image in zip(both, images, strict=True):
        np.testing.assert_array_equal(host(got), image[..., ::-1])
    with pytest.raises(godali.GodaliError, match="missing.png"):
        ndd.imread(tmp_path / "missing.png").evaluate()


def test_random_numbers():
    def draw(**arguments):
        return host(ndd.random.uniform(batch_size=3, shape=[2], **arguments)).tolist()

    rng = ndd.random.RNG(seed=3)
    first, clone, state = draw(rng=rng), rng.clone(), rng.get_state()
    second = draw(rng=rng)
    assert first != second == draw(rng=clone)
    assert rng() == clone() != clone()
    restored = ndd.random.RNG()
    restored.set_state(state)
    assert draw(rng=restored) == second
    ndd.random.set_seed(3)
    assert [draw(), draw()] == [first, second]
    assert draw(seed=1) == draw(seed=1) != draw(seed=2)


def test_a_random_result_is_drawn_once():
    noise = ndd.random.normal(shape=[5])
    doubled, negated = noise * 2, -noise
    np.testing.assert_array_equal(host(doubled), -2 * host(negated))
    np.testing.assert_array_equal(host(noise), -host(negated))


@pytest.mark.parametrize("mode", MODES)
def test_an_error_names_its_call(mode):
    x = ndd.tensor(ARRAY, layout="HWC")
    with mode, pytest.raises(godali.GodaliError) as caught:
        line = next_line()
        cropped = ndd.crop(x, crop=(9, 9))
        assert mode in (ndd.EvalMode.default, ndd.EvalMode.deferred)
        ndd.flip(cropped).evaluate()
    assert f"crop ({line})" in str(caught.value)


def test_a_context_evaluates_at_its_end():
    with pytest.raises(godali.GodaliError, match="crop"), ndd.EvalContext(num_threads=1):
        cropped = ndd.crop(ndd.tensor(ARRAY, layout="HWC"), crop=(9, 9))
    assert isinstance(cropped, ndd.Tensor)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ndd.flip(ARRAY, sideways=1), "flip.*sideways"),
        (lambda: ndd.flip(ARRAY, horizontal=lambda: 1), "flip.*argument"),
        (lambda: ndd.flip("text"), "flip: input 0"),
        (lambda: ndd.flip(ARRAY, rng=ndd.random.RNG()), "flip.*rng"),
        (lambda: ndd.flip(ARRAY, device="tpu"), "flip.*device"),
        (lambda: ndd.flip(ARRAY, device="gpu:99"), "gpu:99 does not exist"),
        (lambda: ndd.batch([1, 2]) + ndd.batch([1, 2, 3]), r"batch sizes differ: \[2, 3\]"),
        (lambda: ndd.batch([]) + 1, "empty"),
        (lambda: ndd.batch([[1], 2]), "one ndim"),
        (lambda: ndd.tensor([[1], [2, 3]]), "not a tensor"),
        (lambda: ndd.tensor([1], layout="HW"), "layout"),
        (lambda: ndd.random.uniform(batch_size=0), "batch_size"),
        (lambda: ndd.random.uniform(seed=1, rng=ndd.random.RNG()), "seed"),
        (lambda: ndd.random.uniform(rng=5), "must be an RNG"),
        (lambda: ndd.readers.File(file_root=".", sampler=[1]), "sampler"),
    ],
)
def test_bad_arguments_raise_at_the_call(call, message):
    with pytest.raises(godali.ArgumentError, match=message):
        call()


def test_threads():
    def work(n):
        return [(ndd.tensor(n) * 100 + ndd.tensor(i)).item() for i in range(30)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [
            [100 * n + i for i in range(30)] for n in range(4)
        ]


def test_without_a_gpu_it_runs_on_the_cpu():
    if godali.backend.gpu_count():
        pytest.skip("there is a GPU")
    code = "import godali.dynamic as d; x = d.tensor(1).gpu() + 1; print(x.gpu().device, x.item())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr.count("runs on the CPU")) == ("cpu 2\n", 1)
