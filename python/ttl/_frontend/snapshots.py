"""The state of one Python object, to see whether it has changed and to put it back."""

from __future__ import annotations

import array
import contextlib
import operator
import pickle
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CellType, MemberDescriptorType
from typing import Any

import numpy as np

from ttl._frontend import provenance
from ttl._frontend.scope import UNBOUND, contents_of


def owner_of_state(value: Any) -> Any:
    """The array or tensor that a view is of; any other value itself."""
    while isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        value = value.base
    return value._base if is_torch(value, "Tensor") and value._base is not None else value


def is_torch(value: object, name: str) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, getattr(torch, name))


def _is_numpy_random(value: object, name: str) -> bool:
    module = sys.modules.get("numpy.random")
    return module is not None and isinstance(value, getattr(module, name))


def shared_generators() -> list[Any]:
    """The global random number generators of `random`, NumPy and PyTorch."""
    found = [random.random.__self__]  # type: ignore[attr-defined]
    if module := sys.modules.get("numpy.random"):
        found.append(module.random.__self__)
    if torch := sys.modules.get("torch"):
        found.append(torch.default_generator)
    return found


@dataclass
class Snapshot:
    members: list[Any] = field(default_factory=list)  # They are compared by identity.
    data: list[Any] = field(default_factory=list)  # And these by value.
    steps: list[Callable[[], object]] = field(default_factory=list)

    def same_as(self, other: Snapshot) -> bool:
        return (
            len(self.members) == len(other.members)
            and all(map(operator.is_, self.members, other.members))
            and self.data == other.data
        )

    def restore(self) -> None:
        for step in self.steps:
            step()

    def _keep(self, saved: Any, data: Any, restore: Callable[[Any], object]) -> None:
        self.data.append(data)
        self.steps.append(lambda: restore(saved))

    def _keep_container(self, target: Any, kind: Any) -> None:
        """Saves the items through the methods of `kind`, bypassing a subclass's overrides."""
        items = list(kind.items(target) if hasattr(kind, "items") else kind.__iter__(target))
        self.members += [x for pair in items for x in pair] if hasattr(kind, "items") else items
        refill = kind.extend if hasattr(kind, "extend") else kind.update
        self.steps += [lambda: kind.clear(target), lambda: refill(target, items)]

    def _keep_contents(self, target: Any) -> None:
        if kind := next((x for x in _CONTAINERS if isinstance(target, x)), None):
            self._keep_container(target, kind)
        elif isinstance(target, bytearray | array.array):
            self._keep(target[:], bytes(target), lambda x: target.__setitem__(slice(None), x))
        elif isinstance(target, np.ndarray):
            self.members += list(target.flat) if target.dtype == object else []
            if target.flags.writeable:
                self._keep(target.copy(), target.tobytes(), lambda x: np.copyto(target, x))
        elif is_torch(target, "Tensor"):
            self._keep(target.detach().clone(), target._version, target.detach().copy_)
        elif isinstance(target, CellType):
            self.members.append(contents := contents_of(target))
            if contents is not UNBOUND:
                self.steps.append(lambda: setattr(target, "cell_contents", contents))
        elif isinstance(target, random.Random) and not isinstance(target, random.SystemRandom):
            self._keep(target.getstate(), target.getstate(), target.setstate)
        elif _is_numpy_random(target, "RandomState"):
            state = target.get_state()
            self._keep(state, (state[1].tobytes(), state[2:]), target.set_state)
        elif _is_numpy_random(target, "Generator"):
            bits = target.bit_generator
            self._keep(bits.state, pickle.dumps(bits.state), lambda x: setattr(bits, "state", x))
        elif is_torch(target, "Generator"):
            self._keep(target.get_state(), target.get_state().numpy().tobytes(), target.set_state)

    def _keep_attributes(self, target: Any) -> None:
        if isinstance(target, type):
            saved = dict(vars(target))
            self.members += saved.values()
            self.steps.append(lambda: _restore_class(target, saved))
            return
        if type(target).__dictoffset__:
            self._keep_container(object.__getattribute__(target, "__dict__"), dict)
        for base in filter(provenance.is_users_class, type(target).__mro__):
            for slot in vars(base).values():
                if isinstance(slot, MemberDescriptorType):
                    self._keep_slot(target, slot)

    def _keep_slot(self, target: Any, slot: MemberDescriptorType) -> None:
        with contextlib.suppress(AttributeError):  # It is empty.
            self.members.append(value := slot.__get__(target))
            self.steps.append(lambda: slot.__set__(target, value))


_CONTAINERS = (list, OrderedDict, dict, set, deque)


def _restore_class(kind: type, saved: dict[str, Any]) -> None:
    for name in vars(kind).keys() - saved.keys():
        type.__delattr__(kind, name)
    for name, value in saved.items():
        if vars(kind).get(name, UNBOUND) is not value:
            type.__setattr__(kind, name, value)


def snapshot_of(target: Any) -> Snapshot:
    snapshot = Snapshot()
    snapshot._keep_contents(target)
    snapshot._keep_attributes(target)
    return snapshot
