"""torchvision's v2 transforms, each with the argument `device`."""

from torchvision.transforms import InterpolationMode as InterpolationMode

from godali.plugin.pytorch import _vision

Compose = _vision.Compose
CenterCrop = _vision.class_with_device("CenterCrop")
ColorJitter = _vision.class_with_device("ColorJitter")
GaussianBlur = _vision.class_with_device("GaussianBlur")
Grayscale = _vision.class_with_device("Grayscale")
Normalize = _vision.class_with_device("Normalize")
PILToTensor = _vision.class_with_device("PILToTensor")
Pad = _vision.class_with_device("Pad")
RandomApply = _vision.class_with_device("RandomApply")
RandomCrop = _vision.class_with_device("RandomCrop")
RandomGrayscale = _vision.class_with_device("RandomGrayscale")
RandomHorizontalFlip = _vision.class_with_device("RandomHorizontalFlip")
RandomResizedCrop = _vision.class_with_device("RandomResizedCrop")
RandomVerticalFlip = _vision.class_with_device("RandomVerticalFlip")
Resize = _vision.class_with_device("Resize")
ToPILImage = _vision.class_with_device("ToPILImage")
ToPureTensor = _vision.class_with_device("ToPureTensor")

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "GaussianBlur",
    "Grayscale",
    "InterpolationMode",
    "Normalize",
    "PILToTensor",
    "Pad",
    "RandomApply",
    "RandomCrop",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Resize",
    "ToPILImage",
    "ToPureTensor",
]
