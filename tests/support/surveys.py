"""A place with valleys at every scale, and projects that are given it at a coarser one."""

from functools import cache

import numpy as np
from encoders import write_tiff
from samples import heights_of, make_world

TILES, QUADS = 4, 32


@cache
def place(seed=1):
    """(129, 129) heights, 8 m apart."""
    level = 300 + 25 * np.add.outer(np.arange(TILES), np.arange(TILES) % 3)
    world = make_world(level, "hills", 35, 50, resolution=QUADS, seed=seed + 50, river_amount=0)
    return heights_of(world).astype(float)


def averaged(vertices, factor=4):
    quads = (vertices[1:, 1:] + vertices[:-1, :-1] + vertices[1:, :-1] + vertices[:-1, 1:]) / 4
    rows, columns = quads.shape
    return quads.reshape(rows // factor, factor, columns // factor, factor).mean(axis=(1, 3))


def write_survey(folder, cells, more="", resolution=QUADS):
    write_tiff(folder / "dem.tif", cells.astype("f4"))
    maps = f'maps = {{ height = "dem.tif", height_unit = "metres", tiles = [{TILES}, 0] }}'
    lines = f"{maps}\ngrid.resolution = {resolution}\nscatter.enabled = false\n{more}"
    (folder / "world.toml").write_text(lines)
    return folder / "world.toml"


def off_by(heights, cells):
    """The share of the cells' deviation by which the ground misses them."""
    return (
        np.sqrt(np.mean((averaged(heights, len(heights) // len(cells)) - cells) ** 2)) / cells.std()
    )
