"""Writes the views of launches to files, whole or not at all."""

from __future__ import annotations

import contextlib
import linecache
import os
import secrets
from collections.abc import Callable, Iterator, Sequence

from tilewright import _trace
from tilewright._errors import BadValueError, Error

Launches = Sequence[Sequence[_trace.Report]]  # Each has a report for each of its chips.
Write = Callable[[bytes], object]


def require_tracing(asker: str) -> None:
    if not _trace.ENABLED:
        raise Error.at(
            None,
            f"{asker} needs tracing, and Tilewright was built without it",
            "build again without -DTTLANG_ENABLE_PERF_TRACE=OFF",
        )


def read_source(path: bytes) -> bytes:
    """Reads through Python, which knows notebook cells and the encodings of its own files."""
    if not path.endswith(b".py"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read()
    return _encoded("".join(linecache.getlines(os.fsdecode(path))))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _is_stream(path: str) -> bool:
    """A pipe or a device, such as /dev/stdout, cannot be replaced by another file."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadValueError.at(None, f"cannot write '{path}': {error.strerror}") from None


@contextlib.contextmanager
def _draft_for(path: str) -> Iterator[str]:
    """A new, empty file beside `path`, which is gone afterwards."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise BadValueError.at(None, f"cannot write '{path}': it is not the name of a file")
    draft = os.path.join(
        os.path.dirname(os.path.realpath(path)), f".tilewright-{secrets.token_hex(8)}"
    )
    with open(draft, "xb"):
        pass
    try:
        yield draft
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)


def check_writable(path: str) -> None:
    if not _is_stream(path):
        with _explained(path), _draft_for(path):
            with contextlib.suppress(FileNotFoundError):
                os.close(os.open(path, os.O_WRONLY))


@contextlib.contextmanager
def replacing(path: str) -> Iterator[Write]:
    with _explained(path):
        if _is_stream(path):
            with open(path, "wb") as file:
                yield file.write
            return
        with _draft_for(path) as draft:
            with open(draft, "wb") as file:
                yield file.write
            os.replace(draft, os.path.realpath(path))


def write_trace(path: str, launches: Launches) -> None:
    view = _trace.write_chrome_trace if path.endswith(".json") else _trace.write_perfetto
    with replacing(path) as write:
        view(launches, write)


def write_page(path: str, launches: Launches, title: str, failure: str = "") -> None:
    with replacing(path) as write:
        _trace.write_page(launches, _encoded(title), _encoded(failure), read_source, write)


def write_event_log(path: str, launches: Launches, categories: set[str]) -> None:
    with replacing(path) as write:
        _trace.write_event_log(launches, categories, write)
