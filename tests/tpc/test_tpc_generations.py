"""What differs in the objects of Gaudi2 and Gaudi3: metadata, compression and registers."""

import re
import struct

import numpy as np
import pytest

import tilewright
from object_checker import listing_of, violations
from tilewright import tpc
from tpc_c_harness import clang, kernel_of, succeed
from tpc_harness import KERNELS, check_case

each_march = pytest.mark.parametrize("march", ["gaudi2", "gaudi3"])
each_level = pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])


def sections(path):
    """The contents of an ELF32 file's sections, by name."""
    data = path.read_bytes()
    start, count, names = struct.unpack_from("<32xI12xHH", data)
    rows = np.frombuffer(data, "<u4", 10 * count, start).reshape(count, 10)
    contents = [data[row[4] : row[4] + row[5]] for row in rows]
    titles = (contents[names][row[0] :].split(b"\0")[0].decode() for row in rows)
    return dict(zip(titles, contents, strict=True))


@pytest.mark.parametrize(("march", "code"), [("gaudi2", 4), ("gaudi3", 5)])
def test_the_metadata_is_what_the_current_runtime_reads(march, code, tmp_path):
    succeed("-c", f"-mcpu={march}", KERNELS / "histogram_i32.c", "-o", tmp_path / "k.o")
    metadata = sections(tmp_path / "k.o")[".tpc_metadata"]
    assert (len(metadata), metadata[0], metadata[8]) == (262, 20, code)
    assert metadata[41] == 1, "without irf32Mode, the core would use coordinates of 44 bits"
    assert tpc.load(tmp_path / "k.o").march == march


@each_march
@pytest.mark.parametrize("name", ["embedding_bag_f32", "softmax_f32"])
def test_compression_changes_only_the_size_and_a_listing_gives_the_object(march, name, tmp_path):
    short, long, again = (tmp_path / f"{stem}.o" for stem in ("short", "long", "again"))
    succeed("-c", f"-march={march}", KERNELS / f"{name}.c", "-o", short)
    succeed("-c", f"-march={march}", "-no-instr-compress", KERNELS / f"{name}.c", "-o", long)
    assert len(sections(short)[".text"]) < len(sections(long)[".text"])
    assert check_case(tpc.load(short), name).bundles == check_case(tpc.load(long), name).bundles
    succeed("-c", f"-march={march}", "-xassembler", "-", "-o", again, input=listing_of(short))
    for section in (".text", ".tpc_metadata"):
        assert sections(again)[section] == sections(short)[section]


@each_march
@each_level
def test_scalar_arguments_survive_four_nested_loops(march, level):
    names = [f"a{i}" for i in range(30)]
    loops = "".join(f"for (int i{i} = 0; i{i} < a{i}; i{i}++)" for i in range(4))
    stores = "".join(f"s_i32_st_g(gen_addr(at, out), {x} + sum); at[0]++;" for x in names)
    text = f"""void main(tensor out, int {", int ".join(names)}) {{
      int5 at = {{0}};
      volatile int sum = 0;
      {loops} sum++;
      {stores}
    }}"""
    out, values = np.zeros(30, np.int32), range(2, 32)
    kernel_of(text, march, level).run(out, *values)
    assert out.tolist() == [value + 2 * 3 * 4 * 5 for value in values]


@each_march
@each_level
def test_a_pointer_that_advances_can_be_copied(march, level, tmp_path):
    text = """void main(tensor in, tensor out, int count) {
      int5 at = {0};
      __global int *next = gen_addr(at, in);
      for (int i = 0; i < count; i++) {
        __global int *here = next;
        int value = s_i32_ld_g_inc(&next);
        s_i32_st_g(gen_addr((int5){i}, out), value * *next - *here);
      }
    }"""
    succeed("-c", f"-march={march}", level, "-xc", "-", "-o", tmp_path / "k.o", input=text)
    assert violations(listing_of(tmp_path / "k.o")) == []
    x, out = np.random.default_rng(0).integers(0, 999, (2, 40), np.int32)
    tpc.load(tmp_path / "k.o").run(x, out, len(x) - 1)
    assert np.array_equal(out[:-1], x[:-1] * x[1:] - x[:-1])


@pytest.mark.parametrize(
    ("march", "statement", "words"),
    [
        ("gaudi", "half128 x;", "needs -march=gaudi2 or gaudi3"),
        ("gaudi2", "int4_t x;", "write 'char'"),
        ("gaudi2", "*(volatile int *)0 = long_irf_dim((int5){0}, 0, 0).v1;", "44 bits"),
        ("gaudi3", "thread_sync();", "only Gaudi3 has are not supported"),
    ],
)
def test_what_a_generation_lacks_is_named(march, statement, words):
    done = clang(f"-march={march}", "-S", "-", input=f"void main() {{ {statement} }}")
    assert done.returncode == 1
    assert re.search(words, done.stderr), done.stderr


def test_an_unpublished_behaviour_is_a_fault_that_says_so():
    text = """void main(tensor x) {
      int5 at = {0};
      v_i32_st_tnsr(at, x, v_i32_add_b(v_i32_ld_tnsr_b(at, x), 1, SW_CARRY));
    }"""
    with pytest.raises(
        tilewright.Error, match="carry register, which the simulator does not model"
    ):
        kernel_of(text, "gaudi2").run(np.zeros(64, np.int32))
