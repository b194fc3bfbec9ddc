"""Makes `from ttl import ttl` give the package itself."""

import sys

sys.modules[__name__] = sys.modules["ttl"]
