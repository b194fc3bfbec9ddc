"""An independent judge of DST allocation: it runs the emitted C++ of a compute kernel on symbols.

Each slot of DST and each page of a buffer holds a term that says how it was computed. If a live
slot were overwritten, a packed term would differ from the expression that the program stores. The
checker knows only the Metalium API, and nothing of the compiler.
"""

import re
from collections import defaultdict

_COMMUTATIVE = {"add", "mul", "max", "min"}
_NAMES = {"negative": "neg"}


class Terms:
    """Numbers equal terms alike, so that large shared expressions compare in one step."""

    def __init__(self):
        self._numbers = {}

    def make(self, name, *parts):
        parts = sorted(parts) if name in _COMMUTATIVE else parts
        return self._numbers.setdefault((name, *parts), len(self._numbers))


def to_python(source):
    source = re.sub(
        r"static constexpr int32_t (\w+)\[\] = {(.*?)}",
        lambda table: f"{table[1]} = [{' '.join(table[2].split())}]",
        source,
        flags=re.DOTALL,
    )
    body = source[source.index("void kernel_main() {") :].splitlines()[1:-1]
    lines = []
    for line in body:
        line = re.sub(r"/\*.*?\*/|shared_call_\d+_|<true>|<DataFormat::\w+>", "", line[4:])
        line = re.sub(
            r"for \(int32_t (\w+) = (\d+); \1 < (\d+); \+\+\1\) {",
            r"for \1 in range(\2, \3):",
            line,
        )
        line = re.sub(
            r"for \(int32_t (\w+) = (\d+); \1 < (\d+); \1 \+= (\d+)\) {",
            r"for \1 in range(\2, \3, \4):",
            line,
        )
        line = re.sub(r"constexpr uint32_t |const int32_t |(?<=\d)f\b|[;}]", "", line)
        lines.append(line.replace(" / ", " // "))
    return "\n".join(lines)


class Machine(dict):
    """The namespace in which the kernel runs. Buffers 0 to `inputs` - 1 hold the inputs."""

    def __init__(self, terms, capacity, inputs, tiles):
        self.terms = terms
        self.capacity = capacity
        self.filled = defaultdict(list)
        for cb in range(inputs):
            self.filled[cb] = [terms.make("input", cb, tile) for tile in range(tiles)]
        self.packed = defaultdict(dict)
        self.phase = "free"
        self.slots = {}
        self.sections = []  # For each: the slots that were loaded, and those that were packed.

    def step(self, before, after):
        assert self.phase == before, f"DST is {self.phase}, not {before}"
        self.phase = after

    def write(self, slot, term):
        self.step("computing", "computing")
        assert 0 <= slot < self.capacity
        self.slots[slot] = term

    def tile_regs_acquire(self):
        self.step("free", "computing")
        self.slots = {}
        self.sections.append({"loaded": [], "packed": []})

    def tile_regs_commit(self):
        self.step("computing", "committed")

    def tile_regs_wait(self):
        self.step("committed", "packing")

    def tile_regs_release(self):
        self.step("packing", "free")

    def pack_tile(self, slot, cb, index):
        self.step("packing", "packing")
        self.packed[cb][index] = self.slots[slot]
        self.sections[-1]["packed"].append(slot)

    def cb_push_back(self, cb, count):
        pages = self.packed.pop(cb, {})
        assert all(index < count for index in pages)
        self.filled[cb] += [pages.get(index) for index in range(count)]

    def cb_pop_front(self, cb, count):
        del self.filled[cb][:count]

    def cb_wait_front(self, cb, count):
        assert len(self.filled[cb]) >= count

    def copy_tile(self, cb, index, slot):
        self.write(slot, self.filled[cb][index])
        self.sections[-1]["loaded"].append(slot)

    def copy_dest_values(self, source, slot):
        self.write(slot, self.slots[source])

    def fill_tile(self, slot, value):
        self.write(slot, self.terms.make("fill", value))

    def __missing__(self, call):
        if (
            call.endswith("_init")
            or call.startswith(("compute_kernel", "cb_reserve"))
            or "reconfig" in call
        ):
            return lambda *_: None
        if hasattr(Machine, call):
            return getattr(self, call)
        make = self.terms.make
        if found := re.fullmatch(r"(\w+)_tiles", call):

            def fpu(a, b, i, j, slot):
                assert slot not in self.slots, "the FPU may add to what the slot holds"
                self.write(slot, make(found[1], self.filled[a][i], self.filled[b][j]))

            return fpu
        if found := re.fullmatch(r"(\w+)_binary_tile|binary_(\w+)_tile", call):
            name = found[1] or found[2]
            return lambda a, b, slot: self.write(slot, make(name, self.slots[a], self.slots[b]))
        if found := re.fullmatch(r"(\w+)_tile", call):
            name = _NAMES.get(found[1], found[1])
            return lambda slot, *bits: self.write(slot, make(name, self.slots[slot], *bits))
        raise KeyError(call)


def run(source, terms, capacity, inputs, tiles):
    machine = Machine(terms, capacity, inputs, tiles)
    exec(to_python(source), {}, machine)
    assert machine.phase == "free"
    return machine
