"""What the operations of this folder should give, in PyTorch."""

import torch

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "concat": lambda tensors, dim=0: torch.cat(tensors, dim),
    "stack": lambda input_tensors, dim=0: torch.stack(input_tensors, dim),
}
