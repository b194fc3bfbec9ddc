"""What the launcher's flags change for the whole process. None leaves the default."""

from dataclasses import dataclass


@dataclass
class Overrides:
    grid: tuple[int, int] | None = None  # What grid="full" means, in the order of ttl.node().
    max_l1: int | None = None  # Bytes of L1 that a node's buffers may take.
    max_dfbs: int | None = None  # Declaring more buffers than this draws a warning.
    num_devices: int | None = None
    promotes_to_float32: bool = False  # The default type of zeros, empty and rand.
    check_values: bool = False
    checks: str = ""  # Severities, as TILEWRIGHT_CHECKS has them.
    strict: bool = False
    cross_check: bool = False


overrides = Overrides()
