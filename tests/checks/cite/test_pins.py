"""Which commit a citation is about."""

import pytest

from tests.support import SRC, lines, shifted


def write_and_drift(repo, template):
    """In `template`, `{commit}` is the first commit. Every `{line}` is 10, and is stale afterwards."""
    commit = repo.commit({SRC: lines()})[:10]
    repo.drift(template.format(commit=commit, line=10))
    return commit


@pytest.mark.parametrize(
    "template",
    [
        "As of commit `{commit}`, `src/app.py:10` retries. Today `src/app.py:{line}` does.",
        "`{commit}:src/app.py:10`, and today `src/app.py:{line}`",
        "Verified at `{commit}`:\n\n- `src/app.py:10`\n\nToday it is `src/app.py:{line}`.",
        "## Findings at {commit}\n\n### Slow\n\n`src/app.py:10`\n\n## Today\n\n`src/app.py:{line}`",
        "## Then\n\nLine numbers are as of `{commit}`.\n\n`src/app.py:10`\n\n## Today\n\n`src/app.py:{line}`",
    ],
)
def test_a_pin_governs_its_part_of_the_page_and_no_more(repo, template):
    commit = write_and_drift(repo, template)
    assert repo.fix() == template.format(commit=commit, line=12)
    assert repo.statuses() == ["archived", "fresh"]


@pytest.mark.parametrize(
    "opening",
    [
        "---\ntitle: Review\ncommit: {commit}\n---\n",
        '+++\ngit_commit = "{commit}"\n+++\n',
        "# Review\n\n**Base commit:** `{commit}`\n",
        "# Review\n\n**Date:** 2026-01-01 | **Commit:** `{commit}`\n",
        "# Review\n\n**Branch:** main @ `{commit}`\n",
        "# Review\n\n| Field | Value |\n| --- | --- |\n| Commit | `{commit}` |\n",
        "# Review\n\n:Commit: {commit}\n",
        "# Review\n\nAll line numbers refer to `{commit}`.\n",
        "# Review\n\n## Method\n\nCitations were checked against commit {commit}.\n",
    ],
)
def test_a_pin_can_govern_a_page(repo, opening):
    write_and_drift(repo, opening + "\n## One\n\n`src/app.py:10`\n\n## Two\n\n`src/app.py:20`\n")
    assert repo.statuses() == ["archived", "archived"]


@pytest.mark.parametrize(
    "sentence",
    [
        "The retry was added in `{commit}`.",
        "Line numbers were last refreshed at `{commit}`.",
        "The line numbers were corrected in `{commit}`.",
        "As of `{commit}`, the cache is shared between all of the workers.",
        "**Status:** implemented as of `{commit}`",
        "Branch: `retry` (taken off main @ {commit})",
        "We use `actions/checkout@{commit}`.",
    ],
)
def test_a_commit_that_is_only_mentioned_pins_nothing(repo, sentence):
    write_and_drift(repo, f"# Design\n\n{sentence}\n\n`src/app.py:10`\n")
    assert repo.statuses() == ["moved"]


@pytest.mark.parametrize(
    "text",
    [
        "`src/app.py:10` at them/original@1a2b3c4d5e",
        "`src/app.py:10` (`them/original@1a2b3c4d5e`)",
        "`them/original@1a2b3c4d5e:src/app.py:10`",
        "them/original@v1.2 `src/app.py:10`",
        "In `them/original@1a2b3c4d5e`, the guard is at `src/app.py:10`.",
        "In the upstream repo (`them/original`), `src/app.py:10` has no timeout.",
        "Adapted from https://github.com/them/original (src/app.py:10)",
        "From them/original@1a2b3c4d5e:\n\n- `src/app.py:10`",
    ],
)
def test_a_commit_of_another_repository_is_counted_and_left(repo, text):
    write_and_drift(repo, text)
    assert repo.fix() == text
    assert repo.cite().unchecked == {"other-repository": 1}


def test_a_commit_of_this_repository_is_checked_under_its_name(repo):
    repo.git("remote", "add", "origin", "git@github.com:us/project.git")
    write_and_drift(
        repo, "`src/app.py:10` at us/project@{commit}\n\n`src/app.py:31` at us/project@{commit}\n"
    )
    assert repo.statuses() == ["archived", "invalid"]


def test_numbers_added_later_under_a_page_pin_raise_no_alarm(repo):
    commit = repo.commit({SRC: lines()})
    page = f"# Review\n\nLine numbers are as of `{commit}`.\n\n`src/app.py:32`\n\n`src/app.py:900`\n"
    repo.commit({SRC: shifted(2), "doc.md": page})
    assert repo.reasons() == ["unclear-commit", "past-the-end"]


def test_a_permalink_pins_the_citation_before_it(repo):
    repo.git("remote", "add", "origin", "git@github.com:us/project.git")
    link = "[link](https://github.com/us/project/blob/{commit}/src/app.py#L10)"
    write_and_drift(repo, f"`src/app.py:10` ({link})\n\nIn the repo `us/project`, `src/app.py:10`\n")
    assert repo.statuses() == ["archived", "archived", "moved"]


def test_a_release_pins_its_own_clause(repo):
    repo.commit({SRC: lines()})
    repo.git("tag", "v1.2")
    repo.drift("In v1.2, `src/app.py:10` is slow.\n\nAs of v1.2, it retries; see `src/app.py:20`.\n")
    assert repo.statuses() == ["archived", "moved"]


@pytest.mark.parametrize(
    "text",
    [
        "The guard of `src/app.py` (was line 10) is slow.",
        "The guard was formerly at `src/app.py:10`.",
        "On branch `feature/retry`, `src/app.py:10` has a timeout.",
    ],
)
def test_a_version_that_is_not_named_is_counted_and_left(repo, text):
    write_and_drift(repo, text)
    assert repo.cite().unchecked == {"unclear-commit": 1}
