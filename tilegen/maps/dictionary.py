"""The terrain dictionary: what each colour of the terrain map means."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from ..generators import GENERATORS
from ..generators.contract import Generator, Parameters
from ..generators.seabed import SEABED
from ..option import Option
from .dispersion import parse_cell
from .files import read_start, read_toml
from .limits import MAX_METRES, MAX_TYPES
from .project import PRESETS, absolute_path

Color = tuple[int, int, int]
_MAX_NAME_BYTES = 48  # with a prefix, it must fit the name of a mesh attribute
_PARSED = ("color", "generator", "dispersion", "ground", "rock")
_FILE_KEYS = ("library", "texture")

TYPE_OPTIONS = {
    option.key: option
    for option in (
        Option("color", str, None, 'Its colour in the terrain map, as "#RRGGBB"'),
        Option("generator", str, "fbm", "Its landform", choices=tuple(GENERATORS)),
        Option("dispersion", str, "10/10", "Metres below/above, where no file gives them"),
        Option("influence", float, 1.0, "Its weight where tiles meet", low=0.01, high=100),
        Option(
            "from_level",
            float,
            None,
            "Without a terrain map, it is used from this share of the way between the sea and "
            "white",
            low=-1,
            high=1,
        ),
        Option("drainage", float, 0.5, "How much of its relief is carved by water", low=0, high=1),
        Option("softness", float, 0.5, "How much its carved ridges are rounded", low=0, high=1),
        Option("strata", float, 0.0, "Thickness of its rock ledges; 0 for none", "m", 0, 1000),
        Option("ground", str, None, "The colour of its ground, if not that in the map"),
        Option("rock", str, "#77706A", "The colour of its steep ground"),
        Option("rock_slope", float, 38.0, "The slope from which rock shows", "degrees", 0, 90),
        Option("material", str, None, "The name of a material of yours to use for it"),
        Option("library", str, None, "The .blend file to take that material from"),
        Option("texture", str, None, "A picture to repeat over its ground"),
        Option("texture_size", float, 16.0, "The side of that picture", "m", 0.01, MAX_METRES),
    )
}


@dataclass(frozen=True)
class TerrainType:
    name: str
    color: Color
    generator: Generator
    parameters: Parameters
    dispersion: tuple[float, float]
    influence: float
    from_level: float | None
    drainage: float
    softness: float
    strata: float
    ground: Color
    rock: Color
    rock_slope: float
    material: str | None
    library: str | None
    texture: str | None
    texture_size: float
    table: Mapping[str, Any]
    """Every key with its value, as `parse_type` reads it. This is what a .blend stores."""

    @property
    def is_water(self) -> bool:
        return self.generator is SEABED


def color_name(color: Color) -> str:
    return "#{:02X}{:02X}{:02X}".format(*color)


def _parse_color(text: str | None, key: str, where: str) -> Color:
    match = re.fullmatch(r"#?([0-9a-f]{6})", (text or "").strip().lower())
    if not match:
        found = "missing" if text is None else repr(text)
        raise InputError(f'{where}: {key} is {found}. Write it as in {key} = "#80C040".')
    red, green, blue = bytes.fromhex(match[1])
    return red, green, blue


def _check_table(table: object, options: Mapping[str, Option], where: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{where}: this must be a table. Write its keys under a [header].")
    values = {key: option.default for key, option in options.items()}
    for key, value in table.items():
        if key not in options:
            hint = suggestion(key, options) if options else "Remove it."
            raise InputError(f'{where}: there is no key "{key}". {hint}')
        if value is not None:
            values[key] = options[key].check(value, where)
    return values


def parse_type(name: str, table: Mapping[str, Any], source: str) -> TerrainType:
    where = f"{source}, [{name}]"
    if not (0 < len(name.encode()) <= _MAX_NAME_BYTES and name.isprintable()):
        raise InputError(f"{where}: name the type in 1 to {_MAX_NAME_BYTES} plain letters.")
    own = {key: value for key, value in table.items() if key != "parameters"}
    if isinstance(spread := own.get("dispersion"), int | float | list):
        own["dispersion"] = "/".join(map(str, spread if isinstance(spread, list) else [spread]))
    values = _check_table(own, TYPE_OPTIONS, where)
    generator = GENERATORS[values["generator"]]
    parameters = _check_table(
        table.get("parameters", {}),
        {option.key: option for option in generator.options},
        f"{source}, [{name}.parameters]",
    )
    dispersion = parse_cell(
        "/".join(part.strip() for part in values["dispersion"].split("/")), f"{where}, dispersion"
    )
    if math.isnan(sum(dispersion)):
        raise InputError(f'{where}: dispersion needs numbers. Write it as in "4/12".')
    return TerrainType(
        name=name,
        color=_parse_color(values["color"], "color", where),
        generator=generator,
        parameters=parameters,
        dispersion=dispersion,
        ground=_parse_color(values["ground"] or values["color"], "ground", where),
        rock=_parse_color(values["rock"], "rock", where),
        table=values | {"parameters": parameters},
        **{key: value for key, value in values.items() if key not in _PARSED},
    )


def _read_types(path: Path, defaults: Mapping[str, TerrainType]) -> dict[str, TerrainType]:
    types: dict[str, TerrainType] = {}
    for name, table in read_toml(path).items():
        if not isinstance(table, dict):
            raise InputError(f"{path}: {name} belongs to no type. Put it under a [type] header.")
        for key in _FILE_KEYS:
            if isinstance(table.get(key), str):
                table[key] = absolute_path(table[key], path.parent, key, f"{path}, [{name}]")
                read_start(Path(table[key]), 1)
        inherited = dict(defaults[name].table) if name in defaults else {}
        if inherited and table.get("generator", inherited["generator"]) == inherited["generator"]:
            own = table.get("parameters", {})
            table["parameters"] = inherited["parameters"] | own if isinstance(own, dict) else own
        inherited.pop("parameters", None)
        kind = parse_type(name, inherited | table, str(path))
        if twin := next((other for other in types.values() if other.color == kind.color), None):
            raise InputError(
                f"{path}: [{twin.name}] and [{name}] are both {color_name(kind.color)}. "
                "Give each type its own colour."
            )
        types[name] = kind
        if len(defaults.keys() | types) > MAX_TYPES:
            raise InputError(f"{path}: there can be {MAX_TYPES} types at most. Remove some.")
    return types


def read_dictionary(path: Path | None = None) -> tuple[TerrainType, ...]:
    """The default types, changed and added to by the user's file, whose colours win."""
    defaults = _read_types(PRESETS / "dictionary.toml", {})
    own = _read_types(path, defaults) if path else {}
    taken = {kind.color for kind in own.values()}
    kept = {name: kind for name, kind in defaults.items() if kind.color not in taken}
    return tuple((kept | own).values())
