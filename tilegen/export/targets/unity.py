"""The `unity` target: RAW heights and splat maps for a Terrain."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ...numerics.arrays import Array, TileKey
from ...steps import Steps, each_part
from ...surfaces.catalogue import SURFACES
from ..height_field import HeightField, RasterGrid
from ..job import Job, typed
from ..layers import Layers, layer_types, layers_of_surfaces, layers_of_types
from ..masks import write_masks

MAX_QUADS = 4096
_HOLES = (
    "",
    "The ground has holes, which a RAW file cannot hold. Give each terrain's _holes picture",
    "Read/Write on, no compression and its full size, and run this in an editor script:",
    "  var solid = new bool[picture.height, picture.width];",
    "  for (int y = 0; y < picture.height; y++)",
    "    for (int x = 0; x < picture.width; x++) solid[y, x] = picture.GetPixel(x, y).r < 0.5f;",
    "  terrain.terrainData.SetHoles(0, 0, solid);",
)


def square_side(field: HeightField, least: int, files: Array | int = 1) -> int:
    """Return the number of heights along a square file's side: a power of two, plus one.

    The power of two is from `least` to `MAX_QUADS`. `files` is how many share the ground each way.
    """

    def fitted(quads: Array) -> int:
        return int(np.clip(2 ** np.ceil(np.log2((quads / files).max())), least, MAX_QUADS))

    return fitted(field.enough_quads(fitted(field.wanted_quads))) + 1


def _toolbox_ending(x: int, y: int, rows: int, digits: int = 2) -> str:
    """Return a file's place for the Toolbox, which counts from the south and sorts as text."""
    return f"_{x:0{digits}d}_{rows - 1 - y:0{digits}d}"


def _write_terrain(field: HeightField, plate: RasterGrid) -> Steps[dict[str, Any]]:
    folder, (west, north, east, south) = field.job.folder, field.edges(plate)
    heights, chunk = field.sample(plate)
    # Unity's first row is at z = 0, the south edge.
    raw = folder.write(f"{plate.ending}.raw", field.steps(heights, 65536)[::-1].tobytes())
    first, last = (plate.x[0], plate.y[0]), (plate.x[-1], plate.y[-1])
    pictures = RasterGrid.between(first, last, np.subtract(plate.size, 1), plate.ending)
    surfaces = layers_of_surfaces(field, pictures)

    def splats(word: str, layers: Layers) -> list[str]:
        own = enumerate(layers.splats)
        return [folder.write(f"_{word}{n}{plate.ending}.png", data) for n, data in own]

    chunk |= {
        "height": {"raw": raw},
        "terrain_size": [east - west, field.high - field.low, north - south],
        "position": [west, field.low, south],
        "weights": splats("splat", layers_of_types(field, pictures)),
    }
    middles = ((each[1:] + each[:-1]) / 2 for each in (plate.x, plate.y))  # its holes are quads
    chunk |= field.write_holes(RasterGrid(next(middles), next(middles), plate.ending))
    if surfaces:
        chunk["surfaces"] = splats("surfaces", surfaces)
    chunk["masks"] = yield from write_masks(field, pictures, surfaces)
    return chunk


def _channels(word: str, names: Iterable[str]) -> list[str]:
    return [f"  {word}{n // 4} {'RGBA'[n % 4]}  {name}" for n, name in enumerate(names)]


def _instructions(field: HeightField, chunks: list[dict[str, Any]]) -> list[str]:
    first, side = chunks[0], chunks[0]["size"][0] - 1
    layers = _channels("splat", layer_types(field.source.world))
    if "surfaces" in first:
        layers = [
            *_channels("surfaces", SURFACES),
            "HDRP shows only the first eight layers. Or, for the terrain types as layers:",
            *layers,
        ]
    return [
        "GameObject > 3D Object > Terrain, then Terrain Settings > Import Raw:",
        "  Depth            Bit 16",
        f"  Resolution       {first['size'][0]}",
        "  Byte Order       Windows",
        "  Flip Vertically  off",
        f"  Terrain Size     {typed(first['terrain_size'])}",
        "Then set the terrain's Position" + ("; one terrain for each file:" if chunks[1:] else ":"),
        *(f"  {each['height']['raw']}  {typed(each['position'])}" for each in chunks),
        "X is east and Z is north.",
        *(_HOLES if "holes" in first else ()),
        "",
        "For the look at once: one Terrain Layer with the _color picture, whose Size is "
        f"{typed(first['terrain_size'][::2])}.",
        "For textures that hold up close:",
        "  1. Give the pictures below sRGB off, Read/Write on, no compression, and a Max Size",
        f"     of at least {side}, which becomes the Control Texture Resolution.",
        "  2. Select one terrain alone: the Toolbox cuts a picture over all that are selected.",
        "  3. In Terrain Tools' Toolbox, add Terrain Layers in this order, and import them.",
        *layers,
    ]


def write_unity(field: HeightField) -> Steps[None]:
    """Write RAW heights, splat maps and masks, for several terrains if one cannot hold them.

    The RAW file has the south row first, and value = 65536 * (metres - low) / (high - low), clipped
    to 65535.
    """
    counts = -(-field.wanted_quads // MAX_QUADS)
    side, plates = square_side(field, 32, counts), {}
    for x, y in itertools.product(*map(range, counts)):
        ending = _toolbox_ending(x, y, counts[1]) if counts.prod() > 1 else ""
        first, last = np.array([[x, y], [x + 1, y + 1]]) * field.span / counts
        plates[x, y] = RasterGrid.between(first, last, (side, side), ending)
    chunks = yield from each_part([_write_terrain(field, each) for each in plates.values()])
    field.job.set_chunks(dict(zip(plates, chunks, strict=True)))
    field.job.instructions += _instructions(field, chunks)


def list_regions(
    job: Job, regions: Mapping[TileKey, dict[str, Any]], read_file: Callable[[TileKey, str], bytes]
) -> list[str]:
    """Return where the regions' terrains go, and copy their heights for a batch import.

    The regions' own names count rows from the north, so that import would swap north and south.
    """
    chunks = [chunk for key in sorted(regions) for chunk in regions[key]["chunks"]]
    lines = [
        "",
        "Each terrain's heights and Position:",
        *(f"  {each['height']['raw']}  {typed(each['position'])}" for each in chunks),
        "",
        "Do not give those files to the Toolbox's batch import, which counts from the south.",
    ]
    if len(chunks) > len(regions) or len({typed(each["terrain_size"]) for each in chunks}) > 1:
        return [*lines, "It also needs one terrain of one size to a region, which these are not."]
    columns, rows = (end + 1 for end in max(regions))
    for (x, y), chunk in zip(sorted(regions), chunks, strict=True):
        heights = read_file((x, y), chunk["height"]["raw"])
        job.folder.write(_toolbox_ending(x, y, rows, 3) + ".raw", heights)
    size = np.multiply(chunks[0]["terrain_size"], (columns, 1, rows))
    return [
        *lines,
        f"Give it a folder with only their copies, {job.folder.stem}_X_Z.raw:",
        f"  Tiles           {columns} x {rows}, of {chunks[0]['size'][0]} heights a side",
        f"  Total size      {typed(size)}",
        f"  Start Position  {typed(regions[0, rows - 1]['chunks'][0]['position'])}",
    ]
