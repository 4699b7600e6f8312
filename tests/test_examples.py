"""The examples and the benchmark, run as their users run them, on small inputs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent
COLOURS = {"blue": (20, 40, 200), "green": (30, 180, 60), "red": (220, 30, 30)}


def run(script, *arguments, cwd, check=True):
    command = [sys.executable, ROOT / script, *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def classes(tmp_path):
    """Three classes of plain colours."""
    root = tmp_path / "my classes"
    for name, colour in COLOURS.items():
        (root / name).mkdir(parents=True)
        for i in range(8):
            Image.new("RGB", (60 + i, 50), colour).save(root / name / f"{i}.jpg", quality=95)
    return root


def test_the_demo_draws_the_images_of_a_folder(classes, tmp_path):
    result = run("examples/demo.py", "--data", classes, "--batches", 2, cwd=tmp_path)
    assert re.search(r"[1-9][\d,]* images a second .* from 24 files", result.stdout)
    centres = np.asarray(Image.open(tmp_path / "contact-sheet.jpg"), int)[112::224, 112::224]
    distances = np.abs(centres.reshape(32, 1, 3) - list(COLOURS.values())).max(axis=2)
    assert distances.min(axis=1).max() <= 4
    assert set(distances.argmin(axis=1)) == {0, 1, 2}


def test_the_demo_names_a_damaged_file(tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    result = run("examples/demo.py", "--data", tmp_path, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "broken.jpg" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_resnets_loss_falls(classes, tmp_path):
    pytest.importorskip("torchvision")
    options = ["--model=resnet18", "--epochs=5", "--batch-size=12", "--side=32"]
    result = run("examples/train_resnet.py", classes, *options, cwd=tmp_path)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", result.stdout)]
    assert len(losses) == 5
    assert losses[-1] < losses[0] / 2


def benchmark(classes, tmp_path, *arguments):
    options = ["--no-gpu", "--files=20", "--batch-size=2", "--seconds=0.01", "--out=."]
    options += ["--source", classes, "--scratch", tmp_path / "scratch"]
    result = run("bench/run.py", *arguments, *options, cwd=tmp_path, check=False)
    return result, json.loads((tmp_path / "results.json").read_text())["results"]


def test_the_benchmark_reports_both_libraries(dali, classes, tmp_path):
    result, figures = benchmark(classes, tmp_path, "cpu")
    assert result.returncode == 0, result.stderr
    assert [entry["library"] for entry in figures] == ["godali", "dali"]
    ratio = figures[0]["images_per_second"] / figures[1]["images_per_second"]
    assert f"| {ratio:.2f} |" in (tmp_path / "results.md").read_text()
    run("bench/chart.py", "results.json", "chart.png", cwd=tmp_path)
    assert Image.open(tmp_path / "chart.png").width == 1200


def test_the_benchmark_runs_ssd_in_both_libraries(dali, classes, tmp_path):
    result, figures = benchmark(classes, tmp_path, "ssd")
    assert result.returncode == 0, result.stderr
    assert {one["library"] for one in figures if one["images_per_second"]} == {"godali", "dali"}


def test_the_benchmark_outlives_a_crash(classes, tmp_path):
    result, figures = benchmark(classes, tmp_path, "latency", "cpu", "--dali-python=false")
    assert result.returncode == 1
    assert ["error" in entry for entry in figures] == [False, True, True, False, True]
