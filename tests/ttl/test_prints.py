"""print() in kernels: what it shows, on which processor, and that it changes nothing."""

import re

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import bf16, data, download, fails_at, integers, run_kernel, upload

LINE = re.compile(r"0:\(x=(\d+),y=(\d+)\):(NC|BR|TR0|TR1|TR2): (.*)")


@pytest.fixture
def printed(monkeypatch, capsys):
    """Switches node (0, 0) on. Returns what one processor, or all, have newly printed."""
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "0,0")

    def lines(processor=None):
        found = [LINE.fullmatch(line) for line in capsys.readouterr().out.splitlines()]
        return [x[4] if processor else (x[3], x[4]) for x in found if processor in (None, x[3])]

    return lines


def tiles_in(lines):
    """The tiles between ====== and ++++++, one under another."""
    rows = [line.partition(" : ")[2].split() for line in lines if re.match(r"\d+ : ", line)]
    assert lines.count("======") == lines.count("++++++") == len(rows) / 32
    return np.array(rows, np.float32)


def stacked(block):
    return np.concatenate(
        [
            x
            for row in np.vsplit(block, len(block) // 32)
            for x in np.hsplit(row, row.shape[1] // 32)
        ]
    )


def by_faces(tile):
    return tile.reshape(2, 16, 2, 16).transpose(0, 2, 1, 3).ravel()


def dst_slots(lines):
    """By slot: the name of what produced it, and its values in the order of memory."""
    slots = {}
    for index, line in enumerate(lines):
        if found := re.fullmatch(r"DST\[(\d+)\] \((.*)\):", line):
            values = " ".join(lines[index + 2 : index + 66]).split()
            slots[int(found[1])] = found[2], np.array(values, np.float32)
    return slots


def move(device, reading, values, dtype=ttnn.bfloat16, grid=(1, 1), **keywords):
    """Runs `reading(tensor, buffer)` as the only kernel."""

    @ttl.operation(grid=grid)
    def operation(tensor):
        dfb = ttl.make_dataflow_buffer_like(tensor, (1, 2), block_count=2)

        @ttl.datamovement()
        def read():
            reading(tensor, dfb)

    operation(upload(values, device, dtype, **keywords))


def test_scalars_print_as_python_prints_them(device, printed, capsys):
    def speak(count, x):
        for i in range(count):
            print("i =", i, i * 7 - 9, 2.5, i > 0, (i, [x, "s"]), None)
            print(f"{i:03d}|{i - 1:>4}|{i + 254:#x}|{x=}|{1.5:.2f}|{i == 1:d}" + str(i), end=";")
            print(*[i, x], sep="-")
        print()

    speak(3, 0)
    expected = capsys.readouterr().out.splitlines()
    move(device, lambda *_: speak(3, ttl.node(dims=1)), data((1, 2)))
    assert printed("NC") == expected
    assert "for (" in tilewright.last_run().sources["read"]


def test_text_stays_text(device, printed):
    text = 'a "quote" \\n {} {0} %d ??/ */ é \t);'
    move(device, lambda *_: print(text), data((1, 2)))
    assert printed("NC") == [text]


def test_an_element_prints_as_a_float(device, printed, dtype):
    def reading(tensor, dfb):
        with dfb.reserve() as block:
            ttl.copy(tensor[0:1, 0:2], block).wait()
            element = ttl.raw_element_read(block, 3, 40)
            print(element, f"{element:+.3f}")

    values = data((1, 2))
    move(device, reading, values, dtype)
    shortest, fixed = printed("NC")[0].split()
    assert (np.float32(shortest), fixed) == (values[3, 40], f"{values[3, 40]:+.3f}")


def test_the_thread_keyword_chooses_a_compute_processor(printed):
    def body(feed, out):
        print("default")
        for thread in ("unpack", "pack"):
            print(thread, thread=thread)
        out.reserve().store(feed.wait())

    run_kernel(body, [[data((1, 1))]], (1, 1))
    assert sorted(printed()) == [("TR0", "unpack"), ("TR1", "default"), ("TR2", "pack")]


@pytest.mark.parametrize("kind", [ttnn.bfloat16, ttnn.float32, ttnn.bfloat8_b])
@pytest.mark.parametrize(("thread", "processor"), [(None, "TR2"), ("unpack", "TR0")])
def test_a_compute_kernel_prints_every_tile_of_its_blocks(printed, kind, thread, processor):
    def body(feed, out):
        for _ in range(2):
            x, y = feed.wait(), out.reserve()
            y.store(x + x)
            print(x, thread=thread)
            print(y, thread=thread)

    blocks = [integers((2, 2), seed, 20) for seed in range(2)]
    run_kernel(body, [blocks], (2, 2), kind, results=2, depth=2)
    expected = [stacked(x * factor) for x in blocks for factor in (1, 2)]
    np.testing.assert_array_equal(tiles_in(printed(processor)), np.concatenate(expected))


@pytest.mark.usefixtures("unpopped_blocks")
def test_a_reader_prints_blocks_that_it_holds_round_the_end_of_the_ring(device, printed):
    def reading(tensor, dfb):
        dfb.reserve().push()
        dfb.wait().pop()
        first, second = dfb.reserve(), dfb.reserve()
        ttl.copy(tensor[0:1, 0:2], first).wait()
        ttl.copy(tensor[1:2, 0:2], second).wait()
        print("both:", first, second)
        first.push()
        second.push()

    values = data((2, 2))
    move(device, reading, values)
    lines = printed("NC")
    assert lines[0] == "both:"
    np.testing.assert_array_equal(tiles_in(lines), stacked(values))


@pytest.mark.parametrize("kind", [ttnn.bfloat16, ttnn.float32, ttnn.int32])
@pytest.mark.parametrize("memory", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG])
@pytest.mark.usefixtures("unpopped_blocks")
def test_pages_of_a_tensor_and_of_a_block(device, printed, kind, memory):
    def reading(tensor, dfb):
        print(tensor)
        print(tensor, num_pages=99)
        with dfb.reserve() as block:
            ttl.copy(tensor[0:1, 1:3], block).wait()
            print(block, num_pages=2)

    values = integers((1, 3), bound=100)
    move(device, reading, values, kind, memory_config=memory)
    pages = [line.split() for line in printed("NC")]
    assert [page[0] for page in pages] == ["0:", "0:", "1:", "2:", "0:", "1:"]
    for page, tile in zip(pages, [0, 0, 1, 2, 1, 2], strict=True):
        np.testing.assert_array_equal(np.float32(page[1:]), by_faces(np.hsplit(values, 3)[tile]))


@pytest.mark.usefixtures("unpopped_blocks")
def test_a_buffer_shows_its_geometry_and_its_moving_pointer(device, printed):
    def reading(_, dfb):
        print(dfb)
        dfb.reserve().push()
        print(dfb)

    move(device, reading, data((1, 2)))
    before, after = ({k: int(v) for k, v in re.findall(r"(\w+): (\d+)", x)} for x in printed("NC"))
    assert (before["size"], before["page_size"], before["num_pages"]) == (8192, 2048, 4)
    assert before["limit"] - 8192 == before["wr_ptr"] == after["wr_ptr"] - 4096 == after["rd_ptr"]


def test_dst_shows_each_live_value_under_its_label(printed, dtype):
    def body(left, right, out):
        square = ttl.math.square(left.wait())
        negated = -right.wait()
        print(_dump_dst_registers=True, label="both {}")
        out.reserve().store(square + negated)
        print(_dump_dst_registers=True, label="stored")

    a, b = integers((1, 1), 0, 9), integers((1, 1), 1, 9)
    run_kernel(body, [[a], [b]], (1, 1), dtype)
    lines = printed("TR1")
    assert (lines[0], lines[-1]) == ("=== both {} ===", "=== stored ===")
    slots = dict(dst_slots(lines).values())
    assert slots.keys() == {"ttl.tile_square", "ttl.tile_neg"}
    np.testing.assert_array_equal(slots["ttl.tile_square"], by_faces(a * a))
    np.testing.assert_array_equal(slots["ttl.tile_neg"], by_faces(-b))


def test_a_computed_value_is_printed_from_dst(printed):
    def body(left, right, out):
        a, b = left.wait(), right.wait()
        total = a @ b + a
        print(total)
        print(a * 3)
        out.reserve().store(abs(total))

    a, b = integers((1, 1), 0), integers((1, 1), 1)
    run_kernel(body, [[a], [b]], (1, 1))
    lines = printed("TR1")
    ((_, values),) = dst_slots(lines).values()
    np.testing.assert_array_equal(values, by_faces(a @ b + a))
    assert lines[0].startswith("<not in DST")


def test_a_sum_in_dst_is_printed_only_once_it_is_whole(printed):
    def body(left, right, out):
        with out.reserve() as total:
            for _ in range(2):
                total += left.wait() @ right.wait()
                print(total)
            print(total)
        print(total)

    a, b = ([integers((1, 1), seed + turn) for turn in range(2)] for seed in (0, 2))
    run_kernel(body, [a, b], (1, 1))
    lines = printed("TR2")
    assert "stays in DST" in lines[0] and "has been released" in lines[-1]
    np.testing.assert_array_equal(tiles_in(lines), a[0] @ b[0] + a[1] @ b[1])


@ttl.operation(grid=(2, 2))
def chatty(source, result):
    feed = ttl.make_dataflow_buffer_like(source, (1, 2))
    out = ttl.make_dataflow_buffer_like(result, (1, 2))
    for turn in range(3):
        row = 3 * ttl.node(dims=1) + turn
        print("row", row + 1, source)
        with feed.reserve() as arriving:
            ttl.copy(source[row, 0:2], arriving).wait()
            if ttl.raw_element_read(arriving, 0, 0) > 0:
                print("positive")
        with feed.wait() as x, out.reserve() as y:
            grown = ttl.math.exp(x)
            print(_dump_dst_registers=True)
            y.store(grown)
            print(feed, x, y)
        with out.wait() as leaving:
            print(leaving, num_pages=1)
            ttl.copy(leaving, result[row, 0:2]).wait()


def test_printing_changes_neither_results_nor_cycles(device, monkeypatch, capsys):
    values = data((12, 2))
    outcomes = []
    for nodes in ("", "1,0", "(0,0)-(0,1)", "all", "all"):
        monkeypatch.setenv("TT_METAL_DPRINT_CORES", nodes)
        result = upload(np.zeros_like(values), device)
        chatty(upload(values, device), result)
        outcomes.append((tilewright.last_run().cycles, download(result), capsys.readouterr().out))
    cycles, results, texts = zip(*outcomes, strict=True)
    assert len(set(cycles)) == 1
    assert all(np.array_equal(result, results[0]) for result in results)
    np.testing.assert_allclose(
        results[0], bf16(np.exp(values)), rtol=2**-7
    )  # One step of bfloat16.
    speakers = [{line[3:10] for line in text.splitlines()} for text in texts[:3]]
    assert speakers == [set(), {"x=1,y=0"}, {"x=0,y=0", "x=0,y=1"}]
    assert texts[3] == texts[4]
    assert texts[3].count("NC: positive") == np.count_nonzero(values[::32, 0] > 0)


def test_prints_appear_before_a_deadlock(device, printed):
    def reading(_, dfb):
        print("waiting")
        dfb.wait().pop()

    with pytest.raises(tilewright.Error, match="deadlock"):
        move(device, reading, data((1, 2)))
    assert printed("NC") == ["waiting"]


def test_what_cannot_be_computed_is_left_out_until_printing_is_on(device, monkeypatch, capsys):
    def halves(*_):
        for i in range(3):
            print(i / 2)

    def of_data(tensor, dfb):
        with dfb.reserve() as block:
            ttl.copy(tensor[0:1, 0:2], block).wait()
            index = ttl.read_index(block, 0, 0)
            print(index / 2)  # halved

    move(device, of_data, abs(data((1, 2))))
    move(device, halves, data((1, 2)))
    assert "DPRINT" not in tilewright.last_run().sources["read"]
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "all")
    move(device, halves, data((1, 2)))
    assert capsys.readouterr().out.split()[1::2] == ["0.0", "0.5", "1.0"]
    with fails_at("halved", "a constant is needed"):
        move(device, of_data, abs(data((1, 2))))


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"thread": "brisc"}, "thread must be"),
        ({"num_pages": 0}, "num_pages"),
        ({"colour": 1}, "does not take 'colour'"),
        ({"_dump_dst_registers": True}, "takes nothing else"),
    ],
)
def test_a_bad_keyword_is_an_error_at_the_print(device, keywords, phrase):
    def reading(*_):
        print("text", **keywords)  # here

    with fails_at("here", phrase):
        move(device, reading, data((1, 2)))


def test_a_bad_choice_of_nodes_is_an_error(device, monkeypatch):
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "(0,0)-(99,1)")
    with pytest.raises(ValueError, match=r"TT_METAL_DPRINT_CORES.*outside the chip"):
        move(device, lambda *_: None, data((1, 2)))
