"""Automatic augmentation, against DALI's on fixed magnitudes and by its distributions."""

import collections
import importlib

import numpy as np
import pytest

import godali
from godali import fn
from godali.auto_aug import augmentations, auto_augment, rand_augment, trivial_augment
from godali.auto_aug.core import Policy, augmentation, select

NAMES = [name for name, one in vars(augmentations).items() if hasattr(one, "mag_range")]
POLICIES = ["image_net", "reduced_image_net", "svhn", "reduced_cifar10"]


def picture(seed, height=24, width=31):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    waves = [np.sin(x / rng.uniform(3, 9) + y / rng.uniform(3, 9)) for _ in range(3)]
    image = 125 + 90 * np.stack(waves, -1) + rng.uniform(-9, 9, (height, width, 3))
    if seed % 4 == 3:
        image[..., 1] = 77
    return image.astype(np.uint8)


IMAGES = [picture(seed, 24 + seed) for seed in range(8)]


def module(lib, name):
    return importlib.import_module(f"{lib.__name__}.auto_aug.{name}")


def run(apply, data, lib=godali, device="cpu", layout="HWC", seed=3, **options):
    @lib.pipeline_def(batch_size=len(data), num_threads=2, device_id=None, enable_conditionals=True)
    def pipeline():
        return apply(lib.fn.external_source(lambda: data, layout=layout, device=device))

    (batch,) = pipeline(seed=seed, **options).run()
    return [np.array(one) for one in batch.as_cpu()]


@pytest.mark.parametrize("layout", ["HWC", "FHWC"])
@pytest.mark.parametrize("name", NAMES)
def test_augmentation_as_dali(name, layout, dali):
    data = IMAGES if layout == "HWC" else [np.stack([one, one[::-1] // 2]) for one in IMAGES]

    def result(lib):
        one = getattr(module(lib, "augmentations"), name)
        if name.endswith("no_shape"):
            one = one.augmentation((0, 20))

        def apply(images):
            bins = lib.fn.external_source(lambda: np.int32([0, 1, 2, 4, 5, 7, 9, 10]))
            signs = lib.fn.external_source(lambda: np.int32([0, 1] * 4))
            level = module(lib, "core").signed_bin(bins, signs)
            return one(images, magnitude_bin=level, num_magnitude_bins=11, shape=(24, 31))

        return run(apply, data, lib, layout=layout)

    for ours, theirs in zip(result(godali), result(dali), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert np.abs(ours.astype(int) - theirs).max() <= 1


def settings(one):
    magnitudes = [] if one.mag_range is None else np.linspace(*one.mag_range, 31, dtype="float32")
    parameters = [np.round(np.float64(one.mag_to_param(m)), 4).tolist() for m in magnitudes]
    return one.name, one.mag_range, one.randomly_negate, one.param_device, np.ravel(parameters)


def assert_same_settings(ours, theirs):
    for mine, wanted in zip(map(settings, ours), map(settings, theirs), strict=True):
        assert mine[:-1] == wanted[:-1]
        np.testing.assert_allclose(mine[-1], wanted[-1], atol=2e-4)


def test_defaults_as_dali(dali):
    theirs = vars(module(dali, "augmentations"))
    assert set(NAMES) == {name for name, one in theirs.items() if hasattr(one, "mag_range")}
    assert_same_settings(map(vars(augmentations).get, NAMES), map(theirs.get, NAMES))


LIMITS = [(), (True,), (False, (10, 20)), (True, None, 0.25)]


@pytest.mark.parametrize("name", POLICIES)
def test_policy_as_dali(name, dali):
    for limits in LIMITS[:1] if name == "reduced_image_net" else LIMITS:
        ours, theirs = (
            getattr(module(lib, "auto_augment"), f"get_{name}_policy")(*limits)
            for lib in (godali, dali)
        )
        assert (ours.name, ours.num_magnitude_bins) == (theirs.name, theirs.num_magnitude_bins)
        assert_same_settings(ours.augmentations.values(), theirs.augmentations.values())
        for mine, wanted in zip(ours.sub_policies, theirs.sub_policies, strict=True):
            assert [(a.name, *rest) for a, *rest in mine] == [(a.name, *r) for a, *r in wanted]


@pytest.mark.parametrize(
    "path",
    [
        "rand_augment.get_rand_augment_suite",
        "rand_augment.get_rand_augment_non_monotonic_suite",
        "trivial_augment.get_trivial_augment_wide_suite",
    ],
)
def test_suite_as_dali(path, dali):
    where, name = path.split(".")
    for limits in LIMITS:
        assert_same_settings(
            *(getattr(module(lib, where), name)(*limits) for lib in (godali, dali))
        )


def recorder(lib, code, **settings):
    """An augmentation that appends its code and its magnitude to the sample."""

    def record(data, magnitude):
        return lib.fn.cat(data, lib.fn.stack(magnitude * 0 + code, magnitude))

    decorate = module(lib, "core").augmentation
    return decorate(record, mag_range=(1, 3), name=f"record{code}", **settings)


def by_policy(lib, first, second, data, seed):
    steps = [[(first, 0.3, 0), (second, 0.8, 2)], [(second, 1.0, 1)], [(first, 0.5, 2)] * 2]
    policy = module(lib, "core").Policy("mine", 3, steps)
    return module(lib, "auto_augment").apply_auto_augment(policy, data, seed)


def by_rand(lib, first, second, data, seed):
    return module(lib, "rand_augment").apply_rand_augment([first, second], data, 2, 1, 3, seed)


def by_trivial(lib, first, second, data, seed):
    return module(lib, "trivial_augment").apply_trivial_augment([first, second], data, 3, seed)


@pytest.mark.parametrize("method", [by_policy, by_rand, by_trivial])
def test_distribution_as_dali(method, dali):
    count = 4000

    def shares(lib, seed):
        first, second = recorder(lib, 10), recorder(lib, 20, randomly_negate=True)
        data = np.zeros((count, 0), np.float32)
        records = run(lambda x: method(lib, first, second, x, seed), data, lib, layout=None)
        return collections.Counter(tuple(one.tolist()) for one in records)

    expected = shares(dali, None)
    for counts in (shares(godali, None), shares(godali, 5)):
        assert counts.keys() == expected.keys()
        assert all(abs(counts[key] - n) < 5 * (2 * n) ** 0.5 for key, n in expected.items())


METHODS = {
    **{name: lambda x, name=name: auto_augment.auto_augment(x, name) for name in POLICIES},
    "shaped": lambda x: auto_augment.auto_augment_image_net(x, x.shape(), fill_value=None),
    "rand": lambda x: rand_augment.rand_augment(x, 2, 9, shape=(24, 31), excluded=["rotate"]),
    "non-monotonic": lambda x: rand_augment.rand_augment(x, 1, 20, monotonic_mag=False),
    "trivial": lambda x: trivial_augment.trivial_augment_wide(
        x, interp_type=godali.types.INTERP_NN
    ),
}


@pytest.mark.parametrize("name", METHODS)
def test_fusion_and_device_change_nothing(name, device):
    data = IMAGES * 12
    expected = run(METHODS[name], data, fuse=False)
    assert sum(not np.array_equal(*pair) for pair in zip(expected, data, strict=True)) > 48
    for ours, wanted in zip(run(METHODS[name], data, device=device), expected, strict=True):
        np.testing.assert_array_equal(ours, wanted, strict=True)


def test_no_method_waits_for_the_gpu(gpu):
    for method in METHODS.values():
        with godali.Pipeline(1) as pipe:
            pipe.set_outputs(method(fn.external_source(layout="HWC", device="gpu")))
        assert "segment 2" not in pipe.explain()


def test_custom_augmentations_may_branch():
    @augmentation(mag_range=np.int32([1, 5, 9]))
    def limited(data, amount, limit):
        if amount > limit:
            return data
        return data + amount

    def apply(x):
        return select([limited, augmentations.identity], x // 3, x, magnitude_bin=x, limit=6)

    assert run(apply, np.int32([0, 1, 2, 3]), layout=None) == [1, 6, 2, 3]


@pytest.mark.parametrize(
    ("apply", "message"),
    [
        (lambda x: auto_augment.auto_augment(x, "mnist"), "policy_name"),
        (lambda x: auto_augment.auto_augment(x, "reduced_image_net", (1, 1)), "policy_name"),
        (lambda x: auto_augment.auto_augment(x, max_translate_rel=0.1), 'needs "shape"'),
        (lambda x: rand_augment.rand_augment(x, 1, 31), "num_magnitude_bins"),
        (lambda x: rand_augment.rand_augment(x, 1, 3, excluded=["blur"]), "blur"),
        (lambda x: trivial_augment.apply_trivial_augment([augmentations.translate_x], x), "shape"),
        (lambda x: trivial_augment.apply_trivial_augment([augmentations.invert], x, a=1), "none"),
        (lambda x: augmentations.rotate(x, num_magnitude_bins=3), "magnitude_bin"),
        (lambda x: Policy("mine", 3, [[(augmentations.rotate, 0.5, 3)]]), "the bin 3"),
        (lambda x: Policy("mine", 3, [[(augmentations.invert, 2, None)]]), "probability"),
        (lambda x: augmentation(lambda data: data), "a parameter"),
    ],
)
def test_refused(apply, message):
    with pytest.raises(godali.ArgumentError, match=message):
        run(apply, IMAGES)
