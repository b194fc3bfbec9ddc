"""Loads the system's C++ runtime. It is installed as `tilewright._preload`, and imported first.

A conda Python has an older runtime of its own, which must not be the first that the process loads.
"""

import ctypes

ctypes.CDLL("libstdc++.so.6")
