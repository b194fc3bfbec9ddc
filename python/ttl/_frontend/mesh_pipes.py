"""Pipes between devices.

All devices run one program, so a kernel names such a pipe by the number that its own node has for
its end: the net's first number, plus the pipe's rank among the node's. The launch tells each node
where its ends lead.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tilewright._errors import BadTypeError, BadValueError, Location
from ttl._frontend import guards, ir, scalars, tables
from ttl._frontend.blocks import describe
from ttl._frontend.control import repeat, when
from ttl._frontend.graphs import TransferGraph
from ttl._frontend.routes import Pipe
from ttl._frontend.scalars import Integer, Scalar
from ttl._frontend.tables import Node, Place

MOST_MESH_PIPES = 1 << 17
MOST_ENDS = 1024  # Each takes three of a kernel's runtime arguments.

Link = tuple[Place, Place]  # A source and a destination.


class PipeMapping:
    """Each of `pipes` on each edge of `graph`. Without pipes, every node sends to its namesake."""

    def __init__(self, *, graph: TransferGraph, pipes: Iterable[Pipe] | None = None) -> None:
        if not isinstance(graph, TransferGraph):
            raise ir.error(
                f"graph= must be a ttl.TransferGraph, not {describe(graph)}", "", BadTypeError
            )
        self.graph = graph
        self.pipes = tuple(pipes or ())
        if pipes is not None and not self.pipes:
            raise ir.error("a PipeMapping needs at least one pipe")
        for pipe in self.pipes:
            if not isinstance(pipe, Pipe):
                raise ir.error(f"pipes= must hold pipes, not {describe(pipe)}", "", BadTypeError)
            if pipe.is_collective:
                raise ir.error(
                    f"{pipe!r} multicasts, which is not supported between devices",
                    "send to one node there, and let that multicast with a net of its own",
                )
            pipe._crosses_devices = True

    def __repr__(self) -> str:
        return f"PipeMapping({self.graph!r}, {self.pipes})"

    def _links(self) -> list[Link]:
        ends = [pipe._ends() for pipe in self.pipes]
        nodes: list[tuple[Node, Node]] = [(source, far[0][0]) for source, far in ends]
        nodes = nodes or [(node, node) for node in tables.all_nodes()]
        if len(self.graph._edges) * len(nodes) > MOST_MESH_PIPES:
            raise ir.error(f"a net cannot have more than {MOST_MESH_PIPES} pipes between devices")
        return [((a, *source), (b, *far)) for a, b in self.graph._edges for source, far in nodes]


def mappings_of(pipes: Any, graph: Any, mappings: Any) -> tuple[PipeMapping, ...]:
    """What the arguments of a `PipeNet` come to: none, for a net within each device."""
    if mappings is None:
        return () if graph is None else (PipeMapping(graph=graph, pipes=pipes),)
    if graph is not None or pipes is not None:
        raise ir.error("a PipeNet with mappings= can have neither graph= nor pipes=")
    given = tuple(mappings)
    if not given or not all(isinstance(each, PipeMapping) for each in given):
        raise ir.error("mappings= must hold one ttl.PipeMapping or more", "", BadTypeError)
    return given


class MeshNet:
    """A net on this operation's grid. Its members are indexed by whether a node sends."""

    def __init__(self, number: int, links: list[Link], first_end: int) -> None:
        self.number = number
        self.links = links
        self.ends: tuple[dict[Place, list[Link]], dict[Place, list[Link]]] = ({}, {})
        for link in links:
            self.ends[True].setdefault(link[0], []).append(link)
            self.ends[False].setdefault(link[1], []).append(link)
        self.most = [max(map(len, side.values()), default=0) for side in self.ends]
        self.first_ends = first_end + self.most[True], first_end

    def count(self, sends: bool) -> Integer:
        devices, ends = range(ir.builder().declared.devices), self.ends[sends]
        places = ((device, *node) for device in devices for node in tables.all_nodes())
        return tables.by_place("pipe_count", {place: len(ends.get(place, ())) for place in places})

    def for_each(self, visit: Callable[[MeshPipeEnd], None], sends: bool, key: Hashable) -> None:
        ends = self.ends[sends]

        def where(rank: int, work: Callable[[], None]) -> None:
            places = [place for place, links in ends.items() if rank < len(links)]
            when(tables.among_places("has_pipe", places), work, frozenset())

        def call(rank: Integer) -> None:
            visit(MeshPipeEnd(self, sends, rank))

        if key in ir.builder().interpreter.decisions.unrolled or self.most[sends] <= 1:
            for rank in range(self.most[sends]):
                where(rank, lambda: call(rank))
        else:
            counts = {place: len(links) for place, links in ends.items()}
            where(0, lambda: repeat(0, tables.by_place("pipe_count", counts), call, key))


class MeshPipeEnd:
    """What a callback gets: this node's `rank`-th pipe of a net."""

    description = "a pipe"

    def __init__(self, net: MeshNet, sends: bool, rank: Integer) -> None:
        self._net = net
        self._sends = sends
        self._rank = rank

    def _column(self, name: str, side: int, part: int) -> Integer:
        """One number of this pipe's source or destination."""
        rows = {
            place: tuple(link[side][part] for link in links)
            for place, links in self._net.ends[self._sends].items()
        }
        if not isinstance(rank := self._rank, Scalar):
            return tables.by_place(name, {k: row[rank] for k, row in rows.items() if row[rank:]})
        if all(len(set(row)) == 1 for row in rows.values()):
            return tables.by_place(name, {place: row[0] for place, row in rows.items()})
        starts: dict[tuple[int, ...], int] = {}
        table: list[int] = []
        for row in dict.fromkeys(rows.values()):
            starts[row] = len(table)
            table += row
        start = tables.by_place(f"first_of_{name}", {k: starts[row] for k, row in rows.items()})
        return tables.lookup(name, table, start + rank)

    @property
    def src(self) -> tuple[Integer, Integer]:
        return self._column("sources", 0, 1), self._column("sources", 0, 2)

    @property
    def dst(self) -> tuple[Integer, Integer]:
        return self._column("destinations", 1, 1), self._column("destinations", 1, 2)

    @property
    def source_device_index(self) -> Integer:
        return self._column("source_devices", 0, 0)

    @property
    def destination_device_index(self) -> Integer:
        return self._column("destination_devices", 1, 0)

    def _naming(self, sends: bool) -> tuple[ir.Value, dict[str, ir.Attribute]]:
        if sends != self._sends:
            action, own = ("send to", "if_dst") if sends else ("receive from", "if_src")
            raise ir.error(
                f"a node cannot {action} the pipe that {own} has given it: the other end is on "
                "another device"
            )
        number = scalars.int_value(self._net.first_ends[sends] + self._rank)
        return number, {"candidates": (), "net": self._net.number}

    def send(self, slot: ir.Value, *offset: ir.Value, **attributes: ir.Attribute) -> None:
        number, naming = self._naming(sends=True)
        ir.builder().transfer("ttl.send", [slot, number, *offset], **naming, **attributes)

    def source(self) -> tuple[ir.Value, dict[str, ir.Attribute]]:
        """The operand and the attributes by which a receive names this pipe."""
        number, naming = self._naming(sends=False)
        return number, naming | ({} if isinstance(self._rank, Scalar) else {"ttl.rank": self._rank})


@dataclass
class MeshNetTable:
    _nets: dict[Hashable, MeshNet] = field(default_factory=dict)
    _locations: list[Location | None] = field(default_factory=list)
    ends: int = 0  # How many numbers the nets have taken.

    def net(
        self, key: Hashable, mappings: Sequence[PipeMapping], location: Location | None
    ) -> MeshNet:
        if key not in self._nets:
            for mapping in mappings:
                ir.builder().declared.use_domain(mapping.graph.domain)
            links = [link for mapping in mappings for link in mapping._links()]
            net = MeshNet(len(self._nets), links, self.ends)
            self.ends += sum(net.most)
            if self.ends > MOST_ENDS:
                raise BadValueError.at(
                    location, f"a node cannot have more than {MOST_ENDS} pipes to and from devices"
                )
            self._nets[key] = net
            self._locations.append(location)
        return self._nets[key]

    def declarations(self, kernels: Sequence[ir.Op], shape: tuple[int, int, int]) -> list[ir.Op]:
        """A pipe is left out if guards keep both its nodes from using the net, so that it takes no
        share of a link. The nodes that use the net keep all their pipes, and so their ranks."""
        users: dict[Hashable, Any] = {}
        for kernel in kernels if self._nets else ():
            for op, reach in guards.ops_with_reach(kernel, shape):
                if "net" in op.attributes:
                    key = op.attributes["net"], op.name == "ttl.send"
                    users[key] = users.get(key, False) | reach
        ops = []
        for net, location in zip(self._nets.values(), self._locations, strict=True):
            senders, receivers = (
                users.get((net.number, sends), np.zeros(shape, bool)) for sends in (True, False)
            )
            used = (a + b for a, b in net.links if senders[a] or receivers[b])
            attributes: dict[str, ir.Attribute] = {
                "id": net.number,
                "pipes": tuple(itertools.chain.from_iterable(used)),
                "first_send": net.first_ends[True],
                "first_receive": net.first_ends[False],
            }
            ops.append(ir.Op("ttl.mesh_net", location, attributes=attributes))
        return ops

    def require_among(self, devices: Sequence[int]) -> None:
        """Raises unless every pipe has both its ends on these."""
        for net, location in zip(self._nets.values(), self._locations, strict=True):
            if missing := {place[0] for side in net.ends for place in side} - set(devices):
                raise BadValueError.at(
                    location,
                    f"a pipe of this net ends on device {min(missing)}, which is not among the "
                    "operation's mesh_program_placements",
                )
