"""Moving a terrain from land 1's default dictionary to today's, without moving its ground.

Update rebuilds the tiles whose type differs from the record's copy of it. So the record takes
today's defaults, as if it had been built with them. Default dispersions and strata are written
out as settings instead, since new ground must fit the heights of the old.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Text

from ...errors import InputError
from ...maps.painted import PaintedMaps
from ...maps.reading import read_painted
from ...numerics.arrays import marked_keys
from ...project.colors import color_name
from ...project.dictionary import (
    SCALED_KEYS,
    TYPE_OPTIONS,
    TerrainType,
    Types,
    default_types,
    parse_type,
    read_dictionary,
    read_tables,
    relief_scale,
    type_setting,
)
from ...project.overrides import overridden, tile_setting
from ...project.settings import Settings
from ..data.record import TerrainRecord
from ..project.open_maps import make_readers

LATER_TYPES = {1: {"alpine", "badlands", "swamp", "plateau", "ramp", "farmland"}, 2: {"farmland"}}
"""The default types that each land lacked. In its dictionaries, such a name is the user's."""
_OLD_BUILDINGS: dict[str, tuple[object, ...]] = {
    "spacing": (16, 19),
    "max_slope": (7,),
    "min_size": (0.9, 1.2),
    "max_size": (1.1, 1.3),
    "density": (11,),
    "min_water": (2,),
    "clumping": (0, 0.3),
    "clump_size": (110,),
}
"""The values that the default town's houses and chapels had, where today's have others."""
_OLD_WILLOWS: dict[str, tuple[object, ...]] = {"model": ("broadleaf",)}


def _flatten(table: Mapping[str, Any], prefix: str = "types") -> Iterator[tuple[str, Any]]:
    """Yield the project key and the value of everything in some types' tables."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}.{key}")
        else:
            yield f"{prefix}.{key}", value


def _settings_for(kind: TerrainType) -> dict[str, Any]:
    """Return the settings that give a type with no dictionary file."""
    default = default_types().get(kind.name)
    table = default.table if default else {key: each.default for key, each in TYPE_OPTIONS.items()}
    usual, stored = (dict(_flatten({kind.name: each})) for each in (table, kind.table))
    return {key: value for key, value in stored.items() if value not in (usual.get(key), None)}


def _shut_out_default(kind: TerrainType, inheriting: TerrainType) -> dict[str, Any]:
    """Return the settings that keep a user's type from inheriting from a default of its name."""
    table = {**kind.table, "ground": color_name(kind.ground)}
    stored, today = (dict(_flatten({kind.name: e})) for e in (table, inheriting.table))
    rules = inheriting.table["scatter"].keys() - table["scatter"].keys()
    return {key: v for key, v in stored.items() if v not in (today.get(key), None)} | {
        type_setting(kind.name, f"scatter.{rule}.density"): 0.0 for rule in rules
    }


def _read_as_built(
    record: TerrainRecord, path: Path | None, settings: Mapping[str, Any], scale: float
) -> Types:
    """Return today's types for the record, by their names in lower case.

    A key of the dictionary file keeps the stored value, so Update still sees a later edit of it.
    """
    stored = dict(_flatten({kind.name: kind.table for kind in record.painted.types}))
    in_file = dict(_flatten(read_tables(path))) if path else {}
    as_built = {key: stored[key] for key in in_file if key in stored}
    changes = {**as_built, **record.settings.changes, **settings}
    return {kind.name.lower(): kind for kind in read_dictionary(path, changes, scale)}


def _is_readable(record: TerrainRecord, path: Path | None) -> bool:
    try:
        return bool(_read_as_built(record, path, {}, 1))
    except InputError:
        return False


def migrate_types(
    record: TerrainRecord, dictionary: str | None, land: int
) -> tuple[PaintedMaps, dict[str, Any]]:
    """Return the record's maps with today's types, and the `types.` settings that go with them.

    `dictionary` is the user's file, "" if there is none, or None if it is lost. If it is lost or
    cannot be read, the settings say all that it said.
    """
    painted, settings = record.painted, dict[str, Any]()
    path = Path(dictionary) if dictionary else None
    if dictionary is None or not _is_readable(record, path):
        path = None
        settings = {key: v for kind in painted.types for key, v in _settings_for(kind).items()}
    types = _read_as_built(record, path, settings, 1)
    for kind in painted.types:
        if kind.name.lower() in LATER_TYPES[land] & types.keys():
            settings |= _shut_out_default(kind, types[kind.name.lower()])
    # The record does not say whether the height map is in metres, so allow for both.
    for in_metres in (True, False):
        scale = 1 if painted.direct else relief_scale(record.settings, in_metres)
        types = _read_as_built(record, path, settings, scale)
        settings |= {
            type_setting(kind.name, key): kind.table[key]
            for kind in (painted.types[index] for index in record.world.types_within())
            for key in SCALED_KEYS
            if (today := types.get(kind.name.lower())) and kind.table[key] != today.table[key]
        }
    types = _read_as_built(record, path, settings, scale)
    types |= {kind.name.lower(): kind for kind in painted.types if kind.name.lower() not in types}
    numbers = np.array([list(types).index(kind.name.lower()) for kind in painted.types])
    type_index = None if painted.type_index is None else numbers[painted.type_index]
    return replace(painted, types=tuple(types.values()), type_index=type_index), settings


def add_later_rules(painted: PaintedMaps) -> PaintedMaps:
    """Give the types the scatter rules that their defaults have gained, as if they had had them.

    So no tile counts as changed, and only those that are strewn again get the new items.
    """

    def complete(kind: TerrainType) -> TerrainType:
        if not (default := default_types().get(kind.name)):
            return kind
        rules = default.table["scatter"] | kind.table["scatter"]
        for name, usual in default.table["scatter"].items():
            old = _OLD_BUILDINGS.items() if usual["lanes"] else ()
            old = _OLD_WILLOWS.items() if usual["model"] == "willow" else old
            rules[name] = rules[name] | {k: usual[k] for k, was in old if rules[name][k] in was}
        return replace(
            parse_type(kind.name, {**kind.table, "scatter": rules}, ""), written=kind.written
        )

    return replace(painted, types=tuple(map(complete, painted.types)))


def keep_tile_types(
    block: Text, record: TerrainRecord, panel: Settings, land: int
) -> dict[str, str]:
    """Return overrides for the pixels whose inexact colour is now nearer to a later type's."""
    try:
        today = read_painted(panel, make_readers(block)) if panel.terrain_map else None
    except InputError:
        return {}
    stored = record.painted.type_index
    if not today or today.type_index is None or stored is None or stored.shape != today.level.shape:
        return {}
    later = LATER_TYPES[land]
    is_later = np.array([kind.name in later for kind in today.types])[today.type_index]
    keys = set(marked_keys(is_later)).difference(overridden(panel.changes, "type"))
    names = {(x, y): record.painted.types[stored[y, x]].name for x, y in sorted(keys)}
    return {tile_setting(key, "type"): v for key, v in names.items() if v not in later}
