"""Whose file a number, or a short path, is about."""

import pytest

from tests.support import FUNCTIONS, SRC, lines, shifted

OTHER = "src/other.py"


def drift(repo, text):
    """The cited file moves down by two, and the other one by five, so a wrong owner shows in the result."""
    repo.commit({SRC: lines(), OTHER: lines(101, 130), "doc.md": text})
    repo.commit({SRC: shifted(2), OTHER: shifted(5, lines(101, 130))})


@pytest.mark.parametrize(
    "template",
    [
        "Files: `src/other.py` (the guard); `src/app.py` (the filter at `:{}`).",
        "`src/app.py` (unlike the tests (all of them), it stops at `:{}`), and `src/other.py`.",
        "## `src/app.py`\n\nThe filter is at `:{}`.",
        "## `src/app.py`\n\n### Refusals\n\n- An empty name (line {})",
        "`src/other.py`\n\nThe loop\n========\n\nIn `src/app.py`:\n\n- the filter, `:{}`",
        "- `src/other.py`\n- `src/app.py`\n  - the filter (L{})",
        "| File | Where |\n| --- | --- |\n| `src/other.py` | |\n| `src/app.py` | the filter, `:{}` |",
        "| File | Where |\n| --- | --- |\n| `src/app.py` | the top |\n| | the filter, `:{}` |",
        "| Step | `src/other.py` | `src/app.py` |\n| --- | --- | --- |\n| filter | none | `:{}` |",
        "| File | Line |\n| --- | --- |\n| `src/app.py` | {} |",
        "`src/app.py`, `compute_10()`, line {}",
        "`src/app.py:compute_10:{}`",
        "**File:** `src/app.py`\n**Line:** {}",
        "- **File**: `src/other.py`\n- **File**: `src/app.py`\n- **Line**: {}",
        "`src/app.py` (line: {})",
        "See [app.py](src/app.py):{}.",
        "`src/other.py` differs from line {} in the `src/app.py` module.",
        "`src/other.py` differs from `:{}` in [`src/app.py`](src/app.py).",
        "`src/other.py` differs from L{} (`src/app.py`).",
        "See line {} of the file `src/app.py`.",
    ],
)
def test_a_number_goes_with_the_file_that_a_reader_would_take(repo, template):
    drift(repo, template.format(10) + "\n")
    assert repo.fix() == template.format(12) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "`src/app.py` calls `src/other.py`, and the loop is at `:10`.",
        "## `src/app.py` and `src/other.py`\n\nThe filter is at `:10`.",
        "## `src/app.py`\n\nIt calls into `src/other.py`.\n\nThe filter is at `:10`.",
        "## `src/app.py`\n\nNothing.\n\n## Elsewhere\n\nThe filter is at `:10`.",
        "## `src/app.py`\n\n- Tests:\n  - Line 10: update the mock",
        "| File | Line |\n| --- | --- |\n| `src/app.py` | |\n| **Store** | |\n| | 10 |",
        "Unlike `src/app.py`:\n\n- we stop at `:10`",
        "## `src/app.py`\n\nADR-012 §2 (`:10`) forbids it.",
        "## `src/app.py`\n\nThe filter is at `:400`.",
        "| File | Where |\n| --- | --- |\n| `src/app.py` | the top |\n| the tests | `:10` |",
    ],
)
def test_where_a_reader_could_doubt_it_is_counted_and_left(repo, text):
    drift(repo, text + "\n")
    assert repo.fix() == text + "\n"
    assert repo.cite().unchecked == {"no-owner": 1}


def test_the_last_file_named_is_taken_if_the_sentence_fits_it(repo):
    template = "`src/other.py` calls `src/app.py`, where the work is done by `compute_10` at `:{}`.\n"
    drift(repo, template.format(10))
    assert repo.fix() == template.format(12)


def test_a_heading_in_a_fence_opens_no_section(repo):
    template = "## `src/app.py`\n\n```sh\n# Run it\ntrue\n```\n\nThe filter is at `:{}`.\n"
    drift(repo, template.format(10))
    assert repo.fix() == template.format(12)


def test_a_line_in_bold_ends_the_numbers_of_a_heading(repo):
    template = "## `src/app.py`\n\n- Line {}: no timeout\n\n**Store**\n\n- Line 20: no lock\n"
    drift(repo, template.format(10))
    assert repo.fix() == template.format(12)


def test_every_line_of_a_sentence_is_repaired(repo):
    template = "In `src/app.py`, line {} opens the socket and line {} closes it.\n"
    drift(repo, template.format(10, 20))
    assert repo.fix() == template.format(12, 22)


@pytest.mark.parametrize(
    "text",
    [
        "| File | Lines |\n| --- | --- |\n| `src/app.py` | 30 |\n| `src/other.py` | 45 |",
        "**File:** `src/app.py`\n**Lines:** 29",
        "The proxy (`src/app.py`) binds the mail relay to `:25`.",
        "`src/app.py` reads line 3 of the output.",
        "`src/app.py` (2021-2023)",
    ],
)
def test_a_length_a_port_or_a_year_is_no_citation(repo, text):
    drift(repo, text + "\n")
    assert repo.citations() == []


@pytest.mark.parametrize(
    "template",
    [
        "| File | Name | Lines |\n| --- | --- | --- |\n| `src/app.py` | `{1}` | {0} |",
        "| File | Name | Line | Branch |\n| - | - | - | - |\n| `src/app.py` | `{1}` | {0} | 85 |",
        "**File:** `src/app.py`, **Lines:** {} (`{}`)",
    ],
)
@pytest.mark.parametrize("name", ["compute_10", "slow"])
def test_a_number_that_may_be_a_count_needs_the_support_of_its_sentence(repo, template, name):
    drift(repo, template.format(10, name))
    assert repo.fix() == template.format(10 if name == "slow" else 12, name)
    assert repo.reasons() == ["unclear-number" if name == "slow" else None]


def test_a_folder_in_the_sentence_outweighs_a_path_elsewhere_on_the_page(repo):
    text = "The worker's `config.py:10` is wrong.\n\nSee also `api/config.py`.\n"
    repo.commit({"api/config.py": lines(), "worker/config.py": lines(101, 130), "doc.md": text})
    assert repo.reasons() == ["ambiguous-path"]


def test_a_comma_parts_the_values_of_a_csv_file(repo):
    template = 'id,where,count\n1,src/app.py:{},20\n2,"src/app.py:{},{}",7\n'
    repo.commit({"gates.toml": '[cite]\ninclude = ["found.csv"]\n'})
    repo.drift(template.format(10, 11, 15), "found.csv")
    assert repo.fix("found.csv") == template.format(12, 13, 17)


def test_a_number_without_a_file_is_refused_where_names_are_required(repo):
    config = '[severity]\n"cite/unnamed" = "error"\n'
    repo.commit({SRC: lines(), "gates.toml": config, "doc.md": "The filter is at `:10`.\n"})
    (finding,) = repo.cite().findings
    assert (finding.rule, finding.message) == ("cite/unnamed", "it is not clear which file `:10` is about")


@pytest.mark.parametrize(
    ("sentence", "moved"),
    [
        ("It is only reached through `step_1`, and `util.py:{}` is slow.", True),
        ("Both `server/routes.py` and `util.py:{}` are slow.", True),
        ("It is slow at `util.py:{}`.", False),
    ],
)
def test_the_sentence_settles_a_short_path(repo, sentence, moved):
    files = {"server/util.py": FUNCTIONS, "client/util.py": lines(101, 160), "server/routes.py": lines()}
    repo.commit({**files, "doc.md": sentence.format(10)})
    repo.commit({"server/util.py": shifted(2, FUNCTIONS), "client/util.py": shifted(5, lines(101, 160))})
    assert repo.fix() == sentence.format(12 if moved else 10)
    assert repo.reasons() == [None if moved else "ambiguous-path"]


def test_a_path_that_only_ends_like_a_file_deleted_earlier_is_no_finding(repo):
    repo.commit({"samples/blog/models/post.py": lines(), SRC: lines(101, 130)})
    repo.commit({"samples/blog/models/post.py": None})
    repo.commit({"doc.md": "See models/post.py:5.\n\nAnd samples/blog/models/post.py:5.\n"})
    assert repo.reasons() == ["no-such-file", "removed-file"]


@pytest.mark.parametrize("words", ["line {} above", "lines {}-{} above", "line {} of this file"])
def test_a_comment_cites_its_own_file(repo, words):
    comment = f"# This was computed on {words}.\nagain = value_10\n"
    repo.commit({SRC: lines() + comment.format(10, 11)})
    repo.commit({SRC: shifted(2) + comment.format(10, 11)})
    assert repo.fix(SRC) == shifted(2) + comment.format(12, 13)


@pytest.mark.parametrize("words", ["line 10 below", "line 2 above"])
def test_a_comment_that_cannot_mean_its_own_file_is_left(repo, words):
    source = lines(1, 60) + f"# The parser stops on {words}.\n"
    repo.commit({SRC: source})
    repo.commit({SRC: shifted(2, source)})
    assert repo.fix(SRC) == shifted(2, source)
    assert repo.reasons() == ["no-owner"]


@pytest.mark.parametrize(
    "text", ["`src/app.py` (~line 10)", "`src/app.py` ~L10", "`src/app.py`, around line 10"]
)
def test_an_approximate_number_is_reported_and_not_rewritten(repo, text):
    drift(repo, text)
    assert repo.fix() == text
    assert repo.reasons() == ["approximate"]


def test_the_strings_of_a_data_file_are_read_if_the_config_names_it(repo):
    template = '{{"notes": "Limits:\\nsrc/app.py:{}", "port": "host:10"}}\n'
    config = '[cite]\ninclude = ["notes.json", "logs/*.json"]\n'
    repo.commit({"gates.toml": config, "logs/run.json": template.format(10)})
    repo.drift(template.format(10), "notes.json")
    assert repo.fix("notes.json") == template.format(12)
    assert repo.read("logs/run.json") == template.format(10)
