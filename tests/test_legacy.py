"""The classes under ops, the old names and arguments, and the older parts of the PyTorch plugin."""

import importlib
import inspect
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import godali
from conformance.registry import OPERATORS
from godali import fn, ops, pipeline_def

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def has(module, path):
    try:
        return bool(attrgetter(path)(module))
    except AttributeError:
        return False


@pytest.fixture(scope="module")
def schemas(dali):
    """DALI's operators as (name under fn, name under ops, name of the replacement, schema)."""
    name = dali.ops._names._op_name
    found = []
    for key in dali.ops._registry._all_registered_ops():
        schema = dali.backend.GetSchema(key)
        newer = schema.IsDeprecated() and schema.DeprecatedInFavorOf()
        found.append((name(key, "fn"), name(key, "ops"), name(newer or key, "fn"), schema))
    return found


def test_operators_have_all_their_names(schemas):
    ours = [one for one in schemas if one[2] in OPERATORS]
    assert {"file_reader", "uniform", "shapes", "resize"} <= {one[0] for one in ours}
    assert not [one[:2] for one in ours if not (has(fn, one[0]) and has(ops, one[1]))]


def test_operators_take_all_their_arguments(schemas):
    missing = []
    for name, _, _, schema in schemas:
        if has(fn, name):
            parameters = inspect.signature(attrgetter(name)(fn)).parameters
            if not any(one.kind == one.VAR_KEYWORD for one in parameters.values()):
                missing += [(name, a) for a in schema.GetArgumentNames() if a not in parameters]
    assert not missing


def test_tuning_arguments_are_listed():
    page = (Path(__file__).parents[1] / "docs" / "migrating.md").read_text()
    section = page.split("## Arguments without effect")[1].split("\n## ")[0]
    rows = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("| ")]
    listed = {"Pipeline": set(), "Iterators": set(), "": set()}
    for owner, names in rows:
        listed.get(owner.strip(" `"), listed[""]).update(re.findall(r"`(\w+)`", names))
    assert listed[""] == {
        name
        for operator in OPERATORS.values()
        for name in re.findall(r"(\w+): Has no effect", operator.__doc__)
    }
    described = set(re.findall(r"^ +(\w+): ", godali.Pipeline.__doc__, re.MULTILINE))
    assert listed["Pipeline"] == set(inspect.signature(godali.Pipeline).parameters) - described


def test_subclassed_pipeline_as_dali(dali, tmp_path):
    for label in range(2):
        (tmp_path / str(label)).mkdir()
        pixels = np.random.default_rng(label).integers(0, 256, (20, 30, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / str(label) / "image.png")

    def outputs(lib):
        class Classic(lib.Pipeline):
            def __init__(self):
                super().__init__(2, 1, None)
                self.read = lib.ops.FileReader(file_root=str(tmp_path))
                self.decode = lib.ops.Compose(
                    [lib.ops.ImageDecoder(output_type=lib.types.RGB), lib.ops.Flip(vertical=1)]
                )
                self.coin = lib.ops.CoinFlip(probability=1.0)
                self.fed = lib.ops.ExternalSource()
                self.normalize = lib.ops.CropMirrorNormalize(
                    crop=(8, 8), output_dtype=lib.types.FLOAT16, image_type=lib.types.RGB, std=2.0
                )

            def define_graph(self):
                files, labels = self.read(name="Reader")
                images, self.weights = self.decode(files), self.fed()
                normalized = self.normalize(images, mirror=self.coin())
                return normalized, labels, lib.fn.shapes(images), self.weights

            def iter_setup(self):
                self.feed_input(self.weights, np.float32([[1], [2]]))

        pipe = Classic()
        assert pipe.epoch_size("Reader") == 2
        return [output.as_array() for output in pipe.run()]

    for ours, theirs in zip(outputs(godali), outputs(dali), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_compose_moves_data_and_passes_several_outputs(device):
    from godali.ops.random import Uniform
    from godali.pipeline.experimental import pipeline_def

    @pipeline_def(batch_size=2)
    def pipeline():
        source = ops.ExternalSource(lambda: (np.ones((2, 3)), np.zeros((2, 1))), 2)
        cast = ops.Compose([ops.Cast(dtype=godali.types.INT8)])
        return ops.Compose([source, ops.Cat(device=device), cast])(), Uniform(values=[4.0])()

    joined, drawn = pipeline().run()
    assert isinstance(joined, godali.tensors.TensorListGPU) == (device == "gpu")
    assert joined.as_cpu().as_array().tolist() == [[1, 1, 1, 0]] * 2
    assert drawn.as_array().tolist() == [4, 4]


def test_ssd_random_crop_as_dali(dali):
    count = 3000
    boxes = np.float32([[0.1, 0.1, 0.6, 0.7], [0.3, 0.2, 0.9, 0.9]])
    inputs = np.zeros((60, 80, 3), np.uint8), boxes, np.int32([4, 7])

    def summary(lib):
        with lib.Pipeline(count, 2, None, seed=1) as pipe:
            nodes = map(lib.types.Constant, inputs, [None] * 3, [None] * 3, ["HWC", None, None])
            pipe.set_outputs(*lib.ops.SSDRandomCrop(num_attempts=5)(*nodes))
        images, kept, labels = ([np.array(one) for one in batch] for batch in pipe.run())
        sides = np.array([one.shape[:2] for one in images]) / (60, 80)
        means = *sides.mean(0), (sides == 1).all(1).mean(), *np.concatenate(kept).mean(0)
        return {one.shape for one in labels}, [*means, np.mean([len(one) / 2 for one in labels])]

    (shapes, means), (expected_shapes, expected) = summary(godali), summary(dali)
    assert shapes == expected_shapes
    np.testing.assert_allclose(means, expected, atol=0.035)


def test_an_argument_given_twice_is_refused():
    with pytest.raises(godali.ArgumentError, match='Uniform: argument "shape" was already given'):
        ops.Uniform(shape=[1])(shape=[2])


def test_feed_ndarray(device):
    torch = pytest.importorskip("torch")
    from godali.plugin.pytorch import feed_ndarray

    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    pipe = pipeline_def(lambda: fn.external_source(lambda: values, device=device))(batch_size=2)
    (batch,) = pipe.run()
    on = "cuda" if device == "gpu" and torch.cuda.is_available() else "cpu"
    for source, expected in ((batch, values), (batch.as_tensor(), values), (batch[1], values[1])):
        target = torch.zeros(expected.shape, dtype=torch.int16, device=on)
        assert feed_ndarray(source, target) is target
        assert target.tolist() == expected.tolist()
    for wrong in (torch.zeros(2, 3), torch.zeros(3, 2).short(), torch.zeros(3, 2).short().T):
        with pytest.raises(godali.ArgumentError, match="feed_ndarray"):
            feed_ndarray(batch, wrong)


def ragged(lib, **options):
    plugin = importlib.import_module(f"{lib.__name__}.plugin.pytorch")
    rows = [np.arange(1, length + 1, dtype=np.int32) for length in (2, 4, 1)]

    @lib.pipeline_def(batch_size=3, num_threads=1, device_id=None)
    def pipeline():
        data = lib.fn.external_source(lambda: rows)
        return data[0], data, data * 2

    if options:
        options["last_batch_policy"] = plugin.LastBatchPolicy.PARTIAL
    tags = ["dense", "sparse_list", "sparse_coo"]
    iterator = plugin.DALIRaggedIterator(pipeline(), [*"abc"], output_types=tags, **options)
    for (batch,) in iterator:
        yield batch["a"].tolist(), [x.tolist() for x in batch["b"]], batch["c"].to_dense().tolist()


def test_ragged_iterator(dali):
    pytest.importorskip("torch")
    assert next(ragged(godali)) == next(ragged(dali))
    assert list(ragged(godali, size=4))[1:] == [([1], [[1, 2]], [[2, 4]])]
