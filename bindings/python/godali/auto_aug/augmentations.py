"""The usual augmentations, for uint8 images (HWC) and sequences of them (FHWC).

`shear_x.augmentation(mag_range=(0, 0.5))` and the like give them other settings.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from godali import fn, types
from godali._errors import bad_argument
from godali.auto_aug.core import augmentation
from godali.data_node import DataNode

_Interpolation = types.DALIInterpType | None
_WHITE = types.ScalarConstant(255, types.UINT8)


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    """Makes 0 the magnitude that changes nothing."""
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> NDArray[np.float32]:
    """Returns a filter that smooths at -1, changes nothing at 0, and sharpens above."""
    kernel = np.full((3, 3), -magnitude / 13, np.float32)
    kernel[1, 1] = 1 + magnitude * 8 / 13
    return kernel


def sharpness_kernel_shifted(magnitude: float) -> NDArray[np.float32]:
    """Is the same with 1 as the magnitude that changes nothing."""
    return sharpness_kernel(magnitude - 1)


def poster_mask_uint8(magnitude: float) -> NDArray[np.uint8]:
    """Returns the mask that keeps this many of the highest bits, and at least one."""
    return np.array(256 - (256 >> min(max(round(float(magnitude)), 1), 8)), np.uint8)


def solarize_add_shift(shift: float) -> np.uint8:
    if not 0 <= shift < 128:
        raise bad_argument("solarize_add", "mag_range", f"must lie from 0 to below 128: {shift}")
    return np.uint8(shift)


def _warp(data: DataNode, matrix: DataNode, fill: int | None, interp: _Interpolation) -> DataNode:
    return fn.warp_affine(
        data, matrix=matrix, inverse_map=False, fill_value=fill, interp_type=interp
    )


def _shear(
    data: DataNode,
    shear: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Shears about the top left corner. A `fill_value` of None repeats the edges."""
    return _warp(data, fn.transforms.shear(shear=shear), fill_value, interp_type)


def _translate(
    data: DataNode,
    offset: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Moves by a number of pixels. A `fill_value` of None repeats the edges."""
    return _warp(data, fn.transforms.translation(offset=offset), fill_value, interp_type)


shear_x = augmentation(
    _shear, name="shear_x", mag_range=(0, 0.3), randomly_negate=True, mag_to_param=warp_x_param
)
shear_y = shear_x.augmentation(name="shear_y", mag_to_param=warp_y_param)
translate_x_no_shape = augmentation(
    _translate,
    name="translate_x",
    mag_range=(0, 250),
    randomly_negate=True,
    mag_to_param=warp_x_param,
)
translate_y_no_shape = translate_x_no_shape.augmentation(
    name="translate_y", mag_to_param=warp_y_param
)


@augmentation(mag_range=(0.0, 1.0), randomly_negate=True, mag_to_param=warp_x_param)
def translate_x(
    data: DataNode,
    rel_offset: DataNode,
    shape: Any,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Moves by a share of the width. `shape` starts with the height and the width."""
    return _translate(data, rel_offset * shape[1], fill_value, interp_type)


@augmentation(mag_range=(0.0, 1.0), randomly_negate=True, mag_to_param=warp_y_param)
def translate_y(
    data: DataNode,
    rel_offset: DataNode,
    shape: Any,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Moves by a share of the height. `shape` starts with the height and the width."""
    return _translate(data, rel_offset * shape[0], fill_value, interp_type)


@augmentation(mag_range=(0, 30), randomly_negate=True)
def rotate(
    data: DataNode,
    angle: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
    rotate_keep_size: bool = True,
) -> DataNode:
    """Rotates about the centre, by degrees."""
    return fn.rotate(
        data,
        angle=angle,
        keep_size=rotate_keep_size,
        fill_value=fill_value,
        interp_type=interp_type,
    )


_enhancement = augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range
)


@_enhancement
def brightness(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales the distance from black."""
    return fn.brightness(data, brightness=parameter)


@_enhancement
def contrast(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales the distance from the image's mean grey, as Pillow does."""
    luma = np.array([0.299, 0.587, 0.114], np.float32)
    shares = fn.reductions.mean(data, axis_names="HW", keep_dims=True) * luma
    grey = fn.reductions.sum(shares, axis_names="C", keep_dims=True)
    return fn.cast_like((data - grey) * parameter + grey, data)


@_enhancement
def color(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales the saturation."""
    return fn.saturation(data, saturation=parameter)


@augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=sharpness_kernel, param_device="auto"
)
def sharpness(data: DataNode, kernel: DataNode) -> DataNode:
    """Scales the distance from a smoothed image."""
    return fn.experimental.filter(data, kernel)


@augmentation(mag_range=(0, 4), mag_to_param=poster_mask_uint8, param_device="auto")
def posterize(data: DataNode, mask: DataNode) -> DataNode:
    """Keeps the highest bits."""
    return data & mask


@augmentation(mag_range=(256, 0), param_device="auto")
def solarize(data: DataNode, threshold: DataNode) -> DataNode:
    """Inverts the values from a threshold up."""
    return data ^ (data >= threshold) * _WHITE


@augmentation(mag_range=(0, 110), mag_to_param=solarize_add_shift, param_device="auto")
def solarize_add(data: DataNode, shift: DataNode) -> DataNode:
    """Adds to the values below 128."""
    return data + (data < types.ScalarConstant(128, types.UINT8)) * shift


@augmentation
def invert(data: DataNode, _: None) -> DataNode:
    """Subtracts from 255."""
    return _WHITE - data


@augmentation
def equalize(data: DataNode, _: None) -> DataNode:
    """Flattens each channel's histogram, as OpenCV does."""
    return fn.experimental.equalize(data)


@augmentation
def auto_contrast(data: DataNode, _: None) -> DataNode:
    """Stretches each channel that is not constant to the range from 0 to 255."""
    darkest = fn.reductions.min(data, axis_names="HW", keep_dims=True)
    span = fn.reductions.max(data, axis_names="HW", keep_dims=True) - darkest
    gain = 255 / (span + (span == 0) * _WHITE)
    return fn.cast_like((data - darkest * (span != 0)) * gain, data)


@augmentation
def identity(data: DataNode, _: None) -> DataNode:
    """Changes nothing."""
    return data
