"""The installed zip, worked by mouse in Blender's window."""

import math

import numpy as np
import pytest
from blender_program import BLENDER, user_folder
from curves import write_slope
from promises import as_toml
from samples import project, write_hills
from window import blender_window

pytestmark = pytest.mark.blender


# The first Generate must last long enough to cancel. The second is small, as no GPU draws it.
SMALL_AFTER_THE_FIRST = """
import bpy
def shrink(started=[]):
    if bpy.context.window_manager.windows[0].modal_operators:
        started.append(True)
    elif started:
        bpy.context.scene.tilegen.resolution, bpy.context.scene.tilegen.scatter = 16, False
        return None
    return 0.01
bpy.app.timers.register(shrink, persistent=True)
"""


def test_cancel_generate_regenerate_and_edit_by_mouse(installed, tmp_path):
    with blender_window(BLENDER, user_folder(installed), tmp_path, SMALL_AFTER_THE_FIRST) as window:
        window.open_sidebar_tab("tilegen")
        generate = window.find_button("generate", start=100)
        regenerate_from = generate[1] + 250
        empty = window.screenshot(tmp_path / "empty.png")
        window.click(*generate)
        window.wait_for(lambda state: state["busy"])
        window.send("key", "Escape")
        assert not window.wait_for(lambda state: not state["busy"])["tiles"]
        window.click(*generate)
        built = window.wait_for(lambda state: len(state["tiles"]) == 256 and not state["busy"])

        def changed(state):
            return [name for name, now in state["tiles"].items() if now != built["tiles"][name]]

        window.point_at(*built["view"])  # the view is framed with the next redraw
        (name,) = window.click(*window.state["middles"]["tile_x07_y05"])["selected"]
        window.click(*window.find_button("regenerate", start=regenerate_from))
        assert changed(window.wait_for(changed)) == [name]

        window.point_at(*built["view"])
        shown = window.screenshot(tmp_path / "regenerated.png")
        window.send("key", "ctrl+z")
        window.wait_for(lambda state: state["tiles"] == built["tiles"])

        # Raised in Edit Mode, the tile draws its neighbours up with it.
        window.send("key", "Tab")
        entered = window.wait_for(lambda state: name not in state["tiles"])["ticks"]
        window.send("key", "a", "g", "z", "9", "Return")
        window.wait_for(lambda state: state["ticks"] > entered + 12)  # no hand is quicker
        window.send("key", "Tab")
        mended = window.wait_for(lambda state: len(changed(state)) > 1)
        around = {f"tile_x{x:02d}_y{y:02d}" for x in (6, 7, 8) for y in (4, 5, 6)}
        assert around <= set(changed(mended))
        assert len(changed(mended)) < 12, "beyond those, only its river may get a new bed"

    def green_share(image):
        red, green, blue = np.moveaxis(np.asarray(image.convert("RGB"), int), -1, 0)
        return ((green > red + 5) & (green > blue + 15)).mean()

    assert green_share(shown) > green_share(empty) + 0.01
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


def only_panels(*labels):
    """A script that leaves these panels alone in the sidebar, open."""
    return f"""
panels = [getattr(bpy.types, n) for n in dir(bpy.types) if n.startswith("TILEGEN_PT")]
for panel in panels:
    bpy.utils.unregister_class(panel)
for order, label in enumerate({labels}):
    (panel,) = (each for each in panels if each.bl_label == label)
    panel.bl_options, panel.bl_parent_id, panel.bl_order = set(), "", order
    bpy.utils.register_class(panel)
"""


ONLY_THE_TOOLS = """
import bpy
bpy.ops.tilegen.load_project(filepath={project!r})
bpy.ops.tilegen.generate()
keys = bpy.context.scene.tilegen
keys.erosion.steps, keys.export.folder, keys.viewport = 5, {folder!r}, 0
{only}
"""


def test_erode_drive_dig_and_export_by_mouse(installed, tmp_path):
    only = only_panels("Erosion", "Playtest", "Tank and Impacts", "Export")
    setup = ONLY_THE_TOOLS.format(project=str(project("corners")), folder=str(tmp_path), only=only)
    with blender_window(BLENDER, user_folder(installed), tmp_path, setup) as window:
        window.open_sidebar_tab("tilegen")
        buttons, top = {}, window.state["sidebar"][1]
        for name, skip in (
            ("erode", 90),
            ("walkability", 110),
            ("test_drive", 40),
            ("export", 180),
        ):
            start = max((y - top for _, y in buttons.values()), default=0) + skip
            buttons[name] = window.find_button(name, start, from_right=210)
        built = window.state
        window.click(*buttons["erode"])
        eroded = window.wait_for(
            lambda state: state["tiles"] != built["tiles"] and not state["busy"]
        )

        for answer in ("x", "Return"):
            window.click(*buttons["test_drive"])
            start = window.wait_for(lambda state: state["busy"] and state["eye"] != built["eye"])[
                "eye"
            ]
            window.send("keydown", "w")
            window.wait_for(lambda state, start=start: math.dist(state["eye"], start) > 3)
            window.send("keyup", "w", "mousemove_relative", 0, 250)
            window.send("click", 1)
            window.wait_for(lambda state: state["tiles"] != eroded["tiles"])
            window.send("key", "Escape")
            window.send("key", answer)
            left = window.wait_for(lambda state: not state["busy"])
            assert (left["tiles"] == eroded["tiles"]) == (answer == "x")
            assert left["meshes"] == eroded["meshes"]
            window.wait_for(lambda state: math.dist(state["eye"], built["eye"]) < 0.01)

        window.click(*buttons["walkability"])
        window.click(*buttons["export"])
        window.wait_for(lambda state: (tmp_path / "terrain_gltf.json").exists())
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


ONLY_DRAW = """
import bpy
bpy.ops.tilegen.load_project(filepath={project!r})
bpy.ops.tilegen.generate()
bpy.context.scene.tilegen.live = True
{only}
bpy.ops.ed.undo_push()
"""


def test_draw_a_road_and_move_a_point_by_mouse(installed, tmp_path):
    setup = ONLY_DRAW.format(project=str(write_slope(tmp_path)), only=only_panels("Draw"))
    with blender_window(BLENDER, user_folder(installed), tmp_path, setup) as window:
        window.open_sidebar_tab("tilegen")
        x, y = window.find_button("draw_feature", start=40)
        bare = window.state
        clicks = [bare["middles"][f"tile_x0{n}_y01"] for n in range(3)]

        def settled(unlike):
            return window.wait_for(lambda now: now["tiles"] != unlike["tiles"] and not now["busy"])

        window.click(x - 110, y)  # Road, left of River
        window.click(*clicks[0])
        cancelled = window.send("key", "Escape")
        assert not (cancelled["busy"] or cancelled["curves"])

        window.click(x - 110, y)
        for click in (*clicks, bare["middles"]["tile_x01_y02"]):
            window.click(*click)
        window.send("key", "BackSpace", "Return")
        drawn = settled(bare)
        assert drawn["selected"] == ["road_1"]
        np.testing.assert_allclose(drawn["curves"]["road_1"], clicks, atol=2)

        window.send("key", "Tab")
        window.click(*clicks[2])
        window.send("key", "g", "y", "3", "0", "Return")
        moved = settled(drawn)
        assert moved["tiles"]["tile_x00_y00"] == bare["tiles"]["tile_x00_y00"]
        window.wait_for(lambda state: state["mode"] == "EDIT")

        window.send("key", "ctrl+z")
        window.wait_for(lambda state: state["tiles"] == drawn["tiles"])
        window.send("key", "ctrl+z")
        window.wait_for(lambda state: state["curves"] == drawn["curves"])
        window.send("key", "Tab")
        window.wait_for(lambda state: state["mode"] == "OBJECT")
        window.send("key", "h")
        window.wait_for(lambda state: state["tiles"] == bare["tiles"])
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


def test_a_click_puts_a_marker_whose_flag_shows(installed, tmp_path):
    setup = ONLY_DRAW.format(project=str(write_slope(tmp_path)), only=only_panels("Draw"))
    with blender_window(BLENDER, user_folder(installed), tmp_path, setup) as window:
        window.open_sidebar_tab("tilegen")
        x, y = window.find_button("draw_feature", start=40)
        window.click(x - 110, y + 120)  # five rows down
        window.click(*window.state["middles"]["tile_x01_y01"])
        assert window.wait_for(lambda now: now["curves"] and not now["busy"])["selected"] == [
            "marker_1"
        ]
        window.point_at(*window.state["view"])
        shown = np.asarray(window.screenshot(tmp_path / "marker.png").convert("RGB"), int)
    assert (
        (shown[..., 1] > shown[..., 0] + 50) & (shown[..., 2] > 180) & (shown[..., 1] > 220)
    ).sum() > 5
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


ONE_TILE_SELECTED = """
import bpy
bpy.ops.tilegen.load_project(filepath={project!r})
bpy.context.scene.tilegen.scatter = False
bpy.ops.tilegen.generate()
for obj in bpy.context.scene.objects:
    obj.select_set(obj.name == "tile_x01_y01")
bpy.context.view_layer.objects.active = bpy.data.objects["tile_x01_y01"]
bpy.ops.ed.undo_push()
{only}
"""


def shows_a_red_card(window, path):
    """Cards are red if their variant would break a promise."""
    red, green, blue = np.moveaxis(np.asarray(window.screenshot(path).convert("RGB"), int), -1, 0)
    return ((red > 90) & (green < 40) & (blue < 40)).sum() > 10_000


def test_choose_a_variant_by_mouse(installed, tmp_path):
    world = write_hills(tmp_path, 3, 3, resolution=48)
    across = {"kind": "sight", "points": [[282, -384], [486, -384]]}
    world.write_text(world.read_text() + as_toml(across=across))
    setup = ONE_TILE_SELECTED.format(project=str(world), only=only_panels("Selected Tiles"))
    with blender_window(BLENDER, user_folder(installed), tmp_path, setup) as window:
        window.open_sidebar_tab("tilegen")
        button, built = window.find_button("choose_variant", start=60), window.state["tiles"]
        for answer in (("key", "Escape"), ("click", 1)):
            assert window.state["tiles"] == built
            opened = window.click(*button)["ticks"]
            window.wait_for(lambda state, at=opened: state["busy"] and state["ticks"] > at + 8)
            x, y = window.state["view"]
            window.point_at(x + 60, y - 100)
            window.wait_for(lambda state: shows_a_red_card(window, tmp_path / "choices.png"))
            window.send(*answer)
            window.wait_for(lambda state: not state["busy"])
        now = window.wait_for(lambda state: state["tiles"] != built)["tiles"]
        assert [name for name in now if now[name] != built[name]] == ["tile_x01_y01"]
        window.send("key", "ctrl+z")
        window.wait_for(lambda state: state["tiles"] == built)
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


COARSE = "import bpy; keys = bpy.context.scene.tilegen; keys.resolution, keys.scatter = 8, False"
ISLAND = [
    "wwwwwwwwwwwwwwww",
    "wwwwwwwwwwwwwwww",
    "wwwwwwwwwwwwwwww",
    "wwwwwwwwwwwwwwww",
    "wwwwppppppppwwww",
    "wwwppmmmmmmppwww",
    "wwwppppppppppwww",
    "wwwppppwwppppwww",
    "wwwppppppppppwww",
    "wwwpptpppptppwww",
    "wwwwppppppppwwww",
]


def test_paint_an_island_by_mouse(installed, tmp_path):
    with blender_window(BLENDER, user_folder(installed), tmp_path, COARSE) as window:
        window.open_sidebar_tab("tilegen")
        right, top = window.state["sidebar"]
        window.click(right - 210, top + 47)  # New Maps
        window.send("key", "Return")
        window.wait_for(lambda state: state["tiles"] and not state["busy"])
        window.point_at(*window.state["view"])

        def choose(name):
            place = ["water", "plains", "", "mountains", "", "", "", "town"].index(name)
            window.click(right - (86 if place % 2 else 210), top + 565 + 23 * (place // 2))

        def press(*tiles):
            window.press_along(
                *(window.state["middles"][f"tile_x{x:02}_y{y:02}"] for x, y in tiles)
            )

        def stroke(*tiles):
            press(*tiles)
            window.send("mouseup", 1)
            return window.wait_for(lambda state: not state["busy"])

        sea = window.send("key", "bracketright", "bracketright")
        press((5, 6), (10, 6))
        drafted = np.asarray(window.screenshot(tmp_path / "draft.png").convert("RGB"), int)
        x, y = sea["middles"]["tile_x06_y06"]
        _, green, blue = drafted[y - 5 : y + 5, x - 5 : x + 5].mean(axis=(0, 1))
        assert green > blue + 20
        window.send("key", "Escape")
        assert window.send("mouseup", 1)["tiles"] == sea["tiles"]

        stroke((5, 6), (10, 6), (10, 8), (5, 8))
        window.send("key", *["bracketleft"] * 4)
        choose("water")
        stroke((7, 7), (8, 7))
        choose("town")
        stroke((5, 9))
        stroke((10, 9))
        choose("mountains")
        low = stroke((5, 5), (10, 5))
        assert low["maps"]["types"][:11] == ISLAND

        window.click(right - 150, top + 490)  # Level, which begins with Raise
        window.send("keydown", "shift")  # fills the range
        high = stroke((7, 5))
        window.send("keyup", "shift")
        rise = np.subtract(high["maps"]["levels"], low["maps"]["levels"])
        assert np.argwhere(rise).tolist() == [[5, x] for x in range(5, 11)]
        assert rise.max() == pytest.approx(60)
        window.screenshot(tmp_path / "island.png")
        window.send("key", "ctrl+z")
        window.wait_for(
            lambda state: (state["tiles"], state["maps"]) == (low["tiles"], low["maps"])
        )
        again = stroke((5, 5))  # starts from the maps as they were
        assert np.count_nonzero(np.subtract(again["maps"]["levels"], low["maps"]["levels"])) == 1
    assert "Traceback" not in (tmp_path / "blender.log").read_text()
