"""Loops like those that were timed on a Gaudi2, each with the card's cycles for a vector.

The times are from the README of aebarthyi/tpc_llvm at b2f5b0c9, for the vendor's compiler 1.24.2,
at 1.8 GHz. That compiler makes hardware loops and does not overlap their iterations, so these are
compiled without pipelining. docs/reference/tpc-timing.md has the results.
"""

from typing import NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from tpc_harness import from_text

ROWS = 256
FRAME = """void main(tensor a, tensor b, tensor out, float scale) {
  const int rows = get_dim_size(a, 1), columns = get_dim_size(a, 0);
  int5 at = 0;
  %s
}"""
DOWN_COLUMNS = """for (int column = 0; column < columns; column += 64) {
    at[0] = column;
    float64 sum = 0;
    for (int row = 0; row < rows; row++) {
      at[1] = row;
      const float64 x = v_f32_ld_tnsr_b(at, a);
      %s
    }
    %s
  }"""


class Measured(NamedTuple):
    cycles: float
    body: str
    vectors: float = 1  # That the measurement counts, for each vector of `a`.
    types: tuple[type, type, type] = (np.float32, np.float32, np.float32)
    shape: tuple[int, int] = (ROWS, 512)
    result_rows: int = 1  # For each row of `a`.


def _each(statements: str, after: str = "") -> str:
    return DOWN_COLUMNS % (statements, after)


MEASURED = {
    "add_f32": Measured(8.17, _each("v_f32_st_tnsr(at, out, x + v_f32_ld_tnsr_b(at, b));")),
    "cast_f32_bf16": Measured(
        8.22,
        _each("""const float128 both = {x, v_f32_ld_tnsr_b(at + (int5){64}, a)};
          v_bf16_st_tnsr(at, out, v_convert_f32_to_bf16_all_b(both));""").replace(
            "+= 64", "+= 128"
        ),
        vectors=0.5,
        types=(np.float32, np.float32, bfloat16),
    ),
    "local_mem_f32": Measured(
        4.09,
        """for (int column = 0; column < columns; column += 64)
          for (int row = 0; row < rows; row += 8) {
            float64 held[8];
            for (int i = 0; i < 8; i++) held[i] = v_f32_ld_tnsr_b((int5){column, row + i}, a);
            for (int i = 0; i < 8; i++)
              v_f32_st_tnsr((int5){column, row + i}, out, held[i] - held[7 - i]);
          }""",
    ),
    "prefix_sum_f32": Measured(7.03, _each("v_f32_st_tnsr(at, out, sum += x);")),
    "reduce_sum_f32": Measured(
        6.04, _each("sum += x;", "v_f32_st_tnsr((int5){column}, out, sum);")
    ),
    "where_f32": Measured(
        13.14,
        _each("""const float64 y = v_f32_ld_tnsr_b(at, b);
          v_f32_st_tnsr(at, out, v_f32_sel_grt_f32_b(x, y, 0.5f * x, y - 1.0f));"""),
    ),
    "jacobi2d_f32": Measured(
        30.08,
        _each("""float64 around = v_f32_ld_tnsr_b((int5){column - 1, row}, a);
          around += v_f32_ld_tnsr_b((int5){column + 1, row}, a);
          around += v_f32_ld_tnsr_b((int5){column, row - 1}, a);
          around += v_f32_ld_tnsr_b((int5){column, row + 1}, a);
          v_f32_st_tnsr(at, out, x + scale * (around - 4.0f * x));"""),
        shape=(ROWS, 1024),
    ),
    "dequant_int4_f32": Measured(
        5.78,
        _each("""const float64 step = v_f32_ld_tnsr_b((int5){column, row / 16}, b);
          #pragma unroll
          for (int i = 0; i < 8; i++) {
            const int64 weight = (((int64)x >> 4 * i) & 15) - 8;
            v_f32_st_tnsr((int5){column, 8 * row + i}, out, v_convert_i32_to_f32_b(weight) * step);
          }"""),
        vectors=8,
        shape=(32, 512),
        result_rows=8,
    ),
    "rmsnorm_bf16": Measured(
        33.49,
        """for (int row = 0; row < rows; row++) {
          at[1] = row;
          float128 squares = {0};
          for (at[0] = 0; at[0] < columns; at[0] += 128) {
            const bfloat128 x = v_bf16_ld_tnsr_b(at, a);
            squares = v_bf16_mac_acc32_b(x, x, squares);
          }
          const float64 mean = v_f32_reduce_add(squares.v1 + squares.v2) / (float)columns;
          const float64 factor = v_rsqrt_f32(mean + scale);
          for (at[0] = 0; at[0] < columns; at[0] += 128) {
            const bfloat128 x = v_bf16_ld_tnsr_b(at, a), gain = v_bf16_ld_tnsr_b((int5){at[0]}, b);
            float128 wide = v_bf16_mac_acc32_b(x, gain, (float128){0});
            wide.v1 *= factor;
            wide.v2 *= factor;
            v_bf16_st_tnsr(at, out, v_convert_f32_to_bf16_all_b(wide));
          }
        }""",
        types=(bfloat16, bfloat16, bfloat16),
        shape=(32, 4096),
    ),
}


def simulated_cycles(name: str, pipelines: bool = False) -> float:
    """For each vector, on one core."""
    loop = MEASURED[name]
    options = ["-mllvm", f"-enable-pipeliner={int(pipelines)}"]
    kernel = from_text(FRAME % loop.body, "gaudi2", ".c", options)
    a, b = (np.ones(loop.shape, kind) for kind in loop.types[:2])
    out = np.zeros((loop.result_rows * loop.shape[0], loop.shape[1]), loop.types[2])
    return float(kernel.run(a, b, out, 0.25).cycles / (loop.vectors * a.nbytes / 256))
