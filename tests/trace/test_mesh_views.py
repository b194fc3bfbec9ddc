"""The profilers on a launch that spans chips. test_page.py has the page."""

import json

import pytest

import tilewright
from profiled import read_perfetto, shift_round_a_ring

ROWS, ROW_BYTES = 40, 4096


@pytest.fixture
def run():
    with tilewright.timeline():
        shift_round_a_ring(ROWS, ROW_BYTES)
    return tilewright.last_run()


def test_the_report_has_each_link_once(run):
    links = {(each.source, each.target): each for each in run.ethernet_links}
    assert set(links) == {(0, 1), (1, 2), (2, 3), (3, 0)}
    for link in links.values():
        assert (link.direction, link.packets, link.bytes) == ("east", ROWS + 1, ROWS * ROW_BYTES)
        # A link of 100 Gb/s carries 12.5 bytes in a cycle, less its framing.
        assert link.load * run.cycles == pytest.approx(link.bytes / 12.5, rel=0.1)


def test_full_packets_are_limited_by_the_link_and_small_ones_are_not():
    shift_round_a_ring(200, 4096)
    verdict = tilewright.last_run().mesh_verdict
    assert verdict.limit == "ethernet"
    assert "only one carries data" in verdict.advice[0]
    shift_round_a_ring(200, 256)
    assert tilewright.last_run().mesh_verdict.limit != "ethernet"


def test_perfetto_has_a_process_for_each_chip_on_one_clock(run, tmp_path):
    run.write_trace(tmp_path / "run.pftrace")
    slices, _ = read_perfetto((tmp_path / "run.pftrace").read_bytes())
    assert len(slices["Launches", "Launch"]) == 1
    for chip in run.chips:
        name = f"Chip {chip.device}"
        packets = slices[name, "Ethernet", f"east 0, to chip {(chip.device + 1) % 4}"]
        assert [each.arguments["bytes"] for each in packets] == [ROW_BYTES] * ROWS + [0]
        kernel = slices[name, "Core (0,0)", "BRISC lines"][-1]
        assert (kernel.depth, kernel.end) == (0, chip.cycles)  # A cycle is a nanosecond.
        assert kernel.begin < packets[0].begin < packets[-1].end < run.cycles


def test_chromes_trace_has_the_same(run, tmp_path):
    run.write_trace(tmp_path / "run.json")
    events = json.loads((tmp_path / "run.json").read_text())["traceEvents"]
    assert {each["pid"] for each in events} == {"Launches", *(f"Chip {n}" for n in range(4))}
    packets = [each for each in events if each["tid"] == "Ethernet east 0, to chip 0"]
    assert {each["pid"] for each in packets} == {"Chip 3"}
    assert len(packets) == ROWS + 1


def test_the_summary_ends_with_the_mesh(monkeypatch, capsys):
    monkeypatch.setenv("TTLANG_PERF_DUMP", "1")
    shift_round_a_ring(ROWS, ROW_BYTES)
    chips, _, mesh = capsys.readouterr().out.partition("=== MESH SUMMARY ===")
    assert [f"on chip {n}" in chips for n in range(4)] == [True] * 4
    assert "link 0 from chip 3 east to chip 0" in mesh
    assert f"160.0 KB in {ROWS + 1} packets" in mesh
