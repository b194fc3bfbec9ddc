"""`print` in a kernel.

A print is compiled whether or not it is switched on, so that switching it on changes no cycle.
The exception is one whose arguments cannot be computed as the kernel stands: while printing is
off it is left out if they have no side effects, and otherwise it unrolls loops or fails like any
other expression.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from tilewright._errors import BadTypeError
from ttl._frontend import floats, formats, ir, native, provenance, scalars
from ttl._frontend.blocks import Block, describe
from ttl._frontend.buffers import BufferBlock, DataflowBuffer
from ttl._frontend.floats import Element
from ttl._frontend.harmless import is_harmless
from ttl._frontend.scalars import NeedsUnrolling, Scalar
from ttl._frontend.scope import Scope
from ttl._frontend.slices import TensorArgument

_THREADS = ("unpack", "math", "pack")  # In the order of the dialect's Thread.
_KEYWORDS = {"sep", "end", "file", "flush", "thread", "num_pages", "label", "_dump_dst_registers"}
_COMPUTED = {f"ttl.{x}" for x in ("apply", "matmul", "reduce", "broadcast", "transpose", "fill")}

#: The format specifications that mean the same to Python and to the chip's fmt.
_LAYOUT = r"(([ -z]?[<>^])[-+ ]?#?(?!0)|[-+ ]?#?0?)\d{0,4}"
_INTEGER_FORMAT = re.compile(_LAYOUT + "[bdxX]?")
_FLOAT_FORMAT = re.compile(_LAYOUT + r"((\.\d{1,2})?[eEfFgG])?")


class Evaluator(Protocol):
    """What a print needs of `expressions.Evaluator`, which hands it its arguments unevaluated."""

    scope: Scope

    def __call__(self, node: ast.expr) -> Any: ...
    def at(self, node: ast.expr) -> None: ...
    def each(self, nodes: Iterable[ast.expr]) -> list[Any]: ...
    def keywords(self, nodes: Iterable[ast.keyword]) -> dict[str, Any]: ...


def is_printing() -> bool:
    return bool(os.environ.get("TT_METAL_DPRINT_CORES"))


@dataclass
class _Field:
    value: Scalar | Element
    specification: str = ""

    def operand(self) -> ir.Value:
        if isinstance(self.value, Element):
            return floats.as_argument(self.value)
        if not scalars.is_boolean(self.value):
            return self.value.value
        if self.specification:
            return scalars.int_value(self.value)
        builder = ir.builder()
        words = [
            builder.value("ttl.literal", ir.ARGUMENT, text=word, quoted=None)
            for word in ("True", "False")
        ]
        return builder.value("arith.select", ir.ARGUMENT, [self.value.value, *words])


_Text = list[str | _Field]
#: Objects whose contents are printed, on lines of their own.
_Shown = Block | DataflowBuffer | TensorArgument


def _text_of(value: Any, convert: Any = str) -> _Text:
    if isinstance(value, Scalar) and not value.exact:
        value.needs_constant()
    if isinstance(value, Scalar | Element):
        return [_Field(value)]
    if type(value) in (tuple, list):
        inner = [part for item in value for part in (", ", *_text_of(item, repr))][1:]
        closing = ",)" if len(value) == 1 else ")"
        return ["[", *inner, "]"] if type(value) is list else ["(", *inner, closing]
    if isinstance(value, _Shown):
        kind = next(x for x in (Block, DataflowBuffer, TensorArgument) if isinstance(value, x))
        name = kind.__name__.removesuffix("Argument")
        return [f"<{name} shape={tuple(value.shape)} dtype={formats.name_of(value.dtype)}>"]
    if provenance.is_own(value) and hasattr(value, "description"):
        return [f"<{describe(value)}>"]
    text = native.run(convert, value)
    return [re.sub(r" at 0x[0-9a-f]+>$", ">", text)]  # The address differs from call to call.


def _formatted(evaluate: Evaluator, node: ast.FormattedValue) -> _Text:
    value = evaluate(node.value)
    specification = evaluate(node.format_spec) if node.format_spec else ""
    convert: Any = {-1: format, ord("s"): str, ord("r"): repr, ord("a"): ascii}[node.conversion]
    if not specification:
        return _text_of(value, convert)
    if isinstance(value, Scalar | Element):
        allowed = _FLOAT_FORMAT if isinstance(value, Element) else _INTEGER_FORMAT
        if allowed.fullmatch(specification) and node.conversion == -1:
            return [_Field(value, specification)]
        if isinstance(value, Element):
            raise ir.error(f"an element cannot be printed with the format '{specification}'")
        value.needs_constant()
    value = value if node.conversion == -1 else native.run(convert, value)
    return [native.run(format, value, specification)]


def _is_text(node: ast.expr) -> bool:
    """Whether it is a string that is built so plainly that it may hold run-time values."""
    match node:
        case ast.JoinedStr() | ast.Constant(value=str()):
            return True
        case ast.Call(func=ast.Name(id="str"), args=[single], keywords=[]):
            return not isinstance(single, ast.Starred)
        case ast.BinOp(op=ast.Add()):
            return _is_text(node.left) or _is_text(node.right)
    return False


def _text(evaluate: Evaluator, node: ast.expr) -> _Text:
    if isinstance(node, ast.FormattedValue):
        return _formatted(evaluate, node)
    if _is_text(node):
        match node:
            case ast.JoinedStr(values=parts):
                return [piece for part in parts for piece in _text(evaluate, part)]
            case ast.BinOp():
                return _text(evaluate, node.left) + _text(evaluate, node.right)
            case ast.Call(args=[single]):
                return _text(evaluate, single)
    return _text_of(evaluate(node))


def _items(evaluate: Evaluator, nodes: list[ast.expr]) -> Iterator[_Text | _Shown]:
    for node in nodes:
        if _is_text(node):
            yield _text(evaluate, node)
        else:
            yield from (x if isinstance(x, _Shown) else _text_of(x) for x in evaluate.each([node]))


def _escaped(text: str) -> str:
    return ir.storable(text).replace("{", "{{").replace("}", "}}")


class _Print:
    def __init__(self, keywords: dict[str, Any]) -> None:
        self._builder = ir.builder()
        self._keywords = keywords
        for name in keywords.keys() - _KEYWORDS:
            raise ir.error(f"print() in a kernel does not take '{name}'", "", BadTypeError)
        thread, self._pages = keywords.get("thread"), keywords.get("num_pages")
        if thread is not None and thread not in _THREADS:
            raise ir.error(f'thread must be "unpack", "math" or "pack", not {thread!r}')
        if self._pages is not None and (type(self._pages) is not int or self._pages < 1):
            raise ir.error(f"num_pages must be a positive integer, not {self._pages!r}")
        self._thread = {} if thread is None else {"thread": _THREADS.index(thread)}

    def _string(self, keyword: str, default: str) -> str:
        value = self._keywords.get(keyword)
        if not isinstance(value, str | None):
            raise ir.error(f"{keyword} must be a string, not {describe(value)}", "", BadTypeError)
        return default if value is None else value

    def _place(self, op: ir.Op) -> None:
        """In a unified body, assigns the print to the kernel of its `thread=` or its callback."""
        if self._builder.role == "unified" and (self._builder.thread or self._thread):
            op.attributes["ttl.role"] = self._builder.thread or "compute"

    def _write(self, text: _Text, caption: bool = False) -> None:
        fields = [part for part in text if isinstance(part, _Field)]
        pieces = [
            _escaped(part) if isinstance(part, str) else f"{{:{part.specification}}}"
            for part in text
        ]
        op = self._builder.effect(
            "ttl.print",
            [field.operand() for field in fields],
            format="".join("{}" if piece == "{:}" else piece for piece in pieces),
            **self._thread,
            **ir.flags(caption=caption and not fields),
        )
        self._place(op)

    def _show(self, item: _Shown) -> None:
        builder = self._builder
        pages = {} if self._pages is None else {"pages": min(self._pages, ir.INT_MAX)}
        if isinstance(item, DataflowBuffer):
            builder.require_declared(item._symbol, "buffer")
            self._place(builder.effect("ttl.print_buffer", buffer=item._symbol, **self._thread))
        elif isinstance(item, TensorArgument):
            builder.require_declared(item._symbol, "tensor")
            op = builder.effect("ttl.print_tensor", tensor=item._symbol, **({"pages": 1} | pages))
            op.attributes |= {"ttl.role": builder.thread} if builder.thread else {}
        elif isinstance(item, BufferBlock) and not item.is_replaced():
            builder.effect("ttl.print_block", [item.slot], **pages, **self._thread)
        else:
            builder.effect("ttl.print_dst", [item.read()], format="")

    def _can_show(self, item: _Shown) -> bool:
        if isinstance(item, TensorArgument):
            return self._builder.role != "compute"
        if isinstance(item, DataflowBuffer):
            return True
        if isinstance(item, BufferBlock) and item.buffer._row_bytes:
            return self._builder.role != "compute"
        held = item.slot if isinstance(item, BufferBlock) else item.read()
        return held.region in self._builder.region.outwards()

    def dump_dst(self) -> None:
        """Prints DST as the latest arithmetic left it, unless a store has emptied it since."""
        label = self._string("label", "")
        heading = f"=== {label} ===\n" if label else ""
        builder = ir.builder("a print of DST", "compute")
        before = reversed(builder.region.ops)
        latest = next((x for x in before if x.name in (*_COMPUTED, "ttl.store") or x.regions), None)
        if latest is not None and latest.name in _COMPUTED:
            builder.effect("ttl.print_dst", latest.results, format=_escaped(heading), all=None)
        elif heading:
            self._write([heading])

    def emit(self, items: list[_Text | _Shown]) -> None:
        separator = self._string("sep", " ")
        line: list[_Text] = []

        def joined(end: str) -> _Text:
            return [*[part for text in line for part in (separator, *text)][1:], end]

        for item in items:
            if isinstance(item, list):
                line.append(item)
            elif not self._can_show(item):
                line.append(_text_of(item))
            else:
                if line:
                    self._write(joined("\n"), caption=True)
                line.clear()
                self._show(item)
        if line or not items:
            self._write(joined(self._string("end", "\n")))


def _prints_to_object(node: ast.Call) -> bool:
    files = [ast.unparse(x.value).rpartition(".")[2] for x in node.keywords if x.arg == "file"]
    return bool(files) and files[0] not in ("None", "stdout", "stderr")


def call(evaluate: Evaluator, node: ast.Call) -> None:
    builder = ir.builder()
    if _prints_to_object(node):
        native.run(print, *evaluate.each(node.args), **evaluate.keywords(node.keywords))
        return
    try:
        items = list(_items(evaluate, node.args))
        keywords = evaluate.keywords(node.keywords)
    except (Exception, NeedsUnrolling):
        pending, builder.interruption = builder.interruption, None
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        if (
            is_printing()
            or builder.catchers
            or not all(is_harmless(x, evaluate.scope) for x in given)
        ):
            builder.interruption = pending
            raise
        return
    evaluate.at(node)
    statement = _Print(keywords)
    if not keywords.get("_dump_dst_registers"):
        statement.emit(items)
    elif items:
        raise ir.error("a print of DST takes nothing else to print", "give it a label=")
    else:
        statement.dump_dst()
