"""Reading, setting and deleting attributes, with the user's properties and hooks interpreted."""

from __future__ import annotations

import builtins
import collections
import enum
import functools
import types
from typing import Any

from ttl._frontend import native, placeholders
from ttl._frontend.protocols import before_change, call
from ttl._frontend.provenance import is_atom, is_own, is_users, lookup, users_method
from ttl._frontend.stand_ins import RuntimeRange, is_stand_in, need_constants

#: Descriptors that only fetch a value or bind a method, and run no other code.
_PLAIN_DESCRIPTORS = (
    types.FunctionType,
    types.MethodDescriptorType,
    types.ClassMethodDescriptorType,
    types.WrapperDescriptorType,
    types.MemberDescriptorType,
    types.GetSetDescriptorType,
    classmethod,
    staticmethod,
    type(vars(collections.namedtuple("Example", "field"))["field"]),
)
#: Before Python 3.11 an enum's properties are of the base class of `enum.property`.
_PROPERTIES = (property, getattr(enum, "property", types.DynamicClassAttribute))


def _own_attributes(owner: Any) -> dict[str, Any]:
    has_any = type(owner).__dictoffset__ and not isinstance(owner, type)
    return object.__getattribute__(owner, "__dict__") if has_any else {}


def _through_class(owner: Any, name: str) -> Any:
    instance, member = owner, lookup(type(owner), name)
    if type(owner) is super:
        instance, bases = owner.__self__, owner.__self_class__.__mro__  # type: ignore[attr-defined]
        later = bases[bases.index(owner.__thisclass__) + 1 :]  # type: ignore[attr-defined]
        member = next((vars(base)[name] for base in later if name in vars(base)), None)
    elif isinstance(owner, type) and users_method(lookup(owner, name), "__get__"):
        return call(users_method(lookup(owner, name), "__get__"), lookup(owner, name), None, owner)
    getter = lookup(type(member), "__get__")
    shadowed = name in _own_attributes(owner) and not hasattr(type(member), "__set__")
    if getter is None or shadowed or isinstance(member, _PLAIN_DESCRIPTORS):
        missing = member is None and name not in _own_attributes(owner)
        if missing and users_method(owner, "__getattr__") and not isinstance(owner, type):
            raise AttributeError(name)
        return getattr(owner, name)
    if is_users(getter):
        return call(getter, member, instance, type(instance))
    if type(member) in _PROPERTIES and is_users(member.fget):
        return call(member.fget, instance)
    if type(member) is functools.cached_property:
        value = call(member.func, instance)
        before_change(instance)
        vars(instance)[name] = value
        return value
    return getattr(owner, name) if is_atom(owner) else native.run(getattr, owner, name)


def get_attribute(owner: Any, name: str) -> Any:
    if is_stand_in(owner) and not (type(owner) is RuntimeRange and name in vars(owner)):
        need_constants([owner])
    if isinstance(owner, types.ModuleType) or is_own(owner):
        return placeholders.evaluated(getattr(owner, name))
    try:
        if hook := users_method(owner, "__getattribute__"):
            return call(hook, owner, name)
        return placeholders.evaluated(_through_class(owner, name))
    except AttributeError:
        if not (hook := users_method(owner, "__getattr__")):
            raise
    return call(hook, owner, name)


def _change(owner: Any, name: str, verb: str, *value: Any, hooked: bool = True) -> None:
    """Sets or deletes an attribute: `verb` is "set" or "del"."""
    if is_stand_in(owner):
        need_constants([owner])
    if hooked and (hook := users_method(owner, f"__{verb}attr__")):
        call(hook, owner, name, *value)
        return
    member = lookup(type(owner), name)
    special = "__set__" if value else "__delete__"
    function = getattr(builtins, f"{verb}attr") if hooked else getattr(object, f"__{verb}attr__")
    if method := users_method(member, special):
        call(method, member, owner, *value)
    elif type(member) is property and is_users(getattr(member, f"f{verb}")):
        call(getattr(member, f"f{verb}"), owner, *value)
    elif hasattr(type(member), special) and type(member) is not types.MemberDescriptorType:
        native.run(function, owner, name, *value)
    else:
        before_change(owner)
        function(owner, name, *value)


def set_attribute(owner: Any, name: str, value: Any, hooked: bool = True) -> None:
    """With `hooked=False` it skips the user's `__setattr__`, as `object.__setattr__` does."""
    _change(owner, name, "set", value, hooked=hooked)


def delete_attribute(owner: Any, name: str) -> None:
    _change(owner, name, "del")
