"""What older programs use: a class for each operator under `fn`, and the operators' old names.

self.resize = ops.Resize(device="gpu", resize_shorter=256)
images = self.resize(images)
"""

import sys as _sys
from typing import Any as _Any

from godali import fn as _fn
from godali.ops import _classes, _old_names
from godali.ops._classes import Compose as Compose

_classes.populate(_sys.modules[__name__], _fn)
_old_names.install(_sys.modules[__name__])


def __getattr__(name: str) -> _Any:
    """Tells type checkers that the classes are made at run time."""
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
