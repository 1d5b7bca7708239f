"""A camera, sun and sky that show the terrain, and rendering with them."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler

from ...files.atomic import replacing
from ...files.images import is_whole_png
from ...look.daylight import Daylight
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask
from ..data import journal
from ..data.marks import find_first_marked
from ..data.mesh import replace_mesh
from ..data.outcome import Outcome
from ..data.record import PROPERTY
from ..data.temporary import set_temporarily, silence_output
from ..data.tile import create_collection
from ..data.transforms import is_as_at_startup, place
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .backdrop import find_foot_height, make_backdrop
from .horizon import find_horizon
from .sky import ensure_sky, find_cloud_socket, find_haze_socket
from .sun import get_sun_angles

_CAMERA_TURN = Euler((math.radians(58), 0, math.radians(14)))
_DAY = Daylight()
_SUN_TURN = Euler((math.pi / 2 - _DAY.height, 0, _DAY.direction + math.pi / 2))
_SAMPLES = 12
_LANDMARKS_PER_SIDE, _FEWEST_DRY_LANDMARKS = 65, 20
_MARGIN_FACTOR, _ISLAND_DRY_SHARE = 1.08, 0.1
_FAR_CLIP_SIZES = 120


def find_sun(scene: Scene) -> Object | None:
    return find_first_marked(scene.objects, "Terrain Sun")


def read_daylight(scene: Scene) -> Daylight | None:
    """Return the light that Set Up Camera and Light made, as the user has left it."""
    if not (sun := find_sun(scene)) or sun.type != "LIGHT":
        return None
    sockets = find_haze_socket(scene), find_cloud_socket(scene)
    haze, clouds = (socket.default_value if socket else 0.0 for socket in sockets)
    return Daylight(*get_sun_angles(sun), sun.data.energy, tuple(sun.data.color), haze, clouds)


def ensure_object(scene: Scene, name: str, make_data: Any) -> Object:
    """Return the object of this name that an earlier set-up made, or create it."""
    if obj := find_first_marked(scene.objects, name):
        return obj
    obj = bpy.data.objects.new(name, make_data(name))
    obj[PROPERTY] = name
    collection = find_first_marked(scene.collection.children_recursive, "picture")
    (collection or create_collection(scene.collection, "Picture")).objects.link(obj)
    return obj


def _find_landmarks(terrain: SceneTerrain, heights: Array) -> Array:
    """Return the points that must be in the picture: an island's land, or else the whole map."""
    world = terrain.record.world
    rows, columns = (np.linspace(0, n - 1, _LANDMARKS_PER_SIDE).astype(int) for n in heights.shape)
    cell = world.settings.tile_size / world.settings.resolution
    x, y = np.meshgrid(columns * cell, -rows * cell)
    points = np.stack([x, y, np.maximum(heights[np.ix_(rows, columns)], world.sea)], axis=-1)
    dry = points[..., 2] > world.sea
    if find_horizon(terrain):
        is_island = dry[edge_mask(dry.shape)].mean() < _ISLAND_DRY_SHARE
        is_island &= dry.sum() > _FEWEST_DRY_LANDMARKS
        return points[dry] if is_island else points.reshape(-1, 3)
    feet = points.copy()
    feet[..., 2] = find_foot_height(world, heights)
    return np.concatenate([points, feet]).reshape(-1, 3)


def _frame_points(points: Array, half_width: float, aspect: float) -> Array:
    """Return the matrix of the nearest camera that has all the points in view and centred.

    `half_width` is the tangent of half the angle of view across the picture's longer side.
    """
    turn = np.array(_CAMERA_TURN.to_matrix())
    seen = points @ turn
    sides = [half_width, half_width / aspect] if aspect >= 1 else [half_width * aspect, half_width]
    tangents = np.array(sides) / _MARGIN_FACTOR
    # Each side of the view is a plane; push each out until it touches a point.
    high = (seen[:, :2] + seen[:, 2:] * tangents).max(axis=0)
    low = (seen[:, :2] - seen[:, 2:] * tangents).min(axis=0)
    matrix = np.eye(4)
    matrix[:3, :3] = turn
    matrix[:3, 3] = turn @ [*(high + low) / 2, ((high - low) / (2 * tangents)).max()]
    return matrix


def find_far_clip(terrain: SceneTerrain, extent: float) -> float:
    """Return how far a camera must see, on a terrain that is `extent` wide in the scene."""
    scale = float(np.linalg.norm(terrain.frame[:3, :3], axis=0).max())
    return max(_FAR_CLIP_SIZES * extent, 2 * terrain.settings.horizon * scale)


def make_sun_light(name: str) -> Any:
    light = bpy.data.lights.new(name, "SUN")
    light.energy, light.color, light.angle = _DAY.strength, _DAY.color, math.radians(1)
    return light


def turn_to_usual_sun(sun: Object, terrain: SceneTerrain) -> None:
    upright = terrain.frame / [*np.linalg.norm(terrain.frame[:3, :3], axis=0), 1]
    place(sun, upright @ np.array(_SUN_TURN.to_matrix().to_4x4()))


def set_up_picture(terrain: SceneTerrain) -> Outcome:
    """Create or update the camera, sun, sky and backdrop, and make the scene use them."""
    scene, world, frame = terrain.scene, terrain.record.world, terrain.frame
    heights = TerrainReader(terrain).read_heights()
    extent = max(world.level.shape) * world.settings.tile_size + float(np.ptp(heights))

    camera = ensure_object(scene, "Terrain Camera", bpy.data.cameras.new)
    journal.assign(scene, camera=camera)
    aspect = scene.render.resolution_x / scene.render.resolution_y
    # The camera turns with the terrain, but is not stretched with it.
    scale = np.linalg.norm(frame[:3, :3], axis=0)
    upright, landmarks = frame / [*scale, 1], _find_landmarks(terrain, heights) * scale
    place(camera, upright @ _frame_points(landmarks, math.tan(camera.data.angle / 2), aspect))
    extent *= scale.max()
    journal.assign(camera.data, clip_start=extent / 2000, clip_end=find_far_clip(terrain, extent))

    had_sun = find_sun(scene)
    sun = ensure_object(scene, "Terrain Sun", make_sun_light)
    if not had_sun:  # it is the user's to move
        turn_to_usual_sun(sun, terrain)
    sky = ensure_sky(sun, extent)
    if not find_horizon(terrain):
        backdrop = ensure_object(scene, "Backdrop", bpy.data.meshes.new)
        replace_mesh(backdrop, make_backdrop(world, heights), keep_materials=False)
        journal.assign(backdrop, hide_select=True)
        place(backdrop, frame)
    if scene.world and scene.world != sky:
        # Or Blender would drop the user's at the next save.
        journal.assign(scene.world, use_fake_user=True)
    journal.assign(scene, world=sky)
    journal.assign(scene.view_settings, view_transform="Standard")
    return Outcome("Camera, sun and sky are set up. Press F12 to render")


def complete_picture(terrain: SceneTerrain) -> None:
    """Set up whatever a picture of the terrain lacks. The user's camera and light are used.

    Those of Blender's startup file do not count, since they show a few metres at the map's corner.
    """
    scene = terrain.scene

    def is_users(obj: Object | None) -> bool:
        if obj is None or obj.name in ("Terrain Camera", "Terrain Sun"):
            return False
        return not is_as_at_startup(obj)

    camera, world, view = scene.camera, scene.world, scene.view_settings.view_transform
    has_camera = is_users(camera)
    has_light = any(is_users(obj) for obj in scene.objects if obj.type == "LIGHT")
    if has_camera and has_light:
        return
    set_up_picture(terrain)
    if has_camera:
        scene.camera = camera
    if has_camera and world and world.name != "World":
        scene.world, scene.view_settings.view_transform = world, view


def render_png(scene: Scene, path: Path, samples: int = _SAMPLES) -> None:
    """Render the scene to a PNG file, and leave its settings as they were.

    It uses Cycles on the processor, which needs no display.
    """
    import _cycles

    output = scene.render.image_settings
    still = {"media_type": "IMAGE"} if bpy.app.version >= (5, 0, 0) else {}
    with (
        replacing(path) as scratch,
        # The stamp would put the .blend's path into the metadata, or even into the pixels.
        set_temporarily(scene.render, engine="CYCLES", use_stamp_filename=False),
        set_temporarily(output, **still, file_format="PNG", color_mode="RGB"),
        set_temporarily(scene.cycles, device="CPU", samples=samples, max_bounces=3),
        set_temporarily(scene.cycles, use_denoising=_cycles.with_openimagedenoise),
    ):
        with silence_output():
            bpy.ops.render.render()
        with suppress(RuntimeError):
            bpy.data.images["Render Result"].save_render(str(scratch), scene=scene)
        if not is_whole_png(scratch):
            raise OSError("Blender did not write all of it")
