"""Pipelines: a graph of operators, and the means to run it."""

from __future__ import annotations

import enum
import functools
import inspect
import json
import os
import random
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, overload

from godali import _graph, _settings, _stored, types
from godali import _library as abi
from godali._conditionals.functions import converted, do_not_convert
from godali._errors import ArgumentError, BadSample, GodaliError, bad_argument, warn
from godali._executor import Executor
from godali._external_source import Inlet, prepare_feed
from godali._memory import raw_stream
from godali._sampler import Sampler
from godali._supply import Supply
from godali._workers import WorkerOptions
from godali.data_node import DataNode
from godali.tensors import TensorListCPU, TensorListGPU

__all__ = [
    "DataNode",
    "OperatorConcurrency",
    "Pipeline",
    "StreamPolicy",
    "do_not_convert",
    "pipeline_def",
]

_Outputs = tuple[TensorListCPU | TensorListGPU, ...]
_IteratorState = Callable[["Pipeline"], tuple[dict[str, Any], int]]

StreamPolicy = enum.Enum("StreamPolicy", "UNSPECIFIED SINGLE PER_BACKEND PER_OPERATOR")
OperatorConcurrency = enum.Enum("OperatorConcurrency", "UNSPECIFIED NONE BACKEND FULL")


class Pipeline:
    """A graph of operators that makes batches, in order, ahead of their use.

    Define the graph with `pipeline_def`, with `set_outputs`, or by overriding `define_graph`.

    Args:
        batch_size: The samples in a batch. External sources may give fewer.
        num_threads: The most threads that work at once. By default the CPU quota decides.
        device_id: The GPU. By default a graph that asks for one gets the current one, or runs on
            the CPU with a warning if there is none.
        seed: Fixes all random numbers. By default each pipeline gets another.
        exec_pipelined: False means a `prefetch_queue_depth` of 1.
        prefetch_queue_depth: How many batches to work ahead. Of a dict with "cpu_size" and
            "gpu_size", the larger counts.
        py_num_workers: The processes for each parallel external source; with 0 there are none.
        py_start_method: How they start: "fork" or "spawn".
        py_callback_pickler: What sends a source to spawned workers: a module such as cloudpickle,
            or a tuple of one and the options for its `dumps` and its `loads`.
        output_dtype: The type that the outputs must have, or a list with one or None for each.
        output_ndim: The same for the dimensions of their samples.
        output_layout: The same for their layouts.
        fuse: False turns the graph passes off, which changes no result.
        memory_limit: A cap on the bytes of GPU memory, or of host memory without a GPU, that
            includes the batches that the program keeps.
        checkpoint: Where to go on from: what `checkpoint()` has returned. It needs no
            `enable_checkpointing`.
        on_error: What becomes of a batch with a bad sample: "raise", "skip", which shortens the
            batch, or "substitute", which takes another sample. `errors` lists the bad ones.
        max_errors: The most bad samples to pass over. After that, a batch with a new one raises.

    The other arguments only tune DALI's internals, and have no effect.
    """

    def __init__(
        self,
        batch_size: int | None = None,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        exec_pipelined: bool = True,
        prefetch_queue_depth: int | Mapping[str, int] = 2,
        exec_async: bool = True,
        bytes_per_sample: int = 0,
        set_affinity: bool = False,
        max_streams: int | None = None,
        default_cuda_stream_priority: int | None = None,
        *,
        enable_memory_stats: bool = False,
        enable_checkpointing: bool = False,
        checkpoint: bytes | str | None = None,
        py_num_workers: int = 1,
        py_start_method: str = "fork",
        py_callback_pickler: Any = None,
        output_dtype: Any = None,
        output_ndim: Any = None,
        output_layout: Any = None,
        exec_dynamic: bool | None = None,
        experimental_exec_dynamic: bool | None = None,
        stream_policy: StreamPolicy | None = None,
        concurrency: OperatorConcurrency | None = None,
        fuse: bool = True,
        memory_limit: int | None = None,
        on_error: Literal["raise", "skip", "substitute"] = "raise",
        max_errors: int | None = None,
    ) -> None:
        if py_start_method not in ("fork", "spawn"):
            problem = f'must be "fork" or "spawn", not {py_start_method!r}'
            raise _settings.bad("py_start_method", problem)
        self._cpu_only = device_id == types.CPU_ONLY_DEVICE_ID
        self._settings = _settings.Settings(
            _settings.integer("batch_size", batch_size, 1, 2**24),
            _settings.optional("num_threads", num_threads, 1, 2**12),
            _settings.optional("device_id", None if self._cpu_only else device_id, 0, 2**31 - 1),
            _settings.optional("seed", seed, -(2**63), 2**63 - 1),
            _settings.queue_sizes(prefetch_queue_depth if exec_pipelined else 1),
            bool(fuse),
            _settings.optional("memory_limit", memory_limit, 1, 2**62),
            on_error,
            _settings.optional("max_errors", max_errors, 0, 2**62),
        )
        workers = _settings.integer("py_num_workers", py_num_workers, 0, 2**12)
        self._worker_options = WorkerOptions(workers, py_start_method, py_callback_pickler)
        self._declared = {"dtype": output_dtype, "ndim": output_ndim, "layout": output_layout}
        self._tuning: dict[str, Any] = {
            "exec_pipelined": exec_pipelined,
            "exec_async": exec_async,
            "exec_separated": isinstance(prefetch_queue_depth, Mapping),
            "set_affinity": set_affinity,
            "max_streams": max_streams,
            "default_cuda_stream_priority": default_cuda_stream_priority,
            "enable_memory_stats": enable_memory_stats,
            "stream_policy": stream_policy,
            "concurrency": concurrency,
        }
        self._shared_seeds = random.Random(self._settings.seed)

        self._graph_outputs: list[DataNode] | None = None
        self._graph_sinks: list[DataNode] = []
        # The side of a per-sample condition that new operators run on.
        self._branch: DataNode | None = None
        self._sampler_nodes: dict[tuple[int, bool], tuple[DataNode, Sampler]] = {}
        self._expected: list[tuple[int, str, Any]] = []
        self._sources: Supply | None = None
        self._executor: Executor | None = None
        self._building = threading.RLock()
        self._unusable: str | None = None

        # The batches that are scheduled and not handed out.
        self._scheduled = 0
        self._primed = self._restored = False
        self._checkpoint = None if checkpoint is None else _settings.checkpoint(checkpoint)
        # An iterator tells its state and how many batches it holds, for checkpoints. After a jump,
        # it finds the state to go on from in _moved.
        self._ask_iterator: weakref.WeakMethod[_IteratorState] | None = None
        self._moved: dict[str, Any] | None = None

    # Defining the graph.

    @staticmethod
    def current() -> Pipeline | None:
        """Returns the pipeline whose graph this thread is defining."""
        return _graph.scope.pipelines[-1]

    @staticmethod
    def push_current(pipeline: Pipeline | None) -> Pipeline | None:
        """Makes a pipeline the current one, and returns the one that was."""
        _graph.scope.pipelines.append(pipeline)
        return _graph.scope.pipelines[-2]

    @staticmethod
    def pop_current() -> None:
        if len(_graph.scope.pipelines) == 1:
            raise GodaliError("no pipeline was made the current one")
        _graph.scope.pipelines.pop()

    def __enter__(self) -> Pipeline:
        Pipeline.push_current(self)
        return self

    def __exit__(self, *exception: object) -> None:
        Pipeline.pop_current()

    def set_outputs(self, *output_data_nodes: Any) -> None:
        """Sets the outputs: nodes, or numbers and arrays that every sample gets."""
        self._require_open_graph()
        self._graph_outputs = [
            _graph.as_node(output, f"Pipeline: output {i}")
            for i, output in enumerate(output_data_nodes)
        ]

    def add_sink(self, edge: DataNode) -> None:
        """Makes a node run even if no output needs it."""
        self._require_open_graph()
        self._graph_sinks.append(_graph.as_node(edge, "Pipeline: a sink"))

    def define_graph(self) -> Any:
        """Returns the outputs, in a subclass that defines its graph this way."""
        raise NotImplementedError("the pipeline has no graph: call set_outputs first")

    def iter_setup(self) -> None:
        """Is called for each batch, so that a subclass can call `feed_input`."""

    def start_py_workers(self) -> None:
        """Completes the graph and starts the workers of parallel sources, as `build` does."""
        with self._building:
            if self._sources is not None:
                return
            self._complete_graph(self.define_graph)
            self._sources = Supply(self._nodes(), self._settings.batch_size, self._worker_options)

    def build(self) -> None:
        """Checks the graph, lists datasets and opens the GPU. Other methods call it as needed."""
        self._built()

    # Running.

    def run(self, cuda_stream: Any = None, /, **pipeline_inputs: Any) -> _Outputs:
        """Returns the next batch of each output. Keywords feed the external sources of that name.

        A batch is never overwritten while it is kept. If one raises, as one with a bad sample does
        by default, the next call returns the next batch. StopIteration means that an external
        source has ended.
        """
        for name, data in pipeline_inputs.items():
            self.feed_input(name, data)
        self.schedule_run()
        return self.outputs(cuda_stream)

    def schedule_run(self) -> None:
        """Starts one more batch, or at first `prefetch_queue_depth` of them, without waiting."""
        self._usable().prefetch()
        wanted = self._scheduled + 1 if self._primed else max(self._settings.queue_sizes)
        while self._scheduled < wanted and not self._supplied().ended:
            self._supply()
        self._primed = True

    def outputs(self, cuda_stream: Any = None) -> _Outputs:
        """Waits for the next scheduled batch.

        `cuda_stream` is the stream of a consumer that takes pointers or the CUDA array interface,
        if that is not a stream that the default one is ordered with.
        """
        executor = self._usable()
        stream = None if cuda_stream is None else raw_stream(cuda_stream)
        if self._scheduled == 0:
            raise StopIteration
        try:
            outputs = executor.run(stream)
        except GodaliError:
            self._scheduled -= 1
            raise
        self._scheduled -= 1
        if self._expected:
            self._check(outputs)
        return outputs

    def share_outputs(self, cuda_stream: Any = None) -> _Outputs:
        """Is the same as `outputs`."""
        return self.outputs(cuda_stream)

    def release_outputs(self) -> None:
        """Has nothing to do: a batch is released when the last reference to it goes."""

    def feed_input(
        self,
        data_node: DataNode | str,
        data: Any,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
    ) -> None:
        """Queues a copy of a batch for an external source that has no `source`."""
        executor = self._usable()
        node, inlet = self._inlet(data_node)
        if inlet.callback:
            raise bad_argument("feed_input", "data_node", 'names a node that has a "source"')
        feed = prepare_feed(node, inlet, data, layout, cuda_stream, self.device_id)
        if errors := executor.feed([feed]):
            raise errors[0]

    def input_feed_count(self, input_name: str) -> int:
        """Returns how many batches to feed before the first run, so that it can work ahead."""
        self._inlet(input_name)
        return max(self._settings.queue_sizes)

    def reset(self) -> None:
        """Starts the next epoch of the external sources, if one of them has ended."""
        if self._sources and self._sources.ended:
            self._sources.next_epoch()
            self._primed = False

    def set_epoch(self, epoch: int) -> None:
        """Makes the next batch the first of an epoch, in readers, samplers and external sources."""
        epoch = _settings.integer("epoch", epoch, 0, 2**31 - 1)
        executor, sources = self._usable(), self._supplied()
        if not sources.restartable:
            raise GodaliError(
                "set_epoch would lose batches that were fed ahead: an external source or a sampler "
                "cannot start again"
            )
        executor.set_epoch(epoch)
        sources.set_epoch(epoch)
        self._note_move({"epoch": epoch})

    def empty(self) -> bool:
        """Returns whether every scheduled batch has been handed out."""
        return self._scheduled == 0

    def close(self) -> None:
        """Stops the work and frees all memory but that of the batches that are still kept."""
        self._unusable = "the pipeline is closed"
        if self._sources:
            self._sources.close()
        if self._executor:
            self._executor.close()

    # Resuming.

    def state_dict(self) -> dict[str, Any]:
        """Returns the place after the batches that were handed out, as plain numbers and text."""
        executor, ask = self._built(), self._ask_iterator and self._ask_iterator()
        iterator, held = ask(self) if ask and self._moved is None else (self._moved or {}, 0)
        state: dict[str, Any] = json.loads(executor.checkpoint(held))
        for reader in state["readers"]:
            reader["holds_back"] = iterator.get("layout", {}).get("last_batch_policy") == "PARTIAL"
        sources = self._supplied().state(self._scheduled + held)
        return state | {"sources": sources, "iterator": iterator}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from a state of the same graph and datasets, on any number of shards."""
        self._restore(self._usable(), state_dict)

    def checkpoint(self, filename: str | os.PathLike[str] | None = None) -> bytes:
        """Returns `state_dict()` as bytes for the `checkpoint` argument, and may write a file."""
        checkpoint = json.dumps(self.state_dict()).encode()
        if filename is not None:
            Path(filename).write_bytes(checkpoint)
        return checkpoint

    # Storing the graph.

    def serialize(
        self,
        define_graph: Callable[[], Any] | None = None,
        filename: str | os.PathLike[str] | None = None,
    ) -> bytes:
        """Returns the graph and the settings as bytes, and may write a file. It holds no code."""
        if define_graph and self._graph_outputs:
            raise bad_argument("serialize", "define_graph", "is for a pipeline without outputs")
        self._complete_graph(define_graph or self.define_graph)
        stored = _stored.write(self)
        if filename is not None:
            Path(filename).write_bytes(stored)
        return stored

    @classmethod
    def deserialize(
        cls,
        serialized_pipeline: bytes | str | None = None,
        filename: str | os.PathLike[str] | None = None,
        **kwargs: Any,
    ) -> Pipeline:
        """Returns a pipeline from `serialize`, built. Keywords replace its stored arguments."""
        if (serialized_pipeline is None) == (filename is None):
            raise bad_argument(
                "deserialize", "filename", 'or "serialized_pipeline" is required, not both'
            )
        stored = serialized_pipeline if filename is None else Path(filename).read_bytes()
        pipeline = _stored.read(stored, lambda settings: cls(**settings | kwargs))
        pipeline.build()
        return pipeline

    def deserialize_and_build(self, serialized_pipeline: bytes | str) -> None:
        """Gives this pipeline, which keeps its own arguments, the graph from `serialize`."""
        _stored.read(serialized_pipeline, lambda _: self).build()

    # Looking inside.

    @property
    def errors(self) -> list[BadSample]:
        """The bad samples of the batches that were handed out, each once."""
        report = self._executor.report(abi.REPORT_ERRORS) if self._executor else "[]"
        return [BadSample(**fields) for fields in json.loads(report)]

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """Returns a reader's epoch size and shard, or without a name those of all, by name."""
        readers: dict[str, Any] = json.loads(self._built().report(abi.REPORT_READERS))
        if name is not None and name not in readers:
            raise ArgumentError(f"the pipeline has no reader named {name!r}, only {list(readers)}")
        for reader, meta in readers.items():
            if sampler := self._supplied().sampler_of(reader):
                meta["epoch_size"] = meta["epoch_size_padded"] = sampler.length
        return readers if name is None else dict(readers[name])

    @overload
    def epoch_size(self, name: str) -> int: ...
    @overload
    def epoch_size(self, name: None = None) -> dict[str, int]: ...
    def epoch_size(self, name: str | None = None) -> int | dict[str, int]:
        """Returns a reader's samples with their padding, or without a name those of all."""
        if name is None:
            return {name: meta["epoch_size_padded"] for name, meta in self.reader_meta().items()}
        return int(self.reader_meta(name)["epoch_size_padded"])

    def output_dtype(self) -> list[types.DALIDataType | None]:
        """Returns the type that was declared for each output."""
        self._built()
        return self._declared_for_each("dtype")

    def output_ndim(self) -> list[int | None]:
        """Returns the dimensions that were declared for each output."""
        self._built()
        return self._declared_for_each("ndim")

    def explain(self) -> str:
        """Returns the plan after fusion, with its devices."""
        return self._built().report(abi.REPORT_PLAN)

    def stats(self) -> dict[str, Any]:
        """Returns the time of each stage, the waits, memory, fallbacks, and the bottleneck."""
        return dict(json.loads(self._built().report(abi.REPORT_STATS)))

    def trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline of the latest batches, which Perfetto opens."""
        Path(path).write_text(self._built().report(abi.REPORT_TRACE), encoding="utf-8")

    @property
    def max_batch_size(self) -> int:
        return self._settings.batch_size

    @property
    def batch_size(self) -> int:
        return self._settings.batch_size

    @property
    def num_threads(self) -> int | None:
        """The threads that were asked for, or once built those in use."""
        return self._executor.info.threads if self._executor else self._settings.threads

    @property
    def device_id(self) -> int | None:
        """The GPU that was asked for, or once built the one that was chosen."""
        if self._executor and self._executor.info.device_id != abi.HOST:
            return int(self._executor.info.device_id)
        return self._settings.device_id

    @property
    def seed(self) -> int | None:
        return self._settings.seed

    @property
    def num_outputs(self) -> int:
        self._built()
        return len(self._graph_outputs or ())

    @property
    def prefetch_queue_depth(self) -> int | dict[str, int]:
        cpu, gpu = self._settings.queue_sizes
        return {"cpu": cpu, "gpu": gpu} if self.exec_separated else cpu

    cpu_queue_size = property(lambda self: self._settings.queue_sizes[0])
    gpu_queue_size = property(lambda self: self._settings.queue_sizes[1])
    py_num_workers = property(lambda self: self._worker_options.count)
    py_start_method = property(lambda self: self._worker_options.start_method)
    exec_dynamic = property(lambda self: True)
    is_restored_from_checkpoint = property(
        lambda self: self._restored or self._checkpoint is not None
    )
    exec_pipelined = property(lambda self: self._tuning["exec_pipelined"])
    exec_async = property(lambda self: self._tuning["exec_async"])
    exec_separated = property(lambda self: self._tuning["exec_separated"])
    set_affinity = property(lambda self: self._tuning["set_affinity"])
    max_streams = property(lambda self: self._tuning["max_streams"])
    default_cuda_stream_priority = property(
        lambda self: self._tuning["default_cuda_stream_priority"]
    )
    enable_memory_stats = property(lambda self: self._tuning["enable_memory_stats"])
    stream_policy = property(lambda self: self._tuning["stream_policy"])
    concurrency = property(lambda self: self._tuning["concurrency"])

    def _complete_graph(self, define: Callable[[], Any]) -> None:
        if not self._graph_outputs:
            with self:
                outputs = define()
            self.set_outputs(*(outputs if isinstance(outputs, list | tuple) else [outputs]))

    def _draw_seed(self) -> int:
        return self._shared_seeds.getrandbits(63)

    def _nodes(self) -> list[_graph.Node]:
        return _graph.reachable([*(self._graph_outputs or ()), *self._graph_sinks])

    def _require_open_graph(self) -> None:
        if self._sources is not None:
            raise GodaliError("the graph cannot change once the pipeline is built")

    def _declared_for_each(self, what: str) -> list[Any]:
        count = len(self._graph_outputs or ())
        return _settings.for_each_output(f"output_{what}", self._declared[what], count)

    def _built(self) -> Executor:
        if self._executor is None:
            with self._building:
                self._executor = self._executor or self._build_executor()
        return self._executor

    def _build_executor(self) -> Executor:
        if self._unusable:
            raise GodaliError(self._unusable)
        self.start_py_workers()
        outputs = self._graph_outputs or []
        placed = [*outputs, *(output for node in self._nodes() for output in node.outputs())]
        if self._cpu_only and any(output.device == "gpu" for output in placed):
            raise _settings.bad("device_id", "is CPU_ONLY_DEVICE_ID, but the graph uses the GPU")
        self._expected = [
            (i, what, value)
            for what in self._declared
            for i, value in enumerate(self._declared_for_each(what))
            if value not in (None, "", -1)
        ]
        executor = Executor(self._settings.options(), outputs, self._graph_sinks)
        if warning := executor.report(abi.REPORT_WARNINGS):
            warn(warning)
        if self._checkpoint is not None:
            self._restore(executor, self._checkpoint)
        return executor

    def _usable(self) -> Executor:
        if self._unusable:
            raise GodaliError(self._unusable)
        if self._sources and (cause := self._sources.out_of_step):
            # Going on would pair one source's batch with another's next one.
            raise GodaliError(f"the external sources are out of step since {cause!r}")
        return self._built()

    def _inlet(self, data_node: DataNode | str) -> tuple[_graph.Node, Inlet]:
        self._built()
        name = data_node.name if isinstance(data_node, DataNode) else data_node
        if name not in self._supplied().inlets:
            raise ArgumentError(f"the pipeline has no external source named {name!r}")
        return self._supplied().inlets[name]

    def _supplied(self) -> Supply:
        self.start_py_workers()
        assert self._sources
        return self._sources

    def _supply(self) -> None:
        """Gives each external source its data for one more batch."""
        sources = self._supplied()
        feeds = sources.feeds(self._scheduled + 1, self.device_id) if sources.inlets else []
        if not sources.ended:
            try:
                self.iter_setup()
            except StopIteration:
                sources.ended = True
        if sources.ended:
            return
        # Counting comes first, as Ctrl-C strikes once the feeding is done.
        sources.iteration, self._scheduled = sources.iteration + 1, self._scheduled + 1
        if feeds and (errors := self._built().feed(feeds)):
            sources.iteration -= 1
            self._scheduled -= 1
            if len(errors) < len(feeds):
                sources.out_of_step = errors[0]
            raise errors[0]

    def _restore(self, executor: Executor, state: Mapping[str, Any]) -> None:
        sources = self._supplied()
        # A checkpoint from Go or C has only the library's part.
        start = {"epoch": 0, "iteration": 0, "batch_size": self.batch_size, "samplers": []}
        try:
            place = state.get("sources", start)
            sources.check(place)
            executor.restore(json.dumps(dict(state)))
            sources.load(place)
            self._note_move(dict(state.get("iterator", {})))
        except GodaliError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as cause:
            raise GodaliError(f"the checkpoint is damaged: {cause!r}") from cause
        self._restored = True

    def _note_move(self, iterator_state: dict[str, Any]) -> None:
        self._scheduled, self._primed, self._moved = 0, False, iterator_state

    def _progress(self, reader: str) -> dict[str, Any]:
        if sampler := self._supplied().sampler_of(reader):
            return self._supplied().progress(sampler, self._scheduled)
        return dict(json.loads(self._built().report(abi.REPORT_PROGRESS))[reader])

    def _pad_epochs(self) -> None:
        self._usable().pad_epochs()
        if (begun := self._supplied().pad_samplers(self._scheduled)) is not None:
            self.set_epoch(begun)

    def _check(self, outputs: _Outputs) -> None:
        for i, what, expected in self._expected:
            actual = outputs[i].dtype if what == "dtype" else getattr(outputs[i], what)()
            if actual != expected:
                raise GodaliError(
                    f"output {i} has the {what} {actual!s}, but output_{what} says {expected!s}"
                )


_PIPELINE_ARGUMENTS = frozenset(inspect.signature(Pipeline).parameters) | {"enable_conditionals"}
_Factory = Callable[..., Pipeline]


@overload
def pipeline_def(fn: Callable[..., Any], **pipeline_kwargs: Any) -> _Factory: ...
@overload
def pipeline_def(
    fn: None = None, **pipeline_kwargs: Any
) -> Callable[[Callable[..., Any]], _Factory]: ...
def pipeline_def(
    fn: Callable[..., Any] | None = None,
    *,
    enable_conditionals: bool = False,
    **pipeline_kwargs: Any,
) -> Any:
    """Turns a function that returns a graph's outputs into one that returns a Pipeline.

    The arguments of Pipeline may be given here, or to the new function. A keyword that the
    decorated function names itself goes to that function.

    With `enable_conditionals`, `if`, `and`, `or` and `not` take per-sample values, in the function
    and in those that it calls.
    """
    if fn is None:
        return functools.partial(
            pipeline_def, enable_conditionals=enable_conditionals, **pipeline_kwargs
        )
    for_pipeline = _PIPELINE_ARGUMENTS - set(inspect.signature(fn).parameters)

    @functools.wraps(fn)
    def create(*args: Any, **kwargs: Any) -> Pipeline:
        given = {name: kwargs.pop(name) for name in for_pipeline & set(kwargs)}
        define = converted(fn) if given.pop("enable_conditionals", enable_conditionals) else fn
        with Pipeline(**(pipeline_kwargs | given)) as pipeline:
            outputs = define(*args, **kwargs)
            if outputs is not None:
                # A list of numbers is one constant, but a list of nodes is several outputs.
                several = isinstance(outputs, tuple) or _graph.holds_nodes(outputs)
                pipeline.set_outputs(*(outputs if several else [outputs]))
        return pipeline

    create._is_pipeline_def = True  # type: ignore[attr-defined]
    return create
