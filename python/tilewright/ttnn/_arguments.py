"""Brings a call's arguments to the few types that C++ knows, and its results back."""

from __future__ import annotations

import enum
import numbers
from typing import Any

import numpy as np

from tilewright import _runtime
from tilewright.ttnn._activations import UnaryWithParam
from tilewright.ttnn._configs import ComputeKernelConfig
from tilewright.ttnn._cores import CoreGrid, CoreRangeSet
from tilewright.ttnn._device import Device
from tilewright.ttnn._global_semaphores import GlobalSemaphore
from tilewright.ttnn._memory import MemoryConfig, config_of
from tilewright.ttnn._reflected import Config, instance_of
from tilewright.ttnn._tensor import Tensor
from tilewright.ttnn._torch_types import datatype_of, is_torch_dtype

_DEEPEST_LIST = 4
_CHOOSE_LAYOUT = ("ttnn.untilize", "ttnn.untilize_with_unpadding")


class Arguments:
    """Remembers what C++ does not keep: the Python object of the device."""

    def __init__(self, operation: str) -> None:
        self._device: Device | None = None
        self.tensors: list[Tensor] = []
        self.names_layout = operation in _CHOOSE_LAYOUT

    def lower(self, name: str, value: Any, depth: int = 0) -> object:
        if isinstance(value, Tensor):
            self._device = self._device or value._device
            self.tensors.append(value)
            return value._native
        if isinstance(value, _runtime.Layout):
            self.names_layout = True
        if isinstance(value, Device):
            self._device = value
            return value._native
        if isinstance(value, GlobalSemaphore):
            return _runtime.GlobalSemaphore(value._words._native)
        if isinstance(value, MemoryConfig):
            return value._native()
        if isinstance(value, ComputeKernelConfig):
            return value._native()
        if isinstance(value, UnaryWithParam):
            value = [value.op_type, *value.params]
        if isinstance(value, CoreGrid):
            return [value.x, value.y]
        if isinstance(value, CoreRangeSet):
            return [list(core) for core in value.cores(row_wise=True)]
        if isinstance(value, Config):
            members = [self.lower(name, member) for member in value._members()]
            return _runtime.Instance(value._info.names[0], members)
        if isinstance(value, list | tuple | range) and depth < _DEEPEST_LIST:
            return [self.lower(name, item, depth + 1) for item in value]
        return _plain(value)

    def wrap(self, result: Any) -> Any:
        if isinstance(result, list):
            return [self.wrap(item) for item in result]
        if isinstance(result, _runtime.Instance):
            return instance_of(result.type, self.wrap(result.members))
        if isinstance(result, _runtime.MemoryConfig):
            return config_of(result)._copy()
        if not isinstance(result, _runtime.Tensor):
            return result
        device = self._device._relative(result.device) if self._device and result.device else None
        tensor = Tensor._of(result, device, config_of(result.memory))
        if device is None:
            tensor._meant_for = next((x._meant_for for x in self.tensors if x._meant_for), None)
        source = next((each for each in self.tensors if result.shares_storage(each._native)), None)
        if source is not None:
            tensor._relate_to(source)
        left_out = not self.tensors or any(each._layout_left_out for each in self.tensors)
        tensor._layout_left_out = left_out and not self.names_layout
        return tensor


def _plain(value: Any) -> object:
    if value is None or isinstance(value, _runtime.DataType | _runtime.Layout):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, numbers.Integral):
        fits = -(2**63) <= int(value) < 2**63
        return int(value) if fits else _runtime.Opaque("an int of more than 64 bits")
    if isinstance(value, numbers.Real):
        return float(value)
    if is_torch_dtype(value):
        return datatype_of(value)
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    prefix = {"builtins": "", "tilewright": "ttnn."}.get(package, f"{package}.")
    return _runtime.Opaque(f"a {prefix}{kind.__name__}")
