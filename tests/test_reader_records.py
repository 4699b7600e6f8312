"""readers.tfrecord, readers.mxnet, readers.caffe and readers.caffe2."""

import io
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import godali
from godali import tfrecord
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


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder, samples = written_by_tools("tfrecord", tmp_path_factory)
    return [str(folder / f"{i}.tfrecord") for i in range(2)], samples


def features_of(module):
    return {
        "image": module.FixedLenFeature((), module.string, ""),
        "label": module.FixedLenFeature([1], module.int64, -1),
        "grid": module.FixedLenFeature([2, 3], module.int64, 0),
        "boxes": module.VarLenFeature([4], module.float32, 0.0),
    }


def tfrecords(features=None, **arguments):
    features = features or features_of(tfrecord)
    return lambda fn: fn.readers.tfrecord(name="Reader", features=features, **arguments)


def test_tfrecord_gives_what_tensorflow_wrote(examples):
    paths, samples = examples
    expected = [[sample[name] for sample in samples] for name in features_of(tfrecord)]
    expected[0] = [uint8(image) for image in expected[0]]
    assert_same(read(tfrecords(path=paths), 12), expected)


def test_tfrecord_like_dali(dali, examples):
    import nvidia.dali.tfrecord

    indexes = [dali_index("tfrecord2idx", path) for path in examples[0]]

    def define(fn):
        module = tfrecord if fn is godali.fn else nvidia.dali.tfrecord
        features = features_of(module) | {
            "label": module.FixedLenFeature([], module.int64, -1),
            "grid": module.VarLenFeature(module.int64, 0),
        }
        return tfrecords(features, path=examples[0], index_path=indexes)(fn)

    assert_like_dali(dali, define, 14)


def test_tfrecord_defaults_stand_for_what_is_missing(examples):
    features = {
        "label": tfrecord.FixedLenFeature([2], tfrecord.int64, 2**62 + 1),
        "weight": tfrecord.FixedLenFeature([], tfrecord.float32, -np.inf),
        "text": tfrecord.FixedLenFeature([], tfrecord.string, b"no caption"),
        "points": tfrecord.VarLenFeature([2], tfrecord.float32, 0),
    }
    expected = [[-3, 2**62 + 1], np.float32("-inf"), uint8(b"no caption"), np.zeros((0, 2), "f")]
    assert_same(read(tfrecords(features, path=examples[0]), 1), [[one] for one in expected])


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        (tfrecord.VarLenFeature(tfrecord.float32, 0), "it is int64, not float32"),
        (tfrecord.FixedLenFeature([5], tfrecord.int64, 0), "6 values do not fit the shape [5]"),
        (tfrecord.VarLenFeature([4], tfrecord.int64, 0), "6 values do not fit the shape [4]"),
        (tfrecord.VarLenFeature(tfrecord.string, ""), "cannot hold several strings"),
        (tfrecord.FixedLenFeature([6], tfrecord.int64, 0.5), "the default 0.5 is no int64"),
        ("int64", "must be a dict of"),
    ],
)
def test_tfrecord_features_that_do_not_fit(examples, feature, cause):
    assert cause in failure(tfrecords({"grid": feature}, path=examples[0]))


def test_tfrecord_damage_names_the_file_and_offset(examples, tmp_path):
    data, path = Path(examples[0][0]).read_bytes(), tmp_path / "damaged"
    second = struct.unpack_from("<Q", data)[0] + 16
    for damaged, cause in [
        (data[: second + 20], "cut short"),
        (data[:second] + b"\xff" + data[second + 1 :], "checksum of the length"),
        (data[: second + 30] + b"??" + data[second + 32 :], "its checksum is wrong"),
    ]:
        path.write_bytes(damaged)
        message = failure(tfrecords(path=path), 5)
        assert str(path) in message and f"offset {second}" in message and cause in message
    (tmp_path / "index").touch()
    assert "is empty" in failure(tfrecords(path=path, index_path=tmp_path / "index"))
    assert "compressed" in failure(tfrecords(path=Path(examples[0][0]).with_name("z.tfrecord")))


MAGIC = struct.pack("<I", 0xCED7230A)


def recordio(image, labels):
    """A record as dmlc-core frames it: cut wherever an aligned word is the magic number."""
    single = len(labels) == 1
    data = struct.pack("<IfQQ", 0 if single else len(labels), labels[0], 1, 0)
    data += (b"" if single else np.float32(labels).tobytes()) + image
    cuts = [at for at in range(0, len(data), 4) if data[at : at + 4] == MAGIC]
    starts, ends = [0, *(at + 4 for at in cuts)], [*cuts, len(data)]
    places = [1, *[2] * (len(cuts) - 1), 3] if cuts else [0]
    return b"".join(
        MAGIC + struct.pack("<I", place << 29 | end - at) + data[at:end] + bytes(-end % 4)
        for place, at, end in zip(places, starts, ends, strict=True)
    )


RECORDS = [
    (b"odd", [3]),
    (b"1234" + MAGIC + b"5678" + MAGIC + b"9", [1, 2.5]),
    (MAGIC, [-1]),
    (b"x" * 5000, [7, 8, 9]),
]


@pytest.fixture
def recs(tmp_path):
    records = [recordio(*record) for record in RECORDS]
    for name, some in {"all": records, "a": records[:1], "b": records[1:]}.items():
        (tmp_path / f"{name}.rec").write_bytes(b"".join(some))
        offsets = np.cumsum([0, *map(len, some[:-1])])
        lines = [f"{key}\t{offset}\n" for key, offset in enumerate(offsets)]
        (tmp_path / f"{name}.idx").write_text("".join(reversed(lines)))
    return lambda ending, *names: [str(tmp_path / f"{name}.{ending}") for name in names]


def mxnet(**arguments):
    return lambda fn: fn.readers.mxnet(name="Reader", **arguments)


@pytest.mark.parametrize(
    ("paths", "indexes"), [(["all"], ["all"]), ("ab", ""), ("ab", "ab"), ("ab", ["all"])]
)
def test_mxnet_gives_what_was_written(recs, paths, indexes):
    define = mxnet(path=recs("rec", *paths), index_path=recs("idx", *indexes) or None)
    expected = [[uint8(image) for image, _ in RECORDS], [np.float32(x) for _, x in RECORDS]]
    assert_same(read(define, 4), expected)


def test_mxnet_like_dali(dali, recs):
    assert_like_dali(dali, mxnet(path=recs("rec", "all"), index_path=recs("idx", "all")), 5)


def test_images_decode_from_within_their_records(tmp_path, device):
    jpegs, random = [io.BytesIO() for _ in range(4)], np.random.default_rng(0)
    for jpeg in jpegs:
        Image.fromarray(random.integers(256, size=(40, 50, 3), dtype=np.uint8)).save(jpeg, "JPEG")
    records = [recordio(jpeg.getvalue(), [0] * (i + 1)) for i, jpeg in enumerate(jpegs)]
    (tmp_path / "a.rec").write_bytes(b"".join(records))
    reader = mxnet(path=tmp_path / "a.rec")
    got = read(lambda fn: fn.decoders.image(reader(fn)[0], device=device), 4)
    assert_same(got, [[np.array(Image.open(jpeg)) for jpeg in jpegs]])


@pytest.mark.parametrize("indexed", [False, True])
def test_mxnet_damage_names_the_file_and_offset(recs, indexed):
    path = Path(*recs("rec", "all"))
    data = path.read_bytes()
    define = mxnet(path=path, index_path=recs("idx", "all") if indexed else None)
    last = len(data) - len(recordio(*RECORDS[-1]))
    for damaged, offset in [(data[:-9], last), (data[:36] + b"?" + data[37:], 36)]:
        path.write_bytes(damaged)
        message = failure(define, 4)
        assert str(path) in message and f"offset {offset}:" in message


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    return written_by_tools("lmdb", tmp_path_factory)


def caffe(version, path, **arguments):
    return lambda fn: getattr(fn.readers, version)(name="Reader", path=path, **arguments)


def test_caffe_gives_what_was_written_in_the_order_of_keys(databases):
    folder, images = databases
    define = caffe("caffe", [folder / "caffe", folder / "caffe/data.mdb"])
    pipe = pipeline(define, 1)
    assert pipe.epoch_size("Reader") == 800
    assert pipe.run()[0][0].source_info().startswith(f"{folder}/caffe at key 00000000_")
    expected = [[uint8(image) for image in images], [np.int32([i - 1]) for i in range(400)]]
    assert_same(read(define, 400), expected)


ALL = {"num_labels": 6, "additional_inputs": 2, "bbox": True}


@pytest.mark.parametrize(
    ("version", "name", "arguments"),
    [
        ("caffe", "caffe", {}),
        ("caffe", "raw", {"label_available": False}),
        ("caffe", "labels", {"image_available": False}),
        ("caffe2", "pixels", {}),
        ("caffe2", "single", {}),
        ("caffe2", "single", {"label_type": 0, **ALL}),
        ("caffe2", "dense", {"label_type": 2, **ALL}),
        ("caffe2", "none", {"label_type": 4, **ALL}),
    ],
)
def test_lmdb_like_dali(dali, databases, version, name, arguments):
    define = caffe(version, str(databases[0] / name), **arguments)
    assert_same(read(define, 4), read(define, 4, dali))


@pytest.mark.parametrize(
    ("name", "label_type", "labels"),
    [
        ("sparse", 1, np.int32([1, 0, 0, 0, 0, 1])),
        ("sparse-float", 1, np.float32([1, 0, 0, 0, 0, 1])),
        ("weighted", 3, np.float32([0.5, 0, 0, 0, 0, 0.125])),
    ],
)
def test_sparse_labels_become_vectors(databases, name, label_type, labels):
    got = read(caffe("caffe2", databases[0] / name, label_type=label_type, **ALL), 1)
    expected = [labels, np.float32([0.5, 2]), np.int64([2**40]), np.int32([1, 2, 3, 4])]
    assert_same(got[1:], [[one] for one in expected])


def test_lmdb_entries_that_do_not_fit_the_arguments(databases):
    folder = databases[0]
    assert "image_available=False" in failure(caffe("caffe", folder / "labels"))
    assert "label 5, but num_labels is 1" in failure(
        caffe("caffe2", folder / "sparse", label_type=1)
    )
    assert "fewer tensors" in failure(caffe("caffe2", folder / "single", additional_inputs=9))


def test_a_damaged_database_is_read_or_refused_by_name(databases, tmp_path):
    path = Path(shutil.copy(databases[0] / "caffe/data.mdb", tmp_path))
    data, random, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    data[: len(data) // 2].tofile(path)
    assert f"{path}: damaged at offset" in failure(caffe("caffe", tmp_path), 400)
    for _ in range(40):
        damaged = data.copy()
        places = random.integers(len(data) // 4096, size=8) * 4096 + random.integers(40, size=8)
        damaged[places] = random.integers(256, size=8)
        damaged.tofile(path)
        try:
            assert len(read(caffe("caffe", tmp_path), 400)[0]) == 400
        except godali.GodaliError as error:
            refused += 1
            assert str(path) in str(error) and "offset" in str(error)
    assert refused
