"""A compiled program as files: its kernels, and for TTLANG_EMIT_RUNNER a launcher beside them."""

from __future__ import annotations

import functools
import inspect
import pprint
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tilewright._card import launcher, mesh_launcher, resources
from tilewright._errors import Error
from tilewright._runtime import Program
from tilewright._tools import PACKAGE

NamedTensors = Sequence[tuple[str, Any]]
ReservedLinks = Sequence[tuple[int, int, int]]  # See `MeshPlan`.

_DEVICE = (PACKAGE / "device").resolve()  # Where generated kernels find "ttl/pipes.h" and the like.
_FORMAT_VERSION = 1
_MESH_FORMAT_VERSION = 2  # The program has a "mesh". Other launchers are as they were.
_RUNNER = '''\
"""Launches one compiled TT-Lang operation: `run([tensors, in the order of its arguments])`.

Written by Tilewright. It needs only ttnn, and the folder of kernels beside it.
"""
{launcher}
{resources}

FORMAT_VERSION = {version}

PROGRAM = {program}

WITHOUT_RESOURCES = {bare}
LIFETIMES = [None]  # What the latest launch's factory returned.

GRID_COLS, GRID_ROWS = PROGRAM["grid"]
NUM_TENSORS = len(PROGRAM["tensors"])
CB_CONFIGS = PROGRAM["buffers"]
KERNEL_PATHS = [
    (str(Path(__file__).resolve().parent / path), thread)
    for path, thread in {kernels}
]


def run(tensors, device=None, runtime_resource_factory=None):
    program, given, tensors = PROGRAM, None, list(tensors)
    if runtime_resource_factory is not None:
        program, given = with_resources(
            ttnn, PROGRAM, WITHOUT_RESOURCES, runtime_resource_factory, tensors
        )
    result = {entry}(ttnn, program, [path for path, _ in KERNEL_PATHS], tensors, device)
    LIFETIMES[0] = given
    return result
'''


def describe_program(
    program: Program, tensors: NamedTensors, reserved: ReservedLinks = ()
) -> dict[str, Any]:
    """For the files of `write_kernels`, which need nothing of this installation."""
    described = [(name, launcher.describe_tensor(tensor)) for name, tensor in tensors]
    exported = program.export()
    for kernel in exported["kernels"]:
        kernel["include_paths"] = [
            path for path in kernel["include_paths"] if Path(path).resolve() != _DEVICE
        ]
    if reserved:
        exported["reserved_links"] = list(reserved)
    return exported | {"tensors": described}


def write_kernels(folder: Path, program: Program) -> dict[str, Path]:
    """Returns the file of each kernel, by its name. Their runtime is copied beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{quote(name, safe='')}.cpp" for name in program.sources}
    for name, text in program.sources.items():
        paths[name].write_text(text, encoding="utf-8")
    if any('#include "ttl/' in text for text in program.sources.values()):
        (folder / "ttl").mkdir(exist_ok=True)
        for header in (_DEVICE / "ttl").iterdir():
            (folder / "ttl" / header.name).write_bytes(header.read_bytes())
    return paths


@functools.cache
def _default_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="tilewright-"))


def _launcher_code(spans_mesh: bool) -> str:
    code = inspect.getsource(launcher).split('"""', 2)[2]
    if spans_mesh:
        code = code.replace("from collections", "import math\nfrom collections")
        code += "\n" + re.split(r"(?m)^from tilewright.*\n", inspect.getsource(mesh_launcher))[1]
    names = "Any, NamedTuple" if spans_mesh else "Any"
    imports = f"from pathlib import Path\nfrom typing import {names}\n\nimport ttnn\n"
    code = code.replace("import Sequence", "import Callable, Sequence")
    return code.replace("from typing import Any\n", imports)


def without_resources(program: Program, kinds: dict[str, str]) -> dict[str, Any]:
    """What a launcher needs to apply another factory. `kinds` has the role of each `KernelKind`."""
    exported = program.export()
    kernels = [{k: each[k] for k in ("defines", "runtime_args")} for each in exported["kernels"]]
    return {"kernels": kernels, "semaphores": len(exported["semaphores"]), "kinds": kinds}


def emit_runner(
    setting: str,
    program: Program,
    tensors: NamedTensors,
    bare: dict[str, Any],
    reserved: ReservedLinks,
) -> None:
    """`setting` is TTLANG_EMIT_RUNNER: the launcher's path, a folder for it, or 1."""
    description = describe_program(program, tensors, reserved)
    path = _default_folder() if setting == "1" else Path(setting)
    if path.is_dir():
        path /= f"{quote(description['name'], safe='')}_runner.py"
    try:
        files = write_kernels(path.with_name(f"{path.stem}_kernels"), program)
        kernels = [
            (
                files[kernel["name"]].relative_to(path.parent).as_posix(),
                "compute" if kernel["role"] == "compute" else "noc",
            )
            for kernel in description["kernels"]
        ]
        text = _RUNNER.format(
            launcher=_launcher_code(program.spans_mesh),
            entry="launch_on_mesh" if program.spans_mesh else "launch",
            version=_MESH_FORMAT_VERSION if program.spans_mesh else _FORMAT_VERSION,
            resources=inspect.getsource(resources).partition("import Any\n\n")[2],
            bare=pprint.pformat(bare, width=100, sort_dicts=False, compact=True),
            program=pprint.pformat(description, width=100, sort_dicts=False, compact=True),
            kernels=pprint.pformat(kernels),
        )
        path.write_text(text, encoding="utf-8")
    except OSError as problem:
        raise Error.here(f"cannot write the launcher of TTLANG_EMIT_RUNNER: {problem}") from None
    print(f"Runner written to {path}")
