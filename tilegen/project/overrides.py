"""What a project says about single tiles, on top of the maps: `tiles.x03_y07.level` and so on."""

import re
from collections.abc import Mapping
from typing import Any

from ..errors import InputError, suggestion
from ..files.limits import MAX_METRES
from ..numerics.arrays import TileKey
from ..option import Option, choice_option, key_options
from .dispersion_cell import cell_text, parse_cell

SHAPES = {
    "any": "Another landform each time, high and low in turn",
    "peak": "A summit",
    "ridge": "A crest across the tiles",
    "saddle": "A pass between two tops",
    "hollow": "A bowl that drains to one side",
    "flat": "Level ground in the middle",
}
TILE_OPTIONS = key_options(
    Option("type", str, None, "The name of its terrain type"),
    Option("level", float, None, "Its level", "m", -MAX_METRES, MAX_METRES),
    Option("dispersion", str, None, 'Metres below/above, as in "4/12"'),
    Option("variant", int, None, "Its variant, as Regenerate counts them", low=0, high=10**6),
    choice_option("shape", "The landform of its variant", tuple(SHAPES)),
    Option("strength", float, 1.0, "How bold that landform is", low=0.1, high=2),
    Option(
        "layout", int, None, "That of its village, as Regenerate counts them", low=0, high=10**6
    ),
)
OVERRIDABLE = ("type", "level", "dispersion")
VARIANT_KEYS = ("variant", "shape", "strength")
_KEY = re.compile(r"tiles\.(?:tile_)?x(\d{1,9})_y(\d{1,9})\.(.*)", re.IGNORECASE | re.ASCII)


def tile_setting(key: TileKey, name: str) -> str:
    """Return the dotted key of a tile's override, as in `tiles.x03_y07.level`."""
    return f"tiles.x{key[0]:02d}_y{key[1]:02d}.{name}"


def check_override(name: str, value: object, where: str) -> Any:
    """Return the checked value of a tile's override, or raise InputError."""
    if name not in TILE_OPTIONS:
        raise InputError(f'{where}: a tile has no "{name}". {suggestion(name, TILE_OPTIONS)}')
    if name == "dispersion":
        value = cell_text(value)
        parse_cell(value, where)
    return TILE_OPTIONS[name].check(value, where)


def check_tile_setting(dotted: str, value: object, where: str) -> tuple[str, Any]:
    """Check a `tiles.` setting. Return its key in the usual spelling, and its value."""
    match = _KEY.fullmatch(dotted)
    if not match:
        raise InputError(f'{where}: cannot read "{dotted}". Write it as in tiles.x03_y07.level.')
    key, name = (int(match[1]), int(match[2])), match[3].lower()
    return tile_setting(key, name), check_override(name, value, f"{where}, {dotted}")


def overridden(values: Mapping[str, Any], name: str) -> dict[TileKey, Any]:
    """Return the values of one kind of override, such as "level", by tile."""
    matches = ((_KEY.fullmatch(key), value) for key, value in values.items())
    return {(int(m[1]), int(m[2])): value for m, value in matches if m and m[3] == name}


def overridden_tiles(values: Mapping[str, Any]) -> set[TileKey]:
    """Return the tiles whose type, level or dispersion is overridden."""
    return {key for name in OVERRIDABLE for key in overridden(values, name)}


def without_variants(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values without variant overrides, since a built tile keeps its own variant."""
    variants = {
        tile_setting(key, name) for name in VARIANT_KEYS for key in overridden(values, name)
    }
    return {key: value for key, value in values.items() if key not in variants}
