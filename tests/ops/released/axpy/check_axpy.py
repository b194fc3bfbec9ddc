import pytest
import torch
from ttnn_axpy import operation

import tilewright
import ttnn


@pytest.fixture
def device():
    opened = ttnn.open_device()
    yield opened
    ttnn.close_device(opened)


@pytest.mark.parametrize(
    ("shape", "factory"), [((1, 33), "SingleCore"), ((3, 70, 31), "MultiCore")]
)
def test_matches_its_golden_function(device, shape, factory):
    """The second call has other tensors and another alpha, and must reuse the program."""
    torch.manual_seed(0)
    kept = []
    for alpha, hit in ((0.5, False), (-3.0, True)):
        x, y = torch.randn(2, *shape, dtype=torch.bfloat16)
        kept += [ttnn.from_torch(each, device=device) for each in (x, y)]
        result = operation(*kept[-2:], alpha)
        launch = tilewright.last_run().operation
        assert (launch.factory, launch.cache_hit) == (factory, hit)
        # The result is rounded once, to the 8 bits of bfloat16.
        expected = ttnn.get_golden_function(operation)(x, y, alpha)
        torch.testing.assert_close(ttnn.to_torch(result).double(), expected, rtol=2**-8, atol=0)


def test_refuses_tensors_of_different_shapes(device):
    x, y = ttnn.ones((32, 32), device=device), ttnn.ones((32, 64), device=device)
    with pytest.raises(ValueError, match=r"'y' must be of shape \(32, 32\), not \(32, 64\)"):
        operation(x, y)
