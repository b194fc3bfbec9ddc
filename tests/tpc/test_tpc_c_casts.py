"""A cast from a float to an integer rounds as the vendor's compiler makes it, at every level."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tpc_c_harness import assert_rows, evaluate, kernel_of
from tpc_harness import MARCHES

each_level = pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
VALUES = [0.625, 0.5, 1.5, 2.5, -0.5, -0.75, -2.5, 3.49, 127.6, 255.7, -128.9, 32767.5, 65535.9]


def stored(text, level, count, *scalars, march="gaudi"):
    source = f"""
    #define PUT(x) s_i32_st_g(gen_addr(at, out), x); at[0]++;
    {text}"""
    out = np.zeros(count, np.int32)
    kernel_of(source, march, level, "-w").run(out, *scalars)
    return out.tolist()


@pytest.mark.parametrize("march", MARCHES)
def test_every_type_rounds_to_nearest_even_and_saturates(march):
    x = np.float32([*VALUES, 3e9, -3e9])
    types = {"int": np.int32, "unsigned": np.uint32, "short": np.int16, "char": np.int8}
    types |= {"unsigned short": np.uint16, "unsigned char": np.uint8}
    cases = {
        f"({name})a": np.rint(np.float64(x)).clip(np.iinfo(to).min, np.iinfo(to).max).astype(to)
        for name, to in types.items()
    }
    assert_rows(cases, evaluate(cases, x, x, march, result=np.int32), cases.values())


def test_bfloat16_and_vectors_round_too():
    x = np.resize(np.float32(VALUES), 64)
    short = x.astype(bfloat16)
    got = evaluate(["(int)a"], short, short, result=np.int32)
    np.testing.assert_array_equal(got[0], np.rint(np.float32(short)))
    got = evaluate(["__builtin_convertvector(a, int64)"], x, x, vectors=True, result=np.int32)
    np.testing.assert_array_equal(got[0], np.rint(x))


@each_level
def test_constants_are_truncated_and_unrolling_makes_none(level):
    text = """
    static int whole(float x) { return x; }
    void main(tensor out, float small) {
      int5 at = {0};
      float local = 2.75f;
      PUT((int)2.75f) PUT((int)local) PUT(whole(whole(-local) * 1.4f))
      for (int i = 0; i < 5; i++) { PUT(i * 0.625f) }
      // LLVM would fold this one to 0, since it knows the range.
      PUT((unsigned)(small > 0 ? 0.75f : 0.25f))
    }"""
    assert stored(text, level, 9, 1.0) == [2, 2, -2, 0, 1, 1, 2, 2, 1]


@each_level
@pytest.mark.parametrize("march, setter", [("gaudi", "csr"), ("gaudi2", "convert_csr")])
def test_the_control_register_decides_and_the_intrinsic_truncates(level, march, setter):
    text = """
    void main(tensor out, float x) {
      int5 at = {0};
      PUT(x) PUT(s_convert_f32_to_i32(x, SW_RZ))
      set_csr_value(3); // Down.
      PUT(x)
      set_csr_value(2); // Up.
      PUT(x)
    }""".replace("csr", setter)
    assert stored(text, level, 4, 2.75, march=march) == [3, 2, 2, 3]
    assert stored(text, level, 4, -2.25, march=march) == [-2, -2, -3, -2]
