import io
import struct

import bpy
import numpy as np
import pytest
import scenes
from PIL import Image, ImageCms
from samples import COLORS, project, write_project

from tilegen import InputError
from tilegen.cli import main
from tilegen.files.migrations import PANEL_FORMAT
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.project.dictionary import read_dictionary
from tilegen.project.project_file import check_values, read_project
from tilegen.project.settings import Settings

SRGB = ImageCms.createProfile("sRGB")
NAMES = np.array(list(COLORS))
PALETTE = np.array(list(COLORS.values()), np.uint8)
BLOCKS = np.random.default_rng(2).integers(0, 9, (5, 6))


def read(folder, picture, name="terrain.png", saving=None, **settings):
    if isinstance(picture, str):
        (folder / name).write_text(picture)
        size = (3, 2)
    else:
        picture = (
            picture
            if isinstance(picture, Image.Image)
            else Image.fromarray(np.array(picture, np.uint8))
        )
        picture.save(folder / name, **saving or {})
        size = picture.size
    Image.new("L", size).save(folder / "height.png")
    files = {"height_map": str(folder / "height.png"), "terrain_map": str(folder / name)}
    painted = read_painted(Settings(**files, resolution=2, **settings), Readers())
    return painted.type_index, " ".join(painted.remarks)


def test_colours_a_few_steps_off_match_silently(tmp_path):
    index, notes = read(tmp_path, PALETTE[BLOCKS] + np.array([3, -2, 5]))
    assert (index == BLOCKS).all()
    assert not notes


@pytest.mark.parametrize("smoothing", ["BILINEAR", "BICUBIC", "LANCZOS", "jpeg"])
def test_blends_and_jpeg_noise_are_resolved_and_counted(tmp_path, smoothing):
    truth = BLOCKS.repeat(16, 0).repeat(16, 1)
    sharp = Image.fromarray(PALETTE[truth])
    if smoothing == "jpeg":
        index, notes = read(tmp_path, sharp, "terrain.jpg")
    else:
        index, notes = read(tmp_path, sharp.resize((67, 53), Image.Resampling[smoothing]))
        truth = np.array(Image.fromarray(truth.astype(np.uint8)).resize((67, 53), 0))
    assert (index == truth).mean() > 0.96
    assert "pixels, the first at" in notes


def test_a_blend_is_not_taken_for_a_third_type(tmp_path):
    water, desert = PALETTE[[0, 5]].astype(int)
    index, _ = read(tmp_path, [[water, water, (11 * water + 9 * desert) // 20, desert, desert]])
    assert NAMES[index[0]].tolist() == ["water"] * 3 + ["desert"] * 2
    nearly_mountains = np.rint(0.42 * water + 0.58 * PALETTE[2])
    index, _ = read(tmp_path, [[water, nearly_mountains, PALETTE[2]]])
    assert NAMES[index[0]].tolist() == ["water", "hills", "hills"]


def test_a_jpeg_of_single_tiles_is_read_right_or_refused(tmp_path):
    sharp = Image.open(project("island").with_name("terrain.png")).convert("RGB")
    truth = read(tmp_path, sharp)[0]
    fine = {"quality": 90, "subsampling": 0}
    assert (read(tmp_path, sharp, "terrain.jpg", fine)[0] == truth).all()
    for quality in (75, 100):
        with pytest.raises(InputError, match=r"terrain\.jpg: JPEG has blurred.*PNG"):
            read(tmp_path, sharp, "terrain.jpg", {"quality": quality})
    guessed, notes = read(tmp_path, sharp, "terrain.jpg", unknown_colors="nearest")
    assert (guessed == truth).mean() > 0.6
    assert "JPEG noise" in notes


def test_an_older_blend_or_project_goes_on_reading_its_jpeg(tmp_path):
    panel = PANEL_FORMAT.upgraded({"settings": {"maps.terrain": "types.JPG"}}, 2, "")
    assert panel["settings"]["maps.unknown_colors"] == "nearest"
    for number, wanted in (1, "nearest"), (2, None):
        (path := tmp_path / "world.toml").write_text(f'format = {number}\nmaps.terrain = "a.jpeg"')
        assert read_project(path).get("maps.unknown_colors") == wanted
    assert len(check_values({"maps.terrain": "a.jpg"}, "overrides", tmp_path)) == 1


def make_wide_profile():
    """Adobe RGB's primaries, relative to D50, with sRGB's curve."""
    profile = bytearray(ImageCms.ImageCmsProfile(SRGB).tobytes())
    primaries = (
        (0.60974, 0.31111, 0.01947),
        (0.20528, 0.62567, 0.06087),
        (0.14919, 0.06322, 0.74457),
    )
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(65536 * each) for each in xyz))
    return bytes(profile)


def paint_wide(blocks):
    srgb = Image.fromarray(PALETTE[blocks])
    return ImageCms.profileToProfile(srgb, SRGB, io.BytesIO(make_wide_profile()))


@pytest.mark.parametrize("name", ["terrain.png", "terrain.tif"])
def test_a_colour_profile_is_applied_unless_the_numbers_are_the_types(tmp_path, name):
    saving, wide = {"icc_profile": make_wide_profile()}, np.array(paint_wide(BLOCKS))
    assert np.abs(wide.astype(int) - PALETTE[BLOCKS]).max() > 20
    mixed = np.vstack([wide[:1], PALETTE[BLOCKS[1:]]])
    for pixels in (wide, mixed, PALETTE[BLOCKS], PALETTE[BLOCKS] + np.array([3, -2, 5])):
        index, notes = read(tmp_path, pixels, name, saving)
        assert (index == BLOCKS).all()
        assert not notes
    with pytest.raises(InputError, match="no terrain type"):
        read(tmp_path, wide, name, {"icc_profile": b"damaged"})


def test_a_merged_map_keeps_its_profile(tmp_path):
    versions = np.array([BLOCKS] * 4)
    versions[[1, 3], 0, 0], versions[[2, 3], 4, 5] = (BLOCKS[0, 0] + 1) % 9, (BLOCKS[4, 5] + 1) % 9
    paths = [str(tmp_path / f"{name}.png") for name in ("base", "ours", "theirs")]
    for blocks, path in zip(versions, paths, strict=False):
        paint_wide(blocks).save(path, icc_profile=make_wide_profile())
    assert main(["--merge", *paths, "terrain.png"]) == 0
    assert (read(tmp_path, Image.open(paths[1]))[0] == versions[3]).all()


def test_transparent_pixels_take_the_type_around(tmp_path):
    picture = np.dstack([PALETTE[np.full((9, 9), 4)], np.full((9, 9), 255)])
    picture[:, 1:] = (*PALETTE[7], 0)
    index, notes = read(tmp_path, picture)
    assert (index == 4).all()
    assert "transparent at 72 pixels, the first at (1, 0)" in notes


def test_unknown_colours_are_listed_or_read_as_the_nearest(tmp_path):
    picture = [[PALETTE[7]] * 3, [(250, 0, 90), (250, 0, 90), PALETTE[7]]]
    with pytest.raises(InputError, match=r"#FA005A \(2 pixels, the first at \(0, 1\).*nearest"):
        read(tmp_path, picture)
    index, notes = read(tmp_path, picture, unknown_colors="nearest")
    assert (index == 7).all()
    assert "unknown colours at 2 pixels" in notes


def test_one_click_adds_the_meant_colours_but_not_their_blends(scene, tmp_path, capfd):
    path = write_project(tmp_path, np.zeros((20, 20)), [["plains"] * 20] * 20, resolution=2)
    sharp = Image.new("RGB", (50, 50), (255, 0, 255))
    sharp.paste((0, 255, 255), (0, 0, 23, 50))
    sharp.resize((20, 20), Image.Resampling.BILINEAR).save(tmp_path / "terrain.png")
    scenes.load(path)
    with pytest.raises(RuntimeError, match="no terrain type has #FF00FF"):
        bpy.ops.tilegen.generate()
    assert "Added 2 types" in scenes.said(capfd, bpy.ops.tilegen.add_unknown_colors)
    bpy.ops.tilegen.generate()
    assert any(name.endswith("_00FFFF") for name in scenes.tiles()[0, 0].data.attributes.keys())  # noqa: SIM118


@pytest.mark.parametrize(
    "text",
    [
        "wpm\nevt",
        "The island\n\nW P M\nE V T\n",
        "# map\nwater,Plains,m\nmesa,volcano,town\n,,",
        "1 wpm\n2 evt",
        "Map\nw p m\ne v t",
        "Wpm\nevt",
        ";0;1;2\n0;w;p;m\n1;e;v;t",
    ],
)
def test_a_grid_of_letters(tmp_path, text):
    index, _ = read(tmp_path, text, "terrain.txt")
    assert NAMES[index].tolist() == [["water", "plains", "mountains"], ["mesa", "volcano", "town"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wpm\nexv", 'line 2, cell 2: no type is "x".*e mesa'),
        ("wpm\nev\nwww", "line 2: it has 2"),
        ("water,plains,hills\nmountain,forrest,desert", 'Did you mean "mountains"'),
        ("w,p,m\ne,-1,v", "line 2, cell 2: this cell is empty"),
        ("wp\nev", "2 x 2 pixels"),
    ],
)
def test_a_wrong_grid_of_letters_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "terrain.txt")


@pytest.mark.parametrize(
    ("name", "line", "word"),
    [
        ("world.toml", "types.t{}.color = [1, 2, 3]", "64 types"),
        ("world.toml", "[types.hills.scatter.r{}]", "32 rules"),
        ("world.toml", "[climates.c{}]", "32 climates"),
        ("types.toml", '["type {}"]', "64 types"),
    ],
)
def test_too_many_tables_are_refused_before_the_file_is_parsed(tmp_path, name, line, word):
    (tmp_path / name).write_text("\n".join(map(line.format, range(5000))) + "\n[ no TOML")
    with pytest.raises(InputError, match=word):
        (read_project if name == "world.toml" else read_dictionary)(tmp_path / name)
