"""What TPC-C adds to C, run on the simulator: int5, predicates, local memory, printf and C++."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tpc_c_harness import assert_rows, awkward, evaluate, kernel_of
from tpc_harness import MARCHES

each_march = pytest.mark.parametrize("march", MARCHES)
each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])
A, B = awkward(np.int32, 1, 128) >> 8, awkward(np.int32, 2, 128) >> 8
X, Y = A.astype(np.int64), B.astype(np.int64)


def check(cases, *options, march="gaudi", **more):
    assert_rows(cases, evaluate(cases, A, B, march, *options, **more), cases.values())


@each_level
def test_int5(level):
    p, q = "((int5){a, b, 3})", "((int5){1, 2, b, a, -b})"
    cases = {
        f"({p} + {q})[2]": 3 + Y,
        f"({p} * 3 - {q})[4]": Y,
        f"(~{p} & {q}).s3": X,
        f"({p} > {q} ? {p} : {q})[1]": np.maximum(Y, 2),
        f"(a > b ? {p} : {q}).yx.x": np.where(X > Y, Y, 2),
        "({ int5 c = a; c++; c[1] -= b; c[0] + c[1]; })": 2 * X + 2 - Y,
        f"i_i32_add({p}, {q}, 0b00110, 0, {q})[1]": Y + 2,
        f"i_i32_add({p}, {q}, 0b00110, 0, {q})[3]": X,
        f"i_i32_sub(7, {q}, 31, SW_NEG, 9, a > b, 1)[2]": np.where(X > Y, 9, Y - 7),
        f"i_i32_shl({p}, 2, 1, 0, 0)[0]": 4 * X,
        f"set_indx(a, {q}, 0b10000, 0, b > 0)[4]": np.where(Y > 0, X, -Y),
        f"prmt_indx({q}, 4 | 3 << 3, 0)[1]": X,
        f"mov_irf_dim({q}, 4, 0)": -Y,
        f"({{ int5 list[3] = {{{p}, {q}}}; list[a & 1][1] + list[2][0]; }})": np.where(X & 1, 2, Y),
    }
    check(cases, level)


def test_dimensions_that_are_never_set_are_zero():
    text = """void main(tensor out, int n) {
      int5 at;
      for (at[0] = 0; at[0] < n; at[0]++) s_i32_st_g(gen_addr(at, out), at[0]);
    }"""
    out = np.zeros(5, np.int32)
    kernel_of(text).run(out, 5, index_space=(1,))
    assert out.tolist() == [0, 1, 2, 3, 4]


@each_march
@each_level
def test_predicates(march, level):
    less, odd = "v_i32_cmp_less_b(a, b)", "v_i32_cmp_neq_b(a & 1, 0)"
    masks = {
        f"{less} & ~{odd}": (X < Y) & (X % 2 == 0),
        f"~{less} ^ {odd}": (X >= Y) ^ (X % 2 == 1),
        f"(bool64)({less} == {odd})": (X < Y) == (X % 2 == 1),
        f"to_bool64(v_i1_or_b(from_bool64({less}), from_bool64({odd})))": (X < Y) | (X % 2 == 1),
        "(bool64){0}": False,
        "(bool64)2": True,
        "(bool64)(i > 0)": np.arange(128) >= 64,
        "to_bool64(v_i1_mov_i1_b(i == 0))": np.arange(128) < 64,
        f"({{ bool64 kept[2] = {{{less}, {odd}}}; kept[i / 64]; }})": np.where(
            np.arange(128) < 64, X < Y, X % 2 == 1
        ),
    }
    cases = {f"v_i32_mov_vb(a, 0, b, {text})": np.where(mask, X, Y) for text, mask in masks.items()}
    cases[f"v_i32_add_vb(a, 1, 0, b, {less}, i > 0)"] = np.where(
        (X < Y) != (np.arange(128) >= 64), X + 1, Y
    )
    cases["v_i32_add_b(a, b, 0, 5, 0)"] = np.full(128, 5)
    cases["({ a++; --b; a + (int64)(2) * b; })"] = X + 1 + 2 * (Y - 1)
    check(cases, level, march=march, vectors=True)


@each_march
@each_level
def test_scalar_local_memory(march, level):
    before = """
    const int squares[] = {0, 1, 4, 9};
    int calls, zeros[4], *const alias = &calls;
    struct Sample { int first, second; } samples[2] = {{1, -2}, {3, -4}};
    struct { int wide; short narrow; } mixed = {5, -6};
    int next(void) { static int count = 10; return count++; }
    void exchange(struct Sample *p, struct Sample *q) { struct Sample t = *p; *p = *q; *q = t; }
    """
    index = np.arange(128)
    cases = {
        "squares[a & 3]": (X & 3) ** 2,
        "(++*alias, calls)": index + 1,
        "mixed.narrow--": -6 - index,
        "next()": index + 10,
        "zeros[b & 3]": 0 * X,
        "samples[a & 1].second": -2 - 2 * ((X ^ index) & 1),
        "(exchange(samples + (a & 1), samples + (~a & 1)), samples[0].first)": 3 - 2 * (index & 1),
        "({ int word = a; ((char *)&word)[b & 3] = 0; word; })": X & ~(255 << 8 * (Y & 3)),
        "({ int word = a; ((short *)&word)[b & 1]; })": np.int16(X >> 16 * (Y & 1)),
        "({ ((__local int *)512)[a & 1] = b; s_i32_ld_l(512 + 4 * (a & 1)); })": Y,
        "({ union { int bits; float real; } u = {.real = 1}; u.bits; })": 0 * X + 0x3F800000,
        '"text"[a & 3]': np.array(list(b"text"))[X & 3],
    }
    check(cases, level, march=march, before=before)


@each_march
@each_level
def test_vector_local_memory_and_tuples(march, level):
    before = """
    __local int64 staged[2];
    int64 cleared[3], steps[] = {10, 20};
    int128 swapped(int128 pair) { return (int128){pair.v2, pair.v1}; }
    """
    first = np.arange(128) < 64
    cases = {
        "(staged[0] = a, staged[1] = b, staged[i / 64])": np.where(first, X, Y),
        "cleared[i / 64] + steps[i / 64]": np.where(first, 10, 20),
        "({ int128 two[2] = {{a, b}}; two[1] = swapped(two[0]); two[i / 64].v2; })": np.where(
            first, Y, X
        ),
        "v_i32_sel2_grt_i32_b(a, b, 1, 2).v2": np.maximum(X, Y),
        "({ float64 real = as_float64(a); *(int64 *)&real; })": X,
        "(v_i32_st_l_v(4096, b), v_i32_ld_l_v_b(4096))": Y,
    }
    check(cases, level, march=march, vectors=True, before=before)


@each_level
def test_control_flow(level):
    before = """
    int pick(int a, int b) {
      switch (a & 7) {
      case 0: case 5: return b;
      case 1: b += 3;
      case 2: b *= 2; break;
      default: goto other;
      }
      return b + 1;
    other:
      return -1;
    }
    int skipping(int n) {
      int sum = 0, k = 0;
      if (n & 1) goto inside;
      while (k < (n & 15)) { sum += k; inside: sum++; k++; }
      return sum;
    }"""
    low = X & 7
    cases = {
        "pick(a, b)": np.select([low % 5 == 0, low == 1, low == 2], [Y, 2 * Y + 7, 2 * Y + 1], -1),
        "skipping(a)": (X & 15) * ((X & 15) + 1) // 2,
        "*(__global int *)gen_addr((int5){i}, first) - b": X - Y,
    }
    check(cases, level, before=before)


@pytest.mark.parametrize(
    "pragma",
    [
        "unroll",
        "unroll 3",
        "unroll(4)",
        "nounroll",
        "loop_unroll(4)",
        "loop_unroll(2 * STEP) pipelined taken",
        "loop_unroll_divide(3) taken",
        "loop_taken",
        "loop_pipeline",
        "clang loop machine_unroll_count(4) pipelined(enable) taken(enable)",
    ],
)
def test_a_loop_pragma_never_changes_a_result(pragma):
    def total(bound):
        loop = f"for (int k = 0; k < {bound}; k++) sum += a ^ k;"
        return f"({{ int sum = 0;\n#pragma {pragma}\n{loop} sum; }})"

    terms = X[:, None] ^ np.arange(16)
    cases = {total(count): terms[:, :count].sum(1) for count in (12, 7)}
    cases[total("(b & 15)")] = (terms * (np.arange(16) < (Y & 15)[:, None])).sum(1)
    check(cases, "-DSTEP=2", "-Wall", "-Werror")


@each_march
def test_scalar_arguments_of_each_type_and_beyond_the_registers(march):
    many = "".join(f", int n{index}" for index in range(30))
    text = f"""
    #pragma tpc_printf(enable)
    void main(char c, tensor out, unsigned short u, bool flag{many}, float last) {{
      s_f32_st_g(gen_addr(0, out), c + u + flag + n0 + 100 * n29 + last);
      printf("%d", n28);
    }}"""
    out = np.zeros(1, np.float32)
    report = kernel_of(text, march).run(-3, out, 60000, True, *range(1, 31), 0.5, index_space=(1,))
    assert (out[0], report.printed) == (-3 + 60000 + 1 + 1 + 3000 + 0.5, "29")


def test_descriptors_and_a_tensor_chosen_at_run_time():
    text = """void main(tensor a, tensor b, tensor out, int which) {
      set_pad_value_short(b, -5);
      set_dim_size(b, 0, get_dim_size(b, 0) - get_dim_stride(a, which));
      v_i16_st_tnsr(0, out, v_i16_ld_tnsr_b(0, which ? b : a));
    }"""
    a, b, out = np.zeros((4, 3), np.int16), np.arange(5, dtype=np.int16), np.zeros(4, np.int16)
    kernel_of(text).run(a, b, out, 1, index_space=(1,))
    assert out.tolist() == [0, 1, -5, -5]


PRINTS = r"""
void main(tensor in, int lane) {
  printf("never\n");
#pragma tpc_printf(enable)
  int5 at = {7};
  char256 bytes = v_i8_ld_tnsr_b(0, in);
  printf("four");
  printf(" %d", bytes[lane]);
  printf(" %u", ((uchar256)bytes)[lane]);
  printf(" %d", ((short128)bytes)[1]);
  printf(" %d", at[0]);
  printf(" é %.2f\n", lane * 0.5);
#pragma tpc_printf(disable)
  printf("nor this\n");
}"""


@each_march
@pytest.mark.parametrize("suffix", [".c", ".cpp"])
def test_printf(march, suffix):
    data = -np.arange(8, dtype=np.int8)
    report = kernel_of(PRINTS, march, suffix=suffix).run(data, 5, index_space=(1,))
    assert report.printed == f"four -5 251 {data.view(np.int16)[1]} 7 é 2.50\n"


def test_use_printf_enables_it_from_the_start():
    text = 'void main(bf16 x) { printf("%bf", x * 2.5bf); }'
    assert kernel_of(text).run(bfloat16(3), index_space=(1,)).printed == ""
    assert kernel_of(text, "gaudi", "-use-printf").run(3, index_space=(1,)).printed == "7.500000"


@each_level
def test_cxx(level):
    text = """
    namespace ops {
    template <int Count, class Op> int64 repeat(int64 x, Op op) {
    #pragma loop_unroll(Count)
      for (int k = 0; k < Count; k++) x = op(x);
      if constexpr (Count > 2) x = v_i32_sub_b(x, 1);
      return x;
    }
    struct Offset {
      int value;
      Offset() : value(get_index_space_size()[0]) {}
      int64 operator()(const int64& x) const { return x + value; }
    };
    }
    ops::Offset offset;
    void main(tensor in, tensor out, int n) {
      auto [low, high] = v_i32_sel2_less_i32_b(v_i32_ld_tnsr_b(0, in), 0, 1, 2);
      int64 y(ops::repeat<3>(high, offset));
      v_i32_st_tnsr(0, out, ops::repeat<2>(y, [&](int64 x) { return x * n + low; }));
      bf16 literal(1.5bf);
      s_i32_st_g(gen_addr(0, out), static_cast<int>(literal * 2));
    }"""
    out = np.zeros(64, np.int32)
    kernel_of(text, "gaudi", level, suffix=".cpp").run(A[:64], out, 3, index_space=(1,))
    low = np.where(X < 0, 1, 2)
    assert out.tolist() == [3, *(((np.minimum(X, 0) + 2) * 3 + low) * 3 + low)[1:64]]


def test_a_kernels_own_names_win():
    before = """
    #define true 2
    #define MkWr(x) x
    int prefetch = 3;
    const float FLT_MAX = 4;
    typedef int int32_t;
    float64 v_log_f32(float64 x) { return x + (float)(prefetch + true) + FLT_MAX; }
    float64 v_log2_f32(float64);
    """
    a = np.float32([8] * 64)
    cases = {"v_log_f32(a)": a + 9, "v_log2_f32(b)": a - 5, "as_float64((int64)UNIT_VAL)": a - 7}
    got = evaluate(cases, a, a, "gaudi", "-Wall", "-Werror", "-Dx_=1", vectors=True, before=before)
    assert_rows(cases, got, cases.values())


def test_inline_assembly():
    cases = {
        '({ int64 r; asm("nop; nop; sub.i32 %0, %1, %2" : "=v"(r) : "v"(a), "s"(count)); r; })': X
        - 128,
        '({ int64 r = a; asm("add.i32 %0, %0, 3, !%1\\n shl.i32 %0, %0, 1" : "+v"(r) '
        ': "V"(v_i32_cmp_less_b(a, b))); r; })': 2 * np.where(X < Y, X, X + 3),
    }
    check(cases, vectors=True)
