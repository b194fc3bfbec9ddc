"""Writes python/tilewright/ttnn/signatures.txt again, from an installation of Tenstorrent's ttnn.

    python tools/card_signatures.py PYTHON

PYTHON is an interpreter that has that ttnn. It runs this file too, to read the signatures.
"""

import inspect
import operator
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[1] / "python/tilewright/ttnn/signatures.txt"
MARK = "signature: "  # ttnn logs to the same stream.


def _parameters(signature: str) -> Iterator[str]:
    text = signature[signature.index("(") + 1 : signature.rindex(")")]
    while (flat := re.sub(r"\[[^][]*\]|\([^()]*\)", "", text)) != text:
        text = flat
    for parameter in text.replace("\\*", "*").split(", "):
        declared, has_default, _ = parameter.partition("=")
        name, _, kind = (part.strip() for part in declared.partition(":"))
        is_tensor = kind.removesuffix(" | None").endswith(".Tensor") and " | " not in kind[:-7]
        if name not in ("self", "/", ""):
            yield name + "!" * is_tensor + has_default


def _forms(operation: Any) -> list[list[str]]:
    """None is known of a function that passes on whatever it is given."""
    function = getattr(operation, "function", operation)
    native = getattr(function, "__nb_signature__", None) or getattr(
        function.__call__, "__nb_signature__", None
    )
    texts = [each[0] for each in native] if native else [str(inspect.signature(function))]
    forms = [list(_parameters(text.partition(" -> ")[0])) for text in texts]
    is_open = any(word.startswith("*") and word != "*" for form in forms for word in form)
    return [] if is_open else forms


def describe(names: list[str]) -> None:
    import ttnn  # type: ignore[import-not-found]

    for name in names:
        try:
            forms = _forms(operator.attrgetter(name)(ttnn))
        except AttributeError:
            forms = [["-"]]
        for line in dict.fromkeys(" ".join([name, *form]) for form in forms):
            print(MARK + line)


def main(python: str) -> None:
    from tilewright.ttnn._operation import operations

    names = sorted(name.removeprefix("ttnn.") for name in operations)
    said = subprocess.check_output([python, __file__, "--describe", *names], text=True)
    lines = [line.removeprefix(MARK) for line in said.splitlines() if line.startswith(MARK)]
    TABLE.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--describe"]:
        describe(sys.argv[2:])
    else:
        main(*sys.argv[1:])
