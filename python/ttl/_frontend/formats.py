"""Data types as kernels name and combine them."""

from __future__ import annotations

from collections.abc import Collection

from tilewright import _runtime
from tilewright._runtime import DataType
from ttl._frontend import ir

BLOCK_FLOATS = (DataType.BFLOAT8_B, DataType.BFLOAT4_B)
INTEGERS = (DataType.INT32, DataType.UINT32, DataType.UINT16, DataType.UINT8)
ELEMENT_BYTES = {dtype: _runtime.element_bytes(dtype) for dtype in DataType}

_OTHER_NAMES = {
    DataType.FLOAT32: "f32",
    DataType.BFLOAT16: "bf16 f16 float16",
    DataType.BFLOAT8_B: "bfp_bf8",
    DataType.BFLOAT4_B: "bfp_bf4",
    DataType.INT32: "i32 si32",
    DataType.UINT32: "u32 ui32",
    DataType.UINT16: "u16 ui16",
    DataType.UINT8: "u8 ui8",
}


def name_of(dtype: DataType) -> str:
    return dtype.name.lower()


def as_dtype(dtype: object) -> DataType:
    """Converts a data type of ttnn, PyTorch or NumPy, or the name of one."""
    if isinstance(dtype, DataType):
        return dtype
    name = getattr(dtype, "__name__", str(dtype)).rpartition(".")[2].lower()
    for known, others in _OTHER_NAMES.items():
        if name == name_of(known) or name in others.split():
            return known
    raise ir.error(f"the data type {dtype!r} is not supported")


def combined(types: Collection[DataType]) -> DataType | None:
    """The type of what is computed from values of these types."""
    if len(set(types)) > 1 and any(dtype in INTEGERS for dtype in types):
        names = " and ".join(sorted(set(map(name_of, types))))
        raise ir.error(f"blocks of {names} cannot be combined")
    for dtype in (*INTEGERS, DataType.FLOAT32):
        if dtype in types:
            return dtype
    return DataType.BFLOAT16 if types else None
