"""What a village or an estate does to the ground: terraces, trodden yards and tilled fields."""

import numpy as np

from ...look.channels import CLEARANCE, RIPE, ROAD, TILLED, YARD
from ...numerics.arrays import smoothstep
from ...numerics.polylines import find_window, outside_by
from ..common.course import Course, enclose_line
from ..common.works import Works
from .things import CROPS, REACH_METRES, What, list_things, measure_outside

_LEVEL_CELLS, _BANK_CELLS, _BANK_METRES = 0.7, 1.5, 5
"""How far a terrace is level beyond what stands on it, and how far its bank then runs at least."""
_PAVED, _UNDER_QUAY = 0.7, 0.15
"""The value of `ROAD` from which no grass grows, and the metres from a quay's top to its ground."""
_GARDEN, _TRODDEN_METRES = 0.42, 4
_LAYERS: dict[str, dict[str, float]] = {
    "wheat": {RIPE: 1},
    "rape": {RIPE: 0.7},
    "hay": {RIPE: 0.45, YARD: _GARDEN},
    "greens": {YARD: _GARDEN},
    "furrows": {TILLED: 1},
}
"""By crop. They shape the grass round the camera into its stalks, stubble or young plants."""


def _level_terraces(course: Course, works: Works) -> None:
    """Level each building's ground. Where two are near, the ground takes the nearer's height."""
    level = _LEVEL_CELLS * works.cell
    bank = min(level + max(_BANK_CELLS * works.cell, _BANK_METRES), REACH_METRES)
    total, weights, strength = np.zeros((3, *works.heights.shape))
    from_plots = np.full(works.heights.shape, np.inf)
    for thing in list_things(course, What.BUILDING, What.SQUARE, What.QUAY, What.PLOT):
        at = find_window(
            works.x,
            works.y,
            enclose_line(thing.points, CLEARANCE if thing.what == What.PLOT else bank),
        )
        if not (places := works.x[at[1]] + 1j * works.y[at[0], None]).size:
            continue
        beyond = measure_outside(thing.points, places)
        np.minimum(from_plots[at], beyond, out=from_plots[at])
        if thing.what == What.PLOT:
            continue
        own = smoothstep(bank, min(level, bank / 2), beyond)
        weight = own / np.maximum(beyond + 1.5, 0.5) ** 3
        total[at] += weight * (thing.z - _UNDER_QUAY * (thing.what == What.QUAY))
        weights[at] += weight
        np.maximum(strength[at], own, out=strength[at])
        trodden = smoothstep(_TRODDEN_METRES, 0.5, beyond)
        np.maximum(works.layers[YARD][at], trodden, out=works.layers[YARD][at], casting="unsafe")
        if thing.what != What.BUILDING:
            works.layers[ROAD][at] = np.maximum(works.layers[ROAD][at], _PAVED * (beyond < 1))
    ground = works.undo_variants(from_plots.clip(0) / (0.7 * CLEARANCE))
    works.shape_ground(ground + strength * (total / (weights + 1e-30) - ground) * (weights > 0))
    works.mark_layer(YARD, _GARDEN * smoothstep(3, -1, from_plots.clip(max=9)))
    works.clear_scatter(from_plots.clip(max=CLEARANCE))


def grade(course: Course, works: Works) -> None:
    _level_terraces(course, works)
    for field in list_things(course, What.FIELD):
        if (own := works.crop(enclose_line(field.points, CLEARANCE))).heights.size:
            beyond = outside_by(own.x, own.y, field.points, CLEARANCE)
            own.clear_scatter(beyond)
            within = smoothstep(0.3 * works.cell, -0.5 * works.cell, beyond)
            for layer, value in _LAYERS.get(CROPS[field.model], {}).items():
                own.mark_layer(layer, value * within)
