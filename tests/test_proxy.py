"""The proxy through which a PyTorch Dataset calls a pipeline."""

import collections
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import godali
from godali import fn, pipeline_def

torch = pytest.importorskip("torch")

from torch.utils.data import default_collate  # noqa: E402

from godali.plugin.pytorch.experimental import proxy  # noqa: E402

Both = collections.namedtuple("Both", "total difference")


@pipeline_def(batch_size=4)
def arithmetic(device="cpu"):
    a, b = (fn.external_source(name=name, device=device) for name in "ab")
    return a + b, a - b


@pipeline_def(batch_size=4)
def first_three():
    return fn.slice(fn.external_source(name="values"), start=[0], shape=[3], axes=[0])


class Calling(torch.utils.data.Dataset):
    def __init__(self, sample):
        self.sample = sample

    def __len__(self):
        return 22

    def __getitem__(self, index):
        return self.sample(np.full(3, index, np.int32))


@pytest.mark.parametrize("workers", [0, 2])
def test_batches_have_the_pipelines_outputs(device, workers):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")

    def dataset(call):
        return Calling(lambda x: {"both": Both(*call(a=x, b=x * x)), "again": call(a=x, b=x)[0]})

    expected = list(torch.utils.data.DataLoader(dataset(lambda a, b: (a + b, a - b)), 4))
    with proxy.DALIServer(arithmetic(device)) as server:
        calling = dataset(pickle.loads(pickle.dumps(server.proxy)))
        loader = proxy.DataLoader(server, calling, batch_size=4, num_workers=workers)
        assert next(iter(loader))["again"].is_cuda == (device == "gpu")
        plain = torch.utils.data.DataLoader(calling, 4, num_workers=workers)
        for batches in (loader, map(server.produce_data, plain)):
            torch.testing.assert_close(list(batches), expected, check_device=False)


def test_two_servers_fill_in_any_object():
    first, second = proxy.DALIServer(first_three()), proxy.DALIServer(first_three())
    held = SimpleNamespace(
        one=default_collate([first.proxy(np.arange(5))]),
        other=(default_collate([second.proxy(values=np.arange(7, 11))]), "text"),
    )
    held.itself = held
    produced = second.produce_data(first.produce_data(held))
    assert (produced.one.tolist(), produced.other[0].tolist()) == ([[0, 1, 2]], [[7, 8, 9]])


def test_a_bad_sample_fails_its_own_batch():
    server = proxy.DALIServer(first_three())
    batches = iter(
        proxy.DataLoader(server, Calling(lambda x: server.proxy(x[: 3 - (x[0] == 5)])), 4)
    )
    assert next(batches)[:, 0].tolist() == [0, 1, 2, 3]
    with pytest.raises(godali.GodaliError, match="out of bounds"):
        next(batches)
    assert next(batches)[:, 0].tolist() == [8, 9, 10, 11]


def test_wrong_use_is_refused():
    with pytest.raises(ValueError, match="by name"):
        proxy.DALIServer(arithmetic()).proxy(np.zeros(1), np.zeros(1))
    with pytest.raises(TypeError, match="no Pipeline"):
        proxy.DALIServer(arithmetic)
    with pytest.raises(RuntimeError, match="needs external sources"):
        proxy.DALIServer(pipeline_def(fn.random.uniform, batch_size=1)())
