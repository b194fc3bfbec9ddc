"""Another Python, with its own ttnn, that repeats launches. It may die or hang at any time."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import select
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tilewright._card import worker
from tilewright._card.recording import Recording

_LOG_LINES = 12
_SECONDS_TO_CLOSE = 20


class PeerError(Exception):
    """Its arguments are what happened, and the end of what the other side printed."""


class Peer:
    def __init__(self, python: str, timeout: float) -> None:
        self._python = python
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(prefix="tilewright-")
        self._folder = Path(self._scratch.name)
        self._log = self._folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        self._chip = ""

    def repeat(self, ours: Recording) -> Recording:
        """Raises `PeerError`; the next call then starts the other side afresh."""
        (self._folder / "launch.json").write_text(json.dumps(ours.launch), encoding="utf-8")
        np.savez(self._folder / "before.npz", *ours.before)
        request = json.dumps([str(self._folder), str(ours.write_files(self._folder))])
        if ours.launch["chip"] != self._chip:
            self.close()
        process = self._process or self._start(ours.launch["chip"])
        assert process.stdin is not None
        os.truncate(self._log, 0)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(f"{request}\n".encode())
        if not select.select([self._answers], [], [], self._timeout)[0]:
            raise self._failure(f"it gave no answer in {self._timeout:g} seconds", patience=0)
        line = self._answers.readline()
        if not line:
            raise self._failure(None)
        answer = json.loads(line)
        if "error" in answer:
            raise self._failure(answer["error"].partition("backtrace:")[0].strip())
        with np.load(self._folder / "after.npz") as arrays:
            return dataclasses.replace(ours, after=list(arrays.values()), stack=answer["stack"])

    def close(self, patience: float = _SECONDS_TO_CLOSE) -> int:
        """Lets the other side close its device, and returns its exit status."""
        process, self._process = self._process, None
        if process is None:
            return 0
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=patience)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        self._answers.close()
        return process.wait()

    def _start(self, chip: str) -> subprocess.Popen[bytes]:
        ours, theirs = os.pipe()
        self._answers = open(ours, "rb")  # noqa: SIM115
        self._chip = chip
        try:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    [self._python, worker.__file__, str(theirs)],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[theirs],
                    env=os.environ | {"TILEWRIGHT_CHIP": chip},
                    start_new_session=True,
                )
        except OSError as error:
            self._answers.close()
            raise PeerError(f"it cannot be started: {error.strerror}", "") from None
        finally:
            os.close(theirs)
        return self._process

    def _failure(self, cause: str | None, patience: float = _SECONDS_TO_CLOSE) -> PeerError:
        """Without a cause, the other side has died."""
        lines = self._log.read_text(encoding="utf-8", errors="replace").splitlines()
        status = self.close(patience)
        if cause:
            return PeerError(cause, "" if patience else "\n".join(lines[-_LOG_LINES:]))
        how = f"with status {status}" if status >= 0 else f"by {signal.Signals(-status).name}"
        return PeerError(f"its process was ended {how}", "\n".join(lines[-_LOG_LINES:]))
