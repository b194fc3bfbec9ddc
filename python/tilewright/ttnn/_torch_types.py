"""The ttnn type that holds the elements of each PyTorch type."""

import sys

from tilewright._errors import BadValueError
from tilewright._runtime import DataType


def is_torch_dtype(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.dtype)


def datatype_of(torch_dtype: object) -> DataType:
    library, _, name = str(torch_dtype).partition(".")
    found = DataType.__members__.get(name.upper()) if library == "torch" else None
    if found is None:
        raise BadValueError.here(f"ttnn has no data type for {torch_dtype!r}")
    return found
