"""Where an anchor is today, and when that is not proved."""

import pytest

from tests.support import SRC, lines, rewritten, shifted

TWIN = "check_index(self.items, position)\n"


def go(name, *body):
    return f"func {name}() error {{\n" + "".join(f"\t{line}\n" for line in body) + "\treturn nil\n}\n\n"


def judge(repo, before, cited, after, source=SRC):
    repo.commit({source: before, "doc.md": f"See {source}:{cited}.\n"})
    repo.commit(after if isinstance(after, dict) else {source: after})
    (citation,) = repo.citations()
    now = citation["now"]
    return citation["status"], now and (now["start"], now["end"])


@pytest.mark.parametrize(
    ("before", "cited", "after", "expected"),
    [
        (lines(), "10", lines(11, 30) + lines(1, 10), ("moved", (30, 30))),
        (lines(), "10", lines(1, 9) + lines(11, 30) + lines(10, 10), ("moved", (30, 30))),
        (lines(), "10-12", lines().replace("value_", "\tvalue_").replace(" = ", "   = "), ("fresh", None)),
        (lines(), "10", rewritten(10), ("changed", None)),
        (lines(), "10", rewritten(10) + lines(10, 10), ("changed", None)),
        (lines(), "10-14", rewritten(14, shifted(1)), ("changed", None)),
        (lines(), "10-14", lines(1, 11) + lines(13, 30), ("resized", (10, 13))),
        (lines(), "10-14", lines(14, 30) + lines(1, 13), ("changed", None)),
        (
            lines(1, 9) + TWIN + lines(10, 20) + TWIN,
            "10",
            "x = 1\n" + lines(1, 9) + TWIN + lines(10, 20) + TWIN,
            ("moved", (11, 11)),
        ),
        (lines(1, 9) + TWIN + lines(10, 20) + TWIN, "10", lines(1, 20) + TWIN, ("changed", None)),
        (lines(1, 3) + TWIN + lines(4, 6), "4", TWIN + lines(51, 56) + TWIN, ("ambiguous", None)),
        (TWIN * 9, "5", "x = 1\n" + TWIN * 12, ("unchecked", None)),
        (
            lines(1, 5) + "\n" + lines(6, 9),
            "4-6",
            shifted(2, lines(1, 5) + "\n" + lines(6, 9)),
            ("moved", (6, 8)),
        ),
        (
            lines(1, 5) + "]\n" + lines(6, 9),
            "6",
            shifted(2, lines(1, 5) + "]\n" + lines(6, 9)),
            ("unchecked", None),
        ),
    ],
    ids=[
        *(
            "block-moved",
            "line-moved",
            "respaced",
            "rewritten",
            "rewritten-beside-a-twin",
            "one-end-rewritten",
        ),
        *("shrunk", "ends-swapped", "twin-told-by-neighbours", "only-its-twin-survives", "several-fit"),
        *("identical-lines", "blank-end", "wordless"),
    ],
)
def test_within_a_file(repo, before, cited, after, expected):
    assert judge(repo, before, cited, after) == expected


def test_a_stock_line_does_not_pass_to_the_function_that_ends_alike(repo):
    before = go("first", "alpha()") + go("last", "omega()")
    after = go("other", "beta()", "gamma()") + go("last", "omega()")
    assert judge(repo, before, "3", after, "app.go")[0] in ("changed", "ambiguous")


def test_a_range_ends_with_its_own_brace(repo):
    before = go("first", "alpha()") + go("last", "omega()")
    after = (
        go("first", "alpha()").replace("return nil", "log()\n\treturn err")
        + go("new", "beta()")
        + go("last", "omega()")
    )
    assert judge(repo, before, "1-4", after, "app.go") == ("resized", (1, 5))


def test_an_edit_inside_a_range_is_counted_and_fails_only_on_request(repo):
    assert judge(repo, lines(), "10-14", rewritten(12)) == ("fresh", None)
    assert (repo.citations()[0]["edited"], repo.rules()) == (True, [])
    repo.write({"gates.toml": '[severity]\n"cite/edited" = "error"\n'})
    assert repo.rules() == ["cite/edited"]


def test_code_is_followed_through_several_files(repo):
    repo.commit({SRC: lines(), "src/b.py": lines(101, 110), "doc.md": "See src/app.py:26-28.\n"})
    repo.commit({SRC: shifted(1)})
    repo.commit({SRC: lines(1, 24), "src/b.py": lines(101, 110) + lines(25, 30)})
    repo.commit({SRC: lines(1, 20)})
    repo.stage({"src/b.py": lines(101, 110), "src/c.py": shifted(3, lines(25, 30))})
    assert repo.fix() == "See src/c.py:5-7.\n"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([{SRC: lines(1, 24)}, {"src/b.py": lines(25, 30)}], "changed"),
        ([{SRC: lines(1, 24), "notes.md": lines(25, 30)}], "changed"),
        ([{SRC: lines(1, 24), "src/b.py": lines(25, 30), "src/c.py": lines(25, 31)}], "ambiguous"),
        ([{SRC: None}], "changed"),
    ],
    ids=["written-again-later", "quoted-in-prose", "copied-twice", "file-deleted"],
)
def test_code_that_did_not_provably_move(repo, steps, status):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:27.\n"})
    for files in steps:
        repo.commit(files)
    assert repo.statuses() == [status]


def test_an_untracked_copy_is_no_destination(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:27.\n"})
    repo.write({SRC: lines(1, 24), "src/backup.py": lines()})
    assert repo.statuses() == ["changed"]


def test_citations_that_share_a_path_move_together_or_not_at_all(repo):
    repo.commit({SRC: lines(), "doc.md": "Split: src/app.py:3,27.\n\nWhole: src/app.py:26,28.\n"})
    repo.commit({SRC: shifted(1, lines(1, 24)), "src/tail.py": lines(25, 30)})
    assert repo.fix() == "Split: src/app.py:4,27.\n\nWhole: src/tail.py:2,4.\n"
    assert repo.reasons() == [None, "shared-path", None, None]


def test_one_repair_causes_no_other_finding(repo):
    source = "# mirrors src/lib.py:10\n" + lines(101, 110)
    repo.write({SRC: source})
    repo.drift("See src/app.py:1-2.\n", source="src/lib.py")
    assert repo.fix(SRC).startswith("# mirrors src/lib.py:12\n")
    assert [(it["status"], it["edited"]) for it in repo.citations()] == [("fresh", False)] * 2


ALPHA = "def alpha(key):\n    log('alpha')\n    timeout = DEFAULT_TIMEOUT\n    return go(key, timeout)\n"
OTHER = "def other():\n    timeout = DEFAULT_TIMEOUT\n    sleep(timeout)\n"
SPLIT = ALPHA.replace("timeout = DEFAULT_TIMEOUT", "wait = limit(key)\n    timeout = wait * 2")


@pytest.mark.parametrize(
    ("steps", "fixed"),
    [
        ([{SRC: lines(), "src/b.py": ALPHA}, {SRC: lines() + OTHER}], "src/b.py:3"),
        ([{SRC: SPLIT + lines() + OTHER}], "src/app.py:3"),
        ([{SRC: lines() + OTHER}], "src/app.py:3"),
        ([{SRC: lines()}, {SRC: lines(101, 120) + OTHER}], "src/app.py:3"),
        ([{SRC: lines(), "src/b.py": OTHER}], "src/app.py:3"),
    ],
    ids=["moved-away", "rewritten-as-two", "deleted", "deleted-earlier", "twin-in-another-file"],
)
def test_a_line_that_is_unique_by_chance_is_no_proof(repo, steps, fixed):
    repo.commit({SRC: ALPHA + lines(), "doc.md": "src/app.py:3"})
    for files in steps:
        repo.commit(files)
    assert repo.fix() == fixed
    assert repo.cite().verdict == ("failed" if fixed == "src/app.py:3" else "passed")


def test_one_line_may_move_into_another_file_by_itself(repo):
    repo.commit({SRC: lines(), "src/b.py": lines(101, 130), "doc.md": "src/app.py:10"})
    repo.commit({SRC: lines(1, 9) + lines(11, 30), "src/b.py": lines(101, 130) + lines(10, 10)})
    assert repo.fix() == "src/b.py:31"


def test_a_look_alike_that_slides_into_place_is_not_the_cited_line(repo):
    alpha, beta, gamma = (go(name, "lock(table)", "flush(table)") for name in ("alpha", "beta", "gamma"))
    assert judge(repo, alpha + beta + gamma, "8", alpha + gamma, "app.go")[0] in ("changed", "ambiguous")


@pytest.mark.parametrize(("siblings", "fixed"), [(True, "abe/x.py:10"), (False, "two/x.py:10")])
def test_identical_files_follow_their_siblings_or_nobody(repo, siblings, fixed):
    repo.write({"one/y.py": lines(101, 110), "two/z.py": lines(201, 210)} if siblings else {})
    repo.commit({"one/x.py": lines(), "two/x.py": lines(), "doc.md": "two/x.py:10"})
    repo.git("mv", "one", "zed")
    repo.git("mv", "two", "abe")
    assert repo.fix() == fixed
