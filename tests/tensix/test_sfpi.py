"""SFPI: its rules, its time, and the results that ttsim cannot judge.

The recordings in tests/outside hold the bits of the rest. The cases here share three kernels, and a
runtime argument chooses among them.
"""

import re

import numpy as np
import pytest
from engines import compute_on
from numpy.testing import assert_allclose, assert_array_equal

import tilewright
import ttnn
from harness import bf16
from metalium import compute, faults, run, tensor
from tilewright import _precision
from tilewright._overrides import overrides

# Each is done after tiles 0 and 1 have been copied to slots 0 and 1.
NARROW = {
    "upper": "CALL(negate, 0, VectorMode::R);",
    "left": "CALL(negate, 0, VectorMode::C);",
    "first": "CALL(negate, 0, VectorMode::None);",
    "third": "EACH(dst_reg[0] = vFloat(dst_reg[0]) * 0.333333f);",
    "ternary": """EACH(dst_reg[64] = 3.0f);
        SFPU_TERNARY_CALL(DST_SYNC_MODE, DST_ACCUM_MODE, pick, (2), 0, 1, 2, 0, VectorMode::RC);""",
    "uint16": """
        EACH(dst_reg[0] = convert<vUInt16>(vFloat(dst_reg[0]) * 50.0f, RoundMode::Nearest));
        EACH(vUInt16 n = dst_reg[0]; dst_reg[0] = convert<vFloat>(n, RoundMode::Nearest));""",
    "kept": """vConstFloatPrgm2 = 4.0f; l_reg[LRegs::LReg5] = vFloat(0.0f);
        for (int i = 0; i < 2; ++i)
          EACH(vFloat n = l_reg[LRegs::LReg5]; l_reg[LRegs::LReg5] = n + 1.0f;
               dst_reg[0] = n * vConstFloatPrgm2);""",
    "stochastic": """for (int i = 0; i < 600; ++i)
        EACH(dst_reg[0] = convert<vFloat16b>(vFloat(dst_reg[0]) + 0x1p-10f));""",
    "timed": """CALL([] { for (int i = 0; i < 8; ++i) {
          vFloat x = dst_reg[i];
          x = (x * x + x) * x + x;
          dst_reg[i] = x;
        }}, 0);""",
    "eight": "EACH(dst_reg[0] = hold<8>());",
    "nine": "EACH(dst_reg[0] = hold<9>());",
    "deep": "EACH(vFloat x = dst_reg[0]; nest<9>(x); dst_reg[0] = x);",
    "deeper": "EACH(vFloat x = dst_reg[0]; nest<10>(x); dst_reg[0] = x);",
    "leaves": "CALL([] { v_if(vFloat(dst_reg[0]) < 0.0f) { return; } v_endif; }, 0);",
    "outside": "tile_regs_commit(); EACH(dst_reg[0] = 1.0f);",
    "beyond": "EACH(dst_reg[8 * 32] = 1.0f);",
    "before": "EACH(dst_reg[-1] = 1.0f);",
    "empty": "EACH(dst_reg[0] = vFloat(dst_reg[64]));",
    "bare": "dst_reg[0] = 1.0f;",
    "wide": "EACH(dst_reg[0] = vInt(1));",
    "halves": "EACH(vUInt16 n = dst_reg[0]; dst_reg[0] = n);",
    "unset": "EACH(vFloat x; dst_reg[0] = x + 1.0f);",
    "stale": "vFloat x = 3.0f; EACH(dst_reg[0] = x); EACH(dst_reg[0] = x);",
    "endless": "CALL([] { while (true) dst_reg++; }, 0);",
    "constant": "recip_tile_init(); EACH(dst_reg[0] = vConstFloatPrgm0);",
    "replaced": "vConstFloatPrgm0 = 2.0f; recip_tile_init(); EACH(dst_reg[0] = vConstFloatPrgm0);",
    "replaces": "recip_tile_init(); vConstFloatPrgm0 = 2.0f; recip_tile(0);",
    "register": "EACH(dst_reg[0] = vFloat(l_reg[static_cast<LRegs>(40)]));",
    "macro": "TTI_SFPLOADMACRO(0, 0, 3, 0);",
    "mode": "TTI_SFPMAD(0, 1, 2, 3, 8);",
    "replay": "lltt::replay(0, 4);",
    "hazard": "TTI_SFPMAD(10, 10, 10, 3, 0); TTI_SFPABS(0, 3, 3, 1);",
    "spreads": "EACH(dst_reg[0] = vFloat(dst_reg[0]) + dst_reg[32]);",
    "masks": "EACH(vFloat x = dst_reg[0]; v_if(x > 99.0f) { x = dst_reg[32]; } "
    "v_endif; dst_reg[0] = x);",
    "overflow": "EACH(dst_reg[0] = vFloat(dst_reg[0]) * 1e38f);",
    "clamped": "EACH(dst_reg[0] = min(vFloat(dst_reg[0]), 1.0f));",
}
WIDE = {
    "table32": "r = lut(x, vLut32si(0.3f, 1.0f), vLut32si(-2.0f, 0.7f), vLut32si(0.1f, 9.0f), "
    "LutSign::Update);",
    "table16": "r = lut(x, vLut16si(0.5f, 1.0f), vLut16si(-2.0f, 0.75f), vLut16si(0.0f, 9.0f));",
    "ten_bits": "r = convert<vFloat16a>(x, RoundMode::Nearest);",
    "descale": "r = convert<vFloat>(as<vSMag>(int32_to_int8(as<vInt>(convert<vSMag16>("
    "x * 300.0f, RoundMode::Nearest)), 3, RoundMode::Nearest)), RoundMode::Nearest);",
}
EARLIER = """vFloat low = x, high = vConst1; vec_min_max(low, high);
    r = setsgn(reinterpret<vFloat>(float_to_fp16b(high, 0)), x) + s2vFloat16b(0.5f) * low
        + int32_to_float(exexp_nodebias(x), 0);"""

HELPERS = """
#ifdef TRISC_MATH
#define CALL _llk_math_eltwise_unary_sfpu_params_
#define EACH(...) CALL([&] { for (int i = 0; i < 8; ++i) { __VA_ARGS__; dst_reg++; } }, 0)
void negate() { for (int i = 0; i < 8; ++i) dst_reg[i] = -vFloat(dst_reg[i]); }
namespace ckernel::sfpu {
template <int Limit> void pick(uint32_t a, uint32_t b, uint32_t c, uint32_t out) {
  for (int i = 0; i < 8; ++i) {
    vFloat x = dst_reg[32 * a + i];
    v_if(x > Limit) { x = dst_reg[32 * b + i]; } v_else { x = dst_reg[32 * c + i]; } v_endif;
    dst_reg[32 * out + i] = x;
  }
}}
template <int Count> vFloat hold() {
  vFloat x = dst_reg[0];
  if constexpr (Count == 1) return x; else return hold<Count - 1>() + x;
}
template <int Depth> void nest(vFloat& x) {
  if constexpr (Depth > 0) { v_if(x > 0.0f) { nest<Depth - 1>(x); x += 1.0f; } v_endif; }
}
#endif
"""


def launch(cases, name, x, y=None, dtype=ttnn.bfloat16, wrap="{}"):
    lines = "\n".join(
        f"case {n}: {{ {wrap.format(text)} break; }} // {key}"
        for n, (key, text) in enumerate(cases.items())
    )
    # With the second argument, slot 1 gets a page that nothing has written.
    body = f"""const uint32_t chosen = get_arg_val<uint32_t>(0);
    cb_wait_front(0, 1); cb_wait_front(1, 1); compute_kernel_hw_startup(0, 16); copy_init(0);
    const bool blank = get_arg_val<uint32_t>(1);
    if (blank) {{ cb_reserve_back(24, 1); cb_push_back(24, 1); cb_wait_front(24, 1); }}
    tile_regs_acquire(); copy_tile(0, 0, 0); copy_tile(blank ? 24 : 1, 0, 1);
    #ifdef TRISC_MATH
    switch (chosen) {{\n{lines}\n}}
    #endif
    tile_regs_commit(); tile_regs_wait(); cb_reserve_back(16, 1); pack_tile(0, 16);
    cb_push_back(16, 1); tile_regs_release();"""
    config = ttnn.ComputeConfigDescriptor(fp32_dest_acc_en=dtype == ttnn.float32)
    config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.UnpackToDestFp32] * 64
    kernel = compute(
        body,
        config=config,
        includes=["api/compute/eltwise_unary/recip.h"],
        before=HELPERS,
        args=[list(cases).index(name), name in ("spreads", "masks")],
    )
    return compute_on([x[None], (-x.T if y is None else y)[None]], 1, kernel, dtype)[0]


X = bf16(np.random.default_rng(0).uniform(0.5, 4, (32, 32)))
SIGNED = np.random.default_rng(1).uniform(-4, 4, (32, 32)).astype(np.float32).astype(float)


def narrow(name, x=X):
    return launch(NARROW, name, x)


def wide(name, cases=WIDE):
    wrap = "EACH(vFloat x = dst_reg[0], r; {} dst_reg[0] = r);"
    return launch(cases, name, SIGNED, dtype=ttnn.float32, wrap=wrap)


def rounded(values, bits):
    """To so many significant bits, with halves away from zero."""
    fraction, power = np.frexp(abs(values))
    return np.copysign(np.ldexp(np.floor(np.ldexp(fraction, bits) + 0.5), power - bits), values)


@pytest.mark.parametrize(
    ("name", "rows", "columns"), [("upper", 16, 32), ("left", 32, 16), ("first", 16, 16)]
)
def test_a_vector_mode_chooses_faces(name, rows, columns):
    want = X.copy()
    want[:rows, :columns] *= -1
    assert_array_equal(narrow(name), want)


def test_a_ternary_call_is_passed_its_slots():
    assert_array_equal(narrow("ternary"), np.where(X > 2, -X.T, 3))


def test_a_16_bit_dst_holds_uint16_too():
    assert_array_equal(narrow("uint16"), np.floor(50 * X + 0.5))


def test_registers_last_from_call_to_call():
    row, column = np.indices((32, 32))
    vector = 16 * (row // 16) + 8 * (column // 16) + 2 * (row % 16 // 4) + column % 2
    assert_array_equal(narrow("kept"), 4 * (32 + vector))


def test_a_store_cuts_unless_the_arithmetic_is_exact_and_the_cycles_stay(monkeypatch):
    product = X.astype(np.float32) * np.float32(0.333333)
    cut = (product.view(np.uint32) & 0xFFFF0000).view(np.float32)
    cycles = set()
    for numerics, want in [("chip", cut), ("fast", cut), ("exact", bf16(product))]:
        monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
        assert_array_equal(narrow("third"), want)
        cycles.add(tilewright.last_run().cycles)
    assert len(cycles) == 1


def test_stochastic_rounding_is_unbiased_and_the_same_on_any_threads(monkeypatch):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        results.append(narrow("stochastic", np.ones((32, 32))))
    assert_array_equal(*results)
    # Each of 600 steps adds 2^-7 with a chance of 1/8, so an element deviates by 0.063, and the
    # mean of 1,024 by 0.002.
    assert abs(results[0].mean() - (1 + 600 / 1024)) < 0.008
    assert 0.05 < results[0].std() < 0.08


def test_tables_of_three_pieces():
    size, piece = abs(SIGNED), np.minimum(abs(SIGNED).astype(int), 2)
    want = np.choose(piece, [0.3 * size + 1, 0.7 - 2 * size, 0.1 * size + 9])
    assert_allclose(wide("table32"), want, rtol=2**-22)
    want = np.choose(piece, [0.5 * size + 1, 0.75 - 2 * size, 9])
    assert_allclose(wide("table16"), np.copysign(want, SIGNED), rtol=2**-23)


def test_narrowing_rounds_halves_away_from_zero():
    assert_array_equal(wide("ten_bits"), rounded(SIGNED, 11))
    whole = np.floor(abs(SIGNED.astype(np.float32) * np.float32(300)) + 0.5)
    want = np.copysign(np.minimum(np.floor(whole / 8 + 0.5), 127), SIGNED)
    assert_array_equal(wide("descale"), want)


def test_earlier_spellings_work_and_draw_a_warning():
    with pytest.warns(tilewright.CheckWarning, match="Metalium has removed '.*'; its successor is"):
        got = wide("earlier", {"earlier": EARLIER})
    want = np.copysign(rounded(np.maximum(SIGNED, 1), 8), SIGNED) + np.minimum(SIGNED, 1) / 2
    assert_allclose(got, want + np.frexp(SIGNED)[1] + 126, rtol=2**-22)


def test_instructions_are_charged_to_their_lines():
    narrow("timed")
    busy = {row.line: row.busy for row in tilewright.last_run().lines if row.processor == "TRISC_1"}
    # For each of 32 vectors there are two multiply-adds, of which the second waits. The lines of
    # the load and the store also have what is left of the loop's scalar instructions.
    (line,) = (n for n in busy if busy[n] == 3 * 32)
    assert 32 <= busy[line - 1] <= 64 and 32 <= busy[line + 1] <= 64


def test_the_chip_has_eight_registers():
    assert_array_equal(narrow("eight"), 8 * X)
    with pytest.warns(tilewright.CheckWarning, match=r"9 vectors are live .*\[vector-registers\]"):
        narrow("nine")


def test_the_outermost_condition_needs_no_place_on_the_stack():
    assert_allclose(narrow("deep"), X + 9, rtol=2**-7)
    with faults(r"nested too deep.*\[vector-conditions\]", "v_if(x > 0.0f)"):
        narrow("deeper")


def test_wormhole_does_not_wait_for_a_multiply_add():
    with pytest.warns(tilewright.CheckWarning, match=r"SFPABS reads LReg3 .*\[vector-hazard\]"):
        narrow("hazard")


MISTAKES = {
    "leaves": "ends inside a condition",
    "outside": "DST is used outside tile_regs_acquire",
    "beyond": "slot 8 is outside DST",
    "before": "1 vector before slot 0",
    "empty": "slot 2 of DST is read, but nothing has been written",
    "bare": "outside a call that says where its cursor begins",
    "wide": "32-bit elements in DST, which is 16 bits wide",
    "halves": "holds floats, and cannot be loaded as uint16",
    "unset": "used before it has a value",
    "stale": "used after the end of the SFPU call that made it",
    "endless": r"more than \d+ operations",
    "constant": "programmable constant 0 is read, but no SFPI code has set it",
    "replaced": "was set before the init of a tile function",
    "replaces": r"needs recip_tile_init\(\), but SFPI code has set a programmable constant",
    "register": "the vector unit has no register 40",
    "macro": "SFPLOADMACRO is not supported",
    "mode": "SFPMAD is not supported with mode 8",
    "replay": "entry 0 is replayed, but nothing has been recorded",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_at_its_line(name):
    with faults(MISTAKES[name], f"// {name}"):
        narrow(name)


def test_unwritten_data_is_followed_unless_a_condition_may_leave_it_out():
    assert_array_equal(narrow("masks"), X)
    with pytest.raises(tilewright.Error, match=r"\[unwritten\]"):
        narrow("spreads")


def test_check_values_follows_sfpi_code(monkeypatch):
    monkeypatch.setattr(overrides, "check_values", True)
    with faults("an infinity arises in SFPI code", "// overflow"):
        narrow("overflow")
    x = X.copy()
    x[3, 4] = np.inf
    assert_array_equal(narrow("clamped", x), np.minimum(x, 1))
    with pytest.raises(tilewright.Error, match="an infinity is already in"):
        narrow("third", x)


def test_precision_ranks_sfpi_code_by_what_it_cuts_off(capsys, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    with _precision.studying():
        got = narrow("third")
    error = np.linalg.norm(got - X * 0.333333) / np.linalg.norm(X * 0.333333)
    line = re.search(r"([\d.]+)%  .+ SFPI code in a 16-bit DST", capsys.readouterr().out)
    assert float(line[1]) / 100 == pytest.approx(error, rel=0.05)


def test_only_math_has_sfpi_without_asking(device):
    with faults("only the math processor has SFPI"):
        run([tensor(device, np.zeros((1, 8), np.uint32))], compute("sfpi::vFloat x; // here"))
