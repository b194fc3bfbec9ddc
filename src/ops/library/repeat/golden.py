"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "repeat": lambda input_tensor, repeat_dims: input_tensor.tile(tuple(repeat_dims)),
    "expand": lambda input_tensor, output_shape: input_tensor.expand(tuple(output_shape)),
    "repeat_interleave": lambda input_tensor, repeats, dim: input_tensor.repeat_interleave(
        repeats, dim
    ),
}
