"""The stored form of a pipeline: JSON that lists its calls, each after those that it uses."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from godali import _graph, types
from godali._errors import GodaliError, user_line
from godali._external_source import Inlet
from godali.data_node import DataNode

if TYPE_CHECKING:
    from godali.pipeline import Pipeline

_FORMAT, _VERSION = "godali pipeline", 1
# Only these are taken from a file, as others can name things to call.
_SETTINGS = (
    *("batch_size", "num_threads", "device_id", "seed", "prefetch_queue_depth", "fuse"),
    *("memory_limit", "on_error", "max_errors", "output_dtype", "output_ndim", "output_layout"),
)


def write(pipeline: Pipeline) -> bytes:
    nodes = pipeline._nodes()
    if any(node.inlet and node.inlet.callback for node in nodes):
        raise GodaliError('serialize: a "source" or a "sampler" is code, and cannot be stored')
    numbers = {node: number for number, node in enumerate(nodes)}

    def plain(value: Any) -> Any:
        if isinstance(value, DataNode):
            return {"call": numbers[value._node], "output": value._index, "device": value.device}
        return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else float(value)

    own = pipeline._settings
    values = (
        own.batch_size,
        own.threads,
        types.CPU_ONLY_DEVICE_ID if pipeline._cpu_only else own.device_id,
        own.seed,
        max(own.queue_sizes),
        own.fuse,
        own.memory_limit,
        own.on_error,
        own.max_errors,
        *pipeline._declared.values(),
    )
    stored = {
        "format": _FORMAT,
        "version": _VERSION,
        "settings": dict(zip(_SETTINGS, values, strict=True)),
        "calls": [node.call._asdict() for node in nodes],
        "outputs": pipeline._graph_outputs,
        "sinks": pipeline._graph_sinks,
    }
    return json.dumps(stored, default=plain).encode()


def read(text: Any, make: Callable[[dict[str, Any]], Pipeline]) -> Pipeline:
    """Defines the graph in the pipeline that `make` returns for the stored settings."""
    try:
        stored = json.loads(text)
        kind, version = stored["format"], stored["version"]
    except (KeyError, RecursionError, TypeError, ValueError):
        kind = None
    if kind != _FORMAT:
        raise GodaliError("deserialize: this is not a pipeline that godali has stored")
    if version != _VERSION:
        raise GodaliError(f"deserialize: the version is {version!r:.20}, but {_VERSION} is known")
    try:
        pipeline = make({name: stored["settings"][name] for name in _SETTINGS})
        with pipeline:
            _define(pipeline, stored)
    except GodaliError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as cause:
        raise GodaliError(f"deserialize: the pipeline is damaged: {cause!r}") from cause
    return pipeline


def _define(pipeline: Pipeline, stored: dict[str, Any]) -> None:
    nodes: list[_graph.Node] = []

    def edge(value: dict[str, Any]) -> DataNode:
        output: DataNode = nodes[value["call"]].outputs()[value["output"]]
        return {"cpu": output.cpu, "gpu": output.gpu}[value["device"]]()

    for call in stored["calls"]:
        arguments: dict[str, Any] = {
            name: edge(value) if isinstance(value, dict) else value
            for name, value in call["arguments"].items()
        }
        arguments |= {"device": call["device"], "name": call["name"]}
        nodes.append(node := _graph.Node(call["operator"], [*map(edge, call["inputs"])], arguments))
        if call["operator"] == "external_source":
            node.inlet = Inlet(None, 0, arguments.get("layout"), None, user_line())
    pipeline.set_outputs(*map(edge, stored["outputs"]))
    for sink in stored["sinks"]:
        pipeline.add_sink(edge(sink))
