"""Finds the syntax tree of a Python function, and answers questions about trees."""

from __future__ import annotations

import ast
import functools
import linecache
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from types import FunctionType

from tilewright._errors import Location, is_own_file

FunctionNode = ast.FunctionDef | ast.Lambda

LIBRARIES = ("numpy", "torch", "ttl", "tilewright", "math")
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_parsing = threading.Lock()  # Python 3.11 counts the depth of all threads' trees in one variable.


def location_of(node: ast.stmt | ast.expr, file: str) -> Location:
    same_line = node.end_lineno == node.lineno and node.end_col_offset is not None
    end = (node.end_col_offset or 0) + 1 if same_line else 0
    return Location(file, node.lineno, node.col_offset + 1, end)


def is_library(function: FunctionType) -> bool:
    """Whether Python should run it, rather than the front end read it."""
    path = function.__code__.co_filename
    if is_own_file(path) or str(function.__module__).partition(".")[0] in LIBRARIES:
        return True
    return path.startswith(_LIBRARY_FOLDERS) and "site-packages" not in path


def lines_of(function: FunctionType) -> list[str]:
    """Python keeps the lines, so a file that is edited after this call is not read again."""
    return linecache.getlines(function.__code__.co_filename, function.__globals__)


@functools.lru_cache(maxsize=64)
def _functions_in(text: str) -> dict[tuple[str, int], list[FunctionNode]]:
    """By name and first line, as a code object has them."""
    found: dict[tuple[str, int], list[FunctionNode]] = {}
    with _parsing:
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def find_definition(function: FunctionType) -> FunctionNode | None:
    code = function.__code__
    try:
        functions = _functions_in("".join(lines_of(function)))
    except SyntaxError:
        return None
    candidates = functions.get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:  # Lambdas that share a line: one's code covers just its body.
        spans = set(code.co_positions())
        candidates = [node for node in candidates if _span(node.body) in spans]
    return candidates[0] if len(candidates) == 1 else None


def _span(node: ast.expr | list[ast.stmt]) -> tuple[int | None, ...]:
    first = node[0] if isinstance(node, list) else node
    return first.lineno, first.end_lineno, first.col_offset, first.end_col_offset


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All nodes, without those inside nested functions and the targets of comprehensions."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, ast.comprehension):
            stack += [node.iter, *node.ifs]
        elif not isinstance(node, _SCOPES):
            stack += ast.iter_child_nodes(node)


def assigned_names(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
    return names


def contains(nodes: Iterable[ast.AST], *kinds: type[ast.AST]) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(nodes))
