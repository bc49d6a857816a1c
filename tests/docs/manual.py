"""The manual's pages and fenced blocks, and the means to run a block."""

import subprocess
from functools import cache

import pytest
from markdown_it import MarkdownIt

from tests.support import PROJECT

ROOT = PROJECT
DOCS = ROOT / "docs"
README = "../README.md"
PAGES = [README, *sorted(it.relative_to(DOCS).as_posix() for it in DOCS.rglob("*.md"))]
# The page of a test's own repository that holds its citations.
PAGE = "docs/a.md"
# The blocks that a test has claimed, as (page, language, nth).
COVERED = set()


def text(page):
    return (DOCS / page).read_text("utf-8")


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(text(page))


def blocks(page):
    return [(it.info, it.content) for it in tokens(page) if it.type in ("fence", "code_block")]


def examples(page, language):
    return [content for info, content in blocks(page) if info == language]


def covers(page, language, nth=0):
    """Gives the test that block as `example`."""
    COVERED.add((page, language, nth))
    return pytest.mark.parametrize("example", [(page, language, nth)], indirect=True, ids=[page])


def shell(repo, command):
    return subprocess.run(
        ["bash", "-c", command], cwd=repo.root, input="", capture_output=True, text=True, timeout=120
    )


def run_lines(repo, example, *codes, before=""):
    """Runs each line, holds it to its exit code, and returns what each printed."""
    printed = []
    for line, code in zip(example.splitlines(), codes, strict=True):
        done = shell(repo, f"{before}\n{line}")
        assert done.returncode == code, f"{line}\n{done.stdout}{done.stderr}"
        printed.append(done.stdout)
    return printed


def install(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)
