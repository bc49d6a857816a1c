"""A run keeps the results of the one before, and judges again only what has changed."""

import gc
import os
import random
from itertools import count

import pytest

from gates import GatesError
from gates.pipeline import registry
from gates.report import json as json_report
from gates.workspace.citations import CitingFiles, Survey, survey
from tests.checks.cite.playground import Playground
from tests.support import SRC, lines, shifted

# Set GATES_SEEDS=100:400 for a longer search.
SEEDS = range(*map(int, os.environ.get("GATES_SEEDS", "0:6").split(":")))


def as_json(repo, **options):
    try:
        return json_report.render([repo.cite(**options)])
    except GatesError as error:
        return str(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cached_report_equals_an_uncached_one_whatever_happens(repo, monkeypatch, seed):
    playground, reports = Playground(repo, seed, monkeypatch), set()
    for step in range(50):
        playground.do_anything()
        options = playground.random.choice([{}, {}, {}, {"staged": True}, {"since": "HEAD~1"}])
        # Some changes add up before a run sees them.
        if playground.random.random() < 0.8:
            cached = as_json(repo, **options)
            assert cached == as_json(repo, cache=False, **options), step
            reports.add(cached)
    assert len(reports) > 1


def judged(repo):
    """How many pages a run has to judge."""
    with registry.open_workspace(repo.root) as workspace:
        return survey(workspace, CitingFiles()).engine.judged_pages


def test_only_the_pages_that_a_change_touches_are_judged(repo, monkeypatch):
    seconds = count(1_800_000_000)

    def commit(files=None):
        # A commit with the date of another may be its copy, which bears on all that the other wrote.
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{next(seconds)} +0000")
        repo.commit(files)

    files = {f"src/part_{n}.py": lines(30 * n + 1, 30 * n + 30) for n in range(5)}
    commit(files | {f"doc_{n}.md": f"Part {n} is at src/part_{n}.py:10.\n" for n in range(5)})
    commit({"other.txt": "The first commit is no longer the newest.\n"})
    assert (judged(repo), judged(repo)) == (5, 0)
    repo.write({"src/part_1.py": shifted(2, files["src/part_1.py"])})
    assert (judged(repo), judged(repo)) == (1, 0)
    repo.git("checkout", "-q", "-b", "side")
    commit()
    assert judged(repo) == 1
    commit({"src/new.py": lines(200, 230), "doc_2.md": "Part two is at src/part_2.py:11.\n"})
    assert judged(repo) == 1
    repo.git("checkout", "-q", "main")
    assert judged(repo) == 2


def test_a_record_follows_its_sentence_to_a_page_that_is_not_edited_again(repo):
    sentence = "The retry budget of each client is set at src/app.py:10, and nowhere else.\n"
    repo.commit({SRC: lines(), "lib.py": lines(40, 70), "a.md": sentence, "c.md": "It starts at lib.py:3.\n"})
    repo.commit({"gates.toml": "[cite]\nrecord = true\n"})
    repo.cite(fix=True)
    repo.commit({"b.md": sentence})
    assert repo.rules() == ["cite/unrecorded"]
    repo.write({"a.md": "Nothing is cited here.\n"})
    assert repo.rules() == []
    assert as_json(repo) == as_json(repo, cache=False)


def statuses_either_way(repo):
    assert as_json(repo) == as_json(repo, cache=False)
    return repo.statuses()


def test_a_respelled_citation_keeps_its_birth_among_very_many_files_of_its_name(repo):
    repo.commit({"other.md": "See src/app.py:10.\n", SRC: lines()})
    repo.commit({f"p{n}/index.js": f"let a{n};\n" for n in range(300)})
    repo.cite()
    repo.commit({"web/index.js": lines(), "doc.md": "The tenth value is set at index.js:10.\n"})
    repo.commit({"web/index.js": shifted(1)})
    repo.commit({"doc.md": "The tenth value is set at web/index.js:10.\n"})
    assert statuses_either_way(repo) == ["moved", "fresh"]


def test_a_merge_on_another_branch_that_dropped_a_change_is_read_as_it_is(repo):
    repo.commit({SRC: lines(1, 5)})
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({SRC: lines()})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--strategy=ours", "--no-edit", "side")
    merge = repo.git("rev-parse", "--short=12", "HEAD")
    repo.git("checkout", "-q", "side")
    repo.commit({"doc.md": f"See src/app.py:15 at commit {merge} for the value.\n"})
    assert statuses_either_way(repo) == ["invalid"]


def test_a_definition_that_the_quick_look_misses_is_reported_once_it_is_removed(repo):
    method = "  // drainAll: empties the pool.\n  drainAll(\n    timeout,\n  ) {\n    return 1;\n  }\n"
    repo.commit(
        {"pool.js": f"class Pool {{\n{method}}}\n", "doc.md": "Call `drainAll()` to empty the pool.\n"}
    )
    assert repo.rules() == []
    repo.commit({"pool.js": "class Pool {\n}\n"})
    assert repo.rules() == ["cite/no-such-name"]


def test_a_merged_stash_is_an_ordinary_commit_once_git_has_forgotten_it(repo):
    repo.commit({SRC: lines(), "doc.md": "# Notes\n"})
    repo.stage({"doc.md": "# Notes\nThe tenth value is set at src/app.py:10.\n"})
    repo.write({SRC: shifted(1)})
    repo.git("stash", "-q")
    repo.git("merge", "-q", "--ff-only", "stash")
    repo.commit({"x.txt": "x\n"})
    repo.cite()
    for command in ("stash drop -q", "reflog expire --expire=all --all", "gc -q"):
        repo.git(*command.split())
    assert statuses_either_way(repo) == ["moved"]


def test_the_stored_history_takes_in_new_commits_and_stays_right(repo):
    repo.drift("See src/app.py:10.\n")
    repo.cite()
    (history,) = (repo.root / ".git/gates/cache").glob("*.history")
    size = history.stat().st_size
    commits = (
        f"commit refs/heads/main\ncommitter A <a@example.com> {n} +0000\ndata 0\n" for n in range(1, 100)
    )
    stream = f"{next(commits)}from refs/heads/main^0\n{''.join(commits)}"
    repo.git("fast-import", "--quiet", stdin=stream.encode())
    repo.commit({SRC: shifted(5)})
    assert repo.cite() == repo.cite() == repo.cite(cache=False)
    assert history.stat().st_size > size
    assert repo.citations()[0]["now"]["start"] == 15


def test_a_repository_that_needs_no_history_has_none_read(repo):
    repo.commit({SRC: lines(), "doc.md": "The code is in `src/app.py`, with timeout:30.\n"})
    assert repo.cite().examined == 1
    assert not list((repo.root / ".git/gates/cache").glob("*.history"))


def test_damage_to_any_part_of_the_cache_changes_no_report(repo, monkeypatch):
    playground, chance = Playground(repo, 0, monkeypatch), random.Random(0)
    for _ in range(20):
        playground.edit()
        playground.commit()
        repo.cite()
        for file in chance.sample(sorted((repo.root / ".git/gates/cache").iterdir()), 2):
            data = bytearray(file.read_bytes())
            for _ in range(20):
                data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
            file.write_bytes(chance.choice([data, data, data[: chance.randrange(1, len(data) + 1)]]))
        assert as_json(repo) == as_json(repo, cache=False)


@pytest.mark.parametrize("command", [["adopt", "--dry-run"], ["baseline"]])
def test_other_commands_that_check_citations_fill_the_cache_too(repo, command):
    repo.drift("See src/app.py:10.\n")
    repo.gates(*command)
    assert list((repo.root / ".git/gates/cache").glob("*.results"))


def test_a_process_that_lives_on_keeps_no_survey_of_an_ended_run(repo):
    def surveys():
        gc.collect()
        return sum(isinstance(it, Survey) for it in gc.get_objects())

    repo.drift("See src/app.py:10, and run `make check`.\n")
    before = surveys()
    assert repo.cite().findings
    assert surveys() == before
