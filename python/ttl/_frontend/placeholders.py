"""`ttl.node()` in an operation's body, which runs once for all nodes."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn

from tilewright._errors import Error
from ttl._frontend import ir

#: The errors raised for uses of `ttl.node()` in the running body, which may have caught them.
refusals: ContextVar[list[Error]] = ContextVar("refusals")


class PerNode:
    """A deferred expression, which each kernel that reads it evaluates for its own node."""

    def __init__(self, evaluate: Callable[[], Any], kind: type = int) -> None:
        self.evaluate = evaluate
        self._kind = kind

    def _refuse(self, *_: object) -> NoReturn:
        error = ir.error(
            "the operation's body runs once for all nodes, so it cannot depend on ttl.node()",
            "make the decision inside a kernel",
        )
        refusals.get([]).append(error)
        raise error

    __bool__ = __index__ = __float__ = __hash__ = __repr__ = __format__ = _refuse
    __array_ufunc__ = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance` see an int or a bool."""
        return self._kind


def evaluated(value: Any) -> Any:
    if type(value) is tuple and any(type(item) is PerNode for item in value):
        return tuple(map(evaluated, value))
    return value.evaluate() if type(value) is PerNode else value


def _deferring(
    apply: Callable[..., Any], reflected: bool = False, kind: type = int
) -> Callable[..., PerNode]:
    def method(*operands: Any) -> PerNode:
        return PerNode(
            lambda: apply(*map(evaluated, operands[::-1] if reflected else operands)), kind
        )

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, f"__{_name}__")))
    setattr(PerNode, f"__r{_name}__", _deferring(getattr(operator, f"__{_name}__"), reflected=True))
for _name in ("neg", "lt", "le", "gt", "ge", "eq", "ne"):
    _kind = int if _name == "neg" else bool
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, _name), kind=_kind))
