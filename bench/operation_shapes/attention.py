"""Attention and its surroundings, in a model with 32 heads of 128 on 8 heads of keys."""

import ttnn

transformer, experimental = ttnn.transformer, ttnn.experimental
attention = transformer.scaled_dot_product_attention
SPLIT = {"num_heads": 32, "num_kv_heads": 8}


def by_user(t, *shape):
    """With a shard for each user, as a decode step has its tokens."""
    cores = ttnn.num_cores_to_corerangeset(
        shape[1], t.device.compute_with_storage_grid_size(), True
    )
    shards = ttnn.ShardSpec(cores, (32, shape[3]), ttnn.ShardOrientation.ROW_MAJOR)
    layout = ttnn.TensorMemoryLayout.HEIGHT_SHARDED
    return t(*shape, memory_config=ttnn.MemoryConfig(layout, ttnn.BufferType.L1, shards))


def prefill(batch, heads, groups, tokens, size, **keywords):
    return lambda t: (
        attention,
        [t(batch, count, tokens, size) for count in (heads, groups, groups)],
        keywords,
    )


def decode(users, tokens, dtype=ttnn.bfloat16):
    return lambda t: (
        transformer.scaled_dot_product_attention_decode,
        [by_user(t, 1, users, 32, 128), *(t(users, 8, tokens, 128, dtype=dtype) for _ in "kv")],
        {"cur_pos": [tokens - 1] * users},
    )


CASES = {
    "attention, causal, 32 heads of 1024 x 128": prefill(1, 32, 8, 1024, 128),
    "attention, causal, 32 heads of 128 x 128": prefill(1, 32, 8, 128, 128),
    "attention, 8 x 12 heads of 384 x 64": prefill(8, 12, 12, 384, 64, is_causal=False),
    "attention, decode, 1 user at 2048": decode(1, 2048),
    "attention, decode, 32 users at 256, bfloat8_b": decode(32, 256, ttnn.bfloat8_b),
    "nlp_create_qkv_heads, 512 tokens": lambda t: (
        experimental.nlp_create_qkv_heads,
        [t(1, 1, 512, 48 * 128)],
        SPLIT,
    ),
    "nlp_create_qkv_heads_decode, 32 users": lambda t: (
        experimental.nlp_create_qkv_heads_decode,
        [t(1, 1, 32, 48 * 128)],
        SPLIT,
    ),
    "nlp_concat_heads, 512 tokens": lambda t: (
        experimental.nlp_concat_heads,
        [t(1, 32, 512, 128)],
        {},
    ),
    "nlp_concat_heads_decode, 32 users": lambda t: (
        experimental.nlp_concat_heads_decode,
        [by_user(t, 1, 32, 32, 128)],
        {"num_heads": 32},
    ),
    "rotary_embedding_llama, 512 tokens": lambda t: (
        experimental.rotary_embedding_llama,
        [t(1, 32, 512, 128), t(1, 1, 512, 128), t(1, 1, 512, 128), t(1, 1, 32, 32)],
        {},
    ),
    "rotary_embedding, 32 users": lambda t: (
        experimental.rotary_embedding,
        [t(1, 32, 32, 128), t(1, 1, 64, 128), t(1, 1, 64, 128), 40],
        {},
    ),
    "fill_cache, 512 tokens": lambda t: (
        ttnn.fill_cache,
        [t(2, 8, 512, 128), t(1, 8, 512, 128), 1],
        {},
    ),
    "update_cache, 32 users": lambda t: (
        ttnn.update_cache,
        [t(32, 8, 64, 128), t(1, 8, 32, 128), 40],
        {},
    ),
}
