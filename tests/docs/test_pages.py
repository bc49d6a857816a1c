"""Every block is tested, every link leads somewhere, and the picture is real."""

import re
import runpy
import tomllib
from collections import Counter
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gates.pipeline.registry import open_workspace
from gates.workspace.steps import Steps
from tests.docs.manual import COVERED, DOCS, PAGES, README, blocks, examples, tokens

# By page, how the blocks begin that install or benchmark. They take minutes, or need the network.
CANNOT_RUN = {
    README: ("python3 -m venv .venv",),
    "guide.md": ("python3 -m venv .venv",),
    "measurements.md": ("./dev bench", "python -m benches.teamwork"),
}
CONFIGS = [(page, nth) for page in PAGES for nth in range(len(examples(page, "toml")))]


@pytest.mark.parametrize("page", PAGES)
def test_every_block_has_a_test(page):
    for file in Path(__file__).parent.glob("test_*_examples.py"):
        import_module(f"tests.docs.{file.stem}")
    seen, untested = Counter(), []
    for language, content in blocks(page):
        if language != "toml" and (page, language, seen[language]) not in COVERED:
            untested.append(content)
        seen[language] += 1
    excuses = CANNOT_RUN.get(page, ())
    assert [it for it in untested if not it.startswith(excuses)] == []
    assert len(untested) == len(excuses)


@pytest.mark.parametrize(("page", "nth"), CONFIGS)
def test_every_config_loads(repo, page, nth):
    config = examples(page, "toml")[nth]
    members = [it.lstrip("!").replace("*", "one") for it in tomllib.loads(config).get("members", ())]
    repo.stage({"gates.toml": config, **{f"{folder}/gates.toml": "" for folder in members}})
    with open_workspace(repo.root) as workspace:
        assert workspace.config.tables.keys() == tomllib.loads(config).keys() - {"version"}
        assert bool(Steps.of(workspace.config).by_name) == ("steps" in workspace.config.tables)


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [it.attrs.get("href") or it.attrs["src"] for it in inline if it.type in ("link_open", "image")]
    local = [it.partition("#") for it in targets if "://" not in it]
    here = DOCS / page
    return [((here.parent / path if path else here).resolve(), anchor) for path, _, anchor in local]


def anchors(file):
    """As GitHub makes them from headings."""
    found = tokens(file)
    titles = [found[n + 1].content for n, it in enumerate(found) if it.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert {it.resolve() for it in DOCS.glob("*.md")} - {file for file, _ in links(README)} == set()


def test_the_picture_is_what_gates_prints():
    def words(svg):
        return [it.text for it in ElementTree.fromstring(svg).findall(".//{*}text")]

    picture = runpy.run_path(str(DOCS / "picture.py"))
    session = picture["session"]()
    assert "error[cite/moved]" in session.plain
    assert session.plain.endswith("`src/net.py:12`.")
    drawn = picture["PICTURE"].read_text("utf-8")
    assert words(drawn) == words(picture["draw"](session)), "run `python docs/picture.py`"
