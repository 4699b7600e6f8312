"""The image decoders against Pillow, and their windows and colours against DALI."""

import io

import numpy as np
import pytest
from PIL import Image

import godali
from godali import fn, types


def picture(height, width, seed=0):
    """Smooth colours with noise and edges, so that every part of a decoder has work."""
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 256, (height // 12 + 2, width // 12 + 2, 3), dtype=np.uint8)
    smooth = np.asarray(Image.fromarray(coarse).resize((width, height), Image.BICUBIC))
    noisy = smooth + random.integers(-20, 21, smooth.shape, dtype=np.int16)
    noisy[height // 3 : height // 2, width // 3 : width // 2] = (255, 0, 255)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def encode(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def turn_422_into_440(data):
    """Pillow cannot write 4:4:0. With its axes swapped, a 4:2:2 file is one, of shuffled blocks."""
    file = bytearray(data)
    frame = file.index(b"\xff\xc0\x00\x11")
    height, width = file[frame + 5 : frame + 7], file[frame + 7 : frame + 9]
    file[frame + 5 : frame + 9] = width + height
    file[frame + 11] = 0x12
    return bytes(file)


def encode_as(kind, image, **options):
    if kind == "grey":
        return encode(image.convert("L"), **options)
    if kind == "4:4:0":
        return turn_422_into_440(encode(image, subsampling="4:2:2", **options))
    return encode(image, subsampling=kind, **options)


def pillow(data, mode="RGB"):
    return np.asarray(Image.open(io.BytesIO(data)).convert(mode))


def run(files, graph, library=godali, **options):
    """Returns each output of graph(fn, encoded files) as a list of arrays, and the pipeline."""
    pipe = library.Pipeline(batch_size=len(files), num_threads=2, device_id=None, seed=3, **options)
    with pipe:
        batch = [np.frombuffer(data, np.uint8) for data in files]
        outputs = graph(library.fn, library.fn.external_source(lambda: batch))
        pipe.set_outputs(*(outputs if isinstance(outputs, tuple) else [outputs]))
    return [[np.array(sample) for sample in output.as_cpu()] for output in pipe.run()], pipe


def assert_same(got, expected):
    assert len(got) == len(expected)
    for index, (one, other) in enumerate(zip(got, expected, strict=True)):
        assert one.shape == other.shape, index
        assert np.array_equal(one, other), index


def assert_decodes_as_pillow(files, device, fallbacks=0):
    (images,), pipe = run(files, lambda fn, data: fn.decoders.image(data, device=device))
    assert_same(images, [pillow(data) for data in files])
    assert pipe.stats()["fallbacks"] == (0 if device == "cpu" else fallbacks)


KINDS = ["grey", "4:4:4", "4:2:2", "4:2:0", "4:4:0"]
SIZES = [
    (1, 1),
    (1, 40),
    (40, 1),
    (2, 3),
    (4, 5),
    (8, 8),
    (16, 17),
    (33, 15),
    (97, 130),
    (375, 500),
]


@pytest.fixture(scope="module")
def assorted():
    return [encode_as(kind, picture(70 + 9 * i, 120 - 7 * i, i)) for i, kind in enumerate(KINDS)]


@pytest.fixture(scope="module")
def photographs(test_data):
    return [path.read_bytes() for path in sorted(test_data.glob("imagenet/*/*.JPEG"))]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {"quality": 75},
        {"quality": 100},
        {"quality": 3, "optimize": True},
        {"quality": 90, "restart_marker_blocks": 1},
        {"quality": 95, "restart_marker_rows": 1},
    ],
    ids=str,
)
def test_baseline_files_equal_pillow(device, kind, options):
    assert_decodes_as_pillow([encode_as(kind, picture(*size), **options) for size in SIZES], device)


def test_flat_and_noisy_pictures(device):
    """A flat picture's codes repeat, so a decoder that starts out of step never recovers."""
    noise = np.random.default_rng(0).integers(0, 2, (600, 800, 3), dtype=np.uint8) * 255
    images = [Image.new("RGB", (4000, 3000), "white"), Image.fromarray(noise)]
    files = [encode_as(kind, image, quality=100) for image in images for kind in KINDS[:4]]
    assert_decodes_as_pillow(files, device)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_hundred_megapixels(device):
    tiles = np.tile(np.asarray(picture(1000, 1000)), (10, 10, 1))
    assert_decodes_as_pillow([encode(Image.fromarray(tiles), quality=85)], device)


def test_other_kinds_are_decoded_among_the_plain_ones(device, assorted):
    image = picture(61, 83)
    others = [
        encode(image, progressive=True),
        encode(image.convert("L"), progressive=True),
        encode(image.convert("CMYK")),
        encode(image, keep_rgb=True),
    ]
    assert_decodes_as_pillow(others, device, fallbacks=4)
    assert_decodes_as_pillow([*others[:2], *assorted, *others[2:]], device, fallbacks=4)


def test_photographs_equal_pillow(device, photographs):
    assert len(photographs) > 100
    assert_decodes_as_pillow(photographs, device)


def test_awkward_files_equal_pillow(device, test_data):
    names = ["ok", "s440", "cmyk", "ycck", "s411", "s2x4"]
    files = [(test_data / "awkward" / f"{name}.jpg").read_bytes() for name in names]
    assert_decodes_as_pillow(files, device, fallbacks=4)


def assert_slices_are_crops(files, device, seed):
    random, wholes = np.random.default_rng(seed), [pillow(data) for data in files]
    starts = [random.integers(0, whole.shape[:2]) for whole in wholes]
    ends = [
        random.integers(s + 1, np.add(w.shape[:2], 1)) for s, w in zip(starts, wholes, strict=True)
    ]

    def graph(fn, data):
        start, end = fn.external_source(lambda: starts), fn.external_source(lambda: ends)
        return fn.decoders.image_slice(data, device=device, axis_names="HW", start=start, end=end)

    (images,), _ = run(files, graph)
    windows = zip(wholes, starts, ends, strict=True)
    assert_same(images, [whole[y0:y1, x0:x1] for whole, (y0, x0), (y1, x1) in windows])


def test_a_cropped_decode_is_the_crop_of_a_whole_one(device):
    files = [encode_as(kind, picture(*size)) for kind in KINDS for size in SIZES]
    assert_slices_are_crops([*files, encode(picture(50, 70), progressive=True)] * 8, device, seed=1)


def test_cropped_photographs(device, photographs):
    assert_slices_are_crops(photographs, device, seed=2)


def test_random_crops_are_the_same_on_every_device(gpu, assorted):
    def graph(fn, data):
        devices = ["cpu", "gpu", "mixed"]
        return tuple(fn.decoders.image_random_crop(data, device=on, seed=9) for on in devices)

    (on_cpu, on_gpu, mixed), _ = run(assorted * 8, graph)
    assert len({image.shape for image in on_cpu}) > 30
    assert_same(on_gpu, on_cpu)
    assert_same(mixed, on_cpu)


def test_random_crops_have_dalis_distribution(dali):
    files = [encode(picture(48, 64))] * 4000
    arguments = {"random_area": (0.2, 0.9), "random_aspect_ratio": (0.5, 1.5), "num_attempts": 20}
    quantiles = []
    for library in (godali, dali):
        (images,), _ = run(
            files, lambda fn, x: fn.decoders.image_random_crop(x, **arguments), library
        )
        quantiles.append(
            np.quantile([i.shape[:2] for i in images], [0.1, 0.3, 0.5, 0.7, 0.9], axis=0)
        )
    np.testing.assert_allclose(*quantiles, atol=2)


def per_sample(fn, *values, dtype=np.float32):
    return fn.external_source(lambda: [np.array(value, dtype) for value in values])


WINDOWS = {
    "crop": lambda fn, x, **on: fn.decoders.image_crop(x, crop=(31, 50), **on),
    "truncate": lambda fn, x, **on: fn.decoders.image_crop(
        x, crop=(31, 50), rounding="truncate", **on
    ),
    "per-sample crop": lambda fn, x, **on: fn.decoders.image_crop(
        x,
        crop_h=per_sample(fn, 10, 20, 30, 40, 50),
        crop_w=per_sample(fn, 55, 1, 17, 80, 8),
        crop_pos_x=per_sample(fn, 0, 0.3, 0.5, 0.77, 1),
        crop_pos_y=0.1,
        **on,
    ),
    "start, shape": lambda fn, x, **on: fn.decoders.image_slice(
        x, start=(9, 3), shape=(20, 41), **on
    ),
    "relative": lambda fn, x, **on: fn.decoders.image_slice(
        x, rel_start=(0.13, 0.4), rel_end=(0.9, 0.77), axes=(0, 1), **on
    ),
    "inputs": lambda fn, x, **on: fn.decoders.image_slice(
        x, per_sample(fn, *[(0.1, 0.25)] * 5), per_sample(fn, *[(0.5, 0.33)] * 5), **on
    ),
    "absolute inputs": lambda fn, x, **on: fn.decoders.image_slice(
        x,
        per_sample(fn, *[(7, 5)] * 5),
        per_sample(fn, *[(30, 44)] * 5),
        normalized_anchor=False,
        normalized_shape=False,
        **on,
    ),
}


@pytest.mark.parametrize("name", WINDOWS)
def test_windows_equal_dalis(device, dali, name):
    # DALI's own crops of subsampled files differ from its whole images at their edges.
    files = [encode_as("4:4:4", picture(70 + 9 * i, 120 - 7 * i, i)) for i in range(5)]
    (expected,), _ = run(files, WINDOWS[name], dali)
    (got,), _ = run(files, lambda fn, data: WINDOWS[name](fn, data, device=device))
    assert_same(got, expected)


@pytest.mark.parametrize("name", ["RGB", "BGR", "GRAY", "YCbCr", "ANY_DATA"])
def test_colours_equal_dalis(dali, assorted, name):
    def decode_with(library):
        colours = getattr(library.types.DALIImageType, name)
        return run(assorted, lambda fn, x: fn.decoders.image(x, output_type=colours), library)[0][0]

    for got, expected in zip(decode_with(godali), decode_with(dali), strict=True):
        assert got.shape == expected.shape
        assert np.abs(got.astype(int) - expected).max() <= (name == "YCbCr")


@pytest.mark.parametrize("colours", list(types.DALIImageType), ids=str)
def test_colours_are_the_same_on_both_devices(gpu, assorted, colours):
    def graph(fn, data):
        return tuple(
            fn.decoders.image(data, device=on, output_type=colours) for on in ["cpu", "gpu"]
        )

    (on_cpu, on_gpu), _ = run([*assorted, encode(picture(20, 30).convert("CMYK"))], graph)
    assert_same(on_gpu, on_cpu)


def test_arguments_for_a_rougher_decode_change_nothing(device, assorted):
    rough = {"use_fast_idct": True, "jpeg_fancy_upsampling": False}
    (images,), _ = run(assorted, lambda fn, data: fn.decoders.image(data, device=device, **rough))
    assert_same(images, [pillow(data) for data in assorted])


def test_peeked_shapes(device, assorted):
    def graph(fn, data):
        shapes = fn.peek_image_shape(data, device=device)
        return shapes, fn.peek_image_shape(data, device=device, dtype=types.FLOAT)

    (shapes, floats), _ = run(assorted, graph)
    images = [Image.open(io.BytesIO(data)) for data in assorted]
    expected = [np.array([i.height, i.width, len(i.getbands())]) for i in images]
    assert_same(shapes, expected)
    assert_same(floats, expected)
    assert (shapes[0].dtype, floats[0].dtype) == (np.int64, np.float32)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_missing_end_marker_is_no_error(device, progressive):
    data = encode(picture(50, 60), progressive=progressive)
    (images,), _ = run([data[:-2]], lambda fn, data: fn.decoders.image(data, device=device))
    assert_same(images, [pillow(data)])


def without_last_scan(data):
    return data[: data.rindex(b"\xff\xc4")]


def with_size(data, side):
    frame = data.index(b"\xff\xc0")
    return data[: frame + 5] + side.to_bytes(2, "big") * 2 + data[frame + 9 :]


GOOD = encode(picture(200, 200))
RESTARTS = encode(picture(200, 200), restart_marker_rows=1)
PROGRESSIVE = encode(picture(200, 200), progressive=True)
DAMAGE = {
    "empty": (b"", "empty"),
    "text": (b"<html>Not found</html>", "<html>"),
    "cut in the header": (GOOD[:100], "header"),
    "cut in the tables": (GOOD[:300], "ends before the last block"),
    "cut near the end": (GOOD[:-12], "ends before the last block"),
    "cut, with an end marker": (GOOD[:-200] + b"\xff\xd9", "ends before the last block"),
    "cut within a scan": (PROGRESSIVE[:-200], "ends before the last block"),
    "cut between scans": (without_last_scan(PROGRESSIVE), "ends before the last block"),
    "lost restart marker": (RESTARTS.replace(b"\xff\xd5", b"", 1), "damaged"),
    "larger than its data": (with_size(GOOD, 30000), "ends before the last block"),
    "too large": (with_size(GOOD, 60000), "limit"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_fails_its_own_batch_whatever_the_crop(device, tmp_path, name):
    damaged, cause = DAMAGE[name]
    for index in range(6):
        (tmp_path / f"{index}.jpg").write_bytes(damaged if index == 3 else GOOD)

    @godali.pipeline_def(batch_size=2)
    def top_left_corners():
        data, _ = fn.readers.file(file_root=str(tmp_path), files=[f"{i}.jpg" for i in range(6)])
        return fn.decoders.image_crop(data, device=device, crop=(8, 8), crop_pos_x=0, crop_pos_y=0)

    pipe, expected = top_left_corners(), np.stack([pillow(GOOD)[:8, :8]] * 2)
    assert np.array_equal(pipe.run()[0].as_cpu().as_array(), expected)
    with pytest.raises(RuntimeError, match=rf"decoders\.image_crop.*3\.jpg.*{cause}"):
        pipe.run()
    assert np.array_equal(pipe.run()[0].as_cpu().as_array(), expected)


def test_a_window_outside_the_image_is_an_error(device):
    with pytest.raises(RuntimeError, match=r"decoders\.image_crop"):
        run([GOOD], lambda fn, data: fn.decoders.image_crop(data, device=device, crop=(201, 8)))


def test_the_input_must_be_file_bytes():
    with pytest.raises(RuntimeError, match="bytes of files"):
        run([GOOD], lambda fn, data: fn.decoders.image(fn.decoders.image(data)))
