"""The way out to a card: emitted launchers, and tensors of Tenstorrent's ttnn."""

import ast
import enum
import runpy
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import download, upload

VALUES = np.random.default_rng(7).normal(size=(32, 128)).astype(np.float32)


@ttl.operation(grid=(4, 1), math_fidelity="HiFi2")
def rotate(a, y):
    """Each node computes on a tile and hands it to the next."""
    ring = ttl.PipeNet([ttl.Pipe((x, 0), ((x + 1) % 4, 0)) for x in range(4)])
    loaded, squared, passed = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(3))

    @ttl.compute()
    def square():
        with loaded.wait() as x, squared.reserve() as out:
            out.store(ttl.math.exp(x) * x)

    @ttl.datamovement()
    def send():
        with loaded.reserve() as block:
            ttl.copy(a[0, ttl.node(dims=1)], block).wait()
        with squared.wait() as block:
            ring.if_src(lambda pipe: ttl.copy(block, pipe).wait())

    @ttl.datamovement()
    def receive():
        with passed.reserve() as block:
            ring.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
        with passed.wait() as block:
            ttl.copy(block, y[0, ttl.node(dims=1)]).wait()


def pair(device, dtype=ttnn.bfloat16, config=ttnn.DRAM_MEMORY_CONFIG):
    return [
        ttnn.from_numpy(x, dtype, layout=ttnn.TILE_LAYOUT, device=device, memory_config=config)
        for x in (VALUES, 0 * VALUES)
    ]


def emit(monkeypatch, path, operation, *tensors):
    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(path))
    operation(*tensors)
    monkeypatch.delenv("TTLANG_EMIT_RUNNER")


SHARDED = ttnn.create_sharded_memory_config(
    VALUES.shape, ttnn.CoreGrid(y=1, x=4), ttnn.ShardStrategy.WIDTH
)


@pytest.mark.parametrize(
    ("dtype", "config"),
    [(ttnn.float32, ttnn.DRAM_MEMORY_CONFIG), (ttnn.bfloat16, SHARDED)],
    ids=["float32", "sharded"],
)
def test_a_moved_launcher_gives_the_same_bytes(chip, monkeypatch, tmp_path, dtype, config):
    device = ttnn.open_device()
    first, second = pair(device, dtype, config), pair(device, dtype, config)
    emit(monkeypatch, tmp_path / "é 'x'" / "go.py", rotate, *first)
    folder = (tmp_path / "é 'x'").rename(tmp_path / "moved")
    assert runpy.run_path(str(folder / "go.py"))["run"](second) is second[1]
    np.testing.assert_array_equal(download(second[1]), download(first[1]))
    # Two roundings to bfloat16, one of them before exp, which magnifies it by up to 4.
    want = np.roll(np.exp(VALUES) * VALUES, 32, axis=1)
    np.testing.assert_allclose(download(second[1]), want, rtol=2**-5)


def test_a_launcher_imports_only_ttnn_and_the_standard_library(device, monkeypatch, tmp_path):
    monkeypatch.setenv("TTLANG_COMPILE_ONLY", "1")
    emit(monkeypatch, tmp_path, rotate, *pair(device))
    imported = set()
    for node in ast.walk(ast.parse((tmp_path / "rotate_runner.py").read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    assert imported - sys.stdlib_module_names == {"ttnn"}


def test_a_launcher_has_its_own_copy_of_the_runtime(device, monkeypatch, tmp_path):
    tensors = pair(device)
    emit(monkeypatch, tmp_path / "go.py", rotate, *tensors)
    launcher = runpy.run_path(str(tmp_path / "go.py"))
    assert not any(kernel["include_paths"] for kernel in launcher["PROGRAM"]["kernels"])
    (tmp_path / "go_kernels/ttl/pipes.h").write_text("#error the copy is used\n")
    with pytest.raises(tilewright.Error, match="the copy is used"):
        launcher["run"](tensors)


def test_a_launcher_refuses_other_tensors(device, monkeypatch, tmp_path):
    a, y = pair(device)
    emit(monkeypatch, tmp_path / "go.py", rotate, a, y)
    run = runpy.run_path(str(tmp_path / "go.py"))["run"]
    with pytest.raises(ValueError, match=r"takes 2 tensors \(a, y\), not 1"):
        run([a])
    with pytest.raises(ValueError, match=r"for 'y' with shape \[32, 128\], not \[32, 32\]"):
        run([a, upload(VALUES[:, :32], device)])


def test_the_value_1_chooses_a_place_and_names_it(device, monkeypatch, capsys):
    emit(monkeypatch, 1, rotate, *pair(device))
    path = Path(capsys.readouterr().out.removeprefix("Runner written to ").strip())
    assert all(Path(each).is_file() for each, _ in runpy.run_path(str(path))["KERNEL_PATHS"])


def test_a_place_that_cannot_be_written_is_an_error(device, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(tilewright.Error, match="cannot write the launcher"):
        emit(monkeypatch, tmp_path / "file/go.py", rotate, *pair(device))


def foreign_ttnn(grid):
    """Another ttnn, with tensors and enumerations of its own. Its card is a simulator."""
    module = ModuleType("ttnn")
    types = enum.Enum("DataType", [each.name for each in ttnn.DataType])
    card = SimpleNamespace(
        arch=lambda: SimpleNamespace(name="WORMHOLE_B0"),
        get_num_devices=lambda: 1,
        compute_with_storage_grid_size=lambda: ttnn.CoreCoord(*grid),
    )

    class Tensor:
        def __init__(self, inner):
            self.inner, self.dtype = inner, types[inner.dtype.name]

        def __getattr__(self, name):
            return getattr(self.inner, name)

        def device(self):
            return card

    def generic_op(tensors, program):
        module.launches.append(program)
        return ttnn.generic_op([each.inner for each in tensors], program)

    vars(module).update(
        {name: getattr(ttnn, name) for name in ttnn.__all__},
        Tensor=Tensor,
        Types=types,
        TensorAccessorArgs=lambda tensor: ttnn.TensorAccessorArgs(tensor.inner),
        generic_op=generic_op,
        launches=[],
    )
    return module


def test_tensors_of_another_ttnn_go_to_its_generic_op(device, monkeypatch):
    real = foreign_ttnn(grid=(4, 1))
    monkeypatch.setitem(sys.modules, "ttnn", real)

    @ttl.operation(grid="full")
    def copy(a, y):
        assert a.dtype == real.Types.BFLOAT16
        assert a.dtype != real.Types.FLOAT32
        passing = ttl.make_dataflow_buffer_like(a, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with passing.reserve() as block:
                ttl.copy(a[0, ttl.node(dims=1)], block).wait()
                ttl.copy(block, y[0, 3 - ttl.node(dims=1)]).wait()

    a, y = pair(device)
    copy(real.Tensor(a), real.Tensor(y))
    (program,) = real.launches
    assert program.kernels[0].core_ranges.num_cores() == 4
    np.testing.assert_array_equal(download(y), np.hstack(np.hsplit(download(a), 4)[::-1]))
    with pytest.raises(tilewright.Error, match="on different devices"):
        copy(real.Tensor(a), y)
