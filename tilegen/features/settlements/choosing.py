"""Which building stands on a plot, by a type's scatter rules."""

import math
from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import Any, NamedTuple

from ...maps.world import World
from ...models.buildings import DESIGNS, Footprint, measure_building
from ...models.catalogue import stand_ins
from ...models.faceted import MAKERS
from ...numerics.noise import derive_seed
from ...project.dictionary import TerrainType
from ...project.feature_settings import Feature
from ..common.site import Surroundings

Sizes = Sequence[tuple[float, float]]
_SPECIAL = "chapel", "inn", "barn", "shed"
_NEIGHBOUR_METRES, _SAME_WALL_SHARE = 28, 0.05
_ROOFS, _OTHER_ROOF_SHARE = ("thatch", "shingles", "slates", "tiles"), 0.02
"""A village prefers two of these, so that it is of a piece and unlike the next."""


class BuildingRule(NamedTuple):
    """The keys of a `Rule` that a layout depends on. A feature stores them in this order."""

    name: str
    model: str
    object: str | None
    density: float
    spacing: float
    min_size: float
    max_size: float
    max_slope: float
    min_height: float
    max_height: float

    @property
    def is_home(self) -> bool:
        return self.model not in _SPECIAL


class Building(NamedTuple):
    rule: int
    variant: int
    footprint: Footprint
    wall: str = ""
    roof: str = ""
    is_tall: bool = False
    size: float = 1


def describe_rules(kind: TerrainType) -> tuple[tuple[Any, ...], ...]:
    """Return a type's rules for buildings. Ours for inns, barns and sheds need our houses."""
    rules = [
        BuildingRule(*(getattr(rule, key) for key in BuildingRule._fields))
        for rule in kind.scatter
        if rule.lanes and rule.density
    ]
    is_ours = any(rule.is_home and not rule.object for rule in rules)
    return tuple(
        tuple(rule) for rule in rules if is_ours or rule.object or rule.model not in _SPECIAL[1:]
    )


def read_rules(feature: Feature) -> list[BuildingRule]:
    return [BuildingRule(*each) for each in feature["rules"]]


def _list_buildings(number: int, model: str, own: Sizes) -> list[Building]:
    if not own and model in DESIGNS:
        return [
            Building(number, n, measure_building(e), e.look.wall, e.look.roof, e.wing.storeys > 1)
            for n, e in enumerate(DESIGNS[model])
        ]
    solids = () if own else stand_ins(model if model in MAKERS else "rock")
    spans = [*own, *(2 * abs(each.triangles[..., :2]).max(axis=(0, 1)) for each in solids)]
    return [Building(number, n, Footprint(max(a, 1), max(b, 1))) for n, (a, b) in enumerate(spans)]


def _measure_rules(world: World, feature: Feature, around: Surroundings) -> list[Sizes]:
    """Return the sizes of the user's buildings for each rule."""
    kind = next((each for each in world.types if each.name == feature["type"]), None)
    return [
        around.measure(e.object, kind.find_library(e.object) if kind else None) if e.object else ()
        for e in read_rules(feature)
    ]


def measure_own(world: World, feature: Feature, around: Surroundings) -> float:
    """Return a number that changes with the sizes of the user's buildings. It is 0 for none."""
    sizes = chain(*_measure_rules(world, feature, around))
    return sum(n * round(a + 2 * b, 1) for n, (a, b) in enumerate(sizes, 1))


class Catalogue:
    def __init__(self, world: World, feature: Feature, around: Surroundings) -> None:
        luck = Random(derive_seed(feature["seed"], *(abs(round(e)) for e in feature.points[0])))
        self._roofs = "", luck.choice(_ROOFS[:2]), luck.choice(_ROOFS[2:])
        self.rules, self._built = read_rules(feature), list[tuple[complex, Building]]()
        own = _measure_rules(world, feature, around)
        self._buildings = [_list_buildings(n, e.model, own[n]) for n, e in enumerate(self.rules)]
        self.density = sum(rule.density for rule in self.rules if rule.is_home)
        """Homes to a hectare."""

    def _list(self, model: str | None) -> list[tuple[Building, float]]:
        """Return the buildings of a special model, or else the homes, each with its weight."""
        return [
            (each, rule.density / len(own) * (1 if each.roof in self._roofs else _OTHER_ROOF_SHARE))
            for rule, own in zip(self.rules, self._buildings, strict=True)
            if (rule.model == model if model else rule.is_home)
            for each in own
        ]

    def _scale(self, building: Building, random: Random) -> Building:
        rule = self.rules[building.rule]
        size = random.uniform(rule.min_size, rule.max_size)
        return building._replace(
            footprint=Footprint(*(size * each for each in building.footprint)), size=size
        )

    def choose_special(self, model: str, random: Random) -> Building | None:
        if not (offered := self._list(model)):
            return None
        buildings, weights = zip(*offered, strict=True)
        return self._scale(random.choices(buildings, weights)[0], random)

    def choose_outbuilding(self, model: str, chance: float, random: Random) -> Building | None:
        """Return one as often as its rules' density is of the homes', times `chance`."""
        share = sum(e.density for e in self.rules if e.model == model) / (self.density or math.inf)
        return self.choose_special(model, random) if random.random() < share * chance else None

    def choose_home(self, place: complex, remoteness: float, random: Random) -> Building | None:
        """Return one that is unlike those nearby. Tall ones are likelier in the middle."""
        if not (offered := self._list(None)):
            return None
        near = [
            (abs(at - place), e) for at, e in self._built if abs(at - place) < _NEIGHBOUR_METRES
        ]
        beside = {each.wall for away, each in near if away < 0.6 * _NEIGHBOUR_METRES}
        weights = []
        for building, weight in offered:
            twin = min((away for away, each in near if each[:2] == building[:2]), default=None)
            unlike = 1 if twin is None else 1e-6 * (twin / _NEIGHBOUR_METRES) ** 8
            unlike *= _SAME_WALL_SHARE if building.wall in beside else 1
            weights.append(weight * unlike * 8 ** (building.is_tall * (0.55 - min(remoteness, 1))))
        return self._scale(random.choices([each for each, _ in offered], weights)[0], random)

    def note(self, place: complex, building: Building) -> None:
        self._built.append((place, building))
