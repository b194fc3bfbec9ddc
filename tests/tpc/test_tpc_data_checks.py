"""The checks of data: each finds its fault at every level and cut, and passes its near misses."""

import functools
import re

import numpy as np
import pytest
import torch

import tilewright
from tpc_harness import END, from_text, spaced

LEVELS = ("-O0", "-O1", "-O2")
# So that a kernel's own first line is line 1 of its file.
HEAD = """#define AT(row) ((int5){0, row})
#define LOAD(t, row) v_f32_ld_tnsr_b(AT(row), t)
#define STORE(t, row, value) v_f32_st_tnsr(AT(row), t, value)
#define FIRST get_index_space_offset()[0]
#define EACH(row) for (int row = FIRST; row < FIRST + get_index_space_size()[0]; row++)
#line 1
"""
levels = pytest.mark.parametrize("level", LEVELS)
pytestmark = pytest.mark.filterwarnings("error::tilewright.CheckWarning")


@functools.cache
def build(source, level="-O2", march="gaudi"):
    return from_text(HEAD + source, march, ".c", [level, "-w"])


def rows(count, seed=0):
    return np.random.default_rng(seed).integers(1, 99, (count, 64)).astype(np.float32)


def finding(kernel, *args, **options):
    """The check, the lines of the error and of its notes, and the text."""
    with pytest.raises(tilewright.Error) as caught:
        kernel.run(*args, **options)
    error = caught.value
    places = [error.location, *(note.location for note in error.notes)]
    return error.check, [place.line for place in places if place], str(error)


SUM = """void main(tensor in, tensor out) {
  float64 sum = 0;
  EACH(row) sum += LOAD(in, row);
  STORE(out, 0, sum);
}"""


@pytest.mark.parametrize("boxes", [None, 1, 2, 7, 10**6])
@pytest.mark.parametrize("count", [2, 9, 20_000])
@pytest.mark.parametrize("make", [rows, lambda count: np.ones((count, 64), np.float32)])
def test_partial_sums_race_whatever_the_cut_the_size_and_the_values(boxes, count, make):
    check, lines, text = finding(
        build(SUM), make(count), rows(1), index_space=(count,), boxes=boxes
    )
    assert (check, lines) == ("race", [4, 4])
    assert "of argument 1 ('out')" in text


def test_one_member_cannot_race():
    x, out = rows(1), rows(1, 1)
    build(SUM).run(x, out)
    np.testing.assert_array_equal(out, x)


def test_a_race_takes_its_severity():
    x, out = rows(9), rows(1)
    with tilewright.checks(race="warning"), pytest.warns(tilewright.CheckWarning) as heard:
        build(SUM).run(x, out, index_space=(9,))
    assert [warning.message.check for warning in heard] == ["race"]
    np.testing.assert_array_equal(out[0], x.sum(0))
    with tilewright.checks(race="off"):
        build(SUM).run(x, out, index_space=(9,))


def test_boxes_that_store_one_constant_only_waste_time():
    kernel, out = build("void main(tensor out) { STORE(out, 0, 5.0f); }"), rows(1)
    with pytest.warns(tilewright.CheckWarning, match="equal-writes"):
        kernel.run(out, index_space=(4,))
    assert (out == 5).all()


def test_boxes_that_forget_their_offset_race():
    kernel = build("""void main(tensor in, tensor out) {
      for (int row = 0; row < get_index_space_size()[0]; row++)
        STORE(out, row, LOAD(in, row)); }""")
    assert finding(kernel, rows(9), rows(9), index_space=(9,))[0] == "race"


def test_adding_into_memory_is_no_race_until_a_box_also_clears_it():
    add = "EACH(r) v_f32_st_tnsr_rmw(AT(0), out, LOAD(in, r), MkRMW(e_rmw_fp32, e_rmw_add, 1, 0));"
    x, out = rows(40), np.zeros((1, 64), np.float32)
    build(f"void main(tensor in, tensor out) {{ {add} }}").run(x, out, index_space=(40,), boxes=3)
    np.testing.assert_array_equal(out[0], x.sum(0))
    clears = build(
        f"void main(tensor in, tensor out) {{ if (FIRST == 0) STORE(out, 0, 0);\n{add} }}"
    )
    assert finding(clears, x, out, index_space=(40,))[0] == "race"


@levels
@pytest.mark.parametrize(("count", "distance"), [(2, 1), (9, 1), (6000, 1), (6000, 4321)])
def test_a_member_loads_what_another_stores(level, count, distance):
    kernel = build(
        """void main(tensor t, int distance) { EACH(row) {
          float64 later = LOAD(t, row + distance);
          STORE(t, row, later); } }""",
        level,
    )
    for boxes in (1, 2):
        found = finding(kernel, rows(count), distance, index_space=(count,), boxes=boxes)
        assert found[:2] == ("race", [2, 3])


@pytest.mark.parametrize("distance", [5, -5])
@pytest.mark.parametrize("own", ["LOAD(t, row)", "1.0f"])
def test_one_odd_member_among_many_is_found(distance, own):
    kernel = build(f"""void main(tensor t, int distance) {{ EACH(row)
      STORE(t, row, row == 1234 ? LOAD(t, row + distance) : {own}); }}""")
    for boxes in (1, 4):
        assert finding(kernel, rows(6000), distance, index_space=(6000,), boxes=boxes)[0] == "race"


SCATTER = """void main(tensor in, tensor where, tensor out) {
  EACH(row) STORE(out, s_i32_ld_g(gen_addr((int5){row}, where)), LOAD(in, row));
}"""


def test_one_clash_among_many_members_is_found():
    count = 5000
    x, out = rows(count), rows(count, 1)
    where = np.random.default_rng(2).permutation(count).astype(np.int32)
    build(SCATTER).run(x, where, out, index_space=(count,))
    np.testing.assert_array_equal(out[where], x)
    where[3777] = where[1234]
    check, _, text = finding(build(SCATTER), x, where, out, index_space=(count,))
    assert (check, re.findall(r"member \((\d+)\)", text)) == ("race", ["3777", "1234"])


@levels
@pytest.mark.parametrize("boxes", [1, 3, 50])
def test_work_in_place_passes_although_pipelined_loads_run_ahead(level, boxes):
    kernel = build(
        "void main(tensor a, tensor b) { EACH(r) STORE(b, r, LOAD(a, r) * 3 + 1); }", level
    )
    x = rows(50)
    kernel.run(x, x, index_space=(50,), boxes=boxes)
    np.testing.assert_array_equal(x, rows(50) * 3 + 1)


def test_lanes_that_are_loaded_and_never_stored_do_not_race():
    kernel = build("""void main(tensor t) { EACH(part) {
      int5 at = {16 * part};
      v_f32_st_tnsr_partial(at, t, v_f32_ld_tnsr_b(at, t) + 1, 15, 0); } }""")
    x = rows(1)
    kernel.run(x, index_space=(4,), boxes=2)
    np.testing.assert_array_equal(x, rows(1) + 1)


RUNNING_SUM = """void main(tensor in, tensor out) {
  for (int row = 1; row < get_dim_size(in, 1); row++) {
    float64 sum = LOAD(in, row - 1) + LOAD(in, row);
    STORE(out, row, sum);
    %s
  }
}"""


@levels
@pytest.mark.parametrize("count", [3, 4, 5, 40])
def test_a_running_sum_through_two_arguments(level, count):
    x = rows(count)
    assert finding(build(RUNNING_SUM % "", level), x, x)[:2] == ("tpc-overlap", [3, 4])
    x = rows(count)
    build(RUNNING_SUM % "aso(SW_INC | SW_SPU);", level).run(x, x)
    np.testing.assert_array_equal(x, rows(count).cumsum(0))


@levels
@pytest.mark.parametrize("shift", range(-7, 8))
def test_views_that_overlap_pass_exactly_if_loads_come_first(level, shift):
    kernel = build(
        """void main(tensor in, tensor out, int count) {
          for (int pass = 0; pass < 2; pass++)
            for (int r = pass * count; r < (pass + 1) * count; r++)
              STORE(out, r, LOAD(in, r) + 1); }""",
        level,
    )
    for count in (4, 5, 11):
        x = rows(40)
        source, target = x[7:], x[7 + shift :]
        if shift > 0:
            assert finding(kernel, source, target, count)[0] == "tpc-overlap"
            continue
        kernel.run(source, target, count)
        np.testing.assert_array_equal(target[: 2 * count], rows(40)[7 : 7 + 2 * count] + 1)


@levels
def test_scalars_through_two_arguments_are_right_or_reported(level):
    kernel = build(
        """void main(tensor in, tensor out, int n) {
          s_i32_st_g(gen_addr((int5){0}, out), n * n * n);
          s_i32_st_g(gen_addr((int5){1}, out), s_i32_ld_g(gen_addr((int5){0}, in))); }""",
        level,
    )
    x = np.ones(2, np.int32)
    kernel.run(x, x, 1)  # The store changes nothing, so the order does not matter.
    if level == "-O0":
        kernel.run(x, x, 3)
        assert x.tolist() == [27, 27]
    else:
        assert finding(kernel, x, x, 3)[:2] == ("tpc-overlap", [3, 2])


VECTOR_STORE, SCALAR_STORE = "STORE(t, 0, 2.0f);", "s_f32_st_g(gen_addr(AT(0), t), 2.0f);"
VECTOR_LOAD, SCALAR_LOAD = "LOAD(t, 0)", "s_f32_ld_g(gen_addr(AT(0), t))"


@pytest.mark.parametrize(
    ("store", "fence", "load", "passes"),
    [
        (VECTOR_STORE, "", VECTOR_LOAD, False),
        (VECTOR_STORE, "aso(0, never);", VECTOR_LOAD, False),
        (VECTOR_STORE, "cache_flush();", VECTOR_LOAD, False),
        (VECTOR_STORE, "aso();", VECTOR_LOAD, True),
        (VECTOR_STORE, "", "LOAD(t, 1)", True),
        (VECTOR_STORE, "", SCALAR_LOAD, False),
        (SCALAR_STORE, "", SCALAR_LOAD, True),
        (SCALAR_STORE, "", VECTOR_LOAD, False),
        (SCALAR_STORE, "cache_flush();", VECTOR_LOAD, True),
    ],
)
def test_fences(store, fence, load, passes):
    kernel = build(f"void main(tensor t, bool never) {{ {store} {fence}\nSTORE(t, 2, {load}); }}")
    if passes:
        kernel.run(rows(3), False)
    else:
        assert finding(kernel, rows(3), False)[:2] == ("tpc-fence", [2, 1])


@levels
@pytest.mark.parametrize(
    "body",
    [
        "float64 a[8]; for (int i = 0; i < n; i++) a[i] = LOAD(t, i);\nSTORE(t, 0, a[n]);",
        "float a[8]; for (int i = 0; i < n; i++) a[i] = i;\nSTORE(t, 0, a[n]);",
        "float64 a[4]; for (int i = 0; i < 4; i++)\na[i] += LOAD(t, i); STORE(t, 0, a[0] + a[3]);",
        "char a[8]; a[n] = 1;\nSTORE(t, 0, (float)a[n + 1]);",
    ],
)
def test_local_memory_that_was_never_written(level, body):
    if "char" in body:
        body = body.replace("char a[8];", "int words[2]; char* a = (char*)words;")
    check, lines, _ = finding(build(f"void main(tensor t, int n) {{ {body} }}", level), rows(8), 5)
    assert check == "unwritten"
    assert "char" in body or lines == [2]


@levels
def test_unwritten_local_memory_may_be_moved_and_ignored(level):
    kernel = build(
        """void main(tensor t, int n) { float64 a[8], b[8];
          for (int i = 0; i < n; i++) a[i] = LOAD(t, i);
          for (int i = 0; i < n + 3; i++) b[i] = a[i];
          STORE(t, 7, b[n - 1]); }""",
        level,
    )
    x = rows(8)
    kernel.run(x, 5)
    np.testing.assert_array_equal(x[7], x[4])


def test_a_box_cannot_use_what_an_earlier_one_left_in_local_memory():
    kernel = build("""void main(tensor t, int n) { float64 a[8];
      if (FIRST == 0) a[n] = 1; EACH(row) STORE(t, row, a[n - 1 + get_dim_size(t, 2)]); }""")
    assert finding(kernel, rows(4), 2, index_space=(4,), boxes=1)[0] == "unwritten"


@levels
@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("a[n] = 1;", "stores to vector 4 of a local array that has 4 vectors"),
        ("a[0] = a[n];", "loads vector 4"),
        ("b[n - 5] = 1;", "stores to vector -1"),
        ("a[n * 1000] = 1;", "stores to vector 4000"),
        ("for (int i = 0; i <= 4; i++) a[i] = LOAD(t, i);", "stores to vector 4"),
        ("for (float64* p = a; p <= a + n; p++) *p = 1;", "stores to vector 4"),
        ("s[n] = 1;", "stores to word 4 of a local array that has 4 words"),
    ],
)
def test_an_index_past_a_local_array(level, statement, words):
    kernel = build(
        f"""void main(tensor t, int n) {{ float64 a[4] = {{0}}, b[4] = {{0}}; float s[4] = {{0}};
          {statement}
          STORE(t, 0, a[n & 3] + b[n & 3] + s[n & 3]); }}""",
        level,
    )
    check, lines, text = finding(kernel, rows(8), 4)
    assert (check, lines) == ("tpc-index", [2])
    assert words in text


@pytest.mark.parametrize("march", ["goya", "gaudi", "gaudi2", "gaudi3"])
@pytest.mark.parametrize("operator", ["/", "%"])
def test_division_by_zero(march, operator):
    kernel = build(
        f"""void main(tensor x, tensor y, tensor out, int a, int b, int guards) {{
          int64 p = v_i32_ld_tnsr_b(AT(0), x), q = v_i32_ld_tnsr_b(AT(0), y);
          int64 lanes = p {operator} q;
          int one = guards && b == 0 ? 0 : a {operator} b;
          if (guards) lanes = v_i32_sel_eq_i32_b(q, 0, 0, lanes);
          v_i32_st_tnsr(AT(0), out, lanes + one); }}""",
        march=march,
    )
    x, y, out = np.arange(50, dtype=np.int32), np.full(50, 7, np.int32), np.zeros(50, np.int32)
    kernel.run(x, y, out, 0, 3, 0)  # The lanes past the tensor are divided by its padding, 0.
    np.testing.assert_array_equal(out, x // 7 if operator == "/" else x % 7)
    for dividend in (0, 7):
        assert finding(kernel, x, y, out, dividend, 0, 0)[:2] == ("tpc-division", [4])
    y[0] = 0
    assert finding(kernel, x, y, out, 7, 3, 0)[:2] == ("tpc-division", [3])
    kernel.run(x, y, out, 7, 0, 1)


@levels
def test_elements_of_another_size(level):
    kernel = build(
        """void main(tensor in, tensor out, int isNarrow) { float64 value;
          if (isNarrow) value = (float64)v_i16_ld_tnsr_b(AT(0), in);
          else value = LOAD(in, 0);
          STORE(out, 0, value); }""",
        level,
    )
    words, halves = np.arange(64, dtype=np.int32), np.arange(128, dtype=np.int16)
    kernel.run(words, rows(1), 0)
    kernel.run(halves, rows(1), 1)
    assert finding(kernel, words, rows(1), 1)[:2] == ("tpc-element-size", [2])
    assert finding(kernel, halves, rows(1), 0)[:2] == ("tpc-element-size", [3])
    assert finding(kernel, words, halves, 0)[:2] == ("tpc-element-size", [4])


def test_assembly_is_checked_too():
    store, load = "store: st_tnsr 0, I0, V0", "load: ld_tnsr V1, 0, I0"
    kernel = from_text(spaced(store, load, "store: st_tnsr 1, I0, V1") + END)
    assert finding(kernel, rows(1), rows(1))[:2] == ("tpc-fence", [9, 1])


COPY = """void main(tensor in, tensor out) { int5 at = 0;
  for (at[2] = 0; at[2] < get_dim_size(in, 2); at[2]++)
    for (at[1] = 0; at[1] < get_dim_size(in, 1); at[1]++)
      v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, in)); }"""


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, :, 5:45],
        lambda x: x[1::2, ::3, 70:],
        lambda x: x.swapaxes(0, 1)[..., :64],
        lambda x: x[2:3, :, 9:10],
        lambda x: x[:, 4, :33],
    ],
)
def test_views_are_tensors(wrap, view):
    x = np.random.default_rng(0).standard_normal((5, 7, 100), np.float32)
    out, want = np.zeros_like(x), np.zeros_like(x)
    view(want)[...] = view(x)
    build(COPY).run(view(wrap(x)), view(wrap(out)))
    np.testing.assert_array_equal(out, want)


def test_interleaved_views_do_not_overlap_and_a_broadcast_is_a_view():
    x = rows(8)
    build(COPY).run(x[:, :32], x[:, 32:])
    np.testing.assert_array_equal(x[:, 32:], rows(8)[:, :32])
    build(COPY).run(np.broadcast_to(rows(1, 1), (8, 64)), x)
    assert (x == rows(1, 1)).all()
    with pytest.raises(ValueError, match="argument 0 has a stride of -256 bytes"):
        build(COPY).run(x[::-1], x)
