"""The Perfetto trace, its server, and the JSON Lines events."""

import json
import os
import pty
import re
import socket
import subprocess
import sys
from collections import Counter
from http.client import HTTPConnection
from itertools import pairwise
from pathlib import Path

import pytest

import tilewright
from harness import run_script
from profiled import TILE_BYTES, by_hand, launch, line_of, read_perfetto, stream, write_script

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_trace_reads_back_whole(chip, device, tmp_path):
    with tilewright.timeline():
        stream(device, turns=9, grid=(2, 2))
    run = tilewright.last_run()
    run.write_trace(tmp_path / "a trace")
    slices, counts = read_perfetto((tmp_path / "a trace").read_bytes())

    (whole,) = slices["Launches", "Launch"]
    assert (whole.name, whole.begin, whole.end) == ("streaming", 0, round(run.seconds * 1e9))
    for track in run.processors:
        row = slices["Core ({},{})".format(*track.node), f"{track.processor} lines"]
        by_depth = [sum(s.arguments["cycles"] for s in row if s.depth == d) for d in range(3)]
        assert by_depth == [track.cycles, track.cycles, track.stalled]
    names = Counter(each.name for each in slices["Core (1,1)", "NCRISC lines"])
    assert names[f"profiled.py:{line_of('read')}"] == names["waits for reads"] == 9
    bursts = slices["Core (0,1)", "NCRISC transfers"]
    assert sum(each.arguments["bytes_read"] for each in bursts) == 9 * 2 * TILE_BYTES

    # The mean that was summed during the launch is the area under the counters.
    levels = [row for (_, name), row in counts.items() if name == "CB[0] feed"]
    area = sum(pages * (b - a) for row in levels for (a, pages), (b, _) in pairwise(row))
    assert area / 4 / whole.end == pytest.approx(run.buffers[0].mean_pages, rel=0.02)  # Whole ns.


def test_ten_thousand_zones_in_both_formats(device, tmp_path):
    body = """DeviceZoneScopedN("\\"all\\"\\n\\xff é");
        for (uint32_t i = 0; i < 10000; ++i) { DeviceZoneScopedN("turn"); DeviceRecordEvent(i); }"""
    with tilewright.timeline():
        run = by_hand(device, body)
    expected = {'"all"\n\ufffd é': 1, "turn": 10_000, "event": 10_000}
    run.write_trace(tmp_path / "trace.pftrace")
    row = read_perfetto((tmp_path / "trace.pftrace").read_bytes())[0]["Core (0,0)", "NCRISC"]
    assert Counter(each.name for each in row) == expected
    assert [each.arguments["value"] for each in row if each.name == "event"] == [*range(10_000)]

    run.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert Counter(each["name"] for each in events if each["tid"] == "NCRISC") == expected
    (whole,) = [each for each in events if each["pid"] == "Launches"]
    assert whole["dur"] == pytest.approx(run.seconds * 1e6)


@pytest.mark.parametrize("by", ["flag", "variable"])
def test_launches_lie_end_to_end(tmp_path, monkeypatch, by):
    monkeypatch.chdir(tmp_path)
    script = write_script(tmp_path, "stream(device); import os; os.chdir('/'); stream(device, 1)")
    if by == "flag":
        run = launch("--perfetto", "out.pftrace", script)
    else:
        run = run_script(script, TILEWRIGHT_PERFETTO="out.pftrace")
    assert (run.returncode, run.stderr) == (0, "")
    first, second = read_perfetto(Path("out.pftrace").read_bytes())[0]["Launches", "Launch"]
    assert 0 == first.begin < first.end == second.begin < second.end


def serving(tmp_path, stdin, body="stream(device)"):
    return subprocess.Popen(
        [sys.executable, write_script(tmp_path, body)],
        env=os.environ | {"TTLANG_PERF_SERV": "1", "TMPDIR": str(tmp_path)},
        stdin=stdin,
        stdout=subprocess.PIPE,
        text=True,
    )


def get(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_the_server_waits_for_enter_at_a_terminal(tmp_path):
    keyboard, terminal = pty.openpty()
    with serving(tmp_path, terminal, "stream(device); stream(device)") as process:
        try:
            banner = "".join(iter(process.stdout.readline, "Press Enter to stop the server...\n"))
            port = int(re.search(r"http://localhost:(\d+)", banner)[1])
            listeners = re.findall(
                rf"(\w+):{port:04X} \w+:0000 0A", Path("/proc/net/tcp").read_text()
            )
            assert listeners == [socket.inet_aton("127.0.0.1")[::-1].hex().upper()]
            assert len(read_perfetto(get(port, "/trace.pftrace")[1])[0]["Launches", "Launch"]) == 2
            assert json.loads(get(port, "/trace.json")[1])["traceEvents"]
            assert b"Open in the Perfetto UI" in get(port, "/")[1]
            assert get(port, "/job.py")[0] == 404
            assert get(port, "/trace.json", Host="elsewhere.example")[0] == 403
            os.write(keyboard, b"\n")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


@pytest.mark.parametrize("stdin", [subprocess.DEVNULL, subprocess.PIPE], ids=["closed", "silent"])
def test_without_a_terminal_the_run_ends_and_the_trace_is_saved(tmp_path, stdin):
    body = "from tilewright._profile import server; server._PATIENCE = 0.1; stream(device)"
    with serving(tmp_path, stdin, body) as process:
        assert process.wait(120) == 0
        saved = re.search(r"saved in (.*)", process.stdout.read())[1]
    assert read_perfetto(Path(saved).read_bytes())[0]["Launches", "Launch"]


def events_of(tmp_path, script, *flags):
    run = launch(script, "--trace", tmp_path / "events.jsonl", *flags)
    assert (run.returncode, run.stderr) == (0, "")
    return [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]


def test_events_follow_the_program(tmp_path):
    events = events_of(tmp_path, write_script(tmp_path, "stream(device, 3); stream(device, 4)"))
    assert [event["tick"] for event in events] == sorted(event["tick"] for event in events)
    assert (events[0]["event"], events[-1]["event"]) == ("operation_start", "operation_end")
    counts = Counter(event["event"] for event in events)
    assert counts["kernel_start"] == counts["kernel_end"] == 2 * 2 * 3
    assert counts["kernel_block"] == counts["kernel_unblock"] > 0
    assert {event["occupied"] for event in events if "occupied" in event} <= {0, 1, 2}

    own = [e for e in events if e["kernel"] == "node1-read" and not e["event"].startswith("kernel")]
    turn = ["dfb_reserve_begin", "dfb_reserve_end", "copy_start", "copy_end", "dfb_push"]
    assert [event["event"] for event in own] == turn * 7
    assert own[3] == own[3] | {"tensor": "source", "tiles": 2, "direction": "read", "dram": 2}


@pytest.mark.parametrize(
    "flags, prefixes",
    [
        (["--trace-events", "dfb, copy"], {"dfb", "copy"}),
        (["--no-trace-events=dfb,copy"], {"operation", "kernel"}),
    ],
)
def test_events_are_filtered(tmp_path, flags, prefixes):
    events = events_of(tmp_path, write_script(tmp_path), *flags)
    assert {event["event"].partition("_")[0] for event in events} == prefixes


def statistics(path):
    main = "from tilewright._profile.stats import main; raise SystemExit(main())"
    return run_script("-c", main, path)


def test_pipes_and_their_statistics(tmp_path):
    events = events_of(tmp_path, EXAMPLES / "multicast_matmul.py")
    row = [event for event in events if event.get("pipe") == "pipe_(0,1)_to_(1:4,1)"]
    assert Counter((event["event"], event["kernel"], event["tiles"]) for event in row) == {
        ("pipe_send", "node1-share_a", 4): 5,
        **{("pipe_recv", f"node{3 * x + 1}-share_a", 4): 5 for x in (1, 2, 3)},
    }

    with open(tmp_path / "events.jsonl", "ab") as file:
        file.write(b'\n[1]\n\xff{"event"\n')
    run = statistics(tmp_path / "events.jsonl")
    assert (run.returncode, run.stderr.count("warning: this is no event")) == (0, 2)
    rows = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert "a 0 0 0 0 60 0 60 0" in rows  # It has 6 x 10 tiles, each read once from DRAM.
    assert "pipe_(0,1)_to_(1:4,1) 15 5 60 20" in rows
    assert "a_dfb node0 5 5 20 20" in rows


def test_statistics_of_a_missing_file(tmp_path):
    run = statistics(tmp_path / "absent")
    assert (run.returncode, run.stdout) == (1, "")
    assert "absent': No such file" in run.stderr
