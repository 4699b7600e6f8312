"""DALI's TorchVision API."""

from godali.experimental.torchvision.v2 import *  # noqa: F403
from godali.experimental.torchvision.v2 import __all__ as __all__
