"""Damaged saved land gives the land that was saved, or an error that names the file."""

import gzip
import json
import shutil
import tracemalloc
import zlib
from contextlib import suppress

import numpy as np
import pytest
from damage import add_conflict, change_bytes, change_value, fuzz
from PIL import Image
from promises import as_toml

from tilegen import InputError
from tilegen.export.play_field import make_field
from tilegen.export.stored_source import read_stored_land
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings
from tilegen.steps import finish
from tilegen.stored.course_lines import dump_json
from tilegen.stored.encoding import decode_land, encode_land
from tilegen.stored.folder import read_files, write_files
from tilegen.stored.ground import make_terrain
from tilegen.stored.projects import make_land

FILES = "land.json", "tile_x01_y01.gz", "survey.gz", "stamp_*", "feature_way*", "feature_hill*"
PROJECT = """
maps = { height = "height.png", tiles = [2, 2] }
grid = { tile_size = 64, resolution = 8, height_scale = 40 }
tiles.x01_y01.variant = 1
"""


def open_project(folder, **more):
    settings = Settings.from_keys(read_project(folder / "world.toml") | more)
    return finish(make_land(read_painted(settings, Readers()), settings, []))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    Image.fromarray(np.indices((8, 8)).prod(axis=0).astype("u1")).save(folder / "height.png")
    features = as_toml(
        way={"kind": "road", "points": [[20, -20], [100, -30]]},
        hill={"kind": "stamp", "points": [[40, -90], [60, -90]], "picture": "height.png"},
    )
    (folder / "world.toml").write_text(PROJECT + features)
    write_files(folder / "land", encode_land(open_project(folder)), {})
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "project")


def seal(name, damage):
    """Return a damage that leaves the file's gzip and checksums valid."""

    def damage_packed(data, chance):
        line, _, grids = gzip.decompress(data).partition(b"\n")
        if damage is change_bytes and chance.random() < 0.5:
            return gzip.compress(line + b"\n" + damage(grids, chance), 1)
        return gzip.compress(damage(line, chance) + b"\n" + grids, 1)

    def damage_line(data, chance):
        lines = data.splitlines()
        at = chance.choice([0, chance.randrange(len(lines))])
        text = damage(lines[at].rpartition(b" ")[0], chance)
        lines[at] = b"%s %08x" % (text, zlib.crc32(text))
        return b"\n".join(lines)

    def damage_index(data, chance):
        index = {key: value for key, value in json.loads(data).items() if key != "checksum"}
        part = chance.choice([index.keys() - {"types"}, {"types"}])
        data = damage(dump_json({key: index[key] for key in sorted(part)}), chance)
        with suppress(ValueError, TypeError, RecursionError):
            index |= json.loads(data)
            return dump_json(index | {"checksum": zlib.crc32(dump_json(index))})
        return data

    return {"gz": damage_packed, "txt": damage_line, "json": damage_index}[name.split(".")[1]]


@pytest.mark.parametrize("damage", [change_bytes, change_value, add_conflict])
@pytest.mark.parametrize("name", FILES)
def test_plain_damage_never_gives_other_land(folder, name, damage):
    path, sound = next((land := folder / "land").glob(name)), read_files(land)

    def read():
        files = read_files(land)
        assert files == sound or json.loads(files[name]) == json.loads(sound[name])

    fuzz(path, damage, read, 20, str(path))


@pytest.mark.parametrize("damage", [change_bytes, change_value])
@pytest.mark.parametrize("name", FILES)
def test_damage_under_valid_checksums_gives_land_or_our_error(folder, name, damage):
    path = next((land := folder / "land").glob(name))

    def read():
        opened = open_project(folder, saved_land=str(land))
        assert all(np.isfinite(tile.heights).all() for tile in opened.tiles.values())
        ground, _ = make_terrain(opened, lambda: make_field(read_stored_land(opened)))
        assert np.isfinite(ground.heights).any()
        assert decode_land(encode_land(opened), land).tiles.keys() == opened.tiles.keys()

    fuzz(path, seal(path.name, damage), read, 12, str(land))


@pytest.mark.parametrize("name", FILES[:5])
def test_a_conflict_is_called_one(folder, name):
    path = next((folder / "land").glob(name))
    path.write_bytes(b"<<<<<<< HEAD\n%s\n=======\n>>>>>>> theirs\n" % path.read_bytes())
    with pytest.raises(InputError, match=f"{path.name}.*conflict"):
        read_files(folder / "land")


@pytest.mark.parametrize("name", FILES[1:4])
def test_a_file_is_not_unpacked_past_the_size_that_it_states(folder, name):
    path = next((folder / "land").glob(name))
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()) + bytes(2**25), 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=path.name):
            read_files(folder / "land")
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()
