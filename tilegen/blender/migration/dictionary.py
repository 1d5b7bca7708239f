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

from ...errors import InputError
from ...maps.painted import PaintedMaps
from ...project.dictionary import (
    SCALED_KEYS,
    TYPE_OPTIONS,
    TerrainType,
    Types,
    default_types,
    read_dictionary,
    read_tables,
    relief_scale,
    type_setting,
)
from ..data.record import TerrainRecord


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


def _read_as_built(
    record: TerrainRecord, path: Path | None, settings: Mapping[str, Any], scale: float
) -> Types:
    """Return today's types for the record, by name.

    A key of the dictionary file keeps the stored value, so Update still sees a later edit of it.
    """
    stored = dict(_flatten({kind.name: kind.table for kind in record.painted.types}))
    in_file = dict(_flatten(read_tables(path))) if path else {}
    as_built = {key: stored[key] for key in in_file if key in stored}
    changes = {**as_built, **record.settings.changes, **settings}
    return {kind.name: kind for kind in read_dictionary(path, changes, scale)}


def _is_readable(record: TerrainRecord, path: Path | None) -> bool:
    try:
        return bool(_read_as_built(record, path, {}, 1))
    except InputError:
        return False


def migrate_types(
    record: TerrainRecord, dictionary: str | None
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
    # The record does not say whether the height map is in metres, so allow for both.
    for in_metres in (True, False):
        scale = 1 if painted.direct else relief_scale(record.settings, in_metres)
        types = _read_as_built(record, path, settings, scale)
        settings |= {
            type_setting(kind.name, key): kind.table[key]
            for kind in (painted.types[index] for index in record.world.types_within())
            for key in SCALED_KEYS
            if kind.name in types and kind.table[key] != types[kind.name].table[key]
        }
    types = _read_as_built(record, path, settings, scale)
    types |= {kind.name: kind for kind in painted.types if kind.name not in types}
    numbers = np.array([list(types).index(kind.name) for kind in painted.types])
    type_index = None if painted.type_index is None else numbers[painted.type_index]
    return replace(painted, types=tuple(types.values()), type_index=type_index), settings
