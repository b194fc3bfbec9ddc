"""Builds operations outside the tree, as docs/guide/adding-an-operation.md says to."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch

import tilewright
import ttnn
from operands import Maker, assert_matches

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/operations"
RELEASED = Path(__file__).with_name("released") / "axpy"  # As the first release has it.


def run(*command, folder=None):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def command(*words, folder=None):
    return run(Path(sys.executable).with_name("tilewright"), *words, folder=folder)


def build(source, folder):
    package = command("cmake-dir").stdout.strip()
    done = run("cmake", "-GNinja", "-S", source, "-B", folder, f"-DTilewright_DIR={package}")
    assert done.returncode == 0, done.stderr
    done = run("cmake", "--build", folder)
    assert done.returncode == 0, done.stdout


def build_and_test(folder):
    build(folder, folder / "build")
    done = run(sys.executable, "-m", "pytest", folder=folder)
    assert "3 passed" in done.stdout, done.stdout


@pytest.mark.slow
def test_what_new_op_writes_builds_and_passes_its_test(tmp_path):
    folder = tmp_path / "my opérations"
    folder.mkdir()
    assert command("new-op", "fused_scale", folder=folder).returncode == 0
    assert not any("axpy" in path.read_text().lower() for path in folder.rglob("*.*"))
    build_and_test(folder / "fused_scale")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("Bad Name", "in lower case"), ("add", "already a ttnn.add"), ("mine", "File exists")],
)
def test_new_op_refuses(tmp_path, name, reason):
    (tmp_path / "mine").mkdir()
    done = command("new-op", name, folder=tmp_path)
    assert done.returncode == 2
    assert reason in done.stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]


@pytest.mark.slow
def test_the_released_example_still_builds_and_passes_its_test(tmp_path):
    """The guide's present example is what new-op writes."""
    folder = shutil.copytree(RELEASED, tmp_path / "axpy")
    for name in ("CMakeLists.txt", "ttnn_axpy.py"):
        shutil.copy(EXAMPLES / "axpy" / name, folder)
    (folder / "check_axpy.py").rename(folder / "test_axpy.py")
    build_and_test(folder)


@pytest.mark.slow
def test_a_factory_can_launch_a_tpc_kernel(device, tmp_path):
    build(EXAMPLES / "tpc_rms_norm", tmp_path)
    (operation,) = tilewright.load_operations(tmp_path / "tpc_rms_norm.so")
    make = Maker(device, ttnn.float32)
    for hit in (False, True):
        x, gains = make(33, 70), make(70)
        expected = torch.rms_norm(ttnn.to_torch(x), (70,), ttnn.to_torch(gains), 1e-6)
        assert_matches(operation(x, gains, output_tensor=x), expected)
        with tilewright.profile() as profile:
            operation(x, gains, epsilon=0.5)
        assert [row.cache_hit for row in profile.rows] == [hit]


def test_an_operation_outside_the_tree_can_use_the_kits(device, tmp_path):
    build(EXAMPLES / "soft_cap", tmp_path)
    (operation,) = tilewright.load_operations(tmp_path / "soft_cap.so")
    x = Maker(device)(33, 70)
    assert_matches(
        operation(x, 1.5), (1.5 * torch.tanh(ttnn.to_torch(x).double() / 1.5)).bfloat16()
    )


def test_the_guide_shows_the_code_that_is_tested():
    guide = (ROOT / "docs/guide/adding-an-operation.md").read_text()
    shown = re.findall(r"<!-- (\S+) \[(\w+)\] -->\n```\w+\n(.*?)```", guide, re.DOTALL)
    assert len(shown) == len(re.findall("```(cpp|python)", guide))
    for path, mark, code in shown:
        part = re.search(rf"\[{mark}\]\n(.*?\n) *\S+ \[end\]", (ROOT / path).read_text(), re.DOTALL)
        assert textwrap.dedent(part[1]) == code


def test_the_compiler_names_each_missing_member(tmp_path):
    members = ["validate_on_program_cache_miss", "compute_output_specs", "select_program_factory"]
    members += ["create", "override_runtime_arguments"]
    source = (RELEASED / "axpy.cpp").read_text().replace('#include "ops/Operation.h"', "")
    variants = (
        f"namespace without_{name} {{ {source.replace(f' {name}(', ' misspelt(')} }}"
        for name in members
    )
    path = tmp_path / "operations.cpp"
    path.write_text('#include "ops/Operation.h"\n#define KERNELS\n' + "\n".join(variants))
    package = Path(command("cmake-dir").stdout.strip()).parent
    includes = [f"-I{package}/include", f"-I{package}/device/metalium", "-DTW_PERF_TRACE=1"]
    errors = run("clang++-22", "-std=c++20", "-fsyntax-only", *includes, path).stderr
    for name in members:
        assert re.search(f"because .*has_{name}", errors), errors


def test_a_file_that_is_no_library_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"cannot load the operations: .*missing\.so"):
        tilewright.load_operations(tmp_path / "missing.so")
