"""Splits a traced module into a form and its numbers, and lifts some of those to launch time.

The trace has had the call's true numbers, so Python has done all arithmetic on them, decided the
conditions and unrolled the loops, and the front end has checked their ranges. Two calls whose
modules have one form differ only in 32-bit words, which no pass decides a result by:

    %c = arith.constant 7                      %c = ttl.runtime_arg 0
    ttl.apply "mul_scalar"(%x) {0.1}     =>    ttl.apply "mul_scalar"(%x) {ttl.runtime_args = 1}

There are two exceptions, and both are made part of the form. Equal expressions are computed once,
and a value with several uses may be rounded on its way through a buffer; so they are merged here,
while their numbers are known. And a fill of zeros that is added to a product is left out.
"""

from __future__ import annotations

import itertools
import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tilewright import _runtime
from ttl._frontend import ir, varying

#: Beside arith's, the ops that do the same with a variable as with a constant.
_TAKE_VARIABLES = {
    *("scf.for", "scf.yield", "ttl.apply", "ttl.assert", "ttl.copy", "ttl.lookup"),
    *("ttl.read_element", "ttl.semaphore", "ttl.write_element"),
}
_EXPRESSIONS = {
    *("ttl.apply", "ttl.broadcast", "ttl.convert", "ttl.extract", "ttl.matmul", "ttl.reduce"),
    *("ttl.topk", "ttl.transpose"),
}
_LEAVES = {"ttl.device", "ttl.fill", "ttl.load", "ttl.lookup", "ttl.node"}
_ATTRIBUTES = {
    "arith.constant": "value",
    "ttl.apply": "parameters",
    "ttl.fill": "value",
    "ttl.lookup": "table",
}
_TAKE_FLOATS = {f.name for f in _runtime.tile_functions() if f.takes_float_parameters}

Numbers = tuple[Any, ...]


def _walk(op: ir.Op) -> Iterator[ir.Op]:
    yield op
    for region in op.regions:
        for inner in region.ops:
            yield from _walk(inner)


def _rewritten(
    op: ir.Op, change: Callable[[ir.Op], list[ir.Op]], aliases: dict[ir.Value, ir.Value]
) -> ir.Op:
    """A copy, in which each op inside has given way to those that `change` returns for it. That
    may add to `aliases`, which replace values from then on."""
    regions = [
        replace(
            region,
            ops=[_rewritten(new, change, aliases) for old in region.ops for new in change(old)],
        )
        for region in op.regions
    ]
    return replace(op, operands=[aliases.get(x, x) for x in op.operands], regions=regions)


def _without_repeated_expressions(module: ir.Op) -> ir.Op:
    numbers: dict[ir.Value, ir.Value] = {}  # The first value that is equal.
    repeated: set[ir.Op] = set()

    def number(region: ir.Region, known: ChainMap[Hashable, ir.Value]) -> None:
        for op in region.ops:
            for inner in op.regions:
                number(inner, known.new_child())
            if op.repeats:
                numbers[op.results[0]] = numbers.get(op.repeats, op.repeats)
            elif op.name in _EXPRESSIONS or op.name in _LEAVES or op.name.startswith("arith."):
                [result] = op.results
                operands = [numbers.get(x, x) for x in op.operands]
                key = op.name, repr(op.attributes), result.type, *operands
                numbers[result] = known.setdefault(key, result)
                if op.name in (*_EXPRESSIONS, "ttl.fill") and numbers[result] is not result:
                    repeated.add(op)

    number(module.regions[0], ChainMap())
    if not repeated:
        return module
    aliases = {op.results[0]: numbers[op.results[0]] for op in repeated}
    return _rewritten(module, lambda op: [] if op in repeated else [op], aliases)


def _numbers_of(op: ir.Op) -> Numbers:
    held: Any = op.attributes[_ATTRIBUTES[op.name]]
    return held if isinstance(held, tuple) else (held,)


def _blanked(op: ir.Op, words: tuple[int, ...]) -> ir.Op:
    """A table whose entries are a launch's `words` is empty, and other numbers are NaNs."""
    blank: ir.Attribute = math.nan
    if op.name in ("ttl.apply", "ttl.lookup"):
        blank = (math.nan,) * len(_numbers_of(op)) if op.name == "ttl.apply" else ()
    attributes = {**op.attributes, _ATTRIBUTES[op.name]: blank, "ttl.runtime_args": words}
    return replace(op, attributes=attributes)


def _can_vary(op: ir.Op, users: list[ir.Op]) -> bool:
    if _ATTRIBUTES.get(op.name) not in op.attributes or not users:
        return False
    numbers = _numbers_of(op)
    if op.name == "arith.constant":
        fits = op.results[0].type != ir.BOOL and ir.INT_MIN <= numbers[0] <= ir.INT_MAX
        return fits and all(x.name.startswith("arith.") or x.name in _TAKE_VARIABLES for x in users)
    if op.name == "ttl.lookup":
        return all(ir.INT_MIN <= number <= ir.INT_MAX for number in numbers)
    if any(map(math.isnan, numbers)):
        return False
    if op.name == "ttl.apply":
        return op.attributes["function"] in _TAKE_FLOATS
    return numbers[0] != 0 or not any(
        x.name == "ttl.convert" or x.attributes.get("function") == "add" for x in users
    )


def _word(number: float) -> int:
    if isinstance(number, int):
        return number % 2**32
    with np.errstate(over="ignore"):
        return int(np.float32(number).view(np.uint32))


class Split:
    """`words` has an entry for each constant or table that could be given at launch time. Calls
    have an equal `form` if they differ in nothing else."""

    def __init__(self, module: ir.Op) -> None:
        self._module = _without_repeated_expressions(module)
        ops = list(_walk(self._module))
        users: dict[ir.Value, list[ir.Op]] = defaultdict(list)
        for op in ops:
            for operand in op.operands:
                users[operand].append(op)
        self._users = users
        self.words: list[tuple[int, ...]] = []
        self._places: dict[ir.Op, int] = {}
        known: dict[Hashable, int] = {}  # All readers of one table share its words.
        # The compiler finds what a barrier discards by counting the turns of loops.
        pinned = "arith.constant" if any("discards" in op.attributes for op in ops) else None
        candidates = (op for op in ops if op.results and op.name != pinned)
        for op in (op for op in candidates if _can_vary(op, users[op.results[0]])):
            key = repr(op.attributes) if op.name == "ttl.lookup" else op
            self._places[op] = known.setdefault(key, len(known))
            if len(known) > len(self.words):
                self.words.append(tuple(map(_word, _numbers_of(op))))

        def blank(op: ir.Op) -> list[ir.Op]:
            place = self._places.get(op)
            return [op if place is None else _blanked(op, (place, len(self.words[place])))]

        self.form = ir.structure_of(_rewritten(self._module, blank, {}))

    def _is_suspect(self, op: ir.Op) -> bool:
        [result], users = op.results, self._users[op.results[0]]
        if any(x.name == "scf.for" and x.operands[2] is result for x in users):
            return False  # A step is mostly a 1 that no one has written.
        is_offset = all(x.name == "arith.addi" or not x.name.startswith("arith.") for x in users)
        if op.name == "ttl.lookup" or varying.ALL in op.suspects:
            return varying.ALL in op.suspects or set(map(abs, _numbers_of(op))) <= {*op.suspects}
        if is_offset and varying.DERIVED in op.suspects:
            return True
        return any(abs(number) in op.suspects for number in _numbers_of(op))

    def likely_to_vary(self) -> set[int]:
        """Places in `words`."""
        return {place for op, place in self._places.items() if self._is_suspect(op)}

    def arguments(self, places: Collection[int]) -> list[int]:
        return [word for place in sorted(places) for word in self.words[place]]

    def lifted(self, places: Collection[int]) -> ir.Op:
        """The module that takes `arguments(places)` from its launch."""
        counter = itertools.count()
        runs = {x: tuple(itertools.islice(counter, len(self.words[x]))) for x in sorted(places)}
        indices = {op: runs[place] for op, place in self._places.items() if place in runs}
        variables = {op.results[0] for op in indices}
        aliases: dict[ir.Value, ir.Value] = {}

        def change(op: ir.Op) -> list[ir.Op]:
            if op.repeats and not variables.intersection(op.operands):
                aliases[op.results[0]] = aliases.get(op.repeats, op.repeats)
                return []
            if op not in indices:
                return [op]
            if op.name != "arith.constant":
                return [_blanked(op, indices[op])]
            [result] = op.results
            word = result if result.type == ir.INT else ir.Value(ir.INT, result.region)
            read = ir.Op("ttl.runtime_arg", op.location, [], [word], {"index": indices[op][0]})
            widened = ir.Op("arith.extsi", op.location, [word], [result])
            return [read] if word is result else [read, widened]

        return _rewritten(self._module, change, aliases)
