"""Checkpoints: what follows one is what followed in the unbroken run."""

import io
import itertools
import json
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from godali import fn, pipeline_def
from numbered import Rows, indices, numbered_files, numbers, rows

STORED = Path(__file__).with_name("checkpoints")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return numbered_files(tmp_path_factory.mktemp("files"), 37)


def run(pipe, steps):
    return [rows(pipe.run()) for _ in range(steps)]


@pytest.mark.parametrize("pad", [False, True])
def test_a_pipeline_resumes_from_any_step_without_a_seed(files, pad):
    reader = {"random_shuffle": True, "pad_last_batch": pad, "num_shards": 3, "shard_id": 1}
    pipe, states, batches = numbers(files, seed=None, num_threads=1, **reader), [], []
    for _ in range(12):
        states.append((pipe.state_dict(), pipe.checkpoint()))
        batches += run(pipe, 1)
    loaded = numbers(files, seed=None, num_threads=3, prefetch_queue_depth=4, **reader)
    for step, (state, checkpoint) in enumerate(states):
        loaded.load_state_dict(state)
        assert run(loaded, 12 - step) == batches[step:]
        built = numbers(files, seed=None, fuse=False, checkpoint=checkpoint, **reader)
        assert built.is_restored_from_checkpoint
        assert run(built, 12 - step) == batches[step:]


def test_a_late_step_needs_none_of_the_earlier_ones(files):
    pipe = numbers(files)
    state = pipe.state_dict()
    state["readers"][0]["count"] = 37 * 10**15 + 2
    pipe.load_state_dict(state)
    assert indices(run(pipe, 1)) == [2, 3, 4, 5]


def epochs_with_states(iterator, count):
    """Returns the steps and the ends of epochs, and the state before each."""
    events, states = [], [iterator.state_dict()]
    for _ in range(count):
        for batch in iterator:
            events.append(batch)
            states.append(iterator.state_dict())
        events.append("end")
        states.append(iterator.state_dict())
    return events, json.loads(json.dumps(states[:-1]))


def check_resuming(create, epochs=3):
    events, states = epochs_with_states(create(), epochs)
    for step, state in enumerate(states):
        resumed = create()
        resumed.load_state_dict(state)
        assert epochs_with_states(resumed, events[step:].count("end"))[0] == events[step:], step


@pytest.mark.parametrize("policy", ["FILL", "DROP", "PARTIAL"])
@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("shards, auto_reset", [(1, False), (2, True)])
def test_an_iterator_resumes_from_any_step(files, policy, pad, shards, auto_reset):
    reader = {"pad_last_batch": pad, "num_shards": shards, "random_shuffle": auto_reset}
    check_resuming(lambda: Rows(numbers(files[:17], **reader), policy, auto_reset=auto_reset))


def test_an_iterator_with_a_size_resumes(files):
    check_resuming(lambda: Rows(numbers(files, random_shuffle=True), reader_name=None, size=10))


def test_an_external_source_resumes():
    def source(info):
        if info.iteration == 3:
            raise StopIteration
        return np.array(100 * info.epoch_idx + info.idx_in_epoch)

    @pipeline_def(batch_size=2, seed=1)
    def graph():
        return fn.external_source(source, batch=False), fn.random.uniform(range=(0, 1))

    check_resuming(lambda: Rows(graph(), reader_name=None))


@pytest.mark.parametrize("policy", ["FILL", "PARTIAL"])
def test_samplers_resume(files, policy):
    torch = pytest.importorskip("torch")
    data = torch.utils.data
    for create in (
        lambda: [9, 8, 7, 6, 5, 4],
        lambda: data.DistributedSampler(files, num_replicas=4, rank=1),
        lambda: data.RandomSampler(range(9), generator=torch.Generator().manual_seed(1)),
    ):
        check_resuming(lambda create=create: Rows(numbers(files, sampler=create()), policy))


def test_the_epoch_of_a_sampler_without_a_seed_is_stored(files):
    torch = pytest.importorskip("torch")
    sampler = torch.utils.data.RandomSampler(files)
    check_resuming(lambda: Rows(numbers(files, sampler=sampler), "PARTIAL"), epochs=1)


def test_a_pytorch_iterators_state_is_saved_as_plain_data(files, tmp_path):
    torch = pytest.importorskip("torch")
    from godali.plugin.pytorch import DALIClassificationIterator

    def create(*shards):
        pipes = [
            numbers(
                files, random_shuffle=True, shard_id=i, num_shards=len(shards), pad_last_batch=True
            )
            for i in shards
        ]
        return DALIClassificationIterator(pipes, reader_name="Reader")

    iterator, resumed = create(0, 1), create(0, 1, 2)
    steps = [next(iterator)]
    torch.save(iterator.state_dict(), tmp_path / "state.pt")
    resumed.load_state_dict(torch.load(tmp_path / "state.pt", weights_only=True))
    later = {int(i) for step in resumed for batch in step for i in batch["data"]}
    assert sorted([*later, *(int(i) for batch in steps[0] for i in batch["data"])]) == list(
        range(37)
    )


def test_dalis_way_to_resume_an_iterator(files):
    iterator = Rows(numbers(files, random_shuffle=True, enable_checkpointing=True))
    next(iterator), next(iterator)
    (checkpoint,) = iterator.checkpoints()
    resumed = Rows(numbers(files, random_shuffle=True, checkpoint=checkpoint))
    assert [list(resumed), list(resumed)] == [list(iterator), list(iterator)]


def test_naming_the_resumed_epoch_keeps_the_place(files):
    iterator, resumed = (Rows(numbers(files, random_shuffle=True), "PARTIAL") for _ in range(2))
    iterator.set_epoch(5)
    next(iterator)
    resumed.load_state_dict(iterator.state_dict())
    resumed.load_state_dict(resumed.state_dict())
    resumed.set_epoch(5)
    assert list(resumed) == list(iterator)
    assert resumed.epoch == 5


@pytest.mark.parametrize("shard_counts", [(2, 3, 1), (4, 2, 5), (1, 7, 2)])
@pytest.mark.parametrize("steps", [0, 1, 2, 4])
def test_other_shards_repeat_and_lose_nothing(files, shard_counts, steps):
    def world(shards, state=None):
        reader = {"random_shuffle": True, "num_shards": shards, "batch_size": 2}
        ranks = [Rows(numbers(files, shard_id=i, **reader), "PARTIAL") for i in range(shards)]
        for rank in ranks if state else ():
            rank.load_state_dict(state)
        return ranks

    unbroken = {row for rank in world(shard_counts[0]) for batch in rank for row in batch}
    seen, state = [], None
    for shards, limit in zip(shard_counts, (steps, min(steps, 1), None), strict=True):
        ranks = world(shards, state)
        parts = [list(itertools.islice(rank, limit)) for rank in ranks]
        assert len({len(part) for part in parts}) == 1
        seen += [row for part in parts for batch in part for row in batch]
        state = ranks[-1].state_dict()
    assert set(seen) == unbroken or steps == 0 and set(indices([seen])) == set(range(37))
    # A rank for which nothing is left repeats a sample, rather than give an empty batch.
    assert len(seen) == 37 or len(indices(itertools.chain(*parts))) == shards
    assert sorted(indices(itertools.chain(*ranks))) == list(range(37))


def test_ranks_with_their_own_seeds_can_share_one_checkpoint(files):
    def rank(i):
        return numbers(files, random_shuffle=True, num_shards=2, shard_id=i, seed=i)

    first, second, resumed = rank(0), rank(1), rank(1)
    run(first, 2), run(second, 2)
    resumed.load_state_dict(first.state_dict())
    assert run(resumed, 6) == run(second, 6)


def test_another_dataset_or_graph_is_refused(files):
    state = numbers(files).state_dict()
    other = pipeline_def(lambda: fn.random.uniform(), batch_size=4)
    for pipe, words in [
        (numbers(files[:30]), '"Reader".*another dataset, with 37 samples rather than 30'),
        (numbers(files[::-1]), '"Reader".*another dataset'),
        (numbers(files, random_shuffle=True), 'another graph.*"random_shuffle" of readers.file'),
        (other(), "another graph.*readers.file where this one has random.uniform"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            pipe.load_state_dict(state)
        assert len(pipe.run()[0]) == 4


def test_a_dataset_may_move(files, tmp_path):
    pipe = numbers(files, random_shuffle=True)
    pipe.run()
    moved = [shutil.copy(name, tmp_path) for name in files]
    assert run(numbers(moved, random_shuffle=True, checkpoint=pipe.checkpoint()), 3) == run(pipe, 3)


def test_an_archive_resumes_and_passes_over_bad_samples(tmp_path):
    with tarfile.open(tmp_path / "shard.tar", "w") as archive:
        for i in range(11):
            content = b"P5 1 1 255 " + bytes([i])[: i % 4]
            member = tarfile.TarInfo(f"{i}.pgm")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    @pipeline_def(batch_size=3, seed=2, on_error="substitute")
    def graph():
        data = fn.readers.webdataset(
            paths=tmp_path / "shard.tar", ext="pgm", random_shuffle=True, name="Reader"
        )
        return fn.decoders.image(data, palette_indices=True)

    check_resuming(lambda: Rows(graph(), "PARTIAL"))
    assert set(indices(Rows(graph(), "PARTIAL"))) == {i for i in range(11) if i % 4}


def test_a_source_that_cannot_resume_is_refused():
    pipe = pipeline_def(lambda: fn.external_source([np.ones(1)]), batch_size=1)()
    with pytest.raises(RuntimeError, match="external_source.*position"):
        pipe.state_dict()


def test_damaged_checkpoints_are_refused(files):
    good = numbers(files).state_dict()

    def reader(**fields):
        return good | {"readers": [good["readers"][0] | fields]}

    for damaged, words in [
        (b"\x08\x01", "not a checkpoint"),
        ({}, "not a checkpoint"),
        ([], "damaged"),
        (good | {"version": 2}, "version 2"),
        (good | {"keys": []}, "damaged"),
        (good | {"sources": {}}, "damaged"),
        (reader(shards=0), "damaged"),
        (reader(count=-1), "damaged"),
        (reader(cuts=[[[38]]]), "damaged"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            stored = damaged if isinstance(damaged, bytes) else json.dumps(damaged)
            numbers(files, checkpoint=stored).run()


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: f"\ufeff{text}\r\n"])
@pytest.mark.parametrize("version", sorted(os.listdir(STORED)))
def test_a_stored_checkpoint_of_each_version_opens(files, version, saved):
    """Each was taken after a change from two shards to three, with the batches that followed."""
    checkpoint = saved((STORED / version / "checkpoint.json").read_text()).encode()
    pipe = numbers(files, random_shuffle=True, num_shards=3, seed=None, checkpoint=checkpoint)
    iterator = Rows(pipe, "PARTIAL")
    followed = json.loads((STORED / version / "followed.json").read_text())
    assert json.loads(json.dumps([list(iterator), list(iterator)])) == followed
