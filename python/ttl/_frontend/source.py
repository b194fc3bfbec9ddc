"""Finds the syntax tree of a Python function.

A file may have changed since Python read it, so a text counts only if it compiles to the code that
the function holds.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import io
import linecache
import os
import sys
import threading
import tokenize
import warnings
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ttl._frontend import bytecode, syntax
from ttl._frontend.syntax import FunctionNode

_parsing = threading.Lock()  # Python 3.11 counts the depth of all threads' trees in one variable.


class Definition(NamedTuple):
    node: FunctionNode
    file: str
    code: CodeType  # As the text compiles, with its lines.


def _first_line(node: FunctionNode) -> int:
    return min(x.lineno for x in [node, *getattr(node, "decorator_list", ())])


def _functions_in(tree: ast.AST) -> list[FunctionNode]:
    return [node for node in ast.walk(tree) if isinstance(node, FunctionNode)]


def _compiled(tree: ast.Module, file: str) -> list[CodeType]:
    code = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return list(bytecode.nested_codes(code))


def _spans(code: CodeType) -> list[tuple[Any, ...]]:
    """The first and last line and column of each instruction that has them. Python 3.10 records no
    columns, and 3.12 none for a lambda that returns a constant."""
    if sys.version_info >= (3, 11):
        return [x for x in code.co_positions() if x[2:] != (0, 0) and None not in x]
    return []


def _codes_of_lambdas(tree: ast.Module) -> dict[ast.Lambda, CodeType]:
    """Compiles the tree once more, with a line number of its own for each lambda."""
    lambdas = [node for node in ast.walk(tree) if isinstance(node, ast.Lambda)]
    lines = [(node.lineno, node.end_lineno) for node in lambdas]
    for number, node in enumerate(lambdas, 1):
        node.lineno, node.end_lineno = number, number + 1
    codes = [code for code in _compiled(tree, "<lambdas>") if code.co_name == "<lambda>"]
    for node, saved in zip(lambdas, lines, strict=True):
        node.lineno, node.end_lineno = saved
    return {lambdas[code.co_firstlineno - 1]: code for code in codes}


class _Compilation:
    """A compiled tree. `nodes` has each of its functions, as compiled and as written."""

    def __init__(
        self, tree: ast.Module, file: str, nodes: list[tuple[FunctionNode, FunctionNode]]
    ) -> None:
        self.codes = _compiled(tree, file)
        self._nodes = nodes
        lacks_columns = any(x.co_name == "<lambda>" and not _spans(x) for x in self.codes)
        self._lambdas = _codes_of_lambdas(tree) if lacks_columns else {}

    def written_node(self, code: CodeType) -> FunctionNode | None:
        """The definition of one of `codes`. Of several that fit, the innermost is the last."""
        for compiled, written in reversed(self._nodes):
            name = getattr(compiled, "name", "<lambda>")
            if (name, _first_line(compiled)) == (code.co_name, code.co_firstlineno):
                if isinstance(compiled, ast.FunctionDef) or self._is_lambda(code, compiled):
                    return written
        return None

    def _is_lambda(self, code: CodeType, node: ast.Lambda) -> bool:
        """Lambdas may share a line. Their columns tell them apart, or else their instructions."""
        spans, body = _spans(code), node.body
        if not spans:
            own = self._lambdas.get(node)
            return own is not None and bytecode.fingerprint(own) == bytecode.fingerprint(code)
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        inside = [x for x in spans if start <= (x[0], x[2]) and (x[1], x[3]) <= end]
        return bool(inside) and start <= min((x[0], x[2]) for x in spans)


class Text:
    """One version of a file."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self._compiled: dict[tuple[bool, bool], _Compilation | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _text_of, (self.file, self.text)

    def _compile(self, unparsed: bool, rewritten: bool) -> _Compilation:
        with _parsing, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            written = ast.parse(self.text)
            text = ast.unparse(written) if unparsed else self.text
            tree = ast.parse(text)
            nodes = list(zip(_functions_in(tree), _functions_in(written), strict=True))
            if rewritten:
                sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(tree, text.encode())
            compilation = _Compilation(tree, self.file, nodes)
        syntax.mangle_private_names(written)
        return compilation

    def find(self, code: CodeType, unparsed: bool) -> Definition | None:
        """IPython reloads one function from its `unparsed` tree, and pytest rewrites asserts."""
        rewritten = "@pytest_ar" in bytecode.globals_used(code)
        if (unparsed, rewritten) not in self._compiled:
            try:
                self._compiled[unparsed, rewritten] = self._compile(unparsed, rewritten)
            except (SyntaxError, ValueError, KeyError, RecursionError):
                self._compiled[unparsed, rewritten] = None
        compilation = self._compiled[unparsed, rewritten]
        if compilation is None:
            return None
        named = [other for other in compilation.codes if other.co_name == code.co_name]
        for other in sorted(
            named, key=lambda x: (x != code, x.co_firstlineno != code.co_firstlineno)
        ):
            if bytecode.fingerprint(other) == bytecode.fingerprint(code):
                if node := compilation.written_node(other):
                    return Definition(node, self.file, other)
        return None


_texts: weakref.WeakValueDictionary[tuple[str, str], Text] = weakref.WeakValueDictionary()


@functools.lru_cache(maxsize=64)
def _text_of(file: str, text: str) -> Text:
    return _texts.setdefault((file, text), Text(file, text))


def _files_of(function: FunctionType) -> list[str]:
    """A reloader may have compiled it under another name than its module's."""
    files = function.__code__.co_filename, function.__globals__.get("__file__")
    return [file for file in dict.fromkeys(files) if isinstance(file, str)]


def current_texts(function: FunctionType) -> list[Text]:
    """The text of the function's file, on disk and in `linecache`. While the caller holds these,
    `find_definition` searches them too, even if the file has changed."""
    texts = []
    for file in _files_of(function):
        if os.path.isfile(file):
            with (
                contextlib.suppress(OSError, SyntaxError, ValueError),
                tokenize.open(file) as stream,
            ):
                texts.append(_text_of(file, stream.read()))
        texts.append(_text_of(file, "".join(linecache.getlines(file, function.__globals__))))
    return texts


def _candidates(function: FunctionType) -> Iterator[Text]:
    yield from current_texts(function)
    files = _files_of(function)
    yield from (text for text in list(_texts.values()) if text.file in files)


_found: weakref.WeakKeyDictionary[CodeType, dict[str, Definition]] = weakref.WeakKeyDictionary()


def find_definition(function: FunctionType) -> Definition | None:
    code = function.__code__
    known = _found.setdefault(code, {})
    if code.co_filename in known:
        return known[code.co_filename]
    for unparsed in (False, True):
        for text in _candidates(function):
            if definition := text.find(code, unparsed):
                lines = io.StringIO(text.text).readlines()
                if "".join(linecache.getlines(text.file)) != text.text:  # For errors' excerpts.
                    linecache.cache[text.file] = (len(text.text), 0.0, lines, text.file)
                known[code.co_filename] = definition
                return definition
    return None
