"""on_error: a bad file costs its own sample and nothing else."""

import io
import os

import numpy as np
import pytest
from PIL import Image

from godali import fn, pipeline_def
from numbered import Rows, indices, rows

BAD = {1: "empty", 6: "ends before", 7: "no such file", 12: "empty"}


def jpeg(level):
    """The first pixel tells the level; the rest is noise, so that the file can be cut."""
    pixels = np.random.default_rng(level).integers(0, 256, (32, 32), np.uint8)
    pixels[:8, :8] = 10 * level
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=100)
    return file.getvalue()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for i in set(range(14)) - {7}:
        (folder / f"{i}.jpg").write_bytes({1: b"", 12: b"", 6: jpeg(6)[:-300]}.get(i, jpeg(i)))
    return [str(folder / f"{i}.jpg") for i in range(14)]


def first_pixel(encoded, where):
    return fn.decoders.image_slice(encoded, start=(0, 0), shape=(1, 1), output_type=2, device=where)


@pipeline_def(batch_size=4, seed=1)
def labelled(files, where="cpu", **reader):
    encoded, labels = fn.readers.file(files=files, name="Reader", **reader)
    return labels, first_pixel(encoded, where), fn.random.uniform(range=(0, 1))


def labels_match(batches):
    return all(row[1] == 10 * row[0] for batch in batches for row in batch)


def test_skip_shortens_batches_and_lists_each_file_once(files, device):
    pipe = labelled(files, device, on_error="skip", pad_last_batch=True)
    iterator = Rows(pipe, "PARTIAL")
    for _ in range(2):
        batches = list(iterator)
        assert [indices([batch]) for batch in batches] == [[0, 2, 3], [4, 5], [8, 9, 10, 11], [13]]
        assert labels_match(batches)
    assert [error.source for error in pipe.errors] == [files[i] for i in BAD]
    assert all(words in error.cause for words, error in zip(BAD.values(), pipe.errors, strict=True))
    assert pipe.errors[2].operator == "readers.file"


@pytest.mark.parametrize("policy", ["skip", "substitute"])
def test_good_samples_keep_their_random_numbers(files, policy):
    clean = labelled([files[0]] * 14, random_shuffle=True)
    pipe = labelled(files, on_error=policy, random_shuffle=True)
    for _ in range(7):
        good = {(label, random) for label, _, random in rows(clean.run()) if label not in BAD}
        assert good <= {(label, random) for label, _, random in rows(pipe.run())}


def test_substitutes_depend_on_nothing_but_the_data(files, device):
    def batches(where, **keywords):
        pipe = labelled(files, where, on_error="substitute", random_shuffle=True, **keywords)
        return [rows(pipe.run()) for _ in range(8)]

    expected = batches("cpu", num_threads=1, prefetch_queue_depth=1)
    assert batches(device, num_threads=3, fuse=False) == expected
    assert {len(batch) for batch in expected} == {4}
    assert labels_match(expected) and not set(indices(expected)) & set(BAD)


def test_substitutes_stay_within_the_shard_or_the_sampler(files):
    for reader in ({"num_shards": 2, "stick_to_shard": True}, {"sampler": range(7)}):
        pipe = labelled(files, on_error="substitute", **reader)
        assert set(indices(rows(pipe.run()) for _ in range(20))) == {0, 2, 3, 4, 5}


@pytest.mark.parametrize("reader", [{}, {"sampler": range(14)}])
def test_a_batch_that_would_be_empty_gets_one_substitute(files, device, reader):
    batches = list(Rows(labelled(files, device, on_error="skip", batch_size=2, **reader)))
    assert [len(batch) for batch in batches] == [1, 2, 2, 1, 2, 2, 1]
    assert labels_match(batches)


def test_two_readers_get_the_same_substitutes(files):
    @pipeline_def(batch_size=4, on_error="substitute")
    def pairs():
        shuffled = {"files": files, "random_shuffle": True, "seed": 5}
        encoded, _ = fn.readers.file(**shuffled)
        return fn.readers.file(**shuffled)[1], first_pixel(encoded, "cpu")

    pipe = pairs()
    assert labels_match([rows(pipe.run()) for _ in range(8)])


@pytest.mark.parametrize("policy, expected", [("skip", [0, 3]), ("substitute", [0, 3, 3, 3])])
def test_fed_labels_stay_with_their_images(device, policy, expected):
    encoded = [np.frombuffer(one, np.uint8) for one in (jpeg(0), b"no", jpeg(2)[:-300], jpeg(3))]

    @pipeline_def(batch_size=4, on_error=policy)
    def graph():
        labels = fn.external_source(lambda: np.arange(4))
        return labels, first_pixel(fn.external_source(lambda: encoded), device)

    pipe = graph()
    assert rows(pipe.run()) == [(label, 10 * label) for label in expected]
    assert [error.source for error in pipe.errors] == [f"sample {i} of batch 0" for i in (1, 2)]


@pytest.mark.parametrize("policy", ["skip", "substitute"])
def test_a_dataset_without_a_good_sample_raises(files, policy):
    with pytest.raises(RuntimeError, match="no good sample.*1.jpg.*empty"):
        labelled([files[1], files[12]], on_error=policy).run()


def test_max_errors(files):
    pipe = labelled(files, on_error="skip", max_errors=3)
    assert [len(pipe.run()[0]) for _ in range(3)] == [3, 2, 4]
    with pytest.raises(RuntimeError, match=r"more than max_errors, which is 3.*12\.jpg"):
        pipe.run()
    assert indices([rows(pipe.run())]) == [2, 3, 4, 5]


def test_raised_errors_are_listed_too(files):
    pipe = labelled(files)
    with pytest.raises(RuntimeError, match="1.jpg"):
        pipe.run()
    assert [os.path.basename(error.source) for error in pipe.errors] == ["1.jpg"]


@pytest.mark.parametrize(
    "keywords", [{"on_error": "ignore"}, {"max_errors": 1}, {"max_errors": -2, "on_error": "skip"}]
)
def test_bad_arguments(files, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        labelled(files, **keywords)
