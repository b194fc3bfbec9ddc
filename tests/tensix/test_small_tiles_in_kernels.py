"""Hand-written kernels on small tiles: what they compute, what that costs, and what is refused.

tests/outside/tile_operations.py compares their bits with ttsim's.
"""

import numpy as np
import pytest
from engines import compute_on
from small_tiles import SIZES, name_of

import tilewright
import ttnn
from metalium import cb, faults, reader, run, tensor

START = "compute_kernel_hw_startup(0, 0, 16);"
COPY = "copy_init(0); SECTION(1, copy_tile(0, 0, 0));"


def stack(tile, count=1, seed=0):
    return np.random.default_rng(seed).integers(-4, 5, (count, *tile)).astype(float)


def test_a_kernel_knows_each_buffers_tiles(device):
    body = """auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(20));
        for (uint16_t cb = 0; cb < 12; ++cb) {
          const DataflowBuffer buffer(cb);
          for (const uint32_t word : {uint32_t(get_tile_size(cb)), get_tile_hw(cb),
                                      get_tile_num_faces(cb), buffer.get_tile_r_dim()})
            *words++ = word;
        }
        noc_async_write(get_write_ptr(20), t0.get_noc_addr(0), 192); noc_async_write_barrier();"""
    buffers = [cb(i, dtype=ttnn.bfloat8_b, tile=tile) for i, tile in enumerate(SIZES)]
    kernel = reader(body, includes=["api/dataflow/dataflow_buffer.h", "initializer_list"])
    got = run([tensor(device, np.zeros((1, 48), np.uint32))], kernel, cbs=[*buffers, cb(20)])
    # As Metalium's Tile has them.
    sizes = [1088, 544, 272, 144, 80, 48, 544, 272, 144, 80, 48, 32]
    faces = [4, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1]
    want = [[sizes[i], h * w, faces[i], h] for i, (h, w) in enumerate(SIZES)]
    assert got.reshape(12, 4).tolist() == want


@pytest.mark.parametrize("numerics", ["chip", "fast", "exact"])
@pytest.mark.parametrize("tile", [(2, 32), (32, 16), (4, 16)], ids=name_of)
def test_a_reduction_takes_nothing_from_outside_its_tile(monkeypatch, tile, numerics):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
    x = -1 - np.abs(stack(tile)) // 4  # Zeros from outside would win a maximum.
    kinds = [(pool, dim) for pool in ("SUM", "MAX") for dim in ("ROW", "COL", "SCALAR")]
    body = "compute_kernel_hw_startup(0, 1, 16);" + "".join(
        f"""reduce_init<PoolType::{pool}, ReduceDim::REDUCE_{dim}>(0, 1, 16);
        SECTION(1, reduce_tile<PoolType::{pool}, ReduceDim::REDUCE_{dim}>(0, 1, 0, 0, 0));
        reduce_uninit(0);"""
        for pool, dim in kinds
    )
    got = compute_on([x, np.ones_like(x)], 6, body, ttnn.float32, tile=tile, fp32_dest_acc_en=True)
    for result, (pool, dim) in zip(got, kinds, strict=True):
        line = getattr(x[0], pool.lower())(axis={"ROW": 1, "COL": 0}.get(dim), keepdims=True)
        want = np.zeros(tile)
        want[: line.shape[0], : line.shape[1]] = line
        np.testing.assert_array_equal(result, want, f"{pool} {dim}")


def test_block_floats_keep_an_exponent_for_each_row_of_a_face():
    x = stack((8, 32)) * 2.0 ** np.arange(16).reshape(8, 2).repeat(16, axis=1)
    np.testing.assert_array_equal(compute_on([x], 1, START + COPY, ttnn.bfloat8_b, tile=(8, 32)), x)


def test_one_row_is_broadcast_over_a_full_tile():
    x, row = stack((32, 32)), stack((1, 32), seed=1)
    body = """compute_kernel_hw_startup(0, 1, 16); add_bcast_rows_init(0, 1);
        SECTION(1, add_tiles_bcast_rows(0, 1, 0, 0, 0));"""
    np.testing.assert_array_equal(compute_on([x, row], 1, body), x + row)


def cycles_of(body, operands, tile, **options):
    """Of one more of the 64 rounds, so that start and end cancel."""
    counts = []
    for rounds in (64, 128):
        loop = f"for (int i = 0; i < {rounds}; ++i) {{ {body[1]} }}"
        compute_on([stack(each) for each in operands], 1, body[0] % loop, tile=tile, **options)
        counts.append(tilewright.last_run().cycles)
    return (counts[1] - counts[0]) / 64


def test_a_matmul_takes_a_time_that_follows_its_rows():
    body = (
        "compute_kernel_hw_startup(1, 0, 16); matmul_init(0, 1); SECTION(1, %s);",
        "matmul_tiles(0, 1, 0, 0, 0);",
    )
    full, half, quarter, row = (
        cycles_of(body, [(height, 32), (32, 32)], (height, 32)) for height in (32, 16, 8, 1)
    )
    # At HiFi4 the FPU is the limit, until the unpacking of the full right operand becomes it.
    assert full > 1.5 * half
    assert half >= quarter >= row > full / 4


def test_a_copy_takes_a_time_that_follows_its_bytes():
    body = (START + "copy_init(0); SECTION(1, %s);", "copy_tile(0, 0, 0);")
    full, half, row = (cycles_of(body, [tile], tile) for tile in ((32, 32), (16, 32), (1, 32)))
    assert full > half > row


def test_the_unpacker_keeps_its_size_of_tile():
    inputs = [stack((32, 32)), stack((8, 32))]
    body = """compute_kernel_hw_startup(0, 0, 16); %s
        SECTION(1, copy_tile(1, 0, 0)); // here"""
    with faults(r"tiles of 8 x 32, but SrcA is set up for 32 x 32.*\[format\]"):
        compute_on(inputs, 1, body % "reconfig_data_format_srca(1); copy_init(1);", tile=(8, 32))
    with faults(r"tiles of 8 x 32, but the latest init was for 32 x 32.*\[init-arguments\]"):
        compute_on(inputs, 1, body % "reconfig_full_operand_srca(1); copy_init(0);", tile=(8, 32))
    got = compute_on(
        inputs, 1, body % "reconfig_data_format_srca(0, 1); copy_init(1);", tile=(8, 32)
    )
    np.testing.assert_array_equal(got, inputs[1])


def test_the_packer_keeps_its_size_of_tile():
    x = stack((32, 32))
    body = """compute_kernel_hw_startup(0, 0, 0); copy_init(0); pack_reconfig_data_format%s(16);
        SECTION(1, copy_tile(0, 0, 0)); // here"""
    with faults("tiles of 4 x 32, but the packer is set up for 32 x 32"):
        compute_on([x], 1, body % "", tile=(4, 32))
    np.testing.assert_array_equal(compute_on([x], 1, body % "<true>", tile=(4, 32)), x[:, :4])


def test_what_a_small_tile_leaves_of_its_slot_is_unwritten():
    with pytest.raises(tilewright.Error, match=r"\[unwritten\]"):
        compute_on([stack((8, 32))], 1, START + COPY)


@pytest.mark.parametrize(
    ("operands", "tile", "work", "message"),
    [
        ([(8, 32)], (8, 32), "transpose_init(0); transpose_tile(0, 0, 0)", "transposes only"),
        (
            [(32, 16)],
            (32, 16),
            "unary_bcast_init<BroadcastType::COL>(0); unary_bcast<BroadcastType::COL>(0, 0, 0)",
            "cannot broadcast a row or a column over a tile of 32 x 16",
        ),
        ([(32, 32)], (32, 16), "copy_init(0); copy_tile(0, 0, 0)", "whose faces lie otherwise"),
        (
            [(16, 16), (16, 16)],
            (16, 16),
            "matmul_init(0, 1); matmul_tiles(0, 1, 0, 0, 0)",
            "cannot multiply tiles of 16 x 16 by tiles of 16 x 16",
        ),
        (
            [(32, 32), (16, 32)],
            (32, 32),
            "add_init(0, 1); add_tiles(0, 1, 0, 0, 0)",
            "are 16 x 32, and do not match those of 'c_0'",
        ),
    ],
)
def test_what_the_chip_gets_wrong_is_refused(operands, tile, work, message):
    with faults(message):
        compute_on([*map(stack, operands)], 1, f"{START} SECTION(1, {work}); // here", tile=tile)


def test_block_floats_are_not_packed_to_16_rows():
    with faults("misplaces the exponents of bfloat8_b in tiles of 16 x 32"):
        compute_on([stack((16, 32))], 1, f"{START}{COPY} // here", ttnn.bfloat8_b, tile=(16, 32))
