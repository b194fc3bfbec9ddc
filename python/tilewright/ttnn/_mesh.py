"""Meshes of devices, tensors with a shard on each, and calls that run on every device."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from tilewright import _profile, _program, _runtime
from tilewright._errors import BadTypeError, BadValueError, Error
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device, get_num_devices
from tilewright.ttnn._mesh_shape import MeshShape as MeshShape
from tilewright.ttnn._tensor import Tensor

P = ParamSpec("P")
R = TypeVar("R")

_MOST_DEVICES = 256
_DEEPEST_LIST = 4


class SystemMeshDescriptor:
    """All the devices that there are."""

    def __init__(self) -> None:
        """It takes no arguments."""

    def shape(self) -> MeshShape:
        return MeshShape(get_num_devices())


class MeshDevice(Device):
    """Simulated cards in rows and columns. They are numbered row by row."""

    def __init__(self, shape: MeshShape) -> None:
        self.shape = shape
        self._devices = [Device(index) for index in range(shape.mesh_size())]
        self._id, self._native = 0, self._devices[0]._native

    def _members(self) -> list[Device]:
        return self._devices

    def __repr__(self) -> str:
        return f"MeshDevice({self.shape}, simulated {self._native.chip.name})"


class MeshTensor(Tensor):
    """Its shape is that of one shard. Without a mesh, its shards are on the host."""

    def __init__(self, shards: Sequence[Tensor], mesh: MeshDevice | None) -> None:
        vars(self).update(vars(shards[0]), _storage=None, _device=mesh)
        self._shards = list(shards)

    # A TT-Lang operation may tile the shards.
    layout = property(lambda self: self._shards[0].layout)
    padded_shape = property(lambda self: self._shards[0].padded_shape)

    @property
    def _native(self) -> _runtime.Tensor:
        raise BadValueError.here(
            f"the tensor has {len(self._shards)} shards, and one tensor is needed here",
            "join them with a mesh_composer, or take one from ttnn.get_device_tensors",
        )

    def _buffer(self) -> _program.Buffer:
        first, *others = (shard._buffer() for shard in self._shards)
        if any(other.address != first.address for other in others):
            raise Error.here("the tensor's shards lie at different addresses")
        return first

    def buffer_page_size(self) -> int:
        return self._shards[0].buffer_page_size()

    def is_allocated(self) -> bool:
        return all(shard.is_allocated() for shard in self._shards)

    def deallocate(self, force: bool = False) -> None:
        for shard in self._shards:
            shard.deallocate(force)

    def __repr__(self) -> str:
        return "\n".join(f"device {index}: {shard}" for index, shard in enumerate(self._shards))


def open_mesh_device(
    mesh_shape: MeshShape | None = None,
    *,
    l1_small_size: int = 0,
    trace_region_size: int = 0,
    num_command_queues: int = 1,
    worker_l1_size: int = 0,
    dispatch_core_config: object = None,
) -> MeshDevice:
    """Opens new devices: by default, a row of `get_num_devices()`. See `open_device`."""
    shape = MeshShape(get_num_devices() if mesh_shape is None else mesh_shape)
    if shape.mesh_size() > _MOST_DEVICES:
        raise BadValueError.here(
            f"ttnn.open_mesh_device: 'mesh_shape' must have at most {_MOST_DEVICES} devices, "
            f"not {shape.mesh_size()}"
        )
    mesh = MeshDevice(shape)
    mesh._reserve_small_l1(l1_small_size)
    return mesh


def get_device_tensors(tensor: Tensor) -> list[Tensor]:
    """The shards themselves, not copies."""
    require("get_device_tensors", "tensor", tensor, Tensor)
    return list(tensor._shards) if isinstance(tensor, MeshTensor) else [tensor]


def leaves(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, object]]:
    """An argument, or all that is in it if it is a list or a tuple."""
    if type(value) in (list, tuple) and depth < _DEEPEST_LIST:
        for index, item in enumerate(cast(Sequence[object], value)):
            yield from leaves(f"{name}[{index}]", item, depth + 1)
    else:
        yield name, value


def map_leaves(change: Callable[[Any], Any], value: Any, depth: int = 0) -> Any:
    if type(value) in (list, tuple) and depth < _DEEPEST_LIST:
        return type(value)(map_leaves(change, item, depth + 1) for item in value)
    return change(value)


def _common_mesh(function: str, given: list[tuple[str, object]]) -> tuple[MeshDevice | None, int]:
    """The mesh, if the shards are not all on the host, and their number."""
    devices = [(n, v._device if isinstance(v, Tensor) else v) for n, v in given]
    mesh = next((device for _, device in devices if isinstance(device, MeshDevice)), None)
    counts = [len(value._shards) for _, value in given if isinstance(value, MeshTensor)]
    count = len(mesh._devices) if mesh else counts[0]
    for (name, value), (_, device) in zip(given, devices, strict=True):
        if isinstance(device, Device) and device is not mesh:
            raise BadValueError.here(
                f"{function}: {name} must be on the mesh of the other arguments, not on {device}"
            )
        if isinstance(value, MeshTensor) and len(value._shards) != count:
            raise BadValueError.here(
                f"{function}: {name} must have {count} shards, not {len(value._shards)}"
            )
    return mesh, count


def _joined(results: list[Any], mesh: MeshDevice | None, given: list[MeshTensor]) -> Any:
    first = results[0]
    if isinstance(first, Tensor):
        if any(each.shape != first.shape or each.dtype != first.dtype for each in results):
            raise BadTypeError.here(
                "the results on the devices of the mesh differ in shape or type"
            )
        same = (each for each in given if list(map(id, each._shards)) == list(map(id, results)))
        found = next(same, None)
        return MeshTensor(results, mesh if first._device else None) if found is None else found
    if type(first) in (list, tuple):
        return type(first)(_joined(list(row), mesh, given) for row in zip(*results, strict=True))
    return first


def on_every_device(
    name: str, function: Callable[..., R], arguments: Sequence[Any], keywords: dict[str, Any]
) -> R:
    """If a mesh or its tensors are among the arguments, calls `function` once for each device."""
    named = [(f"argument {index + 1}", value) for index, value in enumerate(arguments)]
    named += [(f"'{key}'", value) for key, value in keywords.items()]
    given = [leaf for pair in named for leaf in leaves(*pair)]
    if not any(isinstance(value, MeshTensor | MeshDevice) for _, value in given):
        return function(*arguments, **keywords)
    mesh, count = _common_mesh(name, given)

    def call(index: int) -> R:
        def part(value: object) -> object:
            if isinstance(value, MeshTensor):
                return value._shards[index]
            return value._devices[index] if isinstance(value, MeshDevice) else value

        own = {key: map_leaves(part, value) for key, value in keywords.items()}
        return function(*(map_leaves(part, value) for value in arguments), **own)

    tensors = [value for _, value in given if isinstance(value, MeshTensor)]
    return cast(R, _joined(_profile.side_by_side(call, count), mesh, tensors))


def spmd(function: Callable[P, R]) -> Callable[P, R]:
    """Lets a function of `ttnn` take meshes and their tensors."""

    @functools.wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> R:
        return on_every_device(f"ttnn.{function.__name__}", function, arguments, keywords)

    return wrapper
