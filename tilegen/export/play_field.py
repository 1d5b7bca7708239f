"""What there is to export, as a walker meets it."""

from functools import cache

import numpy as np

from ..features.play.places import trace_ways
from ..geometry.tile_rect import TileRect
from ..look.channels import SURFACE_PREFIX
from ..look.coverings import ROADS
from ..models.catalogue import PICTURES
from ..numerics.arrays import Array, TileKey, transformed
from ..playtest.body import measure_scale
from ..playtest.field import OBJECTS, Built, PlayField
from ..playtest.solids import NO_BOXES, make_box, select_on_tile, select_whole
from ..query.surfaces import SurfaceMap
from ..surfaces.catalogue import SURFACES
from ..surfaces.ice import ICE_MESH
from .mesh_data import ExportMesh
from .source import Source

_USUAL = list(SURFACES).index("soil")


def find_box(model: ExportMesh) -> Array | None:
    """Return a scattered model's box in its own space, or None if one walks through it."""
    kind = model.name.partition("_")[0]
    points = np.concatenate([each.points for each in model.collision or model.parts])
    return make_box(points, kind if kind in PICTURES and (points[:, 2] < 0).any() else "")


def make_field(source: Source, with_items: bool = True) -> PlayField:
    """Return it with the user's objects, which an engine collides with."""
    inverse, keys = np.linalg.pinv(source.matrix), source.rect.widened(1, source.world).keys

    @cache
    def read_all_boxes() -> Array:
        pairs = ((find_box(each), each.matrices) for each in source.items(keys) if with_items)
        boxes = (inverse @ places @ box for box, places in pairs if box is not None)
        return select_whole(np.concatenate([NO_BOXES, *boxes]))

    @cache
    def read_boxes(key: TileKey) -> Array:
        return select_on_tile(read_all_boxes(), key, source.world.settings.tile_size)

    built = {k: Built(e.points[e.triangles]) for k, e in source.all_roads.items() if len(e.faces)}
    objects = [
        transformed(inverse @ matrix, part.points)[part.triangles]
        for shape in source.objects(keys)
        for matrix in shape.matrices
        for part in shape.parts
    ]
    built |= {OBJECTS: Built(np.concatenate(objects))} if objects else {}
    built |= {ICE_MESH: Built(source.ice)} if len(source.ice) else {}
    ways = trace_ways(source.courses.values())
    scale = measure_scale(source.matrix)
    return PlayField(source.world, source.slope_limit, source.piece, read_boxes, built, ways, scale)


def number_surfaces(source: Source, rect: TileRect) -> Array:
    """Return the number of the surface that shows most at each vertex."""
    weights = np.array([source.layer(SURFACE_PREFIX + name, rect)[..., 0] for name in SURFACES])
    return np.where(weights.any(axis=0), weights.argmax(axis=0), _USUAL).astype(np.uint8)


def map_surfaces(source: Source, roads: Array | None = None) -> SurfaceMap:
    """`roads` are (n, 3, 3) triangles, in place of the source's own."""
    if roads is None:
        own = source.all_roads.get(ROADS)
        roads = own.points[own.triangles] if own else np.empty((0, 3, 3))
    settings = source.world.settings
    numbers = number_surfaces(source, TileRect.of(source.world))
    cell = settings.tile_size / settings.resolution
    covers = {"ice": source.ice, "road": roads}
    return SurfaceMap(tuple(SURFACES), numbers, cell, covers, np.linalg.pinv(source.matrix))
