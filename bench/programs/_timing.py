"""How every benchmark times itself."""

import json
import time
from collections.abc import Callable


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(name: str, call: Callable[[], object], reference: Callable[[], object]) -> str:
    """A line of JSON with the first call's time, the best warm one, and the best of PyTorch."""
    first_s = _seconds(call)
    warm = [_seconds(call)]
    while len(warm) < 3 and first_s + sum(warm) < 5.0:
        warm.append(_seconds(call))
    torch_s = min(_seconds(reference) for _ in range(5))
    return json.dumps({"name": name, "first_s": first_s, "warm_s": min(warm), "torch_s": torch_s})
