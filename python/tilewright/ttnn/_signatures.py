"""The forms in which Tenstorrent's ttnn takes each operation, to warn of a call that it refuses.

signatures.txt has a line for each overload: the operation's name, and then its parameters. A `*`
ends the positional ones, `=` marks one with a default, and `!` one that takes only a tensor. A name
with a `-` alone is not in ttnn. tools/card_signatures.py writes the file.
"""

from __future__ import annotations

import functools
import numbers
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tilewright.ttnn._checks import warn_of_form
from tilewright.ttnn._leaves import leaves
from tilewright.ttnn._tensor import Tensor

# They choose where on the chip the same result is computed, or an older kernel for it.
INERT_KEYWORDS = frozenset({"sub_core_grids", "sub_device_id", "use_legacy"})
_TAKE_HOST_TENSORS = frozenset(
    """reshape view squeeze unsqueeze unsqueeze_to_4D to_layout typecast pad full_like ones_like
    conv1d conv2d prepare_conv_weights prepare_conv_bias""".split()  # noqa: SIM905
)
_QUEUE = {"queue_id", "cq_id"}


class Form(NamedTuple):
    names: list[str]
    positional: int
    required: set[str]
    tensors: set[str]

    def objection(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> str | None:
        if unknown := sorted(keywords.keys() - {*self.names} - _QUEUE):
            return f"it has no argument '{unknown[0]}'"
        if len(arguments) > self.positional:
            return f"it takes {self.positional} of its arguments by position, not {len(arguments)}"
        given = dict(zip(self.names, arguments, strict=False)) | keywords
        if missing := sorted(self.required - given.keys()):
            return f"it needs '{missing[0]}'"
        for name in self.tensors:
            if isinstance(given.get(name), numbers.Number):
                return f"'{name}' must be a tensor"
        return None


def _form_of(words: list[str]) -> Form:
    marked = {word.rstrip("=!"): word for word in words if word != "*"}
    return Form(
        list(marked),
        [*words, "*"].index("*"),
        {name for name, word in marked.items() if "=" not in word},
        {name for name, word in marked.items() if "!" in word},
    )


@functools.cache
def _table() -> dict[str, list[list[str]]]:
    table = defaultdict(list)
    for line in Path(__file__).with_name("signatures.txt").read_text().splitlines():
        name, *words = line.split()
        table[f"ttnn.{name}"].append(words)
    return dict(table)


def is_ours_alone(name: str) -> bool:
    return _table().get(name) == [["-"]]


@functools.cache
def _forms(names: tuple[str, ...]) -> list[Form]:
    lines = [words for name in names for words in _table().get(name, []) if words != ["-"]]
    return [*map(_form_of, lines)]


def check_form(names: tuple[str, ...], arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
    """`names` are those of one operation. Of a user's own, nothing is known."""
    if is_ours_alone(names[0]):
        warn_of_form(names[0], "it has no operation of this name")
    objections = [form.objection(arguments, keywords) for form in _forms(names)]
    if objections and all(objections):
        warn_of_form(names[0], max(filter(None, objections), key=objections.count))
    elif objections and names[0].removeprefix("ttnn.") not in _TAKE_HOST_TENSORS:
        given = (value for _, value in leaves("", [*arguments, *keywords.values()]))
        if any(isinstance(value, Tensor) and value._device is None for value in given):
            warn_of_form(names[0], "its tensors must be on a device", "use ttnn.to_device")
