"""Turns the results of run.py into Markdown tables."""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

from rows import ROWS

Result = dict[str, Any]

# The processor's caches alone make a second read up to about twice as fast.
EVICTED_SLOWDOWN = 3

RESOURCES = {
    "import_seconds": ("Import, s", ".2f"),
    "first_batch_seconds": ("From the definition to the first batch, s", ".2f"),
    "idle_cores": ("Cores used when idle", ".3f"),
    "gpu_megabytes_early": ("GPU memory after one interval, MB", ",.0f"),
    "gpu_megabytes_late": ("GPU memory after two, MB", ",.0f"),
    "gpu_megabytes_closed": ("GPU memory once closed, MB", ",.0f"),
}


def best(results: list[Result], row: str, library: str) -> Result | None:
    """The library's fastest setting in a row."""
    found = [
        r
        for r in results
        if (r["row"], r["library"]) == (row, library) and "images_per_second" in r
    ]
    return max(found, key=lambda result: result["images_per_second"], default=None)


def settings_of(result: Result) -> str:
    shown = {key: value for key, value in result["settings"].items() if key != "exec_dynamic"}
    return ", ".join(f"{key}={value}" for key, value in shown.items()) or "defaults"


def speed_of(result: Result | None) -> str:
    return f"{result['images_per_second']:,.0f} on {result['cores']:.1f} cores" if result else ""


def table(header: list[str], lines: list[list[str]]) -> str:
    if not lines:
        return ""
    return "".join(
        f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *lines]
    )


def speeds(results: list[Result]) -> str:
    lines = []
    for name, row in ROWS.items():
        ours, theirs = best(results, name, "godali"), best(results, name, "dali")
        theirs = theirs or best(results, name, "torch")
        if name not in ("sweep", "resources", "iterator") and (ours or theirs):
            ratio = ours and theirs and ours["images_per_second"] / theirs["images_per_second"]
            lines.append(
                [
                    row.title,
                    speed_of(ours),
                    speed_of(theirs),
                    f"{ratio:.2f}" if ratio else "",
                    settings_of(theirs) if theirs else "",
                ]
            )
    return table(
        ["Workload", "godali, img/s", "DALI or PyTorch, img/s", "Ratio", "Their best"], lines
    )


def resources(results: list[Result]) -> str:
    pair = [best(results, "resources", library) or {} for library in ("godali", "dali")]
    lines = [
        [title, *(format(result[key], style) if key in result else "" for result in pair)]
        for key, (title, style) in RESOURCES.items()
        if any(key in result for result in pair)
    ]
    return table(["train, in a fresh process", "godali", "DALI"], lines)


def storage(results: list[Result]) -> str:
    lines = []
    for name in ("webdataset", "tfrecord", "cold"):
        for library in ("godali", "dali"):
            plain, found = best(results, "train", library), best(results, name, library)
            if found is None:
                continue
            share = plain and f"{found['images_per_second'] / plain['images_per_second']:.0%}"
            note = ""
            if slowdown := found.get("cold_slowdown"):
                verdict = "evicted" if slowdown >= EVICTED_SLOWDOWN else "NOT EVICTED"
                note = f"{verdict}: a file's first read took {slowdown:.1f} times its second"
            lines.append([ROWS[name].title, library, share or "", note])
    return table(["Storage", "Library", "Share of its own train", "Page cache"], lines)


def long_list(results: list[Result]) -> str:
    lines = [
        [
            r["library"],
            f"{r['samples']:,}",
            f"{r['first_batch_seconds']:.1f}",
            f"{r['peak_megabytes']:,.0f}",
        ]
        for r in results
        if r["row"] == "long-list" and "error" not in r
    ]
    return table(["A long file list", "Lines", "To the first batch, s", "Peak memory, MB"], lines)


def model(results: list[Result]) -> str:
    lines = []
    for result in results:
        for task in ("train", "infer") if "train_fed" in result else ():
            constant, fed = result[f"{task}_constant"], result[f"{task}_fed"]
            cost = 1e6 / fed - 1e6 / constant
            lines.append(
                [task, f"{constant:,.0f}", f"{fed:,.0f}", f"{fed / constant:.1%}", f"{cost:.1f}"]
            )
    header = ["ResNet-50", "Constant batch, img/s", "Fed, img/s", "Share", "Added µs an image"]
    return table(header, lines)


def iterator(results: list[Result]) -> str:
    lines = [
        [f"{through:,.0f}", f"{alone:,.0f}", f"{through / alone:.0%}"]
        for r in results
        if "without_iterator" in r
        for through, alone in [(r["images_per_second"], r["without_iterator"])]
    ]
    return table(["Through the iterator, img/s", "pipe.run(), img/s", "Share"], lines)


def sweep(results: list[Result]) -> str:
    speeds: dict[str, list[float]] = {}
    for r in results:
        if r["row"] == "sweep" and "error" not in r:
            speeds.setdefault(settings_of(r), []).append(r["images_per_second"])
    medians = {settings: statistics.median(runs) for settings, runs in speeds.items()}
    lines = [
        [settings, f"{speed:,.0f}", f"{speed / max(medians.values()):.0%}"]
        for settings, speed in medians.items()
    ]
    return table(["godali's settings for train", "Median img/s", "Share of the best"], lines)


def failures(results: list[Result]) -> str:
    lines = [
        [
            r["row"],
            r["library"],
            settings_of(r),
            " ".join(r["error"].replace("|", "/").split())[:200],
        ]
        for r in results
        if "error" in r
    ]
    return table(["Failed", "Library", "Settings", "Error"], lines)


def markdown(run: dict[str, Any]) -> str:
    heading = f"{run['machine']}; {run['seconds']} s a measurement.\n"
    sections = (speeds, storage, long_list, resources, model, iterator, sweep, failures)
    tables = [section(run["results"]) for section in sections]
    return "\n".join([heading, *filter(None, tables)])


if __name__ == "__main__":
    print(markdown(json.loads(Path(sys.argv[1]).read_text())))
