"""Every image format, depth and orientation, against the libraries that write them."""

import io
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from godali import types
from test_decoders import assert_same, picture, run

pytestmark = pytest.mark.filterwarnings("ignore:Palette images")

ANY = {"output_type": types.ANY_DATA}
PICTURE = picture(37, 53)
RANDOM = np.random.default_rng(0)


def in_mode(mode):
    image = PICTURE.convert(mode)
    if mode.endswith("A"):
        image.putalpha(picture(37, 53, 1).convert("L"))
    return image


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def opened(data, mode):
    return np.atleast_3d(Image.open(io.BytesIO(data)).convert(mode))


def decode(files, device="cpu", **arguments):
    return run(files, lambda fn, data: fn.decoders.image(data, device=device, **arguments))[0][0]


def bmp(depth, compression, pixels, size, extra=b"", colors=0):
    header = struct.pack("<IiiHHIIiiII", 40, *size, 1, depth, compression, 0, 0, 0, colors, 0)
    return b"BM" + struct.pack("<III", 0, 0, 54 + len(extra)) + header + extra + pixels


FRAMES = {"save_all": True, "append_images": [picture(37, 53, 2)]}
PALETTE = RANDOM.bytes(64)
# Each file, and the mode in which Pillow shows its own channels.
FILES = {
    **{
        f"{kind} {mode}": (saved(in_mode(mode), kind), {"1": "L", "P": "RGB"}.get(mode, mode))
        for kind, modes in {
            "PNG": "1 L LA P RGB RGBA",
            "TIFF": "1 L LA P RGB RGBA",
            "BMP": "1 L P RGB",
            "PPM": "1 L RGB",
            "WEBP": "RGB RGBA",
            "JPEG2000": "L LA RGB RGBA",
            "GIF": "P",
        }.items()
        for mode in modes.split()
    },
    **{
        f"TIFF {name}": (saved(PICTURE, "TIFF", compression=name, strip_size=2000), "RGB")
        for name in ["tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"]
    },
    "TIFF fax": (saved(in_mode("1"), "TIFF", compression="group4"), "L"),
    "TIFF pages": (saved(PICTURE, "TIFF", **FRAMES), "RGB"),
    "BigTIFF": (saved(PICTURE, "TIFF", big_tiff=True), "RGB"),
    "PNG 2 bits": (saved(PICTURE.quantize(4), "PNG", bits=2), "RGB"),
    "PNG palette alpha": (saved(in_mode("P"), "PNG", transparency=bytes(range(200))), "RGBA"),
    "PNG colour key": (saved(PICTURE, "PNG", transparency=(255, 0, 255)), "RGBA"),
    "PNG animated": (saved(PICTURE, "PNG", **FRAMES), "RGB"),
    "GIF animated": (saved(PICTURE, "GIF", interlace=False, **FRAMES), "RGB"),
    "GIF alpha": (saved(PICTURE.quantize(9), "GIF", transparency=3), "RGBA"),
    "WebP lossless": (saved(in_mode("RGBA"), "WEBP", lossless=True), "RGBA"),
    "WebP animated": (saved(in_mode("RGBA"), "WEBP", **FRAMES), "RGBA"),
    "JPEG 2000 stream": (saved(PICTURE, "JPEG2000", no_jp2=True, tile_size=(16, 32)), "RGB"),
    "JPEG 2000 lossy": (saved(PICTURE, "JPEG2000", irreversible=True, mct=1), "RGB"),
    "BMP 32": (saved(in_mode("RGBA"), "BMP"), "RGB"),
    "BMP top down": (bmp(24, 0, RANDOM.bytes(24), (3, -2)), "RGB"),
    "BMP 555": (bmp(16, 0, RANDOM.bytes(400), (20, 10)), "RGB"),
    "BMP 565": (
        bmp(16, 3, RANDOM.bytes(400), (20, 10), struct.pack("<3I", 63488, 2016, 31)),
        "RGB",
    ),
    "BMP 4": (bmp(4, 0, RANDOM.bytes(8), (5, 2), PALETTE), "RGB"),
    "BMP runs 8": (
        bmp(8, 1, bytes([2, 7, 0, 3, 1, 2, 3, 0, 0, 0, 5, 9, 0, 1]), (5, 2), PALETTE, 16),
        "RGB",
    ),
    "BMP runs 4": (
        bmp(4, 2, bytes([1, 112, 0, 4, 18, 52, 0, 0, 5, 154, 0, 1]), (5, 2), PALETTE),
        "RGB",
    ),
    "PBM text": (b"P1\r\n# a comment\r\n3 2\r\n101\r\n0 1 1", "L"),
    "PGM text": (b"P2 2 2 15 0 7 # more\n8 15\n", "L"),
    "PPM text": (b"P3 1 2 255 1 2 3 250 251 252", "RGB"),
}
ALL = [data for data, _ in FILES.values()]


@pytest.mark.parametrize("name", FILES)
def test_a_format_equals_pillow(name):
    data, mode = FILES[name]
    assert_same(decode([data], **ANY), [opened(data, mode)])
    assert_same(decode([data]), [opened(data, "RGB")])
    assert_same(decode([data], output_type=types.BGR), [opened(data, "RGB")[..., ::-1]])
    assert_same(decode([data], output_type=types.GRAY), [opened(data, "L")])
    ((shape,),), _ = run([data], lambda fn, data: fn.peek_image_shape(data))
    assert tuple(shape) == opened(data, mode).shape


def test_formats_mix_with_jpegs_and_fuse(device):
    def graph(fn, data):
        images = fn.experimental.decoders.image(data, device=device)
        return fn.crop_mirror_normalize(
            images, crop=(2, 1), crop_pos_x=1.0, crop_pos_y=1.0, output_layout="HWC"
        )

    files = [saved(PICTURE, "JPEG"), *ALL]
    assert_same(run(files, graph)[0][0], [opened(data, "RGB")[-2:, -1:] for data in files])


def test_ycbcr_of_other_formats_equals_dalis(dali):
    def graph(fn, data, library=dali):
        return fn.decoders.image(data, output_type=library.types.DALIImageType.YCbCr)

    files = [FILES["PNG RGB"][0]]
    expected = run(files, graph, dali)[0][0][0].astype(int)
    assert np.abs(decode(files, output_type=types.YCbCr)[0] - expected).max() <= 1
    floats = decode(files, output_type=types.YCbCr, dtype=types.FLOAT)[0]
    assert np.abs(floats * 255 - expected).max() <= 1.01


def test_an_interlaced_png():
    pixels = np.asarray(PICTURE)
    adam7 = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    rows = [b"\0" + row.tobytes() for y, x, dy, dx in adam7 for row in pixels[y::dy, x::dx]]
    chunks = [
        b"IHDR" + struct.pack(">II5B", 53, 37, 8, 2, 0, 0, 1),
        b"IDAT" + zlib.compress(b"".join(rows)),
        b"IEND",
    ]
    data = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    assert_same([*decode([data]), opened(data, "RGB")], [pixels] * 2)


@pytest.mark.parametrize("kind", ["JPEG2000", "TIFF"])
def test_files_in_ycbcr(kind):
    data = saved(in_mode("YCbCr"), kind)
    assert np.abs(decode([data], **ANY)[0].astype(int) - PICTURE).max() <= 3


def test_a_jpeg_2000_palette():
    def box(name, content):
        return struct.pack(">I", 8 + len(content)) + name + content

    indices, colours = (
        RANDOM.integers(0, 16, (9, 8), np.uint8),
        RANDOM.integers(0, 256, (16, 3), np.uint8),
    )
    header = box(b"ihdr", struct.pack(">IIH4B", 9, 8, 1, 7, 7, 0, 0)) + box(
        b"colr", struct.pack(">3BI", 1, 0, 0, 16)
    )
    header += box(b"pclr", bytes([0, 16, 3, 7, 7, 7]) + colours.tobytes())
    header += box(b"cmap", bytes([0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 2]))
    data = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ") + box(b"jp2h", header)
    data += box(b"jp2c", saved(Image.fromarray(indices), "JPEG2000", no_jp2=True))
    assert_same(decode([data], **ANY), [colours[indices]])


def test_a_missing_library_is_no_bad_sample(tmp_path):
    (tmp_path / "image").write_bytes(FILES["GIF P"][0])
    program = """
from godali import fn, pipeline_def
graph = lambda: fn.decoders.image(fn.readers.file(files=["image"])[0])
pipeline_def(graph, batch_size=1, on_error="skip")().run()
"""
    environment = os.environ | {"GODALI_CODECS": str(tmp_path)}
    environment["PYTHONPATH"] = str(Path(types.__file__).parents[1])
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
    )
    assert b'the folder "codecs"' in result.stderr and b"no good sample" not in result.stderr


def test_cmyk_tiff():
    data = saved(Image.frombytes("CMYK", (9, 8), RANDOM.bytes(288)), "TIFF")
    assert np.abs(decode([data], **ANY)[0].astype(int) - opened(data, "RGB")).max() <= 1


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG2000", "PPM"])
def test_sixteen_bits_are_kept_or_scaled(device, kind):
    values = RANDOM.integers(0, 2**16, (20, 30, 1), np.uint16)
    files = [saved(Image.fromarray(values[..., 0]), kind)]
    assert_same(decode(files, device, dtype=types.UINT16, **ANY), [values])
    assert_same(decode(files, device), [np.rint(values / 257).repeat(3, axis=2)])
    np.testing.assert_allclose(
        decode(files, device, dtype=types.FLOAT, **ANY)[0], values / 65535, 1e-6
    )


def test_eight_bits_are_widened(device):
    files = [saved(PICTURE, "JPEG"), FILES["PNG P"][0]]
    expected = [opened(data, "RGB") * np.uint16(257) for data in files]
    assert_same(decode(files, device, dtype=types.UINT16), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "int16", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [
        {"planarconfig": "contig", "byteorder": ">", "rowsperstrip": 7},
        {"planarconfig": "separate", "tile": (16, 32), "compression": "zstd"},
        {"planarconfig": "contig", "tile": (32, 16), "compression": "lzma"},
    ],
    ids=str,
)
def test_tiffs_with_many_bands(dtype, options):
    tifffile = pytest.importorskip("tifffile")
    values = (RANDOM.integers(-(2**31), 2**31, (37, 53, 5))).astype(dtype)
    stored = np.moveaxis(values, 2, 0) if options["planarconfig"] == "separate" else values
    tifffile.imwrite(file := io.BytesIO(), stored, photometric="minisblack", **options)
    assert_same(decode([file.getvalue()], dtype=types.to_dali_type(values.dtype), **ANY), [values])


def test_tiffs_that_are_packed_or_inverted():
    tifffile = pytest.importorskip("tifffile")
    values = RANDOM.integers(0, 4096, (9, 11), np.uint16)
    tifffile.imwrite(packed := io.BytesIO(), values, bitspersample=12)
    tifffile.imwrite(inverted := io.BytesIO(), values, photometric="miniswhite")
    images = decode([packed.getvalue(), inverted.getvalue()], dtype=types.UINT16, **ANY)
    assert_same([image[..., 0] for image in images], [np.rint(values / 4095 * 65535), ~values])


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("bits, lossless", [(12, False), (8, True), (12, True), (16, True)])
def test_deep_and_lossless_jpegs(device, channels, bits, lossless):
    codecs = pytest.importorskip("imagecodecs")
    values = RANDOM.integers(0, 2**bits, (30, 41, channels), np.uint8 if bits == 8 else np.uint16)
    data = codecs.jpeg8_encode(values, lossless=lossless, bitspersample=bits)
    expected = (values if lossless else np.atleast_3d(codecs.jpeg8_decode(data))) / (2**bits - 1)
    assert_same(decode([data], device, dtype=types.UINT16, **ANY), [np.rint(expected * 65535)])
    assert_same(decode([data], device, **ANY), [np.rint(expected * 255)])
    with pytest.raises(RuntimeError, match="ends before"):
        decode([data[:-300]], device)


def test_palette_indices(device):
    names = ["PNG P", "PNG 2 bits", "PNG palette alpha", "GIF alpha", "TIFF P", "BMP P", "PNG L"]
    files = [FILES[name][0] for name in names]
    expected = [np.atleast_3d(Image.open(io.BytesIO(data))) for data in files]
    assert_same(decode(files, device, palette_indices=True), expected)
    assert_same(decode(files, device, palette_indices=True, dtype=types.INT32), expected)
    deep = saved(Image.fromarray(np.full((2, 2), 300, np.uint16)), "PNG")
    assert decode([deep], palette_indices=True, dtype=types.UINT16)[0].max() == 300
    for data, words in [(deep, "cannot hold"), (saved(PICTURE, "JPEG"), "no indices")]:
        with pytest.raises(RuntimeError, match=words):
            decode([data], device, palette_indices=True)


@pytest.mark.parametrize(
    "arguments", [{"dtype": types.BOOL}, {"palette_indices": True, "output_type": types.RGB}]
)
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        decode(ALL[:1], **arguments)


def oriented(image, kind, **options):
    """Returns a file with each of the eight orientations."""
    exif = Image.Exif()
    return [
        exif.update({0x112: tag}) or saved(image, kind, exif=exif, **options) for tag in range(1, 9)
    ]


@pytest.mark.parametrize(
    "kind, mode, options",
    [
        ("JPEG", "RGB", {"subsampling": "4:2:0"}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "L", {}),
        ("JPEG", "CMYK", {}),
        ("PNG", "P", {}),
        ("WEBP", "RGB", {}),
        ("TIFF", "RGB", {}),
    ],
)
def test_orientation_counts_in_images_crops_and_shapes(device, kind, mode, options):
    files = oriented(picture(90, 131).convert(mode), kind, **options)
    shown = [ImageOps.exif_transpose(Image.open(io.BytesIO(data))) for data in files]
    shown = [np.asarray(image.convert("RGB")) for image in shown]
    assert [len(image) for image in shown] == [90] * 4 + [131] * 4

    def graph(fn, data):
        return (
            fn.decoders.image(data, device=device),
            fn.decoders.image_slice(
                data, device=device, axis_names="HW", start=(5, 19), end=(70, 84)
            ),
            fn.experimental.peek_image_shape(data),
            fn.decoders.image(data, device=device, adjust_orientation=False),
            fn.experimental.peek_image_shape(data, adjust_orientation=False),
        )

    (wholes, crops, shapes, stored, stored_shapes), _ = run(files, graph)
    assert_same(wholes, shown)
    assert_same(crops, [image[5:70, 19:84] for image in shown])
    assert_same(stored, shown[:1] * 8)
    assert [tuple(shape) for shape in shapes + stored_shapes] == [i.shape for i in wholes + stored]


@pytest.mark.parametrize("colours", list(types.DALIImageType), ids=str)
def test_turned_jpegs_stay_on_the_gpu(gpu, colours):
    def graph(fn, data):
        crop = {"output_type": colours, "seed": 2}
        return tuple(
            fn.decoders.image_random_crop(data, device=on, **crop) for on in ["cpu", "gpu"]
        )

    (on_cpu, on_gpu), pipe = run(oriented(picture(150, 201), "JPEG"), graph)
    assert_same(on_gpu, on_cpu)
    assert pipe.stats()["fallbacks"] == 0


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "GIF", "JPEG2000", "BMP", "PPM"])
def test_a_cut_file_is_an_error_whatever_the_crop(kind):
    data = saved(PICTURE, kind)
    for size in (13, len(data) // 2, len(data) - 100):
        with pytest.raises(RuntimeError, match="image_crop.*sample 0: cannot decode the"):
            run([data[:size]], lambda fn, data: fn.decoders.image_crop(data, crop=(1, 1)))


@pytest.mark.parametrize("bare", [False, True])
def test_a_jpeg_2000_that_lacks_a_tile_is_an_error(bare):
    data = saved(PICTURE, "JPEG2000", no_jp2=bare, tile_size=(16, 32))
    assert_same(decode([data]), [np.asarray(PICTURE)])
    with pytest.raises(RuntimeError, match="last tile"):
        decode([data[: data.rindex(b"\xff\x90\x00\x0a")] + b"\xff\xd9"])


def test_damaged_files_give_an_image_or_an_error():
    random, files = np.random.default_rng(1), [saved(PICTURE, "PNG")]
    for data in ALL * 8:
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(2, min(len(data), random.choice([64, 256, 2**20])), 2)] ^= (
            1 << random.integers(8, dtype=np.uint8)
        )
        files.append(damaged.tobytes())
    graph = lambda fn, data: fn.decoders.image_crop(data, crop=(1, 1), **ANY)  # noqa: E731
    (images,), pipe = run(files, graph, on_error="skip")
    assert len(images) + len(pipe.errors) == len(files)
    assert len(images) > 50 and len(pipe.errors) > 50


@pytest.mark.parametrize(
    "data, words",
    [
        (b"P5 30000 30000 255 abc", "ends before"),
        (bmp(24, 0, b"abc", (30000, 30000)), "ends before"),
        (b"GIF89a\xff\xff\xff\xff" + FILES["GIF P"][0][10:], "limit"),
    ],
    ids=["PNM", "BMP", "GIF"],
)
def test_a_huge_size_is_refused_before_memory_is_taken(data, words):
    with pytest.raises(RuntimeError, match=words):
        run([data], lambda fn, data: fn.decoders.image(data), memory_limit=2**24)


def test_real_files_at_full_depth(test_data):
    codecs = pytest.importorskip("imagecodecs")
    paths = sorted((test_data / "formats").iterdir())
    assert len(paths) >= 8
    for path in paths:
        data = path.read_bytes()
        expected = (
            opened(data, "L") if path.suffix == ".tiff" else np.atleast_3d(codecs.imread(path))
        )
        assert_same(decode([data], dtype=types.to_dali_type(expected.dtype), **ANY), [expected])


def test_awkward_files(device, test_data):
    def read(name, **arguments):
        return decode([(test_data / "awkward" / name).read_bytes()], device, **arguments)[0]

    def by_pillow(name, mode):
        return opened((test_data / "awkward" / name).read_bytes(), mode)

    for name in ["png_named.JPEG", "pal_trns.png", "anim.gif"]:
        assert_same([read(name)], [by_pillow(name, "RGB")])
    assert_same([read("noeoi.jpg")], [by_pillow("ok.jpg", "RGB")])
    assert_same([read("pal_trns.png", **ANY)], [by_pillow("pal_trns.png", "RGBA")])
    assert_same([read("pal_trns.png", palette_indices=True)], [by_pillow("pal_trns.png", "P")])
    assert read("exif6.jpg").shape == (51, 35, 3)
    assert read("exif6.jpg", adjust_orientation=False).shape == (35, 51, 3)
    assert (read("gray16.png", dtype=types.UINT16, **ANY).max(), read("gray16.png").max()) == (
        34350,
        134,
    )
    for name, words in [("trunc.jpg", "ends before"), ("empty.jpg", "empty")]:
        with pytest.raises(RuntimeError, match=words):
            read(name)
