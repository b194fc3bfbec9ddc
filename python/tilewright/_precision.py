"""`--precision`: hands each launch to the study, and prints its report at the end."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from typing import NamedTuple

from tilewright import _runtime
from tilewright._errors import Location, user_location
from tilewright._profile.switches import show


class Variants(NamedTuple):
    """What only the compiler can tell the study of a TT-Lang operation."""

    declared_buffers: tuple[Location | None, ...] = ()
    with_wide_dst: _runtime.Program | None = None


_study: _runtime.PrecisionStudy | None = None
_variants: contextvars.ContextVar[Variants] = contextvars.ContextVar("variants")


@contextlib.contextmanager
def studying() -> Iterator[None]:
    """Reports also if the block fails, as a script does when its result is too far off."""
    global _study
    study = _study = _runtime.PrecisionStudy()
    try:
        yield
    finally:
        _study = None
        show("\n" + study.report(), end="")


def is_studied() -> bool:
    return _study is not None


@contextlib.contextmanager
def knowing(variants: Variants) -> Iterator[None]:
    """For the launch inside."""
    token = _variants.set(variants)
    try:
        yield
    finally:
        _variants.reset(token)


def request(options: _runtime.LaunchOptions) -> None:
    if study := _study:
        options.numerics = _runtime.Numerics.chip
        options.study_precision(study, user_location(), *_variants.get(Variants()))
