"""Classifies an image with ResNet-18, and compares the result with PyTorch's.

    tilewright run examples/resnet.py [NAME or FOLDER] [--image FILE]

The weights are a `model.safetensors` with timm's or torchvision's names. Reading them needs the
package safetensors, a name needs huggingface_hub too, and an image needs Pillow. Without an image,
the network looks at a pattern of stripes.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import tilewright
import ttnn

SIDE = 224
BLOCKS = [f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)]
# A window has up to 4,608 terms, which is too many for the default 16-bit sums.
COMPUTE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi3, fp32_dest_acc_en=True, packer_l1_acc=True
)


def network(model, x):
    """ResNet-18, in terms of the layers that `model` has."""
    x = model.pool(model.convolve(x, "conv1", "bn1", stride=2, relu=True))
    for block in BLOCKS:
        shrinks = f"{block}.downsample.0.weight" in model.weights
        y = model.convolve(x, f"{block}.conv1", f"{block}.bn1", stride=1 + shrinks, relu=True)
        y = model.convolve(y, f"{block}.conv2", f"{block}.bn2")
        if shrinks:
            x = model.convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride=2)
        x = model.join(x, y)
    return model.classify(x)


@dataclass
class InTorch:
    weights: dict

    def convolve(self, x, name, norm, stride=1, relu=False):
        weight = self.weights[f"{name}.weight"]
        x = functional.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        x = functional.batch_norm(x, *(self.weights[f"{norm}.{part}"] for part in parts))
        return x.relu() if relu else x

    def pool(self, x):
        return functional.max_pool2d(x, 3, stride=2, padding=1)

    def join(self, x, y):
        return (x + y).relu()

    def classify(self, x):
        return functional.linear(x.mean((2, 3)), self.weights["fc.weight"], self.weights["fc.bias"])


@dataclass
class Image:
    """ttnn keeps an image as (1, 1, pixels, channels), so its size must be carried along."""

    pixels: ttnn.Tensor
    side: int


@dataclass
class OnDevice:
    weights: dict
    device: ttnn.Device

    def convolve(self, x, name, norm, stride=1, relu=False):
        """A batch norm only scales and shifts each channel, so it is folded into the weights."""
        weights = self.weights
        scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        weight = weights[f"{name}.weight"] * scale[:, None, None, None]
        outputs, inputs, window, _ = weight.shape
        pixels, (side, _) = ttnn.conv2d(
            input_tensor=x.pixels,
            weight_tensor=ttnn.from_torch(weight, ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT),
            bias_tensor=ttnn.from_torch(
                bias.reshape(1, 1, 1, -1), ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT
            ),
            device=self.device,
            in_channels=inputs,
            out_channels=outputs,
            batch_size=1,
            input_height=x.side,
            input_width=x.side,
            kernel_size=(window, window),
            stride=(stride, stride),
            padding=(window // 2, window // 2),
            conv_config=ttnn.Conv2dConfig(
                activation=ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU) if relu else None,
                reshard_if_not_optimal=True,
            ),
            compute_config=COMPUTE,
            slice_config=ttnn.Conv2dL1FullSliceConfig,
            return_output_dim=True,
        )
        return Image(pixels, side)

    def pool(self, x):
        size = 1, x.side, x.side, x.pixels.shape[-1]
        window = {"kernel_size": (3, 3), "stride": (2, 2), "padding": (1, 1), "dilation": (1, 1)}
        pixels = ttnn.max_pool2d(x.pixels, *size, **window, output_layout=ttnn.TILE_LAYOUT)
        return Image(pixels, (x.side + 1) // 2)

    def join(self, x, y):
        relu = ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU)
        return Image(ttnn.add(y.pixels, x.pixels, activations=[relu]), x.side)

    def classify(self, x):
        weight, bias = (
            ttnn.from_torch(each, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=self.device)
            for each in (self.weights["fc.weight"].T, self.weights["fc.bias"][None])
        )
        features = ttnn.global_avg_pool2d(x.pixels)
        return ttnn.linear(features, weight, bias=bias, compute_kernel_config=COMPUTE)


def compare(weights, picture):
    """`picture` is square, with its channels last. Returns our logits and PyTorch's."""
    expected = network(InTorch(weights), picture.permute(2, 0, 1)[None]).flatten()

    device = ttnn.open_device(device_id=0, l1_small_size=1 << 15)
    pixels = ttnn.from_torch(
        picture.reshape(1, 1, -1, 3), ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT, device=device
    )
    with tilewright.profile() as profile:
        result = network(OnDevice(weights, device), Image(pixels, len(picture)))
    logits = ttnn.to_torch(result).float().flatten()
    hertz = tilewright.last_run().cycles / tilewright.last_run().seconds
    ttnn.close_device(device)

    cycles = Counter()
    for row in profile.rows:
        cycles[row.operation] += row.cycles
    for operation, count in cycles.most_common():
        print(f"{operation:24}{count:10,} cycles")
    print(
        f"{hertz / profile.cycles:.0f} simulated images a second, in {len(profile.rows)} launches"
    )
    for name, each in [("Tilewright", logits), ("PyTorch", expected)]:
        print(f"{name}'s five likeliest classes: {each.topk(5).indices.tolist()}")
    print(f"The logits' correlation is {np.corrcoef(logits, expected)[0, 1]:.5f}")
    return logits, expected


def read_weights(model):
    from safetensors.torch import load_file

    if Path(model).is_dir():
        return load_file(Path(model, "model.safetensors"))
    from huggingface_hub import hf_hub_download

    return load_file(hf_hub_download(model, "model.safetensors"))


def read_picture(path):
    """It is scaled as ImageNet's pictures were in training."""
    if path is None:
        y, x = np.mgrid[:SIDE, :SIDE]
        colours = np.sin((x + 12 * np.sin(y / 19))[..., None] / [3.0, 3.1, 3.2]) / 2 + 0.5
    else:
        from PIL import Image, ImageOps

        colours = np.asarray(ImageOps.fit(Image.open(path).convert("RGB"), (SIDE, SIDE))) / 255
    return torch.tensor((colours - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", nargs="?", default="timm/resnet18.a1_in1k")
    parser.add_argument("--image", help="a file that Pillow can read")
    options = parser.parse_args()
    weights = {name: each.float() for name, each in read_weights(options.model).items()}
    if "layer4.1.conv2.weight" not in weights or "layer1.2.conv1.weight" in weights:
        parser.error(f"{options.model} is not a ResNet-18 with timm's or torchvision's names")
    compare(weights, read_picture(options.image))


if __name__ == "__main__":
    main()
