"""Compiles an operation again with a 32-bit DST, so that `--precision` can try that."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from tilewright import _checks
from tilewright._errors import Error
from tilewright._precision import Variants
from tilewright._runtime import Program
from ttl._frontend import ir
from ttl._settings import Settings


def _widened(op: ir.Op) -> ir.Op:
    if op.attributes.get("ttl.role") not in ("compute", "unified"):
        return op
    return replace(op, attributes={**op.attributes, "ttl.fp32_dest_acc_en": True})


def of(program: Program, name: str, module: ir.Op, settings: Settings, is_final: bool) -> Variants:
    """`program` is compiled from `module`, and `is_final` if it is launched as it is."""
    ops = module.regions[0].ops
    declared = tuple(op.location for op in ops if op.name == "ttl.buffer")
    if is_final and not program.has_wide_dst:
        wide = replace(module, regions=[ir.Region(ops=[_widened(op) for op in ops])])
        quiet = settings._replace(
            initial_path=None, final_path=None, kernel_folder=None, every_pass=False
        )
        with contextlib.suppress(Error), _checks.checks("all=off"):
            return Variants(declared, quiet.compile(name, wide, None))
    return Variants(declared)
