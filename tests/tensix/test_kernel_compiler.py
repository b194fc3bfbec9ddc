"""How kernels are compiled: headers that change, errors and their places, and hostile sources."""

import os

import numpy as np
import pytest

import tilewright
import ttnn
from metalium import cb, compute, core_set, faults, reader, run, tensor

SEND = """*reinterpret_cast<uint32_t*>(get_write_ptr(0)) = VALUE;
          noc_async_write_page(0, t0, get_write_ptr(0)); noc_async_write_barrier();"""


@pytest.fixture
def out(device):
    return tensor(device, np.zeros((1, 1), np.uint32))


def value(out, **options):
    return run([out], reader(SEND, **options), cbs=[cb(0)]).item()


def test_an_edited_header_is_recompiled_whatever_its_timestamp(out, tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    for number in (1, 2, 1):
        (tmp_path / "inner.h").write_text(f"#define VALUE {number}")
        os.utime(tmp_path / "inner.h", (1, 1))
        assert value(out, includes=["outer.h"], compiler_include_paths=[tmp_path]) == number
    (tmp_path / "inner.h").unlink()
    with faults("'inner.h' file not found", at="inner.h", notes=["outer.h"]):
        value(out, includes=["outer.h"], compiler_include_paths=[tmp_path])


def test_a_new_header_hides_one_later_on_the_path(out, tmp_path):
    folders = [tmp_path / "first", tmp_path / "second"]
    for number in (1, 0):
        folders[number].mkdir()
        (folders[number] / "value.h").write_text(f"#define VALUE {number + 5}")
        assert value(out, includes=["value.h"], compiler_include_paths=folders) == number + 5


def run_file(out, path):
    kernel = ttnn.KernelDescriptor(
        path,
        core_ranges=core_set((0, 0)),
        common_runtime_args=[out.buffer_address()],
        config=ttnn.ReaderConfigDescriptor(),
    )
    program = ttnn.ProgramDescriptor([kernel], cbs=[cb(0)])
    return ttnn.to_numpy(ttnn.generic_op([out, out], program)).item()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_files_as_editors_save_them(out, tmp_path, save):
    path = tmp_path / "my kernels, größer" / "a b.cpp"
    path.parent.mkdir()
    text = f"""#define VALUE \\\n\t@ // größer
        void kernel_main() {{
          const InterleavedAddrGen<true> t0 = {{get_common_arg_val<uint32_t>(0), 4}};
          {SEND}
        }}"""
    for number in (3, 4):
        path.write_bytes(save(text.replace("@", str(number))))
        assert run_file(out, path) == number
    assert "kernel_main" in tilewright.last_run().sources["a b"]
    path.write_bytes(save(text.replace("= VALUE;", "= nil; // größer")))
    with faults(r"a b.cpp:5:\d+: error: use of undeclared identifier 'nil'", at="nil; // gr"):
        run_file(out, path)


def test_utf16_is_refused_by_name(out, tmp_path):
    (tmp_path / "wide.cpp").write_text("void kernel_main() {}", "utf-16")
    with pytest.raises(tilewright.Error, match="UTF-16"):
        run_file(out, tmp_path / "wide.cpp")


@pytest.mark.parametrize(
    ("kernel", "line", "message"),
    [
        (
            reader,
            "noc_async_read_pcie(0, 0, 0);",
            "does not implement Metalium's 'noc_async_read_p",
        ),
        (reader, "Noc().write_zeros_dram_barrier();", "does not implement Metalium's 'write_zer"),
        (compute, "llk_math_unknown_init();", "does not implement Metalium's 'llk_math_unk"),
        (reader, '#include "api/socket_api.h"', "does not implement the header 'api/socket_api.h'"),
        (compute, '#include "compute_kernel_api/welford.h"', "does not implement the header"),
        (reader, "#include <map>", "does not implement the header 'map'"),
        (reader, "std::vector<int> many;", "does not implement std::vector"),
        (reader, "std::unique_lock guard;", "standard headers do not have 'std::unique_lock'"),
        (reader, "noc_async_raed_barrier();", "did you mean 'noc_async_read_barrier'"),
        (reader, '#include "api/dataflow/nocc.h"', "'api/dataflow/nocc.h' file not found"),
        (reader, '#include "ttnn/kernel/common.hpp"', "set TT_METAL_HOME"),
        (reader, "size += 1;", "undeclared identifier 'size'"),
        (compute, "exp_tile(0);", 'hint: add #include "api/compute/eltwise_unary/exp.h"'),
        (reader, "CircularBuffer ring(0);", 'add #include "api/dataflow/circular_buffer.h"'),
        (reader, "std::numeric_limits<int>::max();", "hint: add #include <limits>"),
        (compute, "noc_async_read_barrier();", "only a data-movement kernel has 'noc_async_read_b"),
        (reader, "tile_regs_acquire();", "only a compute kernel has 'tile_regs_acquire'"),
        (reader, "get_compile_time_arg_val(2);", "no compile-time argument with this index"),
        (reader, "TensorAccessorArgs<2> more;", "no compile-time argument with this index"),
        (reader, 'get_named_compile_time_arg_val("n");', "no compile-time argument with this name"),
        (reader, "get_local_cb_interface(0).fifo_rd_ptr = 0;", "does not implement moving"),
    ],
)
def test_what_is_missing_is_named_at_the_users_line(out, kernel, line, message):
    includes = ["api/dataflow/noc.h", "vector"] if kernel is reader else []
    with faults(message, at=line):
        run([out], kernel(line, includes=includes))


def test_an_error_in_a_header_shows_its_line_and_the_way_there(out, tmp_path):
    header = tmp_path / "helper.h"
    header.write_text("template <typename T> void touch(T x) {\n  x.missing(); // here\n}\n")
    with faults("helper.h:2:4: error", notes=["touch(1)", "#include"]):
        run([out], reader("touch(1);", includes=[header]))


DEEP = 30_000


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("", "(" * DEEP + "x" + ")" * DEEP + ";", "nested too deeply|nesting level"),
        ("", "{" * DEEP + "}" * DEEP, "nested too deeply|nesting level"),
        ("", "!" * DEEP + "x;", "nested too deeply|10000 operators"),
        ("", "if (x) ; else " * DEEP + ";", "nested too deeply"),
        ("", "x" + " + x" * DEEP + ";", "more than 10000 operators"),
        ("", "x" + ", x" * 4 * DEEP + ";", "more than 100000 commas"),
        ("template <int N> struct A : A<N + 1> {};", "A<0> a;", "exceeded maximum depth"),
        (
            "template <int N, class T> struct A : A<N - 1, T*>, A<N - 1, A<N, T>> {};"
            "template <class T> struct A<0, T> {};",
            "A<60, int> a;",
            "instantiated 50000 times",
        ),
        ("constexpr int f(int n) { return f(n + 1); }", "constexpr int n = f(0);", "constant exp"),
    ],
    ids=["brackets", "blocks", "unary", "else", "sum", "commas", "depth", "breadth", "constexpr"],
)
def test_runaway_source_is_an_error(out, before, body, message):
    with pytest.raises(tilewright.Error, match=message) as caught:
        run([out], reader(body, before=before))
    assert str(caught.value).startswith("<kernel ")
    assert value(out, defines=[("VALUE", "7")]) == 7


def test_long_source_within_the_limits_compiles(out):
    chain = "".join(f"if (n == {i}) return {i} * 2; else " for i in range(300))
    before = f"constexpr int twice(int n) {{ {chain} return 0; }}"
    total = "twice(299)" + " + 1" * 900
    assert value(out, before=before, defines=[("VALUE", total)]) == 598 + 900
