"""readers.webdataset, on archives from the webdataset package and from tar libraries."""

import gzip
import io
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from godali import types
from reading import (
    assert_like_dali,
    assert_same,
    dali_index,
    failure,
    pipeline,
    read,
    uint8,
    written_by_tools,
)


def reader(**arguments):
    return lambda fn: fn.readers.webdataset(name="Reader", **arguments)


def write_tar(path, members, format=tarfile.GNU_FORMAT):
    with tarfile.open(path, "w", format=format) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data or b"")
            header.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
            archive.addfile(header, io.BytesIO(data))
    return str(path)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder, samples = written_by_tools("webdataset", tmp_path_factory)
    return [str(folder / f"{i}.tar") for i in range(3)], samples


@pytest.mark.parametrize("indexed", [False, True])
def test_members_are_those_written(shards, indexed):
    paths, samples = shards
    define = reader(
        paths=paths,
        index_paths=[dali_index("wds2idx", path) for path in paths] if indexed else None,
        ext=["png;jpg", "cls", "vector", "TXT"],
        dtypes=[types.UINT8, types.UINT8, types.FLOAT, types.UINT8],
    )
    expected = [
        [uint8(sample.get("png", sample.get("jpg"))) for sample in samples],
        [uint8(sample["cls"]) for sample in samples],
        [np.frombuffer(sample["vector"], np.float32) for sample in samples],
        [uint8(sample.get("TXT", b"")) for sample in samples],
    ]
    assert_same(read(define, 25), expected)


@pytest.mark.parametrize(
    "arguments",
    [
        {"ext": ["jpg;png", "big.bin", "cls"]},
        {"ext": ["jpg", "cls"], "missing_component_behavior": "skip"},
        {"ext": ["txt", "CLS"], "case_sensitive_extensions": False},
        {"ext": ["cls", "cls"], "num_shards": 3, "shard_id": 1, "pad_last_batch": True},
    ],
)
def test_like_dali(dali, shards, arguments):
    indexes = [dali_index("wds2idx", path) for path in shards[0]]
    assert_like_dali(dali, reader(paths=shards[0], index_paths=indexes, **arguments), 12)


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("indexed", [False, True])
def test_long_and_odd_names(tmp_path, format, indexed):
    long = "d" * 120
    members = {long: None, f"{long}/a.jpg": b"1", "./v1.0/my b.jpg": b"22", "é.jpg": b"333"}
    members |= {"x/._c.jpg": b"hidden", "README": b"no sample"}
    path = write_tar(tmp_path / "a.tar", members, format)
    index = None
    if indexed:
        with tarfile.open(path) as archive:
            lines = [f"jpg {m.offset_data} {m.size} {m.name}" for m in archive.getmembers()[1:4]]
        index = tmp_path / "a.idx"
        index.write_bytes("\r\n".join(["\ufeffv1.2 3", *lines, "", ""]).encode())
    pipe = pipeline(reader(paths=path, index_paths=index, ext="jpg"), 3)
    (batch,) = pipe.run()
    assert pipe.epoch_size("Reader") == 3
    assert [bytes(batch.at(i)) for i in range(3)] == [b"1", b"22", b"333"]
    assert batch[1].source_info().endswith(":./v1.0/my b.jpg")


def test_archives_joined_with_cat_lose_nothing(tmp_path):
    parts = [Path(write_tar(tmp_path / name, {f"{name}.x": name.encode()})) for name in "ab"]
    (tmp_path / "both").write_bytes(parts[0].read_bytes() + parts[1].read_bytes())
    assert_same(read(reader(paths=tmp_path / "both", ext="x"), 2), [[uint8(b"a"), uint8(b"b")]])


def test_an_extension_that_matches_nothing_lists_those_found(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"a.1.jpg": b"1", "a.1.cls": b"2"})
    assert '["1.jpg" "1.cls"]' in failure(reader(paths=path, ext="jpg"))


def test_a_missing_member_can_be_an_error(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"a.jpg": b"1", "a.cls": b"2", "b.jpg": b"3"})
    message = failure(reader(paths=path, ext=["jpg", "cls"], missing_component_behavior="error"))
    assert f'{path}: sample 1 ("b") has no member with the extension "cls"' in message


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:2000], 'offset 1024: the member "b.x": the file is cut short'),
        (lambda data: data[:1024], "offset 1024: the archive has no end marker"),
        (lambda data: data[:1030] + b"?" + data[1031:], "offset 1024: archive/tar: invalid"),
        (lambda data: data[:1024] + bytes(1024) + data[2048:], "offset 2048: archive/tar: invalid"),
        (gzip.compress, "the file is compressed"),
        (lambda data: b"", "offset 0"),
    ],
)
def test_damage_names_the_file_and_offset(tmp_path, damage, cause):
    path = Path(write_tar(tmp_path / "a.tar", {"a.x": b"1", "b.x": b"2" * 2000}))
    path.write_bytes(damage(path.read_bytes()))
    message = failure(reader(paths=path, ext="x"))
    assert "readers.webdataset" in message and str(path) in message and cause in message


def test_an_archive_that_shrinks_is_an_error_and_no_descriptor_stays_open(tmp_path):
    path = write_tar(tmp_path / "a.tar", {f"{i}.x": b"1" for i in range(40)})
    pipe = pipeline(reader(paths=path, ext="x"), 1)
    pipe.run()
    os.truncate(path, 20 * 1024)
    with pytest.raises(RuntimeError, match=f"cannot read {path} at offset 20992"):
        for _ in range(20):
            pipe.run()
    pipe.close()
    assert Path(path) not in [link.resolve() for link in Path("/proc/self/fd").iterdir()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v1.2 2\nx 512 1 a.x\n", "has 1 samples, but its first line says 2"),
        ("v2.0 1\nx 512 1 a.x\n", 'line 1 ("v2.0 1")'),
        ("v1.1 1\nx 500 1\n", "a multiple of 512"),
        ("v1.1 1\nx 512 99999999999999\n", "at offset 512: the file is cut short"),
    ],
)
def test_bad_indexes(tmp_path, text, cause):
    (tmp_path / "a.idx").write_text(text)
    path = write_tar(tmp_path / "a.tar", {"a.x": b"1"})
    assert cause in failure(reader(paths=path, index_paths=tmp_path / "a.idx", ext="x"))


def test_real_awkward_archives(test_data):
    folder = test_data / "awkward"
    pipe = pipeline(reader(paths=folder / "paxlong.tar", ext=["jpg", "cls"]), 2)
    assert pipe.epoch_size("Reader") == 2
    assert bytes(pipe.run()[0].at(1)) == (folder / "ok.jpg").read_bytes()
    assert '"1.jpg" "1.cls"' in failure(reader(paths=folder / "dotname.tar", ext="jpg"))
