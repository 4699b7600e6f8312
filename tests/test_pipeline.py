"""Defining, building and running pipelines."""

import inspect
import json
import warnings

import numpy as np
import pytest

import godali
from godali import Pipeline, backend, fn, pipeline_def, types

IMAGES = np.random.default_rng(0).integers(0, 256, (4, 24, 32, 3), np.uint8)


def images(device="cpu"):
    return fn.external_source(lambda: IMAGES, layout="HWC", device=device)


def arrays(outputs):
    return [output.as_cpu().as_array() for output in outputs]


@pytest.fixture
def no_gpu():
    if backend.gpu_count():
        pytest.skip("there is a GPU")


def test_three_ways_to_define_a_graph_agree():
    def graph():
        return fn.random.uniform(shape=[3]), images()

    class Subclass(Pipeline):
        def define_graph(self):
            assert Pipeline.current() is self
            return list(graph())

    scoped = Pipeline(4, seed=7)
    with scoped:
        scoped.set_outputs(*graph())
    pipes = [scoped, Subclass(4, seed=7), pipeline_def(seed=7)(graph)(batch_size=4)]
    first, *others = [arrays(pipe.run()) for pipe in pipes]
    np.testing.assert_array_equal(first[1], IMAGES)
    np.testing.assert_equal(others, [first, first])
    assert Pipeline.current() is None


def test_keywords_go_to_the_function_that_names_them():
    @pipeline_def(batch_size=2, num_threads=3, seed=1)
    def graph(value, seed):
        return value, seed

    pipe = graph(5, seed=6, batch_size=3)
    assert [array.tolist() for array in arrays(pipe.run())] == [[5] * 3, [6] * 3]
    assert (pipe.max_batch_size, pipe.num_threads, pipe.seed, pipe.num_outputs) == (3, 3, 1, 2)


def test_signatures_start_as_dalis_do(dali):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    for ours, theirs in [
        (Pipeline, dali.Pipeline),
        (Pipeline.feed_input, dali.Pipeline.feed_input),
        (Pipeline.run, dali.Pipeline.run),
        (fn.external_source, dali.fn.external_source),
        (pipeline_def, dali.pipeline_def),
        (types.Constant, dali.types.Constant),
    ]:
        assert parameters(ours)[: len(parameters(theirs))] == parameters(theirs)


def test_enumerations_have_dalis_numbers(dali):
    for enum in (types.DALIDataType, types.DALIImageType, types.DALIInterpType):
        for member in set(enum) - {types.BFLOAT16}:
            assert getattr(types, member.name) is member
            assert getattr(dali.types, member.name).value == member.value


def test_generated_functions_have_signatures_and_documents():
    parameters = inspect.signature(fn.random.coin_flip).parameters
    assert parameters["probability"].default == 0.5
    assert parameters["probability"].kind is inspect.Parameter.KEYWORD_ONLY
    assert "probability:" in fn.random.coin_flip.__doc__


def test_constants_equal_dalis(dali):
    def outputs(module):
        constant, kinds = module.types.Constant, module.types

        @module.pipeline_def(batch_size=2, num_threads=1, device_id=None)
        def graph():
            return (
                1,
                2.5,
                True,
                [1, 2],
                np.array([[1.5], [-2]]),
                np.arange(6, dtype=np.uint8).reshape(1, 2, 3),
                constant(3, kinds.INT16),
                constant(7, shape=[2, 2], layout="HW"),
                constant([-5, 300], kinds.UINT8),
                constant([0.4, 1.6, -1.6], kinds.INT8),
            )

        return [(o.as_array().dtype, o.layout(), o.as_array().tolist()) for o in graph().run()]

    assert outputs(godali) == outputs(dali)


def test_half_precision_constants_round_as_numpy_and_pytorch_do():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    values = np.ldexp(rng.uniform(-1, 1, 2000), rng.integers(-28, 18, 2000)).astype(np.float32)
    values[:6] = [0, -0.0, np.inf, 65519, 65520, 2049]
    graph = pipeline_def(lambda dtype: types.Constant(values, dtype), batch_size=1)
    for ours, theirs in [(types.FLOAT16, torch.float16), (types.BFLOAT16, torch.bfloat16)]:
        actual = torch.from_dlpack(graph(ours).run()[0][0])
        assert torch.equal(
            actual.view(torch.int16), torch.tensor(values).to(theirs).view(torch.int16)
        )


def test_sets_of_inputs_share_their_random_draws(device):
    @pipeline_def(batch_size=4, seed=3)
    def graph():
        return fn.random_resized_crop([images(device), images(device)], size=8)

    first, second = arrays(graph().run())
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first, arrays(graph().run())[0])


def test_nodes_move_between_devices(gpu):
    @pipeline_def(batch_size=4)
    def graph():
        moved = images().gpu()
        assert (moved.device, moved.cpu().device) == ("gpu", "cpu")
        return moved, moved.cpu()

    pipe = graph()
    outputs = pipe.run()
    assert [type(output) for output in outputs] == [backend.TensorListGPU, backend.TensorListCPU]
    np.testing.assert_equal(arrays(outputs), [IMAGES, IMAGES])
    assert pipe.device_id == outputs[0].device_id() == 0


def test_a_preserved_node_runs():
    calls = []

    @pipeline_def(batch_size=4, prefetch_queue_depth=1)
    def graph():
        fn.external_source(lambda: calls.append("unused") or IMAGES)
        fn.external_source(lambda: calls.append("preserved") or IMAGES, preserve=True)
        return 1

    graph().run()
    assert calls == ["preserved"]


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: fn.resize(images(), sise=3), ["resize", "sise"]),
        (lambda: fn.resize(images(), resize_x="wide"), ["resize", "resize_x"]),
        (lambda: fn.resize(images(), size={"x": 1}), ["resize", "size"]),
        (lambda: fn.resize(images(), size=[1, "a"]), ["resize", "size"]),
        (lambda: fn.resize(images(), size=3, device="tpu"), ["resize", "device"]),
        (lambda: fn.resize("photo.jpg", size=3), ["resize", "input 0"]),
        (lambda: fn.resize(size=3), ["resize", "required"]),
        (lambda: fn.random.uniform(seed=2**70), ["random.uniform", "seed"]),
        (lambda: fn.readers.file(file_root="a\0b"), ["readers.file", "file_root"]),
        (lambda: Pipeline(), ["batch_size"]),
        (lambda: Pipeline(1, num_threads=0), ["num_threads"]),
        (lambda: Pipeline(1, memory_limit="1GB"), ["memory_limit"]),
        (lambda: Pipeline(1).set_outputs("text"), ["output 0"]),
    ],
)
def test_a_bad_argument_fails_at_the_call(call, words):
    with pytest.raises(godali.ArgumentError) as caught:
        call()
    assert all(word in str(caught.value) for word in words)
    assert all(isinstance(caught.value, kind) for kind in (RuntimeError, ValueError, TypeError))


def test_a_late_error_names_the_users_line(tmp_path):
    line = inspect.currentframe().f_lineno + 1
    pipe = pipeline_def(lambda: fn.readers.file(file_root=tmp_path / "none"), batch_size=1)()
    with pytest.raises(RuntimeError, match=rf"readers.file \(.*test_pipeline.py:{line}\)"):
        pipe.build()


def test_a_node_has_no_truth_value():
    with pytest.raises(TypeError, match="truth value"):
        bool(images())


def test_declared_outputs_are_checked():
    graph = pipeline_def(lambda: (images(), 1), batch_size=4)
    pipe = graph(output_dtype=[types.UINT8, None], output_ndim=[3, 0], output_layout=["HWC", None])
    assert len(pipe.run()) == 2
    assert (pipe.output_dtype(), pipe.output_ndim()) == ([types.UINT8, None], [3, 0])
    for name, wrong in [
        ("output_dtype", types.UINT8),
        ("output_ndim", 3),
        ("output_layout", "CHW"),
    ]:
        with pytest.raises(RuntimeError, match=name):
            graph(**{name: wrong}).run()


def test_scheduled_runs_come_in_order():
    pipe = pipeline_def(lambda: fn.external_source(lambda i: np.full(1, i)), batch_size=1)()
    seen = []
    for _ in range(3):
        pipe.schedule_run()
        seen.append(pipe.share_outputs()[0].at(0))
        pipe.release_outputs()
    assert not pipe.empty()
    seen.append(pipe.outputs()[0].at(0))
    assert seen == [0, 1, 2, 3] and pipe.empty()


def test_without_a_gpu_everything_runs_on_the_cpu_with_one_warning(no_gpu):
    pipe = pipeline_def(lambda: (fn.resize(images("gpu"), size=4), images().gpu()), batch_size=4)()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        outputs = pipe.run() + pipe.run()
    assert [(w.filename, "runs on the CPU" in str(w.message)) for w in caught] == [(__file__, True)]
    assert {type(output) for output in outputs} == {backend.TensorListCPU}
    assert pipe.device_id is None


def test_a_device_that_does_not_exist_is_an_error():
    missing = backend.gpu_count()
    with pytest.raises(RuntimeError, match=f"device_id {missing} does not exist"):
        pipeline_def(images, batch_size=4, device_id=missing)().build()


def test_cpu_only_refuses_the_gpu():
    graph = pipeline_def(images, batch_size=4, device_id=types.CPU_ONLY_DEVICE_ID)
    np.testing.assert_array_equal(graph("cpu").run()[0].as_array(), IMAGES)
    with pytest.raises(ValueError, match="CPU_ONLY_DEVICE_ID"):
        graph("gpu").build()


@pipeline_def(batch_size=4)
def enlarged(device):
    return fn.crop_mirror_normalize(fn.resize(images(device), size=[256, 256]))


ENLARGED_BYTES = 4 * 256 * 256 * 3 * 4


def memory(pipe, device):
    return pipe.stats()["memory"]["gpu" if device == "gpu" else "host"]


def test_explain_stats_and_trace(device, tmp_path):
    fused, unfused = enlarged(device), enlarged(device, fuse=False)
    assert device in fused.explain()
    assert len(fused.explain().splitlines()) < len(unfused.explain().splitlines())
    for _ in range(3):
        np.testing.assert_equal(arrays(fused.run()), arrays(unfused.run()))
    stats = fused.stats()
    assert (stats["batches"], stats["samples"]) == (3, 12)
    assert stats["bottleneck"] in {"consumer", *stats["stages"]}
    fused.trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any("resize" in event["name"] for event in events)


def test_memory_limit_is_a_hard_cap(device):
    limit = int(2.5 * ENLARGED_BYTES)
    pipe = enlarged(device, memory_limit=limit)
    for _ in range(10):
        pipe.run()
    assert ENLARGED_BYTES <= memory(pipe, device)["peak"] <= limit
    with pytest.raises(RuntimeError, match="memory_limit"):
        enlarged(device, memory_limit=ENLARGED_BYTES // 2).run()


def test_close_frees_all_but_the_batches_that_are_kept(device):
    pipe = enlarged(device)
    (kept,) = pipe.run()
    expected = kept.as_cpu().as_array().copy()
    pipe.close()
    pipe.close()
    with pytest.raises(RuntimeError, match="closed"):
        pipe.run()
    np.testing.assert_array_equal(kept.as_cpu().as_array(), expected)
    assert ENLARGED_BYTES <= memory(pipe, device)["reserved"] <= 2 * ENLARGED_BYTES
    del kept
    assert all(kind["reserved"] == 0 for kind in pipe.stats()["memory"].values())
