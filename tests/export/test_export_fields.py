"""Each height format, decoded by its engine's own formula."""

import re

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export, exr, from_above, picture
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Matrix
from PIL import Image
from samples import project, write_hills, write_project

from tilegen.export.targets import unity
from tilegen.export.targets.unreal import layout


@pytest.fixture
def corners(scene):
    scenes.generate(project("corners"))
    scene.tilegen.export.scatter = "none"
    return scene


def assert_is_the_ground(heights, west, north, across, down, step):
    """At some samples, by Blender's rays."""
    rows, columns = (np.linspace(1, count - 2, 9).astype(int) for count in heights.shape)
    expected = from_above(*np.meshgrid(west + columns * across, north - rows * down))
    np.testing.assert_allclose(heights[np.ix_(rows, columns)], expected, atol=step + 5e-4)


def test_heightmap_holds_every_vertex_in_three_formats(corners, tmp_path):
    scenes.sculpt(scenes.tiles()[1, 1], np.s_[5, 5], (0, 0, 12))
    manifest, ours = export(tmp_path, "heightmap"), scenes.heights()
    (low, high), (chunk,) = manifest["height_range"], manifest["chunks"]
    steps = picture(tmp_path / chunk["height"]["png"])
    np.testing.assert_allclose(low + steps / 65535 * (high - low), ours, atol=(high - low) / 65535)
    assert (np.fromfile(tmp_path / chunk["height"]["raw"], "<u2").reshape(33, 49) == steps).all()
    np.testing.assert_allclose(exr(tmp_path / chunk["height"]["exr"]), ours, atol=1e-4)
    assert chunk["resampling_error"]["max"] == 0
    layers = {name: picture(tmp_path / file) for name, file in chunk["weights"].items()}
    assert (sum(layers.values()) == 255).all()
    for name, weight in layers.items():
        np.testing.assert_allclose(weight / 255, scenes.layer(f"type_{name}"), atol=0.01)


def test_chunks_share_their_edges_and_one_range(corners, tmp_path):
    manifest = export(tmp_path, "heightmap", chunk=2)
    west, east = (picture(tmp_path / each["height"]["png"]) for each in manifest["chunks"])
    assert (west.shape, east.shape) == ((33, 33), (33, 17))
    assert (west[:, -1] == east[:, 0]).all()
    whole = export(tmp_path, "heightmap", chunk=0)["chunks"][0]
    assert (picture(tmp_path / whole["height"]["png"]) == np.hstack([west, east[:, 1:]])).all()


def unity_heights(folder, chunk):
    """Value / 65536 of the size's Y, with the first row at the least Z, which is south."""
    side, (_, height, _), (_, base, _) = chunk["size"][0], chunk["terrain_size"], chunk["position"]
    steps = np.fromfile(folder / chunk["height"]["raw"], "<u2").reshape(side, side)
    return base + steps[::-1] / 65536 * height


@pytest.mark.parametrize("most", [4096, 32])
def test_unity(corners, tmp_path, monkeypatch, most):
    monkeypatch.setattr(unity, "MAX_QUADS", most)
    chunks = export(tmp_path, "unity")["chunks"]
    assert [each["height"]["raw"] for each in chunks] == (
        ["terrain_unity.raw"]
        if most > 48
        else ["terrain_unity_00_00.raw", "terrain_unity_01_00.raw"]
    )
    for chunk in chunks:
        heights, (width, height, length) = unity_heights(tmp_path, chunk), chunk["terrain_size"]
        quads, (west, _, south) = len(heights) - 1, chunk["position"]
        assert quads in (32, 64, 128, 256, 512)
        assert_is_the_ground(
            heights, west, south + length, width / quads, length / quads, height / 65536
        )
        splats = np.concatenate([picture(tmp_path / each) for each in chunk["weights"]], axis=-1)
        assert splats.shape == (quads, quads, 8)
        assert (splats.sum(axis=-1) == 255).all()
    assert sum(each["terrain_size"][0] for each in chunks) == 768


def test_unreal(corners, tmp_path):
    (chunk,) = export(tmp_path, "unreal")["chunks"]
    steps = picture(tmp_path / chunk["height"]["png"])
    (x, y, z), (across, down, scale) = chunk["location"], chunk["scale"]
    heights = (z + (steps - 32768) / 128 * scale) / 100
    assert_is_the_ground(
        heights[:33, :49], x / 100, -y / 100, across / 100, down / 100, scale / 12800
    )
    quads = chunk["section_size"] * chunk["sections_per_component"] * np.array(chunk["components"])
    assert steps.shape == (quads[1] + 1, quads[0] + 1)
    assert (across, down, chunk["resampling_error"]["max"]) == (1600, 1600, 0)
    assert (picture(tmp_path / chunk["holes"]) == 0).sum() == 33 * 49
    assert (sum(picture(tmp_path / each) for each in chunk["weights"].values()) == 255).all()


def test_unreal_gets_the_numbers_of_a_worked_example(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 1, resolution=63))
    (chunk,) = export(tmp_path, "unreal", low=-50, high=350, scatter="none")["chunks"]
    assert (chunk["size"], chunk["resampling_error"]["max"]) == ([127, 64], 0)
    text = (tmp_path / "terrain_unreal.txt").read_text()
    assert "406.349206, 406.349206, 78.125" in text
    assert "Location to 0, 0, 15000" in text


@given(st.integers(2, 8160), st.integers(2, 8160))
def test_unreal_accepts_every_layout(across, down):
    fit = layout(np.array([across, down]))
    assert fit.section in (7, 15, 31, 63, 127, 255)
    assert fit.components.prod() <= 1024
    assert (fit.quads >= (across, down)).all()
    assert layout(np.array([3 * across, down])).quads.max() <= 8191


@pytest.mark.parametrize("side", [505, 1009, 2017, 4033, 8129])
def test_unreals_recommended_sizes_stay(side):
    assert (layout(np.array([side - 1] * 2)).quads == side - 1).all()


def test_godots_plugins(corners, tmp_path):
    regions, square = (export(tmp_path, e)["chunks"][0][e] for e in ("terrain3d", "hterrain"))
    ours = scenes.heights()
    heights = exr(tmp_path / regions["height"])
    assert (heights.shape, regions["spacing"]) == ((256, 256), [16, 16])
    np.testing.assert_allclose(heights[:33, :49], ours, atol=1e-4)
    bits = exr(tmp_path / regions["control"]).view(np.uint32)
    holes = bits >> 2 & 1
    assert (holes[:33, :49].sum(), holes.sum()) == (0, 256**2 - 33 * 49)
    weights = np.array([scenes.layer(f"type_{name}") for name in regions["layers"]])
    base, overlay, blend = (
        each[:33, :49] for each in (bits >> 27, bits >> 22 & 31, bits >> 14 & 255)
    )
    assert (base == weights.argmax(axis=0)).all()
    first, second = (np.take_along_axis(weights, each[None], 0)[0] for each in (base, overlay))
    np.testing.assert_allclose(
        blend / 255, second / (first + second) * (base != overlay), atol=0.003
    )

    heights = exr(tmp_path / square["height"])
    assert heights.shape == (513, 513)
    assert_is_the_ground(heights, 0, 0, *square["spacing"], 0)
    assert (picture(tmp_path / square["splat"]).sum(axis=-1) == 255).all()


def test_the_resampling_error_is_reported(corners, tmp_path, capfd):
    ours = scenes.heights()
    (chunk,) = export(tmp_path, "heightmap", size=25)["chunks"]
    between = np.array(
        [np.interp(np.arange(49), np.arange(0, 49, 2), row) for row in ours[::2, ::2]]
    )
    between = np.array(
        [np.interp(np.arange(33), np.arange(0, 33, 2), each) for each in between.T]
    ).T
    assert chunk["resampling_error"]["max"] == pytest.approx(np.abs(between - ours).max(), abs=1e-3)
    said = re.search(r"at most ([\d.]+) m off", "".join(capfd.readouterr()))
    assert float(said[1]) == pytest.approx(np.abs(between - ours).max(), abs=2e-3)


def test_masks_on_a_known_slope(scene, tmp_path):
    grey = [[120 - 40 * y] * 3 for y in range(4)]
    more = "drainage.enabled = false\nscatter.enabled = false"
    scenes.load(write_project(tmp_path, grey, [["plains"] * 3] * 4, "0 0 0\n" * 4, more))
    scene.tilegen.sea_level = 50
    bpy.ops.tilegen.generate()
    masks = export(tmp_path, "heightmap")["chunks"][0]["masks"]
    facing_south = np.array([0, -40, 256]) / np.hypot(40, 256) * 127.5 + 127.5
    np.testing.assert_allclose(picture(tmp_path / masks["normal"])[32, 24], facing_south, atol=1)
    assert ((picture(tmp_path / masks["water"]) == 255) == (scenes.heights() < 50)).all()
    flipped = picture(tmp_path / export(tmp_path, "unreal")["chunks"][0]["masks"]["normal"])
    assert flipped[len(flipped) // 2, 24, 1] == pytest.approx(255 - facing_south[1], abs=1)


def test_flow_is_on_a_fixed_scale(corners, tmp_path):
    flow = picture(tmp_path / export(tmp_path, "heightmap")["chunks"][0]["masks"]["flow"])
    drained = scenes.layer("flow") > 100
    np.testing.assert_allclose(
        10 ** (2 + flow[drained] / 51), scenes.layer("flow")[drained], rtol=0.03
    )


def test_an_overhang_is_named_and_its_top_is_kept(corners, tmp_path, capfd):
    scenes.sculpt(scenes.tiles()[2, 1], np.s_[5:9, 6], (40, 0, 45))
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[5:9, 6], (2, 1, 0))
    manifest = export(tmp_path, "heightmap")
    assert manifest["overhangs"] == [[2, 1]]
    assert "topmost ground of tile_x02_y01." in "".join(capfd.readouterr())
    heights = exr(tmp_path / manifest["chunks"][0]["height"]["exr"])
    for row, column in ((22, 39), (22, 40), (6, 6)):
        expected = from_above(column * 16.0, row * -16.0 - 1e-4)
        assert heights[row, column] == pytest.approx(expected, abs=2e-3)


def test_a_pinned_range_holds_and_refuses_what_it_cannot(corners, tmp_path):
    bpy.ops.tilegen.pin_range()
    pinned = export(tmp_path, "unity")["height_range"]
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[2:-2, 2:-2], (0, 0, 60))
    assert export(tmp_path, "unreal")["height_range"] == pinned
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[8, 8], (0, 0, 600))
    with pytest.raises(RuntimeError, match=r"pinned to .* Widen export\.low"):
        export(tmp_path, "unity")
    bpy.ops.tilegen.pin_range()
    assert export(tmp_path, "unity")["height_range"][1] > pinned[1]


def test_a_selection_of_a_moved_and_stretched_terrain(corners, tmp_path):
    for obj in scenes.tiles().values():
        obj.location, obj.scale = np.array(obj.location) * (2, 1, 1) + (-300, 40, 9), (2, 1, 0.5)
    scenes.select((1, 1), (2, 1))
    (chunk,) = export(tmp_path, "unity")["chunks"]
    (width, height, length), (west, _, south) = chunk["terrain_size"], chunk["position"]
    assert (west, south, width, length) == pytest.approx((212, -472, 1024, 256))
    assert_is_the_ground(unity_heights(tmp_path, chunk), west, south + 256, 32, 8, height / 65536)


def within_the_deleted_tile(shape, across, down, offset=0.0):
    """Samples inside tile 1,0, with its edge of the map but not its borders."""
    y, x = (np.indices(shape) + offset) * np.reshape([down, across], (2, 1, 1))
    return (np.abs(x - 384) < 128 - 1e-3) & (y < 256 - 1e-3)


def assert_holes(found, across, down, offset=0.0):
    wanted = within_the_deleted_tile(found.shape, across, down, offset)
    assert wanted.any() and (found == wanted).all()


def test_a_deleted_tile_is_a_hole_in_every_height_field(corners, tmp_path, capfd):
    ours = scenes.heights()
    bpy.data.objects.remove(scenes.tiles()[1, 0])
    manifest = export(tmp_path, "heightmap")
    assert "Ground is missing in tile_x01_y00," in "".join(capfd.readouterr())
    assert manifest["holes"] == [[1, 0]]
    (chunk,) = manifest["chunks"]
    heights = exr(tmp_path / chunk["height"]["exr"])
    assert_holes(holes := np.isnan(heights), 16, 16)
    np.testing.assert_allclose(heights[~holes], ours[~holes], atol=1e-4)
    assert_holes(picture(tmp_path / chunk["height"]["png"]) == 0, 16, 16)
    assert_holes(picture(tmp_path / chunk["holes"]) == 255, 16, 16)

    (chunk,) = export(tmp_path, "unreal")["chunks"]
    assert_holes(picture(tmp_path / chunk["holes"])[:33, :49] == 255, *chunk["spacing"])
    (chunk,) = export(tmp_path, "unity")["chunks"]
    quads = picture(tmp_path / chunk["holes"]) == 255
    assert len(quads) == chunk["size"][0] - 1
    assert_holes(quads, *chunk["spacing"], offset=0.5)

    (chunk,) = export(tmp_path, "terrain3d")["chunks"]
    control = exr(tmp_path / chunk["terrain3d"]["control"]).view(np.uint32)
    assert_holes(control[:33, :49] & 4 > 0, 16, 16)
    (chunk,) = export(tmp_path, "hterrain")["chunks"]
    for own in (chunk["hterrain"], chunk["hterrain"]["surfaces"]):
        assert_holes(picture(tmp_path / own["color"])[..., 3] == 0, *chunk["hterrain"]["spacing"])
    for file in (chunk["shape"]["height"], chunk["height"]["r32"]):
        assert_holes(np.isnan(np.fromfile(tmp_path / file, "<f4")).reshape(33, 49), 16, 16)


def move_tiles(matrix):
    bpy.context.view_layer.update()
    for tile in scenes.tiles().values():
        tile.matrix_world = matrix @ tile.matrix_world


@pytest.mark.parametrize(
    "matrix",
    [
        Matrix.Rotation(0.6, 4, "Z"),
        Matrix.Rotation(np.pi, 4, "Z"),
        Matrix.Rotation(0.05, 4, "X"),
        Matrix.Scale(-1, 4, (1, 0, 0)),
    ],
    ids=["turned", "half a turn", "tilted", "mirrored"],
)
def test_a_turned_terrain_has_no_height_field(corners, tmp_path, matrix):
    move_tiles(matrix)
    for target in ("heightmap", "unity", "unreal"):
        with pytest.raises(RuntimeError, match=r"turned or mirrored.*Turn it back"):
            export(tmp_path / "out", target)
    assert not (tmp_path / "out").exists()


def test_godots_scene_is_turned_and_comes_alone(corners, tmp_path):
    move_tiles(Matrix.Rotation(0.6, 4, "Z"))
    manifest = export(tmp_path, "godot")
    assert not [*tmp_path.glob("*.exr"), *tmp_path.glob("*.r32")]
    assert (tmp_path / manifest["scene"]["file"]).is_file()
    middles = Glb(tmp_path / "terrain_godot_scene_c00_r00.glb").triangles("lod0").mean(1)[::97]
    np.testing.assert_allclose(middles[:, 2], from_above(*middles.T[:2]), atol=0.01)


def test_a_whole_turn_is_none(corners, tmp_path):
    for _ in range(3):
        move_tiles(Matrix.Rotation(2 * np.pi / 3, 4, "Z"))
    (chunk,) = export(tmp_path, "heightmap")["chunks"]
    np.testing.assert_allclose(exr(tmp_path / chunk["height"]["exr"]), scenes.heights(), atol=0.01)


@pytest.mark.parametrize("target", ["heightmap", "unity", "unreal", "godot", "gltf"])
def test_a_direct_map_with_smaller_last_tiles(scene, tmp_path, target):
    grey = np.random.default_rng(0).integers(0, 30, (21, 38))
    path = write_project(tmp_path, grey)
    Image.new("RGB", (9, 9), (10, 200, 90)).save(tmp_path / "skin.png")
    path.write_text(path.read_text() + 'direct = true\ntexture = "skin.png"\n')
    scenes.generate(path)
    manifest = export(tmp_path, target)
    assert manifest["bounds"]["max"][0] >= 37 * 16
    if target == "heightmap":
        (chunk,) = manifest["chunks"]
        np.testing.assert_allclose(exr(tmp_path / chunk["height"]["exr"]), grey, atol=1e-3)
        assert (picture(tmp_path / chunk["masks"]["color"]) == (10, 200, 90)).all()
