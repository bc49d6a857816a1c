"""`include`, `exclude`, `archive` and inline ignores."""

import pytest

from tests.support import SRC, lines

DOC = "See src/app.py:10.\n"


@pytest.mark.parametrize(
    ("config", "reported"),
    [
        ("", ["a.md", "docs/b.md", "docs/old/c.md"]),
        ('include = ["docs"]', ["docs/b.md", "docs/old/c.md"]),
        ('exclude = ["old/"]', ["a.md", "docs/b.md"]),
        ('exclude = ["*.md", "!docs/*.md"]', ["docs/b.md"]),
        ('archive = ["docs/**"]', ["a.md"]),
        ('archive = ["docs/**", "!CHANGELOG.md"]', ["CHANGELOG.md", "a.md"]),
        ('exclude = ["*.md", "dosc/**"]', ["gates.toml"]),
    ],
)
def test_patterns(repo, config, reported):
    repo.write(dict.fromkeys(("CHANGELOG.md", "docs/b.md", "docs/old/c.md"), DOC))
    repo.drift(DOC, "a.md")
    repo.write({"gates.toml": f"[cite]\n{config}\n"})
    assert [finding.path for finding in repo.cite().findings] == reported


def test_an_include_that_matches_nothing_is_no_pass(repo):
    repo.commit({"gates.toml": '[cite]\ninclude = ["dosc"]\n'})
    assert "gates.toml:2: `include`" in repo.refusal("cite")


def test_an_archive_is_checked_at_birth(repo):
    repo.drift(f"{DOC}\nAnd src/app.py:31.\n", "CHANGELOG.md")
    repo.commit({SRC: None})
    assert repo.statuses() == ["archived", "invalid"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("doc.md", "src/app.py:10 <!-- gates: ignore an example -->\nsrc/app.py:11\n"),
        ("doc.md", "<!-- gates: ignore — an example -->\nsrc/app.py:10\nsrc/app.py:11\n"),
        (
            "doc.md",
            "<!-- gates: ignore-start old -->\n\nsrc/app.py:10\n\n<!-- gates: ignore-end -->\nsrc/app.py:11\n",
        ),
        ("doc.rst", ".. gates: ignore an example\nsrc/app.py:10\nsrc/app.py:11\n"),
        ("doc.rs", "// src/app.py:10 // gates: ignore an example\n// src/app.py:11\n"),
    ],
)
def test_an_ignore_covers_what_it_says_and_is_counted(repo, name, text):
    repo.drift(text, name)
    assert repo.fix(name) == text.replace(":11", ":13")
    assert (repo.cite().exempted, repo.rules()) == ({"ignored": 1}, [])


def test_a_whole_file_can_be_ignored(repo):
    repo.drift(f"{DOC}\n<!-- gates: ignore-file all examples -->\n")
    assert repo.cite().verdict == "not_applicable"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("src/app.py:99 <!-- gates: ignore -->", ["cite/invalid", "cite/bad-ignore"]),
        ("<!-- gates: ignore-start old -->\nsrc/app.py:99", ["cite/bad-ignore", "cite/invalid"]),
        ("<!-- gates: ignore-end -->", ["cite/bad-ignore"]),
        ("<!-- gates: ignore-next-line why -->\nsrc/app.py:99", ["cite/bad-ignore", "cite/invalid"]),
        ("# gates: ignore-file in a heading\n\nsrc/app.py:99", ["cite/invalid"]),
        ("src/app.py:10 <!-- gates: ignore it is fine -->", ["cite/unused-ignore"]),
        ("Write `<!-- gates: ignore why -->` after src/app.py:99", ["cite/invalid"]),
    ],
)
def test_an_ignore_that_exempts_nothing(repo, text, rules):
    repo.commit({SRC: lines(), "doc.md": text})
    assert repo.rules() == rules
