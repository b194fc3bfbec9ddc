"""The ttnn type that holds the elements of each PyTorch type."""

import sys

from tilewright._errors import BadValueError
from tilewright._runtime import DataType

_NAMES = {
    "torch.float32": "FLOAT32",
    "torch.bfloat16": "BFLOAT16",
    "torch.int32": "INT32",
    "torch.uint32": "UINT32",
    "torch.uint16": "UINT16",
    "torch.uint8": "UINT8",
}


def is_torch_dtype(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.dtype)


def datatype_of(torch_dtype: object) -> DataType:
    found: DataType | None = getattr(DataType, _NAMES.get(str(torch_dtype), ""), None)
    if found is None:
        raise BadValueError.here(f"ttnn has no data type for {torch_dtype!r}")
    return found
