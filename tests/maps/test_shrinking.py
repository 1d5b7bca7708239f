"""A map over the limit of pixels is averaged down. benchmarks/reading.py tries the true sizes."""

import numpy as np
import pytest
import rasterio
from encoders import write_exr, write_png, write_tiff
from libraries import LIBRARIES, start_from
from PIL import Image

from tilegen import InputError
from tilegen.maps.formats import read_raster, shrinking
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.project.settings import Settings

ROWS, COLUMNS = np.indices((119, 163))
METRES = (300 + 3 * ROWS + 2 * COLUMNS).astype("f4")
GREYS = np.rint(METRES * 65.535).astype("u2")
BYTES = np.rint(METRES * 0.255).astype("u1")


def zstd(path):
    with rasterio.open(path, "w", "GTiff", 163, 119, 1, dtype="float32", compress="zstd") as file:
        file.write(METRES, 1)


WRITERS = {
    "strips.tif": lambda path: write_tiff(path, METRES),
    "tiles.tif": lambda path: write_tiff(path, METRES, compression=8, predictor=3, tiled=True),
    "zstd.tif": zstd,
    "tiles.exr": lambda path: write_exr(path, {"Y": METRES}, 16),
    "grey.png": lambda path: write_png(path, GREYS, 0),
    "colour.png": lambda path: write_png(path, np.dstack([GREYS] * 3), 2),
    "palette.png": lambda path: Image.fromarray(BYTES).convert("P").save(path),
    "a.bmp": lambda path: Image.fromarray(BYTES).convert("RGB").save(path),
    "a.pgm": lambda path: Image.fromarray(BYTES).save(path),
    "a.r16": GREYS.tofile,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("library", LIBRARIES[:2])
def test_a_shrunk_map_gives_the_same_tiles(tmp_path, monkeypatch, name, library):
    # Blender cannot shrink a picture, and Pillow cannot read these two.
    start_from("OpenImageIO" if name in ("tiles.exr", "colour.png") else library, monkeypatch)
    WRITERS[name](tmp_path / name)
    settings = Settings(
        height_map=str(tmp_path / name),
        tiles=[4, 0],
        scale=10,
        height_scale=1000,
        raw_size=[163, 119],
    )
    whole = read_painted(settings, Readers())
    monkeypatch.setattr(shrinking, "MAX_PIXELS", 2500)
    small = read_painted(settings, Readers())
    assert "163 x 119 cells (read as 55 x 40) of 10 m" in small.summary
    assert small.tile_size == whole.tile_size == 407.5
    np.testing.assert_allclose(small.level, whole.level, atol=7.5)  # half of three pixels' climb
    np.testing.assert_allclose(small.dispersion, whole.dispersion, atol=7.5 + 3.9)  # and a grey


def read_shrunk(path, monkeypatch, **more):
    monkeypatch.setattr(shrinking, "MAX_PIXELS", 2500)
    monkeypatch.setattr(shrinking, "_BAND_PIXELS", 1100)
    return read_raster(path, Settings(raw_size=[163, 119]), **more)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_each_pixel_is_the_mean_of_its_square(tmp_path, monkeypatch, name):
    WRITERS[name](path := tmp_path / name)
    whole = read_raster(path, Settings(raw_size=[163, 119])).values
    means = whole[:117, :162].reshape(39, 3, 54, 3, -1).mean(axis=(1, 3))
    small = read_shrunk(path, monkeypatch).values
    np.testing.assert_allclose(small[:39, :54], means, atol=129 if small.max() > 2000 else 0.5)
    types = read_shrunk(path, monkeypatch, is_types=True).values
    np.testing.assert_array_equal(types, whole[::3, ::3])


@pytest.mark.parametrize("at", [30, 31, 32])
def test_a_narrow_peak_counts_wherever_it_lies(tmp_path, monkeypatch, at):
    heights = np.zeros(METRES.shape, "f4")
    heights[at, at] = 900
    write_tiff(path := tmp_path / "peak.tif", heights)
    assert read_shrunk(path, monkeypatch).values[10, 10] == 100


@pytest.mark.parametrize("mark", [-9999, 7, np.nan, -3e38])
def test_missing_data_is_not_averaged_in(tmp_path, monkeypatch, mark):
    heights = np.where((ROWS + COLUMNS) % 5, 500, mark).astype("f4")
    write_tiff(path := tmp_path / "gaps.tif", heights, tags={42113: "7"})
    np.testing.assert_array_equal(read_shrunk(path, monkeypatch).values[..., 0], heights[::3, ::3])


def test_heights_that_are_packed_into_colours_stay_whole(tmp_path, monkeypatch):
    numbers = (METRES.astype(int) + 10_000) * 10
    colors = np.dstack([numbers >> 16, numbers >> 8 & 255, numbers & 255]).astype("u1")
    Image.fromarray(colors).save(path := tmp_path / "packed.png")
    small = read_shrunk(path, monkeypatch).values // 257 @ (65536, 256, 1)
    np.testing.assert_allclose(small, numbers[::3, ::3], atol=100)


@pytest.mark.parametrize(
    ("side", "settings", "message"),
    [
        (16385, {"tiles": [8, 0]}, "over the limit of 268,435,456"),
        (16385, {}, "over the limit of 268,435,456"),
        (6000, {"direct": True}, r"over the limit of 16,785,409.*maps\.tiles"),
    ],
)
def test_too_much_is_refused_from_the_header(tmp_path, side, settings, message):
    path = write_png(tmp_path / "a.png", GREYS[:2, :2], 0, (side, side))
    with pytest.raises(InputError, match=message):
        read_painted(Settings(height_map=str(path), **settings), Readers())
