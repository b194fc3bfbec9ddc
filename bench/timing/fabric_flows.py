"""The traffic of each of tt-metal's fabric benchmarks: who sends which way, and who receives."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

Chip = tuple[int, int]
"""Its row and its column."""

EAST, WEST, NORTH, SOUTH = STEPS = (0, 1), (0, -1), (-1, 0), (1, 0)


@dataclass(frozen=True)
class Flow:
    source: Chip
    neighbour: Chip
    """The first chip on its way."""
    route: tuple[int, ...]
    """As kernels/fabric_route.h reads it."""
    links: tuple[tuple[Chip, Chip], ...]
    receivers: tuple[Chip, ...]
    sender: int = 0
    """Which of its chip's kernels sends it."""


@dataclass(frozen=True)
class Mesh:
    rows: int
    columns: int
    topology: str

    @property
    def two_dimensional(self) -> bool:
        return self.topology in ("Mesh", "Torus")

    def chips(self) -> list[Chip]:
        return [(row, column) for row in range(self.rows) for column in range(self.columns)]

    def walk(self, chip: Chip, step: Chip, hops: int) -> list[tuple[Chip, Chip]]:
        places = [
            ((chip[0] + hop * step[0]) % self.rows, (chip[1] + hop * step[1]) % self.columns)
            for hop in range(hops + 1)
        ]
        return list(itertools.pairwise(places))

    def room(self, chip: Chip, step: Chip) -> int:
        """The chips that a multicast to all finds in one direction."""
        axis = step[0] == 0
        length = (self.rows, self.columns)[axis]
        if self.topology == "Torus":
            return (length - 1) // 2 if step in (EAST, NORTH) else length // 2
        return length - 1 - chip[axis] if step[axis] > 0 else chip[axis]

    def straight(self, chip: Chip, step: Chip, first: int, last: int, sender: int = 0) -> Flow:
        links = self.walk(chip, step, last)
        route = (first, last - first + 1, 0, 0, 0)
        receivers = tuple(to for _, to in links[first - 1 :])
        return Flow(chip, links[0][1], route, tuple(links), receivers, sender)

    def unicast(self, chip: Chip, target: Chip) -> Flow:
        down, right = target[0] - chip[0], target[1] - chip[1]
        vertical, horizontal = SOUTH if down > 0 else NORTH, EAST if right > 0 else WEST
        if not self.two_dimensional:
            hops = abs(down + right)
            return self.straight(chip, vertical if down else horizontal, hops, hops)
        links = self.walk(chip, vertical, abs(down))
        links += self.walk((target[0], chip[1]), horizontal, abs(right))
        route = (target[0] * self.columns + target[1], 0, 0, 0, 0)
        return Flow(chip, links[0][1], route, tuple(links), (target,))

    def multicast(self, chip: Chip, step: Chip, sender: int = 0) -> Flow:
        """To all that lie that way. In two dimensions, a column takes its rows along."""
        if not self.two_dimensional:
            return self.straight(chip, step, 1, self.room(chip, step), sender)
        sides = (EAST, WEST) if step[0] else ()
        trunk = self.walk(chip, step, self.room(chip, step))
        links = trunk + [
            link
            for _, fork in trunk
            for side in sides
            for link in self.walk(fork, side, self.room(chip, side))
        ]
        extents = (self.room(chip, each) * (each in (step, *sides)) for each in STEPS)
        return Flow(chip, trunk[0][1], (0, *extents), tuple(links), tuple(to for _, to in links))


def flows_of(test: str, mesh: Mesh) -> Iterator[Flow]:
    first, *others = mesh.chips()
    if test.startswith("SingleSender"):
        for target in others:
            if mesh.two_dimensional or 0 in target:
                yield mesh.unicast(first, target)
        return
    for chip in mesh.chips():
        open_steps = [step for step in STEPS if mesh.room(chip, step)]
        if test.startswith("NeighborExchange"):
            yield from (mesh.straight(chip, step, 1, 1) for step in open_steps)
        elif test.startswith("Unidir"):  # Along each axis, towards its farther end.
            yield mesh.multicast(chip, SOUTH if 2 * chip[0] < mesh.rows else NORTH, 0)
            yield mesh.multicast(chip, EAST if 2 * chip[1] < mesh.columns else WEST, 1)
        elif mesh.topology == "Ring":
            for turn, step in enumerate((EAST, WEST)):
                last = mesh.columns - 1
                if test.startswith("Half"):
                    last = (last + (chip[1] + turn) % 2) // 2
                yield mesh.straight(chip, step, last if test.endswith("Unicast") else 1, last)
        else:
            yield from (mesh.multicast(chip, step) for step in open_steps)
