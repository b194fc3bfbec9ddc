"""Installs a wheel, or whatever else pip takes, in a new environment, and uses it as a newcomer.

    try_install.py REQUIREMENT [PYTHON...]

There is one environment for each interpreter, by default this one. Nothing else is on the PATH.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMANDS = [
    "python demo.py",
    "tilewright run demo.py",
    "tt-lang-sim demo.py --report page.html --trace",
    "tt-lang-sim-stats trace.jsonl",
    "tpc-clang -march=gaudi -c tpc/rms_norm.c -o rms_norm.o",
    "tpc-objdump -d rms_norm.o",
    "python tpc/rms_norm.py",
    "tilewright tpc-cmake tpc.cmake",
    "ttlang-opt --version",
    "tilewright new-op scaled",
]


def try_on(python: str, requirement: str) -> None:
    with tempfile.TemporaryDirectory(prefix="tilewright-") as scratch:
        home = Path(scratch).resolve()
        subprocess.run([python, "-m", "venv", home / "env"], check=True)
        pip: list[str | Path] = [home / "env/bin/python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, requirement], check=True)
        work = shutil.copytree(EXAMPLES, home / "work")
        variables = {"PATH": str(home / "env/bin"), "HOME": str(home)}
        for command in COMMANDS:
            done = subprocess.run(command.split(), cwd=work, env=variables, stdout=subprocess.PIPE)
            if done.returncode != 0:
                sys.exit(f"'{command}' fails after installing {requirement}")
    print(f"{requirement} installs and works on {python}")


if __name__ == "__main__":
    for interpreter in sys.argv[2:] or [sys.executable]:
        try_on(interpreter, sys.argv[1])
