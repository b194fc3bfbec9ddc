"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch

from tilewright.ttnn._goldens import Function, as_tensor


def _arange(start: float = 0, end: float | None = None, step: float = 1) -> Any:
    start, end = (0, start) if end is None else (start, end)
    return torch.arange(start, end, step, dtype=torch.float64)


GOLDEN: dict[str, Function] = {
    "full": lambda shape, fill_value: as_tensor(fill_value * 1.0).expand(tuple(shape)),
    "ones": lambda shape: torch.ones(tuple(shape), dtype=torch.float64),
    "full_like": lambda tensor, fill_value: torch.full_like(tensor, fill_value),
    "ones_like": lambda tensor: torch.ones_like(tensor),
    "arange": _arange,
}
