"""Tile meshes in their current state, edits included, and a `Terrain` made from them.

Tiles that are a height field are queried as a grid, and others as triangles sorted into cells. A
segment is tested against every cell that it crosses: marching in steps slips through thin ground.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry.insets import NO_INSET, Inset, mark_cut_quads
from ..geometry.rays import face_normals, unit
from ..geometry.seams import MEETING_DISTANCE
from ..geometry.tile_rect import TileRect
from ..geometry.triangles import Triangles, folds, grid_quads, halves, joined_faces
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, transformed
from .terrain import Terrain


@dataclass(frozen=True, eq=False)
class TileMesh:
    """One tile's mesh, in the terrain's space."""

    points: Array
    """(rows, columns, 3), or (n, 3) if it is no longer a grid."""
    faces: Array | None = None
    """The triangles' vertex indices if the mesh is no longer a grid; otherwise None."""
    layer: Callable[[str], Array | None] = field(default=lambda name: None)
    """Reads a point attribute as (n, components)."""
    cut: Array | None = None
    """A mask of a grid's vertices whose quads are cut out, if any are."""
    inset: Inset | None = None
    """What lies in their place, and the caves under it. Neither is part of `triangles`."""

    @property
    def is_grid(self) -> bool:
        return self.faces is None

    @property
    def vertices(self) -> Array:
        return self.points.reshape(-1, 3)

    @property
    def triangles(self) -> Array:
        if self.faces is not None:
            return self.faces
        return halves(grid_quads(self.points.shape[:2]), folds(self.points))

    @cached_property
    def opened(self) -> "TileMesh":
        """The tile as it shows: one mesh without what is cut out, and with its inset."""
        if self.cut is None and self.inset is None:
            return self
        own, inset = self.triangles, self.inset or NO_INSET
        if self.cut is not None:
            own = own[~mark_cut_quads(self.cut).repeat(2)]
        meshes = (self.vertices, own), (inset.points, inset.triangles)

        def read_layer(name: str) -> Array | None:
            values = self.layer(name)
            return None if values is None else np.pad(values, ((0, len(inset.points)), (0, 0)))

        return TileMesh(np.vstack([self.vertices, inset.points]), joined_faces(meshes), read_layer)

    @property
    def overhangs(self) -> bool:
        """Whether any triangle faces downwards."""
        return bool((unit(face_normals(self.vertices[self.triangles]))[:, 2] < -1e-3).any())

    @cached_property
    def sorted_triangles(self) -> Triangles:
        return Triangles(self.vertices, self.triangles)

    def is_on_lattice(self, key: TileKey, world: World) -> bool:
        """Return whether it is still a grid whose vertices have moved only up and down."""
        if not self.is_grid:
            return False
        x, y = lattice(TileRect(*key, 1, 1, world.settings.resolution), world)
        slack = 4e-7 * world.settings.tile_size
        return bool(
            np.abs(self.points[..., 0] - x).max() < slack
            and np.abs(self.points[..., 1] - y[:, None]).max() < slack
        )


def lattice(rect: TileRect, world: World) -> tuple[Array, Array]:
    """Return the x of a rectangle's vertex columns and the y of its rows, in metres.

    Those beyond the map's edge are left out.
    """
    grid, size = rect.grid, world.settings.tile_size
    rows, columns = np.subtract(world.shape, np.multiply((rect.y, rect.x), rect.resolution))
    return grid.x[:columns] * size, -grid.y[:rows] * size


def is_upright(matrix: Array) -> bool:
    """Return whether the matrix only translates and scales, with no rotation, shear or mirror."""
    scales = np.diag(matrix)[:3]
    return bool(scales.min() > 0 and np.abs(matrix[:3, :3] / scales - np.eye(3)).max() < 1e-7)


def mosaic(grids: Mapping[TileKey, Array], rect: TileRect, whole: Array) -> set[TileKey]:
    """Write the tiles' grids into `whole`, the rectangle's grid.

    Returns the tiles that it still matches afterwards: those whose borders no later tile has
    overwritten with other values.
    """
    for key, grid in grids.items():
        whole[rect.window(key)] = grid
    return {
        key
        for key, grid in grids.items()
        if np.abs(whole[rect.window(key)] - grid).max() < MEETING_DISTANCE / 4
    }


class TiledTerrain(Terrain):
    """A `Terrain` made of a rectangle's tile meshes, transformed by `matrix`.

    Tiles that are a height field stay in the grid, and the others are queried as triangles,
    as are insets. `heights` holds the topmost ground of both, and NaN where there is none.
    """

    def __init__(
        self, pieces: Mapping[TileKey, TileMesh], rect: TileRect, world: World, matrix: Array
    ) -> None:
        x, y = lattice(rect, world)
        cell = world.settings.tile_size / rect.resolution
        scales = np.linalg.norm(matrix[:3, :3], axis=0)
        super().__init__(np.full((len(y), len(x)), np.nan), cell * scales[0], cell * scales[1])
        corner = transformed(matrix, np.array([x[0], y[0], 0]))
        self.origin = float(corner[0]), float(corner[1])
        self._rect, self._matrix = rect, matrix
        self._folds_below = -((cell * scales[2]) ** 2)  # Blender cuts quads before it scales them
        self._holes = np.ones((len(y) - 1, len(x) - 1), bool)
        fields = {
            key: piece.points[..., 2] * scales[2] + corner[2]
            for key, piece in pieces.items()
            if is_upright(matrix) and piece.is_on_lattice(key, world)
        }
        in_grid = mosaic(fields, rect, self.heights)
        for key in in_grid:
            cut, inset = pieces[key].cut, pieces[key].inset
            self._holes[rect.quads(key)] = cut is not None and mark_cut_quads(cut)
            if cut is not None:
                self.heights[rect.window(key)][cut] = np.nan
            if inset:
                self._add_loose(key, inset.points, inset.triangles)
        for key in pieces.keys() - in_grid:
            self.put(key, pieces[key])
        if self._covered is not None:
            covered = np.pad(self._covered, (0, 1), "edge")
            rows, columns = np.nonzero(np.isnan(self.heights) & covered)
            self.heights[rows, columns] = self.elevation(
                corner[0] + columns * self.cell_size, corner[1] - rows * self.row_spacing
            )

    def put(self, key: TileKey, piece: TileMesh) -> None:
        """Replace one tile's mesh for all queries. `heights` is not updated."""
        assert self._holes is not None
        self._holes[self._rect.quads(key)] = True
        self._loose.pop(key, None)
        if len(triangles := piece.opened.triangles):
            self._add_loose(key, piece.opened.vertices, triangles)

    def _add_loose(self, key: TileKey, points: Array, triangles: Array) -> None:
        self._loose[key] = Triangles(transformed(self._matrix, points), triangles)
        if self._covered is None:
            self._covered = np.zeros_like(self._holes)
        cells = (self._loose[key].box[:, :2] - self.origin) / (self.cell_size, -self.row_spacing)
        (west, south), (east, north) = np.maximum(np.floor(cells), -1).astype(int)
        self._covered[max(north - 1, 0) : south + 2, max(west - 1, 0) : east + 2] = True
