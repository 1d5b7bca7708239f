"""Climates and seasons. A climate is a table of `presets/climates.toml`, or of a project."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ..errors import InputError, suggestion
from ..option import Option, choice_option, key_options, share_option
from .colors import Color, color_name, parse_color
from .names import HOUSE_MATERIALS, PLANTS, SURFACE_NAMES
from .presets import PRESETS

CLIMATES, TEMPERATE = "climates.", "temperate"
SEASONS = SUMMER, AUTUMN, WINTER = "summer", "autumn", "winter"
_MOST_CLIMATES = 32
_COLORS = *(f"{season}_grass" for season in SEASONS), "shallows", "depths"
CLIMATE_OPTIONS = key_options(
    *(Option(f"{each}_grass", str, None, f"The colour of grass in {each}") for each in SEASONS),
    share_option("bare", 0, "The share of green ground that is bare"),
    choice_option("bare_surface", "What shows there", SURFACE_NAMES),
    share_option("drought", 0, "The share of the plants that die, away from wet ground"),
    share_option("snow", 0, "The share of the ground that is white in winter; 0 for no frost"),
    Option("shallows", str, None, "The colour of shallow water"),
    Option("depths", str, None, "The colour of deep water"),
)
Mix = tuple[tuple[str, float], ...]


class Climate(NamedTuple):
    """`CLIMATE_OPTIONS` describes its keys."""

    name: str
    summer_grass: Color
    autumn_grass: Color
    winter_grass: Color
    bare: float
    bare_surface: str
    drought: float
    snow: float
    shallows: Color
    depths: Color
    plants: tuple[tuple[str, Mix], ...]
    """What grows where a rule asks for a plant, each with its weight."""
    houses: tuple[tuple[str, str], ...]
    """Each material of buildings that is replaced, and by which."""


class Dress(NamedTuple):
    """How the plants and buildings of some place look."""

    climate: Climate
    season: str
    is_snowy: bool

    @property
    def grass(self) -> Color:
        return getattr(self.climate, f"{self.season}_grass")


def _parse_mix(text: object, where: str) -> Mix:
    """Parse text such as "oak 3, birch". A plant with no weight has 1."""
    plant, mix = choice_option("a plant", "", PLANTS), {}
    for part in re.split("[,;]", text) if isinstance(text, str) else [""]:
        if not (match := re.fullmatch(r"\s*([^\W\d]+)\s*(\d{1,6}(?:\.\d+)?)?\s*", part)):
            raise InputError(f'{where} is {text!r}. Write plants and weights, as "oak 3, birch 1".')
        mix[plant.check(match[1], where)] = float(match[2] or 1)
    if not any(mix.values()):
        raise InputError(f"{where}: every weight is 0. Give one plant more.")
    return tuple((name, weight) for name, weight in mix.items() if weight)


def check_climate_setting(key: str, value: object, where: str) -> Any:
    """Return the checked value of a key such as `climates.boreal.snow`."""
    name, _, own = key.removeprefix(CLIMATES).partition(".")
    if not (re.fullmatch(r"[a-z0-9_]{1,24}", name) and own):
        raise InputError(
            f"{where}: {key} names no climate in up to 24 plain letters. Write it as in "
            "climates.boreal.snow."
        )
    where, (table, _, inner) = f"{where}, [climates.{name}]", own.partition(".")
    if table == "plants" and inner:
        choice_option("a plant", "", PLANTS).check(inner, where)
        _parse_mix(value, f"{where}: {own}")
        return value
    if table == "houses" and inner:
        material = choice_option("a material", "", HOUSE_MATERIALS)
        material.check(inner, where)
        return material.check(value, where)
    if own not in CLIMATE_OPTIONS:
        raise InputError(f'{where}: there is no key "{own}". {suggestion(own, CLIMATE_OPTIONS)}')
    if own in _COLORS:
        return color_name(parse_color(value, own, where))
    return CLIMATE_OPTIONS[own].check(value, where)


@cache
def _read_defaults() -> dict[str, dict[str, Any]]:
    """Return each climate's values by their dotted keys within it."""
    tables = tomllib.loads((PRESETS / "climates.toml").read_text("utf-8"))["climates"]
    for table in tables.values():
        for inner in ("plants", "houses"):
            table |= {f"{inner}.{key}": value for key, value in table.pop(inner, {}).items()}
    return tables


def _make_climate(name: str, values: Mapping[str, Any]) -> Climate:
    def select(inner: str) -> list[tuple[str, Any]]:
        return [(k.removeprefix(inner), v) for k, v in values.items() if k.startswith(inner)]

    own = {key: values[key] for key in CLIMATE_OPTIONS}
    own |= {key: parse_color(own[key], key, name) for key in _COLORS}
    plants = tuple((plant, _parse_mix(text, name)) for plant, text in select("plants."))
    return Climate(name, **own, plants=plants, houses=tuple(select("houses.")))


def check_climate_count(count: int, where: str) -> None:
    if count > _MOST_CLIMATES:
        raise InputError(f"{where}: it can have {_MOST_CLIMATES} climates at most. Remove some.")


def read_climates(changes: Mapping[str, Any], where: str = "This project") -> dict[str, Climate]:
    """Return the default climates, changed and added to by a project's `climates.` keys."""
    tables = {name: dict(table) for name, table in _read_defaults().items()}
    for key in (key for key in changes if key.startswith(CLIMATES)):
        name, _, own = key.removeprefix(CLIMATES).partition(".")
        tables.setdefault(name, {})[own] = changes[key]
    check_climate_count(len(tables), where)
    usual = _read_defaults()[TEMPERATE]
    return {name: _make_climate(name, usual | table) for name, table in tables.items()}


def find_climate(climates: Mapping[str, Climate], name: str, where: str) -> Climate:
    if (plain := re.sub(r"[ -]", "_", name.strip().lower()) or TEMPERATE) not in climates:
        raise InputError(f'{where}: there is no climate "{name}". {suggestion(plain, climates)}')
    return climates[plain]
