"""fn.dump_image writes files that another program reads."""

import numpy as np
import pytest
from PIL import Image

import godali
from conformance.harness import Case, noise


@pytest.mark.parametrize("channels", [1, 3])
def test_files_hold_the_images(channels, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = noise(C=channels)
    (passed,), _ = Case("dump_image", images, suffix="x", input_layout="HWC").run(godali, device)
    for i, image in enumerate(images.samples):
        np.testing.assert_array_equal(passed[i], image)
        np.testing.assert_array_equal(np.atleast_3d(Image.open(f"{i}-x-0.ppm")), image)


def test_other_images_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(godali.GodaliError, match="1 or 3 channels"):
        Case("dump_image", noise(C=2)).run(godali)
    with pytest.raises(godali.ArgumentError, match="input_layout"):
        Case("dump_image", noise(), input_layout="CHW").run(godali)
