"""The merge driver for git."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tilegen.cli import main
from tilegen.files.png import png_bytes
from tilegen.maps.formats import read_raster
from tilegen.project.settings import Settings

BUILD = Path(__file__).resolve().parents[2] / "build.py"
PROJECT = "# Ours\nseed = 2  # lucky\n\n[grid]\nresolution = 8\n"
ROAD = '\n[features.{}]\nkind = "road"\npoints = [[0, 0], [5, 5]]\n'
UPRIGHT = '\n# To the mill\n[features.b]  # dirt\nkind = "road"\n'
UPRIGHT += "points = [\n  [0, 0], # gate\n  [5, 5],\n]\n"


def picture(dtype=np.uint8, **pixels):
    grey = np.zeros((2, 3), dtype)
    for name, value in pixels.items():
        grey[1, "abc".index(name)] = value
    return png_bytes(grey)


def merge(folder, name, *versions):
    files = [folder / each for each in ("base", "ours", "theirs")]
    for file, data in zip(files, versions, strict=True):
        file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return main(["--merge", *map(str, files), name]), files[1].read_bytes()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (
            PROJECT,
            PROJECT + ROAD.format("c"),
            PROJECT + UPRIGHT,
            PROJECT + UPRIGHT + ROAD.format("c"),
        ),
        (
            PROJECT + UPRIGHT,
            PROJECT.replace("8", "9") + UPRIGHT,
            PROJECT,
            PROJECT.replace("8", "9"),
        ),
        (
            PROJECT,
            PROJECT.replace("2", "3"),
            PROJECT.replace("lucky", "odd"),
            PROJECT.replace("2  # lucky", "3  # odd"),
        ),
        (
            "[hills]\r\nrain = 1\r\n",
            "[hills]\r\nrain = 2\r\n",
            "[Hills]\nrain = 1\n# red\nGround = 800000\n",
            '[hills]\r\nrain = 2\r\n# red\r\nground = "800000"\r\n',
        ),
    ],
)
def test_keys_and_comments_merge(tmp_path, base, ours, theirs, merged):
    assert merge(tmp_path, "a.toml", base, ours, theirs) == (0, merged.encode())


A = ROAD.format("a")


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs", "said"),
    [
        ("a.toml", "seed = 1", "seed = 2", "Seed = 3", "seed"),
        ("a.toml", A, A + "width = 3\n", A.replace("5]", "6]"), "features.a"),
        ("a.toml", A, "", A + "width = 3\n", "features.a"),
        ("a.toml", "", '[a]\ncolor = "#010203"', '[b]\ncolor = "#010203"', "#010203"),
        ("a.toml", "[tool]\na = 1", "[tool]\na = 2", "[tool]\na = 1\nb = 1", "project"),
        ("a.txt", "1 2\n3 4\n", "1 2\n3 5\n", "1 2\n3 6\n", "line 2, cell 2"),
        ("a.txt", "A b c\n1 2\n3 4\n", "D b c\n1 2\n3 4\n", "E b c\n1 2\n3 4\n", "E b c"),
        ("a.txt", "buy milk\nsell eggs\n", "buy tea\nsell eggs\n", "get milk\nsell eggs\n", "map"),
        ("a.png", b"", b"\x89PNG2", b"\x89PNG3", "both versions added"),
        ("a.txt", "", "ww\npp\n", "ww\nph\n", "both versions added"),
        ("a.txt", "", "1 2\n3 4\n", "1 2\n3 5\n", "line 2, cell 2"),
        ("a.py", "1 2\n", "1 3\n", "4 2\n", "no PNG"),
        ("a.txt", b"\0\1\2", b"\0\1\3", b"\0\1\4", "not a text"),
        ("a.png", b"\x89PNG1", b"\x89PNG2", b"\x89PNG3", "damaged"),
    ],
)
def test_a_conflict_is_named_and_changes_nothing(tmp_path, capsys, name, base, ours, theirs, said):
    code, left = merge(tmp_path, name, base, ours, theirs)
    assert (code, left) == (1, ours if isinstance(ours, bytes) else ours.encode())
    assert said in capsys.readouterr().err


def test_a_dispersion_file_that_both_added_merges(tmp_path):
    ours, theirs = "# metres\n1/2 -\n- -\n", "# metres\n- -\n- 3/4\n"
    merged = b"# metres\n1/2 -\n- 3/4\n"
    assert merge(tmp_path, "dispersion.txt", "", ours, theirs) == (0, merged)


def test_one_pixel_painted_twice_is_a_conflict(tmp_path, capsys):
    ours = picture(c=1)
    assert merge(tmp_path, "a.png", picture(), ours, picture(c=2)) == (1, ours)
    assert "(2, 1)" in capsys.readouterr().err


@pytest.mark.install
def test_git_merges_two_branches(tmp_path):
    def git(*words):
        person = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *person, *words], cwd=tmp_path, check=True, capture_output=True)

    def commit(height, terrain, project):
        (tmp_path / "height.png").write_bytes(height)
        (tmp_path / "my terrain.txt").write_bytes(terrain.encode())
        (tmp_path / "world.toml").write_bytes(project.encode())
        git("add", ".")
        git("commit", "-m", "Paint")

    git("init", "-b", "main")
    command = shlex.join([sys.executable, str(BUILD), "--merge"])
    git("config", "merge.tilegen.driver", f"{command} %O %A %B %P")
    (tmp_path / ".gitattributes").write_text("* merge=tilegen -text\n")
    commit(picture(), "www\nppp\n", PROJECT)
    git("checkout", "-b", "other")
    commit(picture(np.uint16, a=1000), "fww\nppp\n", PROJECT + ROAD.format("a"))
    git("checkout", "main")
    commit(picture(c=255), "wwh\nppp\n", PROJECT + ROAD.format("b"))
    git("merge", "other", "-m", "Merge")
    heights = read_raster(tmp_path / "height.png", Settings()).values[..., 0]
    assert heights.tolist() == [[0, 0, 0], [1000, 0, 65535]]
    assert (tmp_path / "my terrain.txt").read_text() == "fwh\nppp\n"
    assert (tmp_path / "world.toml").read_text() == PROJECT + ROAD.format("a") + ROAD.format("b")
