"""`ttl.signpost`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tilewright._errors import BadTypeError
from ttl._frontend import ir
from ttl._frontend.blocks import describe


@contextlib.contextmanager
def signpost(name: str) -> Iterator[None]:
    """Marks a region for the profilers. It changes nothing that the kernel computes."""
    if not isinstance(name, str):
        raise ir.error(f"a signpost's name is a string, not {describe(name)}", "", BadTypeError)
    if not ir.in_kernel():
        yield
        return
    ir.builder().effect("ttl.signpost", name=ir.storable(name))
    try:
        yield
    except Exception:  # The kernel may catch it.
        ir.builder().effect("ttl.end_signpost")
        raise
    ir.builder().effect("ttl.end_signpost")
