"""Reading the three maps, and matching them to the tiles."""

import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError
from ..files.text import read_start
from ..numerics.arrays import Array
from ..project.climates import find_climate, read_climates
from ..project.dictionary import TerrainType, read_dictionary, relief_scale
from ..project.project_file import is_path, relocated
from ..project.settings import Settings
from . import reduce
from .auto_types import types_by_relief, types_of_survey
from .cover import on_the_same_ground
from .dispersion import parse_dispersion
from .formats.gis import parts_of
from .formats.raster import SizeCheck
from .height_map import Heights, interpret, levels
from .letter_map import types_by_letter
from .levels_by_type import suggest_levels
from .painted import PaintedMaps
from .plausibility import Measures, doubts, summary
from .readers import Readers
from .sea import at_sea_level, sunk, with_shelf
from .survey import make_survey
from .terraces import find_rounding, smoothed, step_of
from .terrain_map import types_by_color
from .texture_folder import read_textures, texture_files
from .tile_counts import (
    check_world_size,
    choose_tiles,
    count_direct_tiles,
    find_grid,
    is_cut_up,
    is_painted_set,
    lift_pixel_limit,
)
from .world import Direct

_STRETCH = 1.15


def _read_type_pixels(
    settings: Settings,
    readers: Readers,
    types: tuple[TerrainType, ...],
    check_size: SizeCheck,
    heights: Heights | None = None,
) -> tuple[Array, tuple[str, ...]]:
    """Return each pixel's index into the types, on the same ground as any heights, and notes."""
    path = Path(relocated(settings.terrain_map))
    if readers.is_text(path):
        return types_by_letter(readers.text(path), types, path, check_size), ()
    is_placed = heights and heights.place
    raster = readers.raster(path, settings, None if is_placed else check_size, is_types=True)
    if heights:
        raster = on_the_same_ground(raster, path, heights, Path(settings.height_map))
    check_size(*raster.pixels)
    return types_by_color(raster, types, path, settings)


def _suggest_heights(settings: Settings, readers: Readers) -> tuple[Path, Heights, Settings]:
    """Return greys that suit the terrain map, in place of a height map's."""
    path = Path(relocated(settings.terrain_map))

    def check_size(columns: int, rows: int) -> None:
        if not (settings.tiles or is_cut_up(columns, rows, settings, readers)):
            check_world_size(path, columns, rows, settings, readers.in_regions)

    types = readers.built_types(settings) or read_types(settings, relief_scale(settings, False))
    index, _ = _read_type_pixels(lift_pixel_limit(settings), readers, types, check_size)
    settings = choose_tiles((index.shape[1], index.shape[0]), None, settings, readers)
    if settings.tiles:
        size = reduce.tile_counts(settings.tiles, *index.shape[::-1])
        check_world_size(f"{settings.source}, maps.tiles", *size, settings, readers.in_regions)
        index = reduce.majority(index, size)
    greys = np.rint(suggest_levels(index, types, settings) * 255) / 255
    pixels = index.shape[1], index.shape[0]
    return path, Heights(greys, False, None, None, (), pixels, white=255), settings


def _read_heights(settings: Settings, readers: Readers) -> tuple[Path, Heights, Settings]:
    """Return the height map's path and values, and the settings by which it becomes tiles."""
    if settings.terrain_map and not (settings.height_map or settings.direct):
        return _suggest_heights(settings, readers)
    if not settings.height_map:
        where = f"{settings.project_file}: " if settings.project_file else ""
        raise InputError(
            f"{where}There is no height map. Choose a greyscale picture for maps.height."
        )
    path = Path(relocated(settings.height_map))

    def check_size(width: int, height: int) -> None:
        if settings.direct and min(width, height) < 2:
            raise InputError(f"{path}: direct mode needs 2 x 2 pixels. Switch maps.direct off.")
        if settings.direct:
            check_world_size(path, *count_direct_tiles(width, height, settings), settings)
        elif not (settings.tiles or is_cut_up(width, height, settings, readers)):
            check_world_size(path, width, height, settings, readers.in_regions)

    if settings.tiles and not settings.direct:
        columns, rows = (count or 1 for count in settings.tiles)
        check_world_size(
            f"{settings.source}, maps.tiles", columns, rows, settings, readers.in_regions
        )
    raster = readers.raster(path, lift_pixel_limit(settings), check_size)
    heights = interpret(raster, settings, path)
    if not is_painted_set(heights, settings):
        return path, heights, choose_tiles(heights.pixels, heights.cell, settings, readers)
    if not (settings.tiles or settings.direct):
        check_world_size(path, *heights.pixels, settings, readers.in_regions)
    return path, heights, settings


def _read_types(
    settings: Settings,
    readers: Readers,
    types: tuple[TerrainType, ...],
    size: reduce.Size,
    heights: Heights,
) -> tuple[Array, list[str]]:
    path = Path(relocated(settings.terrain_map))

    def check_size(columns: int, rows: int) -> None:
        if (columns, rows) != size and not settings.tiles:
            raise InputError(
                f"{path}: it is {columns} x {rows} pixels, but {settings.height_map} is {size[0]} "
                f"x {size[1]}. Make the maps the same size, or set maps.tiles to match them."
            )

    index, notes = _read_type_pixels(settings, readers, types, check_size, heights)
    return index, [f"{path.name}: {note}" for note in notes]


def _read_dispersion(
    settings: Settings, readers: Readers, size: reduce.Size, pixels: reduce.Size
) -> Array:
    path = Path(relocated(settings.dispersion_map))
    sizes = [size, pixels, None] if settings.tiles else [size]
    text = readers.text(path)
    table = parse_dispersion(text, path, sizes)
    rows, columns = table.shape[:2]

    def has_the_maps_shape(across: float) -> bool:
        return abs(rows - across * size[1] / size[0]) < max(0.75, 0.03 * rows)

    if (columns, rows) not in sizes and not has_the_maps_shape(columns):
        # Two columns a tile, or else an error that says what is missing.
        pairs = has_the_maps_shape(columns / 2)
        table = parse_dispersion(text, path, [(columns // 2, rows) if pairs else size])
    return reduce.mean(table, size)


def _as_tiles(
    path: Path, heights: Heights, metres: Array, settings: Settings, readers: Readers
) -> PaintedMaps:
    """Reduce the heights to one value a tile, and read the other two maps at that size."""
    size, tile_size = find_grid(path, heights, settings)
    sized = replace(settings, tile_size=tile_size or settings.tile_size)
    scale, notes = relief_scale(sized, heights.in_metres), []
    types = readers.built_types(settings) or read_types(settings, scale)
    pixels, (east, south) = heights.pixels, heights.cell or (1, 1)
    if settings.tiles:
        check_world_size(f"{settings.source}, maps.tiles", *size, settings, readers.in_regions)
    square = reduce.tile_counts([size[0], 0], pixels[0] * east, pixels[1] * south)
    if abs(size[1] - square[1]) > 1 and not 1 / _STRETCH < size[1] / square[1] < _STRETCH:
        notes.append(
            f"{path.name}: it is stretched. Set maps.tiles to {list(square)} for true shapes"
        )
    # Greys that may be written back stay as they are, and get their shelf in the world.
    paintable = size == pixels and not heights.in_metres
    shelved = metres if paintable else with_shelf(metres, sized)
    level, dispersion = reduce.levels_and_relief(shelved, size)
    if not paintable and (ocean := at_sea_level(metres, sized)).any():
        share, _ = reduce.levels_and_relief(ocean.astype(np.float32), size)
        level = sunk(share > 0.5, level, dispersion, sized)
    survey = type_index = water = None
    if settings.terrain_map:
        index, more = _read_types(settings, readers, types, size, heights)
        type_index, water = (
            reduce.majority(index, size),
            np.array([k.is_water for k in types])[index],
        )
        notes += more
    if not np.isnan(dispersion).any():
        step = find_rounding(heights.values) * (1 if heights.in_metres else settings.height_scale)
        survey = make_survey(metres, step, level, dispersion, water, sized)
    if type_index is None and survey:
        type_index = types_of_survey(survey, types, sized)
    elif type_index is None and not paintable:
        type_index = types_by_relief(level, dispersion, types, sized)
    if settings.dispersion_map:
        written = _read_dispersion(settings, readers, size, pixels)
        dispersion = np.where(np.isnan(written), dispersion, written)
    painted = PaintedMaps(types, level, type_index, dispersion, tile_size, paintable)
    return replace(painted, remarks=tuple(notes), survey=survey)


def _as_vertices(path: Path, heights: Heights, metres: Array, settings: Settings) -> PaintedMaps:
    """Read the heights as a direct terrain, with one vertex to a pixel.

    Smaller tiles at the edge are padded to full size here, and cut when they are written.
    """
    side, (rows, columns) = settings.resolution, metres.shape
    size, tile_size = find_grid(path, heights, settings)
    if settings.smooth_terraces:
        step = step_of(heights.values) * (1 if heights.in_metres else settings.height_scale)
        metres = np.where(at_sea_level(metres, settings), metres, smoothed(metres, step))
    metres = with_shelf(metres, replace(settings, tile_size=tile_size or settings.tile_size))
    more = (0, size[1] * side + 1 - rows), (0, size[0] * side + 1 - columns)
    full = np.pad(metres.astype(np.float32), more, "edge")
    tiles = sliding_window_view(full, (side + 1, side + 1))[::side, ::side]
    level = tiles.mean(axis=(2, 3), dtype=float)
    relief = np.stack([level - tiles.min(axis=(2, 3)), tiles.max(axis=(2, 3)) - level], axis=-1)
    checksums = np.array([[zlib.crc32(tile.tobytes()) for tile in row] for row in tiles])
    east, south = heights.cell or (1, 1)
    direct = Direct((rows, columns), south / east, checksums, full)
    unused = [Path(name).name for name in (settings.terrain_map, settings.dispersion_map) if name]
    notes = (f"Direct mode does not use {' or '.join(unused)}",) if unused else ()
    if settings.texture:
        read_start(Path(settings.texture), 1)
    index = np.zeros(level.shape, int)
    return PaintedMaps(
        read_types(settings), level, index, np.maximum(relief, 0), tile_size, False, direct, notes
    )


def _measures(
    painted: PaintedMaps, heights: Heights, metres: Array, settings: Settings
) -> Measures:
    side, (columns, rows) = painted.tile_size or settings.tile_size, heights.pixels
    if painted.direct:
        cell = side / settings.resolution, side / settings.resolution * painted.direct.aspect
        extent = cell[0] * (columns - 1), cell[1] * (rows - 1)
    else:
        extent = side * painted.level.shape[1], side * painted.level.shape[0]
        east, south = heights.cell or (1, 1)
        cell = extent[0] / columns, extent[0] / columns * south / east
    return Measures(extent, cell, float(metres.min()), float(metres.max()))


def measure(settings: Settings, readers: Readers) -> tuple[float | None, bool]:
    """Return the tile size, if the height map decides it, and whether that map is in metres."""
    path, heights, settings = _read_heights(settings, readers)
    return find_grid(path, heights, settings)[1], heights.in_metres


def count_tiles(settings: Settings, readers: Readers) -> reduce.Size:
    """Return the columns and rows of tiles, from the settings alone if they tell."""
    if settings.tiles and all(settings.tiles):
        return settings.tiles[0], settings.tiles[1]
    path, heights, settings = _read_heights(settings, readers)
    return find_grid(path, heights, settings)[0]


def read_types(settings: Settings, scale: float = 1.0) -> tuple[TerrainType, ...]:
    """Read the terrain dictionary, with the project's changes applied, at a `relief_scale`."""
    path = Path(relocated(settings.dictionary)) if settings.dictionary else None
    return read_dictionary(path, settings.changes, scale, settings.source)


def add_look(painted: PaintedMaps, settings: Settings, readers: Readers) -> PaintedMaps:
    """Return the maps with the project's own textures. Raise InputError for an unknown climate."""
    climates = read_climates(settings.changes, settings.source)
    find_climate(climates, settings.climate, f"{settings.source}, look.climate")
    for kind in painted.types:
        find_climate(
            climates,
            kind.climate or "",
            f"{settings.dictionary or settings.source}, [{kind.name}], climate",
        )
    if painted.direct or not (folder := settings.textures):
        return painted
    textures, more = read_textures(folder, readers.built_textures(folder))
    return replace(painted, textures=textures, remarks=(*painted.remarks, *more))


def read_painted(settings: Settings, readers: Readers) -> PaintedMaps:
    """Read the height, terrain and dispersion maps that the settings name."""
    asked = settings
    path, heights, settings = _read_heights(asked, readers)
    metres, notes = levels(heights, settings, path)
    if settings.direct:
        painted = _as_vertices(path, heights, metres, settings)
    else:
        painted = _as_tiles(path, heights, metres, settings, readers)
        if settings.tiles != asked.tiles:  # a large terrain map alone has no pixels to paint on
            painted = replace(painted, paintable=False)
    painted = add_look(painted, settings, readers)
    measures = _measures(painted, heights, metres, settings)
    notes += tuple(doubts(heights, measures, settings, painted.paintable))
    if painted.tile_size or not painted.paintable:
        line = summary(path.name, heights, measures, painted.tile_size or settings.tile_size)
        painted = replace(painted, summary=line)
    return replace(painted, remarks=(*(f"{path.name}: {note}" for note in notes), *painted.remarks))


def input_files(settings: Settings) -> list[Path]:
    """Return every file that a build reads, which no output may replace."""
    values = settings.to_keys()
    names = [value for key, value in values.items() if is_path(key)]
    names += map(str, texture_files(settings.textures))
    with suppress(InputError):  # a built .blend needs no dictionary
        for kind in read_types(settings):
            names += [kind.library, kind.texture, *(rule.library for rule in kind.scatter)]
    paths = (Path(relocated(e)) for e in names if e and isinstance(e, str))
    return [part for path in paths for part in parts_of(path)]
