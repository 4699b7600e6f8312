"""torchvision's v2 functions, each with the argument `device`."""

from torchvision.transforms.v2 import functional as _functional

from godali.plugin.pytorch._vision import function_with_device as _with_device

center_crop = _with_device(_functional.center_crop)
crop = _with_device(_functional.crop)
gaussian_blur = _with_device(_functional.gaussian_blur)
get_dimensions = _with_device(_functional.get_dimensions)
get_image_size = _with_device(_functional.get_image_size)
get_size = _with_device(_functional.get_size)
horizontal_flip = _with_device(_functional.horizontal_flip)
normalize = _with_device(_functional.normalize)
pad = _with_device(_functional.pad)
pil_to_tensor = _with_device(_functional.pil_to_tensor)
resize = _with_device(_functional.resize)
resized_crop = _with_device(_functional.resized_crop)
rgb_to_grayscale = _with_device(_functional.rgb_to_grayscale)
to_grayscale = _with_device(_functional.to_grayscale)
to_pil_image = _with_device(_functional.to_pil_image)
to_tensor = _with_device(_functional.to_tensor)
vertical_flip = _with_device(_functional.vertical_flip)

__all__ = [name for name in dir() if not name.startswith("_")]
