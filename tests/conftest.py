import os
import signal
import sys
import zlib
from collections import defaultdict

import pytest
from hypothesis import settings

import tilewright
import ttnn

# A shell starts a background job with SIGINT ignored, and children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a sample of the tests")


def pytest_collection_modifyitems(config, items):
    """The quick tier has one case of each test that is not marked slow.

    The case follows from the test's name, so that not all tests use the same chip and type.
    """
    if not config.getoption("quick"):
        return
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("slow"):
            cases[item.nodeid.partition("[")[0]].append(item)
    kept = [each[zlib.crc32(name.encode()) % len(each)] for name, each in cases.items()]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory, worker_id):
    """The workers of one run share it."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "XDG_CACHE_HOME", str((base if worker_id == "master" else base.parent) / "cache")
        )
        yield


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch):
    """No test depends on how pytest was started."""
    monkeypatch.setattr(sys, "argv", ["script.py"])
    for name in list(os.environ):
        if name.startswith(("TTLANG_", "TILEWRIGHT_", "TT_METAL_")):
            monkeypatch.delenv(name)


@pytest.fixture
def older_metalium():
    """For a test of what only an older release of Metalium or ttnn accepts."""
    with tilewright.checks(card="off"):
        yield


@pytest.fixture
def device(clean_settings):
    opened = ttnn.open_device(device_id=0)
    yield opened
    ttnn.close_device(opened)


@pytest.fixture(params=["wormhole", "blackhole"])
def chip(request, monkeypatch, clean_settings):
    monkeypatch.setenv("TILEWRIGHT_CHIP", request.param)
    return request.param


@pytest.fixture(params=[ttnn.bfloat16, ttnn.float32], ids=["bf16", "f32"])
def dtype(request):
    return request.param


@pytest.fixture
def unpopped_blocks():
    """For a kernel that pushes blocks only to be looked at."""
    with tilewright.checks(unpopped="off"):
        yield
