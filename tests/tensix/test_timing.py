"""The clock against published timings, and against what every author of kernels knows."""

import statistics

import numpy as np
import pytest

import ttnn
from timing import comparisons, fabric, replay
from timing.matmuls import GridMatmul
from timing.rows import read_rows

ROWS = {row.id: row for row in read_rows()}

# Quick rows of every family. No held-out row is here, since a test is a reason to tune.
SAMPLE = [
    "m001",
    "m011",
    "m012",
    "m021",
    "m031",
    "m037",
    "m043",
    "m047",
    "m054",
    "m058",
    "m062",
    "m063",
    "m068",
    "m081",
    "m084",
    "m089",
    "m118",
    "m122",
    "m133",
    "m137",
    "m143",
    "m147",
    "m151",
    "m154",
    "m157",
    "m163",
    "m166",
    "m171",
    "m173",
    "m174",
    "m177",
    "m182",
]


@pytest.mark.parametrize("name", SAMPLE)
def test_a_replayed_row_is_near_its_published_figure(name):
    # The published single-core figures move by up to 7% between runs.
    assert replay.replay(ROWS[name]) == pytest.approx(ROWS[name].value, rel=0.15)


def test_the_sample_has_every_family_and_only_fitted_rows():
    assert {ROWS[name].family for name in SAMPLE} == set(replay.FAMILIES)
    assert not any(ROWS[name].held_out for name in SAMPLE)


def test_every_row_is_replayed_or_left_out_for_a_reason():
    replayed = [row for row in ROWS.values() if not replay.why_left_out(row)]
    assert {row.family for row in replayed} == set(replay.FAMILIES)
    assert len(replayed) >= 130


def test_double_buffering_beats_single_buffering(chip, device):
    single, double = (comparisons.streaming_cycles(device, count) for count in (1, 2))
    assert double < 0.9 * single


def test_multicast_beats_repeated_reads_of_dram(device):
    repeated, shared = (comparisons.matmul_cycles(device, on) for on in (False, True))
    assert shared < 0.5 * repeated


@pytest.mark.parametrize(
    ("matmul", "m", "k", "n"),
    [
        (GridMatmul((4, 2), (2, 4), 2, (1, 2)), 256, 192, 512),
        (GridMatmul((4, 2), (2, 4), 2, (1, 2), multicast=False), 256, 192, 512),
        (GridMatmul((3, 2), (2, 4), 2, (1, 4), sharded=True), 128, 192, 384),
    ],
    ids=["multicast", "repeated-reads", "sharded"],
)
def test_the_replayed_matmul_is_a_real_one(chip, device, matmul, m, k, n):
    # Every partial sum is an integer of magnitude <= 192: exact in bfloat16.
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-1, 2, shape).astype(np.float32) for shape in ((m, k), (k, n)))
    _, product = matmul.run(device, a, b)
    np.testing.assert_array_equal(ttnn.to_numpy(product).astype(np.float32), a @ b)


@pytest.mark.parametrize("system", ["t3k", "p150_x4"])
def test_the_fabric_is_near_its_published_figures(system, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_THREADS", "1")  # Threads are slow to meet on a busy host.
    # Every fitted row of full packets, and every latency. These also saturate rings and meshes.
    rows = [row for row in fabric.read_rows() if row.system == system and not row.held_out]
    errors = [abs(fabric.replay(row) / row.value - 1) for row in rows if row.bytes in (16, 4096)]
    assert len(errors) >= 40
    assert statistics.median(errors) <= fabric.MEDIAN_LIMIT


def test_a_saturated_torus_does_not_deadlock(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_THREADS", "1")
    row = fabric.Row("galaxy", "TorusAllToAllMulticast", "Torus", "write", 1, 7616, 7616, 0, "GB/s")
    assert 1 < fabric.replay(row) < 12.5  # The rate of a link.
