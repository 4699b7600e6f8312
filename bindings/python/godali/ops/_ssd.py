"""The crop that `random_bbox_crop` and `slice` have replaced."""

from typing import Any

from godali import fn
from godali.data_node import DataNode


def ssd_random_crop(
    images: DataNode, boxes: DataNode, labels: DataNode, /, *, num_attempts: int = 1, **kwargs: Any
) -> list[DataNode]:
    """Crops images (HWC) as SSD does, and returns them with their remaining boxes and labels.

    The boxes are relative, as left, top, right and bottom. `num_attempts` is the windows that are
    tried for one threshold of overlap. Other keywords, such as `seed`, go to `random_bbox_crop`.
    """
    anchor, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        bbox_layout="xyXY",
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        scaling=[0.3, 1],
        aspect_ratio=[0.5, 2],
        num_attempts=num_attempts,
        **kwargs,
    )
    return [fn.slice(images, anchor, shape), boxes, labels]
