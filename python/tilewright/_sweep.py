"""`tilewright.sweep`: the grid of parameters, its executor, and the ranking."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any

from tilewright import _launch, _runtime
from tilewright._errors import BadTypeError, BadValueError, Error
from tilewright._sources import Sources
from tilewright._table import format_table
from tilewright._trial import Point, Trial, as_array, as_input, diagnostic_of

_MOST_POINTS = 100_000


class Ranking(tuple[Point, ...]):
    """The points that passed, fastest first, and then those that failed."""

    @property
    def failed(self) -> list[Point]:
        return [point for point in self if not point.passed]

    @property
    def best(self) -> Point:
        if not self[0].passed:
            raise Error.here(f"no point of the sweep has passed:\n{self}")
        return self[0]

    def __str__(self) -> str:
        names = list(self[0].parameters)
        rows = [("rank", *names, "cycles", "largest error", "L1 bytes")]
        for rank, point in enumerate(self, 1):
            figures = (point.cycles, ","), (point.largest_error, ".3g"), (point.l1_bytes, ",")
            rows.append(
                (
                    str(rank) if point.passed else "failed",
                    *map(repr, point.parameters.values()),
                    *("" if value is None else format(value, form) for value, form in figures),
                )
            )
        parts = [format_table(rows, "<" * (1 + len(names)) + ">>>")]
        for point in self.failed:
            chosen = ", ".join(f"{name}={value!r}" for name, value in point.parameters.items())
            parts.append(f"{chosen}:\n{point.diagnostic}")
        return "\n\n".join(parts)


def _points_of(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
        raise BadTypeError.here("tilewright.sweep: 'grid' must map names to lists of values")
    axes = []
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise BadTypeError.here(
                f"tilewright.sweep: grid[{name!r}] must be a list of values, not {values!r}"
            )
        axes.append(list(itertools.islice(values, _MOST_POINTS + 1)))
        if not axes[-1]:
            raise BadValueError.here(f"tilewright.sweep: grid[{name!r}] has no values")
    if math.prod(map(len, axes)) > _MOST_POINTS:
        raise BadValueError.here(f"tilewright.sweep: the grid has over {_MOST_POINTS:,} points")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _outcome(parameters: dict[str, Any], future: Future[Point]) -> Point:
    try:
        return future.result()
    except Exception as problem:  # The executor's own, such as a worker that has died.
        return Point(parameters, diagnostic=diagnostic_of(problem))


def sweep(
    build: Callable[..., Callable[..., Any]],
    grid: Mapping[str, Iterable[Any]],
    inputs: Sequence[Any],
    expected: Any,
    *,
    dtype: _runtime.DataType | None = None,
    rtol: float = 0.02,
    atol: float | None = None,
    chip: str | None = None,
    executor: Executor | None = None,
) -> Ranking:
    """Runs `build(**point)` on `inputs` for each point of `grid`, and ranks the points by cycles.

    `inputs` and `expected`, which may be a list, are NumPy or PyTorch arrays. A TT-Lang operation
    gets its outputs after its inputs; any other function returns them.
    docs/reference/tuning.md has the rest.
    """
    if not callable(build):
        raise BadTypeError.here("tilewright.sweep: 'build' must be a function of the parameters")
    if not isinstance(inputs, list | tuple):
        raise BadTypeError.here("tilewright.sweep: 'inputs' must be a list")
    results = [
        as_array(x) for x in (expected if isinstance(expected, list | tuple) else [expected])
    ]
    if not results or not all(hasattr(each, "shape") for each in results):
        raise BadTypeError.here("tilewright.sweep: 'expected' must be an array or a list of arrays")
    points = _points_of(grid)
    chosen = _runtime.chip_named(chip) if chip else _launch.default_chip()
    trial = Trial(
        build, [*map(as_input, inputs)], results, dtype, rtol, atol, chosen.name, Sources(build)
    )
    if executor is None:
        outcomes = list(map(trial.run, points))
    else:
        futures: list[Future[Point]] = []
        try:
            futures.extend(executor.submit(trial.run, point) for point in points)
            outcomes = list(map(_outcome, points, futures))
        finally:
            for future in futures:
                future.cancel()
    return Ranking(sorted(outcomes, key=lambda x: (0, x.cycles, x.l1_bytes) if x.passed else (1,)))
