"""Control flow, and the faults: each rule is broken once and kept once."""

import re

import numpy as np
import pytest

import tilewright
from tpc_harness import END, NOP, bundle, from_text, spaced

STORE_S0 = spaced("spu: nop", "load: gen_addr AD0, 0, I2", "store: st_g AD0, S0")


def result_of(text, *scalars, march="gaudi", **options):
    """S0 after the text has run."""
    out = np.zeros(64, np.int32)
    from_text(text + STORE_S0 + END, march).run(out, *scalars, **options)
    return out[0]


def fault_of(text, *scalars, **options):
    with pytest.raises(tilewright.Error) as caught:
        result_of(text, *scalars, **options)
    return str(caught.value)


def line(instruction):
    slot, text = instruction.split(": ")
    return bundle(**{slot: text})


def loop(header, body, label="done", tail=""):
    return f"loop {header}, {label}{tail}\n{NOP}{body}{label}:\n"


COUNT = spaced("spu: add.i32 S0, S0, 1")


@pytest.mark.parametrize(
    ("start", "boundary", "step", "compare", "trips"),
    [
        (0, 10, 3, "<", 4),
        (0, 9, 3, "<=", 4),
        (5, -4, -2, ">", 5),
        (5, -5, -2, ">=", 6),
        (-3, 3, 2, "!=", 3),
        (7, 7, 1, "==", 1),
        (3, 3, 1, "<", 0),
    ],
)
def test_a_hardware_loop_and_its_counter_afterwards(start, boundary, step, compare, trips):
    text = loop(f"S1, S2, S3, {compare}", COUNT)
    assert result_of(text, 0, start, boundary, step) == trips
    last = result_of(text + line("spu: mov.i32 S0, S32"), 0, start, boundary, step)
    assert last == start + trips * step


@pytest.mark.parametrize(("boundary", "want"), [(0, 100), (3, 103)])
def test_the_delay_slot_runs_once(boundary, want):
    text = f"loop 0, {boundary}, 1, <, done\n{line('spu: mov.i32 S0, 100')}{3 * NOP}{COUNT}done:\n"
    assert result_of(text) == want


@pytest.mark.parametrize(("tail", "trips"), [(", !SP1", 5), (", SP1", 0), (", 0x1, SP1", 1)])
def test_a_predicated_loop(tail, trips):
    assert result_of(loop("0, 5, 1, <", COUNT, tail=tail)) == trips


def nest(depth):
    text = COUNT
    for level in range(depth):
        text = loop("0, 3, 1, <", text + 4 * NOP, f"end{level}")
    return text


def test_loops_nest_four_deep():
    assert result_of(nest(4)) == 81
    assert "would nest hardware loops more than 4 deep" in fault_of(nest(5))


@pytest.mark.parametrize(("jump", "distance"), [("jmpr", 4), ("jmpa", 5)])
def test_a_jump_through_a_register(jump, distance):
    text = NOP + line(f"spu: {jump} S1") + 2 * NOP + line("spu: mov.i32 S0, 1") + NOP
    assert result_of(text, 0, 32 * distance) == 0
    assert result_of(text, 0, 32 * distance - 32) == 1
    for target in (-320, 33, 1 << 20):
        assert "where none of the kernel's 36 bundles begins" in fault_of(text, 0, target)


# The figures are those of the instruction set's description, and not read from our table.
@pytest.mark.parametrize(
    ("march", "writer", "reader", "latency"),
    [
        ("gaudi", "vpu: add.f32 V0, V1, V1", "vpu: max.f32 V2, V0, V1", 4),
        ("goya", "vpu: add.f32 V0, V1, V1", "vpu: max.f32 V2, V0, V1", 6),
        ("gaudi", "vpu: mac.f32 V0, V1, V1", "vpu: mac.f32 V0, V1, V1", 4),
        ("goya", "vpu: mac.f32 V0, V1, V1", "vpu: mac.f32 V0, V1, V1", 6),
        ("gaudi", "vpu: mul.i16 D2, V0, V0", "vpu: not.i32 V0, V3", 4),
        ("gaudi", "vpu: shuffle.u8 V0, V1, V1", "vpu: not.i32 V2, V0", 5),
        ("gaudi", "load: ld_tnsr V0, 0, I2", "store: st_l_v 0, V0", 7),
        ("gaudi", "load: lookup_2c BV32 D0, V4, 129", "vpu: not.i32 V2, V1", 5),
        ("gaudi", "load: gen_addr AD1, 0, I2", "load: ld_g S1, AD1", 7),
        ("gaudi", "spu: mov.i32 S1, 0", "load: set_indx I3, b00001, S1", 4),
        ("gaudi", "spu: set_indx I3, b00010, 1", "spu: mov_irf_dim 1 S1, I3", 2),
        ("gaudi", "spu: cmp_eq.i32 SP1, S0, S0", "spu: mov.i32 S1, 0, !SP1", 2),
        ("gaudi", "spu: cmp_eq.i32 SP1, S0, S0", "store: st_l 0, S5, SP1", 3),
        ("gaudi", "vpu: cmp_eq.i32 VP1, V0, V0", "vpu: mov V1, V2, VP1", 2),
        ("gaudi", "spu: mov.i32 S27, 0", "load: ld_tnsr V0, S27, I2", 7),
    ],
)
def test_a_read_inside_a_latency_window(march, writer, reader, latency):
    def apart(distance):
        return line(writer) + (distance - 1) * NOP + line(reader)

    result_of(apart(latency), march=march)
    for distance in range(1, latency):
        message = fault_of(apart(distance), march=march)
        assert f"kernel.s:{distance + 1}:" in message.splitlines()[0]
        assert re.search(r"kernel.s:1:\d+: note: the other instruction", message)
        first, second = (text.split()[1] for text in (writer, reader))
        assert re.search(
            rf"'{second} .*' in bundle {distance} reads .*'{first} .*' in bundle 0", message
        )
        assert f"latency of {latency} bundles" in message
        assert f"put {latency - distance} more bundle" in message


def test_a_window_stays_open_across_the_end_of_a_loop_and_a_jump():
    read, write = line("vpu: not.i32 V1, V0"), line("vpu: mov V0, V2")
    assert result_of(loop("0, 1, 1, <", read + 4 * NOP + write)) == 0
    assert "reads V0 1 bundle after" in fault_of(loop("0, 2, 1, <", read + 4 * NOP + write))
    jump = write + line("spu: jmpr there") + 8 * NOP + "there:\n" + read
    assert "in bundle 10 reads V0 2 bundles after" in fault_of(jump)


def test_only_what_takes_effect_opens_or_enters_a_window():
    flag = spaced("spu: mov SP1, S1")
    text = flag + line("vpu: mov V0, V2, SP1") + line("vpu: not.i32 V1, V0")
    assert result_of(text, 0, 0) == 0
    assert "inside a latency" in fault_of(text, 0, 1)
    text = flag + line("vpu: mov V0, V2, SP1") + line("vpu: not.i32 V1, V0, !SP1")
    assert result_of(text, 0, 0) == result_of(text, 0, 1) == 0


def test_dimensions_have_windows_of_their_own():
    write = line("spu: mul.i32 b00010 I3, I3, I3")
    assert result_of(write + line("spu: mov_irf_dim 0 S1, I3")) == 0
    assert "reads I3" in fault_of(write + line("spu: mov_irf_dim 1 S1, I3"))


@pytest.mark.parametrize(
    ("first", "second", "forbidden"),
    [
        ("store: st_tnsr 0, I2, V0", "load: ld_tnsr V1, 0, I2", {4}),
        ("load: lookup_1c BV32 V0, V4, 129", "load: mov V1, V2", {1}),
        ("load: ld_tnsr_low V0, 0, I2", "load: ld_tnsr_high V1, 0, I2", {1}),
        ("spu: udiv_4step.u32 31 Z2, S8", "spu: udiv_4step.u32 31 Z4, S8", {1, 2, 3, 4, 5, 6}),
        ("store: st_l mmio 0x8fc, S1", "vpu: add.f32 V0, V0, V0", {1, 2}),
        ("vpu: mul.f32 V0, V1, V1", "load: mov V0, V2", {1}),
    ],
)
def test_a_distance_rule(first, second, forbidden):
    for distance in range(1, 8):
        text = line(first) + (distance - 1) * NOP + line(second)
        if distance not in forbidden:
            result_of(text)
            continue
        names = (
            rf"'{second.split()[1]} .*' in bundle {distance} .*'{first.split()[1]} .*' in bundle 0"
        )
        assert re.search(names, fault_of(text))


BODY = 6 * NOP
JUMP = line("spu: jmpr next, SP1") + NOP + "next:\n"


@pytest.mark.parametrize(
    ("broken", "kept", "words"),
    [
        (
            bundle(load="ld_l S1, S3", store="st_l S3, S2"),
            line("load: ld_l S1, S3") + line("store: st_l S3, S2"),
            "'st_l S3, S2' in bundle 0 is in the same bundle as 'ld_l S1, S3' in bundle 0, but",
        ),
        (
            bundle(load="mov V0, V1", vpu="mov V0, V2"),
            bundle(load="mov V0, V1, SP1", vpu="mov V0, V2, !SP1"),
            "which writes it too",
        ),
        (
            line("spu: jmpr next, SP1") + line("spu: mov.i32 S1, 0") + "next:\n",
            line("spu: jmpr next, SP1") + line("vpu: mov V1, V0") + "next:\n",
            "after a predicated jump",
        ),
        (loop("0, 2, 1, <", 5 * NOP), loop("0, 2, 1, <", BODY), "has a body of 5 bundles"),
        (
            loop("0, 2, 1, <", loop("0, 0, 1, <", BODY, "inner") + 3 * NOP),
            loop("0, 2, 1, <", loop("0, 1, 1, <", BODY, "inner") + NOP),
            "at least 4 bundles later when the inner one is skipped",
        ),
        (
            loop("0, 2, 1, <", loop("0, 1, 1, <", BODY, "inner")),
            loop("0, 2, 1, <", loop("0, 0, 1, <", BODY, "inner") + 4 * NOP),
            "the outer loop must end at least 1 bundle later",
        ),
        (
            loop("0, 2, 1, <", line("vpu: mov.i32 V0, S32") + 5 * NOP),
            loop("0, 2, 1, <", line("vpu: mov.i32 V0, S32") + BODY),
            "a read of a loop counter in the vector pipe",
        ),
        (
            line("vpu: mov.i32 V0, S32") + 3 * NOP + loop("0, 2, 1, <", BODY),
            line("vpu: mov.i32 V0, S32") + 4 * NOP + loop("0, 2, 1, <", BODY),
            "which reads a loop counter",
        ),
        (
            loop("0, 2, 1, <", BODY + JUMP + 3 * NOP),
            loop("0, 2, 1, <", JUMP + 5 * NOP),
            "a jump must be at least 6 before it",
        ),
        (
            loop("0, 2, 1, <", line("spu: jmpr next") + BODY + "next:\n" + 3 * NOP),
            loop("0, 2, 1, <", line("spu: jmpr next") + BODY + "next:\n" + 4 * NOP),
            "a jump's target must be at least 3 bundles before",
        ),
        (
            loop("0, 2, 1, <", BODY + line("load: lookup_1c BV32 V0, V4, 129")),
            loop("0, 2, 1, <", BODY + line("load: lookup_1c BV32 V0, V4, 129") + NOP),
            "a lookup must be",
        ),
        (
            f"loop 0, 2, 1, <, done\n{line('spu: jmpr done, SP1')}{BODY}done:\n",
            f"loop 0, 2, 1, <, done\n{line('spu: mov.i32 S1, 0')}{BODY}done:\n",
            "the bundle after a LOOP",
        ),
        (
            loop("0, 2, 1, <", line("spu: jmpr done") + BODY) + NOP + loop("0, 2, 1, <", BODY, "e"),
            loop("0, 2, 1, <", BODY) + NOP + loop("0, 2, 1, <", BODY, "e"),
            "a jump has left that loop's body",
        ),
        (
            f"loop 0, 2, 1, <, done\n{line('spu: mov.i32 S1, S32')}{BODY}done:\n",
            f"loop 0, 2, 1, <, done\n{line('spu: mov.i32 S1, S33')}{BODY}done:\n",
            "in its delay slot",
        ),
        (line("spu: mov.i32 S33, 0"), line("spu: mov.i32 S31, 0"), "only LOOP may write"),
        (
            line("load: ld_l S1, 0x400"),
            line("load: ld_l S1, 0x3fc"),
            "outside the 1024 bytes of scalar local memory",
        ),
        (line("store: st_l 2, S1"), line("store: st_l 4, S1"), "not a multiple of 4"),
        (
            line("store: st_l_v 0x14000, V0"),
            line("store: st_l_v 0x13f00, V0"),
            "outside the 81920 bytes of vector local memory",
        ),
        (
            spaced("load: ld_l_v V0, 0x4000", "load: lookup_1c BV32 V0, V4, 129"),
            spaced("load: ld_l_v V0, 0x3f00", "load: lookup_1c BV32 V0, V4, 129"),
            "the tables take all but 16 KB",
        ),
        (
            line("load: lookup_1c BV16 V0, V4, 510"),
            line("load: lookup_1c BV16 V0, V4, 510, SP1"),
            "needs lookup table 510 of gaudi",
        ),
        (line("load: ld_g S1, AD3"), line("load: ld_g S1, AD3, SP1"), "before any gen_addr"),
        (
            line("load: ld_l mmio S1, 0x448"),
            line("load: ld_l mmio S1, 0x410"),
            "descriptor of tensor 1, for which no array was passed",
        ),
        (line("load: ld_l mmio S1, 0xf00"), line("load: ld_l mmio S1, 0x790"), "does not model"),
    ],
    ids=lambda value: value[:40] if "\n" not in value else "",
)
def test_a_rule_about_slots_loops_or_memory(broken, kept, words):
    result_of(kept)
    message = fault_of(broken)
    assert words in message
    assert re.match(r".*kernel.s:\d+:\d+: error: '.*' in bundle \d+ ", message)


def test_the_end_of_a_kernel():
    with pytest.raises(
        tilewright.Error, match="runs past its last bundle, number 2, without a HALT"
    ):
        from_text(3 * NOP).run()
    with pytest.raises(tilewright.Error, match="is followed by only 2 bundles"):
        from_text(END.removesuffix(NOP)).run()


@pytest.mark.parametrize("header", ["0, 1, 0, <", "0, 7, 2, !=", "0, 2147483647, 1, <="])
def test_an_endless_hardware_loop(header):
    message = fault_of(NOP + loop(header, 1000 * NOP))
    assert re.match(r".*kernel.s:2:1: error: 'loop .*' in bundle 1 is an endless loop", message)


def test_an_endless_loop_of_jumps():
    text = "again:\n" + loop("0, 3, 1, <", COUNT + 1000 * NOP) + line("spu: jmpr again")
    assert re.search("'jmpr .*' in bundle 1010 seems to close an endless loop", fault_of(text))


def test_a_long_loop_that_will_end_is_stopped_only_on_request():
    text = loop("0, 300000, 1, <", COUNT + 1000 * NOP)
    assert result_of(text) == 300_000
    assert "more than max_bundles" in fault_of(text, max_bundles=10**6)


@pytest.mark.parametrize("threads", ["1", "4"])
def test_the_fault_is_that_of_the_first_box_that_has_one(monkeypatch, threads):
    monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
    text = spaced("spu: mov_irf_dim 0 S1, I0", "spu: shl.i32 S1, S1, 5", "load: ld_l S0, S1")
    message = fault_of(text, index_space=(500,), boxes=500)
    assert "address 0x400" in message
    assert "in the box of size (1, 1, 1, 1, 1) at (32, 0, 0, 0, 0)" in message
