"""Settings of a card's runtime, which programs pass when they open a device. None has an effect."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class DispatchCoreType(enum.Enum):
    WORKER = 0
    ETH = 1


class DispatchCoreAxis(enum.Enum):
    ROW = 0
    COL = 1


class FabricReliabilityMode(enum.Enum):
    STRICT_INIT = 0
    RELAXED_INIT = 1
    DYNAMIC_RECONFIG = 2


class FabricTensixConfig(enum.Enum):
    DISABLED = 0
    MUX = 1


@dataclass(frozen=True)
class DispatchCoreConfig:
    """Which cores a card gives up to take commands from the host."""

    type: DispatchCoreType | None = None
    axis: DispatchCoreAxis | None = None
    fabric_tensix_config: FabricTensixConfig | None = None
