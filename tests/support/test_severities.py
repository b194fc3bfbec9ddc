"""Every check has a name, and a severity that the user can set."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, run_script, upload
from tilewright import _runtime

ROOT = Path(__file__).parents[2]
X = integers((1, 3))


@ttl.operation(grid=(3, 2))
def copy_columns(x, y, shift):
    passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

    @ttl.datamovement()
    def move():
        column, row = ttl.node(dims=2)
        with passing.reserve() as block:
            ttl.copy(x[0, (column + row if shift else column) % 3], block).wait()
            ttl.copy(block, y[0, column]).wait()


def copy(device, shift=False):
    """Both rows of nodes write each tile: the same bytes, or with `shift` different ones."""
    y = upload(0 * X, device)
    copy_columns(upload(X, device), y, shift)
    return download(y)


def test_equal_bytes_are_a_warning_that_says_what_is_wasted(device):
    waste = "6144 bytes .*: row 1 repeats row 0; the second coordinate of `ttl.node` is never used"
    with pytest.warns(tilewright.CheckWarning, match=rf"{waste} \[equal-writes\]") as caught:
        np.testing.assert_array_equal(copy(device), X)
    assert [each.message.check for each in caught] == ["equal-writes"]


def test_different_bytes_are_an_error(device):
    with pytest.raises(tilewright.Error, match=r"race: page . of 'y'.* \[race\]") as caught:
        copy(device, shift=True)
    assert caught.value.check == "race"


def test_a_read_among_equal_writes_is_an_error(device):
    @ttl.operation(grid=(3, 1))
    def mixed(x, y):
        passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with passing.reserve() as block:
                if ttl.node(dims=1) == 2:
                    ttl.copy(y[0, 0], block).wait()
                else:
                    ttl.copy(x[0, 0], block).wait()
                    ttl.copy(block, y[0, 0]).wait()

    with pytest.raises(tilewright.Error, match=r"\[race\]"):
        mixed(upload(X, device), upload(X, device))


def test_a_place_warns_once(device):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        copy(device)
        copy_columns(*(upload(X, device, ttnn.float32) for _ in range(2)), False)
    assert len(caught) == 1


def test_a_block_sets_severities_until_it_ends(device):
    with tilewright.checks("race=warning"):
        with tilewright.checks(race="off", equal_writes="off"):
            copy(device, shift=True)
        with pytest.warns(tilewright.CheckWarning, match=r"warning: race"):
            copy(device, shift=True)
    with pytest.raises(tilewright.Error, match="error: race"):
        copy(device, shift=True)


def test_a_block_overrides_the_variable(device, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CHECKS", " all=error , equal-writes = off,")
    copy(device)
    with tilewright.checks(equal_writes="error"), pytest.raises(tilewright.Error, match="equal-w"):
        copy(device)


def test_strict_makes_warnings_errors(device):
    with tilewright.checks(strict=True), pytest.raises(tilewright.Error, match="equal-writes"):
        copy(device)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("rase=off", "no check named 'rase'"), ("race", "NAME=error"), ("race=loud", "NAME=error")],
)
def test_bad_settings_are_refused(device, monkeypatch, text, phrase):
    with fails_at("block", phrase), tilewright.checks(text):  # block
        pass
    monkeypatch.setenv("TILEWRIGHT_CHECKS", text)
    with pytest.raises(ValueError, match="in TILEWRIGHT_CHECKS"):
        copy(device)


@given(
    strategies.lists(
        strategies.tuples(
            strategies.sampled_from(["all", "card", "race"]),
            strategies.sampled_from(["error", "warning", "off"]),
        )
    )
)
def test_the_last_setting_of_a_check_counts(settings):
    severities = _runtime.Severities()
    severities.apply(",".join(map("=".join, settings)), "a test")
    expected = ["warning", *(level for name, level in settings if name != "race")][-1]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            severities.report("card", "found", None, [], "")
            got = "warning" if caught else "off"
        except tilewright.Error:
            got = "error"
    assert got == expected


@given(strategies.text("alrce=,wof \t\né"))
def test_any_text_is_a_setting_or_a_clear_error(text):
    try:
        tilewright.checks(text)
    except tilewright.Error as error:
        assert "in tilewright.checks" in str(error)


@ttl.operation(grid=(1, 1))
def copy_out_of_reserved(x, y, turns):
    passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1), block_count=2)

    @ttl.datamovement()
    def move():
        for column in range(turns):
            with passing.reserve() as block:
                ttl.copy(x[0, column], block).wait()
                ttl.copy(block, y[0, column]).wait()


def test_a_buffer_that_nothing_pops_is_valid_until_it_would_fill(device):
    x, y = upload(X, device), upload(0 * X, device)
    with pytest.raises(tilewright.Error, match=r"never-popped\]\n.*ttl.copy\(block, y"):
        copy_out_of_reserved(x, y, 3)
    assert not download(y).any()
    copy_out_of_reserved(x, y, 2)
    np.testing.assert_array_equal(download(y)[:, :64], X[:, :64])


def test_a_launch_that_cannot_go_on_stops_at_any_severity(device):
    with tilewright.checks("all=off"), pytest.raises(tilewright.Error, match="whatever the sev"):
        copy_out_of_reserved(upload(X, device), upload(X, device), 3)


@pytest.mark.parametrize(
    ("flags", "status", "shown"),
    [
        ("", 0, "warning: kernel"),
        ("--strict", 1, "error: kernel"),
        ("--strict --checks equal-writes=off", 0, None),
        ("--checks=equal-writes=error", 1, "error: kernel"),
        ("--checks nothing=off", 2, "no check named 'nothing', in --checks"),
    ],
)
def test_the_launcher_sets_severities(tmp_path, flags, status, shown):
    script = tmp_path / "job.py"
    script.write_text("import ttnn, test_severities\ntest_severities.copy(ttnn.open_device())")
    run = run_script(
        "-c",
        "from tilewright._cli import main; raise SystemExit(main())",
        "run",
        *flags.split(),
        script,
        PYTHONPATH=f"{Path(__file__).parent}:{ROOT}/tests/common",
    )
    assert run.returncode == status, run.stderr
    assert shown in run.stderr if shown else run.stderr == ""


def test_the_manual_lists_every_check_with_its_default():
    manual = (ROOT / "docs/reference/checks.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \| (warning|error|fatal) \|", manual, re.MULTILINE)
    assert sorted(rows) == sorted(_runtime.check_defaults().items())
