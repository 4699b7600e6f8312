"""Runs the jobs of its first argument, and writes a line of JSON for each to a file descriptor.

run.py starts it under the Python that has the job's library. Only NumPy is needed besides.
"""

import gc
import importlib
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import meters
from workloads import Job, build, dynamic_loop

Figures = dict[str, Any]

# Pipelines that are left to the end of the process, as freeing millions of names takes seconds.
KEPT: list[Any] = []


def load(job: Job) -> Any:
    return importlib.import_module({"godali": "godali", "dali": "nvidia.dali"}[job.library])


def finished(pipe: Any, job: Job, figures: Figures) -> Figures:
    figures["version"] = load(job).__version__
    if job.library == "godali":
        figures["stats"] = pipe.stats()
        pipe.close()
    return figures


def throughput(job: Job) -> Figures:
    pipe = build(load(job), job)
    return finished(pipe, job, {**meters.rate(pipe.run, job.batch_size, job.seconds)})


def dynamic(job: Job) -> Figures:
    library = load(job)
    loop = dynamic_loop(library, job)
    figures = meters.rate(lambda: next(loop), job.batch_size, job.seconds)
    return {**figures, "version": library.__version__}


def latency(job: Job) -> Figures:
    pipe = build(load(job), job)

    def step() -> None:
        images = pipe.run()[0]
        np.asarray((images.as_cpu() if job.gpu else images).as_tensor()).sum()

    return finished(pipe, job, {**meters.rate(step, job.batch_size, job.seconds)})


def resources(job: Job) -> Figures:
    """Start-up and memory, which only the first pipeline of a process shows truly."""
    gpu = meters.Gpu() if job.gpu else None
    before = gpu.used_megabytes() if gpu else 0
    start = time.perf_counter()
    library = load(job)
    imported = time.perf_counter()
    pipe = build(library, job)
    pipe.run()
    figures: Figures = {
        "import_seconds": imported - start,
        "first_batch_seconds": time.perf_counter() - imported,
    }
    for moment in ("early", "late"):
        figures |= meters.rate(pipe.run, job.batch_size, job.seconds)
        if gpu:
            figures[f"gpu_megabytes_{moment}"] = gpu.used_megabytes() - before
    figures["idle_cores"] = meters.idle_cores()
    finished(pipe, job, figures)
    del pipe
    gc.collect()
    if gpu:
        figures["gpu_megabytes_closed"] = gpu.used_megabytes() - before
    return figures


def cold(job: Job) -> Figures:
    """Part of a first epoch. The pipeline's own start is left out, with the files that it read."""
    files = sorted(Path(job.root).glob("*/*"))
    pipe = build(load(job), job)
    pipe.run()
    meters.evict(files)
    slowdown = meters.cold_slowdown(files[:: max(len(files) // 32, 1)])
    for _ in range(meters.WARM_UP_STEPS):
        pipe.run()
    # Well before the end of the epoch, batches in flight would come from the cache again.
    limit = max(len(files) // job.batch_size - 2 * meters.WARM_UP_STEPS, 1)
    steps, start, cpu_start = 0, time.perf_counter(), time.process_time()
    while steps < limit and time.perf_counter() < start + 2 * job.seconds:
        pipe.run()
        steps += 1
    elapsed = time.perf_counter() - start
    figures = {
        "images_per_second": steps * job.batch_size / elapsed,
        "cores": (time.process_time() - cpu_start) / elapsed,
        "cold_slowdown": slowdown,
    }
    return finished(pipe, job, figures)


def start_up(job: Job) -> Figures:
    library = load(job)
    start = time.perf_counter()
    pipe = build(library, job)
    pipe.run()
    KEPT.append(pipe)
    figures = {
        "first_batch_seconds": time.perf_counter() - start,
        "peak_megabytes": meters.peak_megabytes(),
        "samples": pipe.epoch_size("Reader"),
    }
    return finished(pipe, job, figures)


def with_torch(job: Job) -> Figures:
    import torch_methods

    if job.method == "dataloader":
        return torch_methods.dataloader(job)
    pipe = build(load(job), job)
    return finished(pipe, job, getattr(torch_methods, job.method)(job, pipe))


METHODS: dict[str, Callable[[Job], Figures]] = {
    "throughput": throughput,
    "dynamic": dynamic,
    "latency": latency,
    "resources": resources,
    "cold": cold,
    "start": start_up,
    "iterator": with_torch,
    "resnet": with_torch,
    "dataloader": with_torch,
}


def main() -> None:
    with os.fdopen(int(sys.argv[2]), "w") as results:
        for fields in json.loads(sys.argv[1]):
            job = Job(**fields)
            try:
                figures = METHODS[job.method](job)
            except Exception as error:
                traceback.print_exc()
                figures = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps(figures), file=results, flush=True)
            gc.collect()


if __name__ == "__main__":
    main()
