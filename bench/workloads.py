"""The pipeline that is measured. godali and DALI both build it from this one definition."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ssd

MEAN = [0.485 * 255, 0.456 * 255, 0.406 * 255]
STD = [0.229 * 255, 0.224 * 255, 0.225 * 255]
SIDE = 224
CROPPING = {"random_area": [0.08, 1.0], "random_aspect_ratio": [3 / 4, 4 / 3]}


@dataclass(frozen=True)
class Job:
    """One measurement."""

    library: str
    method: str
    root: str
    storage: str
    transform: str
    gpu: bool
    batch_size: int
    seconds: float
    # Arguments of Pipeline, and hw_decoder_load.
    settings: dict[str, Any] = field(default_factory=dict)


def read(library: Any, job: Job) -> Any:
    """Returns the JPEGs and their labels."""
    readers, root = library.fn.readers, Path(job.root)
    order = {"random_shuffle": True, "name": "Reader"}
    if job.storage == "files":
        return readers.file(file_root=job.root, **order)
    if job.storage == "list":
        return readers.file(file_list=str(root / "list.txt"), **order)
    shards, indexes = (sorted(map(str, root.glob(pattern))) for pattern in ("*.shard", "*.idx"))
    if job.storage == "webdataset":
        return readers.webdataset(paths=shards, index_paths=indexes, ext=["jpg", "cls"], **order)
    tfrecord = importlib.import_module(f"{library.__name__}.tfrecord")
    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
    }
    sample = readers.tfrecord(path=shards, index_path=indexes, features=features, **order)
    return sample["image"], sample["label"]


def arguments(library: Any, job: Job) -> tuple[dict[str, Any], ...]:
    """Returns the arguments of decoding, resizing and normalising."""
    types = library.types
    decoding: dict[str, Any] = {"device": "mixed" if job.gpu else "cpu", "output_type": types.RGB}
    if library.__name__ == "godali":
        # The peers ignore EXIF.
        decoding["adjust_orientation"] = False
    if "hw_decoder_load" in job.settings:
        decoding["hw_decoder_load"] = job.settings["hw_decoder_load"]
    resizing = {"interp_type": types.INTERP_LINEAR, "antialias": True}
    normalising = {"mean": MEAN, "std": STD, "dtype": types.FLOAT, "output_layout": "CHW"}
    return decoding, resizing, normalising


def dynamic_loop(library: Any, job: Job) -> Iterator[tuple[Any, Any]]:
    """The train workload in dynamic mode, epoch after epoch."""
    ndd = importlib.import_module(f"{library.__name__}.experimental.dynamic")
    decoding, resizing, normalising = arguments(library, job)
    decoding["device"] = "gpu" if job.gpu else "cpu"
    ndd.random.set_seed(1)
    reader = ndd.readers.File(file_root=job.root, random_shuffle=True)
    while True:
        for jpegs, labels in reader.next_epoch(batch_size=job.batch_size):
            images = ndd.decoders.image_random_crop(jpegs, **CROPPING, **decoding)
            images = ndd.resize(images, resize_x=SIDE, resize_y=SIDE, **resizing)
            mirror = ndd.random.coin_flip(batch_size=job.batch_size)
            images = ndd.crop_mirror_normalize(images, mirror=mirror, **normalising)
            yield images.evaluate(), labels.evaluate()


def build(library: Any, job: Job) -> Any:
    fn = library.fn
    settings = {name: value for name, value in job.settings.items() if name != "hw_decoder_load"}
    decoding, resizing, normalising = arguments(library, job)

    augments = job.transform == "autoaug"
    if augments:
        auto_augment = importlib.import_module(f"{library.__name__}.auto_aug.auto_augment")

    def define() -> tuple[Any, ...]:
        if job.transform == "ssd":
            return ssd.define(fn, job.root, job.gpu, decoding, normalising)
        jpegs, labels = read(library, job)
        if job.transform != "val":
            images = fn.decoders.image_random_crop(jpegs, **CROPPING, **decoding)
            images = fn.resize(images, resize_x=SIDE, resize_y=SIDE, **resizing)
            if augments:
                images = auto_augment.auto_augment_image_net(images, shape=[SIDE, SIDE])
            images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **normalising)
        else:
            images = fn.resize(fn.decoders.image(jpegs, **decoding), resize_shorter=256, **resizing)
            images = fn.crop_mirror_normalize(images, crop=[SIDE, SIDE], **normalising)
        return images, labels.gpu() if job.gpu and job.method == "resnet" else labels

    pipe = library.pipeline_def(define, enable_conditionals=augments)(
        batch_size=job.batch_size, device_id=0 if job.gpu else None, seed=1, **settings
    )
    pipe.build()
    return pipe
