"""Installs the library in `ttnn`, each operation with its golden function."""

from __future__ import annotations

import copy
import functools
from typing import Any

from tilewright.ttnn._comparison import attach_golden_function
from tilewright.ttnn._members import install_members
from tilewright.ttnn._namespaces import redefine
from tilewright.ttnn._operation import install_native, operations
from tilewright.ttnn._operators import install_operators
from tilewright.ttnn._signatures import is_ours_alone
from tilewright.ttnn._windows import install_windows


def _golden(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    from tilewright.ttnn import _goldens

    return _goldens.golden(name, arguments, keywords)


def install_library(namespace: dict[str, Any]) -> None:
    install_members()
    install_operators()
    for operation in install_native():
        attach_golden_function(operation, functools.partial(_golden, operation.__name__))
    install_windows(namespace)
    for name, operation in operations.items():
        if is_ours_alone(name) and name != operation.python_fully_qualified_name:
            alias = copy.copy(operation)  # So that a call by this name can warn.
            alias._names = (name,)
            redefine(name, alias)
