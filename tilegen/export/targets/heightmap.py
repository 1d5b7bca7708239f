"""The `heightmap` target: plain height fields for any program."""

from typing import Any

import numpy as np

from ...steps import Steps, each_part
from ..height_field import HeightField, RasterGrid
from ..job import typed
from ..layers import layers_of_surfaces, write_grey_weights
from ..masks import write_masks


def _plates(field: HeightField) -> dict[tuple[int, int], RasterGrid]:
    """Return a raster grid for each chunk, by column and row. Neighbours share their edge."""
    chunk, rect = field.job.settings.chunk, field.rect
    if not chunk:
        return {(0, 0): field.make_grid(field.wanted_quads + 1)}
    plates, density = {}, field.wanted_quads / field.quads
    for x, y in sorted({(x // chunk, y // chunk) for x, y in field.source.keys}):
        tiles = np.array([[x, y], [x + 1, y + 1]]) * chunk - (rect.x, rect.y)
        first, last = np.clip(tiles * rect.resolution, 0, field.quads)
        counts = np.maximum(np.round((last - first) * density), 1).astype(int) + 1
        plates[x, y] = RasterGrid.between(first, last, counts, f"_c{x:02d}_r{y:02d}")
    return plates


def _write_chunk(field: HeightField, plate: RasterGrid) -> Steps[dict[str, Any]]:
    folder, (heights, chunk) = field.job.folder, field.sample(plate)
    steps, name = field.steps(heights, 65535), f"_height{plate.ending}"
    if field.holes.any():  # 0 is set aside for them
        holes = field.find_holes(plate)
        steps, heights = np.maximum(steps, 1) * ~holes, np.where(holes, np.nan, heights)
    chunk |= field.write_holes(plate)
    chunk["height"] = {
        "png": folder.write_png(f"{name}.png", steps),
        "raw": folder.write(f"{name}.raw", steps.tobytes()),
        "exr": folder.write_exr(f"{name}.exr", heights),
    }
    surfaces = layers_of_surfaces(field, plate)
    chunk |= write_grey_weights(field, plate, surfaces)
    chunk["masks"] = yield from write_masks(field, plate, surfaces)
    return chunk


def write_heightmap(field: HeightField) -> Steps[None]:
    """Write each chunk's heights as PNG, RAW and EXR, with its layer weights and masks.

    In PNG and RAW, metres = low + value / 65535 * (high - low). EXR holds metres.
    """
    job, plates = field.job, _plates(field)
    chunks = yield from each_part([_write_chunk(field, each) for each in plates.values()])
    job.set_chunks(dict(zip(plates, chunks, strict=True)))
    job.instructions += [
        "The _height files hold the same heights, north row first and west to east.",
        f"PNG and RAW: metres = {typed(field.low)} + value / 65535 x "
        f"{typed(field.high - field.low)}",
        "RAW is unsigned 16-bit little-endian, with no header. EXR is in metres.",
        "The _layer files are the terrain types' weights, and sum to 255.",
    ]
    if not field.source.world.direct:
        job.instructions.append("So do the _surface files, which go with the textures.")
    if field.holes.any():
        job.instructions.append("A hole is 0 in PNG and RAW, NaN in EXR, and white in _holes.")
    job.instructions.append("")
    job.instructions += [
        f"{each['name']}: {each['size'][0]} x {each['size'][1]} heights, "
        f"{typed(each['spacing'][0])} x {typed(each['spacing'][1])} m apart; the first is at "
        f"{typed(each['bounds']['min'][0])} m east, {typed(each['bounds']['max'][1])} m north"
        for each in chunks
    ]
