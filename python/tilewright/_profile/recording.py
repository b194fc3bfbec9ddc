"""The launches of the whole process, for the files that are written when it ends and the server."""

from __future__ import annotations

import atexit
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tilewright import _trace
from tilewright._errors import BadValueError, Error
from tilewright._profile import files

if TYPE_CHECKING:
    from tilewright._profile.server import TraceServer


def _describe(error: BaseException | None) -> str:
    if error is None:
        return ""
    if isinstance(error, Error):
        return str(error)
    return "".join(traceback.format_exception_only(error)).rstrip()


class Recording:
    def __init__(self) -> None:
        self.launches = 0
        self.failure: BaseException | None = None  # What ended the script.
        self._reports: list[Sequence[_trace.Report]] = []
        self._files: dict[str, tuple[str, Callable[[str], None]]] = {}  # By kind.
        self._server: TraceServer | None = None
        self._logs: dict[str, tuple[int, int]] = {}  # Launches and cycles, by folder.
        self._owner: int | None = None

    @property
    def has_files(self) -> bool:
        return bool(self._files)

    def want_page(self, asker: str, path: str, title: str) -> None:
        def write(path: str) -> None:
            files.write_page(path, self._reports, title, _describe(self.failure))

        self._want("page", asker, path, write)

    def want_trace(self, asker: str, path: str) -> None:
        self._want("trace", asker, path, lambda path: files.write_trace(path, self._reports))

    def want_event_log(self, asker: str, path: str, categories: set[str]) -> None:
        def write(path: str) -> None:
            files.write_event_log(path, self._reports, categories)

        self._want("events", asker, path, write)

    def _want(self, kind: str, asker: str, path: str, write: Callable[[str], None]) -> None:
        files.require_tracing(asker)
        files.check_writable(path)
        whole = os.path.abspath(path)  # The script may change its folder.
        taken = [os.path.realpath(other) for other, _ in self._files.values()]
        if os.path.realpath(whole) in taken:
            raise BadValueError.at(None, f"{asker} names '{path}', which another output has taken")
        self._files[kind] = whole, write
        self._finish_at_exit()

    def read_variables(self, title: str) -> None:
        """The launcher's flags come first."""
        if (path := os.environ.get("TILEWRIGHT_REPORT")) and "page" not in self._files:
            self.want_page("TILEWRIGHT_REPORT", path, title)
        if (path := os.environ.get("TILEWRIGHT_PERFETTO")) and "trace" not in self._files:
            self.want_trace("TILEWRIGHT_PERFETTO", path)

    def abandon(self) -> None:
        self._files.clear()

    def keep(self, launch: Sequence[_trace.Report]) -> None:
        self._reports.append(launch)

    def serve(self) -> None:
        if self._server is None:
            from tilewright._profile.server import TraceServer

            self._server = TraceServer(self._reports)
            self._finish_at_exit()

    def log(self, folder: str, launch: Sequence[_trace.Report]) -> None:
        """Adds to tt-metal's log, which the first launch of a process starts afresh."""
        launches, cycles = self._logs.get(folder, (0, 0))
        self._logs[folder] = launches + 1, cycles + max(chip.cycles for chip in launch)
        path = os.path.join(folder, "profile_log_device.csv")
        try:
            os.makedirs(folder, exist_ok=True)
            with open(path, "ab" if launches else "wb") as file:
                _trace.write_device_log(launch, launches + 1, cycles, file.write)
        except OSError as error:
            print(f"tilewright: warning: cannot write '{path}': {error.strerror}", file=sys.stderr)

    def finish(self) -> bool:
        """Writes the files and waits for the server's client. False if a file is not written."""
        if self._owner != os.getpid():
            return True
        written = True
        wanted, self._files = self._files, {}
        for path, write in wanted.values():
            try:
                write(path)
            except Error as error:
                print(error, file=sys.stderr)
                written = False
        server, self._server = self._server, None
        if server is not None:
            server.finish()
        return written

    def _finish_at_exit(self) -> None:
        if self._owner is None:
            self._owner = os.getpid()
            atexit.register(self._at_exit)

    def _at_exit(self) -> None:
        self.failure = self.failure or getattr(sys, "last_value", None)
        self.finish()


recording = Recording()
