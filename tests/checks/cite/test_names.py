"""Names beside citations, `path::Name`, and figures."""

import pytest

from tests.support import FUNCTIONS, SRC, lines, shifted


@pytest.mark.parametrize(
    "template",
    [
        "`step_2` (src/app.py:{})",
        "`step_2()` at\n`src/app.py:{}`",
        "`src/app.py:{}` (`Steps.step_2`)",
        "step_2 (src/app.py:{})",
        "[`step_2`](src/app.py#L{})",
        "| `step_2` | `src/app.py:{}` |",
        "| `def step_2(x) -> int` | does the last step | src/app.py:{} |",
    ],
)
def test_a_name_must_be_near_its_citation_or_enclose_it(repo, template):
    repo.commit({SRC: FUNCTIONS, "doc.md": "\n\n".join(template.format(line) for line in (41, 42, 58, 39))})
    assert repo.statuses() == ["fresh", "fresh", "fresh", "misnamed"]
    outcome = repo.cite()
    assert (outcome.verdict, outcome.details["census"]["named"]) == ("passed", 4)
    assert "defined at src/app.py:41" in outcome.findings[0].help


@pytest.mark.parametrize(
    "text",
    [
        "`elsewhere` (src/app.py:5)",
        "Unlike `step_2`, src/app.py:5 is fine",
        "`src/app.py:1` `step_0`, `src/app.py:21` `step_1`, `src/app.py:41` `step_2`",
        "`step_0` / `step_2` (src/app.py:5)",
        "`step_2(value_5)` (src/app.py:5)",
        "`step_2` (src/app.py:41, 5)",
        "| `def step_2(x)` | src/app.py:41 | called from src/app.py:5 |",
    ],
)
def test_a_name_that_may_be_about_something_else_raises_no_alarm(repo, text):
    repo.commit({SRC: FUNCTIONS, "doc.md": text})
    assert set(repo.statuses()) == {"fresh"}


def test_misnamed_and_drifted_is_an_error_and_is_never_repaired(repo):
    repo.commit({SRC: FUNCTIONS, "doc.md": "`step_2` (src/app.py:5)"})
    repo.commit({SRC: shifted(1, FUNCTIONS)})
    assert repo.fix() == "`step_2` (src/app.py:5)"
    assert [(it.rule, it.severity) for it in repo.cite().findings] == [("cite/misnamed", "error")]


def test_a_name_that_holds_exactly_in_the_parent_anchors_there(repo):
    repo.commit({SRC: FUNCTIONS})
    repo.commit({SRC: lines(101, 115) + FUNCTIONS, "doc.md": "`step_1` (src/app.py:21)"})
    assert repo.fix() == "`step_1` (src/app.py:36)"


def test_lines_that_left_their_name_behind_are_not_followed(repo):
    repo.commit({SRC: FUNCTIONS, "doc.md": "`step_0` (src/app.py:5)"})
    extracted = lines(5, 7).replace("value", "    value")
    repo.commit({SRC: FUNCTIONS.replace(extracted, "") + "def helper():\n" + extracted})
    assert repo.fix(unsafe_fixes=True) == "`step_0` (src/app.py:5)"
    assert repo.reasons() == ["name-disagrees"]


def test_a_name_breaks_a_tie_between_equal_lines(repo):
    def source(start):
        body = [lines(first, first + 9) for first in range(start, start + 40, 10)]
        marker = f"import {'write' if start == 1 else 'write, more'}\n"
        return f"{body[0]}flush(queue)\n{body[1]}{body[2]}{marker}flush(queue)\n{body[3]}"

    repo.commit({SRC: source(1), "doc.md": "`write` (src/app.py:33)\n\nBare: src/app.py:33\n"})
    repo.commit({SRC: shifted(2, "flush(queue)\n" + source(101))})
    assert repo.fix() == "`write` (src/app.py:36)\n\nBare: src/app.py:33\n"
    assert repo.statuses() == ["fresh", "ambiguous"]


def test_path_and_name_needs_no_numbers(repo):
    text = "src/app.py::step_1, [it](src/app.py#step_2), src/app.py#step_9, other.py::thing and README.md#setup\n"
    repo.commit({SRC: FUNCTIONS + "# step_9 is gone\n", "doc.md": text})
    outcome = repo.cite()
    assert [(it.rule, it.severity, it.column) for it in outcome.findings] == [
        ("cite/no-such-name", "warning", 46)
    ]
    assert outcome.findings[0].help.startswith("did you mean `step_")
    assert (outcome.examined, outcome.unchecked) == (3, {"no-such-file": 1})


def test_unnamed_citations_can_be_refused(repo):
    repo.commit({SRC: FUNCTIONS, "doc.md": "`step_1` (src/app.py:21)\n\nsrc/app.py:5\n"})
    assert repo.rules() == []
    repo.write({"gates.toml": '[severity]\n"cite/unnamed" = "error"\n'})
    assert [(it.rule, it.line) for it in repo.cite().findings] == [("cite/unnamed", 3)]


@pytest.mark.parametrize(
    ("text", "checked", "findings"),
    [
        ("It stalls for 12.5 ms, see docs/budget.md.", 1, 0),
        ("It takes 3.1 s (per [the budget](docs/budget.md)).", 1, 0),
        ("It stalls for 126.6 ms, see docs/budget.md.", 1, 1),
        ("docs/budget.md says so. Two sentences on,\nit is 2.5 ms.", 1, 1),
        ("Since v1.2.3, Python 3.11 and section 2.5, see docs/budget.md.", 0, 0),
        ("The timeout is 0.5 s. For the setup, see docs/budget.md.", 0, 0),
        ("It stalls for 126.6 ms. See docs/budget.md.", 1, 1),
        ("It takes 7.7 s, see docs/budget.md.", 1, 1),
        ("It takes 9.5 s, see docs/budget.md.", 1, 0),
        ("About ~126.6 ms, see docs/budget.md.", 0, 0),
        ("It stalls for 126.6 ms.\n\nSee docs/budget.md.", 0, 0),
        ("It stalls for 126.6 ms, see upstream/budget.md.", 0, 0),
    ],
)
def test_a_figure_must_be_in_the_document_that_it_is_credited_to(repo, text, checked, findings):
    repo.commit(
        {"docs/budget.md": "The worst stall was 12.5 ms, in a run of 3.14 s.\n3,9.5,7.79\n", "doc.md": text}
    )
    outcome = repo.cite()
    assert (outcome.details["census"]["figures"], len(outcome.findings)) == (checked, findings)


@pytest.mark.parametrize(
    ("file", "header", "name"),
    [
        ("Makefile", "lint verify-all: build", "make verify-all"),
        ("rules.mk", "verify-all::", "verify-all"),
        ("Justfile", "@verify-all jobs='2': build", "just verify-all 4"),
    ],
)
def test_a_citation_that_names_a_recipe_must_land_on_its_header(repo, file, header, name):
    text = f"verify-all := 1\n# see verify-all: below\nall: verify-all\n\techo verify-all: done\n\n{header}\n\techo checking\n"
    repo.commit(
        {file: text, "doc.md": "\n\n".join(f"`{name}` ({file}:{at})" for at in (1, 2, 3, 4, 6, "5-7", 7))}
    )
    assert repo.statuses() == ["misnamed"] * 4 + ["fresh", "fresh", "misnamed"]
    assert f"defined at {file}:6" in repo.cite().findings[0].help
