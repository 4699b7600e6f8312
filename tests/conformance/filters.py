"""Convolutions and rank filters."""

import numpy as np

from godali import types

from .harness import Case, Each, exact, noise, per_frame

VIDEO = noise("FHWC")
WEIGHTS = noise("HW", "float32", (-0.1, 0.3), labelled=False, H=(3, 2, 11), W=(3, 6, 1))
CUBE = noise("DHW", "float32", (0, 0.1), labelled=False, D=(3, 2, 7), H=2, W=3)
SCIPY_BORDERS = {
    "reflect_101": "mirror",
    "reflect_1001": "reflect",
    "wrap": "wrap",
    "clamp": "nearest",
    "constant": "constant",
}


def correlated(border):
    def reference(x, weights):
        from scipy import ndimage

        weights = weights.reshape(weights.shape + (1,) * (x.ndim - weights.ndim))
        return ndimage.correlate(x.astype("float32"), weights, mode=SCIPY_BORDERS[border])

    return reference


def each_plane(layout, work):
    """A reference that calls work(plane, **arguments) for each channel of each frame."""

    def reference(x, **arguments):
        if layout[0] == "F":
            inner = each_plane(layout[1:], work)
            frames = range(len(x))
            return np.stack(
                [inner(x[f], **{k: v[f] for k, v in arguments.items()}) for f in frames]
            )
        if "C" not in layout:
            return work(np.ascontiguousarray(x), **arguments)
        planes = np.moveaxis(x, layout.index("C"), 0).copy()
        return np.stack([work(plane, **arguments) for plane in planes], layout.index("C"))

    return reference


def median(name, x, **arguments):
    def work(plane, **given):
        from scipy import ndimage

        size = np.broadcast_to((arguments | given).get("window_size", 3), 2)
        return ndimage.median_filter(plane, size[::-1], mode="nearest")

    return Case(name, x, **arguments).against(each_plane(x.layout, work), x.layout)


def morphology(name, x, border_mode="constant", **arguments):
    def work(plane, **given):
        import cv2

        given = {"mask_size": (3, 3), "anchor": (-1, -1), "iterations": 1} | arguments | given
        return getattr(cv2, name.rpartition(".")[2])(
            plane,
            np.ones(given["mask_size"][::-1], "uint8"),
            anchor=tuple(map(int, given["anchor"])),
            iterations=given["iterations"],
            borderType=getattr(cv2, f"BORDER_{border_mode.upper()}"),
        )

    case = Case(name, x, border_mode=border_mode, **arguments)
    return case.against(each_plane(x.layout, work), x.layout)


def odd_per_frame(*shape):
    halves = per_frame(1, 4, *shape, dtype="int32")
    return Each(*(2 * half + 1 for half in halves.samples), layout=halves.layout)


RANKED = [noise(H=70, W=45), noise("CHW", "uint16"), noise("HW", "float32"), noise(dtype="int16")]
SMOOTHED = [
    noise(H=70, W=45),
    noise("CHW", "int16", (-999, 999)),
    noise("FCHW", "float32", (1, 2)),
    noise("DHWC", "int32", (0, 999)),
    noise("FDHW", "uint16", (0, 999)),
    noise("W", labelled=False),
    noise("DHW", labelled=False),
]


CASES = [
    *(
        Case("experimental.filter", x, WEIGHTS)
        for x in [
            noise(H=70, W=45),
            noise("CHW"),
            noise("FCHW"),
            noise("HW", labelled=False),
            noise(dtype="uint16"),
            noise(dtype="int16"),
            noise(dtype="float32", C=5),
        ]
    ),
    *(Case("experimental.filter", noise(), WEIGHTS, border=border) for border in SCIPY_BORDERS),
    *(
        Case(
            "experimental.filter", noise("DHWC", "int8", D=2), CUBE, border=b, dtype=types.FLOAT
        ).against(correlated(b))
        for b in SCIPY_BORDERS
    ),
    Case(
        "experimental.filter", noise(), WEIGHTS, Each(9, 99, 255, dtype="uint8"), border="constant"
    ),
    Case("experimental.filter", noise(H=12), WEIGHTS, mode="valid", dtype=types.FLOAT),
    Case("experimental.filter", noise(), WEIGHTS, anchor=Each([0, 2], [-1, 5], [10, 0])),
    Case(
        "experimental.filter",
        VIDEO,
        per_frame(0, 0.2, 3, 4),
        per_frame(0, 255, dtype="uint8"),
        anchor=per_frame(0, 3, 2, dtype="int32"),
        border="constant",
    ),
    Case("experimental.filter", VIDEO, np.full((3, 3), 0.1, "float32"), anchor=0),
    Case(
        "filter", noise(), WEIGHTS, anchor=-1, border="wrap", mode="same", dtype=types.FLOAT
    ).against(correlated("wrap")),
    Case("experimental.filter", noise(), CUBE).fails("2 spatial axes"),
    Case("experimental.filter", noise(), WEIGHTS, mode="valid").fails("fits nowhere"),
    Case("experimental.filter", noise(), WEIGHTS, anchor=3).fails("outside a window of 3"),
    Case("experimental.filter", noise(), WEIGHTS, border="mirror").fails('"border" must be one of'),
    Case("experimental.filter", noise("HCW"), WEIGHTS).fails("spatial axes"),
    *(Case("gaussian_blur", x, sigma=Each(0.4, 1.0, 5.5)) for x in SMOOTHED),
    *(
        Case("gaussian_blur", noise(dtype=t, span=(1, 99)), sigma=1.0)
        for t in ["int8", "uint64", "float16", "float64"]
    ),
    Case("gaussian_blur", noise(), window_size=Each([1, 3], [7, 5], [41, 1]), dtype=types.FLOAT),
    Case("gaussian_blur", noise("DHWC"), sigma=[1.0, 0, 2], window_size=[0, 5, 3]),
    Case("gaussian_blur", VIDEO, sigma=per_frame(0.5, 3, 2), window_size=odd_per_frame()),
    Case("gaussian_blur", noise()).fails("must be above 0"),
    Case("gaussian_blur", noise(), window_size=4).fails("must be odd"),
    Case("gaussian_blur", noise(), sigma=[1, 2, 3]).fails("1 or 2 values, not 3"),
    Case("gaussian_blur", noise(), sigma=1e6).fails('"sigma" must be from 0 to'),
    *(Case("laplacian", x, dtype=types.FLOAT) for x in SMOOTHED),
    Case("laplacian", noise(span=(0, 9)), window_size=5),
    Case("laplacian", noise(), window_size=[3, 7], dtype=types.FLOAT),
    Case("laplacian", noise(dtype="int16"), smoothing_size=1, scale=[0.1, -0.2]),
    Case(
        "laplacian",
        noise("DHWC"),
        window_size=Each([3, 5, 7]),
        smoothing_size=[5, 1, 3],
        normalized_kernel=True,
        dtype=types.FLOAT,
    ),
    Case("laplacian", noise(), window_size=23, normalized_kernel=True, dtype=types.FLOAT),
    Case(
        "laplacian",
        VIDEO,
        window_size=odd_per_frame(2),
        smoothing_size=odd_per_frame(),
        scale=per_frame(0, 1),
        dtype=types.FLOAT,
    ),
    Case("laplacian", noise(), window_size=1).fails("odd and from 3 to 23"),
    Case("laplacian", noise(), scale=2.0, normalized_kernel=True).fails("together"),
    *exact(
        *(median("median_blur", x, window_size=Each([3, 3], [1, 5], [7, 3])) for x in RANKED),
        median("median_blur", noise()),
        median("experimental.median_blur", VIDEO, window_size=odd_per_frame(2)),
        *(
            morphology(name, x, mask_size=Each([3, 3], [1, 4], [40, 2]))
            for name in ["dilate", "erode"]
            for x in RANKED
        ),
        *(
            morphology(name, noise(), border, mask_size=[4, 5], anchor=[0, 3], iterations=2)
            for name, border in [
                ("dilate", "reflect"),
                ("erode", "reflect_101"),
                ("experimental.dilate", "replicate"),
                ("experimental.erode", "constant"),
            ]
        ),
        morphology("erode", noise(), iterations=0),
        morphology(
            "dilate", VIDEO, mask_size=odd_per_frame(2), anchor=per_frame(0, 3, 2, dtype="int32")
        ),
        Case("dilate", noise(), mask_size=[2, 1], border_mode="wrap").against(
            lambda x: np.maximum(x, np.roll(x, 1, 1))
        ),
    ),
    Case("median_blur", noise(), window_size=[3, 4]).fails("must be odd"),
    Case("median_blur", noise(dtype="int32")).fails("at most 16 bits"),
    Case("erode", noise(), iterations=5000).fails('"iterations" makes the rectangle'),
]
