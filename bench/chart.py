"""Draws the results of run.py as bars: godali's speed as a multiple of DALI's."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from report import best
from rows import ROWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="results.json")
    parser.add_argument("picture", type=Path, help="the SVG or PNG file to write")
    arguments = parser.parse_args()
    run = json.loads(arguments.results.read_text())

    speeds = {}
    for name, row in ROWS.items():
        ours, theirs = (best(run["results"], name, library) for library in ("godali", "dali"))
        if ours and theirs and name != "resources":
            speeds[row.title] = (ours["images_per_second"], theirs["images_per_second"])
    if not speeds:
        parser.error("no row has a result for both godali and DALI")

    figure = Figure(figsize=(8, 1.4 + 0.5 * len(speeds)), layout="constrained")
    axes = figure.subplots()
    for side, (library, colour) in enumerate([("godali", "#0072b2"), ("DALI", "#a0a0a0")]):
        places = [line + 0.4 * side - 0.2 for line in range(len(speeds))]
        lengths = [pair[side] / pair[1] for pair in speeds.values()]
        bars = axes.barh(places, lengths, 0.38, color=colour, label=library)
        axes.bar_label(bars, [f"{pair[side]:,.0f}" for pair in speeds.values()], padding=3, size=8)
    axes.set_yticks(range(len(speeds)), list(speeds))
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Speed as a multiple of DALI's best setting; labels are images a second")
    axes.set_title(run["machine"], size=10)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(arguments.picture, dpi=150)


if __name__ == "__main__":
    main()
