"""Tells whether an expression can be left unevaluated, without evaluating it."""

from __future__ import annotations

import ast
import builtins
import inspect
import math
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ttl._frontend import provenance
from ttl._frontend.reach import Reach
from ttl._frontend.scope import UNBOUND, Scope, contents_of, resolve

_QUERIES = (
    *(abs, all, any, ascii, bin, bool, chr, divmod, enumerate, float, format, hex, int, isinstance),
    *(len, list, max, min, oct, pow, range, repr, round, sorted, str, sum, tuple, type, zip),
    *vars(math).values(),
)
_QUERYING_METHODS = {
    *dir(str),
    *dir(int),
    *dir(float),
    *dir(tuple),
    "get",
    "items",
    "keys",
    "values",
}


def _peek(node: ast.expr, scope: Scope) -> Any:
    """The value of a name, or of a module's member; `UNBOUND` for anything else."""
    if isinstance(node, ast.Attribute):
        module = _peek(node.value, scope)
        return vars(module).get(node.attr, UNBOUND) if isinstance(module, ModuleType) else UNBOUND
    if not isinstance(node, ast.Name):
        return UNBOUND
    owner = scope.owner_of(node.id)
    if isinstance(owner, Scope):
        value = owner.variables.get(node.id, UNBOUND)
        return resolve(value)
    if isinstance(owner, dict):
        return owner.get(node.id, vars(builtins).get(node.id, UNBOUND))
    return contents_of(owner)


def _is_query(function: ast.expr, scope: Scope) -> bool:
    if any(_peek(function, scope) is query for query in _QUERIES):
        return True
    if not isinstance(function, ast.Attribute):
        return False
    owner = _peek(function.value, scope)
    if isinstance(owner, ModuleType):
        return owner.__name__ == "ttl" and function.attr in ("node", "core", "grid_size")
    lacking = (
        owner is not UNBOUND and provenance.is_own(owner) and not hasattr(owner, function.attr)
    )
    return lacking or function.attr in _QUERYING_METHODS


def is_harmless(expression: ast.expr, scope: Scope) -> bool:
    for node in ast.walk(expression):
        if isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom):
            return False
        if isinstance(node, ast.Call) and not _is_query(node.func, scope):
            return False
        if isinstance(node, ast.Name | ast.Attribute):
            value = _peek(node, scope)
            if isinstance(value, ModuleType) or provenance.is_own(value) or value is UNBOUND:
                if isinstance(value, Iterator):
                    return False
                continue
            reach = Reach([value])
            if (
                reach.is_opaque
                or reach.calls_back
                or any(map(_has_active_reads, reach.seen.values()))
            ):
                return False
    return True


def _has_active_reads(value: object) -> bool:
    """Whether reading an item or an attribute may run the user's code or change the object."""
    if isinstance(value, defaultdict):
        return True
    bases = filter(provenance.is_users_class, type(value).__mro__)
    return any(
        hasattr(member, "__get__")
        and not callable(member)
        and not inspect.ismemberdescriptor(member)
        and not inspect.isgetsetdescriptor(member)
        for base in bases
        if not issubclass(base, tuple)
        for member in vars(base).values()
    )
