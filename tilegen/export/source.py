"""What there is to export, read tile by tile when it is wanted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..features.common.course import Course
from ..features.meshes import build_grounded, build_meshes, select_grounded
from ..geometry.normals import mesh_normals, tile_normals
from ..geometry.strips import Strips
from ..geometry.tile_rect import TileRect, filled_out
from ..geometry.weld import same_places
from ..horizon.building import HorizonGround
from ..look.channels import CHANNELS, COLOR, ROCK, SOIL, SURFACE_PREFIX, TINT, channel_of
from ..look.daylight import Daylight
from ..look.water_surfaces import DRAWN, FLOWING, INLAND, WaterSurface, flood
from ..look.waterfalls import build_falls
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around
from ..numerics.filters import bilinear
from ..project.colors import linear
from ..project.playtest_settings import PlaytestSettings
from ..project.settings import COVER_REACH
from ..query.tile_meshes import TiledTerrain, TileMesh, lattice
from ..surfaces.catalogue import Surface
from ..surfaces.chosen import texture_set
from ..surfaces.ice import build_ice
from ..surfaces.textures import TextureSet
from ..surfaces.weights import surface_layers
from .mesh_data import ExportMaterial, ExportMesh
from .painting import painting
from .type_pictures import read_type_pictures

NORMAL, HEIGHT = "normal", "height"
SURFACED = "surfaced"
"""1 on tiles that store their surfaces, and so show them."""
PAINT = "paint"
"""Colour painted by hand, times its share, and that share."""
FbxWriter = Callable[[Path, list[ExportMesh], Mapping[ExportMaterial, Sequence[Path | None]]], None]


def _is_surfaced(piece: TileMesh) -> bool:
    return (tint := piece.layer(TINT)) is not None and bool(tint.any())  # joining fills in zeros


@dataclass
class Source:
    """The terrain as the exporters see it, whether it comes from a scene or from a batch."""

    world: World
    keys: set[TileKey]
    """The tiles to export. Each has a tile mesh."""
    piece: Callable[[TileKey], TileMesh | None]
    matrix: Array
    """The transform from the terrain's space to the scene's."""
    waters: Mapping[str, WaterSurface]
    items: Callable[[Iterable[TileKey]], list[ExportMesh]]
    """Returns the models that stand on some tiles, with their matrices in the scene."""
    pictures: Mapping[str, Array] | None = None
    """Textures as a scene has them, in place of the types' files. See `all_pictures`."""
    write_fbx: FbxWriter | None = None
    region_side: int = 0
    """The tiles along a whole region, if this is one."""
    models_stem: str = ""
    """The file stem of the export that holds the models and textures, if that is another one."""
    courses: Mapping[str, Course] = field(default_factory=dict)
    """The drawn features by name, whole and in the order in which they were laid.

    Roads, bridges and centre lines follow from them, cut to `keys`.
    """
    roads: Mapping[str, Strips] | None = None
    """Roads, bridges, walls and rows as they stand in a scene, in place of those of `courses`."""
    materials: Mapping[str, tuple[ExportMaterial, Array]] = field(default_factory=dict)
    """The user's materials on those, by name, each with the 4 x 4 matrix on its UVs."""
    water_paints: Mapping[str, tuple[ExportMaterial, float]] = field(default_factory=dict)
    """The user's materials on waters, by their meshes' names, each with its size in metres."""
    baked: Callable[[TileKey], tuple[TileRect, Array] | None] = field(default=lambda key: None)
    """Returns the colour that the user's materials give a tile, and the rectangle that it covers.

    It is linear RGBA times their share, with its outermost pixels on that rectangle's edges.
    """
    falls: Strips | None = None
    """Waterfalls as they stand in a scene, in place of those that the rivers give."""
    objects: Callable[[Iterable[TileKey]], list[ExportMesh]] = field(default=lambda keys: [])
    """Returns the user's own objects over some tiles, solid, with their matrices in the scene."""
    textures: Callable[[Surface], TextureSet] = field(default=texture_set)
    """Returns the pictures of a surface that the user has replaced."""
    painted: Mapping[TileKey, str] = field(default_factory=dict)
    """The colour attribute of each tile that was painted by hand."""
    flat: Mapping[TileKey, Array] = field(default_factory=dict)
    """A mask of the quads that are shaded flat, for each tile that has any."""
    left_out: Callable[[], list[str]] = field(default=list)
    """Returns warnings on what the scene shows and the export lacks, once all else is read."""
    horizon: HorizonGround | None = None
    """The land beyond the map, if all of the map is exported. Its water is among `waters`."""
    daylight: Daylight | None = None
    """The scene's sun and sky, if it has them."""
    cover_reach: float = COVER_REACH.default
    """The metres round the camera in which grass grows."""
    slope_limit: float = PlaytestSettings.slope
    """The steepest ground that can be walked, in degrees."""
    _normals: dict[TileKey, Array] = field(default_factory=dict)
    _surfaces: dict[TileKey, dict[str, Array]] = field(default_factory=dict)

    def read_baked(self, key: TileKey, x: Array, y: Array) -> Array | None:
        """Return `baked` on a grid of places in tiles, or None if the tile has none."""
        if not (found := self.baked(key)):
            return None
        rect, pixels = found
        across, down = (x - rect.x) / rect.columns, (y - rect.y) / rect.rows
        return bilinear(pixels, across * (pixels.shape[1] - 1), down * (len(pixels) - 1))

    @cached_property
    def all_pictures(self) -> Mapping[str, Array]:
        """Textures in linear colour: a type's under its name, and a direct map's under ""."""
        return read_type_pictures(self.world) if self.pictures is None else self.pictures

    @cached_property
    def all_roads(self) -> Mapping[str, Strips]:
        if self.roads is not None:
            return self.roads
        meshes = build_meshes(self.world, courses := self.courses.values())
        if select_grounded(courses):
            rect = self.rect.widened(1, self.world)
            ground = TiledTerrain(self.pieces(rect.keys), rect, self.world, np.eye(4))
            meshes |= build_grounded(self.world, courses, ground)
        return meshes

    @cached_property
    def ice(self) -> Array:
        """The (n, 3, 3) triangles of frozen water."""
        return build_ice(self.world, (self.waters[e] for e in (*INLAND, DRAWN) if e in self.waters))

    @cached_property
    def all_falls(self) -> Strips:
        rivers = (self.waters[name] for name in FLOWING if name in self.waters)
        return build_falls(self.world, rivers) if self.falls is None else self.falls

    @cached_property
    def flooded_ground(self) -> TiledTerrain:
        """The tiles of `rect` with their water, for queries in the terrain's space."""
        ground = TiledTerrain(self.pieces(self.rect.keys), self.rect, self.world, np.eye(4))
        flood(ground, self.world, self.waters.values(), np.eye(4))
        return ground

    @property
    def rect(self) -> TileRect:
        return TileRect.enclosing(self.keys, self.world.settings.resolution)

    def facets(self, keys: Iterable[TileKey]) -> dict[TileKey, Array]:
        """Return `flat` for these tiles."""
        return {key: self.flat[key] for key in keys if key in self.flat}

    def pieces(self, keys: Iterable[TileKey]) -> dict[TileKey, TileMesh]:
        """Return the tile meshes of those of these tiles that have one."""
        return {key: piece for key in keys if (piece := self.piece(key))}

    def normals(self, keys: Iterable[TileKey]) -> dict[TileKey, Array]:
        """Return (n, 3) vertex normals for each tile mesh, equal on both sides of a border."""
        wanted = self.pieces(keys)
        if missing := wanted.keys() - self._normals.keys():
            near, side = self.pieces(around(missing)), self.world.settings.resolution + 1
            grids = {k: filled_out(each.points, side) for k, each in near.items() if each.is_grid}
            for key, normals in (tile_normals(grids) if grids else {}).items():
                if key in missing:
                    rows, columns, _ = near[key].points.shape
                    self._normals[key] = normals[:rows, :columns].reshape(-1, 3)
            for key in missing & around(near.keys() - grids.keys()):
                self._normals[key] = self._beside_loose(key)
        return {key: self._normals[key] for key in wanted}

    def _beside_loose(self, key: TileKey) -> Array:
        """Return the normals of a tile that is remodelled, or lies beside one that is.

        Every vertex that a remodelled tile has takes its normal from the triangles around it.
        """
        near = self.pieces([key, *around([key]) - {key}])
        normals = mesh_normals([(each.vertices, each.triangles) for each in near.values()])[0]
        if not near[key].is_grid:
            return normals
        loose = [each.vertices for each in near.values() if not each.is_grid]
        places = same_places(np.concatenate([near[key].vertices, *loose]))
        shared = np.isin(places[: len(normals)], places[len(normals) :])
        return np.where(shared[:, None], normals, self._normals[key])

    def _worked_out(self, key: TileKey, piece: TileMesh) -> dict[str, Array]:
        """Return the surfaces that a tile would have in the realistic style, if it can have any."""

        def read(name: str) -> Array | None:
            values, width = piece.layer(name), CHANNELS[name].width if name in CHANNELS else 1
            if values is None or values.shape[1] < width:
                return None
            return values if width > 1 else values[:, 0].astype(np.float32)

        if self.world.direct or read(SOIL) is None or read(ROCK) is None:
            return {}
        heights, normals = piece.vertices[:, 2].astype(np.float32), self.normals([key])[key]
        found = surface_layers(self.world, read, heights, normals)
        return {name: each.reshape(len(heights), -1) for name, each in found.items()}

    def _values(self, key: TileKey, piece: TileMesh, name: str) -> Array | None:
        if name == HEIGHT:
            return piece.vertices[:, 2:]
        if name == NORMAL:
            return self._normals[key]
        if name == PAINT:
            return painting(self.world, piece, self.painted[key]) if key in self.painted else None
        if name == SURFACED:
            return np.ones((len(piece.vertices), 1)) if _is_surfaced(piece) else None
        if not name.startswith(SURFACE_PREFIX) or _is_surfaced(piece):
            return piece.layer(name)
        if key not in self._surfaces:  # half floats hold their steps exactly
            found = self._worked_out(key, piece).items()
            self._surfaces[key] = {k: v.astype(np.float16) for k, v in found if k != COLOR}
        return self._surfaces[key].get(name)

    def _on_lattice(self, key: TileKey, piece: TileMesh, values: Array) -> Array:
        """Arrange per-vertex values on the tile's grid. A remodelled tile is sampled from above."""
        if piece.is_grid:
            return values.reshape(*piece.points.shape[:2], -1)
        x, y = np.meshgrid(*lattice(self.rect.tile(key), self.world))
        triangles, places = piece.sorted_triangles, (x.ravel(), y.ravel())
        found = triangles.under(*places, np.full(x.size, np.inf))[1]
        seen = np.einsum(
            "nc,ncx->nx", triangles.weights(found, *places), values[piece.triangles[found]]
        )
        return np.where(found[:, None] >= 0, seen, values.mean(axis=0)).reshape(*x.shape, -1)

    def layer(self, name: str, rect: TileRect) -> Array:
        """Return an attribute, `NORMAL` or `HEIGHT`, as (rows, columns, components) within the map.

        A tile that lacks it gets its type's plain colour, an upward normal, or zero. The surfaces
        of one that stores none are worked out.
        """
        x, y = lattice(rect, self.world)
        width = {NORMAL: 3, HEIGHT: 1, SURFACED: 1, PAINT: 4}.get(name) or channel_of(name).width
        grid, pieces = np.zeros((len(y), len(x), width), np.float32), self.pieces(rect.keys)
        if name == NORMAL:
            self.normals(pieces)  # all at once, which is faster
        read = {key: self._values(key, piece, name) for key, piece in pieces.items()}
        found = {key: own for key, own in read.items() if own is not None and own.shape[1] == width}
        for key in [key for key in rect.keys if key not in found and width > 1 and name != PAINT]:
            kind = self.world.type_of(key)
            plain = {NORMAL: (0, 0, 1), ROCK: (*linear(kind.rock)[:3], kind.rock_slope / 90)}
            grid[rect.window(key)] = plain.get(name, linear(kind.ground) * (1, 1, 1, name == COLOR))
        for key, values in found.items():
            grid[rect.window(key)] = self._on_lattice(key, pieces[key], values)
        return grid
