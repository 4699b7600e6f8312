"""What cases are written with, and how they run under godali or DALI."""

import enum
import zlib

import numpy as np

import godali

BATCH_SIZE = 3
WHOLE = slice(BATCH_SIZE)
EXTENTS = {"F": (3, 2, 4), "D": (5, 4, 6), "H": (13, 24, 9), "W": (17, 10, 31), "C": (3, 3, 3)}
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
NUMBERS = [*INTEGERS, "float32", "float64"]


class Each:
    """An input or an argument, by its value for each sample. One value serves for all.

    Python's floats become float32 and its integers int32.
    """

    def __init__(self, *values, dtype=None, layout=None):
        first = np.asarray(values[0])
        narrowed = {"float64": "float32", "int64": "int32"}.get(first.dtype.name)
        dtype = dtype or (first.dtype if hasattr(values[0], "dtype") else narrowed)
        self.samples = [np.array(one, dtype) for one in values] * (BATCH_SIZE // len(values))
        self.layout = layout

    def node(self, library, part=WHOLE):
        return library.fn.external_source(lambda: self.samples[part], layout=self.layout)

    def __repr__(self):
        return f"{self.layout or ''}{self.samples[0].dtype.name}{list(self.samples[0].shape)}"


def noise(layout="HWC", dtype="uint8", span=None, labelled=True, seed=0, **extents):
    """Random samples. Each letter has an extent that varies by sample, unless it is given.

    span is the range of the values: by default all of an integer type's, and -100 to 100.
    """
    random = np.random.default_rng([seed, zlib.crc32(f"{layout}{dtype}".encode())])
    kind, extents = np.dtype(dtype).kind, EXTENTS | extents

    def sample(i):
        shape = [
            np.broadcast_to(extents.get(letter, (4, 7, 2)), BATCH_SIZE)[i] for letter in layout
        ]
        if kind == "f":
            return np.asarray(random.uniform(*span or (-100, 100), shape), dtype)
        limits = span or ((0, 1) if kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max))
        return np.asarray(random.integers(*limits, shape, dtype, endpoint=True))

    return Each(*map(sample, range(BATCH_SIZE)), layout=layout if labelled and layout else None)


def per_frame(low, high, *shape, dtype="float32"):
    """An argument with a value of the given shape for each frame of noise("F...")."""
    random = np.random.default_rng(len(shape) + 1)
    values = [random.uniform(low, high, (n, *shape)).astype(dtype) for n in EXTENTS["F"]]
    return Each(*values, layout="F" + "*" * len(shape))


class Case:
    """A call of fn.<operator>, which by default must give what DALI gives on the CPU.

    Inputs and arguments are constants or Each. Integers may be 1 off and floats 1e-4, and types,
    shapes and layouts must be equal. Every case that does not fail also compares our two devices.
    """

    def __init__(self, operator, /, *inputs, **arguments):
        self.operator, self.inputs, self.arguments = operator, inputs, arguments
        self.levels, self.relative, self.parts = 1, 1e-4, [WHOLE]
        self.expression = self.check = self.reason = self.error = None

    def written(self, expression):
        """Calls expression(library, *inputs) in place of the operator."""
        self.expression = expression
        return self

    def within(self, levels, relative=1e-4):
        self.levels, self.relative = levels, relative
        return self

    def singly(self):
        """Gives DALI one sample at a time."""
        self.parts = [slice(i, i + 1) for i in range(BATCH_SIZE)]
        return self

    def against(self, reference, layout=None):
        """Compares with reference(*inputs), for each sample, in place of DALI. It gives an array or
        a tuple of them, and takes as keywords the arguments that are Each."""

        def check(inputs, outputs, layouts):
            assert layout is None or layouts[0] == layout
            given = {k: v for k, v in self.arguments.items() if isinstance(v, Each)}
            for i in range(BATCH_SIZE):
                arguments = {name: value.samples[i] for name, value in given.items()}
                expected = reference(*(one[i] for one in inputs), **arguments)
                expected = expected if isinstance(expected, tuple) else (expected,)
                for output, wanted in zip(outputs, expected, strict=True):
                    self.assert_close(output[i], np.asarray(wanted))

        self.check = check
        return self

    def satisfies(self, check):
        """Calls check(*inputs, *outputs), each a list of samples, in place of a comparison."""
        self.check = lambda inputs, outputs, layouts: check(*inputs, *outputs)
        return self

    def because(self, reason):
        """Says why DALI gives something else, in words that stand in docs/migrating.md."""
        self.reason = reason
        return self

    def fails(self, message):
        """Expects an error that names the operator and matches the message."""
        self.error = message
        return self

    def input_samples(self):
        return [one.samples if isinstance(one, Each) else [one] * BATCH_SIZE for one in self.inputs]

    def define(self, library, device, part):
        def convert(value):
            if isinstance(value, enum.Enum):
                return getattr(getattr(library.types, type(value).__name__), value.name)
            return value.node(library, part) if isinstance(value, Each) else value

        inputs = [convert(one) for one in self.inputs]
        if device == "gpu":
            inputs = [one.gpu() if hasattr(one, "gpu") else one for one in inputs]
        if self.expression:
            return self.expression(library, *inputs)
        function = library.fn
        for name in self.operator.split("."):
            function = getattr(function, name)
        arguments = {name: convert(value) for name, value in self.arguments.items()}
        if device == "gpu" and not any(hasattr(one, "gpu") for one in inputs):
            try:
                return function(*inputs, **arguments, device="gpu")
            except godali.ArgumentError as error:
                if 'must be "cpu"' not in str(error):
                    raise
        return function(*inputs, **arguments)

    def run(self, library, device="cpu", part=WHOLE):
        """Returns the samples of each output, and their layouts."""
        size = len(range(BATCH_SIZE)[part])
        pipe = library.Pipeline(size, 1, None, seed=5, prefetch_queue_depth=1)
        with pipe:
            outputs = self.define(library, device, part)
            pipe.set_outputs(*(outputs if isinstance(outputs, tuple | list) else [outputs]))
        batches = [output.as_cpu() for output in pipe.run()]
        return [[np.array(one) for one in batch] for batch in batches], [
            b.layout() for b in batches
        ]

    def assert_close(self, got, expected):
        kinds = [(one.dtype, one.shape) for one in (got, expected)]
        assert kinds[0] == kinds[1], kinds
        if got.dtype.kind == "f":
            relative = self.relative and max(self.relative, 2 * float(np.finfo(got.dtype).eps))
            # A small result of large terms has their rounding errors.
            scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
            np.testing.assert_allclose(got, expected, relative, relative * min(scale, 1e4) / 100)
        elif self.levels == 0 or got.dtype.kind == "b":
            np.testing.assert_array_equal(got, expected)
        else:
            # Wide integers are computed as floats.
            relative = self.relative / 100 * (got.dtype.itemsize > 2)
            np.testing.assert_allclose(got, expected.astype(float), relative, self.levels)

    def __repr__(self):
        inputs = [repr(one) for one in self.inputs if isinstance(one, Each)]
        return "-".join([self.operator, *inputs, *self.arguments])


def exact(*cases):
    """Allows the cases no difference at all."""
    return [case.within(0, 0) for case in cases]
