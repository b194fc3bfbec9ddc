"""What a card's compiler, loader or ttnn would refuse."""

import re

import numpy as np
import pytest
import special_operations
from engines import compute_on, tiles

import tilewright
import ttnn
from metalium import cb, compute, faults, reader, run, tensor, writer

SAVE = "noc_async_write_page(0, t0, get_write_ptr(0)); noc_async_write_barrier();"
WORDS = "auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));"
WORDS += " for (int n = 0; n < 16; ++n) words[n] = 0;"


def launch(*kernels, cbs=()):
    out = tensor(ttnn.open_device(), np.zeros((1, 16), np.uint32))
    return run([out], *kernels, cbs=[cb(0, page_size=64), *cbs])[0]


def warns(pattern, check="card"):
    return pytest.warns(tilewright.CheckWarning, match=rf"{pattern}.* \[{check}\]")


def table_of(words):
    return f"static const uint32_t table[] = {{{', '.join(map(str, range(1, words + 1)))}}};"


def test_a_table_must_fit_local_memory(chip):
    kernel = reader(f"{WORDS} words[0] = table[x + 9]; {SAVE}", before=table_of(800))
    if chip == "blackhole":
        assert launch(kernel)[0] == 10
        return
    with pytest.raises(tilewright.Error, match=r"cannot load.* 3200 bytes.* has \d+.*kernel-size"):
        launch(kernel)


def test_an_estimate_near_a_limit_warns():
    with warns("may not load", "kernel-size-estimate"):
        assert launch(reader(f"{WORDS} words[0] = table[x]; {SAVE}", before=table_of(480)))[0] == 1


def test_the_stack_counts():
    with pytest.raises(tilewright.Error, match="stack and static data"):
        launch(writer("volatile uint32_t room[1000]; room[x] = 1; room[y] = room[x];"))


@pytest.mark.slow
def test_only_the_first_processor_of_wormhole_has_little_room_for_code():
    body = WORDS + "".join(f"words[{n % 16}] = words[{n % 7}] * {n} + x;\n" for n in range(2000))
    with pytest.raises(tilewright.Error, match=r"bytes of code, and NCRISC .* 16384 bytes"):
        launch(reader(body))
    launch(writer(body))


def test_the_compiler_keeps_large_tables_in_l1():
    special_operations.large_table()
    assert len(tilewright.last_run().sources["move"]) < 4000


@pytest.mark.parametrize(
    ("before", "body", "phrase"),
    [
        ("void f(auto) {}", "f(1);", "an 'auto' parameter needs C"),
        ("template <class T> concept Any = true;", "", "a concept needs C"),
        ("", "for (int i = 0; i < x; ++i) noc_async_read_barrier();", "different signs"),
        ("", "ASSERT(std::max(x, 1U) == 1);", "no matching function"),
        ("", "/* /* */", "within block comment"),
    ],
)
def test_what_would_not_build_warns_and_runs(before, body, phrase):
    with warns(f"Metalium would not build this: .*{phrase}"):
        assert launch(reader(f"{body} {WORDS} words[0] = 7; {SAVE}", before=before))[0] == 7


def test_a_removed_name_warns_of_its_successor_and_works():
    a, b = tiles(1), tiles(1, 1)
    body = "compute_kernel_hw_startup(0, 1, 16); mul_tiles_init(0, 1);"
    with warns("removed 'mul_tiles_init'; its successor is mul_init"):
        got = compute_on([a, b], 1, body + "SECTION(1, mul_tiles(0, 1, 0, 0, 0));")
    np.testing.assert_array_equal(got, a * b)


def test_the_library_of_cpp20_warns():
    with warns(r"C\+\+17, which lacks 'bit_cast'"):
        launch(reader(f"{WORDS} words[0] = std::bit_cast<uint32_t>(1.0F);", includes=["bit"]))


def test_compute_kernels_cannot_ask_for_a_format():
    with warns("no compute version of 'get_tile_size'"):
        launch(compute("static_assert(get_tile_size(0) == 2048);"))


def test_what_ttnn_refuses_warns(chip):
    config = ttnn.ComputeConfigDescriptor()
    config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.Default] * 3
    with warns("has 3 entries"):
        launch(compute("", config=config))
    with warns("65536 pages"):
        launch(reader(""), cbs=[cb(1, 65536, page_size=16)])
    with warns("nest of lists"):
        ttnn.KernelDescriptor(runtime_args=[[[1]]])


def test_a_kernel_takes_4094_runtime_arguments():
    def last_of(count):
        body = f"{WORDS} words[0] = get_common_arg_val<uint32_t>({count - 1}); {SAVE}"
        return launch(reader(body, common_runtime_args=range(count)))[0]

    assert last_of(4093) == 4092  # The tensor's address is one more.
    with pytest.raises(tilewright.Error, match="4094"):
        last_of(4094)


def test_a_store_may_not_run_into_the_next_buffer():
    body = f"{WORDS}\nfor (uint32_t i = 0; i < 17; ++i) words[i] = i; // here"
    with faults(r"a store of 4 bytes at offset 64 of 'c_0' .*\[overrun\]"):
        launch(reader(body), cbs=[cb(1)])


@pytest.mark.parametrize(
    "access",
    [
        "*reinterpret_cast<volatile uint32_t*>(0x80000) = 1;",
        "(void)*reinterpret_cast<volatile uint32_t*>(0x80000);",
        "noc_async_read_page(0, t0, 0x80000); noc_async_read_barrier();",
    ],
)
def test_memory_that_belongs_to_nothing_is_reported(access):
    with warns("belongs to no buffer or tensor", "stray-access"):
        launch(reader(access))


def test_arguments_by_name():
    before = """constexpr experimental::RtaArg<uint32_t> own{4};
        constexpr experimental::CrtaArg<uint32_t> common{0};
        constexpr experimental::CtaVal<uint32_t> fixed{9};"""
    body = (
        f"{WORDS} words[0] = get_arg(own); words[1] = get_arg(common); words[2] = get_arg(fixed);"
    )
    options = {"includes": ["experimental/kernel_args.h"], "common_runtime_args": [3]}
    assert list(launch(reader(body + SAVE, before=before, args=[1, 2], **options))[:3]) == [2, 3, 9]


def test_the_offset_of_a_later_accessor():
    offset = "tensor_accessor::detail::get_tensor_accessor_args_cta_offset<1, 0>()"
    assert launch(reader(f"{WORDS} words[0] = {offset}; {SAVE}"))[0] == 2


def test_generated_text_has_no_trigraph(monkeypatch):
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "0,0")
    special_operations.signpost_and_print()
    source = tilewright.last_run().sources["compute"]
    assert "api/debug/kernel_profiler.hpp" in source
    assert not re.search(r"\?\?/", source)
