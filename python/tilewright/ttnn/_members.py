"""The members of a tensor that make it, move it or show it on the host.

They need the conversions, which need `Tensor`, so they are added to it afterwards.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from tilewright._errors import BadTypeError, BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn import _convert, _transfers
from tilewright.ttnn._checks import warn_of_form
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import MemoryConfig
from tilewright.ttnn._tensor import Tensor, Tile

_PROFILES = {"empty": 0, "short": 64, "full": sys.maxsize}  # The most elements shown whole.
_options: dict[str, Any] = {"profile": "short", "precision": 4, "sci_mode": None}


def set_printoptions(
    profile: str = "short", sci_mode: bool | None = None, precision: int | None = None
) -> None:
    """Whether a tensor's text has none of its elements, those at its edges, or all."""
    if str(profile).lower() not in _PROFILES:
        raise BadValueError.here(
            f"ttnn.set_printoptions: 'profile' must be empty, short or full, not {profile!r}"
        )
    digits = 4 if precision is None else int(precision)
    _options.update(profile=profile.lower(), precision=digits, sci_mode=sci_mode)


def _elements_text(tensor: Tensor) -> str:
    device = tensor._device
    if not tensor.is_allocated() or (device and not device._native.is_open):
        return "<buffer is not allocated>"
    if _options["profile"] == "empty" or (device and device._native.is_capturing):
        return "..."
    scientific = f"{{: .{_options['precision']}e}}".format
    return np.array2string(
        _convert.widened(_convert.read(tensor)),
        max_line_width=120,
        precision=_options["precision"],
        suppress_small=_options["sci_mode"] is False,
        formatter={"float_kind": scientific} if _options["sci_mode"] else None,
        floatmode="fixed",
        separator=", ",
        prefix="ttnn.Tensor(",
        threshold=_PROFILES[_options["profile"]],
        edgeitems=2,
    )


def _of_array(
    tensor: Any,
    data_type: DataType | None = None,
    device: Device | None = None,
    layout: Layout | None = None,
    mem_config: MemoryConfig | None = None,
    tile: Tile | None = None,
    cq_id: int | None = None,
    pad_value: float | None = None,
    mesh_mapper: Any = None,
) -> Tensor:
    array = _convert.elements_of("Tensor", tensor)
    if isinstance(tensor, np.ndarray) and array.dtype == np.float16:
        warn_of_form("ttnn.Tensor", "it takes no array of float16")
    return _convert.upload_by_default(
        "Tensor", array, data_type, layout, device, mem_config, mesh_mapper, pad_value, tile
    )


def _of_list(
    data: Sequence[float],
    shape: Sequence[int],
    data_type: DataType,
    layout: Layout,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    tile: Tile | None = None,
    pad_value: float | None = None,
) -> Tensor:
    array = np.reshape(data, tuple(shape))
    return _of_array(array, data_type, device, layout, memory_config, tile, None, pad_value)


class _Members(Tensor):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        """Of an array or a PyTorch tensor; of a flat list and a shape; or a tensor's alias."""
        if not arguments and not keywords.keys() & {"tensor", "data"}:
            raise BadTypeError.here("ttnn.Tensor needs an array, or a list and a shape")
        first = arguments[0] if arguments else None
        if isinstance(first, Tensor):
            made = first._view(first._native.alias())
        elif "data" in keywords or isinstance(first, list | tuple):
            made = _of_list(*arguments, **keywords)
        else:
            made = _of_array(*arguments, **keywords)
        vars(self).update(vars(made))
        self._relatives.add(self)

    def cpu(self, blocking: bool = True, cq_id: int | None = None) -> Tensor:
        return _transfers.from_device(self)

    def to(
        self,
        device: Device | Layout,
        mem_config: MemoryConfig | None = None,
        cq_id: int | None = None,
    ) -> Tensor:
        """Puts it on a device, or changes the layout of a tensor on the host."""
        if isinstance(device, Layout):
            return _transfers.converted_on_host(self, "Tensor.to", layout=device)
        return _transfers.to_device(self, device, mem_config)

    def to_numpy(self, mesh_composer: Any = None) -> Any:
        return _convert.to_numpy(self, mesh_composer=mesh_composer)

    def to_torch(self, mesh_composer: Any = None) -> Any:
        return _convert.to_torch(self, mesh_composer=mesh_composer)

    def to_list(self) -> Any:
        return _convert.widened(_convert.to_array("Tensor.to_list", self)).tolist()

    def __repr__(self) -> str:
        if self._storage and len(shards := self._shards()) > 1:
            places = zip(self._places() or (), shards, strict=True)
            return "\n".join(f"device {place}: {shard}" for place, shard in places)
        return (
            f"ttnn.Tensor({_elements_text(self)}, shape={self.shape}, "
            f"dtype=DataType::{self.dtype.name}, layout=Layout::{self.layout.name})"
        )


def install_members() -> None:
    for name, member in vars(_Members).items():
        if callable(member):
            setattr(Tensor, name, member)
