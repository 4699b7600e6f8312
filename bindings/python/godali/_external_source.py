"""fn.external_source: batches from the user's program."""

from __future__ import annotations

import copy
import ctypes
import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from godali import _library as abi
from godali._errors import ArgumentError, user_line
from godali._graph import Node
from godali._memory import Memory, borrow, raw_stream
from godali._sources import Source, bad
from godali._tensor import Tensor
from godali._tensor_list import TensorList, check_alike
from godali._workers import WorkerOptions, Workers
from godali.types import DALIDataType


@dataclasses.dataclass(eq=False)
class Callback:
    """The `source` of one call, which may serve several nodes."""

    source: Source
    num_outputs: int | None
    # How many batches worker processes compute ahead, or None without them.
    parallel_depth: int | None


@dataclasses.dataclass
class Inlet:
    """How a node gets its data."""

    callback: Callback | None
    index: int
    layout: str | None
    cuda_stream: Any
    origin: str


class Feed(NamedTuple):
    """A batch that is ready to be passed to the library."""

    node: Node
    data: abi.Data
    stream: int
    keep_alive: object


def external_source(
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: str | bool | None = None,
    name: str | None = None,
    device: str = "cpu",
    layout: str | Sequence[str] | None = None,
    dtype: DALIDataType | Sequence[DALIDataType] | None = None,
    ndim: int | Sequence[int] | None = None,
    cuda_stream: Any = None,
    use_copy_kernel: bool | None = None,
    blocking: bool | None = None,
    batch: bool | None = True,
    repeat_last: bool = False,
    parallel: bool | None = None,
    no_copy: bool | None = None,
    prefetch_queue_depth: int | None = None,
    bytes_per_sample_hint: int | None = None,
    batch_info: bool | None = None,
    **kwargs: Any,
) -> Any:
    """Gives batches from a Python source, or those passed to `Pipeline.feed_input`.

    A batch is an array whose first dimension counts the samples, a list of arrays, or a tensor
    list. It may be smaller than the pipeline's batch size. Arrays come from NumPy, or from any
    library with DLPack or the CUDA array interface. They are copied before the next call.

    Args:
        source: An iterable, a generator function, or a callable. A callable may take the number of
            the batch within the epoch, a BatchInfo or a SampleInfo. StopIteration ends the epoch.
        num_outputs: If given, the source gives a tuple of this length, and so does this function.
        cycle: What follows the end of an iterable: "no" stops, "quiet" or True starts again, and
            "raise" ends the epoch and then starts again.
        name: The name for `Pipeline.feed_input`.
        device: Where the result lies, "cpu" or "gpu". The data may come from either.
        layout: Names the dimensions of a sample; may be a list, with one for each output.
        dtype: The type that the data must have; may be a list.
        ndim: The dimensions that a sample must have; may be a list.
        cuda_stream: The stream whose work GPU data is read after, beside the current stream of the
            library that the array comes from.
        use_copy_kernel: Has no effect: it only tunes DALI's internals.
        blocking: Whether a run for which nothing was fed waits for another thread to feed it.
        batch: Whether the source gives a batch at each call, rather than a sample.
        repeat_last: Whether a run for which nothing was fed takes the last batch again.
        parallel: Whether the pipeline's `py_num_workers` processes call the source. A callable
            must then depend on nothing but its argument, and give arrays in host memory.
        no_copy: Has no effect: the data is always copied.
        prefetch_queue_depth: With `parallel`, how many batches the workers compute ahead.
        bytes_per_sample_hint: Has no effect: it only tunes DALI's internals.
        batch_info: Whether a source of batches gets a BatchInfo, rather than a number.

    Returns:
        A DataNode, or a list of them if `num_outputs` is given.
    """
    if num_outputs is not None and not (isinstance(num_outputs, int) and num_outputs > 0):
        raise bad("num_outputs", f"must be a positive integer, not {num_outputs!r}")
    if num_outputs is not None and name is not None:
        raise bad("name", 'cannot be combined with "num_outputs"')
    depth = _parallel_depth(parallel, prefetch_queue_depth)
    callback = None
    if source is None:
        for argument, value in (("cycle", cycle), ("parallel", parallel)):
            if value:
                raise bad(argument, 'needs a "source"')
    elif repeat_last:
        raise bad("repeat_last", 'cannot be combined with "source"')
    else:
        gives_batches = not parallel if batch is None else batch
        callback = Callback(
            Source(source, cycle, gives_batches, bool(batch_info)), num_outputs, depth
        )
        if parallel:
            _check_parallel(callback.source)

    outputs = []
    for i in range(num_outputs or 1):
        own = {
            "layout": _for_output(layout, i),
            "dtype": _for_output(dtype, i),
            "ndim": _for_output(ndim, i),
        }
        shared = {"name": name, "device": device, "blocking": blocking, "repeat_last": repeat_last}
        node = Node("external_source", [], own | shared | kwargs)
        node.inlet = Inlet(callback, i, own["layout"], cuda_stream, user_line())
        outputs += node.outputs()
    return outputs[0] if num_outputs is None else outputs


def _for_output(value: Any, i: int) -> Any:
    if isinstance(value, list | tuple):
        return value[i] if i < len(value) else None
    return value


def _parallel_depth(parallel: bool | None, depth: int | None) -> int | None:
    if depth is None:
        return 1 if parallel else None
    if not parallel:
        raise bad("prefetch_queue_depth", "needs parallel=True")
    if not isinstance(depth, int) or depth < 1:
        raise bad("prefetch_queue_depth", f"must be a positive integer, not {depth!r}")
    return depth


def _check_parallel(source: Source) -> None:
    if source.iterates and not source.batch:
        raise bad("batch", "must be True for an iterable source with parallel=True")
    if not source.iterates and not source.takes_position:
        raise bad("source", "must take its position as an argument with parallel=True")


class Supplier:
    """Calls one source for one pipeline."""

    def __init__(self, callback: Callback, inlets: dict[Node, Inlet], options: WorkerOptions):
        self._callback = callback
        self._inlets = inlets
        # A copy has an iterator of its own.
        self.source = source = copy.copy(callback.source)
        self.origin = next(iter(inlets.values())).origin
        self._source: Source | Workers = source
        # Whether a second request for a batch gives the same one.
        self.repeatable = source.takes_position
        if callback.parallel_depth is not None and options.count > 0:
            self._source = Workers(source, options, callback.parallel_depth)
        # A worker's iterator is out of reach.
        self.restartable = source.restartable and (self.repeatable or self._source is source)

    def feeds(self, epoch: int, iteration: int, batch_size: int, gpu: int | None) -> list[Feed]:
        result = self._source.get(epoch, iteration, batch_size)
        return [
            prepare_feed(node, inlet, self._pick(result, inlet), None, None, gpu)
            for node, inlet in self._inlets.items()
        ]

    def close(self) -> None:
        if isinstance(self._source, Workers):
            self._source.close()

    def _pick(self, result: Any, inlet: Inlet) -> Any:
        count = self._callback.num_outputs
        if count is None:
            return result
        items = [result] if self._callback.source.batch else result
        if not all(hasattr(item, "__len__") and len(item) == count for item in items):
            raise ArgumentError(
                f"external_source ({inlet.origin}): the source must give a tuple of {count} "
                'values, as "num_outputs" says'
            )
        picked = [item[inlet.index] for item in items]
        return picked[0] if self._callback.source.batch else picked


def prepare_feed(
    node: Node, inlet: Inlet, batch: Any, layout: str | None, cuda_stream: Any, gpu: int | None
) -> Feed:
    try:
        stream = raw_stream(inlet.cuda_stream if cuda_stream is None else cuda_stream)
        tensor_list = isinstance(batch, TensorList)
        if not layout and not inlet.layout:
            first = batch[0] if isinstance(batch, list | tuple) and batch else None
            if tensor_list or isinstance(first, Tensor):
                layout = (batch if first is None else first).layout()
        if tensor_list and not batch.is_dense_tensor():
            memory: Any = batch._memories()
        elif isinstance(batch, list | tuple):
            memory = [_view(sample, stream, gpu) for sample in batch]
        else:
            memory = _view(batch.as_tensor() if tensor_list else batch, stream, gpu)
        data = _describe_samples(memory) if isinstance(memory, list) else _describe_array(memory)
    except (ValueError, BufferError) as cause:
        raise ArgumentError(f"external_source ({inlet.origin}): {cause}") from None
    data.layout = (layout or "").encode()
    return Feed(node, data, stream, memory)


def _view(array: Any, stream: int, gpu: int | None) -> Memory:
    return array._memory if isinstance(array, Tensor) else borrow(array, stream, gpu)


def _describe_array(whole: Memory) -> abi.Data:
    if not whole.shape:
        raise ArgumentError("got a scalar, where a batch is needed; batch=False takes samples")
    count, *shape = whole.shape
    return abi.Data(
        dtype=whole.dtype,
        device_id=whole.device_id,
        count=min(count, 2**31 - 1),
        ndim=len(shape),
        uniform=True,
        shapes=abi.array(ctypes.c_int64, shape),
        data=whole.address,
    )


def _describe_samples(samples: list[Memory]) -> abi.Data:
    if not samples:
        raise ArgumentError("an empty list has no type: give an array of length 0 instead")
    check_alike(samples)
    return abi.Data(
        dtype=samples[0].dtype,
        device_id=samples[0].device_id,
        count=len(samples),
        ndim=len(samples[0].shape),
        shapes=abi.array(ctypes.c_int64, [n for sample in samples for n in sample.shape]),
        samples=abi.array(ctypes.c_void_p, [sample.address for sample in samples]),
    )
