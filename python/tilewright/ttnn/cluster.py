"""`ttnn.cluster`: the kind of card that a simulated device stands for."""

import enum

from tilewright.ttnn.device import is_blackhole


class ClusterType(enum.Enum):
    INVALID = enum.auto()
    N150 = enum.auto()
    N300 = enum.auto()
    T3K = enum.auto()
    GALAXY = enum.auto()
    TG = enum.auto()
    P100 = enum.auto()
    P150 = enum.auto()
    P150_X2 = enum.auto()
    P150_X4 = enum.auto()
    P150_X8 = enum.auto()
    P300 = enum.auto()
    P300_X2 = enum.auto()
    BLACKHOLE_GALAXY = enum.auto()


def get_cluster_type() -> ClusterType:
    """Every simulated device is a card with one chip."""
    return ClusterType.P150 if is_blackhole() else ClusterType.N150
