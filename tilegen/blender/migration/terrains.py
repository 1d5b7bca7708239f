"""Migrating a terrain whose record has format 1 or 2.

Those formats name one of two engines, land 1 or land 2, and may have a third look, the classic
one. `files/migrations.py` makes their settings readable. This does the rest, once, so that the next
Update finds nothing to change and rebuilt tiles match those that stand.
"""

import json
import math
import zlib
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any

import bpy
from bpy.types import Mesh, Object, Text

from ...land.rework.history import mark_baked
from ...land.stage import Stage
from ...look.channels import BASE, COLOR, GENERATED
from ...maps.writing import MAP_VALUES, map_contents
from ...project.dictionary import type_setting
from ...project.project_file import is_preset_file
from ...project.settings import OPTIONS, STYLIZED, Settings
from ..data import attributes, journal, layers
from ..data.marks import find_marked
from ..data.record import PROPERTY, TerrainRecord, read_record, store_record
from ..data.tile import Tile, get_block
from ..look.material import format_mark, group_textures, make_ground_recipe, make_water_recipe
from ..project.keeping import keep_maps
from ..project.panel_settings import read_panel_of, store_panel
from ..terrain.instancer import extend_tree, find_scatter_groups, read_without_normals
from ..terrain.refining import get_kept_grids
from ..terrain.settling import note_watered
from .belongings import make_up_for_append, mark_water, share_out_maps
from .dictionary import LATER_TYPES, add_later_rules, keep_tile_types, migrate_types
from .old_villages import keep_lanes, note_old_towns

_ONE_ENGINE_FORMAT = 3
_COLOR_CRC = "tilegen_color_checksum"
"""What a tile of format 1 has in place of its layers' checksums."""
_LAND_1_RIVER_AREA = 1.6
"""The square tiles that had to drain through a point for a river to show."""
_SEA_NUDGE = 0.001
"""Metres: enough that no ground lies at exactly the sea level."""


@lru_cache(maxsize=8)
def _land_of(stored: str) -> int | None:
    """Return the engine that built a stored record, or None if it needs no migration."""
    record = json.loads(stored)
    return record.get("land", 1) if record["format"] < _ONE_ENGINE_FORMAT else None


def _is_lost_preset_file(name: str, land: int) -> bool:
    """Return whether a path stood for a file of land 1's presets, which today's differ from."""
    usual = name.replace("\\", "/").replace("/presets/land1/", "/presets/")
    return (land == 1 or usual != name.replace("\\", "/")) and is_preset_file(usual)


def _pack_preset_maps(block: Text, record: TerrainRecord, land: int) -> dict[str, Any]:
    """Put lost presets' maps into the .blend, from the record. Return the settings for them."""
    values = record.settings.to_keys()
    lost = [key for key in MAP_VALUES if _is_lost_preset_file(values[key], land)]
    contents = map_contents(record.painted, record.settings, [MAP_VALUES[key] for key in lost])
    return keep_maps(block, {}, contents)


def _keep_the_sea(record: TerrainRecord) -> dict[str, Any]:
    """Return a sea level under which the maps imply no other sea than land 1 gave them.

    Land 1 did not take water along the map's edge for a sea, nor sink elevation data's ocean.
    """
    stated, lowest = record.settings.sea_level, record.world.height_range[0]
    if stated != record.world.settings.sea_level:
        return {"grid.sea_level": float(math.floor(lowest - 1))}
    if stated is not None and not record.painted.paintable and lowest < stated + _SEA_NUDGE:
        return {"grid.sea_level": stated - _SEA_NUDGE}
    return {}


def _keep_the_rivers(record: TerrainRecord) -> dict[str, Any]:
    """Return the settings under which land 1's rivers go on through a repainted patch.

    They began sooner than today's, and crossed towns.
    """
    world = record.world
    if world.direct or not world.settings.drainage:
        return {}
    usual = replace(world, settings=replace(world.settings, river_amount=1.0)).river_area
    amount = min(round(usual / _LAND_1_RIVER_AREA, 2), OPTIONS["drainage.rivers"].high)
    dry = (world.types[index] for index in world.types_within() if not world.types[index].rivers)
    return {"drainage.rivers": amount} | {type_setting(kind.name, "rivers"): True for kind in dry}


def _bake_variants(tile: Tile) -> None:
    """Make a tile's variant its base. Today's engine could not make it again to step back to it."""
    tile.set_history(mark_baked(tile.history))
    for mesh in (tile.mesh, *get_kept_grids([tile.mesh])):
        if GENERATED in mesh.attributes:
            attributes.write(mesh, BASE, attributes.read(mesh, GENERATED), "FLOAT")
        layers.forget_base(mesh)


def _convert_checksum(mesh: Mesh) -> None:
    """Give a tile of format 1 the checksum that tells whether its colours were painted by hand."""
    if _COLOR_CRC in mesh and COLOR in mesh.attributes and layers.CHECKSUMS not in mesh:
        colors = attributes.read(mesh, COLOR)
        is_painted = mesh[_COLOR_CRC] != str(zlib.crc32(colors.data))
        checksums = {COLOR: -1 if is_painted else layers.compute_checksum(colors)}
        journal.set_property(mesh, layers.CHECKSUMS, checksums)
        journal.set_property(mesh, _COLOR_CRC, None)


def _keep_material(objects: list[Object], name: str, recipe: object) -> None:
    """Mark the material of this name that most of the objects wear as made by today's recipe.

    Rebuilt tiles then get it too, as they get any material of tilegen's that the user has changed.
    """
    worn = filter(None, (obj.data.materials[0] for obj in objects if obj.data.materials))
    named = Counter(each for each in worn if each.get(PROPERTY, "").startswith(f'["{name}"'))
    for material, _ in named.most_common(1):
        if not material.library:
            journal.set_property(material, PROPERTY, format_mark(name, recipe))


def _strip_scatter_normals() -> None:
    """Make release 0.1's Scatter group read tiles without the normals that can crash Blender."""
    for tree in find_scatter_groups():
        for info in [node for node in tree.nodes if node.type == "OBJECT_INFO"]:
            targets = [link.to_socket for link in info.outputs["Geometry"].links]
            if targets and info.transform_space == "RELATIVE" and info.inputs[0].is_linked:
                ground = read_without_normals(extend_tree(tree, *targets), info)
                for socket in targets:
                    tree.links.new(ground, socket)


def _migrate_panel(block: Text, built: dict[str, Any], changes: dict[str, Any]) -> None:
    """Make the same changes to the panel's settings, but for any that the user has changed."""
    panel = read_panel_of(block)
    shown = Settings.from_keys(panel).to_keys()
    untouched = {key: v for key, v in changes.items() if shown.get(key) == built.get(key)}
    store_panel(block, {**panel, **untouched})


def _migrate(block: Text, land: int) -> None:
    record = read_record(block)
    built, changes = record.settings.to_keys(), _pack_preset_maps(block, record, land)
    is_dictionary_lost = _is_lost_preset_file(record.settings.dictionary, land)
    if is_dictionary_lost:
        changes["maps.dictionary"] = ""
    if land == 1:
        changes |= _keep_the_sea(record) | _keep_the_rivers(record)
    is_name_taken = any(kind.name.lower() in LATER_TYPES[land] for kind in record.painted.types)
    if land == 1 or is_dictionary_lost or is_name_taken:
        # The panel's path, unlike the record's, has followed a folder that was moved.
        dictionary = read_panel_of(block).get("maps.dictionary", "")
        record = replace(record, settings=Settings.from_keys(built | changes))
        dictionary = None if is_dictionary_lost else dictionary
        painted, type_settings = migrate_types(record, dictionary, land)
        record, changes = replace(record, painted=painted), changes | type_settings
    else:
        record = replace(record, painted=add_later_rules(record.painted))
    panel = Settings.from_keys({**read_panel_of(block), **changes})
    changes |= keep_tile_types(block, record, panel, land)
    _migrate_panel(block, built, changes)
    if len(group_textures(record.world)) > 1:
        # With so many textures the ground had the classic look. The next Update brings the panel's.
        changes["look.style"] = STYLIZED
    record = replace(record, settings=Settings.from_keys(built | changes))
    record = replace(record, painted=note_old_towns(block, record))
    store_record(record, block)

    objects = [obj for obj in bpy.data.objects if get_block(obj) == block]
    for tile in filter(None, map(Tile.of, objects)):
        _convert_checksum(tile.mesh)
        layers.note_unpainted(tile.mesh)
        keep_lanes(tile.mesh)
        if land == 1 and tile.history:
            _bake_variants(tile)
    note_watered(objects)
    for material in find_marked(bpy.data.materials, format_mark("Stand-ins", None)):
        journal.set_property(material, PROPERTY, format_mark("Stand-ins", "hazy"))
    _strip_scatter_normals()
    mark_water(objects, record.world)
    world = record.world
    _keep_material(objects, "Water", make_water_recipe(world))
    if record.stage == Stage.BLUR:
        _keep_material(objects, "Ground", make_ground_recipe(world, group_textures(world)[0]))


def list_old_terrains() -> list[Text]:
    """Return the records in the open file that need migrating, but for linked ones."""
    blocks = (text for text in bpy.data.texts if PROPERTY in text and not text.library)
    return [block for block in blocks if _land_of(block[PROPERTY])]


def migrate_terrains(is_opened: bool = False) -> None:
    """Migrate the terrains that need it. Unless the file `is_opened` now, they were appended."""
    if (blocks := list_old_terrains()) and not is_opened:
        share_out_maps(blocks)
    for block in blocks:
        _migrate(block, _land_of(block[PROPERTY]) or 1)
        if not is_opened:
            make_up_for_append(block)
