"""A sun and a sky for as long as a walk lasts, in a scene that has none of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Object, Scene, World

from ..data.temporary import set_temporarily
from ..look.render import find_sun, make_sun_light, turn_to_usual_sun
from ..look.sky import ensure_haze_group, ensure_sky, find_sky
from ..terrain.terrain import SceneTerrain


def _find_any_sun(scene: Scene) -> Object | None:
    lights = (obj for obj in scene.objects if obj.type == "LIGHT" and obj.visible_get())
    return find_sun(scene) or next((obj for obj in lights if obj.data.type == "SUN"), None)


def _is_one_color(world: World | None) -> bool:
    nodes = world.node_tree.nodes if world and world.node_tree else ()
    return all(node.type in ("BACKGROUND", "OUTPUT_WORLD") for node in nodes)


def _lend_sun(terrain: SceneTerrain, stack: ExitStack) -> Object:
    sun = bpy.data.objects.new(".sun", make_sun_light(".sun"))
    stack.callback(bpy.data.batch_remove, [sun, sun.data])
    turn_to_usual_sun(sun, terrain)
    terrain.scene.collection.objects.link(sun)
    return sun


def _lend_sky(terrain: SceneTerrain, sun: Object, stack: ExitStack) -> World:
    """Make a sky. It also sets the haze that all materials share, which is put back after."""
    haze, world = ensure_haze_group(), terrain.record.world
    for socket in (node.outputs[0] for node in haze.nodes if node.type == "VALUE"):
        stack.callback(setattr, socket, "default_value", socket.default_value)
    if not haze.animation_data:
        stack.callback(haze.animation_data_clear)
    sky = ensure_sky(sun, max(world.extent) * world.settings.tile_size)
    stack.callback(bpy.data.worlds.remove, sky)
    return sky


@contextmanager
def lend_daylight(terrain: SceneTerrain) -> Iterator[None]:
    scene = terrain.scene
    with ExitStack() as stack:
        sun = _find_any_sun(scene) or _lend_sun(terrain, stack)
        if _is_one_color(scene.world):
            sky = find_sky() or _lend_sky(terrain, sun, stack)
            stack.enter_context(set_temporarily(scene, world=sky))
            stack.enter_context(set_temporarily(scene.view_settings, view_transform="Standard"))
        yield
