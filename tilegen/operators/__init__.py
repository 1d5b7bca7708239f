"""Thin operators: each reads the settings, calls one function and reports."""

from .pictures import TILEGEN_OT_save_shaded_map, TILEGEN_OT_set_up_render
from .project import TILEGEN_OT_load_preset, TILEGEN_OT_load_project
from .stages import (
    TILEGEN_OT_blockout,
    TILEGEN_OT_blur,
    TILEGEN_OT_detail,
    TILEGEN_OT_generate,
    TILEGEN_OT_stitch,
)
from .tiles import TILEGEN_OT_join, TILEGEN_OT_regenerate, TILEGEN_OT_split

OPERATORS = (
    TILEGEN_OT_generate,
    TILEGEN_OT_blockout,
    TILEGEN_OT_detail,
    TILEGEN_OT_stitch,
    TILEGEN_OT_blur,
    TILEGEN_OT_regenerate,
    TILEGEN_OT_join,
    TILEGEN_OT_split,
    TILEGEN_OT_load_project,
    TILEGEN_OT_load_preset,
    TILEGEN_OT_set_up_render,
    TILEGEN_OT_save_shaded_map,
)
