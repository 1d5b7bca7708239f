"""The Look panel, and `scene.tilegen.sky`, whose values are kept by the sun and the sky's nodes."""

import math
from collections.abc import Callable
from typing import Any

from bpy.props import FloatProperty
from bpy.types import Context, NodeSocket, PropertyGroup, Scene

from ..blender.look.render import find_sun
from ..blender.look.sky import find_cloud_socket, find_haze_socket
from ..blender.look.sun import get_sun_angles, turn_sun
from .layout import TerrainSidebar, draw_fields


def _angle(which: int, name: str, description: str, low: float, high: float) -> Any:
    def read(group: PropertyGroup) -> float:
        return get_sun_angles(sun)[which] if (sun := find_sun(group.id_data)) else 0

    def write(group: PropertyGroup, value: float) -> None:
        if sun := find_sun(group.id_data):
            height, direction = get_sun_angles(sun)
            turn_sun(sun, *((height, value) if which else (value, direction)))

    limits = {"min": math.radians(low), "max": math.radians(high), "step": 100, "options": set()}
    return FloatProperty(
        name=name, description=description, subtype="ANGLE", get=read, set=write, **limits
    )


def _node_value(find: Callable[[Scene], NodeSocket | None], **more: Any) -> Any:
    def read(group: PropertyGroup) -> float:
        return socket.default_value if (socket := find(group.id_data)) else 0

    def write(group: PropertyGroup, value: float) -> None:
        if socket := find(group.id_data):
            socket.default_value = value

    return FloatProperty(get=read, set=write, min=0, options=set(), **more)


class TILEGEN_PG_sky(PropertyGroup):
    sun_height: _angle(0, "Sun Height", "Its angle over the horizon", -10, 90)
    sun_direction: _angle(1, "Direction", "Where the sun stands, from east towards north", 0, 359.9)
    haze: _node_value(
        find_haze_socket,
        name="Haze",
        description="Its density for each kilometre",
        soft_max=3,
        step=1,
    )
    clouds: _node_value(
        find_cloud_socket, name="Clouds", description="How much they cover", max=1, subtype="FACTOR"
    )


class TILEGEN_PT_look(TerrainSidebar):
    bl_label = "Look"
    bl_parent_id = "TILEGEN_PT_generate"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        scene = context.scene
        if not scene.tilegen.direct:
            draw_fields(self.form(), scene.tilegen, "climate", "season", "look", "textures")
        column = self.layout.column(align=True)
        column.operator("tilegen.set_up_render", icon="OUTLINER_OB_CAMERA")
        column.operator("tilegen.eye_level", icon="HIDE_OFF")
        column.operator("tilegen.save_shaded_map", icon="IMAGE_DATA")
        form, sky = self.form(), scene.tilegen.sky
        if find_sun(scene):
            draw_fields(form, sky, "sun_height", "sun_direction")
        if find_haze_socket(scene):
            form.prop(sky, "haze")
        if find_cloud_socket(scene):
            form.prop(sky, "clouds")
