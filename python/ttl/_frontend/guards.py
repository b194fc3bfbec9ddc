"""Finds the places that get to an op, by working out the kernel's integers for all places at once.

Only what follows from constants, nodes and devices is known. Any other condition may go either way.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ttl._frontend import ir

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": operator.floordiv,  # The front end uses these two only without signs.
    "arith.remsi": operator.mod,
    "arith.floordivsi": operator.floordiv,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.minsi": np.minimum,
    "arith.maxsi": np.maximum,
    "arith.extui": operator.pos,
}


MOST_STEPS = 20_000


class UnknownCourseError(Exception):
    """Data decides, or there is too much to follow."""


class _Number(NamedTuple):
    """Both broadcast to (devices, columns, rows)."""

    value: Any
    known: Any


_UNKNOWN = _Number(np.int32(0), np.False_)


def _chosen(condition: _Number, a: _Number, b: _Number) -> _Number:
    value, known = (np.where(condition.value != 0, x, y) for x, y in zip(a, b, strict=True))
    return _Number(value, (condition.known & known) | (a.known & b.known & (a.value == b.value)))


class _Evaluator:
    def __init__(self, shape: tuple[int, int, int]) -> None:
        self._axes = np.indices(shape, np.int32)
        self._numbers: dict[ir.Value, _Number] = {}

    def _of(self, values: list[ir.Value]) -> list[_Number]:
        return [self._numbers.get(value, _UNKNOWN) for value in values]

    def _result_of(self, op: ir.Op) -> _Number:
        attributes: dict[str, Any] = op.attributes
        inputs, is_truth = self._of(op.operands), op.results[0].type == ir.BOOL
        match op.name:
            case "arith.constant":
                return _Number(
                    np.int32(abs(attributes["value"]) if is_truth else attributes["value"]),
                    np.True_,
                )
            case "ttl.device":
                return _Number(self._axes[0], np.True_)
            case "ttl.node":
                return _Number(self._axes[1 + attributes["axis"]], np.True_)
            case "ttl.lookup":
                entries = np.take(
                    np.array(attributes["table"]).astype(np.int32), inputs[0].value, mode="clip"
                )
                return _Number(entries, inputs[0].known)
            case "arith.select":
                return _chosen(*inputs)
            case "arith.andi" if is_truth:
                return _chosen(inputs[0], inputs[1], _Number(np.int32(0), np.True_))
            case "arith.ori" if is_truth:
                return _chosen(inputs[0], _Number(np.int32(1), np.True_), inputs[1])
        compute = (
            _COMPARISONS[attributes["predicate"]]
            if op.name == "arith.cmpi"
            else _ARITHMETIC.get(op.name)
        )
        if compute is None:
            return _UNKNOWN
        with np.errstate(all="ignore"):
            value = np.asarray(compute(*(each.value for each in inputs)), np.int32)
        return _Number(value, inputs[0].known & inputs[-1].known)

    def _merge(self, branch: ir.Op, condition: _Number) -> None:
        arms = [self._of(arm.ops[-1].operands) for arm in branch.regions]
        for result, a, b in zip(branch.results, *arms, strict=True):
            self._numbers[result] = _chosen(condition, a, b)

    def through(self, region: ir.Region, reach: Any) -> Iterator[tuple[ir.Op, Any]]:
        for op in region.ops:
            yield op, reach
            if op.name == "scf.if":
                (condition,) = self._of(op.operands)
                for arm, holds in zip(op.regions, (True, False), strict=True):
                    excluded = condition.known & ((condition.value != 0) != holds)
                    yield from self.through(arm, reach & ~excluded)
                self._merge(op, condition)
            elif op.name == "scf.for":
                start, stop = self._of(op.operands[:2])
                excluded = start.known & stop.known & (start.value >= stop.value)
                yield from self.through(op.regions[0], reach & ~excluded)
            elif len(op.results) == 1 and op.results[0].type in (ir.INT, ir.BOOL):
                self._numbers[op.results[0]] = self._result_of(op)


class _Runner(_Evaluator):
    """Goes round the loops that hold wanted ops."""

    def __init__(self, shape: tuple[int, int, int], wanted: set[ir.Op]) -> None:
        super().__init__(shape)
        self._wanted = wanted
        self._steps = 0

    def _sure(self, values: list[ir.Value], reach: Any) -> list[Any]:
        numbers = self._of(values)
        if any((reach & ~each.known).any() for each in numbers):
            raise UnknownCourseError
        return [np.broadcast_to(each.value, reach.shape) for each in numbers]

    def run(self, region: ir.Region, reach: Any) -> Iterator[tuple[ir.Op, Any, list[_Number]]]:
        for op in region.ops if reach.any() else ():
            self._steps += 1
            if self._steps > MOST_STEPS or op.name == "ttl.exit_if":
                raise UnknownCourseError
            if op in self._wanted:
                yield op, reach, self._of(op.operands)
            elif self._wanted.isdisjoint(ops_within(op)):
                self._steps += sum(1 for _ in self.through(ir.Region(ops=[op]), reach))
            elif op.name == "scf.if":
                (condition,) = self._sure(op.operands, reach)
                yield from self.run(op.regions[0], reach & (condition != 0))
                yield from self.run(op.regions[1], reach & (condition == 0))
                self._merge(op, _Number(condition, np.True_))
            else:
                yield from self._loop(op, reach)

    def _loop(self, op: ir.Op, reach: Any) -> Iterator[tuple[ir.Op, Any, list[_Number]]]:
        index, stop, step = self._sure(op.operands[:3], reach)
        body, carried = op.regions[0], self._of(op.operands[3:])
        while (going := reach & (index < stop)).any():
            self._numbers.update(
                zip(body.arguments, [_Number(index, np.True_), *carried], strict=True)
            )
            yield from self.run(body, going)
            pairs = zip(self._of(body.ops[-1].operands), carried, strict=True)
            carried = [_chosen(_Number(going, np.True_), new, old) for new, old in pairs]
            index = index + step
        self._numbers.update(zip(op.results, carried, strict=True))


def ops_within(op: ir.Op) -> Iterator[ir.Op]:
    for region in op.regions:
        for inner in region.ops:
            yield inner
            yield from ops_within(inner)


def executions(
    kernel: ir.Op, shape: tuple[int, int, int], wanted: set[ir.Op]
) -> Iterator[tuple[ir.Op, tuple[int, int, int], list[int | None]]]:
    """Each run of a wanted op, in each place's own order, with those operands that are known."""
    for op, reach, numbers in _Runner(shape, wanted).run(kernel.regions[0], np.ones(shape, bool)):
        columns = [np.where(each.known, each.value, None) for each in numbers]
        rows = zip(*(np.broadcast_to(each, shape)[reach].tolist() for each in columns), strict=True)
        for (device, x, y), operands in zip(np.argwhere(reach).tolist(), rows, strict=True):
            yield op, (device, x, y), list(operands)


def ops_with_reach(kernel: ir.Op, shape: tuple[int, int, int]) -> Iterator[tuple[ir.Op, Any]]:
    """Each op, with an array of that `shape` that is false where the op surely does not run."""
    return _Evaluator(shape).through(kernel.regions[0], np.ones(shape, bool))
