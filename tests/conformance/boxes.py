"""Bounding boxes, points and random windows. tests/test_box_draws.py has their distributions."""

import itertools

import numpy as np

from .harness import Case, Each, noise

COUNTS = (7, 0, 40)


def corners(counts=COUNTS, axes=2, sized=False, scale=1, seed=0):
    random = np.random.default_rng(seed)

    def sample(count):
        size = random.uniform(0.1, 0.95, (count, 1)) ** 2 * random.uniform(0.4, 1, (count, axes))
        start = random.uniform(0, 1 - size)
        return np.hstack([start, size if sized else start + size]) * scale

    return Each(*map(sample, counts), dtype="float32")


def labels(counts=COUNTS, *row):
    return Each(
        *(np.arange(1, n + 1).repeat(max(row, default=1)).reshape(n, *row) for n in counts),
        dtype="int32",
    )


def anchor_grid():
    """Several shapes at each cell of several grids. Many of them overlap a box equally."""
    anchors = []
    for cells, (width, height) in itertools.product((19, 10, 3, 1), ((1, 1), (2, 1), (1, 2.5))):
        for x, y in itertools.product(np.arange(cells) + 0.5, repeat=2):
            anchors += [(x - width) / cells, (y - height) / cells]
            anchors += [(x + width) / cells, (y + height) / cells]
    return np.clip(anchors, 0, 1).tolist()


def cropped(image=1, least_share=None, rule=lambda shape, shared, areas: True):
    """Checks that the boxes and labels follow from the window, which is in units of 1 / image."""

    def check(*batches):
        for boxes, given, anchor, shape, moved, kept, indices in zip(*batches, strict=True):
            low, high = np.split(boxes, 2, axis=1)
            start, end = anchor / image, (anchor + shape) / image
            assert (start >= 0).all() and (end <= 1 + 1e-6).all()
            inside = [np.clip(edge, start, end) for edge in (low, high)]
            shared, areas = (inside[1] - inside[0]).prod(1), (high - low).prod(1)
            stays = ((low + high >= 2 * start) & (low + high < 2 * end)).all(1)
            stays = stays if least_share is None else shared >= least_share * areas
            assert indices.tolist() == np.flatnonzero(stays).tolist()
            np.testing.assert_array_equal(kept, given[stays])
            expected = np.hstack([(edge[stays] - start) / (end - start) for edge in inside])
            np.testing.assert_allclose(moved, expected, atol=1e-5)
            assert not len(boxes) or (stays.any() and rule(shape, shared, areas))

    return check


def crop(*inputs, **arguments):
    inputs = inputs or (corners(), labels())
    return Case("random_bbox_crop", *inputs, output_bbox_indices=True, **arguments)


def centre_and_canvas(library, images):
    """Twice the centre of a turned image's box, and the size that rotate gives the image."""
    angles, whole = Each(45.0, 135.0, -100.0).node(library), np.float32([[0, 0, 17, 12]])
    box = library.fn.bbox_rotate(whole, angle=angles, input_shape=[12, 17], bbox_normalized=False)
    return box[0, :2] + box[0, 2:], library.fn.rotate(images, angle=angles).shape()[1::-1]


def holds_region(*batches):
    assert all(start.dtype == np.int64 for start in batches[-1])
    assert all(2 <= y <= 4 and 3 <= x <= 6 for y, x in batches[-1])


def quarter_windows(shapes, anchors, sizes):
    for shape, anchor, size in zip(shapes, anchors, sizes, strict=True):
        assert anchor.dtype == size.dtype == shape.dtype
        assert (anchor >= 0).all() and (anchor + size <= shape[:2]).all()
        assert 0.19 < size.prod() / shape[:2].prod() < 0.31 and 1 <= size[1] / size[0] <= 1.5


BOXES, SIZED, SWITCH = corners(), corners(sized=True), Each(1, 0, 1)
ANGLES, SHAPES = Each(30.0, 10.0, -117.0), Each([480, 640], [9, 9], [333, 200], dtype="int64")
ANCHORS, FEW = anchor_grid(), (2, 0, 3)
ALWAYS = {"allow_no_crop": False, "scaling": [0.3, 0.9], "aspect_ratio": [0.5, 2]}

CASES = [
    Case("bb_flip", SIZED),
    Case("bb_flip", BOXES, ltrb=True, horizontal=Each(0, 1, 1), vertical=SWITCH),
    Case("bb_flip", Each([0.1, 0.2, 0.3, 0.4] * 2), vertical=1),
    Case("bb_flip", Each([[0.1, 0.2, 0.3]])).fails("rows of 4 numbers"),
    Case("coord_flip", noise("NC", "float32", (0, 1), C=2)),
    Case("coord_flip", noise("NC", "float32", C=1), center_x=Each(1.0, 2.0, 3.0)),
    Case("coord_flip", noise("NC", "float32"), layout="zxy", flip_x=0, flip_z=SWITCH, center_z=9.0),
    Case("coord_flip", noise("NC", "float32"), flip_y=1, center_y=Each(1.0, 2.0, -3.0)),
    Case("coord_flip", noise("NC", "float32"), layout="xy").fails('"layout"'),
    Case("bbox_paste", SIZED, ratio=2.5),
    Case("bbox_paste", BOXES, ltrb=True, ratio=Each(1.0, 2.0, 4.0), paste_x=1, paste_y=Each(0.3)),
    Case("bbox_paste", BOXES, ratio=0.5).fails('"ratio"'),
    Case("bbox_rotate", BOXES, angle=ANGLES, input_shape=SHAPES),
    Case("bbox_rotate", BOXES, labels(), angle=90.0, input_shape=[31, 50]),
    Case("bbox_rotate", SIZED, angle=ANGLES, input_shape=SHAPES, bbox_layout="xyWH", mode="fixed"),
    Case(
        "bbox_rotate",
        BOXES,
        labels(COUNTS, 1),
        angle=ANGLES,
        input_shape=[3, 100, 300],
        shape_layout="CWH",
        keep_size=True,
        remove_threshold=0.7,
        mode="halfway",
    ),
    Case(
        "bbox_rotate",
        corners(scale=200),
        labels(),
        angle=ANGLES,
        input_shape=[200, 200],
        bbox_normalized=False,
        size=Each([120.5, 150.0]),
    ),
    Case("bbox_rotate", noise(H=12, W=17))
    .written(centre_and_canvas)
    .satisfies(lambda _, centres, sizes: np.testing.assert_allclose(centres, sizes, 1e-5)),
    Case("bbox_rotate", BOXES, labels(FEW), angle=1, input_shape=[9, 9]).fails("there are 7 boxes"),
    Case("box_encoder", BOXES, labels(), anchors=ANCHORS),
    Case("box_encoder", corners((300,), seed=1), labels((300,), 1), anchors=ANCHORS, criteria=0.1),
    Case("box_encoder", Each([[0.5, 0.5, 0.5, 0.6], [2, 2, 3, 3]]), Each([4, 5]), anchors=ANCHORS),
    Case(
        "box_encoder",
        BOXES,
        labels(),
        anchors=ANCHORS[-400:],
        criteria=0.0,
        offset=True,
        scale=300,
        means=[0.1, 0.2, 0.3, 0.4],
        stds=[0.1, 0.1, 0.2, 0.2],
    ),
    Case("box_encoder", BOXES, labels(), anchors=[0, 0, 1]).fails('"anchors" must have 4 numbers'),
    Case("box_encoder", Each([[0, 0, np.nan, 1]]), Each([1]), anchors=[0, 0, 1, 1]).fails("finite"),
    crop(SIZED, labels(COUNTS, 2), ltrb=False),
    crop(BOXES, bbox_layout="XxYy", allow_no_crop=False),
    crop(**ALWAYS, seed=1).satisfies(cropped()),
    crop(**ALWAYS, bbox_prune_threshold=0.4).satisfies(cropped(least_share=0.4)),
    crop(**ALWAYS, thresholds=[0.3], all_boxes_above_threshold=False, num_attempts=20).satisfies(
        cropped(rule=lambda shape, both, areas: max(both / (areas + shape.prod() - both)) >= 0.3)
    ),
    crop(corners(FEW), labels(FEW), **ALWAYS, thresholds=[0.6], threshold_type="overlap").satisfies(
        cropped(rule=lambda shape, shared, areas: min(shared / areas) >= 0.6)
    ),
    crop(**ALWAYS, thresholds=[1.0], total_num_attempts=500).satisfies(cropped()),
    crop(crop_shape=Each([30, 50]), input_shape=[60, 200], shape_layout="HW").satisfies(
        cropped([200, 60], rule=lambda shape, *_: shape.tolist() == [50, 30])
    ),
    crop(
        corners(axes=3),
        labels(),
        **ALWAYS | {"aspect_ratio": [2, 2, 0.1, 9, 0.5, 0.5]},
        input_shape=Each([100, 100, 100]),
    ).satisfies(cropped(rule=lambda shape, *_: np.allclose(shape / shape[1], [2, 1, 2]))),
    crop(**ALWAYS, thresholds=[1.0]).fails("none of 1000000 windows met the constraints"),
    crop(corners(scale=2)).fails("not within 0 and 1"),
    crop(crop_shape=[1, 1]).fails('"crop_shape" needs "input_shape"'),
    Case("roi_random_crop", roi_start=Each([-4, 7]), roi_shape=[3, 5], crop_shape=[3, 5]),
    Case("roi_random_crop", noise("HW"), roi_start=[0, 0], roi_end=[2, 3], crop_shape=Each([5, 6])),
    Case(
        "roi_random_crop",
        roi_start=[4, 3],
        roi_end=Each([6, 9]),
        crop_shape=[4, 3],
        in_shape=[9, 9],
        seed=1,
    ).satisfies(holds_region),
    Case("roi_random_crop", roi_start=[4], roi_end=[6], crop_shape=[9], in_shape=[8]).fails("fit"),
    Case("random_crop_generator", SHAPES, random_area=[1, 1], num_attempts=0).satisfies(
        lambda shapes, anchors, sizes: np.testing.assert_array_equal(
            sizes, [[480, 640], [9, 9], [266, 200]]
        )
    ),
    Case(
        "random_crop_generator",
        Each([480, 640, 3], [100, 90, 1], [333, 500, 3]),
        random_area=[0.2, 0.3],
        random_aspect_ratio=[1, 1.5],
        seed=1,
    ).satisfies(quarter_windows),
    Case("random_crop_generator", Each([5])).fails("not the shape of an image"),
]
