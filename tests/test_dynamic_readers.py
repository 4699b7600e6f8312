"""Loops over readers in dynamic mode, which must give what pipelines give."""

import gc
import itertools
import json
import struct
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import godali
from godali import dynamic as ndd
from godali import fn, pipeline_def
from numbered import numbered_files, numbers, rows

STORED = Path(__file__).parent / "checkpoints" / "version-1" / "dynamic.json"


@pytest.fixture
def files(tmp_path):
    return numbered_files(tmp_path, 10)


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("photographs"), np.random.default_rng(0)
    for i in range(14):
        (root / str(i % 3)).mkdir(exist_ok=True)
        pixels = random.integers(0, 256, (30 + i, 50 - i, 3), np.uint8)
        Image.fromarray(pixels).save(root / str(i % 3) / f"{i}.jpg")
    return root


def host(value):
    return np.array(value.cpu())


def augment(operators, jpegs, device, **size):
    images = operators.decoders.image_random_crop(jpegs, device=device)
    images = operators.resize(images, size=(8, 8))
    mirror = operators.random.coin_flip(**size)
    return operators.crop_mirror_normalize(images, mirror=mirror, mean=[100.0], std=[50.0])


def epochs(reader, count, size=4):
    return itertools.chain.from_iterable(reader.next_epoch(size) for _ in range(count))


def drawn(steps, **arguments):
    """Gives the rows that the pipeline `numbers` gives."""
    for _, labels in steps:
        draws = ndd.random.uniform(range=(0, 1), batch_size=labels.batch_size, **arguments)
        yield list(zip(host(labels).ravel().tolist(), host(draws).tolist(), strict=True))


def labels_of(steps):
    return [host(labels).ravel().tolist() for _, labels in steps]


@pytest.mark.parametrize("mode", [ndd.EvalMode.default, ndd.EvalMode.sync_full])
@pytest.mark.parametrize("habit", ["steady", "skips", "peeks", "late"])
def test_training_equals_a_pipeline(photographs, device, mode, habit):
    @pipeline_def(batch_size=4, seed=9)
    def training():
        jpegs, labels = fn.readers.file(file_root=photographs, random_shuffle=True)
        return augment(fn, jpegs, device), labels

    pipe = training()
    expected = [[np.array(one.as_cpu().as_array()) for one in pipe.run()] for _ in range(21)]
    ndd.random.set_seed(9)
    reader, results = ndd.readers.File(file_root=photographs, random_shuffle=True), {}
    for i, (jpegs, labels) in enumerate(epochs(reader, 6)):
        if habit == "peeks" and i % 5 == 4:
            assert len(jpegs.shape) == 4
            ndd.random.uniform().item()
        with mode:
            images = augment(ndd, jpegs, device, batch_size=4)
        if habit == "late":
            results[i] = images, labels
        elif habit != "skips" or i % 7 != 5:
            results[i] = images.evaluate(), labels.evaluate()
    assert i == 20
    for i, outputs in reversed(results.items()):
        for got, wanted in zip(outputs, expected[i], strict=True):
            np.testing.assert_array_equal(host(got), wanted)


def test_a_repeated_fragment_is_fused_and_runs_ahead(photographs, device):
    reader = ndd.readers.File(file_root=photographs)
    for jpegs, labels in epochs(reader, 10):
        augment(ndd, jpegs, device, batch_size=4).evaluate()
        labels.evaluate()
    (fragment,) = reader._dataset.fragments.values()
    stats = json.loads(fragment.executor.report(godali._library.REPORT_STATS))
    assert stats["batches"] == 34
    assert stats["in_flight"] > 1


def test_it_runs_ahead_again_once_a_number_has_settled(files):
    reader = ndd.readers.File(files=files)
    for i, (_, labels) in enumerate(epochs(reader, 8, size=2)):
        shift = float(min(i, 12))
        result = ndd.normalize(labels + shift, mean=-shift, stddev=1.0)
        assert host(result).ravel().tolist() == [(2 * i + j) % 10 + 2 * shift for j in range(2)]
    (fragment,) = reader._dataset.fragments.values()
    assert fragment._is_ahead


def test_nothing_outlives_its_last_reference(files):
    gc.disable()
    try:
        reader = ndd.readers.File(files=files)
        for _, labels in epochs(reader, 2):
            result = (labels + 1).evaluate()
        dataset, last = weakref.ref(reader._dataset), weakref.ref(result)
        del reader
        assert not dataset().fragments
        del labels, result, _
        assert (dataset(), last()) == (None, None)
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "arguments",
    [{}, {"pad_last_batch": True}, {"num_shards": 3, "shard_id": 1, "random_shuffle": True}],
    ids=str,
)
def test_epochs_follow_a_pipeline(files, arguments):
    ndd.random.set_seed(7)
    pipe, reader = numbers(files, **arguments), ndd.readers.File(files=files, **arguments)
    got = list(drawn(epochs(reader, 4)))
    assert got == [rows(pipe.run()) for _ in got]
    assert len(got) == {0: 10, 1: 12, 3: 4}[len(arguments)]
    assert reader.get_metadata() == pipe.reader_meta("Reader")


def test_samples(files):
    reader = ndd.readers.File(files=files)
    for _ in range(2):
        got = [(data.item(), (label * 2).item()) for data, label in reader.next_epoch()]
        assert got == [(i, 2 * i) for i in range(10)]


def tfrecord_of(label):
    def field(number, contents):
        return bytes([number << 3 | 2, len(contents)]) + contents

    def checked(data):
        crc = 0xFFFFFFFF
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 0xFFFFFFFF
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    example = field(1, field(1, field(1, b"label") + field(2, field(3, field(1, bytes([label]))))))
    return checked(struct.pack("<Q", len(example))) + checked(example)


def test_features_come_as_dicts(tmp_path):
    (tmp_path / "records").write_bytes(tfrecord_of(5) + tfrecord_of(9))
    features = {"label": godali.tfrecord.FixedLenFeature([1], godali.tfrecord.int64, -1)}
    (first,) = ndd.readers.TFRecord(path=tmp_path / "records", features=features).next_epoch(2)
    assert host(first["label"]).tolist() == [[5], [9]]


def test_a_new_loop_starts_the_next_epoch(files):
    reader = ndd.readers.File(files=files, pad_last_batch=True, batch_size=4)
    left = reader.next_epoch()
    next(left)
    assert labels_of(reader.next_epoch()) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 9, 9]]
    assert labels_of(reader.next_epoch(5)) == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]
    with pytest.raises(godali.GodaliError, match="another loop"):
        next(left)


def test_two_readers_and_the_programs_data(files):
    first, second = ndd.readers.File(files=files), ndd.readers.File(files=files[::-1])
    pairs = zip(first.next_epoch(5), second.next_epoch(5), strict=True)
    for i, ((one, _), (other, _)) in enumerate(pairs):
        total = one + other + ndd.batch([[i]] * 5) + np.array([100]) + ndd.tensor(i)
        assert host(total).tolist() == [[109 + 2 * i]] * 5


def test_draws_never_repeat_unless_seeded_again(files):
    rng = ndd.random.RNG(1)
    loops = [drawn(epochs(ndd.readers.File(files=files), 2), rng=rng) for _ in range(3)]
    draws = [draw for loop in loops for batch in loop for _, draw in batch]
    assert len(set(draws)) == len(draws) == 60
    reseeded = {
        host(ndd.random.uniform(labels, rng=ndd.random.RNG(1))).tobytes()
        for _, labels in epochs(ndd.readers.File(files=files), 2)
    }
    assert len(reseeded) == 1


def test_a_bad_sample_fails_only_what_needs_it(photographs, tmp_path, device):
    (tmp_path / "bad.jpg").write_bytes(b"not an image")
    files = sorted(map(str, photographs.glob("*/*")))
    files[9] = str(tmp_path / "bad.jpg")
    for i, (jpegs, labels) in enumerate(ndd.readers.File(files=files).next_epoch(2)):
        images, line = ndd.decoders.image(jpegs, device=device), sys._getframe().f_lineno
        assert host(labels).ravel().tolist() == [2 * i, 2 * i + 1]
        if i == 4:
            with pytest.raises(godali.GodaliError, match=rf"image \(.*py:{line}\).*bad.jpg"):
                images.evaluate()
        else:
            assert images.shape[0] == np.asarray(Image.open(files[2 * i])).shape
    assert i == 6


def start(files, seed=None, **arguments):
    reader = ndd.readers.File(files=files, random_shuffle=True, seed=seed, **arguments)
    return reader, ndd.random.RNG(seed)


def test_resuming_from_every_step(files):
    reader, rng = start(files)
    batches, states = [], []
    for batch in drawn(epochs(reader, 3), rng=rng):
        batches.append(batch)
        states.append((reader.get_state(), rng.get_state()))
    for i, (reader_state, rng_state) in enumerate(states):
        reader, rng = start(files)
        reader.set_state(reader_state)
        rng.set_state(rng_state)
        assert list(drawn(epochs(reader, 3), rng=rng))[: 7 - i] == batches[i + 1 :]


def test_resuming_with_another_batch_size(files):
    reader, _ = start(files)
    before = labels_of([next(reader.next_epoch(4))])
    resumed, _ = start(files)
    resumed.set_state(reader.get_state())
    assert sorted(itertools.chain(*before, *labels_of(resumed.next_epoch(3)))) == list(range(10))


def test_checkpoint_files(files, tmp_path):
    def registered(checkpoint):
        reader, rng = start(files)
        assert checkpoint.register(reader, "reader") in checkpoint
        checkpoint.register(rng)
        return drawn(epochs(reader, 2), rng=rng)

    saving, loading = ndd.checkpoint.Checkpoint(), ndd.checkpoint.Checkpoint()
    batches, pattern = registered(saving), tmp_path / "state_{seq:02d}.json"
    for _ in range(2):
        next(batches)
        saving.collect()
        path = saving.save(pattern)
    assert loading.load(pattern) == path == str(tmp_path / "state_01.json")
    assert list(registered(loading)) == list(batches)
    with pytest.raises(godali.ArgumentError, match="has no 'other'"):
        loading.register(ndd.random.RNG(), "other")


def test_a_stored_checkpoint_still_opens(files, tmp_path):
    reader, rng = start([Path(one).name for one in files], 3, file_root=tmp_path)
    expected = list(drawn(epochs(reader, 2), rng=rng))[1:]
    checkpoint = ndd.checkpoint.Checkpoint()
    checkpoint.load(STORED)
    reader, rng = start([Path(one).name for one in files], file_root=tmp_path)
    checkpoint.register(reader, "reader")
    checkpoint.register(rng, "rng")
    assert list(drawn(epochs(reader, 2), rng=rng)) == expected


def test_wrong_states_are_refused(files):
    reader, rng = start(files)
    state = reader.get_state()
    newer = state.replace('"version": 1', '"version": 2', 1)
    for wrong in ("", "[]", 42, rng.get_state(), newer, state.replace('"left"', '"lost"')):
        with pytest.raises(godali.GodaliError, match="no state of godali's reader"):
            reader.set_state(wrong)
    with pytest.raises(godali.GodaliError, match="no state of godali's RNG"):
        rng.set_state(state)
    with pytest.raises(godali.GodaliError, match="another dataset"):
        start(files[1:])[0].set_state(state)


def test_torchdata(files):
    nodes = pytest.importorskip("torchdata.nodes")

    def loader():
        own = ndd.pytorch.nodes
        source = own.Reader(ndd.readers.File, batch_size=5, files=files, random_shuffle=True)
        tensors = own.ToTorch(own.DictMapper(source, lambda data: data * 2))
        return nodes.Loader(nodes.Prefetcher(tensors, prefetch_factor=2))

    def labels(batches):
        batches = list(batches)
        assert all((data == 2 * label).all() for data, label in batches)
        return [label for _, batch in batches for label in batch.ravel().tolist()]

    first, resumed = loader(), loader()
    assert sorted(labels(first)) == list(range(10))
    epoch = iter(first)
    begun = labels([next(epoch)])
    resumed.load_state_dict(first.state_dict())
    rest = labels([next(epoch)])
    assert next(epoch, None) is None
    assert sorted(begun + rest) == list(range(10))
    assert labels(resumed) == rest
    assert labels(resumed) == labels(first) != begun + rest
