import json
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image
from samples import ROOT, load, project, write_hills, write_project

from tilegen.cli import main

PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("C*.md"), *(ROOT / "docs").rglob("*.md")})]
GUIDES = ROOT / "docs" / "guides"
BARE = "--set", "scatter.enabled=false"
# A block that is not a command goes into the file that is named just before it.
BLOCK = re.compile(r"(?:`([\w.]+)`:\s+)?```(\w+)\n(.*?)```", re.DOTALL)


def example(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def links(page):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert runpy.run_path(ROOT / "tools" / "update_docs.py")["updated"](text) == text
    for name, anchor in links(page):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_page_and_picture_is_linked_to():
    linked = {(page.parent / name).resolve() for page in PAGES for name, _ in links(page)}
    assert {*(ROOT / "docs").rglob("*.md"), *(ROOT / "docs").rglob("*.jpg")} - linked == set()


def test_the_manual_is_short():
    manual = (page for page in PAGES if page.name != "CONTRIBUTING.md")
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in manual) < 30_000


def test_the_example_files_are_read(tmp_path):
    shutil.copytree(project("corners").parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "world.toml").write_text(
        example("projects.md", "toml") + example("look.md", "toml")
    )
    (tmp_path / "spread.txt").write_text(example("maps.md", "text"))
    (tmp_path / "types.toml").write_text(example("land.md", "toml") + example("scatter.md", "toml"))
    files = {
        "maps.dispersion": f"{tmp_path}/spread.txt",
        "maps.dictionary": f"{tmp_path}/types.toml",
    }
    world = load(tmp_path / "world.toml", files)
    assert world.below.tolist() == [[30, 2, 20], [0, 10, 5]]
    assert world.type_of((2, 1)).parameters["wind"] == 90


@pytest.mark.slow
def test_the_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example("scripting.md", "python"), names)
    assert names["terrain"].cell_size == 4
    assert names["point"][2] == 200


def run_commands(block, *more):
    # Renders, long erosion and fine grids have tests of their own, and would take minutes here.
    quick = re.sub(r"--erode \d+", "--erode 2", block).replace("--render", "--shaded-map")
    quick = re.sub(r"resolution=(\d+)", lambda match: f"resolution={int(match[1]) // 4}", quick)
    for program, *arguments in map(shlex.split, quick.splitlines()):
        if program == "git":
            subprocess.run([program, *arguments], check=True)
        else:
            assert (program, main([*arguments, *more])) == ("tilegen", 0)


def follow(page, *more):
    for name, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "sh":
            run_commands(block, *more)
        elif name:
            with Path(name).open("a", encoding="utf-8") as file:
                file.write(block)


@pytest.fixture
def folder(add_on, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", ["export.md", "scripting.md"])
@pytest.mark.slow
def test_the_commands_run(folder, page):
    write_hills(folder, 8, 8, resolution=8, more="scatter.enabled = false")
    follow(ROOT / "docs" / page)


def manifest(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.mark.slow
def test_the_valley_guide(folder):
    follow(GUIDES / "valley.md", *BARE)
    markers = manifest("game/terrain_godot.json")["play"]["markers"]
    assert [each["name"] for each in markers] == ["start"]


@pytest.mark.slow
def test_the_race_track_guide(folder):
    follow(GUIDES / "race-track.md", *BARE)
    lines = manifest("game/terrain_godot.json")["features"]["lines"]
    (track,) = (line["parts"] for line in lines if line["name"] == "track")
    assert [part["closed"] for part in track] == [True]


@pytest.mark.slow
def test_the_real_place_guide(folder):
    Image.fromarray(np.tile(np.arange(16, dtype=np.float32), (2, 1))).save("dem.tif")
    follow(GUIDES / "real-place.md", *BARE)
    assert manifest("level/terrain_unreal.json")["sea_level"] == 0


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.slow
def test_the_team_guide(folder):
    write_hills(folder, resolution=8, more="scatter.enabled = false")
    run_commands("git init\ngit config user.name Ann\ngit config user.email ann@example.org")
    follow(GUIDES / "team.md")
    merged_by = subprocess.check_output(["git", "check-attr", "merge", "height.png"], text=True)
    assert merged_by.split()[-1] == "tilegen"


@pytest.mark.slow
def test_the_own_art_guide(scene, folder):
    write_project(folder, [[50, 50]], [["forest", "town"]])
    Path("textures/grass").mkdir(parents=True)
    Image.new("RGB", (8, 8), "green").save("textures/grass/Grass004_2K-JPG_Color.jpg")
    for name in ("Pine", "House"):
        bpy.ops.mesh.primitive_cube_add(size=6)
        bpy.context.object.name = name
    bpy.data.libraries.write(str(folder / "art.blend"), set(scene.objects))
    follow(GUIDES / "own-art.md")
    exported = Path("level/terrain_gltf.glb").read_bytes()
    assert b"Pine" in exported
    assert b"House" in exported
