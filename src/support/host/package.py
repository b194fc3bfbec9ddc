"""Makes a wheel that needs nothing of a system but glibc 2.34 and its C++ runtime.

    package.py BUILD_FOLDER OUTPUT_FOLDER

The system's LLVM libraries hold every target and tool, and load Z3 and ICU. So each is linked again
from its static archives, with just the objects that Tilewright reaches, under the same name.
auditwheel then copies those into the wheel, and refuses any symbol that is too new.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
PLATFORM = f"manylinux_2_34_{platform.machine()}"
MOST_BYTES = 100_000_000  # PyPI's limit for one file.
# Each shared library and its archives. A library's users come before it.
LLVM_LIBRARIES = {"clang-cpp": "libclang[A-Z]*.a", "MLIR": "libMLIR*.a", "LLVM": "libLLVM*.a"}


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def symbols(which: str, files: Iterable[Path]) -> set[str]:
    listing = output("nm", "--dynamic", "--just-symbols", which, *files)
    return {name.partition("@")[0] for name in listing.split()}


def trim_llvm(users: list[Path], folder: Path) -> list[Path]:
    llvm = Path(output("llvm-config-22", "--prefix").strip())
    old_runtime = HERE / "OldRuntime.cpp"
    wrapped = re.findall(r'"__wrap_(\w+)"', old_runtime.read_text())
    version = "LLVM_" + output("llvm-config-22", "--version").rpartition(".")[0]
    (folder / "version.txt").write_text(f"{version} {{ global: *; local: __wrap_*; }};")
    originals = {name: (llvm / f"lib/lib{name}.so").resolve() for name in LLVM_LIBRARIES}
    made: list[Path] = []
    for name, archives in LLVM_LIBRARIES.items():
        original = originals[name]
        wanted = symbols("--undefined-only", users + made) & symbols("--defined-only", [original])
        (folder / "wanted.txt").write_text("".join(f"-Wl,-u,{each}\n" for each in sorted(wanted)))
        for_llvm = [f"-I{llvm}/include", str(HERE / "NoPolly.cpp"), "-lz", "-l:libzstd.so.1"]
        below = for_llvm if name == "LLVM" else [str(originals["LLVM"])]
        made.append(folder / original.name)
        command: list[str | Path] = ["clang++-22", "-shared", "-fPIC", "-O2", "-o", made[-1]]
        command += [f"--ld-path={llvm}/bin/ld.lld", f"@{folder}/wanted.txt", old_runtime]
        command += [*sorted(llvm.glob(f"lib/{archives}")), *below]
        flags = ["--no-undefined", "--gc-sections", "--strip-all", "-Bsymbolic-functions"]
        flags += [f"-soname={original.name}", f"--version-script={folder}/version.txt"]
        flags += ["-rpath=$ORIGIN"]
        flags += [f"--wrap={each}" for each in wrapped]
        subprocess.run([*command, *(f"-Wl,{flag}" for flag in flags)], check=True)
    return made


def gather_licences(libraries: list[Path], folder: Path) -> None:
    """Of the Debian packages whose code is compiled into the wheel or copied into it."""
    packages = {line.split()[0] for line in (HERE / "packages.txt").read_text().splitlines()}
    needed = set(re.findall(r"NEEDED +(\S+)", output("objdump", "--private-headers", *libraries)))
    owners = output("dpkg-query", "--search", *(f"*/{x}" for x in needed if "tw_" not in x))
    packages |= set(re.findall(rf"^([^:]+):.*/{platform.machine()}-linux-gnu/", owners, re.M))
    for package in packages:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
    # Debian's files only name this one.
    shutil.copy("/usr/share/common-licenses/Apache-2.0", folder / "Apache-2.0.txt")


def redirect(wheel: Path, llvm: Path) -> None:
    """Makes the libraries in the wheel find the trimmed LLVM, where they found the system's."""
    system = output("llvm-config-22", "--libdir").strip()
    output("wheel", "unpack", "--dest", wheel.parent / "unpacked", wheel)
    (folder,) = (wheel.parent / "unpacked").iterdir()
    for binary in [*folder.rglob("*.so"), *folder.glob("*/bin/*")]:
        places = output("patchelf", "--print-rpath", binary).strip()
        output("patchelf", "--set-rpath", places.replace(system, str(llvm)), binary)
    output("wheel", "pack", "--dest-dir", wheel.parent, folder)


def main(build: Path, dist: Path) -> None:
    work = ROOT / "build/wheel"
    for folder in (work, dist):
        shutil.rmtree(folder, ignore_errors=True)
    for name in ("llvm", "licences"):
        (work / name).mkdir(parents=True)
    ours = [*build.glob("lib/*.so"), *build.glob("bin/t[pt]*")]
    gather_licences(ours + trim_llvm(ours, work / "llvm"), work / "licences")

    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-build-isolation", "--no-deps"]
    settings = [f"build-dir={build}", "wheel.license-files=build/wheel/licences/*"]
    pip += [f"--config-settings={each}" for each in settings]
    subprocess.run([*pip, "--wheel-dir", work, ROOT], check=True)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (built,) = work.glob("*.whl")
    redirect(built, work / "llvm")
    repair = ["auditwheel", "repair", "--plat", PLATFORM, "--only-plat", "--wheel-dir", str(dist)]
    subprocess.run([*repair, built], check=True)

    (wheel,) = dist.iterdir()
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.0f} MB")
    if wheel.stat().st_size > MOST_BYTES:
        sys.exit("that is more than PyPI takes")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
