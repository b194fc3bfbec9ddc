"""Formulas on integers that run alike on blocks and on NumPy's arrays, and hard data for them."""

import types

import numpy as np

import ttl
import ttnn
from harness import run_kernel

TYPES = ("int32", "uint32", "uint16", "uint8")
SHAPE = (1, 2)

ON_BLOCKS = types.SimpleNamespace(
    min=ttl.math.min,
    max=ttl.math.max,
    clamp=ttl.math.clamp,
    sign=ttl.math.sign,
    where=ttl.block.where,
    fill=lambda value, like: ttl.block.fill(value, shape=SHAPE),
    cast=lambda x, name: ttl.math.typecast(x, getattr(ttnn, name)),
    truth=lambda x, like: x,
    row=lambda x: ttl.block.broadcast(x, dims=[0], shape=SHAPE),
)
ON_ARRAYS = types.SimpleNamespace(
    min=np.minimum,
    max=np.maximum,
    clamp=np.clip,
    sign=np.sign,
    where=lambda c, a, b: np.where(c == 1, a, b),
    fill=lambda value, like: np.full_like(like, value),
    cast=lambda x, name: x.astype(name),
    truth=lambda x, like: x.astype(like.dtype),
    row=lambda x: np.broadcast_to(x[:1], x.shape),
)

#: Each takes one of those two, two operands, and the limits of their type.
FORMULAS = {
    "arithmetic": [
        lambda m, a, b, limits: a * b + a - b,
        lambda m, a, b, limits: (200 - a) * 7 + limits.max,
        lambda m, a, b, limits: a * 8 - 3,
        lambda m, a, b, limits: -a,
        lambda m, a, b, limits: abs(a),
        lambda m, a, b, limits: a**5,
        lambda m, a, b, limits: m.min(a + b, b),
        lambda m, a, b, limits: m.max(a, b),
        lambda m, a, b, limits: m.clamp(a, 3, limits.max - 1),
        lambda m, a, b, limits: m.max(a, limits.min) + m.sign(b),
        lambda m, a, b, limits: m.fill(limits.min, a),
        lambda m, a, b, limits: m.fill(limits.max, a) - m.row(a + b),
    ],
    "comparisons": [
        lambda m, a, b, limits: a < b,
        lambda m, a, b, limits: a + a <= b,
        lambda m, a, b, limits: a > b,
        lambda m, a, b, limits: a >= b,
        lambda m, a, b, limits: a == b,
        lambda m, a, b, limits: a != b,
        lambda m, a, b, limits: a == 0,
        lambda m, a, b, limits: a != limits.min,
        lambda m, a, b, limits: a < limits.max,
        lambda m, a, b, limits: a > limits.min,
        lambda m, a, b, limits: a <= -1,
        lambda m, a, b, limits: 1 <= a,  # noqa: SIM300
        lambda m, a, b, limits: a < 1 << 40,
        lambda m, a, b, limits: m.where(a < b, a - b, b),
        lambda m, a, b, limits: m.where(a & 1, a, 9),
    ],
    "bits": [
        lambda m, a, b, limits: (a & b) ^ (a | 5),
        lambda m, a, b, limits: ~a | b,
        lambda m, a, b, limits: (a ^ limits.max) & 0x55,
        lambda m, a, b, limits: a << b,
        lambda m, a, b, limits: a >> b,
        lambda m, a, b, limits: (a << 3) >> 1,
        lambda m, a, b, limits: a >> 40,
        lambda m, a, b, limits: 1 << a,
    ],
    "division": [
        lambda m, a, b, limits: a // b,
        lambda m, a, b, limits: a % b,
        lambda m, a, b, limits: (a + b) // 7,
        lambda m, a, b, limits: a // 16 + b % 4,
        lambda m, a, b, limits: limits.max % b,
    ],
    "casts": [
        *(
            lambda m, a, b, limits, to=to: m.cast(m.cast(a + b, to), limits.dtype.name)
            for to in TYPES
        ),
        lambda m, a, b, limits: m.cast(m.cast(a >> 1, "float32") * 0.75, limits.dtype.name),
        lambda m, a, b, limits: m.where(m.cast(a, "float32") < m.cast(b, "float32"), a, b),
    ],
}


def operands(name, seed=0):
    """Every two of the type's awkward values meet; the rest have all sizes."""
    limits, rng = np.iinfo(name), np.random.default_rng(seed)
    awkward = [0, 1, 2, 3, 7, 15, 16, 31, 32, 33, 255, 256, 2**24 + 1, 2**31 - 1, 2**31, 2**31 + 1]
    awkward += [-x for x in awkward[1:]]
    special = np.array(awkward).astype(name)
    a, b = rng.integers(limits.min, limits.max, (2, 2048), dtype=name, endpoint=True)
    b[1500:] >>= rng.integers(0, limits.bits, 548).astype(name)
    count = special.size**2
    a[:count], b[:count] = np.repeat(special, special.size), np.tile(special, special.size)
    order = rng.permutation(2048)
    return a[order].reshape(32, 64), b[order].reshape(32, 64)


def on_both(formulas, name, seed=0, **settings):
    """What one kernel makes of all the formulas, and what NumPy does."""
    a, b = operands(name, seed)
    limits = np.iinfo(name)

    def body(left, right, out):
        with left.wait() as p, right.wait() as q:
            for formula in formulas:
                with out.reserve() as result:
                    result.store(formula(ON_BLOCKS, p, q, limits))

    dtype = getattr(ttnn, name)
    got = run_kernel(body, [[a], [b]], SHAPE, dtype, results=len(formulas), **settings)
    with np.errstate(all="ignore"):
        return got, np.array([formula(ON_ARRAYS, a, b, limits) for formula in formulas], np.float64)
