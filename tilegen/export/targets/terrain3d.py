"""The files for the Terrain3D plugin. Its limits are those of version 1.0.2."""

import math
from typing import Any

import numpy as np

from ...numerics.arrays import Array
from ...project.colors import srgb_bytes
from ...steps import Steps
from ..height_field import HeightField, RasterGrid
from ..job import bounds, typed
from ..layers import layers_of_surfaces, layers_of_types
from ..masks import baked

_REGION_SIZES = 256, 512, 1024, 2048
_REACH = 16
"""Regions from the origin, each way."""
_CLOSEST, _WIDEST, _STEP = 0.25, 100.0, 0.05
"""What its Vertex Spacing takes."""
_FARTHEST = 8192
"""What its importer's Import Position takes."""
_MOST_ADDED = 4096
"""The most quads along a side to which a coarse ground is resampled."""
_HOLE = 1 << 2


def _control(shares: Array, holes: Array) -> Array:
    """Encode Terrain3D's control map: 32-bit fields, reinterpreted as floats.

    As in its control map format, bits = base << 27 | overlay << 22 | blend << 14 | hole << 2. The
    base and overlay are the two strongest layers, and the blend is the overlay's share of the two,
    from 0 to 255.
    """
    base = shares.argmax(axis=0)
    most, rest = shares.max(axis=0), shares.copy()
    np.put_along_axis(rest, base[None], 0, axis=0)
    blend = np.round(255 * rest.max(axis=0) / (most + rest.max(axis=0))).astype(int)
    overlay = np.where(blend > 0, rest.argmax(axis=0), base)
    return (base << 27 | overlay << 22 | blend << 14 | holes * _HOLE).astype("<u4")


def _spacing(field: HeightField) -> float:
    """Return a spacing that can be typed in, and that meets our vertices if any does."""
    extent = field.cell * field.quads
    wanted = float((extent / field.wanted_quads).min())
    if wanted > _WIDEST and extent.max() / _WIDEST > _MOST_ADDED:
        field.job.warnings.append(
            f"Terrain3D's vertices are at most {typed(_WIDEST)} m apart, and these are "
            f"{typed(wanted)} m. For that plugin, scale the terrain down"
        )
        return wanted
    parts = math.ceil(wanted / _WIDEST - 1e-6)
    for steps in (wanted / each / _STEP for each in range(parts, parts + 1 + 2 * (parts > 1))):
        if abs(steps - round(steps)) < 1e-4:
            return max(round(round(steps) * _STEP, 2), _CLOSEST)
    return max(round(math.floor(min(wanted, _WIDEST) / _STEP) * _STEP, 2), _CLOSEST)


def _region_size(field: HeightField, spacing: float) -> int:
    """Return the least that lets the whole map fit, so that all its exports share one."""
    world = field.source.world
    start = field.matrix[:2, 3] * (1, -1)
    ends = np.array([start, start + field.cell * np.subtract(world.shape[::-1], 1)])
    reach = np.abs(ends).max() / spacing - 1e-3
    for size in _REGION_SIZES:
        if reach + 1 <= _REACH * size:
            return size
    field.job.warnings.append(
        f"Terrain3D ends {typed(_REACH * _REGION_SIZES[-1] * spacing)} m from the origin, and "
        "refuses ground beyond. Move the terrain nearer, or lower export.size"
    )
    return _REGION_SIZES[-1]


def write_terrain3d(field: HeightField) -> Steps[dict[str, Any]]:
    """Write its pictures, filled out with holes on all sides to whole regions.

    It lays a picture at a region's corner. Its vertices are equally far apart both ways, on a grid
    through the origin, and its regions share no edge.
    """
    folder, spacing = field.job.folder, _spacing(field)
    region, start = _region_size(field, spacing), field.origin * (1, -1) / spacing
    # In its vertices from the origin, east and south.
    first = np.ceil(start - 1e-3).astype(int)
    last = np.floor(start + field.cell * field.quads / spacing + 1e-3).astype(int)
    corner, end = first // region * region, -(-np.maximum(last + 1, first + 2) // region) * region
    counts = np.clip(last + 1, first + 2, end) - first
    x, y = (
        np.maximum((first[n] + np.arange(counts[n]) - start[n]) * spacing / field.cell[n], 0)
        for n in (0, 1)
    )
    plate = RasterGrid(x.round(6), y.round(6))
    around = np.column_stack([first - corner, end - first - counts])[::-1].tolist()

    def control(ending: str, shares: Array) -> str:
        bits = np.pad(_control(shares, holes), around, constant_values=_HOLE)
        return folder.write_exr(f"_terrain3d_{ending}.exr", bits.view("<f4"))

    def color(ending: str, pixels: Array) -> str:
        # Alpha shifts the roughness, and one half leaves it alone.
        whole = np.pad(np.insert(pixels, 3, 128, axis=-1), [*around, (0, 0)], "edge")
        return folder.write_png(f"_terrain3d_{ending}.png", whole)

    holes = field.find_holes(plate)
    heights, entry = field.sample(plate)
    look = yield from baked(field, plate)
    # With 30 layers at most, the bits never spell a NaN, which a reader might not keep.
    types, surfaces = layers_of_types(field, plate).fewest(30), layers_of_surfaces(field, plate)
    (west, north), (east, south) = np.array([corner, end - 1]) * (spacing, -spacing) + 0.0
    entry |= {
        "size": (end - corner).tolist(),
        "spacing": [spacing, spacing],
        "bounds": bounds(np.array([[west, south, heights.min()], [east, north, heights.max()]])),
        "region_size": region,
        "position": (corner * spacing).round(6).tolist(),
        "height": folder.write_exr("_terrain3d_height.exr", np.pad(heights, around, "edge")),
        "control": control("control", types.shares),
        "layers": types.names,
        "color": color("color", look),
    }
    if surfaces:
        entry["surfaces"] = {
            "control": control("surfaces", surfaces.shares),
            "layers": surfaces.names,
            "color": color("tint", srgb_bytes(surfaces.tint(look))),
        }
    return entry


def _maps(own: dict[str, Any]) -> list[str]:
    return [
        f"  Control File Name  {own['control']}",
        f"  Color File Name    {own['color']}",
        "  Textures           " + ", ".join(f"{n} {name}" for n, name in enumerate(own["layers"])),
    ]


def terrain3d_instructions(entry: dict[str, Any]) -> list[str]:
    (x, z), spacing = entry["position"], entry["spacing"][0]
    lines = [
        "Terrain3D: open addons/terrain_3d/tools/importer.tscn, and set",
        f"  Region Size        {entry['region_size']}",
        f"  Vertex Spacing     {typed(spacing)}",
        f"  Height File Name   {entry['height']}",
        *_maps(entry.get("surfaces", entry)),
        f"  Import Position    {typed(x, z)}",
        "  Import Scale 1, Height Offset 0",
    ]
    if x or z:
        lines += [f"Versions after 1.0.2 take the position as {typed(x / spacing, z / spacing)}."]
    if max(abs(x), abs(z)) > _FARTHEST:
        lines += [
            f"That field stops at {_FARTHEST}. In the start_import of importer.gd, set",
            f"  pos = Vector3({typed(x, 0, z)})",
        ]
    lines += [
        "Click Run Import, choose a Destination Directory, and click Save to Disk. Then give that",
        "folder to your own Terrain3D as its Data Directory, with the same size and spacing.",
    ]
    if "surfaces" in entry:
        lines += ["For the terrain types as layers, or the look with no textures:", *_maps(entry)]
    return lines
