"""The `erosion.` settings, and the named presets that they start from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..option import Declared, Option, choice_option, declared_number, key_options

MAX_STEPS = 100_000


def _hardness(default: float, label: str, help: str) -> Any:
    return declared_number(default, label, help, "times sandstone's", 0.05, 100)


def _slope(default: float, label: str, help: str) -> Any:
    return declared_number(default, label, help, "degrees", 5, 89)


@dataclass(frozen=True)
class ErosionSettings(Declared):
    """The simulation's parameters. A step is the time the fastest water takes to cross a cell."""

    PREFIX = "erosion."

    rain: float = declared_number(0.2, "Rain", "The mean depth that falls", "mm a step", 0, 10)
    viscosity: float = declared_number(
        1.0, "Viscosity", "Thicker water runs slower and deeper. Clear is 1", "mPa s", 0.1, 1000
    )
    evaporation: float = declared_number(
        0.5, "Evaporation", "The share of the water that dries up", "% a step", 0, 100
    )
    threshold: float = declared_number(
        2.0, "Threshold", "The agitation that water needs to lift any ground", "Pa", 0, 1000
    )
    settling: float = declared_number(
        18.0, "Settling", "The share of the mud that sinks in calm water", "% a step", 0, 100
    )
    rock_hardness: float = _hardness(1.0, "Rock Hardness", "How well rock resists water and falls")
    sand_hardness: float = _hardness(0.5, "Sand Hardness", "How well sand resists water")
    rock_slope: float = _slope(46.0, "Rock Slope", "Steeper rock crumbles into scree")
    sand_slope: float = _slope(33.0, "Sand Slope", "Steeper sand slides")

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> "ErosionSettings":
        """Return the chosen preset's parameters, overridden by those set in `values`."""
        own = {name: values[key] for key, name in PARAMETERS.items() if key in values}
        return cls(**WEATHERS[values.get(PRESET.key, PRESET.default)] | own)


WEATHERS: dict[str, dict[str, float]] = {
    "temperate": {},
    "drizzle": {"rain": 0.08, "threshold": 1.0, "settling": 25.0, "rock_slope": 55.0},
    "storm": {"rain": 0.6, "evaporation": 0.3, "threshold": 4.0, "settling": 12.0},
    "badlands": {"rock_hardness": 0.4, "sand_hardness": 0.25, "threshold": 0.7, "settling": 8.0},
    "mudslide": {"rain": 0.5, "viscosity": 6.0, "rock_hardness": 0.7, "sand_slope": 15.0},
    "rockfall": {"rain": 0.02, "rock_hardness": 0.4, "rock_slope": 38.0},
}
PRESET = choice_option(
    "erosion.preset",
    "The weather and ground that the other erosion settings start from",
    tuple(WEATHERS),
    label="Weather",
)
STEPS = Option("erosion.steps", int, 400, "How long Erode runs", "", 0, MAX_STEPS, label="Steps")
WALLS = Option(
    "erosion.walls",
    bool,
    False,
    "Hold water and mud back, two cells beyond the edge",
    label="Walls",
)
RECORD = Option(
    "erosion.record", bool, False, "Keep the run as an animation on the timeline", label="Record"
)
PARAMETERS = {key: key.removeprefix(ErosionSettings.PREFIX) for key in ErosionSettings.options()}
EROSION_OPTIONS = key_options(PRESET, STEPS, WALLS, RECORD) | ErosionSettings.options()


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values with the changes applied. Choosing a preset drops earlier parameters."""
    stale = PARAMETERS if PRESET.key in changes else ()
    return {key: value for key, value in values.items() if key not in stale} | dict(changes)
