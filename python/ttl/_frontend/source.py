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


def _is_body_of(code: CodeType, node: FunctionNode) -> bool:
    if (getattr(node, "name", "<lambda>"), _first_line(node)) != (
        code.co_name,
        code.co_firstlineno,
    ):
        return False
    if isinstance(node, ast.FunctionDef):
        return True
    body = node.body  # Lambdas may share a line, and then only their columns tell them apart.
    spans = [x for x in code.co_positions() if x[2:] != (0, 0) and None not in x]
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    inside = [x for x in spans if start <= (x[0], x[2]) and (x[1], x[3]) <= end]
    return bool(inside) and (body.lineno, body.col_offset) <= min((x[0], x[2]) for x in spans)


class Text:
    """One version of a file."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self._compiled: dict[tuple[bool, bool], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _text_of, (self.file, self.text)

    def _compile(self, unparsed: bool, rewritten: bool) -> Any:
        """The codes, and for each function its node as compiled and as written."""
        with _parsing, warnings.catch_warnings(action="ignore"):
            written = ast.parse(self.text)
            text = ast.unparse(written) if unparsed else self.text
            tree = ast.parse(text)
            nodes = list(zip(_functions_in(tree), _functions_in(written), strict=True))
            if rewritten:
                sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(tree, text.encode())
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            code = compile(tree, self.file, "exec", flags, dont_inherit=True)
        syntax.mangle_private_names(written)
        return list(bytecode.nested_codes(code)), nodes

    def find(self, code: CodeType, unparsed: bool) -> Definition | None:
        """IPython reloads one function from its `unparsed` tree, and pytest rewrites asserts."""
        rewritten = "@pytest_ar" in bytecode.globals_used(code)
        if (unparsed, rewritten) not in self._compiled:
            try:
                self._compiled[unparsed, rewritten] = self._compile(unparsed, rewritten)
            except (SyntaxError, ValueError, KeyError, RecursionError):
                self._compiled[unparsed, rewritten] = [], []
        codes, nodes = self._compiled[unparsed, rewritten]
        named = [other for other in codes if other.co_name == code.co_name]
        for other in sorted(
            named, key=lambda x: (x != code, x.co_firstlineno != code.co_firstlineno)
        ):
            if bytecode.fingerprint(other) == bytecode.fingerprint(code):
                found = [written for compiled, written in nodes if _is_body_of(other, compiled)]
                if found:  # The innermost is the last.
                    return Definition(found[-1], self.file, other)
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
    """They are found again for as long as somebody holds them, whatever becomes of the file."""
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
