"""List what differs, to the last bit, between the lands of two checkouts on this machine.

    git worktree add ../before COMMIT
    python tools/compare_checkouts.py ../before .

Each builds the presets, exports in regions, and repeats one series of edits under several
settings. A change that should move no ground must print nothing but the count.
"""

import hashlib
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
PROJECT = ROOT / "tests" / "released" / "0.2" / "maps" / "land2.toml"
SETTINGS: tuple[dict[str, Any], ...] = (
    {"resolution": 32},
    {"drainage": False},
    {"border_method": "classic"},
    {"blur": 50, "seed": 3},
)
FIELDS = {"FLOAT": ("value", 1), "FLOAT_VECTOR": ("vector", 3), "FLOAT_COLOR": ("color", 4)}


def _digest(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()


def _attributes() -> dict[str, str]:
    import bpy

    found: dict[str, bytes] = {}
    for obj in sorted(bpy.context.scene.objects, key=lambda obj: obj.name):
        for each in obj.data.attributes if obj.type == "MESH" else ():
            if each.data_type in FIELDS:
                field, width = FIELDS[each.data_type]
                values = np.empty(len(each.data) * width, np.float32)
                each.data.foreach_get(field, values)
                name = f"{obj.name.partition('_')[0]} {each.name}"
                found[name] = found.get(name, b"") + (values + 0.0).tobytes()
    return {name: _digest(data) for name, data in found.items()}


def _edits(settings: dict[str, Any]) -> Iterator[str]:
    """Yield the name of each action when it is done."""
    import bpy

    ops = bpy.ops.tilegen
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    ops.load_project(filepath=str(PROJECT))
    for name, value in settings.items():
        setattr(bpy.context.scene.tilegen, name, value)
    series: tuple[tuple[str, list[str], dict[str, Any]], ...] = (
        ("detail", [], {}),
        ("regenerate", ["x04_y01"], {}),
        ("blur", ["x04_y01"], {}),
        ("generate", [], {}),
        ("regenerate", ["x01_y01", "x02_y01"], {}),
        ("regenerate", ["x05_y03"], {"borders": True}),
        ("previous_variant", ["x05_y03"], {}),
        ("erode", ["x05_y00", "x06_y00"], {"steps": 20}),
        ("impact", [], {"point": (1536, -256, 150)}),
        ("lock", ["x03_y03"], {}),
        ("override", ["x04_y03", "x06_y01"], {"level": 200, "type": "mountains"}),
        ("override", ["x01_y02"], {"level": 10, "type": "water"}),
        ("generate", [], {}),
        ("drop_edits", ["x05_y00"], {}),
        ("remove_erosion", [], {}),
    )
    for number, (name, selected, arguments) in enumerate(series):
        for obj in bpy.context.scene.objects:
            obj.select_set(obj.name.removeprefix("tile_") in selected)
        getattr(ops, name)(**arguments)
        yield f"{number} {name}"


def digests() -> dict[str, str]:
    import tilegen
    from tilegen.cli import main

    presets = sorted(Path(tilegen.__file__).parents[1].glob("presets/*/world.toml"))
    found = {path.parent.name: _digest(tilegen.build(path).heights) for path in presets}
    for more in ("grid.resolution=32", "drainage.enabled=false"):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--export", "heightmap", "--export-dir", folder, "--jobs", "1", "--set", more]
            main([str(PROJECT), *flags, "--set", "export.region=3"])
            for path in Path(folder).glob("*.png"):
                found[f"regions {more} {path.name}"] = _digest(Image.open(path).tobytes())
    tilegen.register()
    for settings in SETTINGS:
        for action in _edits(settings):
            found |= {f"{settings} {action}: {k}": v for k, v in _attributes().items()}
    return found


def _digests_of(checkout: str, path: Path) -> dict[str, str]:
    subprocess.run([sys.executable, __file__, "--digests", checkout, path], check=True)
    return json.loads(path.read_text())


if __name__ == "__main__" and sys.argv[1] == "--digests":
    sys.path.insert(0, str(Path(sys.argv[2]).absolute()))
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        Path(sys.argv[3]).write_text(json.dumps(digests()))
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        one, other = (_digests_of(each, Path(scratch) / "digests") for each in sys.argv[1:3])
    differing = [name for name in one | other if one.get(name) != other.get(name)]
    print(*differing, f"{len(differing)} of {len(one)} differ", sep="\n")
    sys.exit(bool(differing))
