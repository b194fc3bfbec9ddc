"""Data that means nothing is reported when it reaches a result, and only then."""

import contextlib
import re

import numpy as np
import pytest
from engines import compute_on, tiles
from numpy.testing import assert_allclose, assert_array_equal

import tilewright
import ttl
import ttnn
from harness import data, download, evaluate, fails_at, integers, run_kernel, upload
from metalium import cb, faults, reader, run, tensor, writer

X = integers((1, 1), bound=9)
ONE = {"shape": (1, 1)}


def warns(check, pattern=""):
    return pytest.warns(tilewright.CheckWarning, match=rf"(?s){pattern}.*\[{check}\]")


def lines_named(text):
    """The source lines that a diagnostic shows."""
    return re.findall(r"^ +\d+ \| +(.*)$", str(text), re.MULTILINE)


def apply(function, inputs, shape, device, block=(1, 1), output=None):
    """`function` of one whole block of each input, into a tensor of that shape."""

    @ttl.operation(grid=(1, 1))
    def operation(sources, out):
        blocks = []
        for source in sources:
            extents = tuple(n // 32 for n in source.padded_shape)
            feed = ttl.make_dataflow_buffer_like(source, extents)
            with feed.reserve() as filling:
                ttl.copy(source[:, :], filling).wait()
            blocks.append(feed.wait())
        drain = ttl.make_dataflow_buffer_like(out, block)
        drain.reserve().store(function(*blocks))
        ttl.copy(drain.wait(), out[:, :]).wait()

    given = [x if isinstance(x, ttnn.Tensor) else upload(x, device, ttnn.float32) for x in inputs]
    out = (
        ttnn.zeros(shape, ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device)
        if output is None
        else output
    )
    operation(given, out)
    return download(out)


@pytest.mark.parametrize("skipped", [0, 2, 3])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_block_that_one_turn_does_not_store(skipped, depth):
    def body(feed, out):
        for turn in range(4):
            with feed.wait() as x, out.reserve() as y:  # pushed
                if turn != skipped:
                    y.store(x)

    with fails_at("pushed", "'drain' is pushed although nothing", f"page {skipped} of 'output'"):
        run_kernel(body, [[X] * 4], (1, 1), results=4, depth=depth)


def test_an_earlier_launch_leaves_nothing_that_counts(device):
    def launch(fills):
        load = "noc_async_read_page(0, t0, get_write_ptr(0)); noc_async_read_barrier();"
        kernels = (
            reader(f"cb_reserve_back(0, 1); {load * fills}\ncb_push_back(0, 1); // here"),
            writer("""cb_wait_front(0, 1);
                noc_async_write_page(0, t1, get_read_ptr(0)); // used
                noc_async_write_barrier(); cb_pop_front(0, 1);"""),
        )
        return run(pages, *kernels, cbs=[cb(0, page_size=64)])

    pages = [tensor(device, np.full((1, 16), n, np.uint32)) for n in (5, 0)]
    assert launch(fills=True)[0, 0] == 5
    with faults("nothing has written it", notes=["// used"]):
        launch(fills=False)


def test_a_block_that_is_only_a_signal_needs_no_contents():
    @ttl.operation(grid=(1, 1))
    def operation(a):
        token = ttl.make_dataflow_buffer_like(a, (1, 1))

        @ttl.datamovement()
        def give():
            token.reserve().push()

        @ttl.datamovement()
        def take():
            token.wait().pop()

    operation(upload(X, None))
    assert tilewright.last_run().cycles > 0


def copy_rows(device, read, turns=4, ring=2):
    pages = [
        tensor(device, np.arange(16 * turns, dtype=np.uint32).reshape(turns, 16)) for _ in "ab"
    ]
    return run(
        pages,
        reader(f"""for (int n = 0; n < {turns}; ++n) {{
            cb_reserve_back(0, 1); {read} noc_async_read_barrier();
            cb_push_back(0, 1); // here
        }}"""),
        writer(f"""for (int n = 0; n < {turns}; ++n) {{
            cb_wait_front(0, 1); noc_async_write_page(n, t1, get_read_ptr(0));
            noc_async_write_barrier(); cb_pop_front(0, 1); }}"""),
        cbs=[cb(0, ring, page_size=64)],
    )


def test_a_hand_written_kernel_may_push_its_whole_ring_again(device):
    read = "noc_async_read_page(n, t0, get_write_ptr(0));"
    with faults("since its previous push"):
        copy_rows(device, f"if (n != 3) {read}")
    with warns("repeated-block"):
        assert copy_rows(device, f"if (n < 2) {read}")[:, 0].tolist() == [0, 16, 0, 16]


def test_a_transfer_that_is_too_short(device):
    with faults("only a part of it is written"):
        copy_rows(device, "noc_async_read(t0.get_noc_addr(n), get_write_ptr(0), 32);")


def scalar_code(device, body):
    words = "auto* w = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));"
    save = "noc_async_write_page(0, t0, get_write_ptr(0)); noc_async_write_barrier();"
    out = tensor(device, np.zeros((1, 16), np.uint32))
    fill = "for (int n = 0; n < 16; ++n) w[n] = n;"
    return run([out], reader(f"{words} {fill}\n{body}\n{save}"), cbs=[cb(0, 2, page_size=64)])[0]


@pytest.mark.parametrize(
    "body",
    ["w[0] = w[20] + 1;", "w[3] = w[20];", "if (w[31] == 7) w[0] = 1;", "memcpy(P, P + 16, 64);"],
)
def test_scalar_code_that_uses_what_nothing_wrote(device, body):
    with pytest.raises(tilewright.Error, match=r"nothing has written them \[unwritten\]"):
        scalar_code(device, body.replace("memcpy", "__builtin_memcpy").replace("P", "(uint32_t*)w"))


def test_scalar_code_may_move_and_merge_what_nothing_wrote(device):
    body = "w[17] = w[30]; w[20] = (w[20] & 0xFFFF0000) | 5; (void)w[21]; w[0] = w[20] & 0xFFFF;"
    assert scalar_code(device, body)[0] == 5


def test_a_slot_of_dst_that_nothing_wrote():
    with faults("slot of DST is read although nothing has written it", at="SECTION"):
        compute_on([tiles(1)], 2, "init_sfpu(0, 16); SECTION(2, copy_tile(0, 0, 0));")


@pytest.mark.parametrize(("kind", "valid"), [("rows", True), ("cols", False)])
def test_a_broadcast_needs_only_its_own_row(kind, valid):
    # The first row lies at the start of the two upper faces.
    work = f"""compute_kernel_hw_startup(0, 24, 16);
        cb_reserve_back(24, 1);
        PACK(auto* w = (volatile uint16_t*)(get_local_cb_interface(24).fifo_wr_ptr << 4);
             for (int n = 0; n < 16; ++n) w[n] = w[256 + n] = 0x4000;)
        cb_push_back(24, 1); cb_wait_front(24, 1);
        add_bcast_{kind}_init(0, 24); SECTION(1, add_tiles_bcast_{kind}(0, 24, 0, 0, 0));"""
    if valid:
        assert_array_equal(compute_on([tiles(1)], 1, work), tiles(1) + 2)
        return
    with pytest.raises(tilewright.Error, match="stores write only a part"):
        compute_on([tiles(1)], 1, work)


@pytest.mark.parametrize("place", [None, ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG])
def test_an_empty_tensor_as_an_input(device, place):
    where = {"device": device, "memory_config": place} if place else {}
    total = ttnn.empty((32, 32), ttnn.float32, layout=ttnn.TILE_LAYOUT, **where)  # made
    with fails_at("made", "nothing has written it since it was allocated") as caught:
        apply(lambda a, b: a + b, [total, X], (32, 32), device)
    assert "a + b" in lines_named(caught.value)[1]
    with fails_at("made", "in this call of ttnn.add"):
        total + 1


def test_an_empty_tensor_stays_so_where_it_is_only_moved(device):
    rows = ttnn.empty((64, 32), ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device)  # made

    @ttl.operation(grid=(1, 1))
    def fill_top(a, out):
        with ttl.make_dataflow_buffer_like(a, (1, 1)).reserve() as block:
            ttl.copy(a[0, 0], block).wait()
            ttl.copy(block, out[0, 0]).wait()

    fill_top(upload(X, device, ttnn.float32), rows)
    moved = ttnn.clone(ttnn.to_memory_config(rows, ttnn.L1_MEMORY_CONFIG))
    assert_array_equal(download(moved[:32] + 1), X + 1)
    with fails_at("made"):
        moved[32:] + 1
    with warns("unwritten-output", "1 of 2 pages"):
        download(moved)


def test_where_counts_only_the_arm_that_it_chooses(device):
    unwritten = ttnn.empty((32, 32), ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device)

    def choose(mask):
        return apply(ttl.block.where, [mask, X, unwritten], (32, 32), device)

    mask = np.ones((32, 32))
    assert_array_equal(choose(mask), X)
    mask[31, 17] = 0
    with pytest.raises(tilewright.Error, match="nothing has written it"):
        choose(mask)


def test_blocks_that_are_never_popped():
    def body(feed, out):
        with feed.wait() as x, out.reserve() as y:
            y.store(x)

    with warns("unpopped", "2 tiles of 'feeds.0.' are pushed, and 1 never popped"):
        run_kernel(body, [[X, X]], (1, 1), depth=2)


def row_max(x):
    return ttl.math.reduce_max(x, dims=[-1])


def spread(x, dims):
    return ttl.block.broadcast(x, dims=dims, **ONE)


MISUSES = {
    "as a whole tile": lambda x: x - row_max(x),
    "after a function": lambda x: x * ttl.math.rsqrt(row_max(x) + 99),
    "other axis": lambda x: x - spread(row_max(x), [-2]),
    "transposed": lambda x: x - spread(ttl.block.transpose(row_max(x)), [-1]),
    "summed again": lambda x: spread(ttl.math.reduce_sum(x - row_max(x), dims=[-1]), [-1]),
    "in a product": lambda x: ttl.math.exp(row_max(x)) @ x,
    "of a column": lambda x: x / ttl.math.reduce_sum(abs(x), dims=[-2]),
    "half a broadcast": lambda x: (
        x - spread(ttl.math.reduce_max(x, dims=[0, 1]), [-2]) * row_max(x)
    ),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_reduction_that_lacks_its_broadcast(name):
    with warns("missing-broadcast", "this reduction fills only") as heard:
        evaluate(MISUSES[name], X)
    arose, *used = lines_named(heard[0].message)
    assert "reduce_" in arose
    assert used


@pytest.mark.parametrize(
    "function",
    [
        row_max,
        lambda x: ttl.math.exp(row_max(x)) + ttl.math.reduce_sum(x, dims=[-1]),
        lambda x: x - spread(row_max(x) * x, [-1]),  # A whole tile serves as a constant.
        lambda x: x - spread(ttl.block.transpose(row_max(x)), [-2]),
        lambda x: x - spread(spread(ttl.math.reduce_max(x, dims=[0, 1]), [-2]), [-1]),
        lambda x: ttl.math.reduce_sum(row_max(x), dims=[0, 1]),
        lambda x: x - row_max(x) @ ttl.block.fill(1, **ONE),
        lambda x: ttl.math.max(ttl.block.fill(-9, **ONE), row_max(x)),
    ],
)
def test_right_uses_of_a_reduction_are_silent(function):
    assert np.isfinite(evaluate(function, X)).all()


def test_a_vector_that_lacks_its_broadcast(device):
    with warns("missing-broadcast", r"'sources.1.', of shape \(1, 32\), fills only"):
        apply(lambda x, bias: x + bias, [X, X[:1]], (32, 32), device)
    got = apply(lambda x, bias: x + spread(bias, [-2]), [X, X[:1]], (32, 32), device)
    assert_array_equal(got, X + X[:1])


def row_sum(x):
    return ttl.math.reduce_sum(x, dims=[-1])


NARROW = data((1, 1), low=-3, high=-1)[:5, :10]
TALL = data((1, 1), 1, low=1, high=2)[:10]


@pytest.mark.parametrize(
    ("function", "inputs", "reaches"),
    [
        (lambda x: row_sum(x + 1), [NARROW], "a sum"),
        (lambda x: ttl.math.reduce_sum(ttl.math.exp(x), dims=[-2]), [NARROW], "a sum"),
        (row_max, [NARROW], "a maximum"),
        (lambda a, b: (a + 1) @ (b + 1), [NARROW, TALL], "a matrix product"),
        (lambda a, b: (1 / a) @ b, [NARROW, TALL], "a matrix product"),
        (lambda a, b: row_sum(ttl.math.exp(a) + b), [NARROW, X[:5]], "a sum"),
    ],
)
def test_padding_that_changes_a_result(device, function, inputs, reaches):
    with warns("padding", "the padding of 'sources.0.'") as heard:
        apply(function, inputs, (5, 1), device)
    assert f"here it reaches {reaches}" in str(heard[0].message)


@pytest.mark.parametrize(
    ("function", "inputs", "wanted"),
    [
        (row_sum, [NARROW], NARROW.sum(1)),
        (lambda x: row_max(-x), [NARROW], (-NARROW).max(1)),
        (lambda a, b: (a + 1) @ b, [NARROW, TALL], ((NARROW + 1) @ TALL)[:, 0]),
        (lambda a, b: row_sum(a + b), [NARROW, X[:5]], NARROW.sum(1) + X[:5].sum(1)),
        (lambda x: row_sum(x + 1), [X[:5]], X[:5].sum(1) + 32),
        (
            lambda x, real: row_max(ttl.block.where(real, x, ttl.block.fill(-np.inf, **ONE))),
            [NARROW, np.ones((5, 10))],
            NARROW.max(1),
        ),
    ],
)
def test_padding_that_changes_nothing_is_silent(device, function, inputs, wanted):
    # The operands of a sum are cut to TF32, which has 10 bits of mantissa.
    assert_allclose(apply(function, inputs, (5, 1), device)[:, 0], wanted, rtol=2**-9)


def test_padding_that_the_library_has_left(device):
    ones = ttnn.zeros((4, 10), ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device) + 1
    with warns("padding", r"of shape \(4, 10\)"):
        apply(row_sum, [ones], (4, 1), device)


def test_a_sharded_tensor_has_its_padding_in_the_right_pages(device):
    config = ttnn.create_sharded_memory_config(
        (32, 32),
        ttnn.CoreGrid(x=2, y=2),
        ttnn.ShardStrategy.BLOCK,
        use_height_and_width_as_shard_shape=True,
    )
    for columns, context in ((64, contextlib.nullcontext()), (40, warns("padding"))):
        x = upload(data((2, 2))[:40, :columns], device, ttnn.float32, memory_config=config)
        with context:
            apply(lambda x: row_sum(x + 1), [x], (40, 1), device, block=(2, 1))
