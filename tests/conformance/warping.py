"""Affine, perspective and free warps."""

import numpy as np

from godali import types

from .harness import Case, Each, exact, noise, per_frame

NEAREST = types.INTERP_NN
# Irregular numbers keep positions away from the edges of pixels, where rounding picks the nearest.
SKEW = [0.91731, 0.23117, -1.30713, -0.17393, 1.11371, 2.41937]
SKEWS = Each(*(np.float32(SKEW).reshape(2, 3) * scale for scale in (1, -0.713, 1.917)))
SKEW_3D = [0.913, 0.117, 0.213, -1.31, -0.171, 1.113, 0.071, 0.419, 0.031, -0.113, 0.871, 0.613]
ANGLES = Each(17.3, -118.1, 271.9)
VIDEO, VOLUME = noise("FHWC"), noise("DHWC")
SOURCES = [
    noise(),
    noise(H=70, W=45, C=1),
    noise(C=5, labelled=False),
    noise(dtype="int16", span=(-999, 999)),
    noise(dtype="int32", span=(-999, 999)),
    noise(dtype="float32", span=(1, 2)),
    VIDEO,
]

HOMOGRAPHY = np.float32([*SKEW, 0.00713, -0.01171, 0.98713]).reshape(3, 3)
SCIPY_BORDERS = {
    "constant": "grid-constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect_101": "mirror",
    "wrap": "grid-wrap",
}
MAP_X, MAP_Y = (noise("HW", "float32", (-3, 20), seed=seed, H=40, W=35) for seed in (1, 2))
# OpenCV rounds places to 1/32 of a pixel.
COARSE_X, COARSE_Y = (Each(*(np.round(one * 32) / 32 for one in m.samples)) for m in (MAP_X, MAP_Y))


def sampled(image, x, y, order=1, border="constant", fill=0):
    """SciPy's values of an HWC image, at places where the first pixel's centre is (0, 0)."""
    from scipy import ndimage

    channels = [
        ndimage.map_coordinates(
            channel, [y, x], order=order, mode=SCIPY_BORDERS[border], cval=value
        )
        for channel, value in zip(
            image.transpose(2, 0, 1), np.broadcast_to(fill, image.shape[2]), strict=True
        )
    ]
    return np.dstack(channels)


def projected(image, matrix=HOMOGRAPHY, size=None, origin=0.5, **sampling):
    y, x = np.indices(size or image.shape[:2]) + origin
    x, y, divisor = np.tensordot(matrix, [x, y, np.ones_like(x)], 1)
    return sampled(image, x / divisor - origin, y / divisor - origin, **sampling)


def opencv_remap(image, x, y):
    import cv2

    return cv2.remap(image, x, y, cv2.INTER_CUBIC)


def opencv_perspective(image):
    import cv2

    return cv2.warpPerspective(image, HOMOGRAPHY, (21, 30), flags=cv2.INTER_NEAREST)


def lanczos(image, x, y):
    def weights(places, extent):
        distances = places[..., None] - np.arange(-9, extent + 19)
        window = np.sinc(distances) * np.sinc(distances / 3) * (abs(distances) < 3)
        return (window / window.sum(-1, keepdims=True))[..., 9 : 9 + extent]

    rows, columns = weights(y, image.shape[0]), weights(x, image.shape[1])
    return np.einsum("yxi,yxj,ijc->yxc", rows, columns, image, optimize=True).astype("float32")


COORDINATES = Each(np.indices((60, 50), "uint8").transpose(1, 2, 0), layout="HWC")


def jittered(inputs, outputs):
    steps = [output.astype(int) - x for x, output in zip(inputs, outputs, strict=True)]
    assert not steps[1].any()
    assert (steps[0] != steps[2]).any()
    assert steps[0].min() == -2 and steps[0].max() == 1
    pairs, counts = np.unique(steps[0][2:-2, 2:-2].reshape(-1, 2), axis=0, return_counts=True)
    assert len(pairs) == 16 and counts.min() > 0.7 * counts.mean()


CASES = [
    *(Case("warp_affine", x, matrix=SKEW) for x in SOURCES),
    *exact(
        *(Case("warp_affine", x, matrix=SKEWS, interp_type=NEAREST, fill_value=7) for x in SOURCES)
    ),
    *exact(
        Case("warp_affine", noise(dtype="int32"), matrix=SKEW, interp_type=NEAREST, fill_value=-1)
    ),
    Case("warp_affine", noise(), SKEWS, inverse_map=False, fill_value=300.0, size=[40.4, 33.6]),
    Case(
        "warp_affine",
        noise(),
        matrix=SKEW,
        size=Each([5.0, 7], [1, 1], [64, 33]),
        dtype=types.UINT8,
    ),
    Case("warp_affine", noise(span=(99, 255)), matrix=SKEW, output_dtype=types.FLOAT),
    Case("warp_affine", noise(dtype="float32", span=(-9, 300)), matrix=SKEW, dtype=types.UINT8),
    Case("warp_affine", VIDEO, matrix=per_frame(-1, 2, 2, 3), fill_value=9),
    Case("warp_affine", VIDEO, per_frame(-1, 2, 2, 3)),
    Case("warp_affine", VOLUME, matrix=SKEW_3D, size=[6, 35, 9]),
    Case("warp_affine", VOLUME, matrix=SKEW_3D, interp_type=NEAREST, inverse_map=False),
    Case("warp_affine", noise("FDHWC"), matrix=per_frame(-1, 1, 3, 4), fill_value=50),
    Case("warp_affine", noise(H=0), matrix=SKEW, size=[2, 2], fill_value=3).against(
        lambda x: np.full((2, 2, 3), 3, "uint8")
    ),
    Case("warp_affine", noise(H=0), matrix=SKEW, size=[2, 2]).fails("input is empty"),
    Case("warp_affine", noise()).fails('"matrix" or else a second input'),
    Case("warp_affine", noise(), matrix=SKEW_3D).fails("2 rows of 3 numbers, not 12"),
    Case("warp_affine", noise(), matrix=[0] * 6, inverse_map=False).fails("no inverse"),
    Case("warp_affine", noise(), matrix=[np.nan] * 6).fails("must be finite"),
    Case("warp_affine", noise(), matrix=SKEW, size=[1e5, 1e5]).fails("too large"),
    Case("warp_affine", noise("FHWC", F=5), per_frame(0, 1, 2, 3)).fails(
        "3 values for the 5 frames"
    ),
    *(Case("rotate", x, angle=ANGLES) for x in SOURCES),
    *exact(Case("rotate", noise(), angle=Each(90.0, 180.0, -90.0))),
    Case("rotate", noise(), angle=Each(45.0, 0.0, -45.0), fill_value=0),
    Case("rotate", noise(), angle=ANGLES, keep_size=True, fill_value=128, interp_type=NEAREST),
    Case("rotate", noise(), angle=30.0, size=[20, 8], dtype=types.UINT8),
    Case("rotate", noise(dtype="float32"), angle=30.0, output_dtype=types.INT32),
    Case("rotate", VIDEO, angle=per_frame(-180, 180), fill_value=0),
    Case("rotate", VOLUME, angle=ANGLES, axis=[1, -2, 0.5], fill_value=0),
    Case("rotate", noise("FDHWC"), angle=per_frame(-180, 180), axis=per_frame(-1, 1, 3)),
    Case("rotate", VOLUME, angle=10.0).fails('"axis" must be 3 numbers'),
    Case("rotate", noise(), angle=1.0, interp_type=types.INTERP_GAUSSIAN).fails('"interp_type"'),
    Case("rotate", noise("CHW"), angle=1.0).fails("must be one of HWC"),
    *(
        Case(name, x, mask=Each(1, 0, 1), **arguments)
        for name in ["water", "sphere"]
        for x in [noise(H=70, W=45), noise(dtype="float32", span=(1, 2), C=1)]
        for arguments in [{}, {"interp_type": types.INTERP_LINEAR, "fill_value": 1.0}]
    ),
    Case(
        "water", noise(), ampl_x=2.3, ampl_y=-3.1, freq_x=0.7, freq_y=0.3, phase_x=1.0, phase_y=2.0
    ),
    Case("water", noise(), ampl_x=1e4, phase_x=1.0, fill_value=300.0)
    .against(lambda x: np.full_like(x, 255))
    .because("`fill_value` is rounded and saturates"),
    Case("jitter", COORDINATES, nDegree=4, mask=Each(1, 0, 1), seed=3).satisfies(jittered),
    Case("jitter", VIDEO, nDegree=1, interp_type=types.INTERP_LINEAR, fill_value=9.0).against(
        lambda x: x
    ),
    Case("jitter", noise(), nDegree=0).fails('"nDegree" must be from 1'),
    Case("experimental.remap", noise(), MAP_X, MAP_Y).against(
        lambda image, x, y: sampled(image, x - 0.5, y - 0.5)
    ),
    *(
        Case("experimental.remap", image, x, y, interp=interp, pixel_origin="center").against(
            reference
        )
        for image, x, y, interp, reference in [
            (
                noise(dtype="int16"),
                MAP_X,
                MAP_Y,
                NEAREST,
                lambda *inputs: sampled(*inputs, order=0),
            ),
            (noise(dtype="uint16"), COARSE_X, COARSE_Y, types.INTERP_CUBIC, opencv_remap),
            (noise(dtype="float32"), COARSE_X, COARSE_Y, types.INTERP_LANCZOS3, lanczos),
        ]
    ),
    Case(
        "experimental.remap",
        VIDEO,
        per_frame(0, 9, 4, 5),
        per_frame(2, 7, 4, 5),
        pixel_origin="center",
    ).against(lambda *inputs: np.stack([sampled(*frame) for frame in zip(*inputs, strict=True)])),
    Case("experimental.remap", noise(), *[Each([[np.nan, np.inf, -1e30, 3e9]])] * 2).against(
        lambda *inputs: np.zeros((1, 4, 3), "uint8")
    ),
    Case("experimental.remap", noise(), MAP_X, noise("HW", "float32")).fails("must have one shape"),
    *(
        Case(
            "warp_perspective", noise(), matrix=Each(HOMOGRAPHY), border_mode=border, size=[40, 50]
        ).against(lambda x, matrix, border=border: projected(x, matrix, (40, 50), border=border))
        for border in SCIPY_BORDERS
    ),
    Case("warp_perspective", noise(), Each(HOMOGRAPHY), fill_value=[9, 99, 255]).against(
        lambda x, matrix: projected(x, fill=[9, 99, 255])
    ),
    Case(
        "warp_perspective", noise("CHW", "int16"), Each(HOMOGRAPHY), fill_value=[1, 2, 999]
    ).against(
        lambda x, matrix: projected(x.transpose(1, 2, 0), fill=[1, 2, 999]).transpose(2, 0, 1),
        "CHW",
    ),
    Case("warp_perspective", VIDEO, matrix=per_frame(0.5, 1, 3, 3), pixel_origin="center").against(
        lambda x, matrix: np.stack(
            [projected(*pair, origin=0) for pair in zip(x, matrix, strict=True)]
        )
    ),
    *(
        Case(
            name,
            noise(),
            matrix=HOMOGRAPHY.ravel().tolist(),
            inverse_map=False,
            pixel_origin="center",
            interp_type=NEAREST,
            size=[30, 21],
            border_mode="constant",
            fill_value=0,
        ).against(opencv_perspective)
        for name in ["warp_perspective", "experimental.warp_perspective"]
    ),
    Case("warp_perspective", noise(), matrix=[0] * 9).against(np.zeros_like),
    Case("warp_perspective", noise(), matrix=[1] * 9, fill_value=[1, 2]).fails(
        "2 values for 3 channels"
    ),
]
