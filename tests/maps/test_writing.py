"""Overrides that are written into the maps, and read again."""

import numpy as np
import pytest
from PIL import Image
from samples import COLORS, write_project

from tilegen.errors import InputError
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.maps.writing import paintable_maps, with_overrides_written
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings


def written(folder, overrides):
    """The world of a mirrored row of four tiles, and the overrides that are left."""
    kinds, more = [["plains", "hills", "forest", "desert"]], {"grid.symmetry": "east_west"}
    path = write_project(folder, [[10, 20, 30, 40]], kinds)
    settings = Settings.from_keys(read_project(path) | more | overrides)
    files, values = with_overrides_written(read_painted(settings, Readers()), settings, {})
    for each, data in files.items():
        each.write_bytes(data)
    settings = Settings.from_keys(values)
    return read_painted(settings, Readers()).world(settings), settings.changes


@pytest.mark.parametrize("x", [0, 3])
@pytest.mark.parametrize(("level", "left"), [(200, 0), (900, 1), (-5, 1)])
def test_a_level_holds_on_either_side_of_a_mirror(tmp_path, x, level, left):
    world, changes = written(tmp_path, {f"tiles.x0{x}_y00.level": level})
    assert world.level[0] == pytest.approx([level, 20, 20, level])
    assert len(changes) == left


def test_what_is_painted_behind_a_mirror_is_kept(tmp_path):
    written(tmp_path, {"tiles.x03_y00.type": "town"})
    wanted = [COLORS[name] for name in ("town", "hills", "forest", "desert")]
    assert np.array_equal(Image.open(tmp_path / "terrain.png"), [wanted])


def test_a_float_map_that_goes_beyond_white_is_not_clipped(tmp_path):
    Image.fromarray(np.array([[0.2, 1.5]], np.float32)).save(path := tmp_path / "height.tif")
    keys = {"maps.height": str(path), "grid.height_scale": 100, "tiles.x00_y00.level": 30}
    painted = read_painted(settings := Settings.from_keys(keys), Readers())
    with pytest.raises(InputError, match=r"height\.tif: it goes beyond.*Save as Paintable Maps"):
        with_overrides_written(painted, settings, {})


def test_paintable_maps_keep_the_variants_that_a_project_asks_for(tmp_path):
    more = {"tiles.x01_y00.variant": 3, "tiles.x01_y00.level": 90}
    settings = Settings.from_keys(read_project(write_project(tmp_path, [[10, 20]])) | more)
    painted, project = read_painted(settings, Readers()), tmp_path / "other.toml"
    for path, data in paintable_maps(project, painted, settings).items():
        path.write_bytes(data)
    settings = Settings.from_keys(read_project(project))
    assert {k: v for k, v in settings.changes.items() if k.startswith("tiles.")} == {
        "tiles.x01_y00.variant": 3
    }
    assert read_painted(settings, Readers()).level[0] == pytest.approx([10, 90])
