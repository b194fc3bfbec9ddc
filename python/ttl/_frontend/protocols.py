"""Python's operators, items and iteration, on values of any kind.

Each takes the first of three ways that applies. Plain values and the language's own objects are
handled at once. A special method of the user's is interpreted like any other function. All else
goes through `native.run`.
"""

from __future__ import annotations

import ast
import enum
import numbers
import operator
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tilewright._errors import BadTypeError
from ttl._frontend import ir, native, placeholders, scalars, streams
from ttl._frontend.control import Mergeable
from ttl._frontend.provenance import is_atom, is_own, is_users, lookup, users_method
from ttl._frontend.scalars import Scalar
from ttl._frontend.stand_ins import RuntimeRange, is_stand_in, need_constants
from ttl._frontend.streams import Stream

#: The names of the functions in `operator`.
BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
#: Their own methods take the length, and the items in turn, without looking at any.
_COLLECTIONS = (list, tuple, dict, OrderedDict, set, frozenset, deque, str, bytes, range, *_VIEWS)
_MISSING: Any = object()


def call(function: Any, /, *arguments: Any) -> Any:
    return ir.builder().interpreter.call(function, *arguments)


def created(value: Any) -> Any:
    return ir.builder().interpreter.effects.created(value)


def before_change(target: Any) -> None:
    ir.builder().interpreter.effects.before_change(target)


def inherits(value: object, name: str, kinds: Iterable[type] = _COLLECTIONS) -> bool:
    """Whether the value is one of `kinds` and has not overridden that method."""
    method = lookup(type(value), name)
    return any(isinstance(value, kind) and method is lookup(kind, name) for kind in kinds)


def _is_simple(value: object) -> bool:
    return is_atom(value) or (is_own(value) and not isinstance(value, tuple | RuntimeRange))


def is_key(value: object) -> bool:
    """Whether hashing and comparing it needs no user's code and no run-time value."""
    if type(value) is tuple:
        return all(map(is_key, value))
    return _is_simple(value) and not is_stand_in(value)


def truth(value: Any = False) -> Scalar | bool:
    if isinstance(value, Scalar):
        return value.truth()
    if isinstance(value, Mergeable) and value.absent is not False:
        return negation(value.absent)
    if _is_simple(value) or type(value) in _COLLECTIONS:
        return bool(value)
    if method := users_method(value, "__bool__"):
        return truth(call(method, value))
    if lookup(type(value), "__bool__") is None and not is_stand_in(value):
        return lookup(type(value), "__len__") is None or truth(length(value))
    return bool(native.run(bool, value))


def negation(value: Any) -> Scalar | bool:
    holds = truth(value)
    return holds.negation() if isinstance(holds, Scalar) else not holds


def length(value: Any) -> Any:
    if method := users_method(value, "__len__"):
        return call(method, value)
    plain = inherits(value, "__len__", (*_COLLECTIONS, np.ndarray))
    return len(value) if plain else native.run(len, value)


def unary(name: str, value: Any) -> Any:
    if method := users_method(value, f"__{name}__"):
        return call(method, value)
    function = getattr(operator, name)
    return function(value) if _is_simple(value) else native.run(function, value)


def _by_users_methods(attempts: list[tuple[Any, str, Any]]) -> Any:
    """Each attempt is an operand, its method and the other operand. Gives `_MISSING` unless the
    user's methods are all that can answer."""
    chosen = []
    for receiver, name, other in attempts:
        method = lookup(type(receiver), name)
        is_number = type(receiver) in (int, bool, float, Scalar)
        if is_users(method):
            chosen.append((method, receiver, other))
        elif method is not lookup(object, name) and (
            not is_number or isinstance(other, numbers.Number)
        ):
            if not chosen:
                return _MISSING
            chosen.append((method, receiver, other))
    for attempt in chosen:
        if (result := call(*attempt)) is not NotImplemented:
            return result
    return NotImplemented if chosen else _MISSING


def _in_pythons_order(a: Any, name: str, b: Any, mirrored: str) -> list[tuple[Any, str, Any]]:
    attempts = [(a, name, b), (b, mirrored, a)]
    compares = name.strip("_") in _MIRRORED
    if type(a) is type(b):
        return attempts if compares else attempts[:1]
    overrides = compares or lookup(type(b), mirrored) is not lookup(type(a), mirrored)
    return attempts[::-1] if issubclass(type(b), type(a)) and overrides else attempts


def _are_simple(a: Any, b: Any) -> bool:
    """Whether the operator can be applied at once. `text % stand_in` cannot: it would format it."""
    mixed = any(is_stand_in(x) and isinstance(y, str | bytes) for x, y in ((a, b), (b, a)))
    return _is_simple(a) and _is_simple(b) and not mixed


def binary(name: str, a: Any, b: Any, in_place: bool = False) -> Any:
    function = getattr(operator, f"__{'i' * in_place}{name}__")
    if _are_simple(a, b):
        return function(a, b)
    if type(a) is list and in_place and name == "add" and not users_method(b, "__radd__"):
        if not isinstance(b, np.ndarray):
            extend(a, b)
            return a
    joins = name == "add" and type(a) is type(b)
    repeats = name == "mul" and int in (type(a), type(b))
    if (
        (joins or repeats)
        and {type(a), type(b)} & {list, tuple}
        and not (in_place and type(a) is list)
    ):
        return created(function(a, b))
    attempts = [(a, f"__i{name}__", b)] * in_place
    result = _by_users_methods(attempts + _in_pythons_order(a, f"__{name}__", b, f"__r{name}__"))
    if result is NotImplemented:
        raise TypeError(
            f"unsupported operands for '{name}': {type(a).__name__} and {type(b).__name__}"
        )
    return native.run(function, a, b) if result is _MISSING else result


def _either(values: Iterable[Any]) -> Any:
    result: Any = False
    for holds in map(truth, values):
        if holds is True:
            return True
        result = holds if result is False else (result if holds is False else result | holds)
    return result


def _is_inert(value: Any) -> bool:
    """Whether comparing it has no effect, so that it does not matter if Python would have."""
    return all(map(_is_inert, value)) if type(value) in (tuple, list) else _is_simple(value)


def _same_item(a: Any, b: Any) -> Any:
    return a is b or compare("eq", a, b)


def compare(name: str, a: Any, b: Any) -> Any:
    function = getattr(operator, name)
    if _is_simple(a) and _is_simple(b):
        return function(a, b)
    if name in ("eq", "ne") and _is_inert(a) and _is_inert(b):
        unlike = (
            type(a) is not type(b)
            and not isinstance(a, np.generic)
            and not isinstance(b, np.generic)
        )
        if unlike or type(a) is type(b):
            differs = unlike or len(a) != len(b) or _either(map(negation, map(_same_item, a, b)))
            return differs if name == "ne" else negation(differs)
    if name == "ne" and not any(users_method(x, "__ne__") for x in (a, b)):
        if any(users_method(x, "__eq__") and inherits(x, "__ne__", [object]) for x in (a, b)):
            return negation(compare("eq", a, b))
    result = _by_users_methods(_in_pythons_order(a, f"__{name}__", b, f"__{_MIRRORED[name]}__"))
    if result is NotImplemented and name in ("eq", "ne"):
        return (a is b) == (name == "eq")
    if result is NotImplemented:
        raise TypeError(
            f"'{name}' is not supported between {type(a).__name__} and {type(b).__name__}"
        )
    return native.run(function, a, b) if result is _MISSING else result


def identical(a: Any, b: Any) -> Any:
    if a is b:
        return True
    if a is None or b is None:
        other = b if a is None else a
        return other.absent if isinstance(other, Mergeable) else False
    merged = ir.builder().interpreter.merged
    if type(a) is type(b) and (chosen := [merged[id(x)] for x in (a, b) if id(x) in merged]):
        need_constants(condition for _, condition in chosen)
    stand_ins = [x for x in (a, b) if is_stand_in(x)]
    if not stand_ins or not all(
        is_stand_in(x) or isinstance(x, numbers.Number | np.bool_) for x in (a, b)
    ):
        return False
    if all(scalars.is_integer(x) and scalars.is_exact(x) for x in (a, b)):
        if scalars.is_boolean(a) or scalars.is_boolean(b):
            return scalars.is_boolean(a) == scalars.is_boolean(b) and a == b
    return need_constants(stand_ins)


def contains(container: Any, item: Any) -> Any:
    if method := users_method(container, "__contains__"):
        return truth(call(method, container, item))
    if isinstance(container, range | RuntimeRange) and type(item) in (int, Scalar):
        start, stop, step = container.start, container.stop, container.step
        inside = (start <= item) & (item < stop) if step > 0 else (stop < item) & (item <= start)
        return truth(inside if abs(step) == 1 else inside & ((item - start) % step == 0))
    hashes = inherits(container, "__contains__", (dict, set, frozenset, _VIEWS[0]))
    if hashes and is_key(item):
        return item in container
    searches = inherits(container, "__contains__", (list, tuple, deque))
    if (searches or (hashes and isinstance(item, Scalar | tuple))) and _is_inert(item):
        if all(map(_is_inert, container)):
            return _either(_same_item(each, item) for each in container)
    return native.run(operator.contains, container, item)


def _is_index(key: Any) -> bool:
    parts = (key.start, key.stop, key.step) if type(key) is slice else (key,)
    return all(map(_is_index, key)) if type(key) is tuple else all(map(is_key, parts))


def get_item(owner: Any, key: Any) -> Any:
    if is_own(owner) and not isinstance(owner, tuple) and not is_stand_in(owner):
        return owner[key]
    if method := users_method(owner, "__getitem__"):
        return call(method, owner, key)
    plain = inherits(owner, "__getitem__", (*_COLLECTIONS, np.ndarray))
    if not (plain and _is_index(key)) or lookup(type(owner), "__missing__"):
        return native.run(operator.getitem, owner, key)
    result = placeholders.evaluated(owner[key])
    return created(result) if type(key) is slice and isinstance(owner, list) else result


def set_item(owner: Any, key: Any, value: Any) -> None:
    if method := users_method(owner, "__setitem__"):
        call(method, owner, key, value)
    elif lookup(type(owner), "__setitem__") is None and is_own(owner):
        raise ir.error(
            f"a {type(owner).__name__} cannot be assigned through an index",
            "tensors are written by ttl.copy, and blocks by store()",
            BadTypeError,
        )
    elif is_key(key) and (
        inherits(owner, "__setitem__") or (type(owner) is np.ndarray and is_atom(value))
    ):
        before_change(owner)
        owner[key] = value
    else:
        native.run(operator.setitem, owner, key, value)


def delete_item(owner: Any, key: Any) -> None:
    if method := users_method(owner, "__delitem__"):
        call(method, owner, key)
    elif is_key(key) and inherits(owner, "__delitem__"):
        before_change(owner)
        del owner[key]
    else:
        native.run(operator.delitem, owner, key)


def extend(target: Any, items: Any) -> None:
    added = list(iterate(items))
    before_change(target)
    target.extend(added)


def iterate(value: Any) -> Stream:
    """`iter(value)`."""
    if isinstance(value, Stream):
        return value
    if method := users_method(value, "__iter__"):
        iterator = call(method, value)
        if advance := users_method(iterator, "__next__"):
            return Stream(lambda: call(advance, iterator))
        return iterate(iterator)
    if inherits(value, "__iter__", (*_COLLECTIONS, np.ndarray)) or type(value) is enum.EnumMeta:
        return Stream(iter(value).__next__, streams.now())
    if isinstance(value, Iterator):
        return native.outside_stream(value)
    return iterate(native.run(iter, value))
