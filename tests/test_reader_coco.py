"""readers.coco, beside DALI and pycocotools."""

import json

import numpy as np
import pytest

import godali
from reading import assert_like_dali, assert_same, failure, read, written_by_tools


def reader(folder, **arguments):
    if "preprocessed_annotations" not in arguments:
        arguments.setdefault("annotations_file", str(folder / "instances.json"))
    return lambda fn: fn.readers.coco(name="Reader", file_root=str(folder), **arguments)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return written_by_tools("coco", tmp_path_factory)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"ltrb": True, "ratio": True, "polygon_masks": True, "image_ids": True},
        {"ratio": True, "skip_empty": True, "size_threshold": 4.0, "include_iscrowd": False},
        {"ltrb": True, "avoid_class_remapping": True, "masks": True, "save_img_ids": True},
        {"images": ["9.jpg", "3.jpg", "9.jpg"], "image_ids": True},
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_like_dali(dali, dataset, arguments):
    assert_like_dali(dali, reader(dataset[0], **arguments), 30)


@pytest.mark.parametrize("ratio", [False, True])
def test_pixel_masks_are_those_of_pycocotools(dataset, ratio):
    folder, expected = dataset
    *_, masks, ids = read(reader(folder, pixelwise_masks=True, image_ids=True, ratio=ratio), 30)
    assert_same([masks], [[expected[id.item()][..., None].astype(np.int32) for id in ids]])


@pytest.mark.parametrize("kind", ["polygon_masks", "pixelwise_masks"])
def test_preprocessed_annotations_pass_between_the_libraries(dali, dataset, tmp_path, kind):
    outputs, saved = {kind: True, "image_ids": True}, {}
    for library in (dali, godali):
        folder = tmp_path / library.__name__
        folder.mkdir()
        saving = {"save_preprocessed_annotations_dir": str(folder), "ltrb": True, **outputs}
        expected = read(
            reader(dataset[0], save_preprocessed_annotations=True, **saving), 30, library
        )
        saved[library] = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert saved[godali] == saved[dali]
    define = reader(dataset[0], preprocessed_annotations=folder, **outputs)
    assert_same(read(define, 30), expected)
    (folder / "labels.dat").write_bytes(b"\1\0\0\0\1\0\0\0")
    assert "the files disagree" in failure(define)


def write(folder, boxes, **changes):
    (folder / "a.jpg").write_bytes(b"a")
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 51, "height": 35}],
        "categories": [{"id": 7}],
        "annotations": [{"image_id": 1, "category_id": 7, "bbox": box} for box in boxes],
    }
    (folder / "instances.json").write_text(json.dumps(document | changes))


def test_boxes_are_clipped_to_the_image(tmp_path):
    write(tmp_path, [[40, 5, 11.1, 10], [-2, -1, 5, 40], [60, 5, 3, 3]])
    assert_same(read(reader(tmp_path), 1)[1:2], [[np.float32([[40, 5, 11, 10], [0, 0, 3, 35]])]])
    write(
        tmp_path,
        np.random.default_rng(0).uniform([0, 0, 51, 35], [50, 34, 60, 60], (500, 4)).tolist(),
    )
    (boxes,) = read(reader(tmp_path, ratio=True), 1)[1]
    assert len(boxes) == 500 and (boxes[:, :2] + boxes[:, 2:]).max() == 1
    assert read(reader(tmp_path, ratio=True, ltrb=True), 1)[1][0].max() == 1


def test_annotations_as_other_tools_write_them(tmp_path):
    write(
        tmp_path,
        [],
        images=[{"id": "1", "file_name": "a.jpg", "width": 51.0, "height": 35.0}],
        annotations=[
            {"image_id": 1, "category_id": 7, "bbox": [1, "2", 3, 4], "iscrowd": False},
            {"image_id": 1, "category_id": 7, "bbox": [0, 0, 1, 1], "iscrowd": True},
        ],
    )
    path = tmp_path / "instances.json"
    path.write_text(path.read_text(), "utf-16")
    got = read(reader(tmp_path, include_iscrowd=False, pixelwise_masks=True), 1)
    expected = [np.float32([[1, 2, 3, 4]]), np.int32([1]), np.zeros((35, 51, 1), np.int32)]
    assert_same(got[1:], [[one] for one in expected])


ANNOTATION = {"image_id": 1, "category_id": 7, "bbox": [1, 1, 2, 2]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bbox": [1, 2, 3]}, '/annotations/0: an annotation needs an "image_id"'),
        ({"bbox": "1 2 3 4"}, "/annotations/0/bbox: the value is of the wrong kind"),
        ({"bbox": [None, 1, 2, 2]}, "the coordinate null is not a number"),
        ({"segmentation": [[0, 0, None, 0, 5, 5]]}, "each a list of numbers"),
        ({"category_id": 8}, 'the category 8, which is not in "categories"'),
        ({"segmentation": [[1, 2, 3]]}, "an odd number of coordinates"),
        ({"segmentation": [[0, 0, 1e12, 0, 5, 5]]}, "a polygon reaches more than"),
        ({"segmentation": {"size": [35, 51], "counts": [9, 9999]}}, "with 10008 pixels"),
        ({"segmentation": {"size": [35, 51], "counts": "~"}}, "malformed"),
    ],
)
def test_bad_annotations_name_the_file_and_cause(tmp_path, change, cause):
    write(tmp_path, [], annotations=[ANNOTATION | change])
    message = failure(reader(tmp_path, pixelwise_masks=True))
    assert "instances.json" in message and cause in message


def test_a_truncated_file_names_the_offset(tmp_path):
    (tmp_path / "instances.json").write_text('{"images": [{"id": 1, "file_name": "a"}')
    assert "offset 39" in failure(reader(tmp_path))


def test_real_annotations(dali, test_data):
    folder = test_data / "awkward"
    boxes = read(reader(folder, annotations_file=folder / "coco.json", ltrb=True), 3)[1]
    assert [box.tolist() for box in boxes] == [[[5, 5, 25, 15]], [], [[40, 5, 51, 15]]]
    assert boxes[1].shape == (0, 4)
    path = str(test_data / "coco/instances.json")
    for kind in ("polygon_masks", "pixelwise_masks"):
        define = reader(test_data / "coco/images", annotations_file=path, **{kind: True})
        assert_like_dali(dali, define, 6)
