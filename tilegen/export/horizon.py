"""The horizon as export meshes. Its pictures have a row for each ring, once round the map."""

from dataclasses import replace

import numpy as np

from ..geometry.triangles import compute_normals
from ..horizon.building import HORIZON_WATER, PLACE, HorizonGround
from ..look.channels import COLOR, channel_of
from ..numerics.arrays import Array
from ..project.colors import srgb_bytes
from .job import Job
from .mesh_data import ExportMaterial, ExportMesh, Primitive
from .mesh_files import write_shapes
from .overlays import ICE_PREFIX, placed, split_ice, water_shape

_PIXELS_ROUND = 2048


def unroll_layer(ground: HorizonGround, name: str) -> Array:
    """Return an attribute as (rings, pixels, components). The last pixel is the first again."""
    around, ring = ground.layers[PLACE].astype(float).T
    ring, shares = np.rint(ring), np.linspace(0, 1, _PIXELS_ROUND)
    picture = np.zeros((int(ring.max()) + 1, len(shares), channel_of(name).width), np.float32)
    if name in ground.layers:
        values = ground.layers[name].reshape(len(ring), -1)
        for row in np.unique(ring).astype(int).tolist():
            at = np.flatnonzero(ring == row)
            for channel, own in enumerate(values[at].T):
                picture[row, :, channel] = np.interp(shares, around[at], own, period=1)
    return picture


def make_ground_part(ground: HorizonGround, paint: ExportMaterial) -> Primitive:
    """Return the ground, with UVs from 0 to 1. It is cut open where the pictures begin again."""
    points, triangles, uvs = ground.points, ground.triangles, ground.layers[PLACE].astype(float)
    normals, uvs = compute_normals(points, triangles), uvs / (1, max(uvs[:, 1].max(), 1))
    wraps = (np.ptp(uvs[triangles, 0], axis=1) > 0.5)[:, None] & (uvs[triangles, 0] < 0.5)
    doubled, numbers = np.unique(triangles[wraps], return_inverse=True)
    triangles = triangles.copy()
    triangles[wraps] = len(points) + numbers
    order = np.append(np.arange(len(points)), doubled)
    uvs = np.concatenate([uvs, uvs[doubled] + (1, 0)])
    return Primitive(points[order].astype(float), normals[order], uvs, triangles, paint)


def paint_ground(ground: HorizonGround) -> ExportMaterial:
    return ExportMaterial("horizon", pixels=srgb_bytes(unroll_layer(ground, COLOR)[..., :3]))


def horizon_shapes(job: Job) -> list[ExportMesh]:
    shapes = list[ExportMesh]()
    if ground := job.source.horizon:
        part = make_ground_part(ground, paint := paint_ground(ground))
        assert paint.pixels is not None
        size = np.array(paint.pixels.shape[1::-1])
        part = replace(part, uvs=(part.uvs * (size - 1) + 0.5) / size)
        shapes.append(placed(job, "horizon", part))
    if job.settings.water and (water := job.source.waters.get(HORIZON_WATER)):
        like = "sea" if water.points[:, 2].min() < job.source.world.sea + 1e-3 else "rivers"
        for each in split_ice(job, water_shape(job, like, water), water):
            name = "horizon_ice" if each.name.startswith(ICE_PREFIX) else "horizon_water"
            shapes.append(replace(each, name=name, is_solid=False))
    return shapes


def write_horizon(job: Job, kind: str) -> None:
    """Write it as a file of its own in a mesh format."""
    if shapes := horizon_shapes(job):
        job.manifest["horizon"] = file = write_shapes(job, "_horizon", shapes, kind)
        job.instructions += ["", f"{file} is what lies beyond the map. It needs no collision."]
