"""The command lines of `tilewright` and `tt-lang-sim`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tilewright import __version__
from tilewright._overrides import overrides
from tilewright._script import run_script


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse


def _grid(text: str) -> tuple[int, int]:
    if text.count(",") != 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers, such as 4,8")
    first, second = map(_at_least(1), text.split(","))
    return first, second


_NO_EFFECT = "accepted for compatibility; no effect"
_NO_TRACE = "accepted for compatibility; no trace is written"
_FLAGS: dict[str, dict[str, Any]] = {
    "--chip": {"choices": ("wormhole", "blackhole"), "help": "the chip to simulate"},
    "--exact": {"action": "store_true", "help": "compute without the chip's rounding"},
    "--check-values": {"action": "store_true", "help": "trace NaNs and unwritten output pages"},
    "--grid": {"type": _grid, "metavar": "A,B", "help": 'what grid="full" means'},
    "--max-l1": {"type": _at_least(1), "metavar": "BYTES", "help": "the L1 budget of a node"},
    "--max-dfbs": {"type": _at_least(0), "metavar": "N", "help": "warn above N declared buffers"},
    "--num-devices": {"type": _at_least(1), "metavar": "N", "help": "ttnn.get_num_devices()"},
    "--scheduler": {"choices": ("fair", "greedy"), "help": _NO_EFFECT},
    "--backend": {"choices": ("python", "emule"), "help": _NO_EFFECT},
    "--no-float32-promotion": {"action": "store_true", "help": _NO_EFFECT},
    "--dry-run": {"action": "store_true", "help": _NO_EFFECT},
    "--trace": {"nargs": "?", "const": "", "metavar": "FILE", "help": _NO_TRACE},
    "--trace-events": {"metavar": "LIST", "help": _NO_TRACE},
    "--no-trace-events": {"metavar": "LIST", "help": _NO_TRACE},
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

    if (flags.trace, flags.trace_events, flags.no_trace_events) != (None, None, None):
        print(f"{command}: warning: tracing is not supported; no trace is written", file=sys.stderr)
    if flags.chip:
        os.environ["TILEWRIGHT_CHIP"] = flags.chip
    overrides.exact = flags.exact
    overrides.check_values = flags.check_values
    overrides.grid = flags.grid
    overrides.max_l1 = flags.max_l1
    overrides.max_dfbs = flags.max_dfbs
    overrides.num_devices = flags.num_devices
    return run_script(script, source, arguments)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tilewright")
    parser.add_argument("--version", action="version", version=f"tilewright {__version__}")
    parser.add_argument("command", choices=["run"], help="run: runs a script on the simulator")
    parser.parse_args(sys.argv[1:2])
    return _run("tilewright run", sys.argv[2:])


def tt_lang_sim() -> int:
    return _run("tt-lang-sim", sys.argv[1:])
