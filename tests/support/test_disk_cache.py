"""The cache of compiled code that processes share."""

import json
import os
import subprocess
import sys
import time

import pytest

import harness
from harness import run_script

# Prints whether a TT-Lang kernel is right, a number from a header, and the compilers it loaded.
SCRIPT = """\
import json, re, sys
from pathlib import Path
import numpy as np
import tilewright, ttl, ttnn

FACTOR = 3

@ttl.operation(grid=(1, 1))
def scale(a, y):
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=2)

    @ttl.compute()
    def compute():
        with a_dfb.wait() as x, y_dfb.reserve() as out:
            out.store(x * FACTOR)

    @ttl.datamovement()
    def read():
        with a_dfb.reserve() as block:
            ttl.copy(a[0, 0], block).wait()

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as block:
            ttl.copy(block, y[0, 0]).wait()

device = ttnn.open_device()
values = np.arange(1024).reshape(32, 32) % 13 + 1.0
a, y = (ttnn.from_numpy(values, ttnn.bfloat16, device=device) for _ in range(2))
scale(a, y)
(factor,) = np.unique(ttnn.to_numpy(y, np.float64) / values)
cycles = tilewright.last_run().cycles
loaded = set(re.findall(r"lib(MLIR|clang-cpp)", Path("/proc/self/maps").read_text()))
print(json.dumps({"factor": factor, "cycles": cycles, "loaded": sorted(loaded)}))
"""

HEADER_SCRIPT = """\
import sys
import numpy as np
import ttnn
from metalium import cb, run, tensor, writer

body = '''
for (int n = 0; n < 8; ++n) reinterpret_cast<volatile uint32_t*>(get_write_ptr(0))[n] = VALUE;
noc_async_write(get_write_ptr(0), t0.get_noc_addr(0), 32);
noc_async_write_barrier();
'''
before = '''
#if __has_include("maybe.h")
#define VALUE 9
#else
#include "value.h"
#endif
'''
out = tensor(ttnn.open_device(), np.zeros((1, 8), np.uint32))
kernel = writer(body, before=before, compiler_include_paths=sys.argv[1:])
print(run([out], kernel, cbs=[cb(0)])[0, 0])
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "a cäche"
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.py"
    path.write_text(SCRIPT)
    return path


def entries(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def answer(script, *arguments, **variables):
    done = run_script(script, *arguments, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_a_second_process_compiles_nothing(cache, script):
    first = answer(script)
    assert (first["factor"], first["loaded"]) == (3, ["MLIR", "clang-cpp"])
    assert answer(script, "--an-argument-of-its-own") == first | {"loaded": []}
    assert cache.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_an_edit_a_flag_or_another_chip_takes_effect(cache, script):
    first = answer(script)
    assert "MLIR" in answer(script, "--no-ttl-maximize-dst")["loaded"]
    assert answer(script, TILEWRIGHT_CHIP="blackhole")["cycles"] != first["cycles"]
    script.write_text(SCRIPT.replace("FACTOR = 3", "FACTOR = 5"))
    assert answer(script)["factor"] == 5


def test_damaged_entries_are_rebuilt(cache, script):
    first = answer(script)
    files = entries(cache)
    whole = [path.read_bytes() for path in files]
    damages = [
        lambda data: b"",
        lambda data: data[:20],
        lambda data: data[:-1],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: next(other for other in whole if other != data),
        lambda data: data + b"\0",
    ]
    for path, data, damage in zip(files, whole, damages, strict=True):
        path.write_bytes(damage(data))
    assert answer(script) == first
    assert answer(script)["loaded"] == []


def test_a_folder_that_cannot_be_made_only_costs_time(script):
    assert answer(script, TILEWRIGHT_CACHE_DIR=str(script / "below a file"))["factor"] == 3


def test_processes_share_the_cache_and_may_be_killed(cache, script):
    def start():
        return subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE)

    with start() as victim, start() as one, start() as other:
        while not entries(cache) and victim.poll() is None:
            time.sleep(0.001)
        victim.kill()
        assert [json.load(each.stdout)["factor"] for each in (one, other)] == [3, 3]
    # What a writer leaves if it dies before its rename.
    entry = entries(cache)[0]
    entry.with_name(entry.name + ".17").write_bytes(entry.read_bytes()[:100])
    assert answer(script)["loaded"] == []


@pytest.mark.slow
def test_a_header_that_changes_appears_or_is_shadowed_is_seen(cache, tmp_path):
    script, near, far = tmp_path / "script.py", tmp_path / "near", tmp_path / "far"
    script.write_text(HEADER_SCRIPT)
    near.mkdir()
    far.mkdir()
    for path, value in [(far / "value.h", 1), (far / "value.h", 2), (near / "value.h", 3)]:
        path.write_text(f"#define VALUE {value}\n")
        os.utime(path, (0, 0))
        assert answer(script, near, far, PYTHONPATH=os.path.dirname(harness.__file__)) == value
    (far / "maybe.h").touch()
    assert answer(script, near, far, PYTHONPATH=os.path.dirname(harness.__file__)) == 9


def test_the_entries_used_longest_ago_make_room(cache, script):
    answer(script)
    entry = max(entries(cache), key=lambda path: path.stat().st_size)
    entry.unlink()
    old, recent, foreign = (entry.with_name(name) for name in ("0" * 32, "1" * 32, "notes.txt"))
    for age, path in enumerate([foreign, old, recent]):
        path.write_bytes(bytes(3 << 20))
        os.utime(path, (age, age))
    answer(script)
    assert [path.exists() for path in (entry, recent, old, foreign)] == [True, True, False, True]
