"""Which processor runs a kernel, and how it is set up."""

from __future__ import annotations

import enum
from typing import Any

from tilewright import _runtime
from tilewright.ttnn._fields import Record, field, list_of, one_of


class DataMovementProcessor(enum.Enum):
    RISCV_0 = 0  # BRISC
    RISCV_1 = 1  # NCRISC


class NOC(enum.Enum):
    RISCV_0_default = 0
    RISCV_1_default = 1
    NOC_0 = RISCV_0_default
    NOC_1 = RISCV_1_default


class NOC_MODE(enum.Enum):
    DM_DEDICATED_NOC = 0
    DM_DYNAMIC_NOC = 1


class MathFidelity(enum.Enum):
    LoFi = 0
    HiFi2 = 2
    HiFi3 = 3
    HiFi4 = 4
    Invalid = 255

    @property
    def _phases(self) -> int:
        """A fidelity that was left out counts as the highest."""
        return int(min(max(self.value, 1), 4))


class ThrottleLevel(enum.Enum):
    """It slows a card's matrix unit to save power, and has no effect here."""

    NO_THROTTLE = 0
    LEVEL_1 = 1
    LEVEL_2 = 2
    LEVEL_3 = 3
    LEVEL_4 = 4
    LEVEL_5 = 5


class UnpackToDestMode(enum.Enum):
    UnpackToDestFp32 = 0
    Default = 1


class ReaderConfigDescriptor(Record):
    """NCRISC, with NoC 0."""


class WriterConfigDescriptor(Record):
    """BRISC, with NoC 1."""


class DataMovementConfigDescriptor(Record):
    processor: DataMovementProcessor = field(
        one_of(DataMovementProcessor), DataMovementProcessor.RISCV_0
    )
    noc: NOC = field(one_of(NOC), NOC.RISCV_0_default)
    noc_mode: NOC_MODE = field(one_of(NOC_MODE), NOC_MODE.DM_DEDICATED_NOC)


class ComputeConfigDescriptor(Record):
    """`unpack_to_dest_mode` is empty, or has an entry for each index of a circular buffer."""

    math_fidelity: MathFidelity = field(one_of(MathFidelity), MathFidelity.HiFi4)
    math_approx_mode: bool = field(one_of(bool), False)
    fp32_dest_acc_en: bool = field(one_of(bool), False)
    dst_full_sync_en: bool = field(one_of(bool), False)
    bfp8_pack_precise: bool = field(one_of(bool), False)
    unpack_to_dest_mode: list[UnpackToDestMode] = field(
        list_of(one_of(UnpackToDestMode)), (), init=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.unpack_to_dest_mode = []


class ComputeKernelConfig(Record):
    """An operation's `compute_kernel_config`. It replaces all of the operation's own defaults."""

    math_fidelity: MathFidelity = field(one_of(MathFidelity), MathFidelity.Invalid)
    math_approx_mode: bool = field(one_of(bool), True)
    fp32_dest_acc_en: bool = field(one_of(bool), False)
    packer_l1_acc: bool = field(one_of(bool), False)
    dst_full_sync_en: bool = field(one_of(bool), False)
    throttle_level: ThrottleLevel = field(one_of(ThrottleLevel), ThrottleLevel.NO_THROTTLE)

    def _native(self) -> _runtime.ComputeKernelConfig:
        return _runtime.ComputeKernelConfig(
            self.math_fidelity._phases,
            self.math_approx_mode,
            self.fp32_dest_acc_en,
            self.packer_l1_acc,
            self.dst_full_sync_en,
        )


def init_device_compute_kernel_config(
    arch: object,
    device_kernel_config: ComputeKernelConfig | None = None,
    *,
    math_fidelity: MathFidelity = MathFidelity.LoFi,
    **settings: Any,
) -> ComputeKernelConfig:
    """A copy of `device_kernel_config` if there is one. Both chips take the same settings."""
    if device_kernel_config is None:
        return ComputeKernelConfig(math_fidelity, **settings)
    copy: ComputeKernelConfig = one_of(ComputeKernelConfig)(
        "device_kernel_config", device_kernel_config
    )
    return copy


Config = (
    ReaderConfigDescriptor
    | WriterConfigDescriptor
    | DataMovementConfigDescriptor
    | ComputeConfigDescriptor
)
