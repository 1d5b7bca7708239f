"""Stored land as small files, before they are compressed. `docs/architecture.md` has the format.

Each tile and each feature has a file of its own, and the index holds only what all tiles share. So
two people who change distant tiles change different files. No file holds a date.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..features.common.course import Course
from ..features.common.footprints import find_course_tiles
from ..features.planning import sort_courses
from ..files.limits import MAX_TILES, MAX_VERTICES
from ..files.migrations import LAND_FORMAT
from ..geometry.tile_rect import tile_name
from ..land.rework.history import Variant
from ..land.stage import Stage
from ..maps.painted import PaintedMaps, is_paintable
from ..maps.world import Direct
from ..maps.writing import MAP_NAMES
from ..numerics.arrays import TileKey
from ..project.dictionary import parse_type
from ..project.feature_settings import PICTURE, set_value
from ..project.overrides import TILE_OPTIONS
from ..project.project_file import TYPE_FILE_KEYS, check_stored
from ..project.settings import HORIZON_KEY, OPTIONS, SNOW_LEVEL, Settings, check_setting
from ..project.toml_writer import relative_path
from ..scatter.item_edits import decode_edits
from .course_lines import decode_course, dump_json, encode_course
from .grids import check_numbers, pack_layers, unpack_layers
from .land import StoredLand, StoredTile
from .pictures import decode_stamp, decode_survey, encode_picture

Files = dict[str, bytes]
"""By their names within the land's folder."""
INDEX, _SURVEY = "land.json", "survey.gz"
OURS = re.compile(
    r"land\.json|survey\.gz|stamp_[0-9a-f]{8}\.gz|tile_x\d+_y\d+\.gz|feature_\w*_[0-9a-f]{8}\.txt"
)
REMEDY = (
    "Get it back from version control, or save the project again from its .blend. To do without "
    "the saved land, use --afresh or remove saved_land from the project file."
)
_DAMAGE = (
    *(InputError, ValueError, LookupError, TypeError, AttributeError),
    *(OverflowError, RecursionError, zlib.error),
)
_SHAPING = "seed", "grid.", "borders.", "drainage.", "roads.", "maps.direct"
_ONLY_LOOK = SNOW_LEVEL, HORIZON_KEY, *TYPE_FILE_KEYS, "material", "scatter", "climate"
READING = "reading"
"""The index's key for `describe_reading`. Land whose maps can be written again lacks it."""
_READ_BY = "maps.", "grid.height_", "grid.sea_level"
_NOT_READ = "maps.dictionary", "maps.texture"


def name_tile_file(key: TileKey) -> str:
    return f"{tile_name(key)}.gz"


def _name_feature_file(name: str) -> str:
    """Return a name that is safe on any system, and differs even where letter case does not."""
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII)[:24].lower()
    return f"feature_{plain}_{hashlib.sha256(json.dumps(name).encode()).hexdigest()[:8]}.txt"


def describe_reading(settings: Settings) -> dict[str, Any]:
    """Return the maps' paths from the saved land, and the settings that they are read by."""
    values, folder = settings.to_keys(), Path(settings.saved_land)
    keys = [key for key in OPTIONS if key.startswith(_READ_BY) and key not in _NOT_READ]
    keys += ["grid.resolution"] * settings.direct
    paths = {key: relative_path(values[key], folder) for key in MAP_NAMES if values[key]}
    return {key: values[key] for key in keys if values[key] != OPTIONS[key].default} | paths


def _encode_index(land: StoredLand) -> bytes:
    world, direct = land.world, land.painted.direct
    values, folder = land.settings.land_keys(), land.settings.saved_land
    shaping = (key for key in OPTIONS if key.startswith(_SHAPING) and key not in _ONLY_LOOK)
    index = {
        "format": LAND_FORMAT.number,
        "columns": world.columns,
        "rows": world.rows,
        "stage": land.stage.name.lower(),
        "height_map": folder and relative_path(land.settings.height_map, Path(folder)),
        "settings": {key: values.get(key) for key in shaping}
        | {"grid.tile_size": world.settings.tile_size},
        "painted_sea": world.settings.sea_level if land.settings.sea_level is None else None,
        "direct": direct and {"shape": direct.shape, "aspect": direct.aspect},
        "types": {
            kind.name: {key: value for key, value in kind.table.items() if key not in _ONLY_LOOK}
            for kind in land.painted.types
        },
    }
    index |= {"survey": True} if land.painted.survey else {}
    if folder and not is_paintable(land.painted, land.settings):
        index[READING] = describe_reading(land.settings)
    checksum = zlib.crc32(dump_json(index))
    return json.dumps(index | {"checksum": checksum}, indent=1).encode() + b"\n"


def _compute_course_checksums(land: StoredLand) -> dict[TileKey, int]:
    """Return, for each tile, a CRC-32 of the ground that the courses were planned for on it."""
    checksums: dict[TileKey, int] = {}
    for _, course in sorted(land.courses.items()):
        places = np.column_stack([course.line.real, -course.line.imag])
        keys = (places // land.world.settings.tile_size).astype(int)
        for x, y in np.unique(keys, axis=0).tolist():
            ground = course["ground"][(keys == (x, y)).all(axis=1)].astype("<f8")
            checksums[x, y] = zlib.crc32(ground.tobytes(), checksums.get((x, y), 0))
    return checksums


def find_unplanned(files: Mapping[str, bytes], land: StoredLand) -> set[TileKey]:
    """Return the tiles of these files' land that were saved with another version of its courses."""
    checksums = _compute_course_checksums(land)
    headers = {
        key: json.loads(files[name_tile_file(key)].partition(b"\n")[0]) for key in land.tiles
    }
    return {key for key, header in headers.items() if header.get("courses") != checksums.get(key)}


def _encode_tiles(land: StoredLand) -> Iterator[tuple[str, bytes]]:
    world, direct = land.world, land.painted.direct
    pixels = land.painted if direct else land.painted.with_overrides(land.settings)
    types, crossing = pixels.find_types(land.settings), dict[TileKey, list[str]]()
    for name, course in sorted(land.courses.items()):
        for key in find_course_tiles(world, course):
            crossing.setdefault(key, []).append(name)
    checksums = _compute_course_checksums(land)
    for x, y in world.keys:
        header: dict[str, Any] = {
            "tile": [x, y],
            "carving": land.carving,
            "level": float(pixels.level[y, x]),
            "type": pixels.types[types[y, x]].name,
            "dispersion": [None if np.isnan(m) else float(m) for m in pixels.dispersion[y, x]],
            "pixels": direct and int(direct.checksums[y, x]),
            "stale": (x, y) in land.stale,
            "lagging": (x, y) in land.lagging,
            "features": crossing.get((x, y), []),
            "courses": checksums.get((x, y)),
        }
        grids = {}
        if tile := land.tiles.get((x, y)):
            grids = dict(pack_layers(tile.layers, world.settings.tile_size))
            header |= {"stage": tile.stage.name.lower(), "locked": tile.locked, "apart": tile.apart}
            header["variants"] = [variant._asdict() for variant in tile.history]
            header |= {"items": tile.item_edits} if any(tile.item_edits) else {}
        line = dump_json(header | {"layers": list(grids)}) + b"\n"
        yield name_tile_file((x, y)), b"".join([line, *grids.values()])


def encode_land(land: StoredLand) -> Files:
    files = {INDEX: _encode_index(land)} | dict(_encode_tiles(land))
    if land.painted.survey:
        files[_SURVEY] = encode_picture(land.painted.survey)
    drawn = {feature.name for feature in land.world.features}
    for name, course in land.courses.items():
        if picture := land.world.stamps.get(course.feature.table.get(PICTURE, "")):
            files[stored_as := f"stamp_{picture.digest}.gz"] = encode_picture(picture)
            course = replace(course, feature=set_value(course.feature, PICTURE, stored_as))
        files[_name_feature_file(name)] = encode_course(course, name in drawn)
    return files


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file of land raises into an InputError that names it."""
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, InputError) and str(error).startswith(str(path.parent)):
            raise
        raise InputError(
            f"{path}: this file of the saved land is damaged, or not whole yet. {REMEDY}"
        ) from None


def _take(files: Mapping[str, bytes], path: Path) -> bytes:
    if path.name not in files:
        raise InputError(f"{path}: this file of the saved land is missing. {REMEDY}")
    return files[path.name]


def decode_index(data: bytes, path: Path) -> dict[str, Any]:
    """Return the index's values in today's format. Raise InputError if it is damaged or newer."""
    with reading(path):
        stored = json.loads(data)
        checksum = stored.pop("checksum", None)
        index = LAND_FORMAT.upgraded(stored, stored["format"], str(path))
        if checksum != zlib.crc32(dump_json(stored)):
            raise ValueError("it was changed")
        check_stored(index["settings"], str(path))
        for key, value in index["settings"].items():
            if value != check_setting(key, value, str(path)):
                raise ValueError("a setting is text")
        tiles = index["columns"] * index["rows"]
        vertices = tiles * (index["settings"]["grid.resolution"] + 1) ** 2
        if not (index["rows"] > 0 and 0 < tiles <= MAX_TILES) or vertices > MAX_VERTICES:
            raise ValueError("no scene could have held it")
    return index


def _decode_variant(stored: Mapping[str, Any]) -> Variant:
    variant = Variant(**stored)
    for key in ("shape", "strength"):
        TILE_OPTIONS[key].check(getattr(variant, key), "")
    counts = variant.number, variant.x, variant.y, variant.size, variant.skipped
    if not all(type(each) is int and 0 <= each < 2**31 for each in counts):
        raise ValueError("a count is out of range")
    return variant


def _decode_tile(header: Mapping[str, Any], grids: bytes, settings: Settings) -> StoredTile:
    return StoredTile(
        unpack_layers(header["layers"], grids, settings.resolution + 1, settings.tile_size),
        Stage[header["stage"].upper()],
        tuple(map(_decode_variant, header["variants"])),
        bool(header["locked"]),
        bool(header["apart"]),
        decode_edits(header.get("items", ())),
    )


def _decode_features(files: Mapping[str, bytes], folder: Path) -> Iterator[tuple[Course, bool]]:
    """Yield each course, and whether it was drawn, as opposed to a town link or a mirror image."""
    for name in sorted(name for name in files if name.startswith("feature_")):
        with reading(folder / name):
            course, is_drawn = decode_course(files[name])
            if _name_feature_file(course.feature.name) != name:
                raise ValueError("it is another feature's")
            if (picture := course.feature.table.get(PICTURE)) and not OURS.fullmatch(picture):
                raise ValueError("its picture is no file of the land")
            yield course, is_drawn


def _decode_maps(index: Mapping[str, Any], path: Path) -> PaintedMaps:
    """Return maps of the index's size and types, for the tiles' files to fill in."""
    shape = index["rows"], index["columns"]
    types = tuple(parse_type(name, table, str(path)) for name, table in index["types"].items())
    direct, sea = None, index["painted_sea"]
    if index["direct"]:
        rows, columns = check_numbers(index["direct"]["shape"]).tolist()
        aspect = check_numbers(index["direct"]["aspect"]).item()
        direct = Direct((rows, columns), aspect, np.zeros(shape, np.int64))
    level, type_index, dispersion = (
        np.empty(shape),
        np.zeros(shape, np.int64),
        np.empty((*shape, 2)),
    )
    sea = None if sea is None else check_numbers(sea).item()
    return PaintedMaps(types, level, type_index, dispersion, direct=direct, kept_sea=sea)


def _fill_in_pixel(painted: PaintedMaps, key: TileKey, header: Mapping[str, Any]) -> None:
    assert painted.type_index is not None
    if header["tile"] != list(key):
        raise ValueError("it is another tile's")
    below, above = header["dispersion"]
    check_numbers([header["level"], *(each for each in (below, above) if each is not None)])
    at = key[::-1]
    painted.level[at], painted.dispersion[at] = header["level"], (below, above)
    painted.type_index[at] = [kind.name for kind in painted.types].index(header["type"])
    if painted.direct:
        painted.direct.checksums[at] = header["pixels"]


def _add_pictures(
    painted: PaintedMaps, files: Mapping[str, bytes], folder: Path, names: Iterable[str]
) -> PaintedMaps:
    """Return the maps with the survey and the stamps of these files."""
    for name in names:
        with reading(folder / name):
            data = _take(files, folder / name)
            if name != _SURVEY:
                painted = replace(painted, stamps={**painted.stamps, name: decode_stamp(data)})
                continue
            painted = replace(painted, survey=(survey := decode_survey(data)))
            shapes = painted.level.shape, painted.dispersion.shape
            if (survey.level.shape, survey.dispersion.shape) != shapes:
                raise ValueError("it is another map's")
    return painted


def decode_land(files: Mapping[str, bytes], folder: Path) -> StoredLand:
    """Return the land of these files. `folder` is for errors, which name the file at fault."""
    index = decode_index(_take(files, folder / INDEX), folder / INDEX)
    with reading(folder / INDEX):
        height_map = str(folder / index["height_map"])
        settings = replace(Settings.from_keys(index["settings"]), height_map=height_map)
        painted, stage = _decode_maps(index, folder / INDEX), Stage[index["stage"].upper()]
    marks, tiles = dict[TileKey, dict[str, Any]](), dict[TileKey, StoredTile]()
    for y, x in np.ndindex(*painted.level.shape):
        with reading(path := folder / name_tile_file((x, y))):
            line, _, grids = _take(files, path).partition(b"\n")
            _fill_in_pixel(painted, (x, y), header := json.loads(line))
            marks[x, y] = {name: header[name] for name in ("stale", "lagging", "carving")}
            if header["layers"]:
                tiles[x, y] = _decode_tile(header, grids, settings)
            for name in header["features"]:
                _take(files, folder / _name_feature_file(name))
    courses = list(_decode_features(files, folder))
    stamps = filter(None, (course.feature.table.get(PICTURE) for course, _ in courses))
    painted = _add_pictures(painted, files, folder, [_SURVEY] * ("survey" in index) + [*stamps])
    drawn = {k: v for c, is_drawn in courses if is_drawn for k, v in c.feature.to_keys().items()}
    stale, lagging = (
        frozenset(key for key, own in marks.items() if own[flag]) for flag in ("stale", "lagging")
    )
    land = StoredLand(replace(settings, changes=drawn), painted, stage, tiles, stale, {}, lagging)
    for key in (key for key, own in marks.items() if own["carving"] != land.carving):
        raise InputError(
            f"{folder / name_tile_file(key)}: it is from land with another seed or other settings "
            f"than {INDEX} has, as after a merge. Take the whole folder from one version."
        )
    return replace(land, courses=sort_courses(land.world, (course for course, _ in courses)))
