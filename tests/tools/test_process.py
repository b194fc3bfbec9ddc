"""Threads, forks, the end of the process, and a working directory that has gone."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tilewright
import ttnn
from harness import run_script

HELPERS = Path(__file__).parents[1] / "common"


def output_of(text, tmp_path):
    """With an empty cache, so that the compilers run."""
    script = tmp_path / "script.py"
    script.write_text("import os, threading, time\nimport tilewright, ttnn\n" + text)
    done = run_script(script, TILEWRIGHT_CACHE_DIR=str(tmp_path / "cache"), PYTHONPATH=str(HELPERS))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.slow
def test_the_working_directory_is_removed(tmp_path):
    text = f"""
import numpy as np, harness, engines, tilewright.tpc
os.mkdir({str(tmp_path / "gone")!r})
os.chdir({str(tmp_path / "gone")!r})
os.rmdir(os.getcwd())
x = np.ones((32, 32))
print(ttnn.ones((1,)).item(), harness.evaluate(lambda a: a + a, x)[0, 0])
print(engines.compute_on([x[None]], 1, "init_sfpu(0, 16); SECTION(1, copy_tile(0, 0, 0));").max())
print(tilewright.tpc.compile({str(HELPERS.parent / "tpc/kernels/add_f32.c")!r}).march)
"""
    assert output_of(text, tmp_path).split() == ["1.0", "2.0", "1.0", "gaudi"]


ENDLESS = """
import numpy as np, metalium
def work():
    device = ttnn.open_device()
    out = metalium.tensor(device, np.zeros((1, 8), np.uint32))
    metalium.run([out], metalium.reader("for (volatile int n = 0;; n = 1 - n) {}"))
"""
PRODUCTS = """
def work():
    a = ttnn.ones((512, 512), layout=ttnn.TILE_LAYOUT)
    while True:
        a @ a
"""


@pytest.mark.parametrize("work", [ENDLESS, PRODUCTS], ids=["endless", "products"])
@pytest.mark.parametrize("delay", [0.1, 1.5])
def test_the_process_ends_while_a_daemon_thread_works(tmp_path, work, delay):
    start = f"threading.Thread(target=work, daemon=True).start()\ntime.sleep({delay})\nprint('end')"
    limit = "os.environ['TILEWRIGHT_SPIN_LIMIT'] = str(10**17)\n"
    assert output_of(limit + work + start, tmp_path) == "end\n"


def test_a_fork_while_another_thread_compiles(tmp_path):
    text = """
import warnings  # From 3.12 on, Python warns of any fork in a process that has threads.
warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
x = ttnn.ones((32, 32), device=ttnn.open_device())
names = "exp log sin cos tanh sqrt".split()
thread = threading.Thread(target=lambda: [getattr(ttnn, name)(x) for name in names])
thread.start()
for _ in range(2):
    time.sleep(0.05)
    if (child := os.fork()) == 0:
        os._exit(int(ttnn.sum(x * 3).item() != 3072))
    print(os.waitpid(child, 0)[1])
thread.join()
"""
    assert output_of(text, tmp_path) == "0\n0\n"


@pytest.mark.slow
def test_tensors_come_and_go_while_another_thread_launches(tmp_path):
    text = """
device = ttnn.open_device()
a = ttnn.ones((2048, 2048), layout=ttnn.TILE_LAYOUT, device=device)
thread = threading.Thread(target=lambda: print(ttnn.max(a @ a).item()))
thread.start()
while thread.is_alive():
    ttnn.zeros((32, 32), device=device)
"""
    assert output_of(text, tmp_path) == "2048.0\n"


def test_last_run_belongs_to_its_thread():
    def name_after(operation):
        with pytest.raises(tilewright.Error, match="nothing has been launched"):
            tilewright.last_run()
        operation(x)
        return tilewright.last_run().name

    x = ttnn.exp(ttnn.ones((1,)))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(name_after, ttnn.neg).result() == "ttnn.neg"
    assert tilewright.last_run().name == "ttnn.exp"


@pytest.mark.parametrize(
    "text",
    [
        "module {" * 100_000,
        "module attributes {a.b = " + "[" * 100_000,
        '"a.b"() : () -> ' + "tuple<" * 100_000,
        "#a = affine_map<(d) -> (" + "-" * 100_000 + "d >",
    ],
    ids=["regions", "attributes", "types", "signs"],
)
def test_ttlang_opt_refuses_absurd_nesting(text):
    tool = Path(sys.executable).with_name("ttlang-opt")
    done = subprocess.run([tool], input=text, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr[:10]) == (1, "<stdin>:1:")
