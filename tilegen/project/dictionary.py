"""The terrain dictionary: what each colour of the terrain map means."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from ..files.lenient_toml import list_names, read_toml, with_plain_keys
from ..files.limits import MAX_METRES, MAX_TOML_BYTES
from ..files.migrations import DICTIONARY_FORMAT
from ..files.text import read_start, read_text
from ..generators import GENERATORS
from ..generators.contract import Generator, Parameters
from ..generators.seabed import SEABED
from ..laws import LAWS, choose_law
from ..laws.contract import Law
from ..option import Option, check_table, choice_option, key_options, share_option
from .colors import Color, color_name, parse_color
from .counts import check_type_count, check_type_names
from .dispersion_cell import cell_text, format_cell, parse_cell
from .names import SURFACE_NAMES
from .presets import PRESETS
from .project_file import TYPE_FILE_KEYS, absolute_path
from .scatter_rules import Rule, check_rules
from .settings import Settings

_MAX_NAME_BYTES = 48  # with a prefix, it must fit the name of a mesh attribute
LAW_KEYS = ("law", "valley_spacing", "rivers", "edge")
"""The keys that shape a type's valleys, rivers and borders."""
SCALED_KEYS = ("dispersion", "strata")
"""The keys whose defaults follow the world's size."""
_PARSED = ("color", "generator", "dispersion", *LAW_KEYS, "ground", "rock")
_CHANGE = re.compile(r"types\.(.+?)\.(parameters\.|scatter\.[^.]+\.)?([^.]+)")

TYPE_OPTIONS = key_options(
    Option("color", str, None, 'Its colour in the terrain map, as "#RRGGBB"'),
    Option("letter", str, None, "Its letter in a terrain map that is text"),
    Option("generator", str, "fbm", "Its landform", choices=tuple(GENERATORS)),
    Option("dispersion", str, "10/10", "Metres below/above, where no file gives them"),
    Option("influence", float, 1.0, "Its weight where tiles meet", low=0.01, high=100),
    Option(
        "from_level",
        float,
        None,
        "Without a terrain map, it is used from this share of the way between the sea and white",
        low=-1,
        high=1,
    ),
    share_option("drainage", 0.5, "How much of its relief is carved by water"),
    choice_option(
        "law", "How its ground rises from the streams; auto follows its generator", ("auto", *LAWS)
    ),
    Option(
        "valley_spacing",
        float,
        None,
        "The distance between its smallest valleys, if not its law's",
        "m",
        1,
        MAX_METRES,
    ),
    Option("rivers", bool, None, "Whether rivers and lakes may lie on it; if it is not flat"),
    choice_option("edge", "How it meets a neighbour at another level", ("blend", "cliff")),
    share_option("softness", 0.5, "How much its carved ridges are rounded"),
    Option("strata", float, 0.0, "Thickness of its rock ledges; 0 for none", "m", 0, 1000),
    Option("fields", float, 0.0, "The size of its usual field; 0 for none", "ha", 0, 25),
    Option("hardness", float, 1.0, "Multiplies its rock's in Erode", low=0.05, high=100),
    Option("rain", float, 1.0, "Multiplies the rain on it in Erode", low=0, high=10),
    Option("ground", str, None, "The colour of its ground, if not that in the map"),
    choice_option(
        "surface",
        "What its gentle ground is made of; auto follows its colour",
        ("auto", *SURFACE_NAMES),
    ),
    Option("climate", str, None, "Its climate, if not the world's"),
    Option("rock", str, "#77706A", "The colour of its steep ground"),
    Option("rock_slope", float, 38.0, "The slope from which rock shows", "degrees", 0, 90),
    Option("material", str, None, "The name of a material of yours to use for it"),
    Option(
        "library", str, None, "The .blend file to take that material, and scattered objects, from"
    ),
    Option("texture", str, None, "A picture to repeat over its ground"),
    Option("texture_size", float, 16.0, "The side of that picture", "m", 0.01, MAX_METRES),
)


@dataclass(frozen=True)
class TerrainType:
    """One entry of the dictionary. `TYPE_OPTIONS` describes its keys."""

    name: str
    color: Color
    letter: str | None
    generator: Generator
    parameters: Parameters
    dispersion: tuple[float, float]
    influence: float
    from_level: float | None
    drainage: float
    law: Law
    valley_spacing: float
    rivers: bool
    edge: str
    softness: float
    strata: float
    fields: float
    hardness: float
    rain: float
    ground: Color
    surface: str
    climate: str | None
    rock: Color
    rock_slope: float
    material: str | None
    library: str | None
    texture: str | None
    texture_size: float
    scatter: tuple[Rule, ...]
    table: Mapping[str, Any]
    """Every key with its value, as `parse_type` reads it. This is what a .blend stores."""
    written: frozenset[str] = frozenset()
    """The keys that the user's dictionary or project gives. A .blend does not store them."""

    @property
    def is_water(self) -> bool:
        return self.generator == SEABED

    @property
    def is_farmed(self) -> bool:
        return self.fields > 0

    def find_library(self, name: str | None) -> str | None:
        """Return the .blend that a rule's object comes from."""
        own = (rule.library for rule in self.scatter if rule.object == name)
        return next(filter(None, own), self.library)

    @property
    def is_village(self) -> bool:
        return not self.is_farmed and any(rule.lanes and rule.density for rule in self.scatter)


def parse_type(name: str, table: Mapping[str, Any], source: str) -> TerrainType:
    """Check a type's table, fill in its defaults and return the type. `source` is for errors."""
    where = f"{source}, [{name}]"
    if not (0 < len(name.encode()) <= _MAX_NAME_BYTES and name.isprintable()):
        raise InputError(f"{where}: name the type in 1 to {_MAX_NAME_BYTES} plain letters.")
    own = {key: value for key, value in table.items() if key not in ("parameters", "scatter")}
    if own.get("dispersion") is not None:
        own["dispersion"] = cell_text(own["dispersion"])
    for key in ("color", "ground", "rock"):
        if own.get(key) is not None:
            own[key] = color_name(parse_color(own[key], key, where))
    if len(str(own.get("letter") or "")) > 1:
        raise InputError(f"{where}: letter is {own['letter']!r}. Set it to a single letter.")
    values = check_table(own, TYPE_OPTIONS, where)
    generator = GENERATORS[values["generator"]]
    parameters = check_table(
        table.get("parameters", {}),
        key_options(*generator.options),
        f"{source}, [{name}.parameters]",
    )
    dispersion = parse_cell(values["dispersion"], f"{where}, dispersion")
    if math.isnan(sum(dispersion)):
        raise InputError(f'{where}: dispersion needs numbers. Write it as in "4/12".')
    rules = check_rules(table.get("scatter", {}), name, source)
    law = LAWS.get(values["law"]) or choose_law(generator, values["softness"], values["strata"])
    return TerrainType(
        name=name,
        color=parse_color(values["color"], "color", where),
        generator=generator,
        parameters=parameters,
        dispersion=dispersion,
        law=law,
        valley_spacing=values["valley_spacing"] or law.valley_spacing,
        rivers=not generator.holds_level if values["rivers"] is None else values["rivers"],
        edge=values["edge"],
        ground=parse_color(values["ground"] or values["color"], "ground", where),
        rock=parse_color(values["rock"], "rock", where),
        scatter=tuple(Rule(rule, **keys) for rule, keys in rules.items()),
        table=values | {"parameters": parameters, "scatter": rules},
        **{key: value for key, value in values.items() if key not in _PARSED},
    )


def type_number(types: Sequence[TerrainType], name: str, where: str) -> int:
    """Return the index of the type with this name, in another letter case if need be."""
    names = [kind.name for kind in types]
    folded = [each.casefold() for each in names]
    if name.casefold() not in folded:
        raise InputError(f'{where}: there is no type "{name}". {suggestion(name, names)}')
    return names.index(name) if name in names else folded.index(name.casefold())


Types = dict[str, TerrainType]


def read_tables(path: Path, text: str | None = None) -> dict[str, dict[str, Any]]:
    """Return a dictionary file's tables by type name, with plain keys and absolute paths."""
    text = read_text(path, MAX_TOML_BYTES) if text is None else text
    check_type_names(list_names(text), (), str(path))
    tables = read_toml(path, text)
    tables = DICTIONARY_FORMAT.upgraded(tables, tables.pop("format"), str(path))
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{path}: {name} belongs to no type. Put it under a [type] header.")
        table = tables[name] = with_plain_keys(table, f"{path}, [{name}]")
        rules = table["scatter"].values() if isinstance(table.get("scatter"), dict) else ()
        for own, key in product((table, *rules), TYPE_FILE_KEYS):
            if isinstance(own, dict) and isinstance(own.get(key), str) and own[key]:
                own[key] = absolute_path(own[key], path.parent, key, f"{path}, [{name}]")
                read_start(Path(own[key]), 1)
    return tables


def type_setting(name: str, key: str) -> str:
    """Return the dotted project key that sets one key of a type."""
    return f"types.{name}.{key}"


def changed_tables(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return a project's `types.` keys as the tables of a dictionary file."""
    tables: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        if match := _CHANGE.fullmatch(key):
            inner = tables.setdefault(match[1], {})
            for name in (match[2] or "").split(".")[:-1]:
                inner = inner.setdefault(name, {}) if isinstance(inner, dict) else inner
            if isinstance(inner, dict):
                inner[match[3]] = value
    return tables


def _inheriting(table: Mapping[str, Any], parent: TerrainType | None) -> dict[str, Any]:
    """Return the table, completed from the type that it changes.

    Parameters are inherited only if the generator is the same. Scatter rules merge key by key.
    """
    if parent is None:
        return dict(table)
    own = table.get("parameters", {})
    same = str(table.get("generator", parent.generator.name)).lower() == parent.generator.name
    if same and isinstance(own, dict):
        own = {**parent.parameters, **own}
    rules, usual = table.get("scatter", {}), parent.table["scatter"]
    if isinstance(rules, dict) and all(isinstance(rule, dict) for rule in rules.values()):
        rules = usual | {name: usual.get(name, {}) | rule for name, rule in rules.items()}
    return {**parent.table, **table, "parameters": own, "scatter": rules}


def _on_top(under: Types, tables: Mapping[str, Mapping[str, Any]], source: str) -> Types:
    """Return the types of `under`, changed and added to by the tables.

    A type that the tables do not name is dropped if one of them takes its colour. A default letter
    goes to the type that takes it.
    """
    check_type_count(len(under.keys() | tables), source)
    own: Types = {}
    spelling = {name.casefold(): name for name in under}
    for written, table in tables.items():
        name = written if written in under else spelling.get(written.casefold(), written)
        if name in own:
            raise InputError(f"{source}: [{name}] is given twice. Remove one.")
        kind = parse_type(name, _inheriting(table, under.get(name)), source)
        if twin := next((other for other in own.values() if other.color == kind.color), None):
            raise InputError(
                f"{source}: [{twin.name}] and [{name}] are both {color_name(kind.color)}. "
                "Give each type its own colour."
            )
        inherited = under[name].written if name in under else frozenset()
        own[name] = replace(kind, written=inherited.union(table))
    taken = {kind.color for kind in own.values()}
    kept = {name: kind for name, kind in under.items() if name in own or kind.color not in taken}
    types, lettered = kept | own, dict[str | None, str]()
    claimed = {str(kind.letter).casefold() for kind in own.values() if "letter" in kind.written}
    for name, kind in types.items():
        if kind.letter and kind.letter in claimed and "letter" not in kind.written:
            types[name] = replace(kind, letter=None, table={**kind.table, "letter": None})
        elif kind.letter and lettered.setdefault(kind.letter, name) != name:
            raise InputError(
                f"{source}: [{lettered[kind.letter]}] and [{name}] both have the letter "
                f'"{kind.letter}". Give each type its own.'
            )
    return types


@lru_cache
def default_types() -> Types:
    path = PRESETS / "dictionary.toml"
    types = _on_top({}, read_tables(path), str(path))
    return {name: replace(kind, written=frozenset()) for name, kind in types.items()}


def parse_dictionary(tables: Mapping[str, Mapping[str, Any]], source: str) -> Types:
    """Return the default types, changed by a dictionary file's tables."""
    return _on_top(default_types(), tables, source)


def has_own_color(kind: TerrainType, key: str) -> bool:
    """Return whether the user gave the type its `ground` or `rock` colour."""
    usual = default_types().get(kind.name)
    return kind.table[key] not in (TYPE_OPTIONS[key].default, usual and usual.table[key])


def relief_scale(settings: Settings, in_metres: bool) -> float:
    """Return the factor on default dispersions and strata, which are written for 256 m tiles.

    With t = tile size / 256 m and h = height scale / 500 m it is t^(1/4) h^(3/4), but no more than
    t, which keeps slopes as they are, and no less than a quarter of t or of 1. Heights that are
    `in_metres` have no height scale, so h = 1.
    """
    t, h = settings.tile_size / 256, 1 if in_metres else settings.height_scale / 500
    return max(min(t, t**0.25 * h**0.75), 0.25 * min(t, 1))


def _scaled(kind: TerrainType, scale: float) -> TerrainType:
    """Return the type with the lengths that its user did not give scaled, to three digits."""
    below, above, strata = (
        min(float(f"{scale * metres:.3g}"), MAX_METRES)
        for metres in (*kind.dispersion, kind.strata)
    )
    scaled = {
        "dispersion": format_cell(below, above),
        "strata": min(strata, TYPE_OPTIONS["strata"].high),
    }
    table = {**kind.table, **{key: scaled[key] for key in SCALED_KEYS if key not in kind.written}}
    return replace(parse_type(kind.name, table, "The dictionary"), written=kind.written)


def read_dictionary(
    path: Path | None = None,
    changes: Mapping[str, Any] | None = None,
    scale: float = 1.0,
    source: str = "This project",
) -> tuple[TerrainType, ...]:
    """Return the default types, changed by the user's file, then by the project's `types.` keys.

    `scale` is the world's `relief_scale`, and `source` names the project in errors.
    """
    types = parse_dictionary(read_tables(path) if path else {}, str(path))
    types = _on_top(types, changed_tables(changes or {}), f"{source}, types")
    return tuple(kind if scale == 1 else _scaled(kind, scale) for kind in types.values())
