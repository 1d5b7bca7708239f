"""Building another world than the one that stands: in its place, or beside it if it holds work."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Scene

from ...numerics.arrays import Array, transformed, translation
from ...project.feature_settings import features_of, without_features
from ...project.settings import Settings
from ...steps import Steps
from ..curves.loading import hand_over_features
from ..curves.reading import SceneCurves
from ..data import journal
from ..data.kept_maps import pass_maps_on
from ..data.outcome import Outcome
from ..data.shelf import list_earlier_lands, take_off_shelf
from ..data.tile import get_block
from ..project.keeping import keep_pencil_work
from ..project.panel_settings import SAVED, give_panel_back, read_panel_of
from ..terrain.selection import select_only
from ..terrain.terrain import SceneTerrain
from .generate import carve_land_anew
from .new_land import NewLand, prepare_for_new_land, replace_land


def _find_free_frame(scene: Scene) -> Array:
    """Return a frame that lies one tile east of every terrain in the scene."""
    east = 0.0
    for block in {get_block(obj) for obj in scene.objects} - {None}:
        terrain = SceneTerrain(scene, block)
        rows, columns = terrain.record.painted.level.shape
        corners = np.array([(x, -y, 0) for x in (0, columns + 1) for y in (0, rows)])
        in_scene = transformed(terrain.frame, corners * terrain.settings.tile_size)
        east = max(east, in_scene[:, 0].max())
    return translation((east, 0, 0))


def adapt_to_new_terrain(old: SceneTerrain, panel: Settings) -> Settings:
    """Return the panel's settings with only those features that are meant for a new terrain."""
    built, changes = features_of(old.settings.changes, ""), without_features(panel.changes)
    same_maps = panel.height_map == old.settings.height_map
    for feature in hand_over_features(SceneCurves(old.scene, old.block), built, same_maps):
        changes |= feature.to_keys()
    return replace(panel, changes=changes)


def _write_land(
    scene: Scene, old: SceneTerrain | None, land: NewLand, frame: Array | None = None
) -> Steps[Outcome]:
    write = replace_land if land.stored else carve_land_anew
    return write(scene, old, land, False, frame)


def build_new_terrain(scene: Scene, beside: SceneTerrain | None, land: NewLand) -> Steps[Outcome]:
    """Build a terrain that replaces none. It takes the panel's maps, and becomes the active one."""
    source, values = beside.block if beside else scene, land.settings.to_keys()
    outcome = yield from _write_land(scene, None, land, _find_free_frame(scene) if beside else None)
    assert outcome.block
    journal.set_property(outcome.block, SAVED, source.get(SAVED))
    if beside and not source.library:
        keep_pencil_work(source, values)
        give_panel_back(source)
    if not source.library:
        pass_maps_on(source, outcome.block, values, read_panel_of(source) if beside else {})
    if beside:
        first = next(iter(SceneTerrain(scene, outcome.block).placed.values()))
        select_only(bpy.context, [], first.obj)
    return outcome


def replace_world(old: SceneTerrain, land: NewLand) -> Steps[Outcome]:
    """Build another world on the objects of a terrain that holds no work."""
    for tile in old.placed.values():
        tile.set_locked(False)
    take_off_shelf(old.block, list_earlier_lands(old.block))
    old = prepare_for_new_land(old, land.painted.world(land.settings), False)
    return _write_land(old.scene, old, land)
