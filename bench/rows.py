"""What the benchmark measures, and with which settings of each library."""

import os
from dataclasses import dataclass
from typing import Any

Settings = dict[str, Any]
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Row:
    title: str
    # The settings to try, for each library that runs the row.
    settings: dict[str, list[Settings]]
    method: str = "throughput"
    data: str = "source"
    storage: str = "files"
    transform: str = "train"
    gpu: bool = True
    batch_size: int = 256


def dali(threads: list[int], loads: list[float], depth: int = 3) -> list[Settings]:
    """Each thread count with each share of the work for the GPU's JPEG engines."""
    fixed = {"exec_dynamic": True, "prefetch_queue_depth": depth}
    return [{**fixed, "num_threads": n, "hw_decoder_load": load} for n in threads for load in loads]


def versus(dali_settings: list[Settings], **godali_settings: Any) -> dict[str, list[Settings]]:
    return {"godali": [godali_settings], "dali": dali_settings}


HALF = max(CORES // 2, 1)
BRIEF = versus(dali([CORES], [0.5, 0.8]))
ONCE = versus(dali([CORES], [0.65]))
SWEEP: list[Settings] = [
    {},
    *({"num_threads": n} for n in sorted({HALF, CORES})),
    *({"prefetch_queue_depth": depth} for depth in (4, 8)),
]

ROWS = {
    "train": Row("train", versus(dali([HALF, CORES], [0.5, 0.65, 0.8]))),
    "train-2-threads": Row("train, 2 threads", versus(dali([2], [0.8, 1.0]), num_threads=2)),
    "dynamic": Row("train, dynamic mode", versus([{}]), method="dynamic"),
    "val": Row("val", versus(dali([CORES], [0.5, 0.65, 0.8])), transform="val"),
    "autoaug": Row("autoaug", versus(dali([HALF, CORES], [0.65, 0.8])), transform="autoaug"),
    "ssd": Row("ssd", versus(dali([HALF, CORES], [0.65, 0.8])), storage="coco", transform="ssd"),
    "latency": Row(
        "latency",
        versus(dali([2], [0.0, 1.0], depth=1), prefetch_queue_depth=1),
        method="latency",
        transform="val",
        batch_size=1,
    ),
    "cpu": Row("cpu", versus(dali([CORES], [0.0]), num_threads=CORES), gpu=False),
    "resources": Row("train, fresh process", versus(dali([HALF], [0.65])), method="resources"),
    "iterator": Row("train, PyTorch iterator", {"godali": [{}]}, method="iterator"),
    "resnet": Row("ResNet-50", {"godali": [{}]}, method="resnet"),
    # Before the archives are written, which it would have to wait for the disk to take.
    "cold": Row("train, cold page cache", ONCE, method="cold"),
    "webdataset": Row("train, from WebDataset", BRIEF, storage="webdataset"),
    "tfrecord": Row("train, from TFRecord", BRIEF, storage="tfrecord"),
    "long-list": Row("14-million-line list", ONCE, method="start", storage="list"),
    "thumbnails": Row("64-pixel thumbnails", versus(dali([CORES], [0.0, 0.65])), data="thumbnails"),
    "photographs": Row("12-megapixel photographs", BRIEF, data="photographs", batch_size=32),
    "mixed": Row("thumbnails and photographs", BRIEF, data="mixed", batch_size=32),
    "quality-100": Row("quality 100", BRIEF, data="quality-100"),
    "restarts": Row("restart markers", BRIEF, data="restarts"),
    "progressive": Row("10% progressive", BRIEF, data="progressive"),
    "batch-32": Row("batch 32", BRIEF, batch_size=32),
    "batch-1024": Row("batch 1024", BRIEF, batch_size=1024),
    # The settings take turns, because the machine's speed drifts by as much as they differ.
    "sweep": Row("train, godali's settings", {"godali": SWEEP * 3}),
    "dataloader": Row(
        "train, PyTorch DataLoader", {"torch": [{"num_workers": CORES}]}, method="dataloader"
    ),
    "swapped": Row(
        "train, swapped DataLoader",
        {"godali": [{"num_workers": CORES}], "torch": [{"num_workers": CORES}]},
        method="dataloader",
    ),
}
