"""Assertions that compare a result with its reference: PyTorch, NumPy or ttnn tensors alike."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright import ttnn


def _is_bfloat16(tensor: Any) -> bool:
    return str(getattr(tensor, "dtype", "")).lower().endswith("bfloat16")


def _array(tensor: Any) -> NDArray[Any]:
    """bfloat16 becomes float32, since importing ml_dtypes can take most of a second."""
    wider = np.float32 if _is_bfloat16(tensor) else None
    if isinstance(tensor, ttnn.Tensor):
        return ttnn.to_numpy(tensor, wider)
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(tensor, torch.Tensor):
        return np.asarray(tensor, wider)
    return np.asarray((tensor.float() if wider else tensor).numpy(force=True))


def _same_shape(expected: Any, actual: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    want, got = _array(expected), _array(actual)
    if want.shape != got.shape:
        raise AssertionError(f"the result has shape {got.shape}, the reference {want.shape}")
    return want, got


def _worst(errors: NDArray[Any], want: NDArray[Any], got: NDArray[Any]) -> str:
    """Describes the element with the largest error; a NaN counts as the largest."""
    index = tuple(map(int, np.unravel_index(np.argmax(errors), errors.shape)))
    return f"at {index} the result is {float(got[index])!r}, the reference {float(want[index])!r}"


def assert_pcc(golden: Any, actual: Any, threshold: float = 0.9999) -> None:
    """Pearson's correlation must reach `threshold`. Constant or non-finite data has none."""
    want, got = (_array(tensor).astype(np.float64).ravel() for tensor in (golden, actual))
    if want.size != got.size:
        raise AssertionError(f"the result has {got.size} elements, the reference {want.size}")
    if not all(x.size and np.isfinite(x).all() and x.min() < x.max() for x in (want, got)):
        raise AssertionError("the PCC is undefined: a tensor is constant or not finite")
    want -= want.mean()
    got -= got.mean()
    pcc = float(want @ got / np.sqrt((want @ want) * (got @ got)))
    if not pcc >= threshold:
        raise AssertionError(f"the PCC is {pcc}, below {threshold}")


def assert_allclose(
    actual: Any, expected: Any, rtol: float = 1e-5, atol: float = 1e-8, verbose: bool = True
) -> None:
    """Everywhere, |actual - expected| <= atol + rtol * |expected|. A NaN matches nothing."""
    want, got = (x.astype(np.float64) for x in _same_shape(expected, actual))
    wrong = ~np.isclose(got, want, rtol=rtol, atol=atol)
    if not wrong.any():
        return
    message = f"{wrong.sum()} of {wrong.size} elements are beyond rtol={rtol}, atol={atol}"
    if verbose:
        with np.errstate(invalid="ignore"):
            message += f"; {_worst(np.where(wrong, np.abs(got - want), -1), want, got)}"
    raise AssertionError(message)


def _spacing(values: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[np.float64]:
    """The gap between numbers of `dtype` just above each magnitude."""
    import ml_dtypes

    if dtype.kind in "biu":
        return np.ones_like(values)
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    magnitudes = np.abs(values).astype(dtype).astype(np.float64)
    _, exponents = np.frexp(np.clip(magnitudes, float(limits.tiny), float(limits.max)))
    return np.asarray(np.ldexp(float(limits.eps), exponents - 1))


def assert_with_ulp(
    expected_result: Any,
    actual_result: Any,
    ulp_threshold: float = 10,
    allow_nonfinite: bool = False,
) -> tuple[bool, str]:
    """No element may be off by more than `ulp_threshold` units in the last place.

    The unit is that of the result's type, at the reference's value. A result that is more precise
    than its reference is first rounded to the reference's type. With `allow_nonfinite`, infinities
    and NaNs pass where the reference has the same.
    """
    import ml_dtypes

    results = expected_result, actual_result
    expected, actual = (
        array.astype(ml_dtypes.bfloat16) if _is_bfloat16(result) else array
        for result, array in zip(results, _same_shape(*results), strict=True)
    )
    with np.errstate(invalid="ignore", over="ignore"):
        rounded = actual if expected.dtype.kind in "biu" else actual.astype(expected.dtype)
        want, got = expected.astype(np.float64), rounded.astype(np.float64)
        if not allow_nonfinite and not np.isfinite(got).all():
            raise AssertionError(f"a value is not finite: {_worst(~np.isfinite(got), want, got)}")
        same = (want == got) | (np.isnan(want) & np.isnan(got))
        errors = np.where(same, 0, np.abs(got - want) / _spacing(want, actual.dtype))
    largest = errors.max(initial=0)
    message = f"the largest error is {largest:g} ULP"
    if not largest <= ulp_threshold:
        raise AssertionError(f"{message}, above {ulp_threshold}: {_worst(errors, want, got)}")
    return True, message
