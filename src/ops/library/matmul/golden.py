"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from tilewright.ttnn._goldens import Function, activate


def _linear(
    input_tensor_a: Any,
    input_tensor_b: Any,
    bias: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    activation: Any = None,
    program_config: Any = None,
) -> Any:
    a = input_tensor_a.mT if transpose_a and input_tensor_a.ndim > 1 else input_tensor_a
    b = input_tensor_b.mT if transpose_b and input_tensor_b.ndim > 1 else input_tensor_b
    product = a @ b
    activations = getattr(program_config, "fused_activation", None), activation
    return activate(product if bias is None else product + bias, filter(None, activations))


def _minimal(
    input_tensor: Any, weight_tensor: Any, bias_tensor: Any = None, fused_activation: Any = None
) -> Any:
    weights = weight_tensor.reshape(weight_tensor.shape[-2:])
    return _linear(input_tensor, weights, bias_tensor, activation=fused_activation)


GOLDEN: dict[str, Function] = {
    "matmul": _linear,
    "linear": _linear,
    "minimal_matmul": _minimal,
}
