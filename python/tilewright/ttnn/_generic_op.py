"""Launches hand-written kernels: checks the descriptors against the chip, and makes a program."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tilewright import _launch, _program, _runtime
from tilewright._checks import report
from tilewright._errors import BadValueError, user_location
from tilewright.ttnn import _kernel_sources
from tilewright.ttnn._checks import require
from tilewright.ttnn._configs import (
    NOC_MODE,
    ComputeConfigDescriptor,
    DataMovementConfigDescriptor,
    DataMovementProcessor,
    ReaderConfigDescriptor,
    UnpackToDestMode,
)
from tilewright.ttnn._cores import CoreRangeSet
from tilewright.ttnn._descriptors import (
    CBDescriptor,
    CBFormatDescriptor,
    KernelDescriptor,
    ProgramDescriptor,
    SemaphoreDescriptor,
    TileDescriptor,
)
from tilewright.ttnn._device import CoreCoord, Device
from tilewright.ttnn._fields import list_of, one_of
from tilewright.ttnn._mesh_descriptor import MeshProgramDescriptor
from tilewright.ttnn._mesh_shape import MeshCoordinateRange
from tilewright.ttnn._tensor import Tensor

_Placed = KernelDescriptor | CBDescriptor | SemaphoreDescriptor
_MOST_PAGES = 65535


def generic_op(
    io_tensors: Sequence[Tensor],
    program_descriptor: ProgramDescriptor | MeshProgramDescriptor | None = None,
    *,
    mesh_program_descriptor: MeshProgramDescriptor | None = None,
) -> Tensor:
    """Runs the program and returns the last tensor. Kernels get only the arguments given.

    The chips of a mesh run together. One that a `MeshProgramDescriptor` leaves out is idle.
    """
    tensors: list[Tensor] = list_of(one_of(Tensor))("ttnn.generic_op: io_tensors", io_tensors)
    given = mesh_program_descriptor or program_descriptor
    if not isinstance(given, MeshProgramDescriptor):
        given = require("generic_op", "program_descriptor", given, ProgramDescriptor)
    if len(tensors) < 2:
        raise BadValueError.here(
            "ttnn.generic_op: 'io_tensors' must hold at least an input and an output",
            "a tensor may be listed twice",
        )
    device = _device_of(tensors)
    shares = _shares(device, given)
    operands = _operands(device, tensors, [described for _, described in shares])
    programs: list[_runtime.Program | None] = [None] * device.get_num_devices()
    for chips, described in shares:
        program = _Builder(device, operands, described).build()
        for chip in chips:
            programs[chip] = program
    if not any(described.kernels for _, described in shares):
        report("card", "ttnn.generic_op: on a card, ttnn refuses a program with no kernels")
    _launch.launch(device._native, programs, [each._native for _, each in operands])
    return tensors[-1]


def _shares(
    device: Device, given: ProgramDescriptor | MeshProgramDescriptor
) -> list[tuple[Sequence[int], ProgramDescriptor]]:
    """A copy of each descriptor, with the indices of its chips."""
    if isinstance(given, ProgramDescriptor):
        return [(range(device.get_num_devices()), given._copy())]
    shares: list[tuple[Sequence[int], ProgramDescriptor]] = []
    owners: dict[int, MeshCoordinateRange] = {}
    for devices, described in given:
        chips = [device._index_of("generic_op", place) for place in devices]
        for chip, place in zip(chips, devices, strict=True):
            if owners.setdefault(chip, devices) is not devices:
                raise BadValueError.here(
                    f"ttnn.generic_op: the device at {list(place)} has two programs, that of "
                    f"{owners[chip]} and that of {devices}"
                )
        shares.append((chips, described._copy()))
    return shares


def _operands(
    device: Device, tensors: list[Tensor], programs: list[ProgramDescriptor]
) -> list[tuple[str, Tensor]]:
    """With their names: the listed tensors, and those on which circular buffers lie."""
    operands = [(f"io_tensors[{index}]", tensor) for index, tensor in enumerate(tensors)]
    for cb in (cb for program in programs for cb in program.cbs if cb.format_descriptors):
        tensor = cb._tensor
        if tensor is None or tensor.device() is not device:
            continue
        if all(tensor is not each for _, each in operands):
            operands.append((f"the tensor of c_{cb.format_descriptors[0].buffer_index}", tensor))
    return operands


def _device_of(tensors: list[Tensor]) -> Device:
    device = tensors[0].device()
    for index, tensor in enumerate(tensors):
        if tensor.device() is None or tensor.device() is not device:
            place = "another device than io_tensors[0]" if tensor.device() else "the host"
            raise BadValueError.here(f"ttnn.generic_op: io_tensors[{index}] is on {place}")
    assert device is not None
    return device


def _rectangles(cores: CoreRangeSet) -> list[tuple[int, int, int, int]]:
    return [(*each.start, *each.end) for each in cores.ranges()]


class _Builder:
    def __init__(
        self, device: Device, operands: list[tuple[str, Tensor]], program: ProgramDescriptor
    ) -> None:
        self.device = device
        self.tensors = [tensor for _, tensor in operands]
        self._tensor_names = [name for name, _ in operands]
        self._chip = device._native.chip
        self._grid = (1, 1)
        self._owners: dict[tuple[str, CoreCoord], _Placed] = {}
        self._names: set[str] = set()
        self._buffers: list[_program.CircularBuffer] = []
        # An empty set is usual: it is the second group of an even split of work.
        self._kernels = [each for each in program.kernels if self._place(each)]
        self._cbs = [each for each in program.cbs if self._place(each)]
        self._semaphores = [each for each in program.semaphores if self._place(each)]

    def build(self) -> _runtime.Program:
        kernels = [self._kernel(each) for each in self._kernels]
        for cb in self._cbs:
            self._add_buffers(cb)
        semaphores = [self._semaphore(each) for each in self._semaphores]
        return _program.assemble(
            user_location(), self._grid, kernels, self._buffers, semaphores, self._tensor_names
        )

    def _place(self, descriptor: _Placed) -> bool:
        """Grows the grid to hold its cores, and says whether it has any."""
        descriptor._require("core_ranges")
        if descriptor.core_ranges.empty():
            return False
        x, y = descriptor.core_ranges.bounding_box().end
        width, height = self._chip.grid
        if x >= width or y >= height:
            raise descriptor._error(
                f"'core_ranges' reaches to ({x}, {y}), but {self._chip.name} has "
                f"{width} x {height} cores",
                "core ranges are in logical coordinates, and include their end",
            )
        self._grid = (max(self._grid[0], x + 1), max(self._grid[1], y + 1))
        return True

    def _claim(self, what: str, descriptor: _Placed) -> None:
        for core in descriptor.core_ranges.cores(row_wise=True):
            if earlier := self._owners.get((what, core)):
                raise BadValueError.at(
                    descriptor._location,
                    f"ttnn.{type(descriptor).__name__}: {what} of core {tuple(core)} is taken",
                    notes=[(earlier._location, "by this descriptor")],
                )
            self._owners[what, core] = descriptor

    def _kernel(self, described: KernelDescriptor) -> _program.Kernel:
        described._require("kernel_source", "config")
        config = described.config
        on_ncrisc = isinstance(config, ReaderConfigDescriptor) or (
            isinstance(config, DataMovementConfigDescriptor)
            and config.processor == DataMovementProcessor.RISCV_1
        )
        if isinstance(config, ComputeConfigDescriptor):
            role, processor = "compute", "the compute processor"
        else:
            role, processor = ("reader", "RISCV_1") if on_ncrisc else ("writer", "RISCV_0")
        self._claim(processor, described)

        source = _kernel_sources.load(described)
        name = self._unique(source.name or role)
        kernel = _program.Kernel(name, source.path, source.text, _rectangles(described.core_ranges))
        kernel.include_paths = source.include_paths
        kernel.defines = dict(described.defines)
        kernel.compile_time_args = described.compile_time_args
        kernel.named_compile_time_args = dict(described.named_compile_time_args)
        kernel.common_runtime_args = described.common_runtime_args
        by_core = dict(described.runtime_args)
        strays = (core for core in by_core if not described.core_ranges.contains(core))
        if stray := next((core for core in strays if by_core[core]), None):
            report(
                "card",
                f"'runtime_args' has arguments for core {tuple(stray)}, where the kernel does not "
                "run, and on a card that crashes ttnn",
                location=described._location,
            )
        width, height = self._grid
        kernel.runtime_args = [
            by_core.get(CoreCoord(x, y), []) for y in range(height) for x in range(width)
        ]
        if isinstance(config, ComputeConfigDescriptor):
            if 0 < len(config.unpack_to_dest_mode) < self._chip.circular_buffers:
                report(
                    "card",
                    f"'unpack_to_dest_mode' has {len(config.unpack_to_dest_mode)} entries, and "
                    f"ttnn wants one for each of the {self._chip.circular_buffers} buffers of "
                    f"{self._chip.name}",
                    "fill it up with ttnn.UnpackToDestMode.Default",
                    config._location,
                )
            kernel.compute(
                phases=config.math_fidelity._phases,
                fp32_dst=config.fp32_dest_acc_en,
                full_sync=config.dst_full_sync_en,
                approximate=config.math_approx_mode,
                precise_pack=config.bfp8_pack_precise,
            )
        elif isinstance(config, DataMovementConfigDescriptor):
            kernel.move_data(
                on_ncrisc, config.noc.value, config.noc_mode == NOC_MODE.DM_DYNAMIC_NOC
            )
        else:
            kernel.move_data(on_ncrisc, noc=0 if on_ncrisc else 1, shares_noc=False)
        return kernel

    def _unique(self, stem: str) -> str:
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        name = next(each for each in itertools.chain([stem], numbered) if each not in self._names)
        self._names.add(name)
        return name

    def _add_buffers(self, cb: CBDescriptor) -> None:
        cb._require("total_size")
        if not cb.format_descriptors:
            raise cb._error("'format_descriptors' is empty")
        if cb.address_offset and cb._tensor is None:
            raise cb._error("'address_offset' needs a buffer that lies on a tensor")
        first = len(self._buffers)
        for page in cb.format_descriptors:
            self._check_format(page, cb)
            self._claim(f"buffer_index {page.buffer_index}", cb)
            tile = page.tile or TileDescriptor()
            buffer = _program.CircularBuffer(
                page.buffer_index,
                cb._location,
                page.data_format,
                page.page_size,
                cb.total_size // page.page_size,
                _rectangles(cb.core_ranges),
                (tile.height, tile.width),
            )
            buffer.unpack_to_dst = self._unpacks_to_dst(page, cb)
            if cb._tensor is not None:
                buffer.place_on(self._index_of(cb._tensor, cb), cb.address_offset)
            if len(self._buffers) != first:
                buffer.alias_of = first
            self._buffers.append(buffer)

    def _check_format(self, page: CBFormatDescriptor, cb: CBDescriptor) -> None:
        page._require("buffer_index", "data_format", "page_size")
        if page.buffer_index >= self._chip.circular_buffers:
            raise page._error(
                f"'buffer_index' is {page.buffer_index}, but {self._chip.name} has "
                f"{self._chip.circular_buffers} circular buffers"
            )
        if page.page_size == 0:
            raise page._error("'page_size' is 0")
        if cb.total_size == 0 or cb.total_size % page.page_size:
            raise cb._error(
                f"'total_size' is {cb.total_size} bytes, which is not one or more whole pages of "
                f"{page.page_size}"
            )
        if (pages := cb.total_size // page.page_size) > _MOST_PAGES:
            report(
                "card",
                f"the buffer has {pages} pages, and ttnn refuses more than {_MOST_PAGES}",
                location=cb._location,
            )
        if page.tile and not _runtime.is_tile((page.tile.height, page.tile.width)):
            raise page._error(f"there is no tile of {page.tile.height} x {page.tile.width}")
        if page.tile and page.tile.transpose:
            raise page._error("Tilewright lacks transposed tiles, which 'tile' asks for")

    def _unpacks_to_dst(self, page: CBFormatDescriptor, cb: CBDescriptor) -> bool:
        if page.data_format != _runtime.DataType.FLOAT32:
            return False
        choices = {
            UnpackToDestMode.UnpackToDestFp32
            in kernel.config.unpack_to_dest_mode[page.buffer_index : page.buffer_index + 1]
            for kernel in self._kernels
            if isinstance(kernel.config, ComputeConfigDescriptor)
            and kernel.core_ranges._intersects(cb.core_ranges)
        }
        if len(choices) > 1:
            raise cb._error(
                f"its compute kernels differ in unpack_to_dest_mode[{page.buffer_index}]",
                "give each kernel's cores a CBDescriptor of their own",
            )
        return True in choices

    def _index_of(self, tensor: Tensor, cb: CBDescriptor) -> int:
        if tensor.device() is not self.device:
            raise cb._error("its tensor is on another device than io_tensors")
        return [each is tensor for each in self.tensors].index(True)

    def _semaphore(self, described: SemaphoreDescriptor) -> _program.Semaphore:
        described._require("id", "initial_value")
        if described.id >= _program.SEMAPHORES_PER_CORE:
            raise described._error(
                f"'id' is {described.id}, but a core has {_program.SEMAPHORES_PER_CORE} semaphores"
            )
        self._claim(f"id {described.id}", described)
        return _program.Semaphore(
            described.id, described.initial_value, _rectangles(described.core_ranges)
        )
