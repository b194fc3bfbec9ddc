"""Operations, which run as kernels on the tensors' device."""

from __future__ import annotations

from tilewright import _launch, _runtime
from tilewright._runtime import BinaryOp, DataType
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._device import implicit_device
from tilewright.ttnn._memory import MemoryConfig
from tilewright.ttnn._tensor import Tensor


class _Binary:
    """Element by element, on two tiled tensors of one shape. The result follows the first."""

    def __init__(self, op: BinaryOp) -> None:
        self._op = op
        self.__name__ = op.name.lower()

    def __call__(
        self,
        input_tensor_a: Tensor,
        input_tensor_b: Tensor,
        *,
        dtype: DataType | None = None,
        memory_config: MemoryConfig | None = None,
    ) -> Tensor:
        name = self.__name__
        config = optional(name, "memory_config", memory_config, MemoryConfig)
        a = require(name, "input_tensor_a", input_tensor_a, Tensor)
        b = require(name, "input_tensor_b", input_tensor_b, Tensor)
        device = a.device() or b.device() or implicit_device()
        storage, report = _runtime.binary(
            self._op,
            a._on(device)._native,
            b._on(device)._native,
            optional(name, "dtype", dtype, DataType),
            config.buffer_type if config else None,
            _launch.options(),
        )
        _launch.record(report)
        result = Tensor(storage, device, config or a.memory_config())
        if a.device() is None and b.device() is None:
            return result._moved(None, result.memory_config())
        return result._moved(device, config) if config and config.is_sharded() else result


add = _Binary(BinaryOp.ADD)
subtract = _Binary(BinaryOp.SUBTRACT)
multiply = _Binary(BinaryOp.MULTIPLY)
