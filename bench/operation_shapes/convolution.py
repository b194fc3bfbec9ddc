"""Layers of ResNet-18 on eight images, and the first convolution of Whisper."""

import ttnn

ROWS = {"layout": ttnn.ROW_MAJOR_LAYOUT}


def layer(side, inputs, outputs, stride=1):
    return lambda t: (
        ttnn.conv2d,
        [],
        {
            "input_tensor": t(1, 1, 8 * side * side, inputs, **ROWS),
            "weight_tensor": t(1, 1, 9 * inputs, outputs),
            "device": t.device,
            "in_channels": inputs,
            "out_channels": outputs,
            "batch_size": 8,
            "input_height": side,
            "input_width": side,
            "kernel_size": (3, 3),
            "stride": (stride, stride),
            "padding": (1, 1),
        },
    )


CASES = {
    "conv2d 8 x 56 x 56, 64 to 64 channels": layer(56, 64, 64),
    "conv2d 8 x 28 x 28, 128 to 256 channels, stride 2": layer(28, 128, 256, 2),
    "conv2d 8 x 7 x 7, 512 to 512 channels": layer(7, 512, 512),
    "conv1d 3000, 80 to 384 channels": lambda t: (
        ttnn.conv1d,
        [],
        {
            "input_tensor": t(1, 1, 3000, 80),
            "weight_tensor": t(1, 1, 3 * 96, 384),
            "device": t.device,
            "in_channels": 80,
            "out_channels": 384,
            "batch_size": 1,
            "input_length": 3000,
            "kernel_size": 3,
            "padding": 1,
        },
    ),
    "max_pool2d 112 x 112 x 64, 3 x 3, stride 2": lambda t: (
        ttnn.max_pool2d,
        [t(1, 1, 112 * 112, 64, **ROWS), 1, 112, 112, 64, (3, 3), (2, 2), (1, 1), (1, 1)],
        {},
    ),
    "avg_pool2d 56 x 56 x 256, 2 x 2, stride 2": lambda t: (
        ttnn.avg_pool2d,
        [t(1, 1, 56 * 56, 256, **ROWS), 1, 56, 56, 256, (2, 2), (2, 2), (0, 0)],
        {},
    ),
}
