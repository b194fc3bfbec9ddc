"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "triu": lambda input_tensor, diagonal=0: input_tensor.triu(diagonal),
    "tril": lambda input_tensor, diagonal=0: input_tensor.tril(diagonal),
}
