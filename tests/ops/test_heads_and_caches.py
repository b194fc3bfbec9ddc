"""What surrounds attention: splitting and joining heads, rotary embeddings, and caches."""

import pytest
import torch

import tilewright
import ttnn
from operands import Maker, by_user, check, golden_of, indices, upload

transformer, experimental = ttnn.transformer, ttnn.experimental


@pytest.fixture
def make(device):
    return Maker(device, layout=ttnn.TILE_LAYOUT)


def sharded(tensor, grid, strategy=ttnn.ShardStrategy.BLOCK):
    config = ttnn.create_sharded_memory_config(tensor.padded_shape, grid, strategy)
    return ttnn.to_memory_config(tensor, config)


@pytest.mark.parametrize("dtype", [ttnn.float32, ttnn.bfloat8_b])
def test_split_and_join(make, dtype):
    """Whole numbers stay exact when a transposed block float regroups them."""

    def wide(heads):
        return make(2, 1, 70, heads * 64, dtype=dtype, low=-60, high=60, whole=True)

    q, _, _ = check(experimental.nlp_create_qkv_heads, wide(10), num_heads=6, num_kv_heads=2)
    check(experimental.nlp_concat_heads, q)
    check(experimental.nlp_create_qkv_heads, wide(2), wide(2), num_heads=2, num_kv_heads=1)
    check(experimental.nlp_create_qkv_heads, wide(3), num_heads=2, num_kv_heads=1, kv_tied=True)
    check(experimental.nlp_create_qkv_heads, wide(2), num_heads=2, num_kv_heads=0)


def test_block_shards_have_each_heads_columns_together(make):
    x = make(2, 64, 4 * 3 * 32)
    results = transformer.split_query_key_value_and_split_heads(
        sharded(x, ttnn.CoreGrid(y=2, x=2)),
        num_heads=4,
        memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG,
    )
    q, k, v = ttnn.to_torch(x).view(2, 64, 4, 3, 32).permute(3, 0, 2, 1, 4)
    for result, expected, shard in zip(
        results, (q, k.mT, v), ([128, 32], [64, 64], [128, 32]), strict=True
    ):
        assert torch.equal(ttnn.to_torch(result), expected)
        assert list(result.memory_config().shard_spec.shape) == shard
    joined = check(
        transformer.concatenate_heads, results[2], memory_config=ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG
    )
    assert list(joined.memory_config().shard_spec.shape) == [64, 64]


def test_the_experimental_split_has_each_cores_heads_together(make):
    x = make(2, 1, 64, 4 * 3 * 32)
    results = experimental.split_query_key_value_and_split_heads(
        sharded(x, ttnn.CoreGrid(y=2, x=2)), (2, 2), num_heads=4
    )
    q, k, v = ttnn.to_torch(x).view(2, 64, 2, 3, 2, 32).permute(3, 0, 2, 4, 1, 5).flatten(2, 3)
    assert all(map(torch.equal, map(ttnn.to_torch, results), (q, k.mT, v)))


@pytest.mark.parametrize("dtype, users, heads", [(ttnn.bfloat16, 19, 40), (ttnn.float32, 1, 9)])
def test_heads_of_a_decode_step(make, dtype, users, heads):
    x = make(1, 1, users, (heads + 2) * 32, dtype=dtype)
    split = {"num_heads": heads, "num_kv_heads": 1, "memory_config": ttnn.DRAM_MEMORY_CONFIG}
    q, k, _ = check(experimental.nlp_create_qkv_heads_decode, x, **split)
    assert k.memory_config() == by_user(k).memory_config()
    joined = check(experimental.nlp_concat_heads_decode, q, num_heads=heads - 1)
    assert joined.memory_config().memory_layout == ttnn.TensorMemoryLayout.WIDTH_SHARDED
    some = {"batch_offset": indices([users // 2], make.device), "slice_size": (users + 1) // 2}
    check(experimental.nlp_create_qkv_heads_decode, x, **split, **some)


def rotation(device):
    """Takes each pair of neighbours (a, b) to (-b, a)."""
    matrix = torch.kron(torch.eye(16), torch.tensor([[0.0, 1.0], [-1.0, 0.0]]))
    return upload(matrix[None, None], device, layout=ttnn.TILE_LAYOUT)


@pytest.mark.parametrize("size", [32, 320])
def test_rotary_embeddings(make, size):
    """Eight phases each round a sum of up to 6 to 8 bits."""

    def tables(*shape):
        return [make(*shape, size, low=-1, high=1) for _ in range(2)]

    def rotate(operation, *arguments, **keywords):
        check(operation, *arguments, **keywords, atol=2**-4)

    x, matrix = make(2, 40 if size == 32 else 3, 70, size), rotation(make.device)
    rotate(experimental.rotary_embedding, x, *tables(1, 1, 75))
    rotate(experimental.rotary_embedding, make(1, 2, 5, size), *tables(1, 1, 75), 51)
    rotate(experimental.rotary_embedding_hf, x, *tables(1, 1, 128))
    rotate(experimental.rotary_embedding_llama, x, *tables(1, x.shape[1], 70), matrix)
    q, k = by_user(make(1, 3, 9, size)), by_user(make(1, 3, 2, size))
    rows = [by_user(each) for each in tables(1, 6, 1)]
    rotate(experimental.rotary_embedding_hf, q, *rows, is_decode_mode=True)
    rotate(experimental.rotary_embedding_llama_fused_qk, q, k, *rows, matrix)


def test_a_rotation_is_a_product_of_complex_numbers(device):
    torch.manual_seed(0)
    x, angles = torch.randn(1, 2, 40, 64).bfloat16(), torch.rand(1, 1, 40, 32) * 6
    turned = torch.view_as_complex(x.float().unflatten(-1, (-1, 2))) * torch.exp(1j * angles)
    operands = x, *(each.repeat_interleave(2, -1) for each in (angles.cos(), angles.sin()))
    tensors = [upload(each, device, layout=ttnn.TILE_LAYOUT) for each in operands]
    result = ttnn.to_torch(experimental.rotary_embedding_llama(*tensors, rotation(device)))
    expected = torch.view_as_real(turned).flatten(-2)
    torch.testing.assert_close(result.float(), expected, rtol=0, atol=2**-4)


def write(operation, cache, *arguments, **keywords):
    expected = golden_of(operation, cache, *arguments, **keywords)
    assert not torch.equal(ttnn.to_torch(cache), expected)
    operation(cache, *arguments, **keywords)
    assert torch.equal(ttnn.to_torch(cache), expected)


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.bfloat8_b])
def test_caches_change_in_place_and_only_at_their_tokens(make, dtype):
    def whole(*shape, dtype=dtype):
        return make(*shape, dtype=dtype, low=-7, high=7, whole=True)

    cache, device = whole(3, 2, 96, 64), make.device
    write(ttnn.fill_cache, cache, whole(1, 2, 50, 64), 1, update_idx=32)
    write(ttnn.update_cache, cache, whole(1, 2, 32, 64), 81, batch_offset=15)

    def update(cache, users, **keywords):
        tokens = by_user(whole(1, users, 2, 64, dtype=ttnn.bfloat16))
        write(experimental.paged_update_cache, cache, tokens, **keywords)

    update(cache, 3, update_idxs=[95, -1, 16])
    update(whole(1, 2, 64, 64), 3, update_idxs=[3, 4, 40], share_cache=True)
    pages, table = whole(6, 2, 64, 64), indices([[4, 1, 0], [2, 5, 3]], device)
    positions = indices([130, 63], device)
    update(pages, 2, update_idxs_tensor=positions, page_table=table)
    update(pages, 2, update_idxs_tensor=positions, page_table=table, cache_position_modulo=128)
    fill = experimental.paged_fill_cache
    write(fill, pages, whole(1, 2, 150, 64), table, batch_idx=1)
    write(fill, pages, whole(2, 2, 70, 64), table, batch_idx_tensor=indices([1, 0], device))
    write(fill, pages, whole(1, 2, 230, 64), table, cache_position_modulo=128)
    write(fill, pages, whole(1, 1, 96, 128), table, block_size=64)


def test_a_position_outside_the_cache_is_an_error(device, make):
    cache, token = make(1, 1, 64, 32), by_user(make(1, 1, 1, 32))
    with pytest.raises(ValueError, match="'update_idxs' must be below 64"):
        experimental.paged_update_cache(cache, token, update_idxs=[64])
    with pytest.raises(tilewright.Error, match="positionsInCache"):
        experimental.paged_update_cache(cache, token, update_idxs_tensor=indices([64], device))
