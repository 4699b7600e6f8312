"""The measurements that need PyTorch."""

import functools
import importlib
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import psutil
import torch
import torchvision
from torch.utils.data import DataLoader, RandomSampler

import meters
from workloads import MEAN, SIDE, STD, Job, build

Batch = dict[str, torch.Tensor]


def finisher(job: Job) -> Callable[[], None]:
    return torch.cuda.current_stream().synchronize if job.gpu else lambda: None


def batches_of(pipe: Any) -> Iterator[Batch]:
    from godali.plugin.pytorch import DALIGenericIterator

    loader = DALIGenericIterator(pipe, ["data", "label"], reader_name="Reader", auto_reset=True)
    while True:
        for (batch,) in loader:
            yield batch


def iterator(job: Job, pipe: Any) -> dict[str, float]:
    """The iterator, and in turns with it a twin pipeline on its own."""
    twin = build(importlib.import_module(job.library), job)
    step = batches_of(pipe).__next__
    turns = [
        (
            meters.rate(step, job.batch_size, job.seconds, finish=finisher(job)),
            meters.rate(twin.run, job.batch_size, job.seconds)["images_per_second"],
        )
        for _ in range(3)
    ]
    median = sorted((ours for ours, _ in turns), key=lambda ours: ours["images_per_second"])[1]
    return median | {"without_iterator": statistics.median(alone for _, alone in turns)}


def resnet(job: Job, pipe: Any) -> dict[str, float]:
    """ResNet-50 in bfloat16, on one batch over and over and then on the pipeline's batches."""
    device = "cuda" if job.gpu else "cpu"
    model = torchvision.models.resnet50().to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)

    def predict(batch: Batch) -> Any:
        with torch.autocast(device, torch.bfloat16, enabled=job.gpu):
            return model(batch["data"].contiguous(memory_format=torch.channels_last))

    def train(batch: Batch) -> None:
        loss: Any = torch.nn.functional.cross_entropy(
            predict(batch), batch["label"].view(-1).long()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def speed(use: Callable[[Batch], object], source: Callable[[], Batch]) -> float:
        return meters.rate(
            lambda: use(source()),
            job.batch_size,
            job.seconds,
            warm_up_steps=4,
            finish=finisher(job),
        )["images_per_second"]

    batches = batches_of(pipe)
    constant = {name: tensor.clone() for name, tensor in next(batches).items()}
    figures = {}
    for task, use in (("train", train), ("infer", predict)):
        model.train(task == "train")
        with torch.set_grad_enabled(task == "train"):
            figures[f"{task}_constant"] = speed(use, lambda: constant)
            figures[f"{task}_fed"] = speed(use, batches.__next__)
    return figures


def dataloader(job: Job) -> dict[str, float]:
    transforms = torchvision.transforms
    transform = transforms.Compose(
        [
            transforms.RandomResizedCrop(SIDE),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize([x / 255 for x in MEAN], [x / 255 for x in STD]),
        ]
    )
    dataset = torchvision.datasets.ImageFolder(job.root, transform, allow_empty=True)
    endless = RandomSampler(dataset, num_samples=1 << 40)
    loader: Callable[..., DataLoader[Any]] = DataLoader
    if job.library == "godali":
        from godali.plugin import pytorch

        loader = functools.partial(pytorch.DataLoader, device="cuda" if job.gpu else "cpu")
    workers = job.settings["num_workers"]
    batches = iter(
        loader(dataset, job.batch_size, sampler=endless, pin_memory=job.gpu, num_workers=workers)
    )

    def cpu_time() -> float:
        this = psutil.Process()
        return float(sum(sum(process.cpu_times()[:2]) for process in [this, *this.children()]))

    return meters.rate(
        lambda: next(batches)[0].to("cuda" if job.gpu else "cpu", non_blocking=True),
        job.batch_size,
        job.seconds,
        warm_up_steps=workers,
        stride=workers,
        finish=finisher(job),
        cpu_time=cpu_time,
    )
