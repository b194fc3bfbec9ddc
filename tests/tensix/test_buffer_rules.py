"""Each rule of circular buffers: a kernel that breaks it, and a twin that does not."""

import numpy as np
import pytest
from twins import ROWS, twins

import tilewright
import ttnn
from metalium import cb, compute, grid, reader, run, tensor, writer

PAGE = ROWS[0].nbytes
FILL = "noc_async_read_page(i, t0, get_write_ptr(0)); noc_async_read_barrier();"
DRAIN = "noc_async_write_page(i, t1, get_read_ptr(0)); noc_async_write_barrier();"
PRODUCER = f"cb_reserve_back(0, 1);\n{FILL} // fill\ncb_push_back(0, 1);"
CONSUMER = f"cb_wait_front(0, 1);\n{DRAIN} // drain\ncb_pop_front(0, 1);"


def each_row(body, step=1):
    return f"for (uint32_t i = 0; i < {len(ROWS)}; i += {step}) {{\n{body}\n}}"


def stream(device, producer, consumer, pages=2, **options):
    """The two kernels must copy ROWS through buffer 0."""
    tensors = [tensor(device, ROWS), tensor(device, 0 * ROWS)]
    buffers = [cb(0, pages, page_size=PAGE)]
    got = run(tensors, reader(producer), writer(consumer), cbs=buffers, **options)
    np.testing.assert_array_equal(got, ROWS)


@twins("can never be met: it holds 2")
def test_c1_a_request_for_more_than_the_buffer_holds(device, broken):
    request = f"cb_reserve_back(0, {3 if broken else 2}); // here\n"
    stream(device, request + each_row(PRODUCER), each_row(CONSUMER))


@twins("deadlock: .* waits for data in .* which has ended")
def test_c1_a_wait_for_pages_that_never_come(device, broken):
    extra = f"\ncb_wait_front(0, {int(broken)}); // here"
    stream(device, each_row(PRODUCER), each_row(CONSUMER) + extra)


@twins("from position 2 pass its end at 3")
def test_c2_a_count_that_does_not_divide_the_buffer(device, broken):
    pairs = """cb_reserve_back(0, 2);
        noc_async_read_page(i, t0, get_write_ptr(0));
        if (get_write_ptr(0) + 2 * 64 <= end) noc_async_read_page(i + 1, t0, get_write_ptr(0) + 64);
        noc_async_read_barrier();
        cb_push_back(0, 2); // here"""
    pages = 3 if broken else 4
    end = f"const uint32_t end = get_write_ptr(0) + {pages * PAGE};\n"
    stream(device, end + each_row(pairs, 2), each_row(CONSUMER), pages)


@twins("passes the end of .* by 64 bytes")
def test_c2_a_transfer_that_runs_off_the_end(device, broken):
    spill = f"""noc_async_read(t0.get_noc_addr(0), get_write_ptr(0) + 64,
        {128 if broken else 64}); noc_async_read_barrier();"""
    stream(device, spill.replace("\n", "") + " // here\n" + each_row(PRODUCER), each_row(CONSUMER))


@twins("pushed, but only 0 reserved, and the others may still be in use")
def test_c3_a_push_beyond_the_free_space(device, broken):
    """The first lap needs no reserve, since the buffer starts empty."""
    reserve = "" if broken else "if (i >= 2) cb_reserve_back(0, 1);"
    producer = each_row(f"{reserve}\ncb_push_back(0, 1); // here")
    consumer = each_row("cb_wait_front(0, 1); cb_pop_front(0, 1);")
    run([tensor(device, ROWS)], reader(producer), writer(consumer), cbs=[cb(0, 2)])


@twins("popped, but only 0 waited for")
def test_c3_a_pop_that_only_timing_protects(device, broken):
    skip = "cb_reserve_back(0, 1); cb_push_back(0, 1);\n"
    wait = "for (volatile int i = 0; i < 9999; i = i + 1);" if broken else "cb_wait_front(0, 1);"
    drop = f"{wait}\ncb_pop_front(0, 1); // here\n"
    stream(device, skip + each_row(PRODUCER), drop + each_row(CONSUMER))


@twins("race: .* is sent with nothing to order that against a write", notes=["// fill"])
def test_c4_a_read_before_the_wait(device, broken):
    first, then = ("", "cb_wait_front(0, 1);")[:: 1 if broken else -1]
    consumer = f"{first}\n{DRAIN} // here\n{then} cb_pop_front(0, 1);"
    delay = "for (volatile int i = 0; i < 9999; i = i + 1);\n"  # The data comes out right.
    stream(device, each_row(PRODUCER), delay + each_row(consumer), len(ROWS))


@twins("race: ", at="// ", notes=["// "])
def test_c4_a_store_after_the_push(device, broken):
    store = "*row = *row; // store"
    producer = f"""cb_reserve_back(0, 1); {FILL} auto* row = (volatile uint32_t*)get_write_ptr(0);
        {"" if broken else store}
        cb_push_back(0, 1);
        {store if broken else ""}"""
    stream(device, each_row(producer), each_row(CONSUMER))


@twins("tile 2 of .* is read, but the kernel has waited for 2 tiles")
def test_c4_waits_are_not_cumulative(device, broken):
    values = np.arange(128 * 32, dtype=np.float32).reshape(128, 32) % 61
    tiles = [tensor(device, v, ttnn.TILE_LAYOUT, dtype=ttnn.bfloat16) for v in (values, 0 * values)]
    got = run(
        tiles,
        reader(f"for (int i = 0; i < 4; ++i) {{ {PRODUCER}\n}}"),
        writer(f"for (int i = 0; i < 4; ++i) {{ {CONSUMER.replace('(0', '(1')}\n}}"),
        compute(f"""compute_kernel_hw_startup(0, 1); copy_tile_init(0);
            for (int i = 0; i < 4; ++i) {{
                if (i % 2 == 0) cb_wait_front(0, {"2" if broken else "i + 2"});
                tile_regs_acquire();
                copy_tile(0, i, 0); // here
                tile_regs_commit(); cb_reserve_back(1, 1);
                tile_regs_wait(); pack_tile(0, 1); tile_regs_release(); cb_push_back(1, 1);
            }}
            cb_pop_front(0, 4);"""),
        cbs=[cb(0, 4), cb(1, 2)],
    )
    np.testing.assert_array_equal(got.astype(np.float32), values)


@twins("is pushed by two kernels", notes=["// first"])
def test_c5_two_producers(device, broken):
    push = "cb_reserve_back(0, 1); cb_push_back(0, 1);"
    second = f"cb_wait_front(0, 1);\n{push if broken else ''} // here"
    run([tensor(device, ROWS)], reader(f"{push} // first"), writer(second), cbs=[cb(0, 2)])


@twins(r"this node has no circular buffer with index 0, in .* node \(1, 0\)")
def test_c6_a_buffer_that_this_core_lacks(device, broken):
    buffers = [cb(0, cores=grid(1 if broken else 2))]
    run([tensor(device, ROWS)], reader("cb_reserve_back(0, 1); // here", grid(2)), cbs=buffers)


def test_c6_buffers_that_would_overlap_a_tensor(device):
    big = tensor(device, np.zeros((64, 2**17), np.uint32), memory_config=ttnn.L1_MEMORY_CONFIG)
    run([big], reader("cb_reserve_back(0, 400);"), cbs=[cb(0, 400)])
    with pytest.raises(tilewright.Error, match="L1 tensors take 524288 on every node"):
        run([big], reader("cb_reserve_back(0, 500);"), cbs=[cb(0, 500)])


@twins("runtime argument 2 was never set")
@pytest.mark.parametrize("read", ["get_arg_val<uint32_t>(2)", "((uint32_t*)get_arg_addr(0))[2]"])
def test_a1_an_argument_that_was_never_set(device, broken, read):
    kernel = reader(f"ASSERT({read} == 30); // here", args=[10, 20, 30][: 2 if broken else 3])
    run([tensor(device, ROWS)], kernel)


def test_polling_a_buffer_waits_as_long_as_waiting_for_it(device):
    stream(device, each_row(PRODUCER), each_row(CONSUMER))
    waited = tilewright.last_run().cycles
    producer = PRODUCER.replace(
        "cb_reserve_back(0, 1)", "while (!cb_pages_reservable_at_back(0, 1))"
    )
    consumer = CONSUMER.replace("cb_wait_front(0, 1)", "while (!cb_pages_available_at_front(0, 1))")
    stream(device, each_row(producer), each_row(consumer))
    assert tilewright.last_run().cycles == pytest.approx(waited, rel=0.1)
