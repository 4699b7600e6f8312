"""Datasets whose samples say which ones they are, and an iterator that needs no framework."""

import numpy as np

from godali import fn, pipeline_def
from godali.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator


def numbered_files(folder, count):
    for i in range(count):
        (folder / f"{i}.bin").write_bytes(bytes([i]))
    return [str(folder / f"{i}.bin") for i in range(count)]


@pipeline_def(batch_size=4, seed=7)
def numbers(files, **reader):
    """Gives each sample's index, and a random number."""
    _, labels = fn.readers.file(files=files, name="Reader", **reader)
    return labels, fn.random.uniform(range=(0, 1))


def rows(outputs, count=None):
    columns = [np.array(output.as_cpu().as_array()).ravel().tolist() for output in outputs]
    return list(zip(*columns, strict=True))[:count]


def indices(batches):
    return [row[0] for batch in batches for row in batch]


class Rows(_DaliBaseIterator):
    """Gives a list of rows at each step, from one pipeline."""

    def __init__(self, pipe, policy="FILL", reader_name="Reader", **keywords):
        policy = LastBatchPolicy[policy]
        super().__init__(pipe, reader_name=reader_name, last_batch_policy=policy, **keywords)

    def _convert(self, outputs, count):
        return rows(outputs, count)

    def __next__(self):
        return super().__next__()[0]
