"""What a long launch shows."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

TENSIX = """\
import numpy as np
import ttl, ttnn

@ttl.operation(grid=(2, 1))
def endless(a):
    @ttl.datamovement()
    def spin():
        x = ttl.node(dims=1)
        for _ in range(2**30):
            for _ in range(2**30):
                x = (x * 5 + 1) % 1009
                assert x != 252

x = ttnn.from_numpy(np.zeros((32, 32)), ttnn.bfloat16, device=ttnn.open_device())
launch = lambda: endless(x)
"""

INTERRUPTED = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(int(sys.argv[1]))
try:
    launch()
except KeyboardInterrupt:
    print("stopped", file=sys.stderr)
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_SPIN_LIMIT", str(10**15))
    script = tmp_path / "script.py"
    script.write_text(TENSIX + INTERRUPTED)
    return [sys.executable, script]


def test_a_terminal_gets_one_line_that_advances_and_is_erased(command):
    line = r"\r\[\d+ s\] endless: cycle (\d+), 0 of 2 processors done *"
    ours, theirs = pty.openpty()
    with subprocess.Popen([*command, "120"], stderr=theirs) as process:
        os.close(theirs)
        shown = ""
        while len(re.findall(line, shown)) < 2:
            shown += os.read(ours, 4096).decode()
        process.send_signal(signal.SIGINT)
        while not shown.endswith("\n"):
            shown += os.read(ours, 4096).decode()
    os.close(ours)
    assert re.fullmatch(rf"({line})+\r +\rstopped\r\n", shown)
    first, second, *_ = map(int, re.findall(line, shown))
    assert first < second


@pytest.mark.slow
def test_a_pipe_gets_nothing(command):
    assert subprocess.run([*command, "4"], capture_output=True, text=True).stderr == "stopped\n"
