"""The large icons that presets and made-up maps are chosen by."""

from pathlib import Path
from typing import Any

import bpy.utils.previews
import numpy as np

from ..look.draft import draw_plan
from ..maps.made_up import choose_grid, make_up_maps

_collections: list[Any] = []


def _ensure_collection() -> Any:
    if not _collections:
        _collections.append(bpy.utils.previews.new())
    return _collections[0]


def forget_icons() -> None:
    while _collections:
        bpy.utils.previews.remove(_collections.pop())


def ensure_file_icon(path: Path) -> int:
    if str(path) not in (loaded := _ensure_collection()):
        loaded.load(str(path), str(path), "IMAGE")
    return loaded[str(path)].icon_id


def ensure_map_icon(layout: str, seed: int, metres: float) -> int:
    tiles, _ = choose_grid(metres)  # sizes with as many tiles share a picture
    if (name := f"{layout} {seed} {tiles}") not in (loaded := _ensure_collection()):
        painted, settings = make_up_maps(layout, seed, metres).read()
        pixels, icon = draw_plan(painted.world(settings)), loaded.new(name)
        icon.image_size = pixels.shape[1::-1]
        icon.image_pixels_float.foreach_set(pixels[::-1].astype(np.float32).ravel())
    return loaded[name].icon_id
