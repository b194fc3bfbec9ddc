"""The ttnn stand-in."""

import ml_dtypes
import numpy as np
import pytest
import torch

import tilewright
import ttnn
from harness import bf16, data, download, fails_at, run_script, upload

SHAPES = [(), (5,), (1, 33), (31, 70), (40, 1050), (2, 3, 64, 17)]
CONFIGS = {"DRAM": ttnn.DRAM_MEMORY_CONFIG, "L1": ttnn.L1_MEMORY_CONFIG}


@pytest.mark.parametrize("layout", [ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT])
@pytest.mark.parametrize("place", [*CONFIGS, "host"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_round_trip(device, shape, place, layout, dtype):
    source = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    where = {} if place == "host" else {"device": device, "memory_config": CONFIGS[place]}
    tensor = ttnn.from_torch(source, dtype=dtype, layout=layout, **where)
    assert (tensor.shape, tensor.dtype, tensor.layout) == (list(shape), dtype, layout)
    want = source.bfloat16() if dtype == ttnn.bfloat16 else source
    torch.testing.assert_close(ttnn.to_torch(tensor), want, rtol=0, atol=0)


def test_the_type_follows_the_source_and_strides_do_not_matter(device):
    source = torch.arange(80.0).reshape(8, 10).bfloat16().T.requires_grad_()
    assert torch.equal(ttnn.to_torch(ttnn.from_torch(source, device=device)), source)
    array = np.arange(80, dtype=ml_dtypes.bfloat16).reshape(8, 10)[::-1, ::2]
    back = ttnn.to_numpy(ttnn.from_numpy(array, device=device))
    assert back.dtype == array.dtype
    np.testing.assert_array_equal(back, array)


def test_rounding_to_bfloat16_and_widening_keep_every_kind_of_value():
    halves = np.arange(2**16, dtype=np.uint32)[:, None] << 16
    source = (halves | np.array([0, 1, 0x7FFF, 0x8000, 0x8001], np.uint32)).view(np.float32)
    want = torch.from_numpy(source).bfloat16()
    rounded = ttnn.to_torch(ttnn.from_numpy(source, ttnn.bfloat16))
    torch.testing.assert_close(rounded, want, rtol=0, atol=0, equal_nan=True)
    widened = ttnn.to_torch(ttnn.from_torch(want.T, ttnn.float32))
    torch.testing.assert_close(widened, want.T.float(), rtol=0, atol=0, equal_nan=True)


def test_narrow_floats_stay_floats():
    tensor = ttnn.from_numpy(np.array([0.5, -1.25], ml_dtypes.float8_e4m3fn))
    assert ttnn.to_numpy(tensor).tolist() == [0.5, -1.25]


@pytest.mark.slow
def test_a_program_with_pytorch_does_not_wait_for_ml_dtypes(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, torch, ttl, ttnn\n"
        "from ttl.utils.correctness import assert_allclose\n"
        "x = torch.tensor([[1.5]])\n"
        "y = ttnn.from_torch(x, ttnn.bfloat16, device=ttnn.open_device())\n"
        "assert_allclose(ttnn.to_torch(y), ttnn.from_torch(x.bfloat16()))\n"
        "print(y.item(), 'ml_dtypes' in sys.modules)"
    )
    assert run_script(script).stdout == "1.5 False\n"


def test_tensors_move(device):
    x = data((2, 1))
    on_device = ttnn.to_device(ttnn.from_numpy(x), device)
    in_l1 = ttnn.to_memory_config(on_device, ttnn.L1_MEMORY_CONFIG)
    assert in_l1.memory_config() == ttnn.L1_MEMORY_CONFIG
    assert ttnn.from_device(in_l1).device() is None
    np.testing.assert_array_equal(download(ttnn.from_device(in_l1)), x)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply"])
@pytest.mark.parametrize("shape", [(1, 1), (33, 70), (3, 300, 290)], ids=str)
def test_arithmetic_runs_on_the_simulator(chip, name, shape, dtype):
    device = ttnn.open_device()
    rng = np.random.default_rng(0)
    a, b = (
        upload(rng.normal(size=shape), device, dtype, memory_config=c) for c in CONFIGS.values()
    )
    exact = getattr(np, name)(download(a), download(b))
    want = bf16(exact) if dtype == ttnn.bfloat16 else exact.astype(np.float32)
    on_fpu = dtype == ttnn.bfloat16 and name != "multiply"  # It is within one step.
    np.testing.assert_allclose(download(getattr(ttnn, name)(a, b)), want, rtol=2**-7 * on_fpu)
    assert tilewright.last_run().name == f"ttnn.{name}"


def test_arithmetic_on_mixed_types(device):
    x, y = data((1, 2)), data((1, 2), 1)
    a, b = upload(x, device), upload(y, device, ttnn.float32)
    result = ttnn.multiply(a, b, dtype=ttnn.float32, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert result.memory_config() == ttnn.L1_MEMORY_CONFIG
    np.testing.assert_array_equal(download(result), x * y)


def test_l1_runs_out_and_is_given_back(device):
    large = np.zeros((6000, 6000), ml_dtypes.bfloat16)
    first = upload(large, device, memory_config=ttnn.L1_MEMORY_CONFIG)
    with fails_at("second", "out of L1"):
        ttnn.from_numpy(large, device=device, memory_config=ttnn.L1_MEMORY_CONFIG)  # second
    ttnn.deallocate(first)
    assert upload(large, device, memory_config=ttnn.L1_MEMORY_CONFIG).shape == large.shape
    with fails_at("freed", "deallocated"):
        ttnn.to_numpy(first)  # freed


def test_bad_calls(device):
    a, b = upload(data((1, 1)), device), upload(data((1, 2)), device)
    with fails_at("shapes", "ttnn.add", "with (32, 32), not (32, 64)", kind=ValueError):
        ttnn.add(a, b)  # shapes
    with fails_at("devices", "different devices"):
        ttnn.add(a, upload(data((1, 1)), ttnn.open_device()))  # devices
    with fails_at("array", "needs a torch.Tensor", kind=TypeError):
        ttnn.from_torch(np.zeros(3))  # array
    with fails_at("dtype", "'dtype' must be a ttnn.DataType", kind=TypeError):
        ttnn.from_torch(torch.zeros(3), dtype=torch.float32)  # dtype
    with fails_at("empty", "no elements"):
        ttnn.matmul(ttnn.from_numpy(np.zeros((0, 32)), device=device), a)  # empty
    ttnn.close_device(device)
    with fails_at("closed", "closed"):
        ttnn.add(a, a)  # closed


def test_an_installed_ttnn_is_not_shadowed(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/ttnn.py").write_text("origin = 'installed'")
    script = tmp_path / "script.py"
    site = f"import sys; sys.path.append({str(tmp_path / 'site')!r})"
    script.write_text(f"{site}\nimport ttl, ttnn\nprint(ttnn.origin)")
    assert run_script(script).stdout == "installed\n"


@pytest.mark.parametrize("modules", ["ttl, ttnn", "ttnn, ttl"])
def test_importing_loads_neither_pytorch_nor_llvm(tmp_path, modules):
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys, {modules}\n"
        "print(ttnn.TILE_SIZE, 'torch' in sys.modules, 'LLVM' in open('/proc/self/maps').read())"
    )
    assert run_script(script).stdout == "32 False False\n"
