"""The operators and methods of a tensor that call an operation or a conversion.

Those need `Tensor` themselves, so the methods are added to it afterwards, as ttnn does.
"""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any

from tilewright._errors import BadIndexError, BadTypeError, BadValueError
from tilewright.ttnn._checks import warn_of_form
from tilewright.ttnn._convert import only_element
from tilewright.ttnn._operation import call
from tilewright.ttnn._tensor import Tensor


def _call(name: str, *arguments: Any) -> Tensor:
    return call(f"ttnn.{name}", *arguments)


def _forward(name: str) -> Callable[[Any, Any], Tensor]:
    return lambda self, other: _call(name, self, other)


def _reflected(name: str) -> Callable[[Any, Any], Tensor]:
    return lambda self, other: _call(name, other, self)


def _ours(symbol: str, name: str, is_reflected: bool = False) -> Callable[..., Tensor]:
    """An operator that ttnn's tensors do not have."""

    def apply(*operands: Any) -> Tensor:
        result = _call(name, *(reversed(operands) if is_reflected else operands))
        warn_of_form("ttnn.Tensor", f"it has no '{symbol}'", f"call ttnn.{name}")
        return result

    return apply


def _comparison(name: str) -> Callable[[Any, Any], Any]:
    def compare(self: Tensor, other: Any) -> Any:
        if not isinstance(other, Tensor | numbers.Real):
            return NotImplemented
        return _call(name, self, other)

    return compare


def _listed(given: tuple[Any, ...]) -> Any:
    return given[0] if len(given) == 1 and not isinstance(given[0], int) else given


class _Methods(Tensor):
    __array_ufunc__ = None  # A NumPy number on the left leaves the operator to us.
    __iter__ = None

    __add__ = __radd__ = _forward("add")
    __mul__ = __rmul__ = _forward("multiply")
    __sub__, __rsub__ = _forward("subtract"), _forward("rsub")
    __truediv__, __rtruediv__ = _forward("divide"), _reflected("divide")
    __pow__, __rpow__ = _ours("**", "pow"), _ours("**", "pow", True)
    __mod__, __rmod__ = _ours("%", "remainder"), _ours("%", "remainder", True)
    __neg__, __abs__ = _ours("-", "neg"), _ours("abs", "abs")
    __matmul__ = _forward("matmul")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))
    __eq__, __ne__ = map(_comparison, ("eq", "ne"))
    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        """As in PyTorch. In ttnn any tensor is true, so `if ttnn.eq(a, b):` always passes."""
        if any(extent != 1 for extent in self.shape):
            raise BadValueError.here(
                f"the truth of a tensor of {self.shape} is ambiguous",
                "reduce it, as with ttnn.min or ttnn.max, or write 'is not None'",
            )
        return bool(self.item())

    def item(self) -> Any:
        if any(extent != 1 for extent in self.shape):
            raise BadValueError.here(
                f"a tensor of {self.shape} is not one number", "reduce it, as with ttnn.min"
            )
        return only_element(self)

    def reshape(self, *shape: Any) -> Tensor:
        return _call("reshape", self, _listed(shape))

    def permute(self, *dims: Any) -> Tensor:
        return _call("permute", self, _listed(dims))

    def __getitem__(self, key: Any) -> Tensor:
        """Integers, slices, `...` and None, as in NumPy. The result is a copy."""
        items = list(key) if isinstance(key, tuple) else [key]
        spare = len(self.shape) - sum(item is not None and item is not ... for item in items)
        dots = [index for index, item in enumerate(items) if item is ...] or [len(items)]
        if spare < 0 or len(dots) > 1:
            raise BadIndexError.here(f"there are too many indices for a tensor of {self.shape}")
        items[dots[0] : dots[0] + 1] = [slice(None)] * spare
        ranges: list[range] = []
        shape: list[int] = []
        for item in items:
            if item is None:
                warn_of_form("ttnn.Tensor", "an index cannot be None", "call ttnn.unsqueeze")
                shape.append(1)
                continue
            axis = range(self.shape[len(ranges)])
            try:
                picked = axis[item if isinstance(item, slice) else operator.index(item)]
            except IndexError:
                raise BadIndexError.here(
                    f"the index {item} is outside dimension {len(ranges)} of {self.shape}"
                ) from None
            except (TypeError, ValueError):
                raise BadTypeError.here(
                    f"a tensor's index must be an int, or a slice of ints, not {item!r}"
                ) from None
            ranges.append(picked if isinstance(picked, range) else range(picked, picked + 1))
            shape += [len(picked)] if isinstance(picked, range) else []
        bounds = ([getattr(each, name) for each in ranges] for name in ("start", "stop", "step"))
        return _call("reshape", _call("slice", self, *bounds), shape)


def install_operators() -> None:
    for name, member in vars(_Methods).items():
        if callable(member) or name in ("__array_ufunc__", "__iter__"):
            setattr(Tensor, name, member)
