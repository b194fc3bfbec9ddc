"""Where an operation is launched: on the simulator, or on the card that holds its tensors."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from typing import Any

from tilewright import _launch, _runtime
from tilewright._card import export
from tilewright._card.export import NamedTensors, ReservedLinks
from tilewright._card.real import Card, CardTensor
from tilewright._errors import BadValueError
from tilewright.ttnn import Device, Tensor
from tilewright.ttnn._device import implicit_device
from ttl import _meshes
from ttl._frontend.kernels import Kernel, KernelKind

_emitted: tuple[str, _runtime.Program] | None = None


class Simulator:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.chip = device._native.chip
        self.grid = self.chip.grid
        self.shape = tuple(device.shape) if device.get_num_devices() > 1 else ()

    def run(
        self,
        program: _runtime.Program,
        tensors: NamedTensors,
        cache_hit: bool,
        reserved: ReservedLinks = (),
    ) -> None:
        """Launches. Host tensors are copied to the device first, and back afterwards."""
        for index, (name, tensor) in enumerate(tensors):
            if tensor._native.chips != self._device.get_num_devices() and program.may_write(index):
                raise BadValueError.here(
                    f"'{name}' is written, so it must have a shard for each device of "
                    f"{self._device}",
                    "put it there with ttnn.to_device",
                )
        placed = {id(tensor): tensor._on(self._device) for _, tensor in tensors}
        storages = [placed[id(tensor)]._native for _, tensor in tensors]
        if program.spans_mesh:
            _meshes.launch(self._device, program, storages, cache_hit, reserved)
        else:
            _launch.launch(self._device._native, program, storages, cache_hit)
        for (_, tensor), storage in zip(tensors, storages, strict=True):
            if tensor.device() is None and tensor._native.chips == storage.chips:
                tensor._native.copy_from(storage)


def as_given(tensor: Tensor) -> Any:
    """The tensor that the user passed."""
    return tensor.real if isinstance(tensor, CardTensor) else tensor


def target_of(operation: str, tensors: NamedTensors) -> Simulator | Card:
    placed = [(name, device) for name, tensor in tensors if (device := as_given(tensor).device())]
    for name, device in placed:
        if device is not placed[0][1]:
            raise BadValueError.here(
                f"the arguments '{placed[0][0]}' and '{name}' of '{operation}' "
                "are on different devices"
            )
    if any(isinstance(tensor, CardTensor) for _, tensor in tensors):
        return Card(tensors)
    if placed:
        return Simulator(placed[0][1])
    return Simulator(implicit_device(max((each._native.chips for _, each in tensors), default=1)))


def emit_runner(
    program: _runtime.Program,
    tensors: NamedTensors,
    bare: _runtime.Program,
    roles: Mapping[Hashable, str],
    reserved: ReservedLinks,
) -> None:
    """For TTLANG_EMIT_RUNNER. Calling an operation again does not write its launcher again.

    `bare` is the program without the resources of this launch.
    """
    global _emitted
    setting = os.environ.get("TTLANG_EMIT_RUNNER", "")
    if setting not in ("", "0") and _emitted != (setting, program):
        for selector, role in roles.items():
            if isinstance(selector, Kernel):
                selector._roles[program.export()["name"]] = role
        kinds = {x.name: role for x, role in roles.items() if isinstance(x, KernelKind)}
        export.emit_runner(
            setting, program, tensors, export.without_resources(bare, kinds), reserved
        )
        _emitted = setting, program
