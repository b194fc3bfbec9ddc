"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "clone": lambda input_tensor: input_tensor,
}
