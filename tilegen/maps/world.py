"""The three maps, read and checked against each other."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..arrays import Array, Key
from ..errors import InputError
from .dictionary import TerrainType, read_dictionary
from .dispersion import read_dispersion
from .images import ImageReader, grey_levels, read_image, read_with_pillow, require_painted
from .limits import MAX_TILES, MAX_VERTICES
from .project import relocated
from .settings import Settings
from .terrain_map import types_by_color, types_by_level


@dataclass(frozen=True, eq=False)
class World:
    """All that a build needs. Arrays hold one value per tile, north row first, in metres."""

    settings: Settings
    types: tuple[TerrainType, ...]
    type_index: Array
    level: Array
    below: Array
    above: Array

    @property
    def columns(self) -> int:
        return self.level.shape[1]

    @property
    def rows(self) -> int:
        return self.level.shape[0]

    @property
    def sea(self) -> float:
        """The sea's level, which is below everything if there is no sea."""
        return -math.inf if self.settings.sea_level is None else self.settings.sea_level

    @cached_property
    def keys(self) -> list[Key]:
        return [(x, y) for y in range(self.rows) for x in range(self.columns)]

    @cached_property
    def influence(self) -> Array:
        return self.per_tile([kind.influence for kind in self.types])

    @cached_property
    def holds_level(self) -> Array:
        return self.per_tile([kind.generator.holds_level for kind in self.types])

    @cached_property
    def painted_water(self) -> Array:
        return self.per_tile([kind.is_water for kind in self.types])

    @cached_property
    def inland_water(self) -> Array:
        return self.painted_water & (self.level > self.sea)

    @cached_property
    def spread(self) -> tuple[Array, Array]:
        """The dispersion below and above that is in effect: level ground has none."""
        return self.below * ~self.holds_level, self.above * ~self.holds_level

    def per_tile(self, per_type: list[float]) -> Array:
        return np.array(per_type)[self.type_index]

    def contains(self, key: Key) -> bool:
        return 0 <= key[0] < self.columns and 0 <= key[1] < self.rows

    def type_of(self, key: Key) -> TerrainType:
        return self.types[self.type_index[key[1], key[0]]]


def _check_world_size(path: Path, columns: int, rows: int, resolution: int) -> None:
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
        path, reader, lambda w, h: _check_world_size(path, w, h, settings.resolution)
    )
    require_painted(pixels, path)
    return settings.height_offset + settings.height_scale * grey_levels(pixels, path)


def _read_type_index(
    settings: Settings, reader: ImageReader, types: tuple[TerrainType, ...], level: Array
) -> Array:
    if not settings.terrain_map:
        return types_by_level(level, types, settings)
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


def read_world(settings: Settings, reader: ImageReader = read_with_pillow) -> World:
    level = _read_levels(settings, reader)
    types = read_dictionary(Path(relocated(settings.dictionary)) if settings.dictionary else None)
    type_index = _read_type_index(settings, reader, types, level)
    dispersion = np.array([kind.dispersion for kind in types])[type_index]
    if settings.dispersion_map:
        written = read_dispersion(
            Path(relocated(settings.dispersion_map)), level.shape[1], level.shape[0]
        )
        dispersion = np.where(np.isnan(written), dispersion, written)
    return World(settings, types, type_index, level, dispersion[..., 0], dispersion[..., 1])
