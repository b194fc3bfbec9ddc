"""The profilers. The views themselves are C++; this package decides when and where they go."""

from tilewright._profile.operations import calling, profile
from tilewright._profile.switches import after_launch, last_run, show, timeline, wants_events

__all__ = [
    "after_launch",
    "calling",
    "last_run",
    "profile",
    "show",
    "timeline",
    "wants_events",
]
