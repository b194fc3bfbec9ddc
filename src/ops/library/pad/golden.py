"""What the operations of this folder should give, in PyTorch."""

from torch.nn import functional

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "pad": lambda input_tensor, padding, value=0: functional.pad(
        input_tensor, [n for pair in reversed(padding) for n in pair], value=value
    ),
    "roll": lambda input_tensor, shifts, dim=None: input_tensor.roll(
        shifts, () if dim is None else dim
    ),
}
