"""A decode step has 32 rows, and a prefill 512."""

import ttnn

ROWS = {"layout": ttnn.ROW_MAJOR_LAYOUT}
TILES = {"layout": ttnn.TILE_LAYOUT}
SILU = {"input_tensor_a_activations": [ttnn.UnaryOpType.SILU]}


def _cases(m: int) -> dict:
    def call(operation, *operands, **keywords):
        return lambda t: (operation, [t(*shape, **how) for shape, how in operands], keywords)

    x, rows = ((m, 4096), TILES), ((m, 4096), ROWS)
    calls = {
        "add": call(ttnn.add, x, x),
        "add, a bias": call(ttnn.add, x, ((4096,), TILES)),
        "multiply, a column": call(ttnn.multiply, x, ((m, 1), TILES)),
        "multiply with silu": call(ttnn.multiply, x, x, **SILU),
        "gelu": call(ttnn.gelu, x),
        "addcmul": call(ttnn.addcmul, x, x, x),
        "typecast to bfloat8_b": call(ttnn.typecast, x, dtype=ttnn.bfloat8_b),
        "add, row-major": call(ttnn.add, rows, rows),
        "silu, row-major": call(ttnn.silu, rows),
        "add, a row-major bias": call(ttnn.add, x, ((4096,), ROWS)),
        "add, row-major, a bias": call(ttnn.add, rows, ((4096,), ROWS)),
        "add, row-major and tiled": call(ttnn.add, rows, x),
    }
    return {f"{label}, {m} x 4096": each for label, each in calls.items()}


CASES = _cases(32) | _cases(512)
