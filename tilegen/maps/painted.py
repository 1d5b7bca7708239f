"""The three maps, read and checked against each other, and the world that they add up to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError, suggestion
from .dictionary import TerrainType, read_dictionary
from .dispersion import parse_cell, parse_dispersion
from .files import read_text
from .images import ImageReader, grey_levels, read_image, read_with_pillow, require_painted
from .limits import MAX_TILES, MAX_VERTICES
from .overrides import overridden, overridden_tiles, tile_setting
from .project import relocated
from .settings import Settings
from .terrain_map import types_by_color, types_by_level
from .world import World


@dataclass(frozen=True)
class Readers:
    """In Blender these also see what was painted or typed but not saved."""

    image: ImageReader = read_with_pillow
    text: Callable[[Path], str] = read_text


@dataclass(frozen=True, eq=False)
class Painted:
    """What the maps say, before overrides and defaults. One value per tile, north row first."""

    types: tuple[TerrainType, ...]
    level: Array
    type_index: Array | None
    """None where types follow from the level."""
    dispersion: Array
    """Metres below and above; NaN where the type's default applies."""

    def world(self, settings: Settings) -> World:
        """With the settings' overrides. Those outside the map wait for it to grow."""
        rows, columns = self.level.shape
        levels, kinds, spreads = (
            {
                (y, x): value
                for (x, y), value in overridden(settings.changes, name).items()
                if x < columns and y < rows
            }
            for name in ("level", "type", "dispersion")
        )
        level, dispersion = self.level.copy(), self.dispersion.copy()
        for pixel, value in levels.items():
            level[pixel] = value
        for pixel, text in spreads.items():
            dispersion[pixel] = parse_cell(text, tile_setting(pixel[::-1], "dispersion"))
        if self.type_index is None:
            type_index = types_by_level(level, self.types, settings)
        else:
            type_index = self.type_index.copy()
        for pixel, name in kinds.items():
            type_index[pixel] = self._index_of(name, tile_setting(pixel[::-1], "type"))
        defaults = np.array([kind.dispersion for kind in self.types])[type_index]
        below, above = np.moveaxis(np.where(np.isnan(dispersion), defaults, dispersion), -1, 0)
        return World(settings, self.types, type_index, level, below, above)

    def notes(self, settings: Settings) -> list[str]:
        """What the user should know about how the maps were read."""
        rows, columns = self.level.shape
        outside = [
            (x, y) for x, y in overridden_tiles(settings.changes) if x >= columns or y >= rows
        ]
        return [f"Tile {min(outside)} has an override, but lies outside the map"] if outside else []

    def _index_of(self, name: str, where: str) -> int:
        names = [kind.name for kind in self.types]
        if name not in names:
            raise InputError(f'{where}: there is no type "{name}". {suggestion(name, names)}')
        return names.index(name)


def check_world_size(path: Path, columns: int, rows: int, resolution: int) -> None:
    if columns * rows > MAX_TILES:
        raise InputError(
            f"{path}: {columns} x {rows} pixels would be {columns * rows:,} tiles, each an object; "
            f"the limit is {MAX_TILES:,}. Scale the maps down: 16 x 16 is a good size."
        )
    if (vertices := columns * rows * (resolution + 1) ** 2) > MAX_VERTICES:
        most = int((MAX_VERTICES / (columns * rows)) ** 0.5) - 1
        raise InputError(
            f"{path}: {columns} x {rows} tiles at resolution {resolution} would be {vertices:,} "
            f"vertices; the limit is {MAX_VERTICES:,}. Set grid.resolution to {most} or less."
        )


def _read_levels(settings: Settings, reader: ImageReader) -> Array:
    if not settings.height_map:
        raise InputError("There is no height map. Choose a greyscale picture for maps.height.")
    path = Path(relocated(settings.height_map))
    pixels = read_image(
        path, reader, lambda w, h: check_world_size(path, w, h, settings.resolution)
    )
    require_painted(pixels, path)
    return settings.height_offset + settings.height_scale * grey_levels(pixels, path)


def _read_type_index(
    settings: Settings, reader: ImageReader, types: tuple[TerrainType, ...], level: Array
) -> Array | None:
    if not settings.terrain_map:
        return None
    path = Path(relocated(settings.terrain_map))

    def check_size(columns: int, rows: int) -> None:
        if (rows, columns) != level.shape:
            raise InputError(
                f"{path}: it is {columns} x {rows} pixels, but {settings.height_map} is "
                f"{level.shape[1]} x {level.shape[0]}. Make the maps the same size."
            )

    pixels = read_image(path, reader, check_size)
    require_painted(pixels, path)
    return types_by_color(pixels, types, path, settings)


def read_types(settings: Settings) -> tuple[TerrainType, ...]:
    path = Path(relocated(settings.dictionary)) if settings.dictionary else None
    return read_dictionary(path, settings.changes)


def read_painted(settings: Settings, readers: Readers) -> Painted:
    level, types = _read_levels(settings, readers.image), read_types(settings)
    type_index = _read_type_index(settings, readers.image, types, level)
    dispersion = np.full((*level.shape, 2), np.nan)
    if settings.dispersion_map:
        path = Path(relocated(settings.dispersion_map))
        dispersion = parse_dispersion(readers.text(path), path, level.shape[1], level.shape[0])
    return Painted(types, level, type_index, dispersion)


def read_world(settings: Settings, readers: Readers | None = None) -> World:
    return read_painted(settings, readers or Readers()).world(settings)
