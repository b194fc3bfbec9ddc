"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from tilewright.ttnn._goldens import Function


def _slice(input_tensor: Any, slice_start: Any, slice_end: Any, slice_step: Any = None) -> Any:
    steps = slice_step or [1] * len(slice_start)
    return input_tensor[tuple(map(slice, slice_start, slice_end, steps))]


def _slice_write(input_tensor: Any, output_tensor: Any, start: Any, end: Any, step: Any) -> Any:
    result = output_tensor.clone()
    box = _slice(result, start, end, step)
    box[...] = input_tensor.reshape(box.shape)
    return result


GOLDEN: dict[str, Function] = {
    "slice": _slice,
    "slice_write": _slice_write,
    "split": lambda input_tensor, split_size, dim=0: list(input_tensor.split(split_size, dim)),
    "chunk": lambda input_tensor, chunks, dim=0: list(input_tensor.chunk(chunks, dim)),
}
