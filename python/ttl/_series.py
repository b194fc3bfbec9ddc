"""Calls that differ only in their numbers, such as the steps of a decode loop, and their programs.

The first call is compiled as it is. Once a number has changed, the constants that depend on it
become run-time arguments. Each new value is still traced, and a program serves it only if it has
all that the trace has.
"""

from __future__ import annotations

import numbers
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from tilewright._errors import Error
from tilewright._runtime import Program
from ttl._frontend import ir
from ttl._lifting import Split

#: An unrolled loop with a word for each turn could not be rolled up again, to fit a card.
MOST_OPERANDS = 64
MOST_WORDS = 512
_MOST_ENTRIES = 64

T = TypeVar("T")


def recent(entries: OrderedDict[Hashable, T], key: Hashable, make: Callable[[], T]) -> T:
    """The entry for `key`, in a table that forgets what has not been used for longest."""
    if key not in entries:
        entries[key] = make()
    entries.move_to_end(key)
    if len(entries) > _MOST_ENTRIES:
        entries.popitem(last=False)
    return entries[key]


def _numbers_in(value: Any, depth: int = 3) -> list[str]:
    if isinstance(value, tuple | list | dict) and depth:
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _numbers_in(item, depth - 1)]
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return [repr(value)] if is_number else []


@dataclass
class _Template:
    """The program for one form of module."""

    words: list[tuple[int, ...]]  # Those that it was compiled with.
    lifted: set[int]
    program: Program | None = None
    needs_constants: bool = False


class Series:
    def __init__(self) -> None:
        self.changing: set[str] = set()  # The names of arguments.
        self._latest: dict[str, list[str]] = {}
        self._declarations: OrderedDict[Hashable, object] = OrderedDict()
        self._templates: OrderedDict[Hashable, _Template] = OrderedDict()

    def note_call(self, arguments: Mapping[str, Any]) -> None:
        for name, value in arguments.items():
            now = _numbers_in(value)
            if now and self._latest.get(name, now) != now:
                self.changing.add(name)
            if now:
                self._latest[name] = now

    def _is_first_with_its_buffers(self, module: ir.Op) -> bool:
        ops = [op for op in module.regions[0].ops if op.name != "func.func"]
        key, token = ir.structure_of(ir.Op("", None, regions=[ir.Region(ops=ops)])), object()
        return recent(self._declarations, key, lambda: token) is token

    def program_for(
        self, module: ir.Op, compile: Callable[[ir.Op], Program]
    ) -> tuple[Program, bool]:
        """The program for the latest call, and whether it had been compiled before."""
        is_first = self._is_first_with_its_buffers(module)
        if not self.changing:
            return compile(module), False
        split = Split(module)
        if is_first:  # As in a search for the best shape of block, which should time constants.
            return compile(split.lifted(())), False

        template = recent(self._templates, split.form, lambda: _Template(split.words, set()))
        differing = {i for i, words in enumerate(split.words) if words != template.words[i]}
        if template.program and differing <= template.lifted:
            return template.program.with_arguments(split.arguments(template.lifted)), True
        lifted = template.lifted | differing | split.likely_to_vary()
        arguments = split.arguments(lifted)
        fits = len(lifted) <= MOST_OPERANDS and len(arguments) <= MOST_WORDS
        if fits and not template.needs_constants:
            try:
                program = compile(split.lifted(lifted))
            except Error:  # If the constants are wrong too, that is the error to report.
                template.needs_constants = bool(lifted)
            else:
                template.words, template.lifted, template.program = split.words, lifted, program
                return program.with_arguments(arguments), False
        return compile(split.lifted(())), False
