"""A repair keeps a table aligned."""

import random

import pytest

from tests.support import SRC, lines, shifted


def repaired(repo, text, name="doc.md"):
    repo.drift(text, name)
    return repo.fix(name)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "| Where      | What |\n| ---------- | ---- |\n| app.py:9   | 日本 |\n",
            "| Where      | What |\n| ---------- | ---- |\n| app.py:11  | 日本 |\n",
        ),
        (
            "| 場所     | What |\n| :------: | ---- |\n| app.py:9 | one  |\n| app.py:3 | two  |\n",
            "| 場所      | What |\n| :-------: | ---- |\n| app.py:11 | one  |\n| app.py:5  | two  |\n",
        ),
        (
            "| What |      Where |\n| ---- | ---------: |\n| one  |   app.py:9 |\n",
            "| What |      Where |\n| ---- | ---------: |\n| one  |  app.py:11 |\n",
        ),
        (
            "| Where | What |\n| --- | --- |\n| app.py:9 | one |\n",
            "| Where | What |\n| --- | --- |\n| app.py:11 | one |\n",
        ),
    ],
    ids=["room", "no room", "flush right", "not padded"],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_markdown(repo, before, after, ending):
    assert repaired(repo, before.replace("\n", ending)) == after.replace("\n", ending)


def test_a_grid_table_with_a_cell_across_two_columns(repo):
    before = """\
+----------+-----+
| Both           |
+==========+=====+
| app.py:9 | one |
+----------+-----+
"""
    after = """\
+-----------+-----+
| Both            |
+===========+=====+
| app.py:11 | one |
+-----------+-----+
"""
    assert repaired(repo, before, "doc.rst") == after


def test_a_simple_table(repo):
    before = "========  ====\nWhere     What\n========  ====\napp.py:9  one\n========  ====\n"
    after = "=========  ====\nWhere      What\n=========  ====\napp.py:11  one\n=========  ====\n"
    assert repaired(repo, before, "doc.rst") == after


def test_a_title_keeps_its_underline_and_overline(repo):
    before = "========\napp.py:9\n========\n\napp.py:8\n------------\n"
    assert repaired(repo, before, "doc.rst") == "=========\napp.py:11\n=========\n\napp.py:10\n------------\n"


def test_a_table_in_a_comment(repo):
    before = "/// | Where    | What |\n/// |----------|------|\n/// | app.py:9 | one  |\n"
    after = "/// | Where     | What |\n/// |-----------|------|\n/// | app.py:11 | one  |\n"
    assert repaired(repo, before, "lib.rs") == after


def draw(rows, widths, is_grid):
    def line(cells):
        return "|" + "".join(f" {cell.ljust(width)} |" for cell, width in zip(cells, widths, strict=True))

    mark = "+" if is_grid else "|"
    rule = mark + "".join("-" * (width + 2) + mark for width in widths)
    drawn = [line(rows[0]), rule, *map(line, rows[1:])]
    return "\n".join([rule, *drawn, rule] if is_grid else drawn) + "\n"


def test_random_tables_stay_aligned_and_say_the_same(repo):
    chance, tables = random.Random(1), {}
    for number in range(60):
        columns, is_grid = chance.randint(1, 4), number % 2 == 0
        cited = [[chance.choice([0, 5, 8, 98, 103, 999]) for _ in range(columns)] for _ in range(4)]
        rows = [["Head"] * columns, *([f"app.py:{it}" if it else "none" for it in row] for row in cited)]
        widths = [max(map(len, column)) + chance.randint(0, 2) for column in zip(*rows, strict=True)]
        tables[f"table_{number}.{'rst' if is_grid else 'md'}"] = (draw(rows, widths, is_grid), cited)
    repo.commit({SRC: lines(1, 1000), **{name: text for name, (text, _) in tables.items()}})
    # The first lines gain a digit, and the later ones lose one.
    repo.commit({SRC: shifted(5, lines(1, 20) + lines(41, 1000))})
    now = {0: "none", 5: "app.py:10", 8: "app.py:13", 98: "app.py:83", 103: "app.py:88", 999: "app.py:984"}
    repo.cite(fix=True)
    for name, (_, cited) in tables.items():
        drawn = repo.read(name).splitlines()
        assert len({tuple(at for at, mark in enumerate(row) if mark in "|+") for row in drawn}) == 1, name
        cells = [row.replace("|", " ").split() for row in drawn if "-" not in row][1:]
        assert cells == [[now[it] for it in row] for row in cited], name
