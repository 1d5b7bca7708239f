"""Lakes' outlines and rivers' lines, against known shapes and the water that Blender shows."""

import numpy as np
import pytest
import scenes
from exported import export
from hypothesis import given
from hypothesis import strategies as st
from promises import as_toml
from samples import extend_project, write_project

import tilegen
from tilegen.numerics.contours import outlines
from tilegen.numerics.polylines import encloses


def test_a_ring_has_an_outline_and_a_hole():
    y, x = np.indices((41, 45))
    outer, hole = outlines(5 - np.abs(np.hypot(x - 22.3, y - 20) - 11))
    for found, radius in ((outer, 16), (hole, -6)):
        np.testing.assert_allclose(np.abs(found.points - (22.3 + 20j)), abs(radius), atol=0.03)
        assert found.area == pytest.approx(np.pi * radius * abs(radius), rel=0.01)


@given(st.integers(0, 999))
def test_outlines_enclose_just_what_is_above_zero(seed):
    values = np.pad(np.random.default_rng(seed).normal(size=(7, 9)), 1, constant_values=-1)
    y, x = np.indices(values.shape)
    inside = sum(
        encloses(each.points, x + 1j * y) * np.sign(each.area) for each in outlines(values)
    )
    assert (inside == (values > 0)).all()


@pytest.fixture
def basin(scene, tmp_path):
    """A slope to the west, with a painted lake on it."""
    grey, kinds = 40 + 12 * np.arange(5) + np.zeros((4, 1), int), np.full((4, 5), "hills", object)
    grey[1, 2], kinds[1, 2] = 35, "water"
    path = write_project(
        tmp_path, grey, kinds.tolist(), "6 6 6 6 6\n" * 4, "scatter.enabled = false"
    )
    drawn = {"kind": "river", "points": [[900, -900], [100, -950]], "width": 20}
    extend_project(path, as_toml(brook=drawn), sea_level=0)
    scenes.generate(path)
    return tilegen.from_scene()


def test_the_manifest_has_the_water_that_the_scene_has(basin, tmp_path):
    water = export(tmp_path, "gltf")["water"]
    lake, depth = water["lakes"][0], scenes.layer("lake_depth")
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    assert lake["level"] == pytest.approx(basin.water_level(16 * column, -16 * row), abs=2e-3)
    assert sum(e["area"] for e in water["lakes"]) == pytest.approx(256 * (depth > 0).sum(), rel=0.1)
    x, _, z = np.transpose(lake["outline"])
    assert encloses(x + 1j * z, np.array([16 * column + 16j * row]))
    above = basin.elevation(x, -z) - lake["level"]  # but under it where a river adjoins
    assert -0.01 < np.median(above) <= above.max() < 0.01

    drawn, *natural = water["rivers"]
    assert (drawn["name"], {each["name"] for each in natural}) == ("brook", {None})
    x, level, z = np.concatenate([each["points"] for each in natural]).T
    assert np.quantile(np.abs(np.nan_to_num(basin.water_level(x, -z)) - level), 0.9) < 0.5
    assert all(np.diff(each["points"], axis=0)[:, 1].max() < 0.3 for each in natural)
    # West of the painted water.
    rows, columns = np.nonzero(scenes.layer("river")[:, :30] > 0.5)
    apart = np.abs((16 * columns + 16j * rows)[:, None] - (x + 1j * z)[west := x < 472])
    assert np.quantile(apart.min(axis=1), 0.9) < 32
    assert np.quantile(apart.min(axis=0), 0.9) < 16
    lengths = [np.linalg.norm(np.gradient(e["points"], axis=0)[:, ::2], axis=1) for e in natural]
    covered = np.concatenate(lengths) * np.concatenate([each["widths"] for each in natural])
    assert covered[west].sum() == pytest.approx(256 * len(rows), rel=0.25)
    text = (tmp_path / "terrain_gltf.txt").read_text()
    assert f"Lake 1: level {lake['level']:g}" in text and 'River 1 "brook"' in text


def test_a_selection_for_unreal_has_its_part_in_centimetres(basin, tmp_path):
    whole = export(tmp_path, "gltf")["water"]["lakes"][0]
    scenes.select((2, 1))
    (lake,) = export(tmp_path, "unreal", size=17)["water"]["lakes"]
    assert lake["level"] == pytest.approx(100 * whole["level"], abs=0.1)
    x, y, _ = np.transpose(lake["outline"])
    assert 51200 <= x.min() < x.max() <= 76800 and 25600 <= y.min() < y.max() <= 51200


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_no_line_climbs_where_a_steep_stream_joins_a_painted_river(scene, tmp_path, seed):
    grey = [
        [73, 57, 58, 72, 84],
        [81, 74, 66, 83, 101],
        [90, 94, 111, 86, 121],
        [69, 96, 91, 96, 121],
        [88, 105, 100, 103, 133],
    ]
    names = {"w": "water", "p": "plains", "f": "forest", "h": "hills", "m": "mountains"}
    kinds = [[names[each] for each in row] for row in ("pffwp", "hfwww", "fpphh", "ppfpf", "wwmwp")]
    more = f"seed = {seed}\nscatter.enabled = false"
    scenes.generate(write_project(tmp_path, grey, kinds, more=more, resolution=32))
    for river in export(tmp_path, "gltf")["water"]["rivers"]:
        x, _, south = np.transpose(river["points"])
        level = tilegen.from_scene().water_level(x, -south)
        assert np.nanmax(level - np.fmin.accumulate(level)) < 0.5
