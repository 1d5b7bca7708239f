"""Build without a window: `blender -b -P build.py -- ARGS` or `python build.py ARGS`."""

import sys
import traceback
from pathlib import Path


def own_arguments() -> list[str]:
    """Under Blender, those after `--`; the rest are Blender's."""
    if not ("bpy" in sys.modules and sys.modules["bpy"].app.binary_path):
        return sys.argv[2:] if sys.argv[1:2] == ["--"] else sys.argv[1:]
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []


def main() -> int:
    # Blender exits with 0 after an uncaught exception, so none may escape, not even an import's.
    try:
        sys.path.insert(0, str(Path(__file__).resolve().parent))
        from tilegen.cli import main as run

        return run(own_arguments())
    except Exception:
        traceback.print_exc()
        return 1


# Exiting on success would skip the arguments that Blender has yet to act on.
if __name__ == "__main__" and (code := main()):
    sys.exit(code)
