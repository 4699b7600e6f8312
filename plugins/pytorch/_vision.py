"""DALI's form of torchvision's v2 transforms, which `godali.experimental.torchvision` exports."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import get_worker_info
from torchvision.transforms import v2

from godali import fn
from godali._errors import ArgumentError, bad_argument
from godali.pipeline import Pipeline
from godali.plugin.pytorch._program import ends_in_tensor, translate
from godali.plugin.pytorch._steps import Untranslatable
from godali.plugin.pytorch.torch_utils import _to_torch

_LAYOUTS = ("HWC", "CHW", "NCHW", "FCHW", "NFCHW")
# Where the classes are exported, which is how pickle and the translation know them.
_MODULE = "godali.experimental.torchvision.v2"


def _checked(owner: str, device: str) -> str:
    if device not in ("cpu", "gpu"):
        raise bad_argument(owner, "device", f'must be "cpu" or "gpu", not {device!r}')
    return device


def _moved(value: Any, device: str) -> Any:
    on_host = isinstance(value, torch.Tensor) and value.is_cpu
    return value.cuda() if on_host and device == "gpu" else value


def function_with_device(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function, assigned=("__name__", "__doc__"), updated=())
    def placed(inpt: Any, *arguments: Any, device: str = "cpu", **keywords: Any) -> Any:
        inpt = _moved(inpt, _checked(function.__name__, device))
        return _moved(function(inpt, *arguments, **keywords), device)

    return placed


class _WithDevice:
    def __init__(self, *arguments: Any, device: str = "cpu", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.device = _checked(type(self).__name__, device)

    def __call__(self, image: Any) -> Any:
        transform: Any = super()
        return _moved(transform.__call__(_moved(image, self.device)), self.device)


def class_with_device(name: str) -> Any:
    return type(name, (_WithDevice, getattr(v2, name)), {"__module__": _MODULE})


def _wants_gpu(transforms: Sequence[Any]) -> bool:
    return any(
        getattr(one, "device", "") == "gpu" or _wants_gpu(getattr(one, "transforms", ()))
        for one in transforms
    )


class Compose:
    """Applies transforms to a PIL image, a tensor, or each sample of a batch.

    Args:
        op_list: The transforms.
        batch_size: The most samples in a call. With it, a tensor of 4 or more dimensions is a batch
            whose samples get their own random draws. Without it, every input is one sample.
        num_threads: The most threads that work at once.
        layout: "HWC" for a PIL image, or "CHW", "NCHW", "FCHW" or "NFCHW" for a tensor.
        dali_pipeline_kwargs: More arguments of `Pipeline`.
    """

    __module__ = _MODULE

    def __init__(
        self,
        op_list: Sequence[Callable[[Any], Any]],
        batch_size: int | None = None,
        num_threads: int | None = None,
        layout: str | None = None,
        **dali_pipeline_kwargs: Any,
    ) -> None:
        if layout is not None and layout not in _LAYOUTS:
            raise bad_argument("Compose", "layout", f"must be one of {_LAYOUTS}, not {layout!r}")
        if layout and (batch_size is None if layout[0] == "N" else (batch_size or 1) > 1):
            raise bad_argument("Compose", "batch_size", f"does not suit the layout {layout}")
        self.transforms, self._batch_size, self._layout = list(op_list), batch_size, layout
        self._settings: dict[str, Any] = {
            "prefetch_queue_depth": 1,
            "batch_size": 1 if batch_size is None else batch_size,
            "num_threads": num_threads,
            **dali_pipeline_kwargs,
        }
        seed = Pipeline(**self._settings).seed
        self._generator = None if seed in (None, -1) else torch.Generator().manual_seed(seed or 0)
        self._pipelines: dict[tuple[bool, bool], Pipeline | None] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pipelines": {}}

    def __call__(self, data_input: Image.Image | torch.Tensor) -> Any:
        batched = self._is_batch(data_input)
        samples: Any = data_input if batched else [data_input]
        results = self._in_pipeline(samples) or self._in_torchvision(samples)
        return torch.stack(results) if batched else results[0]

    def _is_batch(self, data: Any) -> bool:
        if not isinstance(data, Image.Image | torch.Tensor):
            raise ArgumentError(f"Compose: takes a PIL image or a tensor, not {type(data)}")
        ndim, layout = getattr(data, "ndim", 3), self._layout
        if layout and (len(layout) != ndim or (layout == "HWC") != isinstance(data, Image.Image)):
            raise ArgumentError(f"Compose: the input does not have the layout {layout}")
        batched = layout[0] == "N" if layout else self._batch_size is not None and ndim > 3
        if (
            batched
            and isinstance(data, torch.Tensor)
            and not 0 < len(data) <= (self._batch_size or 1)
        ):
            raise bad_argument("Compose", "batch_size", f"does not suit {len(data)} samples")
        return batched

    def _draw_seed(self) -> int:
        return int(torch.empty((), dtype=torch.int64).random_(generator=self._generator))

    def _in_torchvision(self, samples: Any) -> list[Any]:
        transform = v2.Compose(self.transforms)
        with torch.random.fork_rng(devices=[], enabled=self._generator is not None):
            if self._generator is not None:
                torch.default_generator.manual_seed(self._draw_seed())
            return [transform(sample) for sample in samples]

    def _in_pipeline(self, samples: Any) -> list[Any] | None:
        """Takes RGB bytes. A worker is left out, as it may have been forked."""
        first = samples[0]
        is_image = isinstance(first, Image.Image)
        if is_image:
            suitable = first.mode == "RGB"
        else:
            suitable = first.dtype == torch.uint8 and first.ndim == len(first) == 3
        if not suitable or get_worker_info():
            return None
        on_gpu = _wants_gpu(self.transforms) or (not is_image and first.is_cuda)
        if (is_image, on_gpu) not in self._pipelines:
            self._pipelines[is_image, on_gpu] = self._build(is_image, on_gpu)
        if (pipeline := self._pipelines[is_image, on_gpu]) is None:
            return None
        pixels = [
            np.array(one) if is_image else one.permute(1, 2, 0).contiguous() for one in samples
        ]
        stream = torch.cuda.current_stream() if not is_image and first.is_cuda else None
        pipeline.feed_input("images", pixels, cuda_stream=stream)
        seed = self._draw_seed()
        (batch,) = pipeline.run(draws=np.array([(seed, i) for i in range(len(pixels))], np.int64))
        if is_image and not ends_in_tensor(self.transforms):
            return [v2.functional.to_pil_image(_to_torch(batch.as_cpu()[0]))]
        return [_to_torch(batch[i]) for i in range(len(batch))]

    def _build(self, is_image: bool, on_gpu: bool) -> Pipeline | None:
        transforms = self.transforms
        if not is_image:
            transforms = [v2.PILToTensor(), *transforms]
        elif not ends_in_tensor(transforms):
            transforms = [*transforms, v2.PILToTensor()]
        try:
            program = translate(transforms)
        except Untranslatable:
            return None
        device = "gpu" if on_gpu else "cpu"
        with Pipeline(**self._settings) as pipeline:
            images = fn.external_source(name="images", layout="HWC", device=device)
            pipeline.set_outputs(program.applied(images, fn.external_source(name="draws")))
        return pipeline
