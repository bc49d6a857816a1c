import random
import re

import pytest

from gates.tools.adoption import blocks
from tests.adopt.support import GO, adopt

EXAMPLE = "<!-- gates:begin -->\n"


def test_no_byte_outside_a_block_changes():
    pieces = ["é", "a b", "\n", "\r\n", "\r", "\x0c", "\u2028", "\t", f"\n```\n{EXAMPLE}```\n"]
    rng = random.Random(8)
    for _ in range(500):
        head, tail = ("".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(2))
        head = rng.choice(["", blocks.BOM]) + head
        first = blocks.append(head, "a.md", "one\n")
        second = blocks.refresh(first + tail, "a.md", blocks.find(first + tail, "a.md"), "two\n")
        assert second.startswith(head)
        assert second.endswith(tail)
        for text in (second, second.replace("\r\n", "\n")):
            block = blocks.find(text, "a.md")
            assert block.body == "two\n"
            assert not block.is_edited


@pytest.mark.parametrize("fenced", ["```\n{}```\n", "~~~md\n```\n{}~~~~\n", "````\n```\n{}````\n", "    {}"])
def test_a_marker_in_code_is_inert(fenced):
    assert blocks.find(fenced.format(EXAMPLE), "a.md") is None


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (EXAMPLE, "unbalanced"),
        (f"<!-- gates:end -->\n{EXAMPLE}", "unbalanced"),
        (2 * f"{EXAMPLE}<!-- gates:end -->\n", "repeated"),
        ("<!-- gates:begin v2 0 -->\n<!-- gates:end -->\n", "upgrade"),
        ("```\ncode\n", "fenced"),
        ("café".encode("latin-1"), "UTF-8"),
        ("# Demo".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_readme_that_cannot_be_trusted_is_left_alone(repo, content, reason):
    repo.commit({"README.md": content})
    part = adopt(repo).parts["readme"]
    assert (part.state, part.change) == ("skipped", None)
    assert reason in part.reason


@pytest.mark.parametrize(
    ("title", "heading"),
    [
        ("# Demo\n", "\n## Checks with gates\n"),
        ("# Demo #\n", "\n## Checks with gates ##\n"),
        ("Demo\n====\n", "\nChecks with gates\n---"),
        ("---\ntitle: x\n---\n# Demo\n", "\n## Checks with gates\n"),
    ],
)
def test_markdown_follows_the_document_and_the_defaults_of_markdownlint(repo, title, heading):
    repo.commit({**GO, "README.md": title, ".pre-commit-config.yaml": "repos:\n"})
    adopt(repo)
    assert heading in repo.read("README.md")
    for text in (repo.read("README.md").removeprefix(title), repo.read("AGENTS.md").split("\n", 1)[1]):
        assert max(map(len, text.splitlines())) <= 80
        assert not re.search(r"(?m)^(# |[-*+] |\d+\. )| $|\n\n\n|http", text)
