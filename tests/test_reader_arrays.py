"""readers.numpy, decoders.numpy and experimental.readers.fits, beside NumPy, astropy and DALI."""

import io

import numpy as np
import pytest

from godali import types
from reading import assert_like_dali, assert_same, failure, pipeline, read, uint8

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def numbers(shape, dtype="i4"):
    return np.random.default_rng(0).uniform(0, 120, shape).astype(dtype)


def native(array):
    return array.astype(array.dtype.newbyteorder("="))


def save(folder, *arrays):
    for i, array in enumerate(arrays):
        np.save(folder / f"{i:02}.npy", array)


def reader(folder, **arguments):
    return lambda fn: fn.readers.numpy(name="Reader", file_root=str(folder), **arguments)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_in_every_order(tmp_path, device, dtype):
    array = numbers((3, 4, 5), dtype)
    swapped = array.astype(array.dtype.newbyteorder())
    arrays = [array, swapped, np.asfortranarray(array), np.asfortranarray(swapped), array[:0]]
    save(tmp_path, *arrays)
    assert_same(read(reader(tmp_path, device=device), 5), [map(native, arrays)])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (1,) * 30, (1100, 1000)])
def test_versions_and_ranks(tmp_path, version, shape):
    array = np.array(numbers(shape, ">i4"), order="F")
    with open(tmp_path / "a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    assert_same(read(reader(tmp_path), 1), [[native(array)]])


@pytest.mark.parametrize("seed", range(12))
def test_regions_are_numpys_slices(tmp_path, seed):
    random = np.random.default_rng(seed)
    shape = [(9,), (5, 7), (4, 1, 6, 3), (3, 40, 3000), (3, 40000), (3000, 2, 9)][seed % 6]
    array = numbers(shape, ">f4" if seed % 4 else "<i2")
    save(tmp_path, array, np.asfortranarray(array))
    ends = np.sort(random.integers(-2, np.add(shape, 3), (16, 2, len(shape))), axis=1)
    ends = np.where(random.random((16, 1, len(shape))) < 0.4, [[0] * len(shape), shape], ends)

    def define(fn):
        start, end = (fn.external_source([ends[:, i].astype("i4")], cycle=True) for i in (0, 1))
        policy = {"out_of_bounds_policy": "pad", "fill_value": -5}
        return reader(tmp_path, roi_start=start, roi_end=end, **policy)(fn)

    padded = np.pad(native(array), 2, constant_values=-5)
    assert_same(read(define, 16), [[padded[tuple(map(slice, *pair + 2))] for pair in ends]])


def test_a_region_reads_little_else(tmp_path):
    def bytes_read():
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])

    save(tmp_path, np.zeros((64, 256, 256), "f4"))
    pipe = pipeline(reader(tmp_path, roi_start=[9], roi_shape=[4]), 1, prefetch_queue_depth=1)
    before = bytes_read()
    assert pipe.run()[0].at(0).shape == (4, 4, 4)
    pipe.close()
    assert bytes_read() - before < 1 << 20


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"file_filter": "0[12]*"},
        {"roi_start": [1, 2, 0], "roi_shape": [2, 3, 1]},
        {"rel_roi_start": [0.3, 0.15], "rel_roi_shape": [0.45, 0.5], "roi_axes": [2, 0]},
        {"roi_start": [1], "rel_roi_end": [0.75], "roi_axes": [1]},
        {"roi_end": [4, 20, 2], "out_of_bounds_policy": "trim_to_shape"},
        {"roi_start": [-1, 3, 0], "out_of_bounds_policy": "pad", "fill_value": 7.6},
    ],
)
def test_like_dali(dali, tmp_path, arguments):
    save(tmp_path, numbers((5, 6, 7)), np.asfortranarray(numbers((9, 10, 11))))
    (tmp_path / "more/deeper").mkdir(parents=True)
    save(tmp_path / "more", numbers((6, 6, 6)), numbers((8, 7, 9)))
    save(tmp_path / "more/deeper", numbers((6, 6, 6)))
    assert_like_dali(dali, reader(tmp_path, **arguments), 5)


def test_a_file_list_saved_on_windows(tmp_path):
    save(tmp_path, numbers(2), numbers(3))
    (tmp_path / "list").write_bytes("\ufeff01.npy \r\n\r\n00.npy".encode())
    got = read(reader(tmp_path, file_list=tmp_path / "list"), 2)
    assert_same(got, [[numbers(3), numbers(2)]])


def encoded(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encoded(numbers(9))[:-1], "cut short: it has 163 bytes, but 36 are needed at offset 128"),
        (encoded(np.array([{}])), '"|O"'),
        (encoded(np.zeros(1, "c8")), '"<c8"'),
        (encoded(np.zeros(1, "i4,i4")), "structured"),
        (encoded(numbers(9)).replace(b"(9,)", b"(-9)"), "malformed"),
        (
            encoded(numbers(9)).replace(b"(9,), }" + b" " * 20, b"(99999999999, 99999999999)}"),
            "cut",
        ),
        (encoded(numbers(9, "f4")), "gives float32 of shape [9], but other samples"),
        (b"PK\3\4", ".npz"),
        (b"", "not a .npy file"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, data, cause):
    save(tmp_path, numbers(1), numbers(1), numbers(1))
    (tmp_path / "00.npy").write_bytes(data)
    message = failure(reader(tmp_path), 3)
    assert "00.npy" in message and cause in message and "01.npy" not in message


def test_bad_regions(tmp_path):
    save(tmp_path, numbers((4, 4)))
    assert "leaves the array of shape [4 4]" in failure(reader(tmp_path, roi_end=[5, 4]))
    assert "3 numbers for 2 axes" in failure(reader(tmp_path, roi_end=[1, 1, 1]))
    assert "different dimensions" in failure(reader(tmp_path, roi_end=1, roi_axes=[0, -2]))
    assert "together" in failure(reader(tmp_path, roi_end=1, rel_roi_shape=1))


def test_half_floats_are_padded(tmp_path):
    save(tmp_path, np.ones(1, "f2"))
    define = reader(tmp_path, roi_end=2, out_of_bounds_policy="pad", fill_value=0.3)
    assert_same(read(define, 1), [[np.float16([1, 0.3])]])


def test_real_awkward_arrays(test_data):
    for name in ("be.npy", "fortran.npy"):
        expected = native(np.load(test_data / "awkward" / name))
        assert_same(read(reader(test_data / "awkward", files=name), 1), [[expected]])


def decoder(*arrays, **arguments):
    batch = [uint8(encoded(array)) for array in arrays]
    return lambda fn: fn.decoders.numpy(fn.external_source(lambda: batch), **arguments)


def test_decoder(device):
    arrays = [np.asfortranarray(numbers((2, 3), ">i8")), numbers((70, 70), "i8")]
    assert_same(read(decoder(*arrays, device=device), 2), [map(native, arrays)])
    got = read(decoder(np.int64([-1, 2**62 + 1]), np.float32([2.6]), dtype=types.UINT64), 2)
    assert_same(got, [[np.uint64([0, 2**62 + 1]), np.uint64([3])]])


def test_decoder_converts_as_dali_does(dali):
    arrays = [np.float32([[-3.5, 2.5], [300, 0.4]]), numbers((80, 70), "u2")]
    expected = read(decoder(*arrays, dtype=dali.types.INT8), 2, dali)
    assert_same(read(decoder(*arrays, dtype=types.INT8), 2), expected)


@pytest.fixture
def fits():
    return pytest.importorskip("astropy.io.fits")


def fits_reader(folder, **arguments):
    return lambda fn: fn.experimental.readers.fits(file_root=folder, **arguments)


def test_fits_units_of_every_type(fits, tmp_path, device):
    arrays = [numbers((2, 3, 4), dtype) for dtype in TYPES if dtype not in ("?", "f2")]
    units = [fits.PrimaryHDU(arrays[0]), *map(fits.ImageHDU, arrays[1:])]
    units[1].header.extend((f"KEY{i}", i) for i in range(400))
    units.insert(2, fits.BinTableHDU.from_columns([fits.Column("a", "PJ()", array=[[1] * 999])]))
    fits.HDUList(units).writeto(tmp_path / "a.fits")
    define = fits_reader(tmp_path, hdu_indices=[1, 2, *range(4, 12)], device=device)
    assert_same(read(define, 1), [[array] for array in arrays])
    assert_same(read(fits_reader(tmp_path, dtypes=types.FLOAT), 1), [[np.float32(arrays[1])]])
    assert "a.fits: HDU 3: it is a BINTABLE" in failure(fits_reader(tmp_path, hdu_indices=3))
    assert "has 11 HDUs" in failure(fits_reader(tmp_path, hdu_indices=12))


def test_fits_scaling_is_astropys(fits, tmp_path):
    unit = fits.PrimaryHDU(numbers((5, 6), "f4"))
    unit.scale("int16", bscale=0.25, bzero=10)
    unit.writeto(tmp_path / "a.fits")
    expected = native(fits.getdata(tmp_path / "a.fits"))
    assert_same(read(fits_reader(tmp_path, hdu_indices=1), 1), [[expected]])


@pytest.mark.parametrize("method", ["RICE_1", "GZIP_1", "GZIP_2"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "f4"])
@pytest.mark.parametrize("tile", [None, (2, 4, 50)])
def test_fits_compression(fits, tmp_path, method, dtype, tile):
    array = numbers((3, 9, 130), dtype)
    if dtype != "f4":
        # Rice has codes of their own for flat blocks and for noise.
        noise = np.frombuffer(np.random.default_rng(0).bytes(array[1].nbytes), dtype)
        array[0], array[1] = 5, noise.reshape(9, -1)
    lossless = {"quantize_level": 0} if method != "RICE_1" else {}
    unit = fits.CompImageHDU(array, compression_type=method, tile_shape=tile, **lossless)
    unit.writeto(tmp_path / "a.fits")
    if (method, dtype) == ("RICE_1", "f4"):
        assert "quantised" in failure(fits_reader(tmp_path))
    else:
        assert_same(read(fits_reader(tmp_path), 1), [[array]])


def test_a_truncated_fits_file(fits, tmp_path):
    path = tmp_path / "a.fits"
    fits.ImageHDU(numbers((50, 50))).writeto(path)
    data = path.read_bytes()
    for size, cause in [(9000, "needed at offset 5760"), (3000, "offset 2880: the header has no")]:
        path.write_bytes(data[:size])
        assert cause in failure(fits_reader(tmp_path))
