"""What a code object does, in a form that leaves out where its source lay."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Hashable, Iterator
from types import CodeType
from typing import Any

# A method's call is compiled differently if the compiler has seen its owner being imported, and a
# notebook compiles each statement alone.
_IGNORED = {"NOP", "EXTENDED_ARG", "PUSH_NULL", "RESUME"}
_SAME_AS = {"LOAD_METHOD": "LOAD_ATTR"}
#: Python 3.13 fuses two instructions into one of these, but only if they are on one line.
_FUSED = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_SIGNATURE_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    """The code object and, recursively, those of the functions and classes that it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def moved(code: CodeType, path: str) -> CodeType:
    """The same code under another file name."""
    constants = (moved(x, path) if isinstance(x, CodeType) else x for x in code.co_consts)
    return code.replace(co_filename=path, co_consts=tuple(constants))


def _constant(value: Any) -> object:
    if isinstance(value, CodeType):
        return fingerprint(value)
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_constant, value))
    return type(value), value if isinstance(value, int) else repr(value)


@functools.lru_cache(maxsize=4096)
def fingerprint(code: CodeType) -> Hashable:
    """Equal for code objects that do the same, on whatever lines and in whatever file."""
    bytecode = dis.Bytecode(code)
    kept: list[dis.Instruction] = []
    index_at = {}
    for instruction in bytecode:
        index_at[instruction.offset] = len(kept)
        if instruction.opname in _FUSED:
            parts = zip(_FUSED[instruction.opname], instruction.argval, strict=True)
            kept += (instruction._replace(opname=name, argval=local) for name, local in parts)
        elif instruction.opname not in _IGNORED:
            kept.append(instruction)

    def argument(instruction: dis.Instruction) -> Hashable:
        if instruction.opcode in _JUMPS:
            return index_at[instruction.argval]
        if instruction.opcode in dis.hasconst:
            return _constant(code.co_consts[instruction.arg or 0])
        return repr(instruction.argval)

    handlers = tuple(
        (index_at[entry.start], index_at.get(entry.end), index_at[entry.target])
        for entry in getattr(bytecode, "exception_entries", ())  # Python 3.10 uses instructions.
    )
    steps = tuple((_SAME_AS.get(x.opname, x.opname), argument(x)) for x in kept)
    parameters = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return steps, handlers, parameters, code.co_varnames, code.co_flags & _SIGNATURE_FLAGS


@functools.lru_cache(maxsize=1024)
def names_used(code: CodeType, *opnames: str) -> tuple[str, ...]:
    """The arguments of those instructions, in this code and in all that it defines."""
    instructions = (x for inner in nested_codes(code) for x in dis.get_instructions(inner))
    return tuple(sorted({x.argval for x in instructions if x.opname in opnames}))


def globals_used(code: CodeType) -> tuple[str, ...]:
    return names_used(code, "LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
