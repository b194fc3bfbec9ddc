"""What the operations of this folder should give, in PyTorch."""

from tilewright.ttnn._goldens import Function

_SAME = """tilize tilize_with_zero_padding tilize_with_val_padding untilize
    fill_implicit_tile_padding"""

GOLDEN: dict[str, Function] = {
    **dict.fromkeys(_SAME.split(), lambda input_tensor: input_tensor),
    "to_layout": lambda tensor: tensor,
    "untilize_with_unpadding": lambda input_tensor, output_tensor_end: input_tensor[
        tuple(slice(last + 1) for last in output_tensor_end)
    ],
}
