"""The targets `terrain3d` and `hterrain`. Each also has the heights for a HeightMapShape3D."""

from typing import Any

import numpy as np

from ...numerics.arrays import Array
from ...project.colors import linear_bytes
from ...steps import Steps, each_part
from ..height_field import HeightField, RasterGrid
from ..job import typed
from ..layers import LINEAR, layers_of_surfaces, layers_of_types
from ..masks import baked, write_masks
from .terrain3d import terrain3d_instructions, write_terrain3d
from .unity import square_side

_HOLES = (
    "",
    "The ground has holes. They come with Terrain3D's control map and HTerrain's colour map, and",
    "are NaN in the HeightMapShape3D and the _height files. HTerrain's own collision ignores them.",
)


def _write_hterrain(field: HeightField) -> Steps[dict[str, Any]]:
    """Write the files for HTerrain: a square of 2^n + 1 heights, and up to four layers.

    Its shaders read the colour map with no conversion from sRGB.
    """
    side, folder = square_side(field, 64), field.job.folder
    plate = field.make_grid((side, side))
    heights, entry = field.sample(plate)
    types, look = layers_of_types(field, plate).fewest(4), (yield from baked(field, plate))

    def write_colors(ending: str, pixels: Array) -> str:
        if field.has_holes:  # it draws no ground where the alpha is 0
            pixels = np.dstack([pixels, ~field.find_holes(plate) * np.uint8(255)])
        return folder.write_png(f"_hterrain_{ending}.png", pixels)

    entry |= {
        "height": folder.write_exr("_hterrain_height.exr", heights),
        "splat": folder.write("_hterrain_splat.png", types.splats[0]),
        "layers": types.names,
        "color": write_colors("color", linear_bytes(LINEAR)[look]),
    }
    if every := layers_of_surfaces(field, plate):
        surfaces = every.fewest(4)
        entry["surfaces"] = {
            "splat": folder.write("_hterrain_surfaces.png", surfaces.splats[0]),
            "layers": surfaces.names,
            "color": write_colors("tint", linear_bytes(surfaces.tint(look))),
        }
    return entry


def _even_shape(field: HeightField, plate: RasterGrid) -> dict[str, Any]:
    """Write a HeightMapShape3D's heights for one scale on all axes, which Godot Physics needs."""
    spacing = float(field.spacing(plate).min())
    steps = spacing / field.cell
    counts = np.ceil(field.quads / steps - 1e-6).astype(int) + 1
    plate = RasterGrid(*((np.arange(counts[n]) * steps[n]).round(6) for n in (0, 1)))
    heights, (west, north, east, south) = field.sample(plate)[0] / spacing, field.edges(plate)
    heights = np.where(field.find_holes(plate), np.nan, heights)
    return {
        "size": plate.size,
        "height": field.job.folder.write("_shape.r32", heights.astype("<f4").tobytes()),
        "position": [(west + east) / 2, 0, -(north + south) / 2],
        "scale": [spacing] * 3,
    }


def _write_heights(field: HeightField) -> Steps[dict[str, Any]]:
    """Write the heights in metres, those for a HeightMapShape3D, and the masks."""
    plate = field.make_grid(field.wanted_quads + 1)
    heights, entry = field.sample(plate)
    heights = np.where(field.find_holes(plate), np.nan, heights)
    (west, north, east, south), (across, down) = field.edges(plate), field.spacing(plate).tolist()
    return entry | {
        "height": {
            "exr": field.job.folder.write_exr("_height.exr", heights),
            "r32": field.job.folder.write("_height.r32", heights.astype("<f4").tobytes()),
        },
        "position": [(west + east) / 2, 0, -(north + south) / 2],
        "scale": [across, 1, down],
        "shape": _even_shape(field, plate),
        "masks": (yield from write_masks(field, plate, None)),
    }


def _hterrain_maps(own: dict[str, Any]) -> list[str]:
    return [
        f"  Splatmap   {own['splat']}  (R, G, B, A: {', '.join(own['layers'])})",
        f"  Colormap   {own['color']}",
    ]


def _hterrain_instructions(field: HeightField, square: dict[str, Any]) -> list[str]:
    west, south = field.origin * (1, -1)
    others = [
        "A texture's UV scale is its metres over the Map Scale.",
        "For the terrain types as layers, or the look with no textures:",
        *_hterrain_maps(square),
    ]
    return [
        "HTerrain: Terrain > Import maps, with",
        f"  Heightmap  {square['height']}  ({square['size'][0]} a side, in metres)",
        *_hterrain_maps(square.get("surfaces", square)),
        f"  Map Scale  {typed(square['spacing'][0], 1, square['spacing'][1])}",
        f"  Position   {typed(west, 0, south)}",
        *(others if "surfaces" in square else ()),
    ]


def write_for_plugin(field: HeightField) -> Steps[None]:
    is_square = (target := field.job.settings.target) == "hterrain"
    parts = _write_heights(field), (_write_hterrain if is_square else write_terrain3d)(field)
    chunk, own = yield from each_part(parts)
    field.job.set_chunks({(0, 0): chunk | {target: own}})
    shape = chunk["shape"]
    field.job.instructions += [
        "X is east and Z is south. For no plugin and no typing, export godot instead.",
        "",
        *(_hterrain_instructions(field, own) if is_square else terrain3d_instructions(own)),
        "",
        "HeightMapShape3D, for collision alone:",
        f"  Map Width, Map Depth  {typed(shape['size'])}",
        f"  Map Data              the little-endian floats in {shape['height']}",
        f"  Position              {typed(shape['position'])}",
        f"  Scale                 {typed(shape['scale'])}",
        *(_HOLES if field.has_holes else ()),
    ]
