"""Features that are made in the viewport, and built at once."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils.geometry import convex_hull_2d

from ...errors import InputError
from ...features import KINDS
from ...numerics.arrays import Array, transformed
from ...project.feature_settings import without_features
from ...steps import Steps
from ..curves.loading import attach_curves
from ..curves.making import add_curve
from ..curves.reading import SceneCurves
from ..data.feature_curve import is_feature, set_keys
from ..data.models import read_outline
from ..data.outcome import Outcome, count
from ..data.record import PROPERTY
from ..data.transforms import get_shown_matrix
from ..project.panel_settings import read_panel_settings, write_panel
from ..scatter.drop import Floors
from ..terrain.finding import find_terrain, require_terrain
from ..terrain.selection import select_only
from .update import update_terrain

_SMALLEST_FOOTPRINT_METRES = 0.01


def build_features(context: Context, done: Outcome) -> Steps[Outcome]:
    """Update the active terrain's features, if there is one. Its maps are not read again."""
    if not (terrain := find_terrain(context)):
        return done
    scene, built, panel = terrain.scene, terrain.settings, read_panel_settings(terrain.scene)
    changes = without_features(built.changes) | SceneCurves(scene, terrain.block).to_keys()
    settings = replace(built, changes=changes)
    outcome = yield from update_terrain(terrain, terrain.record.painted, settings)
    write_panel(scene, panel.to_keys(), outcome.block)
    attach_curves(scene, outcome.block or terrain.block, ())
    return replace(outcome, message=done.message)


def _find_free_name(curves: SceneCurves, stem: str) -> str:
    taken = {*bpy.data.objects.keys(), *curves.read(strict=False)}
    names = (f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def draw_feature(context: Context, kind: str, points: Array) -> Steps[Outcome]:
    """Add a feature through (n, 3) points in the scene's space, select it and build it."""
    terrain = require_terrain(context)
    curves = SceneCurves(terrain.scene, terrain.block)
    local_points = transformed(terrain.inverse_frame, points)
    is_smooth = KINDS[kind].shape.is_smooth and len(local_points) > 2
    obj = add_curve(curves, _find_free_name(curves, kind), kind, local_points, is_smooth)
    outcome = yield from build_features(context, Outcome(f"Added {obj.name}"))
    select_only(context, [obj])
    return outcome


def _compute_footprint(points: Array, margin: float) -> Array:
    """Return the corners of the points' convex hull seen from above, `margin` farther out."""
    plan = np.unique(points[:, :2].round(2), axis=0)
    hull = plan[convex_hull_2d((plan - plan[0]).tolist())]
    # An octagon round each corner, whose flat sides face the axes.
    turns = (np.arange(8) + 0.5) * np.pi / 4
    ring = margin / np.cos(np.pi / 8) * np.column_stack([np.cos(turns), np.sin(turns)])
    grown = (hull[:, None] + ring).reshape(-1, 2)
    return grown[convex_hull_2d((grown - grown[0]).tolist())]


def add_pads_under(context: Context, selected: list[Object], margin: float) -> Steps[Outcome]:
    """Add and build a pad under each selected object and its children, at their lowest point."""
    terrain = require_terrain(context)
    curves, pads = SceneCurves(terrain.scene, terrain.block), []
    chosen = [obj for obj in selected if PROPERTY not in obj and not is_feature(obj)]
    carried = {child for obj in chosen for child in obj.children_recursive}
    floors = Floors(terrain)
    for obj in (obj for obj in chosen if obj not in carried):
        if floors.is_roofed(get_shown_matrix(obj)[:3, 3]):
            raise InputError(
                f"{obj.name} is under rock, which a pad would dig away. To give it room in a cave, "
                "widen the cave's curve there."
            )
        family = (member for member in (obj, *obj.children_recursive) if not is_feature(member))
        outlines = [read_outline(member) + get_shown_matrix(member)[:3, 3] for member in family]
        points = transformed(terrain.inverse_frame, np.vstack(outlines))
        if not len(points) or np.ptp(points[:, :2], axis=0).max() < _SMALLEST_FOOTPRINT_METRES:
            continue
        name = _find_free_name(curves, f"{obj.name}_pad")
        height = round(float(points[:, 2].min()), 3)
        corners = np.insert(_compute_footprint(points, margin), 2, height, axis=1)
        pads.append(add_curve(curves, name, "pad", corners, smooth=False))
        set_keys(pads[-1], level=height)
    if not pads:
        raise InputError("No object with a footprint is selected. Select a building, say.")
    outcome = yield from build_features(context, Outcome(f"Added {count(len(pads), 'pad')}"))
    select_only(context, pads)
    return outcome
