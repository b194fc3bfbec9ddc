"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

GOLDEN: dict[str, Function] = {
    "reshape": lambda input_tensor, shape: input_tensor.reshape(tuple(shape)),
    "reshape_on_device": lambda input_tensor, W, Z, Y, X: input_tensor.reshape(W, Z, Y, X),
    "view": lambda input_tensor, shape: input_tensor.reshape(tuple(shape)),
    "squeeze": lambda input_tensor, dim=None: input_tensor.squeeze(*[dim] * (dim is not None)),
    "unsqueeze": lambda input_tensor, dim: input_tensor.unsqueeze(dim),
    "unsqueeze_to_4D": lambda tensor: tensor[(None,) * (4 - tensor.ndim)],
}
