"""The paddocks, orchards and small fields between a village's plots and the edge of its town."""

from collections.abc import Sequence, Set
from random import Random

import numpy as np

from ...numerics.arrays import TileKey
from ...numerics.filters import blur
from ..common.course import Course, enclose_line
from .fields import CROFT_CROPS, STEP_METRES, Fields, measure_land
from .frontage import Plots
from .things import Thing
from .tract import MOST_ROOM, Tract

_SQUARE_METRES, _REACH_SHARE, _MOST_BEYOND = 3000, 2.1, 200
"""Of one; and how far they reach, in the village's radii and in metres beyond that radius."""
_BACK_LANE_METRES, _EDGE_METRES, _ROUNDING_CELLS = 4, 8, 2.5


def plan_crofts(
    plots: Plots, courses: Sequence[Course], held: Set[TileKey], random: Random
) -> list[Thing]:
    village = plots.tract
    reach = min(_REACH_SHARE * plots.radius, plots.radius + _MOST_BEYOND)
    box = enclose_line(np.array([plots.middle]), reach + 2 * STEP_METRES)
    tract = Tract(village.site, box, STEP_METRES)
    for course in courses:
        tract.avoid(course, MOST_ROOM)
    from_plots = tract.measure_from_plots(plots.things)
    # They pass behind a row of plots, and not in and out between them.
    from_plots = np.minimum(from_plots, blur(from_plots, _ROUNDING_CELLS) - _BACK_LANE_METRES)
    is_own = village.is_own[village.locate(tract.places)]
    bounds = (
        measure_land(tract, lambda kind: kind.is_village, held),
        from_plots - _BACK_LANE_METRES,
        (blur(is_own, _ROUNDING_CELLS) - 0.8) * 4 * _EDGE_METRES,
        reach - np.abs(tract.places - plots.middle),
    )
    fields = Fields(tract, random, _SQUARE_METRES, CROFT_CROPS)
    is_fenced = from_plots < _BACK_LANE_METRES + 1.5 * STEP_METRES
    is_fenced |= tract.weigh(lambda kind: kind.is_farmed) > 0.15
    fields.lay_out(np.minimum.reduce(bounds), is_fenced)
    return fields.things
