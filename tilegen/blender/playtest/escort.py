"""A stand-in for the scene's camera that follows the player, to keep grass and full trees near."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Scene

from ...numerics.arrays import Array
from ..data.transforms import get_unit

_LAG = 12.0
"""The metres by which it may fall behind. Each move works out every tile's items again."""


@contextmanager
def lend_camera(scene: Scene) -> Iterator[Callable[[Array], None]]:
    """Yield a function that brings the scene's camera near a point. The user's comes back after."""
    before, camera = scene.camera, bpy.data.objects.new(".walker", None)

    def follow(point: Array) -> None:
        if scene.camera != camera or math.dist(camera.location * get_unit(), point) > _LAG:
            scene.camera, camera.location = camera, point / get_unit()

    try:
        yield follow
    finally:
        scene.camera = before
        bpy.data.objects.remove(camera)
