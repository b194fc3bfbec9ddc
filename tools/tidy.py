"""Runs clang-tidy on the C++ that has changed since it last passed.

An object file is rebuilt exactly when its source or a header changes, so a source is checked again
when its object is newer than the stamp of its last check. Kernels and their headers are compiled
for riscv32 at run time and have no objects; they are small, and are checked every time.
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
API = ROOT / "device/metalium"
OPERATIONS = [ROOT / "src/ops", ROOT / "examples/operations"]
# What a launch would define, for a kernel that is on every processor at once.
KERNEL_DEFINES = """
    KERNEL_COMPILE_TIME_ARGS=2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2
    TW_COMPILE_TIME_ARG_COUNT=24
    TW_NAMED_COMPILE_TIME_ARGS=
    NOC_INDEX=0 NOC_MODE=0 TW_TRANSLATED_COLUMNS=18 TW_TRANSLATED_ROWS=18 DRAM_ALIGNMENT=32
    NOC_MAX_BURST_SIZE=8192 NUM_CIRCULAR_BUFFERS=32 NUM_DRAM_BANKS=12 NUM_L1_BANKS=64
    TW_BUFFER_FORMATS=5,5,5,5,5,5,5,5,5,5,5,5,5,5,5,5,5
    TW_TILE_SIZES=TW_TILE_BYTES(Bfp8_b,1088)
    TRISC_UNPACK TRISC_MATH TRISC_PACK DST_ACCUM_MODE=0 APPROX=0
    TTL_SCRATCH_ARGUMENT=0 TTL_PIPE_COUNT=2 TTL_PIPE_DEPTH=2 TTL_FIRST_TABLE=8 TTL_FIRST_COUNTER=4
    TTL_MESH_DEPTH=2 TTL_FIRST_TURN=4 TTL_FIRST_TICKET=6
    SETUP= FORMULA=LOAD_A(slot+word<0>()); ACTIVATION=word<0>(); NUMBER_FORMAT=Float32
    SPREAD_A=ROW ADDEND_SPREAD=NONE
    ROWS_ADDED_TO_ZEROS=1 UINT16_OPERANDS=2 RESULT_FORMAT=Float16_b
    OVER_ROWS=0 OVER_COLUMNS=1 FLAT_LINES=0 RESIDENT_LINES=1 IN_TEAM=1 RESULTS_IN_SHARD=0
    LEADER_DELIVERS=1
    INPUT_IS_FLOAT32=0
"""
KERNEL_FLAGS = [
    *("-xc++", "-std=c++20", "--target=riscv32-unknown-elf", "-nostdinc", "-w"),
    *(f"-I{API}", f"-I{API}/std", *(f"-D{define}" for define in KERNEL_DEFINES.split())),
]
COMPUTE_FLAGS = [
    *("-DCOMPILE_FOR_TRISC=1", "-UDST_ACCUM_MODE", "-DTW_WIDE_DST=0", "-DTW_PHASES=4"),
    *("-DTW_FULL_SYNC=0", "-UAPPROX", "-DTW_APPROXIMATE=0"),
]
MESH_FLAGS = ["-DFABRIC_2D", "-DROUTING_MODE=ROUTING_MODE_2D"]
BINDINGS = {
    "args": "constexpr experimental::RtaArg<uint32_t> {}(0)",
    "dfb": "constexpr DFBBindingToken<> {}(0)",
    "tensor": "extern const tensor_accessor::TensorBindingToken<0, 0> {}",
}
EXAMPLE_FLAGS = ["-std=c++20", f"-I{ROOT}/src", f"-I{API}", "-DTW_PERF_TRACE=1", "-DKERNELS="]


def bindings_of(source: Path, build: Path) -> list[str]:
    """Flags that declare what a ProgramSpec would bind to the kernel."""
    names = sorted(set(re.findall(r"\b(args|dfb|tensor)::(\w+)", source.read_text())))
    if not names or source.is_relative_to(API):
        return []
    header = build / f"bindings-{source.parents[1].name}-{source.stem}.h"
    lines = ['#include "api/dataflow/dataflow_buffer.h"', '#include "experimental/kernel_args.h"']
    lines += [f"namespace {space} {{ {BINDINGS[space].format(name)}; }}" for space, name in names]
    header.write_text("\n".join(lines))
    return ["-include", str(header)]


def passes(tidy: str, arguments: list[str], stamp: Path | None) -> bool:
    run = subprocess.run([tidy, "--quiet", *arguments], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    elif stamp:
        stamp.touch()
    return run.returncode == 0


def main(tidy: str, build: Path, jobs: int) -> int:
    work: list[tuple[list[str], Path | None]] = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if not any(source.is_relative_to(ROOT / folder) for folder in ("src", "tests", "tools")):
            continue
        target = Path(
            entry["directory"], entry["command"].partition(" -o ")[2].partition(" -c ")[0]
        )
        stamp = target.with_suffix(".tidy")
        changed = max(path.stat().st_mtime for path in (target, ROOT / ".clang-tidy"))
        if not stamp.exists() or stamp.stat().st_mtime < changed:
            # One of nanobind's flags defines a macro as a package's name, with a hyphen.
            waived = ["--checks=-bugprone-macro-parentheses"] * ("-DNB_" in entry["command"])
            work.append(([*waived, "-p", str(build), str(source)], stamp))

    generated = build / "generated-api"
    subprocess.run([build / "bin/tilewright-api-headers", generated], check=True)
    kernels = [path for each in OPERATIONS for path in each.rglob("kernels/*.cpp")]
    for source in [*API.rglob("*.h"), *kernels]:
        work.append(
            (
                [
                    str(source),
                    "--",
                    *KERNEL_FLAGS,
                    *bindings_of(source, build),
                    *MESH_FLAGS * source.match("mesh/api.h"),
                    f"-I{generated}",
                    f"-I{build}/ops",
                ],
                None,
            )
        )
    for source in ROOT.glob("device/ttl/*.h"):
        role = COMPUTE_FLAGS if source.name == "print_dst.h" else []
        work.append(([str(source), "--", *KERNEL_FLAGS, f"-I{generated}", *role], None))
    # Only a wheel has this file. LLVM's headers lie beside its tools.
    llvm = Path(tidy).resolve().parents[1] / "include"
    work.append(([str(ROOT / "src/support/host/NoPolly.cpp"), "--", f"-isystem{llvm}"], None))
    for source in ROOT.glob("examples/operations/*/*.cpp"):
        work.append(([str(source), "--", *EXAMPLE_FLAGS], None))

    print(f"clang-tidy: checking {len(work)} files", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        return 0 if all(list(pool.map(lambda item: passes(tidy, *item), work))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])))
