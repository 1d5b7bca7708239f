"""A level that was worked on and saved, for the tests of saved land."""

import shutil

import pytest
import scenes
from levels import (
    save,
    start_anew,
    water,
    work_on,
    write_level,
)

import tilegen


@pytest.fixture(scope="module")
def worked(add_on, tmp_path_factory):
    """A saved project's folder, and what its scene held."""
    start_anew()
    scenes.generate(path := write_level(tmp_path_factory.mktemp("worked")))
    work_on()
    save(path)
    terrain = tilegen.from_scene()
    return path.parent, terrain.heights, terrain.features["way"].points, water(terrain)


@pytest.fixture
def project(scene, worked, tmp_path):
    start_anew()
    return shutil.copytree(worked[0], tmp_path / "copy") / "world.toml"
