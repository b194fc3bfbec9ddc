"""What the operations of this folder should give, in PyTorch."""

import torch

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "concat": lambda tensors, dim=0, groups=1: torch.cat(
        [each.tensor_split(groups, dim)[i] for i in range(groups) for each in tensors], dim
    ),
    "stack": lambda input_tensors, dim=0: torch.stack(input_tensors, dim),
}
