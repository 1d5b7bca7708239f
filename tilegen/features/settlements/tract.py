"""The ground that a village or an estate may use, and what is in its way."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property

import numpy as np

from ...geometry.symmetry import flips
from ...land.blend.blending import DetailSeed, blend_ground
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, Window, key_mask
from ...numerics.filters import bilinear, grow
from ...numerics.polylines import along, beside_grid, find_window, outside_by
from ...numerics.sample_grid import SampleGrid
from ...project.dictionary import TerrainType
from ...steps import finish
from ..common.course import Course, enclose_line, list_open_parts
from ..common.site import Site
from .things import Thing, What, list_things, measure_outside

MOST_ROOM = 30.0
"""Metres. Anything farther counts as so far."""
BED_CELLS = 2
"""From a road's edge, within which its bed decides the ground's height."""
_WEIGHT_METRES, _EDGE_METRES = 12, 3
"""Between samples of the types' weights, and that are kept from the map's edge and its axes."""
_BANK_RUN, _PAD_METRES, _MOUTH_METRES, _COVER_METRES = 1.5, 3, 5, 7
"""A road's banks, as run over rise; the room round a pad and a mouth; and a cave's least rock."""


def measure_original(world: World, places: Array) -> Array:
    """Return the metres by which places lie within the map, or its part that symmetry repeats."""
    (width, depth), own = np.multiply(world.extent, world.settings.tile_size), flips(world)
    east = width / 2 if (True, False) in own else width
    south = depth / 2 if any(flip[1] for flip in own) else depth
    x, y = places.real, -places.imag
    return np.minimum(np.minimum(x, east - x), np.minimum(y, south - y))


class Tract:
    """Grids over a box, with the north row first. Distances are metres."""

    def __init__(self, site: Site, box: Array, step: float) -> None:
        self.site, self.step = site, step
        west, east, south, north = np.clip(box, site.box[[0, 0, 2, 2]], site.box[[1, 1, 3, 3]])
        self.x = np.arange(math.floor(west / step), math.ceil(east / step) + 2) * step
        self.y = np.arange(math.ceil(north / step), math.floor(south / step) - 2, -1) * step
        self._rows, self._columns = np.arange(len(self.y)), np.arange(len(self.x))
        self.places = self.x + 1j * self.y[:, None]
        self.heights, water = site.read_ground_and_water(self.places)
        self.is_wet = water > -np.inf
        self.from_roads, self.from_works = np.full((2, *self.places.shape), MOST_ROOM)
        """To the edge of a road, and to any other feature or a road's banks."""
        self.road_heights = np.zeros(self.places.shape)
        self.is_own = np.zeros(self.places.shape, bool)
        self.is_taken = np.zeros(self.places.shape, bool)

    @cached_property
    def is_shore(self) -> Array:
        return grow(self.is_wet, math.ceil(3 / self.step))

    @cached_property
    def _types(self) -> tuple[SampleGrid, Mapping[int, Array]]:
        """A coarse grid over the tract, and the types' weights on it."""
        world, size = self.site.world, self.site.world.settings.tile_size
        axes, cell = (self.x / size, -self.y / size), _WEIGHT_METRES / size
        x, y = (np.arange(e[0] // cell, e[-1] // cell + 2) * cell for e in axes)
        grid = SampleGrid(x, y, cell)
        return grid, finish(blend_ground(world, grid, DetailSeed(0), with_heights=False))[0].weights

    def weigh(self, is_wanted: Callable[[TerrainType], bool]) -> Array:
        """Return the total weight of some types."""
        (grid, weights), world = self._types, self.site.world
        own = (each for index, each in weights.items() if is_wanted(world.types[index]))
        total, size = sum(own, np.zeros(grid.shape, np.float32)), world.settings.tile_size
        x, y = self.x / size - grid.x[0], -self.y / size - grid.y[0]
        return bilinear(total, x / grid.cell, y / grid.cell)

    def mark_tiles(self, keys: Set[TileKey], margin: float = 0) -> Array:
        """Return a mask of these tiles, and of what is within `margin` tiles of them."""
        world, size = self.site.world, self.site.world.settings.tile_size
        tiles = key_mask(filter(world.contains, keys), world.level.shape)
        for axis, values in enumerate((-self.y / size, self.x / size)):
            ends = (np.floor(values + each).astype(int) for each in (-margin, margin))
            tiles = np.logical_or(*(tiles.take(each, axis, mode="clip") for each in ends))
        return tiles

    def measure_allowed(self, held: Set[TileKey]) -> Array:
        """Return how far within the map each place is; negative on or by the tiles `held`."""
        within = measure_original(self.site.world, self.places) - _EDGE_METRES
        return np.where(self.mark_tiles(held, 0.02), -_EDGE_METRES, within)

    def locate(self, places: Array) -> tuple[Array, Array]:
        """Return the nearest rows and columns."""
        rows = ((self.y[0] - places.imag) / self.step + 0.5).astype(int)
        columns = ((places.real - self.x[0]) / self.step + 0.5).astype(int)
        return self._rows.take(rows, mode="clip"), self._columns.take(columns, mode="clip")

    def measure_beds(self, places: Array) -> Array:
        """Return the height of the road whose bed shapes the ground at each place, or NaN."""
        at = self.locate(places)
        is_on_bed = self.from_roads[at] < min(BED_CELLS * self.site.cell, MOST_ROOM)
        return np.where(is_on_bed, self.road_heights[at], np.nan)

    def crop(self, line: Array, margin: float = 0) -> Window:
        return find_window(self.x, self.y, enclose_line(line, margin))

    def _keep_off(self, room: Array, course: Course, half: Array, reach: float) -> None:
        """Lower the distances in `room` to those from within `half` metres of a course."""
        at = self.crop(course.line, float(half.max()) + reach)
        if not self.places[at].size:
            return
        near = beside_grid(self.x[at[1]], self.y[at[0]], course.line, half + reach)
        is_near = np.isfinite(near.distance)
        position, before = near.position[is_near], room[at][is_near]
        own = near.distance[is_near] - along(half, position)
        room[at][is_near] = np.minimum(before, own)
        if room is self.from_roads:
            others = self.road_heights[at][is_near]
            self.road_heights[at][is_near] = np.where(
                own < before, along(course["z"], position), others
            )

    def measure_from_plots(self, things: Iterable[Thing]) -> Array:
        """Return the distances from the plots and quays among some things."""
        room = np.full(self.places.shape, MOST_ROOM + _PAD_METRES)
        for thing in (each for each in things if each.what in (What.PLOT, What.QUAY)):
            at = self.crop(thing.points, MOST_ROOM)
            np.minimum(room[at], measure_outside(thing.points, self.places[at]), out=room[at])
        return room

    def avoid(self, course: Course, reach: float) -> None:
        """Note what a course needs free, and the distances up to `reach` from that."""
        if course.kind == "village":  # whose plots may reach into a neighbour's type
            from_plots = self.measure_from_plots(list_things(course, *What))
            np.minimum(self.from_works, from_plots - _PAD_METRES, out=self.from_works)
        if not course.feature.syntax.is_drawn:
            return
        every = np.unique(np.append(np.arange(0, len(course.line), 3), len(course.line) - 1))
        if course.kind == "road":
            for part in list_open_parts(course):
                own = part.select_points(np.append(every[every < len(part.line) - 1], -1))
                self._keep_off(self.from_roads, own, own["half"], reach)
                depth = np.abs(own["z"] - own.columns.get("natural", own["ground"]))
                if (is_banked := depth * (own["span"] == 0) > 2).any():
                    banks = (own["half"] + self.site.cell + _BANK_RUN * depth + reach) * is_banked
                    self._keep_off(self.from_works, own, banks - reach, reach)
        elif course.kind == "cave":
            is_open = course["natural"] < course["z"] + course["height"] + _COVER_METRES
            half = (course["half"] + _MOUTH_METRES + reach) * is_open - reach
            self._keep_off(self.from_works, course, half, reach)
        elif course.kind == "row":
            self._keep_off(self.from_works, course.select_points(every), 1 + 0.0 * every, reach)
        elif course.kind in ("pad", "hole") or course.feature.table.get("scatter") is False:
            beyond = outside_by(self.x, self.y, course.feature.line, MOST_ROOM + _PAD_METRES)
            np.minimum(self.from_works, beyond - _PAD_METRES, out=self.from_works)

    def find_free(self, quad: Array) -> tuple[Window, Array] | None:
        """Return the cells in a quad, if all are its own, dry and unused."""
        if not self.is_own[self.locate(quad)].all():
            return None
        at = self.crop(quad)
        inside = measure_outside(quad, self.places[at]) < 0
        is_used = self.is_taken[at] | self.is_shore[at] | ~self.is_own[at]
        is_used |= np.minimum(self.from_roads[at], self.from_works[at]) < 0.2
        return (at, inside) if inside.any() and not (is_used & inside).any() else None
