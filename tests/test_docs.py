"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest
from support import ROOT, read_raster

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_walkthrough(cli, checkout):
    for line in "".join(blocks("walkthrough.md", "sh")).splitlines():
        assert cli(*shlex.split(line)[1:])[0] == 0, line
    assert (
        cli("classify", "data/virginia.tif", "--model", "final.model.json", "-o", "b.tif")[0] == 0
    )
    assert (read_raster("b.tif") == read_raster("final.tif")).all()


def test_the_python_page(checkout):
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    assert len(names["result"].centers) == 3 and read_raster("map.tif").max() == 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall("^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]
