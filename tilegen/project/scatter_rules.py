"""A terrain type's scatter rules: `[forest.scatter.conifers]` and so on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..files.limits import MAX_METRES
from ..option import Declared, check_table, declared, declared_number
from .climates import Dress
from .names import BUILDINGS, DEAD_WOOD, MODELS, OUTCROP

MAX_RULES = 32


def _number(default: float, help: str, unit: str, low: float, high: float) -> Any:
    return declared_number(default, "", help, unit, low, high)


def _share(default: float, help: str) -> Any:
    return _number(default, help, "", 0, 1)


def _metres(default: float, help: str, low: float) -> Any:
    return _number(default, help, "m", low, MAX_METRES)


@dataclass(frozen=True)
class Rule(Declared):
    """One checked scatter rule."""

    name: str
    model: str = declared(str, "bush", "", "The stand-in to place", choices=MODELS)
    object: str | None = declared(
        str, None, "", "An object of yours instead, or a collection to pick from"
    )
    library: str | None = declared(str, None, "", "The .blend that has it, if not the type's")
    density: float = _number(10.0, "How many, where nothing limits them", "a hectare", 0, 1e5)
    spacing: float = _number(4.0, "The least distance between two", "m", 0.05, 10_000)
    min_size: float = _number(0.7, "The smallest, as a multiple of the model", "", 1e-3, 1000)
    max_size: float = _number(1.3, "The largest", "", 1e-3, 1000)
    min_slope: float = _number(0.0, "None stands on gentler ground", "degrees", 0, 90)
    max_slope: float = _number(35.0, "None stands on steeper ground", "degrees", 0, 90)
    min_height: float = _metres(-MAX_METRES, "None stands lower", -MAX_METRES)
    max_height: float = _metres(
        MAX_METRES, "None stands higher, and plants thin out towards it", -MAX_METRES
    )
    min_water: float = _metres(0.0, "None stands nearer to water", 0)
    max_water: float = _metres(0.0, "None stands farther from it; 0 for any", 0)
    clumping: float = _share(0.5, "From an even cover, through clearings, to scattered groves")
    clump_size: float = _metres(160.0, "The width of a grove or clearing", 1)
    under_cliffs: float = _share(0.0, "How strictly they keep to the foot of steep ground")
    at_edges: float = _share(
        0.0, "How strictly they keep to the edges of their type and its groves"
    )
    on_beach: bool = declared(bool, False, "", "They lie only on the sea's beaches")
    in_rapids: bool = declared(
        bool, False, "", "They lie only in the beds and on the banks of steep rivers"
    )
    lean: float = _share(0.0, "From upright to square with the slope")
    plant: bool = declared(
        bool, True, "", "They avoid beaches and fresh sediment, and end at the snow"
    )
    lanes: bool = declared(
        bool, False, "", "They are buildings, which stand on the plots of a village or a farm"
    )
    dress: Dress | None = None
    """No key: that of its type, once it is known which world it is in."""


RULE_OPTIONS = Rule.options()
_BUILDING = {
    "plant": False,
    "lanes": True,
    "spacing": 8.0,
    "max_slope": 25.0,
    "min_size": 0.96,
    "max_size": 1.06,
}
_BY_MODEL: dict[str, dict[str, Any]] = {
    "rock": {"plant": False, "lean": 1.0},
    OUTCROP: {
        "plant": False,
        "spacing": 12.0,
        "min_slope": 42.0,
        "max_slope": 80.0,
        "min_size": 0.8,
        "max_size": 2.0,
        "clump_size": 70.0,
    },
    **dict.fromkeys(BUILDINGS, _BUILDING),
    **{name: {"plant": False, "lean": 1.0, "max_slope": 25.0} for name in DEAD_WOOD},
}
"""What a rule starts from, where the usual defaults would not suit its model."""


def _check_rule(name: str, table: object, where: str) -> dict[str, Any]:
    if not re.fullmatch(r"\w{1,48}", name):
        raise InputError(f"{where}: name the rule in 1 to 48 letters, digits or underscores.")
    model = check_table(table, RULE_OPTIONS, where)["model"]
    assert isinstance(table, Mapping)
    values = check_table({**_BY_MODEL.get(model, {}), **table}, RULE_OPTIONS, where)
    for limit in ("size", "slope", "height", "water"):
        low, high = values[f"min_{limit}"], values[f"max_{limit}"]
        if low > high and (high or limit != "water"):
            raise InputError(
                f"{where}: min_{limit} is {low:g}, above max_{limit}, {high:g}. Change one."
            )
    return values


def check_rule_count(count: int, type_name: str, source: str) -> None:
    if count > MAX_RULES:
        raise InputError(f"{source}, [{type_name}]: it can have {MAX_RULES} rules. Remove some.")


def check_rules(tables: object, type_name: str, source: str) -> dict[str, dict[str, Any]]:
    """Check a type's scatter tables. Return each rule's values, defaults included, by name."""
    if not isinstance(tables, Mapping) or not all(isinstance(t, Mapping) for t in tables.values()):
        raise InputError(
            f"{source}, [{type_name}.scatter]: each rule needs a name. Write its keys under a "
            f"header such as [{type_name}.scatter.trees]."
        )
    check_rule_count(len(tables), type_name, source)
    return {
        name: _check_rule(name, table, f"{source}, [{type_name}.scatter.{name}]")
        for name, table in tables.items()
    }
