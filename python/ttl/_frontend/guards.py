"""Finds the places that can get to an op, by working out its guards for all places at once.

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

    def through(self, region: ir.Region, reach: Any) -> Iterator[tuple[ir.Op, Any]]:
        for op in region.ops:
            yield op, reach
            if op.name == "scf.if":
                (condition,) = self._of(op.operands)
                for arm, holds in zip(op.regions, (True, False), strict=True):
                    excluded = condition.known & ((condition.value != 0) != holds)
                    yield from self.through(arm, reach & ~excluded)
                arms = [self._of(arm.ops[-1].operands) for arm in op.regions]
                for result, a, b in zip(op.results, *arms, strict=True):
                    self._numbers[result] = _chosen(condition, a, b)
            elif op.name == "scf.for":
                start, stop = self._of(op.operands[:2])
                excluded = start.known & stop.known & (start.value >= stop.value)
                yield from self.through(op.regions[0], reach & ~excluded)
            elif len(op.results) == 1 and op.results[0].type in (ir.INT, ir.BOOL):
                self._numbers[op.results[0]] = self._result_of(op)


def ops_with_reach(kernel: ir.Op, shape: tuple[int, int, int]) -> Iterator[tuple[ir.Op, Any]]:
    """Each op, with an array of that `shape` that is false where the op surely does not run."""
    return _Evaluator(shape).through(kernel.regions[0], np.ones(shape, bool))
