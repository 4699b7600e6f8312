"""The pipeline that is measured. godali and DALI both build it from this one definition."""

from dataclasses import dataclass, field
from typing import Any

MEAN = [0.485 * 255, 0.456 * 255, 0.406 * 255]
STD = [0.229 * 255, 0.224 * 255, 0.225 * 255]
SIDE = 224


@dataclass(frozen=True)
class Job:
    """One measurement."""

    library: str
    method: str
    root: str
    transform: str
    gpu: bool
    batch_size: int
    seconds: float
    # Arguments of Pipeline, and hw_decoder_load.
    settings: dict[str, Any] = field(default_factory=dict)


def build(library: Any, job: Job) -> Any:
    fn, types = library.fn, library.types
    settings = dict(job.settings)
    decoding: dict[str, Any] = {"device": "mixed" if job.gpu else "cpu", "output_type": types.RGB}
    if "hw_decoder_load" in settings:
        decoding["hw_decoder_load"] = settings.pop("hw_decoder_load")
    resizing = {"interp_type": types.INTERP_LINEAR, "antialias": True}
    normalising = {"mean": MEAN, "std": STD, "dtype": types.FLOAT, "output_layout": "CHW"}

    pipe = library.Pipeline(
        batch_size=job.batch_size, device_id=0 if job.gpu else None, seed=1, **settings
    )
    with pipe:
        jpegs, labels = fn.readers.file(file_root=job.root, random_shuffle=True, name="Reader")
        if job.transform == "train":
            images = fn.decoders.image_random_crop(
                jpegs, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3], **decoding
            )
            images = fn.resize(images, resize_x=SIDE, resize_y=SIDE, **resizing)
            images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **normalising)
        else:
            images = fn.resize(fn.decoders.image(jpegs, **decoding), resize_shorter=256, **resizing)
            images = fn.crop_mirror_normalize(images, crop=[SIDE, SIDE], **normalising)
        pipe.set_outputs(images, labels.gpu() if job.gpu and job.method == "resnet" else labels)
    pipe.build()
    return pipe
