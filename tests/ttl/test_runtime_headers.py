"""The headers of device/ttl, which generated kernels include."""

import re
from pathlib import Path

import ttl
from harness import data, fails_at, upload

ROOT = Path(__file__).parents[2]


def test_a_fault_in_a_header_is_reported_at_the_python_alone(device):
    @ttl.operation(grid=(2, 1))
    def starve(a):
        """The receiver posts one block and the source sends two."""
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])
        blocks = ttl.make_dataflow_buffer_like(a, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with blocks.reserve() as block:
                ttl.copy(a[0, 0], block).wait()
                net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                for _ in range(2):
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())  # send

    with fails_at("send", "deadlock", "posted a receive") as caught:
        starve(upload(data((1, 1)), device))
    assert not re.search(r"\.h:\d", str(caught.value))


def test_each_helper_is_in_the_header_that_the_compiler_names():
    table = (ROOT / "src/ttl/emit/Helpers.cpp").read_text()
    rows = re.findall(r'\{"(\w+\.h)",\s*"([\w ]+)"', table)
    assert rows
    for header, helpers in rows:
        text = (ROOT / "device/ttl" / header).read_text()
        assert set(helpers.split()) <= set(re.findall(r"_(?:IN|OF_)LINE [\w<>]+ (\w+)\(", text))
