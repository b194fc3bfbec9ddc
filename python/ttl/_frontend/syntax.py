"""Questions about syntax trees."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tilewright._errors import Location

FunctionNode = ast.FunctionDef | ast.Lambda

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def location_of(node: ast.stmt | ast.expr | ast.pattern, file: str) -> Location:
    same_line = node.end_lineno == node.lineno and node.end_col_offset is not None
    end = (node.end_col_offset or 0) + 1 if same_line else 0
    return Location(file, node.lineno, node.col_offset + 1, end)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All nodes, without those inside nested functions and the targets of comprehensions."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, ast.comprehension):
            stack += [node.iter, *node.ifs]
        elif isinstance(node, FunctionNode):
            stack += [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        elif not isinstance(node, _SCOPES):
            stack += ast.iter_child_nodes(node)


def assigned_names(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str | None] = set()
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            names.add(node.name)
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return {name for name in names if name}


def declared_names(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in own_nodes(nodes) if isinstance(node, kind) for name in node.names}


def contains(nodes: Iterable[ast.AST], *kinds: type[ast.AST]) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(nodes))


def returns_value(nodes: Iterable[ast.AST]) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in own_nodes(nodes))


def leaves_loop(body: Iterable[ast.AST]) -> bool:
    """Whether it holds a return, or a break that is not an inner loop's."""
    for node in body:
        if isinstance(node, ast.For | ast.While):
            if contains(node.body, ast.Return) or leaves_loop(node.orelse):
                return True
        elif isinstance(node, ast.Break | ast.Return) or (
            not isinstance(node, (ast.expr, *_SCOPES)) and leaves_loop(ast.iter_child_nodes(node))
        ):
            return True
    return False


def always_returns(body: list[ast.stmt]) -> bool:
    match body[-1:]:
        case [ast.If(body=then, orelse=otherwise)]:
            return always_returns(then) and always_returns(otherwise)
        case [ast.With(body=inner) | ast.Try(body=inner, handlers=[])]:
            return always_returns(inner)
        case [ast.Match(cases=[*_, ast.match_case(ast.MatchAs(pattern=None), None)] as cases)]:
            return all(always_returns(case.body) for case in cases)
    return bool(body) and isinstance(body[-1], ast.Return | ast.Raise)


def mangle_private_names(tree: ast.AST) -> None:
    """Inside a class, Python spells `__x` as `_Class__x`."""
    for owner in reversed([node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]):
        for node in (inner for statement in owner.body for inner in ast.walk(statement)):
            field = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"}.get(type(node))
            name = getattr(node, field) if field else ""
            if field and name.startswith("__") and not name.endswith("__"):
                setattr(node, field, f"_{owner.name.lstrip('_')}{name}")
