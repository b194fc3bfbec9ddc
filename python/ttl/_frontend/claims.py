"""Claims: how external C++ declares that it holds connections to the fabric."""

from __future__ import annotations

import enum
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError, BadValueError
from ttl._frontend import ir, kernels
from ttl._frontend.contracts import members

_ATTRIBUTE = "ttl.fabric_effects"


class FabricManagerEffectKind(enum.Enum):
    ACQUIRE = "acquire"
    USE = "use"
    RELEASE = "release"
    SCOPED = "scoped"


#: Whether the connections must be open before each effect, and whether they are after it.
_STATES = {
    "acquire": (False, True),
    "use": (True, True),
    "release": (True, False),
    "scoped": (False, False),
}


@dataclass(frozen=True, eq=False)
class FabricManagerClaim:
    """The connections that external C++ holds in one kernel."""

    name: str
    kernel: kernels.Selector

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ir.error(f"a FabricManagerClaim needs a name, not {self.name!r}")
        if kernels.kind_of(kernels.one_selector(self.kernel)) == "compute":
            raise ir.error("a compute kernel cannot use the fabric")

    def acquire(self) -> FabricManagerEffect:
        """The call opens them."""
        return FabricManagerEffect(self, FabricManagerEffectKind.ACQUIRE)

    def use(self) -> FabricManagerEffect:
        """The call needs them open."""
        return FabricManagerEffect(self, FabricManagerEffectKind.USE)

    def release(self) -> FabricManagerEffect:
        """The call closes them."""
        return FabricManagerEffect(self, FabricManagerEffectKind.RELEASE)

    def scoped(self) -> FabricManagerEffect:
        """The call opens them, and closes them again."""
        return FabricManagerEffect(self, FabricManagerEffectKind.SCOPED)


@dataclass(frozen=True)
class FabricManagerEffect:
    claim: FabricManagerClaim
    kind: FabricManagerEffectKind


def declare(call: ir.Op, given: Any) -> None:
    """Puts a call's `fabric_manager_effects` on its op."""
    known = ir.builder().declared.claims
    words = []
    for effect in members(given, "fabric_manager_effects", FabricManagerEffect):
        claim = effect.claim
        first = known.setdefault(claim.name, claim)
        if kernels.identity_of(first.kernel) != kernels.identity_of(claim.kernel):
            raise ir.error(f"two fabric claims are named '{claim.name}'", "", BadTypeError)
        words.append(f"{effect.kind.value} {claim.name}")
    if words:
        call.attributes[_ATTRIBUTE] = tuple(words)


@dataclass
class _Follower:
    """Follows one claim through a kernel. Only what is wrong on every path is an error."""

    name: str
    role: str | None  # The claim's.
    kernel: ir.Op
    opener: ir.Op | None = None

    def through(self, ops: Iterable[ir.Op], states: set[bool]) -> set[bool]:
        for op in ops:
            if op.name == "scf.if":
                states = set().union(*(self.through(arm.ops, states) for arm in op.regions))
            elif op.regions:
                states = states | self.through(op.regions[0].ops, states)
            words: Any = op.attributes.get(_ATTRIBUTE, ())
            for kind, _, name in (word.partition(" ") for word in words):
                if name == self.name:
                    states = {self._after(op, kind, states)}
        return states

    def _after(self, call: ir.Op, kind: str, states: set[bool]) -> bool:
        if call.attributes.get("ttl.roles", (self.kernel.attributes["ttl.role"],)) != (self.role,):
            raise BadValueError.at(
                call.location,
                f"the fabric claim '{self.name}' belongs to another kernel than this call's",
            )
        before, after = _STATES[kind]
        if before not in states:
            raise BadValueError.at(
                call.location,
                f"this call has the effect {kind}() on the fabric claim '{self.name}', which is "
                + ("not acquired here" if before else "already acquired"),
            )
        self.opener = call if kind == "acquire" else self.opener
        return after


def check(
    claims: Collection[FabricManagerClaim],
    functions: Collection[ir.Op],
    roles: Mapping[Hashable, str],
) -> dict[Hashable, str]:
    """Returns each claim's role."""
    for claim in claims:
        for kernel in functions:
            follower = _Follower(claim.name, roles.get(kernels.identity_of(claim.kernel)), kernel)
            if follower.through(kernel.regions[0].ops, {False}) == {True} and follower.opener:
                raise BadValueError.at(
                    follower.opener.location,
                    f"the fabric claim '{claim.name}' is acquired here, and never released",
                )
    return {claim: roles[kernels.identity_of(claim.kernel)] for claim in claims}
