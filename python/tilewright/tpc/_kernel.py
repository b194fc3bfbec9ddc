"""A TPC kernel: where it comes from, and how it is run."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from tilewright import _launch, _profile, _tpc, _trace
from tilewright._errors import BadTypeError, BadValueError
from tilewright._process import in_native_code
from tilewright.tpc import _arguments
from tilewright.tpc._report import Report

Path = str | os.PathLike[str]


class Kernel:
    """Made by `compile` or `load`. It is decoded once, and may be run any number of times."""

    def __init__(self, contents: bytes, path: bytes, march: str | None) -> None:
        self._native = _tpc.Kernel(contents, path, march)
        self._path = os.fsdecode(path)
        self.march = self._native.march

    def __repr__(self) -> str:
        return f"<TPC kernel {self._path!r} for {self.march}>"

    def run(
        self,
        *args: object,
        index_space: Sequence[int] = (1,),
        boxes: int | Sequence[int] | None = None,
        padding: Mapping[int, float] | None = None,
        max_bundles: int | None = None,
    ) -> Report:
        """Runs the kernel on `args`, which are in the order of `main`'s parameters.

        Arrays and PyTorch tensors are used in place, and their last axis is dimension 0.
        `index_space` begins with dimension 0. `boxes` is the most boxes that it is cut into, or
        the number of parts for each dimension. `padding` gives, by an argument's position, what a
        load outside that tensor reads in place of 0. No box may execute more than `max_bundles`.
        """
        arguments = _arguments.convert(args, {} if padding is None else padding)
        options = _tpc.RunOptions()
        options.index_space = _arguments.extents(index_space, "index_space", 0)
        return launch(partial(self._native.run, arguments), options, boxes, max_bundles)


def launch(
    run: Callable[[_tpc.RunOptions, Callable[[bytes], object]], _trace.Report],
    options: _tpc.RunOptions,
    boxes: int | Sequence[int] | None,
    max_bundles: int | None,
) -> Report:
    """Completes the options, runs, and shows what the kernel has printed."""
    if isinstance(boxes, Iterable):
        options.cuts = _arguments.extents(boxes, "boxes", 1)
    elif boxes is not None:
        options.boxes = _arguments.count(boxes, "boxes", 1)
    if max_bundles is not None:
        options.most_bundles = _arguments.count(max_bundles, "max_bundles", 1, 10**18)
    shared = _launch.options()
    options.threads, options.keep_events = shared.threads, shared.keep_events
    options.severities = shared.severities

    pieces: list[bytes] = []
    try:
        with in_native_code():
            native = run(options, pieces.append)
    finally:
        printed = b"".join(pieces).decode(errors="replace")
        if printed:
            _profile.show(printed, end="")
    report = Report(native, printed)
    _profile.after_launch([native], report)
    return report


def encoded_path(path: object) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise BadTypeError.here(f"the path must be a str or a Path, not {type(path).__name__}")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise BadValueError.here("the path holds a NUL character")
    return b"./-" if encoded == b"-" else encoded  # The tools would take that for standard input.


def checked_march(march: object) -> str:
    if not isinstance(march, str):
        raise BadTypeError.here(f"march must be a name such as 'gaudi2', not {march!r}")
    return march


def load(path: Path, march: str | None = None) -> Kernel:
    """A kernel from an object. `march` is needed only for one that names no generation."""
    name = encoded_path(path)
    return Kernel(_tpc.read_file(name), name, None if march is None else checked_march(march))


def compile(path: Path, march: str = "gaudi", options: Iterable[str] = ()) -> Kernel:
    """A kernel from TPC-C or assembly. `options` are those of tpc-clang."""
    from tilewright import _tpc_compiler

    name = encoded_path(path)
    words = list(options) if isinstance(options, Iterable) else [options]
    if isinstance(options, str) or not all(isinstance(word, str | os.PathLike) for word in words):
        raise BadTypeError.here(f"options must be a list of strings, not {options!r}")
    contents, messages = _tpc_compiler.compile(
        name, checked_march(march), [*map(os.fsencode, words)]
    )
    sys.stderr.write(messages.decode(errors="replace"))
    return Kernel(contents, name, march)
