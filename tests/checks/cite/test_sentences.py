"""A sentence shows whether its citation was ever right. Names alone are in test_names.py."""

import pytest

from tests.support import SRC, lines, shifted

POOL = """\
class Pool:
    def fill(self, amount):
        self.level += amount
        return self.level

    def drain(self, amount, rate):
        started = clock.now()
        if rate > self.widest_pipe:
            raise TooFast(rate)
        return started
"""
GUARD = "def admit(token):\n    # An expired token is refused before any lookup.\n    check(token)\n"
# `drain` is at line 6, the comparison at line 8, and the comment at line 42.
SOURCE = POOL + lines(11, 40) + GUARD + lines(44, 80)


@pytest.mark.parametrize(
    ("template", "wrong", "right", "message"),
    [
        ("Water leaves through `drain` (src/app.py:{}).", 3, 6, "did not point at `drain`"),
        (
            "The guard is `if rate > self.widest_pipe:` (`src/app.py:{}`).",
            3,
            8,
            "did not point at the quoted",
        ),
        ('It says "token is refused before" (src/app.py:{}).', 70, 42, "did not point at the quoted"),
        ("An expired token is refused before any lookup (src/app.py:{}).", 70, 42, "had nothing to do with"),
    ],
)
def test_lines_that_are_not_what_the_sentence_says_are_not_followed(repo, template, wrong, right, message):
    repo.commit({SRC: SOURCE, "doc.md": f"{template.format(wrong)}\n\n{template.format(right)}\n"})
    repo.commit({SRC: shifted(20, SOURCE)})
    assert repo.fix() == f"{template.format(wrong)}\n\n{template.format(right + 20)}\n"
    (finding,) = repo.cite().findings
    assert (finding.rule, message in finding.message) == ("cite/misnamed", True)
    guess = repo.citations()[0]["guess"]
    assert guess["start"] <= right + 20 <= guess["end"]


def test_a_citation_that_came_to_fit_its_sentence_is_neither_a_fault_nor_a_proof(repo):
    repo.commit({SRC: SOURCE, "doc.md": "`admit` (src/app.py:61)"})
    repo.commit({SRC: shifted(20, SOURCE)})
    assert repo.cite().unchecked == {"indistinct": 1}


@pytest.mark.parametrize(
    "template",
    [
        "The level is not stored by `drain` (src/app.py:{}).",
        "`compute_70` is the only user of `admit` (src/app.py:{1}).",
        "It does some work here (src/app.py:{1}).",
    ],
)
def test_any_support_in_the_cited_lines_lifts_the_veto(repo, template):
    repo.commit({SRC: SOURCE, "doc.md": template.replace("{}", "{0}").format(3, 70)})
    repo.commit({SRC: shifted(2, SOURCE)})
    assert repo.statuses() == ["moved"]


@pytest.mark.parametrize(
    "template",
    [
        "An expired token is refused before any lookup (src/app.py:{}).",
        'It says "token is refused before" (src/app.py:{}).',
    ],
)
def test_words_that_fit_only_the_parent_anchor_there(repo, template):
    repo.commit({SRC: SOURCE})
    repo.commit({SRC: shifted(25, SOURCE), "doc.md": template.format(42)})
    assert repo.fix() == template.format(67)


@pytest.mark.parametrize("is_older_than_its_file", [False, True])
def test_a_signature_row_far_from_its_definition_is_an_error(repo, is_older_than_its_file):
    table = "| Method | Where |\n| --- | --- |\n| `def admit(token) -> bool` | src/app.py:70 |\n"
    if is_older_than_its_file:
        repo.commit({"doc.md": table})
    repo.commit({SRC: SOURCE, "doc.md": table})
    assert [(it.rule, it.severity) for it in repo.cite().findings] == [("cite/misnamed", "error")]


@pytest.mark.parametrize(
    "text",
    [
        "`src/app.py:70`: `admit()` is missing",
        "`src/app.py:70` — `admit` is never called",
        "Add a call to `admit()` at src/app.py:70.",
        "Use `admit()` (src/app.py:70) instead.",
    ],
)
def test_a_name_that_is_said_to_be_absent_need_not_be_there(repo, text):
    repo.commit({SRC: SOURCE, "doc.md": text})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize(
    "text",
    [
        "An expired token is refused before any lookup (src/app.py:1).",
        "`drain` (src/app.py:~25)",
        "It is closed in `finally` (src/app.py:20).",
        "An expired token is refused before any lookup (notes.md:70).",
    ],
    ids=["whole file", "approximate", "keyword", "document"],
)
def test_weak_evidence_raises_no_alarm(repo, text):
    repo.commit({SRC: SOURCE + "finally:\n    close()\n", "notes.md": SOURCE, "doc.md": text})
    assert repo.statuses() == ["fresh"]


def test_a_comment_is_not_evidence_against_its_own_citation(repo):
    source = lines() + "# An expired token is refused before any lookup, see src/app.py:5.\n"
    repo.commit({SRC: source})
    assert repo.statuses() == ["fresh"]


def test_a_figure_credited_to_a_deleted_page_is_reported(repo):
    comment = "/// A flush takes 41.7 ms, see docs/timing.md.\n"
    repo.commit({"src/lib.rs": comment, "docs/timing.md": "A flush takes 41.7 ms.\n"})
    assert repo.rules() == []
    repo.commit({"docs/timing.md": None})
    messages = {finding.rule: finding.message for finding in repo.cite().findings}
    assert messages.keys() == {"cite/figure", "cite/no-such-path"}
    assert messages["cite/figure"] == "41.7 ms is credited to docs/timing.md, which has been deleted"
