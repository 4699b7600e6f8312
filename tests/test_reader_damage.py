"""Random damage to each format gives samples or an error that names the file, and nothing worse."""

import io
import tarfile

import numpy as np
import pytest

import godali
from reading import read
from test_reader_records import RECORDS, recordio


def tar(path):
    with tarfile.open(path, "w", format=tarfile.PAX_FORMAT) as archive:
        for name in ("é.x", "b.x"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    return lambda fn: fn.readers.webdataset(paths=path, ext="x")


def rec(path):
    path.write_bytes(b"".join(recordio(*record) for record in RECORDS[:3]))
    return lambda fn: fn.readers.mxnet(path=path)


def npy(path):
    with path.open("wb") as file:
        np.save(file, np.ones((2, 3), ">i2", order="F"))
    return lambda fn: fn.readers.numpy(files=path)


def compressed_fits(path):
    fits = pytest.importorskip("astropy.io.fits")
    fits.CompImageHDU(np.arange(600, dtype="i2").reshape(6, 100) ** 2).writeto(path)
    return lambda fn: fn.experimental.readers.fits(files=path)


@pytest.mark.parametrize("write", [tar, rec, npy, compressed_fits])
def test_random_damage(tmp_path, write):
    path, random, refused = tmp_path / "damaged", np.random.default_rng(0), 0
    define = write(path)
    data = np.fromfile(path, np.uint8)
    digits = np.flatnonzero((data >= ord("0")) & (data <= ord("9")))
    for _ in range(200):
        damaged = data.copy()
        if random.random() < 0.5:
            damaged[random.choice(digits, 2)] = random.integers(ord("0"), ord("9") + 1, 2)
        else:
            damaged[random.choice(np.flatnonzero(data & 0xDF), 2)] = random.integers(256, size=2)
        damaged.tofile(path)
        try:
            read(define, 3)
        except godali.GodaliError as error:
            refused += 1
            assert str(path) in str(error) and "internal error" not in str(error)
    assert 0 < refused < 200
