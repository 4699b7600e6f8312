"""Demosaicing and JPEG artefacts."""

import numpy as np

from .harness import Case, Each, exact, noise, per_frame

POSITIONS = Each([0, 1], [1, 0], [1, 1])


def mosaic(layout="HW", dtype="uint8", **options):
    return noise(layout, dtype, **{"H": (12, 6, 50), "W": (18, 4, 62), "C": 1} | options)


def debayer(raw, algorithm, blue_position=POSITIONS):
    return Case("experimental.debayer", raw, algorithm=algorithm, blue_position=blue_position)


def chroma_correlated(raw, blue_position):
    """NPP's method: green comes from the axis along which the sensor's own colour bends least."""
    from scipy import ndimage

    def spread(plane, weights):
        return ndimage.convolve(plane.astype(int), np.array(weights), mode="mirror")

    y, x = (np.indices(raw.shape) + 1 + blue_position[:, None, None]) % 2
    tent, row, far = np.outer([1, 2, 1], [1, 2, 1]), [[1, 0, 1]], [[1, 0, 0, 0, 1]]
    red, blue = (spread(raw * (y + x == n), tent) // 4 for n in (2, 0))
    across, down = spread(raw, row), spread(raw, np.transpose(row))
    bend_x, bend_y = (abs(raw - spread(raw, pair) // 2) for pair in (far, np.transpose(far)))
    choices = [4 * raw.astype(int), 2 * across, 2 * down]
    green = np.select([y != x, bend_x < bend_y, bend_x > bend_y], choices, across + down) // 4
    return np.stack([red, green, blue], axis=2).astype(raw.dtype)


def distort(images, **arguments):
    return Case("jpeg_compression_distortion", images, **arguments)


CASES = [
    *(
        debayer(mosaic(dtype=dtype), algorithm)
        for algorithm in ("bilinear_ocv", "edgeaware_ocv", "gray_ocv")
        for dtype in ("uint8", "uint16")
    ),
    debayer(mosaic(), "vng_ocv"),
    debayer(mosaic("HWC", span=(100, 103), H=8), "vng_ocv", [0, 0]),
    debayer(mosaic("FHW"), "gray_ocv", [0, 0]),
    Case("experimental.debayer", mosaic("FHWC"), blue_position=per_frame(0, 2, 2, dtype="int32")),
    *exact(
        debayer(mosaic(span=(0, 9)), "default_npp").against(chroma_correlated, "HWC"),
        debayer(mosaic(dtype="uint16", H=2), "default_npp").against(chroma_correlated),
    ),
    debayer(Each(np.uint8([[10, 20], [20, 40]])), "bilinear_ocv", [0, 0])
    .against(lambda _: np.full((2, 2, 3), [10, 20, 40], "uint8"))
    .because("An image of 2 rows or columns is interpolated"),
    debayer(noise("HW"), "bilinear_ocv").fails("even height and width"),
    debayer(mosaic(), "bilinear_ocv", [0, 2]).fails('"blue_position"'),
    debayer(mosaic(), "best").fails('"algorithm"'),
    *exact(
        distort(noise()),
        distort(noise(H=(1, 2, 70), W=(1, 5, 99)), quality=Each(100, 90, 75)),
        distort(noise(H=(16, 3, 34), W=(32, 4, 18), span=(90, 140)), quality=Each(1, -5, 200)),
        distort(
            Each(*(255 * one for one in noise(span=(0, 1), H=150, W=131).samples)),
            quality=Each(1, 8, 100),
        ),
        distort(noise("FHWC"), quality=Each(10, 49, 97)),
    ),
    distort(noise(C=1)).fails("3 channels of uint8"),
]
