"""godali.experimental.torchvision, against torchvision."""

import pickle

import pytest

torch = pytest.importorskip("torch")
v2 = pytest.importorskip("torchvision.transforms.v2")

from godali.experimental import torchvision as T  # noqa: E402
from godali.experimental.torchvision.v2 import functional  # noqa: E402

PIXELS = torch.randint(256, (3, 30, 44), dtype=torch.uint8, generator=torch.Generator())
IMAGE = v2.functional.to_pil_image(PIXELS)


def chain(library, **device):
    flip = library.RandomApply([library.RandomVerticalFlip(1, **device)], 1)
    return [library.Resize(20, **device), library.Pad(3, **device), flip, library.CenterCrop(22)]


def in_pipeline(compose):
    return any(compose._pipelines.values())


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_images_are_pillows(device, mode):
    compose = T.Compose([*chain(T, device=device), T.ColorJitter(contrast=(1.5, 1.5))])
    expected = v2.Compose([*chain(v2), v2.ColorJitter(contrast=(1.5, 1.5))])(IMAGE.convert(mode))
    assert compose(IMAGE.convert(mode)) == expected
    assert in_pipeline(compose) == (mode == "RGB")
    assert pickle.loads(pickle.dumps(compose))(IMAGE.convert(mode)) == expected


def test_tensors_are_torchvisions(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    for data, ours, theirs, levels in [
        (PIXELS, [], [], 1),
        (IMAGE, [T.PILToTensor()], [v2.PILToTensor()], 0),
        (PIXELS / 255, [T.Normalize([0.5], [2])], [v2.Normalize([0.5], [2])], 1e-5),
    ]:
        compose = T.Compose([*chain(T, device=device), *ours])
        actual, expected = compose(data), v2.Compose([*chain(v2), *theirs])(data)
        assert actual.is_cuda == (device == "gpu")
        assert in_pipeline(compose) == (actual.dtype == torch.uint8)
        torch.testing.assert_close(actual.cpu(), expected, rtol=0, atol=levels)
    cropped = functional.crop(PIXELS, 1, 2, height=3, width=4, device=device)
    assert cropped.is_cuda == (device == "gpu") and torch.equal(cropped.cpu(), PIXELS[:, 1:4, 2:6])


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_samples_get_their_own_draws_and_frames_share_them(dtype):
    copies = PIXELS.to(dtype).expand(8, -1, -1, -1)
    first, again = (T.Compose([T.RandomCrop(5)], batch_size=8, seed=4)(copies) for _ in range(2))
    assert torch.equal(first, again) and len(first.unique(dim=0)) > 4
    assert len(T.Compose([T.RandomCrop(5)], layout="FCHW")(copies).unique(dim=0)) == 1


def test_the_dataloader_translates_them(tmp_path, recwarn):
    from godali.plugin.pytorch import DataLoader

    IMAGE.save(path := tmp_path / "image.png")
    (batch,) = DataLoader([path], transform=T.Compose([*chain(T), T.PILToTensor()]))
    assert torch.equal(batch[0].cpu(), v2.Compose([*chain(v2), v2.PILToTensor()])(IMAGE))
    assert not [one for one in recwarn if "falls back" in str(one.message)]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda: T.Resize(3, device="tpu"), "device"),
        (lambda: T.Compose([], layout="NCHW"), "batch_size"),
        (lambda: T.Compose([], layout="CHW")(IMAGE), "layout CHW"),
        (lambda: T.Compose([], batch_size=1)(PIXELS.expand(2, -1, -1, -1)), "2 samples"),
        (lambda: T.Compose([])("file.jpg"), "PIL image or a tensor"),
    ],
)
def test_wrong_use_is_refused(wrong, message):
    with pytest.raises(ValueError, match=message):
        wrong()
