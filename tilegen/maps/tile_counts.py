"""How many tiles a map makes, and how large."""

import math
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.limits import MAX_METRES, MAX_TILES, MAX_TILES_IN_REGIONS, MAX_VERTICES
from ..project.settings import Settings
from . import reduce
from .height_map import Heights
from .readers import Readers

_CUT_TILES, _CUT_PIXELS = 24, 16
"""A large map is cut into this many tiles a side, but none with fewer pixels a side than that."""


class TooManyTiles(InputError):
    """The maps must be reduced, or used directly."""


def check_world_size(
    where: object, columns: int, rows: int, settings: Settings, in_regions: bool = False
) -> None:
    """Raise InputError if a world of this size would have too many tiles or vertices."""
    side = settings.resolution + 1
    if in_regions and columns * rows > MAX_TILES_IN_REGIONS:
        raise InputError(
            f"{where}: {columns} x {rows} would be {columns * rows:,} tiles; even in regions the "
            f"limit is {MAX_TILES_IN_REGIONS:,}. Set maps.tiles to fewer."
        )
    if in_regions:
        return
    if columns * rows > MAX_TILES:
        scale = 24 / max(columns, rows)
        fewer = [max(round(count * scale), 1) for count in (columns, rows)]
        remedy = f"Set maps.tiles to {fewer} to reduce it, or maps.direct for one vertex a pixel"
        raise TooManyTiles(
            f"{where}: {columns} x {rows} would be {columns * rows:,} tiles, each an object; the "
            f"limit is {MAX_TILES:,}. {'Raise grid.resolution' if settings.direct else remedy}."
        )
    if (vertices := columns * rows * side**2) > MAX_VERTICES:
        most = int((MAX_VERTICES / (columns * rows)) ** 0.5) - 1
        raise TooManyTiles(
            f"{where}: {columns} x {rows} tiles at resolution {side - 1} would be {vertices:,} "
            f"vertices; the limit is {MAX_VERTICES:,}. Set grid.resolution to {most} or less, or "
            "maps.tiles to fewer tiles."
        )


def fits_scene(columns: int, rows: int, settings: Settings) -> bool:
    return columns * rows <= min(MAX_TILES, MAX_VERTICES // (settings.resolution + 1) ** 2)


def is_cut_up(columns: int, rows: int, settings: Settings, readers: Readers) -> bool:
    """Return whether a map is too large for a tile to a pixel, and `maps.tiles` is not set."""
    if settings.tiles or settings.direct or readers.built_size(settings) == (columns, rows):
        return False
    # A small map at too high a resolution is a slip, which is better refused.
    usual = replace(settings, resolution=min(settings.resolution, Settings.resolution))
    return not fits_scene(columns, rows, usual)


def is_painted_set(heights: Heights, settings: Settings) -> bool:
    """Return whether greys come with another map, and regions could hold a tile for each pixel.

    Such maps were painted tile by tile, so cutting them up would make another world.
    """
    is_grey = not (heights.in_metres or heights.cell)
    has_company = bool(settings.terrain_map or settings.dispersion_map)
    return is_grey and has_company and math.prod(heights.pixels) <= MAX_TILES_IN_REGIONS


def choose_tiles(
    pixels: reduce.Size, cell: tuple[float, float] | None, settings: Settings, readers: Readers
) -> Settings:
    """Return the settings, with a `maps.tiles` that suits a large map which has none."""
    if not is_cut_up(*pixels, settings, readers):
        return settings
    (columns, rows), (east, south) = pixels, cell or (1, 1)
    width, depth = columns * east, rows * south
    count = min(math.sqrt(columns * rows) / _CUT_PIXELS, _CUT_TILES)
    short = max(round(count * math.sqrt(min(width, depth) / max(width, depth))), 1)
    tiles = reduce.tile_counts((short, 0) if width < depth else (0, short), width, depth)
    return replace(settings, tiles=list(tiles))


def lift_pixel_limit(settings: Settings) -> Settings:
    """Return settings by which a map may be as large as one that is cut into tiles."""
    return replace(settings, tiles=settings.tiles or [_CUT_TILES, 0])


def count_direct_tiles(width: int, height: int, settings: Settings) -> reduce.Size:
    side = settings.resolution
    return math.ceil((width - 1) / side), math.ceil((height - 1) / side)


def find_grid(path: Path, heights: Heights, settings: Settings) -> tuple[reduce.Size, float | None]:
    """Return the columns and rows of tiles, and their size if the height map decides it."""
    (columns, rows), (east, south) = heights.pixels, heights.cell or (1, 1)
    size = columns, rows
    if settings.direct:
        size = count_direct_tiles(columns, rows, settings)
    elif settings.tiles:
        size = reduce.tile_counts(settings.tiles, columns * east, rows * south)
    from_file = east if heights.cell and not settings.tile_size_is_set else None
    if not (pixel_width := settings.scale or from_file):
        return size, None
    side = pixel_width * settings.resolution if settings.direct else pixel_width * columns / size[0]
    if not 0.01 <= side <= MAX_METRES:
        raise InputError(
            f"{path}: its cell size makes tiles of {side:.3g} m. Set maps.scale or grid.tile_size."
        )
    return size, round(side, 6)
