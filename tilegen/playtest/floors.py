"""Where on one tile a walker can stand: cells of about a metre, in layers from the top down.

The ground's grid gives a floor to each cell of a gentle, dry quad. Roads, caves and remodelled
ground are sampled into more floors, and walls and items then close the cells that they stand in.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.insets import mark_cut_quads
from ..geometry.rays import expand_runs, face_normals
from ..numerics.arrays import Array
from ..numerics.filters import bilinear, grow
from ..query.tile_meshes import TileMesh
from .body import BODY_HEIGHT, BODY_RADIUS, KERB, WADING, flooded, is_gentle, measure_depths

_MOST_LAYERS, _MOST_SAMPLES = 4, 96
_SAMPLE_CELLS, _FLOOR_CELLS = 0.6, 0.45  # between two samples of a wall, and of a floor
_MIDDLE_CELLS = 0.3
_ANY_HEIGHT = np.array([-np.inf, np.inf])
_PARAPET_METRES = KERB / 2  # over a deck. From a lower bank beside it, that is more than a step.
_THIN_METRES = 0.6  # the half-width of an item that one slips past, if it stands alone
_CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.5**0.5


@dataclass(frozen=True, eq=False)
class Things:
    """What stands on and near a tile. Triangles are (n, 3, 3)."""

    floors: Array
    """Triangles that can be stood on where they are gentle, such as roads."""
    sides: Array
    """Triangles of bridges and tunnels, which close nothing on the `ways`."""
    walls: Array
    boxes: Array
    ways: Array
    """Points close together along roads and caves, which may be narrower than two cells."""

    def scale(self, factors: Array) -> "Things":
        floors, sides, walls = (each * factors for each in (self.floors, self.sides, self.walls))
        boxes = np.diag([*factors, 1]) @ self.boxes
        return Things(floors, sides, walls, boxes, self.ways * factors)


@dataclass(frozen=True)
class Cells:
    """A tile's cells, in rows from its north-west corner."""

    west: float
    north: float
    side: float
    count: int
    stretch: tuple[float, float, float] = (1, 1, 1)
    """Factors on x, y and z for slopes, where the cells are not truly square."""

    def locate(self, points: Array) -> tuple[Array, Array]:
        """Return the flat numbers of the cells under some points, and those points' heights."""
        x, y = (points[:, 0] - self.west) / self.side, (self.north - points[:, 1]) / self.side
        is_in = (x >= 0) & (x < self.count) & (y >= 0) & (y < self.count)
        return y[is_in].astype(int) * self.count + x[is_in].astype(int), points[is_in, 2]

    def select_within(self, points: Array, ways: Array) -> Array:
        """Return those near a cell's middle, or in a cell of the ways.

        So a cell that a road only grazes gets no floor, and a narrow trail still gets one.
        """
        places = (points[:, :2] - (self.west, self.north)) / (self.side, -self.side)
        on_way = np.zeros(self.count**2, bool)
        on_way[self.locate(ways)[0]] = True
        at = places.astype(int).clip(0, self.count - 1) @ (1, self.count)
        return points[on_way[at] | (np.abs(places % 1 - 0.5) < _MIDDLE_CELLS).all(axis=1)]


def _measure_sides(triangles: Array) -> Array:
    """Return the length of the side from each corner to the next."""
    return np.linalg.norm(np.roll(triangles, -1, axis=1) - triangles, axis=2)


def _split_long(triangles: Array, most: float, box: Array) -> Array:
    """Halve triangles until no side is over `most`. Halves outside a (2, 3) box are dropped."""
    parts = [triangles[:0]]
    while len(triangles):
        is_long = (sides := _measure_sides(triangles)).max(axis=1) > most
        parts.append(triangles[~is_long])
        corners = (sides[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[is_long], corners[..., None], 1).swapaxes(0, 1)
        halves = np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)
        both = np.concatenate(halves)
        triangles = both[((both.min(axis=1) <= box[1]) & (both.max(axis=1) >= box[0])).all(axis=1)]
    return np.concatenate(parts)


def _sample_triangles(triangles: Array, spacing: float, cells: Cells, z: Array) -> Array:
    """Return points at most `spacing` apart on them, where they are near the cells and heights."""
    size, (low, high) = cells.count * cells.side, (e.reduce(z, None) for e in (np.fmin, np.fmax))
    box = np.array([[cells.west, cells.north - size, low], [cells.west + size, cells.north, high]])
    box += BODY_HEIGHT * np.array([[-1], [1]])
    triangles = _split_long(triangles, _MOST_SAMPLES * spacing, box)
    steps = np.ceil(_measure_sides(triangles).max(axis=1) / spacing).clip(1).astype(int)
    points = [np.empty((0, 3))]
    for count in np.unique(steps).tolist():
        first, second = np.triu_indices(count + 1)
        weights = np.column_stack([first, second - first, count - second]) / count
        weights += 1e-3 * (1 / 3 - weights)  # so that an edge on a cell's border stays out of it
        points.append((weights @ triangles[steps == count]).reshape(-1, 3))
    return np.concatenate(points)


def _is_even_grid(piece: TileMesh, cells: Cells) -> bool:
    """Return whether it is a square grid, with no vertex far from its place."""
    if not piece.is_grid or cells.count % (quads := len(piece.points) - 1):
        return False
    if piece.points.shape[1] != quads + 1:
        return False
    steps = np.linspace(0, cells.count * cells.side, quads + 1)
    off = (
        piece.points[..., 0] - cells.west - steps,
        piece.points[..., 1] - cells.north + steps[:, None],
    )
    return bool(np.abs(off).max() < 0.3 * steps[1])


def _read_grid(piece: TileMesh, cells: Cells, sea: float, limit: float) -> tuple[Array, Array]:
    """Return the ground's height in each cell, NaN where it is cut out, and a mask of the open."""
    z, quads = piece.points[..., 2].astype(np.float32), len(piece.points) - 1
    per_quad = cells.count // quads
    across, down = np.square(np.diff(z, axis=1)), np.square(np.diff(z, axis=0))
    across, down = across / cells.stretch[0] ** 2, down / cells.stretch[1] ** 2
    steepest = np.maximum(across[:-1] + down[:, 1:], across[1:] + down[:, :-1])
    rise = math.tan(math.radians(min(limit, 89))) * per_quad * cells.side
    deep = (measure_depths(piece, sea) > WADING).reshape(z.shape)
    is_flooded = deep[:-1, :-1] & deep[1:, 1:] & (deep[1:, :-1] | deep[:-1, 1:])
    is_open = (steepest <= rise**2 + 1e-6) & ~is_flooded
    middles = (np.arange(cells.count) + 0.5) / per_quad
    heights = bilinear(z, middles, middles).astype(np.float32)
    if piece.cut is not None:
        heights[mark_cut_quads(piece.cut).repeat(per_quad, 0).repeat(per_quad, 1)] = np.nan
    return heights, is_open.repeat(per_quad, 0).repeat(per_quad, 1)


def _stack(ground: Array, is_open: Array, at: Array, z: Array, cells: Cells) -> Array:
    """Return (layers, cells) floors: the open ground, and more at these cells and heights.

    Floors that lie closer together than a body's height are one, the highest.
    """
    floors = np.full((1, ground.size), np.nan, np.float32)
    floors[0] = np.where(is_open, ground, np.nan).ravel()
    is_shown = ~(np.abs(z - ground.take(at) + BODY_HEIGHT / 2 + KERB) < BODY_HEIGHT / 2)
    at, z = at[is_shown], z[is_shown]
    if not len(at):
        return floors
    shared = np.unique(at)
    shared = shared[np.isfinite(floors[0, shared])]
    at, z = np.append(at, shared), np.append(z, floors[0, shared])
    order = np.lexsort((-z, at))
    at, z = at[order], z[order]
    is_top = np.append(True, (np.diff(at) > 0) | (np.diff(z) < -BODY_HEIGHT))
    at, z = at[is_top], z[is_top]
    layer = np.arange(len(at)) - np.searchsorted(at, at)
    at, z, layer = (each[layer < _MOST_LAYERS] for each in (at, z, layer))
    floors = np.vstack([floors, np.full((layer.max(), ground.size), np.nan, np.float32)])
    floors[layer, at] = z
    return floors


def _mark_hit(floors: Array, at: Array, low: Array, high: Array, step: float) -> Array:
    """Return a mask of the floors on which a body would touch something between two heights."""
    hit = np.zeros(floors.shape, bool)
    for layer, own in enumerate(floors[:, at]):
        hit[layer, at[(high > own + step) & (low < own + BODY_HEIGHT)]] = True
    return hit


def _mark_triangles(floors: Array, cells: Cells, triangles: Array, step: float) -> Array:
    points = _sample_triangles(
        triangles, _SAMPLE_CELLS * min(cells.side, BODY_HEIGHT), cells, floors
    )
    hit = np.zeros(floors.shape, bool)
    for x, y in BODY_RADIUS * _CORNERS:
        at, z = cells.locate(points + np.array([x, y, 0]))
        hit |= _mark_hit(floors, at, z, z, step)
    return hit


def _mark_boxes(floors: Array, cells: Cells, boxes: Array) -> Array:
    """Return a mask of the floors whose middles lie within a body's radius of any box."""
    reach = np.abs(boxes[:, :3, :3]).sum(axis=2)
    margin = max(BODY_RADIUS, 0.5 * cells.side)
    middle = (boxes[:, :2, 3] - (cells.west, cells.north)) / (cells.side, -cells.side) - 0.5
    low, high = (middle + sign * (reach[:, :2] + margin) / cells.side for sign in (-1, 1))
    first = np.ceil(low).clip(0, cells.count).astype(int)
    spans = np.maximum(np.floor(high).clip(-1, cells.count - 1).astype(int) + 1 - first, 0)
    box, number = expand_runs(spans.prod(axis=1))
    cell = first[box] + np.column_stack(np.divmod(number, spans[box, 0])[::-1])
    offsets = (cell - middle[box]) * (cells.side, -cells.side)
    axes = boxes[:, :2, :2].transpose(0, 2, 1)
    half = np.linalg.norm(axes, axis=2)[box] + 1e-9
    outside = np.abs(np.einsum("nij,nj->ni", axes[box], offsets)) / half - half
    is_in = (outside < margin).all(axis=1)
    box, at = box[is_in], cell[is_in] @ (1, cells.count)
    z = boxes[box, 2, 3]
    return _mark_hit(floors, at, z - reach[box, 2], z + reach[box, 2], KERB)


def _drop_lone(thin: Array, closed: Array) -> Array:
    """Return the marked cells less the specks that have open ground all round. None cuts a way."""
    grid = (thin | closed).astype(np.int8)

    def count_near(rings: int) -> Array:
        sums = np.pad(grid, (rings + 1, rings), constant_values=1).cumsum(0).cumsum(1)
        side = 2 * rings + 1
        return sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]

    return thin & (closed | (count_near(2) > count_near(1)) | grow(closed))


def measure_step(side: float, limit: float) -> float:
    """Return the most that two cells' floors may differ by, if one is to walk between them."""
    return max(KERB, 1.1 * side * math.tan(math.radians(min(limit, 80))))


def find_floors(piece: TileMesh, things: Things, cells: Cells, sea: float, limit: float) -> Array:
    """Return the (layers, rows, columns) heights of the floors; NaN where there is none."""
    shape = cells.count, cells.count
    if _is_even_grid(piece, cells):
        ground, is_open = _read_grid(piece, cells, sea, limit)
        loose = TileMesh(piece.inset.points, piece.inset.triangles) if piece.inset else None
    else:
        ground, is_open, loose = np.full(shape, np.nan), np.zeros(shape, bool), piece.opened
    stood, rock = [things.floors], things.sides[:0]
    if loose:
        corners = loose.vertices[loose.triangles]
        can_stand = is_gentle(face_normals(corners) / cells.stretch, limit)
        stood.append(corners[can_stand & ~flooded(loose, sea)])
        rock = corners[~can_stand]
    corners = np.concatenate(stood)
    normals = face_normals(corners) / cells.stretch
    corners = corners[is_gentle(normals, limit) & normals.any(axis=1)]
    samples = _sample_triangles(corners, _FLOOR_CELLS * cells.side, cells, _ANY_HEIGHT)
    more = cells.locate(cells.select_within(samples, things.ways))
    floors = _stack(ground, is_open, *more, cells)

    closed = _mark_triangles(floors, cells, things.walls, KERB)
    if len(rock) or len(things.sides):
        at, z = cells.locate(things.ways)
        on_way = _mark_hit(floors, at, z + KERB, z + KERB, -KERB)
        closed |= _mark_triangles(floors, cells, rock, measure_step(cells.side, limit)) & ~on_way
        closed |= _mark_triangles(floors, cells, things.sides, _PARAPET_METRES) & ~on_way
    is_thin = np.linalg.norm(things.boxes[:, :3, :2], axis=1).max(axis=1, initial=0) < _THIN_METRES
    closed |= _mark_boxes(floors, cells, things.boxes[~is_thin])
    floors[closed] = np.nan
    if is_thin.any():
        thin = _mark_boxes(floors, cells, things.boxes[is_thin])[0].reshape(shape)
        floors[0, _drop_lone(thin, np.isnan(floors[0]).reshape(shape)).ravel()] = np.nan
    return floors.reshape(-1, *shape)
