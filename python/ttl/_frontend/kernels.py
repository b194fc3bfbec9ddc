"""Names for an operation's kernels, and which of a node's three roles each name gets."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, Location
from ttl._frontend import ir

#: By the decorator's name, in the order in which they are given out.
ROLES = {"compute": ["compute"], "datamovement": ["reader", "writer"]}


class KernelKind(enum.Enum):
    """As a selector, the kernel of a unified body that does its arithmetic, or its copies."""

    COMPUTE = "compute"
    DATA_MOVEMENT = "reader"

    def __or__(self, other: Any) -> tuple[Selector, ...]:
        return tuple(dict.fromkeys((self, *(other if isinstance(other, tuple) else [other]))))

    __ror__ = __or__


class Kernel:
    """Selects a kernel of its own, apart from those that the kinds select."""

    def __init__(self, kind: KernelKind) -> None:
        if not isinstance(kind, KernelKind):
            raise ir.error(f"ttl.Kernel takes a ttl.KernelKind, not {kind!r}", "", BadTypeError)
        self.kind = kind
        self._roles: dict[str, str] = {}  # By operation, for its exported launcher.
        self._identity: Hashable = ir.builder().placement.identify() if ir.in_kernel() else self


Selector = KernelKind | Kernel

#: The kernel of a unified body that runs what `if_src` calls.
PIPE_SOURCE_KERNEL = Kernel(KernelKind.DATA_MOVEMENT)

_FIXED_ROLES: dict[Hashable, str] = {
    KernelKind.COMPUTE: "compute",
    KernelKind.DATA_MOVEMENT: "reader",
    PIPE_SOURCE_KERNEL: "writer",
}


def identity_of(selector: Selector) -> Hashable:
    return selector._identity if isinstance(selector, Kernel) else selector


def kind_of(selector: Selector) -> str:
    """The selector's kind as a key of `ROLES`: "compute" or "datamovement"."""
    kind = selector.kind if isinstance(selector, Kernel) else selector
    return "compute" if kind is KernelKind.COMPUTE else "datamovement"


def one_selector(value: object) -> Selector:
    if not isinstance(value, Selector):
        raise ir.error(
            f"kernel= must be a ttl.KernelKind or a ttl.Kernel, not {value!r}", "", BadTypeError
        )
    return value


def selectors(value: object) -> list[Selector]:
    chosen = [one_selector(x) for x in (value if isinstance(value, tuple) else [value])]
    if not chosen or len(set(map(identity_of, chosen))) != len(chosen):
        raise ir.error("kernel= must name at least one kernel, and none twice")
    return chosen


class Placement:
    """Which kernels one trace of a unified body puts its ops in. Roles are assigned at the end."""

    def __init__(self) -> None:
        self.used: set[str] = set()  # The roles that are taken.
        self._selections: list[tuple[ir.Op, list[Selector]]] = []
        self._made: Counter[Location | None] = Counter()

    def identify(self) -> Hashable:
        """An identity for a new `Kernel`, which is the same in each expansion of one operation."""
        self._made[ir.here()] += 1
        return ir.here(), self._made[ir.here()]

    @contextmanager
    def expanding(self) -> Iterator[None]:
        saved, self._made = self._made, Counter()
        try:
            yield
        finally:
            self._made = saved

    def select(self, op: ir.Op, chosen: list[Selector]) -> None:
        self._selections.append((op, chosen))
        self.used.update(_FIXED_ROLES[x] for x in chosen if x in _FIXED_ROLES)

    @staticmethod
    def settle(traces: list[Placement]) -> dict[Hashable, str]:
        """Marks the selected ops, and returns the role of each selector's identity."""
        whole = Placement()
        for trace in traces:
            whole.used |= trace.used
            whole._selections += trace._selections
        roles = dict(_FIXED_ROLES)
        for op, chosen in whole._selections:
            for selector in chosen:
                if identity_of(selector) not in roles:
                    roles[identity_of(selector)] = whole._take_role(kind_of(selector), op)
            op.attributes["ttl.roles"] = tuple(roles[identity_of(x)] for x in chosen)
        return roles

    def _take_role(self, kind: str, op: ir.Op) -> str:
        role = next((role for role in ROLES[kind] if role not in self.used), None)
        if role is None:
            raise BadValueError.at(
                op.location,
                f"this ttl.Kernel is one {kind} kernel too many: "
                "a node runs one compute kernel and two datamovement kernels",
                "arithmetic, copies, and what if_src calls each take a kernel too",
            )
        self.used.add(role)
        return role
