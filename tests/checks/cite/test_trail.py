"""A line is followed through each version of its file, so copies and later look-alikes do not take its place."""

import itertools
import random
from dataclasses import dataclass

import pytest

from tests.support import SRC, lines, rewritten, shifted

REFUND = "def test_refund(shop):\n    order = shop.buy('lamp')\n    shop.refund(order)\n    assert shop.balance == 0\n\n\n"
GIFT = REFUND.replace("test_refund", "test_gift")
WITH_FEE = REFUND.replace("refund(order)", "refund(order, fee=0)")


def cite_then(repo, before, cited, *steps):
    repo.commit({SRC: before, "doc.md": f"{SRC}:{cited}"})
    for step in steps:
        repo.commit(step if isinstance(step, dict) else {SRC: step})


@pytest.mark.parametrize(
    ("steps", "line"),
    [((REFUND + GIFT, WITH_FEE + GIFT), 4), ((GIFT + REFUND, GIFT + WITH_FEE), 10)],
    ids=["below", "above"],
)
def test_a_copy_does_not_take_over(repo, steps, line):
    cite_then(repo, REFUND, 4, *steps)
    assert repo.fix() == f"{SRC}:{line}"
    assert repo.statuses() == ["fresh"]


def test_a_copy_at_the_old_numbers_does_not_hide_an_edit(repo):
    cite_then(repo, REFUND, 3, GIFT + REFUND, GIFT + WITH_FEE)
    (citation,) = repo.citations()
    assert citation["status"] == "changed"
    assert citation["guess"]["start"] == 9


RENAMED = WITH_FEE.replace("test_refund", "test_return")


def test_a_block_is_followed_through_edits_that_leave_nothing_of_its_surroundings(repo):
    twin = "def test_idle(shop):\n    assert shop.balance == 0\n\n\n"
    cite_then(repo, REFUND + twin, 4, twin + WITH_FEE, twin + RENAMED, twin + RENAMED.replace("lamp", "rug"))
    assert repo.fix() == f"{SRC}:8"


def test_nothing_is_proved_when_the_trail_and_the_direct_match_disagree(repo):
    renamed = REFUND.replace("test_refund", "test_return")
    namesake = "def test_refund(shop):\n    shop.cancel_all()\n    assert shop.balance == 0\n\n\n"
    cite_then(repo, REFUND, 4, renamed, namesake + renamed)
    (citation,) = repo.citations()
    assert citation["status"] == "ambiguous"
    assert citation["guess"] == {"path": SRC, "start": 9, "end": 9, "confidence": "low"}


def test_deleted_code_is_not_found_in_code_that_was_written_later(repo):
    cite_then(repo, REFUND + lines(), 3, lines(), shifted(2, GIFT) + lines())
    assert repo.fix(unsafe_fixes=True) == f"{SRC}:3"
    assert "deleted" in repo.cite().findings[0].message


def test_a_revert_brings_deleted_code_back(repo):
    cite_then(repo, lines(), 20)
    deletion = repo.commit({SRC: lines(1, 15) + lines(25, 30)})
    repo.commit({SRC: shifted(2, lines(1, 15) + lines(25, 30))})
    repo.git("revert", "--no-edit", deletion)
    assert repo.fix() == f"{SRC}:22"


def test_a_line_that_was_edited_and_edited_back_is_proved(repo):
    cite_then(repo, lines(), 10, rewritten(10), rewritten(10, shifted(1)), shifted(2))
    assert repo.fix() == f"{SRC}:12"


def test_a_definition_that_each_version_has_once_is_followed_over_a_gap(repo):
    cite_then(repo, REFUND + lines(), 1, lines(), lines() + WITH_FEE)
    assert repo.fix() == f"{SRC}:31"


def test_code_that_was_copied_and_later_deleted_is_followed(repo):
    cite_then(
        repo, lines() + REFUND, 33, {"src/b.py": shifted(1, REFUND)}, {"other.py": lines(50, 60)}, lines()
    )
    assert repo.fix() == "src/b.py:4"


def test_a_copy_that_is_older_than_the_citation_is_other_code(repo):
    repo.commit({"src/b.py": REFUND})
    cite_then(repo, lines() + REFUND, 33, lines())
    assert repo.statuses() == ["changed"]


@pytest.mark.parametrize(
    "steps",
    [[{"legacy.py": REFUND}, lines() + WITH_FEE, lines()], [{"tests/sample.py": REFUND}, lines()]],
    ids=["edited-after-the-copy", "copied-as-a-sample"],
)
def test_a_copy_that_was_left_aside_is_no_destination(repo, steps):
    cite_then(repo, lines() + REFUND, 33, *steps)
    assert repo.fix(unsafe_fixes=True) == f"{SRC}:33"


def test_the_word_revert_alone_brings_nothing_back(repo):
    cite_then(repo, lines(), 10, lines(1, 9) + lines(11))
    repo.commit({SRC: lines(1, 9) + lines(11) + lines(10, 10)}, "Revert to polling")
    assert repo.statuses() == ["changed"]


@pytest.mark.parametrize("line", ["import json\n", "log = get_logger(__name__)\n"])
def test_a_common_line_does_not_move_into_an_unrelated_new_file(repo, line):
    cite_then(repo, lines(1, 3) + line + lines(4, 9), 4, {SRC: lines(1, 9), "b.py": line + lines(50, 60)})
    assert repo.statuses() == ["changed"]


def test_both_sides_of_a_merge_are_followed(repo):
    cite_then(repo, REFUND + lines(), 4)
    repo.git("checkout", "-qb", "side")
    repo.commit({SRC: GIFT + REFUND + lines()})
    repo.git("checkout", "-q", "main")
    repo.commit({SRC: WITH_FEE + lines()})
    repo.git("merge", "--no-commit", "side", check=False)
    repo.commit({SRC: GIFT + WITH_FEE + lines()})
    assert repo.fix() == f"{SRC}:10"


def test_a_subtree_import_is_followed_past_a_file_of_the_same_path(repo):
    cite_then(repo, lines(), 10)
    repo.git("checkout", "-q", "--orphan", "outer")
    repo.git("rm", "-qrf", ".")
    repo.commit({SRC: lines(101, 130)})
    repo.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "main")
    repo.git("read-tree", "--prefix=lib/", "-u", "main")
    repo.commit()
    repo.commit({f"lib/{SRC}": shifted(2)})
    assert repo.citations()[0]["now"] == {"path": f"lib/{SRC}", "start": 12, "end": 12}


@dataclass(eq=False)
class Line:
    text: str


class Services:
    """YAML blocks that draw on a few settings, so that equal text and equal neighbours prove little."""

    def __init__(self, seed):
        self.random, self.serial = random.Random(seed), itertools.count()
        self.files = {"a.yml": [self.block() for _ in range(6)], "b.yml": [self.block() for _ in range(6)]}

    def setting(self, block):
        texts = {f"  {key}: {value}" for key in ("timeout", "retries", "port", "zone") for value in (1, 30)}
        return Line(self.random.choice(sorted(texts - {line.text for line in block})))

    def block(self, body=()):
        block = [Line(f"service_{next(self.serial)}:"), *(Line(line.text) for line in body)]
        while len(block) < 4:
            block.append(self.setting(block))
        return block

    def refactor(self):
        blocks, others = self.random.sample(list(self.files.values()), 2)
        block = self.random.choice(blocks)
        at = blocks.index(block)
        match self.random.choice(["copy", "copy", "edit", "edit", "delete", "move", "rename"]):
            case "copy":
                blocks.insert(at + self.random.randint(0, 1), self.block(block[1:]))
            case "edit":
                self.random.choice(block[1:]).text = self.setting(block).text
            case "delete" if len(blocks) > 3:
                blocks.remove(block)
            case "move" if len(blocks) > 3:
                self.random.choice([blocks, others]).insert(0, blocks.pop(at))
            case "rename":
                block[0].text = f"service_{next(self.serial)}:"

    def places(self):
        files = {path: itertools.chain(*blocks) for path, blocks in self.files.items()}
        return {line: (path, number) for path, body in files.items() for number, line in enumerate(body, 1)}

    def texts(self):
        return {
            path: "".join(f"{line.text}\n" for block in blocks for line in block)
            for path, blocks in self.files.items()
        }


@pytest.mark.parametrize("seed", range(8))
def test_among_copies_a_proof_leads_to_the_very_same_line(repo, seed):
    services = Services(seed)
    born = {line: (line.text, *place) for line, place in services.places().items()}
    page = "".join(f"Point w{n}x: {path}:{number}\n\n" for n, (_, path, number) in enumerate(born.values()))
    repo.commit({**services.texts(), "doc.md": page})
    for _ in range(25):
        services.refactor()
        repo.commit(services.texts())
    now, proved = services.places(), 0
    intact = [line for line, (text, _, _) in born.items() if line in now and line.text == text]
    for line, citation in zip(born, repo.citations(), strict=True):
        if citation["status"] in ("fresh", "moved"):
            place = citation["now"] or citation["target"]
            assert line in intact
            assert (place["path"], place["start"]) == now[line]
            proved += 1
    assert proved >= 0.9 * len(intact) > 0
