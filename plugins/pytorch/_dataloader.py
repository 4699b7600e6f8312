"""PyTorch's DataLoader, with the reading, decoding and transforms done by a pipeline."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.utils.data
from torch.utils._pytree import tree_map_only
from torch.utils.data import default_collate

from godali import backend
from godali._errors import GodaliError, bad_argument, warn
from godali.plugin.pytorch._ahead import Ahead
from godali.plugin.pytorch._program import Program, translate
from godali.plugin.pytorch._runner import Plan, Runner
from godali.plugin.pytorch._samples import (
    Collate,
    Files,
    Finished,
    Folder,
    InPython,
    files_or_finished,
    with_image,
)
from godali.plugin.pytorch._steps import Untranslatable
from godali.plugin.pytorch.torch_utils import _to_torch

# The executor can have this many batches under way, and starts only those that fit its memory.
_FED_AHEAD = 15

_Fed = tuple[Runner, Files]


class DataLoader(torch.utils.data.DataLoader[Any]):
    """Takes the place of `torch.utils.data.DataLoader`, and all its arguments.

    An ImageFolder's torchvision transforms run in a pipeline, with Pillow's pixels. Whatever cannot
    be translated runs in PyTorch's own loader, with a warning that names it.

    Args:
        transform: Transforms for a dataset whose images are paths or encoded bytes. The image is
            the whole sample, the first item of a tuple or a list, or the "image" of a dict.
        device: Where the batches' tensors are. By default the current GPU, if there is one.
    """

    def __init__(
        self,
        *arguments: Any,
        transform: Callable[[Any], Any] | None = None,
        device: torch.device | str | int | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(*arguments, **keywords)
        if transform is not None and not callable(transform):
            raise bad_argument(
                "DataLoader", "transform", f"must be callable, not {transform!r:.60}"
            )
        self.transform = transform
        self.device = None if device is None else torch.device(device)
        if self.device and self.device.type not in ("cpu", "cuda"):
            raise bad_argument("DataLoader", "device", f"must be the CPU or a GPU, not {device!r}")
        self._warned = False
        # The pipelines of the last epoch that ended.
        self._idle: dict[Plan, Runner] = {}

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        given = [] if self.transform is None else [self.transform]
        try:
            return self._translated(given)
        except Untranslatable as cause:
            self._warn(str(cause))
            finished = functools.partial(Finished, cause=str(cause))
        in_python = InPython(given, self.collate_fn, batched=self.batch_sampler is not None)
        batches = self._torch_iterator(in_python if given else self.collate_fn)
        return _Epoch(self, map(finished, batches), in_python)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": {}}

    def _translated(self, given: list[Any]) -> Iterator[Any]:
        if self.batch_sampler is None:
            raise Untranslatable("batch_size is None")
        try:
            folder = Folder(self.dataset)
        except Untranslatable:
            if not given:
                raise
            folder = None
        in_python = InPython(folder.transforms + given if folder else given, self.collate_fn)
        program = translate(in_python.transforms)
        source: Iterator[Files | Finished]
        if folder:
            source = map(folder.files, self.batch_sampler)
        else:
            source = self._torch_iterator(functools.partial(files_or_finished, in_python))
        return _Epoch(self, source, in_python, program)

    def _torch_iterator(self, collate: Collate) -> Iterator[Any]:
        own, self.collate_fn = self.collate_fn, collate
        try:
            return super().__iter__()
        finally:
            self.collate_fn = own

    def _warn(self, cause: str) -> None:
        if not self._warned:
            self._warned = True
            warn(f"godali's DataLoader falls back to Python, which is slower: {cause}")

    def _chosen_device(self) -> torch.device:
        has_gpu = self.device is None and torch.cuda.is_available() and backend.gpu_count() > 0
        device = self.device or torch.device("cuda" if has_gpu else "cpu")
        if device.type == "cuda" and device.index is None:
            return torch.device("cuda", torch.cuda.current_device())
        return device


class _Feeder:
    """Gives an epoch's files to pipelines, and their samples the places for random numbers."""

    def __init__(self, loader: DataLoader, program: Program, gpu: int | None) -> None:
        self._loader, self._program, self._gpu = loader, program, gpu
        self._runners: dict[Plan, Runner] = {}
        # PyTorch draws its workers' seed at this point, so a folder gets the same order.
        self._seed = int(torch.empty((), dtype=torch.int64).random_(generator=loader.generator))
        self._position = 0

    def __call__(self, files: Files | Finished) -> _Fed | Finished:
        if isinstance(files, Finished):
            return files
        plan = Plan(self._program, files.are_paths, self._gpu, self._loader.batch_size)
        if plan not in self._runners:
            idle, self._loader._idle = self._loader._idle, {}
            self._runners[plan] = idle[plan] if plan in idle else Runner(plan)
        # A pipeline that has taken half a feed must get no more, or labels would meet other images.
        runner = self._runners.pop(plan)
        runner.feed(files, self._seed, self._position)
        self._runners[plan], self._position = runner, self._position + len(files.samples)
        return runner, files

    def retire(self) -> None:
        """Leaves the pipelines to the next epoch, once all their batches are taken."""
        if self._runners:
            self._loader._idle, self._runners = self._runners, {}


class _Epoch:
    """One pass over a DataLoader. After a batch that raises, it goes on with the next."""

    def __init__(
        self,
        loader: DataLoader,
        source: Iterator[Any],
        in_python: InPython,
        program: Program | None = None,
    ) -> None:
        self._loader, self._in_python, self._device = loader, in_python, loader._chosen_device()
        gpu = self._device.index if self._device.type == "cuda" else None
        self._interrupted = False
        self._feeder = _Feeder(loader, program, gpu) if program else None
        self._started: Iterator[_Fed | Finished] = (
            Ahead(map(self._feeder, source), _FED_AHEAD) if self._feeder else source
        )

    def __iter__(self) -> _Epoch:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if self._interrupted:
            raise GodaliError("this pass over the DataLoader was interrupted: start another loop")
        try:
            return self._next()
        except BaseException as cause:
            # Ctrl-C may have parted a batch's images from its labels.
            self._interrupted = not isinstance(cause, Exception)
            raise

    def _next(self) -> Any:
        first = next(self._started, None)
        if first is None:
            if self._feeder:
                self._feeder.retire()
            raise StopIteration
        if isinstance(first, Finished):
            self._loader._warn(first.cause)
        batch = first.batch if isinstance(first, Finished) else self._finish(*first)
        return tree_map_only(torch.Tensor, self._placed, batch)

    def _finish(self, runner: Runner, files: Files) -> Any:
        try:
            images = runner.take()
        except GodaliError as error:
            return self._redo(files, error)
        collate = self._in_python.collate
        if collate is default_collate and images.is_dense_tensor():
            return with_image(default_collate(files.samples), _to_torch(images.as_tensor()))
        if images.is_dense_tensor():
            tensors = list(_to_torch(images.as_tensor()))
        else:
            tensors = [_to_torch(images[i]) for i in range(len(images))]
        return collate(list(map(with_image, files.samples, tensors)))

    def _redo(self, files: Files, error: GodaliError) -> Any:
        """Pillow reads some files that godali refuses, such as truncated ones if told to."""
        try:
            batch = self._in_python(files.whole_samples())
        except Exception as cause:
            raise error from cause
        self._loader._warn(f"Pillow makes the batches that godali cannot, as here: {error}")
        return batch

    def _placed(self, tensor: torch.Tensor) -> torch.Tensor:
        to_gpu = self._device.type == "cuda"
        # A copy from pageable memory would wait for all the work on the model's stream.
        if tensor.is_cpu and tensor.layout == torch.strided and (to_gpu or self._pins):
            tensor = tensor.pin_memory()
        return tensor.to(self._device, non_blocking=to_gpu)

    @property
    def _pins(self) -> bool:
        return self._loader.pin_memory and torch.cuda.is_available()
