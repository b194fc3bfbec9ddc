"""Whose code a value is: the language's, a known library's, or the user's."""

from __future__ import annotations

import contextlib
import enum
import os
import sys
import sysconfig
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tilewright import _errors
from tilewright._errors import is_own_file

_OWN = {"ttl", "tilewright"}
_LIBRARIES = {"numpy", "torch", "ml_dtypes"}
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))

#: Their functions change nothing but what they are given, or a generator of random numbers.
_STATELESS_MODULES = {
    *("abc", "bisect", "builtins", "cmath", "collections", "collections_abc", "contextlib", "copy"),
    *("dataclasses", "enum", "fractions", "functools", "genericpath", "heapq", "itertools", "math"),
    *("numbers", "operator", "posixpath", "re", "statistics", "string", "struct", "textwrap"),
    *("types", "typing", *_LIBRARIES),
}
#: The exceptions among them, by the start of the name.
_STATEFUL_NAMES = (
    *("open", "input", "print", "eval", "exec", "breakpoint", "__import__"),
    *("save", "tofile", "dump", "memmap", "set_", "seterr", "chdir", "redirect_"),
    *("attrgetter", "methodcaller", "_lru_cache_wrapper", "singledispatch"),
)
_READS_PATHS = {"resolve", "absolute", "exists", "is_file", "is_dir", "read_text", "read_bytes"}

_ATOMS = frozenset(
    {type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes, range}
)


def package_of(thing: object) -> str:
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def is_generated(function: FunctionType) -> bool:
    """A method that `dataclass` or `namedtuple` has written."""
    return _errors.is_generated(function.__code__, function.__globals__)


def is_users(function: object) -> bool:
    """Whether it is a function that the front end should read, rather than Python run it."""
    if type(function) is not FunctionType:
        return False
    path = function.__code__.co_filename
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    if is_own_file(path) or package in _LIBRARIES or is_generated(function):
        return False
    in_python = path.startswith((*_LIBRARY_FOLDERS, "<frozen ")) and "-packages" not in path
    return not in_python


def is_users_module(module: ModuleType) -> bool:
    package = module.__name__.partition(".")[0]
    return package not in _OWN | _LIBRARIES | {"ttnn"} | sys.stdlib_module_names


def is_users_class(kind: type) -> bool:
    package = package_of(kind)
    is_heap_type = kind.__flags__ & 1 << 9
    return bool(is_heap_type) and package not in _OWN | _LIBRARIES | sys.stdlib_module_names


def is_own(value: object) -> bool:
    """A function, a class or an object of the language, which knows about stand-ins."""
    if type(value) is FunctionType:
        wrapped = getattr(value, "__wrapped__", None)
        if value.__code__ is CONTEXT_MANAGER_CODE:
            return is_own(wrapped)
        return is_own_file(value.__code__.co_filename)
    return package_of(value if isinstance(value, type) else type(value)) in _OWN


CONTEXT_MANAGER_CODE = contextlib.contextmanager(lambda: iter(())).__code__


def is_stateless(thing: Any) -> bool:
    """Whether a library's function or class changes nothing but its arguments."""
    if type(thing) is FunctionType and is_generated(thing):
        return True
    name = getattr(thing, "__name__", "")
    module = getattr(getattr(thing, "__objclass__", thing), "__module__", None)
    if module is None and isinstance(thing, BuiltinFunctionType):  # A method.
        owner = thing.__self__
        module = (owner if isinstance(owner, type) else type(owner)).__module__
    module = str(module)
    package = module.partition(".")[0].lstrip("_")
    if package == "pathlib":
        return isinstance(thing, type) or name in _READS_PATHS or hasattr(PurePath, name)
    if thing is os.getenv or thing is os.fspath:
        return True
    stateful = ".random" in module or name.startswith(_STATEFUL_NAMES)
    return package in _STATELESS_MODULES and not stateful


def lookup(kind: type, name: str) -> Any:
    """A special method, or whatever else the class has under that name; otherwise None."""
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def users_method(value: object, name: str) -> Any:
    """The method of that name if the user has written it; otherwise None."""
    method = None if type(value) in _ATOMS else lookup(type(value), name)
    return method if is_users(method) else None


def has_hooks(kind: type, constructed: bool = False) -> bool:
    """Whether a library could run the user's code by handling an instance, or by making one."""
    makers = () if constructed else ("__init__", "__new__", "__post_init__", "_missing_")
    return any(
        name.startswith("_") and name.endswith("_") and name not in makers and is_users(unwrapped)
        for base in kind.__mro__
        if is_users_class(base)
        for name, member in vars(base).items()
        for unwrapped in [getattr(member, "__func__", member)]
    )


def is_atom(value: object) -> bool:
    """Whether it never changes, holds nothing that could, and runs no code of the user's."""
    if type(value) in _ATOMS:
        return True
    if isinstance(value, enum.Enum):
        return not has_hooks(type(value))
    known = isinstance(value, np.number | np.bool_ | np.dtype | PurePath)
    return known and not is_users_class(type(value))
