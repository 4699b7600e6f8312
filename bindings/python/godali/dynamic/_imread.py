"""Reads and decodes image files."""

import os
from typing import Any

import numpy as np

from godali.dynamic._batch import as_batch
from godali.dynamic._value import Value, apply


def imread(filepaths: Any, /, *, device: Any = "cpu", **arguments: Any) -> Any:
    """Returns the image at a path as a tensor, or those at a list of paths as a batch.

    A tensor or a batch may hold the bytes of the paths. The other arguments are those of
    `decoders.image`.
    """
    if isinstance(filepaths, str | bytes | os.PathLike):
        filepaths = _encoded(filepaths)
    elif not isinstance(filepaths, Value):
        filepaths = as_batch([_encoded(path) for path in filepaths])
    return apply("decoders.image", apply("io.file.read", filepaths), device=device, **arguments)


def _encoded(path: Any) -> np.ndarray[Any, Any]:
    return np.frombuffer(os.fsencode(path), np.uint8)
