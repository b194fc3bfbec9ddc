"""Runs a PyTorch model once, to learn the sizes that each convolution, pool and norm is given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tilewright._runtime import DataType
from tilewright.ttnn._configs import MathFidelity
from tilewright.ttnn.dot_access import DotAccessDict


class ModuleArgs(DotAccessDict):
    """The settings of one module, under the names of the arguments of its ttnn operation."""


class Conv2dArgs(ModuleArgs):
    pass


class ConvTranspose2dArgs(ModuleArgs):
    pass


class MaxPool2dArgs(ModuleArgs):
    pass


class GroupNormArgs(ModuleArgs):
    pass


_WINDOW = "kernel_size stride padding dilation"
_CONVOLUTION = f"in_channels out_channels {_WINDOW} groups padding_mode"
# By the name of PyTorch's class: ours, and the module's attributes that it repeats.
_KINDS = {
    "Conv2d": (Conv2dArgs, _CONVOLUTION),
    "ConvTranspose2d": (ConvTranspose2dArgs, f"{_CONVOLUTION} output_padding"),
    "MaxPool2d": (MaxPool2dArgs, _WINDOW),
    "GroupNorm": (GroupNormArgs, "num_groups num_channels eps affine"),
}


def key_of(name: str) -> str | int:
    """The children of a sequence have numbers for names."""
    return int(name) if name.isdecimal() else name


def _arguments_of(kind: str, module: Any, shape: tuple[int, ...], device: object) -> ModuleArgs:
    made, attributes = _KINDS[kind]
    found: ModuleArgs = made({name: getattr(module, name) for name in attributes.split()})
    found.update(
        batch_size=shape[0], input_height=shape[-2], input_width=shape[-1], dtype=DataType.BFLOAT16
    )
    if made is MaxPool2dArgs:
        found.input_channels = shape[1]
    if kind.startswith("Conv"):
        found.update(
            math_fidelity=MathFidelity.HiFi4, weights_dtype=DataType.BFLOAT16, device=device
        )
    return found


def infer_ttnn_module_args(
    *, model: Any, run_model: Callable[[Any], Any] | None, device: object
) -> DotAccessDict | None:
    """A tree like the model's, with a leaf for each module that `run_model` has called."""
    if run_model is None:
        return None
    import torch

    paths = {module: name for name, module in model.named_modules() if name}
    tree = DotAccessDict()

    def note(module: Any, inputs: tuple[Any, ...]) -> None:
        *parents, last = map(key_of, paths[module].split("."))
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, DotAccessDict())
        kind = next((name for name in _KINDS if isinstance(module, getattr(torch.nn, name))), None)
        if kind and inputs:
            branch[last] = _arguments_of(kind, module, tuple(inputs[0].shape), device)
        else:
            branch.setdefault(last, DotAccessDict())

    hooks = [module.register_forward_pre_hook(note) for module in paths]
    try:
        run_model(model)
    finally:
        for hook in hooks:
            hook.remove()
    return tree
