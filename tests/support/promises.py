"""Drawn features for tests, and their promises measured without tilegen's own checks."""

import json

import numpy as np
from samples import extend_project, write_project

from tilegen.features import KINDS

_LINE = [[180, -300], [330, -240]]
_OUTLINE = [[230, -290], [330, -300], [340, -220], [250, -210]]
_WITH_DEFAULTS = {
    name: {"points": _OUTLINE if kind.shape.is_closed else _LINE[-kind.shape.fewest_points :]}
    for name, kind in KINDS.items()
    if not kind.is_play
}
DRAWN = _WITH_DEFAULTS | {
    "road": {"points": [[60, -420], [250, -330], [400, -250], [580, -90]], "max_grade": 12},
    "river": {"points": [[560, -440], [400, -300], [250, -250], [30, -100]], "width": 14},
    "ridge": {"points": [[200, -330], [440, -180]], "height": 30, "width": 160},
    "cliff": {"points": [[180, -300], [330, -240], [460, -250]], "height": 22},
    "cave": {"points": [[200, -300], [270, -290, 34], [340, -270, 30]], "width": [6, 6, 9]},
    "pad": {"points": _OUTLINE, "edge": "wall"},
    "area": {"points": _OUTLINE, "type": "desert", "scatter": False},
}
"""One of each kind for `write_level`, and all across tile (2, 2)."""


def as_toml(**features):
    tables = (
        f"\n[features.{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items())
        for name, table in features.items()
    )
    return "".join(tables)


def write_level(folder, kind=None, seed=1, more=""):
    """Wooded hills of 5 x 4 tiles of 128 m that rise to the south-east, with a feature "it"."""
    folder.mkdir(exist_ok=True)
    grey = 40 + 6 * np.arange(5) + 5 * np.arange(4)[:, None]
    kinds = [["hills", "hills", "forest", "hills", "hills"]] * 4
    path = write_project(folder, grey, kinds, "8 8 8 8 8\n" * 4, f"seed = {seed}\n{more}", 32)
    return extend_project(
        path, (as_toml(it={"kind": kind} | DRAWN[kind]) if kind else ""), tile_size=128
    )


def resampled(points, step):
    far = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points[:, :2], axis=0).T))])
    even = np.arange(0, far[-1], step)
    return np.stack([np.interp(even, far, each) for each in points.T], axis=-1)


def _lefts(points):
    way = np.gradient(points[:, :2], axis=0)
    return way[:, ::-1] * (-1, 1) / np.hypot(*way.T)[:, None]


def within_outline(outline, count=400):
    """Random places in a convex outline."""
    shares = np.random.default_rng(0).dirichlet([0.5] * len(outline), count)
    return shares @ np.array(outline)[:, :2]


def assert_road(terrain, points, table):
    x, y, z = (line := resampled(points, 2.0)).T
    ground, limit = terrain.elevation(x, y, z + 3), table.get("max_grade", 12) / 100
    assert np.abs(np.diff(z)).max() / 2 <= limit + 1e-3
    assert not (terrain.water_level(x, y, z + 3) >= z).any()
    assert np.isfinite(ground).all()  # nor is it buried
    for side in (-0.95, 0, 0.95):  # no ground pokes through
        edge = line[:, :2] + side * _lefts(line) * np.min(table.get("width", 6)) / 2
        assert np.nanmax(terrain.elevation(*edge.T, z + 3) - z) < 0.05 + 3 * limit * abs(side)
    on_ground = z - ground < 0.2
    both = on_ground[1:] & on_ground[:-1]
    assert both.mean() > 0.3
    assert np.quantile(np.abs(np.diff(ground))[both], 0.99) / 2 <= limit + 0.005


def assert_river(terrain, points, table):
    x, y, _ = resampled(points, 1.5).T
    level = terrain.water_level(x, y)
    assert (level > terrain.elevation(x, y)).all()
    assert (level - np.minimum.accumulate(level)).max() < 0.05


def assert_cliff(terrain, points, table):
    line = resampled(points, 3.0)
    across = line[:, None, :2] + _lefts(line)[:, None] * np.arange(-16, 17.0)[:, None]
    heights = terrain.elevation(*np.moveaxis(across, -1, 0))
    assert np.nanmax(np.diff(heights, axis=1), axis=1).min() > 0.9  # upwards to the left, at 42°


def assert_pad(terrain, points, table):
    x, y = within_outline(table["points"]).T
    assert np.ptp(terrain.elevation(x, y)) < 0.01
    assert np.isnan(terrain.water_level(x, y)).all()


def assert_cave(terrain, points, table):
    x, y, z = points[len(points) // 2 :].T
    assert np.abs(terrain.elevation(x, y, z + 1) - z).max() < 0.3
    feet = np.column_stack([x, y, z + 0.5])
    assert (terrain.cast(feet, feet + np.array([0, 0, 50])).normal[:, 2] < 0).all()
    assert (terrain.elevation(x, y) > z + table.get("height", 4)).all()


def assert_hole(terrain, points, table):
    places = within_outline(table["points"])
    x, y = (0.97 * places + 0.03 * places.mean(axis=0)).T
    assert np.isnan(terrain.elevation(x, y)).all()


def assert_ridge(terrain, points, table, without):
    x, y, _ = resampled(points, 3.0).T
    assert (
        np.quantile(terrain.elevation(x, y) - without.elevation(x, y), 0.05)
        > 0.85 * table["height"]
    )


def assert_kept(terrain, name, table, without=None):
    """`without` is the terrain that lacks the feature, which only a ridge needs."""
    feature = terrain.features[name]
    assert feature.met, feature.report
    measures = {
        "road": assert_road,
        "river": assert_river,
        "cliff": assert_cliff,
        "pad": assert_pad,
        "cave": assert_cave,
        "hole": assert_hole,
    }
    if feature.kind == "ridge":
        assert_ridge(terrain, feature.points, table, without)
    elif feature.kind in measures:
        measures[feature.kind](terrain, feature.points, table)
