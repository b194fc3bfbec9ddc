"""How a host array is cut into the shards of a mesh, and how shards are joined again."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._checks import require, warn_of_form
from tilewright.ttnn._device import Device
from tilewright.ttnn._mesh_shape import MeshCoordinate, MeshCoordinateRange, MeshShape

Array = NDArray[Any]
Dims = Sequence[int | None]


@dataclass(frozen=True)
class PlacementShard:
    """Along an axis of the mesh, a dimension of the tensor is cut."""

    dim: int


@dataclass(frozen=True)
class PlacementReplicate:
    """Along an axis of the mesh, all devices get the same."""


class _Config:
    """From a list with an entry for each axis, or from `row_dim` and `col_dim`."""

    def _set(self, list_name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        is_list = list_name in keywords or any(isinstance(x, Sequence) for x in arguments[:1])
        first = [list_name] if is_list else ["row_dim", "col_dim"]
        names = [*first, "mesh_shape_override", "mesh_offset_override"]
        given = dict(zip(names, arguments, strict=False)) | keywords
        if len(given) != len(arguments) + len(keywords) or not given.keys() <= {*names}:
            raise BadTypeError.here(f"ttnn.{type(self).__name__} takes {', '.join(names)}")
        self._shape, self._offset = map(given.get, names[-2:])
        return list(given[list_name]) if is_list else [*map(given.get, first)]


class MeshMapperConfig(_Config):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        """(placements, ...) or (row_dim, col_dim, ...), and then the two overrides."""
        self.placements: list[PlacementShard | PlacementReplicate] = [
            each
            if isinstance(each, PlacementShard | PlacementReplicate)
            else (PlacementReplicate() if each is None else PlacementShard(each))
            for each in self._set("placements", arguments, keywords)
        ]


class MeshComposerConfig(_Config):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        """(dims, ...) or (row_dim, col_dim, ...), and then the two overrides."""
        self._dims: Dims = self._set("dims", arguments, keywords)


class _Arrangement:
    """A box of shards on a mesh, and the tensor's dimension that runs along each of its axes."""

    def __init__(
        self,
        name: str,
        mesh: Device | MeshShape,
        shape: Sequence[int] | None,
        dims: Dims,
        offset: Sequence[int] | None = None,
    ) -> None:
        self._name = f"ttnn.{name}"
        if not isinstance(mesh, MeshShape):
            mesh = require(name, "mesh_device", mesh, Device).shape
        self._mesh_size = mesh.mesh_size()
        self._shape = mesh if shape is None else MeshShape(shape)
        self._dims = tuple(dims) if isinstance(dims, Sequence) else (dims,)
        if self._shape.mesh_size() > self._mesh_size:
            raise BadValueError.here(
                f"{self._name}: 'mesh_shape' must be of at most the mesh's {self._mesh_size} "
                f"devices, not {tuple(self._shape)}"
            )
        if len(self._dims) != len(self._shape) or not all(
            dim is None or hasattr(dim, "__index__") for dim in self._dims
        ):
            raise BadValueError.here(
                f"{self._name}: a dimension must be an int, one for each axis of {self._shape}, "
                f"not {dims!r}"
            )
        if offset and not len(offset) == len(self._shape) == len(mesh):
            raise BadValueError.here(
                f"{self._name}: with an offset, it and the shape must have the mesh's "
                f"{len(mesh)} dimensions"
            )
        # A box that fits the mesh lies in it as it is. Any other takes the devices row by row.
        self._places: Sequence[int] = range(self._shape.mesh_size())
        if offset or (len(self._shape) == len(mesh) and all(map(operator.le, self._shape, mesh))):
            start = MeshCoordinate(offset or [0] * len(mesh))
            end = MeshCoordinate([a + n - 1 for a, n in zip(start, self._shape, strict=True)])
            self._places = [mesh._index_of(name, at) for at in MeshCoordinateRange(start, end)]

    def _require_rank(self, shape: tuple[int, ...]) -> None:
        dims = [dim for dim in self._dims if dim is not None]
        for dim in dims:
            if not -len(shape) <= dim < len(shape):
                raise BadValueError.here(
                    f"{self._name}: 'dim' must be a dimension of a tensor of {shape}, not {dim}"
                )
        if len({dim % len(shape) for dim in dims}) != len(dims):
            warn_of_form(self._name, "each axis of the mesh needs a dimension of its own")


def _in_a_line(name: str, mesh_device: Device) -> list[int]:
    return [require(name, "mesh_device", mesh_device, Device).get_num_devices()]


class TensorToMesh(_Arrangement):
    @property
    def _replicates(self) -> bool:
        return len(self._places) == self._mesh_size and all(dim is None for dim in self._dims)

    def _split(self, array: Array) -> tuple[list[Array], Sequence[int]]:
        """The shards, and their devices. Along a single axis there may be too few for all."""
        self._require_rank(array.shape)
        pieces = [array]
        for dim, count in zip(self._dims, self._shape, strict=True):
            if dim is None:
                pieces = [piece for piece in pieces for _ in range(count)]
                continue
            extent = pieces[0].shape[dim]
            step = -(-extent // count)
            if extent % count and (extent % step or len(self._shape) > 1):
                raise BadValueError.here(
                    f"{self._name}: dimension {dim} of a tensor of {array.shape} cannot be cut "
                    f"into {count} equal shards",
                    "pad the tensor",
                )
            parts = extent // step if step else count
            pieces = [part for piece in pieces for part in np.split(piece, parts, dim)]
        return pieces, self._places[: len(pieces)]


class MeshToTensor(_Arrangement):
    def _choose(self, places: Sequence[int]) -> list[int]:
        """Which of the shards on these devices it joins."""
        chosen = [index for index, place in enumerate(places) if place in self._places]
        is_short = len(chosen) < len(self._places) and len(self._shape) > 1 and len(places) > 1
        if not chosen or is_short or max(places) >= self._mesh_size:
            raise BadValueError.here(
                f"{self._name}: the tensor must have {len(self._places)} shards, not {len(places)}"
            )
        return chosen

    def _join(self, pieces: list[Array]) -> Array:
        self._require_rank(pieces[0].shape)
        for dim, count in zip(self._dims[::-1], self._shape[::-1], strict=True):
            groups = [pieces[first : first + count] for first in range(0, len(pieces), count)]
            pieces = [group[0] if dim is None else np.concatenate(group, dim) for group in groups]
        return pieces[0]


class ReplicateTensorToMesh(TensorToMesh):
    def __init__(self, mesh_device: Device) -> None:
        name = "ReplicateTensorToMesh"
        super().__init__(name, mesh_device, _in_a_line(name, mesh_device), [None])


class ShardTensorToMesh(TensorToMesh):
    def __init__(self, mesh_device: Device, dim: int) -> None:
        name = "ShardTensorToMesh"
        super().__init__(name, mesh_device, _in_a_line(name, mesh_device), [dim])


def _with_rows(mesh_shape: Sequence[int]) -> Sequence[int]:
    """A mesh of one dimension is a row."""
    is_row = isinstance(mesh_shape, MeshShape) and len(mesh_shape) == 1
    return (1, *mesh_shape) if is_row else mesh_shape


class ShardTensor2dMesh(TensorToMesh):
    """Along an axis of the mesh whose entry of `dims` is None, the tensor is replicated."""

    def __init__(self, mesh_device: Device, mesh_shape: Sequence[int], dims: Dims) -> None:
        super().__init__("ShardTensor2dMesh", mesh_device, _with_rows(mesh_shape), dims)


class ConcatMeshToTensor(MeshToTensor):
    def __init__(self, mesh_device: Device, dim: int) -> None:
        name = "ConcatMeshToTensor"
        super().__init__(name, mesh_device, _in_a_line(name, mesh_device), [dim])


class ConcatMesh2dToTensor(MeshToTensor):
    """Along an axis of the mesh whose entry of `dims` is None, the first shard stands for all."""

    def __init__(self, mesh_device: Device, mesh_shape: Sequence[int], dims: Dims) -> None:
        super().__init__("ConcatMesh2dToTensor", mesh_device, _with_rows(mesh_shape), dims)


def create_mesh_mapper(mesh_device: Device | MeshShape, config: MeshMapperConfig) -> TensorToMesh:
    name = "create_mesh_mapper"
    placements = require(name, "config", config, MeshMapperConfig).placements
    dims = [each.dim if isinstance(each, PlacementShard) else None for each in placements]
    return TensorToMesh(name, mesh_device, config._shape, dims, config._offset)


def create_mesh_composer(mesh_device: Device, config: MeshComposerConfig) -> MeshToTensor:
    name = "create_mesh_composer"
    dims = require(name, "config", config, MeshComposerConfig)._dims
    return MeshToTensor(name, mesh_device, config._shape, dims, config._offset)


CppTensorToMesh = TensorToMesh
CppMeshToTensor = MeshToTensor
replicate_tensor_to_mesh_mapper = ReplicateTensorToMesh
shard_tensor_to_mesh_mapper = ShardTensorToMesh
concat_mesh_to_tensor_composer = ConcatMeshToTensor
