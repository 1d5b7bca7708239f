"""What rasterio reads for us, and terrain maps that come from other programs."""

import struct
import sys

import numpy as np
import pytest
import rasterio
from encoders import write_tiff
from PIL import Image
from rasterio.warp import transform as convert
from samples import COLORS

from tilegen import InputError, read_height_map
from tilegen.cli.arguments import new_settings, overrides, parser
from tilegen.maps.readers import Readers
from tilegen.maps.reading import input_files, read_painted
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings
from tilegen.project.toml_writer import project_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
METRES = np.rint(700 + 300 * np.sin(np.arange(24) / 5)[:, None] * np.cos(np.arange(32) / 7))
KINDS = ("plains", "forest", "hills", "desert")
QUARTERS = np.arange(4).reshape(2, 2).repeat(4, 0).repeat(4, 1)


def save(
    path, bands, driver="GTiff", crs="EPSG:32632", corner=(5e5, 5e6), cell=30, scale=(1, 0), **more
):
    bands = bands[None].astype("f4") if bands.ndim == 2 else bands
    count, height, width = bands.shape
    place = rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])
    with rasterio.open(
        path, "w", driver, width, height, count, crs, place, bands.dtype, **more
    ) as file:
        if scale != (1, 0):
            file.scales, file.offsets = scale[:1], scale[1:]
        file.write(bands)
    return path


def painted(height, **settings):
    return read_painted(Settings(height_map=str(height), **settings), Readers())


@pytest.mark.parametrize(
    ("name", "driver", "more"),
    [
        ("a.tif", "GTiff", {"compress": "zstd"}),
        ("a.tif", "GTiff", {"compress": "lerc"}),
        ("a.tif", "GTiff", {"tiled": True, "blockxsize": 2048, "blockysize": 16}),
        ("a.flt", "EHdr", {}),
        ("a.bil", "EHdr", {}),
        ("a.bt", "BT", {}),
        ("a.img", "HFA", {}),
    ],
)
def test_the_long_tail_of_formats(tmp_path, name, driver, more):
    maps = painted(save(tmp_path / name, METRES, driver, **more))
    assert (maps.level == METRES).all()
    assert (maps.tile_size, maps.remarks) == (30, ())


def test_terragen_starts_in_the_south_west(tmp_path):
    # By its specification, metres are (base + value * scale / 65536) * the spacing.
    head = b"TERRAGENTERRAIN " + struct.pack("<4sh2x4sh2x4sh2x", b"SIZE", 1, b"XPTS", 3, b"YPTS", 2)
    head += struct.pack("<4s3f4s2h", b"SCAL", 30, 30, 30, b"ALTW", 16384, 10)
    (path := tmp_path / "a.ter").write_bytes(head + struct.pack("<6h", *range(0, 24, 4)) + b"EOF ")
    maps = painted(path)
    assert (maps.level.tolist(), maps.tile_size) == ([[390, 420, 450], [300, 330, 360]], 30)


def test_our_reader_agrees_with_gdal_on_compound_systems(tmp_path):
    path = save(tmp_path / "a.tif", METRES, crs="EPSG:2232+6360", cell=100, scale=(0.5, 100))
    maps = painted(path)
    np.testing.assert_allclose(maps.level, (METRES / 2 + 100) * 1200 / 3937)
    assert maps.tile_size == pytest.approx(100 * 1200 / 3937)


def test_tiles_are_joined_by_a_vrt_or_by_repeating_the_flag(tmp_path):
    west = save(tmp_path / "west.tif", METRES[:, :20])
    east = save(tmp_path / "east.tif", METRES[:20, 20:], corner=(5e5 + 600, 5e6))
    wanted = METRES.copy()
    wanted[20:, 20:] = np.nan
    arguments = parser().parse_args(["--height", str(east), "--height", str(west)])
    settings = new_settings(None, overrides(arguments))
    (project := tmp_path / "world.toml").write_text(project_text(settings.to_keys(), tmp_path))
    np.testing.assert_array_equal(read_height_map(read_project(project)["maps.height"]), wanted)
    assert {west, east} <= set(input_files(settings))
    (vrt := tmp_path / "a.vrt").write_text(
        '<VRTDataset rasterXSize="20" rasterYSize="24"><VRTRasterBand dataType="Float32" band="1">'
        '<SimpleSource><SourceFilename relativeToVRT="1">west.tif</SourceFilename></SimpleSource>'
        "</VRTRasterBand></VRTDataset>"
    )
    assert (read_height_map(vrt) == METRES[:, :20]).all()
    save(east, METRES, crs="EPSG:32633")
    with pytest.raises(InputError, match="one system"):
        read_painted(settings, Readers())
    west.unlink()
    with pytest.raises(InputError, match=r"a\.vrt.*west\.tif"):
        read_height_map(vrt)


def test_a_cover_map_is_projected_or_else_refused(tmp_path, monkeypatch):
    dem = save(tmp_path / "dem.tif", METRES)
    # In degrees and far larger, with a border down the middle of the heights.
    (x,), (y,) = convert("EPSG:32632", "EPSG:4326", [5e5 + 480], [5e6])
    colors = np.array([COLORS["forest"]] * 80 + [COLORS["desert"]] * 20, "u1")
    bands = np.broadcast_to(colors.T[:, None], (3, 100, 100))
    cover = save(tmp_path / "c.tif", bands, crs="EPSG:4326", corner=(x - 0.08, y + 0.05), cell=1e-3)

    def read(**more):
        maps = painted(dem, terrain_map=str(cover), tiles=[4, 0], **more)
        return [maps.types[index].name for index in maps.type_index[1]], " ".join(maps.remarks)

    assert read() == (["forest", "forest", "desert", "desert"], "")
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "rasterio", None)
        with pytest.raises(InputError, match=r"another coordinate system.*dem\.tif"):
            read()
    save(cover, bands, corner=(1e5, 5e6))
    with pytest.raises(InputError, match="none of the ground"):
        read()


@pytest.mark.parametrize("has_rasterio", [True, False])
def test_a_cover_map_is_cut_to_the_heights_ground(tmp_path, monkeypatch, has_rasterio):
    dem, kinds = (
        save(tmp_path / "dem.tif", METRES),
        np.random.default_rng(0).integers(0, 4, (30, 40)),
    )
    bands = np.moveaxis(np.array([COLORS[name] for name in KINDS], "u1")[kinds], -1, 0)
    wider = save(tmp_path / "wider.tif", bands, corner=(5e5 - 90, 5e6 + 60))
    shifted = save(tmp_path / "shifted.tif", bands[:, :24, :32], corner=(5e5 - 30, 5e6))
    next_zone = save(tmp_path / "zone.tif", bands[:, :24, :32], crs="EPSG:32633")
    rotated = save(tmp_path / "rotated.tif", bands[:, :24, :32])
    with rasterio.open(rotated, "r+") as file:
        file.transform = rasterio.Affine(24, 18, 5e5, 18, -24, 5e6)
    if not has_rasterio:
        monkeypatch.setitem(sys.modules, "rasterio", None)

    def read(cover):
        maps = painted(dem, terrain_map=str(cover))
        return np.array([kind.name for kind in maps.types])[maps.type_index]

    assert (read(wider) == np.array(KINDS)[kinds[2:26, 3:35]]).all()
    assert (read(shifted)[:, :31] == np.array(KINDS)[kinds[:24, 1:32]]).all()
    for cover in (next_zone, rotated):
        with pytest.raises(InputError, match=r"none of the ground|another coordinate|is rotated"):
            read(cover)


def kinds_in(cover, colors):
    Image.new("L", (8, 8)).save(height := cover.with_name("height.png"))
    changes = {f"types.{name}.color": color for name, color in zip(KINDS, colors, strict=False)}
    maps = painted(height, terrain_map=str(cover), changes=changes)
    return [maps.types[index].name for index in maps.type_index[::4, ::4].ravel()]


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4"])
def test_class_codes_are_matched_exactly(tmp_path, dtype):
    cover = write_tiff(tmp_path / "cover.tif", np.array([41, 42, 312, 43], dtype)[QUARTERS])
    colors = [[41] * 3, [42] * 3, "#000138", [43] * 3]
    assert kinds_in(cover, colors) == list(KINDS)
    with pytest.raises(InputError, match=r"#2B2B2B \(16 pixels.*code 43"):
        kinds_in(cover, colors[:3])


def test_a_splat_map_gives_its_strongest_layers(tmp_path):
    Image.fromarray((15 + 195 * np.eye(4, dtype="u1"))[QUARTERS]).save(path := tmp_path / "s.png")
    assert kinds_in(path, ["#FF0000", "#00FF00", "#0000FF", "#000000"]) == list(KINDS)
    with pytest.raises(InputError, match="looks like a splat map"):
        kinds_in(path, [])
