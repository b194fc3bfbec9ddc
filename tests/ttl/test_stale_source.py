"""The code that runs is the code that Python holds, and no cache outlives its inputs."""

import enum
import importlib
import os
import runpy
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import ttl
import ttnn
from harness import download, upload

KERNEL = """\
import ttl
{imports}

@ttl.operation(grid=(1, 1))
def scale(a, y):
    feed, drain = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))

    @ttl.compute()
    def compute():
        with feed.wait() as block, drain.reserve() as out:
            out.store({expression})

    @ttl.datamovement()
    def move():
        ttl.copy(a[0, 0], feed.reserve()).wait()
        ttl.copy(drain.wait(), y[0, 0]).wait()
"""
APPLY = """
import numpy as np, ttnn

def apply(operation):
    a, y = (ttnn.from_numpy(np.ones((32, 32), np.float32)) for _ in range(2))
    operation(a, y)
    return int(ttnn.to_numpy(y)[0, 0])
"""


def kernel(expression, imports=""):
    return KERNEL.format(expression=expression, imports=imports)


def apply(operation):
    a, y = (upload(np.ones((32, 32)), None, ttnn.float32) for _ in range(2))
    operation(a, y)
    return download(y)[0, 0]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Every version of a file has the same time, as those of a quick tuner may."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, text):
        path = tmp_path / f"{name}.py"
        path.write_text(text)
        os.utime(path, (1, 1))
        importlib.invalidate_caches()
        return str(path)

    yield write
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_a_reloaded_module(write):
    write("edited", kernel("block * 2"))
    module = importlib.import_module("edited")
    old = module.scale
    assert apply(old) == 2
    write("edited", kernel("block * 3"))
    assert (apply(importlib.reload(module).scale), apply(old)) == (3, 2)


def test_a_file_that_a_tuner_rewrites_before_any_version_runs(write):
    versions = [runpy.run_path(write("tuned", kernel(f"block * {n}"))) for n in range(2, 90)]
    assert [apply(versions[n]["scale"]) for n in (0, 87, 1)] == [2, 89, 3]


@pytest.mark.parametrize("edit", ["def gain(x): return x * 9", "def gain(x:", ""])
def test_a_helper_that_is_edited_after_its_import(write, edit):
    write("helper", "def gain(x): return x * 2")
    scale = runpy.run_path(write("user", kernel("helper.gain(block)", "import helper")))["scale"]
    write("helper", edit)
    assert apply(scale) == 2
    write("helper", "def gain(x): return x * 5")
    importlib.reload(sys.modules["helper"])
    assert apply(scale) == 5


def test_an_operation_that_is_made_after_its_file_has_changed(write):
    factory = "def make():\n" + textwrap.indent(kernel("block * {}") + "return scale", "    ")
    make = runpy.run_path(write("factory", factory.format(2)))["make"]
    write("factory", factory.format(7))
    assert apply(make()) == 2


@pytest.mark.parametrize("way", [["-"], ["-i"]], ids=["standard input", "the REPL"])
def test_an_operation_without_a_file(way):
    text = kernel("block * 4").replace("\n\n    @", "\n    @") + APPLY + "\nprint(apply(scale))\n"
    text = text.replace("\nimport numpy", "\n\nimport numpy")
    done = subprocess.run(
        [sys.executable, *way], input=text, capture_output=True, text=True, check=True
    )
    assert done.stdout == "4\n", done.stderr


def test_ipython_edits_reloads_and_reruns(tmp_path):
    def edit(name, text):
        return f"edit({name!r}, {text!r})"

    with_helper = "from helper import gain"
    cells = [
        APPLY,
        "import itertools, os, pathlib\nclock = itertools.count(2_000_000_000, 10)\n"
        "def edit(name, text):\n"
        "    pathlib.Path(name).write_text(text)\n"
        "    os.utime(name, (next(clock),) * 2)",
        "%load_ext autoreload",
        "%autoreload 2",
        edit("helper.py", "def gain(x):\n    return x * 2\n"),
        edit("kernel.py", kernel("gain(block)", with_helper)),
        "import kernel\nfrom kernel import scale",
        show := "print('got', apply(scale), apply(kernel.scale))",
        edit("helper.py", "# Moved down.\ndef gain(x):\n    return x * 3\n"),
        show,
        edit("kernel.py", kernel("gain(block) + 10", with_helper)),
        show,
        # A new global makes IPython reload the whole module, and not just one function.
        edit("kernel.py", kernel("gain(block) + STEP", with_helper + "\nSTEP = 20")),
        show,
        "def gain(x):\n    return x * 4",
        kernel("gain(block)"),
        show,
        "def gain(x):\n    return x * 5",
        show,
        kernel("gain(block) * 2"),
        show,
    ]
    script = (
        "from IPython import InteractiveShell\n"
        "shell = InteractiveShell.instance()\n"
        f"for cell in {cells!r}:\n"
        "    shell.run_cell(cell, store_history=True).raise_error()"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    got = [line[4:] for line in done.stdout.splitlines() if line.startswith("got ")]
    assert got == ["2 2", "3 3", "13 13", "23 23", "4 23", "5 23", "10 23"], done


GAIN = 2


class Setting(enum.Enum):
    ONLY = 1

    def gain(self):
        return GAIN


def gain_of_global():
    return GAIN


@pytest.mark.parametrize(
    "expression",
    [
        "SETTING.gain()",
        "helper.__globals__['GAIN']",
        "getattr(helper, '__globals__')['GAIN']",
        "int(FILE.read_text())",
        "int(__import__('os').environ['GAIN'])",
        "a.gain",
    ],
)
def test_an_input_that_changes_between_calls(write, monkeypatch, tmp_path, expression):
    names = {"SETTING": Setting.ONLY, "helper": gain_of_global, "FILE": tmp_path / "gain"}
    scale = runpy.run_path(write("reads", kernel(f"block * {expression}")), names)["scale"]
    for gain in (2, 3, 2):
        monkeypatch.setitem(globals(), "GAIN", gain)
        monkeypatch.setenv("GAIN", str(gain))
        names["FILE"].write_text(str(gain))
        assert (
            apply(lambda a, y: (setattr(a, "gain", gain) if "a." in expression else 0, scale(a, y)))
            == gain
        )


def test_a_header_that_is_found_elsewhere(monkeypatch, tmp_path):
    @ttl.operation(grid=(1, 1))
    def record(y):
        value = ttl.call_extern_func(
            "variant.hpp",
            "variant",
            result_type=ttl.ScalarType.I32,
            kernel=ttl.KernelKind.DATA_MOVEMENT,
        )
        with ttl.make_dataflow_buffer_like(y, shape=(1, 1)).reserve() as block:
            ttl.raw_element_write(block, 0, 0, value)
            ttl.copy(block, y[0, 0]).wait()

    y = ttnn.zeros((1, 1), ttnn.int32, ttnn.ROW_MAJOR_LAYOUT)
    for number in (2, 3):
        folder = tmp_path / str(number)
        folder.mkdir()
        (folder / "variant.hpp").write_text(f"inline int variant() {{ return {number}; }}\n")
        monkeypatch.chdir(folder)
        record(y)
        assert y.item() == number
