"""How a host array is cut into the shards of a mesh, and how shards are joined again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._errors import BadValueError
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device
from tilewright.ttnn._mesh import MeshShape

Array = NDArray[Any]


class _Arrangement:
    """For the mesh's rows and for its columns: the tensor's dimension that runs along them."""

    def __init__(
        self, mesh_device: Device, mesh_shape: Sequence[int] | None, dims: Sequence[int | None]
    ) -> None:
        self._name = f"ttnn.{type(self).__name__}"
        count = require(type(self).__name__, "mesh_device", mesh_device, Device).get_num_devices()
        self._shape = MeshShape(count if mesh_shape is None else mesh_shape)
        self._dims = tuple(dims) if isinstance(dims, Sequence) else (dims,)
        if self._shape.mesh_size() != count:
            raise BadValueError.here(
                f"{self._name}: 'mesh_shape' must be of the mesh's {count} devices, "
                f"not {tuple(self._shape)}"
            )
        if len(self._dims) != 2 or not all(isinstance(dim, int | None) for dim in self._dims):
            raise BadValueError.here(
                f"{self._name}: a dimension must be an int, one for each of the mesh's two axes, "
                f"not {dims!r}"
            )

    def _require_rank(self, shape: tuple[int, ...]) -> None:
        for dim in self._dims:
            if dim is not None and not -len(shape) <= dim < len(shape):
                raise BadValueError.here(
                    f"{self._name}: 'dim' must be a dimension of a tensor of {shape}, not {dim}"
                )


class TensorToMesh(_Arrangement):
    def _split(self, array: Array) -> list[Array]:
        self._require_rank(array.shape)
        pieces = [array]
        for dim, count in zip(self._dims, self._shape, strict=True):
            if dim is not None and pieces[0].shape[dim] % count:
                raise BadValueError.here(
                    f"{self._name}: dimension {dim} of a tensor of {array.shape} cannot be cut "
                    f"into {count} equal shards",
                    "pad the tensor",
                )
            pieces = [
                part
                for piece in pieces
                for part in ([piece] * count if dim is None else np.split(piece, count, dim))
            ]
        return pieces


class MeshToTensor(_Arrangement):
    def _join(self, pieces: list[Array]) -> Array:
        if len(pieces) != self._shape.mesh_size():
            raise BadValueError.here(
                f"{self._name}: the tensor must have {self._shape.mesh_size()} shards, "
                f"not {len(pieces)}"
            )
        self._require_rank(pieces[0].shape)
        for dim, count in zip(self._dims[::-1], self._shape[::-1], strict=True):
            groups = [pieces[first : first + count] for first in range(0, len(pieces), count)]
            pieces = [group[0] if dim is None else np.concatenate(group, dim) for group in groups]
        return pieces[0]


class ReplicateTensorToMesh(TensorToMesh):
    def __init__(self, mesh_device: Device) -> None:
        super().__init__(mesh_device, None, (None, None))


class ShardTensorToMesh(TensorToMesh):
    def __init__(self, mesh_device: Device, dim: int) -> None:
        super().__init__(mesh_device, None, (None, dim))


class ShardTensor2dMesh(TensorToMesh):
    """Along an axis of the mesh whose entry of `dims` is None, the tensor is replicated."""

    def __init__(
        self, mesh_device: Device, mesh_shape: Sequence[int], dims: Sequence[int | None]
    ) -> None:
        super().__init__(mesh_device, mesh_shape, dims)


class ConcatMeshToTensor(MeshToTensor):
    def __init__(self, mesh_device: Device, dim: int) -> None:
        super().__init__(mesh_device, None, (None, dim))


class ConcatMesh2dToTensor(MeshToTensor):
    """Along an axis of the mesh whose entry of `dims` is None, the first shard stands for all."""

    def __init__(
        self, mesh_device: Device, mesh_shape: Sequence[int], dims: Sequence[int | None]
    ) -> None:
        super().__init__(mesh_device, mesh_shape, dims)


replicate_tensor_to_mesh_mapper = ReplicateTensorToMesh
shard_tensor_to_mesh_mapper = ShardTensorToMesh
concat_mesh_to_tensor_composer = ConcatMeshToTensor
