"""Each rule of the compute engines has a kernel that breaks it, and a corrected twin.

A case is one text: `«wrong|right»` marks where the twins differ, and `// here` the line at fault.
Inputs A and B are in buffers 0 and 1. Warnings are errors in these tests, so the twins are clean.
"""

import re

import numpy as np
import pytest
from engines import compute_on, tiles
from numpy.testing import assert_array_equal

import tilewright
import ttnn
from metalium import faults

A, B = tiles(2, 1, 2), tiles(2, 2, 2)
ONES = np.ones((2, 32, 32))
START = "compute_kernel_hw_startup(0, 1, 16);\n"
COPY = START + "copy_init(0); cb_reserve_back(16, 1);\n"
FINISH = "\ntile_regs_wait(); pack_tile(0, 16); tile_regs_release(); cb_push_back(16, 1);"
SUM = "<PoolType::SUM, ReduceDim::REDUCE_ROW>"
SUMS = A[0].sum(1, keepdims=True) * (np.arange(32) == 0)
MIXED = {"dtype": [ttnn.bfloat16, ttnn.float32, ttnn.bfloat16]}


def twin(text, side):
    return re.sub("«(.*?)\\|(.*?)»", lambda found: found[side], text, flags=re.DOTALL)


def launch(text, side, want, inputs=(A, B), **options):
    got = compute_on(list(inputs), len(want), twin(text, side), **options)
    assert_array_equal(got, want)


def case(name, pattern, text, want, **options):
    return pytest.param(pattern, text, want, options, id=name)


FAULTS = [
    case(
        "K1-no start-up",
        "have not been started",
        "«|" + START + "»copy_init(0); // here\nSECTION(1, copy_tile(0, 0, 0))",
        [A[0]],
    ),
    case(
        "K2-another FPU init",
        "is subtract, but the latest init was for add",
        START + "«add|sub»_init(0, 1);\nSECTION(1, sub_tiles(0, 1, 0, 0, 0)) // here",
        [A[0] - B[0]],
    ),
    case(
        "K2-another SFPU init",
        r"needs abs_tile_init\(\), but the latest SFPU init is square_tile_init",
        START + "abs_tile_init(); «square_tile_init();|» copy_init(0);\n"
        "SECTION(1, copy_tile(0, 0, 0); abs_tile(0)) // here",
        [abs(A[0])],
    ),
    case(
        "K3-operand format",
        "holds float32, but the unpacker is set up for bfloat16",
        START + "«|reconfig_data_format_srca(1);» copy_init(1);\n"
        "SECTION(1, copy_tile(1, 0, 0)) // here",
        [B[0]],
        **MIXED,
    ),
    case(
        "K3-the wrong old buffer",
        "holds float32, but the unpacker is set up for bfloat16",
        START + "copy_tile_to_dst_init_short_with_dt(«1|0», 1);\n"
        "SECTION(1, copy_tile(1, 0, 0)) // here",
        [B[0]],
        **MIXED,
    ),
    case(
        "K3-output format",
        "holds bfloat16, but the packer is set up for float32",
        "init_sfpu(0, 1); «|pack_reconfig_data_format(16);»\n"
        "SECTION(1, copy_tile(0, 0, 0)) // here",
        [A[0]],
        **MIXED,
    ),
    case(
        "K3-matmul order",
        "(?s)the unpacker is set up for.*SrcOrder::Reverse",
        "compute_kernel_hw_startup«|<SrcOrder::Reverse>»(0, 1, 16); matmul_init(0, 1);\n"
        "SECTION(1, matmul_tiles(0, 1, 0, 0, 0)) // here",
        [A[0] @ B[0]],
        **MIXED,
    ),
    case(
        "K4-write after commit",
        "DST is written outside",
        COPY + "tile_regs_acquire(); «tile_regs_commit();|»\n"
        "copy_tile(0, 0, 0); // here\n«|tile_regs_commit();»" + FINISH,
        [A[0]],
    ),
    case(
        "K4-pack before wait",
        "packed outside",
        COPY + "tile_regs_acquire(); copy_tile(0, 0, 0); tile_regs_commit(); «|tile_regs_wait();»\n"
        "pack_tile(0, 16); // here\n«tile_regs_wait();|» tile_regs_release(); cb_push_back(16, 1);",
        [A[0]],
    ),
    case(
        "K4-pack after release",
        "packed outside",
        COPY + "acquire_dst(); copy_tile(0, 0, 0); «release_dst();|»\n"
        "pack_tile(0, 16); // here\n«|release_dst();» cb_push_back(16, 1);",
        [A[0]],
    ),
    case(
        "K5-acquire twice",
        "called again before tile_regs_commit",
        COPY + "«tile_regs_acquire();|»\ntile_regs_acquire(); // here\n"
        "copy_tile(0, 0, 0); tile_regs_commit();" + FINISH,
        [A[0]],
    ),
    case(
        "K5-no commit",
        "ends between tile_regs_acquire",
        COPY + "tile_regs_acquire(); // here\ncopy_tile(0, 0, 0); «|tile_regs_commit();»" + FINISH,
        [A[0]],
    ),
    case(
        "K5-no release",
        "ends between tile_regs_wait",
        COPY + "tile_regs_acquire(); copy_tile(0, 0, 0); tile_regs_commit();\n"
        "tile_regs_wait(); // here\npack_tile(0, 16); «|tile_regs_release();» cb_push_back(16, 1);",
        [A[0]],
    ),
    case(
        "K5-no wait",
        "committed but never released",
        COPY + "SECTION(1, copy_tile(0, 0, 0)) tile_regs_acquire();\n"
        "tile_regs_commit(); // here\n«|tile_regs_wait(); tile_regs_release();»",
        [A[0]],
    ),
    case(
        "K6-a slot past the section spoils a later product",
        "slot 8 is outside DST, which holds 8 tiles with fp32_dest_acc_en off and dst_full_sync_en",
        COPY + "acquire_dst();\ncopy_tile(0, 1, «8|7»); // here\nrelease_dst();\n"
        "mul_init(0, 1); SECTION(1, mul_tiles(0, 1, 0, 0, 0))",
        [A[0] * B[0]],
    ),
    case(
        "K6-a 32-bit section",
        "slot 4 is outside DST, which holds 4 tiles with fp32_dest_acc_en on",
        COPY + "SECTION(1, copy_block(0, 0, «3|2», 2); copy_tile(0, 0, 0)) // here",
        [A[0]],
        fp32_dest_acc_en=True,
    ),
    case(
        "K7-an unwritten slot",
        "slot 1 of DST is read, but nothing has been written",
        COPY + "add_binary_tile_init(); tile_regs_acquire(); copy_block(0, 0, 0, «1|2»);\n"
        "add_binary_tile(0, 1, 0); // here\ntile_regs_commit();" + FINISH,
        [A[0] + A[1]],
    ),
    case(
        "K8-no reduce_uninit",
        "still set up for a reduction",
        START + f"reduce_init{SUM}(0, 1, 16); SECTION(1, reduce_tile{SUM}(0, 1, 0, 0, 0))\n"
        "«|reduce_uninit();» copy_init(0);\nSECTION(1, copy_tile(0, 1, 0)) // here",
        [SUMS, A[1]],
        inputs=(A, ONES),
    ),
    *(
        case(
            f"K8-no {name}_uninit",
            pattern,
            START + f"{init}; «|{name}_uninit({buffers});» copy_init(0);\n"
            "SECTION(1, copy_tile(0, 0, 0)) // here",
            [A[0]],
        )
        for name, init, buffers, pattern in [
            ("tilize", "tilize_init(0, 1, 16)", "0, 16", "still set up to tilize"),
            ("untilize", "untilize_init(0)", "0", "still set up to untilize"),
            ("pack_untilize", "pack_untilize_init<2>(0, 16)", "16", "rows of 2 tiles"),
        ]
    ),
    case(
        "K9-on for the first pack",
        "adds to tile 0 of .*, which nothing has written",
        COPY + "for (int k = 0; k < 2; ++k) { pack_reconfig_l1_acc(«1|k»);\n"
        "acquire_dst(); copy_tile(0, k, 0);\npack_tile<true>(0, 16, 0); // here\nrelease_dst(); }\n"
        "pack_reconfig_l1_acc(0); cb_push_back(16, 1);",
        [A[0] + A[1]],
    ),
    case(
        "K9-on for the next result",
        "still holds an earlier result",
        COPY + "SECTION(1, copy_tile(0, 0, 0)) «pack_reconfig_l1_acc(1);|»\n"
        "SECTION(1, copy_tile(0, 1, 0)) // here\npack_reconfig_l1_acc(0);",
        [A[0], A[1]],
        pages=1,
    ),
    case(
        "K9-on at the end",
        "ends with L1 accumulation on",
        COPY + "SECTION(1, copy_tile(0, 0, 0))\npack_reconfig_l1_acc(1); // here\n"
        "«|pack_reconfig_l1_acc(0);»",
        [A[0]],
    ),
    case(
        "K10-an ignored index",
        "ignores its index 1, and packs tile 0",
        COPY + "cb_reserve_back(16, 2); acquire_dst(); copy_block(0, 0, 0, 2);\n"
        "pack_tile«|<true>»(0, 16, 1); // here\n"
        "pack_tile«|<true>»(1, 16, 0); release_dst(); cb_push_back(16, 2);",
        [A[1], A[0]],
    ),
    case(
        "K10-more packs than pages",
        "tile 1 of .* is packed, but the kernel has reserved 1 tile",
        COPY + "cb_reserve_back(16, «1|2»); acquire_dst(); copy_block(0, 0, 0, 2);\n"
        "pack_tile_block(0, 16, 2); // here\nrelease_dst(); cb_push_back(16, 2);",
        [A[0], A[1]],
    ),
]


@pytest.mark.parametrize(("pattern", "text", "want", "options"), FAULTS)
@pytest.mark.usefixtures("older_metalium")
def test_fault(pattern, text, want, options):
    with faults(pattern):
        launch(text, 1, want, **options)
    launch(text, 2, want, **options)


def warns_here(pattern):
    return pytest.warns(UserWarning, match=f"{pattern}.*\n.*// here")


# With what the wrong twin computes, and then the right one.
WARNINGS = [
    case(
        "K1-start-up again",
        "start-up is repeated",
        COPY + "SECTION(1, copy_tile(0, 0, 0))\n"
        "«compute_kernel_hw_startup|unary_op_init_common»(0, 16); // here\n"
        "copy_init(0); SECTION(1, copy_tile(0, 1, 0))",
        (A, A),
    ),
    case(
        "K1-a full init inside a section",
        "while DST holds results",
        COPY + "tile_regs_acquire(); copy_tile(0, 1, 0);\n"
        "«mm_init(0, 1, 16)|mm_init_short(0, 1)»; // here\n"
        "matmul_tiles(0, 1, 0, 0, 0); tile_regs_commit();" + FINISH,
        ([A[1] + A[0] @ B[0]],) * 2,
    ),
    case(
        "K5-a release_dst too many",
        "while DST is not held",
        COPY + "for (int i = 0; i < 2; ++i) { SECTION(1, copy_tile(0, i, 0))\n"
        "«release_dst();|» // here\n}",
        (A, A),
    ),
    case(
        "K7-a multiply adds to a used slot",
        "combined with what slot 0 of DST still holds",
        COPY + "tile_regs_acquire(); add_init(0, 1); add_tiles(0, 1, 0, 0, «0|1»);\n"
        "mul_init(0, 1);\nmul_tiles(0, 1, 1, 1, 0); // here\ntile_regs_commit();" + FINISH,
        ([A[0] + B[0] + A[1] * B[1]], [A[1] * B[1]]),
    ),
    case(
        "K7-a matmul adds to a spent temporary",
        "combined with what slot 1 of DST still holds",
        COPY + "tile_regs_acquire(); copy_block(0, 0, 0, 2);\n"
        "add_binary_tile_init(); add_binary_tile(0, 1, 0); matmul_init(0, 1);\n"
        "matmul_tiles(0, 1, 0, 0, «1|2»); // here\n"
        "add_binary_tile(0, «1|2», 0); tile_regs_commit();" + FINISH,
        ([A[0] + 2 * A[1] + A[0] @ B[0]], [A[0] + A[1] + A[0] @ B[0]]),
    ),
    case(
        "K8-a reduction to the end",
        "ends with the packer set up for a reduction",
        START + f"reduce_init{SUM}(0, 1, 16); // here\n"
        f"SECTION(1, reduce_tile{SUM}(0, 1, 0, 0, 0)) «|reduce_uninit();»",
        ([SUMS], [SUMS]),
        inputs=(A, ONES),
    ),
    case(
        "K9-on for an intermediate that has been used",
        "has already been used",
        COPY + "for (int k = 0; k < 2; ++k) { acquire_dst(); copy_tile(0, k, 0);\n"
        "cb_reserve_back(24, 1); pack_reconfig_l1_acc(«k|0»);\npack_tile(0, 24); // here\n"
        "pack_reconfig_l1_acc(0); cb_push_back(24, 1); release_dst();\n"
        "cb_wait_front(24, 1); SECTION(1, copy_tile(24, 0, 0)) cb_pop_front(24, 1); }",
        (A.cumsum(0), A),
        pages=1,
    ),
    case(
        "K10-an index beyond the reservation",
        "ignores its index 5",
        COPY + "acquire_dst(); copy_tile(0, 0, 0);\npack_tile(0, 16«, 5|»); // here\n"
        "release_dst(); cb_push_back(16, 1);",
        ([A[0]], [A[0]]),
    ),
]


@pytest.mark.parametrize(("pattern", "text", "want", "options"), WARNINGS)
@pytest.mark.usefixtures("older_metalium")
def test_warning(pattern, text, want, options):
    with warns_here(pattern):
        launch(text, 1, want[0], **options)
    launch(text, 2, want[1], **options)


def test_sums_that_are_meant_draw_no_warning():
    text = """SECTION(3, mul_init(0, 1); mul_tiles(0, 1, 0, 0, 0); mul_tiles(0, 1, 1, 1, 0);
        copy_init(0); copy_tile(0, 0, 1); mul_init(0, 1, true); mul_tiles(0, 1, 1, 1, 1);
        fill_tile_init(); fill_tile(2, 3); mul_init(0, 1); mul_tiles(0, 1, 1, 1, 2))"""
    launch(START + text, 2, [(A * B).sum(0), A[0] + A[1] * B[1], 3 + A[1] * B[1]])


ONE_COPY = "init_sfpu(0, 16);\nSECTION(1, copy_tile(0, 0, 0)) // here"


def test_k11_32_bit_integers_need_a_32_bit_dst():
    x = (A * 2**20 + 1).astype(np.int32)
    with faults("32-bit integers, which do not fit a 16-bit DST"):
        compute_on([x], 1, ONE_COPY, ttnn.int32)
    assert_array_equal(compute_on([x], 1, ONE_COPY, ttnn.int32, fp32_dest_acc_en=True), x[:1])


def test_k11_float32_loses_bits_in_srca():
    x = ONES * (1 + 2**-10 + 2**-20)
    with warns_here("passes through SrcA"):
        got = compute_on([x], 1, ONE_COPY, ttnn.float32, fp32_dest_acc_en=True)
    assert_array_equal(got, ONES[:1] * (1 + 2**-10))
    got = compute_on([x], 1, ONE_COPY, ttnn.float32, fp32_dest_acc_en=True, direct=[0])
    assert_array_equal(got, x[:1])


def test_integers_are_not_taken_for_floats_in_silence():
    x, wide = A.astype(np.int32), {"fp32_dest_acc_en": True}
    with warns_here("holds integers, whose bits are packed"):
        compute_on([x], 1, ONE_COPY, [ttnn.int32, ttnn.float32], **wide)
    body = "init_sfpu(0, 24); acquire_dst(); copy_tile(0, 0, 0); square_tile_init();\n"
    body += "square_tile(0); // here\nrelease_dst(); SECTION(1, copy_tile(0, 0, 0))"
    with warns_here("reads the integers in slot 0 of DST as floats"):
        compute_on([x], 1, body, ttnn.int32, **wide)


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        ("pack_untilize_dest_init<1>(16, 8, 2)", "tiles of 2 faces with 8 rows each"),
        ("copy_dest_values(0, 1)", "releases disagree on the order"),
        ("tilize_init(0, 9, 16); tilize_block(0, 9, 16)", "32 rows of 9 tiles do not fit"),
        ("add_bcast_rows_init(0, 1); add_tiles_bcast_rows(0, 1, 0, 0, 0, 32)", "no row 32"),
        ("recip_tile_init(); recip_tile(0, 6)", "vector mode 6 is not supported"),
    ],
)
def test_what_cannot_be_simulated_is_named(call, pattern):
    acquire, commit = ("", "") if "tilize_block" in call else ("acquire_dst();", "release_dst();")
    with faults(pattern):
        compute_on([A, B], 1, f"{START}{acquire}\n{call}; // here\n{commit}")


@pytest.mark.parametrize(
    ("types", "work", "wide", "phrase"),
    [
        ("uint8 bfloat16", "add_init(0, 1); add_tiles(0, 1, 0, 0, 0)", True, "cannot combine"),
        ("uint8 uint8", "add_init(0, 1); add_tiles(0, 1, 0, 0, 0)", False, "fit a 16-bit DST"),
        (
            "uint8 uint8",
            "reduce_init<PoolType::SUM, ReduceDim::REDUCE_COL>(0, 1, 16);"
            "reduce_tile<PoolType::SUM, ReduceDim::REDUCE_COL>(0, 1, 0, 0, 0)",
            True,
            "reductions of uint8",
        ),
        (
            "float32 float32",
            "pack_relu_config(ReluConfig::max_threshold(0xBF80))",
            True,
            "negative",
        ),
        ("int32 int32", "pack_relu_config(ReluConfig::max_threshold(1))", True, "this ReLU"),
    ],
)
def test_what_the_engines_cannot_do_with_bytes_and_relu(types, work, wide, phrase):
    first, second = (getattr(ttnn, name) for name in types.split())
    body = f"compute_kernel_hw_startup(0, 1, 16); SECTION(1, {work});"
    with pytest.raises(tilewright.Error, match=phrase):
        compute_on([abs(tiles(1))] * 2, 1, body, [first, second, first], fp32_dest_acc_en=wide)
