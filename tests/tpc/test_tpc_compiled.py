"""TPC-C from source to result: the cases, and seeded random kernels, at every level.

Each object is also given to the checker that shares nothing with the scheduler.
"""

import os
import statistics
from pathlib import Path

import numpy as np
import pytest

import tilewright
from cases import CASES
from object_checker import listing_of, violations
from random_kernels import RandomKernel
from tilewright import tpc
from tpc_c_harness import succeed
from tpc_harness import KERNELS, MARCHES, VENDOR_MARCHES, check_case, from_text, vendor_kernel

LEVELS = ("-O0", "-O1", "-O2")
SEEDS = range(int(os.environ.get("RANDOM_TPC_KERNELS", "12")))
PAIRS = [(name, march) for name in CASES for march in MARCHES if march in CASES[name]().marches]


def checked_kernel(source, march, level, folder):
    path = folder / "kernel.o"
    succeed("-c", "-w", f"-march={march}", level, source, "-o", path)
    assert violations(listing_of(path), all_loops_entered="taken" in source.read_text()) == []
    return tpc.load(path)


@pytest.mark.parametrize(("name", "march"), PAIRS)
def test_a_kernel_gives_the_results_of_its_case(name, march, tmp_path):
    for level in LEVELS:
        kernel = checked_kernel(KERNELS / f"{name}.c", march, level, tmp_path)
        for boxes in (1, 3, CASES[name]().index_space):
            check_case(kernel, name, boxes=boxes)


@pytest.mark.parametrize("march", VENDOR_MARCHES)
def test_our_code_executes_fewer_bundles_than_the_vendors(march):
    ratios = {
        name: check_case(tpc.compile(KERNELS / f"{name}.c", march), name).bundles
        / check_case(vendor_kernel(f"{name}.{march}.O2"), name).bundles
        for name in CASES
        if (name, march) in PAIRS
    }
    assert statistics.geometric_mean(ratios.values()) <= (0.6 if march == "gaudi2" else 0.65)
    assert max(ratios.values()) <= 1.05, ratios


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_matches_its_evaluation(seed, tmp_path):
    random_kernel, source = RandomKernel(seed), tmp_path / "random.c"
    source.write_text(random_kernel.source())
    wanted = {key: random_kernel.evaluate(key) for key in (0, 5, 1234567)}
    for level in LEVELS:
        kernel = checked_kernel(source, MARCHES[seed % len(MARCHES)], level, tmp_path)
        for key, want in wanted.items():
            got = random_kernel.arguments(key)
            with tilewright.checks(tpc_fence="off"):  # The model has every load see every store.
                kernel.run(*got)
            for position in range(len(got)):
                np.testing.assert_array_equal(got[position], want[position], f"{source} {level}")


SCALE = """void main(tensor in, float gain, tensor out, short rows) {
  int5 at = {0};
  for (int row = 0; row < rows; row++) {
    at[1] = row;
    float64 x = v_f32_ld_tnsr_b(at, in);
    x = x * gain;
    v_f32_st_tnsr(at, out, x);
  }
}
"""
X = np.arange(100 * 64, dtype=np.float32).reshape(100, 64)


def test_bundles_and_instructions_are_counted_by_source_line():
    report = from_text(SCALE, suffix=".c").run(X, 2.0, X.copy(), 100)
    lines = {line.line: line for line in report.source_lines}
    assert sum(line.bundles for line in lines.values()) == report.bundles
    # A pipelined loop may issue a few more, under false predicates.
    for number, slot in [(5, "load"), (6, "vpu"), (7, "store")]:
        assert 100 <= lines[number].slots[slot] <= 120
    assert (Path(report.loops[0].file).name, report.loops[0].line) == ("kernel.c", 3)
    assert "line kernel.c:" in str(report)


def test_arguments_are_checked_and_converted_by_the_signature():
    kernel, out = from_text(SCALE, suffix=".c"), np.zeros_like(X)
    kernel.run(X, 3, out, 100)
    assert np.array_equal(out, 3 * X)
    for args, kind, words in [
        ((X, 3, out), TypeError, r"takes 4 arguments \(in, gain, out, rows\), and was given 3"),
        ((X, out, 3, 100), TypeError, r"argument 1 \('gain'\) of 'kernel' must be a number"),
        ((X, 3, out, 1.5), TypeError, r"argument 3 \('rows'\) is the float 1.5"),
        (
            (X, 3, out, 40_000),
            ValueError,
            r"argument 3 \('rows'\) is 40000, which does not fit i16",
        ),
    ]:
        with pytest.raises(kind, match=words):
            kernel.run(*args)


def test_a_fault_names_the_line_of_c():
    text = """__local__ int table[4];
    void main(tensor out, int i, int j) {
      table[i] = i;
      s_i32_st_g(gen_addr(get_index_space_offset(), out), table[j]);
    }"""
    with pytest.raises(tilewright.Error, match=r"kernel.c:3:\d+: error: .*word 5000 of a local"):
        from_text(text, suffix=".c").run(np.zeros(1, np.int32), 5000, 0)


def test_options_errors_and_warnings_of_compile(capsys):
    text = (
        "void main(tensor out) {\n  int unused;\n  int5 at = {0};\n  v_i32_st_tnsr(at, out, N);\n}"
    )
    out = np.zeros(64, np.int32)
    from_text(text, suffix=".c", options=["-D", "N=7", "-Wall"]).run(out)
    assert set(out) == {7}
    assert "kernel.c:2:7: warning: unused variable" in capsys.readouterr().err
    with pytest.raises(tilewright.Error, match=r"kernel.c:4:26: error: .*'N'"):
        from_text(text, suffix=".c")
    with pytest.raises(TypeError, match="options must be a list of strings"):
        from_text(text, suffix=".c", options="-DN=7")
