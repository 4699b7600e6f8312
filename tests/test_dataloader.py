"""The DataLoader, against PyTorch's own."""

import collections
import json
import pickle
import shutil
import urllib.error
import warnings
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")

from PIL import Image, ImageFile  # noqa: E402
from torch.utils import data  # noqa: E402
from torchvision import transforms as T  # noqa: E402
from torchvision.datasets import ImageFolder  # noqa: E402

import godali  # noqa: E402
from godali.plugin.pytorch import DataLoader  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error:godali's DataLoader")

VAL = T.Compose([T.Resize(20), T.CenterCrop(16), T.ToTensor(), T.Normalize(0.4, 0.2)])
TRAIN = T.Compose([T.RandomResizedCrop(16), T.RandomHorizontalFlip(), T.ToTensor()])
Pair = collections.namedtuple("Pair", "image label")


@pytest.fixture
def place(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    return "cuda" if device == "gpu" else "cpu"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    kinds = [("RGB", "jpg"), ("L", "jpg"), ("RGBA", "png"), ("P", "png"), ("CMYK", "jpg")]
    turned = Image.Exif()
    turned[0x112] = 6
    for i in range(41):
        mode, suffix = kinds[i % len(kinds)]
        image = Image.fromarray(random.integers(0, 256, (24 + i, 70 - i, 3), np.uint8))
        (folder / f"class {i % 3}").mkdir(exist_ok=True)
        image.convert(mode).save(folder / f"class {i % 3}" / f"é{i}.{suffix}", exif=turned)
    return folder


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_device=False)


def epochs(loader, count=2):
    torch.manual_seed(5)
    return [list(loader) for _ in range(count)]


def listed(samples):
    return [image for image, _ in samples], [label for _, label in samples]


ARGUMENTS = {
    "plain": lambda _: {"batch_size": 2},
    "shuffle": lambda _: {"batch_size": 8, "shuffle": True, "drop_last": True, "num_workers": 1},
    "generator": lambda _: {"shuffle": True, "generator": torch.Generator().manual_seed(1)},
    "weighted": lambda _: {"batch_size": 7, "sampler": data.WeightedRandomSampler(range(41), 20)},
    "distributed": lambda d: {"batch_size": 4, "sampler": data.DistributedSampler(d, 3, 1)},
    "batch_sampler": lambda _: {"batch_sampler": [[3], [40, 0, 0, -1], list(range(30))]},
    "collate_fn": lambda _: {"batch_size": 16, "collate_fn": listed},
}


@pytest.mark.parametrize("arguments", ARGUMENTS.values(), ids=list(ARGUMENTS))
def test_batches_are_pytorchs(root, arguments, place):
    dataset = ImageFolder(root, VAL, target_transform=lambda label: label / 2)
    ours = DataLoader(dataset, **arguments(dataset), device=place)
    theirs = data.DataLoader(dataset, **arguments(dataset))
    assert len(ours) == len(theirs) == len(iter(ours)) == len(iter(theirs))
    same(epochs(ours), epochs(theirs))


def test_tensors_are_on_the_gpu_if_there_is_one(root):
    batch = next(iter(DataLoader(ImageFolder(root, VAL), 4)))
    assert [tensor.is_cuda for tensor in batch] == [torch.cuda.is_available()] * 2


def test_subsets_and_images_of_several_sizes(root, place):
    folder = ImageFolder(root, T.Compose([T.Resize(12), T.PILToTensor()]))
    dataset = data.Subset(data.random_split(folder, [30, 11])[0], range(3, 20))
    expected = epochs(data.DataLoader(dataset, 5, collate_fn=listed))
    same(epochs(DataLoader(dataset, 5, collate_fn=listed, device=place)), expected)
    with pytest.raises(RuntimeError, match="equal size"):
        list(DataLoader(dataset, 5, device=place))


SAMPLES = {
    "path": (lambda path: path, lambda image, label: (image, label)),
    "bare": (Path, lambda image, label: image),
    "bytes": (lambda path: Path(path).read_bytes(), lambda image, label: Pair(image, label)),
    "array": (lambda path: np.fromfile(path, np.uint8), lambda x, y: {"y": y, "image": x}),
}


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize(("load", "form"), SAMPLES.values(), ids=list(SAMPLES))
def test_datasets_of_paths_or_bytes(root, load, form, workers, place):
    folder = ImageFolder(root, VAL)
    dataset = [form(load(path), label) for path, label in folder.samples]
    ours = list(DataLoader(dataset, 8, num_workers=workers, transform=VAL, device=place))
    expected = list(data.DataLoader([form(*sample) for sample in folder], 8))
    same(ours, expected)
    assert type(ours[0]) is type(expected[0])


def test_random_transforms_follow_the_seed_and_differ_between_epochs(root, place):
    loader = DataLoader(data.Subset(ImageFolder(root, TRAIN), [0] * 6), 3, device=place)
    first, second = epochs(loader)
    same(epochs(pickle.loads(pickle.dumps(loader))), [first, second])
    images = torch.cat([images for images, _ in first + second])
    assert len(images.unique(dim=0)) == 12


def test_loops_may_overlap_or_break_and_transforms_may_change(root, place):
    dataset = ImageFolder(root, VAL)
    loader, expected = DataLoader(dataset, 2, device=place), list(data.DataLoader(dataset, 2))
    same(list(loader), expected)
    same(next(iter(loader)), expected[0])
    same(list(zip(loader, loader, strict=True)), list(zip(expected, expected, strict=True)))
    dataset.transform = T.Compose([T.Resize((5, 6)), T.ToTensor()])
    same(list(loader), list(data.DataLoader(dataset, 2)))


class Upended(T.RandomHorizontalFlip):
    def forward(self, image):
        return image.rotate(180)


class Relabelled(ImageFolder):
    def __getitem__(self, index):
        return super().__getitem__(index)[0], 7


def falls_back(loader, cause):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        batches = epochs(loader)
    (warning,) = (one for one in caught if "falls back" in str(one.message))
    assert cause in str(warning.message) and warning.filename == __file__
    return batches


@pytest.mark.parametrize(
    ("transforms", "cause"),
    [
        ([T.Lambda(lambda image: image), VAL], "Lambda has no translation"),
        ([Upended(), VAL], "Upended has no translation"),
        ([T.RandomPerspective(), VAL], "RandomPerspective"),
        ([T.Pad(-1, padding_mode="edge"), VAL], "Pad has the padding -1"),
        ([VAL, T.Resize(8)], "Resize comes after the conversion to a tensor"),
        ([VAL, T.RandomApply([T.Normalize(1, 2)])], "Normalize is within a random transform"),
        ([VAL, T.RandomErasing(value="random"), T.Normalize(1, 2)], "after erasing"),
    ],
)
def test_untranslatable_transforms_run_in_python(root, transforms, cause, place):
    dataset = data.Subset(ImageFolder(root, T.Compose(transforms)), range(6))
    expected = epochs(data.DataLoader(dataset, 4))
    same(falls_back(DataLoader(dataset, 4, device=place), cause), expected)


def test_untranslatable_datasets_run_in_python(root, place):
    folder = ImageFolder(root, VAL)
    expected = epochs(data.DataLoader(folder, 9))
    for dataset, transform, cause in [
        (
            ImageFolder(root, VAL, loader=lambda path: Image.open(path).convert("RGB")),
            None,
            "loader",
        ),
        (list(ImageFolder(root)), VAL, "the dataset gives Image"),
        (folder.samples, lambda image: VAL(image), "<lambda> has no translation"),
    ]:
        loader = DataLoader(dataset, 9, num_workers=1, transform=transform, device=place)
        same(falls_back(loader, cause), expected)
    relabelled = Relabelled(root, VAL)
    expected = epochs(data.DataLoader(relabelled, 9))
    same(falls_back(DataLoader(relabelled, 9, device=place), "Relabelled"), expected)
    unbatched = DataLoader(folder.samples, None, transform=VAL, device=place)
    same(falls_back(unbatched, "batch_size is None"), epochs(data.DataLoader(folder, None)))


def test_a_bad_sample_fails_its_own_batch(root, tmp_path, monkeypatch, place):
    dataset = ImageFolder(shutil.copytree(root, tmp_path / "copy"), VAL)
    expected, path = list(data.DataLoader(dataset)), Path(dataset.samples[0][0])
    path.write_bytes(path.read_bytes()[:-200])
    batches = iter(DataLoader(dataset, sampler=[1, 0, 99, 2], device=place))
    same(next(batches), expected[1])
    with pytest.raises(godali.GodaliError, match=path.name):
        next(batches)
    with pytest.raises(IndexError):
        next(batches)
    same(list(batches), [expected[2]])

    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    expected = epochs(data.DataLoader(dataset, 8))
    same(falls_back(DataLoader(dataset, 8, device=place), path.name), expected)


def test_an_interrupted_pass_is_not_taken_up_again(root):
    def interrupt(samples):
        raise KeyboardInterrupt

    batches = iter(DataLoader(ImageFolder(root, VAL), collate_fn=interrupt))
    with pytest.raises(KeyboardInterrupt):
        next(batches)
    with pytest.raises(godali.GodaliError, match="start another loop"):
        next(batches)


def test_a_crop_larger_than_its_image_names_the_file(root):
    dataset = ImageFolder(root, T.Compose([T.RandomCrop(99), T.ToTensor()]))
    with pytest.raises(godali.GodaliError, match=r"é0\.jpg.*larger than the image"):
        next(iter(DataLoader(dataset)))


@pytest.mark.parametrize("wrong", [{"transform": "resize"}, {"device": "meta"}])
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        DataLoader([], **wrong)


def pretrained_resnet18():
    path = Path(torch.hub.get_dir()) / "checkpoints" / "resnet18.a1_in1k.safetensors"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        url = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors"
        try:
            torch.hub.download_url_to_file(url, str(path), progress=False)
        except urllib.error.URLError as cause:
            pytest.skip(f"the weights cannot be downloaded: {cause}")
    stored = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(stored[:8], "little")
    weights = {}
    for name, entry in json.loads(stored[8:start]).items():
        if name != "__metadata__":
            first, end = (start + offset for offset in entry["data_offsets"])
            dtype = {"F32": torch.float32, "I64": torch.int64}[entry["dtype"]]
            weights[name] = torch.frombuffer(stored[first:end], dtype=dtype).view(entry["shape"])
    model = torchvision.models.resnet18()
    model.load_state_dict(weights)
    return model.eval().to(memory_format=torch.channels_last)


def test_a_pretrained_model_gives_the_same_classes(test_data):
    model = pretrained_resnet18()
    transform = torchvision.models.ResNet18_Weights.DEFAULT.transforms(
        resize_size=235, interpolation=T.InterpolationMode.BICUBIC
    )
    dataset = ImageFolder(test_data / "imagenet", transform)
    ours, theirs = (
        torch.cat([images.cpu() for images, _ in loader(dataset, 16)])
        for loader in (DataLoader, data.DataLoader)
    )
    # As all the tensors are equal, a quarter of them is enough for the model, which is slow.
    same(ours, theirs)
    with torch.inference_mode():
        our_classes, their_classes = (model(images[::4]).argmax(1) for images in (ours, theirs))
    same(our_classes, their_classes)
    assert len(their_classes.unique()) > len(their_classes) // 4
