"""Writing export meshes in any of the mesh formats."""

from .gltf import glb_bytes
from .job import Job
from .mesh_data import ExportMaterial, ExportMesh
from .obj import mtl_text, obj_text


def _picture(job: Job, paint: ExportMaterial) -> str | None:
    """Return the name of a material's texture file, if any, writing it on first use."""
    if paint.pixels is not None and paint.name not in job.pictures:
        job.pictures[paint.name] = job.folder.write(f"_{paint.name}.png", paint.png)
    return job.pictures.get(paint.name)


def write_shapes(job: Job, ending: str, shapes: list[ExportMesh], kind: str) -> str:
    """Write export meshes as one "gltf", "obj" or "fbx" file, and return its name."""
    if kind == "gltf":
        return job.folder.write(f"{ending}.glb", glb_bytes(shapes))
    pictures = {part.paint: _picture(job, part.paint) for shape in shapes for part in shape.parts}
    if kind == "obj":
        library = job.folder.write_text(f"{ending}.mtl", mtl_text(pictures))
        return job.folder.write_text(f"{ending}.obj", obj_text(shapes, library))
    assert job.source.write_fbx
    path = job.folder.place(f"{ending}.fbx")
    staged = {paint: job.folder.staged[name] if name else None for paint, name in pictures.items()}
    job.source.write_fbx(path, shapes, staged)
    return f"{job.folder.stem}{ending}.fbx"
