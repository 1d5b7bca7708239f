import bpy
import pytest
from hypothesis import settings

import tilegen

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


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
