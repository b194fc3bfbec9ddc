"""Tilewright: write, check and tune AI-accelerator kernels without the accelerator."""

import ctypes

# A conda Python's own, older libstdc++ must not be the first one that the process loads.
ctypes.CDLL("libstdc++.so.6")

from tilewright._errors import Error  # noqa: E402
from tilewright._profile import last_run, timeline  # noqa: E402

__version__ = "0.1.0"
__all__ = ["Error", "__version__", "last_run", "timeline"]
