"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "convert_to_chw": lambda input: input.transpose(-2, -1),
    "permute": lambda input_tensor, dims: input_tensor.permute(tuple(dims)),
    "transpose": lambda input_tensor, dim1, dim2: input_tensor.transpose(dim1, dim2),
}
