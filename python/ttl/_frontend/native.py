"""The one way by which a kernel runs code that the front end does not read.

That code never sees a stand-in. If all that it can do is to change the objects that it can reach,
it runs anywhere, and those objects show whether it has. Otherwise it runs only outside all run-time
loops and branches.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ttl._frontend import effects, ir, provenance, snapshots
from ttl._frontend.reach import Reach
from ttl._frontend.stand_ins import need_constants
from ttl._frontend.streams import Stream


def _name_of(function: Any) -> str:
    return f"{getattr(function, '__name__', type(function).__name__)}()"


def require_harmless(value: Any) -> None:
    """Checks a value for native code: no stand-ins, and no side effects in run-time loops."""
    reach = Reach([value])
    if reach.stand_ins:
        need_constants(reach.stand_ins)
    if reach.is_opaque:
        effects.require_level(ir.builder().body, "code that may have side effects", "runs")


def outside_stream(iterator: Iterator[Any]) -> Stream:
    """Wraps a native iterator, so that a later trace gets the same items from it."""
    builder = ir.builder()

    def advance() -> Any:
        reach = Reach([iterator])
        if reach.stand_ins:
            need_constants(reach.stand_ins)
        with builder.running_native(reach.runs_users_code):
            return next(iterator)

    return Stream(lambda: builder.interpreter.effects.next_of(iterator, advance), home=builder.body)


def _guarded(value: Any) -> Any:
    native = isinstance(value, Iterator) and not isinstance(value, Stream)
    return outside_stream(value) if native and not provenance.is_users_class(type(value)) else value


def run(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    builder = ir.builder()
    log = builder.interpreter.effects
    reach = Reach([function, *arguments, *keywords.values()])
    if reach.iterators and not Reach([function]).is_opaque:
        arguments = tuple(map(_guarded, arguments))
        reach = Reach([function, *arguments, *keywords.values()])
    if reach.stand_ins:
        need_constants(reach.stand_ins, f"by {_name_of(function)}")
    if reach.is_opaque:
        effects.require_level(
            builder.body, f"{_name_of(function)}, which may have side effects,", "runs"
        )
    watched = reach.mutable
    if reach.is_opaque or any(provenance.package_of(x) == "torch" for x in reach.seen.values()):
        watched = watched + snapshots.shared_generators()

    def call() -> tuple[Any, bool]:
        before = [(target, snapshots.snapshot_of(target)) for target in watched]
        if reach.iterators:
            log.note_irreversible()
        try:
            with builder.running_native(reach.runs_users_code):
                result = function(*arguments, **keywords)
        finally:
            changed = [x for x in before if not x[1].same_as(snapshots.snapshot_of(x[0]))]
            log.after_change(changed)
        return result, not (changed or reach.runs_users_code or reach.calls_back)

    if reach.is_opaque:
        return log.once(call)
    result, _ = call()
    if isinstance(result, Iterator) and id(result) not in reach.seen:
        return Stream(lambda: _advance(result, arguments))
    if not reach.calls_back:  # Otherwise it may hold anything of the kernel's.
        for made in Reach([result]).mutable:
            if id(made) not in reach.seen and all(made is not x for x in reach.mutable):
                log.created(made)
    return result


def _advance(iterator: Iterator[Any], sources: tuple[Any, ...]) -> Any:
    """Takes the next item, after checking that the iterator's sources are still harmless."""
    require_harmless(sources)
    with ir.builder().running_native(users_code=False):
        return next(iterator)
