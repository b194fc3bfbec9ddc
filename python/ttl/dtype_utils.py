"""TT-Lang's name for the conversion of a PyTorch type to a ttnn type."""

from tilewright._runtime import DataType
from tilewright.ttnn._torch_types import datatype_of


def torch_dtype_to_ttnn_datatype(torch_dtype: object) -> DataType:
    return datatype_of(torch_dtype)
