"""Keeps an in-place operator on a waited block right for every reference to that block.

In straight-line code, `w += e` replaces the block's contents. In a run-time loop or branch the sum
can only become the new value of the variable `w`. If another reference is then read where Python
would see the sum, the loops in between are unrolled.

The other operators, and `+=` on a name that `other = w` has made, give just that name a new value,
as upstream's compiler does. An array would change under all its names. Where the two differ, the
program is refused.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from tilewright._errors import BadValueError, Location
from ttl._frontend import ir
from ttl._frontend.scalars import NeedsUnrolling


@dataclass
class _Point:
    """A place in the kernel: just after `previous`, or at the start of `region`."""

    region: ir.Region
    previous: ir.Op | None
    location: Location

    @staticmethod
    def here() -> _Point:
        builder = ir.builder()
        return _Point(builder.region, builder.previous(), builder.location)

    def position_in(self, outer: ir.Region) -> float:
        """The index of the op of `outer` that holds the point; between two ops, their mean."""
        if outer is self.region:
            return (outer.ops.index(self.previous) if self.previous in outer.ops else -1) + 0.5
        inner = next(region for region in self.region.outwards() if region.parent is outer)
        return next(index for index, op in enumerate(outer.ops) if inner in op.regions)


def _between(inner: ir.Region, home: ir.Region) -> list[ir.Region]:
    """The regions from `inner` outwards, up to but not including `home`."""
    regions = list(inner.outwards())
    return regions[: regions.index(home)] if home in regions else []


@dataclass
class References:
    """The reads and in-place updates of one waited block, acquired in the region `home`."""

    home: ir.Region
    name: str
    _reads: list[_Point] = field(default_factory=list)
    _updates: list[_Point] = field(default_factory=list)

    def note_read(self) -> None:
        self._reads.append(_Point.here())

    def note_update(self) -> None:
        self._updates.append(_Point.here())

    def _may_follow(self, read: _Point, update: _Point) -> bool:
        common = next(x for x in read.region.outwards() if x in update.region.outwards())
        in_one_loop = any(region.arguments for region in _between(common, self.home))
        later, earlier = read.position_in(common), update.position_in(common)
        return in_one_loop or later > earlier or (later == earlier and read.region is update.region)

    def check(self) -> None:
        """Raises if a read would miss an update. Call it when the whole kernel has been traced."""
        for update in self._updates:
            stale = next((x for x in self._reads if self._may_follow(x, update)), None)
            if stale is None:
                continue
            loops: frozenset[Hashable] = frozenset().union(
                *(region.depends_on for region in _between(update.region, self.home))
            )
            error = BadValueError.at(
                stale.location,
                f"the waited block of '{self.name}' is read through a reference that would not "
                "see what an in-place operator has done to it",
                "read it through the operator's variable, or write the operator as x = x + ...",
                [(update.location, "this gives a new value only to its own variable")],
            )
            raise NeedsUnrolling(loops, error)
