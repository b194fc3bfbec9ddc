"""Launches the SFPU's sorting networks on values with many ties: `topk_operations.py NAME...`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import ttnn
from harness import upload
from selections import after_calls, scores, topk_of


def networks(mode="false", before=""):
    """Every phase, and merges and rebuilds of every length, on rows that are in no order."""
    calls = [f"topk_local_sort<{mode}>(0, n & 1, n / 2)"] * 14
    calls += [f"topk_local_sort<{mode}>(0, 0, 2); topk_local_sort<{mode}>(0, 1, 5, 5, 4, 5)"]
    for log in range(2, 7):
        for turn in range(3):
            calls += [f"topk_merge<{int((log + turn) % 2)}, {mode}>(0, {turn}, {1 << log})"]
            calls += [
                f"topk_rebuild<{mode}>(0, {(turn + skips) % 2}, {turn}, {1 << log}, {log}, {skips})"
                for skips in range(2)
            ]
    return [before + call for call in calls]


def on_device(shape):
    return upload(scores(shape), ttnn.open_device())


X = scores((64, 32))
STAMPED = "false, true, false, true"
CALLS = {
    "plain": lambda: after_calls(networks(), X, False),
    "wide": lambda: after_calls(networks(before="topk_canonicalize_negzero_values(0);"), -X, True),
    "stamped": lambda: after_calls(
        [
            *networks(STAMPED, "topk_stamp_local_positions<true>(0);")[10:28],
            "topk_stamp_tile_rank_range<false, 8>(0, 1, 96); topk_strip_rank_tags(0)",
        ],
        -X,
        True,
        "topk_tile_init<false, true>()",
    ),
    "language": lambda: topk_of(-scores((32, 128)), 32, stable=True),
    "two_tiles": lambda: topk_of(scores((32, 128)), 64, largest=False),
    "narrow": lambda: topk_of(scores((32, 128)), 32, settings={"fp32_dest_acc_en": False}),
    "sort": lambda: ttnn.sort(on_device((3, 1000))),
    "groups": lambda: ttnn.topk(on_device((3, 2100)), 32),
    "short": lambda: ttnn.topk(on_device((5, 100)), 4, largest=False),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CALLS:
        CALLS[name]()
