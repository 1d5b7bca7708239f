"""Giving a terrain of format 1 or 2 its own maps and curves, and marking its water as built.

In those formats a painted map went by its file's path, for any terrain to find, and nothing but the
scene held the curves.
"""

import os
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Text

from ...errors import InputError
from ...maps.painted import PaintedMaps
from ...maps.world import World
from ...maps.writing import MAP_VALUES, map_contents
from ..curves.loading import attach_curves
from ..curves.reading import SceneCurves
from ..data import attributes, journal
from ..data.kept_maps import (
    FILE_BEFORE,
    MAP_PATH,
    copy_map,
    hold_map,
    release_map,
)
from ..data.record import read_record
from ..data.tile import get_block, get_overlay_name
from ..project.keeping import keep_maps
from ..project.open_maps import is_unsaved, read_maps, read_texts
from ..project.panel_settings import FOLDER, PANEL_SETTINGS, read_panel_of, store_panel
from ..terrain.overlays import CHECKSUM, mark_as_built


def _find_painted_files() -> dict[object, Path]:
    """Return the painted maps that have files, each with the path that it had when it was saved."""
    saved_in = next((scene[FOLDER] for scene in bpy.data.scenes if FOLDER in scene), None)
    blocks = (*bpy.data.images, *bpy.data.texts)
    painted = (d for d in blocks if FILE_BEFORE in d and MAP_PATH not in d and not d.library)
    return {data: Path(bpy.path.abspath(data.filepath, start=saved_in)) for data in painted}


def share_out_maps(blocks: list[Text]) -> None:
    """Give each terrain the painted maps that it names. Where two name one, each gets its own."""
    scenes = [scene for scene in bpy.data.scenes if PANEL_SETTINGS in scene and not scene.library]
    if not (blocks or scenes):
        return
    unfiled = {d: Path(d[MAP_PATH]) for d in (*bpy.data.images, *bpy.data.texts) if MAP_PATH in d}
    kept, taken = _find_painted_files() | (unfiled if blocks else {}), set[object]()
    for owner in (*blocks, *scenes):
        settings = [
            read_panel_of(owner),
            *[read_record(b).settings.to_keys() for b in blocks if b == owner],
        ]
        named = {
            os.path.normpath(each[key]) for each in settings for key in MAP_VALUES if each.get(key)
        }
        for data, path in kept.items():
            if os.path.normpath(path) not in named or (owner in scenes and data in unfiled):
                continue
            is_taken = data in taken and owner in blocks
            release_map(owner, data)
            hold_map(owner, copy_map(data) if is_taken else data, Path(os.path.normpath(path)))
            journal.assign(data, use_fake_user=False)
            taken.add(data)


def mark_water(objects: list[Object], world: World) -> None:
    """Give the water the checksum by which remodelling is told. A sea that was raised gets none."""
    for obj in objects:
        if (name := get_overlay_name(obj)) and CHECKSUM not in obj.data and obj.data.vertices:
            heights = attributes.read(obj.data, "position")[:, 2]
            if name != "Sea" or np.abs(heights - world.sea).max() < 0.01:
                mark_as_built(obj.data)


def _name_types(painted: PaintedMaps) -> list[str]:
    indices = () if painted.type_index is None else painted.type_index.ravel()
    return [painted.types[index].name for index in indices]


def _keep_built_maps(block: Text) -> None:
    """Keep the values that the terrain was built from as painting, where its files differ."""
    record = read_record(block)
    settings, built, values = record.settings, record.painted, record.settings.to_keys()
    if settings.tiles or not built.paintable:
        return
    read = read_maps(block, settings)
    if read.level.shape != built.level.shape:
        return
    is_same = {
        "level": np.allclose(read.level, built.level, rtol=0, atol=settings.height_scale / 65535),
        "type": _name_types(read) == _name_types(built),
        "dispersion": np.allclose(read.dispersion, built.dispersion, equal_nan=True),
    }
    lost = [
        n
        for key, n in MAP_VALUES.items()
        if values[key] and not is_same[n] and not is_unsaved(block, Path(values[key]))
    ]
    contents = map_contents(built, settings, lost, read_texts(block, settings))
    store_panel(block, keep_maps(block, read_panel_of(block), contents))


def make_up_for_append(block: Text) -> None:
    """Make an appended terrain's curves and painting again, from its record."""
    scene, record = bpy.context.scene, read_record(block)
    with suppress(InputError):  # which the next build reports
        _keep_built_maps(block)
    is_here = any(get_block(obj) == block for obj in scene.objects)
    if is_here and not SceneCurves(scene, block).objects:
        attach_curves(scene, block, record.world.features)
