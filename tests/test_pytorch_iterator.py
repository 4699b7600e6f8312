"""The PyTorch iterators, whose epochs are compared with DALI's."""

import importlib
import itertools

import numpy as np
import pytest

import godali
from godali import fn, pipeline_def

torch = pytest.importorskip("torch")

from godali.plugin.pytorch import (  # noqa: E402
    DALIClassificationIterator,
    DALIGenericIterator,
    LastBatchPolicy,
)

POLICIES = ["FILL", "DROP", "PARTIAL"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for i in range(17):
        (folder / f"{i}.bin").write_bytes(bytes([i]))
    return [str(folder / f"{i}.bin") for i in range(17)]


def readers(module, files, batch_size, shards=1, **keywords):
    @module.pipeline_def(batch_size=batch_size, num_threads=1, device_id=None)
    def graph(shard):
        return tuple(
            module.fn.readers.file(
                files=files, name="Reader", shard_id=shard, num_shards=shards, **keywords
            )
        )

    return [graph(shard) for shard in range(shards)]


def epochs(module, pipes, policy, manual_reset=False, **keywords):
    plugin = importlib.import_module(f"{module.__name__}.plugin.pytorch")
    iterator = plugin.DALIClassificationIterator(
        pipes, last_batch_policy=plugin.LastBatchPolicy[policy], **keywords
    )
    seen = []
    for _ in range(5):
        seen.append((len(iterator), iterator.size) if iterator.size > 0 else None)
        seen.append([[one["label"].flatten().tolist() for one in step] for step in iterator])
        if manual_reset:
            iterator.reset()
    return seen


@pytest.mark.parametrize("stick", [False, True])
@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_readers_epochs_equal_dalis(dali, files, policy, pad, stick):
    sizes = [(12, 1, 4), (11, 1, 4), (17, 2, 4), (17, 3, 2), (10, 3, 3), (7, 2, 5), (3, 1, 8)]
    resets = itertools.cycle([{"auto_reset": True}, {"manual_reset": True}, {}])
    for (count, shards, batch_size), reset in zip(sizes, resets, strict=False):
        if policy == "DROP" and count // shards < batch_size:
            continue
        # Here DALI loses samples or gives empty batches: see test_epochs.py.
        if policy != "FILL" and shards > 1 and (not pad or count // shards % batch_size == 0):
            continue
        reader = {"pad_last_batch": pad, "stick_to_shard": stick}
        ours, theirs = (
            epochs(
                module,
                readers(module, files[:count], batch_size, shards, **reader),
                policy,
                reader_name="Reader",
                **reset,
            )
            for module in (godali, dali)
        )
        assert ours == theirs, (count, shards, batch_size)


@pytest.mark.filterwarnings("ignore:Please set `reader_name`")
@pytest.mark.parametrize("shards", [1, 2])
@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_epochs_of_a_given_size_equal_dalis(dali, files, policy, pad, shards):
    keywords = {"size": 17, "last_batch_padded": pad, "auto_reset": "yes"}
    ours, theirs = (
        epochs(module, readers(module, files, 3, shards, pad_last_batch=pad), policy, **keywords)
        for module in (godali, dali)
    )
    assert ours == theirs


@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.parametrize("reset", [{"auto_reset": True}, {"manual_reset": True}, {}])
def test_epochs_that_a_source_ends_equal_dalis(dali, reset, prepare):
    batches = [np.arange(size) + 10 * size for size in (3, 2, 1)]

    def run(module):
        @module.pipeline_def(batch_size=3, num_threads=1, device_id=None)
        def graph():
            return 0, module.fn.external_source(batches, cycle="raise")

        return epochs(module, graph(), "PARTIAL", prepare_first_batch=prepare, **reset)

    assert run(godali) == run(dali)


def test_a_failed_batch_keeps_its_place_in_the_epoch(files, tmp_path):
    missing = tmp_path / "missing.bin"
    missing.write_bytes(b"1")
    pipes = readers(godali, [str(missing), *files[1:8]], 2, shards=2, stick_to_shard=True)
    for pipe in pipes:
        pipe.build()
    missing.unlink()
    iterator = DALIClassificationIterator(pipes, reader_name="Reader")
    with pytest.raises(RuntimeError, match="missing.bin"):
        next(iterator)
    rest = [[one["label"].flatten().tolist() for one in step] for step in iterator]
    assert rest == [[[2, 3], [6, 7]]]


@pipeline_def(batch_size=4)
def counting(device):
    return fn.external_source(lambda i: np.full((4, 1024), i, np.float32), device=device)


def require_torch_on(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")


def test_kept_batches_are_never_overwritten_and_dropped_ones_are_reused(device):
    require_torch_on(device)
    pipe = counting(device)
    iterator = DALIGenericIterator(pipe, ["data"])
    kept = [next(iterator)[0]["data"] for _ in range(5)]
    addresses = {next(iterator)[0]["data"].data_ptr() for _ in range(100)}
    pipe.close()
    assert [tensor.unique().tolist() for tensor in kept] == [[i] for i in range(5)]
    assert kept[0].is_cuda == (device == "gpu")
    assert len(addresses) < 12


def test_a_slow_consumer_on_its_own_stream(gpu):
    require_torch_on("gpu")
    iterator, copies = DALIGenericIterator(counting("gpu"), ["data"]), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for (batch,) in itertools.islice(iterator, 12):
            torch.cuda._sleep(20_000_000)
            copies.append(batch["data"].clone())
    torch.cuda.synchronize()
    assert [copy.unique().tolist() for copy in copies] == [[i] for i in range(12)]


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"output_map": ["a"]}, "output_map"),
        ({"output_map": ["a", "a"]}, "output_map"),
        ({"size": 0}, "size"),
        ({"size": 3, "reader_name": "Reader"}, "size"),
        ({"reader_name": "Other"}, "Other"),
        ({"auto_reset": "maybe"}, "auto_reset"),
        ({"last_batch_policy": "DROP"}, "last_batch_policy"),
        ({"reader_name": "Reader", "last_batch_policy": LastBatchPolicy.DROP}, "no data"),
    ],
)
def test_bad_arguments(files, keywords, words):
    with pytest.raises(RuntimeError, match=words):
        DALIGenericIterator(readers(godali, files[:3], 4), **{"output_map": ["a", "b"]} | keywords)


def test_samples_of_different_shapes_name_their_output():
    pipe = pipeline_def(lambda: fn.external_source([[np.ones(1), np.ones(2)]]), batch_size=2)()
    with pytest.raises(RuntimeError, match='"ragged"'):
        next(DALIGenericIterator(pipe, ["ragged"]))
