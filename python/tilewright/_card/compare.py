"""Decides whether two outcomes of a launch differ by more than rounding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._card.recording import Recording, without_padding

# A few steps of the coarsest format that values pass through, relative to an element's size plus
# that of its tensor. docs/reference/card.md gives the reasons.
_STEPS = {"bfloat4_b": 2.0**-1, "bfloat8_b": 2.0**-3, "bfloat16": 2.0**-5, "float32": 2.0**-7}
_NARROW_DST = 2.0**-4


def default_tolerance(program: dict[str, Any]) -> float:
    kernels = [program | kernel for kernel in program["kernels"] if kernel["role"] == "compute"]
    if not kernels:
        return 0.0
    steps = [_STEPS.get(buffer["dtype"], 0.0) for buffer in program["buffers"]]
    return max([0.0, *steps, *(_NARROW_DST for each in kernels if not each["fp32_dest_acc_en"])])


def _disagreeing(ours: NDArray[Any], theirs: NDArray[Any], tolerance: float) -> NDArray[np.bool_]:
    if ours.dtype.kind != "f":
        return np.asarray(ours != theirs)
    if tolerance == 0:
        return np.asarray(ours.view(np.uint32) != theirs.view(np.uint32))
    with np.errstate(invalid="ignore"):
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
        finite = np.isfinite(ours)
        scale = np.sqrt(np.mean(np.square(ours[finite]))) if finite.any() else 0.0
        allowed = tolerance * (np.abs(ours) + scale) + np.finfo(np.float32).tiny
        close = finite & (np.abs(ours - theirs) <= allowed)
    # The chip's units turn a NaN into an infinity of either sign on some paths and not on others.
    undefined = ~finite & ~np.isfinite(theirs) & (np.isnan(ours) | np.isnan(theirs))
    return np.asarray(~(close | undefined | (ours == theirs)))


def first_difference(
    theirs: Recording, ours: Sequence[NDArray[Any]], tolerance: float | None, alike: bool = True
) -> str | None:
    """Describes the first element that disagrees, if there is one.

    `alike` says that `ours` come from the recording's own kernels, in its arithmetic.
    """
    if tolerance is None:
        exact = alike and theirs.launch.get("bit_for_bit")
        tolerance = 0.0 if exact else default_tolerance(theirs.launch["program"])
    for tensor, *arrays in zip(theirs.launch["tensors"], ours, theirs.after, strict=True):
        here, there = (without_padding(tensor, array) for array in arrays)
        wrong = _disagreeing(here, there, tolerance)
        if wrong.any():
            index = np.unravel_index(wrong.argmax(), wrong.shape)
            beyond = (
                f" beyond a tolerance of {tolerance:g}"
                if here.dtype.kind == "f" and tolerance
                else ""
            )
            return (
                f"element {list(map(int, index))} of {tensor['name']} is {here[index]!s} here and "
                f"{there[index]!s} there; {wrong.sum()} of {wrong.size} elements differ{beyond}"
            )
    return None
