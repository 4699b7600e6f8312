"""Runs one operator on made-up samples under godali or DALI, for the tests of geometry."""

import dataclasses

import numpy as np

import godali

BATCH_SIZE = 4
SIZES = [(37, 53), (120, 90), (16, 200), (64, 64)]
ENUMERATED = {"dtype", "output_dtype", "interp_type", "min_filter", "mag_filter", "image_type"}


class Each:
    """An argument with a value for each sample."""

    def __init__(self, *values, dtype=np.float32):
        self.values = [np.array(value, dtype) for value in values]

    def __repr__(self):
        return "each"


@dataclasses.dataclass
class Input:
    """A batch of noise, which shows a misplaced tap as no photograph would."""

    layout: str = "HWC"
    dtype: str = "uint8"
    channels: int = 3
    sizes: list = dataclasses.field(default_factory=lambda: SIZES)
    labelled: bool = True

    def samples(self):
        random = np.random.default_rng(7)
        low, high = (-1000, 1000) if self.dtype.startswith("float") else self.limits()
        for index, (height, width) in enumerate(self.sizes):
            extents = {"F": 2 + index % 2, "D": 9 + index, "H": height, "W": width}
            shape = [extents.get(letter, self.channels) for letter in self.layout]
            yield random.uniform(low, high, shape).astype(self.dtype)

    def limits(self):
        return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max

    def node(self, library):
        samples = list(self.samples())
        layout = self.layout if self.labelled else None
        return library.fn.external_source(lambda: samples, layout=layout)

    def __repr__(self):
        return f"{self.layout}-{self.dtype}-{self.channels}"


def call(library, operator, data, **arguments):
    """Calls fn.<operator>, with enumerations given by name and per-sample values as Each."""

    def convert(name, value):
        if isinstance(value, Each):
            node = library.fn.external_source(lambda: value.values)
            if name in ENUMERATED and library is not godali:  # DALI takes no plain integers
                return library.fn.reinterpret(node, dtype=library.types.DALIDataType.INTERP_TYPE)
            return node
        if name in ENUMERATED and isinstance(value, str):
            return getattr(library.types, value)
        return value

    converted = {name: convert(name, value) for name, value in arguments.items()}
    return getattr(library.fn, operator)(data, **converted)


def run(library, define, batch_size=BATCH_SIZE, **options):
    """Returns the first batch of each output of define(), on the CPU, and the pipeline."""
    pipe = library.Pipeline(batch_size, 2, None, seed=5, prefetch_queue_depth=1, **options)
    with pipe:
        outputs = define()
        pipe.set_outputs(*(outputs if isinstance(outputs, tuple | list) else [outputs]))
    return [output.as_cpu() for output in pipe.run()], pipe


def apply(library, operator, source=None, device="cpu", **arguments):
    """Returns the layout and the samples of the operator's first output."""
    source = source or Input()

    def define():
        data = source.node(library)
        return call(library, operator, data.gpu() if device == "gpu" else data, **arguments)

    (batch, *_), _ = run(library, define, len(source.sizes))
    return batch.layout(), arrays(batch)


def arrays(batch):
    return [np.array(sample) for sample in batch]


def assert_same_bits(got, expected):
    assert [(one.shape, one.dtype) for one in got] == [(one.shape, one.dtype) for one in expected]
    for index, (one, other) in enumerate(zip(got, expected, strict=True)):
        assert one.tobytes() == other.tobytes(), f"sample {index}"


def assert_devices_agree(operator, source, arguments):
    cpu, gpu = (apply(godali, operator, source, device, **arguments) for device in ("cpu", "gpu"))
    assert gpu[0] == cpu[0]
    assert_same_bits(gpu[1], cpu[1])
