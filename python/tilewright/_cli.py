"""The command lines of `tilewright` and `tt-lang-sim`."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tilewright import __version__, _checks, _new_op, _precision, _tools
from tilewright._errors import Error
from tilewright._overrides import overrides
from tilewright._profile.recording import recording
from tilewright._script import run_script
from tilewright._trace import EVENT_CATEGORIES


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse


def _amount(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _grid(text: str) -> tuple[int, int]:
    if text.count(",") != 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers, such as 4,8")
    first, second = map(_at_least(1), text.split(","))
    return first, second


def _categories(text: str) -> set[str]:
    names = {name.strip() for name in text.split(",")}
    if unknown := names - {"all", *EVENT_CATEGORIES}:
        raise argparse.ArgumentTypeError(
            f"{min(unknown)!r} is not one of {', '.join(EVENT_CATEGORIES)} and all"
        )
    return set(EVENT_CATEGORIES) if "all" in names else names


_NO_EFFECT = "accepted for compatibility; no effect"
_FLAGS: dict[str, dict[str, Any]] = {
    "--chip": {"choices": ("wormhole", "blackhole"), "help": "the chip to simulate"},
    "--fast": {"action": "store_true", "help": "compute with the host's sums, for large models"},
    "--exact": {"action": "store_true", "help": "compute without the chip's rounding"},
    "--precision": {"action": "store_true", "help": "rank the lines by the error that they add"},
    "--check-values": {"action": "store_true", "help": "trace NaNs and unwritten output pages"},
    "--checks": {"metavar": "LIST", "help": "severities, such as race=warning,card=off"},
    "--strict": {"action": "store_true", "help": "make every warning of a check an error"},
    "--cross-check": {
        "metavar": "PYTHON",
        "help": "repeat each launch with the ttnn of this interpreter, and compare",
    },
    "--cross-check-tolerance": {"type": _amount, "metavar": "X", "help": "what counts as rounding"},
    "--cross-check-timeout": {
        "type": _at_least(1),
        "default": 600,
        "metavar": "SECONDS",
        "help": "how long a launch may take there (default: 600)",
    },
    "--cross-check-record": {"type": Path, "metavar": "FOLDER", "help": "save each launch"},
    "--report": {"metavar": "FILE", "help": "write a page that shows where the time goes"},
    "--perfetto": {"metavar": "FILE", "help": "write a trace for the Perfetto UI"},
    "--trace": {
        "nargs": "?",
        "const": "trace.jsonl",
        "metavar": "FILE",
        "help": "write events as JSON Lines (default: trace.jsonl)",
    },
    "--trace-events": {"type": _categories, "metavar": "LIST", "help": "keep only these events"},
    "--no-trace-events": {"type": _categories, "metavar": "LIST", "help": "drop these events"},
    "--grid": {"type": _grid, "metavar": "A,B", "help": 'what grid="full" means'},
    "--max-l1": {"type": _at_least(1), "metavar": "BYTES", "help": "the L1 budget of a node"},
    "--max-dfbs": {"type": _at_least(0), "metavar": "N", "help": "warn above N declared buffers"},
    "--num-devices": {"type": _at_least(1), "metavar": "N", "help": "ttnn.get_num_devices()"},
    "--float32-promotion": {"action": "store_true", "help": "ttnn.zeros and rand make float32"},
    "--scheduler": {"choices": ("fair", "greedy"), "help": _NO_EFFECT},
    "--backend": {"choices": ("python", "emule"), "help": _NO_EFFECT},
    "--no-float32-promotion": {"action": "store_true", "help": _NO_EFFECT},
    "--dry-run": {"action": "store_true", "help": _NO_EFFECT},
}


def _split(words: Sequence[str]) -> tuple[list[str], str | None, list[str]]:
    """Sorts a command line into the launcher's flags, the script, and the script's arguments.

    argparse cannot do this: it would take the script for the FILE of `--trace`, and the script's
    `-h` for its own.
    """
    own: list[str] = []
    script = None
    passed: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        flag = _FLAGS.get(word.partition("=")[0])
        if word == "--":
            if script is None and rest:
                script = rest.pop(0)
            return own, script, passed + rest
        if flag is not None:
            own.append(word)
            if "=" in word or "action" in flag or not rest or rest[0].startswith("-"):
                continue
            if "nargs" not in flag or script is not None or not rest[0].endswith(".py"):
                own.append(rest.pop(0))
        elif script is None and word in ("-h", "--help", "--version"):
            own.append(word)
        elif script is None and not word.startswith("-"):
            script = word
        else:
            passed.append(word)
    return own, script, passed


def _choose_outputs(
    parser: argparse.ArgumentParser, flags: argparse.Namespace, script: str
) -> None:
    if flags.trace_events and flags.no_trace_events:
        parser.error("--trace-events and --no-trace-events are mutually exclusive")
    if (flags.trace_events or flags.no_trace_events) and flags.trace is None:
        parser.error(f"--{'' if flags.trace_events else 'no-'}trace-events requires --trace")
    for path in (flags.report, flags.perfetto, flags.trace):
        if path and (path.endswith(".py") or os.path.realpath(path) == os.path.realpath(script)):
            parser.error(f"an output would overwrite '{path}', which is a script's name")
    try:
        if flags.report is not None:
            recording.want_page("--report", flags.report, os.path.basename(script))
        if flags.perfetto is not None:
            recording.want_trace("--perfetto", flags.perfetto)
        if flags.trace is not None:
            kept = flags.trace_events or set(EVENT_CATEGORIES) - (flags.no_trace_events or set())
            recording.want_event_log("--trace", flags.trace, kept)
        recording.read_variables(os.path.basename(script))
    except Error as error:
        recording.abandon()
        parser.exit(2, f"{parser.prog}: {error}\n")


@contextlib.contextmanager
def _cross_check(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> Iterator[None]:
    judge, folder = flags.cross_check, flags.cross_check_record
    if judge is None:
        if folder or flags.cross_check_tolerance is not None:
            parser.error(f"--cross-check-{'record' if folder else 'tolerance'} needs --cross-check")
        yield
        return
    if not os.path.isdir(judge) and not (judge := shutil.which(judge)):
        parser.error(f"--cross-check: '{flags.cross_check}' is neither a program nor a folder")
    if folder:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"--cross-check-record: cannot make '{folder}': {error.strerror}")
        if any(folder.glob("launch-*.zip")):
            parser.error(f"--cross-check-record: '{folder}' holds recordings already")
    from tilewright._card.cross_check import CrossCheck

    check = CrossCheck(
        os.path.abspath(judge),
        flags.cross_check_tolerance,
        flags.cross_check_timeout,
        folder and folder.absolute(),
    )
    check.start()
    try:
        yield
    finally:
        check.finish()


def _replay(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tilewright replay",
        description="Runs recorded launches on the simulator, and compares the results.",
    )
    parser.add_argument("recordings", nargs="+", type=Path, metavar="RECORDING")
    parser.add_argument("--tolerance", **_FLAGS["--cross-check-tolerance"])
    flags = parser.parse_args(words)
    from tilewright._card.cross_check import replay

    status = 0
    for path in flags.recordings:
        try:
            print(f"{path} agrees with {replay(path, flags.tolerance)}")
        except Error as error:
            print(error, file=sys.stderr)
            status = 1
    return status


def _run(command: str, words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=command,
        usage="%(prog)s [flags] SCRIPT [flags and arguments] [-- arguments]",
        description="Runs a Python script on the simulator. Unknown arguments go to the script.",
    )
    parser.add_argument("--version", action="version", version=f"tilewright {__version__}")
    for name, settings in _FLAGS.items():
        parser.add_argument(name, **settings)
    own, script, arguments = _split(words)
    flags = parser.parse_args(own)
    if script is None:
        parser.error("name the script to run")
    try:
        with open(script, "rb") as file:
            source = file.read()
    except OSError as error:
        parser.exit(2, f"{command}: error: cannot read the script '{script}': {error.strerror}\n")

    overrides.checks = flags.checks or ""
    overrides.strict = flags.strict
    try:
        _checks.severities()
    except Error as error:
        parser.exit(2, f"{command}: {error}\n")
    _choose_outputs(parser, flags, script)
    if flags.chip:
        os.environ["TILEWRIGHT_CHIP"] = flags.chip
    if flags.fast + flags.exact + flags.precision > 1:
        parser.error("choose one of --fast, --exact and --precision")
    if flags.fast or flags.exact:
        os.environ["TILEWRIGHT_NUMERICS"] = "fast" if flags.fast else "exact"
    overrides.check_values = flags.check_values
    overrides.promotes_to_float32 = flags.float32_promotion
    overrides.grid = flags.grid
    overrides.max_l1 = flags.max_l1
    overrides.max_dfbs = flags.max_dfbs
    overrides.num_devices = flags.num_devices
    try:
        studying = _precision.studying() if flags.precision else contextlib.nullcontext()
        with _cross_check(parser, flags), studying:
            status = run_script(script, source, arguments)
    except SystemExit as stop:
        if recording.finish() or stop.code:
            raise
        return 1
    return status if recording.finish() else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="tilewright")
    parser.add_argument("--version", action="version", version=f"tilewright {__version__}")
    parser.add_argument(
        "command",
        choices=["run", "replay", "new-op", "cmake-dir", "tpc-cmake"],
        help="run a script on the simulator; run recorded launches; write a new operation; "
        "print the folder of the CMake package that builds one; "
        "write the CMake cache file for a project of TPC kernels",
    )
    command = parser.parse_args(sys.argv[1:2]).command
    if command == "replay":
        return _replay(sys.argv[2:])
    if command == "new-op":
        return _new_op.main(sys.argv[2:])
    if command == "tpc-cmake":
        from tilewright import _tpc_cmake

        return _tpc_cmake.main(sys.argv[2:])
    if command == "cmake-dir":
        parser.parse_args()
        print(_tools.PACKAGE / "cmake")
        return 0
    return _run("tilewright run", sys.argv[2:])


def tt_lang_sim() -> int:
    return _run("tt-lang-sim", sys.argv[1:])
