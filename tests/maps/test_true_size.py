"""Elevation data comes out at its true size, or with a note that names the cause."""

import re
import sys

import numpy as np
import pytest
from encoders import write_png, write_tiff
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tilegen import InputError, read_height_map
from tilegen.cli import main
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.project.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WAVES = 0.5 + 0.5 * np.sin(np.arange(41) / 9)[:, None] * np.cos(np.arange(65) / 7)
SHARES = (WAVES - WAVES.min()) / np.ptp(WAVES)
METRES = (400 + 600 * SHARES).astype("f4")
FEET_WKT = 'PROJCS["a",GEOGCS["b",UNIT["Degree",0.017]],UNIT["Foot",0.3048]]'


def read(path, **settings):
    """Return the heights, the cell's sides, and the notes."""
    own = Settings(height_map=str(path), direct=True, resolution=8, **settings)
    maps = read_painted(own, Readers())
    (rows, columns), east = maps.direct.shape, (maps.tile_size or 256) / 8
    cell = pytest.approx((east, east * maps.direct.aspect), rel=1e-3)
    return maps.direct.heights[:rows, :columns], cell, " ".join(maps.remarks)


def geotiff(folder, grid=METRES, cell=30.0, keys=(), y=5e6, z=(0.0, 0.0), name=""):
    tags = {33550: [cell, cell, z[0]], 33922: [0.0, 0.0, 0.0, 10.0, y, z[1]], 34737: name + "|   "}
    if keys := dict(keys):
        tags[34735] = [1, 1, 0, len(keys), *(n for k in keys for n in (k, 0, 1, keys[k]))]
    return write_tiff(folder / "dem.tif", grid, tags=tags)


def picture(folder, *channels):
    Image.fromarray(np.dstack(channels).squeeze().astype("u1")).save(folder / "map.png")
    return folder / "map.png"


def test_a_build_says_what_it_read(add_on, tmp_path, capsys):
    arguments = ["--height", str(geotiff(tmp_path)), "--set", "maps.direct=true"]
    line = "65 x 41 cells of 30 m x 30 m cover 1920 m x 1200 m in tiles of 1920 m, with heights "
    assert main([*arguments, "--out", str(tmp_path / "a.blend")]) == 0
    said = capsys.readouterr()
    assert f"dem.tif: {line}from 400.0 to 1000.0 m" in said.out
    assert "warning" not in said.err


@pytest.mark.parametrize(
    ("file", "cell", "note"),
    [
        (
            {"cell": 100.0, "keys": {1024: 1, 3072: 2232, 4096: 5703}, "name": "A (ftUS) + B"},
            (30.48, 30.48),
            "",
        ),
        ({"keys": {1024: 1, 3072: 26913}, "name": "A / UTM + B (ftUS)"}, (30, 30), ""),
        ({"keys": {1024: 1, 3072: 26741}, "name": "NAD27 / A + B"}, (30, 30), "scale to 9.144"),
        ({"cell": 60.0, "keys": {1024: 1, 3072: 3857}, "y": 8_400_968.0}, (30, 30), ""),
        ({"cell": 1 / 3600, "y": 60.0}, (15.45, 30.89), "read as degrees"),
        ({"z": (0.1, 0.0)}, (30, 30), "height scale of 0.1 is not applied"),
    ],
)
def test_cells_are_metres_on_the_ground(tmp_path, file, cell, note):
    heights, found, notes = read(geotiff(tmp_path, **file))
    assert (heights == METRES).all()
    assert found == cell
    assert note in notes if note else not notes


def test_cells_in_feet_need_a_unit_for_the_heights(tmp_path):
    header = "ncols 65\nnrows 41\nxllcorner 0\nyllcorner 0\ncellsize 100"
    np.savetxt(grid := tmp_path / "a.asc", METRES, header=header, comments="")
    (tmp_path / "a.prj").write_text(FEET_WKT)
    for path in (geotiff(tmp_path, cell=100.0, keys={3076: 9002}), grid):
        with pytest.raises(InputError, match=r'cells are in feet.*height_unit to "feet" or'):
            read(path)
        for unit, metres in (("feet", 0.3048), ("metres", 1)):
            heights, cell, _ = read(path, height_unit=unit)
            np.testing.assert_allclose(heights, METRES * metres, rtol=1e-6)
            assert cell == (30.48, 30.48)


def test_heights_take_their_scale_and_unit(tmp_path):
    counts = np.rint((METRES - 300) * 10).astype("i2")
    path = geotiff(tmp_path, counts, keys={4096: 5703}, z=(0.1, 300.0))
    np.testing.assert_allclose(read(path)[0], METRES, atol=0.06)
    feet = METRES / 0.3048
    feet[3, 3] = -9999
    for keys in ({3076: 9002}, {3076: 9002, 4099: 9002}):
        heights, _, notes = read(geotiff(tmp_path, feet, 100.0, keys), height_unit="feet")
        np.testing.assert_allclose(heights, METRES, atol=5)
        assert notes.startswith("dem.tif: no data at 1 pixel")
    greys = np.rint(255 * SHARES)
    assert (read(picture(tmp_path, greys), height_unit="metres")[0] == greys).all()


@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("i2", 32766), ("f4", 255)])
def test_a_geotiff_can_be_read_as_grey(tmp_path, dtype, white):
    path = geotiff(tmp_path, (SHARES * white).astype(dtype))
    np.testing.assert_allclose(read(path, height_unit="grey")[0], 500 * SHARES, atol=0.05)


def test_large_integers_are_not_missing(tmp_path):
    path = write_tiff(tmp_path / "a.tif", (SHARES * (2**32 - 1)).astype("u4"))
    heights, _, notes = read(path)
    np.testing.assert_allclose(heights, 500 * SHARES, atol=1e-3)
    assert "no data" not in notes
    path = geotiff(tmp_path, (METRES * 1000).astype("i4"))
    np.testing.assert_allclose(read(path, height_unit="millimetres")[0], METRES, atol=0.01)
    with pytest.raises(InputError, match="over 100 km as metres"):
        read(path, height_unit="metres")
    assert read_height_map(geotiff(tmp_path, np.array([[9, 32767, 4e4, 5e4, 6e4]], "u2")))[0, 1] > 0


@pytest.mark.parametrize(
    ("make", "note", "remedy"),
    [
        (
            lambda to: geotiff(to, (65535 * SHARES).astype("u2")),
            "65.53 km over 1920 m.*maps.height_unit",
            {"height_unit": "grey"},
        ),
        (lambda to: geotiff(to, SHARES), "1 m over 1920 m.*height_unit", {"height_unit": "grey"}),
        (
            lambda to: write_png(to / "a.png", METRES, 0),
            "4.578 m over.*height_unit",
            {"height_unit": "metres"},
        ),
        (lambda to: geotiff(to, cell=0.003), "cells are 3 mm.*maps.scale", {"scale": 30}),
        (lambda to: geotiff(to, cell=1.0), "600 m over 64 m.*maps.scale", {"scale": 30}),
        (
            lambda to: picture(to, np.rint(100 + 6 * SHARES)),
            "7 levels make terraces 1.961 m high.*maps.smooth_terraces",
            {"smooth_terraces": True},
        ),
    ],
)
def test_the_absurd_is_doubted_until_the_named_setting_mends_it(tmp_path, make, note, remedy):
    path = make(tmp_path)
    more = {"scale": 8} if path.name == "map.png" else {}
    assert re.search(note, read(path, **more)[2])
    assert not read(path, **more, **remedy)[2]


def test_smoothing_restores_the_slopes_between_greys(tmp_path):
    true = 100 + 8 * SHARES
    path = picture(tmp_path, np.rint(true))
    stepped, smooth = (read(path, height_scale=255, smooth_terraces=on)[0] for on in (False, True))
    assert np.abs(smooth - stepped).max() <= 0.5001
    errors = [np.diff(each - true).std() for each in (stepped, smooth)]
    assert errors[1] < errors[0] / 4


def test_a_world_file_is_read(tmp_path):
    path = write_tiff(tmp_path / "dem.tif", METRES.astype("u2"))
    (tmp_path / "dem.TFW").write_text("100\n0\n0\n-50\n500050\n4000025\n")
    assert read(path)[1:] == ((100, 50), "")
    assert (read(path)[0] == METRES.astype("u2")).all()
    (tmp_path / "dem.prj").write_text(FEET_WKT + ',VERTCS["c",UNIT["Foot",0.3048]]')
    heights, cell, _ = read(path)
    assert (heights.max(), cell) == (pytest.approx(304.8), (30.48, 15.24))
    (tmp_path / "dem.TFW").write_text("100 0 0")
    with pytest.raises(InputError, match=r"(?i)dem\.TFW: it should give 6 numbers"):
        read(path)


def test_gdals_notes_beside_a_png(tmp_path):
    path = write_png(tmp_path / "dem.png", np.rint(10 * (METRES - 300)), 0)
    (tmp_path / "dem.png.aux.xml").write_text(
        "<PAMDataset><GeoTransform> 5e5, 20, 0, 4e6, 0, -20</GeoTransform>"
        '<PAMRasterBand band="1"><Offset>300</Offset><Scale>0.1</Scale></PAMRasterBand>'
        "</PAMDataset>"
    )
    heights, cell, notes = read(path)
    np.testing.assert_allclose(heights, METRES, atol=0.06)
    assert (cell, notes) == ((20, 20), "")


@given(st.sets(st.integers(0, 119), max_size=20), st.randoms(), st.sampled_from(" ,;"))
def test_points_may_be_missing_and_in_any_order(tmp_path, missing, chance, separator):
    grid = METRES[:10, :12].astype(float).round(2)
    grid.flat[list(missing - {0, 119})] = grid[:, 5] = np.nan
    rows, columns = np.nonzero(~np.isnan(grid))
    points = zip(4e5 + 5 * columns, 5e6 - 2 * rows, grid[rows, columns], strict=True)
    lines = [separator.join(map(str, each)) for each in points]
    chance.shuffle(lines)
    (path := tmp_path / "dem.csv").write_text("\n".join(lines))
    np.testing.assert_array_equal(read_height_map(path), grid)
    assert read(path)[1] == (5, 2)


def test_a_heading_says_which_columns_are_x_y_and_z(tmp_path):
    lines = (f"{10 * y + x};{-5 * y};ok;{5 * x};" for y in range(4) for x in range(5))
    (path := tmp_path / "dem.csv").write_text("\n".join(["Z;Y;state;X;", *lines]))
    assert (read_height_map(path) == np.add.outer([0, 10, 20, 30], range(5))).all()


def test_scattered_points_are_refused(tmp_path):
    np.savetxt(tmp_path / "cloud.xyz", np.random.default_rng(0).uniform(0, 99, (50, 3)))
    with pytest.raises(InputError, match=r"not points on an even grid.*gdal_grid"):
        read(tmp_path / "cloud.xyz")
    (tmp_path / "cloud.xyz").write_text("1 2 3\n" * 9 + "1 n/a 3\n1 2 3")
    with pytest.raises(InputError, match='line 10: cannot read "n/a"'):
        read(tmp_path / "cloud.xyz")


@pytest.mark.parametrize(
    ("numbers", "metres"),
    [
        (np.rint(METRES) + 32768, np.rint(METRES)),
        (np.rint(65535 * (0.4 + 0.03 * SHARES)), 200 + 15 * SHARES),
        (np.rint(65535 * SHARES), 500 * SHARES),
    ],
)
def test_heights_in_red_and_green(tmp_path, numbers, metres):
    path = picture(tmp_path, numbers // 256, numbers % 256, 0 * numbers)
    np.testing.assert_allclose(read(path)[0], metres, atol=0.01)


def test_a_tinted_picture_is_named(tmp_path):
    stops = np.array([(40, 90, 200), (50, 160, 70), (220, 210, 90), (150, 100, 60), (255,) * 3])
    path = picture(tmp_path, *(np.interp(4 * SHARES, range(5), each) for each in stops.T))
    with pytest.raises(InputError, match="looks tinted by height"):
        read(path)
    assert read(path, channel="red")[0].max() == 500


@pytest.mark.parametrize(("dtype", "padding"), [("u1", 41 * 41), ("u1", 367), ("<u2", 734)])
def test_a_raw_file_padded_with_zeros(tmp_path, dtype, padding):
    white = np.iinfo(dtype).max
    grid = (white * (0.2 + 0.5 * SHARES[:, :41])).astype(dtype)
    (path := tmp_path / "land.raw").write_bytes(grid.tobytes() + bytes(padding))
    for given_size in ({}, {"maps.raw_size": [41, 41]}):
        with pytest.warns(UserWarning, match=f"padded with {padding:,} zeros"):
            assert (read_height_map(path, given_size) == grid / white).all()


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.vrt", b"<VRTDataset/>", "VRT"),
        ("a.flt", METRES.tobytes(), "ESRI float grid"),
        ("a.ter", b"TERRAGENTERRAIN SIZE\2\0", "Terragen"),
        ("a.tif", 50000, "ZSTD"),
        ("a.tif", 34887, "LERC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_without_rasterio_the_format_and_the_step_are_named(
    tmp_path, monkeypatch, name, content, what
):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    if isinstance(content, int):
        write_tiff(tmp_path / name, METRES, tags={259: [content]})
    else:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"{what}.*GeoTIFF with: gdal_translate.*tilegen\[gis\]"):
        read(tmp_path / name)


def test_a_grid_of_numbers_may_have_any_ending(tmp_path):
    (tmp_path / "a.dem").write_text("10 20\n30 40")
    assert read_height_map(tmp_path / "a.dem").tolist() == [[10, 20], [30, 40]]


def write_points(folder, heading, row, count=4):
    places = [(x, y) for y in range(count) for x in range(count)]
    rows = (row.format(n=n, x=10 * x, y=10 * y, z=100 + x - y) for n, (x, y) in enumerate(places))
    (path := folder / "points.csv").write_text("\n".join([heading, *rows]))
    return path


@pytest.mark.parametrize("count", [3, 6])
@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("x,y", "{x},{y}"),
        ('"X (m)";"Y (m)"', "{x};{y}"),
        ("# x y", "{x} {y}"),
        ("lon,lat", "{x},{y}"),
        ("id,Easting,Northing", "{n},{x},{y}"),
        (",x,y", "{n},{x},{y}"),
        ("x,y,z", "{x},{y}"),
        ("x,y,z", "{x},{y},"),
        ("x,y,slope,aspect", "{x},{y},{n},{z}"),
        ("", "{x},{y}"),
    ],
)
def test_points_without_heights_are_refused(tmp_path, heading, row, count):
    with pytest.raises(InputError, match=r"points\.csv"):
        read(write_points(tmp_path, heading, row, count))


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("id,x,y,elevation", "{n},{x},{y},{z}"),
        ("Northing (m),Easting (m),Height (m)", "{y},{x},{z}"),
        ("x,y,band_1", "{x},{y},{z}"),
        (",x,y,z", "{n},{x},{y},{z}"),
    ],
)
def test_a_heading_names_the_columns_of_points(tmp_path, heading, row):
    heights, cell, _ = read(write_points(tmp_path, heading, row))
    assert (heights == 100 + np.arange(4) - np.arange(4)[::-1, None]).all() and cell == (10, 10)
