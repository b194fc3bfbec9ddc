"""The TPC's clock: each wait against a count by hand, and whole loops against a card's times."""

import numpy as np
import pytest

import tilewright
from cases import CASES
from measured_loops import MEASURED, simulated_cycles
from tilewright import tpc
from tpc_harness import (
    END,
    KERNELS,
    MARCHES,
    NOP,
    VENDOR,
    VENDOR_MARCHES,
    bundle,
    check_case,
    from_text,
    vendor_kernel,
)

LATENCY, PORT, JUMP = 120, 4, 7
STREAM = """void main(tensor a, tensor b, tensor out) {
  const int first = get_index_space_offset()[0], end = first + get_index_space_size()[0];
  %s
  for (int row = first; row < end; row++) {
    int5 at = {0, row};
    v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, a) + v_f32_ld_tnsr_b(at, b));
  }
}"""


def looped(count, *bundles):
    """The bundles in a hardware loop of 8, in which I2 goes down the rows."""
    body = "".join(bundles) + bundle(spu="add.i32 b00010 I2, 1, I2")
    return from_text(
        f"loop 0, {count}, 1, <, end\n{NOP}{body}{(7 - len(bundles)) * NOP}end:\n{END}"
    )


def waits(report):
    assert report.core_cycles == report.bundles + sum(report.waits.values())
    assert report.core_cycles == sum(line.cycles for line in report.source_lines)
    return {cause: cycles for cause, cycles in report.waits.items() if cycles}


def stream(march, rows, *options, pragma="", **keywords):
    kernel = from_text(STREAM % pragma, march, ".c", options)
    return kernel.run(*np.ones((3, rows, 64), np.float32), index_space=(rows,), **keywords)


@pytest.mark.parametrize("name", MEASURED)
def test_a_loop_takes_what_a_card_took(name):
    assert simulated_cycles(name) == pytest.approx(MEASURED[name].cycles, rel=0.15)


def test_only_the_first_load_of_a_slow_loop_is_waited_for():
    report = looped(100, bundle(load="ld_tnsr V0, 0, I2")).run(np.ones((100, 64), np.float32))
    assert waits(report) == {"load_data": LATENCY + PORT}


@pytest.mark.parametrize(("columns", "vectors"), [(64, 3), (96, 4.5)])
def test_loads_queue_for_their_port_and_one_across_two_vectors_counts_twice(columns, vectors):
    kernel = looped(1000, *(bundle(load=f"ld_tnsr V{n}, 0, I2") for n in range(3)))
    report = kernel.run(np.ones((1000, columns), np.float32))
    assert report.cycles == pytest.approx(1000 * vectors * PORT + LATENCY, abs=20)
    assert (report.verdict.limit, max(report.waits, key=report.waits.get)) == (
        "memory",
        "load_port",
    )


def test_a_load_outside_its_tensor_is_free():
    assert (
        waits(looped(9, bundle(load="ld_tnsr V0, 0, I2")).run(np.ones((0, 64), np.float32))) == {}
    )


def test_stores_queue_for_their_port():
    kernel = looped(1000, *(bundle(store=f"st_tnsr {n}, I2, V0") for n in range(3)))
    report = kernel.run(*np.ones((3, 1000, 64), np.float32))
    assert report.cycles == 1000 * 3 * PORT + 2
    assert list(waits(report)) == ["store_port"]


def test_a_taken_jump_costs_and_one_that_is_not_taken_does_not():
    kernel = from_text(
        f"""again:
        {bundle(spu="sub.i32 S0, S0, 1")}{3 * NOP}{bundle(spu="cmp_grt.i32 SP1, S0, 0")}{NOP}
        {bundle(spu="jmpr again, SP1")}{END}"""
    )
    report = kernel.run(50)
    assert (waits(report), report.verdict.limit) == ({"jump": 49 * JUMP}, "jumps")


@pytest.mark.parametrize(("columns", "misses"), [(1, 2), (8, 16), (32, 64)])
def test_the_scalar_cache_misses_once_for_each_line(columns, misses):
    kernel = looped(64, bundle(load="gen_addr AD0, 0, I2"), *6 * [NOP], bundle(load="ld_g S0, AD0"))
    report = kernel.run(np.ones((64, columns), np.int32))
    assert waits(report) == {"scalar_load": misses * LATENCY}


@pytest.mark.parametrize(("tables", "misses"), [((128, 129), 2), ((128, 129, 130), 30)])
def test_tables_that_do_not_fit_together_miss_every_time(tables, misses):
    lookups = (bundle(load=f"lookup_1c BV32 V{n + 1}, V0, {t}") + NOP for n, t in enumerate(tables))
    # A table of 128 entries has 13 lines of 128 bytes, which are 7 vectors.
    assert waits(looped(10, *lookups).run()) == {"lookup": misses * (LATENCY + 7 * PORT)}


def test_a_fence_waits_for_the_store_before_it():
    kernel = looped(10, bundle(store="st_tnsr 0, I2, V0"), bundle(store="aso"))
    report = kernel.run(np.ones((10, 64), np.float32))
    assert (waits(report), report.verdict.limit) == ({"fence": 10 * (LATENCY + PORT - 1)}, "fences")


@pytest.mark.parametrize(
    ("march", "cores", "gigahertz", "bandwidth"),
    [
        ("goya", 8, 1.9, 950),
        ("gaudi", 8, 1.9, 950),
        ("gaudi2", 24, 1.8, 1945),
        ("gaudi3", 64, 2, 2918),
    ],
)
def test_one_core_is_limited_by_its_port_and_all_by_the_memory(march, cores, gigahertz, bandwidth):
    rows = 512 * cores
    alone, together = stream(march, rows, boxes=1), stream(march, rows, boxes=cores)
    assert alone.cycles / rows == pytest.approx(2 * PORT, rel=0.02)
    assert alone.seconds == pytest.approx(alone.cycles / gigahertz / 1e9)
    assert together.nodes == cores
    assert 3 * 256 * rows / together.seconds / 1e9 == pytest.approx(bandwidth, rel=0.02)
    assert (alone.verdict.limit, together.verdict.limit) == ("memory", "dram")
    assert "the vector pipe waits for the load port, most of all at kernel.c:6" in str(alone)
    assert waits(together)["bandwidth"] > 0


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
@pytest.mark.parametrize("rows", [1, 2, 7, 100, 101])
def test_a_loop_counts_the_iterations_of_the_source(level, rows):
    (loop,) = stream("gaudi", rows, level).loops or [None]
    assert (loop.line, loop.iterations) == (4, rows) if loop else level != "-O2" and rows == 1


def test_a_loop_that_a_pragma_unrolls_does_too():
    source = STREAM.replace("row = first; row < end", "row = 0; row < 96") % "#pragma unroll(4)"
    (loop,) = from_text(source, "gaudi", ".c").run(*np.ones((3, 96, 64), np.float32)).loops
    assert loop.iterations == 96
    assert loop.trips <= 24


@pytest.mark.parametrize("march", MARCHES)
def test_a_loop_that_waits_for_its_loads_makes_none_for_other_boxes(march):
    for boxes in (3, 7, 20):
        assert stream(march, 100, boxes=boxes).dram_bytes_read == 2 * 100 * 256


def test_the_timeline_ends_when_the_run_does():
    with tilewright.timeline():
        report = stream("gaudi", 4096, boxes=11)
    assert max(record.end for record in report.records) == report.cycles
    assert sum(core.cycles for core in report.processors) == report.core_cycles


@pytest.mark.parametrize("march", VENDOR_MARCHES)
@pytest.mark.slow
def test_no_kernel_takes_more_cycles_than_the_vendors_code(march):
    slower = {}
    for name in CASES:
        if (VENDOR / f"{name}.{march}.O2.s").exists():
            kernels = tpc.compile(KERNELS / f"{name}.c", march), vendor_kernel(f"{name}.{march}.O2")
            ours, theirs = (check_case(kernel, name).cycles for kernel in kernels)
            if ours > theirs:
                slower[name] = ours, theirs
    assert slower == {}
