"""GPU data loading for deep learning, with the API of NVIDIA DALI."""

from godali import backend, data_node, fn, math, ops, pipeline, tensors, tfrecord, types
from godali._errors import ArgumentError, BadSample, GodaliError
from godali.data_node import newaxis
from godali.pipeline import OperatorConcurrency, Pipeline, StreamPolicy, pipeline_def

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "BadSample",
    "GodaliError",
    "OperatorConcurrency",
    "Pipeline",
    "StreamPolicy",
    "backend",
    "data_node",
    "fn",
    "math",
    "newaxis",
    "ops",
    "pipeline",
    "pipeline_def",
    "tensors",
    "tfrecord",
    "types",
]
