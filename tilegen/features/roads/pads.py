"""Roads at pads. The quads between the two cannot step, so a road takes its level or keeps off."""

from collections.abc import Iterator, Sequence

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
from ..common.site import Site
from ..common.works import QUAD_DIAGONAL
from .design import Design

_STEP_METRES = 2
"""Within which a road that passes a pad comes to its level."""
_SWERVE_ROUNDS, _SWERVE_SPARE = 3, 0.5
"""A swerve is made again, since it only leads sideways, and goes so many metres farther."""


def _find_room(half: Array, cell: float) -> float:
    """Return the metres from a pad at which a road shares no quad with it."""
    return float(half.max()) + 2 * QUAD_DIAGONAL * cell


def _list_approaches(
    line: Array, half: Array, ground: Array, earlier: Sequence[Course], cell: float
) -> Iterator[tuple[Course, slice, Array, bool]]:
    """Yield each pad and run of points within its room, the steps from the pad to those, and
    whether the road takes its level. It does on the pad, at an end, and where that is little.
    """
    for pad in select_kind(earlier, "pad"):
        steps = np.full(len(line), np.inf, complex)
        for ring in split_rings(pad.feature.line):
            near = beside(line, ring, _find_room(half, cell))
            steps = np.where(near.distance < abs(steps), line - along(ring, near.position), steps)
        steps[encloses(pad.feature.line, line)] = 0
        for run in runs(np.isfinite(steps)):
            is_end = line[0] != line[-1] and (run.start == 0 or run.stop == len(line))
            is_level = np.abs(ground[run] - pad["z"][0]).max() < _STEP_METRES
            touches = (np.abs(steps[run]) < half[run] + 1).any()
            yield pad, run, steps[run], bool(is_end or is_level or touches)


def find_pad_levels(
    line: Array, half: Array, ground: Array, earlier: Sequence[Course], cell: float
) -> Array:
    """Return the level of any pad that the road is on, or too near to leave; else NaN."""
    levels = np.full(len(line), np.nan)
    for pad, run, _, takes_level in _list_approaches(line, half, ground, earlier, cell):
        if takes_level:
            levels[run] = pad["z"][0]
    return levels


def swerve_round_pads(
    design: Design, site: Site, earlier: Sequence[Course], traced: Traced
) -> Traced:
    """Return the line bent away from each pad that it passes at another height."""
    (line, position), feature = traced, close_line(design.feature)
    if not select_kind(earlier, "pad"):
        return traced
    half, fixed = along(feature.widths, position) / 2, fixed_heights(feature, position)
    room = _find_room(half, site.cell)
    lead = room / design.compute_step(site.cell)
    smooth = smoothed_round if line[0] == line[-1] else smoothed
    for _ in range(_SWERVE_ROUNDS):
        aside, left = np.zeros(len(line)), lefts(line)
        heights = np.where(np.isfinite(fixed), fixed, site.read_ground(line))
        for _, run, steps, takes_level in _list_approaches(line, half, heights, earlier, site.cell):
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
