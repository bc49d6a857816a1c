"""The examples about citations."""

import json
import runpy

from tests.docs.manual import DOCS, PAGE, covers, install, run_lines
from tests.support import SRC, lines, shifted


@covers("cite.md", "text")
def test_the_opening_report(repo, example):
    for files in runpy.run_path(str(DOCS / "picture.py"))["COMMITS"]:
        repo.commit(files)
    assert f"$ gates cite\n{repo.gates('cite').stdout}" == example


@covers("cite.md", "sh")
def test_preview_then_repair(drifted, example):
    printed = run_lines(drifted, example, 1, 0, 0, 0)
    assert "+See src/app.py:12." in printed[0]
    assert "src/app.py:12" in drifted.read(PAGE)


@covers("reading.md", "text")
def test_each_sentence_is_read(repo, example):
    source = (
        "fn retry_budget() {\n    if attempts > limit {}\n}\n"
        "// An expired lease is renewed before any lookup.\n"
    )
    repo.commit({"src/net.rs": source + "".join(f"const A{n}: u8 = 1;\n" for n in range(200))})
    repo.commit({"doc.md": example.replace("\n", "\n\n")})
    assert repo.statuses() == ["misnamed"] * 3


@covers("first-run.md", "sh")
def test_a_red_first_run_ends_green(repo, example, tmp_path):
    repo.drift("See src/app.py:10.\n\nAnd src/app.py:99.\n")
    install(tmp_path / "editor", '#!/bin/sh\necho "[cite]" > "$1"\n')
    run_lines(repo, example, 0, 1, 0, 0, 0, before=f"EDITOR={tmp_path}/editor")
    assert (repo.cite().verdict, repo.cite().exempted) == ("passed", {"baseline": 1})


@covers("first-run.md", "json")
def test_a_list_of_decisions(repo, example):
    repo.commit({SRC: lines(), **{f"docs/{name}.md": "See src/app.py:10-12.\n" for name in "abc"}})
    repo.commit({SRC: shifted(2)})
    for finding in json.loads(repo.gates("cite", "--format", "json").stdout)["outcomes"][0]["findings"]:
        example = example.replace(f"{finding['path']}#…", finding["citation_id"])
    repo.write({"decisions.json": example})
    assert repo.gates("cite", "--apply", "decisions.json").returncode == 0
    assert repo.read("docs/a.md") == "See src/app.py:12-14.\n"
    assert repo.statuses() == ["fresh", "fresh", "moved"]


@covers("first-run.md", "markdown")
def test_inline_ignores(repo, example):
    repo.drift(example.replace("…", "See `net.go:12`."), source="net.go")
    assert (repo.reasons(), repo.rules()) == (["ignored"] * 2, [])


POOL = "class Pool:\n    def drain(self):\n        return retry_budget()\n\n\ndef retry_budget():\n    return 3\n"


@covers("references.md", "markdown")
def test_each_reference_holds_until_its_subject_goes(repo, example):
    files = {"src/pool.py": POOL, "guide.md": "# Setup\n", "Makefile": "lint:\n\ttrue\n"}
    repo.commit({**files, "doc.md": example})
    assert repo.cite().details["census"]["references_held"] == 5
    repo.commit({"src/pool.py": None, "guide.md": "# Other\n", "Makefile": "all:\n\ttrue\n"})
    assert len(repo.rules()) == 5


@covers("references.md", "sh")
def test_numbers_become_a_name(repo, example):
    repo.commit({"src/pool.py": POOL, "doc.md": "See `src/pool.py:2`.\n"})
    run_lines(repo, example, 0)
    assert repo.read("doc.md") == "See `src/pool.py::Pool.drain`.\n"
