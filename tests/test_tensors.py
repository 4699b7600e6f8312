"""Tensors, tensor lists, and their exchange with other libraries."""

import ctypes
import gc
import sys

import numpy as np
import pytest

from godali import fn, pipeline_def, types
from godali.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

DENSE = np.arange(2 * 3 * 4, dtype=np.int16).reshape(2, 3, 4)
RAGGED = [np.arange(6.0).reshape(2, 3), np.zeros((0, 3)), np.arange(4.0).reshape(4, 1)]
DTYPES = [dtype for dtype in types.DALIDataType if dtype not in (types.NO_TYPE, types.BFLOAT16)]


@pipeline_def(batch_size=4)
def echo(source, device="cpu", layout=None):
    return fn.external_source(source, device=device, layout=layout)


def output(data, device="cpu", layout=None):
    return echo(lambda: data, device, layout).run()[0]


def counting(device, size=1024):
    return echo(lambda i: np.full((4, size), i, np.float32), device)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cuda_torch(gpu, torch):
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    return torch


def test_methods_answer_as_dalis_do(dali):
    def answers(batch):
        sample, whole = batch[-1], batch.as_tensor()
        squeezed = batch.as_reshaped_tensor([1, 24, 1])
        return [
            (len(batch), batch.shape(), batch.ndim(), batch.layout(), str(batch.dtype)),
            (batch.is_dense_tensor(), batch.at(1).tolist(), batch.as_array().tolist()),
            (sample.shape(), sample.ndim(), sample.layout(), sample.source_info()),
            (whole.shape(), whole.layout(), np.array(whole).tolist()),
            (sample.data_ptr() - batch.data_ptr(), sample.get_property("layout")),
            (squeezed.squeeze(-1), squeezed.shape(), squeezed.squeeze(), squeezed.squeeze()),
            [np.array(one).tolist() for one in batch],
        ]

    expected = answers(dali.tensors.TensorListCPU(DENSE, "HW"))
    assert answers(TensorListCPU(DENSE, "HW")) == expected
    assert answers(output(DENSE, layout="HW")) == expected


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_makes_the_round_trip(device, dtype):
    data = DENSE.astype(types.to_numpy_type(dtype))
    batch = output(data, device)
    assert batch.dtype == dtype == types.to_dali_type(data.dtype)
    for array in (batch.as_cpu().as_array(), np.from_dlpack(batch.as_tensor().as_cpu())):
        np.testing.assert_array_equal(array, data, strict=True)


def test_ragged_batches(device):
    batch = output(RAGGED, device, "HW")
    for view in (
        batch,
        batch.as_cpu(),
        type(batch)(list(batch)),
        type(batch)(list(batch)).as_cpu(),
    ):
        assert view.shape() == [sample.shape for sample in RAGGED]
        assert (view.layout(), view.is_dense_tensor()) == ("HW", False)
        np.testing.assert_equal([np.array(sample.as_cpu()) for sample in view], RAGGED)
        flat = np.empty(10)
        view.copy_to_external(ctypes.c_void_p(flat.ctypes.data))
        assert flat.tolist() == [*range(6), *range(4)]
        with pytest.raises(RuntimeError, match="not one tensor"):
            view.as_tensor()
        with pytest.raises(IndexError):
            view[3]


def test_a_batch_without_samples(device):
    batch = output(DENSE[:0], device)
    assert (len(batch), batch.shape(), batch.ndim()) == (0, [], 2)
    assert batch.as_cpu().as_array().size == 0


def test_samples_know_their_files(device, tmp_path):
    names = ["a.jpg", "b\udcff.jpg"]
    for name in names:
        (tmp_path / name).write_bytes(b"data")

    @pipeline_def(batch_size=2)
    def graph():
        data, _ = fn.readers.file(file_root=tmp_path, files=names)
        return data.gpu() if device == "gpu" else data

    (batch,) = graph().run()
    for view in (batch, batch.as_cpu()):
        assert all(view[i].source_info().endswith(name) for i, name in enumerate(names))


def test_constructors_share_memory_and_check_it():
    array = DENSE.copy()
    tensor = TensorCPU(array, "DHW")
    assert tensor.data_ptr() == np.from_dlpack(tensor).ctypes.data == array.ctypes.data
    np.testing.assert_array_equal(TensorCPU(array.T), array.T)
    np.testing.assert_array_equal(TensorCPU(array.T.__dlpack__()), array.T)
    np.testing.assert_array_equal(TensorListCPU.broadcast(tensor, 2).as_array(), [array, array])
    tensor.reinterpret(types.UINT16)
    assert np.array(tensor).dtype == np.uint16
    for wrong in (
        lambda: TensorCPU(array, "HW"),
        lambda: TensorCPU(np.array(["a"])),
        lambda: TensorGPU(array),
        lambda: TensorListCPU([array, array[0]]),
        lambda: tensor.reinterpret(types.FLOAT),
        lambda: tensor.copy_to_external(0),
        lambda: TensorListCPU(array).as_reshaped_tensor([25]),
    ):
        with pytest.raises(ValueError):
            wrong()


def test_an_exported_array_lets_go_of_its_source():
    array = DENSE.copy()
    references = sys.getrefcount(array)
    exported = np.from_dlpack(TensorCPU(array))
    assert sys.getrefcount(array) > references
    del exported
    assert sys.getrefcount(array) == references


@pytest.mark.parametrize("max_version, name", [(None, "dltensor"), ((1, 1), "dltensor_versioned")])
def test_both_kinds_of_capsule_are_views(torch, max_version, name):
    tensor = output(DENSE)[1]
    capsule = tensor.__dlpack__(max_version=max_version)
    assert f'"{name}"' in repr(capsule)
    imported = torch.from_dlpack(capsule)
    assert (imported.data_ptr(), imported.tolist()) == (tensor.data_ptr(), DENSE[1].tolist())


def test_dlpack_copies_only_on_request(device):
    tensor = output(DENSE, device).as_tensor()
    copied = TensorCPU(tensor.__dlpack__(dl_device=(1, 0), copy=True))
    assert copied.data_ptr() != tensor.data_ptr()
    np.testing.assert_array_equal(copied, DENSE)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 7), copy=False)


def test_bfloat16_travels_by_dlpack(torch):
    data = torch.tensor([[1.5, -2], [3, 1e20]], dtype=torch.bfloat16)
    batch = output(data)
    assert batch.dtype == types.BFLOAT16
    assert torch.equal(torch.from_dlpack(batch.as_tensor()), data)
    with pytest.raises(TypeError, match="bfloat16"):
        batch.as_array()


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_kept_batches_are_never_overwritten_and_outlive_the_pipeline(export):
    pipe = counting("cpu")
    kept = {i: export(pipe.run()[0].as_tensor()) for i in range(6)}
    for _ in range(20):
        pipe.run()
    del pipe
    gc.collect()
    assert all((array == i).all() for i, array in kept.items())


def test_dropped_capsules_return_their_memory(device):
    pipe = counting(device)
    for i in range(50):
        pipe.run()[0].as_tensor().__dlpack__(max_version=(1, 0) if i % 2 else None)
    pipe.close()
    assert all(kind["reserved"] == 0 for kind in pipe.stats()["memory"].values())


def test_a_capsule_may_die_while_an_exception_is_pending():
    tensor = output(DENSE).as_tensor()
    with pytest.raises(ZeroDivisionError):
        [tensor.__dlpack__(), 1 / 0]  # noqa: B018


def test_gpu_tensors_are_made_from_the_cuda_array_interface(gpu):
    original = output(DENSE, "gpu").as_tensor()

    class Foreign:
        __cuda_array_interface__ = original.__cuda_array_interface__

    batch = TensorListGPU(Foreign(), "HW")
    assert batch.data_ptr() == TensorGPU(batch[0].__dlpack__()).data_ptr() == original.data_ptr()
    np.testing.assert_array_equal(batch.as_cpu().as_array(), DENSE)
    np.testing.assert_array_equal(output(Foreign(), "cpu").as_array(), DENSE)


def test_pytorch_shares_gpu_memory(cuda_torch):
    tensor = output(DENSE, "gpu").as_tensor()
    imported = cuda_torch.from_dlpack(tensor)
    assert (imported.is_cuda, imported.data_ptr()) == (True, tensor.data_ptr())
    assert TensorGPU(imported).data_ptr() == tensor.data_ptr()
    target = cuda_torch.empty_like(imported)
    tensor.copy_to_external(target.data_ptr(), cuda_torch.cuda.current_stream())
    assert imported.tolist() == target.tolist() == DENSE.tolist()


@pytest.mark.parametrize("own_stream", [False, True])
def test_a_slow_consumer_reads_the_batch_that_it_dropped(cuda_torch, own_stream):
    torch, pipe, copies = cuda_torch, counting("gpu"), []
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
        for _ in range(12):
            tensor = torch.from_dlpack(pipe.run()[0].as_tensor())
            torch.cuda._sleep(20_000_000)
            copies.append(tensor.clone())
            del tensor
    torch.cuda.synchronize()
    assert [copy.unique().tolist() for copy in copies] == [[i] for i in range(12)]


def test_cupy_shares_gpu_memory(gpu):
    cupy = pytest.importorskip("cupy")
    tensor = output(DENSE, "gpu").as_tensor()
    for array in (cupy.asarray(tensor), cupy.from_dlpack(tensor)):
        assert array.data.ptr == tensor.data_ptr()
        np.testing.assert_array_equal(array.get(), DENSE)
    np.testing.assert_array_equal(output(cupy.asarray(DENSE), "gpu").as_cpu().as_array(), DENSE)
