"""Programs whose profiles the tests know, and readers of traces that share no code with ours."""

import inspect
import runpy
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos

import tilewright
import ttl
import ttnn
from harness import download, integers, run_script, upload
from metalium import cb, reader, run, tensor

TILE_BYTES = 2048


def stream(device, turns=6, *, grid=(2, 1), width=2, depth=2, work=lambda block: block + block):
    """Each node reads `turns` blocks of `width` tiles, works on each and writes it back."""
    values = integers((turns * grid[0] * grid[1], width))
    source, result = upload(values, device), upload(np.zeros_like(values), device)

    @ttl.operation(grid=grid)
    def streaming(source, result):
        feed = ttl.make_dataflow_buffer_like(source, (1, width), block_count=depth)
        drain = ttl.make_dataflow_buffer_like(result, (1, width), block_count=depth)

        @ttl.datamovement()
        def read():
            for turn in range(turns):
                row = ttl.node(dims=1) * turns + turn
                with feed.reserve() as block:  # reserve
                    ttl.copy(source[row, 0:width], block).wait()  # read

        @ttl.compute()
        def compute():
            for _ in range(turns):
                with feed.wait() as block, drain.reserve() as out:  # wait
                    out.store(work(block))

        @ttl.datamovement()
        def write():
            for turn in range(turns):
                with drain.wait() as block:
                    ttl.copy(block, result[ttl.node(dims=1) * turns + turn, 0:width]).wait()

    streaming(source, result)
    return download(result)


def by_hand(device, body, cores=(0, 0), pages=1, page_bytes=32, **options):
    """Runs `body` as a reader. It has a tensor `t0`, and `room`, the address of 64 KB of L1."""
    data = tensor(device, np.zeros((pages, page_bytes // 4), np.uint32))
    kernel = reader(f"const uint32_t room = get_write_ptr(0);\n{body}", cores, **options)
    run([data], kernel, cbs=[cb(0, 32, cores, ttnn.bfloat16)])
    return tilewright.last_run()


def shift_round_a_ring(rows, row_bytes):
    """Runs the example of the fabric, on four chips."""
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/hand_written/ring_shift.py"))
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 4))
    try:
        source = ttnn.zeros((rows, row_bytes // 4), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, mesh)
        example["ring_shift"](source, mesh)
    finally:
        ttnn.close_mesh_device(mesh)
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


def line_of(marker, function=stream):
    lines, first = inspect.getsourcelines(function)
    (number,) = [first + i for i, line in enumerate(lines) if line.endswith(f"# {marker}\n")]
    return number


def write_script(folder, body="stream(device)"):
    """A script that has this module's names, and `device`."""
    path = folder / "job.py"
    path.write_text(
        f"import sys\nsys.path.append({str(Path(__file__).parent)!r})\n"
        f"from profiled import *\ndevice = ttnn.open_device()\n{body}\n"
    )
    return path


def launch(*words, **variables):
    main = "from tilewright._cli import main; raise SystemExit(main())"
    return run_script("-c", main, "run", *map(str, words), **variables)


class Slice(NamedTuple):
    name: str
    begin: int
    end: int
    depth: int
    arguments: dict


def read_perfetto(data):
    """The slices and the counts of each (group, row), or on a mesh (chip, group, row).

    Checks what the trace processor relies on.
    """
    trace = protos.Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    assert trace.packet[0].sequence_flags == protos.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

    tracks, names, latest = {}, {}, defaultdict(int)
    stacks, slices, counts = defaultdict(list), defaultdict(list), defaultdict(list)
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id == 1
        names |= {entry.iid: entry.name for entry in packet.interned_data.event_names}
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.uuid not in tracks
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if not packet.HasField("track_event"):
            continue
        event, time = packet.track_event, packet.timestamp
        track = tracks[event.track_uuid]
        group = tracks[track.parent_uuid]
        chip = tracks[group.parent_uuid].process.process_name
        row = (chip,) * bool(chip) + (group.name, track.name)
        assert time >= latest[row]
        latest[row] = time
        assert track.HasField("counter") == (event.type == event.TYPE_COUNTER)
        if event.type == event.TYPE_COUNTER:
            counts[row].append((time, event.counter_value))
            continue
        if event.type != event.TYPE_SLICE_END:
            assert packet.sequence_flags == packet.SEQ_NEEDS_INCREMENTAL_STATE
            arguments = {each.name: each.uint_value for each in event.debug_annotations}
            stacks[row].append(Slice(names[event.name_iid], time, 0, len(stacks[row]), arguments))
        if event.type != event.TYPE_SLICE_BEGIN:
            slices[row].append(stacks[row].pop()._replace(end=time))
    assert not any(stacks.values())
    return dict(slices), dict(counts)
