"""The maps as saved land holds them, for a project whose large map or elevation data is gone.

A grey for each tile can be written to a file again. What was read from any other map cannot, but
the saved land has all of it.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry.tile_rect import TileRect
from ..maps.auto_types import types_of_survey
from ..maps.formats.gis import parts_of
from ..maps.painted import PaintedMaps
from ..maps.readers import Readers
from ..maps.reading import add_look, read_painted, read_types
from ..maps.writing import MAP_NAMES, is_unfiled
from ..project.dictionary import SCALED_KEYS, TerrainType, relief_scale, type_number
from ..project.project_file import relocated
from ..project.settings import Settings
from .encoding import INDEX, READING, decode_index, decode_land, describe_reading
from .folder import read_file, read_files
from .land import StoredLand


def list_missing_maps(settings: Settings) -> list[str]:
    values = settings.to_keys()
    paths = (
        Path(relocated(values[key]))
        for key in MAP_NAMES
        if values[key] and not is_unfiled(values[key])
    )
    return [path.name for path in paths if not all(map(os.path.exists, parts_of(path)))]


def _scale_types(land: StoredLand, settings: Settings) -> tuple[TerrainType, ...]:
    """Return the project's types, scaled for heights in metres if the land's were."""
    saved = {kind.name: kind.table for kind in land.painted.types}

    def count_alike(in_metres: bool) -> int:
        types = read_types(settings, relief_scale(land.settings, in_metres))
        return sum(k.table[n] == saved.get(k.name, {}).get(n) for k in types for n in SCALED_KEYS)

    return read_types(settings, relief_scale(settings, max(True, False, key=count_alike)))


def _recall_maps(land: StoredLand, settings: Settings) -> PaintedMaps:
    """Return the maps that the land was built from, with the project's types."""
    own, size = land.painted, land.settings.tile_size
    is_from_file = (settings.scale or not settings.tile_size_is_set) and size != settings.tile_size
    sized = replace(settings, tile_size=size) if is_from_file else settings
    types = read_types(settings) if own.direct else _scale_types(land, sized)
    used, inverse = np.unique(own.find_types(settings), return_inverse=True)
    numbers = np.array([type_number(types, own.types[n].name, settings.saved_land) for n in used])
    maps = PaintedMaps(
        types,
        own.level,
        numbers[inverse].reshape(own.level.shape),
        own.dispersion,
        size if is_from_file else None,
        paintable=False,
        survey=own.survey,
    )
    if own.direct:
        heights = land.assemble(TileRect.of(land.world), base=True).heights
        return replace(maps, direct=replace(own.direct, heights=heights))
    if survey := own.survey:  # the land's tiles include their overrides, and it does not
        kinds = maps.type_index if settings.terrain_map else types_of_survey(survey, types, sized)
        dispersion = maps.dispersion if settings.dispersion_map else survey.dispersion
        return replace(maps, level=survey.level, type_index=kinds, dispersion=dispersion)
    return maps


def _was_read_alike(settings: Settings) -> bool:
    """Return whether the saved land can stand in for these maps."""
    path = Path(settings.saved_land) / INDEX
    try:
        reading = decode_index(read_file(path), path).get(READING)
    except InputError:  # the missing map is the first thing to mend
        return False
    return bool(reading == json.loads(json.dumps(describe_reading(settings))))


def read_project_maps(settings: Settings, readers: Readers) -> PaintedMaps:
    """Read the maps. If one is gone, take them from saved land that read the same ones alike."""
    if settings.saved_land and (gone := list_missing_maps(settings)) and _was_read_alike(settings):
        folder = Path(settings.saved_land)
        maps = _recall_maps(decode_land(read_files(folder), folder), settings)
        note = f"Cannot find {' or '.join(gone)}, so the saved land's copy of the maps is used"
        return add_look(replace(maps, remarks=(note,)), settings, readers)
    return read_painted(settings, readers)
