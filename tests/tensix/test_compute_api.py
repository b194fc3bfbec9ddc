"""The FPU, the packer and the layout calls, in each generation's spelling, against NumPy."""

import numpy as np
import pytest
from engines import compute_on, tiles
from numpy.testing import assert_array_equal

import ttnn
from metalium import cb, compute, reader, run, tensor, writer

A, B = tiles(4, 1), tiles(4, 2)
ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply}


def whole_file(source, **options):
    return lambda tensors: ttnn.KernelDescriptor(
        kernel_source=source,
        source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
        core_ranges=ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(0, 0))]),
        config=ttnn.ComputeConfigDescriptor(),
        **options,
    )


@pytest.mark.usefixtures("older_metalium")
def test_the_oldest_generation_has_its_own_paths_entry_point_and_macros():
    source = """
        #include "compute_kernel_api.h"
        #include "compute_kernel_api/matmul.h"
        #include "compute_kernel_api/reduce.h"
        #include "compute_kernel_api/transpose_wh.h"
        #include "compute_kernel_api/eltwise_unary/negative.h"
        namespace NAMESPACE {
        void MAIN {
          cb_wait_front(0, 4); cb_wait_front(1, 1); cb_reserve_back(16, 3);
          acquire_dst(); mm_init(0, 0, 16);
          matmul_tiles(0, 0, 1, 2, 0, false); negative_tile_init(); negative_tile(0);
          pack_tile(0, 16); release_dst();
          transpose_wh_init(0, 16);
          acquire_dst(); transpose_wh_tile(0, 3, 0); pack_tile(0, 16); release_dst();
          reduce_init(0, 1, 16);
          acquire_dst(); reduce_tile(0, 1, 0, 0, 0); pack_tile(0, 16); release_dst();
          reduce_uninit();
          cb_push_back(16, 3);
        }
        }"""
    defines = [("REDUCE_OP", "PoolType::SUM"), ("REDUCE_DIM", "ReduceDim::REDUCE_COL")]
    got = compute_on([A, np.ones((1, 32, 32))], 3, whole_file(source, defines=defines))
    sums = np.zeros((32, 32))
    sums[0] = A[0].sum(0)
    assert_array_equal(got, [-(A[1] @ A[2]), A[3].T, sums])


@pytest.mark.parametrize(
    ("start", "init"),
    [("binary_op_init_common", "{}_tiles_init"), ("compute_kernel_hw_startup", "{}_init")],
)
@pytest.mark.usefixtures("older_metalium")
def test_binary_operations_overwrite_unless_asked_to_accumulate(start, init):
    body = f"{start}(0, 1, 16);"
    for op in ARITHMETIC:
        body += f"{init.format(op)}(0, 1); SECTION(2, {op}_block(0, 1, 1, 2, 0, 2));"
    for accumulate in ("false", "true"):
        body += f"""SECTION(1, copy_tile_init(0); copy_tile(0, 3, 0);
            {init.format("sub")}(0, 1, {accumulate}); sub_tiles(0, 1, 0, 1, 0));"""
    want = [f(A[1 + i], B[2 + i]) for f in ARITHMETIC.values() for i in range(2)]
    assert_array_equal(compute_on([A, B], 8, body), [*want, A[0] - B[1], A[3] + A[0] - B[1]])


@pytest.mark.parametrize(
    "spelling",
    [
        "binary_dest_reuse_tiles_init<ELW{OP}, {side}>(1); "
        "binary_dest_reuse_tiles<EltwiseBinaryType::ELW{OP}, {side}>(1, 2, 0)",
        "{op}_reuse_dest_init<{side}>(1); {op}_reuse_dest_tiles<{side}>(1, 2, 0)",
    ],
)
@pytest.mark.usefixtures("older_metalium")
def test_dst_can_be_either_operand(spelling):
    body, want = "compute_kernel_hw_startup(0, 1, 16);", []
    for op, f in ARITHMETIC.items():
        for side, result in (("A", f(A[1], B[2])), ("B", f(B[2], A[1]))):
            reuse = f"EltwiseBinaryReuseDestType::DEST_TO_SRC{side}"
            call = spelling.format(op=op, OP=op.upper(), side=reuse)
            body += f"SECTION(1, copy_init(0); copy_tile(0, 1, 0); {call});\n"
            want.append(result)
        if op == "add":  # An empty slot starts a sum.
            body += f"SECTION(1, {call});"
            want.append(B[2])
    assert_array_equal(compute_on([A, B], 7, body), want)


PARTS = {"rows": ("ROW", B[1, :1]), "cols": ("COL", B[1, :, :1]), "scalar": ("SCALAR", B[1, 0, 0])}


@pytest.mark.parametrize(
    "spelling",
    [
        "{older}(0, 1); SECTION(1, {op}_tiles_bcast_{part}(0, 1, 2, 1, 0));",
        "{op}_bcast_{part}_init(0, 1); SECTION(1, {op}_tiles_bcast<{type}>(0, 1, 2, 1, 0));",
        "init_bcast<ELW{OP}, {type}>(0, 1, 16); "
        "SECTION(1, any_tiles_bcast<ELW{OP}, {type}>(0, 1, 2, 1, 0));",
    ],
)
@pytest.mark.usefixtures("older_metalium")
def test_broadcasts(spelling):
    body, want = "binary_op_init_common(0, 1, 16);", []
    for part, (name, values) in PARTS.items():
        kind = f"BroadcastType::{name}"
        for op, f in ARITHMETIC.items():
            infix = "_tiles" if part == "scalar" and op != "add" else ""
            older = f"{op}{infix}_bcast_{part}_init_short"
            body += spelling.format(older=older, op=op, OP=op.upper(), part=part, type=kind)
            want.append(f(A[2], values))
        body += f"unary_bcast_init<{kind}>(1); SECTION(1, unary_bcast<{kind}>(1, 1, 0));"
        want.append(np.broadcast_to(values, (32, 32)))
    body += "add_bcast_rows_init(0, 1); SECTION(1, add_tiles_bcast_rows(0, 1, 2, 1, 0, 19));"
    assert_array_equal(compute_on([A, B], 13, body), [*want, A[2] + B[1, 19]])


@pytest.mark.usefixtures("older_metalium")
def test_a_block_matmul_reloads_partial_sums_across_formats():
    a, b = tiles(4, 1, 1), tiles(4, 2, 1)
    body = """
        mm_block_init(0, 1, 24, false, 2, 2, 2);
        acquire_dst(); matmul_block(0, 1, 0, 0, 0, false, 2, 2, 2);
        cb_reserve_back(24, 4); pack_tile_block(0, 24, 4); cb_push_back(24, 4); release_dst();
        cb_wait_front(24, 4);
        SECTION(4, copy_tile_to_dst_init_short_with_dt(1, 24);
                copy_block_matmul_partials(24, 0, 0, 4);
                mm_block_init_short_with_dt(0, 1, 24, true, 2, 2, 2);
                matmul_block(0, 1, 1, 2, 0, true, 2, 2, 2));"""
    got = compute_on([a, b], 4, body, [ttnn.bfloat16, ttnn.bfloat8_b, ttnn.float32])
    want = [a[2 * r] @ b[c] + a[2 * r + 1] @ b[2 + c].T for r in range(2) for c in range(2)]
    assert_array_equal(got, want)


def test_the_packer_accumulates_in_pages_that_went_round_unread():
    body = """
        init_sfpu(0, 24);
        for (int k = 0; k < 4; ++k) {
          if (k > 0) { cb_wait_front(24, 1); cb_pop_front(24, 1); }
          acquire_dst(); copy_tile(0, k, 0); cb_reserve_back(24, 1);
          PACK((llk_pack_reconfig_l1_acc(k > 0))); pack_tile(0, 24);
          cb_push_back(24, 1); release_dst();
        }
        pack_reconfig_l1_acc(0); cb_wait_front(24, 1); SECTION(1, copy_tile(24, 0, 0));
        cb_pop_front(24, 1);"""
    assert_array_equal(compute_on([A], 1, body)[0], A.sum(0))


@pytest.mark.parametrize(
    "change",
    [
        "reconfig_data_format(1, 0)",
        "reconfig_data_format(0, 1, 1, 0)",
        "reconfig_data_format<SrcOrder::Reverse>(0, 1)",
        "reconfig_data_format<true>(1, 0)",
        "reconfig_data_format_srca(0, 1); reconfig_data_format_srcb(1, 0)",
    ],
)
def test_each_form_of_reconfiguration(change):
    body = f"""compute_kernel_hw_startup(0, 1, 0); {change}; pack_reconfig_data_format(0, 16);
        sub_init(1, 0); SECTION(1, sub_tiles(1, 0, 0, 0, 0));"""
    got = compute_on([A, B], 1, body, [ttnn.bfloat16, ttnn.float32, ttnn.bfloat8_b])
    assert_array_equal(got[0], B[0] - A[0])


def test_a_copy_can_transpose_faces_or_within_them():
    body = "compute_kernel_hw_startup(0, 16);"
    for how in ("1, 0", "0, 1", "1, 1"):
        body += f"copy_init(0, {how}); SECTION(1, copy_tile(0, 0, 0));"
    faces = A[0].reshape(2, 16, 2, 16)
    want = [faces.swapaxes(0, 2), faces.swapaxes(1, 3), A[0].T]
    assert_array_equal(compute_on([A], 3, body), [x.reshape(32, 32) for x in want])


def test_32_bit_values_keep_their_bits_through_transpose_and_broadcast():
    x = np.random.default_rng(0).integers(-(2**31), 2**31, (1, 32, 32)).astype(np.int32)
    body = """compute_kernel_hw_startup(0, 16);
        SECTION(2, transpose_init(0); transpose_tile(0, 0, 0);
                unary_bcast_init<BroadcastType::COL>(0); unary_bcast<BroadcastType::COL>(0, 0, 1))
        """
    got = compute_on([x], 2, body, ttnn.int32, fp32_dest_acc_en=True)
    assert_array_equal(got, [x[0].T, np.repeat(x[0, :, :1], 32, 1)])


def test_all_three_processors_see_a_value_from_a_buffer():
    counts = np.zeros((2, 32, 32), np.uint32)
    counts[1, 0, :6] = [3, 0, 2, 1, 1, 3]
    body = """init_sfpu(0, 16);
        for (int i = 0; i < 6; ++i) {
          const auto address = get_tile_address(1, 1);
          const uint32_t count = i % 2 ? read_tile_value(1, 1, i) : ((uint32_t*)address)[i];
          for (uint32_t n = 0; n < count; ++n) SECTION(1, copy_tile(0, n, 0));
        }"""
    got = compute_on([A, counts], 10, body, [ttnn.bfloat16, ttnn.uint32, ttnn.bfloat16])
    assert_array_equal(got, [A[n] for count in counts[1, 0, :6] for n in range(count)])


def change_layout(device, values, dtype, body, *, tilizes, page_per_row):
    """Sends `values`, 64 x 192, through the kernel in two bands of 32 rows."""
    layouts = [ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT][:: 1 if tilizes else -1]
    tensors = [
        tensor(device, x, layout, dtype=dtype)
        for x, layout in zip([values, 0 * values], layouts, strict=True)
    ]
    row, tile = ttnn.tile_size(dtype) * 6 // 32, ttnn.tile_size(dtype)
    moves = [(32, row), (6, tile)][:: 1 if tilizes else -1]
    sizes = [size if page_per_row else tile for _, size in moves]
    pages = [6 * tile // size for size in sizes]
    loop = "for (int band = 0; band < 2; ++band)"
    (reads, read_bytes), (writes, write_bytes) = moves
    return run(
        tensors,
        reader(f"""{loop} {{ cb_reserve_back(0, {pages[0]});
            for (int i = 0; i < {reads}; ++i)
              noc_async_read_page(band * {reads} + i, t0, get_write_ptr(0) + i * {read_bytes});
            noc_async_read_barrier(); cb_push_back(0, {pages[0]}); }}"""),
        compute(
            f"""compute_kernel_hw_startup(0, 16);
            {loop} {{ cb_wait_front(0, {pages[0]}); cb_reserve_back(16, {pages[1]}); {body}
              cb_pop_front(0, {pages[0]}); cb_push_back(16, {pages[1]}); }}""",
            config=ttnn.ComputeConfigDescriptor(fp32_dest_acc_en=dtype == ttnn.int32),
            includes=[f"api/compute/{name}.h" for name in ("tilize", "untilize", "pack_untilize")],
        ),
        writer(f"""{loop} {{ cb_wait_front(16, {pages[1]});
            for (int i = 0; i < {writes}; ++i)
              noc_async_write_page(band * {writes} + i, t1, get_read_ptr(16) + i * {write_bytes});
            noc_async_write_barrier(); cb_pop_front(16, {pages[1]}); }}"""),
        cbs=[
            cb(index, count, dtype=dtype, page_size=size)
            for index, count, size in zip((0, 16), pages, sizes, strict=True)
        ],
    )


@pytest.mark.parametrize(("dtype", "page_per_row"), [(ttnn.bfloat16, False), (ttnn.int32, True)])
@pytest.mark.parametrize(
    "body",
    [
        "tilize_init(0, 6, 16); tilize_block(0, 6, 16); tilize_uninit(0, 16);",
        "fast_tilize_init(0, 6, 16); fast_tilize_block(0, 6, 16); fast_tilize_uninit(0, 16, 6);",
        "untilize_init(0); untilize_block<2>(0, 6, 16); untilize_uninit(0);",
        """copy_init(0); pack_untilize_dest_init<3, 6>(16);
        for (int b = 0; b < 2; ++b) {
          acquire_dst(); copy_block(0, 3 * b, 0, 3);
          if (b == 0) pack_untilize_dest<3, 6>(16); else pack_untilize_dest<3, 6>(16, 1, b, 16, 4);
          release_dst();
        }
        pack_untilize_uninit(16);""",
    ],
    ids=["tilize", "fast_tilize", "untilize", "pack_untilize_dest"],
)
def test_layouts(device, body, dtype, page_per_row):
    values = np.random.default_rng(0).integers(-200, 200, (64, 192)).astype(np.int32)
    tilizes = "untilize" not in body
    got = change_layout(device, values, dtype, body, tilizes=tilizes, page_per_row=page_per_row)
    assert_array_equal(got.astype(np.int32), values)


def test_pack_untilize_block_reads_from_the_front():
    body = """compute_kernel_hw_startup(0, 16); pack_untilize_init<2, 4>(0, 16);
        cb_reserve_back(16, 4);
        for (int b = 0; b < 2; ++b) { pack_untilize_block<2, 4>(0, 1, 16, b); cb_pop_front(0, 2); }
        cb_push_back(16, 4); pack_untilize_uninit(16);"""
    # The rows come back as if they were tiles, that is, face by face.
    stored = compute_on([A], 4, body).reshape(4, 2, 16, 2, 16).swapaxes(2, 3)
    assert_array_equal(stored.reshape(32, 128), np.hstack(A))
