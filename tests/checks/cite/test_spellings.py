"""What is repaired, and how it is spelled afterwards. The scanner's own table is in rust/core/tests."""

import pytest

from tests.support import SRC, lines, shifted

ORIGIN = "https://github.com/us/project"


@pytest.mark.parametrize(
    "template",
    [
        "app.py:{0}",
        "(src/app.py:{0}-{1}).",
        "src/app.py:{0}–{1},{2}",
        "app.py:{0}, {2}.",
        "app.py:{0}/:{2}",
        "`src/app.py:{0}` and `:{2}`",
        "`src/app.py` (`:{0}`)",
        "../src/app.py:L{0}",
        "src\\app.py:{0}",
        "…/app.py:{0}",
        "_app.py:{0}_ and **app.py:{2}**",
        "详见src/app.py:{0}。",
        "[it](../src/app.py#L{0}-L{1})",
        "[app.py:{0}-{1}](../src/app.py#L{0})",
        "[lines {0}-{1}](/src/app.py?plain=1#L{0}-L{1})",
        "[app.py:{0}](../src/app.py)",
        "[app.py:{0}](../src/app.py:{0})",
        "[it](../src/app.py:{0}-{1})",
        "[`compute_10:{0}`](../src/app.py#L{0})",
        "[src/app.py:{0}](/checkout/project/src/app.py:{0})",
        "[src/app.py:{0}](/checkout/project/src/app.py#L{0})",
        "[app.py:{0}][it]\n\n[it]: ../src/app.py#L{0}",
        "[ref]: ../src/app.py#L{0}",
        "`app.py:{0} <../src/app.py#L{0}>`_",
        '<a href="../src/app.py#L{0}">line {0}</a>',
        "link:../src/app.py#L{0}[line {0}]",
        "[it](../src/app.py), lines {0}-{1}",
        "`src/app.py`:{0}",
        "(app.py:{0} - {1}), `app.py:{0}`-`{1}` and app.py:{0}&ndash;{1}.",
        "`src/app.py`, lines {0}, {1} and {2} are it",
        ORIGIN + "/blob/main/src/app.py#L{0}-L{1}",
        "`src/app.py`, lines {0} to {1} and {2}.",
        "line {0} of `src/app.py`",
        "src/\napp.py:{0}",
        "```python\n# src/app.py:{0}\n```",
    ],
)
def test_only_the_numbers_change(repo, template):
    repo.git("remote", "add", "origin", "git@github.com:us/project.git")
    repo.drift(f"See\n{template.format(10, 11, 20)}\n", "docs/doc.md")
    assert repo.fix("docs/doc.md") == f"See\n{template.format(12, 13, 22)}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("src/app.py:10", "lib/core/main.py:12"),
        ("app.py:10", "main.py:12"),
        ("../src/app.py:10", "../lib/core/main.py:12"),
        ("src\\app.py:10", "lib\\core\\main.py:12"),
        ("src/\napp.py:10", "lib/core/\nmain.py:12"),
        ("`app.py` (`:10`, `:20`)", "`main.py` (`:12`, `:22`)"),
        ("[app.py:10](../src/app.py#L10)", "[main.py:12](../lib/core/main.py#L12)"),
        ("[src/app.py](/src/app.py#L10)", "[lib/core/main.py](/lib/core/main.py#L12)"),
        (f"{ORIGIN}/blob/main/src/app.py#L10", f"{ORIGIN}/blob/main/lib/core/main.py#L12"),
        ("src/app.py::compute_3", "lib/core/main.py::compute_3"),
    ],
)
def test_a_new_path_is_spelled_as_the_old_one_was(repo, before, after):
    repo.git("remote", "add", "origin", ORIGIN)
    repo.commit({SRC: lines(), "docs/doc.md": f"See {before}\n"})
    repo.commit({SRC: None, "lib/core/main.py": shifted(2)})
    assert repo.fix("docs/doc.md") == f"See {after}\n"
    repo.commit()
    assert repo.cite().verdict == "passed"


@pytest.mark.parametrize(
    "source",
    ["Makefile", "bin/deploy", "routes/+app.py", "app/[id]/(x)/app.py", "@scope/app.py", "my dir/my app.py"],
)
def test_a_path_is_never_cut_short(repo, source):
    repo.write({"app.py": lines(101, 130)})
    repo.drift(f"See `{source}:10`.\n", source=source)
    assert repo.fix() == f"See `{source}:12`.\n"


@pytest.mark.parametrize(
    "text",
    [
        "Open example.com:10 at 09:10:11 with postgres:16, or docs.rs:443.",
        "`src/app.py` listens on `:8080`, and takes `buf[:10]` as `{:02x}`.",
        "`src/app.py` (10 LOC)",
        "[app.py:10][r]\n\n[r]: https://github.com/other/project/blob/main/lib/app.py#L10",
        "It panicked at src/app.py:10:5.",
        'File "src/app.py", line 10, in run',
        "```\nsrc/app.py:10: in run\n```",
        "\t/home/ci/src/app.py:10 +0x1d",
        "[app.py:10](https://github.com/other/project/blob/main/lib/app.py#L10)",
    ],
)
def test_look_alikes_are_not_even_counted(repo, text):
    repo.drift(text)
    assert repo.citations() == []


@pytest.mark.parametrize("text", ["src/app.py:~10", "src/app.py:10+", "src/app.py:10 – 20 callers use it"])
def test_approximate_numbers_are_reported_and_never_rewritten(repo, text):
    repo.drift(text)
    assert repo.fix() == text
    assert [(it.rule, it.fixable) for it in repo.cite().findings] == [("cite/moved", False)]


def test_a_number_after_a_comma_may_be_a_quantity(repo):
    repo.drift("src/app.py:10, 20 times. And (src/app.py:11, 2024).\n")
    assert repo.fix() == "src/app.py:12, 20 times. And (src/app.py:13, 2024).\n"
    assert repo.statuses() == ["fresh", "fresh"]


@pytest.mark.parametrize(
    "text",
    [
        "It starts at `:10`.",
        "Both `lib/other.py` and `src/app.py` have a loop, and it starts at `:10`.",
        "`src/app.py` is split as ADR-012 §2.5 (`:10`) says.",
        "`src/app.py` has a loop (`:900`).",
    ],
)
def test_a_continuation_without_a_clear_owner_is_unchecked(repo, text):
    repo.write({"lib/other.py": lines(101, 130)})
    repo.drift(text)
    assert repo.reasons() == ["no-owner"]


def test_a_repair_may_land_on_a_number_that_looks_like_a_port(repo):
    repo.commit({SRC: lines(1, 90), "doc.md": "`src/app.py` has a loop at `:78`.\n"})
    for by in (2, 5):
        repo.commit({SRC: shifted(by, lines(1, 90))})
        assert repo.fix() == f"`src/app.py` has a loop at `:{78 + by}`.\n"


def test_a_url_of_another_branch_is_not_ours_to_renumber(repo):
    repo.git("remote", "add", "origin", ORIGIN)
    repo.drift(f"{ORIGIN}/blob/release-1/src/app.py#L10\n")
    assert repo.reasons() == ["other-branch"]


@pytest.mark.parametrize(
    "template",
    [
        "`src/app.py:{line}` at `{short}`",
        "{short}:src/app.py:{line}",
        ORIGIN + "/blob/{id}/src/app.py#L{line}",
        "At commit `{short}`, src/app.py:{line} had it.",
        "`app.py:{line} <" + ORIGIN + "/blob/{id}/src/app.py#L{line}>`_",
    ],
)
def test_a_pinned_citation_is_checked_at_its_commit(repo, template):
    repo.git("remote", "add", "origin", ORIGIN)
    commit = repo.commit({SRC: lines()})
    text = "\n\n".join(template.format(line=line, id=commit, short=commit[:9]) for line in (10, 31))
    repo.commit({SRC: shifted(5), "doc.md": text + "\n\n`src/app.py:3` at `abc1234`"})
    assert repo.fix().startswith(text)
    assert repo.statuses() == ["archived", "invalid", "unchecked"]


def test_a_made_up_example_is_no_citation_though_a_file_fits(repo):
    repo.commit({"src/file.py": lines(1, 130), "doc.md": "Write file.py:123, unlike file.py:120.\n"})
    assert [citation["text"] for citation in repo.citations()] == ["file.py:120"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("`src/app.py`, line 1,010, has it", "`src/app.py`, line 1,012, has it"),
        ("lines 990-1,200 of `src/app.py`", "lines 992-1,202 of `src/app.py`"),
        ("src/app.py:1,010", "src/app.py:1,012"),
        ("src/app.py:1,110", "src/app.py:3,112"),
    ],
)
def test_a_comma_between_thousands_is_no_list(repo, before, after):
    repo.commit({SRC: lines(1, 1300), "doc.md": before})
    repo.commit({SRC: shifted(2, lines(1, 1300))})
    assert repo.fix() == after


def test_an_absolute_path_alone_is_counted_and_left(repo):
    repo.drift("See /home/somebody/other/src/app.py:10.\n")
    assert repo.cite().unchecked == {"absolute-path": 1}
