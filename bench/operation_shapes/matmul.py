"""The products of a decode step and of a prefill, in a small and a large language model."""

import ttnn


def product(m, k, n, weights=ttnn.bfloat16):
    return lambda t: (ttnn.matmul, [t(m, k), t(k, n, dtype=weights)], {})


CASES = {
    "matmul 32 x 576 x 1536": product(32, 576, 1536),
    "matmul 32 x 1536 x 576": product(32, 1536, 576),
    "matmul 32 x 4096 x 4096, bfloat8_b weights": product(32, 4096, 4096, ttnn.bfloat8_b),
    "matmul 512 x 576 x 1536": product(512, 576, 1536),
    "matmul 1024 x 2048 x 2048, bfloat8_b weights": product(1024, 2048, 2048, ttnn.bfloat8_b),
    "matmul of 16 heads, 512 x 64 x 512": lambda t: (
        ttnn.matmul,
        [t(1, 16, 512, 64), t(1, 16, 512, 64)],
        {"transpose_b": True},
    ),
    "linear 512 x 768 x 3072 with a bias": lambda t: (
        ttnn.linear,
        [t(512, 768), t(768, 3072)],
        {"bias": t(1, 3072)},
    ),
}
