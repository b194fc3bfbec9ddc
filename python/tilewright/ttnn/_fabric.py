"""The settings of the fabric, and the names of its chips.

As on a card, the settings are the process's. A mesh takes them when it is opened, and the functions
that ask about routes mean the mesh that was opened last.
"""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from tilewright import _launch, _runtime
from tilewright._errors import BadValueError
from tilewright._runtime import FabricConfig as FabricConfig
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._fields import Record, field, word
from tilewright.ttnn._runtime_settings import FabricReliabilityMode, FabricTensixConfig


class FabricUDMMode(enum.Enum):
    DISABLED = 0
    ENABLED = 1


class FabricManagerMode(enum.Enum):
    ENABLED = 0
    INIT_FABRIC = 1
    TERMINATE_FABRIC = 2
    DEFAULT = 3


class FabricRouterConfig(Record):
    max_packet_payload_size_bytes: int | None = field(word, init=False)


class MeshId(int):
    def __new__(cls, value: int) -> MeshId:
        return super().__new__(cls, word("ttnn.MeshId: 'value'", value))


@dataclass(frozen=True, order=True)
class FabricNodeId:
    """There is one mesh, number 0. Its chips are numbered row by row."""

    mesh_id: MeshId
    chip_id: int

    def __post_init__(self) -> None:
        require("FabricNodeId", "mesh_id", self.mesh_id, MeshId)
        word("ttnn.FabricNodeId: 'chip_id'", self.chip_id)


@dataclass
class _Settings:
    config: FabricConfig = FabricConfig.DISABLED
    links: int = 0
    packet_bytes: int = 0
    has_mux: bool = False
    opened: _runtime.Topology | None = None


_settings = _Settings()
_meant: ContextVar[_runtime.Topology | None] = ContextVar("fabric", default=None)


def set_fabric_config(
    config: FabricConfig,
    reliability_mode: FabricReliabilityMode | None = FabricReliabilityMode.STRICT_INIT,
    num_planes: int | None = None,
    fabric_tensix_config: FabricTensixConfig | None = FabricTensixConfig.DISABLED,
    fabric_udm_mode: FabricUDMMode | None = FabricUDMMode.DISABLED,
    fabric_manager_mode: FabricManagerMode | None = FabricManagerMode.DEFAULT,
    router_config: FabricRouterConfig | None = None,
) -> None:
    """For the meshes that are opened afterwards. Simulated links always work, in every mode."""
    name = "set_fabric_config"
    require(name, "config", config, FabricConfig)
    optional(name, "reliability_mode", reliability_mode, FabricReliabilityMode)
    optional(name, "fabric_tensix_config", fabric_tensix_config, FabricTensixConfig)
    optional(name, "fabric_manager_mode", fabric_manager_mode, FabricManagerMode)
    if optional(name, "fabric_udm_mode", fabric_udm_mode, FabricUDMMode) is FabricUDMMode.ENABLED:
        raise BadValueError.here("Tilewright does not implement FabricUDMMode.ENABLED")
    if config is FabricConfig.CUSTOM:
        raise BadValueError.here("Tilewright does not implement FabricConfig.CUSTOM")
    routers = optional(name, "router_config", router_config, FabricRouterConfig)
    size = routers.max_packet_payload_size_bytes if routers else None
    if 0 in (size, num_planes):
        raise BadValueError.here(f"ttnn.{name}: a packet's size and 'num_planes' cannot be 0")
    links = word(f"ttnn.{name}: 'num_planes'", num_planes or 0)
    if config is not FabricConfig.DISABLED:  # A size that the chip cannot have is refused here.
        _runtime.Fabric(_launch.default_chip(), _runtime.Topology(1, 1, config, size or 0))
    _settings.config, _settings.links, _settings.packet_bytes = config, links, size or 0
    _settings.has_mux = fabric_tensix_config is FabricTensixConfig.MUX
    _settings.opened = None


def get_fabric_config() -> FabricConfig:
    meant = _meant.get()
    return _settings.config if meant is None else meant.config


def topology_for(rows: int, columns: int) -> _runtime.Topology:
    """For a mesh that is being opened."""
    _settings.opened = _runtime.Topology(
        rows, columns, _settings.config, _settings.packet_bytes, _settings.links
    )
    return _settings.opened


def note_reshaped(topology: _runtime.Topology) -> None:
    _settings.opened = topology


@contextlib.contextmanager
def meaning(topology: _runtime.Topology) -> Iterator[None]:
    """Within it, questions about the fabric mean this one, whichever mesh was opened last."""
    token = _meant.set(topology)
    try:
        yield
    finally:
        _meant.reset(token)


def open_fabric(function: str) -> _runtime.Fabric:
    topology = _meant.get() or _settings.opened
    if topology is None or topology.config is FabricConfig.DISABLED:
        raise BadValueError.here(
            f"ttnn.{function}: no mesh with a fabric is open",
            "call ttnn.set_fabric_config(), and then ttnn.open_mesh_device()",
        )
    return _runtime.Fabric(_launch.default_chip(), topology)


def require_no_mux() -> None:
    if _settings.has_mux:
        raise BadValueError.here("Tilewright does not implement FabricTensixConfig.MUX")
