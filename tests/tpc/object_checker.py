"""Judges a TPC object by the vendor's rules of placement, latency and slots, on every path.

It is the scheduler's independent judge, so it shares nothing with the instruction table's timing:
it reads the disassembler's text, and has the rules as the vendor's figures, not as stages.

    assert violations(listing_of("kernel.o")) == []
"""

import re
import subprocess
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from tilewright import _runtime

LOAD, SPU, VPU, STORE = range(4)
GOYA, GAUDI, GAUDI2, GAUDI3 = 1, 2, 4, 5  # As the metadata numbers them.
WINDOW = 7  # No rule looks further ahead, but that of UDIV.
EVERY_DIM = 0b11111
REGISTER = re.compile(r"(AD|SP|VP|[VSIDAZ])(\d+)$")
TUPLES = {"D": ("V", 2), "A": ("V", 4), "Z": ("S", 2)}
HALF_LOADS = {
    ("ld_tnsr_low", "ld_tnsr_high"),
    ("ld_tnsr_high", "ld_tnsr_low"),
    ("ld_tnsr_low", "ld_tnsr"),
}


def listing_of(path):
    objdump = Path(_runtime.__file__).parent / "bin" / "tpc-objdump"
    flags = ["-d", "--no-show-raw-insn", "--no-leading-addr", "--no-common-header"]
    return subprocess.run(
        [objdump, *flags, path], capture_output=True, check=True, text=True
    ).stdout


def file_of(operand):
    match = REGISTER.match(operand)
    return TUPLES.get(match[1], (match[1],))[0] if match else None


def members(operand, at_least=1):
    """The single registers that an operand names. The constant predicates do not count."""
    match = REGISTER.match(operand)
    if not match or operand in ("SP0", "VP0"):
        return []
    file, count = TUPLES.get(match[1], (match[1], at_least))
    return [f"{file}{int(match[2]) + i}" for i in range(count)]


class Instruction:
    def __init__(self, march, slot, text):
        self.march, self.slot, self.text = march, slot, " ".join(text.split())
        self.gaudi, self.gaudi2 = march >= GAUDI, march >= GAUDI2
        self.counters = {f"S{(12 if march == GAUDI3 else 32) + i}" for i in range(4)}
        head, *words = text.replace(",", " ").split()
        self.name, _, self.type = head.partition(".")
        self.target = None
        if self.name == "loop":
            self.target, words = words[4], words[:3] + [w for w in words[5:] if "SP" in w]
            self.bounds = text.replace(",", " ").split()[1:5]
        elif self.named("jmp") and not REGISTER.match(words[0]):
            self.target, words = words[0], words[1:]
        is_operand = re.compile(r"!?(AD|SP|VP|[VSIDAZ])\d+$|\d|\w*(LFSR|LANE_ID|_REG)").match
        self.switches = {w for w in words if not is_operand(w)}
        operands = [w for w in words if is_operand(w)]
        self.number = None  # A dimension, step or flavor, which comes before the destination.
        if self.named("mov", "udiv") and operands[0].startswith("0x"):
            self.number = int(operands.pop(0), 16)
        self.guard = operands.pop() if self._ends_in_guard(operands) else ""
        has_dest = not self.named("st_", "jmp", "loop", "prefetch", "aso", "cache", "halt", "dbg")
        self.dest = operands.pop(0) if has_dest else ""
        self.sources = operands
        masks = [int(w[1:], 2) for w in self.switches if re.fullmatch("b[01]{5}", w)]
        self.dims = masks[0] if masks else EVERY_DIM

        self.is_float = self.type in ("f32", "bf16", "f16", "f8_143", "f8_152")
        self.is_product = self.is_float and self.name in ("mac", "mul", "madd")
        self.is_load = self.named("ld_", "lookup")
        self.uses_lfsr = "LFSR" in text or "sr" in self.switches
        self.in_vector_pipe = (
            slot == VPU
            or self.named("ld_l_v", "st_l_v", "ld_tnsr", "st_tnsr", "lookup")
            or file_of(self.dest) in ("V", "VP")
            or ("LFSR" in self.dest and not self.dest.startswith("S"))
        )
        widens = "all_lanes" in self.switches and self.type == "bf16" and not self.gaudi2
        self.writes = members(self.dest, 2 if widens else 1)
        self.reads = list(self._reads())

    def named(self, *prefixes):
        return self.name.startswith(prefixes)

    def _ends_in_guard(self, operands):
        if not operands or file_of(operands[-1].lstrip("!")) not in ("SP", "VP"):
            return False
        if self.type == "b":
            return len(operands) > (2 if self.name == "not" else 3)
        if self.named("st_"):
            data_at = 2 if self.named("st_tnsr") or (self.named("st_l_v") and not self.gaudi) else 1
            return len(operands) > data_at + 1
        return self.name != "mov" or len(operands) > 2

    def _reads(self):
        """(register, dimensions, position); the position is a source's index, "dest" or "guard"."""
        narrows = {"all_lanes", "target_type=bf16"} <= self.switches and self.type == "f32"
        dims = 1 << self.number if self.name == "mov_irf_dim" else self.dims
        for position, source in enumerate(self.sources):
            for register in members(source, 2 if narrows else 1):
                yield register, dims if file_of(source) == "I" else EVERY_DIM, position
        if self.named("mac", "msac", "udiv_"):
            yield from ((register, EVERY_DIM, "dest") for register in self.writes)
        yield from ((register, EVERY_DIM, "guard") for register in members(self.guard.lstrip("!")))

    def replaces_whole_value(self):
        keeps = ("shuffle", "pack", "unpack", "mov_g", "mov_dg", "calc_fp", "convert", "lookup")
        in_part = (
            self.named(*keeps) or self.name.endswith(("_low", "_high")) or "S30" in self.sources
        )
        return not self.guard and not (self.in_vector_pipe and (in_part or self.number is not None))

    def immediates(self):
        if self.target:
            return {self.target}
        own_field = self.named("gen_addr", "ld_tnsr", "st_tnsr", "get_lut")
        short = 16 if self.gaudi2 else 0
        values = {s for s in self.sources if s.startswith("0x") and int(s, 16) >= short}
        return set() if own_field else values

    def crossing_scalars(self):
        if self.slot == VPU or (self.name == "mov" and self.in_vector_pipe) or self.named("ld_l_v"):
            return {s for s in self.sources if file_of(s) in ("S", "SP")}
        return set()

    def uses_d(self):
        return self.named("sel", "form_fp_num", "msac")

    def takes_two_cycles(self):
        return self.named("lookup") and (not self.gaudi or self.name != "lookup")


def ready_stage(writer):
    file = file_of(writer.dest)
    if file == "I":
        return 1 if writer.name in ("add", "sub", "mov", "set_indx", "shl", "shr") else 3
    if file in ("SP", "VP"):
        return 4 if writer.is_load else 2
    if writer.name == "udiv":
        return 11
    if writer.named("gen_addr", "udiv"):
        return 6
    slow_sum = writer.is_float and writer.name in ("add", "sub") and not writer.gaudi
    if writer.is_product or slow_sum or writer.name in ("mov_dg", "msac"):
        return 5
    return 4 if writer.name in ("shuffle", "pack", "unpack", "mov_g") else 3


def predicate_latency(reader, register, position):
    """After a computed predicate; a loaded one takes two more."""
    if position != "guard":
        if reader.gaudi2 and reader.named("st_l_v"):
            return 1
        return 1 if reader.named("st_tnsr") else 3 if reader.slot == STORE else 2
    if register.startswith("VP"):
        return 3 if reader.is_load else 1 if reader.slot == STORE else 2
    if reader.in_vector_pipe and not (reader.gaudi and reader.named("lookup")):
        return 1
    is_plain = reader.slot == SPU or reader.name == "mov"
    return 2 if is_plain and reader.name != "loop" and file_of(reader.dest) != "I" else 3


def data_latency(writer, reader, register, position):
    stage, file = ready_stage(writer), file_of(register)
    ordinary = stage + 1
    if reader.named("ld_tnsr", "st_tnsr"):
        return 7 if file == "S" else 1
    if reader.gaudi2 and reader.named("st_l_v") and file == "V":
        return stage - 2
    if reader.name in ("st_l", "st_g") or (reader.named("st_l_v") and file == "V"):
        return max(ordinary, 7)
    if file in ("S", "AD") and reader.in_vector_pipe:
        return max(stage - 5, 1)
    if reader.name == "loop" and position == 2:
        return max(ordinary, 5)
    late = (3,) if reader.name == "msac" else (2, 3) if reader.uses_d() else ()
    if reader.gaudi2 and reader.name in ("mac", "madd") and not reader.is_float:
        late = ("dest", 2)
    elif reader.gaudi2 and reader.named("sel"):
        late = ()
    if position in late:
        return max(ordinary - 1, 4)
    alike = ("acc_fp32" in writer.switches) == ("acc_fp32" in reader.switches)
    sums = position == ("dest" if reader.name == "mac" else 2)
    if sums and writer.gaudi and writer.is_product and reader.is_product and alike:
        return 4
    return ordinary


def latency(writer, reader, register, position):
    file = file_of(register)
    if file in ("SP", "VP"):
        if writer.march == GAUDI and reader.name == "aso" and "vpu" in reader.switches:
            return 5
        return predicate_latency(reader, register, position) + (2 if writer.is_load else 0)
    if file == "I":
        slow = ("min", "max", "abs", "and", "or", "xor", "not", "mov_irf_dim")
        return 4 if ready_stage(writer) == 3 else 2 if reader.name in slow else 1
    extra = writer.named("lookup_")
    return data_latency(writer, reader, register, position) + extra


def rewrite_distance(first, second):
    if first.is_load and (second.slot in (SPU, VPU) or second.name == "mov"):
        return 3
    return 2 if first.gaudi and first.is_product else 1


def slot_rule(x, y):
    """Why two instructions may not share a bundle; `x` is in the earlier slot."""
    if len(x.immediates() | y.immediates()) > 1:
        return "two immediates"
    if set(x.writes) & set(y.writes) and x.dims & y.dims:
        return "two writes of one register"
    if not x.gaudi and x.uses_lfsr and y.uses_lfsr:
        return "two uses of the LFSR"
    vector = x if x.slot == VPU else y
    if not x.gaudi2 and (vector.uses_d() or vector.type == "all"):
        uses_b = x.named("gen_addr", "set_indx", "prmt_indx", "lookup", "ld_tnsr") or (
            x.name == "ld_l" or (x.named("ld_l_v") and not x.gaudi)
        )
        typed_or_masked = x.type or file_of(x.dest) == "I" or x.number is not None
        if x.slot == LOAD and (uses_b or (x.name == "mov" and typed_or_masked)):
            return "field D"
        if y.slot == STORE and not y.named("aso", "cache"):
            return "field C"
    if (x.slot, y.slot) == (LOAD, VPU) and y.crossing_scalars():
        if x.crossing_scalars() or x.named("ld_l_v"):
            return "two scalars for the vector pipe"
    if (x.slot, y.slot) == (LOAD, STORE):
        if x.guard != y.guard and x.march != GAUDI3:
            return "two predicates"
        if x.named("ld_l", "lookup", "ld_g", "prefetch") and y.named("st_l", "st_g"):
            return "one memory port"
        if y.named("ld_tnsr") and x.name != "ld_g":
            return "two loads"
        if x.name == "ld_g" and y.named("cache", "aso"):
            return "one cache port"
    if x.name == "mul" and file_of(x.dest) == "I" and y.slot == STORE:
        if y.named("set_indx", "prmt_indx", "gen_addr", "st_tnsr"):
            return "an index multiply"
    return None


def spacing_rule(first, second, distance):
    """The rules between bundles that do not depend on registers."""
    if first.gaudi2 and first.named("st_l_v") and second.named("lookup") and distance in (2, 3):
        return "a lookup after a local store"
    if not first.gaudi2 and first.named("st_tnsr") and second.named("ld_tnsr") and distance == 4:
        return "a tensor load 4 after a tensor store"
    if first.name == second.name == "udiv_4step" and distance < 7:
        return "UDIV_4STEP"
    if not first.gaudi and first.uses_lfsr and second.uses_lfsr and distance < 4:
        return "the LFSR"
    if first.gaudi and first.name == "st_l" and "mmio" in first.switches:
        explicit = second.switches & {"rhne", "rz", "ru", "rd", "sr", "rhaz"}
        rounds = (second.is_float and second.name in ("mac", "mul", "add", "sub")) or (
            second.name in ("convert", "nearbyint") and not explicit
        )
        configured = second.named("gen_addr", "ld_tnsr", "st_tnsr", "aso") or second.uses_lfsr
        if distance < (3 if rounds else 2 if configured or "mmio" in second.switches else 0):
            return "an MMIO store"
    if distance == 1:
        if first.takes_two_cycles() and (second.slot == LOAD or second.uses_d()):
            return "a two-cycle lookup"
        if not first.gaudi2 and first.named("lookup") and second.named("st_l_v"):
            return "a local store after a lookup"
        for x, y in ((first, second), (second, first)):
            if x.takes_two_cycles() and y.name == "cache_invalidate":
                return "a lookup beside CACHE_INVALIDATE"
        if (first.name, second.name) in HALF_LOADS:
            return "half loads"
    return None


@dataclass
class Program:
    bundles: list  # Each a list of instructions, without NOPs.
    labels: dict
    loops: dict = field(default_factory=dict)  # The LOOP's index to its last bundle's.
    found: set = field(default_factory=set)

    def control(self, index):
        is_control = ("jmp", "loop", "halt")
        return next((i for i in self.bundles[index] if i.named(*is_control)), None)

    def report(self, index, rule, *instructions):
        self.found.add((index, f"{rule}: {' / '.join(i.text for i in instructions)}"))


parse_instruction = lru_cache(4096)(Instruction)


def parse(listing):
    code, _, metadata = listing.partition(".section .tpc_metadata")
    march = int(re.search(r"march: DW (\d)", metadata)[1])
    program = Program([], {})
    for line in filter(None, (line.split("//")[0].strip() for line in code.splitlines())):
        if line.endswith(":"):
            program.labels[line[:-1]] = len(program.bundles)
            continue
        assert not line.startswith("."), f"not an instruction: {line}"
        texts = ["nop", line] if line.startswith("loop") else map(str.strip, line.split(";"))
        program.bundles.append(
            [parse_instruction(march, slot, t) for slot, t in enumerate(texts) if t != "nop"]
        )
    for index in range(len(program.bundles)):
        if (control := program.control(index)) and control.name == "loop":
            program.loops[index] = program.labels[control.target] - 1
    return program


def is_entered(loop):
    """Whether the immediates say that a LOOP runs at least once."""
    start, boundary, _, sign = loop.bounds
    if loop.guard or not (start.isdigit() and boundary.isdigit()):
        return False
    a, b = ((int(n) + 2**31) % 2**32 - 2**31 for n in (start, boundary))
    return {">": a > b, ">=": a >= b, "<": a < b, "<=": a <= b, "==": a == b, "!=": a != b}[sign]


def successors(program, all_loops_entered):
    following = []
    for index in range(len(program.bundles)):
        control = program.control(index)
        if control and control.named("jmp"):
            assert control.target, "a jump through a register cannot be followed"
            following.append(
                {program.labels[control.target]} | ({index + 1} if control.guard else set())
            )
        else:
            following.append(set() if control and control.name == "halt" else {index + 1})
    for start, last in program.loops.items():
        following[last].add(start + 2)
        if not (all_loops_entered or is_entered(program.control(start))):
            following[start + 1].add(last + 1)
    for index, targets in enumerate(following):
        if len(program.bundles) in targets and program.bundles[index]:
            program.report(index, "the code runs off its end")
        targets.discard(len(program.bundles))
    return following


def check_uses(program, at, distance, first, live):
    """Checks one bundle against an earlier write, and returns what stays live of that."""
    dims_of = dict(live)
    for second in program.bundles[at]:
        for register, dims, position in second.reads:
            if dims & dims_of.get(register, 0):
                if distance < (needed := latency(first, second, register, position)):
                    rule = f"{register} is read at distance {distance}, not {needed}"
                    program.report(at, rule, first, second)
    for second in program.bundles[at]:
        for register in second.writes:
            if second.dims & dims_of.get(register, 0):
                if distance < rewrite_distance(first, second):
                    program.report(at, f"{register} is written too soon", first, second)
                if second.replaces_whole_value():
                    dims_of[register] &= ~second.dims
    return tuple(dims_of.items())


def check_paths(program, following, touched, index, first):
    """Follows every path from an instruction, with the parts of its result that are still live."""
    frontier = {(index, tuple((register, first.dims) for register in first.writes))}
    starters = ("st_tnsr", "st_l", "ld_tnsr_", "udiv", "lookup", "cache")
    is_plain = not (first.named(*starters) or first.uses_lfsr)  # No spacing rule starts at one.
    for distance in range(1, 12 if first.name == "udiv" else WINDOW + 1):
        reached = set()
        for before, live in frontier:
            for at in following[before]:
                for second in () if is_plain else program.bundles[at]:
                    if rule := spacing_rule(first, second, distance):
                        program.report(at, f"{rule}, at distance {distance}", first, second)
                is_apart = touched[at].isdisjoint(first.writes)
                reached.add(
                    (at, live if is_apart else check_uses(program, at, distance, first, live))
                )
        frontier = reached


def check_jumps_and_halt(program):
    bundles = program.bundles
    for index in range(len(bundles)):
        control = program.control(index)
        if control and control.name == "halt":
            if [i.name for i in bundles[index]] != ["halt"] * 2:
                program.report(index, "HALT fills the SPU and VPU slots and no other", control)
            if bundles[index + 1 : index + 4] != [[], [], []]:
                program.report(index, "three NOPs follow HALT", control)
        if not (control and control.named("jmp")):
            continue
        for distance, bundle in enumerate(bundles[index + 1 : index + 3], 1):
            for second in bundle:
                if (
                    (
                        distance == 1
                        and control.guard
                        and second.slot != VPU
                        and control.march < GAUDI3
                    )
                    or second.named("halt", "aso")
                    or (second.slot == SPU and second.named("convert"))
                ):
                    program.report(index + distance, "too close after a jump", control, second)
    if any(bundles[-3:]):
        program.report(len(bundles) - 1, "three NOPs end the code")


def check_loop(program, start, last, all_loops_entered):
    loop, bundles = program.control(start), program.bundles

    def forbid(first, end, rule, is_forbidden):
        for index in range(max(first, 0), end):
            for instruction in filter(is_forbidden, bundles[index]):
                program.report(index, rule, loop, instruction)

    def reads_counter(i):
        on_vector_side = (
            i.slot == VPU or i.named("ld_l_v", "st_l_v") or (i.name, i.slot) == ("mov", LOAD)
        )
        return on_vector_side and i.in_vector_pipe and i.counters & set(i.sources)

    def is_unfit_for_delay_slot(i):
        loads_predicate = not i.gaudi and i.is_load and file_of(i.dest) == "SP"
        return i.named("jmp", "loop", "lookup") or loads_predicate

    if last - start - 1 < 6:
        program.report(start, "a body has at least 6 bundles", loop)
    forbid(start + 1, start + 2, "in the delay slot", is_unfit_for_delay_slot)
    forbid(last, last + 1, "a lookup ends the body", lambda i: i.named("lookup"))
    forbid(max(last - 5, start + 2), last + 1, "a counter is read near the end", reads_counter)
    forbid(start - 4, start, "a counter is read before a LOOP", reads_counter)
    forbid(max(last - 5, start + 2), last + 1, "a jump near the end", lambda i: i.named("jmp"))

    outer = [s for s, e in program.loops.items() if s < start <= e]
    if len(outer) > 3:
        program.report(start, "more than four loops are nested", loop)
    gap = 1 if all_loops_entered or is_entered(loop) else 4
    if outer and program.loops[max(outer)] < last + gap:
        program.report(last, "nested loops end too close together", loop)
    for index in range(len(bundles)):
        if (jump := program.control(index)) and jump.named("jmp"):
            target = program.labels[jump.target]
            if (start < index <= last) != (start < target <= last):
                program.report(index, "a jump enters or leaves a loop", loop, jump)
            elif start < target <= last and target > last - 3:
                program.report(index, "a jump's target is near the end", loop, jump)


def violations(listing, all_loops_entered=False):
    """Every broken rule, as text. The flag takes the word of `loop_taken` for every loop."""
    program = parse(listing)
    following = successors(program, all_loops_entered)
    touched = [
        {register for i in bundle for register in (*i.writes, *(read[0] for read in i.reads))}
        for bundle in program.bundles
    ]
    for index, bundle in enumerate(program.bundles):
        for x, y in combinations(bundle, 2):
            if rule := slot_rule(x, y):
                program.report(index, rule, x, y)
        for instruction in bundle:
            if instruction.dest in ("SP0", "VP0") or instruction.counters & set(instruction.writes):
                program.report(index, "a fixed register is written", instruction)
            check_paths(program, following, touched, index, instruction)
    check_jumps_and_halt(program)
    for start, last in program.loops.items():
        check_loop(program, start, last, all_loops_entered)
    return [f"bundle {index}: {text}" for index, text in sorted(program.found)]
