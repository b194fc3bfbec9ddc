"""Mappers and composers, applied to tensors that exist, or by default."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator

from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._convert import from_array, to_array
from tilewright.ttnn._device import Device
from tilewright.ttnn._mappers import MeshToTensor, TensorToMesh
from tilewright.ttnn._tensor import Tensor


def _remade(
    function: str,
    tensor: Tensor,
    composer: MeshToTensor | None,
    mapper: TensorToMesh | None,
    device: Device | None,
) -> Tensor:
    array = to_array(function, tensor, composer)
    result = from_array(function, array, tensor.dtype, tensor.layout, device, None, mapper)
    result._layout_left_out = tensor._layout_left_out
    return result


def distribute_tensor(
    tensor: Tensor, mapper: TensorToMesh, mesh_device: Device | None = None
) -> Tensor:
    """Cuts a tensor into shards, which stay on the host unless there is a `mesh_device`."""
    name = "distribute_tensor"
    device = optional(name, "mesh_device", mesh_device, Device)
    return _remade(name, tensor, None, require(name, "mapper", mapper, TensorToMesh), device)


def aggregate_tensor(tensor: Tensor, composer: MeshToTensor) -> Tensor:
    """Joins a tensor's shards, on the host."""
    name = "aggregate_tensor"
    return _remade(name, tensor, require(name, "composer", composer, MeshToTensor), None, None)


@contextlib.contextmanager
def distribute(default: TensorToMesh | MeshToTensor) -> Iterator[None]:
    """Inside, `ttnn.from_torch` has this mapper by default, or `ttnn.to_torch` this composer."""
    name, keyword = "to_torch", "mesh_composer"
    if not isinstance(default, MeshToTensor):
        require("distribute", "default", default, TensorToMesh)
        name, keyword = "from_torch", "mesh_mapper"
    names = vars(sys.modules["tilewright.ttnn"])
    usual = names[name]
    names[name] = functools.partial(usual, **{keyword: default})
    try:
        yield
    finally:
        names[name] = usual
