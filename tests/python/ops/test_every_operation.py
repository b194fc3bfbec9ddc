"""Takes every operation of the library through its golden function."""

import pytest
import torch

import tilewright
import ttnn
from operands import Maker, assert_matches, check, golden_of

LENGTHS = (1, 31, 33, 70)
LIBRARY = {each.__name__: each for each in ttnn.query_registered_operations()}
COLLECTIVES = {"all_gather": (-1,), "all_reduce": ()}


def unary(*parameters, **values):
    return lambda t, m, n: (t(2, m, n, **values), *parameters)


def binary(second=None, **values):
    return lambda t, m, n: (t(2, m, n, **values), t(m, n, **values | (second or {})))


def each_of(names, case):
    return dict.fromkeys(names.split(), case)


POSITIVE = {"low": 0.25}
INT32 = {"dtype": ttnn.int32, "low": -1e9, "high": 1e9}

# From a maker of tensors and two lengths to the arguments; a dict at the end holds keywords.
CASES = {
    **each_of(
        """abs neg square sign signbit identity exp exp2 expm1 sin cos tan atan sinh cosh tanh asinh
        erf erfc floor ceil trunc frac round isnan isinf isfinite relu gelu sigmoid log_sigmoid silu
        mish softsign hardsigmoid hardswish clone untilize unsqueeze_to_4D squeeze ones_like""",
        unary(),
    ),
    **each_of("reciprocal sqrt rsqrt log log2 log10 log1p", unary(**POSITIVE)),
    **each_of("asin acos atanh", unary(low=-0.9, high=0.95)),
    **each_of("eqz nez ltz lez gtz gez", unary(whole=True)),
    **each_of("relu_max relu_min leaky_relu elu celu full_like", unary(0.75)),
    **each_of("selu softplus hardtanh threshold clamp", unary(0.5, 1.25)),
    "acosh": unary(low=1.0),
    "relu6": unary(high=9.0),
    "bitwise_not": unary(**INT32),
    "typecast": unary({"dtype": ttnn.int32}),
    **each_of("add subtract rsub multiply atan2 squared_difference maximum minimum", binary()),
    **each_of("divide remainder", binary(POSITIVE)),
    **each_of("eq ne lt le gt ge logical_and logical_or logical_xor isclose", binary(whole=True)),
    **each_of("bitwise_and bitwise_or bitwise_xor", binary(**INT32)),
    **each_of("bitwise_left_shift bitwise_right_shift", binary({"low": 0, "high": 32}, **INT32)),
    "pow": binary(**POSITIVE),
    "where": lambda t, m, n: (t(2, m, n, whole=True), t(m, 1), t(n)),
    **each_of("sum mean", unary(-1, True)),
    "max": unary(-2, high=-0.5),
    "min": unary((0, 1, 2), **POSITIVE),
    "prod": unary(-1, low=0.8, high=1.25),
    "softmax": unary(),
    "scale_mask_softmax": lambda t, m, n: (t(2, m, n), 0.5, t(1, n)),
    **each_of("layer_norm rms_norm", lambda t, m, n: (t(2, m, n), {"weight": t(n), "bias": t(n)})),
    "matmul": lambda t, m, n: (t(2, m, n), t(n, n)),
    "linear": lambda t, m, n: (t(2, m, n), t(n, n), {"bias": t(n), "activation": "relu"}),
    "tilize": lambda t, m, n: (ttnn.untilize(t(2, m, n)),),
    "to_layout": unary(ttnn.ROW_MAJOR_LAYOUT),
    "reshape": lambda t, m, n: (t(2, m, n), (n, -1)),
    "view": lambda t, m, n: (t(2, m, n), (1, 2, m, n)),
    "unsqueeze": unary(-1),
    "permute": unary((2, 0, 1)),
    "transpose": unary(-1, -2),
    "slice": lambda t, m, n: (t(2, m, n), (1, m // 3, n // 2), (2, m, n), (1, 2, 1)),
    "split": unary(20, -1),
    "chunk": unary(2, 1),
    "concat": lambda t, m, n: ([t(m, n), t(m, 5), t(m, n)], -1),
    "stack": lambda t, m, n: ([t(m, n), t(m, n)], 1),
    "pad": unary(((1, 2), (3, 0)), 1.5),
    "roll": unary((3, -5), (1, 2)),
    "repeat": unary((1, 2, 3)),
    "expand": lambda t, m, n: (t(m, 1), (2, m, n)),
    "repeat_interleave": unary(2, -1),
    "embedding": lambda t, m, n: (t(2, m, low=0, high=50, dtype=ttnn.uint32), t(50, n)),
    "upsample": lambda t, m, n: (t(1, 2, m, n), 2),
    "full": lambda t, m, n: ((m, n), -2.5, {"device": t.device}),
    "ones": lambda t, m, n: ((m, n), {"device": t.device}),
    "arange": lambda t, m, n: (-3, 2 * n - 3, 2, {"device": t.device}),
}


def call_of(name, make, length):
    *arguments, last = CASES[name](make, LENGTHS[LENGTHS.index(length) - 1], length)
    return (arguments, dict(last)) if isinstance(last, dict) else ([*arguments, last], {})


def tensors_of(result):
    return result if isinstance(result, list) else [result]


def test_the_table_has_every_operation():
    assert sorted(LIBRARY) == sorted([*CASES, *COLLECTIVES])


@pytest.mark.parametrize("name", CASES)
def test_one_compile_and_two_right_answers(device, name):
    make = Maker(device)
    for length in LENGTHS:
        for again in (False, True):
            arguments, keywords = call_of(name, make, length)
            device.set_program_cache_misses_allowed(not again)
            with tilewright.profile() as profile:
                make.kept.append(check(LIBRARY[name], *arguments, **keywords))
            device.set_program_cache_misses_allowed(True)
            assert {row.operation for row in profile.rows} <= {f"ttnn.{name}"}
            assert not again or all(row.cache_hit for row in profile.rows)


@pytest.mark.parametrize("name", CASES)
def test_shared_keywords(device, name):
    operation, make = LIBRARY[name], Maker(device)
    arguments, keywords = call_of(name, make, 33)
    plain = tensors_of(check(operation, *arguments, **keywords, queue_id=1))

    placed = check(operation, *arguments, **keywords, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert all(each.memory_config() == ttnn.L1_MEMORY_CONFIG for each in tensors_of(placed))

    wide = check(operation, *arguments, **keywords | {"dtype": ttnn.float32})
    assert all(each.dtype == ttnn.float32 for each in tensors_of(wide))

    target = ttnn.full_like(plain[0], 77)
    if len(plain) > 1:
        with pytest.raises(ValueError, match="'output_tensor' must be None"):
            operation(*arguments, **keywords, output_tensor=target)
    else:
        assert check(operation, *arguments, **keywords, output_tensor=target) is target


@pytest.mark.parametrize("name", CASES)
def test_in_place(device, name):
    """Where no input is like the result, that is refused, and the input is left as it was."""
    operation, make = LIBRARY[name], Maker(device)
    for length in (1, 33):
        arguments, keywords = call_of(name, make, length)
        first = tensors_of(arguments[0])[0]
        if not isinstance(first, ttnn.Tensor):
            first = operation(*arguments, **keywords) * 0
        keywords.pop("dtype", None)
        like = operation(*arguments, **keywords, dtype=first.dtype)
        if isinstance(like, ttnn.Tensor) and (like.shape, like.layout) == (
            first.shape,
            first.layout,
        ):
            expected = golden_of(operation, *arguments, **keywords, dtype=first.dtype)
            assert operation(*arguments, **keywords, output_tensor=first) is first
            assert_matches(first, expected)
        else:
            before = ttnn.to_torch(first)
            with pytest.raises(ValueError, match=f"ttnn.{name}: 'output_tensor' must be"):
                operation(*arguments, **keywords, output_tensor=first)
            assert torch.equal(ttnn.to_torch(first), before)


@pytest.mark.parametrize("name", COLLECTIVES)
def test_collectives(name):
    """Their golden functions take all shards, with the mesh's rows and columns as first axes."""
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 3))
    operation, arguments = LIBRARY[name], COLLECTIVES[name]
    torch.manual_seed(0)
    kept = []

    def run(length, in_place=False, **keywords):
        values = torch.randn(3, 70, length).bfloat16()
        x = ttnn.from_torch(values, device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
        keywords |= {"output_tensor": x} if in_place else {}
        golden = ttnn.get_golden_function(operation)
        expected = golden(values[None, :, None], *arguments, dtype=keywords.get("dtype"))
        result = operation(x, *arguments, **keywords)
        assert_matches(ttnn.get_device_tensors(result), list(expected[0]))
        kept.extend([x, result])
        return result

    for length in LENGTHS:
        for again in (False, True):
            mesh.set_program_cache_misses_allowed(not again)
            run(length)
    mesh.set_program_cache_misses_allowed(True)
    target = run(33, queue_id=1)
    assert run(33, output_tensor=target) is target
    assert run(33, dtype=ttnn.float32).dtype == ttnn.float32
    assert run(33, memory_config=ttnn.L1_MEMORY_CONFIG).memory_config() == ttnn.L1_MEMORY_CONFIG
    if name == "all_reduce":
        assert run(33, in_place=True) is kept[-2]
    else:
        with pytest.raises(ValueError, match="'output_tensor' must be of shape"):
            run(33, in_place=True)
