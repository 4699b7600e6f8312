"""The pipeline behind a DataLoader."""

import ctypes
import itertools
from typing import NamedTuple

import numpy as np
import torch

from godali import _library as abi
from godali import fn, types
from godali._external_source import Feed, prepare_feed
from godali.pipeline import Pipeline
from godali.plugin.pytorch._program import Program
from godali.plugin.pytorch._samples import Files
from godali.tensors import TensorListCPU, TensorListGPU

# A batch_sampler does not tell its greatest batch, and the limit reserves no memory.
_MOST_SAMPLES = 1 << 24


class Plan(NamedTuple):
    program: Program
    reads_paths: bool
    gpu: int | None
    batch_size: int | None


class Runner:
    """Takes batches of files, any number ahead, and gives their images in order."""

    def __init__(self, plan: Plan) -> None:
        device = "cpu" if plan.gpu is None else "gpu"
        batch_size = plan.batch_size or _MOST_SAMPLES
        with Pipeline(batch_size, device_id=plan.gpu, prefetch_queue_depth=3) as self.pipeline:
            files, draws = fn.external_source(name="files"), fn.external_source(name="draws")
            encoded = fn.io.file.read(files) if plan.reads_paths else files
            images = fn.decoders.image(encoded, device=device, adjust_orientation=False)
            self.pipeline.set_outputs(plan.program.applied(images, draws))
        self._executor = self.pipeline._built()
        self._files, self._draws = self.pipeline._inlet(files), self.pipeline._inlet(draws)

    def feed(self, files: Files, seed: int, position: int) -> None:
        count = len(files.lengths)
        draws = np.full((count, 2), seed, np.int64)
        draws[:, 1] = np.arange(position, position + count)
        feeds = [self._describe(files), prepare_feed(*self._draws, draws, None, None, None)]
        if errors := self._executor.feed(feeds):
            raise errors[0]
        self._executor.prefetch()

    def take(self) -> TensorListCPU | TensorListGPU:
        return self._executor.run(None)[0]

    def _describe(self, files: Files) -> Feed:
        """Is many times faster than feed_input, which would make an array of each file."""
        if isinstance(files.data, torch.Tensor):
            starts = itertools.accumulate(files.lengths[:-1], initial=files.data.data_ptr())
            addresses = abi.array(ctypes.c_char_p, list(starts))
        else:
            addresses = abi.array(ctypes.c_char_p, files.data)
        data = abi.Data(
            dtype=types.UINT8,
            device_id=abi.HOST,
            count=len(files.lengths),
            ndim=1,
            shapes=abi.array(ctypes.c_int64, files.lengths),
            samples=ctypes.cast(addresses, ctypes.POINTER(ctypes.c_void_p)),
        )
        return Feed(self._files[0], data, 0, (files, addresses))
