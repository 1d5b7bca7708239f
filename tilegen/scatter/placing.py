"""Placing items on the ground according to the scatter rules.

A rule's candidate points and their random numbers depend on world position and seed alone. The
ground, and items that already stand, only ever remove candidates.
"""

import math
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..erosion.sediment import SAND_SHOWS
from ..look.ground_colors import BEACH
from ..look.sizes import look_height
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, smoothstep
from ..numerics.noise import derive_seed, point_random
from ..numerics.threads import map_in_steps
from ..project.names import OUTCROP
from ..project.scatter_rules import Rule
from ..project.settings import REALISTIC
from ..steps import Progress, Steps
from .budget import HECTARE, InstanceBudget
from .habitat import Habitat
from .item_edits import number_rule
from .items import ITEM, Models, joined, lean_items
from .points import blotches, chosen, close_pairs, packing, spread

SCATTERING = "Scattering"
_TREE_LINE_BAND = 0.4
"""The share of `look_height` over which plants thin out below their upper limit."""
_RAGGED_SHARE, _RAGGED_METRES = 0.3, 110
"""By how much of `look_height` the tree line may dip, and the width of its tongues."""
_SUNBURN, _CHOOSINESS = 0.35, 2
"""The share of the plants that the sunniest slope loses, and how much a niche counts."""
_FRINGE = 0.2
"""The weight above which a type gets its items."""
_CROOKED = math.radians(6)


def active_rules(world: World) -> Iterator[tuple[int, Rule]]:
    """Yield (type index, rule) for each rule that has a density, of the types on the map.

    Each has its type's dress. Only the realistic look has outcrops. Buildings are not scattered,
    but stand on plots.
    """
    for index in world.types_within():
        for rule in world.types[index].scatter:
            is_shown = rule.model != OUTCROP or world.settings.look == REALISTIC
            if rule.density > 1e-9 and is_shown and not rule.lanes:
                yield index, replace(rule, dress=world.dress_of(world.types[index]))


def _derive_named_seed(world: World, *names: str) -> int:
    return derive_seed(world.settings.seed, zlib.crc32("\n".join(names).encode()))


def mark_beach(world: World, heights: Array) -> Array:
    """Return a mask of the sand that waves have left dry."""
    over = (heights - world.sea) / (BEACH * look_height(world))
    return (over > 0.15) & (over < 0.8)


def _still_in(which: Array, offer: Array, luck: Array) -> tuple[Array, Array]:
    """Return the candidates whose `luck` is below their `offer`, and those offers."""
    left = np.flatnonzero(luck.take(which) < offer)
    return which.take(left), offer.take(left)


class _Candidates(NamedTuple):
    places: Array
    names: Array
    luck: Array
    """From 0 to 1. A candidate is used if the place's suitability, its `offer`, is above that."""


@dataclass(frozen=True)
class _RuleSampler:
    """Places the items of one rule of one type."""

    world: World
    habitat: Habitat
    index: int
    rule: Rule
    models: Models
    density: float
    """Items per square metre."""

    @cached_property
    def seed(self) -> int:
        return _derive_named_seed(self.world, self.world.types[self.index].name, self.rule.name)

    @property
    def radius(self) -> float:
        return max(self.models.radius * self.rule.max_size, 1e-3)

    @property
    def spacing(self) -> float:
        return self.rule.spacing

    @property
    def _cover(self) -> float:
        """The share of the ground in groves. It grows if the density needs more at this spacing."""
        needed = self.density * self.spacing**2 / packing()
        return max(1 - 0.85 * self.rule.clumping, min(needed, 0.999))

    def _list_candidates(self, tiles: Array) -> _Candidates:
        """Return evenly spread candidates, at the rule's spacing times a power of two."""
        # Powers of two, so that a small change of density adds or removes items but moves none.
        loosest = math.sqrt(0.6 * packing() * self._cover / self.density) / self.spacing
        apart = self.spacing * 2 ** math.floor(math.log2(max(loosest, 1)))
        share = min(self.density * apart**2 / packing() / self._cover, 1)
        places, names = spread(tiles, apart / self.habitat.tile_size, self.seed, share)
        return _Candidates(places, names, point_random(names, self.seed) / share)

    def _clumps(self, places: Array) -> Array:
        """Return 1 in groves and 0 in clearings. A type's rules share most of their clearings."""
        shared = _derive_named_seed(self.world, self.world.types[self.index].name)
        layers = (shared, 1.0, 0.7), (self.seed, 0.77, 0.55), (shared + 1, 0.31, 0.45)
        noise = blotches(places * (self.habitat.tile_size / self.rule.clump_size), layers)
        edge = NormalDist().inv_cdf(1 - self._cover)
        return smoothstep(edge - 0.35, edge + 0.35, noise)

    def _vigour(self, places: Array, heights: Array) -> Array:
        """Return how well plants grow, from 0 to 1, given the tree line, beaches and fresh sand."""
        settings, size = self.world.settings, self.habitat.tile_size
        look = look_height(self.world)
        snow = math.inf if settings.snow_level is None else settings.snow_level
        above = heights - min(self.rule.max_height, snow)
        if above.max() > -look:  # it dips in tongues, but holds on in gullies
            tongues = blotches(places * (size / _RAGGED_METRES), [(settings.seed, 1.0, 1.0)])
            sheltered = self.habitat.at(self.habitat.moisture, places)
            above = above + _RAGGED_SHARE * look * smoothstep(-1, 1.5, tongues - 2 * sheltered)
        vigour = smoothstep(0, -_TREE_LINE_BAND * look, above)
        vigour *= heights > self.world.sea + BEACH * look
        sand = self.habitat.at(self.habitat.sediment, places) / size
        return vigour * smoothstep(*SAND_SHOWS[::-1], sand)

    def _is_clear_of_water(self, places: Array) -> Array:
        if (rule := self.rule).in_rapids:
            return np.ones(len(places), bool)
        clear = ~self.habitat.is_wet(places)
        nearest = rule.min_water
        if nearest or rule.max_water:
            least, most = self.habitat.water_distance(places, max(nearest, rule.max_water))
            clear &= (least >= (nearest or -math.inf)) & (most <= (rule.max_water or math.inf))
        return clear

    def items(self, tiles: Array) -> Array:
        """Return the rule's items on these (n, 2) tiles, ignoring the items of other rules."""
        rule, habitat, weight = self.rule, self.habitat, self.habitat.weights[self.index]
        places, names, luck = self._list_candidates(tiles)
        own = np.zeros(np.add(self.world.level.shape, 2), bool)
        own[tiles[:, 1] + 1, tiles[:, 0] + 1] = True
        x, y = (places.T + 1).astype(np.intp)
        x, y = x.clip(0, own.shape[1] - 1), y.clip(0, len(own) - 1)
        which = np.flatnonzero(own.take(y * own.shape[1] + x))
        offer = smoothstep(_FRINGE, 0.75, habitat.at(weight, chosen(places, which)))
        if rule.in_rapids:
            offer *= smoothstep(0, 0.4, habitat.at(habitat.rapids, chosen(places, which)))
        which, offer = _still_in(which, np.sqrt(offer) if rule.at_edges else offer, luck)
        if rule.clumping and len(which):
            offer = offer * self._clumps(chosen(places, which))
        if rule.at_edges:
            offer = offer + rule.at_edges * (4 * offer * (1 - offer) - offer)
        which, offer = _still_in(which, offer, luck)
        if not len(which):
            return np.empty(0, ITEM)
        at, within = chosen(places, which), offer
        heights, rise = habitat.triangle(at)
        slope = np.degrees(np.arctan(np.hypot(*rise.T)))
        vigour = self._vigour(at, heights) if rule.plant else np.ones_like(slope)
        offer = offer * vigour
        if rule.under_cliffs:
            offer *= 1 - rule.under_cliffs * (1 - habitat.under_cliff(at, heights, rise))
        fits = (luck[which] < offer) & (slope >= rule.min_slope) & (slope <= rule.max_slope)
        fits &= (heights >= rule.min_height) & (heights <= rule.max_height)
        if rule.on_beach:
            fits &= mark_beach(self.world, heights)
        if not (left := np.flatnonzero(fits)).size:
            return np.empty(0, ITEM)
        at = chosen(at, left)
        clear = self._is_clear_of_water(at) & habitat.is_off_lanes(at)
        is_solid = rule.model == OUTCROP  # a crown may hang over a pad
        if not rule.in_rapids:  # which a drawn river would clear too
            clear &= habitat.is_off_features(at, self.radius * (1 if is_solid else 0.6))
        left = left[clear]
        which = which[left]
        turn = np.arctan2(-rise[left, 0], -rise[left, 1]) if is_solid else None  # it faces downhill
        at, names, rise = chosen(places, which), names[which], rise[left]
        # Trees are young where a wood ends.
        items = self._dressed(
            at, names, turn, rise, vigour[left] * smoothstep(0, 0.9, within[left])
        )
        picks, survives = self._pick_models(at, names, rise, vigour[left])
        items["model"] = np.take(self.models.numbers, picks)
        return items.compress(survives)

    def _pick_models(
        self, places: Array, names: Array, rise: Array, vigour: Array
    ) -> tuple[Array, Array]:
        """Return which model suits each place, and whether it survives the drought there."""
        pick, thirst = (point_random(names, derive_seed(self.seed, n)) for n in (2, 4))
        models, rule = self.models, self.rule
        if not (models.niches and rule.plant and rule.dress):
            return (pick * len(models.numbers)).astype(int), thirst >= 0
        wet = self.habitat.at(self.habitat.moisture, places)
        # The afternoon's sun, from the south-west, dries a slope most.
        sun, niches = np.tanh(rise @ (1.2, -2.4)), np.array(models.niches)
        site = np.column_stack([wet, sun, 1 - vigour])
        sums = (np.exp(_CHOOSINESS * site @ niches.T) * models.weights).cumsum(axis=1)
        picks = (sums[:, :-1] < pick[:, None] * sums[:, -1:]).sum(axis=1)
        drought = rule.dress.climate.drought
        dryness = (drought + (1 - drought) * _SUNBURN * sun.clip(0)) * smoothstep(0.8, 0.15, wet)
        frailty = 1 - np.square(niches[picks, 0].clip(-1, 0))
        return picks, thirst >= dryness * frailty * (not rule.max_water)

    def _dressed(
        self, places: Array, names: Array, turn: Array | None, rise: Array, vigour: Array
    ) -> Array:
        """Return `ITEM` records for these places, each with its size and rotation."""
        rule, items = self.rule, np.zeros(len(places), ITEM)
        growth, spin = (point_random(names, derive_seed(self.seed, n)) for n in (1, 3))
        turn = spin * math.tau if turn is None else turn + _CROOKED * (2 * spin - 1)
        growth = growth * (0.3 + 0.7 * vigour) if rule.plant else growth**2  # few rocks are big
        items["place"], items["rotation"][:, 2] = places, turn
        lean_items(items, rise, rule.lean)
        items["rule"] = number_rule(f"{self.world.types[self.index].name}.{rule.name}")
        items["size"] = rule.min_size + (rule.max_size - rule.min_size) * growth
        items["spacing"], items["radius"] = self.spacing, self.radius
        return items


def _with_room(new: Array, standing: Array, tile_size: float) -> Array:
    """Return the new items that are clear of those standing. All new ones are of one rule.

    Two items keep the lesser of their spacings apart, and nothing reaches into a building.
    """
    first, is_building = new[0], standing["is_building"]
    spacing = np.minimum(standing["spacing"], first["spacing"])
    touching = standing["radius"] + first["radius"]
    fits = np.ones(len(new), bool)
    # Search buildings separately, so that their wide reach does not slow the search among trees.
    for others in (is_building, ~is_building):
        if others.any():
            reach = np.maximum(spacing, touching * is_building)[others]
            places = standing["place"].compress(others, axis=0)
            crowded, _ = close_pairs(new["place"], places, reach / tile_size)
            fits[crowded] = False
    return new.compress(fits)


def place_items(
    world: World,
    habitat: Habitat,
    keys: Collection[TileKey],
    models: Mapping[Rule, Models],
    standing: Array,
    budget: InstanceBudget,
) -> Steps[Array]:
    """Return new items for these tiles, clear of those `standing` on the tiles around.

    The rules are placed from the widest spacing to the narrowest.
    """
    rules = [(index, rule) for index, rule in active_rules(world) if rule in models]

    @cache
    def find_tiles(index: int, need: str) -> Array:
        """Return the tiles that have some of a type, and of what a rule needs."""
        if index not in habitat.weights:
            return np.empty((0, 2), int)
        return habitat.tiles_with(habitat.weights[index], _FRINGE, find_needed(need))

    @cache
    def find_needed(need: str) -> list[TileKey]:
        if not need:
            return list(keys)
        grid = habitat.rapids if need == "rapids" else mark_beach(world, habitat.heights)
        return [*map(tuple, habitat.tiles_with(grid, 0, keys).tolist())]

    tiles = {
        (index, rule): find_tiles(index, "rapids" if rule.in_rapids else "beach" * rule.on_beach)
        for index, rule in rules
    }
    sowers = [
        _RuleSampler(
            world, habitat, index, rule, models[rule], rule.density * budget.share / HECTARE
        )
        for index, rule in rules
        if len(tiles[index, rule])
    ]
    sowers.sort(key=lambda sower: -sower.spacing)

    def sow(sower: _RuleSampler) -> Array:
        return sower.items(tiles[sower.index, sower.rule])

    items, cells = standing, len(keys) * habitat.rect.resolution**2
    for done, new in enumerate((yield from map_in_steps(SCATTERING, cells, sow, sowers))):
        yield Progress(SCATTERING, done / len(sowers))
        if len(new):
            items = joined([items, _with_room(new, items, habitat.tile_size)])
    return items[len(standing) :]
