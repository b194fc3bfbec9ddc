"""Each rule of the NoC and of semaphores: a kernel that breaks it, and a twin that does not."""

import numpy as np
import pytest
from twins import ROWS, twins

import tilewright
import ttnn
from metalium import cb, grid, kernel, reader, run, semaphore, tensor, writer

HELPERS = """
uint64_t at(uint32_t x, uint32_t address) {
    return get_noc_addr(worker_logical_col_to_virtual_col[x], worker_logical_row_to_virtual_row[0],
                        address);
}
uint64_t across(uint32_t from, uint32_t to, uint32_t address) {
    const auto row = worker_logical_row_to_virtual_row[0];
    return get_noc_multicast_addr(worker_logical_col_to_virtual_col[from], row,
                                  worker_logical_col_to_virtual_col[to], row, address);
}
#define SEM(id) ((volatile uint32_t*)get_semaphore(id))
#define HERE get_write_ptr(0)
#define LOAD(row) noc_async_read_page(row, t0, HERE); noc_async_read_barrier();
#define SAVE(row) noc_async_write_page(row, t1, HERE); noc_async_write_barrier();
#define DAWDLE for (volatile int i = 0; i < 9999; i = i + 1);
"""
CORES = grid(3)


def on_cores(device, *bodies, others=(), pages=2):
    """Runs a reader with each body on cores (0, 0), (1, 0), ...; returns the output rows."""
    readers = [reader(body, (x, 0), before=HELPERS) for x, body in enumerate(bodies)]
    return run(
        [tensor(device, ROWS), tensor(device, 0 * ROWS)],
        *readers,
        *others,
        cbs=[cb(0, pages, CORES, page_size=ROWS[0].nbytes)],
        semaphores=[semaphore(id, CORES) for id in range(2)],
    )


def assert_rows(got, *rows):
    np.testing.assert_array_equal(got[: len(rows)], ROWS[list(rows)])


@twins("race: .* while a copy into it is still in flight", notes=["// start"])
@pytest.mark.parametrize(
    "use", ["cb_push_back(0, 1);", "SAVE(1)", "ASSERT(*(volatile uint32_t*)HERE != 0);"]
)
def test_n1_data_is_used_before_the_read_barrier(device, broken, use):
    body = f"""cb_reserve_back(0, 1); noc_async_read_page(3, t0, HERE); // start
        DAWDLE noc_async_{"write" if broken else "read"}_barrier();
        {use} // here
        noc_async_read_barrier(); noc_async_write_page(0, t1, get_read_ptr(0));
        noc_async_write_barrier();"""
    assert_rows(on_cores(device, body), 3)


@twins("is used after two copies into it were in flight at once", notes=["// one", "// two"])
def test_n1_two_reads_land_in_the_same_bytes(device, broken):
    body = f"""noc_async_read_page(1, t0, HERE); // one
        {"" if broken else "noc_async_read_barrier();"}
        noc_async_read_page(2, t0, HERE); // two
        noc_async_read_barrier();
        SAVE(0) // here"""
    assert_rows(on_cores(device, body), 2)


@twins("race: .* while a copy into it is still in flight")
def test_n1_a_tagged_barrier_covers_only_its_own_reads(device, broken):
    body = f"""noc_async_read_set_trid(1); noc_async_read_page(5, t0, HERE);
        noc_async_read_set_trid(2); noc_async_read_page(6, t0, HERE + 64);
        noc_async_read_barrier_with_trid({2 if broken else 1});
        SAVE(0) // here
        noc_async_read_barrier_with_trid(2);"""
    assert_rows(on_cores(device, body), 5)


@twins("race: .* is popped while a copy from it is still in flight", notes=["// start"])
@pytest.mark.parametrize("wait", ["noc_async_writes_flushed();", "noc_async_write_barrier();"])
def test_n2_a_slot_is_freed_while_a_write_still_reads_it(device, broken, wait):
    fill = "for (int i = 0; i < 8; ++i) { cb_reserve_back(0, 1); LOAD(i) cb_push_back(0, 1); }"
    drain = f"""for (int i = 0; i < 8; ++i) {{
            cb_wait_front(0, 1); noc_async_write_page(i, t1, get_read_ptr(0)); // start
            {"" if broken else wait}
            cb_pop_front(0, 1); // here
        }}
        noc_async_write_barrier();"""
    assert_rows(on_cores(device, fill, others=[writer(drain)]), *range(8))


@twins("race: semaphore 0 is written while a copy from it", notes=["// start"])
def test_n2_the_word_behind_a_semaphore_set_changes(device, broken):
    sender = f"""*SEM(0) = 1;
        noc_semaphore_set_remote(get_semaphore(0), at(1, get_semaphore(1))); // start
        {"" if broken else "noc_async_writes_flushed();"}
        noc_semaphore_set(SEM(0), 0); // here
        noc_async_write_barrier();"""
    on_cores(device, sender, "noc_semaphore_wait(SEM(1), 1);")


RECEIVER = "noc_semaphore_wait_min(SEM(0), 1); DAWDLE\nSAVE(x - 1) // here"
UNICAST = "LOAD(4) noc_async_write(HERE, at(1, HERE), 64); // data\n"
MULTICAST = "LOAD(4) noc_async_write_multicast(HERE, across(1, 2, HERE), 64, 2); // data\n"
EACH = "for (int i : {1, 2}) noc_semaphore_inc(at(i, get_semaphore(0)), 1);"
ALL = (
    "*SEM(1) = 1; noc_semaphore_set_multicast(get_semaphore(1), across(1, 2, get_semaphore(0)), 2);"
)
END = "noc_async_full_barrier(0); noc_async_full_barrier(1);"


@twins("race: .* is sent with nothing to order that against a write", notes=["// data"])
@pytest.mark.parametrize(
    ("data", "signal"),
    [
        (UNICAST, "noc_semaphore_inc(at(1, get_semaphore(0)), 1, 1);"),
        (UNICAST, ALL),
        (MULTICAST, EACH),
    ],
    ids=["other NoC", "multicast signal", "multicast data"],
)
def test_n3_a_signal_takes_another_path_than_its_data(device, broken, data, signal):
    wait = "noc_async_writes_flushed();" if broken else "noc_async_write_barrier();"
    assert_rows(on_cores(device, data + wait + signal + END, RECEIVER), 4)


@twins(r"race: page 7 of 'io_tensors\[1\]' is read with nothing to order", notes=["// data"])
def test_n3_a_signal_does_not_vouch_for_a_write_to_dram(device, broken):
    sender = f"""LOAD(4) noc_async_write_page(7, t1, HERE); // data
        noc_async_{"writes_flushed" if broken else "write_barrier"}(); {EACH} {END}"""
    receiver = """noc_semaphore_wait(SEM(0), 1); DAWDLE
        noc_async_read_page(7, t1, HERE); // here
        noc_async_read_barrier(); SAVE(0)"""
    assert_rows(on_cores(device, sender, receiver), 4)


def test_n3_an_increment_is_not_promised_to_follow_its_data(device):
    with pytest.warns(tilewright.CheckWarning, match=r"only an increment.*\[write-order\]"):
        assert_rows(on_cores(device, UNICAST + EACH + END, RECEIVER), 4)


@pytest.mark.parametrize("flush", ["", "noc_async_writes_flushed();"])
def test_n3_only_blackhole_needs_a_flush_between_two_multicasts(chip, flush):
    bodies = MULTICAST + flush + ALL + END, RECEIVER, RECEIVER
    if chip == "blackhole" and not flush:
        with pytest.raises(tilewright.Error, match=r"(?s)race: .*noc_async_writes_flushed"):
            on_cores(ttnn.open_device(), *bodies)
    else:
        assert_rows(on_cores(ttnn.open_device(), *bodies), 4, 4)


@twins("race: .* is sent with nothing to order", notes=["// data"])
def test_n3_a_wait_learns_only_from_the_signals_that_it_needs(device, broken):
    sender = f"""LOAD(4) for (int i = 0; i < 2; ++i) {{
            noc_async_write(HERE, at(1, HERE + 64 * (1 - i)), 64); // data
            noc_async_write_barrier(); noc_semaphore_inc(at(1, get_semaphore(0)), 1);
        }} {END}"""
    receiver = f"DAWDLE noc_semaphore_wait_min(SEM(0), {1 if broken else 2});\nSAVE(0) // here"
    assert_rows(on_cores(device, sender, receiver), 4)


@twins(r"race: .* on node \(1, 0\) is written with nothing to order", notes=["// use"])
def test_n4_a_remote_buffer_is_written_before_its_owner_is_ready(device, broken):
    sender = f"""for (int i = 0; i < 3; ++i) {{
            LOAD(i) {"DAWDLE" if broken else "noc_semaphore_wait_min(SEM(0), i + 1);"}
            noc_async_write(HERE, at(1, HERE), 64); // here
            noc_async_write_barrier(); noc_semaphore_inc(at(1, get_semaphore(1)), 1);
            noc_async_atomic_barrier();
        }}"""
    receiver = """for (int i = 0; i < 3; ++i) {
            cb_reserve_back(0, 1); noc_semaphore_inc(at(0, get_semaphore(0)), 1);
            noc_semaphore_wait_min(SEM(1), i + 1); cb_push_back(0, 1);
        } noc_async_atomic_barrier();"""
    drain = """for (int i = 0; i < 3; ++i) {
            cb_wait_front(0, 1); SAVE(i) // use
            cb_pop_front(0, 1);
        }"""
    others = [writer(drain, (1, 0), before=HELPERS)]
    assert_rows(on_cores(device, sender, receiver, others=others, pages=1), 0, 1, 2)


def multicast(device, call):
    sender = f"LOAD(4)\n{call} // here\nnoc_async_write_barrier(); {EACH} {END}"
    assert_rows(on_cores(device, sender, *[RECEIVER.replace("// here", "")] * 2), 4, 4)


@twins("reaches 2 cores, but num_dests is 3")
def test_n5_the_sender_does_not_count_as_a_destination(device, broken):
    multicast(device, f"noc_async_write_multicast(HERE, across(0, 2, HERE), 64, {2 + broken});")


@twins("corners of a multicast, .* are in the wrong order for NoC 1")
def test_n6_noc_1_takes_the_corners_swapped(device, broken):
    corners = "1, 2" if broken else "2, 1"
    multicast(
        device,
        f"noc_async_write_multicast(HERE, across({corners}, HERE), 64, 2, false, 1); "
        "noc_async_write_barrier(1);",
    )


@twins("differ modulo 32")
def test_n7_a_read_of_dram_is_misaligned(device, broken):
    body = f"""noc_async_read(t0.get_noc_addr(2, {0 if broken else 16}), HERE + 16, 16); // here
        noc_async_read_barrier(); ASSERT(((volatile uint32_t*)HERE)[4] == {ROWS[2, 4]});"""
    on_cores(device, body)


@twins("one-packet call moves 8256 bytes, but a packet holds at most 8192")
def test_n7_one_packet_is_too_long(device, broken):
    call = f"noc_async_read_one_packet(at(1, HERE), HERE, {8256 if broken else 8192}); // here"
    on_cores(device, f"{call}\n{END}", pages=256)


@twins(r"(?s)no memory answers at NoC coordinates \(1, 0\).*not logical ones")
def test_n8_a_logical_coordinate(device, broken):
    target = "get_noc_addr(1, 0, HERE)" if broken else "at(1, HERE)"
    on_cores(device, f"noc_async_write(HERE, {target}, 64); // here\n{END}")


@twins("leaves L1|page 8 of a tensor that has 8|firmware|no tensor lies at")
@pytest.mark.parametrize(
    "target", ["at(1, 1499136 - 32)", "t1.get_noc_addr(8)", "at(1, 0)", "t1.get_noc_addr(4000)"]
)
def test_n8_an_address_outside_the_memory(device, broken, target):
    target = target if broken else "t1.get_noc_addr(0)"
    assert_rows(
        on_cores(device, f"LOAD(1)\nnoc_async_write(HERE, {target}, 64); // here\n{END}"), 1
    )


CALLS = {
    "read": "noc_async_read_page(0, t0, HERE);",
    "write": "noc_async_write_page(0, t1, HERE);",
    "atomic": "noc_semaphore_inc(at(1, get_semaphore(0)), 1);",
}


@twins("the kernel ends while this (read|write|atomic) is in flight")
@pytest.mark.parametrize("kind", CALLS)
def test_n9_the_wrong_barrier_does_not_count(device, broken, kind):
    barriers = [f"noc_async_{other}_barrier();" for other in CALLS if (other == kind) != broken]
    waiter = f"noc_semaphore_wait(SEM(0), {int(kind == 'atomic')});"
    on_cores(device, f"LOAD(0)\n{CALLS[kind]} // here\n{' '.join(barriers)}", waiter)


def test_n9_an_answer_shows_that_a_signal_and_its_data_have_arrived(device):
    sender = f"{UNICAST} {CALLS['atomic']} noc_semaphore_wait(SEM(0), 1); LOAD(0)"
    answer = "\nnoc_semaphore_inc(at(0, get_semaphore(0)), 1); noc_async_atomic_barrier();"
    with tilewright.checks(write_order="off"):
        assert_rows(on_cores(device, sender, RECEIVER + answer), 4)


def test_n9_data_that_a_set_semaphore_follows_draws_only_a_warning(device):
    with pytest.warns(UserWarning, match="ends before this write has been acknowledged"):
        assert_rows(on_cores(device, MULTICAST + ALL, RECEIVER, RECEIVER), 4, 4)


LINKED = "noc_async_write_multicast(HERE, across(1, 2, HERE), 64, 2, true);"
CLOSING = LINKED.replace("true", "false")


@twins("the kernel ends while this linked multicast holds its path")
def test_n10_a_linked_multicast_is_left_open(device, broken):
    on_cores(device, f"{LINKED} // here\n{'' if broken else CLOSING} {END}")


@twins("followed by a transfer with other destinations", notes=["// linked"])
def test_n10_a_linked_multicast_is_followed_by_a_unicast(device, broken):
    on_cores(
        device, f"{LINKED} // linked\n{'' if broken else CLOSING}\n{CALLS['atomic']} // here\n{END}"
    )


@twins("both data-movement kernels use NoC 0", notes=["// first"])
def test_n11_two_kernels_share_a_noc(device, broken):
    mode = ttnn.NOC_MODE.DM_DEDICATED_NOC if broken else ttnn.NOC_MODE.DM_DYNAMIC_NOC
    bodies = {
        ttnn.DataMovementProcessor.RISCV_1: "LOAD(3) cb_push_back(0, 1); // first",
        ttnn.DataMovementProcessor.RISCV_0: """cb_wait_front(0, 1);
            noc_async_write_page(0, t1, get_read_ptr(0)); // here
            noc_async_write_barrier();""",
    }
    kernels = [
        kernel(body, ttnn.DataMovementConfigDescriptor(each, ttnn.NOC.NOC_0, mode), before=HELPERS)
        for each, body in bodies.items()
    ]
    assert_rows(on_cores(device, others=kernels), 3)


INCREMENT = "noc_semaphore_inc(at(0, get_semaphore(0)), 1); noc_async_atomic_barrier();"


@twins("race: semaphore 0 .* is incremented, and the wait can miss its value", notes=["// wait"])
def test_s1_an_equality_wait_for_a_value_that_can_be_skipped(device, broken):
    wait = f"noc_semaphore_wait{'' if broken else '_min'}(SEM(0), 1); // wait"
    on_cores(device, wait, INCREMENT, f"DAWDLE LOAD(0)\n{INCREMENT} // here")


@twins("(?s)deadlock: .* waits for semaphore 0 to equal 1, and it holds 2.*can miss its value")
def test_s1_a_value_that_has_been_skipped(device, broken):
    on_cores(device, f"DAWDLE noc_semaphore_wait(SEM(0), {2 - broken}); // here", *[INCREMENT] * 2)


@twins("race: semaphore 0 .* one of two changes can be lost", notes=["// reset"])
def test_s1_a_reset_races_an_increment(device, broken):
    steps = ["*SEM(0) = 0; // reset\n", "noc_semaphore_inc(at(1, get_semaphore(1)), 1);\n"]
    owner = "".join(steps[:: -1 if broken else 1]) + f"noc_semaphore_wait_min(SEM(0), 1); {END}"
    on_cores(device, owner, f"noc_semaphore_wait(SEM(1), 1); DAWDLE\n{INCREMENT} // here")


@pytest.mark.parametrize(
    "send",
    [
        "noc_async_write(HERE + 64, at(1, HERE + 64), 16);",
        "noc_inline_dw_write(at(1, HERE + 64), 9);",
    ],
)
@pytest.mark.parametrize("turn", ["", "invalidate_l1_cache();", "++turns;"])
def test_a_polled_word_of_ordinary_memory_orders_like_a_semaphore(device, send, turn):
    flag = "((volatile uint32_t*)HERE)[16]"
    sender = f"DAWDLE {flag} = 9; {UNICAST} {send} {END}"
    receiver = f"volatile int turns = 0; while ({flag} != 9) {{ {turn} }} SAVE(0)"
    assert_rows(on_cores(device, sender, receiver.replace("++turns", "turns = turns + 1")), 4)


@twins("race: page 0 of .* is written with nothing to order", notes=["// here"])
def test_two_nodes_may_write_different_bytes_of_a_page(device, broken):
    size = 48 if broken else 32
    half = f"""LOAD({"6 + x" if broken else 6}) const uint32_t skip = x * {64 - size};
        noc_async_write(HERE + skip, t1.get_noc_addr(0, skip), {size}); // here
        noc_async_write_barrier();"""
    assert_rows(on_cores(device, half, half), 6)


@pytest.mark.parametrize(
    ("loop", "phrase"),
    [
        ("while (true) {}", "spins in an endless loop"),
        ("while (*SEM(0) == 0) invalidate_l1_cache();", "spins in an endless loop"),
        ("while (!cb_pages_available_at_front(0, 1)) {}", "spins in an endless loop"),
        ("for (volatile uint32_t i = 0;; i = i + 1) {}", "without a push, a pop or a write"),
        ("while (true) { LOAD(0) }", "without a push, a pop or a write"),
        ("while (true) noc_async_read_page(0, t0, HERE);", "without a push, a pop or a write"),
        ("while (true) { SAVE(x) }", "still running after"),
    ],
)
def test_an_endless_loop_ends_the_launch(device, monkeypatch, loop, phrase):
    monkeypatch.setenv("TILEWRIGHT_SPIN_LIMIT", "3000000")
    with pytest.raises(tilewright.Error, match=phrase) as caught:
        on_cores(device, *[f"{loop} // here"] * 3)
    assert "// here" in str(caught.value).splitlines()[1]
    assert_rows(on_cores(device, "LOAD(1) SAVE(0)"), 1)


def test_a_fault_in_a_function_shows_the_call_too(device):
    before = (
        "__attribute__((noinline)) void poke(uint32_t at) {\n*(volatile int*)at = 1; // poke\n}"
    )
    with pytest.raises(tilewright.Error, match=r"(?s)// poke.*called from here.*// call"):
        run([tensor(device, ROWS)], reader("poke(x - 64); // call", before=before))
