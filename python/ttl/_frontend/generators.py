"""Generator functions. The interpreter is recursive, so each generator has a thread for its stack.
Only one thread runs at a time."""

from __future__ import annotations

import contextvars
import queue
import threading
from collections.abc import Callable
from typing import Any

from tilewright._errors import BadValueError, Location
from ttl._frontend import effects, ir
from ttl._frontend.streams import Stream

MOST_SUSPENDED = 256

_running: contextvars.ContextVar[Generator] = contextvars.ContextVar("generator")


class _Abandoned(BaseException):
    """The trace is over, so no handler of the user's runs."""


def _raise(failure: BaseException) -> Any:
    raise failure


class Generator(Stream):
    def __init__(
        self, body: Callable[[], Any], location: Location, cleans_up: bool, has_handlers: bool
    ) -> None:
        super().__init__(lambda: self._switch(lambda: None))
        self._builder = ir.builder()
        self._body = body
        self._location = location
        self._cleans_up = cleans_up
        self.has_handlers = has_handlers
        self._thread: threading.Thread | None = None
        self._ended = False
        # Each message is a function that returns or raises in the thread that gets it.
        self._inbox: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
        self._calls: list[Location] = []
        self._catchers = 0
        self._level = self._builder.region  # The region from which it was last resumed.

    def send(self, value: Any) -> Any:
        return self._resume(lambda: self._switch(lambda: value))

    def throw(self, kind: Any, value: BaseException | None = None, _: object = None) -> Any:
        return self._resume(lambda: self._switch(lambda: _raise(value or kind)))

    def close(self) -> None:
        try:
            self.throw(GeneratorExit())
        except (GeneratorExit, StopIteration):
            return
        raise RuntimeError("generator ignored GeneratorExit")

    def _run(self) -> None:
        _running.set(self)
        outcome: BaseException
        try:
            self._inbox.get()()
            outcome = StopIteration(self._body())
        except StopIteration:
            outcome = RuntimeError("generator raised StopIteration")
        except BaseException as failure:
            outcome = failure
        self._ended = True
        self._outbox.put(lambda: _raise(outcome))

    def _switch(self, message: Callable[[], Any]) -> Any:
        builder, interpreter = self._builder, self._builder.interpreter
        if self._ended:
            message()
            raise StopIteration
        if self._thread is None:
            interpreter.generators = [x for x in interpreter.generators if not x._ended] + [self]
            if len(interpreter.generators) > MOST_SUSPENDED:
                raise ir.error(f"more than {MOST_SUSPENDED} generators are left unfinished")
            context = contextvars.copy_context()
            self._thread = threading.Thread(target=context.run, args=[self._run], daemon=True)
            self._thread.start()
        location, calls, catchers = builder.location, len(interpreter.calls), builder.catchers
        self._level = builder.region
        interpreter.calls += self._calls
        builder.catchers += self._catchers
        self._inbox.put(message)
        answer = self._outbox.get()
        self._calls, interpreter.calls[calls:] = interpreter.calls[calls:], []
        self._catchers, builder.catchers = builder.catchers - catchers, catchers
        result = answer()
        builder.location = location
        return result

    def abandon(self) -> BadValueError | None:
        """Stops its thread when the trace ends. Returns an error if that skips clean-up code."""
        if self._thread is None or self._ended:
            return None
        self._inbox.put(lambda: _raise(_Abandoned()))
        self._thread.join()
        if not self._cleans_up:
            return None
        return BadValueError.at(
            self._location,
            "this generator has a 'try' or a 'with', and the kernel leaves it unfinished",
            "run it to its end, or call its close()",
        )


def suspend(value: Any) -> Any:
    """Executes `yield value` in the running generator, and returns what is sent to it."""
    generator = _running.get()
    effects.require_level(generator._level, "a value", "is yielded")
    generator._outbox.put(lambda: value)
    return generator._inbox.get()()
