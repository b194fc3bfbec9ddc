"""From a PyTorch model to a tree of tensors, and the graph of a model's calls."""

import copy

import pytest
import torch
from torch import nn

import tilewright
import ttnn
from ttnn.dot_access import make_dot_access_dict
from ttnn.model_preprocessing import (
    fold_batch_norm2d_into_conv2d,
    infer_ttnn_module_args,
    preprocess_model,
    preprocess_model_parameters,
)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.words = nn.Embedding(9, 40)
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(40, 40), nn.ReLU()) for _ in range(2))
        self.norm = nn.LayerNorm(40)
        self.gain = nn.Parameter(torch.rand(40))

    def forward(self, ids):
        x = self.words(ids)
        for layer in self.layers:
            x = layer(x)
        return self.norm(x) * self.gain


def test_the_tree_runs_the_model(device):
    tree = preprocess_model_parameters(initialize_model=Model, device=device)
    assert list(tree.layers[1]) == [0] and 1 in tree.layers and 2 not in tree.layers
    ids = torch.tensor([[3, 1, 8]])
    x = ttnn.embedding(
        ttnn.from_torch(ids, device=device), tree.words.weight, layout=ttnn.TILE_LAYOUT
    )
    for layer in tree.layers:
        x = ttnn.linear(x, layer[0].weight, bias=layer[0].bias, activation="relu")
    x = ttnn.layer_norm(x, weight=tree.norm.weight, bias=tree.norm.bias, epsilon=1e-5) * tree.gain
    # A few roundings to bfloat16, of results that reach 3.
    torch.testing.assert_close(ttnn.to_torch(x).float(), Model()(ids), atol=0.08, rtol=0)


def test_callbacks_get_each_modules_name():
    def custom(module, name, convert_to_ttnn):
        return {"inner": {"name": name}} if isinstance(module, nn.LayerNorm) else {}

    tree = preprocess_model_parameters(
        initialize_model=Model,
        custom_preprocessor=custom,
        convert_to_ttnn=lambda module, name: name != "m.layers.0.0",
        prefix="m",
    )
    assert tree.norm.inner.name == "m.norm"
    assert torch.equal(tree.layers[0][0].weight, Model().layers[0][0].weight.T)
    assert isinstance(tree.layers[1][0].weight, ttnn.Tensor)
    with pytest.raises(KeyError, match="no entry 'bias'; the entries are: weight"):
        _ = tree.words.bias
    with pytest.raises(tilewright.Error, match="must take a module and its name"):
        preprocess_model_parameters(initialize_model=Model, custom_preprocessor=lambda module: {})
    assert copy.deepcopy(make_dot_access_dict({"a": {"b": 1}})).a.b == 1


def test_a_run_gives_the_sizes_of_convolutions_and_folding_keeps_their_result():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 4, 3, stride=2), nn.BatchNorm2d(4), nn.MaxPool2d(2))
    image = torch.rand(2, 3, 9, 13)
    model(image)  # The norm learns statistics.
    sizes = infer_ttnn_module_args(model=model.eval(), run_model=lambda m: m(image), device=None)
    assert (sizes[0].input_width, sizes[0].stride, sizes[2].input_height) == (13, (2, 2), 4)
    tree = preprocess_model(initialize_model=lambda: model, run_model=lambda m: m(image))
    assert tree[2].ttnn_module_args.input_channels == 4
    folded = nn.functional.conv2d(image, *fold_batch_norm2d_into_conv2d(*model[:2]), stride=2)
    torch.testing.assert_close(folded, model[:2](image))


def test_the_tracer_follows_a_tensor_through_both_libraries(device):
    with ttnn.tracer.trace():
        x = ttnn.from_torch(torch.exp(torch.ones(2, 32)), layout=ttnn.TILE_LAYOUT, device=device)
        unused = ttnn.neg(x)
        y = ttnn.to_torch(ttnn.add(x, x))
    graph = ttnn.tracer.visualize(y).source
    names = ("torch.ones", "torch.exp", "ttnn.from_torch", "ttnn.add", "ttnn.to_torch")
    assert all(name in graph for name in names) and "ttnn.neg" not in graph
    assert graph.count("[2, 32] float32") == 6
    with pytest.raises(tilewright.Error, match="needs tensors from"):
        ttnn.tracer.visualize(ttnn.neg(unused))
