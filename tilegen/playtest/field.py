"""`PlayField`: a level as a walker meets it. It is read tile by tile, as far as it is asked for."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from ..geometry.insets import Inset
from ..geometry.rays import UP
from ..geometry.tile_rect import TileRect
from ..geometry.triangles import sort_corners
from ..look.coverings import BRIDGES, FIELDS, ROADS, TUNNELS, WALLS, YARDS
from ..maps.world import World
from ..memo import Memo
from ..numerics.arrays import Array, TileKey, around
from ..query.tile_meshes import TiledTerrain, TileMesh
from ..surfaces.ice import ICE_MESH
from .body import KERB, measure_depths
from .floors import Cells, Things, find_floors, measure_step
from .plates import RIMS, Plates, TilePlates
from .solids import NO_BOXES, find_first_box

FLOORS = ROADS, WALLS, YARDS, ICE_MESH
"""The meshes beside the ground that can be stood on."""
UNWALLED = ROADS, FIELDS, ICE_MESH
"""Those that stand in nobody's way."""
OBJECTS = "Objects"
"""The name of the user's objects, which are floors and walls."""
_MOST_CELLS, _PLANE_METRES = 512, 0.7
_MARGIN_METRES = 3
_NO_TRIANGLES = np.empty((0, 3, 3))
_PLATES = Memo[TilePlates](1024)


class Built:
    """A built mesh's (n, 3, 3) triangles."""

    def __init__(self, triangles: Array) -> None:
        self.triangles = triangles
        first, second, third = triangles.transpose(1, 2, 0)[:, :2]
        self._low = np.minimum(np.minimum(first, second), third)
        self._high = np.maximum(np.maximum(first, second), third)

    def select(self, low: Array, high: Array) -> Array:
        """Return those that may reach into a box, seen from above."""
        near = np.flatnonzero((self._low[0] <= high[0]) & (self._high[0] >= low[0]))
        return self.triangles[
            near[(self._low[1, near] <= high[1]) & (self._high[1, near] >= low[1])]
        ]


def _scale_piece(piece: TileMesh, factors: Array) -> TileMesh:
    """Of its layers, only the depths of water may be read."""

    def read_depth(name: str) -> Array | None:
        return None if (depth := piece.layer(name)) is None else depth * factors[2]

    inset = piece.inset and Inset(piece.inset.points * factors, piece.inset.triangles)
    return replace(piece, points=piece.points * factors, layer=read_depth, inset=inset)


@dataclass(frozen=True, eq=False)
class PlayField:
    """All is in the terrain's space. The walker keeps its size in metres, whatever the `scale`."""

    world: World
    limit: float
    """The steepest slope that can be walked, in degrees."""
    read_piece: Callable[[TileKey], TileMesh | None]
    read_boxes: Callable[[TileKey], Array]
    """Returns those of the items that stand on a tile."""
    built: Mapping[str, Built]
    ways: Array
    """Points close together along the roads and caves."""
    scale: Array = field(default_factory=lambda: np.ones(3))
    """The metres in a unit of x, y and z."""
    _tiles: dict[TileKey, TilePlates | None] = field(default_factory=dict, init=False)

    @cached_property
    def unit(self) -> float:
        """The metres in a level unit: the side of a square with the same area."""
        return math.sqrt(self.scale[0] * self.scale[1])

    @cached_property
    def count(self) -> int:
        """The cells along a tile: a power of two to a quad, so that each is about a metre."""
        settings = self.world.settings
        doublings = round(math.log2(self.unit * settings.tile_size / settings.resolution))
        most = math.floor(math.log2(_MOST_CELLS / settings.resolution))
        return settings.resolution << max(min(doublings, most), 0)

    @property
    def side(self) -> float:
        return self.world.settings.tile_size / self.count

    @property
    def pace(self) -> float:
        """A cell's side or a metre, whichever is longer."""
        return max(self.side, 1 / self.unit)

    @property
    def _step(self) -> float:
        return measure_step(self.side * self.scale[:2].max(), self.limit) / self.scale[2]

    def rise(self, metres: float) -> Array:
        """Return the vector that leads so far up."""
        return UP * metres / self.scale

    def find_tiles(self, places: Array, margin: int = 0) -> list[TileKey]:
        """Return the tiles in the box round some places, and so many more on each side."""
        size, last = self.world.settings.tile_size, (self.world.columns - 1, self.world.rows - 1)
        keys = (np.column_stack([places.real, -places.imag]) // size).clip(0, last).astype(int)
        return list(
            TileRect.enclosing([*map(tuple, keys.tolist())], 1).widened(margin, self.world).keys
        )

    def _select(self, names: Iterable[str], low: Array, high: Array) -> Array:
        parts = (self.built[name].select(low, high) for name in names if name in self.built)
        return np.concatenate([_NO_TRIANGLES, *parts])

    def _gather_boxes(self, keys: Iterable[TileKey]) -> Array:
        return np.concatenate([NO_BOXES, *map(self.read_boxes, sorted(keys))])

    def _gather_things(self, key: TileKey) -> Things:
        size = self.world.settings.tile_size
        margin = _MARGIN_METRES / self.unit
        low = np.array([key[0], -key[1] - 1]) * size - margin
        high = low + size + 2 * margin
        boxes = self._gather_boxes(filter(self.world.contains, around([key])))
        middles, reach = boxes[:, :2, 3], np.abs(boxes[:, :2, :3]).sum(axis=2)
        sides = BRIDGES, TUNNELS
        return Things(
            self._select((*FLOORS, OBJECTS), low, high),
            self._select(sides, low, high),
            self._select(sorted(self.built.keys() - {*sides, *UNWALLED}), low, high),
            boxes[((middles + reach > low) & (middles - reach < high)).all(axis=1)],
            self.ways[((self.ways[:, :2] > low) & (self.ways[:, :2] < high)).all(axis=1)],
        )

    def _make_plates(
        self, piece: TileMesh, things: Things, cells: Cells, edges: tuple[bool, ...]
    ) -> TilePlates:
        factors = np.array([self.unit, self.unit, z_scale := float(self.scale[2])])
        piece, things = _scale_piece(piece, factors), things.scale(factors)
        floors = find_floors(piece, things, cells, self.world.sea * z_scale, self.limit) / z_scale
        for rim in compress(RIMS, edges):  # a body does not fit beside the map's edge
            floors[rim] = np.nan
        tolerance = _PLANE_METRES * max(cells.side, 1) / z_scale
        return TilePlates.of(floors, tolerance, self._step)

    def _read_plates(self, key: TileKey) -> TilePlates | None:
        """Return a tile's plates. They are kept between actions, by what they are made of."""
        if key not in self._tiles:
            self._tiles[key] = None
            if piece := self.read_piece(key):
                size, things = self.world.settings.tile_size * self.unit, self._gather_things(key)
                stretch = self.scale[0] / self.unit, self.scale[1] / self.unit, 1
                cells = Cells(key[0] * size, -key[1] * size, size / self.count, self.count, stretch)
                arrays = [
                    piece.opened.vertices,
                    measure_depths(piece, self.world.sea),
                    *vars(things).values(),
                ]
                sums = (zlib.crc32(np.ascontiguousarray(each, np.float32).data) for each in arrays)
                x, y = key
                edges = x == 0, y == 0, x == self.world.columns - 1, y == self.world.rows - 1
                mark = *astuple(cells), self.limit, self.scale[2], edges, *sums
                self._tiles[key] = _PLATES.recall(
                    mark, partial(self._make_plates, piece, things, cells, edges)
                )
        return self._tiles[key]

    def read_plates(self, keys: Iterable[TileKey]) -> Plates:
        tiles = {key: own for key in sorted(keys) if (own := self._read_plates(key))}
        return Plates(tiles, self.count, self.side, self._step)

    def read_ground(self, keys: Iterable[TileKey]) -> TiledTerrain:
        rect = TileRect.enclosing(keys := list(keys), self.world.settings.resolution)
        pieces = {key: piece for key in keys if (piece := self.read_piece(key))}
        return TiledTerrain(pieces, rect, self.world, np.eye(4))

    def find_floor(self, place: complex, z: float = math.nan) -> float:
        """Return the height of the topmost ground or road at a place, or else of that near `z`."""
        ground = self.read_ground(self.find_tiles(np.array([place])))
        plan, floors = np.array([place.real, place.imag]), list[float]()
        # A point that was put on a floor may lie a little under it.
        kerb = KERB / float(self.scale[2])
        for top in (math.inf,) if math.isnan(z) else (z + 2 * kerb, z + 8 * kerb, math.inf):
            floors = [float(ground.elevation(place.real, place.imag, top))]
            if len(near := self._select(FLOORS + (OBJECTS,) * (top < math.inf), plan, plan)):
                floors += sort_corners(near).under(*np.append(plan, top)[:, None])[0].tolist()
            if np.isfinite(floors).any():
                break
        return max(filter(math.isfinite, floors), default=math.nan)

    def cast(self, start: Array, end: Array) -> float:
        """Return the share of the way at which a line first meets anything; infinity if never."""
        length = float(np.linalg.norm(end - start))
        line = np.linspace(start, end, math.ceil(16 * length / self.world.settings.tile_size) + 2)
        size = self.world.settings.tile_size
        corners = line[:, None, :2] + size / 16 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
        keys = {*map(tuple, (corners.reshape(-1, 2) // (size, -size)).astype(int).tolist())}
        if not (keys := set(filter(self.world.contains, keys))):
            return math.inf
        shares = [float(self.read_ground(keys).cast(start, end).distance) / max(length, 1e-9)]
        shares.append(find_first_box(self._gather_boxes(keys), start, end))
        near = self._select(self.built.keys() - {FIELDS}, line.min(axis=0), line.max(axis=0))
        sides = (near[..., :2] - start[:2]) @ np.array([end[1] - start[1], start[0] - end[0]])
        if len(near := near[(sides.min(axis=1) <= 0) & (sides.max(axis=1) >= 0)]):
            shares.append(float(sort_corners(near).first_hits(start[None], end[None])[0][0]))
        return float(np.fmin.reduce(shares))
