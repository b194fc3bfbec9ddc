import gc
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import tilewright
import ttl
import ttnn
from harness import data, download, fails_at, run_script, upload
from ttl._frontend import source

A, B = data((4, 8), seed=1), data((4, 8), seed=2)


def product(width=1, depth=2, nodes=1, flaw=None):
    @ttl.operation(grid=(nodes, 1))
    def multiply(a, b, y):
        a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, width), block_count=depth)
        b_dfb = ttl.make_dataflow_buffer_like(b, shape=(1, width), block_count=depth)
        y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, width), block_count=depth)
        rows = 3 if flaw == "short" else 4

        @ttl.compute()
        def compute():
            for _ in range(rows // nodes * (8 // width)):
                with a_dfb.wait() as p, b_dfb.wait() as q, y_dfb.reserve() as out:
                    out.store(p + q if flaw == "sum" else p * q)

        @ttl.datamovement()
        def read():
            for row in range(ttl.node(dims=1), rows, nodes):
                for column in range(0, 8, width):
                    with a_dfb.reserve() as p, b_dfb.reserve() as q:
                        ttl.copy(a[row, column : column + width], p).wait()
                        ttl.copy(b[row, column : column + width], q).wait()

        @ttl.datamovement()
        def write():
            for row in range(ttl.node(dims=1), rows, nodes):
                for column in range(0, 8, width):
                    with y_dfb.wait() as out:
                        ttl.copy(out, y[row, column : column + width]).wait()

    return multiply


GRID = {"width": [1, 4], "depth": [2, 2000], "nodes": [1, 4]}


def sweep(grid=GRID, **keywords):
    return tilewright.sweep(product, grid, [A, B], A * B, dtype=ttnn.bfloat16, **keywords)


def test_each_point_has_the_figures_of_a_launch_by_hand(device):
    ranking = sweep()
    assert [point.passed for point in ranking] == [True] * 4 + [False] * 4
    for point in ranking[:4]:
        y = upload(np.zeros_like(A), device)
        product(**point.parameters)(upload(A, device), upload(B, device), y)
        assert point.cycles == tilewright.last_run().cycles
        assert point.largest_error == abs(download(y) - A * B).max()
        assert point.l1_bytes == 3 * 2 * point.parameters["width"] * 2048
    assert [point.cycles for point in ranking[:4]] == sorted(x.cycles for x in ranking[:4])
    assert ranking.best.parameters == {"width": 4, "depth": 2, "nodes": 4}


def test_the_table_lists_a_failure_with_its_diagnostic():
    ranking = sweep({"depth": [2000, 2]})
    header, best, failed, _, title, diagnostic, *_ = str(ranking).splitlines()
    assert header.split() == ["rank", "depth", "cycles", "largest", "error", "L1", "bytes"]
    assert best.split()[:3] == ["1", "2", f"{ranking.best.cycles:,}"]
    assert (failed.split(), title) == (["failed", "2000"], "depth=2000:")
    assert diagnostic.startswith(f"{__file__}:")
    assert ranking.failed == [ranking[1]]


def test_a_wrong_or_unwritten_result_fails():
    wrong, short = ranking = sweep({"flaw": ["sum", "short"]})
    row, column = np.unravel_index(np.argmax(abs(A + B - A * B)), A.shape)
    assert f"at [{row}, {column}] it is" in wrong.diagnostic
    assert "wrong in 8,192 of 32,768 elements" in short.diagnostic
    with fails_at("best", "no point of the sweep has passed"):
        print(ranking.best)  # best


def test_tolerances_and_the_chip():
    assert not sweep({}, rtol=0)[0].passed
    assert sweep({}, rtol=0, atol=2**-7)[0].passed  # Two steps of bfloat16 below 1.
    assert sweep({}, chip="blackhole").best.cycles != sweep({}).best.cycles


def test_library_operations_and_pytorch_tensors():
    def build(fused):
        if fused is None:
            return 1 / 0
        return (
            (lambda a, b: ttnn.add(a, b, activations=[ttnn.UnaryOpType.RELU]))
            if fused
            else (lambda a, b: ttnn.relu(a + b))
        )

    a, b = (torch.tensor(x).bfloat16() for x in (A, B))
    ranking = tilewright.sweep(build, {"fused": [None, False, True]}, [a, b], torch.relu(a + b))
    assert [point.parameters["fused"] for point in ranking] == [True, False, None]
    assert "return 1 / 0" in ranking[2].diagnostic
    assert ranking[2].diagnostic.endswith("ZeroDivisionError: division by zero")


def processes():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("start", [lambda: ThreadPoolExecutor(3), processes])
def test_an_executor_changes_nothing(start):
    with start() as executor:
        assert sweep(executor=executor) == sweep()


def test_threads_may_switch_while_a_source_is_parsed():
    """Dask's workers run Python code in each garbage collection."""

    def pause(*_):
        time.sleep(0.001)

    def parse(depth):
        text = f"def f{depth}(): return " + "[" * depth + "x, " * 3000 + "]" * depth
        names = {}
        with source._parsing:
            exec(text, names)
        return source.Text("", text).find(names[f"f{depth}"].__code__, unparsed=False).node.name

    gc.callbacks.append(pause)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(parse, range(1, 9))) == [f"f{n}" for n in range(1, 9)]
    finally:
        gc.callbacks.remove(pause)


@pytest.mark.slow
def test_a_worker_that_dies_is_a_failed_point():
    with processes() as executor:
        (point,) = tilewright.sweep(die, {}, [A], A, executor=executor)
    assert "terminated abruptly" in point.diagnostic


def die():
    os._exit(1)


@pytest.mark.slow
def test_a_dask_cluster_whose_workers_lack_the_script(tmp_path):
    text = Path(__file__).read_text()
    script = tmp_path / "script.py"
    script.write_text(
        "import os, sys, numpy as np, tilewright, ttl, ttnn\n"
        "from distributed import Client, LocalCluster\n"
        + text[text.index("def product(") : text.index("GRID =")]
        + f"""
if __name__ == "__main__":
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 128, 256)).astype(np.float32)
    arguments = product, {GRID}, [a, b], a * b
    alone = tilewright.sweep(*arguments)
    options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", threads_per_worker=2)
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        os.remove(__file__)
        shared = tilewright.sweep(*arguments, executor=client.get_executor())
    print(shared, file=sys.stderr)
    print(shared[:4] == alone[:4], len(shared.failed), shared.best.parameters)
"""
    )
    done = run_script(script, DASK_TEMPORARY_DIRECTORY=str(tmp_path))
    assert done.stdout == "True 4 {'width': 4, 'depth': 2, 'nodes': 4}\n", done.stderr


def test_bad_calls():
    with fails_at("values", "grid['depth'] must be a list of values, not 2", kind=TypeError):
        tilewright.sweep(product, {"depth": 2}, [A, B], A)  # values
    with fails_at("empty", "grid['depth'] has no values", kind=ValueError):
        tilewright.sweep(product, {"depth": []}, [A, B], A)  # empty
    with fails_at("large", "over 100,000 points", kind=ValueError):
        tilewright.sweep(product, {"depth": range(10**12)}, [A, B], A)  # large
    with fails_at("inputs", "'inputs' must be a list", kind=TypeError):
        tilewright.sweep(product, {}, A, A)  # inputs
    with fails_at("expected", "'expected' must be an array", kind=TypeError):
        tilewright.sweep(product, {}, [A, B], None)  # expected


def test_a_tensor_keeps_its_own_type_and_layout():
    ones, seen = np.ones((32, 32), np.float32), []
    inputs = [ttnn.from_numpy(ones, ttnn.bfloat8_b), ones]
    inputs.append(ttnn.from_numpy(ones, ttnn.float32, layout=ttnn.ROW_MAJOR_LAYOUT))

    def record(*tensors):
        seen.extend((each.dtype, each.layout) for each in tensors)
        return tensors[0]

    assert tilewright.sweep(lambda: record, {}, inputs, ones, dtype=ttnn.bfloat16).best.passed
    assert seen == [
        (ttnn.bfloat8_b, ttnn.TILE_LAYOUT),
        (ttnn.bfloat16, ttnn.TILE_LAYOUT),
        (ttnn.float32, ttnn.ROW_MAJOR_LAYOUT),
    ]
