"""What `generic_op` is told: kernels, circular buffers and semaphores, each on its cores."""

from __future__ import annotations

import enum
import hashlib
import itertools
import os
import re
from collections.abc import Sequence
from typing import Any, get_args

from tilewright._errors import BadValueError
from tilewright._runtime import DataType
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._configs import Config
from tilewright.ttnn._cores import CoreRangeSet
from tilewright.ttnn._fields import (
    Record,
    field,
    list_of,
    one_of,
    pair_of,
    word,
    words,
    wrong_type,
)
from tilewright.ttnn._runtime_args import RuntimeArgs, as_runtime_args
from tilewright.ttnn._tensor import TILE_SIZE, Tensor, Tile


def _text(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str):
        raise wrong_type(name, "a str", value)
    return value


def _matching(pattern: str, expected: str) -> Any:
    def convert(name: str, value: object) -> str:
        text = _text(name, value)
        if not re.fullmatch(pattern, text):
            raise BadValueError.here(f"{name} must be {expected}, not {text!r}")
        return text

    return convert


_macro = _matching(r"[^\W\d]\w*(\([\w ,.]*\))?", "the name of a macro")
_line = _matching(r"[^\r\n\0]*", "one line of text")


class CoreType(enum.Enum):
    WORKER = 12


class SourceType(enum.Enum):
    FILE_PATH = 0
    SOURCE_CODE = 1


class KernelDescriptor(Record):
    """`core_ranges` and `config` are required. Every kernel is optimised, whatever `opt_level`."""

    kernel_source: str = field(_text)
    source_type: SourceType = field(one_of(SourceType), SourceType.FILE_PATH)
    core_ranges: CoreRangeSet = field(one_of(CoreRangeSet))
    compile_time_args: list[int] = field(words, ())
    named_compile_time_args: list[tuple[str, int]] = field(list_of(pair_of(_line, word)), ())
    defines: list[tuple[str, str]] = field(list_of(pair_of(_macro, _line)), ())
    runtime_args: RuntimeArgs = field(as_runtime_args, ())
    common_runtime_args: list[int] = field(words, ())
    opt_level: object = field(one_of(object))
    config: Config = field(one_of(*get_args(Config)))
    compiler_include_paths: list[str] = field(list_of(_line), ())

    SourceType = SourceType


class TileDescriptor(Record):
    height: int = field(word, TILE_SIZE)
    width: int = field(word, TILE_SIZE)
    transpose: bool = field(one_of(bool), False)

    def __init__(
        self,
        height: int | Tile | TileDescriptor = TILE_SIZE,
        width: int = TILE_SIZE,
        transpose: bool = False,
        *,
        tile: Tile | None = None,
    ) -> None:
        given = tile or height
        if isinstance(given, Tile):
            given, width = given.tile_shape
        elif isinstance(given, TileDescriptor):
            width, transpose, given = given.width, given.transpose, given.height
        self.height, self.width, self.transpose = given, width, transpose
        self.__post_init__()


class CBFormatDescriptor(Record):
    buffer_index: int = field(word)
    data_format: DataType = field(one_of(DataType))
    page_size: int = field(word)
    tile: TileDescriptor | None = field(one_of(TileDescriptor))


class CBDescriptor(Record):
    """`total_size` bytes of L1, which all of `format_descriptors` share."""

    total_size: int = field(word)
    core_ranges: CoreRangeSet = field(one_of(CoreRangeSet))
    format_descriptors: list[CBFormatDescriptor] = field(list_of(one_of(CBFormatDescriptor)), ())
    address_offset: int = field(word, 0, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tensor: Tensor | None = None

    def has_buffer(self) -> bool:
        return self._tensor is not None

    def buffer_address(self) -> int | None:
        return self._tensor.buffer_address() if self._tensor is not None else None

    def set_buffer_from_cb(self, other: CBDescriptor) -> None:
        self._tensor = require("set_buffer_from_cb", "other", other, CBDescriptor)._tensor


class SemaphoreDescriptor(Record):
    id: int = field(word)
    core_type: CoreType = field(one_of(CoreType), CoreType.WORKER)
    core_ranges: CoreRangeSet = field(one_of(CoreRangeSet))
    initial_value: int = field(word)


class ProgramDescriptor(Record):
    """It holds copies of the descriptors that it is given."""

    kernels: list[KernelDescriptor] = field(list_of(one_of(KernelDescriptor)), ())
    semaphores: list[SemaphoreDescriptor] = field(list_of(one_of(SemaphoreDescriptor)), ())
    cbs: list[CBDescriptor] = field(list_of(one_of(CBDescriptor)), ())
    custom_program_hash: int | None = field(one_of(int), init=False)


class TensorAccessorArgs:
    """The words that a kernel's `TensorAccessorArgs<>` decodes. All are compile-time arguments."""

    def __init__(self, tensor: Tensor) -> None:
        buffer = require("TensorAccessorArgs", "tensor", tensor, Tensor)._buffer()
        self._words = buffer.accessor_words

    def get_compile_time_args(self) -> list[int]:
        return list(self._words)

    def get_common_runtime_args(self) -> list[int]:
        return []


def cb_descriptor_from_sharded_tensor(
    cb_index: int,
    tensor: Tensor,
    address_offset: int = 0,
    total_size: int = 0,
    core_ranges: CoreRangeSet | None = None,
) -> CBDescriptor:
    """A circular buffer on each core's shard; a `total_size` of 0 takes all of it."""
    name = "cb_descriptor_from_sharded_tensor"
    config = require(name, "tensor", tensor, Tensor).memory_config()
    shards = config.shard_spec or config.nd_shard_spec
    if shards is None:
        raise BadValueError.here(f"ttnn.{name}: 'tensor' must be sharded")
    buffer = tensor._buffer()
    descriptor = CBDescriptor(
        total_size or buffer.bank_bytes,
        optional(name, "core_ranges", core_ranges, CoreRangeSet) or shards.grid,
        [
            CBFormatDescriptor(
                cb_index, tensor.dtype, buffer.page_stride, TileDescriptor(tensor.tile)
            )
        ],
    )
    descriptor.address_offset = address_offset
    descriptor._tensor = tensor
    return descriptor


def get_cb_address(descriptor: CBDescriptor) -> int:
    require("get_cb_address", "descriptor", descriptor, CBDescriptor)
    return (descriptor.buffer_address() or 0) + descriptor.address_offset


def merge_program_descriptors(descriptors: Sequence[ProgramDescriptor]) -> ProgramDescriptor:
    """One program from several whose kernels have no core in common."""
    name = "ttnn.merge_program_descriptors: descriptors"
    programs: list[ProgramDescriptor] = list_of(one_of(ProgramDescriptor))(name, descriptors)
    for kernel in (kernel for program in programs for kernel in program.kernels):
        kernel._require("core_ranges")
    cores = [{core for k in p.kernels for core in k.core_ranges.cores(True)} for p in programs]
    for (i, one), (j, other) in itertools.combinations(enumerate(cores), 2):
        if shared := one & other:
            raise BadValueError.here(
                f"{name} {i} and {j} both have a kernel on core {tuple(min(shared))}"
            )
    return ProgramDescriptor(
        [kernel for program in programs for kernel in program.kernels],
        [semaphore for program in programs for semaphore in program.semaphores],
        [cb for program in programs for cb in program.cbs],
    )


def compute_program_descriptor_hash(program_descriptor: ProgramDescriptor) -> int:
    """Of the structure: runtime arguments count by their number, and addresses not at all."""
    program = require(
        "compute_program_descriptor_hash",
        "program_descriptor",
        program_descriptor,
        ProgramDescriptor,
    )._copy()
    if program.custom_program_hash is not None:
        return program.custom_program_hash
    for kernel in program.kernels:
        kernel.common_runtime_args = [0] * len(kernel.common_runtime_args)
        for _, args in kernel.runtime_args:
            args[:] = [0] * len(args)
    backed = [cb.has_buffer() for cb in program.cbs]
    return int.from_bytes(hashlib.blake2b(ascii((program, backed)).encode()).digest()[:8], "big")
