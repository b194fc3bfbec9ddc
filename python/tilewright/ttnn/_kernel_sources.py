"""Finds a kernel's text, and the folders in which its includes are sought."""

from __future__ import annotations

import hashlib
import linecache
import os
from pathlib import Path
from typing import NamedTuple

from tilewright._process import working_directory
from tilewright.ttnn._descriptors import KernelDescriptor, SourceType

# What Metalium's own kernels expect on the include path, below TT_METAL_HOME.
_HOME_FOLDERS = ("", "ttnn", "ttnn/cpp", "tt_metal/api", "tt_metal/hostdevcommon/api")


class Source(NamedTuple):
    name: str | None
    path: str
    text: bytes
    include_paths: list[str]


def load(kernel: KernelDescriptor) -> Source:
    """A file is read at every launch, so an edit always takes effect."""
    folders = list(kernel.compiler_include_paths)
    if home := os.environ.get("TT_METAL_HOME"):
        folders += [os.path.join(home, folder) for folder in _HOME_FOLDERS]
    folders = [os.path.abspath(folder) for folder in folders]
    if kernel.source_type == SourceType.SOURCE_CODE:
        text = kernel.kernel_source.encode(errors="replace")
        path = f"<kernel {hashlib.blake2b(text, digest_size=4).hexdigest()}>"
        lines = [line.decode() for line in text.splitlines(keepends=True)]
        linecache.cache[path] = (len(text), None, lines, path)  # For the excerpts in errors.
        return Source(None, path, text, [*working_directory(), *folders])
    file = _find(kernel)
    try:
        return Source(file.stem, str(file), file.read_bytes(), [str(file.parent), *folders])
    except OSError as error:
        raise kernel._error(f"cannot read the 'kernel_source' {file}: {error.strerror}") from None


def _find(kernel: KernelDescriptor) -> Path:
    given = kernel.kernel_source
    roots = [*working_directory(), *map(os.environ.get, ("TT_METAL_KERNEL_PATH", "TT_METAL_HOME"))]
    roots = ["/"] if os.path.isabs(given) else roots
    candidates = dict.fromkeys(Path(root, given).absolute() for root in roots if root)
    for candidate in candidates:
        if os.path.isfile(candidate):
            return candidate
    if "\n" in given or "{" in given:
        raise kernel._error(
            "'kernel_source' is C++ and not the path of a file",
            "pass source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE",
        )
    raise kernel._error(
        f"the 'kernel_source' {given!r} is not a file; tried {', '.join(map(str, candidates))}",
        "a relative path starts from the working directory, TT_METAL_KERNEL_PATH or TT_METAL_HOME",
    )
