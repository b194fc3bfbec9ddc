"""What the operations of this folder should give, in PyTorch.

A golden function sees no placement, so those that split heads take the columns in the order of an
interleaved tensor.
"""

import math
from typing import Any

import torch

from tilewright.ttnn._goldens import Function


def _attend(q: Any, k: Any, v: Any, scale: float, bias: Any, visible: Any, sink: Any) -> Any:
    """Heads are the second axis. A query that sees nothing gives zeros."""
    k, v = (each.repeat_interleave(q.shape[1] // k.shape[1], 1) for each in (k, v))
    scores = (q @ k.mT * scale + bias).masked_fill(~visible, -math.inf)
    extra = torch.full_like(scores[..., :1], -math.inf) if sink is None else sink * scale
    weights = torch.cat([scores, extra.expand_as(scores[..., :1])], -1).softmax(-1)
    return weights[..., :-1].nan_to_num() @ v


def _visible(positions: Any, keys: int, causal: bool, window: int | None) -> Any:
    behind = positions[..., None] - torch.arange(keys)
    if causal:
        return (behind >= 0) & (behind < (window or math.inf))
    return behind.abs() <= (window // 2 if window else math.inf)


def _scale(q: Any, scale: float | None) -> float:
    return q.shape[-1] ** -0.5 if scale is None else scale


def _prefill(
    input_tensor_q: Any,
    input_tensor_k: Any,
    input_tensor_v: Any,
    attn_mask: Any = None,
    is_causal: bool = True,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    attention_sink: Any = None,
    cu_window_seqlens: Any = None,
    windowed_q_token_offset: int = 0,
    windowed_q_token_offset_tensor: Any = None,
    output_concat_heads: bool = False,
) -> Any:
    q, k, v, keys = input_tensor_q, input_tensor_k, input_tensor_v, input_tensor_k.shape[2]
    start = windowed_q_token_offset_tensor
    positions = torch.arange(q.shape[2]) + int(windowed_q_token_offset if start is None else start)
    visible = _visible(positions, keys, is_causal, sliding_window_size)
    if cu_window_seqlens is not None:
        sequence = torch.bucketize(torch.arange(keys), cu_window_seqlens.flatten(), right=True)
        visible &= sequence[positions, None] == sequence
    bias = 0 if attn_mask is None else attn_mask
    result = _attend(q, k, v, _scale(q, scale), bias, visible, attention_sink)
    return _join(result)[:, None] if output_concat_heads else result


def _blocks(cache: Any, width: int, tokens: int | None, heads: int | None) -> Any:
    """Another geometry takes a block's tiles in the same order."""
    if not tokens and not heads:
        return cache
    tiles = cache.unflatten(3, (-1, 32)).unflatten(2, (-1, 32)).transpose(3, 4)
    tiles = tiles.reshape(len(cache), heads or cache.shape[1], -1, width // 32, 32, 32)
    return tiles.transpose(3, 4).flatten(4).flatten(2, 3)


def _unpaged(cache: Any, table: Any, q: Any, geometry: Any) -> Any:
    if geometry:
        cache = _blocks(cache, q.shape[-1], geometry.block_size, geometry.num_kv_heads)
    return cache[table.clamp(0, len(cache) - 1)].transpose(1, 2).flatten(2, 3)


def _chunked(
    input_tensor_q: Any,
    input_tensor_k: Any,
    input_tensor_v: Any,
    page_table_tensor: Any,
    chunk_start_idx: int | None = None,
    chunk_start_idx_tensor: Any = None,
    scale: float | None = None,
    paged_cache_geometry: Any = None,
    sliding_window_size: int | None = None,
    attention_sink: Any = None,
) -> Any:
    q = input_tensor_q
    k, v = (
        _unpaged(each, page_table_tensor[: len(q)], q, paged_cache_geometry)
        for each in (input_tensor_k, input_tensor_v)
    )
    start = (chunk_start_idx or 0, chunk_start_idx_tensor)
    return _prefill(q, k, v, None, True, scale, sliding_window_size, attention_sink, None, *start)


def _decode(
    input_tensor_q: Any,
    input_tensor_k: Any,
    input_tensor_v: Any,
    is_causal: bool = True,
    attn_mask: Any = None,
    cur_pos: list[int] | None = None,
    cur_pos_tensor: Any = None,
    attention_sink: Any = None,
    scale: float | None = None,
    sliding_window_size: int | None = None,
) -> Any:
    q, k, v = input_tensor_q[0, :, :, None], input_tensor_k, input_tensor_v
    users, heads, keys = q.shape[0], q.shape[1], k.shape[2]
    positions = torch.tensor(cur_pos if is_causal and cur_pos else [keys - 1] * users)
    if is_causal and cur_pos_tensor is not None:
        positions = cur_pos_tensor.flatten()[:users]
    visible = _visible(positions[:, None, None], keys, True, sliding_window_size)
    scale = _scale(q, scale)
    bias = 0 if attn_mask is None else attn_mask.flatten(0, 1)[:, :, None] * scale
    sink = None if attention_sink is None else attention_sink[:heads, :1, None]
    return _attend(q, k, v, scale, bias, visible, sink)[None, :, :, 0]


def _paged_decode(
    input_tensor_q: Any,
    input_tensor_k: Any,
    input_tensor_v: Any,
    page_table_tensor: Any,
    is_causal: bool = True,
    attn_mask: Any = None,
    cur_pos_tensor: Any = None,
    attention_sink: Any = None,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    paged_cache_geometry: Any = None,
    cache_position_modulo: int | None = None,
) -> Any:
    q, window = input_tensor_q, sliding_window_size
    k, v = (
        _unpaged(each, page_table_tensor[: q.shape[1]], q, paged_cache_geometry)
        for each in (input_tensor_k, input_tensor_v)
    )
    tokens = torch.arange(k.shape[2] if attn_mask is None else attn_mask.shape[3])
    if cache_position_modulo and is_causal:
        tokens = torch.arange(int(cur_pos_tensor.max()) + 1) % cache_position_modulo
        window = min(window or cache_position_modulo, cache_position_modulo)
    k, v = k[:, :, tokens], v[:, :, tokens]
    return _decode(
        q, k, v, is_causal, attn_mask, None, cur_pos_tensor, attention_sink, scale, window
    )


def _create_heads(
    input: Any,
    input_kv: Any = None,
    num_heads: int = 16,
    num_kv_heads: int | None = None,
    transpose_k_heads: bool = True,
    kv_tied: bool = False,
) -> list[Any]:
    wide = torch.cat([input, input_kv], -1) if torch.is_tensor(input_kv) else input
    others = num_heads if num_kv_heads is None else num_kv_heads
    counts = [num_heads, others] if kv_tied else [num_heads, others, others]
    heads = wide.flatten(1, -2).unflatten(-1, (sum(counts), -1)).transpose(1, 2).split(counts, 1)
    return [heads[0], heads[1].mT if transpose_k_heads else heads[1], heads[-1]]


def _split(
    input_tensor: Any,
    kv_input_tensor: Any = None,
    num_heads: int = 16,
    num_kv_heads: int | None = None,
    transpose_key: bool = True,
) -> list[Any]:
    """It also serves the experimental form, whose second argument is a grid."""
    return _create_heads(input_tensor, kv_input_tensor, num_heads, num_kv_heads, transpose_key)


def _create_heads_decode(
    input_tensor: Any,
    num_heads: int,
    num_kv_heads: int | None = None,
    batch_offset: Any = None,
    slice_size: int | None = None,
) -> list[Any]:
    if slice_size:
        input_tensor = input_tensor.narrow(2, int(batch_offset), slice_size)
    heads = _create_heads(input_tensor, None, num_heads, num_kv_heads, transpose_k_heads=False)
    return [each.transpose(1, 2) for each in heads]


def _join(input_tensor: Any, compute_with_storage_grid_size: Any = None) -> Any:
    """Only the experimental form has a grid, and its result has four axes."""
    wide = input_tensor.transpose(1, 2).flatten(2)
    return wide if compute_with_storage_grid_size is None else wide[:, None]


def _with_rows(x: Any, rows: int) -> Any:
    return torch.nn.functional.pad(x, (0, 0, 0, max(0, rows - x.shape[-2])))


def _rotate(
    input_tensor: Any,
    cos_cache: Any,
    sin_cache: Any,
    trans_mat: Any = None,
    is_decode_mode: bool = False,
) -> Any:
    x = input_tensor
    if trans_mat is None:
        first, second = x.chunk(2, -1)
        turned = torch.cat([-second, first], -1)
    else:
        turned = (x.unflatten(-1, (-1, 32)) @ trans_mat[0, 0, :32]).flatten(-2)
    rows = slice(1 if is_decode_mode else x.shape[2])
    return x * cos_cache[:, : x.shape[1], rows] + turned * sin_cache[:, : x.shape[1], rows]


def _rotate_padded(
    input_tensor: Any, cos_cache: Any, sin_cache: Any, token_index: int | None = None
) -> Any:
    rows = slice(None) if token_index is None else slice(token_index, token_index + 1)
    result = _rotate(input_tensor, cos_cache[:, :, rows], sin_cache[:, :, rows])
    return _with_rows(result, math.ceil(result.shape[2] / 32) * 32)


def _rotate_both(
    q_input_tensor: Any, k_input_tensor: Any, cos_cache: Any, sin_cache: Any, trans_mat: Any
) -> list[Any]:
    return [
        _rotate(x, cos_cache[:, first:], sin_cache[:, first:], trans_mat, is_decode_mode=True)
        for x, first in [(q_input_tensor, 0), (k_input_tensor, q_input_tensor.shape[1])]
    ]


def _fill(cache_tensor: Any, input_tensor: Any, batch_idx: int, update_idx: int = 0) -> Any:
    cache = cache_tensor.clone()
    cache[batch_idx, :, update_idx : update_idx + input_tensor.shape[2]] = input_tensor[0]
    return cache


def _update(cache: Any, input: Any, update_idx: int, batch_offset: int = 0) -> Any:
    cache = cache.clone()
    cache[:, :, update_idx] = input[0, :, batch_offset : batch_offset + len(cache)].transpose(0, 1)
    return cache


def _written(
    cache: Any,
    tokens: list[tuple[int, int, Any]],
    table: Any,
    geometry: tuple[int | None, int | None],
    modulo: int | None,
) -> Any:
    """A copy of the cache with each (user, position, heads) written to it."""
    width = tokens[0][2].shape[-1] if tokens else cache.shape[-1]
    blocks = _blocks(cache, width, *geometry).clone()
    for user, position, heads in tokens:
        entry, row = divmod(position % modulo if modulo else position, blocks.shape[2])
        block = user % len(blocks) if table is None else int(table[user, entry])
        if block >= 0:
            blocks[block, :, row] = heads[: blocks.shape[1]]
    return (
        _blocks(blocks, cache.shape[3], cache.shape[2], cache.shape[1]) if any(geometry) else blocks
    )


def _paged_update(
    cache_tensor: Any,
    input_tensor: Any,
    update_idxs: list[int] | None = None,
    update_idxs_tensor: Any = None,
    page_table: Any = None,
    block_size: int | None = None,
    num_kv_heads: int | None = None,
    cache_position_modulo: int | None = None,
) -> Any:
    positions = update_idxs or update_idxs_tensor.flatten().tolist()
    tokens = [(u, positions[u], x) for u, x in enumerate(input_tensor[0]) if positions[u] >= 0]
    geometry = block_size, num_kv_heads
    return _written(cache_tensor, tokens, page_table, geometry, cache_position_modulo)


def _paged_update_both(
    cache_tensor1: Any,
    input_tensor1: Any,
    cache_tensor2: Any,
    input_tensor2: Any,
    update_idxs: list[int] | None = None,
    update_idxs_tensor: Any = None,
    page_table: Any = None,
) -> list[Any]:
    return [
        _paged_update(cache, tokens, update_idxs, update_idxs_tensor, page_table)
        for cache, tokens in [(cache_tensor1, input_tensor1), (cache_tensor2, input_tensor2)]
    ]


def _paged_fill(
    cache_tensor: Any,
    input_tensor: Any,
    page_table: Any,
    batch_idx_tensor: Any = None,
    batch_idx: int = 0,
    block_size: int | None = None,
    cache_position_modulo: int | None = None,
    valid_seq_len_tensor: Any = None,
) -> Any:
    users = [batch_idx] if batch_idx_tensor is None else batch_idx_tensor.flatten().tolist()
    length = None if valid_seq_len_tensor is None else int(valid_seq_len_tensor)
    tokens = [
        (user, position, heads)
        for user, prompt in zip(users, input_tensor, strict=False)
        for position, heads in enumerate(prompt.unbind(1)[:length])
    ]
    geometry = block_size, block_size and input_tensor.shape[1]
    return _written(cache_tensor, tokens, page_table, geometry, cache_position_modulo)


GOLDEN: dict[str, Function] = {
    "scaled_dot_product_attention": _prefill,
    "chunked_scaled_dot_product_attention": _chunked,
    "scaled_dot_product_attention_decode": _decode,
    "paged_scaled_dot_product_attention_decode": _paged_decode,
    "split_query_key_value_and_split_heads": _split,
    "nlp_create_qkv_heads": _create_heads,
    "nlp_create_qkv_heads_decode": _create_heads_decode,
    "concatenate_heads": _join,
    "nlp_concat_heads": lambda input_tensor: _join(input_tensor)[:, None],
    "nlp_concat_heads_decode": lambda input_tensor, num_heads: _with_rows(
        input_tensor[:, :, :num_heads].flatten(2)[None], 32
    ),
    "rotary_embedding": _rotate_padded,
    "rotary_embedding_hf": _rotate,
    "rotary_embedding_llama": _rotate,
    "rotary_embedding_llama_fused_qk": _rotate_both,
    "fill_cache": _fill,
    "fill_cache_for_user_": lambda cache, input, batch_index, update_idx=0: _fill(
        cache, input, batch_index, update_idx
    ),
    "update_cache": _update,
    "update_cache_for_token_": lambda cache, input, update_index, batch_offset=0: _update(
        cache, input, update_index, batch_offset
    ),
    "paged_update_cache": _paged_update,
    "paged_fused_update_cache": _paged_update_both,
    "paged_fill_cache": _paged_fill,
}
