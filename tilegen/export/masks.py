"""The pictures that go with a height field: colour, tint, normals, flow, water and roads."""

from typing import Any

import numpy as np

from ..erosion.sediment import ATTRIBUTES, WATER, WATER_SHOWS
from ..features.growing import list_grown
from ..features.planning import list_features
from ..geometry.rays import unit
from ..look.channels import DRAWN_RIVER, FLOW, LAKE_DEPTH, PAD, RIVER, RIVER_DEPTH
from ..look.ground_colors import PAD_SHOWS
from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import bilinear
from ..numerics.polylines import along, beside_grid
from ..project.colors import linear_bytes, srgb_bytes
from ..steps import Progress, Steps, as_part
from .bake import bake
from .height_field import HeightField, RasterGrid
from .layers import Layers
from .source import NORMAL

_FLOW_DECADES = 2, 7
"""The flow mask's range, as log10 of the catchment: black is 100 m² and white is 10 km²."""


def _water(field: HeightField, plate: RasterGrid) -> Array:
    """Return the water's cover from 0 to 1: sea, lakes, rivers and what erosion has left."""
    standing = (bilinear(field.heights, plate.x, plate.y) < field.sea)[..., None]
    standing |= field.layer(plate, LAKE_DEPTH) > 1e-3
    cover = field.layer(plate, RIVER)
    # On the banks the depth says where the water ends, and the cover gives it a smooth edge.
    is_river = (field.layer(plate, RIVER_DEPTH) > 0) | (cover > 0.5)
    running = smoothstep(0.42, 0.5, cover) * is_river
    left = smoothstep(*WATER_SHOWS, field.layer(plate, ATTRIBUTES[WATER]))
    if field.source.courses:
        running = np.maximum(running, smoothstep(0.42, 0.5, field.layer(plate, DRAWN_RIVER)))
        left *= smoothstep(*PAD_SHOWS[::-1], field.layer(plate, PAD))
    return np.maximum(np.maximum(running, left), standing)[..., 0]


def _road(field: HeightField, plate: RasterGrid) -> Array:
    """Return the share of each sample that a road covers, but for where it spans the ground."""
    rect, cover = field.rect, np.zeros(plate.size[::-1], np.float32)
    cell = field.source.world.settings.tile_size / rect.resolution
    x, y = (rect.x * rect.resolution + plate.x) * cell, (rect.y * rect.resolution + plate.y) * -cell
    step = x[1] - x[0]
    for road in (each for each in field.source.courses.values() if each.kind == "road"):
        near = beside_grid(x, y, road.line, road["half"] + step)
        on = np.isfinite(near.distance)
        half, span = (along(road[name], near.position[on]) for name in ("half", "span"))
        share = np.minimum(0.5 + (half - near.distance[on]) / step, 2 * half / step)
        cover[on] = np.maximum(cover[on], share.clip(0, 1) * (1 - span))
    return cover


def baked(field: HeightField, plate: RasterGrid) -> Steps[Array]:
    """Return the ground's colour on a raster grid, as sRGB bytes."""
    rect, x, y = field.part(plate)
    places = rect.x + x / rect.resolution, rect.y + y / rect.resolution
    return (yield from bake(field.source, rect, *places, (x[1] - x[0]) / rect.resolution))


def write_masks(
    field: HeightField, plate: RasterGrid, surfaces: Layers | None, green: int = 1
) -> Steps[dict[str, Any]]:
    """Write the pictures, with a tint for any `surfaces`, and return the files' names.

    A unit normal n is stored as n / 2 + 0.5. `green` is 1 if its green points north, and -1 if
    south. Flow is stored as (log10(catchment in m²) - 2) / 5, clipped to the range 0 to 1.
    """
    files: dict[str, str] = {}

    def write(name: str, pixels: Array) -> None:
        files[name] = field.job.folder.write_png(f"_{name}{plate.ending}.png", pixels)

    look = yield from as_part(baked(field, plate), 0, 0.7)
    write("color", look)
    yield Progress("Writing masks", 0.7)
    scales = (np.diag(field.matrix)[:3] * (1, green, 1)).astype(np.float32)
    write("normal", linear_bytes(unit(field.layer(plate, NORMAL) / scales) / 2 + 0.5))
    yield Progress("Writing masks", 0.8)
    decades = np.log10(np.maximum(field.layer(plate, FLOW)[..., 0], 1))
    write("flow", linear_bytes((decades - _FLOW_DECADES[0]) / np.ptp(_FLOW_DECADES)))
    yield Progress("Writing masks", 0.9)
    write("water", linear_bytes(_water(field, plate)))
    world = field.source.world
    if any(
        each.kind in ("road", "village") for each in [*list_features(world), *list_grown(world)]
    ):
        write("road", linear_bytes(_road(field, plate)))
    if surfaces:
        write("tint", srgb_bytes(surfaces.tint(look)))
    return files
