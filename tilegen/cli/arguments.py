"""The command line's arguments, and the settings that they add up to."""

import argparse
import math
import re
import sys
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.atomic import check_folder
from ..land.stage import Stage
from ..maps.formats.gis import JOINER
from ..maps.layouts import LAYOUTS
from ..maps.made_up import USUAL_METRES
from ..maps.writing import MAP_NAMES
from ..numerics.arrays import TileKey
from ..project.export_settings import TARGETS
from ..project.presets import PRESETS
from ..project.project_file import (
    DEFAULT_PRESET,
    check_values,
    preset_names,
    read_preset,
    read_project,
)
from ..project.settings import ALL_OPTIONS, Settings


def _tile(text: str) -> TileKey:
    if match := re.fullmatch(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f'"{text}" is not a tile. Write column,row as in 3,7.')


def _tiles(text: str) -> tuple[TileKey, TileKey]:
    first, colon, last = text.partition(":")
    return _tile(first), _tile(last if colon else first)


def _eye(text: str) -> list[float]:
    """Parse X,Y[,HEADING[,PITCH]], and return all four, with the angles in radians."""
    number = r"\s*[+-]?\d{1,9}(\.\d*)?\s*"
    if not re.fullmatch(rf"{number}(,{number}){{1,3}}", text):
        raise argparse.ArgumentTypeError(
            f'"{text}" is not a place. Write x,y in metres, and then any heading and pitch in '
            "degrees, as in 900,-1200,45."
        )
    x, y, *angles = map(float, text.split(","))
    return [x, y, *map(math.radians, angles + [90, 0][len(angles) :])]


def _count(text: str) -> int:
    if re.fullmatch(r"\d{1,3}", text):
        return int(text)
    raise argparse.ArgumentTypeError(f'"{text}" is not a number from 0 to 999.')


def _version() -> str:
    manifest = (PRESETS.parent / "blender_manifest.toml").read_text(encoding="utf-8")
    return f"tilegen {tomllib.loads(manifest)['version']}"


def parser() -> argparse.ArgumentParser:
    keys = (f"  {key:<24}{option.help}" for key, option in ALL_OPTIONS.items())
    result = argparse.ArgumentParser(
        prog="tilegen",
        description="Build a landscape of Blender tiles from a height map, a dispersion file and\n"
        "a terrain map. With no arguments, build the island preset into out/.",
        epilog="keys for --set and project files:\n" + "\n".join(keys),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = result.add_argument
    add_list = partial(add, action="append", default=[])
    add("--version", action="version", version=_version())
    add("source", nargs="?", type=Path, metavar="SOURCE", help="a project file, or a built .blend")
    add("--preset", metavar="NAME", help=f"an example world: {', '.join(preset_names())}")
    add("--new", choices=LAYOUTS, metavar="LAYOUT", help=f"make up maps: {', '.join(LAYOUTS)}")
    add("--size", type=float, metavar="METRES", help=f"their side; {USUAL_METRES:g} by default")
    add_list("--height", metavar="F", help="the height map; repeat it for tiles to join")
    add_list("--dispersion", metavar="F", help="the dispersion file")
    add_list("--terrain", metavar="F", help="the colour map of terrain types")
    add("--seed", type=int, metavar="N", help="any 32-bit integer")
    add_list("--set", metavar="KEY=VALUE", help="any key; may repeat")
    add("--stage", choices=[stage.name.lower() for stage in Stage], help="stop after this stage")
    add_list(
        "--regenerate", type=_tile, metavar="X,Y", help="the next variant of this tile; may repeat"
    )
    add("--update", action="store_true", help="bring a .blend up to date with its maps")
    add("--afresh", action="store_true", help="carve all land again; only a .blend keeps hand work")
    add("--check", action="store_true", help="exit with 3 if a feature breaks its promise")
    add("--erode", type=int, metavar="STEPS", help="run the simulator; 400 is a fair start")
    add("--out", type=Path, metavar="F.blend", help="where to save; out/NAME.blend by default")
    add("--overwrite", action="store_true", help="replace the .blend even if it was edited since")
    add("--save-maps", type=Path, metavar="F.toml", help="write paintable maps and their project")
    add("--render", type=Path, metavar="F.png", help="render a framed, lit view")
    add(
        "--eye",
        type=_eye,
        metavar="X,Y[,HEADING[,PITCH]]",
        help="put the camera 1.7 m above this place; degrees from east towards north, and up",
    )
    add("--shaded-map", type=Path, metavar="F.png", help="save a quick shaded map from above")
    add("--export", choices=TARGETS, metavar="TARGET", help=f"one of {', '.join(TARGETS)}")
    add("--export-dir", type=Path, metavar="DIR", help="where to; out/TARGET by default")
    add(
        "--export-tiles",
        type=_tiles,
        metavar="X,Y:X,Y",
        help="only this tile, or the rectangle between two",
    )
    add(
        "--jobs",
        type=_count,
        nargs="?",
        const=0,
        metavar="N",
        help="export in regions, on N processes or else on as many cores as memory allows",
    )
    add("--scheduler", metavar="ADDRESS", help="export in regions, on this Dask cluster")
    add_list("--region", type=_tile, metavar="X,Y", help="only this region; may repeat")
    add(
        "--merge",
        type=Path,
        nargs=4,
        metavar=("BASE", "OURS", "THEIRS", "NAME"),
        help="merge two versions of a map, project or dictionary into OURS, as git's merge driver",
    )
    return result


def _assignment(text: str) -> dict[str, Any]:
    """Parse one `--set KEY=VALUE`. The value is read as TOML if it can be, or else as text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f'--set: "{text}" has no value. Write KEY=VALUE, as in borders.blur=50.')
    if key in ALL_OPTIONS and ALL_OPTIONS[key].kind is str and not value.startswith(("'", '"')):
        return {key: value}
    try:
        return {key: tomllib.loads(f"value = {value}")["value"]}
    except (tomllib.TOMLDecodeError, RecursionError):
        return {key: value}


def _one_map(names: list[str], flag: str) -> str:
    """Return the setting for the files of a flag that may have been repeated."""
    paths = list(dict.fromkeys(Path(name).absolute() for name in names))
    if len(paths) == 1:
        return names[0]
    if flag != "height":
        print(f"warning: only the last --{flag} is read, {names[-1]}", file=sys.stderr)
        return names[-1]
    if len({each.parent for each in paths}) > 1:
        raise InputError(
            "--height: tiles to join must lie in one folder. Move them, or make a VRT."
        )
    return str(paths[0].parent / JOINER.join(each.name for each in paths))


def overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the checked values that the arguments set on top of SOURCE, by dotted key."""
    values: dict[str, Any] = {}
    for flag in ("height", "dispersion", "terrain"):
        if names := getattr(arguments, flag):
            values |= check_values({f"maps.{flag}": _one_map(names, flag)}, f"--{flag}", Path.cwd())
    if arguments.seed is not None:
        values |= check_values({"seed": arguments.seed}, "--seed", Path.cwd())
    if arguments.erode is not None:
        check_values({"erosion.steps": arguments.erode}, "--erode", Path.cwd())
    if (arguments.export_dir or arguments.export_tiles) and not arguments.export:
        raise InputError("--export is missing. Say what to export, as in --export gltf.")
    for text in arguments.set:
        values |= check_values(_assignment(text), "--set", Path.cwd())
    if arguments.size is not None and not arguments.new:
        raise InputError("--size is for made-up maps. Add --new, or set grid.tile_size instead.")
    if arguments.new and (source_of(arguments) or arguments.preset or values.keys() & MAP_NAMES):
        raise InputError("--new makes up all three maps. Leave out the other source of maps.")
    if arguments.preset:
        return read_preset(arguments.preset) | values
    return values


def new_settings(project: Path | None, values: dict[str, Any]) -> Settings:
    """Return a project's settings with `values` on top.

    Without a project, a height map or a terrain map, the default preset is used.
    """
    if project:
        return Settings.from_keys(read_project(project) | values)
    preset = {} if values.keys() & {"maps.height", "maps.terrain"} else read_preset(DEFAULT_PRESET)
    return Settings.from_keys(preset | values)


def export_dir(arguments: argparse.Namespace) -> Path:
    return arguments.export_dir or Path("out") / arguments.export


def is_blender_program() -> bool:
    """Return whether this runs in Blender itself, and not in Python with or without bpy."""
    return "bpy" in sys.modules and bool(sys.modules["bpy"].app.binary_path)


def source_of(arguments: argparse.Namespace) -> Path | None:
    """Return SOURCE, or else the open file in `blender -b land.blend -P build.py`, or else None."""
    opened = is_blender_program() and sys.modules["bpy"].data.filepath
    return arguments.source or (Path(opened) if opened else None)


def is_blend(source: Path | None) -> bool:
    return source is not None and source.suffix.lower().startswith(".blend")


def check_export_dir(arguments: argparse.Namespace) -> None:
    check_folder(export_dir(arguments), export_dir(arguments))
