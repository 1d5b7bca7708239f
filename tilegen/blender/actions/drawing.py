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
from ..data.outcome import Outcome, count
from ..data.record import PROPERTY
from ..data.transforms import get_shown_matrix
from ..project.panel_settings import panel_settings, write_panel
from ..scatter.models import outline
from ..terrain.finding import find_terrain, require_terrain
from ..terrain.selection import select_only
from .update import update


def and_build(context: Context, done: Outcome) -> Steps[Outcome]:
    """Update the active terrain's features, if there is one. Its maps are not read again."""
    if not (terrain := find_terrain(context)):
        return done
    scene, built = terrain.scene, terrain.settings
    panel = panel_settings(scene)
    changes = without_features(built.changes) | SceneCurves(scene, terrain.block).to_keys()
    outcome = yield from update(terrain, terrain.record.painted, replace(built, changes=changes))
    write_panel(scene, panel.to_keys(), outcome.block)
    attach_curves(scene, outcome.block or terrain.block, ())
    return replace(outcome, message=done.message)


def _free_name(curves: SceneCurves, stem: str) -> str:
    taken = {*bpy.data.objects.keys(), *curves.read(strict=False)}
    names = (f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def draw_feature(context: Context, kind: str, points: Array) -> Steps[Outcome]:
    """Add a feature through (n, 3) points in the scene's space, select it and build it."""
    terrain = require_terrain(context)
    curves = SceneCurves(terrain.scene, terrain.block)
    own = transformed(terrain.inverse_frame, points)
    is_smooth = KINDS[kind].shape.is_smooth and len(own) > 2
    obj = add_curve(curves, _free_name(curves, kind), kind, own, is_smooth)
    outcome = yield from and_build(context, Outcome(f"Added {obj.name}"))
    select_only(context, [obj])
    return outcome


def _footprint(points: Array, margin: float) -> Array:
    """Return the corners of the points' convex hull seen from above, `margin` farther out."""
    flat = np.unique(points[:, :2].round(2), axis=0)
    hull = flat[convex_hull_2d((flat - flat[0]).tolist())]
    # An octagon round each corner, whose flat sides face the axes.
    turns = (np.arange(8) + 0.5) * np.pi / 4
    ring = margin / np.cos(np.pi / 8) * np.column_stack([np.cos(turns), np.sin(turns)])
    grown = (hull[:, None] + ring).reshape(-1, 2)
    return grown[convex_hull_2d((grown - grown[0]).tolist())]


def pads_under(context: Context, selected: list[Object], margin: float) -> Steps[Outcome]:
    """Add a pad under each selected object and its children, level with their base, and build."""
    terrain = require_terrain(context)
    curves, made = SceneCurves(terrain.scene, terrain.block), []
    own = [obj for obj in selected if PROPERTY not in obj and not is_feature(obj)]
    carried = {child for obj in own for child in obj.children_recursive}
    for obj in (obj for obj in own if obj not in carried):
        family = (each for each in (obj, *obj.children_recursive) if not is_feature(each))
        in_scene = np.vstack([outline(each) + get_shown_matrix(each)[:3, 3] for each in family])
        points = transformed(terrain.inverse_frame, in_scene)
        if not len(points) or np.ptp(points[:, :2], axis=0).max() < 0.01:
            continue
        level, name = round(float(points[:, 2].min()), 3), _free_name(curves, f"{obj.name}_pad")
        corners = np.insert(_footprint(points, margin), 2, level, axis=1)
        made.append(add_curve(curves, name, "pad", corners, smooth=False))
        set_keys(made[-1], level=level)
    if not made:
        raise InputError("No object with a footprint is selected. Select a building, say.")
    outcome = yield from and_build(context, Outcome(f"Added {count(len(made), 'pad')}"))
    select_only(context, made)
    return outcome
