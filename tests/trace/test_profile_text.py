"""The profilers that print, in TT-Lang's layouts."""

import csv
import json
import re

import pytest

import tilewright
from metalium import grid
from profiled import by_hand, launch, line_of, stream, write_script

ZONES = """for (int i = 0; i < 3; ++i) {
    DeviceZoneScopedN("ttl_read");
    noc_async_read(t0.get_noc_addr(0), room, 32); noc_async_read_barrier();
}
DeviceZoneScopedN("a, \\"b\\"\\n\\033\\xff{}");"""


def test_nothing_is_printed_unless_asked_for(device, monkeypatch, capsys):
    monkeypatch.setenv("TTLANG_PERF_DUMP", "0")
    monkeypatch.setenv("TTLANG_SIGNPOST_PROFILE", "1")  # There are no signposts.
    stream(device)
    assert capsys.readouterr() == ("", "")


def test_perf_summary(device, monkeypatch, capsys):
    monkeypatch.setenv("TTLANG_PERF_DUMP", "1")
    stream(device, turns=5, grid=(3, 1), width=4)
    run = tilewright.last_run()
    summary, graph = capsys.readouterr().out.split("=== CB FLOW GRAPH ===\n")
    assert summary.startswith("=== PERF SUMMARY ===\narch: wormhole, freq: 1000 MHz")
    assert re.search(r"^--- Program \d+ \(streaming\) ---$", summary, re.M)
    for line in [
        "grid: 3x1 (3 cores)",
        f"duration: {run.cycles:,} cycles ({run.cycles / 1000:.1f} us)",
        "  DRAM read:        120.0 KB  (60 transfers)",
        f"  effective BW:   {2 * 60 * 2048 / run.cycles:.1f} GB/s (total payload / duration)",
        "  transfer size:  2.0 KB (uniform)",
        "  barriers:       15 read (1 per 4 reads), 15 write (1 per 4 writes)",
        "  noc reads:      NOC_0=60",
        "  noc writes:     NOC_1=60",
        "  DRAM channels:  12",
    ]:
        assert line in summary.splitlines()
    times = re.findall(r"^    (\w+) +[\d,]+ cycles", summary, re.M)
    assert times == ["BRISC", "NCRISC", "TRISC_0", "TRISC_1", "TRISC_2"]

    copy = {"kernel": "read", "thread": "noc", "line": line_of("read"), "direction": "read"}
    assert json.loads(graph)["circular_buffers"][0] == {
        "cb_index": 0,
        "name": "feed",
        "producers": [
            {"kernel": "read", "thread": "noc", "line": line_of("reserve"), "op": "cb_reserve"}
        ],
        "consumers": [
            {"kernel": "compute", "thread": "compute", "line": line_of("wait"), "op": "cb_wait"}
        ],
        "dma_ops": [copy | {"op": "copy"}],
        "wait_ops": [copy | {"op": "wait"}],
    }


def test_auto_profile(device, monkeypatch, capsys):
    monkeypatch.setenv("TTLANG_AUTO_PROFILE", "1")
    stream(device, turns=200, grid=(1, 1))
    run = tilewright.last_run()
    text = capsys.readouterr().out
    headings = re.findall(r"^(TTLANG AUTO-PROFILE REPORT|THREAD: \w+|[A-Z]+ [A-Z]+$)", text, re.M)
    assert headings == [
        "TTLANG AUTO-PROFILE REPORT",
        *(f"THREAD: {name}" for name in ["NCRISC", "BRISC", "TRISC_0", "TRISC_1", "TRISC_2"]),
        "THREAD SUMMARY",
        "ROOFLINE ANALYSIS",
    ]
    (copy,) = [line for line in run.lines if line.line == line_of("read")]
    (row,) = [row for row in text.splitlines() if row.startswith(f"{copy.line} ")]
    assert "ttl.copy(source[row, 0:width], block).wait()" in row
    assert "(x200" in row
    assert row.endswith(f"[busy {copy.busy:,}, stalled {copy.stalled:,}]")
    assert re.search(
        r"├─ [\d,]+ cb_reserve \(x200\) feed.*\n.*╰─ .* cb_push \(implicit\) \(x200", text
    )
    assert re.search(r"^  \d+% memory bound$", text, re.M)
    assert run.verdict.headline in text
    assert "\033" not in text


def test_all_three_follow_each_launch_of_hand_written_kernels(device, monkeypatch, capsys):
    for variable in ("TTLANG_PERF_DUMP", "TTLANG_AUTO_PROFILE", "TTLANG_SIGNPOST_PROFILE"):
        monkeypatch.setenv(variable, "1")
    for _ in range(2):
        run = by_hand(device, ZONES, grid(2))
        text = capsys.readouterr().out
        for heading in ("PERF SUMMARY", "AUTO-PROFILE REPORT", "SIGNPOST PROFILE"):
            assert text.count(heading) == 1
    assert "noc_async_read(t0.get_noc_addr(0), room, 32);" in text
    rows = [row.split() for row in text.split("SIGNPOST PROFILE")[1].splitlines() if "  " in row]
    zones = [zone for zone in run.zones if zone.name == "read"]
    total = sum(zone.cycles for zone in zones)
    figures = [6, total, total // 6, min(z.shortest for z in zones), max(z.longest for z in zones)]
    assert rows[0] == ["NAME", "THREAD", "COUNT", "TOTAL", "AVG", "MIN", "MAX"]
    assert rows[2] == ["read", "NCRISC", *(f"{figure:,}" for figure in figures)]
    assert rows[3][:4] == ["a,", '"b"\\x0a\\x1b\ufffd{}', "NCRISC", "2"]


def test_a_terminal_without_unicode(tmp_path):
    run = launch(write_script(tmp_path), TTLANG_AUTO_PROFILE="1", PYTHONIOENCODING="ascii")
    assert (run.returncode, run.stderr) == (0, "")
    assert "ROOFLINE ANALYSIS" in run.stdout


def test_the_device_profilers_log(device, monkeypatch, tmp_path):
    monkeypatch.setenv("TT_METAL_DEVICE_PROFILER", "1")
    monkeypatch.setenv("TT_METAL_HOME", str(tmp_path))
    runs = [by_hand(device, ZONES) for _ in range(2)]
    with open(tmp_path / "generated/profiler/.logs/profile_log_device.csv", newline="") as file:
        assert "CHIP_FREQ[MHz]: 1000" in file.readline()
        rows = list(csv.DictReader(file, skipinitialspace=True))
    names = {row["zone name"] for row in rows}
    assert names == {"NCRISC-KERNEL", "ttl_read", 'a, "b"\n\033\ufffd{}'}
    signs = {"ZONE_START": -1, "ZONE_END": 1}
    times = [(row, int(row["time[cycles since reset]"])) for row in rows]
    in_reads = sum(signs[row["type"]] * t for row, t in times if row["zone name"] == "ttl_read")
    assert in_reads == sum(run.zones[0].cycles for run in runs)
    assert times[-1][1] == sum(run.cycles for run in runs)


@pytest.mark.parametrize("variable", ["TTLANG_AUTO_PROFILE", "TTLANG_PERF_SERV"])
def test_a_build_without_tracing_says_so(device, monkeypatch, variable):
    monkeypatch.setattr(tilewright._trace, "ENABLED", False)
    stream(device)
    monkeypatch.setenv(variable, "1")
    with pytest.raises(tilewright.Error, match=rf"(?s){variable} needs.*ENABLE_PERF_TRACE=OFF"):
        stream(device)
