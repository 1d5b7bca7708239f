"""What a user sees of a build while it runs, and what stopping it leaves."""

from contextlib import closing

import bpy
import numpy as np
import scenes
from samples import write_hills
from scene_state import everything

from tilegen.blender.actions.action import run_as_action
from tilegen.operators.stages import generate_anew
from tilegen.steps import Audience
from tilegen.viewport import drafts


def watched_build(folder, monkeypatch):
    """Return a build's steps, and the list that its drafts will go into."""
    made, make = [], drafts.whole_draft

    def noted(*given):
        if draft := make(*given):
            made.append(draft)
        return draft

    monkeypatch.setattr(drafts, "whole_draft", noted)
    bpy.ops.tilegen.load_project(filepath=str(write_hills(folder, 3, 3)))
    bpy.context.scene.tilegen.resolution, bpy.context.scene.tilegen.scatter = 16, False
    return run_as_action(generate_anew(bpy.context, Audience(present=True))), made


def views():
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    spaces = [space for area in areas for space in area.spaces if space.type == "VIEW_3D"]
    return [(e.clip_end, e.region_3d.view_distance, e.shading.color_type) for e in spaces]


def test_the_first_step_shows_a_draft_and_esc_restores_the_view(scene, tmp_path, monkeypatch):
    steps, made = watched_build(tmp_path, monkeypatch)
    before, seen = everything(), views()
    with closing(steps):
        next(steps)
        assert len(made) == 1
        assert everything() == before
        assert views() != seen
    assert views() == seen


def test_the_draft_comes_nearer_to_the_land(scene, tmp_path, monkeypatch):
    steps, made = watched_build(tmp_path, monkeypatch)
    list(steps)
    first, last = (np.std(each.heights - scenes.heights()) for each in (made[0], made[-1]))
    assert last < first


def test_a_script_gets_no_draft(scene, tmp_path, monkeypatch):
    _, made = watched_build(tmp_path, monkeypatch)
    bpy.ops.tilegen.generate()
    assert not made
