import atexit
import os
import sys
from collections import Counter

import bpy
import pytest
import scenes
from hypothesis import HealthCheck, settings
from scattered import TREES, write_woods

import tilegen

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # examples may share tmp_path
)
settings.load_profile("quick")


class PlainFolders:
    """The root's `__init__.py` is for Blender. pytest would import it, under the folder's name."""

    def pytest_collect_directory(self, path, parent):
        return pytest.Dir.from_parent(parent, path=path)


def pytest_configure(config):
    config.pluginmanager.register(PlainFolders())


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """Marks `bpy` the tests that use it in this process, which CI runs on a second version.

    Of a test's cases, all but every eighth are `more_cases`.
    """
    counts = Counter()
    for item in items:
        # Every old file must open in every Blender.
        if counts[item.function] % 8 and "released" not in item.path.parts:
            item.add_marker(pytest.mark.more_cases)
        counts[item.function] += 1
        outside = "blender", "install", "validator", "godot4", "cluster", "mono"
        is_outside = any(map(item.get_closest_marker, outside))
        if ("add_on" in item.fixturenames or "bpy" in vars(item.module)) and not is_outside:
            item.add_marker(pytest.mark.bpy)


def pytest_sessionfinish(session):
    """bpy hangs in Python's last clean-up if anything still holds it, as hypothesis can."""

    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(session.exitstatus)

    atexit.register(leave)


@pytest.fixture(scope="session")
def add_on():
    tilegen.register()
    yield
    tilegen.unregister()


@pytest.fixture
def scene(add_on):
    """An empty scene in the real Blender, with the add-on registered."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def woods(scene, tmp_path):
    scenes.generate(write_woods(tmp_path, TREES))
    scenes.select()
    return tmp_path
