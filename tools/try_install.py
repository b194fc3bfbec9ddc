"""Installs a wheel, or whatever else pip takes, in a new environment, and uses it as a newcomer.

Nothing but that environment is on the PATH. A wheel must also load no library from the system
other than those that every Linux has.
"""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
EVERYWHERE = {"ld-linux-x86-64", "libc", "libm", "libdl", "librt", "libpthread", "libutil"}
EVERYWHERE |= {"libgcc_s", "libstdc++", "libz"}
COMMANDS = [
    "python demo.py",
    "tilewright run demo.py",
    "tt-lang-sim demo.py --report page.html --trace",
    "tt-lang-sim-stats trace.jsonl",
    "tpc-clang -march=gaudi -c tpc/rms_norm.c -o rms_norm.o",
    "tpc-objdump -d rms_norm.o",
    "python tpc/rms_norm.py",
    "ttlang-opt --version",
    "tilewright new-op scaled",
]


def foreign_libraries(package: Path) -> set[str]:
    binaries = [*package.rglob("*.so"), *(package / "bin").iterdir()]
    listing = subprocess.check_output(["ldd", *binaries], text=True)
    found = (line.split() for line in listing.splitlines() if " => " in line)
    return {
        name
        for name, _, path, *_ in found
        if name.partition(".so")[0] not in EVERYWHERE and not path.startswith(str(package.parent))
    }


def main(requirement: str) -> None:
    with tempfile.TemporaryDirectory(prefix="tilewright-") as scratch:
        home = Path(scratch).resolve()
        venv.create(home / "env", with_pip=True)
        pip: list[str | Path] = [home / "env/bin/python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, requirement], check=True)
        (package,) = home.glob("env/lib/*/site-packages/tilewright")
        work = shutil.copytree(EXAMPLES, home / "work")
        variables = {"PATH": str(home / "env/bin"), "HOME": str(home)}
        for command in COMMANDS:
            done = subprocess.run(command.split(), cwd=work, env=variables, stdout=subprocess.PIPE)
            if done.returncode != 0:
                sys.exit(f"'{command}' fails after installing {requirement}")
        if requirement.endswith(".whl") and (foreign := foreign_libraries(package)):
            sys.exit(f"{requirement} needs the system's {', '.join(sorted(foreign))}")
    print(f"{requirement} installs and works")


if __name__ == "__main__":
    main(sys.argv[1])
