"""Each sample once an epoch, leaving an epoch early, and samplers."""

import itertools

import numpy as np
import pytest

from godali import fn, pipeline_def
from numbered import Rows, indices, numbered_files, numbers, rows


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return numbered_files(tmp_path_factory.mktemp("files"), 25)


def ranks(files, shards, policy, **keywords):
    return [
        Rows(numbers(files, num_shards=shards, shard_id=i, seed=i, **keywords), policy)
        for i in range(shards)
    ]


@pytest.mark.parametrize("count, shards", [(17, 2), (25, 3), (13, 3), (24, 2), (5, 4), (11, 1)])
@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
def test_partial_epochs_have_each_sample_once_in_equal_steps(files, count, shards, pad, shuffle):
    iterators = ranks(files[:count], shards, "PARTIAL", random_shuffle=shuffle, pad_last_batch=pad)
    for _ in range(4):
        lengths = [len(iterator) for iterator in iterators]
        epochs = [list(iterator) for iterator in iterators]
        assert [len(epoch) for epoch in epochs] == lengths == lengths[:1] * shards
        assert all(batch for epoch in epochs for batch in epoch)
        assert sorted(indices(itertools.chain(*epochs))) == list(range(count))


@pytest.mark.parametrize("count, shards", [(17, 2), (25, 3), (11, 1)])
@pytest.mark.parametrize("pad", [False, True])
def test_dropping_epochs_repeat_no_sample(files, count, shards, pad):
    iterators = ranks(files[:count], shards, "DROP", random_shuffle=True, pad_last_batch=pad)
    for _ in range(6):
        seen = indices(itertools.chain(*iterators))
        assert len(set(seen)) == len(seen) == count // shards // 4 * 4 * shards


@pytest.mark.parametrize("policy", ["FILL", "DROP", "PARTIAL"])
@pytest.mark.parametrize("leave", ["break", "reset", "set_epoch"])
def test_leaving_an_epoch_at_any_step_starts_the_next(files, policy, leave):
    def create():
        return Rows(numbers(files[:14], random_shuffle=True, pad_last_batch=True), policy)

    unbroken = create()
    first, second, third = list(unbroken), list(unbroken), list(unbroken)
    assert first != second
    for steps in range(1, len(first) + 1):
        iterator = create()
        assert list(itertools.islice(iterator, steps)) == first[:steps]
        if leave == "reset":
            iterator.reset()
            iterator.reset()
        elif leave == "set_epoch":
            iterator.set_epoch(1)
        assert [list(iterator), list(iterator)] == [second, third]


def test_a_loop_goes_on_after_a_look_at_the_first_batch(files):
    iterator = Rows(numbers(files[:12]))
    assert indices([next(iterator), *iterator]) == list(range(12))


@pytest.mark.parametrize("pad", [False, True])
def test_an_epoch_depends_only_on_its_number(files, pad):
    def epochs(*numbers_of_epochs):
        pipe = numbers(files, random_shuffle=True, pad_last_batch=pad, num_shards=2, shard_id=1)
        iterator = Rows(pipe, auto_reset=True)
        return [iterator.set_epoch(epoch) or list(iterator) for epoch in numbers_of_epochs]

    in_order = epochs(0, 1, 2, 3)
    assert epochs(3, 1, 1, 0) == [in_order[i] for i in (3, 1, 1, 0)]
    assert len({tuple(indices(epoch)) for epoch in in_order}) == 4


@pytest.mark.parametrize("steps", [1, 3, 4])
def test_breaking_out_of_an_external_sources_epoch(steps):
    batches = [np.full(2, i) for i in range(4)]
    pipe = pipeline_def(lambda: fn.external_source(batches, cycle="raise"), batch_size=2)()
    iterator = Rows(pipe, reader_name=None)
    list(itertools.islice(iterator, steps))
    assert indices(iterator) == indices(iterator) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_source_that_cannot_start_again_is_read_to_the_epochs_end():
    counter = itertools.count()
    pipe = pipeline_def(lambda: fn.external_source(lambda: np.array([next(counter)])))(batch_size=1)
    iterator = Rows(pipe, reader_name=None, size=4)
    next(iterator)
    iterator.set_epoch(1)
    assert indices(iterator) == [4, 5, 6, 7]
    with pytest.raises(RuntimeError, match="cannot start again"):
        iterator.set_epoch(9)


def test_a_list_as_sampler(files):
    pipe = numbers(files, sampler=[5, 3, 3, 20, 1, 0])
    assert indices(rows(pipe.run()) for _ in range(3)) == [5, 3, 3, 20, 1, 0] * 2
    assert pipe.epoch_size("Reader") == 6
    iterator = Rows(numbers(files, sampler=np.array([5, 3, 3, 20, 1])), "PARTIAL")
    assert len(iterator) == 2
    assert indices(iterator) == indices(iterator) == [5, 3, 3, 20, 1]


def test_generators_as_samplers(files):
    endless = numbers(files, sampler=itertools.cycle([2, 1, 7]))
    assert indices(rows(endless.run()) for _ in range(3)) == [2, 1, 7] * 4
    assert indices(Rows(numbers(files, sampler=(i * i for i in range(5))))) == [0, 1, 4, 9, 16]


def test_pytorchs_samplers_give_their_own_orders(files):
    torch = pytest.importorskip("torch")
    data = torch.utils.data

    def samplers():
        generator = torch.Generator().manual_seed(3)
        yield data.WeightedRandomSampler(range(1, 26), 10, generator=generator)
        yield data.DistributedSampler(files, num_replicas=2, rank=1, seed=5)

    for ours, theirs in zip(samplers(), samplers(), strict=True):
        iterator = Rows(numbers(files, sampler=ours), "PARTIAL")
        for epoch in range(4):
            getattr(theirs, "set_epoch", int)(epoch)
            if epoch % 2:
                iterator.set_epoch(epoch)
            assert indices(iterator) == list(theirs)


def test_new_weights_count_from_set_epoch_on(files):
    torch = pytest.importorskip("torch")
    sampler = torch.utils.data.WeightedRandomSampler([1, 0, 0], 8)
    iterator = Rows(numbers(files, sampler=sampler))
    assert indices(iterator) == [0] * 8
    sampler.weights = torch.tensor([0.0, 0.0, 1.0])
    iterator.set_epoch(1)
    assert indices(iterator) == [2] * 8


def test_readers_that_share_a_sampler_stay_together(files):
    class Shuffled:
        random = np.random.default_rng(0)

        def __iter__(self):
            return iter(self.random.permutation(25))

    @pipeline_def(batch_size=5)
    def pairs(sampler):
        return [fn.readers.file(files=files, sampler=sampler)[i] for i in range(2)]

    pipe = pairs(Shuffled())
    assert all(content == label for _ in range(5) for content, label in rows(pipe.run()))


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"sampler": [0, 25]}, "index 25, but the dataset has 25"),
        ({"sampler": [-1]}, "index -1"),
        ({"sampler": [[0, 1]]}, "must give integers"),
        ({"sampler": [0.5]}, "must give integers"),
        ({"sampler": []}, "is empty"),
        ({"sampler": 3}, "must be an iterable"),
        ({"sampler": [0], "random_shuffle": True}, "random_shuffle"),
        ({"sampler": [0], "num_shards": 2}, "num_shards"),
    ],
)
def test_bad_samplers(files, keywords, words):
    with pytest.raises(RuntimeError, match=f'readers.file.*"sampler".*{words}'):
        numbers(files, on_error="skip", **keywords).run()


def test_epochs_that_are_made_ahead_equal_those_that_are_not(tmp_path, device):
    names = [tmp_path / str(i) for i in range(101)]
    for i, name in enumerate(names):
        name.write_bytes(bytes([i]))

    def batches(depth):
        @pipeline_def(batch_size=2, seed=3, prefetch_queue_depth=depth)
        def graph():
            data, _ = fn.readers.file(files=list(map(str, names)), random_shuffle=True)
            return data.gpu() if device == "gpu" else data, fn.random.uniform()

        pipe = graph()
        # Repeats, which are foreseen, and departures from them that come early, late or elsewhere.
        plan = [(0, 20), (1, 20), (2, 20), (3, 18), (4, 18), (5, 60), (6, 51), (7, 51), (2, 51)]
        for epoch, steps in [*plan, (3, 0), (3, 51), (4, 51)]:
            pipe.set_epoch(epoch)
            for _ in range(steps):
                yield [output.as_cpu().as_array().tolist() for output in pipe.run()]

    assert list(batches(4)) == list(batches(1))
