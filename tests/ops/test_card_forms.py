"""A call in a form that only Tilewright has works, and draws the warning `card`."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttnn
from tilewright.ttnn._operation import operations

CALLS = {
    "it has no argument 'dtype'": lambda x: ttnn.exp(x, dtype=ttnn.float32),
    "it has no argument 'optional_output_tensor'": lambda x: ttnn.exp(x, optional_output_tensor=x),
    "it takes 1 of its arguments by position": lambda x: ttnn.elu(x, 0.5),
    "it needs 'negative_slope'": ttnn.leaky_relu,
    "'input_tensor_b' must be a tensor": lambda x: ttnn.atan2(x, 0.5),
    "it has no operation of this name": lambda x: ttnn.recip(x),
    "its tensors must be on a device": lambda x: ttnn.add(x, x.cpu()),
    "it needs 'device'": lambda x: ttnn.empty((1, 1)),
    "it has no '**'": lambda x: x**2,
    "it has no '-'": lambda x: -x,
    "an index cannot be None": lambda x: x[None],
    "it cannot be sliced": lambda x: x.shape[:1],
}


def warnings_of(call, device):
    x = ttnn.from_numpy(np.ones((32, 32), np.float32), ttnn.bfloat16, device=device)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert call(x) is not None
    return [each.message for each in caught]


@pytest.mark.parametrize("reason", CALLS)
def test_the_warning_gives_ttnns_reason_at_the_call(device, reason):
    (warning,) = warnings_of(CALLS[reason], device)
    assert reason in warning.message and warning.check == "card"
    assert warning.location.file == __file__


def test_ttnns_own_forms_draw_none(device):
    cores = ttnn.num_cores_to_corerangeset(4, ttnn.CoreCoord(8, 8))

    def calls(x):
        y = ttnn.exp(x, sub_core_grids=cores, queue_id=0) @ (2 - x) / 3
        return ttnn.reshape(ttnn.reciprocal(y)[1:, 3].cpu(), (1, -1)).shape[1]

    assert warnings_of(calls, device) == []


def test_strict_runs_refuse_them(device):
    with tilewright.checks(strict=True), pytest.raises(tilewright.Error, match="no such form"):
        ttnn.recip(ttnn.rand((32, 32), device))


def test_the_table_names_no_operation_that_has_gone():
    table = Path(ttnn.__file__).with_name("signatures.txt").read_text().splitlines()
    assert {f"ttnn.{line.split()[0]}" for line in table} <= operations.keys()
