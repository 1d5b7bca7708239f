import sys

import bpy
import numpy as np
import pytest
from encoders import write_png
from PIL import Image

import tilegen
from tilegen.blender.project.panel_settings import write_panel
from tilegen.blender.project.panel_types import panel_types
from tilegen.maps.formats import read_raster
from tilegen.maps.formats.blender_image import read_with_blender
from tilegen.maps.formats.image import read_with_pillow
from tilegen.project.settings import Settings

pytestmark = pytest.mark.bpy
both_readers = pytest.mark.parametrize("reader", [read_with_pillow, read_with_blender])
GREY = np.array([[0, 1, 128], [200, 254, 255]], np.uint8)
DEEP = np.array([[0, 1, 258], [32768, 50001, 65535]], np.uint16)


def read_image(path, reader):
    return read_raster(path, reader, Settings()).values


@both_readers
@pytest.mark.parametrize(
    "form",
    ["L.png", "P.png", "LA.png", "RGB.png", "RGBA.png", "L.bmp", "RGB.bmp", "L.tga", "RGB.tga"],
)
def test_8_bit_grey_reads_as_stored(tmp_path, reader, form):
    Image.fromarray(GREY).convert(form.split(".")[0]).save(tmp_path / form)
    pixels = read_image(tmp_path / form, reader)
    assert (pixels[..., :3] == GREY[..., None].astype(int) * 257).all()


@both_readers
@pytest.mark.parametrize(
    ("color_type", "greys", "alphas"), [(0, 1, 0), (4, 1, 1), (2, 3, 0), (6, 3, 1)]
)
def test_16_bits_keep_their_low_byte(tmp_path, reader, color_type, greys, alphas):
    samples = np.stack([DEEP] * greys + [np.full_like(DEEP, 40000)] * alphas, axis=-1)
    pixels = read_image(write_png(tmp_path / "deep.png", samples, color_type), reader)
    assert (pixels[..., :3] == DEEP[..., None]).all()


@both_readers
def test_palette_colours_are_read_not_indices(tmp_path, reader):
    image = Image.fromarray(np.array([[1, 0]], np.uint8))
    image.putpalette([32, 96, 192, 128, 192, 64])
    image.save(tmp_path / "map.png")
    colors = read_image(tmp_path / "map.png", reader)[0, :, :3] / 257
    assert colors.tolist() == [[128, 192, 64], [32, 96, 192]]


def test_both_readers_agree_on_jpeg(tmp_path):
    Image.fromarray(GREY).resize((16, 16)).save(tmp_path / "map.jpg")
    first, second = (
        read_image(tmp_path / "map.jpg", r) for r in (read_with_pillow, read_with_blender)
    )
    np.testing.assert_allclose(first, second, atol=257)


@both_readers
@pytest.mark.parametrize("content", [b"", b"not a picture", b"\x89PNG\r\n\x1a\nbroken", b"BM"])
def test_other_files_are_refused_by_name(tmp_path, reader, content):
    (tmp_path / "map.png").write_bytes(content)
    with pytest.raises(tilegen.InputError, match=r"map\.png.*Save it again"):
        read_image(tmp_path / "map.png", reader)


@pytest.mark.parametrize("side", [5000, 60000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    path = write_png(tmp_path / "huge.png", DEEP, 0, size=(side, side))
    with pytest.raises(tilegen.InputError, match="Scale it down"):
        tilegen.read_height_map(path)


def test_heights_are_shares_of_full_scale_not_of_the_maps_own_range(tmp_path):
    Image.fromarray(np.array([[51, 102]], np.uint8)).save(tmp_path / "map.png")
    assert tilegen.read_height_map(tmp_path / "map.png").tolist() == [[0.2, 0.4]]


@both_readers
def test_a_jpeg_is_turned_as_viewers_turn_it(tmp_path, reader):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.repeat([[0] * 8 + [255] * 8], 8, 0).astype(np.uint8)).save(
        tmp_path / "map.jpg", exif=exif
    )
    assert read_image(tmp_path / "map.jpg", reader)[[0, -1], 0, 0].tolist() == [0, 65535]


def test_a_coloured_height_map_is_read_with_a_warning_or_as_set(tmp_path):
    Image.fromarray(np.array([[(51, 51, 51), (0, 0, 255)]], np.uint8)).save(
        path := tmp_path / "map.png"
    )
    with pytest.warns(UserWarning, match=r"1 pixel, the first at \(1, 0\).*blue.*maps\.channel"):
        assert tilegen.read_height_map(path).tolist() == [[0.2, 0]]
    assert tilegen.read_height_map(path, {"maps.channel": "blue"}).tolist() == [[0.2, 1]]
    np.testing.assert_allclose(
        tilegen.read_height_map(path, {"maps.channel": "luminance"}), [[0.2, 0.0722]]
    )


@pytest.mark.parametrize(
    ("channel", "step", "zero"), [("terrain_rgb", 10, 10000), ("terrarium", 256, 32768)]
)
def test_packed_metres_are_recognised(tmp_path, channel, step, zero):
    metres = np.rint(np.add.outer(np.arange(40) * 13.71, np.arange(40) * 3.33) * step) / step - 20
    number = np.rint((metres + zero) * step).astype(int)
    Image.fromarray((number[..., None] >> np.array([16, 8, 0])).astype(np.uint8)).save(
        tmp_path / "map.png"
    )
    with pytest.warns(UserWarning, match=channel):
        np.testing.assert_allclose(
            tilegen.read_height_map(tmp_path / "map.png"), metres, atol=0.002
        )


def test_a_panel_gets_its_types_without_having_blender_decode(scene, tmp_path, monkeypatch):
    """Blender forbids changes to its data while a panel draws."""
    Image.fromarray(GREY).save(tmp_path / "map.png")
    values = {"maps.height": str(tmp_path / "map.png"), "maps.scale": 64.0}
    write_panel(scene, values)
    with_pillow = panel_types(scene)["hills"].dispersion
    write_panel(scene, values | {"maps.no_data": 7.0})
    monkeypatch.setitem(sys.modules, "PIL", None)
    before = bpy.data.texts.new("before").session_uid  # each new data-block takes the next number
    assert panel_types(scene)["hills"].dispersion == with_pillow
    assert bpy.data.texts.new("after").session_uid == before + 1
