"""Options, variables and `ttlang-opt`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttl
from harness import compute_source, data, download, evaluate, fails_at, run_script, upload
from ttl.compiler_options import CompilerOptions

ROOT = Path(__file__).parents[2]
X = data((1, 2))
SCALE = 2


@ttl.operation(grid=(1, 1), options="--no-ttl-fpu-binary-ops")
def scaled_square(a, y):
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, 2))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 2))

    @ttl.compute()
    def compute():
        with a_dfb.wait() as x, y_dfb.reserve() as result:
            result.store(x * x * SCALE)

    @ttl.datamovement()
    def move():
        with a_dfb.reserve() as block:
            ttl.copy(a[0, 0:2], block).wait()
        with y_dfb.wait() as block:
            ttl.copy(block, y[0, 0:2]).wait()


@pytest.fixture
def tensors(device):
    return upload(np.full_like(X, 3), device), upload(0 * X, device)


def test_the_command_line_beats_the_variable_which_beats_the_decorator(tensors, monkeypatch):
    def uses_fpu(**keywords):
        scaled_square(*tensors, **keywords)
        return "mul_tiles(" in compute_source()

    assert not uses_fpu()
    assert uses_fpu(options="--no-ttl-maximize-dst")  # It replaces the decorator's whole string.
    monkeypatch.setenv("TTLANG_COMPILER_OPTIONS", "--ttl-fpu-binary-ops")
    assert uses_fpu()
    sys.argv += ["--size", "3", "--no-ttl-fpu-binary-ops", "--ttl-of-the-script"]
    assert not uses_fpu()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--ttl-maximise-dst", "the nearest is --ttl-maximize-dst"),
        ("--ttl-l1-budget lots", "needs a whole number"),
        ("--ttl-l1-budget", "needs a whole number"),
        ("--ttl-maximize-dst=no", "takes no value"),
    ],
)
def test_bad_options(tensors, flags, phrase, monkeypatch):
    with fails_at("keyword", phrase, "options=", kind=ValueError):
        scaled_square(*tensors, options=flags)  # keyword
    monkeypatch.setenv("TTLANG_COMPILER_OPTIONS", flags)
    with fails_at("variable", phrase, "TTLANG_COMPILER_OPTIONS", kind=ValueError):
        scaled_square(*tensors)  # variable


@pytest.mark.parametrize("flags", ["--ttl-l1-budget 16383", "--ttl-l1-budget=16383"])
def test_l1_budget(tensors, flags):
    scaled_square(*tensors, options=flags.replace("383", "384"))
    with pytest.raises(tilewright.Error, match="need 16384 bytes on each node"):
        scaled_square(*tensors, options=flags)


def test_compiler_buffers_can_be_forbidden():
    def formula(x):
        return ttl.transpose(-x)  # staged

    with fails_at("staged", "--no-ttl-compiler-dfbs"):
        evaluate(formula, data((1, 1)), options="--no-ttl-compiler-dfbs")


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        ("--ttl-specialize-cores", {"specialize_cores": True}),
        ("--no-ttl-combine-pack-tiles", {"combine_pack_tiles": False}),
        ("--ttl-pipe-batch-tiles 7", {"pipe_batch_tiles": 7}),
        ("--ttl-auto-sync", {"auto_sync": True, "subblock_sync": True}),  # Two names of one option.
    ],
)
def test_an_option_without_effect_sets_no_other(flags, changed):
    assert CompilerOptions.from_string(flags)._values() == CompilerOptions()._values() | changed


def test_help_lists_what_the_manual_lists():
    run = run_script(ROOT / "examples/demo.py", "--ttl-help")
    assert (run.returncode, "cycles" in run.stdout) == (0, False)
    listed = re.findall(
        r"^  (--ttl-[\w-]+).*\(default: ([\w-]+)\)\n +(.*)", run.stdout, re.MULTILINE
    )
    manual = (ROOT / "docs/reference/options.md").read_text()
    assert listed == re.findall(
        r"^\| `(--ttl-[\w-]+).*` \| ([\w-]+) \| (.*) \|$", manual, re.MULTILINE
    )
    assert len(listed) > 2


def test_compile_only_launches_nothing(tensors, monkeypatch, tmp_path):
    monkeypatch.setenv("TTLANG_COMPILE_ONLY", "1")
    monkeypatch.setenv("TILEWRIGHT_KERNEL_DIR", str(tmp_path))
    scaled_square(*tensors)
    assert not download(tensors[1]).any()
    assert "kernel_main" in (tmp_path / "scaled_square/compute.cpp").read_text()


def test_ttlang_opt_takes_the_initial_module_to_the_final_one(tensors, monkeypatch, tmp_path):
    initial, final = tmp_path / "in it.mlir", tmp_path / "final.mlir"
    scaled_square(*tensors, options="")  # A cached program does not hide the files.
    monkeypatch.setenv("TTLANG_INITIAL_MLIR", str(initial))
    monkeypatch.setenv("TTLANG_FINAL_MLIR", str(final))
    scaled_square(*tensors, options="")
    assert 'call_opaque "mul_tiles"' in final.read_text()

    def optimise(*flags):
        tool = Path(sys.executable).with_name("ttlang-opt")
        return subprocess.run([tool, initial, *flags], capture_output=True, text=True, check=True)

    lowered = optimise("--ttl-to-ttkernel-pipeline=lower-to-emitc=true").stdout
    assert lowered.strip() == final.read_text().strip()
    assert "fpu_binary" not in optimise("--ttl-to-ttkernel-pipeline=enable-fpu-binary-ops=0").stdout


def test_a_path_that_cannot_be_written(tensors, monkeypatch, tmp_path):
    monkeypatch.setenv("TTLANG_FINAL_MLIR", str(tmp_path / "missing/final.mlir"))
    with fails_at("call", "cannot write", "final.mlir"):
        scaled_square(*tensors)  # call


def test_a_program_is_rebuilt_when_a_value_that_it_reads_changes(tensors, monkeypatch):
    scaled_square(*tensors)
    assert (download(tensors[1]) == 18).all()
    monkeypatch.setitem(globals(), "SCALE", 4)
    scaled_square(*tensors)
    assert (download(tensors[1]) == 36).all()


def test_a_cached_program_uses_the_new_tensors(tensors, device):
    scaled_square(*tensors)
    fresh = upload(np.full_like(X, 5), device), upload(0 * X, device)
    scaled_square(*fresh)
    assert (download(tensors[1])[0, 0], download(fresh[1])[0, 0]) == (18, 50)
