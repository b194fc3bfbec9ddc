"""Valid loops that the vendor's compiler crashes on or miscompiles, at every trip count."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tpc_c_harness import kernel_of
from tpc_harness import MARCHES

each_march = pytest.mark.parametrize("march", MARCHES)
ROWS = 19
# Small integers, so that every sum is exact in float32 in any order.
X, Y = np.random.default_rng(3).integers(-99, 100, (2, ROWS, 128)).astype(np.float32)
A, B = X[:, :64].copy(), Y[:, :64].copy()


def results(march, pragma, before, body, after, a=A, b=B):
    """The output for each number of rows, whether or not it keeps the pragma's promise."""
    text = f"""void main(tensor a, tensor b, tensor out, int rows) {{
      int5 at = {{0}};
      {before}
      #pragma {pragma}
      for (int row = 0; row < rows; row++) {{ {body} }}
      {after}
    }}"""
    kernel = kernel_of(text, march, "-Wall", "-Werror")
    for rows in range(ROWS + 1):
        out = np.full((ROWS + 1, 64), -1, np.float32)
        kernel.run(a, b, out, rows)
        yield rows, out


@each_march
@pytest.mark.parametrize(
    "first, last, final",
    [("at[1] = row;", "", lambda rows: max(rows - 1, 0)), ("", "at[1] += 1;", lambda rows: rows)],
    ids=["assigned", "stepped"],
)
def test_coordinates_outlive_a_pipelined_loop(march, first, last, final):
    body = f"{first} v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, a) * 2); {last}"
    after = "v_f32_st_tnsr(at, out, 7);"
    for rows, out in results(march, "loop_unroll(4) pipelined", "", body, after):
        want = np.full_like(out, -1)
        want[:rows] = 2 * A[:rows]
        want[final(rows)] = 7
        np.testing.assert_array_equal(out, want)


@each_march
def test_a_pipelined_mac_takes_a_loaded_accumulator(march):
    body = """at[1] = row;
      v_f32_st_tnsr(at, out, v_f32_mac_b(v_f32_ld_tnsr_b(at, a), 3, v_f32_ld_tnsr_b(at, b)));"""
    for rows, out in results(march, "loop_unroll(4) pipelined", "", body, ""):
        np.testing.assert_array_equal(out[:rows], (3 * A + B)[:rows])
        assert (out[rows:] == -1).all()


@each_march
def test_an_unrolled_sum_keeps_every_term(march):
    body = "at[1] = row; sum += v_f32_ld_tnsr_b(at, a);"
    after = "v_f32_st_tnsr(0, out, sum);"
    for rows, out in results(march, "loop_unroll(2) taken", "float64 sum = 0;", body, after):
        np.testing.assert_array_equal(out[0], A[:rows].sum(0))


def test_an_unrolled_sum_of_bf16_products_stays_in_f32():
    body = """at[1] = row;
      sum = v_bf16_mac_acc32_b(v_bf16_ld_tnsr_b(at, a), v_bf16_ld_tnsr_b(at, b), sum);"""
    after = "v_f32_st_tnsr(0, out, sum.v1); v_f32_st_tnsr((int5){0, 1}, out, sum.v2);"
    narrow = X.astype(bfloat16), Y.astype(bfloat16)
    for rows, out in results(
        "gaudi", "loop_unroll(4)", "float128 sum = {0};", body, after, *narrow
    ):
        np.testing.assert_array_equal(out[:2].T.ravel(), (X * Y)[:rows].sum(0))
