"""Render every preset from the air, from the ground and as a map, and write docs/gallery.md."""

import math
import sys
import tempfile
from pathlib import Path

import bpy
from mathutils import Vector
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import tilegen  # noqa: E402
from tilegen.blender.look.render import render_png  # noqa: E402
from tilegen.blender.project.blend_file import start_empty  # noqa: E402
from tilegen.project.presets import PRESETS  # noqa: E402
from tilegen.project.project_file import preset_names  # noqa: E402

IMAGES = ROOT / "docs" / "images"
SAMPLES = 5
# Where the camera stands and what it looks at: tiles east, tiles south, and tiles above the ground.
GROUND_VIEWS = {
    "alpine_valley": ((6.6, 11.6, 0.3), (10, 6.5, 0.25)),
    "archipelago": ((12.2, 9.2, 0.45), (14.2, 3.8, -0.3)),
    "arena": ((3.2, 11.9, 0.2125), (7.2, 9.6, -0.2)),
    "desert_canyon": ((6.6, 10.2, 0.55), (4.4, 7, 0.2)),
    "eroded_hill": ((3.3, 5.99, 1.9), (3, 3.5, -0.35)),
    "fjord": ((5.9, 3.7, 0.4), (6.3, 8, 0.1)),
    "island": ((7.2, 13.2, 0.3), (8, 9, 0.1)),
    "circuit": ((4.55, 3.42, 0.02), (4, 4, 0)),
    "strategy_map": ((7.5, 9.2, 1.1), (3.8, 3.8, 0)),
    "valley": ((2.2, 4.4, 0.35), (5, 2.6, 0)),
}
# At 1.7 m: the preset; x, y, heading and pitch as for --eye; the sun's heading and height.
EYE_VIEWS = {
    "mountainside": ("alpine_valley", (1564, -2436, 72, 3), (335, 40)),
    "river_bank": ("valley", (886, -905, 122, -4), (215, 35)),
    "beach": ("valley", (258, -1058, 132, -5), (215, 27)),
    "forest_road": ("valley", (1112, -897, 345, 2), (270, 36)),
    "canyon": ("desert_canyon", (1214, -2122, 104, 6), (310, 40)),
    "mine": ("fjord", (905, -636, -14, 8), (250, 30)),
    "tunnel": ("fjord", (852, -454, 24, 7), (235, 32)),
}
DRESSES = (
    *((climate, "summer") for climate in ("boreal", "mediterranean", "tropical", "arid")),
    *(("temperate", season) for season in ("autumn", "winter")),
)
LARGE, SMALL = (1056, 594), (640, 360)


def _above_ground(east: float, south: float, up: float) -> Vector:
    size = bpy.context.scene.tilegen.tile_size
    start = (east * size, -south * size, 1e4)
    hit = bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), start, (0, 0, -1))[1]
    return hit + Vector((0, 0, up * size))


def _stand_on_the_ground(name: str) -> None:
    eye, target = (_above_ground(*place) for place in GROUND_VIEWS[name])
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = eye, (target - eye).to_track_quat("-Z", "Y").to_euler()
    camera.data.lens, camera.data.clip_start = 32, 0.25


def _keep(scratch: Path, name: str) -> None:
    with Image.open(scratch) as image:
        image.save(IMAGES / f"{name}.jpg", quality=80, optimize=True)


def _render(scratch: Path, size: tuple[int, int]) -> None:
    output = bpy.context.scene.render
    output.resolution_x, output.resolution_y = size
    render_png(bpy.context.scene, scratch, SAMPLES)


def _build(preset: str) -> None:
    start_empty()
    bpy.ops.tilegen.load_preset(name=preset)
    bpy.ops.tilegen.generate()


def make_eye_picture(name: str, scratch: Path) -> None:
    preset, (x, y, heading, pitch), (towards, height) = EYE_VIEWS[name]
    _build(preset)
    bpy.ops.tilegen.set_up_render()
    bpy.ops.tilegen.eye_level(
        place=(x, y), heading=math.radians(heading), pitch=math.radians(pitch)
    )
    turn = math.radians(90 - height), 0, math.radians(towards + 90)
    bpy.data.objects["Terrain Sun"].rotation_euler = turn
    _render(scratch, LARGE)
    _keep(scratch, f"eye_{name}")


def make_climates_picture(name: str, scratch: Path) -> None:
    """The valley's village in each dress, three to a row."""
    _build("valley")
    bpy.ops.tilegen.set_up_render()
    bpy.ops.tilegen.eye_level(place=(445, -882), heading=math.radians(50), pitch=0.05)
    panel, (width, height) = bpy.context.scene.tilegen, (size := (448, 252))
    sheet = Image.new("RGB", (3 * width, 2 * height))
    for number, (panel.climate, panel.season) in enumerate(DRESSES):
        bpy.ops.tilegen.generate()
        _render(scratch, size)
        with Image.open(scratch) as image:
            sheet.paste(image, (number % 3 * width, number // 3 * height))
    sheet.save(scratch)
    _keep(scratch, name)


def make_pictures(name: str, scratch: Path) -> None:
    def keep(view: str) -> None:
        _keep(scratch, f"{name}_{view}")

    _build(name)
    if name == "eroded_hill":
        bpy.ops.tilegen.set_up_render()
        _stand_on_the_ground(name)
        for view in ("before", "after"):
            if view == "after":
                bpy.ops.tilegen.erode()
            _render(scratch, SMALL)
            keep(view)
        return
    bpy.ops.tilegen.save_shaded_map(filepath=str(scratch))
    keep("map")
    bpy.ops.tilegen.set_up_render()
    _render(scratch, LARGE)
    keep("air")
    _stand_on_the_ground(name)
    # A low sun shows the relief, but would leave the ground under cliffs in shadow.
    from_zenith = 48 if name in ("arena", "desert_canyon") else 68
    bpy.data.objects["Terrain Sun"].rotation_euler.x = math.radians(from_zenith)
    _render(scratch, SMALL)
    keep("ground")


def _section(name: str) -> str:
    lines = (PRESETS / name / "world.toml").read_text(encoding="utf-8").splitlines()
    about = " ".join(line[2:] for line in lines if line.startswith("# "))
    if name == "eroded_hill":
        return f"## `{name}`\n\n{about} See it [before and after](editing.md#erosion).\n"
    return (
        f"## `{name}`\n\n{about}\n\n![From the air](images/{name}_air.jpg)\n\n"
        "| From the ground | Shaded map |\n|---|---|\n"
        f"| ![From the ground](images/{name}_ground.jpg) | ![Shaded map](images/{name}_map.jpg) |\n"
    )


def main() -> None:
    tilegen.register()
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        makers = dict.fromkeys(EYE_VIEWS, make_eye_picture) | {"climates": make_climates_picture}
        for name in sys.argv[1:] or [*makers, *preset_names()]:
            makers.get(name, make_pictures)(name, Path(folder) / "picture.png")
    heading = (
        "# Gallery\n\nThe presets, untouched. Choose one in the panel or with `--preset NAME`.\n"
        "`python tools/make_gallery.py` makes this page.\n"
    )
    views = (
        f"{name.replace('_', ' ').title()}, in `{preset}`:\n\n![{name}](images/eye_{name}.jpg)\n"
        for name, (preset, _, _) in EYE_VIEWS.items()
    )
    page = "\n".join([heading, "## At eye level\n", *views, *map(_section, preset_names())])
    (ROOT / "docs" / "gallery.md").write_text(page, encoding="utf-8")
    tilegen.unregister()


if __name__ == "__main__":
    main()
