"""The steps that too few greys leave in a slope: finding them, and smoothing them away."""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import keep_coarse

_BLURS = (16, 8, 4, 4, 2, 2, 2, 2, 1, 1, 1, 1)
"""Standard deviations in pixels: wide ones span broad terraces, and narrow ones mend the kinks."""


def _some_rows(heights: Array) -> Array:
    return heights[:: 1 + heights.size // 2**18]


def step_of(heights: Array) -> float:
    """Return the usual distance from one value that occurs to the next. NaN is ignored."""
    rows = _some_rows(heights)
    gaps = np.diff(np.unique(rows[~np.isnan(rows)]))
    return float(np.median(gaps)) if len(gaps) else 0.0


def find_rounding(heights: Array) -> float:
    """Return the step that the values were rounded to, or 0. A few strays do not count."""
    rows, step = _some_rows(heights), step_of(heights)
    gaps = np.diff(np.unique(rows[~np.isnan(rows)]))
    return step if len(gaps) > 1 and np.mean(gaps > 0.9 * step) > 0.9 else 0.0


def is_terraced(heights: Array) -> bool:
    """Return whether the ground is mostly level, and else mostly climbs by single steps."""
    rows = _some_rows(heights)
    rises = np.abs(np.concatenate([np.diff(rows).ravel(), np.diff(_some_rows(heights.T)).ravel()]))
    climbing = rises[rises > 0]
    if not 0 < len(climbing) < 0.5 * len(rises) or len(np.unique(rows)) < 4:
        return False
    return bool((climbing < 1.5 * step_of(heights)).mean() > 0.8)


def smoothed(metres: Array, step: float) -> Array:
    """Return smooth ground that rounds to these heights: none moves by over half a step."""
    result = metres
    for deviation in _BLURS:
        result = np.clip(keep_coarse(result, deviation), metres - step / 2, metres + step / 2)
    return result
