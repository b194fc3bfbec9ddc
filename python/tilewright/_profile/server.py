"""TTLANG_PERF_SERV: serves the trace of all launches so far, to this machine only.

The Perfetto UI cannot fetch from an arbitrary local port, so the server's own page fetches the
trace and posts it to a window of the UI. The trace stays in the browser.
"""

from __future__ import annotations

import contextlib
import os
import select
import sys
import tempfile
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from tilewright import _trace
from tilewright._profile import files

_PATIENCE = 10.0  # Seconds without a request, when stdin is open but is no terminal.
_RULE = "=" * 70


class _Handler(BaseHTTPRequestHandler):
    server: TraceServer

    def do_GET(self) -> None:
        # Against DNS rebinding: another site could point its own name at this address.
        if self.headers.get("Host", "").split(":")[0] not in ("localhost", "127.0.0.1"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        self.server.last_request = time.monotonic()
        path = urlsplit(self.path).path
        reports = list(self.server.reports)
        with contextlib.suppress(ConnectionError):
            if path == "/":
                self._begin("text/html; charset=utf-8")
                self.wfile.write(Path(__file__).with_name("open_perfetto.html").read_bytes())
            elif path == "/trace.pftrace":
                self._begin("application/octet-stream")
                _trace.write_perfetto(reports, self._send)
            elif path == "/trace.json":
                self._begin("application/json")
                _trace.write_chrome_trace(reports, self._send)
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()

    def _send(self, piece: bytes) -> None:
        self.wfile.write(piece)
        self.server.last_request = time.monotonic()

    def log_message(self, format: str, *args: object) -> None:
        pass


class TraceServer(ThreadingHTTPServer):
    def __init__(self, reports: files.Launches) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reports = reports
        self.last_request = 0.0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        port = self.server_port
        print(
            f"\n{_RULE}\nTTLANG PERFETTO TRACE SERVER\n{_RULE}\n"
            f"  Serving on port {port}, to this machine only\n\n"
            f"  Open:\n    http://localhost:{port}\n\n"
            f"  From another machine, first run:\n    ssh -N -L {port}:localhost:{port} HOST\n"
            f"{_RULE}",
            flush=True,
        )

    def finish(self) -> None:
        """Waits for Enter. A run that nobody attends gets its trace as a file instead."""
        with contextlib.suppress(KeyboardInterrupt):
            if os.isatty(0):
                print("Press Enter to stop the server...", flush=True)
                select.select([0], [], [])
                os.read(0, 1024)
            else:
                self._save()
                self._linger()
        self.shutdown()
        self.server_close()

    def _save(self) -> None:
        handle, path = tempfile.mkstemp(prefix="tilewright-", suffix=".pftrace")
        with open(handle, "wb") as file:
            _trace.write_perfetto(self.reports, file.write)
        print(f"There is no terminal to wait for, so the trace is saved in {path}")
        sys.stdout.flush()

    def _linger(self) -> None:
        """Until stdin has anything to read or has ended, or nobody has asked for a while."""
        self.last_request = time.monotonic()
        with contextlib.suppress(OSError):  # There may be no stdin at all.
            while (left := self.last_request + _PATIENCE - time.monotonic()) > 0:
                if select.select([0], [], [], left)[0]:
                    return
