"""random.coin_flip and random.uniform. The streams differ from DALI's, the distributions do not."""

import numpy as np
import pytest
from scipy import stats

import godali


def run(library, define, batch_size=4, device_id=None, seed=1, num_threads=2):
    pipe = library.Pipeline(batch_size, num_threads, device_id, seed=seed)
    with pipe:
        pipe.set_outputs(define(library.fn))
    pipe.build()
    (batch,) = pipe.run()
    batch = batch.as_cpu() if device_id is not None else batch
    return [np.array(batch.at(i)) for i in range(batch_size)]


def draw(library, operator, dtype=None, **arguments):
    if dtype:
        arguments["dtype"] = getattr(library.types, dtype)
    return np.stack(run(library, lambda fn: getattr(fn.random, operator)(**arguments)))


def each(fn, *samples, dtype=np.float32):
    return fn.external_source(lambda: [np.array(sample, dtype) for sample in samples])


@pytest.mark.parametrize("operator", ["coin_flip", "uniform"])
@pytest.mark.parametrize("arguments", [{}, {"shape": 3}, {"shape": [2, 0]}, {"shape": []}], ids=str)
def test_shape_and_type_equal_dalis(dali, operator, arguments):
    ours, theirs = (draw(library, operator, **arguments) for library in (godali, dali))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)


@pytest.mark.parametrize(
    ("operator", "arguments"),
    [
        ("coin_flip", {}),
        ("coin_flip", {"probability": 0.1, "dtype": "BOOL"}),
        ("coin_flip", {"probability": 0.0, "dtype": "UINT8"}),
        ("coin_flip", {"probability": 1.5}),
        ("uniform", {"values": [0.25, 7, 7, -2]}),
        ("uniform", {"values": [0.5, 2.5, -1, 300], "dtype": "UINT8"}),
        ("uniform", {"values": [-0.5, -2.5, -1e6, 1e6], "dtype": "INT16"}),
        ("uniform", {"range": [0, 3], "dtype": "INT32"}),
        ("uniform", {"range": [-2, 2], "dtype": "INT64"}),
    ],
    ids=str,
)
def test_frequencies_equal_dalis(dali, operator, arguments):
    ours, theirs = (
        draw(library, operator, shape=10_000, **arguments) for library in (godali, dali)
    )
    assert ours.dtype == theirs.dtype
    (values, counts), (want, want_counts) = (
        np.unique(x, return_counts=True) for x in (ours, theirs)
    )
    assert values.tolist() == want.tolist()
    assert counts / ours.size == pytest.approx(want_counts / ours.size, abs=0.015)


@pytest.mark.parametrize("arguments", [{}, {"range": [10, 500], "dtype": "FLOAT64"}], ids=str)
def test_continuous_distribution_equals_dalis(dali, arguments):
    ours, theirs = (draw(library, "uniform", shape=5000, **arguments) for library in (godali, dali))
    assert ours.dtype == theirs.dtype
    assert stats.ks_2samp(ours.ravel(), theirs.ravel()).pvalue > 0.001


def test_the_end_of_the_range_is_excluded():
    assert set(draw(godali, "uniform", range=[2**23, 2**23 + 2], shape=500).ravel()) == {
        2**23,
        2**23 + 1,
    }


def test_per_sample_arguments():
    def flips(fn):
        return fn.random.coin_flip(
            probability=each(fn, 0, 1), shape=each(fn, [3], [1], dtype=np.int32)
        )

    assert [x.tolist() for x in run(godali, flips, 2)] == [[0, 0, 0], [1]]
    ranged = run(godali, lambda fn: fn.random.uniform(range=each(fn, [0, 1], [5, 6]), shape=50), 2)
    assert [set(np.floor(x)) for x in ranged] == [{0}, {5}]
    chosen = run(godali, lambda fn: fn.random.uniform(values=each(fn, [4], [8, 9]), shape=50), 2)
    assert [set(x) for x in chosen] == [{4}, {8, 9}]


def test_shape_like_input():
    samples = run(godali, lambda fn: fn.random.uniform(each(fn, [[0, 0]], [[0], [0], [0]])), 2)
    assert [x.shape for x in samples] == [(1, 2), (3, 1)]


def test_the_seed_alone_sets_the_numbers():
    def numbers(operator_seed=-1, **settings):
        samples = run(
            godali, lambda fn: fn.random.uniform(shape=5000, seed=operator_seed), **settings
        )
        assert len({x.tobytes() for x in samples}) == len(samples)
        return np.stack(samples).tobytes()

    assert numbers(num_threads=1) == numbers(num_threads=3) != numbers(seed=2)
    assert numbers(7, seed=1) == numbers(7, seed=2) != numbers(8)


@pytest.mark.parametrize("operator", ["coin_flip", "uniform"])
def test_the_gpu_gives_the_cpus_numbers(gpu, operator):
    def define(device):
        return lambda fn: getattr(fn.random, operator)(shape=[3, 70], device=device)

    np.testing.assert_array_equal(
        run(godali, define("gpu"), device_id=0), run(godali, define("cpu"))
    )


@pytest.mark.parametrize(
    ("define", "argument"),
    [
        (lambda fn: fn.random.uniform(range=[2, 2]), "range"),
        (lambda fn: fn.random.uniform(range=[0, float("inf")]), "range"),
        (lambda fn: fn.random.uniform(range=3), "range"),
        (lambda fn: fn.random.uniform(range=each(fn, [0, 1], [1, 0])), "range"),
        (lambda fn: fn.random.uniform(range=[0, 1], values=[1]), "values"),
        (lambda fn: fn.random.uniform(values=[]), "values"),
        (lambda fn: fn.random.uniform(dtype=godali.types.FLOAT16), "dtype"),
        (lambda fn: fn.random.uniform(shape=[-1]), "shape"),
        (lambda fn: fn.random.uniform(shape=[1 << 30] * 3), "shape"),
        (lambda fn: fn.random.uniform(shape=each(fn, [1], [1, 2], dtype=np.int32)), "shape"),
        (lambda fn: fn.random.uniform(each(fn, 0, 0), shape=[1]), "shape"),
        (lambda fn: fn.random.coin_flip(probability=float("nan")), "probability"),
        (lambda fn: fn.random.coin_flip(dtype=godali.types.FLOAT), "dtype"),
    ],
)
def test_bad_arguments(define, argument):
    with pytest.raises((ValueError, RuntimeError), match=rf"(?s)random\..*{argument}"):
        run(godali, define, 2)
