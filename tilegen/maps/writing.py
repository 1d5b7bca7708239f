"""The files of new maps, and of maps with their overrides written in."""

import math
import os
import re
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.atomic import unused_path
from ..files.png import is_png, png_bytes
from ..files.text import encode_like
from ..numerics.arrays import Array
from ..numerics.mirror import FLIPS, copied
from ..project.dictionary import SCALED_KEYS, default_types, relief_scale, type_setting
from ..project.overrides import OVERRIDABLE, overridden, tile_setting
from ..project.project_file import is_preset_file, read_project, relocated
from ..project.settings import PROJECT_FILE, SAVED_LAND, Settings
from ..project.toml_editing import edit_project
from ..project.toml_writer import project_text
from .dispersion import format_dispersion
from .made_up import MadeUp
from .painted import PaintedMaps, is_paintable
from .reading import read_types
from .text_editing import edit_dispersion, edit_greys, edit_letters
from .tile_counts import check_world_size
from .world import World

Files = dict[Path, bytes]
MAP_NAMES = {
    "maps.height": "height.png",
    "maps.terrain": "terrain.png",
    "maps.dispersion": "dispersion.txt",
}
MAP_VALUES = {"maps.height": "level", "maps.terrain": "type", "maps.dispersion": "dispersion"}
NEW_SETTINGS = {"seed": 1, "grid.height_scale": 765.0, "grid.sea_level": 60.0}
_HEADING = (
    "# Metres below/above each tile's level, north row first. A dash is the type's default.\n"
)


def unfiled_path(key: str, suffix: str) -> str:
    """Return a new made-up path for a map that only a .blend holds."""
    return f"(unsaved {uuid.uuid4().hex[:12]})/{Path(MAP_NAMES[key]).stem}{suffix}"


def is_unfiled(path: Path | str) -> bool:
    return bool(re.fullmatch(r"\(unsaved \w{12}\)", Path(path).parent.name))


def map_path(project: Path, name: str) -> Path:
    """Return a map's path beside the project, prefixed with its name unless that is "world"."""
    return project.with_name(name if project.stem == "world" else f"{project.stem}_{name}")


def dispersion_bytes(table: Array) -> bytes:
    return (_HEADING + format_dispersion(table)).encode()


def _greys(painted: PaintedMaps, settings: Settings) -> Array:
    return (painted.level - settings.height_offset) / max(settings.height_scale, 1e-9)


def _grey_bytes(grey: Array) -> bytes:
    """Encode greys from 0 to 1 as a PNG: of 8 bits if that loses nothing, and else of 16.

    Every paint program can edit 8 bits.
    """
    wide = np.rint(np.clip(grey, 0, 1) * 65535).astype(np.uint16)
    return png_bytes(wide if (wide % 257).any() else (wide // 257).astype(np.uint8))


def new_project(project: Path, maps: tuple[bytes, ...], values: dict[str, Any]) -> Files:
    """Return the files of a project and its maps, given in the order of `MAP_NAMES`.

    Raise InputError if any of them exists, so that nothing is overwritten.
    """
    paths = {key: map_path(project, name) for key, name in MAP_NAMES.items()}
    text = project_text({key: str(path) for key, path in paths.items()} | values, project.parent)
    files = dict(zip(paths.values(), maps, strict=True)) | {project: text.encode()}
    if taken := [path for path in files if os.path.lexists(path)]:
        raise InputError(f"{taken[0]}: it is already there. Choose another name or folder.")
    return files


def _terrain_bytes(world: World) -> bytes:
    """Encode the world's types as a terrain map in PNG."""
    return png_bytes(np.array([kind.color for kind in world.types], np.uint8)[world.type_index])


def encode_map_text(text: str, path: Path) -> bytes:
    """Return a text map's file, with the encoding and line ends that it has if it is there."""
    return encode_like(text, path.read_bytes(), path) if path.is_file() else text.encode()


def map_contents(
    painted: PaintedMaps,
    settings: Settings,
    names: Collection[str],
    texts: Mapping[str, str] | None = None,
) -> dict[str, bytes]:
    """Encode the maps of "level", "type" or "dispersion", without overrides, by their settings.

    A map that is among the `texts` stays that text, in UTF-8, with only some cells changed.
    """
    contents, texts, paths = {}, texts or {}, settings.to_keys()
    if "level" in names:
        greys, path = _greys(painted, settings), Path(paths[key := "maps.height"])
        if key in texts:
            contents[key] = edit_greys(texts[key], greys, settings, path).encode()
        elif np.abs(greys - 0.5).max() > 0.5 + 1e-5:
            raise InputError(
                f"{path}: it goes beyond black or white, which a PNG cannot. Click "
                "Save as Paintable Maps first, under Settings > Reading the Maps."
            )
        else:
            contents[key] = _grey_bytes(greys)
    if "type" in names:
        world = painted.world(replace(settings, changes={}, symmetry="none"))
        path = Path(paths[key := "maps.terrain"])
        if key in texts:
            contents[key] = edit_letters(texts[key], world.type_index, world.types, path).encode()
        else:
            contents[key] = _terrain_bytes(world)
    if "dispersion" in names:
        path = Path(paths[key := "maps.dispersion"])
        if key in texts:
            contents[key] = edit_dispersion(texts[key], painted.dispersion, path).encode()
        else:
            contents[key] = dispersion_bytes(painted.dispersion)
    return contents


def new_maps(columns: int, rows: int, is_sea: bool = False) -> tuple[bytes, ...]:
    """Return, in the order of `MAP_NAMES`, a level plain or an open sea for `NEW_SETTINGS`."""
    check_world_size("New Maps", columns, rows, Settings())
    color = default_types()["water" if is_sea else "plains"].color
    return (
        png_bytes(np.full((rows, columns), 10 if is_sea else 40, np.uint8)),
        png_bytes(np.full((rows, columns, 3), color, np.uint8)),
        dispersion_bytes(np.full((rows, columns, 2), np.nan)),
    )


def encode_made_up(made_up: MadeUp) -> tuple[bytes, ...]:
    """Return its maps in the order of `MAP_NAMES`."""
    painted, settings = made_up.read()
    terrain = _terrain_bytes(painted.world(settings))
    return png_bytes(made_up.greys), terrain, dispersion_bytes(painted.dispersion)


def _same_lengths(world: World, settings: Settings) -> dict[str, Any]:
    """Return the `types.` keys that hold the world's default lengths under other settings."""
    after = {kind.name: kind.table for kind in read_types(settings, relief_scale(settings, False))}
    return {
        type_setting(kind.name, key): kind.table[key]
        for kind in (world.types[index] for index in np.unique(world.type_index))
        for key in SCALED_KEYS
        if kind.table[key] != after[kind.name][key]
    }


def paintable_maps(project: Path, painted: PaintedMaps, settings: Settings) -> Files:
    """Return the files of a project with the same world, as three maps of one pixel a tile.

    If the levels do not fit the height range, a new one leaves room to paint higher and lower.
    """
    if painted.direct:
        raise InputError("A direct terrain has no tiles to paint. Set maps.tiles instead.")
    world, drawn = painted.world(settings), painted.with_overrides(settings)
    low, high = settings.height_offset, settings.height_offset + settings.height_scale
    if not low <= drawn.level.min() <= drawn.level.max() <= high:
        room = 0.2 * float(np.ptp(drawn.level)) + 1
        low, high = math.floor(drawn.level.min() - room), math.ceil(drawn.level.max() + room)
    taken = {tile_setting(k, n) for n in OVERRIDABLE for k in overridden(settings.changes, n)}
    own = {k: v for k, v in settings.to_keys().items() if not (k in taken or k.startswith("maps."))}
    own |= {"grid.height_offset": float(low), "grid.height_scale": float(high - low)}
    own |= {"grid.tile_size": world.settings.tile_size, "maps.dictionary": settings.dictionary}
    own |= _same_lengths(world, Settings.from_keys(own)) | {SAVED_LAND: ""}
    copies = {}
    if is_preset_file(settings.dictionary):  # which is elsewhere on any other machine
        source = Path(relocated(settings.dictionary))
        copies[copy := unused_path(map_path(project, source.name))] = source.read_bytes()
        own["maps.dictionary"] = str(copy)
    maps = (
        _grey_bytes((drawn.level - low) / max(high - low, 1e-9)),
        _terrain_bytes(world),
        dispersion_bytes(drawn.dispersion),
    )
    return new_project(project, maps, own) | copies


def find_main_map(values: Mapping[str, Any]) -> str:
    """Return the path of the map that new ones are written beside."""
    return str(values.get("maps.height") or values.get("maps.terrain", ""))


def require_own(values: Mapping[str, Any], key: str) -> None:
    """Raise InputError unless the map, or else the main one, is a file of the user's."""
    name = values.get(key) or find_main_map(values)
    if is_unfiled(name):
        raise InputError("These maps have no folder yet. Click Save Project first.")
    if is_preset_file(name):
        raise InputError(
            "These maps are a preset's, and belong to the add-on. Click Save Project first, "
            "which gives you copies of them."
        )


def require_paintable(painted: PaintedMaps, settings: Settings) -> None:
    """Raise InputError unless the height map has one grey pixel for each tile."""
    if not is_paintable(painted, settings):
        raise InputError(
            f"{settings.height_map}: it is not a grey for each tile. Click Save as Paintable Maps "
            "first, under Settings > Reading the Maps."
        )


def map_target(values: Mapping[str, Any], key: str, data: bytes) -> Path:
    """Return where to write a map: its own file if that is of the data's kind, or a new one."""
    if is_unfiled(values.get(key, "")) and key != "maps.height":
        values = {**values, key: ""}
    require_own(values, key)
    suffix = ".png" if is_png(data) else ".txt"
    if not values.get(key):
        return unused_path(
            Path(find_main_map(values)).with_name(MAP_NAMES[key]).with_suffix(suffix)
        )
    own = Path(values[key])
    is_alike = own.suffix.lower() == suffix or not is_png(data)
    return own if is_alike else unused_path(own.with_suffix(suffix))


def with_overrides_written(
    painted: PaintedMaps, settings: Settings, texts: Mapping[str, str]
) -> tuple[Files, dict[str, Any]]:
    """Return the files of the maps with their overrides written in, and the new settings.

    A level that the height map cannot reach stays an override.
    """
    require_paintable(painted, settings)
    drawn, files = painted.with_overrides(settings), {}
    grey, (rows, columns) = _greys(drawn, settings), drawn.level.shape
    # An override on an image is applied to the original.
    beyond = copied((grey < -1e-9) | (grey > 1 + 1e-9), FLIPS[settings.symmetry])
    taken = {
        tile_setting((x, y), name): name
        for name in OVERRIDABLE
        for x, y in overridden(settings.changes, name)
        if x < columns and y < rows and not (name == "level" and beyond[y, x])
    }
    values = {key: value for key, value in settings.to_keys().items() if key not in taken}
    drawn = replace(drawn, level=np.where(beyond, painted.level, drawn.level))
    for key, data in map_contents(drawn, settings, taken.values(), texts).items():
        path = map_target(values, key, data)
        files[path] = data if is_png(data) else encode_map_text(data.decode(), path)
        values[key] = str(path)
    return files, values


def _unnamed(names: str) -> list[str]:
    return [f"No project file names {names} yet. Click Save Project"]


def project_naming(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[Files, list[str]]:
    """Return the project file as it must be to name the maps that are new files, or a warning."""
    new = {key: after[key] for key in MAP_NAMES if after.get(key) and after[key] != before.get(key)}
    if not new:
        return {}, []
    project = Path(before.get(PROJECT_FILE, ""))
    with suppress(InputError):
        stored = read_project(project)
        filed = {key: before.get(key, "") for key in MAP_NAMES}
        filed = {key: name for key, name in filed.items() if not is_unfiled(name)}
        if all(stored.get(key, "") == filed.get(key, "") for key in ("maps.height", *new)):
            return {project: edit_project(project, project.read_bytes(), stored | new)}, []
    return {}, _unnamed(" and ".join(Path(name).name for name in new.values()))


def unnamed_dictionary(values: Mapping[str, Any], path: Path) -> list[str]:
    """Return a warning unless the project file names this dictionary.

    The project is not rewritten, since its own `types.` keys would still win over the file.
    """
    with suppress(InputError):
        stored = read_project(Path(values.get(PROJECT_FILE, "")))
        if Path(stored.get("maps.dictionary", "")) == path:
            return []
    return _unnamed(path.name)
