"""Plans the links of a program that spans a mesh, and launches it there.

The simulator uses the same plan. Like `launcher`, all of this is copied into an emitted launcher.
device/ttl/layout.h says what the kernels' arguments mean.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tilewright._card.launcher import _check_tensors, _descriptor, _in_l1, _scratch

_MAILBOX_WORDS = 4
_DIRECTIONS = 4


class _End(NamedTuple):
    """A node's end of a pipe."""

    sends: bool
    roles: Sequence[str]  # Of the kernels that may use it.
    far: Sequence[int]  # A chip, and a node's x and y.
    mailbox: int  # Among those of the pipe's source.


class _Route(NamedTuple):
    direction: int
    neighbour: Any  # The fabric's node that a connection is set up to.
    word: int
    links: Sequence[int]


def _ends_of(program: dict[str, Any]) -> dict[int, dict[tuple[int, int], dict[int, _End]]]:
    """By chip, node and number."""
    ends: dict[int, dict[tuple[int, int], dict[int, _End]]] = {}
    for net in program["mesh"]["nets"]:
        counts: dict[tuple[Any, ...], int] = {}
        for source, destination in net["pipes"] if net["senders"] else ():
            rank = counts[(True, *source)] = counts.get((True, *source), -1) + 1
            turn = counts[(False, *destination)] = counts.get((False, *destination), -1) + 1
            own = ends.setdefault(source[0], {}).setdefault(tuple(source[1:]), {})
            far = ends.setdefault(destination[0], {}).setdefault(tuple(destination[1:]), {})
            mailbox = net["first_send"] + rank
            own[mailbox] = _End(True, net["senders"], destination, mailbox)
            far[net["first_receive"] + turn] = _End(False, net["receivers"], source, mailbox)
    return ends


class MeshPlan:
    """`program["reserved_links"]`, if there is one, holds (chip, far chip, link) for each link that
    external C++ uses."""

    def __init__(self, ttnn: Any, program: dict[str, Any], mesh: Any) -> None:
        self._ttnn, self._program, self._mesh = ttnn, program, mesh
        self._shape = tuple(mesh.shape)
        wanted = tuple(program["mesh"]["shape"])
        if [n for n in wanted if n != 1] != [n for n in self._shape if n != 1]:
            raise ValueError(
                f"'{program['name']}' is for a mesh of {wanted}, and its tensors are on one of "
                f"{self._shape}"
            )
        self._ends = _ends_of(program)
        self._routes: dict[tuple[int, int], _Route] = {}
        self._config = ttnn.get_fabric_config().name if self._ends else ""
        if self._config == "DISABLED":
            raise ValueError(
                f"'{program['name']}' has pipes between devices, and the mesh has no fabric: call "
                "ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_2D) before opening it"
            )

    def coordinate(self, chip: int) -> list[int]:
        return [chip // math.prod(self._shape[i + 1 :]) % n for i, n in enumerate(self._shape)]

    def mailboxes(self) -> Any:
        """A new tensor of zeros with each node's mailboxes; None if there are no pipes."""
        nodes = [node for chip in self._ends.values() for node in chip.values()]
        if not nodes:
            return None
        count = 1 + max(end.mailbox for node in nodes for end in node.values())
        words = [0] * (count * self._program["mesh"]["depth"] * _MAILBOX_WORDS)
        return _in_l1(self._ttnn, words, self._program["grid"], self._mesh)

    def _node_id(self, coordinate: list[int]) -> Any:
        return self._mesh.get_fabric_node_id(self._ttnn.MeshCoordinate(coordinate))

    def _direction(self, source: list[int], destination: list[int]) -> int | None:
        ids = self._node_id(source), self._node_id(destination)
        return self._ttnn.get_eth_forwarding_direction(*ids)  # type: ignore[no-any-return]

    def _straight_way(self, source: list[int], destination: list[int]) -> list[list[int]]:
        """The chips that a packet passes on a line or a ring, with both ends; none if it cannot."""
        axes = [i for i in range(len(source)) if source[i] != destination[i]]
        if len(axes) > 1:
            return []
        axis, size = axes[0], self._shape[axes[0]]

        def at(position: int) -> list[int]:
            return [*source[:axis], position % size, *source[axis + 1 :]]

        distance = destination[axis] - source[axis]
        if self._config == "FABRIC_1D_RING" and 2 * abs(distance) > size:
            if self._direction(at(0), at(-1)) != self._direction(at(0), at(1)):  # The ends meet.
                distance -= size if distance > 0 else -size
        step = 1 if distance > 0 else -1
        way = [at(source[axis] + hop) for hop in range(0, distance + step, step)]
        return way if len(set(map(self._direction, way[:-1], way[1:]))) == 1 else []

    def _route(self, chip: int, far: int) -> _Route:
        if (chip, far) not in self._routes:
            source, destination = self.coordinate(chip), self.coordinate(far)
            turns = self._config.startswith("FABRIC_2D")
            way = [source, destination] if turns else self._straight_way(source, destination)
            direction = self._direction(way[0], way[1]) if way else None
            if direction is None:
                raise ValueError(
                    f"a pipe of '{self._program['name']}' joins the devices {tuple(source)} and "
                    f"{tuple(destination)}, and {self._config} has no route between them"
                    + ("" if turns else ": use FABRIC_2D, whose packets can turn")
                )
            node = self._node_id(way[1])
            word = node.chip_id | int(node.mesh_id) << 16 if turns else len(way) - 1
            links = self._ttnn.get_forwarding_link_indices(self._node_id(source), node)
            self._routes[chip, far] = _Route(direction, node, word, links)
        return self._routes[chip, far]

    def _share_links(self, chip: int) -> dict[tuple[int, int], tuple[Any, list[Any]]]:
        """By direction and link: the node to connect to, and the kernels, as (role, x, y). Kernels
        that send data are spread over the links, and those that only post take what is left."""
        wishes: dict[int, dict[Any, bool]] = {}
        routes: dict[int, list[_Route]] = {}
        for node, ends in sorted(self._ends.get(chip, {}).items()):
            for end in ends.values():
                route = self._route(chip, end.far[0])
                routes.setdefault(route.direction, []).append(route)
                own = wishes.setdefault(route.direction, {})
                for role in end.roles:
                    own[(role, *node)] = own.get((role, *node), False) or end.sends
        taken = [
            (self._route(chip, far).direction, link)
            for source, far, link in self._program.get("reserved_links", ())
            if source == chip and wishes
        ]
        shares: dict[tuple[int, int], tuple[Any, list[Any]]] = {}
        for direction, kernels in wishes.items():
            usable = set.intersection(*(set(route.links) for route in routes[direction]))
            links = sorted(link for link in usable if (direction, link) not in taken)
            if not links:
                raise ValueError(
                    f"the pipes of '{self._program['name']}' need a link from the device "
                    f"{tuple(self.coordinate(chip))}, and none is free in their direction"
                )
            senders = [kernel for kernel, sends in kernels.items() if sends]
            posters = [kernel for kernel, sends in kernels.items() if not sends]
            for group, choices in (
                (senders, links),
                (posters, links[len(senders) :] or links[::-1]),
            ):
                for position, kernel in enumerate(group):
                    key = direction, choices[position % len(choices)]
                    shares.setdefault(key, (routes[direction][0].neighbour, []))[1].append(kernel)
        return shares

    def _end_words(self, chip: int, role: str, ends: dict[int, _End], address: int) -> list[int]:
        stride = 4 * _MAILBOX_WORDS * self._program["mesh"]["depth"]
        words = [chip] + [0] * (_DIRECTIONS + 3 * (max(ends) + 1))
        for number, end in ends.items():
            if role in end.roles:
                route, first = self._route(chip, end.far[0]), 1 + _DIRECTIONS + 3 * number
                node = end.far[1] | end.far[2] << 8 | route.direction << 16
                words[first : first + 3] = route.word, node, address + stride * end.mailbox
        return words

    def program_for(self, chip: int, mailboxes: Any) -> dict[str, Any]:
        """The program with one chip's arguments, and the semaphores of its connections."""
        ttnn, program = self._ttnn, self._program
        semaphores = list(program["semaphores"])
        arguments: dict[Any, list[int]] = {}
        if shares := self._share_links(chip):
            taken = _descriptor(ttnn, program | {"kernels": [], "buffers": []}, [], [], [])
            own_id, address = self._node_id(self.coordinate(chip)), mailboxes.buffer_address()
            tickets = 0
            for (direction, link), (neighbour, kernels) in shares.items():
                if direction >= _DIRECTIONS:
                    raise ValueError("pipes between meshes are not supported")
                nodes = sorted({x | y << 8 for _, x, y in kernels})
                for rank, (role, x, y) in enumerate(kernels):
                    if (role, x, y) not in arguments:
                        ends = self._ends[chip][x, y]
                        arguments[role, x, y] = self._end_words(chip, role, ends, address)
                    words = arguments[role, x, y]
                    words[1 + direction] = len(words)
                    words += [len(kernels), rank, tickets, len(nodes), *nodes]
                    core = ttnn.CoreCoord(x, y)
                    words += ttnn.setup_fabric_connection(own_id, neighbour, link, taken, core)
                tickets += len(kernels)
            for added in list(taken.semaphores)[len(semaphores) :]:
                corners = [(r.start, r.end) for r in added.core_ranges.ranges()]
                ranges = [[(corner.x, corner.y) for corner in pair] for pair in corners]
                semaphores.append((added.id, added.initial_value, ranges))
        kernels = [self._kernel_for(chip, kernel, arguments) for kernel in program["kernels"]]
        return program | {"kernels": kernels, "semaphores": semaphores}

    def _kernel_for(
        self, chip: int, kernel: dict[str, Any], arguments: dict[Any, list[int]]
    ) -> dict[str, Any]:
        columns, rows = self._program["grid"]
        role, defines = kernel["role"], dict(kernel["defines"])
        if any(role in net["senders"] + net["receivers"] for net in self._program["mesh"]["nets"]):
            defines.update(self._ttnn.get_fabric_kernel_defines() if self._ends else ())
        users = kernel["runtime_args"] or [[]] * (columns * rows)
        if first := max(map(len, users)):
            defines["TTL_MESH_ARGUMENT"] = str(first)
        words = [
            [*own, *[0] * first][:first]
            + arguments.get((role, node % columns, node // columns), [chip])
            for node, own in enumerate(users)
        ]
        return kernel | {"defines": defines, "runtime_args": words}


def launch_on_mesh(
    ttnn: Any, program: dict[str, Any], paths: Sequence[str], tensors: Sequence[Any], device: Any
) -> Any:
    """Like `launch`, with a program of its own for each chip."""
    _check_tensors(program, tensors)
    mesh = device or tensors[0].device()
    plan = MeshPlan(ttnn, program, mesh)
    scratch, mailboxes = _scratch(ttnn, program, mesh), plan.mailboxes()
    programs = ttnn.MeshProgramDescriptor()
    for chip in program["mesh"]["chips"]:
        place = ttnn.MeshCoordinate(plan.coordinate(chip))
        own = _descriptor(ttnn, plan.program_for(chip, mailboxes), paths, tensors, scratch)
        programs[ttnn.MeshCoordinateRange(place, place)] = own
    operands = [*scratch, *tensors]
    if mailboxes is not None:
        ttnn.synchronize_device(mesh)  # No chip may post until all have cleared their mailboxes.
        operands.insert(0, mailboxes)
    return ttnn.generic_op(operands if len(operands) > 1 else operands * 2, programs)
