"""`--fix` changes nothing else, and converges."""

import os
import re
import stat

import pytest

from gates.checks.cite.edits import Edits
from gates.workspace import store
from tests.support import SRC, lines, rewritten, shifted


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    ],
    ids=["plain", "bom-crlf", "cr", "cp1252", "utf-16", "utf-16-be"],
)
def test_encoding_and_line_ends_are_kept(repo, save):
    text = "# Café\n\n“Voilà” src/app.py:{}\nno final newline"
    repo.commit({SRC: save(lines()), "doc.md": save(text.format(9))})
    repo.commit({SRC: save(shifted(2))})
    assert [(it.line, it.column, it.end_column) for it in repo.cite().findings] == [(3, 9, 21)]
    repo.cite(fix=True)
    assert (repo.root / "doc.md").read_bytes() == save(text.format(11))


def test_autocrlf(repo):
    repo.drift("One.\n\nTwo.\n\nSee src/app.py:10.\n")
    clone = repo.clone("--config", "core.autocrlf=true")
    assert clone.fix() == "One.\r\n\r\nTwo.\r\n\r\nSee src/app.py:12.\r\n"


@pytest.mark.parametrize("name", ["my notes/über -x.md", 'a"b\n\x1b[31m.md', os.fsdecode(b"caf\xe9.md")])
def test_odd_file_names(repo, name):
    repo.drift("See src/app.py:10.", name)
    assert "\x1b" not in repo.gates("cite").stdout
    assert repo.json("cite")["findings"][0]["path"] == name
    repo.git("apply", stdin=repo.gates("cite", "--diff").stdout.encode())
    assert repo.read(name) == "See src/app.py:12."


def test_the_mode_is_kept_and_nothing_is_left_behind(repo):
    repo.drift("#!/bin/sh\n# src/app.py:10\n", "run")
    (repo.root / "run").chmod(0o751)
    repo.fix("run")
    assert stat.S_IMODE((repo.root / "run").stat().st_mode) == 0o751
    assert repo.git("status", "--porcelain") == "M run"


@pytest.mark.parametrize("link", ["docs/doc.md", "docs"])
def test_it_never_writes_through_a_symlink(repo, tmp_path, link):
    repo.drift("See src/app.py:10.\n", "docs/doc.md")
    outside = (repo.root / link).rename(tmp_path / "outside")
    (repo.root / link).symlink_to(outside)
    assert repo.fix("docs/doc.md") == "See src/app.py:10.\n"


def test_a_file_that_changed_during_the_run_is_left_alone(repo, monkeypatch):
    repo.drift("See src/app.py:10.\n")
    apply = Edits.apply

    def apply_after_an_edit(edits, workspace):
        repo.write({"doc.md": "Typed meanwhile: src/app.py:10.\n"})
        apply(edits, workspace)

    monkeypatch.setattr(Edits, "apply", apply_after_an_edit)
    outcome = repo.cite(fix=True)
    assert repo.read() == "Typed meanwhile: src/app.py:10.\n"
    assert outcome.verdict == "failed"
    assert "doc.md was left alone" in outcome.notes[0]


def test_the_last_look_before_the_rename(repo):
    repo.write({"doc.md": "newer"})
    assert not store.replace_if_unchanged(
        repo.root / "doc.md", b"older", b"repaired", state=repo.root / ".git"
    )
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "doc.md"]


def test_diff_writes_nothing(repo):
    repo.drift("See src/app.py:10.\n")
    done = repo.gates("cite", "--diff")
    assert (
        done.stdout
        == "--- a/doc.md\n+++ b/doc.md\n@@ -1,1 +1,1 @@\n-See src/app.py:10.\n+See src/app.py:12.\n"
    )
    assert (done.returncode, repo.git("status", "--porcelain")) == (1, "")
    assert not (repo.root / ".git/gates/state").exists()


def test_a_resized_range_needs_consent(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10-14.\n"})
    repo.commit({SRC: shifted(1, lines(1, 12) + "extra()\n" + lines(13, 30))})
    assert repo.fix() == "See src/app.py:10-14.\n"
    assert repo.fix(resized=True) == "See src/app.py:11-16.\n"


def test_findings_that_remain_have_their_new_columns(repo):
    repo.commit({SRC: lines(), "doc.md": "app.py:9 app.py:20\n"})
    repo.commit({SRC: rewritten(20, shifted(2))})
    assert (
        [it.column for it in repo.cite(fix=True).findings]
        == [it.column for it in repo.cite().findings]
        == [11]
    )


def test_it_converges_across_a_stash(repo):
    repo.drift("See src/app.py:10.\n")
    repo.fix()
    repo.git("stash", "-q")
    assert repo.statuses() == ["moved"]
    repo.commit({SRC: shifted(6)})
    repo.git("stash", "pop", "-q")
    assert repo.fix() == "See src/app.py:16.\n"


def test_it_converges_across_a_rebase(repo):
    repo.drift("See src/app.py:10.\n")
    repo.git("checkout", "-qb", "topic")
    repo.fix()
    repo.commit()
    assert repo.fix() == "See src/app.py:12.\n"
    repo.git("checkout", "-q", "main")
    repo.commit({SRC: shifted(6)})
    repo.git("rebase", "-q", "main", "topic")
    assert repo.fix() == "See src/app.py:16.\n"


def test_it_converges_into_another_file(repo):
    repo.drift("See src/app.py:27.\n")
    repo.fix()
    repo.stage({SRC: lines(1, 24), "src/tail.py": lines(25, 30)})
    assert repo.fix() == "See src/tail.py:3.\n"


def test_a_line_rewritten_after_its_repair_is_still_caught(repo):
    repo.drift("See src/app.py:10.\n")
    repo.fix()
    repo.commit({SRC: rewritten(10, shifted(2))})
    assert repo.statuses() == ["changed"]


def test_an_old_repair_does_not_speak_for_numbers_that_a_person_wrote_again(repo):
    repo.drift("See src/app.py:10.\n")
    repo.fix()
    repo.commit()
    repo.commit({"doc.md": "See src/app.py:20.\n", SRC: shifted(5)})
    repo.commit({"doc.md": "See src/app.py:12.\n"})
    assert repo.statuses() == ["fresh"]


def test_a_discarded_repair_does_not_capture_a_new_citation(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    repo.write({SRC: shifted(2)})
    repo.fix()
    repo.git("checkout", "-q", ".")
    repo.commit({"doc.md": "Unrelated: the twelfth value is `src/app.py:12`.\n"})
    assert repo.statuses() == ["fresh"]


def test_old_local_records_expire_only_when_they_are_of_no_use(repo):
    repo.write({"gone.md": "Soon gone: src/app.py:3.\n", "other.md": "Other: src/app.py:20.\n"})
    repo.drift("See src/app.py:10.\n")
    repo.fix(paths=["doc.md", "gone.md"])
    state = ".git/gates/state/repairs"
    repo.write({state: re.sub(r'"made": \d+', '"made": 1', repo.read(state)), SRC: shifted(5), "gone.md": ""})
    repo.fix(paths=["other.md", "gone.md"])
    assert "gone.md" not in repo.read(state)
    assert repo.fix() == "See src/app.py:15.\n"


def test_a_repair_does_not_clear_an_edit_that_nobody_read(repo):
    repo.commit(
        {SRC: lines(), "doc.md": "app.py:10-14", "gates.toml": '[severity]\n"cite/edited" = "error"\n'}
    )
    repo.commit({SRC: shifted(2, rewritten(12))})
    assert repo.fix() == "app.py:10-14"
    repo.gates("cite", "--review", stdin="h\n")
    assert (repo.read(), repo.rules()) == ("app.py:12-16", [])


@pytest.mark.parametrize("keeps_a_neighbour", [True, False])
def test_it_converges_while_the_lines_beside_it_keep_changing(repo, keeps_a_neighbour):
    repo.commit({SRC: lines(1, 10), "doc.md": "See src/app.py:10.\n"})
    for count in (1, 2, 3):
        first = 101 if keeps_a_neighbour else 100 * count
        repo.write({SRC: lines(1, 9) + lines(first, first + count - 1) + lines(10, 10)})
        assert repo.fix() == f"See src/app.py:{10 + count}.\n"


def test_a_repair_does_not_clear_the_item_that_has_its_new_number(repo):
    repo.commit({SRC: lines(), "doc.md": "See `src/app.py:2,4` here.\n"})
    repo.commit({SRC: lines(1, 1) + lines(4)})
    assert repo.fix() == "See `src/app.py:2,2` here.\n"
    assert repo.statuses() == ["changed", "fresh"]


@pytest.mark.parametrize("is_git_dir_usable", [True, False])
def test_git_never_sees_a_temporary_file(repo, is_git_dir_usable):
    """A kill may come at any moment, so nothing may be there to add while the file is being written."""
    repo.commit({"doc.md": "older"})
    state = repo.root / ".git" / ("gates" if is_git_dir_usable else "HEAD/gates")
    seen = []

    class Watched(bytes):
        __hash__ = None

        def __eq__(self, other):
            seen.append((repo.git("status", "--porcelain"), len(list(repo.root.rglob(".gates-*.tmp")))))
            return True

    assert store.replace_if_unchanged(repo.root / "doc.md", Watched(), b"repaired", state=state)
    assert seen == [("", 1)]
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "doc.md"]


def test_a_file_can_be_renamed_twice_before_a_commit(repo):
    repo.commit({SRC: lines(), "doc.md": "See `src/app.py:10`.\n"})
    for old, new in [(SRC, "src/main.py"), ("src/main.py", "src/core.py")]:
        repo.git("mv", old, new)
        repo.cite(fix=True)
        assert repo.read() == f"See `{new}:10`.\n"
    repo.stage({"src/core.py": None, "src/one.py": lines(), "src/two.py": lines()})
    assert repo.statuses() == ["changed"]
