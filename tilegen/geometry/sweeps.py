"""Solids made by leading a cross-section along lines: walls, beams, rails and posts.

A section is complex: metres to the left, plus i times metres up. It runs over the top from right to
left. UVs are in units of `scale` metres, with u along the line.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..numerics.arrays import Array
from .strips import Strips, make_strip


def _measure_along(values: Array) -> Array:
    """Return the length up to each of some complex numbers, along the last axis."""
    return np.cumsum(np.abs(np.diff(values, prepend=values[..., :1])), axis=-1)


def sweep_section(
    line: Array,
    left: Array,
    z: Array | float,
    section: Array,
    scale: float,
    flip: bool = False,
    is_smooth: bool = False,
    leave_out: Sequence[int] = (),
) -> Iterator[Strips]:
    """Yield the sides and the two ends of a solid along each line, which is the last axis.

    The section is one for all points, or one for each. Sides are numbered by their first corner.
    """
    places = line[..., None] + left[..., None] * section.real
    heights = np.broadcast_to(np.asarray(z)[..., None] + section.imag, places.shape)
    u = np.broadcast_to(_measure_along(line)[..., None] / scale, places.shape)
    v = np.broadcast_to(_measure_along(section) / scale, places.shape)
    if is_smooth:
        yield make_strip(places, heights, u, v, flip)
    for n in (n for n in range(places.shape[-1] - 1) if not is_smooth and n not in leave_out):
        side = np.s_[..., n : n + 2]
        # Courses of stone lie level on a face whose height changes.
        upright = np.abs(np.diff(heights[side])).mean() > np.abs(np.diff(places[side])).mean()
        own = heights[side] / scale if upright and section.ndim > 1 else v[side]
        yield make_strip(places[side], heights[side], u[side], own, flip)
    half = (places.shape[-1] + 1) // 2
    corners = np.array([np.arange(half), places.shape[-1] - 1 - np.arange(half)]).T
    across = np.broadcast_to(section.real / scale, places.shape)
    for end in (0, -1):
        at, up, aside = (each[..., end, :][..., corners] for each in (places, heights, across))
        yield make_strip(at, up, aside, up / scale, flip != (end == -1))


def make_box_section(half_width: float, bottom: float, top: float, middle: float = 0) -> Array:
    """Return a closed rectangle, whose middle is so many metres to the left."""
    sides, heights = np.array([-1, -1, 1, 1, -1]), np.array([bottom, top, top, bottom, bottom])
    return middle + half_width * sides + 1j * heights


def build_posts(
    places: Array,
    left: Array,
    heights: tuple[Array | float, Array | float],
    halves: tuple[float, float],
    scale: float,
) -> Iterator[Strips]:
    """Yield upright boxes between two heights. `halves` are their sizes along and to the left."""
    left = left / np.abs(left)
    corners = np.array([-1 - 1j, -1 + 1j, 1 + 1j, 1 - 1j, -1 - 1j])
    plan = corners.real * halves[0] + 1j * corners.imag * halves[1]
    ring = places[:, None] - 1j * left[:, None] * plan
    z = np.stack(np.broadcast_arrays(*heights, places.real)[:2], axis=-1)[..., None]
    around = _measure_along(plan) / scale
    for n in range(4):
        yield make_strip(ring[:, None, n : n + 2], z, z / scale, around[n : n + 2])
    top = np.array([[0, 1], [3, 2]])
    yield make_strip(ring[:, top], z[:, 1:], plan[top].real / scale, plan[top].imag / scale)
