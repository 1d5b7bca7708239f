"""The built-in models as export meshes, without Blender."""

from functools import cache

import numpy as np

from ..geometry.triangles import halves
from ..maps.world import World
from ..models.catalogue import STONE, Picture
from ..models.dressing import StandIn
from ..models.shape import Shape
from ..models.solids import Solid
from ..numerics.arrays import Array
from ..project.colors import Color
from ..project.settings import REALISTIC
from ..surfaces.catalogue import SURFACES, Surface
from ..surfaces.chosen import surfaces_of, texture_set
from .mesh_data import ExportMaterial, ExportMesh, Primitive, flat_normals, palette
from .stones import as_stone, stone_color


@cache
def _paint(picture: Picture, stone: tuple[Surface, Color] | None) -> ExportMaterial:
    pixels = texture_set(stone[0]).color[..., :3] if stone else picture.pixels()
    alpha = "MASK" if pixels.shape[2] == 4 else "OPAQUE"
    name = f"model_{picture.name.title()}"
    paint = ExportMaterial(name, pixels=pixels, alpha=alpha, repeats=True, two_sided=True)
    return as_stone(paint, stone[1]) if stone else paint


def textured(shape: Shape, paint: ExportMaterial, more_uvs: Array | None = None) -> Primitive:
    """Return a shape as triangles. A point is split where its corners differ in UV or normal."""
    corners, uvs = shape.faces, shape.uvs
    if corners.shape[1] == 4:
        corners, uvs = halves(corners), halves(uvs)
    points = shape.points[corners]
    if shape.normals is None:
        normals = flat_normals(points)[:, None].repeat(3, axis=1)
    else:
        normals = shape.normals[corners]
    columns = np.concatenate([points, normals, uvs], axis=-1).reshape(-1, 8)
    own, first, which = np.unique(
        columns.astype(np.float32) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    more = None if more_uvs is None else more_uvs[corners.ravel()[first]]
    return Primitive(own[:, :3], own[:, 3:6], own[:, 6:], which.reshape(-1, 3), paint, more)


def _faceted(solid: Solid, name: str) -> Primitive:
    pixels, uvs = palette(solid.colors.mean(axis=1))
    points, normals = solid.triangles.reshape(-1, 3), flat_normals(solid.triangles)
    paint = ExportMaterial(f"model_{name}_colors", pixels=pixels, two_sided=True)
    corners = np.arange(len(points)).reshape(-1, 3)
    return Primitive(points, normals.repeat(3, 0), uvs.repeat(3, 0), corners, paint)


@cache
def _build_mesh(
    stand_in: StandIn, is_realistic: bool, stone: tuple[Surface, Color] | None
) -> ExportMesh:
    if is_realistic:
        part = textured(stand_in.build_shapes().full, _paint(stand_in.picture, stone))
    else:
        part = _faceted(stand_in.build_solid(), stand_in.name)
    return ExportMesh(stand_in.name, [part])


def build_stand_in_mesh(world: World, stand_in: StandIn, with_own_rock: bool = True) -> ExportMesh:
    """Stones have the user's rock texture, if that is wanted, whose files must then be there."""
    rock = (surfaces_of(world) if with_own_rock else SURFACES)["rock"]
    stone = (rock, stone_color(world)) if stand_in.picture is STONE else None
    return _build_mesh(stand_in, world.settings.look == REALISTIC, stone)
