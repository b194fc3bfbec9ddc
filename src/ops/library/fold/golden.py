"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from torch.nn import functional

from tilewright.ttnn._goldens import Function


def _fold(
    input: Any,
    stride_h: int,
    stride_w: int,
    use_transpose_as_fold: bool = False,
    output_shape: Any = None,
    padding: Any = (0, 0),
    collapse_output: bool = False,
) -> Any:
    images = input.permute(0, 2, 3, 1) if use_transpose_as_fold else input
    sides = [n for n in padding for _ in range(2)] if len(padding) == 2 else list(padding)
    sides += [0] * (6 - len(sides))
    images = functional.pad(images, sides[4:] + sides[2:4] + sides[:2])
    patches = images.unfold(1, stride_h, stride_h).unfold(2, stride_w, stride_w)
    result = patches.permute(0, 1, 2, 4, 5, 3).flatten(3)
    if use_transpose_as_fold:
        return result[tuple(map(slice, output_shape or ()))]
    return result.flatten(0, 2)[None, None] if collapse_output else result


GOLDEN: dict[str, Function] = {"fold": _fold}
