"""Resets and reconfigurations: barriers of a node's three kernels, at which buffers change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError
from ttl._frontend import ir, kernels, placeholders
from ttl._frontend.blocks import describe
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.contracts import members, require_buffer
from ttl._frontend.declarations import declarations


@dataclass(frozen=True, eq=False)
class Barrier:
    participants: tuple[kernels.Selector, ...]

    def __post_init__(self) -> None:
        name, given = f"ttl.{type(self).__name__}", self.participants
        if not isinstance(given, tuple) or not all(isinstance(x, kernels.Selector) for x in given):
            raise ir.error(
                f"the participants of a {name} are a tuple of ttl.Kernel or ttl.KernelKind, "
                f"not {given!r}",
                "",
                BadTypeError,
            )
        kinds = sorted(map(kernels.kind_of, given))
        if kinds != ["compute", "datamovement", "datamovement"] or len(set(given)) != len(given):
            raise ir.error(
                f"the participants of a {name} must be one compute kernel and two distinct "
                "data-movement kernels"
            )
        if ir.in_kernel() and ir.builder().role != "unified":
            raise ir.error(f"a {name} must be made outside the kernels, so that they can share it")
        vars(self)["_identity"] = placeholders.shared(name, self)

    def _emit(self, what: str, **attributes: ir.Attribute) -> None:
        builder = ir.builder(what)
        if builder.thread is not None and builder.role == "unified":
            raise ir.error(f"{what} cannot stand in a pipe's callback, which only one kernel runs")
        # In a unified body, one call is made by all three kernels, and so needs no other name.
        is_whole = builder.role == "unified"
        key = (builder.here(), *attributes.items()) if is_whole else vars(self)["_identity"]
        ids = declarations(what).barriers
        builder.effect("ttl.barrier", id=ids.setdefault(key, len(ids) + 1), **attributes)


@dataclass(frozen=True, eq=False)
class DFBReset(Barrier):
    """Names one reset, at which the three `participants` meet."""


@dataclass(frozen=True, eq=False)
class DFBReconfiguration(Barrier):
    """Names one reconfiguration. With `discard_dfb_state`, unread blocks may be dropped there."""

    discard_dfb_state: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.discard_dfb_state, bool):
            raise ir.error("discard_dfb_state must be True or False", "", BadTypeError)
        super().__post_init__()


def _require(value: object, kind: type, what: str) -> None:
    ir.builder(what)
    if not isinstance(value, kind):
        raise ir.error(
            f"{what} takes a ttl.{kind.__name__}, not {describe(value)}", "", BadTypeError
        )


def _buffers(given: Any, what: str) -> list[DataflowBuffer]:
    buffers = [require_buffer(member, what) for member in members(given, what)]
    for buffer in buffers:
        ir.builder().require_declared(buffer._symbol, "buffer")
        if buffers.count(buffer) > 1:
            raise ir.error(f"{what} names '{buffer._symbol.name}' twice")
    return buffers


def _listed(buffers: list[DataflowBuffer]) -> dict[str, ir.Attribute]:
    return {"buffers": tuple(buffer._symbol for buffer in buffers)} if buffers else {}


def reset_dfbs(reset: DFBReset, /, *, dfbs: Sequence[DataflowBuffer]) -> None:
    """Waits for the node's other kernels, and empties these buffers."""
    _require(reset, DFBReset, "ttl.reset_dfbs")
    buffers = _buffers(dfbs, "dfbs")
    if not buffers:
        raise ir.error("ttl.reset_dfbs needs at least one buffer")
    reset._emit("ttl.reset_dfbs", **_listed(buffers))


def reset_all_dfbs(reset: DFBReset, /, *, preserve: Sequence[DataflowBuffer] = ()) -> None:
    """The same for all buffers but those to `preserve`, and the others of their groups."""
    _require(reset, DFBReset, "ttl.reset_all_dfbs")
    named = _buffers(preserve, "preserve")
    groups = {buffer._group for buffer in named} - {None}
    declared = declarations("ttl.reset_all_dfbs").buffers
    spared = [buffer for buffer in declared if buffer in named or buffer._group in groups]
    reset._emit("ttl.reset_all_dfbs", spares=None, **_listed(spared))


def reconfigure_dfbs(boundary: DFBReconfiguration) -> None:
    """Waits for the node's other kernels. Later buffers may take the memory of earlier ones."""
    _require(boundary, DFBReconfiguration, "ttl.reconfigure_dfbs")
    boundary._emit(
        "ttl.reconfigure_dfbs", **ir.flags(reconfigures=True, discards=boundary.discard_dfb_state)
    )
