"""Each entry of the manual's list of what is not supported fails with the error that it quotes."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttl
import ttnn

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "language.md"
MOVE, COMPUTE = ttl.KernelKind.DATA_MOVEMENT, ttl.KernelKind.COMPUTE
ROWS = {"layout": ttnn.ROW_MAJOR_LAYOUT}

#: What `import ttl` gives in TT-Lang's specification, its compiler and its simulator.
NAMES = """
Block BlockExpr CircularBuffer CompilerOptions CopyTransferHandler CoreRuntimeArgs Count DFB
DFBAccess DFBAllocationGroup DFBEffect DFBReconfiguration DFBReset DataflowBuffer DeviceDomain
DeviceRange DeviceRef DispatchCondition DomainComponent DstPipeIdentity DstT FabricConnectionBinding
FabricConnectionRequirement FabricManagerClaim GroupTransfer Index Kernel KernelDefine KernelKind
KernelRuntimeResources MeshProgramPlacement MulticastRemoteSemaphore NaturalInt NodeCoord NodeRange
PIPE_SOURCE_KERNEL Pipe PipeIdentity PipeMapping PipeNet PositiveInt Program ProgramRuntimeResources
ROW_MAJOR_LAYOUT ReadyReceive ReceiveRequest SRAMStorage ScalarType Semaphore Shape Size
SrcPipeIdentity TILE_LAYOUT TILE_SHAPE TensorBlock TensorSlice TransferEdge TransferGraph
UnicastRemoteSemaphore __version__ block build_info call_extern_func compute copy datamovement
dfb_descriptor get_dfb_id grid_size make_dataflow_buffer_like make_dfb make_dfb_allocation_group
make_tensor_backed_dfb math matmul node operation raw_addr raw_element_read raw_element_write
read_index reconfigure_dfbs reset_all_dfbs reset_dfbs signpost static_range transpose typecast
uint32 wait_any
"""


def run(body, dtype=ttnn.bfloat16, size=(32, 32), shape=(1, 1), grid=(1, 1), **placement):
    """Calls `body(tensor, buffer)` as a unified body."""

    @ttl.operation(grid=grid)
    def operation(x):
        body(x, ttl.make_dataflow_buffer_like(x, shape))

    placement = {"layout": ttnn.TILE_LAYOUT} | placement
    operation(ttnn.from_numpy(np.zeros(size), dtype, device=ttnn.open_device(), **placement))


def computing(formula, *arguments, **keywords):
    def body(x, dfb):
        dfb.reserve().store(formula(dfb.wait()))

    return partial(run, body, *arguments, **keywords)


def in_tiles(formula, tile, dtype=ttnn.bfloat16):
    return lambda: computing(formula, dtype, tile=ttnn.Tile(tile))()


def in_a_shard(body, dtype=ttnn.bfloat16, tile=(32, 32)):
    def attempt():
        shards = ttnn.create_sharded_memory_config(
            (32, 32), ttnn.CoreGrid(x=1, y=1), ttnn.ShardStrategy.HEIGHT
        )
        run(body, dtype, memory_config=shards, tile=ttnn.Tile(tile))

    return attempt


def selecting(k, dtype=ttnn.bfloat16, width=2):
    def body(x, dfb):
        indices = ttl.make_dfb(ttnn.uint16, (1, width))
        ttl.math.topk(dfb.wait(), k, indices=indices.wait())

    return partial(run, body, dtype, shape=(1, width))


def add_in_a_loop(x, dfb):
    with dfb.reserve() as blk:
        for _ in range(2):
            blk += dfb.wait()


def replace_a_shard(x, dfb):
    blk = ttl.make_tensor_backed_dfb(x, (1, 1)).wait()
    blk.store(blk + blk)


def copy_between_widths(x, dfb):
    wider = ttl.make_dataflow_buffer_like(x, (2, 12))
    ttl.copy(dfb.wait(), wider.reserve(), byte_count=32)


def send_before_receiving(x, dfb):
    net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0)), ttl.Pipe((1, 0), (0, 0))])

    @ttl.datamovement()
    def exchange():
        with dfb.reserve() as own, dfb.reserve() as other:
            ttl.copy(x[0, 0], own).wait()
            net.if_src(lambda pipe: ttl.copy(own, pipe).wait())
            net.if_dst(lambda pipe: ttl.copy(pipe, other).wait())


def receiving_into_a_tensor(destination, shape):
    def body(x, dfb):
        net = ttl.PipeNet([ttl.Pipe((0, 0), destination)])
        net.if_src(lambda pipe: ttl.copy(dfb.wait(), pipe))
        net.if_dst(lambda pipe: ttl.copy(pipe, x[0:1, 0 : shape[1]], shape=shape).wait())

    return body


def collect_receives(x, dfb):
    group = ttl.GroupTransfer()
    for _ in range(ttl.read_index(dfb.wait(), 0, 0)):
        group.add(ttl.copy(ttl.Pipe((0, 0), (0, 0)), x[0, 0], shape=(1, 1)))
    group.wait_all()


def multicast_between_devices():
    graph = ttl.TransferGraph.edges(ttl.DeviceDomain((1, 2)), [((0, 0), (0, 1))])
    ttl.PipeNet(graph=graph, pipes=[ttl.Pipe((0, 0), (slice(0, 2), 0))])


def edge_to_several_devices():
    ttl.TransferGraph.edges(ttl.DeviceDomain((1, 3)), [((0, 0), ttl.DeviceRange((0, 1), (1, 3)))])


def call_with_a_result(x, dfb):
    arguments = {MOVE: [1], COMPUTE: [2]}
    ttl.call_extern_func(
        "external/values.hpp",
        "show",
        func_args=arguments,
        kernel=MOVE | COMPUTE,
        result_type=ttl.ScalarType.I32,
    )


def declare_an_array(x, dfb):
    counts: [int, 8]  # noqa: F842


def define_a_class(x, dfb):
    @ttl.compute()
    def compute():
        class Local:
            pass


ATTEMPTS = {
    "does not have 'ttl.copy_tensor_page'": lambda: ttl.copy_tensor_page,
    "does not have 'ttl.ops'": lambda: ttl.ops,
    "does not have 'ttl.pykernel_gen'": lambda: ttl.pykernel_gen,
    "does not have 'ttl.StencilTransfer'": lambda: ttl.StencilTransfer,
    "grid must be (columns, rows)": partial(run, print, grid=(1, 1, 2)),
    "the data type 'float64' is not supported": partial(
        run, lambda x, dfb: ttl.make_dfb("float64", (1, 1))
    ),
    "an array that is declared by its annotation": partial(run, declare_an_array),
    "a 'class' statement is not supported": partial(run, define_a_class),
    "a block cannot be indexed": computing(lambda x: x[0, 0]),
    "is row-major, and arithmetic": computing(lambda x: x + x, shape=(1, 32), **ROWS),
    "a row-major fill": computing(lambda x: ttl.block.fill(1, (1, 1), ttl.ROW_MAJOR_LAYOUT)),
    "rows are padded differently": partial(run, copy_between_widths, shape=(2, 8), **ROWS),
    "single elements of bfloat8_b": partial(
        run, lambda x, dfb: ttl.raw_element_read(dfb.wait(), 0, 0), ttnn.bfloat8_b
    ),
    "the packer cannot add to a block of int32": partial(run, add_in_a_loop, ttnn.int32),
    "storing to a waited block of a tensor-backed buffer": in_a_shard(replace_a_shard),
    "'div' on integers": computing(lambda x: x / x, ttnn.int32),
    "'matmul' on integers": computing(lambda x: x @ x, ttnn.int32),
    "rounding int32 to tens": computing(lambda x: ttl.math.round(x, -1), ttnn.int32),
    "those of float32 are not supported": selecting(4, ttnn.float32),
    "topk supports k from 1 to 64": selecting(65),
    "an even number of tiles": selecting(4, width=3),
    "computing on bfloat8_b in tiles of 8 x 32": in_tiles(abs, (8, 32), ttnn.bfloat8_b),
    "cannot broadcast a row or a column": in_tiles(
        lambda x: ttl.block.broadcast(x, [-1], (1, 1)), (32, 16)
    ),
    "transposes only tiles of": in_tiles(ttl.block.transpose, (16, 32)),
    "cannot multiply tiles of": in_tiles(lambda x: x @ x, (16, 16)),
    "backed by tiles of 32 bytes": in_a_shard(
        lambda x, dfb: ttl.make_tensor_backed_dfb(x, (1, 1)), tile=(1, 16)
    ),
    "lacks transposed tiles": lambda: ttnn.Tile((32, 32), transpose_tile=True),
    "post before sending": partial(run, send_before_receiving, grid=(2, 1)),
    "multicasts, which is not supported between devices": multicast_between_devices,
    "an edge to a ttl.DeviceRange": edge_to_several_devices,
    "a receive into the row-major tensor": partial(
        run, receiving_into_a_tensor((1, 0), (1, 32)), shape=(1, 32), grid=(2, 1), **ROWS
    ),
    "in a net that multicasts": partial(
        run, receiving_into_a_tensor((slice(1, 3), 0), (1, 1)), grid=(3, 1)
    ),
    "after a loop that has posted it": partial(run, collect_receives),
    "mapped to several kernels": partial(run, call_with_a_result),
    "'ttl.SRAMStorage.requirements'": lambda: (
        ttl.SRAMStorage(device=ttnn.open_device()).requirements
    ),
}


def test_the_manual_lists_just_these():
    section = PAGE.read_text(encoding="utf-8").partition("## Not supported")[2].partition("\n## ")
    rows = [line.split(" | ")[-1] for line in section[0].splitlines() if line.startswith("| ")]
    quoted = [phrase for row in rows for phrase in re.findall(r"`([^`]+)`", row)]
    assert sorted(quoted) == sorted(ATTEMPTS)


@pytest.mark.parametrize("phrase", ATTEMPTS)
def test_the_error_names_the_construct_at_the_users_line(phrase):
    with pytest.raises(tilewright.Error) as caught:
        ATTEMPTS[phrase]()
    prose = "\n".join(line for line in str(caught.value).splitlines() if " | " not in line[:8])
    assert phrase in prose
    assert prose.startswith(f"{__file__}:")


def test_every_other_public_name_of_the_language_exists():
    assert [name for name in NAMES.split() if not hasattr(ttl, name)] == []
