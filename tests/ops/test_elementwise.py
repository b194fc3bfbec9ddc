"""Broadcasting, numbers, types, placements, activations and operators, against PyTorch itself."""

import math
import operator

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright
import ttnn
from operands import INTEGERS, Maker, assert_matches, check, upload

BEYOND_TTNN = pytest.mark.filterwarnings("ignore:(?s).*ttnn refuses this call")


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([2, 3, 33]), st.sampled_from("ab-")), max_size=4))
def test_any_axis_of_either_operand_broadcasts(axes):
    make = Maker(ttnn.open_device())
    axes = [(min(n, 3) if i < len(axes) - 2 else n, one) for i, (n, one) in enumerate(axes)]
    a, b = (make(*(1 if one == name else n for n, one in axes)) for name in "ab")
    # The FPU's difference may be the neighbour of the nearest.
    assert_matches(a - b, ttnn.to_torch(a) - ttnn.to_torch(b), atol=0)


@pytest.mark.parametrize("function", [operator.add, operator.sub, operator.mul])
def test_arithmetic_is_correctly_rounded(device, dtype, function):
    make = Maker(device, dtype)
    a, b = make(70, 33), make(70, 33)
    expected = function(ttnn.to_torch(a), ttnn.to_torch(b))
    if dtype == ttnn.bfloat16 and function != operator.mul:  # The FPU is within one step.
        assert_matches(function(a, b), expected, atol=0)
    else:
        assert torch.equal(ttnn.to_torch(function(a, b)), expected)


def test_minus_zero_is_false_and_a_nan_is_not_infinite(device, dtype):
    x = upload(torch.tensor([[-0.0, 0.0, -2.0, math.nan, -math.inf]]), device, dtype)
    assert ttnn.to_torch(ttnn.where(x, 5.0, 9.0)).tolist() == [[9, 9, 5, 5, 5]]
    assert ttnn.to_torch(ttnn.isinf(x)).tolist() == [[0, 0, 0, 0, 1]]


def test_a_broadcast_tile_stays_right_over_many_laps_of_its_buffer(device):
    make = Maker(device)
    for other in [(9, 1, 1, 1), (1, 1, 64, 1), (1, 17, 1, 160), (9, 17, 64, 1)]:
        check(ttnn.subtract, make(9, 17, 64, 160), make(*other))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x, y: 1.5 - x * 3 + y,
        lambda x, y: -abs(x) / 4 + 2 / y,
        lambda x, y: x**2 + 2**y,
        lambda x, y: x % 0.75 + 7 % y,
        lambda x, y: (x < y) * x + (x >= 0.5) * y,
        lambda x, y: (x != y) * x - (x == x) * y,
    ],
)
def test_operators(device, formula):
    make = Maker(device, ttnn.float32)
    x, y = make(33, 31), make(33, 31, low=0.5)
    assert_matches(formula(x, y), formula(ttnn.to_torch(x), ttnn.to_torch(y)))


def test_only_one_number_has_a_truth(device):
    x = Maker(device)(2, 3)
    assert ttnn.max(x) > ttnn.min(x)
    assert not ttnn.max(x) < -9
    assert not ttnn.max(ttnn.isnan(x))
    for tensor in (x == x, x):
        with pytest.raises(ValueError, match="is ambiguous"):
            bool(tensor)


def test_numbers_share_a_program(device):
    x = Maker(device, ttnn.float32)(33, 33)
    for factor in (0.1, -7.0, 1e10):
        assert torch.equal(ttnn.to_torch(x * factor), ttnn.to_torch(x) * factor)
    assert device.num_program_cache_entries() == 1


@pytest.mark.parametrize("first", [ttnn.bfloat16, ttnn.float32, ttnn.int32, ttnn.uint8])
@pytest.mark.parametrize("second", [ttnn.bfloat16, ttnn.float32, ttnn.int32, ttnn.uint16])
@BEYOND_TTNN
def test_mixed_types(device, first, second):
    make = Maker(device)
    check(ttnn.add, make(33, 70, dtype=first, high=90), make(1, 70, dtype=second, high=90))


@pytest.mark.parametrize("kind", INTEGERS, ids=str)
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "lt", "ge", "maximum", "minimum"])
@BEYOND_TTNN
def test_integers_keep_all_their_bits(device, kind, name):
    most = {ttnn.int32: 2**31, ttnn.uint32: 2**32, ttnn.uint16: 2**16, ttnn.uint8: 2**8}[kind]
    make = Maker(device, kind)
    check(getattr(ttnn, name), *(make(33, 33, low=-most, high=most) for _ in "ab"), atol=0)


def test_block_floats_are_not_spoiled_by_padding(device):
    """1 / 0 in the padding would take the exponent that 16 elements share. They have 7 bits."""
    x = upload(torch.rand(3, 5, generator=torch.manual_seed(0)) + 1, device, ttnn.bfloat8_b)
    result = ttnn.reciprocal(x)
    assert result.dtype == ttnn.bfloat8_b
    torch.testing.assert_close(ttnn.to_torch(result), 1 / ttnn.to_torch(x), rtol=0, atol=2**-6)


def test_row_major_and_host_tensors(device):
    make = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)
    tiled = Maker(device, layout=ttnn.TILE_LAYOUT)(35)
    assert check(ttnn.multiply, make(3, 35), make(3, 1)).layout == ttnn.ROW_MAJOR_LAYOUT
    assert check(ttnn.multiply, make(3, 35), tiled).layout == ttnn.TILE_LAYOUT
    assert check(ttnn.multiply_, make(3, 35), tiled).layout == ttnn.ROW_MAJOR_LAYOUT
    assert check(ttnn.exp, Maker(None)(3, 35)).device() is None


@pytest.mark.parametrize("strategy", list(ttnn.ShardStrategy), ids=str)
def test_a_result_is_sharded_like_the_first_operand(device, strategy):
    config = ttnn.create_sharded_memory_config((128, 128), ttnn.CoreGrid(y=2, x=2), strategy)
    a, b = Maker(device, memory_config=config)(128, 128), Maker(device)(128, 128)
    assert check(ttnn.subtract, a, b).memory_config() == config
    assert check(ttnn.subtract, b, a).memory_config() == config
    check(ttnn.transpose, a, 0, 1)
    check(ttnn.matmul, ttnn.floor(a), ttnn.floor(b), memory_config=config)  # Exact on the chip.
    check(ttnn.sum, a, 0)


@BEYOND_TTNN
def test_activations_take_one_launch(device):
    make = Maker(device, ttnn.float32)
    a, b = make(33, 70), make(70)
    leaky = ttnn.UnaryWithParam(ttnn.UnaryOpType.LEAKY_RELU, 0.25)
    with tilewright.profile() as profile:
        result = ttnn.add(
            a, b, activations=[leaky, "tanh"], input_tensor_b_activations=[ttnn.UnaryOpType.EXP]
        )
    assert len(profile.rows) == 1
    total = ttnn.to_torch(a) + ttnn.to_torch(b).exp()
    assert_matches(result, torch.nn.functional.leaky_relu(total, 0.25).tanh())


@BEYOND_TTNN
def test_the_chips_approximation_is_chosen_by_keyword_or_as_an_activation(device, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    a = Maker(device, ttnn.float32)(33, 70)
    fast = ttnn.to_torch(ttnn.gelu(a, fast_and_approximate_mode=True))
    assert torch.equal(ttnn.to_torch(ttnn.gelu(a, variant=ttnn.GeluVariant.FastLut)), fast)
    assert 0.02 < (fast - torch.nn.functional.gelu(ttnn.to_torch(a))).abs().max() < 0.024
    for activation in (
        "gelu_approx",
        ttnn.UnaryWithParam(ttnn.UnaryOpType.GELU, True),
        (ttnn.UnaryOpType.GELU, True),
    ):
        assert torch.equal(ttnn.to_torch(ttnn.add(a, 0.0, activations=[activation])), fast)


def test_where_passes_values_that_are_not_finite(device):
    chooser = torch.tensor([1.0, 0, 1, 0])
    values = torch.tensor([math.nan, math.nan, -math.inf, math.inf])
    result = ttnn.where(*(upload(x, device, ttnn.float32) for x in (chooser, values)), 2.5)
    expected = torch.tensor([math.nan, 2.5, -math.inf, 2.5])
    torch.testing.assert_close(ttnn.to_torch(result), expected, equal_nan=True)


@pytest.mark.parametrize("source", [ttnn.bfloat16, ttnn.float32, *INTEGERS], ids=str)
def test_typecast_between_all_types(device, source):
    x = Maker(device, source)(33, 33, low=0, high=200)
    for target in (ttnn.bfloat16, ttnn.float32, *INTEGERS):
        check(ttnn.typecast, x, target, atol=0)


def test_typecast_may_be_told_the_type_that_it_takes(device):
    x = Maker(device)(3, 5)
    assert check(ttnn.typecast, x, ttnn.bfloat16, ttnn.int32).dtype == ttnn.int32
    placed = ttnn.experimental.typecast(x, ttnn.float32, ttnn.L1_MEMORY_CONFIG)
    assert (placed.dtype, placed.memory_config()) == (ttnn.float32, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(ValueError, match="'input_dtype' must be bfloat16"):
        ttnn.typecast(x, ttnn.float32, ttnn.int32)


@pytest.mark.parametrize(
    ("function", "on_fpu_by_default"), [(operator.sub, True), (operator.mul, False)]
)
def test_the_fast_mode_chooses_the_fpu(device, function, on_fpu_by_default):
    make = Maker(device)
    a, b = make(64, 70), make(64, 70)
    nearest = function(ttnn.to_torch(a), ttnn.to_torch(b))
    for fast in (None, False, True):
        result = getattr(ttnn, function.__name__)(a, b, fast_and_approximate_mode=fast)
        on_fpu = on_fpu_by_default if fast is None else fast
        assert tilewright.last_run().operation.factory == ("Fpu" if on_fpu else "Sfpu")
        # A product is rounded once for each phase, and so may be two steps off.
        torch.testing.assert_close(ttnn.to_torch(result), nearest, rtol=2**-6 * on_fpu, atol=0)


def test_the_variants_of_gelu_and_sigmoid(device, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    x = Maker(device, ttnn.float32)(33, 70, low=-4)
    values = ttnn.to_torch(x)
    expected = torch.nn.functional.gelu(values, approximate="tanh")
    assert_matches(ttnn.gelu(x, variant=ttnn.GeluVariant.Tanh), expected)
    left = ttnn.to_torch(check(ttnn.sigmoid, x, vector_mode=2))
    assert torch.equal(left[:, 16:32], values[:, 16:32])
    # The errors are those of the chip's approximations; see docs/reference/functions.md.
    modes = ttnn.SigmoidMode
    for mode, least, most in [
        (modes.FastApproximate, 0.1, 0.12),
        (modes.AccurateWithFastExp, 1e-3, 0.01),
    ]:
        assert (
            least
            < (ttnn.to_torch(ttnn.sigmoid(x, mode=mode)) - values.sigmoid()).abs().max()
            < most
        )


def test_ttnns_spellings_of_activations(device):
    kinds, make = ttnn.UnaryOpType, Maker(device, ttnn.float32)
    chains = {
        "ADD_UNARY_SFPU RDIV SUB_UNARY_SFPU RSUB MUL_UNARY_SFPU RPOW POWER DIV_UNARY_SFPU": 1.25,
        "GELU_TANH LOGSIGMOID PRELU_SFPU FMOD REMAINDER": 0.75,
        "MINIMUM UNARY_LT": 1.5,
        "MAXIMUM UNARY_EQ LOGICAL_NOT_UNARY": 1.5,
    }
    for names, value in chains.items():
        steps = [ttnn.UnaryWithParam(kinds[name], value) for name in names.split()]
        check(ttnn.unary_chain, make(3, 40, low=0.5), steps)
    steps = [(kinds[name], 5) for name in ("LEFT_SHIFT", "BITWISE_XOR", "RSUB", "RIGHT_SHIFT")]
    check(ttnn.unary_chain, make(3, 40, dtype=ttnn.int32, low=-1e6, high=1e6), steps, atol=0)
    with pytest.raises(AttributeError, match=r"does not have 'ttnn\.UnaryOpType\.DROPOUT'"):
        _ = kinds.DROPOUT


@pytest.mark.parametrize(("dim", "shape"), [("W", (33, 1)), ("HW", (2, 32, 32))])
def test_bcast_takes_only_the_first_row_or_column(device, dim, shape):
    make = Maker(device)
    a, b = make(2, 33, 70, whole=True), make(*shape, whole=True, low=2, high=9)
    check(ttnn.bcast, a, b, ttnn.BcastOpMath.MUL, ttnn.BcastOpDim[dim], atol=0)


def test_a_gradient_may_be_left_out_or_given_a_place(device):
    make = Maker(device)
    gradient, a, b, target = make(33, 70), make(33, 70), make(33, 1), make(33, 1)
    left_out, _ = ttnn.mul_bw(gradient, a, b, are_required_outputs=[False, True], other_grad=target)
    assert left_out is None
    product = ttnn.to_torch(gradient).double() * ttnn.to_torch(a)
    assert_matches(target, product.sum(1, keepdim=True).bfloat16())


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda t: ttnn.exp(t(ttnn.int32)), "does not support int32"),
        (lambda t: ttnn.neg(t(ttnn.uint8)), "does not support uint8"),
        (lambda t: ttnn.add(t(ttnn.uint8), t(ttnn.uint8)), "does not support uint8"),
        (lambda t: ttnn.add(t(ttnn.int32), t(ttnn.bfloat16)), "does not mix int32 and bfloat16"),
        (lambda t: ttnn.maximum(t(ttnn.float32), t(ttnn.bfloat16)), "does not mix float32"),
        (lambda t: ttnn.add(t(ttnn.int32), 0.5), "cannot represent the scalar 0.5"),
        (lambda t: ttnn.add(t(ttnn.float32), 1, activations=["relu"]), "cannot be a string"),
        (lambda t: ttnn.add(t(None, 2, 1, 1, 1, 1), t(None)), "the last six dimensions"),
    ],
)
def test_what_ttnn_refuses_draws_a_warning(device, call, reason):
    make = Maker(device)
    with pytest.warns(tilewright.CheckWarning, match=reason):
        call(lambda dtype, *batch: make(*batch, 3, 5, dtype=dtype))


@pytest.mark.parametrize("shape", [(), (5, 1), (3, 37, 70), (70, 1030), (2, 2500)], ids=str)
def test_rows_of_one_width_take_one_launch(device, shape):
    make = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)
    mask = make(*shape, dtype=ttnn.uint8, whole=True)
    a, b, c = make(*shape), make(*shape), make(*shape, dtype=ttnn.float32)
    with tilewright.profile() as profile:
        results = [check(ttnn.where, mask, c, a), check(ttnn.subtract_, a, b)]
        results += [check(ttnn.addcmul, make(*shape[-1:]), b, make(*shape[-1:]), value=-2.0)]
    assert len(profile.rows) == 3
    assert {each.layout for each in results} == {ttnn.ROW_MAJOR_LAYOUT}


@pytest.mark.parametrize("other", [(2, 33, 70), (70,), (2, 33, 1), (1, 1)], ids=str)
def test_the_fpu_broadcasts_and_is_followed_by_an_activation(device, other):
    make = Maker(device)
    a, b = make(2, 33, 70, whole=True), make(*other, whole=True, low=-9, high=9)
    for slope in (0.25, 2.0):
        check(ttnn.subtract, a, b, activations=[(ttnn.UnaryOpType.LEAKY_RELU, slope)], atol=0)
        assert tilewright.last_run().operation.factory == "Fpu"
