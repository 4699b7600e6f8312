"""Draws the operator reference's contact sheet: one photograph under each augmentation."""

import sys
from collections.abc import Iterator
from importlib import resources
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from godali import fn, pipeline_def, types
from godali.auto_aug import auto_augment, rand_augment, trivial_augment

SIDE, COLUMNS, CAPTION = 144, 6, 16
CENTRE = (SIDE / 2, SIDE / 2)


def augmentations(x: Any) -> Iterator[tuple[str, Any]]:
    other = fn.hue(fn.flip(x), hue=150)
    yield "the photograph", x
    yield "crop", fn.crop(x, crop=(80, 80), crop_pos_x=0.4, crop_pos_y=0.1)
    yield "random_resized_crop", fn.random_resized_crop(x, size=SIDE, random_area=(0.3, 0.5))
    yield "resize", fn.resize(x, size=(SIDE, SIDE // 2))
    yield "flip", fn.flip(x)
    yield "transpose", fn.transpose(x, perm=(1, 0, 2), transpose_layout=False)
    yield "rotate", fn.rotate(x, angle=25, fill_value=0)
    slant = fn.transforms.shear(angles=(20, 0), center=CENTRE)
    yield "warp_affine", fn.warp_affine(x, slant, fill_value=0)
    tilt = np.array([[1, 0.4, -25], [0, 1.5, -10], [0, 0.004, 1]], np.float32)
    yield "warp_perspective", fn.warp_perspective(x, tilt)
    yield "water", fn.water(x, ampl_x=4, ampl_y=4, freq_x=0.15, freq_y=0.15)
    yield "sphere", fn.sphere(x)
    yield "jitter", fn.jitter(x, nDegree=6)
    yield "brightness", fn.brightness(x, brightness=1.6)
    yield "contrast", fn.contrast(x, contrast=0.4)
    yield "hue", fn.hue(x, hue=120)
    yield "saturation", fn.saturation(x, saturation=2)
    yield (
        "color_space_conversion",
        fn.color_space_conversion(x, image_type=types.RGB, output_type=types.GRAY),
    )
    yield (
        "lookup_table",
        fn.lookup_table(x, keys=range(256), values=range(255, -1, -1), dtype=types.UINT8),
    )
    yield "equalize", fn.equalize(x)
    yield "clahe", fn.clahe(x, tiles_x=4, tiles_y=4, clip_limit=4)
    yield "gaussian_blur", fn.gaussian_blur(x, sigma=2.5)
    yield "median_blur", fn.experimental.median_blur(x, window_size=7)
    yield "dilate", fn.experimental.dilate(x, mask_size=(4, 4))
    yield "erode", fn.experimental.erode(x, mask_size=(4, 4))
    yield "laplacian", fn.laplacian(x, window_size=3, dtype=types.FLOAT) + 128
    yield "noise.gaussian", fn.noise.gaussian(x, stddev=35)
    yield "noise.shot", fn.noise.shot(x, factor=20)
    yield "noise.salt_and_pepper", fn.noise.salt_and_pepper(x, prob=0.1)
    yield "jpeg_compression_distortion", fn.jpeg_compression_distortion(x, quality=4)
    yield "paste", fn.paste(x, ratio=1.5, paste_x=0.2, fill_value=90)
    yield "erase", fn.erase(x, anchor=(70, 20), shape=(45, 80))
    yield "grid_mask", fn.grid_mask(x, tile=30, ratio=0.5, angle=0.4)
    yield (
        "multi_paste",
        fn.multi_paste(
            x, other, output_size=(SIDE, SIDE), out_anchors=np.array([[0, 0], [60, 60]], np.int32)
        ),
    )
    yield "auto_augment", auto_augment.auto_augment_image_net(x, shape=(SIDE, SIDE))
    yield "rand_augment", rand_augment.rand_augment(x, n=2, m=20, shape=(SIDE, SIDE))
    yield "trivial_augment", trivial_augment.trivial_augment_wide(x)


def main(path: str) -> None:
    with (resources.files("skimage.data") / "astronaut.png").open("rb") as file:
        photograph = np.asarray(Image.open(file).convert("RGB").resize((SIDE, SIDE)))
    captions: list[str] = []

    @pipeline_def(batch_size=1, device_id=None, seed=2, enable_conditionals=True)
    def pictures() -> Any:
        named = dict(augmentations(types.Constant(photograph, layout="HWC", device="cpu")))
        captions.extend(named)
        return tuple(named.values())

    outputs = pictures().run()
    rows = -(-len(outputs) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * SIDE, rows * (SIDE + CAPTION)), "white")
    for n, (caption, batch) in enumerate(zip(captions, outputs, strict=True)):
        left, top = n % COLUMNS * SIDE, n // COLUMNS * (SIDE + CAPTION)
        tile = Image.fromarray(np.array(batch[0]).clip(0, 255).astype(np.uint8).squeeze())
        sheet.paste(ImageOps.pad(tile, (SIDE - 4, SIDE - 4), color="white"), (left + 2, top + 2))
        ImageDraw.Draw(sheet).text((left + 2, top + SIDE), caption, "black")
    sheet.save(path, quality=70, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
