"""Finding OpenImageIO, which is loaded when this is first imported.

It comes with Blender and with the bpy package, and pip installs it where there is no bpy. A Linux
distribution's Blender may lack it, as does the bpy package of 4.2.
"""

import importlib.metadata
import importlib.util
import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

_NAME = "OpenImageIO"


def _load_from_bpy_package() -> None:
    """Load the copy inside the bpy package, if there is one. Another could clash with bpy's.

    bpy's `expose_bundled_modules` would start Blender in every worker, and change `sys.path`.
    """
    root = Path(str(importlib.metadata.distribution("bpy").locate_file("bpy")))
    folders = [*root.glob("*/python/lib/site-packages"), *root.glob("*/python/lib/*/site-packages")]
    if (spec := PathFinder.find_spec(_NAME, list(map(str, folders)))) and spec.loader:
        if sys.platform == "win32":
            os.add_dll_directory(str(root))
        sys.modules[_NAME] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_NAME])


def _load() -> Any:
    try:
        if _NAME not in sys.modules:
            with suppress(importlib.metadata.PackageNotFoundError):
                _load_from_bpy_package()
        return importlib.import_module(_NAME)
    except ImportError:
        return None


MODULE = _load()
