"""The water of finished ground: that which was carved, laid again where the ground has upset it.

Features and variants are planned around the carved water, so a tile keeps that too. Water is always
laid again from it, so that removing a dam gives back the river exactly.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.landscape import Land
from ..land.rework.water import Upset, follow_ground, mark_upset
from ..land.stage import Stage
from ..look.channels import (
    BEDS,
    DRAWN_DEPTH,
    ERODED,
    FEATURE_RISE,
    GENERATED,
    LAKE_DEPTH,
    PAD,
    RIVER_DEPTH,
    ROAD,
    RUNOFF,
)
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, connected_groups, smoothstep
from ..numerics.filters import blur, grow, reached
from ..steps import Steps
from .drawn_rivers import add_drawn_water, mark_banks, mark_dry_mouths, remove_drawn_water
from .finished import assemble_finished, has_water, holds_water, is_relaid, is_reworked, mark_edited
from .land import (
    RELAID,
    RELAID_PREFIX,
    FindGrids,
    Layers,
    StoredLand,
    assemble_land,
    assemble_layer,
)
from .openings import TOWER_METRES, compute_banks, has_openings, mark_openings

_AS_CARVED: Layers = {}
_FADE_TILES = 0.08
_SHORE_CELLS = 3  # within which runoff belongs to the water that is there, and does not upset it
_TOUCHED_METRES = 0.01  # by which a feature must move the ground to make it firm


def spare_relaid(land: Land, grids: Mapping[TileKey, Layers]) -> Land:
    """Return new ground for these tiles, faded to their own around their relaid water."""
    beds, lake, river, standing = (
        assemble_layer(grids, name, land.rect)
        for name in (BEDS, RELAID_PREFIX + LAKE_DEPTH, RELAID_PREFIX + RIVER_DEPTH, GENERATED)
    )
    kept = grow((beds != 0) | (lake + river > 0), 2)
    share = np.maximum(smoothstep(0, 0.4, blur(kept, _FADE_TILES * land.rect.resolution)), kept)
    heights = np.where(kept, standing, land.heights + share * (standing - land.heights))
    water = land.water and land.water.keep_surface(heights - land.heights)
    return replace(land, heights=heights.astype(np.float32), water=water)


@dataclass(frozen=True)
class _Ground:
    """Reads windows of the finished ground, without the beds that were cut into it before."""

    world: World
    find_grids: FindGrids
    find_locked: Callable[[set[TileKey]], set[TileKey]]
    changed: Set[TileKey]

    def find_frozen(self, keys: Iterable[TileKey]) -> set[TileKey]:
        """Return the tiles that keep their water. A locked one does unless its owner sculpts it."""
        return self.find_locked(set(keys)) - self.changed

    def mark_kept(self, grids: Mapping[TileKey, Layers], rect: TileRect) -> Array:
        """Return a mask of the vertices that stay exactly where they are, with any bed."""
        near = set(filter(self.world.contains, around(rect.keys)))
        remodelled = near - self.find_grids(near).keys()
        return mark_edited(grids, rect) | rect.touched_by(self.find_locked(near) | remodelled)

    def _find_relaid(self, keys: Iterable[TileKey]) -> set[TileKey]:
        return {key for key, layers in self.find_grids(keys).items() if is_relaid(layers)}

    def find_kept_beds(self, key: TileKey, layers: Layers) -> Array:
        """Return a tile's beds where they must stay: a hand edit was made on the ground as cut."""
        return layers.get(BEDS, 0) * self.mark_kept(
            {key: layers}, TileRect.of(self.world).tile(key)
        )

    def widen(self, rect: TileRect) -> TileRect:
        """Return a window whose rim crosses no relaid water, since the cause may lie beyond."""
        while relaid := self._find_relaid(rect.keys):
            keys = [*rect.keys, *filter(self.world.contains, around(relaid))]
            if (wider := TileRect.enclosing(keys, rect.resolution)) == rect:
                break
            rect = wider
        return rect

    def read_with_runoff(self, rect: TileRect) -> Upset:
        """Return a window with the water that Erode has left away from rivers, lakes and sea."""
        upset, grids = self.read(rect), self.find_grids(rect.keys)
        if not (runoff := assemble_layer(grids, RUNOFF, rect)).any():
            return upset
        is_wet = (upset.water.depth > 0) | (upset.heights <= self.world.sea) | upset.sinks
        runoff *= ~grow(is_wet & ~upset.frozen, _SHORE_CELLS)
        works = assemble_layer(grids, ROAD, rect) + assemble_layer(grids, PAD, rect) > 0.5
        stale = upset.stale | (runoff > 0) & ~upset.frozen
        return replace(upset, stale=stale, runoff=runoff, works=works)

    def read(self, rect: TileRect) -> Upset:
        world, grids = self.world, self.find_grids(rect.keys)
        old, finished = (
            assemble_land(world, Stage.BLUR, grids, rect, False),
            assemble_finished(world, grids, rect),
        )
        frozen_keys = self.find_frozen(grids)
        old.take_tiles(finished, sorted(frozen_keys))
        frozen, missing = rect.cover(frozen_keys), rect.cover(set(rect.keys) - grids.keys())
        eroded, rise, road, pad, depth, beds = (
            assemble_layer(grids, name, rect)
            for name in (ERODED, FEATURE_RISE, ROAD, PAD, DRAWN_DEPTH, BEDS)
        )
        edited = self.mark_kept(grids, rect)
        heights: Array = finished.heights - beds * ~(edited | frozen)
        # Ground that stood in the way before water followed it is let be, until it changes again.
        is_held = ~rect.cover(self.changed | around(self._find_relaid(grids))) | frozen | missing
        assert old.water
        if (is_lake := old.water.lake_depth > 0).any():  # which has one level, and so one ground
            is_held &= ~reached(is_lake & ~is_held, is_lake) | frozen | missing
        drawn, is_built_on = (depth > 0) & (old.water.depth == 0), (depth > 0) & (pad > 0.5)
        mouths = mark_dry_mouths(world, old, drawn)
        sinks = missing | drawn & (frozen | is_held & (mouths | is_built_on))
        drawn &= ~(sinks | is_built_on)
        old = add_drawn_water(old, old.heights + eroded + rise, depth * drawn)
        assert old.water
        heights = np.where(is_held & (old.water.depth > 0), old.heights, heights)
        stale = (
            mark_upset(world, old, heights, is_held | sinks) | is_built_on & ~is_held
        ) & ~frozen
        is_paved = road + pad > 0.5
        firm = edited | is_paved | (depth > 0)
        firm |= (np.abs(rise) > _TOUCHED_METRES) & ~mark_banks(rect, depth, is_paved)
        upset = Upset(old, heights, stale, firm, frozen, sinks, drawn=drawn, mouths=mouths & drawn)
        if not (towers := mark_openings(grids, rect)).any():
            return upset
        # A drawn river is the user's word, and no bank may rise on a road or a hand edit.
        towers &= ~(edited | frozen | missing | is_paved | grow(depth > 0)) & (heights > world.sea)
        towers &= ~is_held | (old.water.depth == 0)
        return replace(
            upset,
            heights=heights + TOWER_METRES * towers,
            stale=stale | towers & (old.water.depth > 0),
            firm=firm | towers,
            towers=towers,
        )


def _cut_relaid(ground: _Ground, land: Land, rise: Array, key: TileKey, before: Layers) -> Layers:
    assert land.water
    world, window = ground.world, land.rect.window(key)
    beds = rise[window] + ground.find_kept_beds(key, before)
    area, *others = land.water.part(window)
    area = np.maximum(area * np.float32(world.settings.tile_size**2), np.float32(1e-6))
    return dict(zip(RELAID, (beds, area, *others), strict=True))


class _Window(NamedTuple):
    causes: set[TileKey]
    keys: set[TileKey]
    inner: set[TileKey]
    """Its tiles that are not on its rim."""
    relaid: dict[TileKey, Layers]

    def meets(self, other: "_Window") -> bool:
        return bool(self.keys & other.relaid.keys() or other.keys & self.relaid.keys())


def _lay_around(ground: _Ground, causes: set[TileKey]) -> Steps[_Window]:
    world, read = ground.world, ground.read_with_runoff
    upset, land, touched = yield from follow_ground(world, causes, read, ground.widen)
    land = replace(land, water=remove_drawn_water(world, upset, land))
    grids = ground.find_grids(land.rect.keys)
    free = grids.keys() - ground.find_frozen(grids)
    relaid = {key for key in free if is_relaid(grids[key])}
    touched |= {key for key in relaid if ground.find_kept_beds(key, grids[key]).any()}
    banks = compute_banks(world, land, np.asarray(upset.towers))
    is_displaced = (banks > 0) | upset.towers & upset.stale
    touched |= {key for key in free if is_displaced[land.rect.window(key)].any()}
    rise = land.heights - upset.heights + banks
    layers = dict.fromkeys(relaid, _AS_CARVED)
    layers |= {key: _cut_relaid(ground, land, rise, key, grids[key]) for key in touched & free}
    inner = {k for k in grids if all(e in grids or not world.contains(e) for e in around([k]))}
    return _Window(causes, {*grids}, inner, layers)


def settle_water(
    world: World,
    find_grids: FindGrids,
    find_locked: Callable[[set[TileKey]], set[TileKey]],
    changed: Set[TileKey],
) -> Steps[dict[TileKey, Layers]]:
    """Return the `RELAID` layers of each tile that must get others, now that these have changed.

    A tile that gets none has its carved water again.
    """
    near = find_grids(filter(world.contains, around(changed)))
    wet = around(
        key for key, layers in near.items() if holds_water(layers) or DRAWN_DEPTH in layers
    )
    relaid = around(key for key, layers in near.items() if is_relaid(layers))
    pending = {k for k in changed & wet & near.keys() if k in relaid or is_reworked(near[k])}
    pending |= {key for key in changed & wet & near.keys() if has_openings(near[key])}
    pending |= {key for key in changed & near.keys() if np.any(near[key].get(RUNOFF, 0))}
    ground, laid = _Ground(world, find_grids, find_locked, changed), list[_Window]()
    for group in connected_groups(pending):
        if any(each.inner.issuperset(group) for each in laid):
            continue
        window = yield from _lay_around(ground, {*group})
        # Each window starts from the water that was there, so two that meet must be laid as one.
        while met := [each for each in laid if each.meets(window)]:
            laid = [each for each in laid if not each.meets(window)]
            window = yield from _lay_around(ground, window.causes.union(*(e.causes for e in met)))
        laid.append(window)
    result = {key: layers for each in laid for key, layers in each.relaid.items()}
    before = find_grids(result)

    def is_same(key: TileKey) -> bool:
        old = (before[key].get(name, 0) for name in RELAID)
        return bool(result[key]) and all(
            (a == b).all() for a, b in zip(result[key].values(), old, strict=True)
        )

    return {key: layers for key, layers in result.items() if not is_same(key)}


def settle_land(land: StoredLand, changed: Set[TileKey]) -> Steps[StoredLand]:
    """Return the land with water that follows its ground, which has changed on these tiles."""
    if not has_water(land.world, land.stage):
        return land
    locked = land.locked
    relaid = yield from settle_water(
        land.world, land.find_grids, locked.intersection, changed - locked
    )
    tiles = {key: land.tiles[key].swap_layers(RELAID.__contains__, relaid[key]) for key in relaid}
    return land.swap_tiles(tiles)
