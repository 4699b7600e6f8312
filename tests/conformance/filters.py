"""Convolutions and rank filters."""

import numpy as np

from godali import types

from .harness import Case, Each, noise, per_frame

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
    Case("experimental.filter", noise(), CUBE).fails("2 spatial axes"),
    Case("experimental.filter", noise(), WEIGHTS, mode="valid").fails("fits nowhere"),
    Case("experimental.filter", noise(), WEIGHTS, anchor=3).fails("outside a window of 3"),
    Case("experimental.filter", noise(), WEIGHTS, border="mirror").fails('"border" must be one of'),
    Case("experimental.filter", noise("HCW"), WEIGHTS).fails("spatial axes"),
]
