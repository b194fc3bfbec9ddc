"""Applies what a `runtime_resource_factory` returns to an exported program.

Everything below this text is copied into each emitted launcher, after launcher.py.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


def _selected(program: dict[str, Any], kinds: dict[str, str], selector: Any) -> dict[str, Any]:
    """A `ttl.Kernel` knows its role only in the process that has compiled the operation."""
    role = getattr(selector, "_roles", {}).get(program["name"])
    role = role or kinds.get(getattr(selector, "name", ""))
    kernels: list[dict[str, Any]] = program["kernels"]
    for kernel in kernels:
        if kernel["role"] == role or kernel["name"] == selector:
            return kernel
    names = ", ".join(repr(kernel["name"]) for kernel in kernels)
    raise ValueError(f"{selector!r} is no kernel of '{program['name']}': name one of {names}")


def with_resources(
    ttnn: Any,
    program: dict[str, Any],
    bare: dict[str, Any],
    factory: Callable[..., Any],
    tensors: Sequence[Any],
) -> tuple[dict[str, Any], Any]:
    """The program for one launch, and what must outlive it. `bare` is what it has by itself."""
    columns, rows = program["grid"]
    corners = ttnn.CoreCoord(0, 0), ttnn.CoreCoord(columns - 1, rows - 1)
    semaphores = program["semaphores"][: bare["semaphores"]]
    given = factory(
        tensors=tuple(tensors),
        core_ranges=ttnn.CoreRangeSet([ttnn.CoreRange(*corners)]),
        first_free_semaphore_id=len(semaphores),
    )
    for each in given.semaphore_descriptors:
        if any(each.id == taken for taken, *_ in semaphores):
            raise ValueError(f"the semaphore id {each.id} is taken")
        ranges = [((x.start.x, x.start.y), (x.end.x, x.end.y)) for x in each.core_ranges.ranges()]
        semaphores.append((each.id, each.initial_value, ranges))
    kernels = [
        kernel | own for kernel, own in zip(program["kernels"], bare["kernels"], strict=True)
    ]
    program = program | {"kernels": kernels, "semaphores": semaphores}
    for entry in given.kernel_resources:
        kernel = _selected(program, bare["kinds"], entry.kernel)
        defines = {define.name: define.value for define in entry.defines}
        kernel["defines"] = kernel["defines"] | {"TTLANG_PORTABLE_RUNTIME_ARG_BASE": "0"} | defines
        words = {(each.core.x, each.core.y): each.values for each in entry.runtime_args}
        nodes = [(x, y) for y in range(rows) for x in range(columns)]
        if outside := set(words) - set(nodes):
            raise ValueError(f"the core {min(outside)} is outside the grid of {columns} x {rows}")
        kernel["runtime_args"] = [[word % 2**32 for word in words.get(x, ())] for x in nodes]
    return program, given
