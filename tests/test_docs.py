import re
import runpy
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from samples import ROOT, load, project, write_hills

import tilegen
from tilegen.cli import main

PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("C*.md"), *(ROOT / "docs").glob("*.md")})]


def example(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert runpy.run_path(ROOT / "tools" / "update_docs.py")["updated"](text) == text
    assert [
        link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()
    ] == []


def test_the_example_files_are_read(tmp_path):
    shutil.copytree(project("corners").parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "world.toml").write_text(example("maps.md", "toml"))
    (tmp_path / "spread.txt").write_text(example("maps.md", "text"))
    (tmp_path / "types.toml").write_text(example("types.md", "toml"))
    files = {
        "maps.dispersion": f"{tmp_path}/spread.txt",
        "maps.dictionary": f"{tmp_path}/types.toml",
    }
    world = load(tmp_path / "world.toml", files)
    assert world.below.tolist() == [[30, 2, 20], [0, 10, 5]]
    assert world.type_of((2, 1)).parameters["wind"] == 90


def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example("scripting.md", "python"), names)
    assert names["terrain"].cell_size == 4
    monkeypatch.setattr(tilegen, "build", lambda project: names["terrain"])  # the same, sooner
    exec(example("playtest.md", "python"), names)
    assert names["point"][2] == 200


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES[1:] if "```sh" in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
@pytest.mark.slow
def test_the_commands_run(add_on, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_hills(tmp_path, 8, 8, resolution=8, more="scatter.enabled = false")
    Image.fromarray(np.tile(np.arange(96, dtype=np.float32), (8, 1))).save("dem.tif")
    assert main(["world.toml", "--out", "land.blend"]) == 0
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    # Renders and long erosion have tests of their own, and would take minutes here.
    quick = re.sub(r"--erode \d+", "--erode 2", "".join(blocks)).replace("--render", "--shaded-map")
    commands = [shlex.split(line, comments=True) for line in quick.splitlines()]
    assert [(each[0], main(each[1:])) for each in commands] == [("tilegen", 0)] * len(commands)
