"""Kernel libraries with either glue interface: built by CMake, and run from C++ and from Python."""

import ctypes
import enum
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tilewright
from tilewright import tpc

Twist = enum.IntEnum(
    "Twist",
    "NONE NARROW_PATTERN BLANK_PATTERN NO_SCALAR_COUNT SIX_DIMENSIONS ONLY_FIRST_ROW IN_PLACE "
    "NO_AUXILIARY ROW_BY_ROW",
    start=0,
)
SHIFT = np.resize(np.arange(64, dtype=np.float32) * 1000, 100)
X = np.arange(3 * 130, dtype=np.float32).reshape(3, 130)[:, :100].copy()
WANT = X / 2 + SHIFT
each_interface = pytest.mark.parametrize("interface", ["new", "old"])


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("glue") / "with space"
    for command in [
        [Path(sys.executable).with_name("tilewright"), "tpc-cmake", folder / "tpc.cmake"],
        ["cmake", "-C", folder / "tpc.cmake", "-S", Path(__file__).with_name("glue"), "-B", folder],
        ["cmake", "--build", folder],
    ]:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def library(build):
    return tpc.load_library(build / "libnew.so")


def params(twist=Twist.NONE):
    return struct.pack("fi", 0.5, twist)


def run(library, twist=Twist.NONE, x=X, **options):
    out = np.zeros_like(X)
    library.run("shifted", [x], [out], params(twist), **options)
    return out


def simulate(build, interface, twist=Twist.NONE, *words, **variables):
    command = [build / "simulate", interface, str(twist.value), *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def output_of(done):
    assert done.returncode == 0, done.stderr
    return np.float32(done.stdout.split()[2:]).reshape(X.shape)


@each_interface
def test_run_simulation_takes_strides_and_ignores_absent_dimensions(build, interface):
    done = simulate(build, interface)
    np.testing.assert_array_equal(output_of(done), WANT)
    assert done.stderr == ""


def test_run_simulation_counts_as_a_run_from_python_does(build, library):
    report = library.run("shifted", X, np.zeros_like(X), params(), boxes=1)
    cycles, bundles = map(int, simulate(build, "new").stdout.split()[:2])
    assert bundles == report.bundles <= cycles
    split = simulate(build, "new", TILEWRIGHT_TPC_BOXES="3")
    np.testing.assert_array_equal(output_of(split), WANT)
    assert int(split.stdout.split()[1]) > bundles


@each_interface
def test_run_simulation_warns_of_a_wrong_pattern_unless_asked_to_stop(build, interface):
    done = simulate(build, interface, Twist.NARROW_PATTERN)
    np.testing.assert_array_equal(output_of(done), WANT)
    assert "shifted.c:9" in done.stderr and "warning" in done.stderr
    assert "input 0 ('in')" in done.stderr and "v_f32_ld_tnsr_b(at, in)" in done.stderr
    for variables in [{"TILEWRIGHT_CHECKS": "strict"}, {"TILEWRIGHT_TPC_BOXES": "2"}]:
        done = simulate(build, interface, Twist.NARROW_PATTERN, **variables)
        assert done.returncode == 1 and "[tpc-access-pattern]" in done.stderr


@pytest.mark.parametrize("twist", [Twist.NARROW_PATTERN, Twist.BLANK_PATTERN])
def test_run_simulation_can_ignore_patterns(build, twist):
    assert simulate(build, "new", twist, "ignore").stderr == ""


@pytest.mark.parametrize(
    "words, variables, cause",
    [
        (["null"], {}, "descriptor 0 of 'shifted' has a null address"),
        ([], {"TPC_RUNNER": "1"}, "asks for a card"),
        ([], {"TILEWRIGHT_TPC_BOXES": "0"}, "1 or more"),
        ([], {"TILEWRIGHT_CHECKS": "nonsense=off"}, "nonsense"),
    ],
)
def test_run_simulation_ends_the_program_with_a_message(build, words, variables, cause):
    done = simulate(build, "new", Twist.NONE, *words, **variables)
    assert done.returncode == 1 and done.stderr.startswith("error: ") and cause in done.stderr


@each_interface
def test_a_library_lists_and_runs_its_kernels(build, interface):
    library = tpc.load_library(build / f"lib{interface}.so")
    assert library.guids() == library.guids("gaudi") == ["shifted"]
    assert library.guids("goya") == []
    np.testing.assert_array_equal(run(library, boxes=(2, 3)), WANT)
    with pytest.raises(tilewright.Error, match=r"(?s)shifted.c:9.*input 0 \('in'\)") as caught:
        run(library, Twist.NARROW_PATTERN)
    assert caught.value.check == "tpc-access-pattern"


def test_the_older_interface_gives_the_padding(build):
    got = run(tpc.load_library(build / "libold.so"), x=X[:, :90].copy())
    np.testing.assert_array_equal(got, np.where(np.arange(100) < 90, WANT, 4.5 + SHIFT))


def test_the_runtime_fills_shares_and_splits_as_the_glue_asks(library):
    filled = np.where(np.arange(3)[:, None] == 0, WANT, -5)
    np.testing.assert_array_equal(run(library, Twist.ONLY_FIRST_ROW), filled)
    x = X.copy()
    np.testing.assert_array_equal(run(library, Twist.IN_PLACE, x), WANT)
    np.testing.assert_array_equal(x, X)
    assert library.run("shifted", X, x, params(Twist.ROW_BY_ROW), boxes=1).boxes == 3


@pytest.mark.parametrize(
    "twist, words",
    [
        (Twist.BLANK_PATTERN, "no access pattern for dimensions 0, 1 of input 0"),
        (Twist.NO_SCALAR_COUNT, "sets paramsNr to 0, and the kernel takes 1 scalar"),
    ],
)
def test_what_only_a_card_would_mind_is_a_warning(library, twist, words):
    with pytest.warns(tilewright.CheckWarning, match=words):
        np.testing.assert_array_equal(run(library, twist), WANT)


def test_parameters_may_be_a_ctypes_structure(library):
    class Params(ctypes.Structure):
        _fields_ = (("gain", ctypes.c_float), ("twist", ctypes.c_int))

    out = np.zeros_like(X)
    library.run("shifted", X, out, Params(gain=3))
    np.testing.assert_array_equal(out, 3 * X + SHIFT)


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"guid": "other"}, "has no kernel 'other'"),
        ({"march": "goya"}, "it has one for gaudi"),
        ({"inputs": [X, X]}, "(?s)GLUE_INCOMPATIBLE_INPUT_COUNT.*it takes 1 input"),
        ({"inputs": [np.int32(X)]}, r"(?s)GLUE_INCOMPATIBLE_DATA_TYPE.*i32 \(100, 3\)"),
        ({"inputs": [np.float16(X)]}, r"(?s)GLUE_INCOMPATIBLE_DATA_TYPE.*f16 \(100, 3\)"),
        ({"inputs": [X] * 16}, "up to 16 tensors"),
        ({"inputs": [2.0]}, "input 0 must be an array"),
        ({"outputs": np.frombuffer(bytes(4), np.float32)}, "output 0 is read-only"),
        ({"params": 0.5}, "params must be bytes"),
        ({"params": b""}, "crashes when it is given 0 bytes"),
        ({"params": params()[:4]}, "crashes when it is given 4 bytes"),
        ({"params": params(Twist.SIX_DIMENSIONS)}, "6 dimensions"),
        ({"params": params(Twist.NO_AUXILIARY)}, "takes 3 tensors, and the node has 2"),
    ],
)
def test_a_bad_call_is_refused(library, changes, words):
    call = {"guid": "shifted", "inputs": X, "outputs": np.zeros_like(X), "params": params()}
    with pytest.raises(tilewright.Error, match=words):
        library.run(**call | changes)


def test_only_a_kernel_library_loads(build):
    with pytest.raises(tilewright.Error, match="cannot load the kernel library"):
        tpc.load_library(build / "shifted.o")
    with pytest.raises(tilewright.Error, match="not a library of TPC kernels"):
        tpc.load_library(tilewright._tpc.__file__)


def test_a_kernel_becomes_an_operator_of_pytorch(library):
    import torch

    @library.operator("glue_test::shifted", "shifted")
    def shifted(x: torch.Tensor, gain: float = 2, twist: int = 0) -> torch.Tensor:
        return x.new_empty(x.shape)

    @library.operator("glue_test::halved", "shifted", params=lambda x, name: params())
    def halved(x: torch.Tensor, name: str) -> torch.Tensor:
        return x.new_empty(x.shape)

    x = torch.from_numpy(X.T.copy()).T
    np.testing.assert_array_equal(shifted(x), 2 * X + SHIFT)
    np.testing.assert_array_equal(torch.ops.glue_test.shifted(x, gain=3), 3 * X + SHIFT)
    np.testing.assert_array_equal(halved(x, "any"), WANT)
    assert shifted(x.to("meta")).shape == x.shape
    with pytest.raises(tilewright.Error, match="has no kernel 'other'"):
        library.operator("glue_test::other", "other")
