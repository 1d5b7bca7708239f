"""Rivers of regions that were carved apart, judged from the exported meshes."""

from collections import defaultdict

import numpy as np
import pytest
from exported import Glb, open_edges
from region_runs import export
from samples import write_project
from water_checks import find_faults

SIDE, RESOLUTION, STEP = 14, 24, 256 / 24


def write_lowland(folder, seed):
    """Gentle land with lakes, on which two regions seldom take a river the same way."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:SIDE, :SIDE]
    kinds = random.choice(["hills", "plains", "forest", "plains", "desert"], x.shape)
    kinds, grey = kinds[y // 3, x // 3], 90 + 3 * x + 2 * y + random.normal(0, 3, x.shape)
    for _ in range(4):
        row, column = random.integers(1, 11, 2)
        lake = np.s_[row : row + 2, column : column + 2]
        kinds[lake], grey[lake] = "water", grey[lake].min() - 5
    more = f"seed = {seed}\ndrainage.rivers = 2"
    return write_project(folder, grey, kinds, more=more, resolution=RESOLUTION)


def pair_triangles(points, triangles):
    """The quads that they were cut from, which is what the checker follows water through."""
    quads = defaultdict(set)
    for corners, middle in zip(triangles.tolist(), points[triangles].mean(axis=1), strict=True):
        quads[tuple(middle[:2] // STEP)].update(corners)
    places = points[:, 0] + 1j * points[:, 1]
    corners = [np.array([*each]) for each in quads.values()]
    return [own[np.angle(places[own] - places[own].mean()).argsort()].tolist() for own in corners]


def locate(x, y):
    return np.rint(np.array([-y, x]) / STEP).astype(int).clip(0, SIDE * RESOLUTION)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 4, 10, 12, 15, 210, 220])
def test_rivers_descend_and_end_in_water_across_regions(tmp_path, seed):
    more = "--set=export.region=4", "--set=export.scatter=none", "--jobs=1"
    assert export(write_lowland(tmp_path, seed), tmp_path / "out", *more, target="gltf") == 0
    files = [Glb(path) for path in (tmp_path / "out").glob("*region*.glb")]
    grids, sheets = {}, {}
    for name in ("ground", "Rivers", "Lakes"):
        node = name.lower()
        triangles = np.concatenate([each.triangles(node) for each in files if each.nodes(node)])
        points, same = np.unique(triangles.reshape(-1, 3).round(3), axis=0, return_inverse=True)
        grids[name] = np.full((SIDE * RESOLUTION + 1,) * 2, -np.inf)
        grids[name][*locate(*points.T[:2])] = points[:, 2]
        if name == "ground":
            assert len(open_edges(triangles)) == 4 * SIDE * RESOLUTION
        else:
            sheets[name] = points, pair_triangles(points, same.reshape(-1, 3))

    def ground(x, y):
        return grids["ground"][*locate(x, y)]

    def top_water(x, y, but):
        return max(grids[name][*locate(x, y)] for name in sheets if name != but)

    no_land = np.zeros((SIDE, SIDE), bool)
    assert len(sheets["Rivers"][0]) > 2000
    assert not find_faults(sheets, ground, top_water, no_land, 256).list_broken()
