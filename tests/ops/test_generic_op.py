"""`ttnn.generic_op`: descriptors, where kernels are found, and what is refused."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilewright
import ttnn
from metalium import cb, compute, core_set, faults, grid, reader, run, semaphore, tensor, writer

INLINE = ttnn.KernelDescriptor.SourceType.SOURCE_CODE
ONE = core_set((0, 0))
# Each core writes the four words that WORDS names to the row of its number.
REPORT = """
void kernel_main() {
  const auto out = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  const uint32_t words[4] = {WORDS};
  memcpy(reinterpret_cast<void*>(get_write_ptr(0)), words, sizeof(words));
  noc_async_write_page(get_absolute_logical_y() * 3 + get_absolute_logical_x(), out,
                       get_write_ptr(0));
  noc_async_write_barrier();
}
"""


@pytest.fixture
def out(device):
    return tensor(device, np.zeros((6, 4), np.uint32))


def reporter(out, words="", **options):
    return ttnn.KernelDescriptor(
        **{
            "kernel_source": REPORT,
            "source_type": INLINE,
            "core_ranges": ONE,
            "compile_time_args": ttnn.TensorAccessorArgs(out).get_compile_time_args(),
            "defines": [("WORDS", words)],
            "common_runtime_args": [out.buffer_address()],
            "config": ttnn.ReaderConfigDescriptor(),
        }
        | options
    )


def launch(out, *kernels, cbs=None, semaphores=()):
    program = ttnn.ProgramDescriptor(kernels, semaphores, cbs or [cb(0, cores=grid(3, 2))])
    return ttnn.to_numpy(ttnn.generic_op([out, out], program))


def as_object(values):
    args = ttnn.RuntimeArgs()
    for x, y in grid(3, 2):
        args[x][y] = values(x, y)
    return args


@pytest.mark.parametrize(
    "form",
    [
        as_object,
        lambda values: [(ttnn.CoreCoord(*core), values(*core)) for core in grid(3, 2)],
        lambda values: [[values(x, y) for y in range(2)] for x in range(3)],
    ],
    ids=["object", "pairs", "nested"],
)
@pytest.mark.usefixtures("older_metalium")
def test_runtime_arguments_reach_their_core(out, form):
    kernel = reporter(
        out,
        "get_arg_val<uint32_t>(0), *reinterpret_cast<uint32_t*>(get_arg_addr(1))",
        core_ranges=core_set(grid(3, 2)),
        runtime_args=form(lambda x, y: [10 * x + y, np.uint32(2**32 - 1 - x)]),
    )
    assert kernel.runtime_args[2][1][0] == 21
    expected = [[10 * x + y, 2**32 - 1 - x] for x, y in grid(3, 2)]
    assert launch(out, kernel)[:, :2].tolist() == expected


def test_each_kernel_has_its_own_cores_processor_and_names(out):
    words = 'get_named_compile_time_arg_val("a\\"1"), noc_index, get_tile_size(1), *FLAG'
    flag = ("FLAG", "reinterpret_cast<uint32_t*>(get_semaphore(3))")
    on_noc_1 = ttnn.DataMovementConfigDescriptor(ttnn.DataMovementProcessor.RISCV_1, ttnn.NOC.NOC_1)
    kernels = [
        reporter(
            out,
            core_ranges=core_set(cores),
            config=config,
            defines=[("WORDS", words), flag],
            named_compile_time_args=[("a", 1), ('a"1', value)],
        )
        for cores, config, value in [
            ((1, 0), ttnn.ReaderConfigDescriptor(), 7),
            ((2, 1), on_noc_1, 8),
            ([], on_noc_1, 9),
        ]
    ]
    result = launch(
        out,
        *kernels,
        cbs=[cb(0, cores=grid(3, 2)), cb(1, cores=(1, 0)), cb(1, 1, (2, 1), ttnn.float32)],
        semaphores=[semaphore(3, (1, 0), 5), semaphore(3, (2, 1), 6)],
    )
    assert result[[1, 5]].tolist() == [[7, 0, 2048, 5], [8, 1, 4096, 6]]
    assert not result[[0, 2, 3, 4]].any()
    assert sorted(tilewright.last_run().sources) == ["reader", "reader_2"]


def test_formats_of_one_descriptor_share_memory(out):
    kernel = reporter(out, "get_write_ptr(1), get_write_ptr(2), get_write_ptr(3)")
    first, second, third, _ = launch(out, kernel, cbs=[cb(0), cb([1, 2], 3), cb(3)])[0]
    assert first == second
    assert third == first + 3 * 2048


def test_buffers_on_sharded_tensors(chip, device):
    cores = grid(2, 2)
    config = ttnn.create_sharded_memory_config(
        (128, 64), ttnn.CoreGrid(x=2, y=2), ttnn.ShardStrategy.BLOCK
    )
    values = np.random.default_rng(0).integers(-9, 9, (3, 128, 64)).astype(ml_dtypes.bfloat16)
    tensors = [tensor(device, each, ttnn.TILE_LAYOUT, memory_config=config) for each in values]
    cbs = [
        ttnn.cb_descriptor_from_sharded_tensor(index, each, address_offset=2048, total_size=2048)
        for index, each in enumerate(tensors)
    ]
    assert ttnn.get_cb_address(cbs[1]) == tensors[1].buffer_address() + 2048
    subtract = """
        compute_kernel_hw_startup(0, 1, 2); sub_init(0, 1);
        cb_wait_front(0, 1); cb_wait_front(1, 1); cb_reserve_back(2, 1);
        acquire_dst(); sub_tiles(0, 1, 0, 0, 0); pack_tile(0, 2); release_dst();
        cb_push_back(2, 1);"""
    publish = "for (int i : {0, 1}) { cb_reserve_back(i, 1); cb_push_back(i, 1); }"
    # Only the output is listed: a descriptor brings its own tensor.
    result = run(tensors[2:], reader(publish, cores), compute(subtract, cores), cbs=cbs)
    second_tiles = (np.arange(128) // 32 % 2 == 1)[:, None]
    np.testing.assert_array_equal(result, np.where(second_tiles, values[0] - values[1], values[2]))


@pytest.mark.filterwarnings("ignore:(?s).*passes through SrcA")
@pytest.mark.parametrize("whole", [False, True])
def test_unpack_to_dest_mode_keeps_all_bits_of_float32(device, whole):
    values = np.random.default_rng(0).uniform(1, 2, (32, 32)).astype(np.float32)
    config = ttnn.ComputeConfigDescriptor(ttnn.MathFidelity.HiFi2, True, fp32_dest_acc_en=True)
    config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.Default] * 32
    if whole:
        config.unpack_to_dest_mode[1] = ttnn.UnpackToDestMode.UnpackToDestFp32
    result = run(
        [tensor(device, each, ttnn.TILE_LAYOUT) for each in (values, 0 * values)],
        reader("""cb_reserve_back(1, 1); noc_async_read_page(0, t0, get_write_ptr(1));
                  noc_async_read_barrier(); cb_push_back(1, 1);"""),
        compute(
            """static_assert(MATH_FIDELITY == MathFidelity::HiFi2 && APPROX && DST_ACCUM_MODE);
               compute_kernel_hw_startup(1, 2); copy_tile_init(1);
               cb_wait_front(1, 1); cb_reserve_back(2, 1);
               acquire_dst(); copy_tile(1, 0, 0); pack_tile(0, 2); release_dst();
               cb_push_back(2, 1);""",
            config=config,
        ),
        writer("""cb_wait_front(2, 1); noc_async_write_page(0, t1, get_read_ptr(2));
                  noc_async_write_barrier();"""),
        cbs=[cb(1, dtype=ttnn.float32), cb(2, dtype=ttnn.float32)],
    )
    kept = 0xFFFFFFFF if whole else 0xFFFFE000
    np.testing.assert_array_equal(result.view(np.uint32), values.view(np.uint32) & kept)


def test_files_are_sought_in_metaliums_order(out, tmp_path, monkeypatch):
    roots = [tmp_path / name for name in ("here", "kernel path", "höme")]
    for number, root in enumerate(roots):
        (root / "k").mkdir(parents=True)
        (root / "k/report.cpp").write_text('#include <own.h>\n#include "far.h"\n' + REPORT)
        (root / "k/own.h").write_text(f"#define OWN {number}")
    (tmp_path / "far.h").write_text("#define FAR 9")
    monkeypatch.chdir(roots[0])
    monkeypatch.setenv("TT_METAL_KERNEL_PATH", str(roots[1]))
    monkeypatch.setenv("TT_METAL_HOME", str(roots[2]))
    kernel = reporter(
        out,
        "OWN, FAR",
        kernel_source="k/report.cpp",
        source_type=ttnn.KernelDescriptor.SourceType.FILE_PATH,
        compiler_include_paths=[tmp_path],
    )
    for number, root in enumerate(roots):
        assert launch(out, kernel)[0, :2].tolist() == [number, 9]
        (root / "k/report.cpp").unlink()
    with pytest.raises(ValueError, match=r"'k/report.cpp' is not a file; tried .*here.*höme"):
        launch(out, kernel)


def test_descriptors_copy_what_they_are_given(out):
    common = [out.buffer_address(), 1]
    kernel = reporter(out, "get_common_arg_val<uint32_t>(1)", common_runtime_args=common)
    common[1] = 2
    program = ttnn.ProgramDescriptor([kernel], cbs=[cb(0)])
    kernel.common_runtime_args[1] = 3
    assert ttnn.to_numpy(ttnn.generic_op([out, out], program))[0, 0] == 1
    program.kernels[0].common_runtime_args[1] = 4
    assert ttnn.to_numpy(ttnn.generic_op([out, out], program))[0, 0] == 4


@pytest.mark.usefixtures("older_metalium")
def test_hash_covers_structure_and_not_argument_values(out):
    def digest(cbs=(), **options):
        program = ttnn.ProgramDescriptor([reporter(out, **options)], cbs=cbs)
        return ttnn.compute_program_descriptor_hash(program)

    assert digest(runtime_args=[[[1]]]) == digest(runtime_args=[[[2]]], common_runtime_args=[0])
    variants = [
        {},
        {"runtime_args": [[[1]]]},
        {"runtime_args": [[[1, 2]]]},
        {"words": "1"},
        {"compile_time_args": [1]},
        {"core_ranges": core_set((1, 0))},
        {"config": ttnn.WriterConfigDescriptor()},
        {"cbs": [cb(0)]},
        {"cbs": [cb(0, 2)]},
    ]
    assert len({digest(**each) for each in variants}) == len(variants)
    program = ttnn.ProgramDescriptor()
    program.custom_program_hash = 7
    assert ttnn.compute_program_descriptor_hash(program) == 7


def test_merged_programs_run_side_by_side(out):
    programs = [
        ttnn.ProgramDescriptor(
            [reporter(out, str(x + 5), core_ranges=core_set((x, 0)))], cbs=[cb(0, cores=(x, 0))]
        )
        for x in range(2)
    ]
    result = ttnn.generic_op([out, out], ttnn.merge_program_descriptors(programs))
    assert ttnn.to_numpy(result)[:2, 0].tolist() == [5, 6]
    with pytest.raises(ValueError, match=r"0 and 2 both have a kernel on core \(0, 0\)"):
        ttnn.merge_program_descriptors([*programs, programs[0]])


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"compile_time_args": [1, 2.5]}, TypeError, r"compile_time_args\[1\] must be an integer"),
        ({"common_runtime_args": [-1]}, ValueError, r"common_runtime_args\[0\] must be from 0"),
        ({"runtime_args": [[[2**32]]]}, ValueError, r"runtime_args\[0\]\[0\]\[0\] must be from 0"),
        ({"runtime_args": [1]}, TypeError, r"runtime_args\[0\] must be a list, not int"),
        ({"runtime_args": [((0, 0), [1])]}, TypeError, r"\[0\]\[0\] must be a ttnn.CoreCoord"),
        ({"defines": {"A": "1"}}, TypeError, "defines must be a list, not dict"),
        ({"defines": [("A", 1)]}, TypeError, r"defines\[0\]\[1\] must be a str"),
        ({"defines": [("A B", "")]}, ValueError, "must be the name of a macro"),
        ({"defines": [("A", "1\n2")]}, ValueError, "must be one line of text"),
        ({"core_ranges": ttnn.CoreCoord(0, 0)}, TypeError, "must be a ttnn.CoreRangeSet"),
        ({"core_ranges": core_set((8, 0))}, ValueError, r"\(8, 0\), but wormhole has 8 x 8"),
        ({"config": None}, ValueError, "'config' is missing"),
        ({"source_type": INLINE.FILE_PATH}, ValueError, "is C.. and not the path of a file"),
    ],
)
def test_a_bad_kernel_descriptor_names_its_argument(out, options, kind, message):
    with faults(message, at="ttnn.KernelDescriptor(") as caught:
        launch(out, reporter(out, **options))
    assert isinstance(caught.value, kind)


def page(size=2048, **options):
    return ttnn.CBFormatDescriptor(0, ttnn.bfloat16, size, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cbs": [ttnn.CBDescriptor(3000, ONE, [page()])]}, "not one or more whole pages of 2048"),
        ({"cbs": [ttnn.CBDescriptor(2048, ONE, [page(0)])]}, "'page_size' is 0"),
        ({"cbs": [ttnn.CBDescriptor(2048, ONE, [])]}, "'format_descriptors' is empty"),
        (
            {"cbs": [ttnn.CBDescriptor(2048, ONE, [page(tile=ttnn.TileDescriptor(24, 32))])]},
            "there is no tile of 24 x 32",
        ),
        ({"cbs": [cb(32)]}, "'buffer_index' is 32, but wormhole has 32"),
        ({"cbs": [cb(0), cb(0, cores=grid(2))]}, r"buffer_index 0 of core \(0, 0\) is taken"),
        ({"cbs": [cb(0, 1000)]}, "need 2048000 bytes of L1"),
        ({"semaphores": [semaphore(16)]}, "'id' is 16, but a core has 16"),
        ({"semaphores": [semaphore(1), semaphore(1)]}, r"id 1 of core \(0, 0\) is taken"),
    ],
)
def test_bad_buffers_and_semaphores_are_refused(out, options, message):
    with pytest.raises(ValueError, match=message):
        launch(out, reporter(out), **options)


def test_bad_launches_are_refused(out):
    with pytest.raises(ValueError, match=r"RISCV_1 of core \(0, 0\) is taken"):
        launch(out, reporter(out), reporter(out))
    program = ttnn.ProgramDescriptor()
    with pytest.raises(ValueError, match="at least an input and an output"):
        ttnn.generic_op([out], program)
    with pytest.raises(ValueError, match=r"io_tensors\[1\] is on the host"):
        ttnn.generic_op([out, ttnn.from_device(out)], program)
    with pytest.raises(ValueError, match="on the host, where it has no address"):
        ttnn.from_device(out).buffer_address()
    with pytest.raises(AttributeError, match="does not have 'kernel'"):
        program.kernel = []
    program.cbs.append(3)
    with pytest.raises(TypeError, match=r"cbs\[0\] must be a ttnn.CBDescriptor, not int"):
        ttnn.generic_op([out, out], program)


def test_worker_coordinates_skip_blackholes_gap(chip, device):
    cores = [device.worker_core_from_logical_core(ttnn.CoreCoord(x, 1)) for x in (6, 7)]
    assert cores == {"wormhole": [(24, 19), (25, 19)], "blackhole": [(7, 3), (10, 3)]}[chip]
    with pytest.raises(ValueError, match=r"there is no core \(13, 0\)"):
        device.worker_core_from_logical_core(ttnn.CoreCoord(13, 0))


@given(*[st.sets(st.sampled_from(grid(4, 3)))] * 2)
def test_sets_of_cores_merge_and_subtract(one, other):
    a, b = core_set(sorted(one)), core_set(sorted(other))
    assert sorted(ttnn.corerange_to_cores(a.merge(b))) == sorted(one | other)
    assert sorted(ttnn.corerange_to_cores(a.subtract(b))) == sorted(one - other)


def test_a_global_semaphore_keeps_its_value_between_launches(device, out):
    counter = ttnn.create_global_semaphore(device, ONE, 5)
    address = ttnn.get_global_semaphore_address(counter)
    word = f"*reinterpret_cast<volatile uint32_t*>({address})"
    raises = f"noc_semaphore_inc(get_noc_addr({address}), 3); noc_async_atomic_barrier();"

    def value():
        launch(out, reporter(out, word))
        return ttnn.to_numpy(out)[0, 0]

    for expected in (8, 11):
        run([out, out], reader(raises))
        assert value() == expected
    ttnn.reset_global_semaphore_value(counter, 2)
    assert value() == 2


def test_programs_that_a_card_refuses_draw_a_warning(out):
    with pytest.warns(tilewright.CheckWarning, match="a program with no kernels"):
        launch(out)
    with pytest.warns(tilewright.CheckWarning, match="where the kernel does not run"):
        launch(out, reporter(out, runtime_args=[(ttnn.CoreCoord(1, 1), [7])]))
