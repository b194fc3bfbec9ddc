"""Softmaxes, norms, reductions and choices, on the shapes of a decode step and of a prefill."""

import ttnn

ROWS = {"layout": ttnn.ROW_MAJOR_LAYOUT}


def plain(operation, shape, *arguments, **options):
    return lambda t: (operation, [t(*shape, **options), *arguments], {})


def norm(operation, shape, *vectors):
    return lambda t: (operation, [t(*shape)], {name: t(shape[-1]) for name in vectors})


def indexed(operation, rows, width, count):
    def case(t):
        index = t.of(t.random.integers(0, width, (rows, count)), ttnn.uint32)
        source = [t(rows, count)] if operation is ttnn.scatter else []
        return operation, [t(rows, width), -1, index, *source], {}

    return case


CASES = {
    "softmax, decode: 32 x 32 x 1024": plain(ttnn.softmax, (32, 32, 1024)),
    "softmax, decode: 32 x 32768": plain(ttnn.softmax, (32, 32768)),
    "softmax, prefill: 8 x 512 x 512": plain(ttnn.softmax, (8, 512, 512)),
    "rms_norm, decode: 32 x 576": norm(ttnn.rms_norm, (32, 576), "weight"),
    "rms_norm, decode: 32 x 4096": norm(ttnn.rms_norm, (32, 4096), "weight"),
    "rms_norm, prefill: 512 x 4096": norm(ttnn.rms_norm, (512, 4096), "weight"),
    "layer_norm, decode: 32 x 4096": norm(ttnn.layer_norm, (32, 4096), "weight", "bias"),
    "layer_norm, prefill: 1024 x 1024": norm(ttnn.layer_norm, (1024, 1024), "weight", "bias"),
    "group_norm: 4096 x 320": lambda t: (ttnn.group_norm, [t(1, 1, 4096, 320)], {"num_groups": 32}),
    "sum, decode: 32 x 4096": plain(ttnn.sum, (32, 4096), -1),
    "sum, prefill: 512 x 4096": plain(ttnn.sum, (512, 4096), -1),
    "max, decode: 32 x 32768": plain(ttnn.max, (32, 32768), -1),
    "var, prefill: 512 x 4096": plain(ttnn.var, (512, 4096), -1),
    "fast_reduce_nc, decode: 8 x 32 x 4096": lambda t: (
        ttnn.experimental.fast_reduce_nc,
        [t(1, 8, 32, 4096)],
        {"dims": [1]},
    ),
    "argmax, decode: 32 x 32768": plain(ttnn.argmax, (32, 32768), -1),
    "argmax, decode: 32 x 32768, row-major": plain(ttnn.argmax, (32, 32768), -1, **ROWS),
    "cumsum, decode: 32 x 32768": plain(ttnn.cumsum, (32, 32768), -1),
    "cumsum, prefill: 512 x 2048": plain(ttnn.cumsum, (512, 2048), -1),
    "topk, decode: 32 of 32 x 32768": plain(ttnn.topk, (32, 32768), 32),
    "sort: 128 x 1024": plain(ttnn.sort, (128, 1024)),
    "gather: 512 of 512 x 1024": indexed(ttnn.gather, 512, 1024, 512),
    "scatter: 512 into 512 x 1024": indexed(ttnn.scatter, 512, 1024, 512),
}
