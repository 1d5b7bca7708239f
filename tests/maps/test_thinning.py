"""Of a map over the limit of pixels, some are kept. benchmarks/reading.py tries the true sizes."""

import numpy as np
import pytest
import rasterio
from encoders import write_exr, write_png, write_tiff
from libraries import LIBRARIES, start_from
from PIL import Image

from tilegen import InputError
from tilegen.maps.formats import raster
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
def test_a_thinned_map_gives_the_same_tiles(tmp_path, monkeypatch, name, library):
    # Blender cannot thin a picture, and Pillow cannot read these two.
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
    monkeypatch.setattr(raster, "MAX_PIXELS", 2500)
    thin = read_painted(settings, Readers())
    assert "163 x 119 cells (read as 55 x 40) of 10 m" in thin.summary
    assert thin.tile_size == whole.tile_size == 407.5
    np.testing.assert_allclose(thin.level, whole.level, atol=7.5)  # half of three pixels' climb
    np.testing.assert_allclose(thin.dispersion, whole.dispersion, atol=10)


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
