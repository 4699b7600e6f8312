"""The operator behind the DataLoader, `_torchvision.compose`, against torchvision on Pillow."""

import io
import json

import numpy as np
import pytest

torch = pytest.importorskip("torch")
v1 = pytest.importorskip("torchvision.transforms")

from PIL import Image  # noqa: E402
from torchvision.transforms import InterpolationMode as Mode  # noqa: E402
from torchvision.transforms import autoaugment, v2  # noqa: E402

from godali.plugin.pytorch import _steps  # noqa: E402
from godali.plugin.pytorch._program import translate  # noqa: E402
from godali.plugin.pytorch._runner import Plan, Runner  # noqa: E402
from godali.plugin.pytorch._samples import Files  # noqa: E402

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
versions = pytest.mark.parametrize("T", [v1, v2], ids=["v1", "v2"])


def encode(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def noise(height, width, low=0, high=256):
    return np.random.default_rng(height).integers(low, high, (height, width, 3), np.uint8)


FILES = [
    encode(noise(37, 53)),
    encode(noise(90, 61, 40, 200), "JPEG"),
    encode(noise(48, 331), "JPEG"),
    encode(noise(20, 20)[..., 0], "JPEG"),
]


def ours(transforms, files, device, seed=0):
    runner = Runner(Plan(translate(transforms), False, 0 if device == "gpu" else None, None))
    runner.feed(Files(False, files, list(map(len, files)), []), seed, 0)
    batch = runner.take()
    batch = batch.as_cpu() if device == "gpu" else batch
    return [torch.from_dlpack(batch[i]) for i in range(len(files))]


def theirs(transforms, files):
    return [v1.Compose(transforms)(Image.open(io.BytesIO(one)).convert("RGB")) for one in files]


def check(transforms, device, files=FILES, levels=0):
    for actual, expected in zip(
        ours(transforms, files, device), theirs(transforms, files), strict=True
    ):
        torch.testing.assert_close(actual, expected.as_subclass(torch.Tensor), rtol=0, atol=levels)


def exact_cases(T):
    flip, upend = T.RandomHorizontalFlip(1), T.RandomVerticalFlip(1)
    yield from ([T.Resize(size, mode)] for mode in Mode for size in (17, (70, 45), (37, 7)))
    yield [T.Resize(30, max_size=40)]
    yield [T.Resize(33, Mode.BICUBIC), T.CenterCrop(20)]
    yield [flip, T.CenterCrop((19, 17)), upend, T.Resize(40), flip, T.CenterCrop(11), T.Resize(5)]
    yield [T.CenterCrop((41, 64))]
    yield [T.RandomResizedCrop(24, scale=(2, 2), ratio=(1.2, 1.2)), upend]
    for mode in ("constant", "edge", "reflect", "symmetric"):
        yield [flip, T.Pad((1, 2, 45, 4), (9, 8, 7), mode)]
    yield [T.Pad((3, 5), 77)]
    yield [T.Resize((20, 20)), T.RandomCrop((26, 24), (1, 2, 3, 4), padding_mode="reflect")]
    for mode in (Mode.NEAREST, Mode.BILINEAR, Mode.BICUBIC):
        for angle in (0, 17.5, -90, 180):
            yield [upend, T.RandomRotation((angle, angle), mode, fill=(1, 2, 3))]
            yield [T.RandomRotation((angle, angle), mode, expand=True)]
        yield [T.RandomRotation((33, 33), mode, center=(4, 9))]
        yield [T.RandomAffine((20, 20), None, (0.75, 0.75), (8, 8, -5, -5), mode, fill=99)]
        yield [T.RandomAffine(0, scale=(1.25, 1.25), interpolation=mode, center=(3, 1))]
    for name in ("brightness", "contrast", "saturation"):
        yield from ([T.ColorJitter(**{name: (x, x)})] for x in (0, 0.375, 1.625))
    yield from ([T.ColorJitter(hue=(x, x))] for x in (-0.5, -0.125, 0.3125))
    yield from ([T.Grayscale(channels), T.Pad(2, 50), T.Resize(30)] for channels in (1, 3))
    yield [T.RandomGrayscale(1)]
    yield [T.RandomSolarize(100.5, 1), T.RandomPosterize(3, 1), T.RandomInvert(1)]
    yield [T.RandomAdjustSharpness(1.7, 1), T.RandomAdjustSharpness(0.2, 1)]
    yield from ([T.CenterCrop(size), T.RandomAutocontrast(1)] for size in (1, 19))
    yield from ([T.CenterCrop(size), T.RandomEqualize(1)] for size in (1, 19, 45))
    yield [T.RandomApply([T.Resize(9), flip], 1), T.RandomApply([upend], 0)]
    yield [T.RandomChoice([flip, upend, T.Pad(1)], [0, 1, 0])]


@versions
def test_pixels_are_pillows(T, device):
    for case in exact_cases(T):
        try:
            check([*case, T.PILToTensor()], device)
        except AssertionError as error:
            pytest.fail(f"{case}: {error}")


def test_thin_and_tiny_images(device):
    files = [encode(noise(*shape)) for shape in ((1, 1), (404, 4), (2, 700), (300, 3))]
    for size in ((9, 7), (1, 1), (500, 2)):
        check([v1.Resize(size, Mode.LANCZOS), v1.PILToTensor()], device, files)
    check([v1.RandomAdjustSharpness(2, 1), v1.PILToTensor()], device, files)


def test_hue_of_many_colours(device):
    check([v1.ColorJitter(hue=(0.25, 0.25)), v1.PILToTensor()], device, [encode(noise(500, 500))])


@versions
def test_blur_is_within_one_level(T, device):
    for size, sigma in ((3, 0.1), ((5, 9), 1.3), (23, 2.0)):
        check([T.GaussianBlur(size, sigma), T.PILToTensor()], device, levels=1)


def test_tensor_conversions_have_torchvisions_bits(device):
    flip = v2.RandomHorizontalFlip(1)
    check([v1.ToTensor(), v1.Normalize(MEAN, STD, inplace=True), flip], device)
    check([v1.Grayscale(), v1.ToTensor(), v1.Normalize(0.5, 0.25)], device)
    check([v1.PILToTensor(), v1.ConvertImageDtype(torch.float64)], device)
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        to_float = [v2.ToDtype(dtype, scale=True), v2.Normalize(MEAN, STD), v2.ToPureTensor()]
        check([v2.RGB(), v2.ToImage(), v2.Pad(2, 5), v2.CenterCrop(22), *to_float], device)


@versions
def test_resizing_a_tensor_is_within_one_level(T, device):
    check([T.PILToTensor(), T.Resize((29, 70), antialias=True)], device, levels=1)


@pytest.mark.parametrize("policy", ["AutoAugment", "RandAugment", "TrivialAugmentWide"])
@versions
def test_each_augmentation_of_a_policy(T, policy, device, monkeypatch):
    transform, bins = getattr(T, policy)(fill=(5, 6, 7)), 10 if policy == "AutoAugment" else 31
    reference = getattr(v1, policy)()
    for name, magnitudes in _steps._magnitudes(transform, bins).items():
        step = _steps._augmentation(transform, name, magnitudes, 7)
        monkeypatch.setitem(_steps.STEPS, policy, lambda _, step=step: step)
        files = FILES[1:3] * 8
        results = ours([transform, T.PILToTensor()], files, device)
        for first in (0, 1):
            image = Image.open(io.BytesIO(files[first]))
            size = () if policy == "TrivialAugmentWide" else (image.size[::-1],)
            values, signed = reference._augmentation_space(bins, *size)[name]
            amount = float(values[7]) if values.ndim else 0.0
            expected = {
                autoaugment._apply_op(image, name, x, Mode.NEAREST, [5, 6, 7]).tobytes()
                for x in ((amount, -amount) if signed else (amount,))
            }
            actual = {one.permute(1, 2, 0).numpy().tobytes() for one in results[first::2]}
            assert actual == expected, name


def random_cases(T):
    tensor = (
        T.ToTensor() if T is v1 else v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, True)])
    )
    for transform in (
        T.RandomResizedCrop(16),
        T.RandomCrop((30, 12), 1, pad_if_needed=True, padding_mode="symmetric"),
        T.Compose([T.RandomHorizontalFlip(0.3), T.RandomVerticalFlip(0.6), T.RandomGrayscale(0.2)]),
        T.RandomRotation((-20, 70)),
        T.RandomAffine(15, (0.1, 0.3), (0.7, 1.1), (-20, 5, 0, 10)),
        T.ColorJitter(0.6, 0.5, 0.9, 0.2),
        T.RandomApply([T.GaussianBlur(7, (0.1, 3))], 0.7),
        T.RandomOrder(
            [T.RandomSolarize(100, 1), T.RandomChoice([T.RandomInvert(1), T.Pad(0)], [0.25, 0.75])]
        ),
        T.AutoAugment(),
        T.RandAugment(),
        T.TrivialAugmentWide(),
    ):
        yield [transform, tensor]
    yield [tensor, T.RandomErasing(0.7, value=(1, 0, 0.5)), T.Normalize(MEAN, STD)]
    yield [tensor, T.RandomErasing(0.9, ratio=(0.2, 1), value="random")]


def features(images):
    """The mean and the spread of each channel in each quarter."""
    batch = torch.stack(images)
    quarters = [part for half in batch.chunk(2, 2) for part in half.chunk(2, 3)]
    moments = [moment for part in quarters for moment in torch.std_mean(part, (2, 3))]
    return torch.cat(moments, 1).numpy().round(2)


def test_distributions_are_torchvisions():
    y, x = np.mgrid[:20, :28]
    pixels = np.stack([x * 9, y * 12, (x // 2 + y // 2) % 2 * 120 + 60], 2).astype(np.uint8)
    files = [encode(pixels, "BMP")] * 800
    torch.manual_seed(0)
    for case in random_cases(v1):
        actual, expected = features(ours(case, files, "cpu")), features(theirs(case, files))
        points = np.concatenate([actual, expected])[::8, None]
        # Kolmogorov and Smirnov's distance, which by chance passes 0.115 once in 20,000 features.
        distance = np.abs((actual <= points).mean(1) - (expected <= points).mean(1)).max()
        assert distance < 0.115, case


def test_v2_draws_as_v1_does():
    def draws(case):
        # The versions differ only in whether a crop pads one axis after the other.
        text = translate(case).text.replace('"each"', '"all"')
        program = json.loads(text, parse_float=lambda number: round(float(number), 3))
        return program["steps"], program["erasing"], program["planes"]["noisy"]

    for old, new in zip(random_cases(v1), random_cases(v2), strict=True):
        assert draws(old) == draws(new), new


def test_random_transforms_are_the_same_on_the_gpu(gpu):
    for case in random_cases(v1):
        on_cpu, on_gpu = (ours(case, FILES * 8, device, seed=3) for device in ("cpu", "gpu"))
        assert all(map(torch.equal, on_cpu, on_gpu)), case


def test_chains_of_transforms_are_pillows(device):
    """A crop narrows every resize before it, through flips and other crops."""
    random, cases = np.random.default_rng(1), list(exact_cases(v1))
    geometric = [case for case in cases if "Resize" in str(case) or "Crop" in str(case)]
    for _ in range(30):
        pools = [cases if random.random() < 0.3 else geometric for _ in range(4)]
        chain = [one for pool in pools for one in pool[random.integers(len(pool))]]
        if "num_output_channels=1" not in str(chain):
            check([*chain, v1.PILToTensor()], device)
