"""Options and fixtures that all black-box tests share."""

import os
from pathlib import Path

import pytest

from godali import backend


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpu", action="store_true", help="fail, rather than skip, tests that need a GPU"
    )


@pytest.fixture(scope="session")
def gpu(request):
    """Guards a test that needs a GPU."""
    if backend.gpu_count() == 0:
        if request.config.getoption("--require-gpu"):
            pytest.fail("--require-gpu was given, but there is no GPU")
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def test_data():
    """The folder of real files that GODALI_TEST_DATA names."""
    folder = os.environ.get("GODALI_TEST_DATA")
    if not folder:
        pytest.skip("GODALI_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def dali():
    """NVIDIA DALI, the source of expected values."""
    return pytest.importorskip("nvidia.dali", exc_type=ImportError)
