"""Runs tpc-clang, and TPC-C that maps arrays to arrays."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16, float8_e4m3, float8_e5m2

from tpc_harness import from_text

TPC_CLANG = Path(sys.executable).with_name("tpc-clang")
DEVICE = Path(__file__).parents[2] / "device/tpc"

# The name in an intrinsic, the C type, and the stem of a vector's name.
LANES = {
    np.float32: ("f32", "float", "float"),
    bfloat16: ("bf16", "bf16", "bfloat"),
    np.float16: ("f16", "half", "half"),
    float8_e4m3: ("f8", "minifloat", "minifloat"),
    float8_e5m2: ("h8", "minihalf", "minihalf"),
    np.int32: ("i32", "int", "int"),
    np.uint32: ("u32", "unsigned", "uint"),
    np.int16: ("i16", "short", "short"),
    np.uint16: ("u16", "unsigned short", "ushort"),
    np.int8: ("i8", "char", "char"),
    np.uint8: ("u8", "unsigned char", "uchar"),
}


def clang(*arguments, **options):
    return subprocess.run(
        [TPC_CLANG, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options
    )


def succeed(*arguments, **options):
    done = clang(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def kernel_of(text, march="gaudi", *options, suffix=".c"):
    return from_text(text, march, suffix, options)


def vector_type(dtype, lanes=None):
    return f"{LANES[dtype][2]}{lanes or 256 // np.dtype(dtype).itemsize}"


def evaluate(expressions, a, b, march="gaudi", *options, vectors=False, result=None, before=""):
    """A row for each expression of `a` and `b`, element by element or a vector at a time."""
    dtype, result = a.dtype.type, result or a.dtype.type
    name, scalar, _ = LANES[dtype]
    out = LANES[result][0]
    if vectors:
        kind, step = vector_type(dtype), 256 // a.itemsize
        load, store = (
            f"v_{name}_ld_tnsr_b(at, {{}})",
            f"v_{out}_st_tnsr(at, out, ({vector_type(result)}){{}})",
        )
    else:
        kind, step = scalar, 1
        load = f"s_{name}_ld_g(gen_addr(at, {{}}))"
        store = f"s_{out}_st_g(gen_addr(at, out), {{}})"
    stores = "".join(f"{store.format(f'({one})')}; at[1]++;\n" for one in expressions)
    text = f"""{before}
    void main(tensor first, tensor second, tensor out, int count) {{
      for (int i = 0; i < count; i += {step}) {{
        int5 at = {{i}};
        {kind} a = {load.format("first")}, b = {load.format("second")};
        {stores}
      }}
    }}"""
    rows = np.full((len(expressions), a.size), 77, result)
    kernel_of(text, march, *options).run(a, b, rows, a.size, index_space=(1,))
    return rows


def awkward(dtype, seed, size=512):
    """Values of every magnitude, after the ends of the range."""
    rng = np.random.default_rng(seed)
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, size, np.int64, endpoint=True)
    values >>= rng.integers(0, limits.bits, size)
    ends = [limits.min, limits.max, 0, 1, limits.max // 2, limits.max // 2 + 1, limits.min + 1, -1]
    values[:64] = np.repeat(ends, 8) if seed % 2 else np.tile(ends, 8)
    return values.astype(dtype)


def assert_rows(expressions, got, want):
    for expression, row, expected in zip(expressions, got, want, strict=True):
        expected = np.asarray(expected).astype(row.dtype)
        np.testing.assert_array_equal(row.astype(float), expected.astype(float), expression)
