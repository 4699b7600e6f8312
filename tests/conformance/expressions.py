"""Arithmetic on nodes, godali.math and subscripts."""

import itertools
import operator

import numpy as np

from godali import types

from .harness import INTEGERS, NUMBERS, Case, Each, exact, noise

BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "leq": operator.le,
    "gt": operator.gt,
    "geq": operator.ge,
    "fdiv": operator.truediv,
}
BITWISE = {"bitand": operator.and_, "bitor": operator.or_, "bitxor": operator.xor}
# The domain of each function, and NumPy's name for it.
REAL = {
    **{name: ((-20, 20), name) for name in ["exp", "cbrt", "fabs", "floor", "ceil"]},
    **{name: ((-20, 20), name) for name in ["sinh", "cosh", "tanh"]},
    **{name: ((-1000, 1000), name) for name in ["sin", "cos", "tan"]},
    **{name: ((0, 1000), name) for name in ["sqrt", "log", "log2", "log10"]},
    **{f"a{name}": ((-1, 1), f"arc{name}") for name in ["sin", "cos", "tanh"]},
    **{f"a{name}": ((-50, 50), f"arc{name}") for name in ["tan", "sinh"]},
    "acosh": ((1, 100), "arccosh"),
}
EDGES = [
    0.0,
    -0.0,
    1,
    -1,
    0.5,
    -2,
    3,
    1e-30,
    -1e-7,
    1e-310,
    700,
    -800,
    1e11,
    np.inf,
    -np.inf,
    np.nan,
]


def row(dtype, span=None, seed=0):
    return noise("W", dtype, span, seed=seed)


def math(name, *inputs):
    return Case(f"math.{name}", *inputs).written(lambda lib, *x: getattr(lib.math, name)(*x))


def quietly(function):
    return np.errstate(all="ignore")(function)


def all_of(functions):
    return lambda _, x, y: [function(x, y) for function in functions]


def with_every_type(functions, dtype, others):
    """One pipeline for many pairs of types. No divisor is 0."""
    inputs = [row(other, (1, 1) if other == "bool" else None, seed=1) for other in others]
    inputs = [Each(*(np.where(x == 0, x.dtype.type(1), x) for x in y.samples)) for y in inputs]
    if dtype == "int8":  # DALI misorders a negative float and a negative int8.
        inputs = [
            Each(*map(np.abs, y.samples)) if y.samples[0].dtype.kind == "f" else y for y in inputs
        ]
    return Case("math.add", row(dtype, (0, 100) if "float" in dtype else None), *inputs).written(
        lambda _, x, *ys: [function(x, y) for y in ys for function in functions]
    )


def subscript(index, *inputs, data=None):
    return Case("subscript", data or noise(), *inputs).written(index)


def chain(lib, x, y):
    shared = lib.math.max(x * 0.5, y) - 3
    return lib.fn.cast(
        lib.math.clamp(shared * shared + shared, -10, 9000) / 7, dtype=lib.types.INT16
    )


CASES = exact(
    *(with_every_type(BINARY.values(), dtype, [*NUMBERS, "bool"]) for dtype in NUMBERS),
    *(
        with_every_type(BITWISE.values(), dtype, [*INTEGERS, "bool"])
        for dtype in [*INTEGERS, "bool"]
    ),
    *(
        Case(f"math.{name}", row("uint8", (1, 5))).written(lambda _, x, f=f: [f(x, 3), f(3, x)])
        for name, f in (BINARY | BITWISE).items()
    ),
    Case("math.mul", row("bool"), row("bool", seed=1)).written(all_of([operator.mul, operator.lt])),
    Case("math.mul", row("uint8")).written(
        lambda lib, x: [x * 0.5, x * True, x * lib.types.Constant(3).uint8(), x * np.float32([2])]
    ),
    *(Case("math.minus", row(dtype)).written(lambda _, x: [-x, +x]) for dtype in NUMBERS),
    *(math("abs", row(dtype)) for dtype in ["int8", "uint8", "int64", "float32"]),
    *(math(name, row("int8"), row(t)) for name in ["min", "max"] for t in ["uint8", "float64"]),
    math("clamp", row("int16"), -100, row("uint8")),
    math("pow", row("int32", (-9, 9)), row("int8", (-2, 8))),
    # Broadcasting, with chunks that start anywhere in a row.
    *(
        Case("math.sub", noise(dtype="int16", H=70), other).written(all_of([operator.sub]))
        for other in [
            noise("C"),
            noise("WC"),
            noise("HWC", H=70, C=1),
            noise("HWC", H=70, W=1),
            noise("HWC", H=70, W=1, C=1),
            noise(""),
            noise("FHWC", H=1, C=1),
        ]
    ),
    Case("math.add", noise("ABCDE", B=1, D=1), noise("ABCDE", A=1, C=1, E=1)).written(
        all_of([operator.add])
    ),
    Case("math.add", noise(H=(0, 2, 0)), noise("C")).written(all_of([operator.add])),
    Case("math.add", noise(), noise(dtype="float32")).written(chain),
    Case("math.add", row("float16"), row("int8")).against(lambda x, y: x + y.astype("float16")),
    Case("math.div", Each([5, -(2**31), 7]), Each([0, -1, -2]))
    .against(lambda *_: np.int32([0, -(2**31), -3]))
    .because("Dividing an integer by 0 gives 0"),
    subscript(lambda _, x: [x[1], x[-1, 2], x[2, 3, -1], x[:, :, 0], x[:], x[None, 1]]),
    subscript(lambda _, x: [x[2:7], x[-5:, :-3], x[::-1, ::2], x[7:1:-2, 3:3], x[-99:99:5]]),
    subscript(lambda lib, x: [x[lib.newaxis], x[:, lib.newaxis("D")], x[0, :, lib.newaxis]]),
    subscript(lambda _, x: (x[100:], x[:-100], x[-100::-1]))
    .against(lambda x: (x[100:], x[:-100], x[-100::-1]))
    .because("A slice that starts beyond the end is empty"),
    Case("math.lt", row("int8"), row("float32"))
    .against(operator.lt)
    .because("Negative floats compare correctly with int8"),
    subscript(lambda _, x, i, j: [x[i], x[i:j, j], x[::i]], Each(1, 2, -3), Each(5, 0, 7)),
    subscript(lambda _, x: [x.shape(), x.shape()[0] * 2], data=noise("FHWC", "float64")),
    Case("subscript", noise(), Each(3), subscripts=["...", "+X", "#::-1"]).against(
        lambda x, _: x[..., None, 3::-1], layout="HWXC"
    ),
    Case("shapes", noise(), dtype=types.FLOAT).written(
        lambda lib, x: x.shape(dtype=lib.types.FLOAT)
    ),
) + [
    *(
        math(name, row(dtype, span))
        for name, (span, _) in REAL.items()
        for dtype in ["float32", "int16"]
    ),
    *(
        math(name, Each(np.float64([*EDGES, *np.linspace(*span, 101)])))
        .against(quietly(getattr(np, numpy_name)))
        .within(0, 1e-12)
        for name, (span, numpy_name) in REAL.items()
    ),
    *(
        math(
            name, *(Each(np.float64(x)) for x in zip(*itertools.product(EDGES, EDGES), strict=True))
        )
        .against(quietly(function))
        .within(0, 1e-12)
        for name, function in [("pow", np.power), ("atan2", np.arctan2)]
    ),
    # The same bits whether the host takes a chunk in vectors or, for one odd element, not.
    *(
        Case("math.pow", Each(np.float32([*np.linspace(0, 9, 99), -1])))
        .written(lambda _, x, y=y: [x[:-1] ** y, (x**y)[:-1]])
        .satisfies(lambda _, first, second: np.testing.assert_array_equal(first, second))
        for y in [0.7, -2.4]
    ),
    math("rsqrt", row("float32", (0, 9))),
    math("fpow", row("uint8"), row("int8", (-3, 3))),
    math("atan2", row("int8"), row("float32")),
    Case("math.pow", row("float32", (0, 4))).written(lambda _, x: [x**2, x**0.5, 2**x, x**-1.5]),
    Case("math.add", noise(), noise(W=5)).fails("do not broadcast"),
    Case("math.add", noise(), noise("HWD", D=3)).fails("layouts"),
    Case("math.add", row("bool"), True).fails("bool"),
    Case("math.bitand", row("float32"), 1).fails("must be integers"),
    subscript(lambda _, x: x[13]).fails("index 13 is out of range"),
    subscript(lambda _, x: x[::0]).fails("step"),
    subscript(lambda _, x: x[0, 0, 0, 0]).fails("4 subscripts for 3"),
    subscript(lambda _, x, i: x[i], Each(1.5)).fails("one integer"),
]
