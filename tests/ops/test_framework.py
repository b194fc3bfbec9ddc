"""What every operation gets: the program cache, checks of a call, profiles and comparison mode."""

import json
import re

import pytest
import torch
from shard_configs import cores

import tilewright
import ttl
import ttnn
from harness import fails_at, run_script
from operands import Maker, assert_matches, check, golden_of


def test_a_hit_is_right_with_any_aliasing(device):
    make = Maker(device)
    for pattern in ("aac", "abc", "aba", "abb", "aaa"):
        tensors = {name: make(70, 300) for name in "abc"}
        x, y, out = (tensors[name] for name in pattern)
        check(ttnn.subtract, x, y, output_tensor=out)
    assert device.num_program_cache_entries() == 1


def test_operations_that_read_what_they_write_work_in_place(device):
    make = Maker(device)
    x = make(300, 300, whole=True)
    check(ttnn.transpose, x, 0, 1, output_tensor=x)
    check(ttnn.matmul, x, x, output_tensor=x)
    check(ttnn.add, x, ttnn.view(x, (1, 300, 300)), output_tensor=ttnn.view(x, (1, 300, 300)))
    expected = golden_of(ttnn.multiply, x, 3)
    assert ttnn.mul_(x, 3) is x
    assert_matches(x, expected)


def test_another_placement_or_attribute_gets_its_own_program(device):
    shards = [
        ttnn.create_sharded_memory_config((128, 128), ttnn.CoreGrid(y=y, x=x), strategy)
        for y, x in ((1, 4), (4, 1), (2, 2))
        for strategy in (ttnn.ShardStrategy.HEIGHT, ttnn.ShardStrategy.WIDTH)
    ]
    for config in [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG, *shards] * 2:
        x = Maker(device, memory_config=config)(128, 128)
        check(ttnn.neg, x)
        check(ttnn.neg, Maker(device)(128, 128), memory_config=config)
        for shift in (1, 2):
            check(ttnn.roll, x, shift, 0)


def test_a_program_that_no_longer_fits_l1_is_made_again(device):
    x = Maker(device, ttnn.float32)(9600, 2)
    check(ttnn.var, x, 0, sub_core_grids=cores(1, 1))
    once = tilewright.last_run().dram_bytes_read
    ballast = ttnn.empty(
        (64 * 32, 400 * 32),
        layout=ttnn.TILE_LAYOUT,
        device=device,
        memory_config=ttnn.L1_MEMORY_CONFIG,
    )
    check(ttnn.var, x, 0, sub_core_grids=cores(1, 1))
    assert tilewright.last_run().dram_bytes_read > 1.9 * once  # The line is read for both passes.
    ttnn.deallocate(ballast)


def test_the_controls_of_the_cache(device):
    x = Maker(device)(3, 3)
    ttnn.exp(x)
    device.set_program_cache_misses_allowed(False)
    ttnn.exp(x)
    with fails_at("miss", "ttnn.tanh", "does not allow misses"):
        ttnn.tanh(x)  # miss
    device.disable_and_clear_program_cache()
    for _ in range(2):
        ttnn.exp(x)
        assert not tilewright.last_run().operation.cache_hit
    assert device.num_program_cache_entries() == 0


def closed():
    other = ttnn.open_device()
    tensor = ttnn.ones((33, 70), device=other)
    ttnn.close_device(other)
    return tensor


def freed(t):
    tensor = t(33, 70)
    ttnn.deallocate(tensor)
    return tensor


BAD_CALLS = {
    "ttnn.add: 'input_tensor_b' must be of a shape that broadcasts with (33, 70), not (33, 71)": (
        lambda t, x, out: ttnn.add(x, t(33, 71), output_tensor=out)
    ),
    "matmul: 'input_tensor_b' must be of 70 rows, to multiply (33, 70), not of shape (71, 70)": (
        lambda t, x, out: ttnn.matmul(x, t(71, 70), output_tensor=out)
    ),
    "ttnn.softmax: 'input_tensor' must be of dtype bfloat16, float32, bfloat8_b or bfloat4_b, not "
    "int32": lambda t, x, out: ttnn.softmax(t(33, 70, dtype=ttnn.int32), output_tensor=out),
    "ttnn.add: 'input_tensor_b' must be on the device of the other arguments, not on another": (
        lambda t, x, out: ttnn.add(x, Maker(ttnn.open_device())(33, 70), output_tensor=out)
    ),
    "ttnn.concat: 'tensors[1]' must be on an open device, not on one that has been closed": (
        lambda t, x, out: ttnn.concat([x, closed()])
    ),
    "ttnn.exp: 'input_tensor' must be allocated, not a deallocated tensor": (
        lambda t, x, out: ttnn.exp(freed(t), output_tensor=out)
    ),
    "ttnn.sum: 'output_tensor' must be of shape (33,), not (33, 70)": (
        lambda t, x, out: ttnn.sum(x, 1, output_tensor=out)
    ),
    "ttnn.exp: 'output_tensor' must be of dtype float32, as 'dtype' asks, not bfloat16": (
        lambda t, x, out: ttnn.exp(x, dtype=ttnn.float32, output_tensor=out)
    ),
    "ttnn.sum: 'dim' must be from -2 to 1 for a tensor of rank 2, not 2": (
        lambda t, x, out: ttnn.sum(x, 2)
    ),
    "ttnn.add: cannot make its result, of shape (33000, 7000) and dtype bfloat16, with "
    "'memory_config'": (
        lambda t, x, out: ttnn.add(t(33000, 1), t(7000), memory_config=ttnn.L1_MEMORY_CONFIG)
    ),
    "ttnn.exp: 'queue_id' must be 0 or 1, not 2": lambda t, x, out: ttnn.exp(x, queue_id=2),
    "ttnn.exp: 'input_tensor' must be a ttnn.Tensor, not a torch.Tensor": (
        lambda t, x, out: ttnn.exp(torch.ones(3), output_tensor=out)
    ),
    "'colour'": lambda t, x, out: ttnn.exp(x, colour=3, output_tensor=out),
    "Tilewright's ttnn does not have 'ttnn.sparse_matmul'": lambda t, x, out: ttnn.sparse_matmul,
}


@pytest.mark.parametrize("message", BAD_CALLS, ids=range(len(BAD_CALLS)))
def test_a_bad_call_is_explained_at_its_line_and_writes_nothing(device, message):
    make, call = Maker(device), BAD_CALLS[message]
    x, out = make(33, 70), make(33, 70)
    before = ttnn.to_torch(out)
    with pytest.raises(tilewright.Error, match=re.escape(message)) as caught:
        call(make, x, out)
    assert str(caught.value).startswith(f"{__file__}:{call.__code__.co_firstlineno}:")
    assert torch.equal(ttnn.to_torch(out), before)
    check(ttnn.neg, x)


def test_the_docstring_has_the_signature_and_the_shared_keywords():
    first, *_ = ttnn.softmax.__doc__.splitlines()
    assert first.startswith("ttnn.softmax(input_tensor: ttnn.Tensor, dim: int = -1, *, ")
    assert all(name in first for name in ("memory_config", "dtype", "output_tensor", "queue_id"))


def test_a_profile_lists_each_launch_under_the_operation_that_was_called(device):
    x = Maker(device)(640, 640)
    with tilewright.profile() as profile:
        ttnn.matmul(x, x, transpose_a=True)
        ttnn.matmul(x, x)
    assert [(row.operation, row.launch, row.cache_hit) for row in profile.rows] == [
        ("ttnn.matmul", "Gather::MultiCore", False),
        ("ttnn.matmul", "Matmul::Multicast", False),
        ("ttnn.matmul", "Matmul::Multicast", True),
    ]
    assert all(0 < row.ideal_cycles <= row.cycles for row in profile.rows)
    assert "transpose_b=" in profile.rows[1].attributes
    assert f"{sum(row.cycles for row in profile.rows):,}" in str(profile).splitlines()[-1]


def test_the_other_profilers_list_operations(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import ttnn\nx = ttnn.rand((64, 64))\nttnn.softmax(ttnn.softmax(x))")
    trace = tmp_path / "trace.json"
    variables = {"TTLANG_PERF_DUMP": "1", "TTLANG_AUTO_PROFILE": "1"}
    text = run_script(script, TILEWRIGHT_PERFETTO=str(trace), **variables).stdout
    assert text.count("operation: ttnn.softmax, as Normalize::MultiCore\nattributes: ") == 4
    assert re.findall(r"program cache: (\w+)\nideal: \d", text) == ["miss"] * 2 + ["hit"] * 2
    events = json.loads(trace.read_text())["traceEvents"]
    named = [each for each in events if each.get("name", "").startswith("ttnn.softmax: Normalize(")]
    assert [each["args"]["cache_hit"] for each in named] == [0, 1]


@ttnn.register_python_operation(
    name="ttnn.experimental.affine", golden_function=lambda x, shift=0.0: 2 * x
)
def affine(x, shift=0.0):
    """Its golden function forgets the shift, which a correlation cannot see."""
    return x * 2 + shift


def test_comparison_mode_reports_the_largest_error_beside_the_correlation(device, capsys):
    x = Maker(device, ttnn.float32)(33, 33)
    with ttnn.manage_config("enable_comparison_mode", True):
        ttnn.add(x, x, output_tensor=x)
        text = "ttnn.add matches its golden function: PCC 1.000000, largest error 0\n"
        assert capsys.readouterr().err == text
        with ttnn.manage_config("comparison_mode_should_raise_exception", True):
            affine(x)
            with fails_at("differs", "affine differs", "PCC 1.000000, largest error 3 at ["):
                affine(x, 3.0)  # differs


def test_a_python_operation_gets_the_shared_keywords_and_a_name_in_profiles(device):
    make = Maker(device)
    x, out = make(33, 33), make(33, 33)
    assert ttnn.experimental.affine is affine
    assert affine(x, output_tensor=out, queue_id=0) is out
    assert_matches(out, golden_of(affine, x))
    with tilewright.profile() as profile:
        result = affine(x, dtype=ttnn.float32, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert (result.dtype, result.memory_config()) == (ttnn.float32, ttnn.L1_MEMORY_CONFIG)
    assert {row.operation for row in profile.rows} == {"ttnn.experimental.affine"}
    with fails_at("taken", "'ttnn.add': the name is taken"):
        ttnn.register_python_operation(name="ttnn.add")(print)  # taken


def test_a_tt_lang_operation_can_be_registered(device):
    @ttnn.register_python_operation(name="ttnn.experimental.cube", golden_function=lambda x: x**3)
    @ttl.operation(grid=(1, 1))
    def cube(x, out):
        x_dfb, out_dfb = (ttl.make_dataflow_buffer_like(each, (1, 1)) for each in (x, out))

        @ttl.compute()
        def compute():
            with x_dfb.wait() as block, out_dfb.reserve() as result:
                result.store(block * block * block)

        @ttl.datamovement()
        def move():
            with x_dfb.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
            with out_dfb.wait() as block:
                ttl.copy(block, out[0, 0]).wait()

    x = Maker(device)(32, 32, whole=True)
    with tilewright.profile() as profile:
        expected = ttnn.to_torch(check(cube, x))
        assert cube(x, output_tensor=x) is x
    assert_matches(x, expected)
    assert [row.cache_hit for row in profile.rows[:2]] == [False, True]


def test_the_fallback_function_takes_and_gives_ttnn_tensors(device):
    x = Maker(device)(33, 5)
    result = ttnn.get_fallback_function(ttnn.exp)(x)
    assert result.device() is device
    assert_matches(result, ttnn.to_torch(x).exp())
