"""Moves in a language model with 32 heads of 128: a decode step of 32 users, and 512 tokens."""

import ttnn

ROWS, TILE = ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT


def in_shards(tokens, strategy):
    return ttnn.create_sharded_memory_config((tokens, 4096), ttnn.CoreGrid(x=8, y=8), strategy)


def staged(operation, shape, argument):
    return lambda t: (operation, [t(*shape), argument], {}, t(*shape))


def cases(n, shards):
    def indices(t):
        return t.of(t.random.integers(0, 1024, (1, n)), ttnn.uint32, layout=ROWS)

    return {
        "reshape into heads": staged(ttnn.reshape, (1, n, 4096), (1, n, 32, 128)),
        "reshape out of heads": staged(ttnn.reshape, (1, n, 32, 128), (1, n, 4096)),
        "reshape of rows": lambda t: (ttnn.reshape, [t(n, 4096, layout=ROWS), (n, 32, 128)], {}),
        "permute heads first": staged(ttnn.permute, (1, n, 32, 128), (0, 2, 1, 3)),
        "permute for keys": staged(ttnn.permute, (1, n, 32, 128), (0, 2, 3, 1)),
        "permute of rows": lambda t: (ttnn.permute, [t(n, 32, 128, layout=ROWS), (1, 0, 2)], {}),
        "transpose": lambda t: (ttnn.transpose, [t(32, n, 128), 1, 2], {}),
        "slice of columns": lambda t: (ttnn.slice, [t(n, 6144), (0, 1024), (n, 5120)], {}),
        "slice of the last row": lambda t: (ttnn.slice, [t(n, 4096), (n - 1, 0), (n, 4096)], {}),
        "slice off a row": lambda t: (ttnn.slice, [t(n, 4096), (1, 0), (n, 4096)], {}),
        "concat of halves": lambda t: (ttnn.concat, [[t(32, n, 64), t(32, n, 64)], 2], {}),
        "concat of one row": lambda t: (ttnn.concat, [[t(8, n - 1, 128), t(8, 1, 128)], 1], {}),
        "embedding": lambda t: (
            ttnn.embedding,
            [indices(t), t(1024, 4096, layout=ROWS)],
            {"layout": TILE},
        ),
        "embedding from tiles": lambda t: (
            ttnn.embedding,
            [indices(t), t(1024, 4096)],
            {},
            t(n, 4096),
        ),
        "to tiles": lambda t: (ttnn.to_layout, [t(n, 4096, layout=ROWS), TILE], {}),
        "to rows": lambda t: (ttnn.to_layout, [t(n, 4096), ROWS], {}),
        "clone": lambda t: (ttnn.clone, [t(n, 4096)], {}),
        "to shards": lambda t: (ttnn.to_memory_config, [t(n, 4096), shards], {}),
        "from shards": lambda t: (
            ttnn.sharded_to_interleaved,
            [t(n, 4096, memory_config=shards)],
            {},
        ),
    }


CASES = {
    f"{label}, {step}": case
    for step, tokens, strategy in [
        ("decode", 32, ttnn.ShardStrategy.WIDTH),
        ("prefill", 512, ttnn.ShardStrategy.BLOCK),
    ]
    for label, case in cases(tokens, in_shards(tokens, strategy)).items()
}
