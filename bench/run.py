"""Measures godali beside DALI and PyTorch, and writes results.json and results.md."""

import argparse
import dataclasses
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import meters
import report
from rows import CORES, ROWS
from workloads import Job

LIBRARIES = ["godali", "dali", "torch"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"by default all: {', '.join(ROWS)}")
    add("--source", type=Path, required=True, help="a folder with JPEG files, at any depth")
    add("--out", type=Path, default=Path("build/bench"), help="the folder for the results")
    add(
        "--scratch",
        type=Path,
        default=Path(tempfile.gettempdir(), "godali-bench"),
        help="where the datasets are made and kept; all of them take 12 GB",
    )
    add("--dali-python", default=sys.executable, help="a Python that has DALI")
    add("--only", choices=LIBRARIES, action="append", help="measure only this library")
    add("--seconds", type=float, default=1.5, help="the time for which each setting is measured")
    add("--timeout", type=float, default=60, help="the time after which a measurement is given up")
    add("--files", type=int, default=20_000, help="the size of the main dataset")
    add("--batch-size", type=int, help="replaces every row's batch size")
    add("--no-gpu", action="store_true", help="run every row on the CPU")
    add("--set", type=json.loads, default={}, metavar="JSON", help="Pipeline arguments for godali")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    return arguments


def measure(python: str, jobs: list[Job], timeout: float) -> Iterator[dict[str, Any]]:
    """Gives each job's figures. The jobs share a process, unless one crashes or hangs it."""
    while jobs:
        reading, writing = os.pipe()
        fields = json.dumps([dataclasses.asdict(job) for job in jobs])
        command = [python, str(Path(__file__).with_name("measure.py")), fields, str(writing)]
        process = subprocess.Popen(command, pass_fds=[writing], start_new_session=True)
        os.close(writing)
        try:
            # Unbuffered, or a line could wait in the buffer where select does not see it.
            with os.fdopen(reading, "rb", buffering=0) as results:
                while jobs:
                    jobs = jobs[1:]
                    if not select.select([results], [], [], timeout)[0]:
                        yield {"error": f"no result within {timeout:g} s"}
                        break
                    if not (line := results.readline()):
                        yield {"error": "the process ended without a result"}
                        break
                    yield json.loads(line)
        finally:
            # The group holds the process and its workers. Their own shutdown can take seconds.
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def summary(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"FAILED: {result['error']}"
    return " ".join(f"{key}={value:.6g}" for key, value in result.items() if type(value) is float)


def main() -> int:
    arguments = parse_arguments()
    rows = {name: ROWS[name] for name in arguments.rows or ROWS}
    use_gpu = not arguments.no_gpu and any(row.gpu for row in rows.values())
    machine = f"{meters.Gpu().name() if use_gpu else 'No GPU'}, {CORES} cores"
    results: list[dict[str, Any]] = []
    run = {"machine": machine, "seconds": arguments.seconds, "results": results}
    arguments.out.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()

    for name, row in rows.items():
        root = datasets.prepare(row.data, arguments.source, arguments.scratch, arguments.files)
        root = datasets.repack(root, row.storage)
        for library in [x for x in row.settings if x in (arguments.only or LIBRARIES)]:
            jobs = [
                Job(
                    library=library,
                    method=row.method,
                    root=str(root),
                    storage=row.storage,
                    transform=row.transform,
                    gpu=row.gpu and use_gpu,
                    batch_size=arguments.batch_size or row.batch_size,
                    seconds=arguments.seconds,
                    settings=arguments.set | settings if library == "godali" else settings,
                )
                for settings in row.settings[library]
            ]
            python = arguments.dali_python if library == "dali" else sys.executable
            for job, figures in zip(jobs, measure(python, jobs, arguments.timeout), strict=True):
                results.append({"row": name, **dataclasses.asdict(job), **figures})
                print(
                    f"{time.monotonic() - start:4.0f}s {name}, {library}",
                    f"({report.settings_of(results[-1])}): {summary(figures)}",
                    flush=True,
                )
                (arguments.out / "results.json").write_text(json.dumps(run, indent=1))
                (arguments.out / "results.md").write_text(report.markdown(run))

    print("\n" + report.markdown(run))
    return int(any("error" in result for result in results))


if __name__ == "__main__":
    sys.exit(main())
