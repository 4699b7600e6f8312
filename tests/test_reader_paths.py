"""readers.sequence, io.file.read and get_property."""

import numpy as np
import pytest
from PIL import Image

from godali import types
from reading import assert_like_dali, assert_same, failure, read, uint8


@pytest.fixture
def streams(tmp_path):
    random = np.random.default_rng(0)
    for name, frames, side in [("a", 7, 8), ("b", 2, 8), ("c", 5, 16)]:
        (tmp_path / name).mkdir()
        for i in range(frames):
            pixels = random.integers(256, size=(side, 24, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(tmp_path / name / f"{i}.jpg", subsampling=0)
    return tmp_path


def sequences(folder, **arguments):
    return lambda fn: fn.readers.sequence(name="Reader", file_root=str(folder), **arguments)


@pytest.mark.parametrize("arguments", [{}, {"step": 2, "stride": 2}, {"step": 4}])
@pytest.mark.filterwarnings("ignore")
def test_sequences_like_dali(dali, streams, arguments):
    assert_like_dali(dali, sequences(streams, sequence_length=3, **arguments), 9)


def test_sequences_are_pillows_frames(streams):
    frames = [np.array(Image.open(streams / f"a/{i}.jpg"))[..., ::-1] for i in (0, 3)]
    define = sequences(streams, sequence_length=2, stride=3, image_type=types.BGR)
    assert_same(read(define, 1), [[np.stack(frames)]])


def test_frames_of_other_formats(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(2, 5, 7, 3), dtype=np.uint8)
    (tmp_path / "a").mkdir()
    for name, frame in zip(["0.png", "1.bmp"], frames, strict=True):
        Image.fromarray(frame).save(tmp_path / "a" / name)
    assert_same(read(sequences(tmp_path, sequence_length=2), 1), [[frames]])


def test_a_bad_frame_is_named(streams):
    define = sequences(streams, sequence_length=3)
    (streams / "a/1.jpg").write_bytes((streams / "c/1.jpg").read_bytes())
    assert "a/1.jpg has the shape [16 24 3], but a/0.jpg has [8 24 3]" in failure(define)
    (streams / "a/1.jpg").write_bytes(b"")
    assert "a/1.jpg: " in failure(define)
    assert "has the 8 frames" in failure(sequences(streams, sequence_length=8))


def file_read(*paths):
    batch = [uint8(str(path).encode()) for path in paths]
    return lambda fn: fn.io.file.read(fn.external_source(lambda: batch))


def test_file_read(tmp_path, monkeypatch):
    contents = {"é": b"x" * 70000, "empty": b"", "b c": b"text"}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)
    assert_same(read(file_read(*contents), 3), [map(uint8, contents.values())])
    assert "cannot read absent: no such file" in failure(file_read("absent"))
    assert "null character" in failure(file_read("empty\0more"))


def test_get_property(streams, device):
    def define(fn):
        jpegs, _ = fn.readers.file(file_root=streams)
        images = fn.decoders.image(jpegs, device=device)
        return [fn.get_property(images, key=key) for key in ("source_info", "layout")]

    expected = [[uint8(b"a/0.jpg"), uint8(b"a/1.jpg")], [uint8(b"HWC")] * 2]
    assert_same(read(define, 2), expected)
    assert '"layout", not "size"' in failure(lambda fn: fn.get_property([1], key="size"))
