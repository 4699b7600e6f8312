"""Noise and random numbers. Their streams are not DALI's, so they are held to distributions."""

import math

import numpy as np

from godali import types

from .harness import Case, Each, noise

COUNT = 30_000


def flat(value, dtype="float32"):
    return Each(np.full((100, COUNT // 300, 3), value, dtype), layout="HWC")


def follows(*distributions):
    """Checks each sample of the last output against a cumulative distribution function."""

    def check(*batches):
        assert len({sample.tobytes() for sample in batches[-1]}) == len(batches[-1])
        for sample, cdf in zip(batches[-1], (distributions * 3)[:3], strict=True):
            points = np.quantile(sample, np.linspace(0.001, 0.999, 40), method="lower")
            errors = [abs((sample <= x).mean() - cdf(float(x))) for x in points]
            assert max(errors) < 2 / math.sqrt(sample.size)

    return check


def normal(mean, stddev):
    return lambda x: (1 + math.erf((x - mean) / stddev / math.sqrt(2))) / 2


def poisson(mean, factor):
    def chance(k):
        return math.exp(k * math.log(mean) - mean - math.lgamma(k + 1))

    return lambda x: sum(map(chance, range(round(x / factor) + 1)))


def steps(chances):
    return lambda x: sum(chance for value, chance in chances.items() if value <= x)


def whole_pixels(_, outputs):
    assert all(
        (one == one[..., :1]).all() and set(np.unique(one)) == {0, 9, 255} for one in outputs
    )


def beta_2_3(x):
    return 6 * x**2 - 8 * x**3 + 3 * x**4


def rows_of_input(inputs, _, outputs):
    for entries, chosen in zip(inputs, outputs, strict=True):
        assert chosen.shape == (50, *entries.shape[1:])
        assert {one.tobytes() for one in chosen} == {one.tobytes() for one in entries}


def indices(check):
    def each_an_index(outputs):
        assert all(one.shape == () and one.dtype == np.int32 and 0 <= one < 3 for one in outputs)
        assert check([int(one) for one in outputs])

    return each_an_index


def all_moved(order):
    return all(index != i for i, index in enumerate(order))


CASES = [
    Case("random.normal", shape=[COUNT], seed=1).satisfies(follows(normal(0, 1))),
    Case(
        "random.normal", flat(0), mean=Each(-5.0), stddev=Each(1.0, 2.0, 3.0), dtype=types.FLOAT64
    ).satisfies(follows(normal(-5, 1), normal(-5, 2), normal(-5, 3))),
    Case("random.normal", noise(), mean=300.0, stddev=1e-3, dtype=types.UINT8),
    Case(
        "random.beta", shape=[COUNT], alpha=Each(1.0, 2.0, 0.5), beta=Each(1.0, 3.0, 0.5), seed=1
    ).satisfies(follows(lambda x: x, beta_2_3, lambda x: math.asin(math.sqrt(x)) * 2 / math.pi)),
    Case("random.beta", flat(0), alpha=0.05, dtype=types.FLOAT64).satisfies(
        follows(lambda x: x**0.05)
    ),
    Case("random.choice", Each(4), shape=[COUNT], seed=1).satisfies(follows(lambda x: (x + 1) / 4)),
    Case("random.choice", [2.5, 7.0, -1.0, 9.0], p=[0.2, 0.5, 0.3, 0], shape=[COUNT]).satisfies(
        follows(steps({2.5: 0.2, 7: 0.5, -1: 0.3}))
    ),
    Case("random.choice", noise("FHWC"), noise("N", N=50)).satisfies(rows_of_input),
    Case("random.choice", noise(H=2), p=Each([0.0, 1.0], [1.0, 0.0], [0.0, 1.0])),
    Case("random.choice", Each(np.uint8(1)), shape=Each([1, 2], [0, 1], [2, 2])),
    *(
        case
        for seed in range(4)
        for case in [
            Case("batch_permutation", seed=seed).satisfies(indices(lambda x: len(set(x)) == 3)),
            Case("batch_permutation", seed=seed, no_fixed_points=True).satisfies(
                indices(lambda x: x in ([1, 2, 0], [2, 0, 1]))
            ),
            Case(
                "batch_permutation", seed=seed, no_fixed_points=True, allow_repetitions=True
            ).satisfies(indices(all_moved)),
        ]
    ),
    Case("random.beta", alpha=0.0).fails('"alpha"'),
    Case("random.choice", 0).fails("entries to choose from"),
    Case("random.choice", 2, p=[0.5, 0.1]).fails('"p" must have 2 numbers with a sum of 1'),
    Case("noise.gaussian", flat(5)).satisfies(follows(normal(5, 1))),
    Case(
        "noise.gaussian", flat(0, "float64"), mean=Each(1.0, 2.0, 3.0), stddev=4.0, seed=1
    ).satisfies(follows(normal(1, 4), normal(2, 4), normal(3, 4))),
    Case("noise.gaussian", flat(100, "uint8"), stddev=Each(9.0)).satisfies(
        follows(normal(99.5, 9))
    ),
    Case("noise.gaussian", noise(), mean=40.0, stddev=0.0),
    Case("noise.shot", flat(60), factor=Each(100.0, 5.0, 0.25), seed=1).satisfies(
        follows(poisson(0.6, 100), poisson(12, 5), poisson(240, 0.25))
    ),
    Case("noise.shot", flat(140, "int16")).satisfies(follows(poisson(7, 20))),
    Case("noise.shot", noise(), factor=0.0)
    .against(lambda x: x)
    .because("A `factor` of 0 changes nothing"),
    Case("noise.shot", flat(-5)),
    Case("noise.salt_and_pepper", flat(9, "uint8"), seed=1).satisfies(whole_pixels),
    Case(
        "noise.salt_and_pepper", flat(0), prob=0.4, salt_vs_pepper=Each(0.25), per_channel=True
    ).satisfies(follows(steps({-1: 0.3, 0: 0.6, 1: 0.1}))),
    Case(
        "noise.salt_and_pepper",
        noise(),
        prob=1.0,
        salt_vs_pepper=Each(0.0, 1.0, 1.0),
        salt_val=Each(1.0, 2.0, 3.0),
        pepper_val=7.0,
    ),
    Case(
        "noise.salt_and_pepper", noise(dtype="int16"), prob=1.0, salt_vs_pepper=Each(0.0, 1.0, 1.0)
    ),
    Case("noise.gaussian", noise(), stddev=-1.0).fails('"stddev"'),
    Case("noise.salt_and_pepper", noise(), prob=2.0).fails('"prob"'),
]
