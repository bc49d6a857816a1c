"""Code blocks that name the file which they quote."""

import pytest

from tests.support import SRC, shifted

STALE = ["cite/stale-quote"]
CODE = """\
    def drain(self, amount):
        # Never below empty.
        level = self.level - amount
        self.log("drain", level)
        return level
"""
SOURCE = f"class Pool:\n{CODE}"
DEDENTED = "".join(line[4:] for line in CODE.splitlines(keepends=True))


def indented(text, margin):
    return "".join(margin + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.md", lambda code: f"```python\n# src/app.py\n{code}```\n"),
        ("a.md", lambda code: f'```python title="src/app.py"\n{code}```\n'),
        ("a.md", lambda code: f"```python:src/app.py\n{indented(code, '    ')}```\n"),
        ("a.md", lambda code: f"This is from `src/app.py`:\n\n```python\n{code}```\n"),
        ("a.md", lambda code: "- One:\n\n" + indented(f"```python\n# File: src/app.py\n{code}```\n", "  ")),
        ("a.md", lambda code: indented(f"```python\n# src/app.py\n{code}```\n", "> ")),
        ("a.md", lambda code: f"```python\n# src/app.py\n{code}```".replace("\n", "\r\n")),
        (
            "a.rst",
            lambda code: (
                f".. code-block:: python\n   :caption: src/app.py\n\n{indented(code, '   ')}\nMore.\n"
            ),
        ),
    ],
    ids=["comment", "title", "colon", "lead-in", "list-item", "block-quote", "crlf", "sphinx"],
)
def test_an_exact_copy_is_refreshed_on_request(repo, name, page):
    repo.commit({SRC: SOURCE, name: page(DEDENTED)})
    repo.commit({SRC: shifted(2, SOURCE)})
    assert repo.rules() == []

    def edit(text):
        return text.replace("self.level - amount", "max(0, self.level - amount)").replace(
            "return", "assert level\nreturn"
        )

    new = edit(DEDENTED).replace("\nreturn", "\n    return")
    culprit = repo.commit({SRC: "class Pool:\n" + indented(new, "    ")})
    (finding,) = repo.cite().findings
    assert (finding.rule, repo.detail("broken_by")) == (*STALE, culprit)
    assert repo.fix(name) == page(DEDENTED)
    assert (repo.fix(name, unsafe_fixes=True), repo.rules()) == (page(new), [])


@pytest.mark.parametrize(
    "quoted",
    [
        "def drain(self, amount):\n    ...\n    return level\n",
        "def drain(self, amount):  # called by the pump\n    # ... (omitted)\n    return level\n",
        "def drain(...):\n    level = self.level - amount\n    self.log('drain', level)\n    return level\n",
    ],
)
def test_elisions_comments_and_layout_are_allowed_for_and_never_refreshed(repo, quoted):
    page = f"```python\n# src/app.py\n{quoted}```\n"
    repo.commit({SRC: SOURCE, "doc.md": page})
    repo.commit(
        {SRC: SOURCE.replace('("drain", level)', '(\n            "drain",\n            level,\n        )')}
    )
    assert (repo.rules(), repo.cite().examined) == ([], 1)
    repo.commit({SRC: SOURCE.replace("return level", "return level + 1")})
    assert (repo.fix(unsafe_fixes=True), repo.rules()) == (page, STALE)


def test_a_block_that_never_matched_is_no_quotation(repo):
    repo.commit({SRC: SOURCE, "doc.md": "```python\n# src/app.py\npool = Pool(level=10)\n```\n"})
    repo.commit({SRC: "pass\n"})
    assert repo.rules() == []


def test_a_quotation_follows_its_file_and_its_code(repo):
    page = "```python\n# {}\n" + DEDENTED + "```\n"
    repo.commit({SRC: SOURCE, "doc.md": page.format(SRC)})
    repo.commit({SRC: None, "src/pool.py": SOURCE})
    assert repo.fix() == page.format("src/pool.py")
    repo.commit({"src/pool.py": "import os\n", "src/tank.py": SOURCE})
    assert repo.fix() == page.format("src/tank.py")


def test_repairing_the_numbers_does_not_clear_a_stale_quotation(repo):
    repo.commit({SRC: SOURCE, "doc.md": f"```python\n# src/app.py:2-6\n{DEDENTED}```\n"})
    repo.commit({SRC: shifted(2, SOURCE.replace("- amount", "+ amount"))})
    assert "src/app.py:4-8" in repo.fix()
    repo.commit()
    assert repo.rules() == STALE


def test_a_config_file_that_the_reader_has_too_is_counted(repo):
    config = '[build-system]\nrequires = ["builder>=1"]\n'
    repo.commit({"pyproject.toml": config, "doc.md": f"In `pyproject.toml`:\n\n```toml\n{config}```\n"})
    repo.commit({"pyproject.toml": config.replace("1", "2")})
    assert (repo.rules(), repo.cite().unchecked) == ([], {"about-elsewhere": 1})
