"""The patterns of `match`."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ttl._frontend import protocols, syntax
from ttl._frontend.expressions import Evaluator
from ttl._frontend.protocols import call, truth
from ttl._frontend.scalars import Scalar

Bindings = list[tuple[str, Any]]

_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)
_MISSING = object()


class Matcher:
    """`bindings` count only if the whole pattern has matched."""

    def __init__(self, evaluate: Evaluator) -> None:
        self._evaluate = evaluate
        self.bindings: Bindings = []

    def matches(self, pattern: ast.pattern, value: Any) -> Scalar | bool:
        self._evaluate.at(pattern)
        return truth(getattr(self, f"_{type(pattern).__name__.lower()[5:]}")(pattern, value))

    def _every(self, tests: Iterable[Callable[[], Any]]) -> Any:
        holds: Any = True
        for test in tests:
            holds = self._evaluate.choose(holds, test, lambda: False)
        return holds

    def _all_match(self, patterns: Iterable[ast.pattern], values: Iterable[Any]) -> Any:
        pairs = zip(patterns, values, strict=True)
        return self._every(functools.partial(self.matches, *pair) for pair in pairs)

    def _value(self, pattern: ast.MatchValue, value: Any) -> Any:
        return protocols.compare("eq", value, self._evaluate(pattern.value))

    def _singleton(self, pattern: ast.MatchSingleton, value: Any) -> Any:
        return protocols.identical(value, pattern.value)

    def _star(self, pattern: ast.MatchStar | ast.MatchAs, value: Any) -> Any:
        if pattern.name:
            self.bindings.append((pattern.name, value))
        return True

    def _as(self, pattern: ast.MatchAs, value: Any) -> Any:
        self._star(pattern, value)
        return pattern.pattern is None or self.matches(pattern.pattern, value)

    def _or(self, pattern: ast.MatchOr, value: Any) -> Any:
        binds = bool(syntax.assigned_names([pattern]))
        count = len(self.bindings)
        holds: Any = False
        for alternative in pattern.patterns:
            if binds and holds:  # Which alternative it is must be a constant.
                break
            del self.bindings[count:]
            test = functools.partial(self.matches, alternative, value)
            holds = self._evaluate.choose(holds, lambda: True, test)
        return holds

    def _sequence(self, pattern: ast.MatchSequence, value: Any) -> Any:
        if not call(isinstance, value, Sequence) or isinstance(value, str | bytes | bytearray):
            return False
        items, parts = list(protocols.iterate(value)), pattern.patterns
        for index, part in enumerate(parts):
            if isinstance(part, ast.MatchStar) and len(items) >= len(parts) - 1:
                end = index + len(items) - len(parts) + 1
                items[index:end] = [protocols.created(items[index:end])]
        return len(items) == len(parts) and self._all_match(parts, items)

    def _mapping(self, pattern: ast.MatchMapping, value: Any) -> Any:
        if not call(isinstance, value, Mapping):
            return False
        keys = [self._evaluate(key) for key in pattern.keys]
        if not all(protocols.contains(value, key) for key in keys):
            return False
        if pattern.rest:
            rest = call(dict, value)
            for key in keys:
                protocols.delete_item(rest, key)
            self.bindings.append((pattern.rest, rest))
        return self._all_match(pattern.patterns, [protocols.get_item(value, key) for key in keys])

    def _class(self, pattern: ast.MatchClass, value: Any) -> Any:
        kind = self._evaluate(pattern.cls)
        if not call(isinstance, value, kind):
            return False
        names = getattr(kind, "__match_args__", None)
        if names is None and issubclass(kind, _MATCH_THEMSELVES):
            names = [None]
        names = [*(names or ())][: len(pattern.patterns)]
        if len(names) < len(pattern.patterns):
            raise TypeError(f"{kind.__name__}() accepts {len(names)} positional sub-patterns")
        parts = []
        for name in names + pattern.kwd_attrs:
            parts.append(value if name is None else call(getattr, value, name, _MISSING))
            if parts[-1] is _MISSING:
                return False
        return self._all_match(pattern.patterns + pattern.kwd_patterns, parts)
