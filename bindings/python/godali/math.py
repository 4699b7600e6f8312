"""Functions of each element of data nodes. They are the operators under fn.math."""

from godali.fn.math import *  # noqa: F403
from godali.fn.math import __all__ as __all__
