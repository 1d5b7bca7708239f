"""Roads at pads. The quads between the two cannot step, so a road takes its level or keeps off."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.drawn import Traced, fixed_heights
from ...numerics.arrays import Array
from ...numerics.polylines import (
    along,
    beside,
    encloses,
    greatest_near,
    lefts,
    runs,
    smoothed,
    smoothed_round,
    split_rings,
)
from ...project.feature_settings import close_line
from ..common.course import STORED_DECIMALS, Course, select_kind
from ..common.pad_walls import measure_foot
from ..common.site import Site
from ..common.works import QUAD_DIAGONAL
from .design import Design

_STEP_METRES = 2
"""Within which a road that passes a pad comes to its level."""
_SWERVE_ROUNDS, _SWERVE_SPARE = 3, 0.5
"""A swerve is made again, since it only leads sideways, and goes so many metres farther."""
_MITRE = 1.42
"""A wall reaches so many times as far at a square corner."""


class _Approach(NamedTuple):
    """A run of a road's points that are within a pad's room."""

    level: float
    run: slice
    steps: Array
    """From the pad to each point."""
    room: Array
    takes_level: bool


def _find_room(half: Array, cell: float, foot: Array | float = 0) -> Array:
    """Return the metres from a pad at which a road shares no quad with it, and clears its wall."""
    return half.max() + np.maximum(2 * QUAD_DIAGONAL * cell, foot)


def _list_approaches(
    line: Array, half: Array, ground: Array, earlier: Sequence[Course], cell: float
) -> Iterator[_Approach]:
    """A road takes a pad's level on it, at an end, and where that is little."""
    for pad in select_kind(earlier, "pad"):
        steps = np.full(len(line), np.inf, complex)
        foot, is_corner = measure_foot(pad, ground, cell), np.zeros(len(line), bool)
        for ring in split_rings(pad.feature.line):
            near = beside(line, ring, float(_find_room(half, cell, _MITRE * foot).max()))
            is_corner |= np.isfinite(near.distance) & (near.position % 1 == 0)
            steps = np.where(near.distance < abs(steps), line - along(ring, near.position), steps)
        steps[encloses(pad.feature.line, line)] = 0
        room = _find_room(half, cell, foot * np.where(is_corner, _MITRE, 1))
        for run in runs(np.abs(steps) <= room):
            is_end = line[0] != line[-1] and (run.start == 0 or run.stop == len(line))
            is_level = np.abs(ground[run] - pad["z"][0]).max() < _STEP_METRES
            touches = (np.abs(steps[run]) < half[run] + 1).any()
            takes_level = bool(is_end or is_level or touches)
            yield _Approach(pad["z"][0], run, steps[run], room[run], takes_level)


def find_pad_levels(
    line: Array, half: Array, ground: Array, water: Array, earlier: Sequence[Course], cell: float
) -> Array:
    """Return the level of any pad that the road is on, or too near to leave; else NaN.

    Where that level is under water, the road crosses the water instead.
    """
    levels = np.full(len(line), np.nan)
    for level, run, _, _, takes_level in _list_approaches(line, half, ground, earlier, cell):
        if takes_level and water[run].max() <= level:
            levels[run] = level
    return levels


def swerve_round_pads(
    design: Design, site: Site, earlier: Sequence[Course], traced: Traced
) -> Traced:
    """Return the line bent away from each pad that it passes at another height."""
    (line, position), feature = traced, close_line(design.feature)
    if not select_kind(earlier, "pad"):
        return traced
    half, fixed = along(feature.widths, position) / 2, fixed_heights(feature, position)
    lead = float(_find_room(half, site.cell)) / design.compute_step(site.cell)
    smooth = smoothed_round if line[0] == line[-1] else smoothed
    for _ in range(_SWERVE_ROUNDS):
        aside, left = np.zeros(len(line)), lefts(line)
        heights = np.where(np.isfinite(fixed), fixed, site.read_ground(line))
        approaches = _list_approaches(line, half, heights, earlier, site.cell)
        for _, run, steps, room, takes_level in approaches:
            if not takes_level:
                lacking = np.zeros(len(line))
                lacking[run] = room + _SWERVE_SPARE - np.abs(steps)
                side = np.sign((steps / left[run]).real[np.abs(steps).argmin()])
                aside += side * smooth(greatest_near(lacking, round(1.5 * lead)), lead)
        if line[0] == line[-1]:
            left[-1] = left[0]
        else:  # its ends stay where they were drawn
            aside -= np.interp(np.arange(len(line)), (0, len(line) - 1), aside[[0, -1]])
        line = line + aside * left
    return Traced(line.round(STORED_DECIMALS), position)
