"""The line that a long launch keeps on the terminal."""

import os
import sys


def draw(progress: bytes, seconds: float, old_width: int) -> int:
    """Replaces a line of `old_width` characters. Returns the new width: 0 without a terminal."""
    try:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except (AttributeError, OSError, ValueError):
        return 0
    text = f"[{seconds:.0f} s] {progress.decode(errors='replace')}"
    line = ascii(text)[1:-1].ljust(old_width)[: columns - 1]
    print(f"\r{line}", end="", file=sys.stderr, flush=True)
    return len(line)


def erase(width: int) -> None:
    print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)
