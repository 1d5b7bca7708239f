"""The files of new maps, and of maps with their overrides written in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .dictionary import default_types
from .dispersion import format_dispersion, parse_cell
from .output import png_bytes, unused_path
from .overrides import overridden, tile_setting
from .painted import Painted, check_world_size
from .project import is_preset_file
from .settings import Settings
from .toml_text import project_text

Files = dict[Path, bytes]
MAP_NAMES = {
    "maps.height": "height.png",
    "maps.terrain": "terrain.png",
    "maps.dispersion": "dispersion.txt",
}
_HEADING = (
    "# Metres below/above each tile's level, north row first. A dash is the type's default.\n"
)


def map_path(project: Path, name: str) -> Path:
    """Beside the project, and named after it unless that has the usual name."""
    return project.with_name(name if project.stem == "world" else f"{project.stem}_{name}")


def dispersion_bytes(table: Array) -> bytes:
    return (_HEADING + format_dispersion(table)).encode()


def grey_bytes(grey: Array) -> bytes:
    """8 bits, which every program paints, if they hold it; else 16."""
    wide = np.rint(np.clip(grey, 0, 1) * 65535).astype(np.uint16)
    return png_bytes(wide if (wide % 257).any() else (wide // 257).astype(np.uint8))


def new_maps(project: Path, columns: int, rows: int) -> Files:
    """A level plain, with room below it for a sea."""
    check_world_size(project, columns, rows, Settings.resolution)
    paths = {key: map_path(project, name) for key, name in MAP_NAMES.items()}
    values: dict[str, Any] = {key: str(path) for key, path in paths.items()}
    values |= {"seed": 1, "grid.height_scale": 765.0, "grid.sea_level": 60.0}
    files = {
        paths["maps.height"]: png_bytes(np.full((rows, columns), 40, np.uint8)),
        paths["maps.terrain"]: png_bytes(
            np.full((rows, columns, 3), default_types()["plains"].color, np.uint8)
        ),
        paths["maps.dispersion"]: dispersion_bytes(np.full((rows, columns, 2), np.nan)),
        project: project_text(values, project.parent).encode(),
    }
    if taken := [path for path in files if os.path.lexists(path)]:
        raise InputError(f"{taken[0]}: it is already there. Choose another name or folder.")
    return files


def require_own(values: Mapping[str, Any], key: str) -> None:
    if is_preset_file(values.get(key) or values.get("maps.height", "")):
        raise InputError(
            "These maps are a preset's, and belong to the add-on. Click Save Project first, "
            "which gives you copies of them."
        )


def map_target(values: Mapping[str, Any], key: str) -> Path:
    """The map's own file if we write its format, or else a new one beside it."""
    require_own(values, key)
    usual = Path(values["maps.height"]).with_name(MAP_NAMES[key])
    if not values.get(key):
        return unused_path(usual)
    own = Path(values[key])
    return own if own.suffix.lower() == usual.suffix else unused_path(own.with_suffix(usual.suffix))


def with_overrides_written(painted: Painted, settings: Settings) -> tuple[Files, dict[str, Any]]:
    """The maps that have overrides, and the settings that go with them afterwards.

    A level that the height map cannot reach stays an override.
    """
    world, values, files = painted.world(settings), settings.to_keys(), {}

    def take(name: str, keep: Array | None = None) -> dict[tuple[int, int], Any]:
        """By (row, column)."""
        inside = filter(world.contains, overridden(settings.changes, name))
        wanted = [key for key in inside if keep is None or not keep[key[::-1]]]
        return {key[::-1]: values.pop(tile_setting(key, name)) for key in wanted}

    def write(key: str, data: bytes) -> None:
        files[path := map_target(values, key)] = data
        values[key] = str(path)

    grey, old_grey = (
        (level - settings.height_offset) / max(settings.height_scale, 1e-9)
        for level in (world.level, painted.level)
    )
    beyond = (grey < -1e-9) | (grey > 1 + 1e-9)
    if take("level", beyond):
        write("maps.height", grey_bytes(np.where(beyond, old_grey, grey)))
    if take("type"):
        colors = np.array([kind.color for kind in world.types], np.uint8)
        write("maps.terrain", png_bytes(colors[world.type_index]))
    if cells := take("dispersion"):
        table = painted.dispersion.copy()
        for pixel, text in cells.items():
            table[pixel] = parse_cell(text, "override")
        write("maps.dispersion", dispersion_bytes(table))
    return files, values
