"""The names that DALI has replaced, and still takes."""

from __future__ import annotations

import contextlib
from operator import attrgetter
from types import ModuleType

from godali import fn, pipeline
from godali.ops._classes import add_class, submodule
from godali.ops._ssd import ssd_random_crop

_OPERATORS = {
    "audio_decoder": "decoders.audio",
    "caffe2_reader": "readers.caffe2",
    "caffe_reader": "readers.caffe",
    "coco_reader": "readers.coco",
    "coin_flip": "random.coin_flip",
    "fast_resize_crop_mirror": "resize_crop_mirror",
    "file_reader": "readers.file",
    "image_decoder": "decoders.image",
    "image_decoder_crop": "decoders.image_crop",
    "image_decoder_random_crop": "decoders.image_random_crop",
    "image_decoder_slice": "decoders.image_slice",
    "mxnet_reader": "readers.mxnet",
    "nemo_asr_reader": "readers.nemo_asr",
    "normal_distribution": "random.normal",
    "numpy_reader": "readers.numpy",
    "sequence_reader": "readers.sequence",
    "tfrecord_reader": "readers.tfrecord",
    "transform_translation": "transforms.translation",
    "uniform": "random.uniform",
    "video_reader": "readers.video",
    "video_reader_resize": "readers.video_resize",
}


def install(classes: ModuleType) -> None:
    functions = {"ssd_random_crop": ssd_random_crop}
    for old, new in _OPERATORS.items():
        # An old name exists if its operator does.
        with contextlib.suppress(AttributeError):
            functions[old] = attrgetter(new)(fn)
    for old, function in functions.items():
        setattr(fn, old, function)
        add_class(classes, old, function)
    # Conditionals were first offered here.
    vars(submodule(pipeline, "experimental"))["pipeline_def"] = pipeline.pipeline_def
