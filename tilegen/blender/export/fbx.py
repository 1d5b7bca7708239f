"""FBX through Blender's own exporter: the format is closed, and engines know that one's files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh
from mathutils import Matrix

from ...errors import InputError
from ...export.fbx_paths import strip_paths
from ...export.mesh_data import ExportMaterial, ExportMesh
from ...geometry.triangles import joined_faces
from ..data import attributes
from ..data.mesh import UV, create_mesh, write_normals, write_points
from ..data.nodes import Nodes
from ..data.temporary import silence_output


def _make_material(paint: ExportMaterial, files: Sequence[Path | None], made: list[ID]) -> Material:
    picture, normals = files
    made.append(material := bpy.data.materials.new(paint.name))
    nodes = Nodes(material)
    inputs = {"Base Color": paint.color, "Roughness": paint.roughness, "Specular IOR Level": 0.05}
    inputs |= {"Metallic": paint.metallic, "Alpha": paint.color[3]}
    inputs |= {"Emission Color": (*paint.emission, 1), "Emission Strength": 1.0}
    if picture:
        made.append(image := bpy.data.images.load(str(picture)))
        outputs = nodes.picture(image, extension="REPEAT" if paint.repeats else "EXTEND")
        inputs["Base Color"] = outputs["Color"]
        if paint.alpha != "OPAQUE":
            inputs["Alpha"] = outputs["Alpha"]
    if normals:
        made.append(image := bpy.data.images.load(str(normals)))
        inputs["Normal"] = nodes.add("NormalMap", {"Color": nodes.picture(image)[0]}).outputs[0]
    nodes.finish_material("BsdfPrincipled", inputs)
    return material


def _make_mesh(
    shape: ExportMesh, materials: Mapping[ExportMaterial, Material], made: list[ID]
) -> Mesh:
    faces = joined_faces((part.points, part.triangles) for part in shape.parts)
    points, normals, uvs = (
        np.concatenate([getattr(part, name) for part in shape.parts])
        for name in ("points", "normals", "uvs")
    )
    made.append(mesh := create_mesh(f"{shape.name}_mesh", len(points), faces))
    write_points(mesh, points)
    write_normals(mesh, normals)
    mesh.uv_layers.new(name=UV, do_init=False)
    attributes.write(mesh, UV, uvs[faces] * (1, -1) + (0, 1), "FLOAT2", "CORNER")
    slots = np.repeat(np.arange(len(shape.parts)), [len(part.triangles) for part in shape.parts])
    attributes.write(mesh, "material_index", slots, "INT", "FACE")
    for part in shape.parts:
        mesh.materials.append(materials[part.paint])
    return mesh


def has_fbx() -> bool:
    return "fbx" in dir(bpy.ops.export_scene)


def write_fbx(
    path: Path, shapes: list[ExportMesh], pictures: Mapping[ExportMaterial, Sequence[Path | None]]
) -> None:
    """Write export meshes as an FBX file, through temporary objects that are then removed.

    `pictures` maps each export material to its files of colour and normals, where it has them.
    """
    if not has_fbx():
        remedy = "Switch on FBX Format in Preferences > Add-ons."
        raise InputError(f"Blender's FBX add-on is off. {remedy}")
    made: list[ID] = [collection := bpy.data.collections.new("tilegen export")]
    try:
        materials = {paint: _make_material(paint, files, made) for paint, files in pictures.items()}
        for shape in shapes:
            mesh = _make_mesh(shape, materials, made) if shape.parts else None
            for n, matrix in enumerate(shape.matrices.tolist()):
                made.append(obj := bpy.data.objects.new(f"{shape.name}_{n}", mesh))
                obj.matrix_world = Matrix(matrix)
                for name, value in shape.get_properties(n).items():
                    obj[name] = value
                collection.objects.link(obj)
        with silence_output():
            bpy.ops.export_scene.fbx(
                filepath=str(path),
                collection=collection.name,
                use_mesh_modifiers=False,
                # Metres and Y up in the meshes themselves, so that engines add no turn or scale.
                apply_unit_scale=False,
                apply_scale_options="FBX_SCALE_ALL",
                bake_space_transform=True,
                mesh_smooth_type="FACE",
                path_mode="STRIP",
                bake_anim=False,
                use_custom_props=True,
            )
        path.write_bytes(strip_paths(path.read_bytes()))
    except RuntimeError as error:
        raise InputError(
            f"{path.name}: Blender could not write it ({str(error).strip().splitlines()[-1]}). "
            "Make room on the disk, or set export.chunk for smaller files."
        ) from None
    finally:
        bpy.data.batch_remove(made)
