"""Launches Tenstorrent's own SFPI functions: `tenstorrent_sfpi.py FOLDER [NAME...]`.

It is for `tilewright run --cross-check`. FOLDER is `tt_metal` in the `ttnn` 0.81.1 wheel, whose
headers are included where they lie. Each function runs in both widths of DST.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import numpy as np

import ttnn
from vector_code import awkward, on_each_tile


def bits(*values):
    return "".join(f", {np.float32(value).view(np.uint32)}U" for value in values)


# Each has its header, its init if any, its function, and the words that follow the slots. W says
# whether DST is wide. Those that end in 2 take two tiles.
FUNCTIONS = {
    "exp": ("exp", "exp_init<0, 0x3F800000, 1, W>", "calculate_exponential<0, W>", ", 0x3F80"),
    "fast_exp": ("exp", "exp_init<1, 0x3F800000, 1, W>", "calculate_exponential<1, W>", ", 0x3F80"),
    "log": ("log", "log_init<0, 0, W>", "calculate_log<0, 0, 0, W>", ", 0"),
    "gelu": ("gelu", "gelu_init<0, W>", "calculate_gelu<0, W>", ""),
    "fast_gelu": ("gelu", "gelu_init<1, W>", "calculate_gelu<1, W>", ""),
    "recip": ("recip", "recip_init<0, W>", "calculate_reciprocal<0, W>", ""),
    "fast_recip": ("recip", "recip_init<1, W>", "calculate_reciprocal<1, W>", ""),
    "sqrt": ("sqrt", "sqrt_init<0>", "calculate_sqrt<0, 8, W, 0>", ""),
    "rsqrt": ("rsqrt", "rsqrt_init<0>", "calculate_rsqrt<0, 8, W, 0>", ""),
    "cbrt": ("cbrt", "cube_root_init<0>", "calculate_cube_root<0, W, 8>", ""),
    "exp_base_two": ("exp2", "exp2_init<1, W>", "calculate_exp2<1, W>", ""),
    "expm1": ("expm1", "expm1_init<0, W>", "calculate_expm1<0, W, 8>", ""),
    "log1p": ("log1p", "log1p_init<0, 0, W>", "calculate_log1p<0, 0, W>", ""),
    "sigmoid": ("sigmoid", "sigmoid_init<0>", "calculate_sigmoid<0, W, 8>", ""),
    "silu": ("silu", "silu_init<0>", "calculate_silu<W, 8>", ""),
    "tanh": ("tanh", "tanh_init<0, W>", "calculate_tanh<0, W, 8>", ""),
    "sin": ("trigonometry", "sine_init<0>", "calculate_sine<0, W, 8>", ""),
    "cos": ("trigonometry", "cosine_init<0>", "calculate_cosine<0, W, 8>", ""),
    "tan": ("trigonometry", "tangent_init<0>", "calculate_tangent<0, W, 8>", ""),
    "asin": ("trigonometry", "asin_acos_init<W>", "calculate_asin<0, W, 8>", ""),
    "atan": ("trigonometry", "atan_init<1, W>", "calculate_atan<0, W, 8>", ""),
    "sinh": ("trigonometry", "sinh_init<0, W>", "calculate_sinh<0, W, 8>", ""),
    "asinh": ("trigonometry", "init_inverse_hyperbolic<0, W>", "calculate_asinh<0, W, 8>", ""),
    "erf": ("erf", "erf_init<0>", "calculate_erf<0>", ""),
    "erfinv": ("erfinv", "erfinv_init<0>", "calculate_erfinv<0>", ""),
    "i0": ("i0", "", "calculate_i0<0>", ""),
    "digamma": ("digamma", "digamma_init<0>", "calculate_digamma<0>", ""),
    "elu": ("elu", "", "calculate_elu<0, W>", bits(0.7)),
    "softplus": ("softplus", "", "calculate_softplus<0, W>", bits(2, 0.5, 20)),
    "softsign": ("softsign", "init_softsign<0>", "calculate_softsign<0, 8>", ""),
    "mish": ("mish", "mish_init<0>", "calculate_mish<0, W>", ""),
    "hardtanh": ("hardtanh", "", "calculate_hardtanh<0, 8>", bits(-1.5, 2)),
    "sign": ("sign", "", "calculate_sign<0>", ", 1"),
    "floor": ("rounding_ops", "", "_calculate_floor_<0, 8>", ""),
    "atan2": ("atan2", "calculate_sfpu_atan2_init<0, W>", "calculate_sfpu_atan2<0, 8, W>", ""),
    "pow2": ("binary_pow", "sfpu_binary_pow_init<0>", "calculate_sfpu_binary_pow<0, 8, W>", ""),
}
AT_ONCE = 12  # More would not fit a card's memory.


def launch(folder, names, wide):
    chip = ttnn.get_arch_name()
    places = [f"hw/ckernels/{chip}/metal/llk_api/llk_sfpu", f"tt-llk/tt_llk_{chip}/common/inc"]
    includes = ['#include "llk_math_eltwise_unary_sfpu_macros.h"']
    includes += ['#include "llk_math_eltwise_binary_sfpu_macros.h"']
    cases = []
    for number, name in enumerate(names):
        header, init, function, words = FUNCTIONS[name]
        below = "" if (folder / places[0] / f"ckernel_sfpu_{header}.h").exists() else "sfpu/"
        includes.append(f'#include "{below}ckernel_sfpu_{header}.h"')
        arity, slots = ("binary", "0, 1, 0") if name.endswith("2") else ("unary", "0")
        cases.append(
            f"""case {number}: SFPU_UNARY_INIT(unused); {init and f"sfpu::{init}();"}
            _llk_math_eltwise_{arity}_sfpu_params_(sfpu::{function}, {slots},
                VectorMode::RC{words}); break;"""
        )
    for_math = "\n#ifdef TRISC_MATH\n{}\n#endif\n".format
    work = f"constexpr bool W = DST_ACCUM_MODE;\nswitch (step) {{\n{chr(10).join(cases)}\n}}"
    return on_each_tile(
        [awkward(4, seed) for seed in range(2)],
        len(names),
        for_math(work),
        wide=wide,
        before=for_math("\n".join(includes)),
        compiler_include_paths=[str(folder / place) for place in places],
    )


if __name__ == "__main__":
    chosen = sys.argv[2:] or list(FUNCTIONS)
    for width in (True, False):
        for first in range(0, len(chosen), AT_ONCE):
            launch(Path(sys.argv[1]), chosen[first : first + AT_ONCE], width)
