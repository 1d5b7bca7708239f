import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import tilegen
from tilegen.maps.images import read_image, read_with_pillow
from tilegen.scene.images import read_with_blender

both_readers = pytest.mark.parametrize("reader", [read_with_pillow, read_with_blender])
GREY = np.array([[0, 1, 128], [200, 254, 255]], np.uint8)
DEEP = np.array([[0, 1, 258], [32768, 50001, 65535]], np.uint16)


def write_png(path, samples, color_type, size=None):
    """A 16-bit PNG from the format's specification, since Pillow cannot write most of them."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", *(size or samples.shape[1::-1]), 16, color_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return path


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
    assert (pixels[..., 3] == (40000 if alphas else 65535)).all()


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


def test_a_coloured_height_map_is_refused_with_the_pixel(tmp_path):
    Image.fromarray(np.array([[(9, 9, 9), (0, 0, 255)]], np.uint8)).save(tmp_path / "map.png")
    with pytest.raises(tilegen.InputError, match=r"pixel \(1, 0\) is coloured"):
        tilegen.read_height_map(tmp_path / "map.png")
