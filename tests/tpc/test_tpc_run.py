"""tilewright.tpc as its users meet it: arguments, printf, the report, and bad input."""

import json
import os
import random
import signal
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16

import tilewright
from cases import CASES
from tilewright import tpc
from tpc_c_harness import succeed
from tpc_harness import (
    END,
    NOP,
    VENDOR,
    VENDOR_MARCHES,
    check_case,
    from_text,
    spaced,
    vendor_kernel,
)

ADD = "add_f32.gaudi.O2"
FUZZED_KERNELS = 1000


def assembled(source, folder, march="gaudi"):
    path = folder / "kernel é.o"
    succeed("-c", f"-march={march}", "-no-instr-compress", source, "-o", path)
    return path


def test_an_object_runs_as_its_listing_does(tmp_path):
    kernel = tpc.load(assembled(VENDOR / f"{ADD}.s", tmp_path))
    assert kernel.march == "gaudi"
    assert (
        check_case(kernel, "add_f32").bundles == check_case(vendor_kernel(ADD), "add_f32").bundles
    )


def test_pytorch_tensors_are_used_in_place():
    x = torch.randn(16, 300, generator=torch.Generator().manual_seed(0)).bfloat16().requires_grad_()
    y = torch.zeros_like(x)
    vendor_kernel("relu_bf16.gaudi.O2").run(x, y, index_space=(3, 2))
    assert torch.equal(y, x.relu())


@pytest.mark.parametrize(
    ("value", "word"),
    [
        (-2, 0xFFFFFFFE),
        (2**32 - 1, 0xFFFFFFFF),
        (True, 1),
        (1.5, 0x3FC00000),
        (np.float64(-2), 0xC0000000),
        (np.int64(7), 7),
        (np.int8(-1), 0xFFFFFFFF),
        (bfloat16(1.5), 0x3FC0),
    ],
)
def test_a_scalar_arrives_as_its_bits(value, word):
    out = np.zeros((), np.uint32)
    from_text(spaced("load: gen_addr AD0, 0, I2", "store: st_g AD0, S1") + END).run(0, out, value)
    assert out == word


def test_scalars_past_the_registers_are_in_a_hidden_tensor():
    out = np.zeros(64, np.int32)
    text = spaced("load: ld_tnsr V0, 1, I2", "vpu: add.i32 V0, V0, S30", "store: st_tnsr 0, I2, V0")
    from_text(text + END).run(out, *range(100, 134))
    assert out[:4].tolist() == [261, 262, 263, 130]


@pytest.mark.parametrize(
    ("boxes", "count"), [(None, 1), (4, 3), (6, 6), ((2, 1, 9), 6), (999, 105)]
)
def test_boxes_cover_the_index_space_once(boxes, count):
    lines = ["spu: add.i32 b11111 I3, I0, I1", "spu: mov.i32 S29, 0x42", "vpu: mov.i32 V0, 1"]
    lines += [f"spu: mov_irf_dim {d} S{2 * d + i}, I{3 * i}" for d in range(3) for i in (0, 1)]
    body = spaced("store: st_tnsr 0, I2, V0, S29")
    for dim in range(3):
        step = spaced(f"spu: set_indx I2, b{2 << dim:05b}, S{34 - dim}")
        body = f"loop S{2 * dim}, S{2 * dim + 1}, 1, <, end{dim}\n{NOP}{step}{body}{NOP}end{dim}:\n"
    visits = np.zeros((3, 7, 5, 1), np.int32)
    report = from_text(spaced(*lines) + body + END).run(visits, index_space=(5, 7, 3), boxes=boxes)
    assert (report.boxes, set(visits.flat)) == (count, {1})


def test_an_empty_index_space_runs_nothing():
    empty = np.zeros((0, 64), np.float32)
    report = vendor_kernel(ADD).run(empty, empty, empty, index_space=(1, 0))
    assert (report.bundles, report.loops, report.verdict.limit) == (0, [], "none")


def test_large_arrays_are_cut_in_the_same_way_on_any_number_of_threads(monkeypatch):
    a, b = np.random.default_rng(0).standard_normal((2, 1024, 512), np.float32)
    figures = set()
    for threads in "13":
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        out = np.zeros_like(a)
        report = vendor_kernel(ADD).run(a, b, out, index_space=(8, 1024))
        assert np.array_equal(out, a + b)
        figures.add((report.boxes, report.nodes, report.bundles, report.cycles))
    ((boxes, cores, bundles, cycles),) = figures
    assert boxes == cores == 6
    assert (
        bundles / 6 <= cycles < bundles / 5
    )  # Six streams are a little more than the memory gives.


def test_one_kernel_runs_on_several_threads_at_once():
    kernel = vendor_kernel("softmax_f32.gaudi.O1")
    with ThreadPoolExecutor(4) as pool:
        reports = pool.map(lambda _: check_case(kernel, "softmax_f32", boxes=3), range(8))
        assert len({report.bundles for report in reports}) == 1


def test_a_run_leaves_the_hosts_arithmetic_alone():
    from_text(spaced("spu: mov.i32 S0, 2", "store: st_l mmio 0x8fc, S0") + END).run()
    assert np.float32(1) + np.float32(1e-20) == 1
    assert np.float32(1e-38) / np.float32(4) > 0


def printing(records, after=""):
    words = []
    for text, value in records:
        data = text.encode() + b"\0"
        words += [0xCDCDCDCD, value, *np.frombuffer(data + b"\0" * (-len(data) % 4), np.uint32)]
    store = ["store: st_tnsr 0, I2, V0", "spu: add.i32 b00010 I2, 1, I2"]
    code = spaced(*(step for word in words for step in [f"vpu: mov.i32 V0, {word}", *store]))
    return from_text(code + after + END + ".tpc_metadata\nprintfUsed: DB 1\nprintfTensorID: DB 0\n")


def test_printf_formats(capsys):
    minus_two = 0xFFFFFFFE
    (half,) = struct.unpack("I", struct.pack("f", -0.5))
    records = [
        ("%d|", minus_two, "-2|"),
        ("%u|", minus_two, "4294967294|"),
        ("%hd|", 0xFFFE, "-2|"),
        ("%hhu|", minus_two, "254|"),
        ("%#06x|", 255, "0x00ff|"),
        ("%-4ld|", 7, "7   |"),
        ("%c|", 65, "A|"),
        ("%8.2f|", half, "   -0.50|"),
        ("%e|", half, "-5.000000e-01|"),
        ("%bf|", 0x3FC0, "1.500000|"),
        ("100%% é|", 0, "100% é|"),
        ("%s %n %", 1, "%s %n %"),
    ]
    report = printing(record[:2] for record in records).run()
    assert report.printed == capsys.readouterr().out == "".join(record[2] for record in records)


def test_what_was_printed_before_a_fault_is_shown(capsys):
    with pytest.raises(tilewright.Error, match="scalar local memory"):
        printing([("so far\n", 0)], spaced("load: ld_l S0, 0x800")).run(index_space=(9,), boxes=9)
    assert capsys.readouterr().out == "so far\n"


def test_the_report_of_a_listing():
    report = check_case(vendor_kernel(ADD), "add_f32")
    assert report is tilewright.last_run()
    # Three planes of three vectors of 37 rows, in a loop of 8 bundles of which 3 are NOPs.
    inner, columns, planes = report.loops
    assert (inner.iterations, inner.bundles, inner.empty) == (333, 333 * 8, 333 * 3)
    assert inner.slots == {"load": 999, "spu": 0, "vpu": 333, "store": 333}
    assert (inner.hardware, inner.last - inner.first) == (True, 7)
    assert "loop S0, S1" in Path(inner.file).read_text().splitlines()[inner.line - 1]
    assert (columns.iterations, planes.iterations) == (9, 3)
    assert report.bundles == 19 + sum(loop.bundles for loop in report.loops) + 3
    assert sum(line.bundles for line in report.source_lines) == report.bundles
    assert sum(line.slots["vpu"] for line in report.source_lines) == report.slots["vpu"] == 334
    assert (report.dram_bytes_read, report.dram_bytes_written) == (2 * 66_600, 66_600)
    assert report.verdict.limit == "memory"  # Rows of 150 floats seldom begin at a whole vector.
    assert f"loop at {ADD}.s:{inner.line}" in str(report)


def test_a_loop_of_jumps_is_reported_too():
    hottest = check_case(vendor_kernel("add_f32.gaudi.O1"), "add_f32").loops[0]
    assert (hottest.hardware, hottest.iterations) == (False, 333)


def test_the_timeline_has_boxes_and_loops(tmp_path):
    with tilewright.timeline():
        report = check_case(vendor_kernel(ADD), "add_f32", boxes=(1, 4, 3))
    assert report.nodes == 8
    boxes = [record for record in report.records if record.name == "box"]
    assert sum(box.end - box.begin for box in boxes) == report.core_cycles
    assert (len(boxes), len(report.records)) == (12, 12 * (3 + 3))
    report.write_trace(tmp_path / "trace.json")
    assert "loop of bundle 23" in json.dumps(json.loads((tmp_path / "trace.json").read_text()))


def test_the_text_profiles_take_a_tpc_run(monkeypatch, capsys):
    for variable in ("PERF_DUMP", "AUTO_PROFILE", "SIGNPOST_PROFILE"):
        monkeypatch.setenv(f"TTLANG_{variable}", "1")
    check_case(vendor_kernel(ADD), "add_f32")
    text = capsys.readouterr().out
    assert "2770 bundles in 1 box" in text
    assert "add.f32  V0, V0, V1" in text


def test_ctrl_c_stops_a_run_and_the_next_one_works():
    inner = f"loop 0, 1000000, 1, <, inner\n{7 * NOP}inner:\n"
    kernel = from_text(f"loop 0, 1000000, 1, <, outer\n{NOP}{inner}{4 * NOP}outer:\n{END}")
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        kernel.run(index_space=(5,), boxes=5)
    timer.join()
    check_case(vendor_kernel(ADD), "add_f32")


X = np.zeros((4, 64), np.float32)
FROZEN = np.frombuffer(X.tobytes(), np.float32)


@pytest.mark.parametrize(
    ("args", "options", "kind", "words"),
    [
        ((X, X, 1.0), {}, TypeError, "uses 3 tensors, and was given 2"),
        ((X, X, X), {}, TypeError, "takes 1 scalar argument, and was given 0"),
        ((X, X, X, 1.0, 2.0), {}, TypeError, "takes 1 scalar argument, and was given 2"),
        (
            (X, X, X, "1"),
            {},
            TypeError,
            "argument 3 must be an array, a PyTorch tensor or a number",
        ),
        ((X, [1.0], X, 1.0), {}, TypeError, "argument 1 must be .* not list"),
        ((X, X, X, 2**32), {}, ValueError, "argument 3 is 4294967296, which does not fit"),
        ((X, X, X, 10**400), {}, ValueError, "argument 3 .* does not fit"),
        ((X, X.astype(float), X, 1.0), {}, TypeError, "argument 1 holds float64"),
        ((X, X.astype(">f4"), X, 1.0), {}, TypeError, "argument 1 holds >f4"),
        ((X, X.astype(bfloat16), X, 1.0), {}, TypeError, "bfloat16, which goya does not have"),
        ((X, torch.zeros(4).half(), X, 1.0), {}, TypeError, "argument 1 holds float16"),
        ((X, X, X.T, 1.0), {}, ValueError, "argument 2 is not contiguous"),
        ((X, X, torch.zeros(4, 8)[:, ::2], 1.0), {}, ValueError, "argument 2 is not contiguous"),
        ((torch.zeros(4, device="meta"), X, X, 1.0), {}, ValueError, "on the CPU"),
        ((X.reshape(2, 2, 2, 2, 2, 8), X, X, 1.0), {}, ValueError, "has 6 dimensions"),
        ((*[X] * 9, 1.0), {}, ValueError, "needs 9 tensors, and goya has 8"),
        ((FROZEN, X, FROZEN, 1.0), {}, RuntimeError, "writes to argument 2, which is read-only"),
        ((X, X, X, 1.0), {"index_space": 4}, TypeError, "index_space must be a tuple"),
        ((X, X, X, 1.0), {"index_space": (1.0,)}, TypeError, "must be an integer, not float"),
        ((X, X, X, 1.0), {"index_space": (-1,)}, ValueError, "from 0 to 2147483647, not -1"),
        ((X, X, X, 1.0), {"index_space": [1] * 6}, ValueError, "1 to 5 dimensions, not 6"),
        ((X, X, X, 1.0), {"boxes": 0}, ValueError, "boxes must be from 1"),
        ((X, X, X, 1.0), {"boxes": 2**30, "index_space": (2**30,)}, ValueError, "at most 1048576"),
        ((X, X, X, 1.0), {"padding": {3: 0}}, ValueError, "argument 3, which is no array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(args, options, kind, words):
    with pytest.raises(kind, match=words) as caught:
        vendor_kernel("axpy_f32.goya.O2").run(*args, **options)
    assert isinstance(caught.value, tilewright.Error)


def test_a_kernel_that_prints_knows_its_tensors_exactly():
    x, gains, out, limit = CASES["traced_scale_f32"]().args
    with pytest.raises(TypeError, match="takes 3 tensors, and was given 4"):
        vendor_kernel("traced_scale_f32.gaudi.O2").run(x, gains, out, out, limit)


def test_bad_files(tmp_path):
    whole = assembled(VENDOR / f"{ADD}.s", tmp_path)
    (tmp_path / "cut.o").write_bytes(whole.read_bytes()[:900])
    (tmp_path / "empty.s").touch()
    for call, words in [
        (lambda: tpc.load(tmp_path / "cut.o"), "cut.o.*truncated"),
        (lambda: tpc.load(VENDOR / f"{ADD}.s"), "ELF"),
        (lambda: tpc.load(sys.executable), "ELF"),
        (lambda: tpc.load(tmp_path / "absent.o"), "absent.o.*No such file"),
        (lambda: tpc.load(tmp_path), "directory"),
        (lambda: tpc.load(None), "path must be"),
        (lambda: tpc.load(whole, march="goya"), "is a kernel for gaudi, not for goya"),
        (lambda: tpc.compile(VENDOR / f"{ADD}.s", march="goya"), "(?i)gaudi|goya"),
        (lambda: tpc.compile(VENDOR / f"{ADD}.s", march="greco"), "greco"),
        (lambda: tpc.compile(tmp_path / "empty.s"), "holds no code"),
    ]:
        with pytest.raises(tilewright.Error, match=words):
            call()


def random_code(rng, bundles):
    """Noise seldom decodes, so most bundles are real ones with a few bits turned over."""
    code = b""
    for _ in range(rng.randrange(1, 12)):
        bundle = rng.choice(bundles) if rng.random() < 0.98 else rng.randbytes(32)
        number = int.from_bytes(bundle, "big")
        for _ in range(rng.choice([0, 0, 0, 1, 3])):
            number ^= 1 << rng.randrange(64, 256)
        code += number.to_bytes(32, "big") + bundles[0] * rng.choice([0, 7, 7, 7])
    return code


@pytest.mark.parametrize("march", VENDOR_MARCHES)
@pytest.mark.slow
def test_random_bytes_end_in_a_result_or_an_error(tmp_path, march):
    folder = Path(__file__).with_name("encodings")
    rows = (folder / f"{march}.tsv").read_text().splitlines()
    rows += [row[-64:] for row in (folder / f"control_flow.{march}.s").read_text().splitlines()]
    (tmp_path / "frame.s").write_text(100 * NOP + END)
    path = assembled(tmp_path / "frame.s", tmp_path, march)
    frame = path.read_bytes()
    nop = bytes.fromhex("3f00000000f8010000000000000080 0f00f001") + bytes(13)
    if march == "gaudi2":
        nop = bytes.fromhex("fc00000000e007 0000000000000000000000 7c00000000e003") + bytes(7)
    bundles = [nop] + [bytes.fromhex(row[:64]) for row in rows if row[:64].isalnum() and row[63:]]
    start, rng, halted = frame.index(nop), random.Random(march), 0
    for _ in range(FUZZED_KERNELS):
        code = random_code(rng, bundles)
        path.write_bytes(frame[:start] + code + frame[start + len(code) :])
        memory = np.zeros((8, 3, 200), np.uint16)
        scalars = [rng.choice([0, 1, 256, 0x410, -1, rng.getrandbits(32)]) for _ in range(31)]
        try:
            tpc.load(path).run(*memory[:, 1], *scalars, max_bundles=20_000)
            halted += 1
        except tilewright.Error as error:
            assert "does not implement" not in str(error)
        assert not memory[:, ::2].any(), "a store has left its tensor"
    assert halted > FUZZED_KERNELS / 20
