"""The figures on `last_run()`, against counts that follow from the programs."""

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import data, run_kernel, upload
from metalium import grid
from profiled import TILE_BYTES, by_hand, line_of, stream


def test_every_cycle_is_billed_once(device):
    stream(device, grid=(3, 2))
    run = tilewright.last_run()
    assert len(run.processors) == 6 * 5
    assert max(each.cycles for each in run.processors) == run.cycles
    for processor in {each.processor for each in run.processors}:
        tracks = [each for each in run.processors if each.processor == processor]
        lines = [each for each in run.lines if each.processor == processor]
        assert sum(each.busy for each in lines) == sum(each.busy for each in tracks)
        for cause in tracks[0].stalls:
            assert sum(e.stalls[cause] for e in lines) == sum(e.stalls[cause] for e in tracks)
    for row in run.processors + run.lines:
        assert row.cycles == row.busy + row.stalled == row.busy + sum(row.stalls.values())


def test_stalls_are_at_the_lines_that_wait(device):
    stream(device, turns=7)
    lines = {(each.line, each.processor): each for each in tilewright.last_run().lines}
    copy = lines[line_of("read"), "NCRISC"]
    assert (copy.kernel, copy.runs) == ("read", 2 * 7)
    assert copy.shortest * copy.runs <= copy.cycles <= copy.longest * copy.runs
    assert copy.stalled == copy.stalls["read"] > copy.busy > 0
    wait = lines[line_of("wait"), "TRISC_0"]
    assert wait.stalled == wait.stalls["data"] > 0


def test_traffic_and_buffers(chip, device):
    stream(device, turns=5, grid=(3, 1), width=4)
    run = tilewright.last_run()
    tiles = 5 * 3 * 4
    assert run.traffic["dram_read"] == run.traffic["dram_write"] == (tiles, tiles * TILE_BYTES)
    assert run.traffic["l1_read"] == run.traffic["multicast"] == (0, 0)
    assert run.dram_bytes_read + run.dram_bytes_written == sum(bank.bytes for bank in run.banks)
    assert {link.noc for link in run.links} == {0, 1}
    assert all(0 < each.load <= 1 for each in run.links + run.banks)
    feed, drain = run.buffers
    assert (feed.name, feed.pages, feed.page_bytes, feed.nodes) == ("feed", 8, TILE_BYTES, 3)
    assert feed.reserves == feed.pushes == feed.waits == feed.pops == drain.pops == 15
    unpackers = [each for each in run.processors if each.processor == "TRISC_0"]
    assert feed.consumer_stalled == sum(each.stalls["data"] for each in unpackers)


def test_links_lead_from_the_bank_to_the_reader(device):
    run = by_hand(device, "noc_async_read(t0.get_noc_addr(0), room, 32); noc_async_read_barrier();")
    step = {link.source: link.target for link in run.links}
    (place,) = set(step) - set(step.values())
    while place in step:
        place = step.pop(place)
    assert (place, step) == ((1, 1), {})  # The router of Wormhole's node (0, 0).


def test_ten_thousand_signposts_give_ten_thousand_records(device):
    source = upload(data((1, 1)), device)

    @ttl.operation(grid=(1, 1))
    def marked(source):
        feed = ttl.make_dataflow_buffer_like(source, (1, 1), block_count=2)

        @ttl.datamovement()
        def read():
            for _ in range(10_000):
                with ttl.signpost("a turn"), feed.reserve() as block:
                    ttl.copy(source[0, 0], block).wait()

        @ttl.datamovement()
        def drop():
            for _ in range(10_000):
                feed.wait().pop()

    with tilewright.timeline():
        marked(source)
    run = tilewright.last_run()
    (zone,), (feed,) = run.zones, run.buffers
    assert (zone.name, zone.processor, zone.file, zone.runs) == (
        "a turn",
        "NCRISC",
        __file__,
        10_000,
    )
    assert len(run.records) == feed.reserves == feed.pushes == 10_000
    assert sum(record.end - record.begin for record in run.records) == zone.cycles


def test_a_signpost_in_compute_is_on_all_three_processors():
    def body(feed, drain):
        with ttl.signpost("all"), feed.wait() as block, drain.reserve() as out:
            out.store(ttl.math.exp(block))

    run_kernel(body, [[data((1, 1))]], (1, 1))
    zones = tilewright.last_run().zones
    assert [(each.processor, each.runs) for each in zones] == [(f"TRISC_{i}", 1) for i in range(3)]


READ = "noc_async_read(t0.get_noc_addr(0), room, 32); noc_async_read_barrier();"


def test_zones_nest_and_cost_nothing(device):
    plain = by_hand(device, READ * 3).cycles
    body = f"""
        DeviceZoneScopedN("outer"); {READ}
        {{ DeviceZoneScopedSumN1("inner"); {READ} DeviceTimestampedData("seen", 1ULL << 40); }}
        {{ DeviceZoneScopedN("empty"); }} {READ}"""
    with tilewright.timeline():
        run = by_hand(device, body)
    assert run.cycles == plain
    outer, inner, empty, seen = run.records
    assert [each.name for each in run.records] == ["outer", "inner", "empty", "seen"]
    assert outer.begin < inner.begin < inner.end == empty.begin == empty.end < outer.end
    assert (seen.begin, seen.value, outer.value) == (inner.end, 1 << 40, None)


def test_zones_are_kept_by_node(device):
    body = f'for (uint32_t i = 0; i <= x; ++i) {{ DeviceZoneScopedN("turn"); {READ} }}'
    run = by_hand(device, body, grid(3))
    assert {zone.node: zone.runs for zone in run.zones} == {
        (0, 0): 1,
        (1, 0): 2,
        (2, 0): 3,
    }


def test_a_loop_without_calls_is_billed_to_its_own_line(device):
    body = f"""uint32_t h = x;
        for (uint32_t i = 0; i < 5000 + x; ++i) h = h * 31 + (h >> 3);
        {READ} if (h == 7) {{ {READ} }}"""
    run = by_hand(device, body)
    (source,) = run.sources.values()
    assert "5000" in source.splitlines()[max(run.lines, key=lambda line: line.busy).line - 1]


@pytest.mark.parametrize(
    "variable", ["TTLANG_PERF_DUMP", "TTLANG_AUTO_PROFILE", "TTLANG_SIGNPOST_PROFILE"]
)
def test_profiling_changes_neither_results_nor_cycles(device, monkeypatch, variable):
    plain = stream(device, work=ttl.math.exp)
    before = tilewright.last_run()
    monkeypatch.setenv(variable, "1")
    with tilewright.timeline():
        np.testing.assert_array_equal(stream(device, work=ttl.math.exp), plain)
    after = tilewright.last_run()
    for figure in ("cycles", "processors", "lines", "buffers", "traffic", "links", "verdict"):
        assert getattr(after, figure) == getattr(before, figure)


def test_events_must_be_asked_for(device, tmp_path):
    ttnn.add(*[upload(data((1, 1)), device)] * 2)
    assert tilewright.last_run().lines
    with pytest.raises(tilewright.Error, match=r"(?s)only its totals.*tilewright.timeline\(\)"):
        tilewright.last_run().write_trace(tmp_path / "trace")
    assert not list(tmp_path.iterdir())


def heavy(block):
    for _ in range(6):
        block = ttl.math.tanh(block)
    return block


def test_verdict_on_heavy_arithmetic(device):
    stream(device, turns=16, work=heavy)
    verdict = tilewright.last_run().verdict
    assert verdict.limit == "compute"
    assert "math engine" in verdict.headline
    assert any("2 of 64" in advice for advice in verdict.advice)


def test_verdict_on_one_tile_at_a_time(device):
    stream(device, turns=32, width=1)
    verdict = tilewright.last_run().verdict
    assert verdict.limit == "latency"
    assert "2.0 KB on average" in verdict.advice[0]


def test_verdict_on_single_buffers_and_its_cure(device):
    stream(device, turns=32, width=8, depth=1)
    single = tilewright.last_run()
    assert "Give 'feed'" in single.verdict.advice[0]
    stream(device, turns=32, width=8, depth=2)
    double = tilewright.last_run()
    assert double.cycles < single.cycles
    assert not any("second block" in advice for advice in double.verdict.advice)


def test_a_second_block_is_not_advised_where_it_would_win_nothing(device):
    stream(device, turns=32, depth=1, work=ttl.math.exp)
    single = tilewright.last_run()
    stream(device, turns=32, depth=2, work=ttl.math.exp)
    assert tilewright.last_run().cycles > 0.95 * single.cycles
    assert not any("second block" in advice for advice in single.verdict.advice)


@pytest.mark.parametrize(
    "limit, cores, address, size",
    [
        ("dram", grid(4), "t0.get_noc_addr(0)", 4096),
        ("network", grid(4), "get_noc_addr(18 + 4 + x, 18, room)", 4096),
        ("issue", (0, 0), "t0.get_noc_addr(i % 12)", 32),
    ],
)
def test_verdict_on_streams_of_reads(device, limit, cores, address, size):
    body = f"""for (uint32_t i = 0; i < 300; ++i) noc_async_read({address}, room + 8192, {size});
               noc_async_read_barrier();"""
    with tilewright.checks(stray_access="off"):  # The other nodes have no buffers.
        verdict = by_hand(device, body, cores, pages=12, page_bytes=4096).verdict
    assert verdict.limit == limit, verdict
