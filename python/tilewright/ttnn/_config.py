"""`ttnn.CONFIG`. TTNN_CONFIG_OVERRIDES gives its first values, as a JSON object."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, MissingNameError


class Config:
    enable_comparison_mode = False
    comparison_mode_should_raise_exception = False
    comparison_mode_pcc = 0.9999
    comparison_mode_max_error = 0.05  # As a share of the golden result's largest magnitude.

    # These have no effect.
    enable_fast_runtime_mode = True
    enable_logging = False
    enable_graph_report = False
    enable_detailed_buffer_report = False
    enable_detailed_tensor_report = False
    enable_model_cache = False
    throw_exception_on_fallback = False
    report_name = ""

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or name not in vars(Config):
            raise MissingNameError.here(f"Tilewright's ttnn.CONFIG does not have '{name}'")
        kind = type(getattr(Config, name))
        if not isinstance(value, int | float if kind is float else kind):
            raise BadTypeError.here(f"ttnn.CONFIG.{name} must be a {kind.__name__}, not {value!r}")
        super().__setattr__(name, value)


def _from_environment() -> Config:
    text = os.environ.get("TTNN_CONFIG_OVERRIDES") or "{}"
    try:
        settings = json.loads(text).items()
    except (ValueError, AttributeError, RecursionError):
        raise BadValueError.at(
            None, f"TTNN_CONFIG_OVERRIDES must be a JSON object, not {text[:200]!r}"
        ) from None
    config = Config()
    for name, value in settings:
        setattr(config, name, value)
    return config


CONFIG = _from_environment()


@contextlib.contextmanager
def manage_config(name: str, value: Any) -> Iterator[None]:
    before = getattr(CONFIG, name, None)
    setattr(CONFIG, name, value)
    try:
        yield
    finally:
        setattr(CONFIG, name, before)
