"""Arguments for attention and the operations around it, by their names within `ttnn`.

A case takes a maker of tensors and a number of tokens. A dict at its end holds keywords.
"""

import ttnn
from operands import by_user, indices

SPLIT = {"num_heads": 2, "num_kv_heads": 1}
GRID = (2, 2)


def cache(t):
    return t(3, 2, 96, 32)


def table(t):
    return indices([[2, 0], [1, -1]], t.device)


def token(t):
    return by_user(t(1, 2, 2, 32))


def positions(t, n):
    return indices([n + 90, n], t.device)


def tables(t, *shape):
    return t(*shape, low=-1, high=1), t(*shape, low=-1, high=1)


def turn(t):
    return t(1, 1, 32, 32, low=-0.1, high=0.1)


def paged(t, n):
    return {"update_idxs_tensor": positions(t, n), "page_table": table(t)}


# They compute on the FPU, with a 16-bit DST by default.
ROUNDED = {
    "transformer.scaled_dot_product_attention": lambda t, n: [t(1, h, n, 32) for h in (4, 2, 2)],
    "transformer.chunked_scaled_dot_product_attention": lambda t, n: (
        t(1, 2, n, 32),
        cache(t),
        cache(t),
        table(t),
        64,
    ),
    "transformer.scaled_dot_product_attention_decode": lambda t, n: (
        t(1, 3, 4, 32),
        cache(t),
        cache(t),
        {"cur_pos": [n, 0, 95]},
    ),
    "transformer.paged_scaled_dot_product_attention_decode": lambda t, n: (
        t(1, 2, 4, 32),
        cache(t),
        cache(t),
        table(t),
        {"cur_pos_tensor": positions(t, n)},
    ),
    "experimental.rotary_embedding": lambda t, n: (t(1, 2, n, 64), *tables(t, 1, 1, 70, 64)),
    "experimental.rotary_embedding_hf": lambda t, n: (t(1, 2, n, 32), *tables(t, 1, 1, n, 32)),
    "experimental.rotary_embedding_llama": lambda t, n: (
        t(1, 2, n, 64),
        *tables(t, 1, 1, n, 64),
        turn(t),
    ),
    "experimental.rotary_embedding_llama_fused_qk": lambda t, n: (
        token(t),
        token(t),
        *map(by_user, tables(t, 1, 4, 1, 32)),
        turn(t),
    ),
}
EXACT = {
    "transformer.split_query_key_value_and_split_heads": lambda t, n: (t(2, n, 128), SPLIT),
    "experimental.split_query_key_value_and_split_heads": lambda t, n: (
        t(2, 1, n, 192),
        GRID,
        {"num_heads": 2},
    ),
    "experimental.nlp_create_qkv_heads": lambda t, n: (t(2, 1, n, 128), SPLIT),
    "experimental.nlp_create_qkv_heads_decode": lambda t, n: (t(1, 1, n % 32, 128), SPLIT),
    "transformer.concatenate_heads": lambda t, n: (t(2, 3, n, 32),),
    "experimental.concatenate_heads": lambda t, n: (t(2, 3, n, 32), GRID),
    "experimental.nlp_concat_heads": lambda t, n: (t(2, 3, n, 64),),
    "experimental.nlp_concat_heads_decode": lambda t, n: (token(t), {"num_heads": 2}),
    "fill_cache": lambda t, n: (cache(t), t(1, 2, n, 32), 2),
    "kv_cache.fill_cache_for_user_": lambda t, n: (cache(t), t(1, 2, n, 32), 1),
    "update_cache": lambda t, n: (cache(t), t(1, 2, 3, 32), n),
    "kv_cache.update_cache_for_token_": lambda t, n: (cache(t), t(1, 2, 32, 32), n, 20),
    "experimental.paged_update_cache": lambda t, n: (cache(t), token(t), paged(t, n)),
    "experimental.paged_fused_update_cache": lambda t, n: (
        cache(t),
        token(t),
        cache(t),
        token(t),
        paged(t, n),
    ),
    "experimental.paged_fill_cache": lambda t, n: (cache(t), t(1, 2, n + 60, 32), table(t)),
}
ATTENTION = ROUNDED | EXACT
OPERATIONS = {
    each.python_fully_qualified_name.removeprefix("ttnn."): each
    for each in ttnn.query_registered_operations(include_experimental=True)
}


def attention_call(name, make, tokens):
    *arguments, last = ATTENTION[name](make, tokens)
    keywords = last if isinstance(last, dict) else {}
    return OPERATIONS[name], arguments if keywords else [*arguments, last], keywords
