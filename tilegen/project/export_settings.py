"""The `export.` settings."""

from dataclasses import dataclass
from typing import Any

from ..files.limits import MAX_METRES, MAX_TILES
from ..option import Declared, declared, declared_number

MESH_TARGETS = ("gltf", "fbx", "obj")
FIELD_TARGETS = ("heightmap", "unity", "unreal", "godot", "terrain3d", "hterrain")
GODOT_TARGETS = ("gltf", "godot", "terrain3d", "hterrain")
TARGETS = MESH_TARGETS + FIELD_TARGETS


def _pin(label: str, help: str) -> Any:
    return declared_number(None, label, help, "m", -10 * MAX_METRES, 10 * MAX_METRES)


def _count(label: str, help: str, high: int) -> Any:
    """Return the field of a whole number that is 0 unless it is set."""
    return declared(int, 0, label, help, low=0, high=high)


@dataclass(frozen=True)
class ExportSettings(Declared):
    PREFIX = "export."

    target: str = declared(
        str, "gltf", "Target", "A mesh format, or whose height field to write", choices=TARGETS
    )
    name: str = declared(str, "terrain", "Name", "What the files' names begin with")
    quality: str = declared(
        str,
        "desktop",
        "Quality",
        "The budget of Godot's scene: its levels of detail, far trees, grass and textures",
        choices=("mobile", "desktop", "full"),
    )
    chunk: int = _count(
        "Chunk",
        "Tiles along the side of each mesh file or `heightmap`; 0 for one file, or in "
        "Godot's scene for about 128 quads",
        high=MAX_TILES,
    )
    levels: int = _count(
        "Coarser Levels",
        "Levels of detail beside the full mesh; in Godot's scene, 0 leaves it to the quality",
        high=6,
    )
    error: float = declared(
        float,
        0.5,
        "First Error",
        "How far the first coarser level may be from the ground. It triples with each level",
        unit="m",
        low=0,
        high=MAX_METRES,
    )
    collision: bool = declared(
        bool, True, "Collision", "Give ground, roads and objects collision in Godot"
    )
    player: bool = declared(bool, True, "Player", "Put a first-person player in Godot's scene")
    water: bool = declared(bool, True, "Water", "Write the sea, lakes and rivers as meshes")
    scatter: str = declared(
        str,
        "auto",
        "Scatter",
        "Instances in glTF or FBX files, or a list with a file for each model. Auto is instances "
        "for glTF and a list for the rest",
        choices=("auto", "instances", "list", "none"),
    )
    texture: int = _count(
        "Texture",
        "Pixels along a tile in a mesh's colour texture; 0 for two to each quad",
        high=4096,
    )
    size: int = _count(
        "Size",
        "Heights along a height field's longer side, before it is fitted to the engine; 0 for as "
        "many as there are vertices",
        high=4097,
    )
    region: int = _count(
        "Region",
        "Tiles along a region of a world that is built in regions; 0 for about 1024 quads",
        high=64,
    )
    low: float | None = _pin("Lowest", "Pins the bottom of the height range between exports")
    high: float | None = _pin("Highest", "Pins its top")
    overwrite: bool = declared(
        bool, False, "Overwrite", "Replace files that tilegen did not write, or that were changed"
    )


EXPORT_OPTIONS = ExportSettings.options()
