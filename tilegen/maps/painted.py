"""What the maps say, and the world that they add up to with the overrides."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..numerics.arrays import Array, marked_keys
from ..numerics.mirror import FLIPS, copied
from ..project.climates import CLIMATES
from ..project.colors import parse_color
from ..project.dictionary import TYPE_OPTIONS, TerrainType, has_own_color, type_number
from ..project.dispersion_cell import parse_cell
from ..project.feature_settings import FEATURES
from ..project.overrides import overridden, overridden_tiles, tile_setting
from ..project.settings import Settings
from .auto_types import types_by_level
from .painted_water import level_lakes
from .sea import at_sea_level, painted_sea, sunk, surface_of, with_shelf
from .stamps import Stamps, read_stamps
from .survey import Survey
from .tactics_notes import tactics_notes
from .texture_folder import OwnTextures
from .world import Direct, OldTowns, World


def _with_plain_rock(kind: TerrainType) -> TerrainType:
    """Return the type with a rock colour that tints nothing, unless the user gave it one."""
    plain = parse_color(TYPE_OPTIONS["rock"].default, "rock", kind.name)
    return kind if has_own_color(kind, "rock") else replace(kind, rock=plain)


@dataclass(frozen=True, eq=False)
class PaintedMaps:
    """The maps as read: one value per tile, north row first, before overrides and defaults."""

    types: tuple[TerrainType, ...]
    level: Array
    type_index: Array | None
    """Each tile's index into `types`, or None if types follow from the level."""
    dispersion: Array
    """Metres below and above; NaN where the type's default applies."""
    tile_size: float | None = None
    """The tile size in metres, if the size of the height map's pixels decides it."""
    paintable: bool = True
    """Whether the height map is a grey for each tile."""
    direct: Direct | None = None
    remarks: tuple[str, ...] = ()
    kept_sea: float | None = None
    """The level that a painted sea had before an Update, which must not move every coast."""
    textures: OwnTextures = field(default_factory=dict)
    summary: str = ""
    """The size, cell and heights that were read, unless the map is plain painted greys."""
    old_towns: OldTowns = field(default_factory=OldTowns)
    survey: Survey | None = None
    stamps: Stamps = field(default_factory=dict)
    """The pictures that were stored with land. Any others are read from their files."""

    def with_overrides(self, settings: Settings) -> "PaintedMaps":
        """Return a copy with the overrides applied. Those outside the map wait for it to grow."""
        rows, columns = self.level.shape
        # One on an image goes to the original, unless that has its own.
        originals = copied(np.indices((rows, columns)).transpose(1, 2, 0), FLIPS[settings.symmetry])

        def find_overrides(name: str) -> dict[tuple[int, int], Any]:
            given = overridden(settings.changes, name)
            south_first = sorted(
                ((y, x) for x, y in given if x < columns and y < rows), reverse=True
            )
            return {tuple(originals[y, x].tolist()): given[x, y] for y, x in south_first}

        level, dispersion, type_index = self.level.copy(), self.dispersion.copy(), self.type_index
        for pixel, value in find_overrides("level").items():
            level[pixel] = value
        for pixel, text in find_overrides("dispersion").items():
            dispersion[pixel] = parse_cell(text, tile_setting(pixel[::-1], "dispersion"))
        if kinds := find_overrides("type"):
            type_index = replace(self, level=level).find_types(settings).copy()
            for pixel, name in kinds.items():
                where = f"{settings.source}, {tile_setting(pixel[::-1], 'type')}"
                type_index[pixel] = type_number(self.types, name, where)
        return replace(self, level=level, dispersion=dispersion, type_index=type_index)

    def find_types(self, settings: Settings) -> Array:
        """Return each tile's index into `types`, painted or else by its level."""
        if self.type_index is None:
            return types_by_level(with_shelf(self.level, settings), self.types, settings)
        return self.type_index

    def world(self, settings: Settings) -> World:
        """Return the world, with overrides, automatic types and default dispersions applied.

        Its settings hold the tile size and the sea level that the maps imply.
        """
        if self.tile_size:
            settings = replace(settings, tile_size=self.tile_size)
        if self.direct:
            kept = {k: v for k, v in settings.changes.items() if k.startswith((FEATURES, CLIMATES))}
            settings = replace(settings, drainage=False, symmetry="none", changes=kept)
        own = self.with_overrides(settings)
        index = own.find_types(settings)
        defaults = np.array([kind.dispersion for kind in self.types])[index]
        spread = np.where(np.isnan(own.dispersion), defaults, own.dispersion)
        flips = FLIPS[settings.symmetry]
        level, index, spread = (copied(each, flips) for each in (own.level, index, spread))
        survey = self.survey and self.survey.make_symmetric(flips)
        if survey and survey.sea is not None and settings.sea_level is None:
            settings = replace(
                settings, sea_level=survey.sea if self.kept_sea is None else self.kept_sea
            )
        if not self.direct:
            water = np.array([kind.is_water for kind in self.types])[index]
            water &= ~survey.wet if survey else True
            sea = at_sea_level(level, settings)
            if settings.sea_level is None and (sea := painted_sea(water, level)).any():
                surface = self.kept_sea
                if surface is None:
                    surface = surface_of(sea, ~water, level, spread, settings.tile_size)
                settings = replace(settings, sea_level=surface)
            level = sunk(sea, level, spread, settings)
            if settings.drainage:
                level = level_lakes(water & ~painted_sea(water, level), level, settings.tile_size)
        types = tuple(map(_with_plain_rock, self.types)) if "rock" in self.textures else self.types
        below, above = spread[..., 0], spread[..., 1]
        world = World(settings, types, index, level, below, above, self.direct, self.textures)
        is_town = np.array([kind.is_village for kind in types])[index]
        old = self.old_towns._replace(tiles=self.old_towns.tiles.intersection(marked_keys(is_town)))
        is_painted = bool(settings.terrain_map) if survey else self.type_index is not None
        world = replace(world, has_painted_types=is_painted, old_towns=old, survey=survey)
        world = replace(world, stamps=read_stamps(settings, self.stamps))
        if (on_ramp := world.ramps.axis >= 0).any():  # its own pixels' level must count nowhere
            middle = world.ramps.corners.mean(axis=(2, 3))
            world = replace(world, level=np.where(on_ramp, middle, level))
        return world

    def notes(self, settings: Settings) -> list[str]:
        """Return what the user should know about how the maps were read."""
        rows, columns = self.level.shape
        notes, tiles = list(self.remarks), overridden_tiles(settings.changes)
        if outside := [(x, y) for x, y in tiles if x >= columns or y >= rows]:
            notes.append(f"Tile {outside[0]} has an override, but lies outside the map")
        if self.direct and settings.symmetry != "none":
            notes.append("Direct mode does not use grid.symmetry")
        if settings.textures and self.direct:
            notes.append("Direct mode does not use look.textures")
        notes += tactics_notes(world := self.world(settings))
        if (sea := world.settings.sea_level) != settings.sea_level:
            notes.append(
                f"The water along the map's edge is taken as a sea at {sea:g} m. "
                "Set grid.sea_level to choose its level"
            )
        return notes


def is_paintable(painted: PaintedMaps, settings: Settings) -> bool:
    """Return whether the height map has one grey pixel for each tile."""
    return painted.paintable and not settings.tiles
