"""Launches the paths of attention's kernels that the table of operations does not reach.

It is for `tilewright run --cross-check`. Its arguments name the functions below; by default all.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import ttnn
from operands import Maker, indices

transformer, experimental = ttnn.transformer, ttnn.experimental
WIDE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi3, fp32_dest_acc_en=True
)


def program(**more):
    return ttnn.SDPAProgramConfig(
        compute_with_storage_grid_size=(3, 1), q_chunk_size=64, k_chunk_size=32, **more
    )


def masked(t):
    transformer.scaled_dot_product_attention(
        *(t(1, 1, 40, 32), t(1, 1, 70, 32), t(1, 1, 70, 32)),
        attn_mask=t(1, 1, 40, 70),
        is_causal=False,
        attention_sink=t(1, 1, 1, 1),
        program_config=program(exp_approx_mode=False),
        compute_kernel_config=WIDE,
    )


def team(t):
    transformer.scaled_dot_product_attention_decode(
        *(t(1, 1, 4, 32), *(t(1, 1, 160, 32, dtype=ttnn.bfloat8_b) for _ in "kv")),
        cur_pos_tensor=indices([150], t.device),
        attention_sink=t(32, 32),
        program_config=program(),
    )


def token(t):
    experimental.rotary_embedding(t(1, 1, 32, 64), t(1, 1, 64, 64), t(1, 1, 64, 64), 51)


def block_floats(t):
    ttnn.update_cache(
        t(2, 1, 32, 32, dtype=ttnn.bfloat8_b), t(1, 1, 2, 32, dtype=ttnn.bfloat8_b), 17
    )


if __name__ == "__main__":
    make = Maker(ttnn.open_device(device_id=0))
    for name in sys.argv[1:] or ["masked", "team", "token", "block_floats"]:
        globals()[name](make)
