"""Scattered items as a list of transforms in the engine's axes, with a file for each model."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array, TileKey
from .job import Job
from .mesh_data import Y_UP, ExportMesh, decomposed, in_axes
from .mesh_files import write_shapes
from .obj import lines


class Convention(NamedTuple):
    """How a target takes scattered items and features: the models' file format, and its axes."""

    kind: str
    axes: Array = Y_UP
    model_axes: Array = Y_UP
    """The axes in which the engine imports a model."""
    words: str = "metres, X east, Y up, Z south"


_UNREAL = np.diag([100.0, -100, 100])
_CONVENTIONS = {
    "fbx": Convention("fbx"),
    "obj": Convention("obj"),
    "unity": Convention(
        "fbx", np.eye(3)[[0, 2, 1]], Y_UP * [[-1], [1], [1]], "metres, X east, Y up, Z north"
    ),
    "unreal": Convention("fbx", _UNREAL, _UNREAL, "centimetres, X east, Y south, Z up"),
}


def are_instances(job: Job) -> bool:
    """Return whether items go into the mesh files as instances, rather than into a list."""
    wanted, target = job.settings.scatter, job.settings.target
    return wanted in {"gltf": ("auto", "instances"), "fbx": ("instances",)}.get(target, ())


def convention_of(job: Job) -> Convention:
    """Return the target's convention, with another format if FBX cannot be written."""
    found = _CONVENTIONS.get(job.settings.target, Convention("gltf"))
    if found.kind != "fbx" or job.source.write_fbx:
        return found
    # Unreal lays an OBJ on its side, and Unity needs a package for glTF.
    return found._replace(kind="gltf" if job.settings.target == "unreal" else "obj")


def write_model(job: Job, shape: ExportMesh) -> str:
    """Write a model's file, unless another export holds the models, and return its name."""
    ending, kind = f"_model_{shape.name}", convention_of(job).kind
    if job.source.models_stem:
        return f"{job.source.models_stem}{ending}.{kind.replace('gltf', 'glb')}"
    for form, parts in ("light", shape.light), ("collision", shape.collision):
        if parts:
            write_shapes(job, f"{ending}_{form}", [ExportMesh(shape.name, [*parts])], kind)
    return write_shapes(job, ending, [ExportMesh(shape.name, shape.parts)], kind)


def _rows(shapes: list[ExportMesh], convention: Convention) -> Iterator[str]:
    yield "model,x,y,z,qx,qy,qz,qw,sx,sy,sz\n"
    for shape in shapes:
        places = decomposed(in_axes(shape.matrices, convention.axes, convention.model_axes))
        pattern = shape.name + ",%.3f" * 3 + ",%.6f" * 4 + ",%.4f" * 3 + "\n"
        yield from lines(pattern, np.hstack(places))


def write_list(
    job: Job,
    ending: str,
    keys: Iterable[TileKey],
    file_model: Callable[[Job, ExportMesh], str] = write_model,
) -> str | None:
    """Write these tiles' items as a CSV file, and return its name or None.

    `file_model` is called for each new model, and returns the name of its file.
    """
    is_listed = job.settings.scatter != "none" and not are_instances(job)
    if not (is_listed and (shapes := job.source.items(keys))):
        return None
    convention = convention_of(job)
    models = job.manifest.setdefault("scatter", {"axes": convention.words, "models": {}})["models"]
    models |= {shape.name: file_model(job, shape) for shape in shapes if shape.name not in models}
    return job.folder.write_text(f"{ending}_scatter.csv", _rows(shapes, convention))


def list_instructions(job: Job) -> list[str]:
    """Return the lines that explain the scatter lists, if any were written."""
    if "scatter" not in job.manifest:
        return []
    return [
        "",
        "Scatter: each line of a _scatter.csv is a model, its position, its rotation as a",
        f"quaternion, and its scale ({job.manifest['scatter']['axes']}). The models are the",
        f"{job.shared_stem}_model_ files.",
    ]
