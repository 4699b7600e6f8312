"""Clocks and gauges. They need only the standard library, so every library is measured alike."""

import ctypes
import os
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# More batches than any setting keeps in flight.
WARM_UP_STEPS = 10
STRIDE = 4


def rate(
    step: Callable[[], object],
    images: int,
    seconds: float,
    *,
    warm_up_steps: int = WARM_UP_STEPS,
    stride: int = STRIDE,
    finish: Callable[[], object] = lambda: None,
    cpu_time: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Times a step that gives a number of images.

    Steps are taken `stride` at a time, because batches that are made together arrive together.
    `finish` waits for what the steps have only queued.
    """

    def repeat(duration: float, at_least: int) -> int:
        steps, deadline = 0, time.perf_counter() + duration
        while steps < at_least or steps % stride or time.perf_counter() < deadline:
            step()
            steps += 1
        finish()
        return steps

    repeat(seconds / 4, warm_up_steps)
    start, cpu_start = time.perf_counter(), cpu_time()
    steps = repeat(seconds, 2 * stride)
    elapsed = time.perf_counter() - start
    return {
        "images_per_second": steps * images / elapsed,
        "cores": (cpu_time() - cpu_start) / elapsed,
        "steps": steps,
    }


def idle_cores() -> float:
    """The processor time that this process uses while it sleeps, once its queues have filled."""
    time.sleep(0.5)
    start, duration = time.process_time(), 0.5
    time.sleep(duration)
    return (time.process_time() - start) / duration


def peak_megabytes() -> float:
    """The most memory that this process has had resident."""
    status = Path("/proc/self/status").read_text()
    if "VmHWM:" in status:
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    # This one may have been inherited from the parent, and sandboxes have no other.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def evict(paths: list[Path]) -> None:
    """Asks the system to drop files from the page cache. It is free not to."""
    os.sync()

    def drop(path: Path) -> None:
        with path.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(drop, paths))


def cold_slowdown(paths: list[Path]) -> float:
    """How many times longer files take to read the first time than the second."""

    def seconds(path: Path) -> float:
        with path.open("rb", buffering=0) as file:
            start = time.perf_counter()
            file.read()
            return time.perf_counter() - start

    return statistics.median(seconds(path) / seconds(path) for path in paths)


class Gpu:
    """The first GPU, as the driver's management library sees it. That needs no CUDA context."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libnvidia-ml.so.1")
        self._handle = ctypes.c_void_p()
        self._call("nvmlInit_v2")
        self._call("nvmlDeviceGetHandleByIndex_v2", 0, ctypes.byref(self._handle))

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise RuntimeError(f"{name} failed with status {status}")

    def name(self) -> str:
        text = ctypes.create_string_buffer(96)
        self._call("nvmlDeviceGetName", self._handle, text, len(text))
        return text.value.decode()

    def used_megabytes(self) -> float:
        """The memory that all processes use, their CUDA contexts included."""
        total_free_used = (ctypes.c_ulonglong * 3)()
        self._call("nvmlDeviceGetMemoryInfo", self._handle, total_free_used)
        return float(total_free_used[2]) / 1e6
