"""The surfaces of the sea, lakes and rivers, as quads with the water's depth at each point."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.tile_rect import TileRect
from ..geometry.triangles import halves, sum_at_corners
from ..land.landscape import Land, Water
from ..maps.world import World
from ..numerics.arrays import Array, marked_cells, smoothstep, transformed
from ..numerics.filters import bilinear
from ..project.colors import linear
from ..query.terrain import Terrain, add_water
from .sizes import look_height
from .water_edges import running, surface_heights

_SEA_QUADS_PER_TILE = 10
_SHALLOW, _MIDDLING, _DEEP = linear((96, 176, 170)), linear((32, 122, 146)), linear((18, 66, 108))
_DEEP_FROM = 0.11
_CHEZY, _FASTEST = 6.0, 4.0
INLAND = "Lakes", "Rivers"
DRAWN = "Drawn Rivers"
FLOWING = "Rivers", DRAWN
WATERS = "Sea", *INLAND, DRAWN


@dataclass(frozen=True)
class WaterSurface:
    points: Array
    quads: Array
    depth: Array
    """Metres at each point."""

    @property
    def triangles(self) -> Array:
        return halves(self.quads)

    @property
    def current(self) -> Array:
        """Each point's (n, 3) metres a second: downhill, and with the root of the slope (Chézy)."""
        if not np.ptp(self.points[:, 2]):
            return np.zeros_like(self.points)
        corners = self.points.take(self.quads.T, axis=0)
        normals = np.cross(corners[2] - corners[0], corners[-1] - corners[1])
        normals *= np.sign(normals[:, 2:])
        east, north, up = sum_at_corners(self.quads, normals, len(self.points)).T
        slope = np.hypot(east, north) / (up + 1e-12)
        speed = np.minimum(_CHEZY * np.sqrt(slope), _FASTEST) / (slope * up + 1e-12)
        return np.stack([east * speed, north * speed, 0 * up], axis=-1)

    def over(self, tiles: Array, tile_size: float) -> "WaterSurface":
        """Return only the quads over the tiles that are marked in a mask of the map's size."""
        x, y = (
            (own.take(self.quads.T).sum(axis=0) / (4 * size)).astype(int).clip(0, count)
            for own, size, count in zip(
                self.points.T[:2].copy(), (tile_size, -tile_size), tiles.shape[::-1], strict=True
            )
        )
        return self.only(np.pad(tiles, (0, 1))[y, x])

    def only(self, marked: Array) -> "WaterSurface":
        quads = self.quads.compress(marked, axis=0)
        used = np.zeros(len(self.points), bool)
        used.put(quads, True)
        points = self.points.compress(used, axis=0)
        return WaterSurface(points, (np.cumsum(used) - 1).take(quads), self.depth[used])

    def in_triangles(self) -> "WaterSurface":
        """Return it with three corners to a face. Some of its quads may have had only three."""
        triangles = self.triangles
        return replace(self, quads=triangles[triangles[:, 1] != triangles[:, 2]])

    def on_map(self, world: World) -> "WaterSurface":
        """Return it with whatever lies beyond the map pushed back onto its edge."""
        width, depth = np.multiply(world.extent, world.settings.tile_size)
        return replace(self, points=self.points.clip((0, -depth, -np.inf), (width, 0, np.inf)))

    def __add__(self, other: "WaterSurface") -> "WaterSurface":
        return WaterSurface(
            np.concatenate([self.points, other.points]),
            np.concatenate([self.quads, other.quads + len(self.points)]),
            np.concatenate([self.depth, other.depth]),
        )


NO_WATER = WaterSurface(np.empty((0, 3)), np.empty((0, 4), int), np.empty(0))


def deep(world: World) -> float:
    """Return the depth in metres from which water looks no deeper."""
    return _DEEP_FROM * look_height(world)


def darkness(depth: Array, world: World) -> Array:
    """Return how deep water looks, from 0 to 1, for depths in metres."""
    share = np.clip(depth / deep(world), 0, 1)
    # The first metre counts most, so that a river shows, and matches the lake that it enters.
    return share**0.4


def water_color(dark: Array) -> Array:
    """Return linear RGBA for a `darkness`: clear green if shallow, opaque dark blue if deep."""
    color = np.empty((*dark.shape, 4), np.float32)
    middling, deep = smoothstep(0, 0.35, dark), smoothstep(0.2, 1, dark)
    for channel in range(3):  # numpy is slow along so short an axis
        own = _SHALLOW[channel] + (_MIDDLING - _SHALLOW)[channel] * middling
        color[..., channel] = own + (_DEEP[channel] - own) * deep
    color[..., 3] = 0.4 + 0.6 * smoothstep(0, 0.45, dark)
    return color


def _whole_quads(marked: Array) -> Array:
    """Return a mask of the quads whose four corners are all marked."""
    return marked[:-1, :-1] & marked[1:, :-1] & marked[1:, 1:] & marked[:-1, 1:]


def _sheet(x: Array, y: Array, surface: Array, ground: Array, quads: Array) -> WaterSurface:
    """Return a surface of the marked quads of a grid."""
    rows, columns = marked_cells(quads)
    corners = (rows * len(x) + columns)[:, None] + [0, len(x), len(x) + 1, 1]
    used, numbers = np.unique(corners, return_inverse=True)
    row, column = np.divmod(used, len(x))
    points = np.stack([x[column], -y[row], surface[row, column]], axis=-1)
    depth = surface[row, column] - ground[row, column]
    return WaterSurface(points, numbers.reshape(-1, 4), depth)


def sea_grid(world: World, part: TileRect | None = None) -> TileRect:
    """Return the rectangle of tiles that the sea covers, or a part, at the sea's own resolution.

    It spans the whole map, so that the sea shows wherever the ground is later dug below it.
    """
    resolution = min(_SEA_QUADS_PER_TILE, world.settings.resolution)
    return replace(part or TileRect.of(world), resolution=resolution)


def sea_depth(world: World, land: Land | None) -> Array:
    """Return the sea's depth in metres, negative on dry ground, on the land's part of its grid.

    Without land, it is estimated over the whole map from the tiles' levels.
    """
    if land is None:
        grid = sea_grid(world).grid
        return world.sea - bilinear(world.level, grid.x - 0.5, grid.y - 0.5)
    grid = sea_grid(world, land.rect).grid
    return world.sea - bilinear(land.heights, *grid.indices_in(land.rect.grid))


def sea_surface(world: World, depth: Array, part: TileRect | None = None) -> WaterSurface:
    """Return the sea's surface over `part` or the whole map, given the result of `sea_depth`."""
    grid, size = sea_grid(world, part).grid, world.settings.tile_size
    surface = np.full(depth.shape, world.sea)
    x, y = (np.minimum(axis, end) for axis, end in zip((grid.x, grid.y), world.extent, strict=True))
    within = (np.diff(y, prepend=-1) > 0)[:, None] & (np.diff(x, prepend=-1) > 0)
    return _sheet(x * size, y * size, surface, surface - depth, _whole_quads(within))


def inland_surfaces(world: World, land: Land | None) -> dict[str, WaterSurface]:
    """Return one surface for all the land's lakes and one for its rivers, by name.

    Each reaches a ring of vertices beyond the water, so that its edge is where the ground rises
    through it. Where the two meet they share their vertices, and no quad.
    """
    if not (land and (water := land.water) and water.depth.any()):
        return dict.fromkeys(INLAND, NO_WATER)
    ground, grid, size = land.heights, land.rect.grid, world.settings.tile_size
    lake = (water.lake_depth > 0) & (ground + water.lake_depth > world.sea)
    surface = surface_heights(world, ground, water)
    rivers = ~_whole_quads(~running(world, ground, water))
    quads = {"Lakes": ~_whole_quads(~lake) & ~rivers, "Rivers": rivers}
    x, y = grid.x * size, grid.y * size
    return {name: _sheet(x, y, surface, ground, own) for name, own in quads.items()}


def river_surface(
    world: World, rect: TileRect, ground: Array, depth: Array, other: Array
) -> WaterSurface:
    """Return the surface of a river of this depth, which ends just under any `other` depth."""
    floor, none, size = ground + other, np.zeros_like(depth), world.settings.tile_size
    water = Water(none, none, none, depth)
    quads = ~_whole_quads(~running(world, floor, water))
    return _sheet(
        rect.grid.x * size, rect.grid.y * size, surface_heights(world, floor, water), ground, quads
    )


def flood(ground: Terrain, world: World, inland: Iterable[WaterSurface], matrix: Array) -> Terrain:
    """Give the ground the world's sea and these surfaces, moved by `matrix`, for `water_level`."""
    sheets = list(inland)
    if world.settings.sea_level is not None:
        x, y = (np.array([-1, end + 1]) * world.settings.tile_size for end in world.extent)
        level = np.full((2, 2), world.sea)
        sheets.append(_sheet(x, y, level, level, np.ones((1, 1), bool)))
    for sheet in sheets:
        add_water(ground, transformed(matrix, sheet.points), sheet.triangles)
    return ground
