"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from tilewright.ttnn._goldens import Function, Typed


def _embedding(input_tensor: Any, weight: Any) -> Any:
    indices = input_tensor.long()
    if set(indices.shape[1:-1]) == {1}:
        indices = indices.flatten(1)
    return weight.reshape(weight.shape[-2:])[indices]


GOLDEN: dict[str, Function] = {
    "embedding": Typed(_embedding, first_is_selector=True),
}
