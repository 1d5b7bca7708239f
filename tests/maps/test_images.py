import io
import re

import bpy
import numpy as np
import pytest
from encoders import write_bmp, write_exr, write_png
from exported import exr
from libraries import LIBRARIES, skip_if_damage_crashes, start_from
from PIL import Image

import tilegen
from tilegen.blender.project.panel_settings import write_panel
from tilegen.blender.project.panel_types import read_panel_types
from tilegen.files import openimageio
from tilegen.files.images import exr_bytes
from tilegen.files.png import png_bytes
from tilegen.maps.formats import read_raster
from tilegen.project.settings import Settings

pytestmark = pytest.mark.bpy
GREY = np.array([[0, 1, 128], [200, 254, 255]], np.uint8)
DEEP = np.array([[0, 1, 258], [32768, 50001, 65535]], np.uint16)


@pytest.fixture(params=LIBRARIES)
def library(request, monkeypatch):
    start_from(request.param, monkeypatch)
    return request.param


def read_image(path):
    return read_raster(path, Settings()).values


@pytest.mark.parametrize(
    "form",
    ["L.png", "P.png", "LA.png", "RGB.png", "RGBA.png", "L.bmp", "RGB.bmp", "L.tga", "RGB.tga"],
)
def test_8_bit_grey_reads_as_stored(tmp_path, library, form):
    Image.fromarray(GREY).convert(form.split(".")[0]).save(tmp_path / form)
    pixels = read_image(tmp_path / form)
    assert (pixels[..., :3] == GREY[..., None].astype(int) * 257).all()


@pytest.mark.parametrize(
    ("color_type", "greys", "alphas"), [(0, 1, 0), (4, 1, 1), (2, 3, 0), (6, 3, 1)]
)
def test_16_bits_keep_their_low_byte(tmp_path, library, color_type, greys, alphas):
    samples = np.stack([DEEP] * greys + [np.full_like(DEEP, 40000)] * alphas, axis=-1)
    pixels = read_image(write_png(tmp_path / "deep.png", samples, color_type))
    assert (pixels[..., :3] == DEEP[..., None]).all()


def test_palette_colours_are_read_not_indices(tmp_path, library):
    image = Image.fromarray(np.array([[1, 0]], np.uint8))
    image.putpalette([32, 96, 192, 128, 192, 64])
    image.save(tmp_path / "map.png")
    colors = read_image(tmp_path / "map.png")[0, :, :3] / 257
    assert colors.tolist() == [[128, 192, 64], [32, 96, 192]]


def test_a_jpeg_reads_as_pillow_shows_it(tmp_path, library):
    Image.fromarray(GREY).resize((16, 16)).save(path := tmp_path / "map.jpg")
    with Image.open(path) as shown:
        np.testing.assert_allclose(read_image(path)[..., 0] / 257, shown, atol=1)


@pytest.mark.parametrize("channels", ["Y", "Z", "RGB"])
def test_an_exr_gives_its_floats_under_any_file_name(tmp_path, library, channels):
    metres = DEEP.astype("f4") / 7 - 300
    path = write_exr(tmp_path / "Höhe 地図.exr", dict.fromkeys(channels, metres))
    assert (read_image(path) == metres[..., None]).all()


def test_an_exrs_rarer_channels_are_read_or_refused_with_the_remedy(tmp_path, library):
    path = write_exr(tmp_path / "map.exr", {"height": (metres := DEEP.astype("f4"))})
    if openimageio.MODULE:
        assert (read_image(path)[..., 0] == metres).all()
    else:
        with pytest.raises(tilegen.InputError, match="Save it with plain RGB or grey"):
            read_image(path)


def test_a_bmps_masks_count_and_its_padding_does_not(tmp_path, library):
    masks = 0xFF000000, 0xFF0000, 0xFF00
    path = write_bmp(tmp_path / "map.bmp", np.array([[0x01020304]]), 32, masks)
    assert (read_image(path) / 257).tolist() == [[[1, 2, 3]]]
    Image.fromarray(GREY).convert("RGB").convert("RGBA").save(path)
    path.write_bytes(path.read_bytes()[:-1] + b"\0")
    assert read_raster(path, Settings()).alpha is None


@pytest.mark.parametrize("name", ["a.png", "deep.png", "a.jpg", "a.bmp", "a.tga", "a.exr"])
def test_a_picture_that_is_cut_short_is_refused(tmp_path, library, name):
    skip_if_damage_crashes(library, name)
    noise, path = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), tmp_path / name
    if name == "a.exr":
        write_exr(path, {"Y": noise[..., 0].astype("f4")})
    elif name == "deep.png":
        write_png(path, noise, 2)
    else:
        Image.fromarray(noise).save(path)
    assert read_image(path).shape[:2] == (64, 64)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(tilegen.InputError, match="cut short"):
        read_image(path)


@pytest.mark.parametrize("shape", [(256, 256), (64, 64, 3), (64, 64, 4)])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_written_png_holds_its_pixels_and_nothing_else(tmp_path, library, shape, dtype):
    pixels = np.random.default_rng(0).permutation(65536)[: np.prod(shape)].astype(dtype)
    pixels = pixels.reshape(shape)
    pixels[0, ..., -1] = 0  # the colour under it must stay
    (path := tmp_path / "map.png").write_bytes(file := png_bytes(pixels))
    assert file[37:41] == b"IDAT"
    with Image.open(io.BytesIO(file)) as image:
        is_cut = dtype == "u2" and pixels.ndim == 3  # Pillow shows only the high bytes of these
        assert (np.asarray(image) == (pixels >> 8 if is_cut else pixels)).all()
    wide = np.atleast_3d(pixels)[..., :3] * np.uint16(257 if dtype == "u1" else 1)
    assert (read_image(path) == wide).all()


def test_a_written_exr_keeps_denormals_and_has_no_date(tmp_path, library):
    bits = np.random.default_rng(0).integers(0, 30 << 27, (20, 9), np.uint32)
    bits[0] = np.arange(9)
    bits[~np.isfinite(bits.view("f4"))] = 0
    (path := tmp_path / "map.exr").write_bytes(file := exr_bytes(bits.view("f4")))
    assert (exr(path).view("u4") == bits).all()
    assert not re.search(rb"\d{4}:\d\d:\d\d", file)


def test_pictures_leave_the_open_file_alone(scene, tmp_path, library):
    """Blender works out every tile's scatter again when any data-block is removed."""
    cube = bpy.data.objects.new("cube", bpy.data.meshes.new("cube"))
    scene.collection.objects.link(cube)
    bpy.context.view_layer.update()
    updated = []

    def note(scene, graph):
        updated.extend(each.id.name for each in graph.updates)

    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        (tmp_path / "map.png").write_bytes(png_bytes(DEEP))
        assert (read_image(tmp_path / "map.png")[..., 0] == DEEP).all()
        bpy.context.view_layer.update()
        assert (updated, len(bpy.data.images), len(bpy.data.scenes)) == ([], 0, 1)
        bpy.data.images.remove(bpy.data.images.new("other", 1, 1))
        bpy.context.view_layer.update()
        assert updated
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)


@pytest.mark.parametrize("content", [b"", b"not a picture", b"\x89PNG\r\n\x1a\nbroken", b"BM"])
def test_other_files_are_refused_by_name(tmp_path, library, content):
    (tmp_path / "map.png").write_bytes(content)
    with pytest.raises(tilegen.InputError, match=r"map\.png.*Save it again"):
        read_image(tmp_path / "map.png")


@pytest.mark.parametrize("side", [5000, 60000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, library, side):
    path = write_png(tmp_path / "huge.png", DEEP, 0, size=(side, side))
    with pytest.raises(tilegen.InputError, match="Scale it down"):
        tilegen.read_height_map(path)


def test_heights_are_shares_of_full_scale_not_of_the_maps_own_range(tmp_path):
    Image.fromarray(np.array([[51, 102]], np.uint8)).save(tmp_path / "map.png")
    assert tilegen.read_height_map(tmp_path / "map.png").tolist() == [[0.2, 0.4]]


def test_a_jpeg_is_turned_as_viewers_turn_it(tmp_path, library):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.repeat([[0] * 8 + [255] * 8], 8, 0).astype(np.uint8)).save(
        tmp_path / "map.jpg", exif=exif
    )
    assert read_image(tmp_path / "map.jpg")[[0, -1], 0, 0].tolist() == [0, 65535]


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
    with_pillow = read_panel_types(scene)["hills"].dispersion
    write_panel(scene, values | {"maps.no_data": 7.0})
    start_from("Blender", monkeypatch)
    before = bpy.data.texts.new("before").session_uid  # each new data-block takes the next number
    assert read_panel_types(scene)["hills"].dispersion == with_pillow
    assert bpy.data.texts.new("after").session_uid == before + 1
