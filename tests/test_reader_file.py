"""readers.file: which files, in which order, with which labels."""

import itertools
import os

import numpy as np
import pytest

import godali


def reader(library, batch_size=1, pipeline_seed=1, num_threads=2, **arguments):
    pipe = library.Pipeline(batch_size, num_threads, None, seed=pipeline_seed)
    with pipe:
        pipe.set_outputs(*library.fn.readers.file(name="Reader", **arguments))
    pipe.build()
    return pipe


def epoch(pipe):
    """(name, contents, label) of every file, from a pipeline with batches of one."""
    samples = []
    for _ in range(pipe.epoch_size("Reader")):
        contents, labels = pipe.run()
        samples.append((contents[0].source_info(), bytes(contents.at(0)), labels.at(0).tolist()))
    return samples


def labels_of(pipe, batches):
    return [label for _ in range(batches) for (label,) in pipe.run()[1].as_array().tolist()]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for name in [
        *("top.jpg", "a/x.jpg", "a/Y.JPG", "a/.hidden.jpg", "a/notes.txt", "a/10.jpg", "a/9.jpg"),
        *("b/deeper/d.jpg", "b/my photo.png", "B/é.jpg", ".cache/c.jpg", "10/a.wav", "9/a.jpg"),
    ]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(name.encode() * len(name))
    (root / "empty").mkdir()
    (root / "a/folder.jpg").mkdir()
    (root / "a/link.jpg").symlink_to("x.jpg")
    (root / "linked").symlink_to("b")
    (root / "list.txt").write_text(f"a/x.jpg 3\nb/my photo.png 70000\n{root}/top.jpg 0\n")
    return root


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    root = tmp_path_factory.mktemp("numbered")
    for number in range(23):
        (root / str(number)).write_text(str(number))
    return [str(root / str(number)) for number in range(23)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_root": "."},
        {"file_root": "./", "file_filters": "*.txt"},
        {"file_root": ".", "file_filters": ["*.jpg", "my*"], "dir_filters": ["b*", "9"]},
        {"file_root": ".", "file_filters": "[!x]*.jpg", "case_sensitive_filter": True},
        {"file_list": "list.txt"},
        {"file_list": "a/../list.txt", "file_root": "."},
        {"files": ["a/x.jpg", "top.jpg"]},
        {"files": ["x.jpg", "9.jpg"], "labels": [-3, 8], "file_root": "a"},
    ],
    ids=str,
)
def test_finds_the_files_that_dali_finds(dali, tree, monkeypatch, arguments):
    monkeypatch.chdir(tree)
    assert epoch(reader(godali, **arguments)) == epoch(reader(dali, **arguments))


@pytest.mark.parametrize("batch_size", [1, 4, 8, 30])
@pytest.mark.parametrize("shard", [(0, 1), (0, 3), (2, 3), (4, 5)], ids=str)
def test_order_and_metadata_equal_dalis(dali, numbered, batch_size, shard):
    for stick, pad in itertools.product([False, True], repeat=2):
        arguments = {"files": numbered, "stick_to_shard": stick, "pad_last_batch": pad}
        arguments["shard_id"], arguments["num_shards"] = shard
        ours, theirs = (reader(library, batch_size, **arguments) for library in (godali, dali))
        assert ours.reader_meta("Reader") == theirs.reader_meta("Reader")
        assert labels_of(ours, 50) == labels_of(theirs, 50), (stick, pad)


@pytest.mark.parametrize("shuffle", ["random_shuffle", "shuffle_after_epoch"])
def test_shards_with_different_seeds_cover_each_epoch_once(numbered, shuffle):
    arguments = {"files": numbered[:21], "num_shards": 3, shuffle: True}
    shards = [reader(godali, 7, pipeline_seed=n, shard_id=n, **arguments) for n in range(3)]
    epochs = [[label for pipe in shards for label in labels_of(pipe, 1)] for _ in range(4)]
    assert all(sorted(labels) == list(range(21)) for labels in epochs)
    assert len({frozenset(labels[:7]) for labels in epochs}) == 4


def test_the_seed_alone_sets_the_order(numbered):
    def order(batch_size, **arguments):
        pipe = reader(godali, batch_size, files=numbered, random_shuffle=True, **arguments)
        return labels_of(pipe, 60 // batch_size)

    assert order(4, seed=7) == order(5, seed=7, pipeline_seed=2, num_threads=1)
    assert order(4, seed=7) != order(4, seed=8)
    assert order(4, pipeline_seed=1) != order(4, pipeline_seed=2)


def test_contents_stay_with_their_labels(tmp_path):
    random = np.random.default_rng(0)
    blobs = [random.bytes(size) for size in [1, 63, 64, 65, 9 << 20, 70_000, 3 << 20, 5]]
    for number, blob in enumerate(blobs):
        (tmp_path / str(number)).write_bytes(blob)
    names = [str(number) for number in range(len(blobs))]
    pipe = reader(godali, 11, file_root=str(tmp_path), files=names, random_shuffle=True)
    for _ in range(3):
        contents, labels = pipe.run()
        for i in range(11):
            assert bytes(contents.at(i)) == blobs[labels.at(i)[0]]


def test_a_list_saved_on_windows(tree, tmp_path):
    (tmp_path / "list.txt").write_bytes("\ufeffB/é.jpg 4\r\n\r\nb/my photo.png\t5 \r\n".encode())
    pipe = reader(godali, file_list=str(tmp_path / "list.txt"), file_root=str(tree))
    assert [(name, label) for name, _, label in epoch(pipe)] == [
        ("B/é.jpg", [4]),
        ("b/my photo.png", [5]),
    ]


def test_a_later_change_of_folder_changes_nothing(tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tree)
    pipe = reader(godali, files=["top.jpg"])
    monkeypatch.chdir(tmp_path)
    assert {bytes(pipe.run()[0].at(0)) for _ in range(20)} == {b"top.jpg" * 7}


@pytest.mark.parametrize(
    ("make", "cause"),
    [(str, "no such file"), (os.mkdir, "is a directory"), (os.mkfifo, "not a regular file")],
)
def test_an_unreadable_file_fails_only_its_batch(numbered, tmp_path, make, cause):
    make(tmp_path / "bad.jpg")
    pipe = reader(godali, 2, files=[*numbered[:3], str(tmp_path / "bad.jpg"), *numbered[4:6]])
    assert labels_of(pipe, 1) == [0, 1]
    with pytest.raises(RuntimeError, match=rf"(?s)readers\.file.*bad\.jpg.*{cause}"):
        pipe.run()
    assert labels_of(pipe, 2) == [4, 5, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "file_root"),
        ({"file_root": "absent"}, "absent.*no such file"),
        ({"file_root": "empty"}, "has no folders"),
        ({"file_root": ".", "file_filters": "*.gif"}, r"matches file_filters.*\*\.gif"),
        ({"file_root": ".", "file_filters": "[a"}, "file_filters.*syntax"),
        ({"file_root": ".", "dir_filters": "z"}, "matches dir_filters"),
        ({"file_root": ".", "labels": [1]}, "labels"),
        ({"file_list": "absent.txt"}, "absent.txt.*no such file"),
        ({"file_list": "top.jpg"}, "top.jpg.*line 1"),
        ({"file_list": "list.txt", "files": "a"}, "file_list"),
        ({"files": ["a", "b"], "labels": [1]}, "labels.*1 values for 2 files"),
        ({"files": ["a"], "labels": [1 << 31]}, "labels.*32 bits"),
        ({"files": ["a"], "num_shards": 2}, "num_shards.*only 1 samples"),
        ({"files": ["a"], "shard_id": 1}, "shard_id"),
        ({"files": ["a"], "shuffle_after_epoch": True, "random_shuffle": True}, "random_shuffle"),
    ],
    ids=str,
)
def test_bad_arguments(tree, monkeypatch, arguments, message):
    monkeypatch.chdir(tree)
    with pytest.raises((ValueError, RuntimeError), match=rf"(?s)readers\.file.*{message}"):
        reader(godali, **arguments)
