"""Checks that the folders of src/ depend one way, and that only one of them names the host.

docs/internals/map.md shows the same order.
"""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

# For each folder, its parts from the bottom up. A file may include its own part and those in
# earlier tiers. Parts in one tier, which are separated by spaces, may not include one another.
ORDER = {
    "": ["support", "cc trace", "ttl tensix tpc", "ops", "bindings"],
    "ttl": ["ir", "transforms", "lowering", "emit", "*.*"],
    "tensix": ["chip jit", "engine fabric", "data", "run", "observe", "precision", "launch"],
    "tensix/run": ["*.*", "api", "compute packets", "vector"],
    "tensix/observe": ["*.* print races validity values"],
    "ops": ["tensor", "framework", "descriptors", "*.*", "kits", "library"],
    "ops/kits": ["gather", "walk", "lines", "formula", "product"],
    "ops/library": ["*"],
    "tpc": ["isa", "asm backend sim", "frontend glue"],
}
HOST_FOLDER = "support/host"
HOST_NAMES = re.compile(
    r"#include <(sys/\w+|unistd|dlfcn|sched|pthread|cpuid|elf|fcntl|\w*intrin)\.h>"
    r"|x86|\bLinux\b|linux-gnu|__linux|\bavx2\b|\b_mm\w*_|__builtin_cpu|\.so\.\d|/proc/"
)


def place_of(name: str, tiers: list[str]) -> tuple[int, str] | None:
    """The tier and the part of a file or folder. Loose files are one part."""
    for number, tier in enumerate(tiers):
        for pattern in tier.split():
            if fnmatch(name, pattern):
                return number, name if pattern == "*" else pattern
    return None


def objection(source: PurePosixPath, header: PurePosixPath) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    for depth, names in enumerate(zip(source.parts, header.parts, strict=False)):
        if names[0] == names[1]:
            continue
        folder = "/".join(source.parts[:depth])
        if folder not in ORDER:
            return None
        own, other = (place_of(name, ORDER[folder]) for name in names)
        if own is None or other is None:
            return f"'{names[own is not None]}' has no place in the order of src/{folder}"
        if own != other and other[0] >= own[0]:
            return f"'{names[0]}' may not include '{header}': '{names[1]}' is not below it"
        return None
    return None


def problems(root: Path) -> Iterator[str]:
    src = root / "src"
    for path in sorted(each for folder in (src, root / "python") for each in folder.rglob("*")):
        if path.suffix not in (".h", ".cpp", ".py", ".txt") or path.is_relative_to(
            src / HOST_FOLDER
        ):
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            place = f"{path.relative_to(root)}:{number}: error:"
            if found := HOST_NAMES.search(line):
                yield f"{place} '{found[0]}' names the host, which only src/{HOST_FOLDER} may do"
            included = re.match(r'#include "(.*)"', line)
            if included and (src / included[1]).is_file():
                source = PurePosixPath(path.relative_to(src).as_posix())
                if reason := objection(source, PurePosixPath(included[1])):
                    yield f"{place} {reason}"


if __name__ == "__main__":
    sys.exit(
        "\n".join(problems(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1]))) or 0
    )
