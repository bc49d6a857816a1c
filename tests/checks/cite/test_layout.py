"""What a real formatter does to the cited lines is proved."""

import subprocess
import sys

import pytest

from tests.support import requires

PYTHON = """\
from warehouse.shelves import first_free_shelf, heaviest_parcel, lightest_parcel
def store(parcel, shelves, fragile=False, insured_value=None):
    label = {'owner': parcel.owner, 'weight': parcel.weight, 'fragile': fragile}
    if parcel.weight > heaviest_parcel(shelves).weight and not parcel.is_foldable:
        raise ValueError('too heavy for these shelves', parcel.weight)
    return first_free_shelf(shelves, parcel.width, parcel.height).put(parcel, label)
"""
RUST = """\
use warehouse::shelves::{first_free_shelf, heaviest_parcel, lightest_parcel};
fn store(parcel: &Parcel, shelves: &[Shelf], is_fragile: bool) -> Result<Label> {
    let label = Label { owner: parcel.owner, weight: parcel.weight, is_fragile };
    let room = shelves.iter().filter(|shelf| shelf.is_free()).map(Shelf::width).max();
    first_free_shelf(shelves, parcel.width, parcel.height).put(parcel, label, room)
}
"""


def ruff(width):
    return [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", f"--line-length={width}"]


def rustfmt(width):
    return ["rustfmt", "--config", f"max_width={width},use_small_heuristics=Max"]


@pytest.mark.parametrize(
    ("name", "source", "formatter"),
    [("store.py", PYTHON, ruff), pytest.param("store.rs", RUST, rustfmt, marks=requires("rustfmt"))],
    ids=["ruff", "rustfmt"],
)
def test_lines_that_a_formatter_split_are_repaired(repo, name, source, formatter):
    openings = [line.split()[0].partition("(")[0] for line in source.splitlines()[:5]]
    repo.commit({name: source, "doc.md": "".join(f"Point w{n}x: {name}:{n}\n\n" for n in range(1, 6))})
    subprocess.run([*formatter(40), name], cwd=repo.root, check=True, capture_output=True)
    formatted = repo.read(name).splitlines()
    assert len(formatted) > 20
    assert repo.statuses() == ["fresh", "moved", "moved", "moved", "moved"]
    repo.fix()
    starts = [citation["target"]["start"] for citation in repo.citations()]
    assert [formatted[start - 1].split()[0].partition("(")[0] for start in starts] == openings


def test_a_range_that_was_joined_has_shrunk(repo):
    repo.commit({"a.py": "send(\n    letter,\n    address\n)\nwait()\n", "doc.md": "a.py:1-4"})
    repo.commit({"a.py": "send(letter, address)\nwait()\n"})
    (citation,) = repo.citations()
    assert (citation["status"], citation["edited"]) == ("resized", False)
    assert repo.fix(resized=True) in ("a.py:1", "a.py:1-1")


def test_an_edit_that_comes_with_new_layout_is_an_edit(repo):
    repo.commit({"a.py": "send(letter, address)\nwait()\n", "doc.md": "a.py:1"})
    repo.commit({"a.py": "send(\n    letter,\n    address,\n    stamp,\n)\nwait()\n"})
    assert repo.statuses() == ["changed"]


@pytest.mark.parametrize(("path", "status"), [("a.py", "changed"), ("a.txt", "fresh")])
def test_spaces_inside_a_string_are_not_layout(repo, path, status):
    repo.commit({path: 'start()\nindent = "    "\nstop()\n', "doc.md": f"{path}:2"})
    repo.commit({path: 'start()\nindent = "  "\nstop()\n'})
    assert repo.statuses() == [status]


def test_a_line_that_became_several_is_called_lines(repo):
    repo.commit({"a.py": "send(letter, address)\n", "doc.md": "See `a.py`, line 1."})
    repo.commit({"a.py": "import post\nsend(\n    letter, address\n)\n"})
    assert repo.fix() == "See `a.py`, lines 2-4."
