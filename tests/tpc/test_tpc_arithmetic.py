"""Each instruction that computes, against a model in NumPy and Python's exact numbers."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from tpc_lanes import (
    FLOATS,
    INTEGERS,
    LANES,
    ROUNDINGS,
    TYPES,
    assert_same,
    bits,
    check_lanes,
    clamped,
    exact,
    execute,
    flushed,
    samples,
    to_float,
    width,
    wrapped,
)

integers = pytest.mark.parametrize("kind", INTEGERS)
floats = pytest.mark.parametrize("kind", FLOATS)
every_type = pytest.mark.parametrize("kind", TYPES)
RELATIONS = {
    "eq": operator.eq,
    "neq": operator.ne,
    "less": operator.lt,
    "leq": operator.le,
    "grt": operator.gt,
    "geq": operator.ge,
}
CSR_MODES = ["rhne", "rz", "ru", "rd"]


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def set_rounding(mode):
    return [f"spu: mov.i32 S9, {CSR_MODES.index(mode)}", "store: st_l mmio 0x8fc, S9"]


def fused(a, b, c, kind, rounding="rhne"):
    """a * b + c, rounded once. Without `c`, the product alone."""

    def one(x, y, z):
        if not math.isfinite(x * y + z):
            return x * y + z
        total = Fraction(x) * Fraction(y) + Fraction(z)
        if total == 0 and c is None:
            return x * y
        return total or (-(-(x * y) - z) if rounding == "rd" else x * y + z)

    addends = np.zeros(len(a)) if c is None else flushed(c)
    return to_float(map(one, flushed(a), flushed(b), addends), kind, rounding)


def negated(lanes):
    return np.where(np.isnan(lanes), lanes, -lanes)


@integers
def test_integer_add_and_sub(kind):
    a, b, _ = samples(kind)
    x, y = exact(a), exact(b)
    for head, result in [("add.{}", x + y), ("sub.{}", x - y), ("sub.{} neg", y - x)]:
        check_lanes(head.format(kind), [a, b], wrapped(result, kind))
        check_lanes(head.format(kind) + " st", [a, b], clamped(result, kind))


@floats
@pytest.mark.parametrize("rounding", CSR_MODES)
def test_float_arithmetic_rounds_once_as_the_csr_says(kind, rounding):
    a, b, c = samples(kind)
    one = np.ones(LANES)
    difference = fused(a, one, -b, kind, rounding)
    for head, want in [
        (f"add.{kind}", fused(a, one, b, kind, rounding)),
        (f"sub.{kind}", difference),
        (f"sub.{kind} neg", negated(difference)),
        (f"mul.{kind}", fused(a, b, None, kind, rounding)),
        (f"mac.{kind}", fused(a, b, c, kind, rounding)),
        (f"mac.{kind} neg", fused(-a, b, c, kind, rounding)),
    ]:
        check_lanes(head, [a, b], want, old=c, before=set_rounding(rounding))


def test_a_tiny_addend_decides_a_bf16_tie():
    # 17 * 17 lies halfway between 288 and 290.
    a = np.full(128, 17, TYPES["bf16"])
    c = np.resize([2.0**-100, -(2.0**-100), 0, 0], 128).astype(a.dtype)
    check_lanes("mac.bf16", [a, a], np.resize([290, 288, 288, 288], 128).astype(a.dtype), old=c)


def test_bf16_products_in_f32():
    a, b, _ = samples("bf16")
    c = samples("f32")[2]
    check_lanes("mul.bf16 acc_fp32", [a, b], fused(a, b, None, "f32"))
    check_lanes("mac.bf16 acc_fp32", [a, b], fused(a, b, c, "f32"), old=c)
    check_lanes("mac.bf16 neg acc_fp32", [a, b], fused(-a, b, c, "f32"), old=c)


@pytest.mark.parametrize("kind", ["i16", "u16", "i8", "u8"])
def test_narrow_products_are_dealt_across_a_tuple(kind):
    a, b, _ = samples(kind)
    wide = kind[0] + "32"
    c = samples(wide)[0]
    product = exact(a) * exact(b)
    check_lanes(f"mul.{kind}", [a, b], wrapped(product, wide), march="goya")
    check_lanes(f"mac.{kind}", [a, b], wrapped(product + exact(c), wide), c, march="goya")
    check_lanes(f"mac.{kind} st", [a, b], clamped(product + exact(c), wide), c, march="goya")


@pytest.mark.parametrize("kind", ["i32", "u32"])
def test_products_of_words(kind):
    a, b, _ = samples(kind)
    product = exact(a) * exact(b)
    low, high = wrapped(product, kind), wrapped(product >> 32, kind)
    check_lanes(f"mul.{kind}", [a, b], low, units="S")
    check_lanes(f"mul.{kind} upper32", [a, b], high, units="S")
    doubled = clamped((2 * product + 2**31) >> 32, kind)
    check_lanes(f"mul.{kind} double_and_round32", [a, b], doubled, units="V")
    got = execute(f"vpu: mul.{kind} D0, V0, V1", {"V0": a, "V1": b}, {"V0": a.dtype, "V1": a.dtype})
    assert_same(np.stack(got), np.stack([low, high]), "a pair of halves")


@pytest.mark.parametrize("kind", ["i16", "u16", "i8", "u8"])
@pytest.mark.parametrize("rhu", ["", "rhu"])
def test_msac(kind, rhu):
    a, b, c = samples(kind)
    rng = np.random.default_rng(1)
    n1, n2 = -rng.integers(0, 33, LANES), -rng.integers(0, 26, LANES) // 3
    scale1, scale2 = (np.array([Fraction(2) ** int(n) for n in ns]) for ns in (n1, n2))
    product = exact(a) * exact(b)
    for name, total in [("ab", product * scale1 + exact(c)), ("c", product + exact(c) * scale1)]:
        want = clamped((total * scale2 + (Fraction(1, 2) if rhu else 0)) // 1, kind)
        sources = [a, b, wrapped(n1, kind), wrapped(n2, kind)]
        check_lanes(f"msac.{kind} {rhu} normalize_{name}", sources, want, c, "V", "goya")


@every_type
def test_min_and_max(kind):
    a, b, _ = samples(kind)
    for name, choose in [("min", np.minimum), ("max", np.maximum)]:
        want = choose(a, b)
        if kind in FLOATS:
            x, y = flushed(a), flushed(b)
            zeros = choose(np.copysign(1, x), np.copysign(1, y)) * 0
            want = to_float(np.where((x == 0) & (y == 0), zeros, choose(x, y)), kind)
        check_lanes(f"{name}.{kind}", [a, b], want)


@pytest.mark.parametrize("kind", ["i32", "i16", "i8"])
def test_abs_saturates(kind):
    a = samples(kind)[0]
    check_lanes(f"abs.{kind}", [a], clamped(abs(exact(a)), kind))


@every_type
def test_logic_and_shifts_work_on_the_bits(kind):
    a, b = (bits(lanes) for lanes in samples(kind)[:2])
    counts = samples(f"u{width(kind)}")[1]
    for name, want in [("and", a & b), ("or", a | b), ("xor", a ^ b)]:
        check_lanes(f"{name}.{kind}", [a, b], want)
    check_lanes(f"not.{kind}", [a], ~a)
    few = exact(np.minimum(counts, 64))
    check_lanes(f"shl.{kind}", [a, counts], bits(wrapped(exact(a) << few, kind)))
    check_lanes(f"shr.{kind}", [a, counts], bits(wrapped(exact(a) >> few, kind)))


@integers
def test_ash(kind):
    a, b, _ = samples(kind)
    scaled = exact(a) * np.array([Fraction(2) ** int(count) for count in b.astype(np.int8)])
    check_lanes(f"ash.{kind}", [a, b], clamped(scaled // 1, kind))
    check_lanes(f"ash.{kind} rhu", [a, b], clamped((scaled + Fraction(1, 2)) // 1, kind))


@every_type
def test_counting_finding_and_reversing_bits(kind):
    a, size = bits(samples(kind)[0]), width(kind)
    texts = [f"{lane:0{size}b}"[::-1] for lane in a]  # From bit 0.
    models = {f"brev.{kind}": lambda text: int(text, 2)}
    for bit in "01":
        models |= {
            f"popcnt.{kind} set={bit}": operator.methodcaller("count", bit),
            f"find_first.{kind} set={bit} start_lsb": lambda t, b=bit: t.find(b) % (size + 1),
            f"find_first.{kind} set={bit} start_msb": lambda t, b=bit: t.rfind(b) % (size + 1),
        }
    for head, model in models.items():
        check_lanes(head, [a], np.array([model(text) for text in texts], a.dtype))


def relations(kind, a, b):
    x, y = (flushed(lanes) if kind in FLOATS else lanes for lanes in (a, b))
    holds = {f"{name}.{kind}": relation(x, y) for name, relation in RELATIONS.items()}
    return holds | {f"eq.{kind} mask_eq_zero": bits(a) & bits(b) == 0}


@every_type
def test_comparisons(kind):
    a, b, _ = samples(kind)
    for head, holds in relations(kind, a, b).items():
        (scalar,) = execute(f"spu: cmp_{head} SP1, S0, S1", {"S0": a, "S1": b}, {"SP1": np.uint32})
        (vector,) = execute(f"vpu: cmp_{head} VP1, V0, V1", {"V0": a, "V1": b}, {"VP1": bool})
        assert_same(scalar, holds.astype(np.uint32), head, a, b)
        assert_same(vector, holds.repeat(a.itemsize), head)


@every_type
def test_selects(kind):
    a, b, c = samples(kind)
    d = samples(kind, seed=1)[2]
    for head, holds in relations(kind, a, b).items():
        check_lanes(f"sel_{head}", [a, b, c, d], np.where(holds, c, d), units="V")
        if head.startswith(("eq", "neq")):
            continue
        # The results replace two of the sources.
        inputs = {"V0": a, "V1": c, "V2": b, "V3": d}
        got = execute(
            f"vpu: sel2_{head} D0, V0, V2, V1, V3", inputs, {"V0": a.dtype, "V1": a.dtype}
        )
        assert_same(np.stack(got), np.where(holds, [c, a], [d, b]), head)


def test_logic_on_predicates():
    p, q = np.random.default_rng(2).integers(0, 2, (2, 256)).astype(bool)
    for text, want in [
        ("and.b {0}3, {0}1, {0}2", p & q),
        ("or.b {0}3, {0}1, {0}2", p | q),
        ("xor.b {0}3, {0}1, {0}2", p ^ q),
        ("not.b {0}3, {0}1", ~p),
        ("mov {0}3, {0}2", q),
    ]:
        for slot, file in [("spu", "SP"), ("vpu", "VP")]:
            inputs = {f"{file}1": p, f"{file}2": q}
            (got,) = execute(f"{slot}: {text.format(file)}", inputs, {f"{file}3": bool})
            assert_same(got, want, text)


def converted(numbers, kind, rounding):
    if kind in FLOATS:
        return to_float(numbers, kind, rounding)
    finite = (0 if x != x else min(max(x, -(2**40)), 2**40) for x in numbers)
    return clamped([ROUNDINGS[rounding](Fraction(x)) for x in finite], kind)


def check_narrowing(head, sources, want, march="gaudi"):
    ratio = sources[0].itemsize // want.itemsize
    old = np.resize(samples("u8")[2][:250], sources[0].nbytes).view(want.dtype)
    inputs = {f"V{4 + i}": source for i, source in enumerate(sources)}
    for lane in range(ratio):
        code = f"vpu: {head} lane_sel={lane} V0, {', '.join(inputs)}"
        (got,) = execute(code, inputs | {"V0": old}, {"V0": want.dtype}, march)
        merged = old.copy()
        merged[lane::ratio] = want
        assert_same(got, merged, code)


TARGETS = {"f32": "fp32", "bf16": "bf16"} | {
    kind: np.dtype(dtype).name for kind, dtype in INTEGERS.items()
}
CONVERSIONS = {
    "f32": ["i32", "i16", "i8", "bf16"],
    "bf16": ["i16"],
    "i32": ["f32", "bf16", "u32", "u8"],
    "i16": ["f32", "bf16", "i32", "u32", "u16", "u8"],
    "u16": ["bf16"],
    "i8": ["f32", "i32", "u32", "i16", "u16", "u8"],
}


@pytest.mark.parametrize(("kind", "to"), [(k, t) for k, ts in CONVERSIONS.items() for t in ts])
def test_convert(kind, to):
    a = samples(kind)[0]
    numbers = flushed(a) if kind in FLOATS else exact(a)
    is_exact = kind in INTEGERS and (to in INTEGERS or width(kind) <= width(to) - 8)
    for rounding in ["rhne"] if is_exact else ROUNDINGS:
        head = f"convert.{kind} target_type={TARGETS[to]} {rounding}"
        want = converted(numbers, to, rounding)
        assert_same(*execute(f"spu: {head} S0, S1", {"S1": a}, {"S0": want.dtype}), want, head, a)
        if (kind, to) == ("f32", "bf16"):
            pair = {"V2": a[0::2], "V3": a[1::2]}
            got = execute(f"vpu: {head} all_lanes V2, D2", pair, {"V2": want.dtype})
            assert_same(*got, want, head, a)
        elif want.itemsize < a.itemsize:
            check_narrowing(head, [a], want)
        else:
            got = execute(f"vpu: {head} V0, V1", {"V1": a}, {"V0": want.dtype})
            assert_same(*got, want[:: want.itemsize // a.itemsize], head)


def test_bf16_widens_into_a_pair():
    a = samples("bf16")[0]
    check_lanes(
        "convert.bf16 target_type=fp32 all_lanes", [a], to_float(flushed(a), "f32"), None, "V"
    )


@pytest.mark.parametrize("rounding", CSR_MODES)
def test_a_conversion_that_names_no_rounding_follows_the_csr(rounding):
    a = samples("f32")[0]
    want = converted(flushed(a), "i32", rounding)
    check_lanes("convert.f32 target_type=int32", [a], want, before=set_rounding(rounding))
    check_lanes(f"convert.f32 target_type=int32 {rounding}", [a], want, march="goya")


def test_stochastic_rounding_goes_up_as_often_as_the_fraction_says():
    a = np.full(64 * 100, 256.5, np.float32)
    inputs = {"V2": a, "V3": -a}
    code = "vpu: convert.f32 target_type=bf16 sr all_lanes V0, D2"
    lanes = abs(execute(code, inputs, {"V0": TYPES["bf16"]})[0].astype(float))
    code = "vpu: convert.f32 target_type=int32 sr V0, V2"
    (whole,) = execute(code, inputs, {"V0": np.int32})
    assert (set(lanes), set(whole)) == ({256, 258}, {256, 257})
    # Five standard deviations of the mean of so many draws.
    assert abs(lanes.mean() - 256.5) < 0.04
    assert abs(whole.mean() - 256.5) < 0.032


@pytest.mark.parametrize(
    ("head", "kind", "to"),
    [
        ("convert_int32 to_16", "i32", "i16"),
        ("convert_int32 to_8", "i32", "i8"),
        ("convert_uint32 to_16", "u32", "u16"),
        ("convert_uint32 to_8", "u32", "u8"),
        ("convert_int16", "i16", "i8"),
        ("convert_uint16", "u16", "u8"),
    ],
)
@pytest.mark.parametrize(
    ("march", "rounding"), [("goya", "rd"), *[("gaudi", r) for r in CSR_MODES]]
)
def test_converts_with_a_shift(head, kind, to, march, rounding):
    a, shift, _ = samples(kind)
    scaled = exact(a) * np.array([Fraction(2) ** int(count) for count in shift.astype(np.int8)])
    want = converted(scaled, to, rounding)
    check_narrowing(f"{head} {rounding}", [a, shift], want, march)
    code = f"spu: {head} {rounding} S0, S1, S2"
    assert_same(*execute(code, {"S1": a, "S2": shift}, {"S0": want.dtype}, march), want, code)


@floats
def test_nearbyint(kind):
    a = samples(kind)[0]
    for rounding, model in zip(CSR_MODES, [np.rint, np.trunc, np.ceil, np.floor], strict=True):
        check_lanes(f"nearbyint.{kind} {rounding}", [a], to_float(model(flushed(a)), kind))


@floats
def test_the_fields_of_a_float(kind):
    a, b, c = samples(kind)
    size, mantissa = width(kind), width(kind) - 9
    field = exact(bits(a)) >> mantissa & 0xFF
    check_lanes(f"extract_exp.{kind} biased", [a], wrapped(field, f"i{size}"))
    check_lanes(f"extract_exp.{kind}", [a], wrapped(field - 127, f"i{size}"))
    sign, low_byte = exact(bits(b)) >> (size - 1), exact(bits(a)) & 0xFF
    for switches, signs, exponents in [
        ("", sign, field),
        ("force_sign0", 0, field),
        ("force_sign1 exp_is_num", 1, low_byte),
        ("exp_add_bias exp_is_num", sign, low_byte + 127),
        ("exp_add_bias sign_lsb", exact(bits(b)) & 1, field + 127),
    ]:
        want = (
            signs * 2 ** (size - 1) + exponents % 256 * 2**mantissa + exact(bits(c)) % 2**mantissa
        )
        check_lanes(f"form_fp_num.{kind} {switches}", [a, b, c], wrapped(want, kind), units="V")


CLASSES = [-np.inf, -3, -1e-39, -0.0, 0, 1e-39, 3, np.inf, np.nan, np.nan]


@floats
def test_fclass(kind):
    a = np.resize(CLASSES, 1280).astype(TYPES[kind])
    bits(a)[8::10] = (0xFF << (width(kind) - 9)) + 1  # A signalling NaN.
    check_lanes(f"fclass.{kind}", [a], (1 << np.arange(1280) % 10).astype(bits(a).dtype))


@floats
@pytest.mark.parametrize(
    ("function", "model", "kept"),
    [
        ("recip", lambda x, _: 1 / x, lambda x, _: abs(x) == 3),
        ("rsqrt", lambda x, _: 1 / np.sqrt(x), lambda x, _: x == 3),
        ("sqrt", lambda x, _: np.sqrt(x), lambda x, _: x == 3),
        ("log", lambda x, _: np.log(x), lambda x, _: x == 3),
        ("exp", lambda x, _: np.exp(x), lambda x, _: abs(x) == 3),
        ("tanh", lambda x, _: np.tanh(x), lambda x, _: abs(x) == 3),
        ("div", np.divide, lambda x, y: (abs(x) == 3) & (abs(y) == 3)),
        # The size of a base counts unless it is 0 or infinite, and then only whether y is odd.
        (
            "pow",
            np.power,
            lambda x, y: (
                ((abs(x) == 3) & (abs(y) >= 3)) | (np.signbit(x) & (x == x) & (abs(y) == 3))
            ),
        ),
    ],
)
def test_calc_fp_special_fixes_what_the_classes_decide(kind, function, model, kept):
    first, second = np.divmod(np.arange(128) % 100, 10)
    x, y = (flushed(np.array(CLASSES))[classes] for classes in (first, second))
    old = samples(kind)[2][:128]
    want = np.where(kept(x, y), old, to_float(model(x, y), kind))
    masks = [wrapped(1 << classes, kind) for classes in (first, second)]
    check_lanes(f"calc_fp_special.{kind} func={function}", masks, want, old)


@pytest.mark.parametrize("kind", ["u32", "u16", "u8"])
@pytest.mark.parametrize(
    ("march", "mnemonic", "step"), [("goya", "udiv_step", 1), ("gaudi", "udiv_4step", 4)]
)
def test_division_by_steps(kind, march, mnemonic, step):
    a, b, _ = samples(kind)
    b = np.maximum(b, 1)
    code = [f"spu: {mnemonic}.{kind} {bit} Z2, S4" for bit in range(width(kind) - 1, -1, -step)]
    inputs = {"S2": a, "S3": np.zeros_like(a), "S4": b}
    got = execute(code, inputs, {"S2": a.dtype, "S3": a.dtype}, march)
    assert_same(np.stack(got), np.stack([a % b, a // b]), mnemonic)


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("add.i32 {} I5, I6, I7", lambda x, y, s: x + y),
        ("sub.i32 {} I5, S1, I7", lambda x, y, s: s - y),
        ("mul.i32 {} I5, 0xfffffffd, I7", lambda x, y, s: -3 * y),
        ("min.i32 {} I5, I6, I7", lambda x, y, s: np.minimum(x, y)),
        ("max.i32 {} I5, S1, I7", lambda x, y, s: np.maximum(s, y)),
        ("and.i32 {} I5, I6, I7", lambda x, y, s: x & y),
        ("or.i32 {} I5, S1, I7", lambda x, y, s: s | y),
        ("xor.i32 {} I5, I6, I7", lambda x, y, s: x ^ y),
        ("not.i32 {} I5, I6", lambda x, y, s: ~x),
        ("abs.i32 {} I5, I6", lambda x, y, s: abs(x)),
        ("shl.i32 {} I5, I6, 3", lambda x, y, s: x << 3),
        ("shr.i32 {} I5, I6, 3", lambda x, y, s: (x.view(np.uint32) >> 3).view(np.int32)),
        ("mov {} I5, I6", lambda x, y, s: x),
        ("mov {} I5, S1", lambda x, y, s: s),
        ("set_indx I5, {}, S1", lambda x, y, s: s),
    ],
)
def test_index_registers_change_in_the_masked_dimensions(text, model):
    old, x, y, s = np.random.default_rng(3).integers(-(2**30), 2**30, (4, 20, 5), np.int32)
    inputs = {"I5": old, "I6": x, "I7": y, "S1": s[:, 0].copy()}
    for mask in ("11111", "01101"):
        (got,) = execute("spu: " + text.format("b" + mask), inputs, {"I5": np.int32})
        written = [bit == "1" for bit in reversed(mask)]
        assert_same(got, np.where(written, model(x, y, s[:, :1]), old), text)


@every_type
def test_a_scalar_or_an_immediate_is_broadcast(kind):
    a, b, _ = (bits(lanes) for lanes in samples(kind))
    lanes = 256 // a.itemsize
    scalars = b[-(LANES // lanes) :]
    for operand, each in [("S1", scalars.repeat(lanes)), ("0x35", np.full_like(a, 0x35))]:
        for code, want in [
            (f"vpu: xor.{kind} V0, V1, {operand}", a ^ each),
            (f"vpu: mov.{kind} V0, {operand}", each),
            (f"load: mov.{kind} V0, {operand}", each),
        ]:
            assert_same(*execute(code, {"V1": a, "S1": scalars}, {"V0": a.dtype}), want, code)


@pytest.mark.parametrize("bang", ["", "!"])
def test_a_vector_predicate_masks_the_write_byte_by_byte(bang):
    a, b, _ = samples("i16")
    old = samples("i32")[2]
    mask = np.random.default_rng(4).integers(0, 2, a.nbytes).astype(bool)
    inputs = {"V0": old[0::2], "V1": old[1::2], "V2": a, "V3": b, "VP7": mask}
    got = execute(f"vpu: mac.i16 D0, V2, V3, {bang}VP7", inputs, {"V0": np.uint8, "V1": np.uint8})
    new = wrapped(exact(a) * exact(b) + exact(old), "i32")
    for part in (0, 1):
        written, kept = (lanes[part::2].copy().view(np.uint8) for lanes in (new, old))
        assert_same(got[part], np.where(mask != bool(bang), written, kept), "mac")


@pytest.mark.parametrize("bang", ["", "!"])
def test_a_scalar_predicate_stops_the_whole_instruction(bang):
    a, b, old = samples("i32")
    flags = np.arange(8) % 3 == 0
    inputs = {"V0": old, "V1": a, "V2": b, "SP5": flags}
    (got,) = execute(f"vpu: sub.i32 V0, V1, V2, {bang}SP5", inputs, {"V0": np.int32})
    assert_same(got, np.where(flags.repeat(64) != bool(bang), a - b, old), "sub")
