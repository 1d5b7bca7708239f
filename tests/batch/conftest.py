"""The small world that the tests of regions share."""

import pytest
from region_runs import SMALL, export, files
from samples import write_hills


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A project, and its files from one process."""
    folder = tmp_path_factory.mktemp("small")
    source = write_hills(folder, 8, 5)
    assert export(source, folder / "out", *SMALL, "--jobs", "1") == 0
    return source, files(folder / "out")
