"""The built-in models as objects, which are in no scene."""

import re
from functools import cache

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ...maps.world import World
from ...models.catalogue import BUILT, COVER, Picture
from ...models.dressing import StandIn
from ...models.ground_cover import patches
from ...models.shape import Shape, merge_corners, merged
from ...models.solids import Solid
from ...numerics.arrays import Array, in_steps
from ...project.colors import to_linear
from ...project.settings import REALISTIC
from ...surfaces.chosen import surfaces_of
from ..data import attributes
from ..data.mesh import UV, create_mesh, write_normals, write_points
from ..data.models import STAND_IN
from ..look.material import set_material
from .materials import MODEL_COLOR, ensure_model_material

PATCH = "patch"

_STEPS = 2048
"""To a metre. Rounded values take far less room in a file."""
_BLOCK_PIXELS = 64


def _make_faceted_mesh(name: str, solid: Solid) -> Mesh:
    points, faces = merge_corners(solid.triangles)
    mesh = create_mesh(name, len(points), faces)
    write_points(mesh, points)
    mesh.shade_flat()
    colors = np.insert(solid.colors.reshape(-1, 3), 3, 1, axis=1)
    attributes.write(mesh, MODEL_COLOR, colors, "FLOAT_COLOR", "CORNER")
    return mesh


@cache
def _average_leaves(picture: Picture) -> Array:
    """Return the mean colours of blocks of it. The one pixel in a card's middle is its twig's."""
    pixels = picture.pixels()
    blocks = pixels.reshape(len(pixels) // _BLOCK_PIXELS, _BLOCK_PIXELS, -1, _BLOCK_PIXELS, 4)
    weights = blocks[..., 3:] + np.float32(0.01)
    return (blocks[..., :3] * weights).sum(axis=(1, 3)) / weights.sum(axis=(1, 3))


def _make_textured_mesh(name: str, shape: Shape, picture: Picture) -> Mesh:
    mesh = create_mesh(name, len(shape.points), shape.faces)
    write_points(mesh, in_steps(shape.points, _STEPS))
    if shape.normals is None:
        mesh.shade_flat()
    else:
        write_normals(mesh, in_steps(shape.normals, _STEPS))
    mesh.uv_layers.new(name=UV, do_init=False)
    uvs = in_steps(shape.uvs * (1, -1) + (0, 1), 4 * _STEPS)
    attributes.write(mesh, UV, uvs, "FLOAT2", "CORNER")
    pixels = _average_leaves(picture) if picture.is_foliage else picture.pixels()
    colors = np.zeros((len(shape.points), 4))
    x, y = (shape.uvs.mean(axis=1) % 1 * np.subtract(pixels.shape[1::-1], 1e-3)).astype(int).T
    colors[shape.faces, :3], colors[:, 3] = to_linear(pixels[y, x, None, :3] / 255), shape.shade
    attributes.write(mesh, MODEL_COLOR, colors, "BYTE_COLOR")
    return mesh


def _make_object(mesh: Mesh, name: str, material: Material) -> Object:
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = MODEL_COLOR
    mesh.materials.append(material)
    return bpy.data.objects.new(name, mesh)


class StandIns:
    """Finds the objects of one style's models among those `known`, and makes the rest."""

    def __init__(self, world: World, known: list[Object | None]) -> None:
        self._is_realistic = world.settings.look == REALISTIC
        self._rock, self._ensured = surfaces_of(world)["rock"], dict[StandIn, Object]()
        self._made = {obj[STAND_IN]: obj for obj in known if obj and STAND_IN in obj}
        self.lighter: dict[Object, Object] = {}
        """The light version of each object that was asked for and has one."""

    def _ensure_object(self, stand_in: StandIn, is_light: bool = False) -> Object:
        picture, ending = stand_in.picture if self._is_realistic else None, "_light" * is_light
        mark = f"{stand_in.mark}{ending} {REALISTIC}" if picture else stand_in.mark
        if stand_in.picture is BUILT:  # 0.2 had other houses of the same names
            mark += f" {BUILT.name}"
        material, name = ensure_model_material(picture, self._rock), stand_in.name + ending
        if mark not in self._made:
            if picture:
                shape = stand_in.build_shapes()[is_light]
                assert shape
                mesh = _make_textured_mesh(name, shape, picture)
            else:
                mesh = _make_faceted_mesh(name, stand_in.build_solid())
            self._made[mark] = obj = _make_object(mesh, name, material)
            obj[STAND_IN] = mark
            # Bouncing among leaves is slow, and the few bounces of a render leave woods black.
            obj.visible_diffuse = not (picture and picture.is_foliage)
        set_material(self._made[mark].data, material)  # it may have been deleted
        return self._made[mark]

    def ensure(self, stand_in: StandIn) -> Object:
        if stand_in not in self._ensured:
            self._ensured[stand_in] = obj = self._ensure_object(stand_in)
            if self._is_realistic and stand_in.build_shapes().light:
                self.lighter[obj] = self._ensure_object(stand_in, is_light=True)
        return self._ensured[stand_in]


def identify_stand_in(obj: Object) -> tuple[str, int] | None:
    """Return a built-in object's model and the number of its variant."""
    match = re.match(r"([a-z]+)_(\d+)", str(obj.get(STAND_IN, "")))
    return (match[1], int(match[2]) - 1) if match else None


def make_cover_object() -> Object:
    """Return a new object with all patches of ground cover, numbered by the attribute `PATCH`."""
    mesh = _make_textured_mesh("ground_cover", merged(patches()), COVER)
    numbers = np.repeat(np.arange(len(patches())), [len(patch.points) for patch in patches()])
    attributes.write(mesh, PATCH, numbers, "INT")
    return _make_object(mesh, "ground_cover", ensure_model_material(COVER))
