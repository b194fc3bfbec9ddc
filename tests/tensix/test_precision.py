"""`--precision`, on programs whose largest error is known by construction. NumPy is the judge."""

import inspect
import math
import re
from typing import NamedTuple

import numpy as np
import pytest
from engines import compute_on

import tilewright
import ttl
import ttnn
from harness import bf16, data, download, evaluate, run_script, upload
from metalium import cb, compute, reader, run, tensor, writer
from tilewright import _precision

PERCENT = r"[~<]*([-+\d.]+)%"
# The report has two digits, of which the first may be a 1.
DIGITS = 0.05


class Line(NamedTuple):
    error: float
    number: int
    what: str


class Remedy(NamedTuple):
    error: float  # These two are with the remedies above it.
    slowdown: float
    change: str


class Report:
    def __init__(self, text):
        self.text = text
        self.errors = [float(x) / 100 for x in re.findall(f"is off by {PERCENT}", text)]
        self.lines = [
            Line(float(error) / 100, int(number), what)
            for error, number, what in re.findall(rf"(?m)^ +{PERCENT}  .+?:(\d+)  +(.*)", text)
        ]
        self.remedies = [
            Remedy(float(error) / 100, 1 + float(more) / 100, change)
            for error, more, change in re.findall(
                rf"(?m)^  \d\..* {PERCENT} +{PERCENT}  (.*)", text
            )
        ]


@pytest.fixture
def study(capsys, monkeypatch):
    """Gives the result of a function, and the report on its launches."""
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")

    def call(function):
        with _precision.studying():
            result = function()
        return result, Report(capsys.readouterr().out)

    return call


def normal(shape, seed):
    return bf16(np.random.default_rng(seed).normal(size=shape))


def error_of(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


def cycles():
    return tilewright.last_run().cycles


def line_of(marker):
    lines, first = inspect.getsourcelines(inspect.stack(0)[1].frame)
    return next(first + i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {marker}"))


def test_settings_that_hide_each_other_give_what_is_promised(study):
    a, b = normal((64, 512), 0), normal((512, 96), 1)

    def multiply(**settings):
        return evaluate(lambda x, y: x @ y, a, b, shape=(2, 3), **settings), cycles()  # product

    settings = {"math_fidelity": "LoFi", "fp32_dest_acc_en": False}
    (got, taken), report = study(lambda: multiply(**settings))
    plain, plain_cycles = multiply(**settings)
    assert np.array_equal(got, plain) and taken == plain_cycles
    assert report.errors == [pytest.approx(error_of(got, a @ b), rel=DIGITS)]
    assert report.lines[0].number == line_of("product")
    assert report.lines[0].what.startswith("matmul at LoFi in a 16-bit DST")

    followed = [each for each in report.remedies if "=" in each.change]
    assert len(followed) >= 3, report.text
    for remedy in followed:
        settings |= eval(f"dict({remedy.change})")
        got, now = multiply(**settings)
        assert error_of(got, a @ b) == pytest.approx(remedy.error, rel=DIGITS)
        assert now / taken == pytest.approx(remedy.slowdown, abs=0.005)
    assert followed[-1].error < report.errors[0] / 5


def test_a_line_counts_by_what_reaches_the_output(study):
    """Each line rounds by the same part of its own result."""
    x = data((1, 2), low=1, high=2)

    def function(block):
        faint = ttl.math.exp(block) * 2**-12
        large = ttl.math.sqrt(block * 4096.0)  # amplified
        return (large - 64.0) * 2**-6 + faint

    near_one = bf16(1 + x / 16)
    got, report = study(lambda: evaluate(function, near_one))
    want = np.sqrt(near_one) - 1 + np.exp(near_one) * 2**-12
    assert report.errors == [pytest.approx(error_of(got, want), rel=DIGITS)]
    assert report.lines[0].number == line_of("amplified")
    assert report.lines[0].error == pytest.approx(report.errors[0], rel=0.2)
    assert all(each.error < report.errors[0] / 5 for each in report.lines[1:])


THROUGH_A_BUFFER = """compute_kernel_hw_startup(0, 1, 24); cb_wait_front(0, 1); cb_wait_front(1, 1);
    add_init(0, 1); acquire_dst(); add_tiles(0, 1, 0, 0, 7); cb_reserve_back(24, 1);
    pack_tile(7, 24);
    cb_push_back(24, 1); release_dst(); cb_wait_front(24, 1);
    reconfig_data_format_srca(24); pack_reconfig_data_format(16); sub_init(24, 1);
    acquire_dst(); sub_tiles(24, 1, 0, 0, 0); cb_reserve_back(16, 1); pack_tile(0, 16);
    cb_push_back(16, 1); release_dst();"""


def test_a_hand_written_kernel_gets_its_own_line_buffer_and_settings(study, device):
    x, offset = normal((32, 32), 0), np.full((32, 32), 16.0)

    def there_and_back(dtype, **settings):
        tensors = [tensor(device, a, ttnn.TILE_LAYOUT, dtype=ttnn.bfloat16) for a in (x, offset, x)]
        reads = "".join(
            f"cb_reserve_back({i}, 1); noc_async_read_page(0, t{i}, get_write_ptr({i}));"
            f"noc_async_read_barrier(); cb_push_back({i}, 1);"
            for i in range(2)
        )
        got = run(
            tensors,
            reader(reads),
            compute(THROUGH_A_BUFFER, config=ttnn.ComputeConfigDescriptor(**settings)),
            writer(
                "cb_wait_front(16, 1); noc_async_write_page(0, t2, get_read_ptr(16));"
                "noc_async_write_barrier(); cb_pop_front(16, 1);"
            ),
            cbs=[cb(0), cb(1), cb(16), cb(24, dtype=dtype)],
        )
        return error_of(got.astype(float), x), cycles()

    (error, taken), report = study(lambda: there_and_back(ttnn.bfloat4_b))
    assert report.errors == [pytest.approx(error, rel=DIGITS)]
    assert report.lines[0].what == "storing to 'c_24' as bfloat4_b (see 1)"
    assert report.remedies[0].change.startswith("data_format=ttnn.bfloat8_b for 'c_24'")
    error, now = there_and_back(ttnn.bfloat8_b)
    assert (error, now / taken) == pytest.approx(report.remedies[0][:2], rel=DIGITS)

    # Slot 7 is beyond half of a 32-bit DST.
    _, report = study(lambda: there_and_back(ttnn.bfloat16))
    wide, wider = report.remedies[:2]
    assert wide.change == "fp32_dest_acc_en=True, dst_full_sync_en=True"
    assert wider.change.startswith("data_format=ttnn.float32 for 'c_24'")
    error, _ = there_and_back(ttnn.float32, fp32_dest_acc_en=True, dst_full_sync_en=True)
    assert error == pytest.approx(wider.error, rel=DIGITS)


def test_an_approximation_is_named_with_its_accurate_form(study):
    x = normal((4, 32, 32), 0)
    body = """init_sfpu(0, 16); gelu_tile_init<FAST>();
        for (int i = 0; i < 4; ++i) SECTION(1, copy_tile(0, i, 0); gelu_tile<FAST>(0))"""

    def gelu(fast):
        headers = ["eltwise_unary/gelu"]
        return compute_on([x], 4, body.replace("FAST", fast), headers=headers), cycles()

    (_, taken), report = study(lambda: gelu("true"))
    assert report.lines[0].what.startswith("the fast form of gelu")
    assert report.remedies[0].change.startswith("the accurate gelu")
    got, now = gelu("false")
    want = x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2
    assert (error_of(got, want), now / taken) == pytest.approx(report.remedies[0][:2], rel=DIGITS)


def test_float32_that_passes_through_srca_is_sent_round_it(study):
    x = np.random.default_rng(0).normal(size=(1, 32, 32)).astype(np.float32)

    def copy(**options):
        body = "init_sfpu(0, 16); SECTION(1, copy_tile(0, 0, 0))"
        with tilewright.checks(precision="off"):
            return compute_on([x], 1, body, ttnn.float32, fp32_dest_acc_en=True, **options)

    got, report = study(copy)
    assert report.lines[0].error == pytest.approx(error_of(got, x), rel=DIGITS)
    assert [each.change for each in report.remedies] == [
        "UnpackToDestFp32 in unpack_to_dest_mode for 'c_0'"
    ]
    np.testing.assert_array_equal(copy(direct=[0]), x)


def test_a_format_for_which_l1_has_no_room_is_not_advised(study):
    _, report = study(lambda: evaluate(lambda x: x * 1.3, data((16, 16)), fp32_dest_acc_en=True))
    assert not report.remedies
    assert re.search("It fails with ttnn.float32 for 'drain'.* bytes of L1", report.text)


def test_the_librarys_launches_are_merged_at_the_calling_line(study, device):
    a, b = normal((70, 96), 0), normal((96, 64), 1)  # The padding must not count.
    whole = np.round(a), np.round(b)

    def multiply(left, right, dtype=ttnn.bfloat8_b):
        operands = upload(left, device), upload(right, device)
        return download(ttnn.matmul(*operands, dtype=dtype)), cycles()  # call

    def script():
        return [multiply(np.eye(70, 96), whole[1]), multiply(a, b), multiply(a, -b)]

    results, report = study(script)
    got, taken = results[1]
    assert "3 launches, off by <0.0001% to " in report.text and "Launch 2:" in report.text
    assert report.errors == [pytest.approx(error_of(got, a @ b), rel=DIGITS)]
    assert report.lines[0][1:] == (line_of("call"), "storing as bfloat8_b (see 1)")
    assert report.remedies[0].change == "dtype=ttnn.bfloat16"
    got, now = multiply(a, b, ttnn.bfloat16)
    assert (error_of(got, a @ b), now / taken) == pytest.approx(report.remedies[0][:2], rel=0.1)


def test_a_cast_to_bfloat16_does_not_round_the_reference(study, device):
    x = normal((32, 64), 0)
    got, report = study(lambda: download(ttnn.softmax(upload(x, device), dim=0)))
    want = np.exp(x) / np.exp(x).sum(0, keepdims=True)
    assert report.errors == [pytest.approx(error_of(got, want), rel=DIGITS)]
    assert [each.what for each in report.lines] == ["storing as bfloat16 (see 1)"]

    def function(block):
        cut = ttl.math.typecast(block, ttnn.bfloat16)  # cast
        return ttl.math.typecast(cut, ttnn.float32)

    third = (x / 3).astype(np.float32)
    _, report = study(lambda: evaluate(function, third, dtype=ttnn.float32))
    assert report.lines[0][:2] == (
        pytest.approx(error_of(bf16(third), third), rel=DIGITS),
        line_of("cast"),
    )


def test_trials_leave_no_trace_even_in_a_tensor_that_is_not_listed(study, device):
    x = normal((32, 32), 0)
    given, total = upload(x, device), upload(x * 3, device)
    other = f"const auto t = TensorAccessor(TensorAccessorArgs<0>(), {total.buffer_address()});"
    kernels = (
        reader(
            other + "cb_reserve_back(0, 2); noc_async_read_page(0, t0, get_write_ptr(0));"
            "noc_async_read_page(0, t, get_write_ptr(0) + 2048); noc_async_read_barrier();"
            'cb_push_back(0, 2); DPRINT("once\\n");',
            includes=["api/debug/dprint.h"],
        ),
        compute(
            """compute_kernel_hw_startup(0, 0, 16); add_init(0, 0); cb_wait_front(0, 2);
            acquire_dst(); add_tiles(0, 0, 0, 1, 0); cb_reserve_back(16, 1); pack_tile(0, 16);
            cb_push_back(16, 1); release_dst(); cb_pop_front(0, 2);"""
        ),
        writer(
            other + "cb_wait_front(16, 1); noc_async_write_page(0, t, get_read_ptr(16));"
            "noc_async_write_barrier(); cb_pop_front(16, 1);"
        ),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TT_METAL_DPRINT_CORES", "all")
        _, report = study(lambda: run([given], *kernels, cbs=[cb(0, 2), cb(16)]))
    assert report.text.count(": once") == 1 and "the tensor at 0x" in report.text
    np.testing.assert_allclose(download(total), 4 * x, rtol=2**-7)  # Two roundings.


def test_the_launcher_reports_also_when_the_script_fails(tmp_path):
    script = tmp_path / "job.py"
    script.write_text("assert False, 'too far off'\n")
    launcher = ("-c", "from tilewright._cli import main; raise SystemExit(main())", "run")
    failed = run_script(*launcher, "--precision", str(script))
    assert failed.returncode == 1 and "no launch has computed anything" in failed.stdout
    refused = run_script(*launcher, "--precision", "--exact", str(script))
    assert refused.returncode == 2 and "choose one of" in refused.stderr


def test_an_overflow_that_the_chip_hides_is_counted(study):
    huge = np.full((32, 32), 2.0**100)
    got, report = study(lambda: evaluate(lambda a, b: a * b, huge, huge))
    assert np.isfinite(got).all()
    assert re.search("leaves out 1,?024 elements", report.text)
