"""The panels of the terrain types, drawn into a stand-in for Blender's layout."""

from unittest.mock import MagicMock

import bpy

from tilegen.operators import list_classes
from tilegen.project.dictionary import TYPE_OPTIONS
from tilegen.ui import type_panels


def test_every_key_of_a_type_is_shown(scene):
    panel = MagicMock()
    for each in list_classes(type_panels):
        if "TILEGEN_PT_type" in each.__name__:
            each.draw(panel, bpy.context)
    shown = {call.args[1] for call in panel.form().prop.call_args_list}
    # A number field could not show that `from_level` is unset.
    assert TYPE_OPTIONS.keys() - shown == {"from_level"}
