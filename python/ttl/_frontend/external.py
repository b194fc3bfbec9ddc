"""`ttl.call_extern_func`: a call of the user's C++, and the spelling of its arguments."""

from __future__ import annotations

import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tilewright._errors import BadTypeError
from tilewright._ir import Action
from tilewright._process import working_directory
from tilewright.ttnn import CoreCoord
from ttl._frontend import claims, floats, ir, kernels, scalars, tables
from ttl._frontend.blocks import describe
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.contracts import (
    DFBAccess,
    DFBEffect,
    DispatchCondition,
    ScalarType,
    Step,
    members,
    require_buffer,
    require_scalar_type,
    steps_of,
)
from ttl._frontend.floats import Element
from ttl._frontend.scalars import Scalar
from ttl._frontend.slices import TensorArgument

T = TypeVar("T")
ByKernel = Sequence[T] | Mapping[kernels.Selector, Sequence[T]]

_PART = r"[^\W\d]\w*(<[\w:, ]*>)?"
_CALLEE = re.compile(rf"(::)?{_PART}(::{_PART})*")


@dataclass(frozen=True)
class Handle:
    """What C++ is to be told of a buffer or a tensor; `kind` is that of `ttl.handle`."""

    kind: str
    target: DataflowBuffer | TensorArgument

    @property
    def description(self) -> str:
        return f"the {self.kind} of '{self.target._symbol.name}'"

    def emit(self) -> ir.Value:
        builder = ir.builder()
        what = "buffer" if isinstance(self.target, DataflowBuffer) else "tensor"
        builder.require_declared(self.target._symbol, what)
        return builder.value("ttl.handle", ir.ARGUMENT, kind=self.kind, target=self.target._symbol)


def dfb_descriptor(dfb: DataflowBuffer) -> Handle:
    """As a template argument, a type with the buffer's index, geometry and page size."""
    return Handle("descriptor", require_buffer(dfb, "ttl.dfb_descriptor"))


def get_dfb_id(dfb: DataflowBuffer) -> Handle:
    """The buffer's index on the chip."""
    return Handle("index", require_buffer(dfb, "ttl.get_dfb_id"))


def raw_addr(tensor: Any) -> Handle:
    """As a function argument, the `uint32_t` at which the tensor begins in each of its banks."""
    if not isinstance(tensor, TensorArgument):
        raise ir.error(
            f"ttl.raw_addr takes a tensor that is an argument of the operation, "
            f"not {describe(tensor)}",
            "",
            BadTypeError,
        )
    return Handle("address", tensor)


class _Unsigned(int):
    pass


def uint32(value: int) -> int:
    """As an argument, a literal of type `unsigned`, however small it is."""
    if type(value) is not int:
        raise ir.error(f"ttl.uint32 takes an int, not {describe(value)}", "", BadTypeError)
    if not 0 <= value < 2**32:
        raise ir.error(f"ttl.uint32 takes a value that fits 32 unsigned bits, not {value}")
    return _Unsigned(value)


def _literal(text: str) -> ir.Value:
    return ir.builder().value("ttl.literal", ir.ARGUMENT, text=text)


def _integer(value: Any) -> ir.Value:
    """A literal of the first of int, unsigned, long long and unsigned long long that holds it."""
    number = value.__index__() if isinstance(value, Scalar) else int(value)
    if scalars.is_boolean(value):
        return _literal("true" if number else "false")
    if type(value) is _Unsigned:
        return _literal(f"{number}U")
    for low, high, suffix in ((-(2**31), 2**31, ""), (0, 2**32, "U"), (-(2**63), 2**63, "LL")):
        if low <= number < high:
            return _literal(f"({low + 1}{suffix} - 1)" if number == low else f"{number}{suffix}")
    if not 0 <= number < 2**64:
        raise ir.error(f"{number} does not fit 64 bits")
    return _literal(f"{number}ULL")


def _template_argument(value: Any) -> ir.Value:
    if isinstance(value, Handle) and isinstance(value.target, DataflowBuffer):
        return value.emit()
    if scalars.is_integer(value):
        return _integer(value)
    if isinstance(value, numbers.Real):
        return _literal(f"{floats.bits_of(value) % 2**32}U")
    raise ir.error(
        f"a template argument cannot be {describe(value)}",
        "pass ttl.dfb_descriptor(dfb) or ttl.get_dfb_id(dfb)"
        if isinstance(value, DataflowBuffer)
        else "it is a number, a truth value, ttl.dfb_descriptor(dfb) or ttl.get_dfb_id(dfb)",
        BadTypeError,
    )


def _function_argument(value: Any) -> ir.Value:
    if isinstance(value, Handle) and value.kind != "descriptor":
        return value.emit()
    if isinstance(value, Scalar):
        return value.value
    if scalars.is_integer(value):
        return _integer(value)
    if isinstance(value, numbers.Real):
        narrow = np.int32(floats.bits_of(value)).view(np.float32)
        if math.isfinite(narrow):
            return _literal(f"{narrow!s}f")
    if isinstance(value, numbers.Real | Element):
        return floats.as_argument(value)
    raise ir.error(
        f"a function argument cannot be {describe(value)}",
        "it is a number, a dataflow buffer, a whole tensor or ttl.raw_addr(tensor)",
        BadTypeError,
    )


def _as_passed(value: Any) -> Any:
    if isinstance(value, DataflowBuffer):
        return Handle("index", value)
    return Handle("accessor", value) if isinstance(value, TensorArgument) else value


def _path(value: Any, what: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ir.error(
            f"{what} must be a string or a path, not {describe(value)}", "", BadTypeError
        )
    return os.fsdecode(value)


def _includable(path: str) -> str:
    if not path or '"' in path or not path.isprintable():
        raise ir.error(f"the path {path!r} cannot stand in an #include")
    return path


def _locate(header: Any, include_paths: Any) -> tuple[str, tuple[str, ...]]:
    """Finds a header as an #include in the calling file would, then in the working directory."""
    name = _includable(_path(header, "the header"))
    ir.builder().declared.searches_files = True
    working = Path(*working_directory() or ["/"])
    beside = (working / ir.builder().here().file).parent
    folders = []
    for given in members(include_paths, "include_paths"):
        path = _includable(_path(given, "an include path"))
        folders.append(beside / path if os.path.isdir(beside / path) else working / path)
    candidates = (folder / name for folder in (beside, *folders, working))
    found = next(filter(os.path.isfile, candidates), name)  # Or it may be one of Metalium's.
    return _includable(str(found)), tuple(_includable(str(folder)) for folder in folders)


def _dependencies(arguments: list[Any], listed: Any, steps: Sequence[Step]) -> list[DataflowBuffer]:
    """`arguments` are as the user gave them."""
    implied = [x.target if getattr(x, "kind", None) == "descriptor" else x for x in arguments]
    buffers = dict.fromkeys(x for x in implied if isinstance(x, DataflowBuffer))
    for member in members(listed, "dfb_dependencies"):
        buffer = require_buffer(member, "dfb_dependencies")
        ir.builder().require_declared(buffer._symbol, "buffer")
        if buffer in buffers:
            raise ir.error(
                f"dfb_dependencies repeats '{buffer._symbol.name}'",
                "a buffer in func_args or in a descriptor is a dependency already",
            )
        buffers[buffer] = None
    for argument in arguments:
        if isinstance(argument, Handle) and isinstance(argument.target, DataflowBuffer):
            buffers[argument.target] = None
    for step in steps:
        if step.buffer not in buffers:
            raise ir.error(
                f"the call declares what it does to '{step.buffer._symbol.name}', "
                "which is not one of its dependencies",
                "add it to dfb_dependencies",
            )
    return list(buffers)


def _result_type(result_type: Any, condition: Any, uses_buffers: bool) -> ir.Type | None:
    if condition is not None:
        if not isinstance(condition, DispatchCondition):
            raise ir.error(
                f"condition_result must be a ttl.DispatchCondition, not {describe(condition)}",
                "",
                BadTypeError,
            )
        if result_type is not None or uses_buffers:
            raise ir.error(
                "a call with condition_result can have no result_type, and use no buffer"
            )
        result_type = condition.scalar_type
    if result_type is None:
        return None
    return ir.INT if require_scalar_type(result_type, "result_type") is ScalarType.I32 else ir.WIDE


def _kernels(kernel: object) -> list[kernels.Selector]:
    """The kernels that make the call: inside an explicit kernel, that kernel's kind."""
    builder = ir.builder()
    kinds = kernels.KernelKind
    if builder.role != "unified":
        if kernel is not None and builder.role not in map(
            kernels.kind_of, kernels.selectors(kernel)
        ):
            raise ir.error(f"kernel= selects no kernel like this @ttl.{builder.role}() one")
        return [kinds.COMPUTE if builder.role == "compute" else kinds.DATA_MOVEMENT]
    if kernel is not None:
        return kernels.selectors(kernel)
    if builder.thread is None:
        raise ir.error(
            "in a unified body, ttl.call_extern_func needs kernel= to say where the call runs",
            "pass kernel=ttl.KernelKind.COMPUTE or ttl.KernelKind.DATA_MOVEMENT",
        )
    return [kernels.PIPE_SOURCE_KERNEL if builder.thread == "writer" else kinds.DATA_MOVEMENT]


def _calls(
    chosen: list[kernels.Selector], given: dict[str, Any]
) -> list[tuple[list[kernels.Selector], dict[str, Any]]]:
    """One call for all the kernels or, if a keyword maps kernels to lists, one for each."""
    mappings = {name: value for name, value in given.items() if isinstance(value, Mapping)}
    if not mappings:
        return [(chosen, given)]
    key_of = kernels.identity_of if ir.builder().role == "unified" else kernels.kind_of
    calls = {key_of(x): ([x], given | dict.fromkeys(mappings)) for x in chosen}
    for name, mapping in mappings.items():
        keys = [key_of(x) if isinstance(x, kernels.Selector) else None for x in mapping]
        if not keys or len(set(keys)) != len(keys) or not set(keys) <= set(calls):
            raise ir.error(
                f"the keys of {name} must be one or more kernels that make the call, none twice"
            )
        for key, value in zip(keys, mapping.values(), strict=True):
            calls[key][1][name] = value
    return list(calls.values())


def _steps(effects: Any, accesses: Any) -> list[Step]:
    steps = steps_of(effects, "dfb_effects")
    for step in steps:
        step.check()
    return [*steps, *(access._step for access in members(accesses, "dfb_accesses", DFBAccess))]


def _require_local(tensor: TensorArgument) -> None:
    """A compute kernel has no NoC, so it reaches only its own node's shard."""
    name, config = tensor._symbol.name, tensor.memory_config()
    shards = config.shard_spec or config.nd_shard_spec
    if shards is None or config.buffer_type.name == "DRAM":
        raise ir.error(
            f"a compute kernel is given '{name}' as a LocalTensorAccessor, so that must be sharded "
            "in L1",
            "pass ttl.raw_addr(tensor), or make the call in a data-movement kernel",
        )
    owners = [x for x in tables.all_nodes() if shards.grid.contains(CoreCoord(*x))]
    failure = f"this node has no shard of '{name}' to give to its compute kernel"
    lacking = [x for x in tables.all_nodes() if x not in owners]
    if lacking:
        has_shard = tables.among("has_shard", owners)
        if isinstance(has_shard, Scalar) and ir.builder().region is ir.builder().body:
            raise ir.error(failure.replace("this node", f"node {lacking[0]}"))
        scalars.check(has_shard, 1, 1, failure)


def _lend_blocks(buffers: list[DataflowBuffer] | None, steps: Sequence[Step]) -> None:
    """C++ may overwrite a held block, so a compute kernel must forget what it stored there."""
    for held in ir.builder().acquired.values():
        block = held[-1]
        actions = {step.action for step in steps if step.buffer is block.buffer}
        may_fill = not actions or min(actions) == Action.PUSH
        may_read = not actions or (Action.WAIT not in actions and max(actions) >= Action.POP)
        reaches = may_fill if block.reserved else may_read
        if reaches and (buffers is None or block.buffer in buffers):
            block.lend()


def call_extern_func(
    header: str | os.PathLike[str],
    callee: str,
    *,
    template_args: Sequence[Any] | None = None,
    func_args: ByKernel[Any] | None = None,
    dfb_dependencies: Sequence[DataflowBuffer] | None = None,
    dfb_effects: ByKernel[DFBEffect] | None = None,
    dfb_accesses: ByKernel[DFBAccess] | None = None,
    unknown_dfb_access: bool = False,
    include_paths: Sequence[str | os.PathLike[str]] | None = None,
    kernel: kernels.Selector | tuple[kernels.Selector, ...] | None = None,
    result_type: ScalarType | None = None,
    condition_result: DispatchCondition | None = None,
    fabric_manager_effects: Sequence[claims.FabricManagerEffect] | None = None,
) -> Any:
    """Includes `header` in the kernel, and calls `callee<template_args...>(func_args...)`."""
    builder = ir.builder("ttl.call_extern_func")
    if not isinstance(callee, str) or not _CALLEE.fullmatch(callee):
        raise ir.error(f"the callee must be the name of a C++ function, and is {callee!r}")
    path, folders = _locate(header, include_paths)
    templates = members(template_args, "template_args")
    by_kernel = {"func_args": func_args, "dfb_effects": dfb_effects, "dfb_accesses": dfb_accesses}
    calls = _calls(_kernels(kernel), by_kernel)
    for chosen, given in calls:
        arguments = members(given["func_args"], "func_args")
        steps = _steps(given["dfb_effects"], given["dfb_accesses"])
        buffers = _dependencies(templates + arguments, dfb_dependencies, steps)
        result = _result_type(result_type, condition_result, bool(buffers or unknown_dfb_access))
        if result is not None and len(calls) > 1:
            raise ir.error(
                "a result of a call whose arguments are mapped to several kernels is not supported",
                "make one call for each kernel",
            )
        if "compute" in map(kernels.kind_of, chosen):
            for argument in arguments:
                if isinstance(argument, TensorArgument):
                    _require_local(argument)
            _lend_blocks(None if unknown_dfb_access else buffers, steps)

        inputs = [_template_argument(x) for x in templates]
        inputs += [_function_argument(_as_passed(x)) for x in arguments]
        effects = tuple(n for x in steps for n in (buffers.index(x.buffer), x.action, x.tiles))
        lists: dict[str, ir.Attribute] = {
            "buffers": tuple(buffer._symbol for buffer in buffers),
            "effects": effects,
            "include_paths": folders,
        }
        op = builder.effect(
            "ttl.call",
            inputs,
            header=path,
            callee=callee,
            templates=len(templates),
            **{name: items for name, items in lists.items() if items},
            **ir.flags(unknown_access=bool(unknown_dfb_access)),
        )
        claims.declare(op, fabric_manager_effects)
        if builder.role == "unified":
            builder.placement.select(op, chosen)
    if result is None:
        return None
    op.results.append(ir.Value(result, builder.region))
    return Scalar(op.results[0], frozenset())
