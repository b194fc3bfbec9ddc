"""`ttl.SRAMStorage`: tensors in L1 that keep their place and contents between launches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from typing_extensions import Self

from tilewright import ttnn as own_ttnn
from tilewright._errors import BadTypeError, BadValueError, Error, MissingNameError

T = TypeVar("T")


class StoredTensor:
    """Stands for a tensor of a storage, among the arguments of an operation or of `submit`."""

    def __init__(self, storage: SRAMStorage, shape: tuple[int, ...], **keywords: Any) -> None:
        self.shape = shape
        self.dtype = keywords["dtype"]
        self._storage = storage
        self._keywords = keywords
        self._tensor: Any = None

    def _borrow(self) -> Any:
        if self._storage._state != "allocated":
            raise Error.here(
                f"a tensor of a ttl.SRAMStorage is used while that is {self._storage._state}",
                "use it between allocate() and close()",
            )
        return self._tensor


def borrowed(value: Any) -> Any:
    """The value with each stored tensor replaced by its tensor, those in lists and tuples too."""
    if type(value) in (list, tuple):
        return type(value)(map(borrowed, value))
    return value._borrow() if isinstance(value, StoredTensor) else value


def _integers(given: Any, what: str, least: int) -> tuple[int, ...]:
    if not isinstance(given, tuple | list) or not all(type(n) is int for n in given):
        raise BadTypeError.here(f"{what} must be a tuple of integers, not {given!r}")
    if any(n < least for n in given):
        raise BadValueError.here(f"{what} cannot have a number below {least}, and is {given}")
    return tuple(given)


def _require_choice(value: object, what: str, *choices: object) -> None:
    if value not in choices:
        raise BadValueError.here(f"{what} must be one of {choices}, not {value!r}")


class SRAMStorage:
    """Owns sharded tensors in L1: declare each with `tensor`, then `allocate` them, and `close`.

    Launches run in order here, so `queue_ids` and `sub_device_ids` have no effect.
    """

    def __init__(
        self, *, device: Any, queue_ids: Sequence[int] = (0,), sub_device_ids: object = None
    ) -> None:
        if not hasattr(device, "compute_with_storage_grid_size"):
            raise BadTypeError.here(f"ttl.SRAMStorage needs an open device, not {device!r}")
        self._device = device
        is_own = type(device).__module__.startswith("tilewright")
        self._ttnn: Any = own_ttnn if is_own else sys.modules["ttnn"]
        self._tensors: list[tuple[StoredTensor, bool]] = []  # And whether each starts as zeros.
        self._state = "open for declarations"

    def _require_open(self, what: str) -> None:
        if self._state != "open for declarations":
            raise Error.here(f"{what} is called on a ttl.SRAMStorage that is {self._state}")

    def _cores(self, nodes: Any) -> Any:
        ttnn, grid = self._ttnn, self._device.compute_with_storage_grid_size()
        points = [_integers(node, "a node", 0) for node in nodes or ()]
        inside = (len(x) == 2 and x[0] < grid.x and x[1] < grid.y for x in points)
        if not points or len(set(points)) != len(points) or not all(inside):
            raise BadValueError.here(
                f"nodes must be distinct pairs within the device's {grid.x} x {grid.y}, "
                f"and is {nodes!r}"
            )
        cores = [ttnn.CoreCoord(x, y) for x, y in sorted(points, key=lambda point: point[::-1])]
        ranges = ttnn.CoreRangeSet([ttnn.CoreRange(core, core) for core in cores])
        box = ttnn.CoreRangeSet([ranges.bounding_box()])
        return box if box.num_cores() == len(cores) else ranges

    def tensor(
        self,
        *,
        shape: Sequence[int],
        shard_shape: Sequence[int],
        nodes: Sequence[Sequence[int]] | None = None,
        dtype: Any,
        layout: Any,
        sharding: Any = None,
        addressing: str = "uniform",
        initialize: str = "zeros",
        cores: Sequence[Sequence[int]] | None = None,
    ) -> StoredTensor:
        """Declares a tensor with a shard on each of `nodes`, whose older name is `cores`."""
        self._require_open("tensor()")
        ttnn = self._ttnn
        kinds = ttnn.TensorMemoryLayout
        sharding = kinds.HEIGHT_SHARDED if sharding is None else sharding
        _require_choice(
            sharding, "sharding", kinds.HEIGHT_SHARDED, kinds.WIDTH_SHARDED, kinds.BLOCK_SHARDED
        )
        _require_choice(addressing, "addressing", "uniform", "per-node", "per-core")
        _require_choice(initialize, "initialize", "zeros", "uninitialized")
        extents = _integers(shape, "shape", 1)
        shards = ttnn.ShardSpec(
            self._cores(cores if nodes is None else nodes),
            _integers(shard_shape, "shard_shape", 1),
            ttnn.ShardOrientation.ROW_MAJOR,
        )
        config = ttnn.MemoryConfig(sharding, ttnn.BufferType.L1, shards)
        stored = StoredTensor(self, extents, dtype=dtype, layout=layout, memory_config=config)
        self._tensors.append((stored, initialize == "zeros"))
        return stored

    def allocate(self) -> None:
        """Places and initialises every declared tensor or, if one does not fit, none."""
        self._require_open("allocate()")
        if not self._tensors:
            raise BadValueError.here("the ttl.SRAMStorage has no tensor to allocate")
        try:
            for stored, zeroed in self._tensors:
                make = self._ttnn.zeros if zeroed else self._ttnn.empty
                stored._tensor = make(stored.shape, device=self._device, **stored._keywords)
        except BaseException:
            self._release()
            raise
        self._state = "allocated"

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
        """Calls any function, such as `ttnn.to_torch`, with the tensors for the stored ones."""
        return function(*borrowed(arguments), **{k: borrowed(v) for k, v in keywords.items()})

    def _release(self) -> None:
        for stored, _ in self._tensors:
            if stored._tensor is not None and stored._tensor.is_allocated():
                self._ttnn.deallocate(stored._tensor)
            stored._tensor = None

    def close(self) -> None:
        """Frees the tensors. Closing again does nothing."""
        if self._state == "allocated" and self._ttnn is not own_ttnn:
            self._ttnn.synchronize_device(self._device)
        self._release()
        self._state = "closed"

    def __getattr__(self, name: str) -> NoReturn:
        raise MissingNameError.here(f"Tilewright does not have 'ttl.SRAMStorage.{name}'")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
