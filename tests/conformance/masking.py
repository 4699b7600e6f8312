"""Operators that hide parts of images, or mix them."""

import numpy as np

from .harness import Case, Each, exact, noise

IMAGES, LABELS = noise(H=40, W=50), Each([0], [3], [1])
ONES = Each(np.ones((60, 80, 3), "float32"), layout="HWC")
FLAT = Each(*(np.full((40, 50, 3), n, "uint8") for n in range(3)), layout="HWC")
CLASSES = np.eye(4, dtype="float32")


def blended(weights, partners):
    def check(images, labels, mixed, targets):
        vectors = [CLASSES[one[0]] if one.dtype.kind == "i" else one for one in labels]
        for i, (w, j) in enumerate(zip(weights or [None] * 3, partners, strict=True)):
            w = w or float(targets[i] @ vectors[i])
            assert 0 < w < 1
            np.testing.assert_allclose(mixed[i], w * images[i] + (1 - w) * images[j], atol=0.51)
            np.testing.assert_allclose(targets[i], w * vectors[i] + (1 - w) * vectors[j], atol=1e-6)

    return check


def is_box(mask):
    return np.array_equal(mask, np.outer(mask.any(axis=1), mask.any(axis=0)))


def cut(partners, most=1.0):
    def check(_, labels, mixed, targets):
        for i, j in enumerate(partners):
            taken = mixed[i][..., 0] == j
            assert is_box(taken) and 0 < taken.mean() <= most
            assert (mixed[i][~taken] == i).all()
            share = taken.mean()
            expected = (1 - share) * CLASSES[labels[i][0]] + share * CLASSES[labels[j][0]]
            np.testing.assert_allclose(targets[i], expected, atol=1e-6)

    return check


def erased_quarter(_, erased):
    assert (erased[0] == 1).all()
    for image in erased[1:]:
        hidden = (image == [7, 8, 9]).all(axis=2)
        assert is_box(hidden) and (image[~hidden] == 1).all()
        assert (hidden.any(axis=1).sum(), hidden.any(axis=0).sum()) == (49, 24)


def erased_with_noise(_, erased):
    hidden = np.concatenate([image[image != 1] for image in erased])
    assert all(is_box(image[..., 0] != 1) for image in erased)
    assert abs(hidden.mean()) < 0.1 and abs(hidden.std() - 1) < 0.1


CASES = exact(
    Case("grid_mask", noise(H=120, W=130)),
    Case("grid_mask", IMAGES, tile=Each(7, 12, 20), ratio=Each(0.3, 0.55, 0.9), shift_x=2.5),
    Case("grid_mask", noise(dtype="float32"), tile=9, angle=Each(0.3, -1.0, 2.0), shift_y=-3.3),
    Case("erase", noise(), anchor=[2, 3], shape=[5, 100], fill_value=[1, 2, 3]),
    Case("erase", noise(), anchor=[-2, 1.6, 5, 5], shape=[5, 1.6, 3, -1], axis_names="WH"),
    Case("erase", noise(), anchor=[1], shape=[1], axes=[2], fill_value=[7, 8, 9]),
    Case("erase", noise("CHW", "float32"), anchor=[0.5], shape=[0.3], axes=[1], normalized=True),
    Case("erase", noise("DHWC"), anchor=[0.5] * 3, shape=[3, 4, 5], normalized_anchor=True),
    Case(
        "erase",
        noise(),
        anchor=[5, 5],
        shape=[0.3] * 2,
        normalized_shape=True,
        centered_anchor=True,
    ),
    Case(
        "erase",
        noise("FHWC", "int16"),
        anchor=Each([1.0, 2.0], [0.0, 0.0, 5.0, 5.0], [3.0, 3.0]),
        shape=Each([4.0, 4.0], [2.0, 2.0, 9.0, 3.0], [0.0, 1.0]),
        axis_names="HW",
        fill_value=Each([-5.0], [2.7], [9.0]),
    ),
) + [
    Case("mixup", IMAGES, LABELS, num_classes=4, alpha=4.0, seed=1).satisfies(
        blended(None, [2, 0, 1])
    ),
    Case(
        "mixup",
        IMAGES,
        noise("N", "float32", (0, 1), N=6),
        weight=Each(0.2, 0.5, 0.9),
        indices=Each(1, 2, 1),
    ).satisfies(blended([0.2, 0.5, 0.9], [1, 2, 1])),
    Case("cutmix", FLAT, LABELS, num_classes=4, alpha=4.0, seed=1).satisfies(cut([2, 0, 1])),
    Case("cutmix", FLAT, LABELS, num_classes=4, weight=0.75, indices=Each(1, 2, 0)).satisfies(
        cut([1, 2, 0], 0.25)
    ),
    Case(
        "random_erasing",
        ONES,
        probability=Each(0.0, 1.0, 1.0),
        scale=[0.25] * 2,
        ratio=[2, 2],
        fill_value=[7, 8, 9],
    ).satisfies(erased_quarter),
    Case("random_erasing", ONES, probability=1.0, noise=True, seed=3).satisfies(erased_with_noise),
    Case("mixup", noise(), LABELS, num_classes=4).fails("its partner"),
    Case("mixup", IMAGES, LABELS).fails('"num_classes" must be given'),
    Case("cutmix", IMAGES, LABELS, num_classes=2).fails("one integer below 2"),
    Case("erase", noise(), anchor=[1, 2, 3], shape=[1, 2, 3]).fails("boxes of 2 axes"),
    Case("erase", noise(), anchor=[1, 2], shape=[1, 2], fill_value=[1, 2]).fails("for 3 channels"),
    Case("grid_mask", noise(), tile=0).fails('"tile"'),
    Case("random_erasing", noise(), scale=[0.5, 0.1]).fails('"scale"'),
]
