"""`--cross-check`, with Tilewright's own ttnn or a stand-in as the other side, and recordings."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tilewright
from harness import column, run_script
from tilewright._card.compare import first_difference
from tilewright._card.cross_check import replay
from tilewright._card.recording import Recording

HERE = Path(__file__).parent
RECORDINGS = HERE / "recordings"
EXAMPLES = HERE.parents[1] / "examples"
SCRIPT = """import numpy as np, ttnn
x = ttnn.from_numpy(np.arange(120, dtype="f").reshape(3, 40), device=ttnn.open_device())
ttnn.clone(x)
ttnn.neg(x)
print("done")
"""


def command(*words):
    return run_script("-c", "from tilewright._cli import main; raise SystemExit(main())", *words)


@pytest.fixture
def script(tmp_path):
    (tmp_path / "my job.py").write_text(SCRIPT)
    return tmp_path / "my job.py"


def other_python(folder, preparation):
    """An interpreter that runs `preparation` before the script that it is given."""
    path = folder / "other python"
    start = "sys.argv.pop(0); sys.path.insert(0, os.path.dirname(sys.argv[0]))"
    path.write_text(
        f"#!{sys.executable}\nimport os, runpy, sys, time, ttnn\n{preparation}\n{start}\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "name", ["tutorial/04_pipe.py", "hand_written/reverse_rows.py", "transformer_block.py"]
)
def test_every_kind_of_launch_is_repeated(name):
    run = command("run", "--cross-check", sys.executable, EXAMPLES / name)
    assert run.returncode == 0, run.stderr
    agreed, _, total = run.stderr.split("cross-check: ")[1].split()[:3]
    assert agreed == total != "0"


@pytest.mark.slow
def test_sharded_tensors_are_placed_alike(script):
    sharded = """for strategy in ttnn.ShardStrategy:
    for order in ttnn.ShardOrientation:
        grid = ttnn.CoreGrid(y=2, x=3)
        config = ttnn.create_sharded_memory_config((192, 192), grid, strategy, order)
        values = np.arange(192 * 192, dtype="f").reshape(192, 192)
        ttnn.permute(ttnn.from_numpy(values, device=x.device(), memory_config=config), (1, 0))
"""
    script.write_text(SCRIPT + sharded)
    run = command("run", "--cross-check", sys.executable, script)
    assert "8 of 8 launches agree" in run.stderr, run.stderr


@pytest.mark.parametrize(
    ("include", "searched"), [("sub/wert ä.h", ""), ("../sub/wert ä.h", "other")]
)
def test_a_recording_has_its_headers_and_not_their_places(script, tmp_path, include, searched):
    home = tmp_path / "mein Ordner"
    for folder in ("sub", "other"):
        (home / folder).mkdir(parents=True)
    (home / "sub/wert ä.h").write_text("\ufeffconstexpr uint32_t kValue = 7;\r\n")
    script.write_text(f"""import sys; sys.path.append({str(HERE.parent / "common")!r})
import numpy as np, ttnn
from metalium import cb, reader, run, tensor
body = '''*reinterpret_cast<volatile uint32_t*>(get_write_ptr(0)) = kValue;
    noc_async_write(get_write_ptr(0), t0.get_noc_addr(0), 4); noc_async_write_barrier();'''
kernel = reader(body, includes=[{include!r}], compiler_include_paths=[{str(home / searched)!r}])
run([tensor(ttnn.open_device(), np.zeros((1, 16), np.uint32))], kernel, cbs=[cb(0)])""")
    flags = ["--cross-check", sys.executable, "--cross-check-record", tmp_path]
    assert command("run", *flags, script).returncode == 0
    shutil.rmtree(home)
    recording = Recording.load(tmp_path / "launch-0001.zip")
    assert recording.after[0][0, 0] == 7
    assert searched or "include/sub/wert ä.h" in recording.files
    replay(tmp_path / "launch-0001.zip")


def test_the_first_difference_is_named(script, tmp_path):
    spoil = """honest = ttnn.to_numpy
def spoilt(*arguments):
    array = honest(*arguments)
    array[array == -47] = 5
    return array
ttnn.to_numpy = spoilt"""
    run = command("run", "--cross-check", other_python(tmp_path, spoil), script)
    assert (run.returncode, run.stdout) == (1, "")
    assert f"job.py:4{column(1)}: error: launch 2 ('ttnn.neg') differs" in run.stderr
    assert "element [1, 7] of 'output_tensor' is -47.0 here and 5.0 there; 1 of 120" in run.stderr


@pytest.mark.parametrize(
    ("failure", "report"),
    [
        ("(print('last words', flush=True), os.abort())", "ended by SIGABRT"),
        ("(print('last words', flush=True), time.sleep(99))", "no answer in 8 seconds"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
@pytest.mark.slow
def test_the_run_survives_the_other_side(script, tmp_path, failure, report):
    mark = tmp_path / "failed"
    once = f"""if not os.path.exists({str(mark)!r}):
    open({str(mark)!r}, 'w').close()
    ttnn.generic_op = lambda *_: {failure}"""
    flags = ["--checks", "cross-check=warning", "--cross-check-timeout", "8"]
    run = command("run", "--cross-check", other_python(tmp_path, once), *flags, script)
    assert (run.returncode, run.stdout) == (0, "done\n")
    assert "launch 1 ('ttnn.clone') ran here, but not with" in run.stderr
    assert report in run.stderr
    assert ("last words" in run.stderr) == ("last words" in failure)
    assert "cross-check: 1 of 2 launches agree" in run.stderr


@pytest.mark.slow
def test_recordings_are_saved_replayed_and_never_overwritten(script, tmp_path):
    folder = tmp_path / "gespeicherte Läufe"
    record = ["run", "--cross-check", sys.executable, "--cross-check-record", folder, script]
    assert command(*record).returncode == 0
    files = sorted(folder.iterdir())
    assert [each.name for each in files] == ["launch-0001.zip", "launch-0002.zip"]
    assert command("replay", *files).stdout.count("agrees with") == 2
    assert "holds recordings already" in command(*record).stderr
    assert "2 of 2 launches agree" in command("run", "--cross-check", folder, script).stderr
    script.write_text(SCRIPT.replace("neg", "abs"))
    assert "launch 2 ('ttnn.abs') differs" in command("run", "--cross-check", folder, script).stderr


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--cross-check no-such-python", "neither a program nor a folder"),
        ("--cross-check-record folder", "needs --cross-check"),
        ("--cross-check . --cross-check-tolerance nan", "not a number of 0 or more"),
    ],
)
def test_bad_flags(script, flags, phrase):
    run = command("run", *flags.split(), script)
    assert (run.returncode, phrase in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("members", "phrase"),
    [
        ({}, "launch.json"),
        ({"launch.json": json.dumps({"version": 2})}, "it has version 2"),
        ({"launch.json": json.dumps({"version": 1}), "files/../a": ""}, "lies outside"),
    ],
)
def test_a_damaged_recording_is_refused(tmp_path, members, phrase):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(tilewright.Error, match=f"cannot read the recording .*{phrase}"):
        replay(tmp_path / "bad.zip")


@pytest.mark.parametrize(
    ("ours", "theirs", "agree"),
    [
        ([1.0, -2.0], [1.01, -2.0], True),
        ([1.0, -2.0], [1.1, -2.0], False),
        ([1.0, np.inf], [1.0, np.inf], True),
        ([1.0, np.inf], [1.0, -np.inf], False),
        ([1.0, np.inf], [1.0, 3.0], False),
        ([1.0, 3.0], [1.0, np.nan], False),
        ([1.0, np.nan], [1.0, np.inf], True),
        ([0.0, 0.0], [0.0, 1e-20], False),
        ([1000, 5], [1001, 5], False),
    ],
)
def test_what_counts_as_rounding(ours, theirs, agree):
    launch = {"tensors": [{"name": "'y'", "shape": [2]}]}
    recording = Recording(launch, {}, [], [np.array([theirs])])
    assert (first_difference(recording, [np.array([ours])], 0.01) is None) == agree


# A folder is named for its script and that script's arguments.
FOLDERS = sorted(each.relative_to(RECORDINGS).as_posix() for each in RECORDINGS.glob("*/*"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_simulator_agrees_with_ttsim_on_recorded_kernels(folder):
    files = sorted((RECORDINGS / folder).iterdir())
    assert files
    # Replayed kernels count as hand-written, and only those are warned of TF32.
    with tilewright.checks(precision="off", strict=True):
        assert {replay(file) for file in files} == {"ttnn 0.81.1 on ttsim"}


def test_only_the_chips_arithmetic_is_held_to_equal_bytes(monkeypatch):
    recording = RECORDINGS / "wormhole/engine-7/launch-0001.zip"
    assert Recording.load(recording).launch["bit_for_bit"]
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "fast")
    with tilewright.checks(precision="off"):
        replay(recording)
        with pytest.raises(tilewright.Error, match=r"elements differ \[cross-check\]"):
            replay(recording, 0)


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.slow
def test_todays_kernels_agree_with_what_ttsim_gave(folder):
    chip, script, *arguments = folder.replace("/", "-").split("-")
    flags = ["--strict", "--chip", chip, "--cross-check", RECORDINGS / folder]
    run = command("run", *flags, HERE / f"{script}_operations.py", *arguments)
    count = len(list((RECORDINGS / folder).iterdir()))
    assert f"{count} of {count} launches agree with ttnn 0.81.1" in run.stderr, run.stderr
