"""Instructions that move data: within a vector, through memory, and from the lookup tables."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilewright
from tpc_harness import END, MARCHES, bundle, from_text, spaced
from tpc_lanes import TYPES, assert_same, bits, execute, samples

RNG = np.random.default_rng(0)
SOURCE, OLD, CONTROL = RNG.integers(0, 256, (3, 512), np.uint8)
marches = pytest.mark.parametrize("march", MARCHES)


def groups(lanes, kind="u8"):
    """By vector, dual group, group and lane."""
    return bits(lanes.view(TYPES[kind])).reshape(2, 4, 2, -1).copy()


def check_move(text, want, march="gaudi"):
    inputs = {"V0": OLD, "V1": SOURCE, "V2": CONTROL}
    (got,) = execute(f"vpu: {text}", inputs, {"V0": want.dtype}, march)
    assert_same(got, want.reshape(-1), text)


@pytest.mark.parametrize("kind", ["f32", "i16", "u8"])
def test_shuffle(kind):
    source, want, control = (groups(lanes, kind) for lanes in (SOURCE, OLD, CONTROL))
    for place in np.ndindex(want.shape):
        if (byte := int(control[place])) & 0x80:
            want[place] = source[(*place[:2], byte >> 5 & 1, (byte & 31) % want.shape[3])]
    check_move(f"shuffle.{kind} V0, V1, V2", want)


@pytest.mark.parametrize(("kind", "stride"), [("i16", 2), ("u8", 2), ("i8", 4)])
@pytest.mark.parametrize("group", [0, 1])
def test_pack_and_unpack(kind, stride, group):
    source = groups(SOURCE, kind)[:, :, group]
    switches = f"source_group={group} element_stride={stride}"
    want, gathered = groups(OLD, kind), source[:, :, None, ::stride]
    want[..., group * gathered.shape[3] : (group + 1) * gathered.shape[3]] = gathered
    check_move(f"pack.{kind} {switches} V0, V1", want)
    for half in (0, 1):
        want = groups(OLD, kind).reshape(2, 4, -1)
        want[..., ::stride] = source[..., 16 * half : 16 * half + 16] if stride == 4 else source
        check_move(f"unpack.{kind} {switches} group_half={half} V0, V1", want)


@pytest.mark.parametrize("mask", [0xFFFFFFFF, 0x8000F0A1])
def test_moves_of_groups(mask):
    source, chosen = groups(SOURCE), [byte for byte in range(32) if mask >> byte & 1]

    def moved(*pairs):
        want = groups(OLD)
        for to, origin in pairs:
            want[(slice(None), *to, chosen)] = source[(slice(None), *origin, chosen)]
        return want

    want = moved(((0, 1), (0, 0)), ((2, 1), (2, 0)), ((3, 1), (3, 0)))
    check_move(f"mov_g g_en=0b10 dg_en=0b1101 V0, V1, {mask}", want)
    check_move(
        f"mov_dg src=3 dst=1 wr_lg=1 wr_ug=0 V0, V1, {mask}", moved(((1, 0), (3, 0))), "goya"
    )
    want = moved(((0, 0), (2, 0)), ((0, 1), (2, 1)), ((1, 1), (0, 1)), ((3, 0), (1, 0)))
    switches = "sdg0=2 sdg1=0 sdg2=3 sdg3=1 weg0=3 weg1=2 weg2=0 weg3=1"
    check_move(f"mov_dg.all {switches} V0, V1, {mask}", want)


@pytest.mark.parametrize("slot", ["vpu", "load"])
def test_moves_into_a_vector_predicate(slot):
    word, old = samples("u32")[2][:2], SOURCE % 2 == 0
    spread = (word[:, None, None] >> np.arange(32, dtype=np.uint32) & 1).astype(bool)
    for flavor in (0, 5, 8):
        want = old.reshape(2, 8, 32).copy()
        want[:, slice(None) if flavor == 8 else [flavor]] = spread
        got = execute(f"{slot}: mov {flavor} VP1, S0", {"S0": word, "VP1": old}, {"VP1": bool})
        assert_same(*got, want.reshape(-1), flavor)
    flags = np.array([True, False])
    got = execute(f"{slot}: mov VP1, SP2", {"SP2": flags, "VP1": old}, {"VP1": bool})
    assert_same(*got, flags.repeat(256), "from SP")


@pytest.mark.parametrize("size", [8, 16, 32])
def test_lane_ids(size):
    (got,) = execute(f"vpu: mov V0, V_LANE_ID_{size}", {"V0": OLD[:256]}, {"V0": f"u{size // 8}"})
    assert got.tolist() == list(range(2048 // size))


def test_the_lfsr_moves_on_only_when_it_is_read_under_that_name():
    code = ["LFSR, V0", "V1, LFSR_NO_CHANGE", "V2, LFSR", "V3, LFSR"]
    seed = SOURCE.view(np.uint32)
    outputs = dict.fromkeys(["V1", "V2", "V3"], np.uint32)
    peeked, first, second = execute([f"vpu: mov {text}" for text in code], {"V0": seed}, outputs)
    state = seed
    for _ in range(32):
        state = state >> 1 ^ (state & 1) * np.uint32(0x800002CC)
    assert_same(np.stack([peeked, first, second]), np.stack([seed, seed, state]), "LFSR")


@pytest.mark.parametrize("slot", ["load", "store"])
def test_prmt_indx(slot):
    index = RNG.integers(-99, 99, (1, 5), np.int32)
    selector = np.array([0o20314], np.int32)
    (got,) = execute(
        f"{slot}: prmt_indx I4, I4, S0", {"I4": index, "S0": selector}, {"I4": np.int32}
    )
    assert_same(got, index[:, [4, 1, 3, 0, 2]], "prmt_indx")


def test_a_bundle_reads_before_it_writes():
    x, y = SOURCE[:256].copy(), OLD[:256].copy()
    text = spaced("load: ld_tnsr V0, 0, I2", "load: ld_tnsr V1, 1, I2")
    text += bundle(load="mov V0, V1", vpu="mov V1, V0") + spaced("spu: nop")
    text += bundle(load="ld_tnsr V0, 0, I2", store="st_tnsr 0, I2, V0") + spaced("spu: nop")
    text += spaced("vpu: sub.u8 V0, V0, 1", "vpu: add.u8 V0, V0, V1", "store: st_tnsr 1, I2, V0")
    from_text(text + END).run(x, y)
    assert_same(np.stack([x, y]), np.stack([OLD[:256], 2 * SOURCE[:256] - 1]), "exchange")


def at(*coordinates):
    return [f"spu: set_indx I3, b{1 << d:05b}, {c % 2**32}" for d, c in enumerate(coordinates)]


def run(steps, *args, march="gaudi", **options):
    return from_text(spaced(*steps) + END, march).run(*args, **options)


@marches
@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint8])
def test_a_vector_access_is_judged_element_by_element_along_dimension_0(march, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    tensor = RNG.integers(0, 99, (2, 3, 2, 4, lanes + 9)).astype(dtype)
    rows = [(3, 1, 2, 1), (0, 0, 0, 0), (4, 0, 0, 0), (0, -1, 0, 0), (0, 0, 3, 0), (0, 0, 0, 2)]
    for start, row in [(s, r) for s in (0, 9, 10, -5, -lanes, 2**31 - 1, -(2**31)) for r in rows]:
        inside = all(0 <= c < size for c, size in zip(row, tensor.shape[3::-1], strict=True))
        kept = [i for i in range(lanes) if inside and 0 <= start + i < lanes + 9]
        places = (*(row[::-1] if inside else [0] * 4), [start + i for i in kept])
        loaded, stored = np.zeros(lanes, dtype), np.zeros_like(tensor)
        steps = ["load: ld_tnsr V0, 0, I3", "store: st_tnsr 1, I2, V0", "store: st_tnsr 2, I3, V0"]
        run(at(start, *row) + steps, tensor, loaded, stored, march=march, padding={0: 101})
        want_loaded, want_stored = np.full(lanes, 101, dtype), np.zeros_like(tensor)
        want_loaded[kept] = want_stored[places] = tensor[places]
        assert_same(loaded, want_loaded, (start, row))
        assert_same(stored, want_stored, (start, row))


@marches
@pytest.mark.parametrize(("half", "part"), [("low", slice(0, 128)), ("high", slice(128, 256))])
def test_halves_of_vectors(march, half, part):
    address = "0x100, S0" if march == "goya" else "0x100"
    held, old, out = SOURCE[:256].copy(), OLD[:256].copy(), np.zeros((4, 256), np.uint8)
    steps = [
        *["load: ld_tnsr V0, 1, I2", f"load: ld_tnsr_{half} V0, 0, I2", "store: st_tnsr 2, I3, V0"],
        *[*at(0, 1), "load: ld_tnsr V1, 0, I2", f"store: st_tnsr_{half} 2, I3, V1"],
        f"store: st_l_v {address}, V9",
        *[*at(0, 2), f"store: st_l_v_{half} {address}, V1", f"load: ld_l_v V2, {address}"],
        "store: st_tnsr 2, I3, V2",
        *[*at(0, 3), f"store: st_l_v {address}, V1", "load: ld_tnsr V0, 1, I2"],
        *[f"load: ld_l_v_{half} V0, {address}", "store: st_tnsr 2, I3, V0"],
    ]
    run(steps, held, old, out, march=march)
    old[part] = held[:128]
    stored = np.pad(held[part], (0, 128))
    assert_same(out, np.stack([old, stored, stored, old]), half)


def test_partial_accesses_and_tensor_numbers_in_registers():
    held, out = np.arange(100, 200, dtype=np.int32), np.zeros((2, 64), np.int32)
    registers = {27: 0, 28: 1, 30: 5 << 8 | 2, 31: 6 << 8 | 1}
    steps = [f"spu: mov.i32 S{number}, {value}" for number, value in registers.items()]
    steps += ["vpu: mov.i32 V0, 7", *at(10), "load: ld_tnsr V0, S27, I3, S30"]
    steps += ["store: st_tnsr S28, I2, V0", *at(20, 1), "store: st_tnsr 1, I3, V0, S31"]
    run(steps, held, out)
    want = np.zeros_like(out)
    want[0], want[0, 5:8], want[1, 20:22] = 7, held[10:13], held[11:13]
    assert_same(out, want, "partial")


def test_a_packing_store_puts_the_even_lanes_first():
    lanes, out = SOURCE[:256].view(np.uint16), np.zeros(100, np.uint16)
    run(["load: ld_tnsr V0, 0, I2", "store: st_tnsr pack 1, I2, V0"], lanes, out)
    assert_same(out, np.concatenate([lanes[0::2], lanes[1::2]])[:100], "pack")


@pytest.mark.parametrize(("dtype", "code"), [(np.float32, 7), (np.int16, 1), (bfloat16, 0x80)])
@pytest.mark.parametrize("op", range(4))
def test_read_modify_write(dtype, code, op):
    given, held = RNG.integers(-50, 50, (2, 60)).astype(dtype)
    want = [np.add, np.subtract, np.minimum, np.maximum][op](held, given)
    steps = [f"spu: mov.i32 S29, {code | op << 4 | 0x40}", "load: ld_tnsr V0, 0, I2"]
    run([*steps, "store: st_tnsr 1, I2, V0, S29"], given, held)
    assert_same(held, want, op)


def test_boxes_that_add_into_one_tensor_do_so_in_order():
    rows, total = RNG.standard_normal((3000, 64), np.float32), np.zeros(64, np.float32)
    steps = ["spu: mov.i32 S29, 0x47", "load: ld_tnsr V0, 0, I0", "store: st_tnsr 1, I2, V0, S29"]
    run(steps, rows, total, index_space=(1, 3000), boxes=3000)
    assert_same(total, np.cumsum(rows, axis=0)[-1], "the sum")


@marches
@pytest.mark.parametrize("dtype", [np.int32, np.uint16, np.int8])
def test_single_elements_of_a_tensor(march, dtype):
    held = np.arange(12, dtype=dtype).reshape(3, 4)
    spread = np.zeros(256 // held.itemsize, dtype)
    steps = [*at(3, 1), "load: gen_addr AD0, 0, I3", *at(4, 1), "store: gen_addr AD1, 0, I3"]
    steps += ["load: gen_addr AD2, 0, I2", "load: ld_g V0, AD0", "store: st_tnsr 1, I2, V0"]
    steps += ["load: ld_g S0, AD1", "store: st_g AD2, S0", "store: st_g AD1, S0"]
    run(steps, held, spread, march=march, padding={0: 99})
    assert (held.ravel().tolist(), set(spread)) == ([99, *range(1, 12)], {7})


@marches
def test_local_memories_hold_scalars_vectors_and_predicates(march):
    end = "0x13e00, S1" if march == "goya" else "S1"
    code = [f"spu: mov.i32 S1, {0x100 if march == 'goya' else 0x13F00}"]
    code += ["store: st_l 0x3fc, S0", "store: st_l 0, SP1", "load: ld_l S2, 0x3fc"]
    code += ["load: ld_l SP2, 0", f"store: st_l_v {end}, V0", f"load: ld_l_v V1, {end}"]
    code += [f"store: st_l_v {end}, VP1", f"load: ld_l_v VP2, {end}"]
    inputs = {"S0": OLD[:8].view(np.uint32), "SP1": np.array([False, True])}
    inputs |= {"V0": SOURCE, "VP1": CONTROL > 99}
    outputs = {"S2": np.uint32, "SP2": bool, "V1": np.uint8, "VP2": bool}
    for got, want in zip(execute(code, inputs, outputs, march), inputs.values(), strict=True):
        assert_same(got, want, "local memory")


@pytest.mark.parametrize(("march", "second", "per_dim"), [("goya", 0x44C, 12), ("gaudi", 0x438, 8)])
def test_a_kernel_reads_and_changes_descriptors(march, second, per_dim):
    out, held = np.zeros((2, 64), np.int32), np.arange(60, dtype=np.int32).reshape(4, 3, 5)
    size, stride = second + 0x10 + 2 * per_dim, second + 0x14 + 2 * per_dim
    steps = [f"load: ld_l mmio S0, {size}", f"load: ld_l mmio S1, {stride}"]
    steps += [f"store: st_l mmio {second + 0x10}, S1", f"store: st_l mmio {second + 8}, S0"]
    steps += [*at(0, 0, 1), "load: ld_tnsr V0, 1, I3", "store: st_tnsr 0, I2, V0"]
    run(steps, out, held, march=march)
    assert out[0].tolist() == [*range(15, 30), *[4] * 49]

    steps = ["spu: mov.i32 S0, 1000", f"store: st_l mmio {size}, S0", *at(0, 0, 4)]
    with pytest.raises(
        tilewright.Error, match="reaches byte 259 of argument 1, which has 240 bytes"
    ):
        run([*steps, "store: st_tnsr 1, I3, V0"], out, held, march=march)


def test_aso_counts_and_the_cache_instructions_change_nothing():
    code = ["store: aso", "store: aso vpu", "store: aso", "store: aso dec", "store: cache_flush"]
    code += [
        "store: cache_invalidate",
        "load: prefetch AD7",
        "spu: dbg",
        "load: ld_l mmio S0, 0x908",
    ]
    assert execute(code, {"S0": np.array([9], np.int32)}, {"S0": np.int32})[0].tolist() == [2]


def coefficients(index, numbers, march, lanes=("BV32",), number_of_c0=None):
    number = numbers[march != "goya"]
    first, rest = ("lookup_c0", "lookup_c1c2") if march == "goya" else ("lookup_1c", "lookup_2c")
    code = [f"load: {first} {lane} V0, V4, {number_of_c0 or number}" for lane in lanes]
    code += [f"load: {rest} {lane} D2, V4, {number}" for lane in lanes]
    return execute(code, {"V4": index}, dict.fromkeys(["V0", "V2", "V3"], index.dtype), march)


@marches
@pytest.mark.parametrize(
    ("numbers", "shift", "variant", "skip", "low", "high", "function"),
    [
        ((0, 0), 17, "tanh", 0, 0, 1, lambda x: np.tanh(x) / x),
        ((0, 0), 17, "tanh", 0, 1, 8, np.tanh),
        ((1, 1), 16, "sqrt_rsqrt", 0, 1, 4, lambda x: x**-0.5),
        ((2, 2), 16, "", 0, 1, 2, lambda x: np.log2(x) / (x - 1)),
        ((2, 2), 16, "", 128, 1.5, 2, np.log2),
        ((16, 128), 17, "sqrt_rsqrt", 0, 1, 4, np.sqrt),
        ((17, 129), 16, "", 0, 1, 2, np.reciprocal),
        ((18, 130), 17, "sin_cos", 0, 0, 1, lambda x: np.sin(x) / x),
        ((18, 130), 17, "sin_cos", 64, 0, 1, np.cos),
        ((32, 256), 17, "", 0, 1, 2, lambda x: 2 ** (x - 1)),
    ],
)
def test_the_float_tables(march, numbers, shift, variant, skip, low, high, function):
    x = np.linspace(low, high, 64 * 64 + 2, dtype=np.float32)[1:-1]
    code = f"vpu: get_lut_entry_and_interval_start.f32 {variant} D0, V1, {shift}"
    index, start = execute(code, {"V1": x}, {"V0": np.uint32, "V1": np.float32}, march)
    found = coefficients(index + np.uint32(skip), numbers, march)
    c0, c1, c2 = (c.view(np.float32).astype(float) for c in found)
    d = x.astype(float) - start
    want = function(x.astype(float))
    # Half a unit for the rounding of C0, and 0.7 for the cubic term of tanh at 2.
    error = abs(c0 + d * (c1 + d * c2) - want) / np.spacing(want.astype(np.float32))
    assert error.max() < 1.2


def test_an_interval_of_a_bf16():
    x = np.resize([1.0, 1.3, 2.75, 3.99], 128).astype(bfloat16)
    code = "vpu: get_lut_entry_and_interval_start.bf16 sqrt_rsqrt D0, V1, 5"
    index, start = execute(code, {"V1": x}, {"V0": np.uint16, "V1": bfloat16})
    assert (index[:4].tolist(), start[:4].tolist()) == ([0, 1, 5, 7], [1, 1.25, 2.5, 3.5])


@marches
@pytest.mark.parametrize(
    ("numbers", "scales", "low", "high", "function"),
    [
        ((34, 258), (15, 14, 16), 0, 8, np.tanh),
        ((35, 259), (15, 16, 19), 0, 8, lambda x: 1 / (1 + np.exp(-x))),
        ((36, 260), (15, 15, 16), 0, 16, lambda x: np.exp(-x)),
        ((37, 261), (15, 15, 15), 1, 4, np.reciprocal),
    ],
)
def test_the_tables_of_16_bit_integers(march, numbers, scales, low, high, function):
    x = np.linspace(low, high, 1024, endpoint=False)
    index, d = np.divmod(x, high / 64)
    form = [("BV16_LOW", "BV16_HIGH")] if march == "goya" else [("BV16",), numbers[1] + 8]
    found = coefficients(index.astype(np.int16), numbers, march, *form)
    got = sum(c / 2.0**scale * d**k for k, (c, scale) in enumerate(zip(found, scales, strict=True)))
    # Over a quarter, the cubic term of exp(-x) is worth 2.7 units; then C0 is rounded.
    assert abs(got - function(x)).max() < 3.5 * 2.0**-15


def test_a_table_of_bytes():
    index, d = np.divmod(np.linspace(0, 8, 256, endpoint=False), 1 / 8)
    lanes = [f"BV8_{lane}" for lane in range(4)]
    _, c0, c1 = coefficients(index.astype(np.int8), (40, None), "goya", lanes)
    assert abs((c0 + c1 * d) / 128 - np.exp(-index / 8 - d)).max() <= 1 / 128


def test_a_plain_lookup_sees_the_layout_of_a_table():
    entries = np.stack(coefficients(np.arange(64, dtype=np.uint32), (None, 129), "gaudi"), axis=1)
    index = np.arange(64, dtype=np.uint32)
    (words,) = execute("load: lookup BV32 V0, V1, 129", {"V1": index}, {"V0": np.uint32})
    assert_same(
        words.reshape(2, 32), np.pad(entries[:20].reshape(2, 30), ((0, 0), (0, 2))), "lines"
    )


@marches
@pytest.mark.parametrize(
    ("kind", "numbers", "places"),
    [
        ("u32", (42, 282), [0, 1, 2]),
        ("u16", (29, 140), [1, 2, 4, 5]),
        ("u8", (30, 141), [0, 1, 2, 4, 5]),
    ],
)
def test_the_shuffle_maps_reduce_each_group(march, kind, numbers, places):
    lanes = np.arange(64, dtype=np.uint32)
    maps = coefficients(lanes, numbers, march) + coefficients(lanes + 64, numbers, march)
    total = start = SOURCE[:256].view(TYPES[kind])
    for place in places:
        inputs = {"V1": total, "V2": maps[place]}
        total = total + execute(f"vpu: shuffle.{kind} V0, V1, V2", inputs, {"V0": total.dtype})[0]
    sums = start.reshape(8, -1).sum(axis=1, dtype=start.dtype)
    assert_same(total, sums.repeat(len(start) // 8), kind)
