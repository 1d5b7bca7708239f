"""Draw the picture that the Presets menu shows of each preset, or of those that are named."""

import sys
import tempfile
from pathlib import Path

import bpy
from PIL import Image, ImageOps

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import tilegen
from tilegen.blender.project.blend_file import start_empty
from tilegen.project.presets import PRESETS
from tilegen.project.project_file import preset_names
from tilegen.ui.presets import THUMBNAIL


def main() -> None:
    tilegen.register()
    for name in sys.argv[1:] or preset_names():
        start_empty()
        bpy.ops.tilegen.load_preset(name=name)
        bpy.context.scene.tilegen.resolution, bpy.context.scene.tilegen.scatter = 24, False
        bpy.ops.tilegen.generate()
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.tilegen.save_shaded_map(filepath=f"{folder}/map.png")
            with Image.open(f"{folder}/map.png") as image:
                small = ImageOps.fit(image.convert("RGB"), (192, 192), Image.Resampling.LANCZOS)
        small.save(PRESETS / name / THUMBNAIL, quality=85, optimize=True)
    tilegen.unregister()


if __name__ == "__main__":
    main()
