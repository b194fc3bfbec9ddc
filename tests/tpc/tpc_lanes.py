"""Runs one instruction on chosen register contents, and rounds exact numbers as a lane would."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
from ml_dtypes import bfloat16

from tilewright import _tpc
from tpc_harness import END, from_text, spaced

INTEGERS = {
    "i32": np.int32,
    "u32": np.uint32,
    "i16": np.int16,
    "u16": np.uint16,
    "i8": np.int8,
    "u8": np.uint8,
}
FLOATS = {"f32": np.float32, "bf16": bfloat16}
TYPES = INTEGERS | FLOATS
LANES = 512  # Whole vectors of every type.


def width(kind):
    return 8 * np.dtype(TYPES[kind]).itemsize


def bits(array):
    return array.view(f"u{array.itemsize}")


def exact(array):
    """Python's own integers, which do not overflow."""
    return array.astype(object)


def wrapped(numbers, kind):
    whole = np.array([int(n) % 2 ** width(kind) for n in numbers], f"u{width(kind) // 8}")
    return whole.view(TYPES[kind])


def clamped(numbers, kind):
    limits = np.iinfo(TYPES[kind])
    return wrapped([min(max(n, limits.min), limits.max) for n in numbers], kind)


def flushed(array):
    """As float64, with subnormals as zeros."""
    with np.errstate(invalid="ignore"):
        wide = array.astype(np.float64)
        return np.where(abs(wide) < 2.0**-126, np.copysign(0, wide), wide)


ROUNDINGS = {
    "rhne": round,
    "rz": math.trunc,
    "ru": math.ceil,
    "rd": math.floor,
    "rhaz": lambda x: math.trunc(x + (Fraction(1, 2) if x > 0 else -Fraction(1, 2))),
}


def to_float(numbers, kind, rounding="rhne"):
    """Rounds fractions and floats once. Subnormal results are flushed, and there is one NaN."""
    precision = width(kind) - 8
    largest = (2 - 2.0 ** (1 - precision)) * 2.0**127

    def one(number):
        if number == 0 or not math.isfinite(number):
            return float(number)
        exponent = math.frexp(number)[1]
        exponent -= abs(number) < Fraction(2) ** (exponent - 1)  # float() may have rounded it up.
        unit = Fraction(2) ** (exponent - precision)
        size = abs(float(ROUNDINGS[rounding](Fraction(number) / unit) * unit))
        if size > largest:
            inwards = rounding in ("rz", "ru" if number < 0 else "rd")
            size = largest if inwards else math.inf
        return math.copysign(size if size >= 2.0**-126 else 0, number)

    values = np.array([one(number) for number in numbers])
    lanes = values.astype(np.float32).astype(TYPES[kind])
    bits(lanes)[np.isnan(values)] = 2 ** (width(kind) - 1) - 1
    return lanes


@functools.cache
def samples(kind, seed=0):
    """Three operands: every pair of awkward values, then random ones."""
    rng = np.random.default_rng(seed)
    if kind in FLOATS:
        edges = [0, -0.0, 1, -1.5, 2.5, 0.5, 1e-40, -2e-38, 3e38, -3e9, np.inf, -np.inf, np.nan]
        scales = 2.0 ** rng.integers(-12, 34, (3, LANES))
        lanes = (rng.standard_normal((3, LANES)) * scales).astype(TYPES[kind])
        lanes[:, -150:] = rng.uniform(-300, 300, (3, 150))
    else:
        top = 2 ** width(kind)
        edges = wrapped([0, 1, 2, 7, 31, 33, -1, -2, -8, -32, top // 2, top // 2 - 1, 100], kind)
        lanes = rng.integers(0, 256, (3, LANES * width(kind) // 8), np.uint8).view(TYPES[kind])
        lanes[1, -150:] = wrapped(rng.integers(-width(kind), width(kind), 150), kind)
    pairs = np.array(list(itertools.product(edges, repeat=2))).T
    lanes[:2, : pairs.shape[1]] = pairs
    lanes.flags.writeable = False
    return tuple(lanes)


def _rows(register, array):
    """A row of 64 words for each case."""
    if register.startswith("VP"):
        array = np.packbits(array.reshape(-1, 256), axis=1, bitorder="little").view(np.uint32)
    elif register.startswith("V"):
        array = np.ascontiguousarray(array).view(np.uint32).reshape(-1, 64)
    else:
        # Nothing may depend on what lies above a narrow value.
        above = 0x5A5A5A5A >> 8 * array.itemsize << 8 * array.itemsize
        array = bits(array).reshape(len(array), -1).astype(np.uint32) | above
    return np.pad(array, ((0, 0), (0, 64 - array.shape[1])))


def _transfers(register, number, loads):
    steps = [f"spu: set_indx I31, b00100, {number}"]
    if register.startswith("V"):
        tensor = f"load: ld_tnsr {register}, 0, I31", f"store: st_tnsr 1, I31, {register}"
        return [*steps, tensor[not loads]]
    scalar = "S26" if register.startswith("I") else register
    for dim in range(5 if register.startswith("I") else 1):
        steps += [f"spu: set_indx I31, b00001, {dim}", f"load: gen_addr AD7, {int(not loads)}, I31"]
        access = [f"load: ld_g {scalar}, AD7" if loads else f"store: st_g AD7, {scalar}"]
        if register.startswith("I") and loads:
            access.append(f"spu: set_indx {register}, b{1 << dim:05b}, S26")
        elif register.startswith("I"):
            access.insert(0, f"spu: mov_irf_dim {dim} S26, {register}")
        steps += access
    return [*steps, "spu: set_indx I31, b00001, 0"]


def _read_back(register, rows, dtype):
    if register.startswith("VP"):
        return np.unpackbits(rows[:, :8].copy().view(np.uint8), bitorder="little").astype(bool)
    if register.startswith("V"):
        return rows.reshape(-1).view(dtype)
    words = rows[:, :5] if register.startswith("I") else rows[:, 0]
    return words.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def execute(code, inputs, outputs, march="gaudi"):
    """Runs `code` once for each vector, or scalar, of `inputs`, which maps registers to arrays.

    `outputs` maps registers to types, and their contents are returned. `code` is "slot: text", or a
    list of those. Every SIMD width must give the same bits.
    """
    given = np.stack([_rows(register, array) for register, array in inputs.items()])
    steps = ["spu: mov b11111 I31, I0"]
    steps += [step for i, name in enumerate(inputs) for step in _transfers(name, i, loads=True)]
    steps += [code] if isinstance(code, str) else code
    steps += [step for i, name in enumerate(outputs) for step in _transfers(name, i, loads=False)]
    text = spaced(*steps) + END
    space = (1, given.shape[1])
    results = []
    for target in _tpc.simd_targets() if " V" in text else [0]:
        _tpc.use_simd_target(target)
        try:
            kernel = from_text(text, march)
        finally:
            _tpc.use_simd_target(0)
        results.append(np.zeros((len(outputs), *given.shape[1:]), np.uint32))
        kernel.run(given, results[-1], index_space=space, boxes=space)
        assert np.array_equal(results[-1], results[0]), f"{code} depends on the SIMD width"
    return [
        _read_back(register, rows, dtype)
        for (register, dtype), rows in zip(outputs.items(), results[0], strict=True)
    ]


def assert_same(got, want, what, *operands):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    for lane in np.flatnonzero(bits(got) != bits(want))[:1]:
        given = [operand.flat[lane] for operand in operands]
        raise AssertionError(
            f"{what}, lane {lane} {given}: {got.flat[lane]}, not {want.flat[lane]}"
        )


def check_lanes(head, sources, want, old=None, units="SV", march="gaudi", before=()):
    """Checks `head dest, sources...` in the scalar and the vector unit.

    A result that is wider than its sources is dealt across a tuple, as is `old`.
    """
    ratio = want.itemsize // sources[0].itemsize
    for unit in units:
        parts = ratio if unit == "V" else 1
        inputs = {f"{unit}{4 + i}": source for i, source in enumerate(sources)}
        dest = {1: unit, 2: "D", 4: "A"}[parts]
        code = f"{'spu' if unit == 'S' else 'vpu'}: {head} {dest}0, {', '.join(inputs)}"
        if old is not None:
            inputs |= {f"{unit}{part}": old[part::parts] for part in range(parts)}
        outputs = {f"{unit}{part}": want.dtype for part in range(parts)}
        got = np.stack(execute([*before, code], inputs, outputs, march), axis=1).reshape(-1)
        assert_same(got, want, code, *sources)
