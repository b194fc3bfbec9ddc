"""Runs a user's script as `python` would, with Tilewright's modules in place of Tenstorrent's."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType

import _tilewright_ttnn_finder
from tilewright._errors import Error
from tilewright._profile.recording import recording


def _install_modules(folder: str) -> None:
    import ttl

    _tilewright_ttnn_finder.install("ttnn")
    beside_script = PathFinder.find_spec("sim", [folder])
    if beside_script is None or beside_script.origin is None:
        sim = sys.modules["sim"] = ModuleType("sim")
        vars(sim).update(ttl=ttl, ttnn=sys.modules["ttnn"])


def run_script(script: str, source: bytes, arguments: Sequence[str]) -> int:
    """Returns the exit status. The process belongs to the script afterwards."""
    path = os.path.abspath(script)
    folder = os.path.dirname(os.path.realpath(path))
    sys.argv = [script, *arguments]
    _install_modules(folder)
    if not getattr(sys.flags, "safe_path", False):  # Python 3.10 has no -P.
        sys.path[0] = folder
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Error as error:
        recording.failure = error
        sys.stdout.flush()
        print(error, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 1
    except Exception as error:
        recording.failure = error
        sys.stdout.flush()
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
