"""Making sure that a terrain has its own record, maps and curves before it is built on.

Blender knows nothing of that. Duplicated tiles share their record, an appended terrain may have the
id of one that is there, and curves stay behind when tiles are moved.
"""

import uuid
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object, Scene, Text

from ...errors import InputError
from ..curves.owning import (
    CURVES,
    carry_curves,
    claim_curves,
    copy_curves,
    hold_curves,
    list_held_curves,
    name_copied_curves,
)
from ..curves.reading import SceneCurves
from ..data import journal
from ..data.kept_maps import move_maps
from ..data.record import PROPERTY, read_record, store_record
from ..data.shelf import share_shelf
from ..data.tile import get_block, store_value
from ..features.stored import copy_features
from ..project.keeping import keep_pencil_work
from ..project.panel_settings import PANEL_SETTINGS, SAVED, read_panel_of, store_panel
from ..terrain.finding import find_terrain, is_linked
from ..terrain.identity import part_from_twin
from ..terrain.overlays import carry_overlays, list_overlays
from ..terrain.spares import keep_spares
from ..terrain.terrain import SceneTerrain


def _list_blocks(scene: Scene) -> list[Text]:
    """Return the records of the scene's terrains that can be changed, the oldest name first."""
    blocks = {get_block(obj) for obj in scene.objects}
    return sorted(
        (b for b in blocks if b and PROPERTY in b and not b.library), key=lambda b: b.name
    )


def _is_shared(terrain: SceneTerrain) -> bool:
    """Return whether a copy of the terrain, or tiles outside its scene, use its record too."""
    parked = sum(get_block(obj) == terrain.block for obj in terrain.parked_objects)
    return terrain.has_twin or terrain.block.users > len(terrain.members) + parked


def _share_out_curves(scene: Scene, original: Text, twin: Text, held: list[Object]) -> None:
    """Give the twin its own curves, in this scene or in its copy."""
    if {original, twin} <= set(_list_blocks(scene)):
        carry_curves(own := SceneCurves(scene, original))
        theirs, shown = SceneCurves(scene, twin), set(own.shown)
        move = theirs.frame @ np.linalg.pinv(own.frame)
        copy_curves([obj for obj in held if obj in shown], move, theirs, list(shown - set(held)))
    for other in (other for other in bpy.data.scenes if not other.library):
        if (blocks := _list_blocks(other)) and twin in blocks and original not in blocks:
            name_copied_curves(held, SceneCurves(other, twin))
    for block in {original, twin}.intersection(_list_blocks(scene)):
        hold_curves(SceneCurves(scene, block))


def _separate_record(terrain: SceneTerrain) -> None:
    """Move the terrain to a record of its own, and leave the old one to whatever else uses it."""
    old, record, held = terrain.block, terrain.record, list(list_held_curves(terrain.block))
    tiles = [tile.obj for tile in (terrain.placed | terrain.outside_map).values()]
    objects = [*tiles, *terrain.originals, *list_overlays(terrain)]
    if not terrain.has_twin:  # the next build releases them
        objects += terrain.strays
    block = store_record(replace(record, id=part_from_twin(terrain)), None)
    copy_features(old, block)
    share_shelf(old, block)
    move_maps(old, block, leaves_copies=True)
    journal.set_property(block, SAVED, old.get(SAVED))
    # Any change to the settings was meant for this one. The paths are those of both.
    panel, built = read_panel_of(old), record.settings.to_keys()
    store_panel(block, panel)
    if PANEL_SETTINGS in old and panel.get("maps.height") == built["maps.height"]:
        store_panel(old, built | {key: v for key, v in panel.items() if key.startswith("maps.")})
    else:
        journal.set_property(old, PANEL_SETTINGS, None)
    for obj in objects:
        store_value(obj, "terrain", block)
    is_original = read_record(block).id == record.id
    if is_original:
        journal.set_property(block, CURVES, old[CURVES].to_dict() if CURVES in old else None)
        journal.set_property(old, CURVES, None)
    _share_out_curves(terrain.scene, *((block, old) if is_original else (old, block)), held)
    journal.remove_if_unused(old)
    keep_spares(terrain.scene)


def _tell_apart(scene: Scene) -> None:
    """Give each terrain whose id an older one has, as when it was appended twice, another id."""
    seen = set()
    for block in _list_blocks(scene):
        if (record := read_record(block)).id in seen:
            store_record(replace(record, id=uuid.uuid4().hex), block)
        seen.add(record.id)
        claim_curves(block)


def _settle_in_place(terrain: SceneTerrain) -> None:
    """Bring curves and water to where the terrain now stands, and record that place."""
    if terrain.frame is not terrain.record.frame:
        carry_curves(SceneCurves(terrain.scene, terrain.block))
        carry_overlays(terrain, terrain.frame)
        store_record(replace(terrain.record, frame=terrain.frame), terrain.block)


def settle_terrain(context: Context) -> None:
    """Within an action, give the active terrain all that is its own. A linked one is left."""
    terrain = find_terrain(context, read_only=True)
    if not terrain or terrain.block.library or any(map(is_linked, terrain.members[:1])):
        return
    if sum(PROPERTY in text for text in bpy.data.texts) > 1:
        _tell_apart(context.scene)
    else:
        claim_curves(terrain.block)
    if _is_shared(terrain := terrain.read_again()):
        keep_pencil_work(terrain.block, read_panel_of(terrain.block))  # a copy has only that
        _separate_record(terrain)
    if terrain := find_terrain(context):
        _settle_in_place(terrain)


def keep_belongings() -> None:
    """Before the file is saved, tie unsaved painting and new curves to their terrains."""
    for scene in (scene for scene in bpy.data.scenes if not scene.library):
        with suppress(InputError):  # from a newer tilegen
            blocks = _list_blocks(scene)
            for block in blocks:
                keep_pencil_work(block, read_panel_of(block))
                if not _is_shared(SceneTerrain(scene, block)):
                    hold_curves(SceneCurves(scene, block))
            if not blocks:
                keep_pencil_work(scene, read_panel_of(scene))
