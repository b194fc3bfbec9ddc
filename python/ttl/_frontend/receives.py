"""Posted receives, and the ways of waiting for them.

A receive can be waited for anywhere after it is posted. Outside its branch, the wait finds it by a
tag. Loops around it are unrolled, since each iteration's receive needs a semaphore of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tilewright._errors import BadTypeError, BadValueError
from ttl._frontend import ir, scalars
from ttl._frontend.blocks import as_shape, tiles_in
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Mergeable, search, when
from ttl._frontend.mesh_pipes import MeshPipeEnd
from ttl._frontend.pipes import PipeEnd
from ttl._frontend.scalars import Integer, NeedsUnrolling, Scalar
from ttl._frontend.slices import TensorSlice


class ReceiveRequest(Mergeable):
    """A receive that has been posted. It may be waited for more than once."""

    description = "a posted receive"

    def wait(self) -> None:
        """Blocks until the data has landed."""
        raise NotImplementedError

    def _transfer(self) -> ir.Value:
        """For a poll, which can stand only where the receive is sure to have been posted."""
        raise NotImplementedError

    def merged(self, other: Any, merge: Callable[[Any, Any], Any]) -> Any:
        if other is self:
            return self
        if other is not None and not isinstance(other, ReceiveRequest):
            return NotImplemented
        absent = merge(self.absent, other is None or other.absent)
        return _Either(merge(True, False), self, other, absent)


class _Posted(ReceiveRequest):
    def __init__(self, op: ir.Op, block: BufferBlock | None) -> None:
        self._op = op
        self._block = block
        self.value = op.results[0]

    def _regions_left(self) -> list[ir.Region]:
        """The loops and branches that hold the receive, and not the current place."""
        here = set(ir.builder("wait()").region.outwards())
        left = [region for region in self.value.region.outwards() if region not in here]
        if left and left[-1].parent is None:
            raise ir.error("a receive is waited for outside the kernel that posted it")
        return left

    def _dissolve(self, regions: list[ir.Region], message: str, hint: str) -> None:
        if regions:
            notes = [(self._op.location, "the receive is posted here")]
            raise NeedsUnrolling(
                frozenset().union(*(region.depends_on for region in regions)),
                BadValueError.at(ir.here(), message, hint, notes=notes),
            )

    def wait(self) -> None:
        left, builder = self._regions_left(), ir.builder()
        if not left:
            builder.effect("ttl.await", [self.value])
            return
        regions = [region for region in left if region.arguments]
        if self._block is not None and self._block.slot.region in left:
            if self._block._stored.released:
                return  # Its block has been pushed, and that has waited for it.
            regions = left[left.index(self._block.slot.region) :]
        self._dissolve(
            regions,
            "a receive is waited for after a loop that has posted it, or after a branch that has "
            "reserved its block, and only data decides their course",
            "wait for it there, or reserve the block before the branch",
        )
        tag = self._op.attributes.setdefault("tag", builder.atom(self._op))
        role = {name: value for name, value in self._op.attributes.items() if name == "ttl.role"}
        builder.effect("ttl.await_posted", tag=tag, **role)

    def _transfer(self) -> ir.Value:
        self._dissolve(
            self._regions_left(),
            "wait_any is given a receive from a loop or a branch whose course only data decides",
            "call it there",
        )
        return self.value


class _Either(ReceiveRequest):
    """After a branch: what each arm has left in a variable."""

    def __init__(
        self, is_first: Scalar, first: ReceiveRequest, second: ReceiveRequest | None, absent: Any
    ) -> None:
        self._is_first = is_first
        self._arms = first, second
        self.absent = absent

    def wait(self) -> None:
        first, second = self._arms
        when(self._is_first, first.wait, frozenset())
        if second:
            when(self._is_first == 0, second.wait, frozenset())

    def _transfer(self) -> ir.Value:
        error = ir.error("wait_any is given a receive that a branch has chosen by data")
        raise NeedsUnrolling(self._is_first.loops, error)


def receive_block(
    end: PipeEnd | MeshPipeEnd, block: BufferBlock, **attributes: ir.Attribute
) -> ReceiveRequest:
    pipe, naming = end.source()
    ir.builder().transfer("ttl.receive", [block.slot, pipe], ir.TRANSFER, **naming, **attributes)
    return _Posted(ir.builder().latest, block)


def _extents_of(part: TensorSlice, shape: Any) -> tuple[int, ...]:
    """The slice's size in each dimension; what is not constant is checked when it runs."""
    name, rank = part.tensor._symbol.name, len(part.lengths)
    if shape is None:
        return tuple(map(int, part.lengths))
    block = as_shape(shape, least_rank=1)
    pairs = list(zip(part.lengths, ((1,) * rank + block)[-rank:], strict=True))
    extents = tuple(size if isinstance(length, Scalar) else length for length, size in pairs)
    if [n for n in extents if n != 1] != [n for n in block if n != 1]:
        raise ir.error(
            f"shape mismatch: the slice of '{name}' has shape {extents}, and shape= is {block} "
            f"(tile counts: {abs(tiles_in(extents))} vs {tiles_in(block)})"
        )
    for axis, (length, size) in enumerate(pairs):
        if isinstance(length, Scalar):
            failure = f"the slice of '{name}' has length {{}} in dimension {axis}, not {size}"
            scalars.check(length, size, size, f"shape mismatch: {failure}")
    return extents


def receive_slice(end: PipeEnd | MeshPipeEnd, part: TensorSlice, shape: Any) -> ReceiveRequest:
    if part.tensor._row_major:
        raise ir.error(
            f"a receive into the row-major tensor '{part.tensor._symbol.name}' is not supported",
            "receive into a block, and copy that",
        )
    extents = _extents_of(part, shape)
    if min(extents) < 1:
        raise ir.error(f"the slice of '{part.tensor._symbol.name}' is empty")
    part.check_bounds(extents)
    pipe, naming = end.source()
    ir.builder().transfer(
        "ttl.receive_slice",
        [pipe, *map(scalars.int_value, part.starts)],
        ir.TRANSFER,
        tensor=part.tensor._symbol,
        extents=extents,
        **naming,
    )
    return _Posted(ir.builder().latest, None)


@dataclass
class ReadyReceive:
    _position: Integer

    def index(self) -> Integer:
        return self._position


def wait_any(requests: Sequence[ReceiveRequest], start: Any = 0) -> ReadyReceive:
    """Blocks until one of the receives is complete, and gives the first such from `start` on."""
    builder = ir.builder("ttl.wait_any", "datamovement")
    if not requests or not all(isinstance(request, ReceiveRequest) for request in requests):
        raise ir.error("wait_any needs a tuple of posted receives", "", BadTypeError)
    if len(set(requests)) != len(requests):
        raise ir.error("wait_any is given one receive twice")
    transfers, count = [request._transfer() for request in requests], len(requests)

    def poll() -> tuple[Any, Integer]:
        nearest: Integer = count
        for position, transfer in enumerate(transfers):
            ready = Scalar(builder.value("ttl.ready", ir.BOOL, [transfer]), frozenset())
            nearest = scalars.minimum(
                nearest, scalars.select(ready, (position - start) % count, count)
            )
        return nearest < count, (nearest + start) % count

    return ReadyReceive(search(poll))
