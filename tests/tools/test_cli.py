"""The launcher, run in a process of its own through the entry points of pyproject.toml."""

import ast
import sys
from pathlib import Path

import pytest

from harness import column, run_script

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[2]
ENTRY_POINTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
REPORT = """
import os
import sys
import ttnn
from tilewright._overrides import overrides
print(dict(
    vars(overrides),
    numerics=os.environ.get("TILEWRIGHT_NUMERICS"),
    argv=sys.argv[1:],
    arch=ttnn.open_device().arch().name.lower(),
    devices=(ttnn.get_num_devices(), ttnn.GetNumAvailableDevices()),
))
"""


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Runs a command line in a folder where job.py holds `source`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bin").mkdir()

    def run(line, source=REPORT, **variables):
        command, *words = line.split()
        module, function = ENTRY_POINTS[command].split(":")
        program = tmp_path / "bin" / command
        program.write_text(f"from {module} import {function}\nraise SystemExit({function}())")
        (tmp_path / "job.py").write_text(source)
        return run_script(program, *words, **variables)

    return run


def report(run):
    assert run.returncode == 0, run.stderr
    return ast.literal_eval(run.stdout)


def test_defaults(launch):
    assert report(launch("tilewright run job.py")) == {
        **dict.fromkeys(["grid", "max_l1", "max_dfbs", "num_devices"]),
        **dict.fromkeys(["check_values", "strict", "cross_check", "promotes_to_float32"], False),
        "checks": "",
        "numerics": None,
        "argv": [],
        "arch": "wormhole_b0",
        "devices": (4, 4),
    }


@pytest.mark.parametrize("line", ["tilewright run {} job.py", "tt-lang-sim job.py {}"])
def test_flags_go_on_either_side_of_the_script(launch, line):
    run = launch(
        line.format(
            "--chip blackhole --grid=2,3 --max-l1 4096 --max-dfbs 5 --num-devices 4 --exact "
            "--scheduler greedy --backend emule --no-float32-promotion --dry-run --check-values "
            "--checks race=warning --strict"
        ),
        TILEWRIGHT_CHIP="wormhole",
    )
    assert run.stderr == ""
    assert report(run) == {
        "grid": (2, 3),
        "max_l1": 4096,
        "max_dfbs": 5,
        "num_devices": 4,
        "numerics": "exact",
        "check_values": True,
        "checks": "race=warning",
        "strict": True,
        "cross_check": False,
        "promotes_to_float32": False,
        "argv": [],
        "arch": "blackhole",
        "devices": (4, 4),
    }


def test_other_arguments_reach_the_script_in_order(launch):
    got = report(launch("tt-lang-sim --ttl-x job.py --max 3 --grid 1,2 -h in.py -- --grid 9 --"))
    assert got["argv"] == ["--ttl-x", "--max", "3", "-h", "in.py", "--grid", "9", "--"]
    assert got["grid"] == (1, 2)


@pytest.mark.parametrize(
    "words, file",
    [("--trace job.py", "trace.jsonl"), ("job.py --trace t --trace-events dfb,copy", "t")],
)
def test_the_trace_has_a_default_name(launch, tmp_path, words, file):
    assert report(launch(f"tt-lang-sim {words}"))["argv"] == []
    assert (tmp_path / file).read_text() == ""


def test_an_output_may_be_a_stream(launch):
    run = launch("tilewright run --report /dev/stdout job.py", "")
    assert run.stdout.startswith("<!doctype html>")


@pytest.mark.parametrize(
    "line, message",
    [
        ("tilewright run absent.py", "cannot read the script 'absent.py': No such file"),
        ("tilewright run", "name the script"),
        ("tilewright job.py", "invalid choice"),
        ("tt-lang-sim job.py --grid 4", "'4' is not two numbers"),
        ("tt-lang-sim job.py --grid 0,4", "'0' is not a whole number of 1 or more"),
        ("tt-lang-sim job.py --chip grayskull", "invalid choice"),
        ("tt-lang-sim job.py --max-l1", "expected one argument"),
        ("tt-lang-sim job.py --report no/page.html", "cannot write 'no/page.html': No such file"),
        ("tt-lang-sim job.py --report page.html --perfetto bin", "not the name of a file"),
        ("tt-lang-sim job.py --report out --trace ./out", "another output has taken"),
        ("tt-lang-sim --report job.py job.py", "would overwrite 'job.py'"),
        ("tt-lang-sim job.py --trace --trace-events dbf", "'dbf' is not one of operation"),
        ("tt-lang-sim job.py --no-trace-events dfb", "--no-trace-events requires --trace"),
        ("tt-lang-sim job.py --trace --trace-events dfb --no-trace-events copy", "exclusive"),
    ],
)
def test_bad_command_lines(launch, tmp_path, line, message):
    run = launch(line)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"bin", "job.py"}


def test_the_stand_in_wins_over_an_installed_ttnn(launch, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/ttnn.py").write_text("raise SystemExit('the installed ttnn')")
    source = """
from utils.block_allocation import split_work_to_nodes
from sim import ttl, ttnn
import ttnn.device, tilewright.ttnn, utils.correctness
assert ttnn is tilewright.ttnn and utils is ttl.utils
"""
    run = launch("tilewright run job.py", source, PYTHONPATH=str(tmp_path / "site"))
    assert (run.returncode, run.stderr) == (0, "")


def test_the_script_is_main_and_its_neighbours_come_first(launch, tmp_path):
    for name in ("utils", "sim"):
        (tmp_path / f"{name}.py").write_text("MINE = 3")
    source = """
import __main__, sim, utils
assert __name__ == "__main__" and vars(__main__) is globals() and __file__.endswith("job.py")
raise SystemExit(sim.MINE + utils.MINE)
"""
    assert launch("tilewright run job.py", source).returncode == 6


def test_our_errors_are_printed_as_diagnostics(launch, tmp_path):
    run = launch("tilewright run job.py", "import ttnn\nttnn.zeros(3)\n")
    assert run.returncode == 1
    assert run.stderr.startswith(f"{tmp_path / 'job.py'}:2{column(1)}: error: ttnn.zeros: 'shape'")
    assert "Traceback" not in run.stderr


def test_other_errors_read_as_under_python(launch, tmp_path):
    run = launch("tilewright run job.py", "def f():\n    return 1 / 0\nf()\n")
    assert (run.returncode, run.stderr) == (1, run_script(tmp_path / "job.py").stderr)


def test_a_kernel_runs(launch):
    run = launch("tt-lang-sim job.py", (ROOT / "examples/demo.py").read_text())
    assert "matches NumPy" in run.stdout
