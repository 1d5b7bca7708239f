"""Height, slope and ray queries that need no Blender, and are exact on the mesh's triangles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry.rays import first_hits, unit, within
from ..geometry.triangles import Triangles, halves
from ..numerics.arrays import Array, TileKey, flattened
from .profile import MAX_ITERATIONS, Profile
from .surfaces import SurfaceMap

_CACHED_POINTS = 16_384
_ROUNDING = 1e-4
"""Metres by which a point may be under the ground that it stands on."""


class Hit(NamedTuple):
    """The result of `Terrain.cast`. All fields are NaN where nothing was hit."""

    point: Array
    normal: Array
    distance: Array | float


@dataclass(frozen=True)
class DrawnFeature:
    """A finished feature, as `Terrain.features` gives it."""

    kind: str
    points: Array = field(repr=False)
    """The finished line as (n, 3): a road's surface, a river's water level, a route's way."""
    met: bool
    report: str
    place: Array | None = field(default=None, repr=False)
    """Where it breaks its promise."""


def _checked_heights(heights: ArrayLike, *spacings: float) -> Array:
    try:
        grid = np.asarray(heights)
        grid = grid if grid.dtype.kind in "fiu" else grid.astype(float)
    except (TypeError, ValueError):
        grid = np.empty(0)
    if grid.ndim != 2 or min(grid.shape) < 2:
        raise InputError("Terrain: give the heights as 2 or more equal rows of 2 or more numbers.")
    if not all(isinstance(each, Real) and 0 < float(each) < np.inf for each in spacings):
        raise InputError("Terrain: give the cell size and the row spacing as metres above 0.")
    return grid


class Terrain:
    """A height field in metres, with x east and y north. Every query takes numbers or arrays."""

    def __init__(
        self, heights: ArrayLike, cell_size: float, row_spacing: float | None = None
    ) -> None:
        self.heights = _checked_heights(heights, cell_size, row_spacing or cell_size)
        """North row first."""
        self.cell_size = cell_size
        """Metres between neighbouring heights in a row."""
        self.row_spacing = row_spacing or cell_size
        """Metres between rows: the same, but for direct maps whose cells are not square."""
        self.origin = (0.0, 0.0)
        """The x and y of the first height."""
        self.features: dict[str, DrawnFeature] = {}
        """The drawn features by name, as they were finished."""
        self._read_surfaces: Callable[[], SurfaceMap] | None = None
        """Without it, all ground is soil."""
        self._holes: Array | None = None
        """A mask of the quads where the grid is not the ground: gaps, and tiles in `_loose`."""
        self._loose: dict[TileKey, Triangles] = {}
        """The tiles that are queried as triangles instead of through the grid."""
        self._covered: Array | None = None
        """The quads that loose triangles may lie over."""
        self._folds_below = -(cell_size**2)
        """The threshold to which the test in `triangles.folds` reduces on a square grid."""
        self._waters: list[tuple[Array, Array]] = []
        """The points and triangles of each water surface, which may run on under the ground."""

    def elevation(self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> Array | float:
        """Return the height of the topmost ground, or the topmost below z; NaN if there is none."""
        return self._under(x, y, z, with_normals=False)[0][()]

    def normal(self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> Array:
        """Return the unit normal of the ground that `elevation` finds, on a last axis of three."""
        return self._under(x, y, z, with_normals=True)[1]

    def slope(self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> Array | float:
        """Return the angle from level, in degrees, of the ground that `elevation` finds."""
        east, north, up = np.moveaxis(self.normal(x, y, z), -1, 0)
        return np.degrees(np.arctan2(np.hypot(east, north), up))[()]

    def water_level(self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> Array | float:
        """Return the height of the water on the ground that `elevation` finds; NaN if it is dry."""
        shape, (x, y, below) = flattened(x, y, np.inf if z is None else z)
        ground, level = np.asarray(self.elevation(x, y, below)), np.full(len(x), np.nan)
        asked = np.flatnonzero(np.isfinite(ground))
        for sheet in self._sorted_waters:
            own, which = sheet.under(x[asked], y[asked], np.full(len(asked), np.inf))
            if z is not None:  # a lake over a cave is not in it
                which[self.elevation(x[asked], y[asked], own) > ground[asked] + _ROUNDING] = -1
            level[asked] = np.fmax(level[asked], np.where(which >= 0, own, np.nan))
        return np.where(level >= ground - _ROUNDING, level, np.nan).reshape(shape)[()]

    def surface(self, x: ArrayLike, y: ArrayLike) -> Array | str:
        """Return the name of what is under the feet on the topmost ground; "" if there is none."""
        shape, (x, y) = flattened(x, y)
        points = np.column_stack([x, y, self.elevation(x, y)])
        is_there, names = np.isfinite(points[:, 2]), np.full(len(x), "", "U16")
        names[is_there] = self._surfaces.name(points[is_there]) if self._surfaces else "soil"
        return names.reshape(shape) if shape else str(names[0])

    @cached_property
    def _surfaces(self) -> SurfaceMap | None:
        return self._read_surfaces() if self._read_surfaces else None

    @cached_property
    def _sorted_waters(self) -> list[Triangles]:
        return [Triangles(*each) for each in self._waters]

    def cast(self, start: ArrayLike, end: ArrayLike) -> Hit:
        """Return where the segment between two points first hits the ground, from either side."""
        shape, flat = flattened(start, end)
        if shape[-1:] != (3,):
            raise InputError(f"cast: the points' shape is {shape}. Give each as (x, y, z).")
        starts, ends = (np.where(np.isfinite(each), each, np.nan).reshape(-1, 3) for each in flat)
        quads = tuple(count - 1 for count in self.heights.shape)
        shares, normals = first_hits(starts, ends, self._box, quads, self._triangles_in)
        low, high = np.fmin(starts, ends), np.fmax(starts, ends)
        for triangles in self._loose_within(low, high):
            own, their_normals = triangles.first_hits(starts, ends)
            nearer = own < shares
            shares[nearer], normals[nearer] = own[nearer], their_normals[nearer]
        way = (ends - starts) * np.where(np.isfinite(shares), shares, np.nan)[:, None]
        distance = np.linalg.norm(way, axis=1).reshape(shape[:-1])
        return Hit((starts + way).reshape(shape), normals.reshape(shape), distance[()])

    def span_hits(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, z: ArrayLike
    ) -> Array | bool:
        """Return whether the level line between two places at height z is in or on the ground."""
        shape, (x0, y0, x1, y1, z) = flattened(x0, y0, x1, y1, z)
        ends = np.stack([x0, y0, z], axis=-1), np.stack([x1, y1, z], axis=-1)
        # A line that crosses no surface is wholly buried or wholly clear, so one point decides. Its
        # ends may be outside the world, so test the middle of the part inside.
        x, y = self._middle_within(*ends)
        buried = (self.elevation(x, y) >= z) & ~(self.normal(x, y, z - 2 * _ROUNDING)[:, 2] > 0)
        hits = (buried | np.isfinite(self.cast(*ends).distance)).reshape(shape)
        return hits if shape else bool(hits)

    def cut(self, start: ArrayLike, end: ArrayLike) -> Profile:
        """Return the topmost ground's profile from one (x, y) to another, two points to a cell."""
        ends = np.array([np.ravel(start)[:2], np.ravel(end)[:2]], float)
        length = float(np.linalg.norm(ends[1] - ends[0]))
        count = np.nan_to_num(2 * length / min(self.cell_size, self.row_spacing))
        shares = np.linspace(0, 1, round(min(max(count, 1), 2**MAX_ITERATIONS)) + 1)
        heights = self.elevation(*(ends[0] + (ends[1] - ends[0]) * shares[:, None]).T)
        if not length or np.isnan(heights).any():
            raise InputError(
                f"The cut from {ends[0].round(2).tolist()} to {ends[1].round(2).tolist()} is not "
                "over ground all the way. Choose two places on the terrain, with no gap between."
            )
        return Profile(shares * length, heights)

    @property
    def bounds(self) -> Array:
        """The low and the high corner of the terrain's bounding box, as a (2, 3) array."""
        boxes = [each.box for each in self._loose.values()]
        if self._holes is None or not (boxes and self._holes.all()):
            boxes.append(self._box)
        return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])

    def _middle_within(self, starts: Array, ends: Array) -> Array:
        """Return x and y of the middle of each segment's part over the terrain; NaN if none."""
        box = self.bounds[:, :2]
        enters, leaves = within(starts[:, :2], (ends - starts)[:, :2], *box)
        share = np.where(enters <= leaves, (enters + leaves) / 2, np.nan)
        return (starts + (ends - starts) * share[:, None]).T[:2]

    @cached_property
    def _box(self) -> Array:
        (x, y), (rows, columns) = self.origin, np.subtract(self.heights.shape, 1)
        low, high = (np.nan_to_num(end.reduce(self.heights, None)) for end in (np.fmin, np.fmax))
        return np.array(
            [[x, y - rows * self.row_spacing, low], [x + columns * self.cell_size, y, high]], float
        )

    def _loose_within(self, low: Array, high: Array) -> list[Triangles]:
        """Return the loose tiles whose boxes come within a metre of the box round these points."""
        if not (self._loose and len(low)):
            return []
        boxes = np.array([each.box for each in self._loose.values()])[..., : low.shape[1]]
        near = (boxes[:, 0] <= np.fmax.reduce(high) + 1) & (boxes[:, 1] >= np.fmin.reduce(low) - 1)
        return [each for each, own in zip(self._loose.values(), near, strict=True) if own.all()]

    def _triangles_in(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Return the two triangles of each of these quads, as `rays.Candidates` describes."""
        source = np.arange(len(rows))
        if self._holes is not None:
            source = source[~self._holes[rows, columns]]
        down = rows[source, None] + np.array([0, 1, 1, 0])
        across = columns[source, None] + np.array([0, 0, 1, 1])
        z = self.heights[down, across].astype(float)
        x, y = self.origin[0] + across * self.cell_size, self.origin[1] - down * self.row_spacing
        north_west, south_west, south_east, north_east = z.T
        twist = (north_east - north_west) * (south_east - south_west)
        twist += (south_west - north_west) * (south_east - north_east)
        return source.repeat(2), halves(np.stack([x, y, z], axis=-1), twist < self._folds_below)

    def _on_grid(self, flat: Array, x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
        """Return each point's height, its triangle's rise per cell east and south, and its quad."""
        rows, columns = (count - 1 for count in self.heights.shape)
        u, v = (x - self.origin[0]) / self.cell_size, (self.origin[1] - y) / self.row_spacing
        slack = 1e-9  # the edges are inside, however the division rounds
        outside = ~((u >= -slack) & (u <= columns + slack) & (v >= -slack) & (v <= rows + slack))
        u[outside] = v[outside] = 0
        column, row = np.minimum(u.astype(int), columns - 1), np.minimum(v.astype(int), rows - 1)
        u, v, quad = u - column, v - row, row * columns + column
        north_west, north_east, south_west, south_east = (
            flat.take(quad + (row + step), mode="wrap").astype(float, copy=False)
            for step in (0, 1, columns + 1, columns + 2)
        )
        north, south = north_east - north_west, south_east - south_west
        west, east = south_west - north_west, south_east - north_east
        folded = north * south + west * east < self._folds_below
        by_north, by_east = u >= v, u >= v
        if folded.any():
            by_north = np.where(folded, u + v <= 1, by_north)
            by_east = np.where(folded, u + v > 1, by_east)
        across, down = np.where(by_north, north, south), np.where(by_east, east, west)
        height = north_west + u * across + v * down + (by_east & ~by_north) * (north - south)
        height[outside if self._holes is None else outside | self._holes.take(quad)] = np.nan
        return height, across, down, quad

    def _under(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None, with_normals: bool
    ) -> tuple[Array, Array]:
        """Return the heights and normals of the highest ground up to z, on grid or loose tiles."""
        shape, (x, y, z) = flattened(x, y, np.inf if z is None else np.add(z, _ROUNDING))
        heights, normals = np.empty(len(x)), np.ones((len(x), 3 * with_normals))
        is_loose, flat = np.zeros(len(x), bool), self.heights.ravel()
        for start in range(0, len(x), _CACHED_POINTS):
            part = slice(start, start + _CACHED_POINTS)
            heights[part], across, down, quads = self._on_grid(flat, x[part], y[part])
            if self._covered is not None:
                is_loose[part] = self._covered.take(quads) | np.isnan(heights[part])
            if with_normals:
                normals[part, 0] = -across / self.cell_size
                normals[part, 1] = down / self.row_spacing
        heights[~(heights <= z)] = np.nan
        asked = np.flatnonzero(is_loose)
        x, y, z = x[asked], y[asked], z[asked]
        places = np.array([x, y]).T
        for triangles in self._loose_within(places, places):
            own, which = triangles.under(x, y, z)
            found = np.flatnonzero(which >= 0)
            higher = found[~(heights[asked[found]] > own[found])]
            heights[asked[higher]] = own[higher]
            if with_normals:
                normals[asked[higher]] = triangles.normals(which[higher])
        if with_normals:
            normals = np.where(np.isnan(heights)[:, None], np.nan, unit(normals))
        return heights.reshape(shape), normals.reshape(*shape, 3 * with_normals)


def add_surfaces(terrain: Terrain, read: Callable[[], SurfaceMap]) -> None:
    """Let `surface` answer from a map that is read when it is first asked."""
    terrain._read_surfaces = read


def add_water(ground: Terrain, points: Array, triangles: Array) -> None:
    """Give a new terrain a water surface, for `water_level`. It may run on under the ground."""
    if len(triangles):
        ground._waters.append((points, triangles))
