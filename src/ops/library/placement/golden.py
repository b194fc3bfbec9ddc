"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from tilewright.ttnn._goldens import Function


def _band(input_tensor: Any, grid: Any, shard_shape: Any, num_slices: int, slice_index: int) -> Any:
    return input_tensor.reshape(num_slices, 1, 1, -1, input_tensor.shape[-1])[slice_index]


def _with_band(input_tensor: Any, cache_tensor: Any, num_slices: int, slice_index: int) -> Any:
    bands = cache_tensor.reshape(num_slices, -1).clone()
    bands[slice_index] = input_tensor.flatten()
    return bands.reshape(cache_tensor.shape)


_SAME = "clone move interleaved_to_sharded sharded_to_interleaved reshard"

GOLDEN: dict[str, Function] = {
    **dict.fromkeys(_SAME.split(), lambda input_tensor: input_tensor),
    **dict.fromkeys(["to_memory_config", "reallocate"], lambda tensor: tensor),
    "copy": lambda input_a, input_b: input_a.to(input_b.dtype),
    "assign": lambda input_a=None, input_tensor=None: input_tensor if input_a is None else input_a,
    "interleaved_to_sharded_partial": _band,
    "sharded_to_interleaved_partial": _with_band,
}
