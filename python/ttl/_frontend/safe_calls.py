"""The functions of Python's library that are safe with stand-ins: those that only move values
about, and our own versions of those that compute with them."""

from __future__ import annotations

import builtins
import dataclasses
import functools
import inspect
import itertools
import math
import operator
import types
from collections import deque
from collections.abc import Callable
from typing import Any

from ttl._frontend import attributes, blocks, ir, native, protocols, provenance, scalars, streams
from ttl._frontend.blocks import Block
from ttl._frontend.functions import Function
from ttl._frontend.generators import Generator
from ttl._frontend.protocols import before_change, call, created, iterate, truth
from ttl._frontend.provenance import is_atom, lookup, users_method
from ttl._frontend.scalars import Scalar
from ttl._frontend.stand_ins import RuntimeRange, is_stand_in, need_constants
from ttl._frontend.streams import Stream

_NOTHING: Any = object()


def _range(*bounds: Any) -> Any:
    if not 1 <= len(bounds) <= 3 or not any(isinstance(bound, Scalar) for bound in bounds):
        return range(*bounds) if all(map(is_atom, bounds)) else native.run(range, *bounds)
    checked = [
        x.as_int() if isinstance(x, Scalar) else native.run(operator.index, x) for x in bounds
    ]
    start, stop, *step = [0, *checked] if len(checked) == 1 else checked
    return RuntimeRange(start, stop, step[0] if step else 1)


def _extreme(builtin: Any, of_scalars: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def extreme(*arguments: Any, **keywords: Any) -> Any:
        values = list(iterate(arguments[0])) if len(arguments) == 1 else arguments
        if not keywords and any(isinstance(value, Block) for value in values):
            return functools.reduce(lambda a, b: blocks.apply(builtin.__name__, [a, b]), values)
        if not keywords and values and all(map(scalars.is_ordinary, values)):
            return functools.reduce(of_scalars, values)
        return native.run(builtin, values, **keywords)

    return extreme


def _sorted(items: Any, /, **keywords: Any) -> Any:
    return created(native.run(sorted, list(iterate(items)), **keywords))


def _folding(builtin: Any, name: str, identity: int) -> Callable[..., Any]:
    def fold(items: Any, /, start: Any = identity) -> Any:
        values = list(iterate(items))
        if all(map(is_atom, [start, *values])):
            return builtin(values, start=start)
        return functools.reduce(functools.partial(protocols.binary, name), values, start)

    return fold


def _reduce(function: Any, items: Any, *initial: Any) -> Any:
    return functools.reduce(lambda a, b: call(function, a, b), iterate(items), *initial)


def _quantifier(decisive: bool) -> Callable[[Any], Any]:
    """`any` ends at a true item, and `all` at a false one."""

    def quantify(items: Any) -> Any:
        plain = type(items) in (list, tuple) and all(map(scalars.is_integer, items))
        ended: Any = False
        for item in iterate(items):
            ends = truth(item) if decisive else protocols.negation(item)
            if isinstance(ends, Scalar) and plain:
                ended = ends if ended is False else ended | ends
            elif ends:
                return decisive
        return ended if decisive else protocols.negation(ended)

    return quantify


def _int(*arguments: Any, **keywords: Any) -> Any:
    if len(arguments) == 1 and isinstance(arguments[0], Scalar) and not keywords:
        return arguments[0].as_int()
    return native.run(int, *arguments, **keywords)


def _divmod(a: Any, b: Any) -> Any:
    return divmod(a, b) if all(map(scalars.is_ordinary, (a, b))) else native.run(divmod, a, b)


def _example(value: Any) -> Any:
    """A constant of the type that Python would give the value."""
    if isinstance(value, Scalar) and value.exact:
        return False if scalars.is_boolean(value) else 0
    if isinstance(value, RuntimeRange):
        return range(0)
    if is_stand_in(value):
        need_constants([value])
    if isinstance(value, Generator):
        return (x for x in range(0))
    return _example if isinstance(value, Function) else value


def _isinstance(value: Any, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(_isinstance(value, kind) for kind in kinds)
    if users_method(kinds, "__instancecheck__"):
        return bool(native.run(isinstance, value, kinds))
    return isinstance(_example(value), kinds)


def _type(*arguments: Any) -> Any:
    return type(_example(*arguments)) if len(arguments) == 1 else native.run(type, *arguments)


def _getattr(owner: Any, name: str, default: Any = _NOTHING) -> Any:
    try:
        with ir.builder().catching(default is not _NOTHING):
            return attributes.get_attribute(owner, name)
    except AttributeError:
        if default is _NOTHING:
            raise
        return default


def _hasattr(owner: Any, name: str) -> bool:
    missing = object()
    return _getattr(owner, name, missing) is not missing


def _next(iterator: Any, default: Any = _NOTHING) -> Any:
    try:
        if method := users_method(iterator, "__next__"):
            return call(method, iterator)
        if not hasattr(type(iterator), "__next__"):
            raise TypeError(f"'{type(_example(iterator)).__name__}' object is not an iterator")
        return next(iterate(iterator))
    except StopIteration:
        if default is _NOTHING:
            raise
        return default


def _iter(value: Any, *sentinel: Any) -> Any:
    if sentinel:
        return native.run(iter, value, *sentinel)
    method = users_method(value, "__iter__")
    return call(method, value) if method else iterate(value)


def _reversed(value: Any) -> Any:
    if method := users_method(value, "__reversed__"):
        return call(method, value)
    if type(value) is RuntimeRange:
        return reversed(value)
    if type(value) in (list, tuple, range, deque):
        return Stream(reversed(value).__next__, streams.now())
    return native.run(reversed, value)


def _lazy(builtin: Any, iterables: slice) -> Callable[..., Stream]:
    """The safe form of `zip` and the like. `iterables` selects the arguments whose items are only
    passed on; the others must be constants."""

    def make(*arguments: Any, **keywords: Any) -> Stream:
        given = list(arguments)
        given[iterables] = sources = [*map(iterate, given[iterables])]
        native.require_harmless([given, keywords])
        since = min([streams.now(), *(source.since for source in sources)])
        return Stream(builtin(*given, **keywords).__next__, since)

    return make


def _map(function: Any, *iterables: Any) -> Stream:
    return Stream(map(functools.partial(call, function), *map(iterate, iterables)).__next__)


def _filter(function: Any, items: Any) -> Stream:
    def keeps(item: Any) -> Any:
        return truth(item if function is None else call(function, item))

    return Stream(filter(keeps, iterate(items)).__next__)


def _collecting(kind: Any) -> Callable[..., Any]:
    return lambda items=(), /: created(kind(iterate(items)))


def _dict(*sources: Any, **keywords: Any) -> Any:
    if sources and type(sources[0]) is not dict:
        return native.run(dict, *sources, **keywords)
    return created(dict(*sources, **keywords))


def _holding(kind: Any) -> Callable[..., Any]:
    return lambda *arguments, **keywords: created(kind(*arguments, **keywords))


def _refuse(name: str) -> Callable[..., Any]:
    def refuse(*arguments: Any) -> Any:
        if len(arguments) < (2 if name in ("eval", "exec") else 1):
            raise ir.error(f"{name}() cannot see the variables of a kernel")
        return native.run(getattr(builtins, name), *arguments)

    return refuse


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    range: _range,
    min: _extreme(min, scalars.minimum),
    max: _extreme(max, scalars.maximum),
    sorted: _sorted,
    sum: _folding(sum, "add", 0),
    math.prod: _folding(math.prod, "mul", 1),
    functools.reduce: _reduce,
    any: _quantifier(True),
    all: _quantifier(False),
    int: _int,
    bool: truth,
    len: protocols.length,
    divmod: _divmod,
    isinstance: _isinstance,
    type: _type,
    callable: callable,
    getattr: _getattr,
    hasattr: _hasattr,
    setattr: attributes.set_attribute,
    delattr: attributes.delete_attribute,
    object.__setattr__: functools.partial(attributes.set_attribute, hooked=False),
    iter: _iter,
    next: _next,
    reversed: _reversed,
    zip: _lazy(zip, slice(None)),
    enumerate: _lazy(enumerate, slice(1)),
    itertools.chain: _lazy(itertools.chain, slice(None)),
    itertools.product: _lazy(itertools.product, slice(None)),
    itertools.islice: _lazy(itertools.islice, slice(1)),
    map: _map,
    filter: _filter,
    list: _collecting(list),
    tuple: _collecting(tuple),
    dict: _dict,
    slice: slice,
    super: super,
    functools.partial: _holding(functools.partial),
    types.SimpleNamespace: _holding(types.SimpleNamespace),
    abs: functools.partial(protocols.unary, "abs"),
    operator.getitem: protocols.get_item,
    **{
        getattr(builtins, name): _refuse(name) for name in ("locals", "vars", "dir", "eval", "exec")
    },
    **{
        getattr(operator, f"__{name}__"): functools.partial(protocols.binary, name)
        for name in protocols.BINARY.values()
    },
    **{
        getattr(operator, name): functools.partial(protocols.compare, name)
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
}
_BY_ID = {id(function): own for function, own in _FUNCTIONS.items()}

#: Methods that look at no item: how many arguments are keys, and whether they change the container.
_METHODS: dict[tuple[type, str], tuple[int, bool]] = {
    **{(kind, "append"): (0, True) for kind in (list, deque)},
    **{(kind, name): (1, True) for kind in (list, deque) for name in ("insert", "pop")},
    **{(kind, name): (0, True) for kind in (list, deque) for name in ("reverse", "clear")},
    **{(deque, name): (0, True) for name in ("appendleft", "popleft")},
    **{(dict, name): (1, True) for name in ("setdefault", "pop")},
    **{(dict, name): (1, False) for name in ("get", "items", "keys", "values")},
}


def _method(method: Any, arguments: tuple[Any, ...]) -> Callable[..., Any] | None:
    owner, name = method.__self__, method.__name__
    if name == "extend" and type(owner) in (list, deque):
        return functools.partial(protocols.extend, owner)
    if name == "copy" and type(owner) in (list, dict, deque):
        return _holding(method)
    keys, changes = _METHODS.get((type(owner), name), (None, False))
    if keys is None or not all(map(protocols.is_key, arguments[:keys])):
        return None
    if changes:
        before_change(owner)
    return method  # type: ignore[no-any-return]


def _initialise_fields(instance: Any, initialiser: Any, *arguments: Any, **keywords: Any) -> None:
    """What a dataclass's own `__init__` does."""
    given = inspect.signature(initialiser).bind(instance, *arguments, **keywords).arguments
    for field in dataclasses.fields(instance):
        value = given.get(field.name, field.default)
        if value is dataclasses.MISSING and field.default_factory is not dataclasses.MISSING:
            value = call(field.default_factory)
        if value is not dataclasses.MISSING:
            frozen = instance.__dataclass_params__.frozen
            attributes.set_attribute(instance, field.name, value, hooked=not frozen)
    if hook := lookup(type(instance), "__post_init__"):
        call(hook, instance)


def _is_plain_dataclass(kind: type, initialiser: Any) -> bool:
    if not (dataclasses.is_dataclass(kind) and inspect.isfunction(initialiser)):
        return False
    names = {field.name for field in dataclasses.fields(kind) if field.init}
    parameters = list(inspect.signature(initialiser).parameters)[1:]
    return provenance.is_generated(initialiser) and set(parameters) == names


def _constructor(kind: type) -> Callable[..., Any] | None:
    allocator, initialiser = kind.__new__, lookup(kind, "__init__")
    if lookup(type(kind), "__call__") is not vars(type)["__call__"]:
        return None
    if inspect.isfunction(allocator) and provenance.is_generated(allocator):  # A named tuple.
        return kind if initialiser is object.__init__ else None
    if allocator is not vars(object)["__new__"] or not provenance.is_users_class(kind):
        return None

    def construct(*arguments: Any, **keywords: Any) -> Any:
        if initialiser is object.__init__:
            return created(kind(*arguments, **keywords))
        instance = created(object.__new__(kind))
        if _is_plain_dataclass(kind, initialiser):
            _initialise_fields(instance, initialiser, *arguments, **keywords)
        else:
            ir.builder().interpreter.call(initialiser, instance, *arguments, **keywords)
        return instance

    return construct


def safe_form_of(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any] | None:
    """The version of `function` that accepts stand-ins in this call, or None if it has none."""
    if id(function) in _BY_ID:
        return _BY_ID[id(function)]
    if type(function) is types.BuiltinMethodType:
        return _method(function, arguments)
    if type(function) is types.MethodWrapperType and function.__objclass__ is object:
        if function.__name__ == "__setattr__":
            return functools.partial(_FUNCTIONS[object.__setattr__], function.__self__)
        return function if function.__name__ == "__init__" else None
    return _constructor(function) if isinstance(function, type) else None
