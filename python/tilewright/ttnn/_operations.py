"""Operations, which run as kernels on the tensors' device."""

from __future__ import annotations

from tilewright import _launch, _runtime
from tilewright._runtime import BinaryOp, DataType
from tilewright.ttnn._checks import optional, require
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
        result, report = _runtime.binary(
            self._op,
            require(name, "input_tensor_a", input_tensor_a, Tensor)._native,
            require(name, "input_tensor_b", input_tensor_b, Tensor)._native,
            optional(name, "dtype", dtype, DataType),
            config.buffer_type if config else None,
            _launch.threads(),
        )
        _launch.record(report)
        return Tensor(result, input_tensor_a.device())


add = _Binary(BinaryOp.ADD)
subtract = _Binary(BinaryOp.SUBTRACT)
multiply = _Binary(BinaryOp.MULTIPLY)
