"""A hand-written program for each part of a mesh."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tilewright._errors import BadValueError
from tilewright.ttnn._checks import require
from tilewright.ttnn._descriptors import ProgramDescriptor
from tilewright.ttnn._mesh_shape import MeshCoordinateRange

_NAME = "MeshProgramDescriptor"


class MeshProgramDescriptor:
    """From ranges of devices to copies of the descriptors that it is given."""

    def __init__(
        self, mesh_programs: Mapping[MeshCoordinateRange, ProgramDescriptor] | None = None
    ) -> None:
        self._programs: dict[MeshCoordinateRange, ProgramDescriptor] = {}
        for devices, program in dict(mesh_programs or {}).items():
            self[devices] = program

    def __setitem__(self, devices: MeshCoordinateRange, program: ProgramDescriptor) -> None:
        require(_NAME, "key", devices, MeshCoordinateRange)
        self._programs[devices] = require(_NAME, "value", program, ProgramDescriptor)._copy()

    def __getitem__(self, devices: MeshCoordinateRange) -> ProgramDescriptor:
        if devices not in self._programs:
            raise BadValueError.here(f"the ttnn.{_NAME} has no program for {devices}")
        return self._programs[devices]

    def __contains__(self, devices: object) -> bool:
        return devices in self._programs

    def __iter__(self) -> Iterator[tuple[MeshCoordinateRange, ProgramDescriptor]]:
        return iter(self._programs.items())
