"""fn.external_source and feed_input."""

import os
import threading

import numpy as np
import pytest

import godali
from godali import Pipeline, fn, pipeline_def, types

BATCHES = [np.full((size, 2), i) for i, size in enumerate([3, 1, 2])]


def by_number(iteration):
    if iteration >= 3:
        raise StopIteration
    return BATCHES[iteration]


def by_batch_info(info):
    return by_number(info.iteration) + 10 * info.epoch_idx


def by_sample(info):
    if info.idx_in_epoch >= 7:
        raise StopIteration
    return np.array([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])


def generate():
    yield from BATCHES


def pipeline(*arguments, module=godali, options=None, **keywords):
    @module.pipeline_def(batch_size=3, num_threads=1, device_id=None, **(options or {}))
    def graph():
        outputs = module.fn.external_source(*arguments, **keywords)
        return tuple(outputs) if isinstance(outputs, list) else outputs

    return graph()


def history(pipe, runs=10):
    """What each run gives, with a reset after each end."""
    seen = []
    for _ in range(runs):
        try:
            seen.append([[np.array(s).tolist() for s in output.as_cpu()] for output in pipe.run()])
        except StopIteration:
            seen.append("end")
            pipe.reset()
    return seen


SOURCES = {
    "number": (by_number, {}),
    "batch info": (by_batch_info, {"batch_info": True}),
    "samples": (by_sample, {"batch": False}),
    "list": (BATCHES, {}),
    "quiet": (BATCHES, {"cycle": "quiet"}),
    "raise": (BATCHES, {"cycle": "raise"}),
    "generator": (generate, {"cycle": "raise"}),
    "iterated samples": (list(np.arange(8).reshape(8, 1)), {"batch": False, "cycle": True}),
    "no argument": (lambda: [np.ones(1), np.ones(2)], {}),
    "two batches": (lambda i: (by_number(i), -by_number(i)), {"num_outputs": 2}),
    "two samples": (lambda i: (by_sample(i), -by_sample(i)), {"num_outputs": 2, "batch": False}),
}


@pytest.mark.parametrize("depth", [1, 2, 4])
@pytest.mark.parametrize("kind", SOURCES)
def test_sources_behave_as_in_dali(dali, kind, depth):
    source, keywords = SOURCES[kind]
    options = {"prefetch_queue_depth": depth}
    ours, theirs = (pipeline(source, module=m, options=options, **keywords) for m in (godali, dali))
    assert history(ours) == history(theirs)


@pytest.mark.parametrize("kind", ["number", "batch info", "samples", "raise", "two samples"])
def test_workers_give_what_the_caller_would(kind):
    source, keywords = SOURCES[kind]
    options = {"py_num_workers": 2}
    parallel = pipeline(source, options=options, parallel=True, prefetch_queue_depth=2, **keywords)
    assert history(parallel) == history(pipeline(source, **keywords))


def test_spawned_workers():
    options = {"py_start_method": "spawn"}
    parallel = pipeline(by_sample, options=options, parallel=True, batch=False)
    assert history(parallel) == history(pipeline(by_sample, batch=False))
    with pytest.raises(ValueError, match="py_callback_pickler"):
        pipeline(lambda i: i, options=options, parallel=True).build()


def test_workers_are_processes_that_close_ends():
    options = {"py_num_workers": 3}
    pipe = pipeline(lambda _: np.array(os.getpid()), options=options, parallel=True, batch=False)
    workers = set(pipe.run()[0].as_array().tolist()) - {os.getpid()}
    assert len(workers) == 3
    pipe.close()
    assert not any(os.path.exists(f"/proc/{pid}") for pid in workers)


def test_a_workers_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError) as caught:
        pipeline(lambda i: 1 // 0, parallel=True).run()
    assert "test_external_source.py" in caught.value.__notes__[0]
    with pytest.raises(RuntimeError, match="died"):
        pipeline(lambda i: os._exit(1), parallel=True).run()


def test_the_source_is_called_on_the_callers_thread_ahead_of_use():
    calls = []
    pipe = pipeline(
        lambda: calls.append(threading.get_ident()) or BATCHES[0],
        options={"prefetch_queue_depth": 3},
    )
    pipe.run()
    assert calls == [threading.get_ident()] * 3


def test_no_batch_is_lost_to_an_exception_of_the_source():
    failures = [KeyError("once")]

    def source(iteration):
        if iteration == 1 and failures:
            raise failures.pop()
        return by_number(iteration)

    pipe = pipeline(source)
    with pytest.raises(KeyError, match="once"):
        pipe.run()
    assert history(pipe) == history(pipeline(by_number))


def test_data_is_copied_before_the_next_call(device):
    buffer = np.zeros((3, 1))

    def source(iteration):
        buffer[:] = iteration
        return buffer

    assert history(pipeline(source, device=device), 3) == [[[[i]] * 3] for i in range(3)]


def test_strided_and_foreign_arrays(device):
    torch = pytest.importorskip("torch")
    data = np.arange(24, dtype=np.float32).reshape(4, 2, 3).T
    upstream = pipeline([data], device=device).run()[0]
    forms = [data, data.astype(">f4"), torch.from_numpy(data), list(torch.from_numpy(data))]
    forms += [upstream, list(upstream)]
    assert history(pipeline(forms, device=device), 6) == [[data.tolist()]] * 6


def test_feed_input(device):
    pipe = pipeline(name="data", device=device)
    pipe.feed_input("data", BATCHES[0], layout="X")
    assert pipe.run()[0].layout() == "X"
    with pytest.raises(RuntimeError, match="no data was fed"):
        pipe.run()
    assert pipe.run(data=BATCHES[2])[0].as_cpu().as_array().tolist() == BATCHES[2].tolist()
    with pytest.raises(ValueError, match="other"):
        pipe.feed_input("other", BATCHES[0])
    with pytest.raises(ValueError, match="source"):
        pipeline(BATCHES, name="data").feed_input("data", BATCHES[0])


def test_iter_setup_feeds_a_node():
    class Fed(Pipeline):
        batches = iter(BATCHES)

        def define_graph(self):
            self.node = fn.external_source()
            return self.node

        def iter_setup(self):
            self.feed_input(self.node, next(self.batches))

    assert history(Fed(3), 4) == [[batch.tolist()] for batch in BATCHES] + ["end"]


def test_repeat_last():
    pipe = pipeline(name="data", repeat_last=True)
    for batch in BATCHES:
        pipe.feed_input("data", batch)
        assert history(pipe, 2) == [[batch.tolist()]] * 2


def test_blocking_waits_for_another_thread():
    pipe = pipeline(name="data", blocking=True)
    feeder = threading.Timer(0.2, pipe.feed_input, ("data", BATCHES[1]))
    feeder.start()
    assert history(pipe, 1) == [[BATCHES[1].tolist()]]
    feeder.join()


@pytest.mark.parametrize(
    "data, keywords, words",
    [
        (BATCHES[0], {"dtype": types.FLOAT}, "dtype"),
        (BATCHES[0], {"ndim": 2}, "ndim"),
        (BATCHES[0], {"layout": "HW"}, "layout"),
        (BATCHES[0], {"num_outputs": 2}, "num_outputs"),
        (np.zeros((4, 1)), {}, "batch_size is 3"),
        ([np.zeros(1), np.zeros((1, 1))], {}, "sample 1"),
        (np.array(["text"]), {}, "numbers"),
        (None, {}, "numbers"),
        (1.5, {}, "scalar"),
        ([], {}, "empty"),
    ],
)
def test_bad_data_names_the_source(data, keywords, words):
    with pytest.raises(RuntimeError, match=rf"external_source \(.*test_external_source.*{words}"):
        pipeline(lambda: data, **keywords).run()


def test_sources_that_were_fed_unequally_never_give_a_batch():
    pairs = [(BATCHES[0], np.zeros((4, 1))), (BATCHES[1], BATCHES[1])]
    pipe = pipeline(pairs, num_outputs=2)
    with pytest.raises(RuntimeError, match="batch_size"):
        pipe.run()
    with pytest.raises(RuntimeError, match="out of step"):
        pipe.run()


def test_a_failure_between_two_iterables_never_pairs_their_batches_wrongly():
    @pipeline_def(batch_size=3)
    def graph():
        return fn.external_source(BATCHES), fn.external_source(lambda: 1 // 0)

    pipe = graph()
    with pytest.raises(ZeroDivisionError):
        pipe.run()
    with pytest.raises(RuntimeError, match="out of step"):
        pipe.run()


@pytest.mark.parametrize(
    "keywords, name",
    [
        ({"source": 5}, "source"),
        ({"source": lambda a, b: a}, "source"),
        ({"source": by_number, "cycle": True}, "cycle"),
        ({"source": generate(), "cycle": True}, "cycle"),
        ({"source": BATCHES, "cycle": "always"}, "cycle"),
        ({"source": BATCHES, "repeat_last": True}, "repeat_last"),
        ({"source": BATCHES, "prefetch_queue_depth": 2}, "prefetch_queue_depth"),
        ({"source": BATCHES, "parallel": True, "batch": False}, "batch"),
        ({"num_outputs": 2, "name": "a"}, "name"),
        ({"layout": "HW", "ndim": 3}, "ndim"),
        ({"colour": 1}, "colour"),
    ],
)
def test_bad_arguments(keywords, name):
    with pytest.raises(ValueError, match=f'external_source: argument "{name}"'):
        fn.external_source(**keywords)


@pytest.mark.parametrize("explicit", [False, True])
def test_gpu_data_is_read_after_the_work_that_makes_it(gpu, explicit):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    pipe = pipeline_def(lambda: fn.external_source(name="data", device="gpu"), batch_size=3)()
    stream, data = torch.cuda.Stream(), torch.zeros(3, 1000, device="cuda")
    torch.cuda.synchronize()
    for i in range(1, 4):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50_000_000)
            data.fill_(i)
            if not explicit:
                pipe.feed_input("data", data)
        if explicit:
            pipe.feed_input("data", list(data), cuda_stream=stream)
        assert (pipe.run()[0].as_cpu().as_array() == i).all()
    with pytest.raises(ValueError, match="contiguous"):
        pipe.feed_input("data", data[:, ::2])
