"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "to_layout": lambda tensor: tensor,
    "tilize": lambda input_tensor: input_tensor,
    "untilize": lambda input_tensor: input_tensor,
}
