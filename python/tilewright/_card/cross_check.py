"""Repeats every launch of a run on another stack, or finds it in recordings, and compares."""

from __future__ import annotations

import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from tilewright import _checks, _launch, _runtime, ttnn
from tilewright._card import launcher, worker
from tilewright._card.compare import first_difference
from tilewright._card.peer import Peer, PeerError
from tilewright._card.recording import Recording, from_snapshot
from tilewright._errors import Error
from tilewright._overrides import overrides


class CrossCheck:
    """`judge` is a Python interpreter, or a folder that an earlier run has recorded into."""

    def __init__(
        self, judge: str, tolerance: float | None, timeout: float, record: Path | None
    ) -> None:
        self._judge = judge
        self._peer = None if Path(judge).is_dir() else Peer(judge, timeout)
        self._tolerance = tolerance
        self._record = record
        self._lock = threading.Lock()
        self._launches = self._agreed = 0
        self._stack = judge

    def start(self) -> None:
        global _current
        _current, overrides.cross_check = self, True

    def finish(self) -> None:
        overrides.cross_check = False
        if self._peer:
            self._peer.close()
        print(
            f"cross-check: {self._agreed} of {self._launches} launches agree with {self._stack}",
            file=sys.stderr,
        )

    def compare(self, ours: Recording) -> None:
        with self._lock:
            self._launches += 1
            number = self._launches
            launch = f"launch {number} ('{ours.launch['program']['name']}')"
            try:
                theirs = self._peer.repeat(ours) if self._peer else self._recorded(number, ours)
            except PeerError as failure:
                cause, log = failure.args
                _checks.report(
                    "cross-check",
                    f"{launch} ran here, but not with {self._judge}: {cause}",
                    notes=[(None, f"its last output:\n{log}")] if log else [],
                )
                return
            self._stack = theirs.stack
            if self._record:
                self._save(theirs, self._record / _file_name(number))
            alike = self._peer is not None
            if difference := first_difference(theirs, ours.after, self._tolerance, alike):
                _checks.report("cross-check", f"{launch} differs on {theirs.stack}: {difference}")
                return
            self._agreed += 1

    def _recorded(self, number: int, ours: Recording) -> Recording:
        path = Path(self._judge, _file_name(number))
        theirs = Recording.load(path)
        shapes = [[array.shape for array in each.before] for each in (ours, theirs)]
        if ours.launch["chip"] != theirs.launch["chip"] or shapes[0] != shapes[1]:
            raise PeerError(f"'{path}' is of a launch with other tensors or on another chip", "")
        return theirs

    @staticmethod
    def _save(recording: Recording, path: Path) -> None:
        try:
            recording.save(path)
        except OSError as error:
            raise Error.here(f"cannot write the recording '{path}': {error.strerror}") from None


_current: CrossCheck


def _file_name(number: int) -> str:
    return f"launch-{number:04}.zip"


def after_launch(snapshot: dict[str, Any]) -> None:
    _current.compare(from_snapshot(snapshot))


def replay(path: Path, tolerance: float | None = None) -> str:
    """Runs a recording's kernels on the simulator. Returns the stack that they agree with."""
    theirs = Recording.load(path)
    with tempfile.TemporaryDirectory(prefix="tilewright-") as folder:
        files = theirs.write_files(Path(folder))
        device = ttnn.Device._of_chip(_runtime.chip_named(theirs.launch["chip"]))
        ours = worker.repeat(ttnn, launcher.submit, device, theirs.launch, files, theirs.before)
    alike = _launch.options().numerics == _runtime.Numerics.chip
    if difference := first_difference(theirs, ours, tolerance, alike):
        _checks.report("cross-check", f"'{path}' differs on {theirs.stack}: {difference}")
    return theirs.stack
