"""Replays published timings of real chips as kernels on the simulator.

See docs/reference/timing.md.
"""
