"""Bad input raises a tilewright.Error at the user's line, and the next launch works."""

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import data, download, evaluate, fails_at, run_kernel, upload

X = data((2, 2))


@pytest.fixture(autouse=True)
def the_next_launch_works(device):
    yield
    x = upload(X, device)
    np.testing.assert_array_equal(download(ttnn.add(x, x)), 2 * X)


def move(device, body, grid=(1, 1), shape=(1, 1), dtype=ttnn.bfloat16):
    """Runs `body(tensor, buffer)` as the only kernel."""

    @ttl.operation(grid=grid)
    def operation(a):
        staging = ttl.make_dfb(dtype, shape=shape)

        @ttl.datamovement()
        def mover():
            body(a, staging)

    operation(upload(X, device))


def test_the_error_classes():
    assert issubclass(tilewright.Error, RuntimeError)
    with fails_at("call", "'ttnn.sparse_matmul'", kind=AttributeError):
        ttnn.sparse_matmul()  # call


def test_operands_of_different_shapes():
    def formula(a, b):
        return a + b  # sum

    with fails_at("sum", "(2, 2) and (1, 2)", "broadcast", kind=ValueError) as caught:
        evaluate(formula, X, data((1, 2)))
    assert str(caught.value).splitlines()[2].endswith("|                ^~~~~")


def test_a_matmul_whose_inner_extents_differ():
    with fails_at("product", "inner extents are 2 and 1"):
        evaluate(lambda a, b: a @ b, X, data((1, 2)))  # product


def test_a_reduction_to_the_wrong_shape():
    with fails_at("sum", "gives (2, 1), not (1, 2)"):
        evaluate(lambda a: ttl.math.reduce_sum(a, dims=[1], shape=(1, 2)), X)  # sum


def test_a_store_of_another_shape():
    def body(feed, out):
        out.reserve().store(feed.wait())  # store

    with fails_at("store", "shape mismatch", "(2, 2)", "'drain'", "(4, 1)"):
        run_kernel(body, [[X]], (4, 1))


def test_a_slice_of_another_shape(device):
    def body(a, buffer):
        ttl.copy(a[0, 0], buffer.reserve())  # copy

    with fails_at("copy", "'a'", "'staging'", "1 vs 4"):
        move(device, body, shape=(2, 2))


def test_a_slice_whose_length_is_wrong_on_one_node(device):
    def body(a, buffer):
        x, _ = ttl.node(dims=2)
        ttl.copy(a[0, 0 : x + 1], buffer.reserve())  # copy

    with fails_at("copy", "length 2", "node (1, 0)"):
        move(device, body, grid=(2, 1))


def test_a_copy_between_formats(device):
    with fails_at("copy", "bfloat16", "float32"):
        move(device, lambda a, b: ttl.copy(a[0, 0], b.reserve()), dtype=ttnn.float32)  # copy


@pytest.mark.parametrize("index", [2, -1])
def test_a_constant_slice_out_of_range(device, index):
    with fails_at("copy", "'a' is out of range", f"index {index} of dimension 1"):
        move(device, lambda a, buffer: ttl.copy(a[0, index], buffer.reserve()))  # copy


@pytest.mark.parametrize(("sign", "node"), [(1, 2), (-1, 1)])
def test_a_slice_out_of_range_on_a_spare_node(device, sign, node):
    def body(a, buffer):
        x, _ = ttl.node(dims=2)
        ttl.copy(a[0, sign * x], buffer.reserve())  # copy

    with fails_at("copy", "'a' is out of range", f"index {sign * node} ", f"node ({node}, 0)"):
        move(device, body, grid=(3, 1))


def test_buffers_that_do_not_fit_are_listed(device):
    @ttl.operation(grid=(1, 1))
    def operation(a):
        first = ttl.make_dataflow_buffer_like(a, shape=(16, 16), block_count=1)
        second = ttl.make_dataflow_buffer_like(a, shape=(16, 16), block_count=1)

        @ttl.compute()
        def compute():
            with first.wait() as x, second.reserve() as y:
                weights = ttl.math.exp(x)  # staged
                y.store(weights @ weights)

    listed = ["'first': 1 block of 16x16 bfloat16 tiles, 524288 bytes", "'weights_dfb' (added by"]
    with fails_at("staged", "need 1572864 bytes", "1393312", *listed):
        operation(upload(X, device))


def test_buffers_that_collide_with_l1_tensors(device):
    resident = upload(data((160, 160)), device, memory_config=ttnn.L1_MEMORY_CONFIG)

    @ttl.operation(grid=(1, 1))  # operation
    def operation(a):
        large = ttl.make_dataflow_buffer_like(a, shape=(16, 16))

        @ttl.datamovement()
        def mover():
            large.reserve()

    with fails_at("operation", "L1 tensors take 819200", "'large': 1048576 bytes"):
        operation(resident)


@pytest.mark.usefixtures("unpopped_blocks")
def test_the_number_of_buffers_is_the_chips(chip):
    limit = {"wormhole": 32, "blackhole": 64}[chip]

    @ttl.operation(grid=(1, 1))
    def operation(a, count):
        buffers = [ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(count)]  # made

        @ttl.datamovement()
        def fill():
            for buffer in buffers:
                ttl.copy(a[0, 0], buffer.reserve())

    x = upload(X, ttnn.open_device())
    operation(x, limit)
    with pytest.warns(UserWarning, match=f"hardware limit is {limit}"):
        with fails_at("made", f"needs {limit + 1} buffers, and {chip} has {limit}"):
            operation(x, limit + 1)


def test_a_grid_larger_than_the_chip(device):
    @ttl.operation(grid=(13, 10))  # grid
    def operation(a):
        pass

    with fails_at("grid", "8 x 8", "TILEWRIGHT_CHIP=blackhole"):
        operation(upload(X, device))


def test_bad_calls(device):
    @ttl.operation(grid=(1, 1))
    def operation(a):
        pass

    with fails_at("missing", "missing a required argument: 'a'", kind=TypeError):
        operation()  # missing
    with fails_at("array", "numpy.ndarray", kind=TypeError):
        operation(X)  # array


def test_an_unsupported_statement(device):
    @ttl.operation(grid=(1, 1))
    def operation(a):
        @ttl.compute()
        def compute():
            class Local:  # class
                pass

    with fails_at("class", "'class' statement is not supported"):
        operation(upload(X, device))


def test_an_unknown_function():
    with fails_at("call", "'ttl.math.zeta'"):
        evaluate(lambda a: ttl.math.zeta(a), X)  # call


def test_a_python_error_in_a_kernel():
    with fails_at("lookup", "KeyError: 'scale'"):
        evaluate(lambda a: a * {}["scale"], X)  # lookup


def test_work_in_the_wrong_kind_of_kernel(device):
    with fails_at("sum", "@ttl.compute()"):
        move(device, lambda a, buffer: buffer.wait() + 1)  # sum


def element_of(buffer):
    return ttl.read_index(buffer.reserve(), 0, 0)


def test_a_constant_that_depends_on_data(device):
    with fails_at("index", "a constant is needed", kind=TypeError):
        move(device, lambda a, buffer: "ab"[element_of(buffer)])  # index


def test_a_name_assigned_in_one_arm(device):
    def body(a, buffer, condition):
        if condition == 0:
            row = 1
        ttl.copy(a[row, 0], buffer.reserve())  # use

    with fails_at("use", "'row' is assigned in only one arm", "this branch"):
        move(device, lambda a, buffer: body(a, buffer, element_of(buffer)))
    with fails_at("use", "'row' is used before it is assigned"):
        move(device, lambda a, buffer: body(a, buffer, ttl.node(dims=1)), grid=(2, 1))


def test_a_list_changed_under_a_condition_on_data(device):
    def body(a, buffer):
        rows = []
        if element_of(buffer) == 0:
            rows.append(1)  # append

    with fails_at("append", "list is changed in a loop or a branch"):
        move(device, body)


def test_faults_of_scalar_code(device):
    def reading(index):
        return lambda a, buffer: ttl.copy(a[index(ttl.node(dims=1)) % 2, 0], buffer.reserve())

    with fails_at("division", "division by zero", "node (1, 0)"):
        move(device, reading(lambda x: 5 // (x - 1)), grid=(2, 1))  # division

    def cube(x):
        large = (x + 1) * 1000
        power = large * large * large  # overflow
        return power // 7

    with fails_at("overflow", "overflow", "node (1, 0)"):
        move(device, reading(cube), grid=(2, 1))

    def checked(x):
        assert x < 1, "too far"  # assertion
        return x

    with fails_at("assertion", "'x < 1' fails: too far", "node (1, 0)"):
        move(device, reading(checked), grid=(2, 1))


def test_a_push_while_a_copy_is_in_flight(device):
    def body(a, buffer):
        block = buffer.reserve()
        transfer = ttl.copy(a[0, 0], block)
        block.push()  # push
        transfer.wait()

    with fails_at("push", "'staging' is pushed while a copy into it", "transfer.wait()"):
        move(device, body)


def test_a_use_after_release():
    def body(feed, out):
        with feed.wait() as x:
            pass
        out.reserve().store(x)  # use

    with fails_at("use", "is used after it has been popped", "released here"):
        run_kernel(body, [[X]], (2, 2))


def test_a_release_in_every_iteration(device):
    def body(a, buffer):
        block = buffer.reserve()
        for _ in range(2):
            block.push()  # push

    with fails_at("push", "released again", "previous iteration"):
        move(device, body)


def test_a_release_on_the_wrong_side(device):
    with fails_at("pop", "came from reserve()", "push()"):
        move(device, lambda a, buffer: buffer.reserve().pop())  # pop


def test_limits_are_refused(device):
    def endless(a, buffer):
        count = 0
        while True:
            count += len("ab"[count % 2])

    with pytest.raises(tilewright.Error, match="more than 100000 steps"):
        move(device, endless)

    def recursive(a, buffer):
        recursive(a, buffer)  # call

    with fails_at("call", "nested more than 32 deep"):
        move(device, recursive)


def test_a_deadlock_shows_its_cycle(device):
    @ttl.operation(grid=(2, 2))
    def operation(a):
        early = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=2)
        late = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=2)

        @ttl.datamovement()
        def produce():
            for _ in range(3):
                early.reserve().push()  # full
            late.reserve().push()

        @ttl.compute()
        def consume():
            late.wait().pop()
            for _ in range(3):
                early.wait().pop()

    with fails_at(
        "full",
        "deadlock: kernel 'produce' on node (0, 0) waits for room in 'early'",
        "holds 2 of 2 blocks; it needs 'consume' to pop",
        "kernel 'consume' on node (0, 0) waits for data in 'late'",
        "holds 0 of 2 blocks; it needs 'produce' to push",
        "3 other nodes",
    ) as caught:
        operation(upload(X, device))
    assert "late.wait().pop()" in str(caught.value)


def test_a_wait_for_a_kernel_that_has_ended():
    def body(feed, out):
        for _ in range(2):
            out.reserve().store(feed.wait())

    with pytest.raises(tilewright.Error, match="needs 'read' to push, which has ended"):
        run_kernel(body, [[X]], (2, 2), results=2)


def test_two_consumers_of_one_buffer(device):
    @ttl.operation(grid=(1, 1))
    def operation(a):
        shared = ttl.make_dataflow_buffer_like(a, shape=(1, 1))

        @ttl.datamovement()
        def first():
            shared.reserve().push()
            shared.reserve().push()
            shared.wait().pop()

        @ttl.datamovement()
        def second():
            shared.wait().pop()  # second

    with fails_at("second", "'shared' is popped by two kernels", "also popped here, by 'first'"):
        operation(upload(X, device))
