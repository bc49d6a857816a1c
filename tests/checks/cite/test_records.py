"""`--accept`, `record = true`, and the file that they write."""

import pytest

from tests.support import FUNCTIONS, PROJECT, SRC, lines, rewritten, shifted

ANCHORS = ".gates/anchors"
RECORD = {"gates.toml": "[cite]\nrecord = true\n"}
DOC = "The retry budget is in src/app.py:10.\n"


@pytest.fixture
def accepted(repo):
    repo.commit({SRC: lines(), "doc.md": DOC})
    repo.commit({SRC: rewritten(10)})
    assert repo.gates("cite", "--accept", "doc.md:1").returncode == 0
    repo.commit()
    return repo


def test_an_accepted_citation_is_caught_again_and_its_record_follows(accepted):
    assert accepted.statuses() == ["fresh"]
    accepted.commit({SRC: shifted(1, rewritten(10))})
    assert "src/app.py:11" in accepted.fix()
    accepted.commit({SRC: shifted(1)})
    assert accepted.clone().statuses() == ["changed"]
    assert len(accepted.read(ANCHORS).splitlines()) == 2


def test_a_record_follows_its_paragraph(accepted):
    accepted.commit({"doc.md": None, "guide.md": "# Guide\n\n" + DOC.replace("retry", "new retry")})
    assert (accepted.statuses(), accepted.rules()) == (["fresh"], [])
    accepted.fix("guide.md")
    assert '"file": "guide.md"' in accepted.read(ANCHORS)


def test_a_record_speaks_for_one_occurrence(repo):
    repo.commit({SRC: lines(), "doc.md": f"{DOC}\nQuite another claim about src/app.py:10.\n"})
    repo.commit({SRC: rewritten(10)})
    repo.gates("cite", "--accept", "doc.md:3")
    assert repo.statuses() == ["changed", "fresh"]


def test_a_record_without_its_citation_is_a_warning_that_fix_clears(accepted):
    accepted.write({"doc.md": "Gone.\n"})
    assert accepted.rules() == ["cite/unused-record"]
    assert len(accepted.fix(ANCHORS).splitlines()) == 1


def test_accepting_silences_a_name(repo):
    repo.commit({SRC: FUNCTIONS, "doc.md": "`step_2` (src/app.py:5)"})
    repo.gates("cite", "--accept", "doc.md:1")
    repo.write({SRC: shifted(1, FUNCTIONS)})
    assert repo.fix() == "`step_2` (src/app.py:6)"
    assert repo.rules() == []


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("doc.md:1", "doc.md:1:1 for `app.py:10`, doc.md:1:15 for `app.py:20`"),
        ("doc.md:2", "holds no citation"),
        ("doc.md:3", "nothing to record"),
        ("doc.md", "FILE:LINE"),
        ("nowhere.md:1", "matches no tracked file"),
    ],
)
def test_accept_refuses(repo, place, message):
    repo.drift("app.py:10 and app.py:20\n\napp.py:99\n")
    assert message in repo.refusal("cite", "--accept", "doc.md:1:16", "--accept", place)
    assert not (repo.root / ANCHORS).exists()


def test_record_mode_asks_for_records_and_never_records_over_a_finding(repo):
    repo.commit({SRC: lines(), "doc.md": f"{DOC}\nAnd src/app.py:20.\n", **RECORD})
    repo.commit({SRC: rewritten(20)})
    assert [(it.rule, it.fixable) for it in repo.cite().findings] == [
        ("cite/unrecorded", True),
        ("cite/changed", False),
    ]
    assert len(repo.fix(ANCHORS).splitlines()) == 2
    assert repo.rules() == ["cite/changed"]


def test_records_make_a_squash_and_a_shallow_clone_enough(repo):
    repo.commit({SRC: lines(), **RECORD})
    repo.stage({"doc.md": "Ranges too: src/app.py:10-20.\n"})
    repo.fix()
    repo.commit({SRC: None, "src/main.py": shifted(3)})
    repo.git("mv", "src/main.py", SRC)
    repo.commit()
    clone = repo.clone("--depth", "1")
    assert clone.fix() == "Ranges too: src/app.py:13-23.\n"
    assert clone.cite().verdict == "passed"


def test_files_of_format_1_still_open(repo):
    """These were written by the first release. If this fails, migrate them; do not regenerate them."""
    stored = PROJECT / "tests/fixtures/format-1"
    repo.commit({SRC: shifted(2, FUNCTIONS), "doc.md": (stored / "doc.md").read_text()})
    repo.write({f".gates/{name}": (stored / name).read_text() for name in ("anchors", "baseline")})
    repo.write({".git/gates/state/repairs": (stored / "repairs").read_text()})
    outcome = repo.cite()
    assert [it["now"] and it["now"]["start"] for it in outcome.details["citations"]] == [7, 24, None]
    assert outcome.exempted == {"baseline": 1}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade gates"),
        (lambda text: text + "<<<<<<< HEAD\n", "anchors:3: a merge conflict"),
        (lambda text: text[:-20], "anchors:2: this entry is damaged"),
        (lambda text: text.replace("[10, 10]", "[10, -1]"), "anchors:2: this entry is damaged"),
        (lambda text: text.replace("[10, 10]", "[90, 90]"), "anchors:2: this entry is damaged"),
        (lambda text: text.replace('"anchor": "', '"anchor": "é'), "anchors:2: this entry is damaged"),
        (lambda text: "", "not a gates-anchors file"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_kept(accepted, damage, message):
    text = damage(accepted.read(ANCHORS))
    accepted.write({ANCHORS: text})
    assert message in accepted.refusal("cite", "--fix")
    assert accepted.read(ANCHORS) == text


def test_the_file_as_windows_saves_it(accepted):
    accepted.write({ANCHORS: accepted.read(ANCHORS).replace("\n", "\r\n").encode("utf-8-sig")})
    assert accepted.statuses() == ["fresh"]


def test_a_repair_by_hand_does_not_inherit_its_neighbours_record(repo):
    repo.stage({SRC: lines(), "doc.md": "| app.py:10 |\n| app.py:12 |\n", **RECORD})
    repo.fix()
    repo.commit()
    repo.commit({SRC: shifted(2), "doc.md": "| app.py:12 |\n| app.py:14 |\n"})
    assert repo.fix() == "| app.py:12 |\n| app.py:14 |\n"
    assert (repo.rules(), len(repo.read(ANCHORS).splitlines())) == ([], 3)


def test_a_record_survives_any_rewording_without_history(repo):
    repo.stage({SRC: lines(), "doc.md": DOC, **RECORD})
    repo.fix()
    repo.commit({SRC: shifted(2), "doc.md": "Look: src/app.py:10 computes it.\n"})
    assert repo.fix() == "Look: src/app.py:12 computes it.\n"


def test_a_duplicate_left_by_a_merge_costs_no_record(accepted):
    header, entry = accepted.read(ANCHORS).splitlines(keepends=True)
    accepted.write({ANCHORS: header + entry + header + entry})
    assert accepted.fix(ANCHORS) == header + entry


def test_a_half_done_move_costs_no_record(accepted):
    (accepted.root / "doc.md").rename(accepted.root / "new.md")
    accepted.fix(ANCHORS)
    accepted.stage()
    assert (accepted.statuses(), accepted.rules()) == (["fresh"], [])


def test_an_archive_does_not_keep_a_shallow_clone_from_passing(repo):
    repo.commit({SRC: lines(), "doc.md": DOC, "CHANGELOG.md": "Mended src/app.py:3.\n", **RECORD})
    repo.fix()
    repo.commit()
    outcome = repo.clone("--depth", "1").cite()
    assert (outcome.verdict, outcome.unchecked) == ("passed", {"undated-archive": 1})


RECORD = {"gates.toml": "[cite]\nrecord = true\n"}
PAIR = "The read limit is set in `src/app.py:{}`.\n\nThe write limit is set in `src/app.py:{}`.\n"


def items(*numbers):
    return "Callers:\n\n" + "".join(f"- `{SRC}:{number}`\n" for number in numbers)


@pytest.mark.parametrize("config", [{}, RECORD], ids=["local", "committed"])
def test_a_record_does_not_change_back_a_corrected_path(repo, config):
    repo.commit({SRC: lines(), "src/job.py": lines(101, 130), "doc.md": DOC, **config})
    repo.write({SRC: shifted(2)})
    corrected = repo.fix().replace("app", "job")
    repo.commit()
    repo.commit({"doc.md": corrected})
    assert repo.fix() == corrected
    assert repo.rules() == []


@pytest.mark.parametrize("page", [PAIR.format, items], ids=["sentences", "list"])
@pytest.mark.parametrize("undo", [["stash"], ["checkout", "."]], ids=["stash", "checkout"])
def test_a_discarded_repair_does_not_attach_to_a_neighbour(repo, page, undo):
    repo.commit({SRC: lines(), "doc.md": page(12, 14)})
    repo.commit({SRC: shifted(2), "doc.md": page(14, 16)})
    repo.write({SRC: shifted(4)})
    assert repo.fix() == page(16, 18)
    repo.git(*undo)
    assert repo.fix() == page(14, 16)
    assert repo.rules() == []


def test_a_discarded_repair_does_not_overrule_the_same_numbers_typed_later(repo):
    repo.commit({SRC: lines(), "doc.md": DOC})
    repo.write({SRC: shifted(2)})
    repaired = repo.fix()
    repo.git("checkout", ".")
    repo.commit({"doc.md": repaired})
    assert repo.fix() == repaired


@pytest.mark.parametrize(
    "after",
    [(12, 14, 25), (25, 12, 14), (14, 12), (12, 14), (14,)],
    ids=["extended", "prepended", "swapped", "same", "cut"],
)
def test_a_repaired_list_is_not_repaired_again_in_another_clone(repo, after):
    repo.commit({SRC: lines(), "doc.md": items(10, 12)})
    repo.commit({SRC: shifted(2), "doc.md": items(*after)})
    assert repo.statuses() == ["fresh"] * len(after)


def test_a_list_that_was_only_extended_is_still_repaired(repo):
    repo.commit({SRC: lines(), "doc.md": items(10, 12)})
    repo.commit({SRC: shifted(2), "doc.md": items(10, 12, 25)})
    assert repo.fix() == items(12, 14, 25)


def test_a_record_that_kept_its_old_numbers_is_not_a_neighbours(repo):
    repo.stage({SRC: lines(), "doc.md": PAIR.format(10, 8), **RECORD})
    repo.fix()
    repo.commit({SRC: shifted(2)})
    assert repo.fix() == PAIR.format(12, 10)
    repo.commit()
    assert repo.clone("--depth=1").rules() == []


def test_a_shallow_clone_doubts_numbers_that_miss_their_record(repo):
    repo.stage({SRC: lines(), "doc.md": DOC, **RECORD})
    repo.fix()
    repo.commit({SRC: shifted(2)})
    repaired = repo.fix()
    repo.commit()
    repo.commit({SRC: shifted(5)})
    clone = repo.clone("--depth=1")
    assert clone.fix() == repaired
    assert [(citation["status"], citation["guess"]["start"]) for citation in clone.citations()] == [
        ("ambiguous", 15)
    ]


def test_a_new_choice_replaces_the_record(repo):
    repo.stage({SRC: lines(), "doc.md": DOC, **RECORD})
    repo.fix()
    repo.commit()
    repo.commit({"doc.md": DOC.replace("10", "20")})
    assert repo.clone().statuses() == ["ambiguous"]
    assert repo.fix() == DOC.replace("10", "20")
    repo.commit({SRC: shifted(2)})
    assert repo.fix() == DOC.replace("10", "22")


def test_a_discarded_repair_does_not_overrule_a_choice_after_another_commit(repo):
    repo.commit({SRC: lines(), "doc.md": DOC})
    repo.write({SRC: shifted(1)})
    repaired = repo.fix()
    repo.git("reset", "--hard")
    repo.commit({"notes.txt": ""})
    repo.write({"doc.md": repaired})
    assert repo.fix() == repaired


def test_a_record_that_is_left_over_does_not_take_a_new_sentence(repo):
    repo.stage({SRC: lines(), "doc.md": PAIR.format(10, 20), **RECORD})
    repo.fix()
    repo.commit()
    repo.commit({SRC: shifted(2), "doc.md": ""})
    repo.commit({"doc.md": "Quite another thing: src/app.py:10.\n"})
    assert repo.statuses() == ["fresh"]
