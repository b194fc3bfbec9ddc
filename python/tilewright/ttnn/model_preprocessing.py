"""`ttnn.model_preprocessing`: from a PyTorch model to a tree of tensors for ttnn's operations.

The tree has the model's own shape, so `parameters.encoder.layer[0].dense.weight` is that weight.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError, BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._convert import from_torch
from tilewright.ttnn._device import Device
from tilewright.ttnn._mappers import TensorToMesh
from tilewright.ttnn._module_shapes import Conv2dArgs as Conv2dArgs
from tilewright.ttnn._module_shapes import ConvTranspose2dArgs as ConvTranspose2dArgs
from tilewright.ttnn._module_shapes import GroupNormArgs as GroupNormArgs
from tilewright.ttnn._module_shapes import MaxPool2dArgs as MaxPool2dArgs
from tilewright.ttnn._module_shapes import ModuleArgs as ModuleArgs
from tilewright.ttnn._module_shapes import infer_ttnn_module_args as infer_ttnn_module_args
from tilewright.ttnn._module_shapes import key_of
from tilewright.ttnn._tensor import Tensor
from tilewright.ttnn._transfers import to_device
from tilewright.ttnn.dot_access import DotAccessDict

Chooser = Callable[[Any, str], bool]


class ParameterDict(DotAccessDict):
    """The parameters and the children of a module."""


class ParameterList(list[Any]):
    """The children of a ModuleList. As for a dictionary, `in` asks for an index."""

    def __contains__(self, index: object) -> bool:
        return index in range(len(self))


def make_parameter_dict(dictionary: dict[Any, Any]) -> ParameterDict:
    result: ParameterDict = ParameterDict._of(dictionary, (ModuleArgs,))
    return result


def preprocess_linear_weight(
    weight: Any,
    *,
    dtype: DataType,
    layout: Layout = Layout.TILE,
    weights_mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """PyTorch keeps it as (outputs, inputs), and `ttnn.linear` takes its transpose."""
    return from_torch(weight.T, dtype, layout=layout, mesh_mapper=weights_mesh_mapper)


def preprocess_linear_bias(
    bias: Any,
    *,
    dtype: DataType,
    layout: Layout = Layout.TILE,
    weights_mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """As one row."""
    return from_torch(bias.flatten()[None], dtype, layout=layout, mesh_mapper=weights_mesh_mapper)


def preprocess_layernorm_parameter(
    parameter: Any, *, dtype: DataType, layout: Layout = Layout.TILE
) -> Tensor:
    return preprocess_linear_bias(parameter, dtype=dtype, layout=layout)


def preprocess_embedding_weight(weight: Any, *, dtype: DataType) -> Tensor:
    return from_torch(weight, dtype)


def fold_batch_norm2d_into_conv2d(conv: Any, bn: Any) -> tuple[Any, Any]:
    """The weight and the bias of one convolution that does the work of both modules."""
    from torch.nn.utils import fuse_conv_bn_weights

    if bn.running_mean is None:
        raise BadValueError.here("a BatchNorm2d without running statistics cannot be folded")
    statistics = bn.running_mean, bn.running_var, bn.eps
    weight, bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics, bn.weight, bn.bias)
    return weight, bias


def _own_parameter(module: Any, name: str, value: Any, converts: bool) -> Any:
    """Without `converts` it stays PyTorch's, in the orientation of a plain product."""
    from torch import nn

    is_matrix = isinstance(module, nn.Linear) and name == "weight"
    if not converts:
        return value.T.contiguous() if is_matrix else value
    if is_matrix:
        return preprocess_linear_weight(value, dtype=DataType.BFLOAT16)
    if isinstance(module, nn.Linear | nn.LayerNorm):
        return preprocess_linear_bias(value, dtype=DataType.BFLOAT16)
    return from_torch(value, DataType.BFLOAT16 if value.is_floating_point() else None)


@dataclass(frozen=True)
class _Conversion:
    chooser: Chooser
    custom: Callable[..., Any] | None

    def tree(self, module: Any, name: str, sizes: Any) -> Any:
        import torch

        if isinstance(module, torch.nn.ModuleList):
            return ParameterList(self._children(module, name, sizes).values())
        if made := self._customised(module, name, sizes):
            return make_parameter_dict(made)
        converts = self.chooser(module, name)
        own = {
            key: _own_parameter(module, key, value, converts)
            for key, value in module.named_parameters(recurse=False)
        }
        children = self._children(module, name, sizes)
        return ParameterDict(own | {key: tree for key, tree in children.items() if tree})

    def _children(self, module: Any, name: str, sizes: Any) -> dict[str | int, Any]:
        return {
            key_of(key): self.tree(
                child, ".".join(filter(None, (name, key))), (sizes or {}).get(key_of(key))
            )
            for key, child in module.named_children()
        }

    def _customised(self, module: Any, name: str, sizes: Any) -> Any:
        if self.custom is None:
            return None
        offered = {"ttnn_module_args": sizes, "convert_to_ttnn": self.chooser}
        signature = inspect.signature(self.custom)
        asked = {key: value for key, value in offered.items() if key in signature.parameters}
        try:
            signature.bind(module, name, **asked)
        except TypeError as problem:
            raise BadTypeError.here(
                f"'custom_preprocessor' must take a module and its name: {problem}",
                "it may also take 'ttnn_module_args' and 'convert_to_ttnn'",
            ) from None
        return self.custom(module, name, **asked)


def convert_torch_model_to_ttnn_model(
    model: Any,
    *,
    convert_to_ttnn: Chooser,
    custom_preprocessor: Callable[..., Any] | None,
    name: str,
    ttnn_module_args: Any,
) -> Any:
    """The tree of one module. A custom preprocessor may call this for a child."""
    return _Conversion(convert_to_ttnn, custom_preprocessor).tree(model, name, ttnn_module_args)


def move_to_device(tree: Any, device: Device) -> Any:
    """Replaces the tensors in the tree, and returns it."""
    if isinstance(tree, Tensor):
        return to_device(tree, device)
    if isinstance(tree, ParameterDict | ParameterList):
        keys: Any = list(tree) if isinstance(tree, dict) else range(len(tree))
        for key in keys:
            tree[key] = move_to_device(tree[key], device)
    return tree


def _add_sizes(tree: Any, sizes: dict[Any, Any]) -> None:
    for key, below in sizes.items():
        if isinstance(below, ModuleArgs) and isinstance(tree, dict):
            tree.setdefault(key, ParameterDict())
        if key not in tree:
            continue
        if isinstance(below, ModuleArgs) and isinstance(tree[key], dict):
            tree[key]["ttnn_module_args"] = below
        elif isinstance(tree[key], dict | ParameterList):
            _add_sizes(tree[key], below)


def preprocess_model(
    *,
    initialize_model: Callable[[], Any],
    convert_to_ttnn: Chooser | None = None,
    custom_preprocessor: Callable[..., Any] | None = None,
    device: Device | None = None,
    prefix: str | None = "",
    run_model: Callable[[Any], Any] | None = None,
    model_name: str | None = None,
    version: str | None = None,
    reader_patterns_cache: object = None,
) -> Any:
    """The tree of the model that `initialize_model` returns, on the device if there is one.

    `custom_preprocessor(module, name)` may return a module's subtree, and `convert_to_ttnn(module,
    name)` may keep its parameters in PyTorch. With `run_model`, convolutions and pools get their
    `ttnn_module_args`. The last three arguments name ttnn's caches, and have no effect.
    """
    model = initialize_model().eval()
    sizes = infer_ttnn_module_args(model=model, run_model=run_model, device=device)
    conversion = _Conversion(convert_to_ttnn or (lambda module, name: True), custom_preprocessor)
    tree = conversion.tree(model, prefix or "", sizes)
    _add_sizes(tree, sizes or {})
    return tree if device is None else move_to_device(tree, device)


preprocess_model_parameters = preprocess_model
