import os
import pty
import subprocess

import pytest

from tests.support import GATES, SRC, lines, rewritten, shifted


def test_a_finding_in_full(repo):
    born = repo.commit({SRC: lines(), "doc.md": "日本 the budget is in `src/app.py:10`.\n"})
    edit = repo.commit({SRC: rewritten(10, shifted(2))})
    assert repo.gates("cite").stdout == (
        f"""\
error[cite/changed]: `src/app.py:10` pointed at text that was edited and moved \
(`value_10 = compute_10(argument_10)`); broken by commit {edit[:8]}
  --> doc.md:1:22
   |
 1 | 日本 the budget is in `src/app.py:10`.
   |                        ^^^^^^^^^^^^^
   = when it was written in {born[:8]} (2026-01-02), src/app.py:10 had:
10 | value_10 = compute_10(argument_10)
   = line 10 of src/app.py now has:
10 | value_8 = compute_8(argument_8)
   = it is probably at src/app.py:12:
12 | value_10 = compute_10(argument_10, retries)
   = help: it is probably at src/app.py:12; if the sentence is true of that, \
run `gates cite --fix --unsafe-fixes`

cite: failed: 1 error
  1 citation (path:line) in 2 scanned files: 1 whose text was edited or deleted
  `gates cite --fix --unsafe-fixes` can apply 1 likely fix; check the diff afterwards
"""
    )


def test_concise(repo):
    repo.drift("See src/app.py:10.\n")
    first = repo.gates("cite", "--concise").stdout.splitlines()[0]
    message = f"`src/app.py:10` has moved 2 lines down, to line 12; broken by commit {repo.git('rev-parse', 'HEAD')[:8]}"
    assert first == f"doc.md:1:5: error[cite/moved]: {message}"


def test_a_clean_run_prints_two_lines(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    done = repo.gates("cite")
    assert (done.stdout, done.stderr) == (
        "cite: passed\n  1 citation (path:line) in 2 scanned files: 1 correct\n",
        "",
    )


def test_a_very_red_run_is_grouped_and_says_how_to_begin(repo):
    many = "".join(f"- item {n} is app.py:{n}\n" for n in range(1, 31))
    repo.write({"plans/a.md": many})
    repo.drift(many, "plans/b.md")
    report = repo.gates("cite").stdout
    for part in (
        "plans/a.md (30 findings)\n",
        "    line 10 had      value_10 = ",
        "    line 10 now has  value_8 = ",
        "    moved to line 12 value_10 = ",
        "most errors are in plans/ (60)",
        "archive",
        "gates baseline",
        "--since",
    ):
        assert part in report


def test_it_warns_when_most_went_unchecked(repo):
    repo.commit({SRC: lines(), "doc.md": "app.py:1, Link.py:2 and Packet.py:3\n"})
    report = repo.gates("cite").stdout
    assert "unchecked: 2 citations of a file that this repository does not have (no-such-file)" in report
    assert "more than half" in report


def test_cited_text_cannot_act_on_the_terminal(repo):
    repo.commit({SRC: "x = '\x1b[2J\x9b\u202e'\n", "doc.md": "\x1b]0;x\x07 src/app.py:1\n"})
    repo.commit({SRC: "y = 2\n"})
    report = repo.gates("cite").stdout
    assert report.replace("\n", "").isprintable()
    assert r"\x1b[2J" in report


@pytest.mark.parametrize(
    ("variables", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(repo, variables, has_colour):
    repo.drift("See src/app.py:10.\n")
    reader, terminal = pty.openpty()
    subprocess.run(
        [*GATES, "cite"], cwd=repo.root, stdout=terminal, env={**os.environ, "TERM": "xterm", **variables}
    )
    os.close(terminal)
    report = os.read(reader, 10_000)
    os.close(reader)
    assert b"cite/moved" in report
    assert (b"\x1b[" in report) == has_colour
