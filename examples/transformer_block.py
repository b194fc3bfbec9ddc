"""A transformer block of library operations, and one TT-Lang kernel that fuses its gate.

The gate is gelu(g) * u, with the tanh form of gelu. From the library it takes ten launches, each of
which passes its result through DRAM. The kernel reads g and u once.
"""

import math

import torch

import tilewright
import ttl
import ttnn

TOKENS, WIDTH, HEADS, HIDDEN = 128, 256, 4, 1024
EPSILON = 1e-6
SLOPE, CUBIC = math.sqrt(2 / math.pi), 0.044715


def plain_gate(g, u):
    return g * 0.5 * (ttnn.tanh((g * g * CUBIC + 1) * g * SLOPE) + 1) * u


# [gate]
@ttnn.register_python_operation(
    name="ttnn.experimental.gelu_gate",
    golden_function=lambda g, u: torch.nn.functional.gelu(g, approximate="tanh") * u,
)
@ttl.operation(grid="full", fp32_dest_acc_en=True)
def fused_gate(g, u, out):
    # [end]
    columns = g.padded_shape[1] // 32
    tiles = g.padded_shape[0] // 32 * columns
    g_dfb, u_dfb, out_dfb = (
        ttl.make_dataflow_buffer_like(each, shape=(1, 1), block_count=2) for each in (g, u, out)
    )

    @ttl.datamovement()
    def read():
        for tile in range(ttl.node(dims=1), tiles, ttl.grid_size(dims=1)):
            with g_dfb.reserve() as g_blk, u_dfb.reserve() as u_blk:
                first = ttl.copy(g[tile // columns, tile % columns], g_blk)
                ttl.copy(u[tile // columns, tile % columns], u_blk).wait()
                first.wait()

    @ttl.compute()
    def compute():
        for _ in range(ttl.node(dims=1), tiles, ttl.grid_size(dims=1)):
            with g_dfb.wait() as x, u_dfb.wait() as u_blk, out_dfb.reserve() as out_blk:
                inner = (x * x * CUBIC + 1) * x * SLOPE
                out_blk.store(x * 0.5 * (ttl.math.tanh(inner) + 1) * u_blk)

    @ttl.datamovement()
    def write():
        for tile in range(ttl.node(dims=1), tiles, ttl.grid_size(dims=1)):
            with out_dfb.wait() as out_blk:
                ttl.copy(out_blk, out[tile // columns, tile % columns]).wait()


def block(x, w, gate):
    normal = ttnn.layer_norm(x, epsilon=EPSILON, weight=w["gain"], bias=w["shift"])
    packed = ttnn.linear(normal, w["qkv"], bias=w["qkv_bias"])
    q, k, v = ttnn.chunk(packed.reshape(TOKENS, 3 * HEADS, -1).permute(1, 0, 2), 3, 0)
    scores = ttnn.matmul(q, k, transpose_b=True)
    scale = (WIDTH // HEADS) ** -0.5
    attended = ttnn.scale_causal_mask_hw_dims_softmax_in_place(scores, scale, w["mask"]) @ v
    x = x + attended.permute(1, 0, 2).reshape(TOKENS, WIDTH) @ w["out"]
    normal = ttnn.rms_norm(x, epsilon=EPSILON, weight=w["gain"])
    return x + gate(normal @ w["gate"], normal @ w["up"]) @ w["down"]


def reference(x, w):
    functional = torch.nn.functional
    normal = functional.layer_norm(x, (WIDTH,), w["gain"], w["shift"], EPSILON)
    q, k, v = (normal @ w["qkv"] + w["qkv_bias"]).view(TOKENS, 3, HEADS, -1).permute(1, 2, 0, 3)
    attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    x = x + attended.transpose(0, 1).flatten(1) @ w["out"]
    normal = functional.rms_norm(x, (WIDTH,), w["gain"], EPSILON)
    gated = functional.gelu(normal @ w["gate"], approximate="tanh") * (normal @ w["up"])
    return x + gated @ w["down"]


def main():
    torch.manual_seed(0)
    matrices = {
        "qkv": (WIDTH, 3 * WIDTH),
        "out": (WIDTH, WIDTH),
        "gate": (WIDTH, HIDDEN),
        "up": (WIDTH, HIDDEN),
        "down": (HIDDEN, WIDTH),
    }
    weights = {name: torch.randn(shape) / math.sqrt(shape[0]) for name, shape in matrices.items()}
    weights |= {
        "gain": torch.rand(WIDTH) + 0.5,
        "shift": torch.randn(WIDTH) / 4,
        "qkv_bias": torch.randn(3 * WIDTH) / 4,
        "mask": torch.full((TOKENS, TOKENS), -math.inf).triu(1),
    }
    x = torch.randn(TOKENS, WIDTH).bfloat16()
    expected = reference(x.float(), {k: each.bfloat16().float() for k, each in weights.items()})

    device = ttnn.open_device()
    x = ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device)
    weights = {
        k: ttnn.from_torch(each, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        for k, each in weights.items()
    }
    profiles = []
    for gate in (plain_gate, fused_gate):
        with tilewright.profile() as profile:
            y = ttnn.to_torch(block(x, weights, gate)).float()
        # With ttnn's defaults, each product errs by up to 1% and the softmax by 2%. Values reach 6.
        torch.testing.assert_close(y, expected, rtol=2**-5, atol=2**-3)
        profiles.append(profile)
    ttnn.close_device(device)

    plain, fused = profiles
    print(fused)
    print(f"\nmatches PyTorch; the largest error is {(y - expected).abs().max():.4f}")
    print(
        f"fusing saved {len(plain.rows) - len(fused.rows)} launches, "
        f"{plain.cycles - fused.cycles:,} of {plain.cycles:,} cycles "
        f"and {plain.dram_bytes - fused.dram_bytes:,} bytes of DRAM traffic"
    )


if __name__ == "__main__":
    main()
