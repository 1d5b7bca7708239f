"""Writing export meshes in any of the mesh formats."""

from .gltf import glb_bytes
from .job import Job
from .mesh_data import ExportMaterial, ExportMesh
from .obj import mtl_text, obj_text


def _pictures(job: Job, paint: ExportMaterial) -> tuple[str | None, str | None]:
    """Return the files of a material's colour and normals, if any, writing them on first use."""
    color, normal = paint.name, f"{paint.name}_normal"
    if paint.pixels is not None and color not in job.pictures:
        job.pictures[color] = job.folder.write(f"_{color}.png", paint.png)
    if paint.normals is not None and normal not in job.pictures:
        job.pictures[normal] = job.folder.write(f"_{normal}.png", paint.normal_png)
    return job.pictures.get(color), None if paint.normals is None else job.pictures[normal]


def write_shapes(job: Job, ending: str, shapes: list[ExportMesh], kind: str) -> str:
    """Write export meshes as one "gltf", "obj" or "fbx" file, and return its name."""
    if kind == "gltf":
        return job.folder.write(f"{ending}.glb", glb_bytes(shapes))
    pictures = {part.paint: _pictures(job, part.paint) for shape in shapes for part in shape.parts}
    if kind == "obj":
        library = job.folder.write_text(f"{ending}.mtl", mtl_text(pictures))
        return job.folder.write_text(f"{ending}.obj", obj_text(shapes, library))
    assert job.source.write_fbx
    path = job.folder.place(f"{ending}.fbx")
    staged = {
        paint: [job.folder.staged[name] if name else None for name in names]
        for paint, names in pictures.items()
    }
    job.source.write_fbx(path, shapes, staged)
    return f"{job.folder.stem}{ending}.fbx"
