"""Sub-devices: groups of cores whose programs a card runs at the same time.

Here a launch has ended when it returns, so they are checked and change nothing.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from tilewright._errors import BadValueError
from tilewright.ttnn._cores import CoreRangeSet
from tilewright.ttnn._fields import list_of, one_of


class SubDevice:
    def __init__(self, cores: Sequence[CoreRangeSet]) -> None:
        """The first set is its workers."""
        self._cores: list[CoreRangeSet] = list_of(one_of(CoreRangeSet))("ttnn.SubDevice", cores)


@dataclass(frozen=True)
class SubDeviceId:
    id: int


@dataclass(frozen=True, eq=False)
class SubDeviceManagerId:
    _count: int


class SubDeviceManagers:
    """The members of a device that concern them."""

    _managers: frozenset[SubDeviceManagerId] = frozenset()
    _loaded: SubDeviceManagerId | None = None

    def create_sub_device_manager(
        self, sub_devices: Sequence[SubDevice], local_l1_size: int
    ) -> SubDeviceManagerId:
        name = "ttnn.MeshDevice.create_sub_device_manager"
        groups: list[SubDevice] = list_of(one_of(SubDevice))(f"{name}: sub_devices", sub_devices)
        if local_l1_size:
            raise BadValueError.here(f"{name}: Tilewright lacks a 'local_l1_size' other than 0")
        workers = [cores for group in groups for cores in group._cores[:1]]
        if any(one._intersects(other) for one, other in itertools.combinations(workers, 2)):
            raise BadValueError.here(f"{name}: two sub-devices have a core in common")
        manager = SubDeviceManagerId(len(groups))
        self._managers |= {manager}
        return manager

    def _known(self, manager: SubDeviceManagerId) -> SubDeviceManagerId:
        if manager not in self._managers:
            raise BadValueError.here("the device has no such manager of sub-devices")
        return manager

    def load_sub_device_manager(self, sub_device_manager_id: SubDeviceManagerId) -> None:
        self._loaded = self._known(sub_device_manager_id)

    def clear_loaded_sub_device_manager(self) -> None:
        self._loaded = None

    def remove_sub_device_manager(self, sub_device_manager_id: SubDeviceManagerId) -> None:
        if self._known(sub_device_manager_id) is self._loaded:
            raise BadValueError.here(
                "a manager of sub-devices cannot be removed while it is loaded",
                "call clear_loaded_sub_device_manager() first",
            )
        self._managers -= {sub_device_manager_id}

    def set_sub_device_stall_group(self, sub_device_ids: Sequence[SubDeviceId]) -> None:
        name = "ttnn.MeshDevice.set_sub_device_stall_group"
        count = self._loaded._count if self._loaded else 1
        for each in list_of(one_of(SubDeviceId))(f"{name}: sub_device_ids", sub_device_ids):
            if each.id not in range(count):
                raise BadValueError.here(f"{name}: {each.id} is none of {count} sub-devices")

    def reset_sub_device_stall_group(self) -> None:
        """The host waits for all again."""
