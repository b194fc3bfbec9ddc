"""Arguments that may be lists or tuples of what matters, such as tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

_DEEPEST_LIST = 4


def leaves(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, object]]:
    """An argument, or all that is in it if it is a list or a tuple."""
    if type(value) in (list, tuple) and depth < _DEEPEST_LIST:
        for index, item in enumerate(cast(Sequence[object], value)):
            yield from leaves(f"{name}[{index}]", item, depth + 1)
    else:
        yield name, value


def map_leaves(change: Callable[[Any], Any], value: Any, depth: int = 0) -> Any:
    if type(value) in (list, tuple) and depth < _DEEPEST_LIST:
        return type(value)(map_leaves(change, item, depth + 1) for item in value)
    return change(value)
