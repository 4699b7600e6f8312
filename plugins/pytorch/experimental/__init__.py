"""The parts of the PyTorch plugin that DALI calls experimental."""

from godali.plugin.pytorch.experimental import proxy

__all__ = ["proxy"]
