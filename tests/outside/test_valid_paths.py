"""What cannot be proved wrong when compiling is accepted, and checked in the run."""

import numpy as np
import pytest
from special_operations import shared_noc

import tilewright
import ttl
from harness import download, evaluate, fails_at, integers, run_script, upload

X = integers((1, 2))


@pytest.mark.parametrize("second", [1, 0])
def test_two_releases_are_wrong_only_if_both_happen(device, second):
    @ttl.operation(grid=(2, 1))
    def swap(x, y):
        passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def read():
            node = ttl.node(dims=1)
            block = passing.reserve()
            ttl.copy(x[0, 1 - node], block).wait()
            if node == 0:
                block.push()
            if node == second:
                block.push()  # again

        @ttl.datamovement()
        def write():
            with passing.wait() as block:
                ttl.copy(block, y[0, ttl.node(dims=1)]).wait()

    x, y = upload(X, device), upload(0 * X, device)
    if second == 1:
        swap(x, y)
        np.testing.assert_array_equal(download(y), np.roll(X, 32, 1))
    else:
        with fails_at("again", "released again"):
            swap(x, y)


def test_a_copy_that_only_some_paths_await_is_awaited_on_all(device):
    @ttl.operation(grid=(2, 1))
    def move(x, y):
        passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def both():
            node = ttl.node(dims=1)
            with passing.reserve() as block:
                transfer = ttl.copy(x[0, node], block)
                if node == 1:
                    transfer.wait()
            with passing.wait() as block:
                ttl.copy(block, y[0, node]).wait()

    y = upload(0 * X, device)
    move(upload(X, device), y)
    np.testing.assert_array_equal(download(y), X)


def test_external_cpp_may_use_the_other_kernels_noc():
    x, y = shared_noc()
    np.testing.assert_array_equal(y, np.hstack(np.hsplit(x, 4)[::-1]))
    with pytest.raises(tilewright.Error, match=r"\[shared-noc\]"):
        shared_noc("--no-ttl-dynamic-noc")


def test_options_of_placement_change_no_result():
    options = """--ttl-memory-model=compiler-sram --ttl-sram-allocation-mode per-node
        --ttl-l1-allocation-strategy=best-fit-decreasing --no-ttl-auto-sync-user-dfbs"""
    np.testing.assert_array_equal(evaluate(lambda x: -x, X, options=options), -X)


@pytest.mark.parametrize("has_code", [False, True])
def test_only_a_ttnn_with_code_comes_before_ours(tmp_path, has_code):
    (tmp_path / "ttnn/cpp").mkdir(parents=True)
    if has_code:
        (tmp_path / "ttnn/__init__.py").touch()
    (tmp_path / "job.py").write_text("import ttnn\nprint(ttnn.__name__)")
    assert run_script(tmp_path / "job.py").stdout == ("ttnn\n" if has_code else "tilewright.ttnn\n")
