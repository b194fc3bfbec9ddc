"""Which function replays which row, and the report."""

import statistics
from collections.abc import Callable, Sequence

import ttnn

from . import comparisons, engines, matmuls, transfers
from .launch import opened
from .rows import Row, read_rows

FAMILIES: dict[str, Callable[[ttnn.Device, Row], float]] = {
    "noc_read_l1": transfers.one_to_one,
    "noc_write_l1": transfers.one_to_one,
    "noc_read_dram": transfers.read_dram,
    "noc_read_dram_all_cores": transfers.read_dram,
    "noc_write_fanout": transfers.fanout,
    "noc_write_row_to_row": transfers.row_to_row,
    "noc_multicast": transfers.multicast,
    "dram_bandwidth": transfers.dram_bandwidth,
    "kernel_dram_to_l1": transfers.dram_to_l1,
    "loop_copy_pack": engines.copy_pack,
    "loop_sfpu": engines.sfpu_loop,
    "tile_cost_sfpu": engines.sfpu,
    "tile_cost_pipeline": engines.pipeline,
    "tile_cost_isolated": engines.isolated,
    "kernel_accumulate": engines.accumulate,
    "kernel_matmul_one_core": matmuls.one_core,
    "matmul_utilisation": matmuls.utilisation,
    "kernel_matmul_grid": matmuls.grid,
}

LEFT_OUT = {
    "model_constant_noc_bandwidth": "another model's constants, not measurements",
    "model_constant_read_latency": "another model's constants, not measurements",
    "m086": "dynamic virtual channels, which the kernel API does not use",
    "m099": "a card with faster DRAM than the simulated one",
    "m150": "a form of gelu that the kernel API lacks",
    "kernel_unspecified": "its kernel is not published",
    "tile_cost_fused": "its chip is unknown, and it includes the profiler's own time",
    "profiler_zone_floor": "the profiler's own time, which is zero here",
}
"""The reason, by family or by row."""

MEDIAN_LIMIT = 0.10
CLOSE = 0.25
CLOSE_SHARE = 0.9


def why_left_out(row: Row) -> str | None:
    return LEFT_OUT.get(row.id) or LEFT_OUT.get(row.family)


def replay(row: Row) -> float:
    """The simulator's figure, in the row's unit."""
    with opened(row.chip) as device:
        return FAMILIES[row.family](device, row)


def _summary(errors: Sequence[float]) -> str:
    if not errors:
        return f"{0:>6}{'':>23}"
    close = sum(error <= CLOSE for error in errors)
    return f"{len(errors):>6}{statistics.median(errors):>8.1%}{max(errors):>8.1%}{close:>7}"


def _print_comparisons() -> bool:
    print(f"\n{'cycles':<12}{'1 block':>10}{'2 blocks':>10}{'all read':>12}{'multicast':>11}")
    ranked = True
    for chip in ("wormhole", "blackhole"):
        with opened(chip) as device:
            single, double = (comparisons.streaming_cycles(device, count) for count in (1, 2))
            repeated, shared = (comparisons.matmul_cycles(device, on) for on in (False, True))
        print(f"{chip:<12}{single:>10}{double:>10}{repeated:>12}{shared:>11}")
        ranked &= double < single and shared < repeated
    return ranked


def report_library() -> bool:
    """Prints the error of our own `ttnn.matmul` on each row that timed Tenstorrent's.

    Returns whether their median is good enough.
    """
    errors = []
    for row in read_rows():
        if row.family == "kernel_matmul_grid":
            with opened(row.chip) as device:
                figure = matmuls.grid(device, row, through_library=True)
            errors.append(figure / row.value - 1)
            times = f"{row.value:>12,.0f}{figure:>12,.0f} {row.unit}"
            print(f"{row.id} {row.chip:<10}{times}{errors[-1]:>+8.1%}", flush=True)
    median, worst = statistics.median(map(abs, errors)), max(map(abs, errors))
    print(f"ttnn.matmul on {len(errors)} rows: median error {median:.1%}, worst {worst:.1%}")
    return median <= MEDIAN_LIMIT


def report(each_row: bool) -> bool:
    """Prints the errors by family and the comparisons. Returns whether they are good enough."""
    rows = read_rows()
    errors: dict[Row, float] = {}
    for row in rows:
        reason = why_left_out(row)
        if reason is None:
            figure = replay(row)
            errors[row] = abs(figure / row.value - 1)
        if each_row:
            outcome = reason or f"{figure:>12.6g}{figure / row.value - 1:>+8.1%}"
            published = f"{row.value:>10.6g} {row.unit:<13}"
            print(f"{row.id} {row.chip:<10}{row.family:<29}{published}{outcome}", flush=True)

    def groups(*families: str) -> list[list[float]]:
        chosen = [row for row in errors if row.family in families]
        return [[errors[row] for row in chosen if row.held_out == held] for held in (False, True)]

    print(f"{'':<26}{'fitted':<29}held out")
    print(f"{'family':<24}" + f"{'rows':>6}{'median':>8}{'worst':>8}{f'<={CLOSE:.0%}':>7}" * 2)
    for name, families in [*((family, [family]) for family in FAMILIES), ("all", list(FAMILIES))]:
        print(f"{name:<24}{''.join(map(_summary, groups(*families)))}".rstrip())
    print(f"{len(errors)} of {len(rows)} rows replayed")

    fits = all(
        statistics.median(group) <= MEDIAN_LIMIT
        and sum(error <= CLOSE for error in group) >= CLOSE_SHARE * len(group)
        for group in groups(*FAMILIES)
    )
    return _print_comparisons() and fits
