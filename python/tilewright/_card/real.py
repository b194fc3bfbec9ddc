"""Tensors of Tenstorrent's ttnn. The compiler sees a proxy; the launch goes to their device."""

from __future__ import annotations

import enum
import functools
import hashlib
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from tilewright import _runtime
from tilewright import ttnn as ours
from tilewright._card import export, launcher, mesh_launcher
from tilewright._card.worker import CHIPS
from tilewright._errors import BadValueError

_Member = TypeVar("_Member", bound=enum.Enum)


class CardTensor(ours.Tensor):
    """Has the shape, type and placement of `real`, and no data."""

    def __init__(self, name: str, real: Any) -> None:
        if real.device() is None:
            raise BadValueError.here(f"the argument '{name}' is not on a device")
        self.real = real
        self._storage = self._device = None
        self.shape = ours.Shape(real.shape)
        self.padded_shape = ours.Shape(real.padded_shape)
        self.dtype = _translate(name, real.dtype, ours.DataType)
        self.layout = _translate(name, real.layout, ours.Layout)
        self._memory_config = _memory_config(name, real.memory_config())
        if self.layout == ours.TILE_LAYOUT:
            self.tile = ours.Tile(real.tile.tile_shape, real.tile.transpose_of_faces)


def adopt(name: str, value: Any) -> Any:
    """A `CardTensor` for a tensor of the real ttnn; anything else as it is."""
    real = getattr(sys.modules.get("ttnn"), "Tensor", ours.Tensor)
    return CardTensor(name, value) if real is not ours.Tensor and isinstance(value, real) else value


@functools.cache
def _equate(own: type[enum.Enum], real: type) -> None:
    """An operation's body may compare `tensor.dtype` with the real `ttnn.bfloat16`."""

    def equal(member: enum.Enum, other: Any) -> bool:
        return member is other or (isinstance(other, real) and member.name == other.name)  # type: ignore[attr-defined]

    own.__eq__ = equal  # type: ignore[method-assign, assignment]


def _translate(name: str, member: Any, own: type[_Member]) -> _Member:
    if member.name not in own.__members__:
        raise BadValueError.here(f"'{name}' has {member}, which is not supported")
    _equate(own, member.__class__)
    return own[member.name]


def _memory_config(name: str, real: Any) -> ours.MemoryConfig:
    layout = _translate(name, real.memory_layout, ours.TensorMemoryLayout)
    if layout.name == "ND_SHARDED":  # A program finds its pages as it does interleaved ones.
        layout = ours.TensorMemoryLayout.INTERLEAVED
    shards = None
    if (spec := real.shard_spec) is not None:
        ranges = [
            ours.CoreRange(*(ours.CoreCoord(end.x, end.y) for end in (each.start, each.end)))
            for each in spec.grid.ranges()
        ]
        orientation = _translate(name, spec.orientation, ours.ShardOrientation)
        shards = ours.ShardSpec(ours.CoreRangeSet(ranges), tuple(spec.shape), orientation)
    return ours.MemoryConfig(layout, _translate(name, real.buffer_type, ours.BufferType), shards)


@functools.cache
def _kernel_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="tilewright-")


class Card:
    """The device of some `CardTensor`s."""

    def __init__(self, tensors: export.NamedTensors) -> None:
        for name, tensor in tensors:
            if not isinstance(tensor, CardTensor):
                raise BadValueError.here(
                    f"'{name}' is a tensor of the simulator, and other arguments are on a card"
                )
        self._device = tensors[0][1].real.device()
        arch = self._device.arch().name
        if arch not in CHIPS:
            raise BadValueError.here(f"the chip {arch} is not supported")
        self.chip = _runtime.chip_named(CHIPS[arch])
        self.shape = tuple(self._device.shape) if self._device.get_num_devices() > 1 else ()
        size = self._device.compute_with_storage_grid_size()
        self.grid = min(size.x, self.chip.grid[0]), min(size.y, self.chip.grid[1])

    def run(
        self,
        program: _runtime.Program,
        tensors: export.NamedTensors,
        cache_hit: bool,
        reserved: export.ReservedLinks = (),
    ) -> None:
        # ttnn's cache knows a kernel by its path, so the path must change with the text.
        digest = hashlib.sha256(repr(program.sources).encode()).hexdigest()[:16]
        files = export.write_kernels(Path(_kernel_folder().name, digest), program)
        description = export.describe_program(program, tensors, reserved)
        paths = [str(files[kernel["name"]]) for kernel in description["kernels"]]
        real = [tensor.real for _, tensor in tensors]
        launch = mesh_launcher.launch_on_mesh if program.spans_mesh else launcher.launch
        launch(sys.modules["ttnn"], description, paths, real, self._device)
