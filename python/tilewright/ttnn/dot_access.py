"""`ttnn.dot_access`: dictionaries whose keys are attributes too."""

from __future__ import annotations

from typing import Any

from tilewright._errors import MissingNameError


class _MissingKeyError(MissingNameError, KeyError):
    """Programs for ttnn catch a KeyError here, and `hasattr` and `copy` need an AttributeError."""

    __str__ = MissingNameError.__str__


class DotAccessDict(dict[Any, Any]):
    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        known = ", ".join(map(str, self)) or "none"
        raise _MissingKeyError.here(f"there is no entry '{name}'; the entries are: {known}")

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __delattr__(self, name: str) -> None:
        del self[name]

    @classmethod
    def _of(cls, entries: dict[Any, Any], kept: Any = ()) -> Any:
        """Converts the dictionaries inside too, unless they are of a type in `kept`."""

        def converted(value: Any) -> Any:
            if not isinstance(value, dict) or isinstance(value, (cls, *kept)):
                return value
            return cls({key: converted(each) for key, each in value.items()})

        return converted(entries)


def make_dot_access_dict(dictionary: dict[Any, Any], *, ignore_types: Any = None) -> DotAccessDict:
    kept = ignore_types if isinstance(ignore_types, tuple) else filter(None, [ignore_types])
    result: DotAccessDict = DotAccessDict._of(dictionary, tuple(kept))
    return result
