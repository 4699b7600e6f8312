"""The shared sampling layer, through readers other than readers.file."""

import io
import shutil
import tarfile

import numpy as np
import pytest
from PIL import Image

from reading import arrays, assert_same, pipeline


def archive(folder):
    with tarfile.open(folder / "a.tar", "w") as tar:
        for i in range(6):
            header = tarfile.TarInfo(f"{i}.x")
            header.size = 2 - (i == 2)
            tar.addfile(header, io.BytesIO(bytes([i, 0])))
    return lambda fn, at, **more: fn.readers.webdataset(
        paths=at / "a.tar", ext="x", dtypes=1, **more
    )


def array_files(folder):
    for i in range(6):
        np.save(folder / f"{i}.npy", np.full((3, 3) if i != 2 else 3, i))
    return lambda fn, at, **more: fn.readers.numpy(file_root=at, **more)


def frames(folder):
    for i in range(6):
        (folder / str(i)).mkdir()
        for frame in range(2):
            Image.new("L", (8, 8), i).save(folder / f"{i}/{frame}.jpg", quality=100)
    (folder / "2/1.jpg").write_bytes(b"")
    return lambda fn, at, **more: fn.readers.sequence(file_root=at, sequence_length=2, **more)


@pytest.fixture(params=[archive, array_files, frames])
def build(request, tmp_path):
    """Builds pipelines over six samples that start with their own index. Sample 2 is bad."""
    (tmp_path / "here").mkdir()
    reader = request.param(tmp_path / "here")
    shutil.copytree(tmp_path / "here", tmp_path / "there")

    def build(folder="here", **arguments):
        return pipeline(lambda fn: reader(fn, tmp_path / folder, **arguments), 4, on_error="skip")

    return build


def indices(pipe):
    return [sample.flat[0] for sample in arrays(pipe.run())[0]]


def test_a_bad_sample_is_skipped_and_listed(build):
    pipe = build()
    assert indices(pipe) == [0, 1, 3]
    assert len(pipe.errors) == 1


def test_a_sampler_chooses(build):
    assert indices(build(sampler=[5, 0, 5, 3])) == [5, 0, 5, 3]


def test_a_checkpoint_follows_its_dataset_to_another_folder(build):
    first, second = (build(folder, random_shuffle=True) for folder in ("here", "there"))
    first.run()
    second.load_state_dict(first.state_dict())
    assert_same(arrays(second.run()), arrays(first.run()))
