"""The examples of detection and self-supervision, on pictures whose objects are plain colours."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

COLOURS = np.array([(200, 30, 30), (30, 200, 30), (30, 30, 200)])


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples")
    return importlib.import_module


@pytest.fixture
def coco(tmp_path):
    """Each image has one rectangle on black, in the colour of its category."""
    random, images, objects = np.random.default_rng(0), [], []
    for n in range(9):
        x, y, width, height = random.integers([0, 0, 50, 40], [70, 50, 90, 70]).tolist()
        pixels = np.zeros((120, 160, 3), np.uint8)
        pixels[y : y + height, x : x + width] = COLOURS[n % 3]
        name = f"{n % 3}/{n}.jpg"
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name, quality=98, subsampling=0)
        images.append({"id": n, "file_name": name, "width": 160, "height": 120})
        box = [x, y, width, height]
        objects.append({"id": n, "image_id": n, "category_id": n % 3 + 1, "bbox": box})
    categories = [{"id": n, "name": str(n)} for n in (1, 2, 3)]
    content = {"images": images, "annotations": objects, "categories": categories}
    (tmp_path / "objects.json").write_text(json.dumps(content))
    return str(tmp_path), str(tmp_path / "objects.json")


def painted(side, boxes, labels):
    """The label of each pixel, by the boxes."""
    canvas = np.zeros((side, side), int)
    for box, label in zip(boxes, labels, strict=True):
        left, top, right, bottom = (box * side).round().astype(int).clip(0)
        canvas[top:bottom, left:right] = label
    return canvas


def seen(image):
    """The label of each pixel, by its colour."""
    return np.where(image.max(axis=2) > 100, image.argmax(axis=2) + 1, 0)


def test_ssd_targets_lie_on_their_objects(example, coco):
    ssd = example("ssd_detection")
    outputs = ssd.detection_batches(*coco, batch_size=16, seed=1).run()
    for image, rows, labels in zip(*map(example("sheet").samples, outputs), strict=True):
        centres, sizes = np.hsplit(rows[labels > 0], 2)
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        expected = seen(image.transpose(1, 2, 0) * ssd.STD + ssd.MEAN)
        assert expected.any()
        assert (painted(ssd.SIDE, boxes, labels[labels > 0]) == expected).mean() > 0.95


def test_mosaic_boxes_lie_on_their_objects(example, coco):
    mosaic = example("mosaic")
    outputs = mosaic.mosaics(*coco, batch_size=9, seed=1).run()
    images, all_boxes, all_labels = map(example("sheet").samples, outputs)
    assert max(len(set(labels)) for labels in all_labels) == 3
    for image, boxes, labels in zip(images, all_boxes, all_labels, strict=True):
        canvas = painted(mosaic.SIDE, boxes, labels)
        assert (canvas == seen(image))[canvas > 0].mean() > 0.97


def test_two_views_differ_and_show_one_image(example, coco):
    outputs = example("two_views").pairs(coco[0], batch_size=32, seed=1).run()
    first, second, labels = map(np.stack, map(example("sheet").samples, outputs))
    assert (first != second).any(axis=(1, 2, 3)).all()
    for views in (first, second):
        colours = views.mean(axis=(1, 2))
        grey = np.ptp(colours, axis=1) < 0.5
        assert 0 < grey.sum() < 16
        assert (colours.argmax(axis=1) == labels.ravel())[~grey].all()


@pytest.mark.parametrize("name", ["ssd_detection", "mosaic", "two_views"])
def test_the_sheet_shows_all_colours(example, coco, name, monkeypatch, tmp_path):
    inputs = coco[:1] if name == "two_views" else coco
    monkeypatch.setattr(sys, "argv", [name, *inputs, f"--sheet={tmp_path}/sheet.png"])
    example(name).main()
    assert set(np.unique(seen(np.asarray(Image.open(tmp_path / "sheet.png"))))) == {0, 1, 2, 3}
