"""What policies of your own are made of."""

from godali.auto_aug.core._augmentation import Augmentation as _Augmentation
from godali.auto_aug.core._magnitudes import signed_bin
from godali.auto_aug.core._select import select
from godali.auto_aug.core.decorator import augmentation
from godali.auto_aug.core.policy import Policy

__all__ = ["Policy", "_Augmentation", "augmentation", "select", "signed_bin"]
