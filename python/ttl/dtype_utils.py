"""TT-Lang's names for conversions between the types of PyTorch, of ttnn and of buffers."""

from tilewright import _runtime
from tilewright._runtime import DataType
from tilewright.ttnn._torch_types import datatype_of
from ttl._frontend import formats


def torch_dtype_to_ttnn_datatype(torch_dtype: object) -> DataType:
    return datatype_of(torch_dtype)


def format_name_to_ttnn_dtype(name: str, ttnn_module: object = None) -> DataType:
    """For the names that `ttl.make_dfb` takes."""
    return formats.as_dtype(name)


def tile_bytes_from_dtype(dtype: object) -> int:
    """Of a tile of 32 x 32."""
    return _runtime.tile_bytes(formats.as_dtype(dtype))
