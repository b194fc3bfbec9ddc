"""ttl.call_extern_func: arguments, results, placement, contracts and runtime resources."""

import runpy
import warnings
from functools import partial

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import compute_source, data, download, fails_at, integers, run_kernel, upload
from ttl import DFBEffect, KernelKind, ScalarType, call_extern_func, dfb_descriptor

TILES, PAGES, VALUES = (f"external/{name}.hpp" for name in ("tiles", "pages", "values"))
COMPUTE, MOVE = KernelKind.COMPUTE, KernelKind.DATA_MOVEMENT


@pytest.fixture
def shown(monkeypatch, capsys):
    """What has been printed, as sorted lines such as "x=0 NC 1 2"."""
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "all")
    lines = lambda: capsys.readouterr().out.splitlines()  # noqa: E731
    return lambda: sorted(
        x[3:6] + x[11:].replace(":", " ", 1).replace(":", "").rstrip() for x in lines()
    )


def unified(device, body, grid=(1, 1), **settings):
    @ttl.operation(grid=grid, **settings)
    def operation(tensor):
        body(tensor)

    tensor = upload(data((1, 1)), device)
    operation(tensor)
    return tensor


def show(*values, kernel=MOVE, **keywords):
    call_extern_func(VALUES, "show", func_args=values, kernel=kernel, **keywords)


def scale(source, target, factor, starts=False, offset=0.0, **keywords):
    templates = [dfb_descriptor(source), dfb_descriptor(target), factor]
    call_extern_func(
        TILES, "tiles::scale", template_args=templates, func_args=[starts, offset], **keywords
    )


def square(source, target, **keywords):
    call_extern_func(TILES, "tiles::square", func_args=[source, target], **keywords)


def one_tile_each(source, target):
    steps = [(source, "wait"), (target, "reserve"), (target, "push"), (source, "pop")]
    return [getattr(DFBEffect, action)(dfb, tiles=1) for dfb, action in steps]


def test_numbers_arrive_with_their_types(device, shown):
    def body(tensor):
        x = ttl.node(dims=1)
        show(
            x - 5, x == 1, 0.1, -(2**31), 2**32 - 1, -np.inf, template_args=[-3, True, -1.0, 2**40]
        )

    unified(device, body, (2, 1))
    rest = "0.1 -2147483648 4294967295 -inf"
    constants = f"NC -3 true {0xBF800000} {2**40}"
    assert shown() == [f"x=0 {constants} -5 false {rest}", f"x=1 {constants} -4 true {rest}"]


@pytest.mark.usefixtures("unpopped_blocks")
def test_a_raw_address_is_that_of_each_launch(device, shown):
    @ttl.operation(grid=(1, 1))
    def operation(other, tensor):
        ttl.copy(other[0, 0], ttl.make_dfb("bf16", (1, 1)).reserve()).wait()
        show(ttl.raw_addr(tensor), kernel=COMPUTE | MOVE)

    tensors = [upload(data((1, 1)), device) for _ in range(3)]
    for tensor in tensors[1:]:
        operation(tensors[0], tensor)
        processors = ("NC", "TR0", "TR1", "TR2")
        assert shown() == [f"x=0 {name} {tensor.buffer_address()}" for name in processors]


def test_results_steer_the_kernel_and_keep_64_bits(device, shown):
    def shifted(value, bits, **result):
        return call_extern_func(VALUES, "shifted", func_args=[value, bits], kernel=MOVE, **result)

    def body(_):
        x = ttl.node(dims=1)
        wide = shifted(x, 40, result_type=ScalarType.I64)
        show = shifted(3, x, condition_result=ttl.DispatchCondition(ScalarType.I32))
        if wide:
            for _ in range(wide >> 39):
                wide -= show
        print(wide, wide // -7, wide > 2**39, show + 1)

    unified(device, body, (2, 1))
    assert shown() == ["x=0 NC 0 0 False 4", f"x=1 NC {2**40 - 12} {(2**40 - 12) // -7} True 7"]


def test_a_wide_result_that_must_be_narrow_is_checked(device):
    def body(_):
        wide = call_extern_func(
            VALUES, "shifted", func_args=[1, 40], kernel=MOVE, result_type=ScalarType.I64
        )
        for _ in range(wide):  # here
            show()

    with fails_at("here", "does not fit the 32 bits"):
        unified(device, body)


@pytest.mark.parametrize("explicit", [True, False])
def test_cpp_works_on_the_blocks_that_python_holds(dtype, explicit):
    def body(feed, out):
        for turn in range(3):
            x, y = feed.wait(), out.reserve()
            scale(feed, out, 2.0, turn == 0, 0.5)
            if explicit:
                x.pop()
                y.push()

    blocks = [integers((1, 3), seed, 30) for seed in range(3)]
    got = run_kernel(body, [blocks], (1, 3), dtype, results=3)
    np.testing.assert_array_equal(got, 2 * np.array(blocks) + 0.5)


def test_inits_and_formats_are_made_again_after_each_call():
    def body(narrow, wide, out):
        for _ in range(2):
            out.reserve().store(-narrow.wait())
            square(wide, out, dfb_effects=one_tile_each(wide, out))
        out.reserve().store(-narrow.wait())

    a, b = ([integers((1, 1), 3 * n + i, 9) for i in range(n)] for n in (3, 2))
    types = [ttnn.bfloat16, ttnn.float32, ttnn.bfloat16]
    got = run_kernel(body, [a, b], (1, 1), types, results=5)
    np.testing.assert_array_equal(got, [-a[0], b[0] ** 2, -a[1], b[1] ** 2, -a[2]])


def test_a_sum_leaves_dst_and_the_packer_to_a_call_in_its_loop():
    def body(left, right, extra, out):
        total = ttl.block.fill(0, (1, 1))
        for _ in range(2):
            total += left.wait() @ right.wait()
            square(extra, out)
        out.reserve().store(total)

    a, b, c = ([integers((1, 1), 2 * n + i) for i in range(2)] for n in range(3))
    got = run_kernel(body, [a, b, c], (1, 1), results=3)
    np.testing.assert_array_equal(got, [c[0] ** 2, c[1] ** 2, a[0] @ b[0] + a[1] @ b[1]])


def test_a_declared_pop_is_not_made_again_and_values_outlive_it():
    def body(feed, out):
        for _ in range(2):
            doubled = feed.wait() * 2
            call_extern_func(
                TILES,
                "tiles::drop",
                template_args=[ttl.get_dfb_id(feed)],
                dfb_dependencies=[feed],
                dfb_effects=[DFBEffect.pop(feed, tiles=1)],
            )
            out.reserve().store(doubled)

    blocks = [data((1, 1), seed) for seed in range(2)]
    np.testing.assert_array_equal(
        run_kernel(body, [blocks], (1, 1), results=2), 2 * np.array(blocks)
    )
    assert "cb_pop_front(feed" not in compute_source()


def test_a_unified_body_spreads_calls_over_its_kernels(device, dtype):
    @ttl.operation()
    def emit(out: ttl.DFB, result, page):
        sender = ttl.Kernel(MOVE)
        call_extern_func(PAGES, "write_page", func_args=[out, result, page], kernel=sender)

    @ttl.operation(grid=(2, 1))
    def operation(source, result):
        feed, out = (ttl.make_dataflow_buffer_like(x, (1, 1)) for x in (source, result))
        x = ttl.node(dims=1)
        for turn in (0, 1):
            call_extern_func(
                "pages.hpp",
                "read_page",
                template_args=[dfb_descriptor(feed)],
                func_args=[source, 2 * x + turn],
                include_paths=["external"],
                kernel=MOVE,
            )
            with feed.wait(), out.reserve():
                scale(feed, out, -1.0, turn == 0, kernel=COMPUTE)
            emit(out, result, 3 - 2 * x - turn)

    values = data((4, 1))
    result = upload(np.zeros_like(values), device, dtype)
    operation(upload(values, device, dtype), result)
    np.testing.assert_array_equal(download(result), -np.vstack(np.vsplit(values, 4)[::-1]))


def test_selectors_and_pipe_callbacks_choose_the_processor(device, shown):
    first, second = ttl.Kernel(MOVE), ttl.Kernel(MOVE)
    unified(device, lambda _: (show(1, kernel=first), show(2, kernel=(second, first))))
    assert shown() == ["x=0 BR 2", "x=0 NC 1", "x=0 NC 2"]

    def body(_):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])
        net.if_src(lambda pipe: show(3, kernel=None))
        net.if_dst(lambda pipe: show(4, kernel=None))

    unified(device, body, (2, 1))
    assert shown() == ["x=0 BR 3", "x=1 NC 4"]


def test_a_third_data_movement_kernel_is_refused(device):
    def body(_):
        for kernel in (MOVE, ttl.PIPE_SOURCE_KERNEL, ttl.Kernel(MOVE)):
            call_extern_func(VALUES, "show", kernel=kernel)  # here

    with fails_at("here", "one datamovement kernel too many"):
        unified(device, body)


@pytest.mark.parametrize("contract", ["effects", "none", "unknown"])
def test_only_a_full_contract_lets_buffers_share_an_index(device, contract):
    @ttl.operation(grid=(1, 1))
    def operation(source, result):
        feed, *stages, out = (ttl.make_dfb("bf16", (1, 1)) for _ in range(34))
        ttl.copy(source[0, 0], feed.reserve()).wait()
        stages[0].reserve().store(feed.wait())
        for a, b in zip(stages, stages[1:]):  # noqa: RUF007, B905
            square(
                a,
                b,
                dfb_effects=None if contract == "none" else one_tile_each(a, b),
                unknown_dfb_access=contract == "unknown",
                kernel=COMPUTE,
            )
        out.reserve().store(-stages[-1].wait())
        ttl.copy(out.wait(), result[0, 0]).wait()

    values = integers((1, 1), bound=1)
    result = upload(np.zeros_like(values), device)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if contract != "effects":
            with pytest.raises(tilewright.Error, match="needs 34 buffers"):
                operation(upload(values, device), result)
            return
        operation(upload(values, device), result)
    np.testing.assert_array_equal(download(result), -abs(values))


def test_a_header_is_found_from_the_working_directory_and_read_again(
    device, shown, tmp_path, monkeypatch
):
    folder = tmp_path / "my héaders"
    folder.mkdir()
    monkeypatch.chdir(folder)

    @ttl.operation(grid=(1, 1))
    def operation(_):
        print(call_extern_func("k.h", "k", result_type=ScalarType.I32, kernel=MOVE))

    for value in (1, 22):
        (folder / "k.h").write_bytes(f"\ufeffint k() {{\r\n\treturn {value};\r\n}}\r\n".encode())
        operation(upload(data((1, 1)), device))
        assert shown() == [f"x=0 NC {value}"]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("\nvoid f() { oops(); }", "k.h:2:"),
        ("\n\ntemplate <int = 0> void f() { static_assert(false); }", "k.h:3:"),
        ("void f(int);", "k.h:1:"),
        (None, "k.h"),
    ],
)
def test_a_cpp_error_shows_the_header_and_the_call(device, tmp_path, text, phrase):
    def body(_):
        call_extern_func(tmp_path / "k.h", "f", kernel=MOVE)

    if text:
        (tmp_path / "k.h").write_text(text)
    with pytest.raises(tilewright.Error) as caught:
        unified(device, body)
    assert phrase in str(caught.value)
    assert f"{__file__}:{body.__code__.co_firstlineno + 1}:" in str(caught.value)


BAD_CALLS = {
    "needs kernel=": lambda t, d: {"kernel": None},
    "none twice": lambda t, d: {"kernel": (MOVE, MOVE)},
    "must be a ttl.KernelKind": lambda t, d: {"kernel": "compute"},
    "name of a C++ function": lambda t, d: {"callee": "f(); g"},
    "cannot stand in an #include": lambda t, d: {"header": 'a"\n.h'},
    "pass ttl.dfb_descriptor": lambda t, d: {"template_args": [d]},
    "a constant is needed": lambda t, d: {"template_args": [ttl.read_index(d.wait(), 0, 0)]},
    "cannot be a slice": lambda t, d: {"func_args": [t[0, 0]]},
    "cannot be a computed block": lambda t, d: {"func_args": [d.wait() * 2]},
    "func_args must be a list": lambda t, d: {"func_args": 3},
    "must be sharded in L1": lambda t, d: {"func_args": [t], "kernel": COMPUTE},
    "repeats 'dfb'": lambda t, d: {"func_args": [d], "dfb_dependencies": [d]},
    "not one of its dependencies": lambda t, d: {"dfb_accesses": [ttl.DFBAccess.inspect(d)]},
    "result_type must be": lambda t, d: {"result_type": "i32"},
    "use no buffer": lambda t, d: {
        "func_args": [d],
        "condition_result": ttl.DispatchCondition(ScalarType.I32),
    },
}


@pytest.mark.parametrize("phrase", BAD_CALLS)
def test_a_bad_call_is_an_error_at_its_line(device, phrase):
    def body(tensor):
        dfb = ttl.make_dfb("bf16", (1, 1))
        usual = {"header": VALUES, "callee": "show", "kernel": MOVE}
        call_extern_func(**usual | BAD_CALLS[phrase](tensor, dfb))  # here

    with fails_at("here", phrase):
        unified(device, body)


@pytest.mark.parametrize(
    ("count", "tiles", "phrase"), [(1, 0, "from 1 to 6"), (1, 7, "from 1 to 6"), (10**9, 6, "4096")]
)
def test_effects_have_limits(device, count, tiles, phrase):
    def body(_):
        dfb = ttl.make_dfb("bf16", (1, 3))
        effects = [DFBEffect.repeat(count, [DFBEffect.wait(dfb, tiles=tiles)])]  # here
        call_extern_func(VALUES, "show", func_args=[dfb], dfb_effects=effects, kernel=MOVE)

    with fails_at("here", phrase):
        unified(device, body)


def test_an_effect_that_is_repeated_no_times_has_no_limits(device):
    def body(_):
        effects = [DFBEffect.repeat(0, [DFBEffect.wait(ttl.make_dfb("bf16", (1, 1)), tiles=99)])]
        call_extern_func(VALUES, "show", func_args=[41], dfb_effects=effects, kernel=MOVE)

    unified(device, body)
    assert "show(41)" in tilewright.last_run().sources["move"]


def test_blocks_whose_contents_cpp_would_belie_are_refused():
    def rereads(feed, out):
        with feed.wait() as x, out.reserve() as y:
            y.store(x)
            scale(feed, out, 2.0)
            y.store(y + x)  # reread

    def replaces(feed, out):
        with feed.wait() as x, out.reserve():
            x += x
            call_extern_func(TILES, "tiles::square", func_args=[feed, out])  # replaced

    with fails_at("reread", "may have written it"):
        run_kernel(rereads, [[data((1, 1))]], (1, 1))
    with fails_at("replaced", "cannot see what is stored"):
        run_kernel(replaces, [[data((1, 1))]], (1, 1))


def test_a_call_outside_a_kernel_is_an_error():
    with pytest.raises(RuntimeError, match="only inside a kernel"):
        call_extern_func(VALUES, "show")


def greeting(device, factory):
    greeter = ttl.Kernel(MOVE)

    @ttl.operation(grid=(2, 1), runtime_resource_factory=lambda **given: factory(greeter, **given))
    def operation(_):
        ttl.Semaphore()

        @ttl.datamovement()
        def idle():
            pass

        @ttl.datamovement(kernel=greeter)
        def greet():
            call_extern_func(PAGES, "greet")

    return lambda: operation(upload(data((1, 1)), device))


def test_a_factory_gives_each_launch_its_macros_arguments_and_semaphores(device, shown):
    words = iter(['"hello"', '"again"'])

    def factory(greeter, *, tensors, core_ranges, first_free_semaphore_id):
        assert (len(tensors), core_ranges.num_cores(), first_free_semaphore_id) == (1, 2, 1)
        word = next(words)
        arguments = [
            ttl.CoreRuntimeArgs(ttnn.CoreCoord(x, 0), (5, -x - ord(word[1]))) for x in (1, 0)
        ]
        defines = (ttl.KernelDefine("GREETING", word),)
        return ttl.ProgramRuntimeResources(
            (ttnn.SemaphoreDescriptor(5, core_ranges=core_ranges, initial_value=9),),
            (ttl.KernelRuntimeResources(greeter, tuple(arguments), defines),),
        )

    launch = greeting(device, factory)
    launch()
    assert shown() == ["x=0 BR hello -104 9", "x=1 BR hello -105 9"]
    launch()
    assert shown() == ["x=0 BR again -97 9", "x=1 BR again -98 9"]


def test_an_exported_launcher_takes_another_factory(device, shown, monkeypatch, tmp_path):
    greeters = []

    def saying(word, semaphore, greeter, *, core_ranges, first_free_semaphore_id, **_):
        greeters.append(greeter)
        ids = first_free_semaphore_id + semaphore
        arguments = [ttl.CoreRuntimeArgs(ttnn.CoreCoord(x, 0), (ids, -x)) for x in (1, 0)]
        defines = (ttl.KernelDefine("GREETING", f'"{word}"'),)
        return ttl.ProgramRuntimeResources(
            (ttnn.SemaphoreDescriptor(ids, core_ranges=core_ranges, initial_value=len(word)),),
            (ttl.KernelRuntimeResources(greeter, tuple(arguments), defines),),
        )

    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(tmp_path / "runner.py"))
    greeting(device, partial(saying, "hello", 0))()
    run = partial(runpy.run_path(tmp_path / "runner.py")["run"], [upload(data((1, 1)), device)])
    shown()
    for word, semaphore, kernel in [("hi", 0, greeters[0]), ("welcome", 2, "greet")]:
        run(runtime_resource_factory=partial(saying, word, semaphore, kernel))
        assert shown() == [f"x={x} BR {word} {-x} {len(word)}" for x in (0, 1)]
    run()
    assert shown() == ["x=0 BR hello 0 5", "x=1 BR hello -1 5"]
    with pytest.raises(ValueError, match="name one of 'idle', 'greet'"):
        run(runtime_resource_factory=partial(saying, "hi", 0, ttl.Kernel(MOVE)))


def resources_of(kernel, **fields):
    return ttl.ProgramRuntimeResources((), (ttl.KernelRuntimeResources(kernel, **fields),))


BAD_RESOURCES = {
    "must return": lambda kernel, nodes: None,
    "does not have": lambda kernel, nodes: resources_of(ttl.Kernel(MOVE)),
    "outside the grid": lambda kernel, nodes: resources_of(
        kernel, runtime_args=(ttl.CoreRuntimeArgs(ttnn.CoreCoord(2, 0), ()),)
    ),
    "no macro": lambda kernel, nodes: resources_of(kernel, defines=(ttl.KernelDefine("A B", ""),)),
    "free ones": lambda kernel, nodes: ttl.ProgramRuntimeResources(
        (ttnn.SemaphoreDescriptor(0, core_ranges=nodes, initial_value=0),)
    ),
    "no call of the operation has it": lambda kernel, nodes: ttl.ProgramRuntimeResources(
        fabric_connections=(ttl.FabricConnectionBinding(ttl.FabricManagerClaim("c", kernel), ()),)
    ),
}


@pytest.mark.parametrize("phrase", BAD_RESOURCES)
def test_bad_resources_are_refused(device, phrase):
    with pytest.raises(tilewright.Error, match=phrase):
        greeting(device, lambda k, core_ranges, **_: BAD_RESOURCES[phrase](k, core_ranges))()


def test_uint32_makes_an_unsigned_literal(device, shown):
    unified(device, lambda _: show(template_args=[ttl.uint32(5), 6]))
    assert "show<5U, 6>" in "".join(tilewright.last_run().sources.values())
    assert shown() == ["x=0 NC 5 6"]
