"""The files that each release saved."""

import shutil

import bpy
import numpy as np
import pytest
from samples import ROOT

RELEASES = ROOT / "tests" / "released"


def blends(paths):
    ids = [f"{path.parent.name} {path.stem}" for path in paths]
    return pytest.mark.parametrize("blend", paths, ids=ids)


def open_copy(blend, folder):
    """Returns the vertices that the release noted beside it by object, and its heights."""
    others = shutil.ignore_patterns("*.blend", "*.npz", "export", "presets")
    shutil.copytree(blend.parent, folder, ignore=others, dirs_exist_ok=True)
    bpy.ops.wm.open_mainfile(filepath=shutil.copy(blend, str(folder)))
    noted = np.load(blend.with_suffix(".npz"))
    saved = {name[6:]: noted[name] for name in noted if name.startswith("saved/")}
    return saved, saved.pop("heights")
