"""Taking the user to a feature, or to the place where it breaks its promise."""

import numpy as np
from bpy.types import Context

from ...errors import InputError
from ...numerics.arrays import transformed
from ..curves.reading import SceneCurves
from ..data.outcome import Outcome
from ..features.stored import read_courses, read_verdicts
from ..look.framing import look_at
from ..terrain.finding import require_terrain
from ..terrain.selection import select_only

_VIEW_SPANS, _NEAREST_VIEW_TILES = 1.3, 1.5


def show_feature(context: Context, name: str) -> Outcome:
    """Select a feature's curve and frame it, or frame its fault and put the 3D cursor there."""
    terrain = require_terrain(context, read_only=True)
    verdicts, courses = read_verdicts(terrain.block), read_courses(terrain.block).courses
    if name not in courses:
        raise InputError(f'No feature "{name}" is built. Click Generate from Maps.')
    course, place = courses[name], verdicts[name].place if name in verdicts else None
    points = transformed(terrain.frame, course.points if place is None else np.array([place]))
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    tile_width = terrain.settings.tile_size * np.linalg.norm(terrain.frame[:3, 0])
    span = np.linalg.norm(np.ptp(points, axis=0))
    look_at(context, middle, float(max(_VIEW_SPANS * span, _NEAREST_VIEW_TILES * tile_width)))
    if place is not None:
        context.scene.cursor.location = middle
    # A road between towns has no curve, and Edit Mode is where a fault is mended.
    curve = SceneCurves(terrain.scene, terrain.block).read(strict=False).get(name)
    if curve and context.mode == "OBJECT":
        select_only(context, [curve[0]])
    return Outcome(f"{name}: {verdicts[name].report}")
