"""Arguments for every operation of the library."""

import ttnn

LENGTHS = (1, 31, 33, 70)
LIBRARY = {each.__name__: each for each in ttnn.query_registered_operations()}
LIBRARY["fast_reduce_nc"] = ttnn.experimental.fast_reduce_nc
LIBRARY["minimal_matmul"] = ttnn.experimental.minimal_matmul
# These choose the place of their result or free their input; see test_placement.py.
PLACEMENTS = [
    "assign",
    "copy",
    "interleaved_to_sharded",
    "interleaved_to_sharded_partial",
    "move",
    "reallocate",
    "reshard",
    "sharded_to_interleaved",
    "sharded_to_interleaved_partial",
    "to_memory_config",
]
COLLECTIVES = {
    "all_gather": (-1,),
    "all_reduce": (),
    "broadcast": (ttnn.MeshCoordinate(0, 1),),
    "mesh_partition": (1,),
    "reduce_scatter": (1,),
}
# Not every chip gets one tensor from these; see test_collectives.py.
SENDS = ["all_broadcast", "point_to_point"]


def unary(*parameters, **values):
    return lambda t, m, n: (t(2, m, n, **values), *parameters)


def binary(second=None, **values):
    return lambda t, m, n: (t(2, m, n, **values), t(m, n, **values | (second or {})))


def each_of(names, case):
    return dict.fromkeys(names.split(), case)


def scattered(t, m, n):
    return t(2, m, n), -1, t(2, m, 9, low=0, high=n, dtype=ttnn.uint32), t(2, m, 9)


def attention_scores(t, m, n):
    return t(2, m, n), {"head_size": 4, "attention_mask": t(1, n)}


def with_sums(t, m, n):
    """As if from several chips, with a variance of more than 1."""
    x = t(2, m, n)
    return x, ttnn.concat([t(2, m, 32, low=2 * n, high=3 * n), t(2, m, 32, low=0, high=n)], -1)


WHOLE = {"whole": True}  # The chip's sums of products are exact only for small whole numbers.
POSITIVE = {"low": 0.25}
INT32 = {"dtype": ttnn.int32, "low": -1e9, "high": 1e9}

SIGNS = {"low": -1.0, "high": 2.0, "whole": True}  # Their sums are exact in 16 bits too.


def filter_of(t, n, **keywords):
    return {"device": t.device, "in_channels": n, "out_channels": 5, "batch_size": 2} | keywords


def pooling(*window):
    return lambda t, m, n: (t(1, 1, 2 * 3 * m, n), 2, 3, m, n, *window)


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
    **each_of("divide floor_div remainder fmod", binary(POSITIVE)),
    **each_of("eq ne lt le gt ge logical_and logical_or logical_xor isclose", binary(whole=True)),
    **each_of("bitwise_and bitwise_or bitwise_xor", binary(**INT32)),
    **each_of("bitwise_left_shift bitwise_right_shift", binary({"low": 0, "high": 32}, **INT32)),
    "addcmul": lambda t, m, n: (t(2, m, n), t(m, n), t(n), {"value": -0.75}),
    "addcdiv": lambda t, m, n: (t(2, m, n), t(m, n), t(n, **POSITIVE), {"value": -0.75}),
    **each_of("mac lerp", lambda t, m, n: (t(2, m, n), t(m, n), t(m, 1))),
    **each_of("addalpha subalpha", lambda t, m, n: (t(2, m, n), t(m, n), 1.75)),
    "bcast": lambda t, m, n: (
        t(2, m, n, **WHOLE),
        t(m, n, **WHOLE),
        ttnn.BcastOpMath.SUB,
        ttnn.BcastOpDim.H,
    ),
    **each_of("relu_bw sigmoid_bw silu_bw", lambda t, m, n: (t(m, n), t(m, n))),
    "mul_bw": lambda t, m, n: (t(2, m, n), t(2, m, n), t(n)),
    **each_of("tanhshrink hardshrink softshrink sigmoid_accurate", unary()),
    "heaviside": unary(0.25, whole=True),
    "unary_chain": unary([ttnn.UnaryOpType.SIN, (ttnn.UnaryOpType.MUL_UNARY_SFPU, 3.0)]),
    "logical_right_shift": binary({"low": 0, "high": 32}, **INT32),
    "pow": binary(**POSITIVE),
    "where": lambda t, m, n: (t(2, m, n, whole=True), t(m, 1), t(n)),
    **each_of("sum mean", unary(-1, True)),
    "max": unary(-2, high=-0.5),
    "min": unary((0, 1, 2), **POSITIVE),
    "prod": unary(-1, low=0.8, high=1.25),
    **each_of("var std", unary((0, -1))),
    "argmax": unary(-1, whole=True),
    "fast_reduce_nc": unary({"dims": [0]}),
    "cumsum": unary(-1, whole=True),
    "cumprod": unary(-2, low=0.8, high=1.25),
    "sort": unary(),
    "topk": lambda t, m, n: (t(2, m, n), min(n, 5)),
    "gather": lambda t, m, n: (t(2, m, n), -1, t(2, m, 9, low=0, high=n, dtype=ttnn.uint32)),
    **each_of("scatter scatter_add", scattered),
    "softmax": unary(),
    "attention_softmax": attention_scores,
    "group_norm": lambda t, m, n: (t(2, 1, m, 6 * n), {"num_groups": 2, "weight": t(6 * n)}),
    **each_of("layer_norm_pre_all_gather rms_norm_pre_all_gather", unary()),
    **each_of("layer_norm_post_all_gather rms_norm_post_all_gather", with_sums),
    "scale_mask_softmax": lambda t, m, n: (t(2, m, n), 0.5, t(1, n)),
    **each_of("layer_norm rms_norm", lambda t, m, n: (t(2, m, n), {"weight": t(n), "bias": t(n)})),
    "matmul": lambda t, m, n: (t(2, m, n, **SIGNS), t(n, n, **SIGNS)),
    "linear": lambda t, m, n: (
        t(2, m, n, **SIGNS),
        t(n, n, **SIGNS),
        {"bias": t(n, **WHOLE), "activation": "relu"},
    ),
    "tilize": lambda t, m, n: (ttnn.untilize(t(2, 32, 32 * (n // 16 + 1))),),
    "tilize_with_zero_padding": lambda t, m, n: (ttnn.untilize(t(2, m, n)),),
    "tilize_with_val_padding": lambda t, m, n: (ttnn.untilize(t(m, n)), (96, 96), 1.5),
    "untilize_with_unpadding": lambda t, m, n: (t(2, m, n), (0, m // 2, n - 1)),
    "fill_implicit_tile_padding": unary(-1.5),
    **each_of("triu tril", unary({"diagonal": -2})),
    "fold": lambda t, m, n: (t(2, 4, 3 * m, n), 2, 3),
    "reshape_on_device": lambda t, m, n: (t(2, m, n), 1, n, -1, 2),
    "minimal_matmul": lambda t, m, n: (t(2, m, n, **WHOLE), t(n, n, **WHOLE)),
    "conv2d": lambda t, m, n: (
        filter_of(t, n, input_height=3, input_width=m, kernel_size=(2, 3), padding=(0, 1))
        | {"input_tensor": t(2, 3, m, n, **SIGNS), "weight_tensor": t(5, n, 2, 3, **SIGNS)},
    ),
    "conv1d": lambda t, m, n: (
        filter_of(t, n, input_length=m, kernel_size=3, stride=2, padding=1)
        | {"input_tensor": t(2, m, n, **SIGNS), "weight_tensor": t(5, n, 3, **SIGNS)},
    ),
    "prepare_conv_weights": lambda t, m, n: (
        filter_of(t, n, kernel_size=(2, 3), groups=1, weight_tensor=t(5, n, 2, 3)),
    ),
    "prepare_conv_bias": lambda t, m, n: (
        filter_of(t, n, kernel_size=(2, 3), groups=1, bias_tensor=t(1, 1, 1, 5)),
    ),
    "max_pool2d": pooling((2, 3), (1, 2), (0, 1), (1, 1)),
    "avg_pool2d": pooling((2, 3), (1, 2), (1, 1), True, False),
    **each_of("adaptive_avg_pool2d adaptive_max_pool2d", pooling((2, 5))),
    "global_avg_pool2d": lambda t, m, n: (t(2, 3, m, n),),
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

# These overwrite their first argument, and so take none of the shared keywords.
IN_PLACE = {
    "softmax_in_place": CASES["softmax"],
    "scale_mask_softmax_in_place": CASES["scale_mask_softmax"],
    "scale_causal_mask_hw_dims_softmax_in_place": lambda t, m, n: (t(2, m, n), 0.5, t(m, n)),
    "attention_softmax_": attention_scores,
    **each_of("add_ subtract_ rsub_ multiply_ squared_difference_", binary()),
    **each_of("eq_ ne_ lt_ le_ gt_ ge_ logical_and_ logical_or_ logical_xor_", binary(whole=True)),
    "logical_not_": unary(whole=True),
    "divide_": binary(POSITIVE),
    "plus_one": lambda t, m, n: (ttnn.untilize(t(m, n, **INT32)), {"skip_negative_entries": True}),
}


def tolerance_of(name):
    """What ttnn's default precision loses, beyond the rounding of the result.

    The rough exponential is up to 3% off in a term and in the sum, and its argument of up to 8 has
    8 bits. A norm takes up to four steps in bfloat16 on values of up to 8.
    """
    if "softmax" in name:
        return {"rtol": 0.1}
    if name.startswith(("layer_norm", "rms_norm")):
        return {"atol": 0.06, "rtol": 0.02}
    return {}


def call_of(name, make, length):
    *arguments, last = (CASES | IN_PLACE)[name](make, LENGTHS[LENGTHS.index(length) - 1], length)
    return (arguments, dict(last)) if isinstance(last, dict) else ([*arguments, last], {})
