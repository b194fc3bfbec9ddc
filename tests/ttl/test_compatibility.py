"""The modules that TT-Lang programs import besides the language itself."""

import itertools

import numpy as np
import pytest
import torch

import tilewright
import ttl
import ttnn
from harness import run_script
from ttl.dtype_utils import torch_dtype_to_ttnn_datatype
from ttl.utils import assert_allclose, assert_pcc, assert_with_ulp, block_allocation


def test_names():
    from ttl import ttl as inner
    from ttl.config import HAS_TT_DEVICE
    from ttl.diagnostics import TTLangCompileError

    assert inner is ttl
    assert HAS_TT_DEVICE is True
    assert TTLangCompileError is tilewright.Error


def test_torch_types():
    assert torch_dtype_to_ttnn_datatype(torch.bfloat16) == ttnn.bfloat16
    assert torch_dtype_to_ttnn_datatype(torch.float32) == ttnn.float32
    with pytest.raises(ValueError, match=r"no data type for torch\.complex64"):
        torch_dtype_to_ttnn_datatype(torch.complex64)


def test_submodules_are_loaded_once_and_without_torch():
    source = """
import ttnn.device, utils.correctness
import sys, tilewright.ttnn.device, ttl.utils
assert sys.modules["ttnn.device"] is ttnn.device is tilewright.ttnn.device
assert sys.modules["utils.correctness"] is ttl.utils.correctness
assert "torch" not in sys.modules
"""
    run = run_script("-c", source)
    assert (run.returncode, run.stderr) == (0, "")


def test_utils_is_only_a_fallback(tmp_path):
    assert "No module named 'utils'" in run_script("-c", "import utils").stderr
    (tmp_path / "utils.py").write_text("print('mine')")
    assert run_script("-c", "import ttl, utils", PYTHONPATH=str(tmp_path)).stdout == "mine\n"


def test_pcc_is_pearsons():
    rng = np.random.default_rng(0)
    golden = rng.normal(5, 1, (8, 9))
    actual = 3 * golden + rng.normal(size=(8, 9))
    pcc = np.corrcoef(golden.ravel(), actual.ravel())[0, 1]
    assert_pcc(torch.tensor(golden), actual, pcc - 1e-9)
    with pytest.raises(AssertionError, match="below"):
        assert_pcc(golden, actual, threshold=pcc + 1e-9)


@pytest.mark.parametrize("actual", [[0, 0, 0], [1, 2, np.nan], [1, 2, np.inf], [1, 2]])
def test_pcc_rejects_data_without_one(actual):
    with pytest.raises(AssertionError):
        assert_pcc([1, 2, 3], actual, threshold=-1)


def test_allclose_scales_with_the_reference():
    assert_allclose([1, np.inf], [2, np.inf], rtol=0.5, atol=0)
    with pytest.raises(AssertionError, match=r"1 of 2 .* at \(1,\) the result is 2.0"):
        assert_allclose([100, 2], [110, 1], rtol=0.5, atol=0)
    with pytest.raises(AssertionError):
        assert_allclose([np.nan], [np.nan])
    with pytest.raises(AssertionError, match="shape"):
        assert_allclose([1, 1], [1])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("value", [0.0, 1.0, 0.3, 1000.0])
def test_ulp_counts_neighbouring_numbers(dtype, value):
    expected = actual = torch.tensor([value], dtype=dtype)
    for _ in range(3):
        actual = torch.nextafter(actual, torch.full_like(actual, torch.inf))
    assert assert_with_ulp(-expected, -actual, ulp_threshold=3)[0]
    with pytest.raises(AssertionError, match="is 3 ULP"):
        assert_with_ulp(expected, actual, ulp_threshold=2.9)


def test_ulp_is_that_of_the_results_type():
    result = ttnn.from_numpy(np.ones((1, 1)), ttnn.bfloat16)
    assert assert_with_ulp(torch.tensor([[1 + 2**-9]]), result)[1].endswith(" 0.25 ULP")


def test_ulp_of_values_that_are_not_finite():
    odd = np.array([np.nan, np.inf, 1])
    assert_with_ulp(odd, odd, allow_nonfinite=True)
    for actual, allowed in [(odd, False), (odd * [1, -1, 1], True), (np.ones(3), True)]:
        with pytest.raises(AssertionError):
            assert_with_ulp(odd, actual, allow_nonfinite=allowed)


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (((8,), 0), (0, [], [], 0, 0)),
        (((1,), 5), (1, [((0,), (0,))], [], 5, 0)),
        (((8,), 11), (8, [((0,), (2,))], [((3,), (7,))], 2, 1)),
        (((1, 3, 4), 16), (12, [((0, 0, 0), (0, 0, 3))], [((0, 1, 0), (0, 2, 3))], 2, 1)),
        (((3, 4), 5, False), (5, [((0, 0), (2, 0)), ((0, 1), (1, 1))], [], 1, 0)),
    ],
)
def test_split_work_to_nodes(arguments, expected):
    assert block_allocation.split_work_to_nodes(*arguments) == expected


def test_consecutive_nodes_as_ranges():
    ranges = block_allocation.num_nodes_to_grid_ranges((0, 2), 13, (4, 4))
    assert ranges == [((0, 2), (0, 3)), ((1, 0), (2, 3)), ((3, 0), (3, 2))]
    assert block_allocation.get_number_of_nodes_from_ranges(ranges) == 13
    with pytest.raises(ValueError, match="does not have 15 nodes"):
        block_allocation.num_nodes_to_grid_ranges((0, 2), 15, (4, 4))
    with pytest.raises(ValueError, match="one device"):
        block_allocation.split_work_to_nodes((2, 2, 2), 8)


def test_matmul_blocks_divide_the_output_and_fit():
    for m, n in itertools.product(range(1, 60, 3), repeat=2):
        h, w, sub_h, sub_w = block_allocation.get_large_matmul_params(m, n, 8, 7, 2)
        if h:
            assert m % h == n % w == h % sub_h == w % sub_w == 0
            assert m // h <= 8 and n // w <= 7 and sub_h * sub_w <= 8
            assert h * w + 4 * h + 4 * w <= 400


@pytest.mark.parametrize(
    "m, n, expected",
    [(24, 24, (24, 3, 8, 1)), (11, 12, (11, 12, 1, 6)), (200, 200, (0, 0, 0, 0))],
)
def test_matmul_block_preference(m, n, expected):
    assert block_allocation.get_large_matmul_params(m, n, 8, 8, 2) == expected
