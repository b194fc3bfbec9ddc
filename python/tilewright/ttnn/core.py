"""`ttnn.core`: small helpers of ttnn's programs."""

from tilewright.ttnn._checks import require
from tilewright.ttnn._tensor import StorageType, Tensor


def divup(a: int, b: int) -> int:
    return -(-a // b)


def roundup(a: int, b: int) -> int:
    return divup(a, b) * b


def has_storage_type_of(tensor: Tensor, storage_type: StorageType) -> bool:
    return require("has_storage_type_of", "tensor", tensor, Tensor).storage_type() == storage_type


def is_tensor_storage_on_device(tensor: Tensor) -> bool:
    return has_storage_type_of(tensor, StorageType.DEVICE)


def has_tile_padding(tensor: Tensor, *, dim: int | None = None) -> bool:
    shape, padded = require("has_tile_padding", "tensor", tensor, Tensor).shape, tensor.padded_shape
    axes = range(-len(shape), 0) if dim is None else [dim % len(shape) - len(shape)]
    return any(shape[axis] != padded[axis] for axis in axes)
