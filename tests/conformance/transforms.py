"""Affine matrices."""

import numpy as np

from .harness import Case, Each, noise, per_frame


def matrices(n, seed=0):
    return noise("RK", "float32", (-2, 2), labelled=False, seed=seed, R=n, K=n + 1)


PLANE, SPACE, FRAMES = matrices(2), matrices(3), per_frame(-2, 2, 2, 3)
POINTS = Each([1.0, 2.0], [-30.0, 4.5], [0.0, 7.0])

CASES = [
    Case("transforms.translation", offset=[1, -2.5, 3, 4]),
    Case("transforms.translation", PLANE, offset=POINTS),
    Case("transforms.translation", PLANE, offset=[3, 4], reverse_order=True),
    Case("transforms.translation", offset=per_frame(-9, 9, 3)),
    Case("transforms.translation", FRAMES, offset=POINTS),
    Case("transforms.translation", PLANE, offset=per_frame(-9, 9, 2)),
    Case("transforms.translation", SPACE, offset=[1, 2]).fails("transform of 2 dimensions"),
    Case("transforms.translation", offset=Each([1.0], [1.0, 2.0], [1.0])).fails("earlier sample"),
    Case("transforms.translation", noise("HW", "float32"), offset=[1]).fails("N rows and N . 1"),
    Case("transforms.translation", offset=[1, np.nan]).fails('"offset"'),
    Case("transforms.scale", scale=[2, -0.5], center=POINTS),
    Case("transforms.scale", scale=Each([1.0], [2.0], [3.0]), ndim=3),
    Case("transforms.scale", scale=4.0),
    Case("transforms.scale", SPACE, scale=2.0, center=[1, 2, 3], reverse_order=True),
    Case("transforms.scale", FRAMES, scale=per_frame(1, 2, 2), center=per_frame(0, 9, 2)),
    Case("transforms.scale", scale=[1, 2], center=[1, 2, 3]).fails('"center" has 3 coordinates'),
    Case("transforms.rotation", angle=Each(30.0, -100.0, 725.0)),
    Case("transforms.rotation", PLANE, angle=90.0, center=POINTS, reverse_order=True),
    Case("transforms.rotation", SPACE, angle=40.0, axis=[1, -2, 3], center=[4, 5, 6]),
    Case("transforms.rotation", angle=per_frame(-180, 180), axis=per_frame(-1, 1, 3)),
    Case("transforms.rotation", angle=1.0, axis=[0, 0, 0]).fails('"axis" must not be all zeros'),
    Case("transforms.shear", shear=POINTS, center=[3, 4]),
    Case("transforms.shear", SPACE, shear=[1, 2, 3, 4, 5, 6], reverse_order=True),
    Case("transforms.shear", shear=noise("RK", "float32", (-1, 1), labelled=False, R=3, K=2)),
    Case("transforms.shear", FRAMES, angles=per_frame(-60, 60, 2), center=POINTS),
    Case("transforms.shear").fails("is required"),
    Case("transforms.shear", angles=[100, 0]).fails('"angles" must be from -90 to 90'),
    Case("transforms.crop"),
    Case("transforms.crop", SPACE, to_end=[5, 6, 7]),
    Case("transforms.crop", from_start=POINTS, from_end=[9, 3], to_start=2.0, to_end=[-4, 8]),
    Case("transforms.crop", from_start=POINTS, from_end=[9, 3], to_end=[-4, 8], absolute=True),
    Case("transforms.crop", FRAMES, from_end=per_frame(1, 2, 2), reverse_order=True),
    Case("transforms.crop", from_start=[0, 1]).fails('"from_end" must differ'),
    Case("transforms.combine", PLANE, matrices(2, 1)),
    Case("transforms.combine", SPACE, matrices(3, 1), matrices(3, 2), reverse_order=True),
    Case("transforms.combine", FRAMES, PLANE, per_frame(0, 5, 2, 3)),
    Case("transforms.combine", PLANE, SPACE).fails("input 1 has a matrix of shape"),
]
