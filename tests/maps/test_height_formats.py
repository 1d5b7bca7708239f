"""Every format gives back what was put in, and elevation data stays in metres."""

import bpy
import numpy as np
import pytest
from encoders import write_bmp, write_exr, write_png, write_tiff
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import tilegen
from tilegen.files import openimageio
from tilegen.maps.formats.text_grid import read_text_grid
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.project.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
read = tilegen.read_height_map
SHAPES = st.tuples(st.integers(1, 20), st.integers(1, 20))
METRES = arrays(np.float32, SHAPES, elements=st.floats(-9000, 9000, width=32))
LAND = 900 + 400 * np.sin(np.arange(60) / 9)[:, None] * np.cos(np.arange(80) / 13) + np.arange(80)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("maps")


def painted(path, **settings):
    return read_painted(Settings(height_map=str(path), resolution=4, **settings), Readers())


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_a_hill_that_is_airbrushed_on_a_clear_layer_reads_as_it_shows_on_black(tmp_path, mode):
    hill = Image.fromarray(np.uint8([[0, 50, 20], [50, 250, 190], [20, 170, 50]]))
    hill.save(tmp_path / "flat.png")
    (layer := Image.new(mode, hill.size, "white")).putalpha(hill)
    layer.save(tmp_path / "layer.png")
    flat, layered = (painted(tmp_path / name).level for name in ("flat.png", "layer.png"))
    np.testing.assert_allclose(layered, flat, atol=1e-3)


@given(arrays(np.uint16, SHAPES), st.sampled_from([(0, 1), (2, 3)]))
def test_png(folder, grid, kind):
    path = write_png(folder / "map.png", np.stack([grid] * kind[1], axis=-1), kind[0])
    assert (read(path) == grid / 65535).all()


@given(
    arrays(np.uint8, SHAPES),
    st.sampled_from(["L", "P", "RGB", "RGBA"]),
    st.sampled_from(["bmp", "tga", "tif", "ppm"]),
)
def test_what_pillow_writes(folder, grid, mode, suffix):
    mode = "RGB" if suffix == "ppm" and mode != "L" else mode
    Image.fromarray(grid).convert(mode).save(path := folder / f"map.{suffix}")
    np.testing.assert_allclose(read(path), grid / 255, atol=1e-12)


@pytest.mark.parametrize(
    "compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits", "lzma", "jpeg"]
)
def test_libtiffs_compressions(folder, compression):
    grid = np.tile(LAND / 6 + np.random.default_rng(0).integers(0, 3, LAND.shape), (4, 4)).astype(
        np.uint8
    )
    grid[:100] = 7
    options = {"quality": 100} if compression == "jpeg" else {}
    Image.fromarray(grid).save(path := folder / "map.tif", compression=compression, **options)
    np.testing.assert_allclose(read(path) * 255, grid, atol=2 if compression == "jpeg" else 1e-9)


@pytest.mark.parametrize("top_down", [False, True])
def test_bmp_masks(folder, top_down):
    words = np.array([[0xFFFF, 0x1800, 0], [0x001F, 0x07E0, 0x8000]])
    path = write_bmp(folder / "map.bmp", words, 16, (0xF800, 0x7E0, 0x1F), top_down)
    assert (read(path, {"maps.channel": "red"}) * 255).tolist() == [[255, 24, 0], [0, 0, 132]]
    path = write_bmp(folder / "map.bmp", words << 16, 32, (0xFF, 0xFF000000, 0xFF0000), top_down)
    assert (read(path, {"maps.channel": "green"}) * 255).tolist() == [[255, 24, 0], [0, 7, 128]]


@given(arrays(np.uint16, SHAPES), st.sampled_from([1, 255, 1023, 65535]), st.booleans())
def test_pgm(folder, grid, white, as_text):
    grid = grid.astype(int) % (white + 1)
    head = (
        f"P{2 if as_text else 5}\n# made by hand\n{grid.shape[1]} {len(grid)}\n{white}\n".encode()
    )
    body = grid.astype("u1" if white < 256 else ">u2").tobytes()
    (path := folder / "map.pgm").write_bytes(
        head + (" ".join(map(str, grid.ravel())).encode() if as_text else body)
    )
    assert (read(path) == grid / white).all()


@given(
    METRES,
    st.sampled_from(["i2", "i4", "f4", "f8"]),
    st.fixed_dictionaries(
        {
            "order": st.sampled_from("<>"),
            "compression": st.sampled_from([1, 5, 8]),
            "predictor": st.integers(1, 3),
            "tiled": st.booleans(),
            "big": st.booleans(),
        }
    ),
)
def test_tiff(folder, grid, dtype, layout):
    grid = grid.astype(dtype)
    if dtype[0] == "i":
        layout["predictor"] = min(layout["predictor"], 2)
    assert (read(write_tiff(folder / "map.tif", grid, **layout)) == grid).all()


def test_a_geotiff_has_its_cell_size_units_and_gaps(folder):
    grid = LAND.astype(np.uint16)
    grid[5:9, 5:9] = 0
    tags = {
        33550: [100.0, 100.0, 0.0],
        34735: [1, 1, 0, 2, 3076, 0, 1, 9002, 4099, 0, 1, 9002],
        42113: "0",
    }
    path = write_tiff(folder / "feet.tif", grid, tags=tags)
    np.testing.assert_allclose(read(path), np.where(grid, grid * 0.3048, np.nan))
    result = painted(path, height_scale=1)
    assert result.tile_size == 30.48
    np.testing.assert_allclose(result.level, LAND * 0.3048, atol=8)
    assert "no data at 16 pixels, the first at (5, 5)" in result.remarks[0]
    assert read(write_tiff(folder / "plain.tif", grid))[0, 0] == 900 / 65535
    south_up = {34264: [2.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0]}
    assert (read(write_tiff(folder / "flipped.tif", grid, tags=south_up)) == grid[::-1]).all()


def test_a_sea_without_data_stays_low(folder):
    cone = 300 - 12 * np.hypot(*np.mgrid[-40:41, -40:41])
    path = write_tiff(folder / "island.tif", np.where(cone > 0, cone, -32768).astype("i2"))
    assert painted(path).level[cone <= 0].max() < 15


@given(
    METRES,
    st.sampled_from(["Y", "Z", "R", "RGB"] + ["height"] * bool(openimageio.MODULE)),
    st.sampled_from(["f2", "f4"]),
    st.sampled_from([None, 8]),
)
def test_exr(folder, grid, name, dtype, tile):
    grid = grid.astype(dtype)
    channels = dict.fromkeys(name if name == "RGB" else [name], grid) | {"A": np.ones_like(grid)}
    assert (read(write_exr(folder / "map.exr", channels, tile)) == grid).all()


@pytest.mark.parametrize("codec", ["NONE", "RLE", "ZIPS", "ZIP", "PIZ"])
def test_exr_as_blender_writes_it(scene, folder, codec):
    image = bpy.data.images.new("map", 80, 60, float_buffer=True, is_data=True)
    grid = np.round(LAND - 1000, -1).astype(np.float32)
    image.pixels.foreach_set(np.stack([grid, grid, grid, grid * 0 + 1], axis=-1)[::-1].ravel())
    output = scene.render.image_settings
    output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR", "32", codec
    image.save_render(str(folder / "map.exr"), scene=scene)
    assert (read(folder / "map.exr") == grid).all()


@pytest.mark.parametrize("shape", [(60, 60), (60, 80), (33, 64)])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [("u1", 255), ("<u2", 65535), (">u2", 65535), ("<f4", 1), (">f4", 1), ("<i2", 1)],
)
def test_a_raw_layout_is_inferred_and_reported(folder, shape, dtype, white):
    grid = {255: LAND / 6, 65535: LAND * 40, 1: LAND - 900}[white][: shape[0], : shape[1]].astype(
        dtype
    )
    (path := folder / "map.raw").write_bytes(grid.tobytes())
    with pytest.warns(UserWarning, match=f"read as {shape[1]} x {shape[0]}"):
        assert (read(path) == grid / white).all()


@given(arrays(np.uint16, SHAPES), st.sampled_from(["little", "big"]))
def test_a_raw_layout_can_be_set(folder, grid, order):
    (path := folder / "map.r16").write_bytes(
        grid.astype("<u2" if order == "little" else ">u2").tobytes()
    )
    layout = {"maps.raw_size": grid.shape[::-1], "maps.raw_depth": 16, "maps.raw_order": order}
    assert (read(path, layout) == grid / 65535).all()


@given(
    st.integers(2, 12).flatmap(lambda n: arrays(np.int16, (n, n), elements=st.integers(-500, 9000)))
)
def test_hgt(folder, grid):
    (path := folder / "s61e010.hgt").write_bytes(grid.astype(">i2").tobytes())
    assert (read(path) == grid).all()
    world = painted(path, direct=True, scale=1)
    assert world.direct.aspect == pytest.approx(1 / np.cos(np.radians(60.5)))


@given(METRES, st.sampled_from(["utf-8", "utf-16"]))
def test_esri_ascii(folder, grid, encoding):
    head = f"NCOLS {grid.shape[1]}\r\nnrows\t{len(grid)}\r\nxllcorner 5e5\r\nyllcorner 4e6\r\n"
    head += "cellsize 2.5\r\nNODATA_value 0\r\n"
    (path := folder / "map.asc").write_bytes(
        (head + "\r\n".join(map(repr, grid.ravel().tolist()))).encode(encoding)
    )
    np.testing.assert_array_equal(read(path), np.where(grid == 0, np.nan, grid))


@pytest.mark.parametrize(("word", "west", "south"), [("corner", 500, 900), ("center", 505, 905)])
def test_an_esri_grid_starts_at_its_corner_or_half_a_cell_before(folder, word, west, south):
    head = f"ncols 3\nnrows 2\nxll{word} {west}\nyll{word} {south}\ncellsize 10\n"
    (path := folder / "map.asc").write_text(head + "1 2 3\n4 5 6\n")
    assert read_text_grid(path, lambda *_: None, None).place.bounds == (500, 900, 530, 920)


@given(METRES, st.sampled_from([" ", "\t", ",", ", ", ";"]), st.booleans())
def test_a_grid_of_numbers(folder, grid, separator, decimal_commas):
    grid = np.round(np.hstack([grid, grid]).astype(float), 2)
    text = "\n".join(separator.join(f"{value:.2f}" for value in row) for row in grid)
    text = text.replace(".", ",") if decimal_commas and "," not in separator else text
    (path := folder / "map.csv").write_text(f"Heights of the island\n{text}\n\n")
    assert (read(path) == grid).all()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"1 2 3\n4 5\n7 8 9", "line 2: it has 2 numbers"),
        ("a.txt", b"1 2 3\n4 x 6\n7 8 9", 'line 2: cannot read "x"'),
        ("a.txt", b"#DIV/0! 2 3\n4 5 6", 'line 1: cannot read "#DIV/0!"'),
        ("a.txt", b"1,200;3\n4;5", "thousands or decimals"),
        ("a.asc", b"ncols 2\nnrows 2\n1 2 3", "3 numbers, but its header says 2 x 2"),
        ("a.hgt", b"123", "Unzip"),
        ("a.raw", bytes(1009), "Set maps.raw_size"),
        ("a.png", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.png", b"GIF89a", "Save it as a PNG"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(tilegen.InputError, match=rf"{name}.*{message}"):
        read(folder / name)


def test_floats_are_metres_or_greys_by_their_range_or_as_set(folder):
    path = write_tiff(folder / "map.tif", np.array([[0.25, 1]], "f4"))
    assert painted(path).level.tolist() == [[125, 500]]
    assert painted(path, height_unit="metres").level.tolist() == [[0.25, 1]]
    path = write_tiff(folder / "map.tif", np.array([[25, 100]], "f4"))
    assert painted(path, height_offset=5).level.tolist() == [[30, 105]]


def test_points_and_numbered_frames_are_grids_too(folder):
    points = (f"{500 + 30 * x} {900 - 30 * y} {10 * y + x}" for x in range(4) for y in range(3))
    (path := folder / "map.xyz").write_text("\n".join(points))
    assert (read(path) == np.add.outer([0, 10, 20], range(4))).all()
    assert painted(path).tile_size == 30
    (path := folder / "map.txt").write_text("  0 1\n0 7 8\n1 9 5")
    assert read(path).tolist() == [[7, 8], [9, 5]]


def test_32_bit_counts_and_a_vertical_system_in_feet(folder):
    grid = np.array([[800, 1000]], "u4")
    assert (read(write_tiff(folder / "map.tif", grid)) == grid).all()
    path = write_tiff(folder / "map.tif", grid, tags={34735: [1, 1, 0, 1, 4096, 0, 1, 8228]})
    np.testing.assert_allclose(read(path), [[243.84, 304.8]])


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("12,5;20;1.400\n5;66,5;7\n", 'point in "1.400"'),
        (
            "x;y;z\n" + "".join(f"1.0{n % 3}0;2.0{n // 3}0;1,5\n" for n in range(9)),
            'point in "1.000"',
        ),
        (
            "x,y,z\n" + "".join(f'"1,0{n % 3}0",{n // 3},1.5\n' for n in range(9)),
            'comma in "1,000"',
        ),
    ],
)
def test_what_may_be_thousands_is_not_read_as_decimals(tmp_path, text, doubted):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(tilegen.InputError, match=f"{doubted} could mark thousands"):
        tilegen.read_height_map(path)
