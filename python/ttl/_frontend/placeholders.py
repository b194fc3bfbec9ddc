"""`ttl.node()` in an operation's body, which runs once for all nodes."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

from ttl._frontend import ir


class PerNode:
    """A recipe, which each kernel that reads it follows for its own node."""

    def __init__(self, evaluate: Callable[[], Any]) -> None:
        self.evaluate = evaluate

    def _refuse(self, *_: object) -> NoReturn:
        raise ir.error(
            "the operation's body runs once for all nodes, so it cannot depend on ttl.node()",
            "make the decision inside a kernel",
        )

    __bool__ = __index__ = __hash__ = _refuse


def evaluated(value: Any) -> Any:
    if type(value) is tuple and any(isinstance(item, PerNode) for item in value):
        return tuple(map(evaluated, value))
    return value.evaluate() if isinstance(value, PerNode) else value


def _deferring(apply: Callable[..., Any], reflected: bool = False) -> Callable[..., PerNode]:
    def method(*operands: Any) -> PerNode:
        return PerNode(lambda: apply(*map(evaluated, operands[::-1] if reflected else operands)))

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, f"__{_name}__")))
    setattr(PerNode, f"__r{_name}__", _deferring(getattr(operator, f"__{_name}__"), reflected=True))
for _name in ("neg", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, _name)))
