"""`gates context` on real repositories."""

import json

import pytest

from gates.errors import GatesError
from gates.tools.adoption import blocks

RULES = "# Rules\n\nRun the tests.\n"
COPILOT = ".github/copilot-instructions.md"


def project(*clients, more=""):
    return {"gates.toml": f"[context]\nclients = {json.dumps(clients)}\n{more}", "AGENTS.md": RULES}


def found(repo, **options):
    findings = repo.outcome("context", **options).findings
    return [(finding.rule.removeprefix("context/"), finding.path) for finding in findings]


def link(repo, name, target):
    (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / name).unlink(missing_ok=True)
    (repo.root / name).symlink_to(target)


def test_a_fix_gives_each_client_the_source_and_the_next_run_sees_it(repo):
    repo.commit(project("claude", "gemini", "copilot", "cursor"))
    assert found(repo) == [("not-loaded", COPILOT), ("not-loaded", "CLAUDE.md"), ("not-loaded", "GEMINI.md")]
    assert found(repo, fix=True) == []
    assert repo.read("CLAUDE.md") == "@AGENTS.md\n"
    assert repo.read("GEMINI.md") == "@./AGENTS.md\n"
    assert RULES in repo.read(COPILOT)
    assert repo.git("diff", "--name-only").split() == [COPILOT, "CLAUDE.md", "GEMINI.md"]
    assert repo.outcome("context").verdict == "passed"


def test_a_fix_keeps_every_byte_that_a_person_wrote(repo):
    own = "\ufeff# Mine\r\n\r\nPrefer short functions."
    repo.commit({**project("claude", "copilot"), ".claude/CLAUDE.md": own, COPILOT: own})
    assert found(repo, fix=True) == []
    assert repo.read(".claude/CLAUDE.md") == f"{own}\r\n\r\n@../AGENTS.md\r\n"
    repo.commit({COPILOT: f"{repo.read(COPILOT)}After.\r\n", "AGENTS.md": "Run them twice.\n"})
    assert found(repo) == [("stale-copy", COPILOT)]
    assert found(repo, fix=True) == []
    assert repo.read(COPILOT).startswith(own)
    assert repo.read(COPILOT).endswith("\r\nRun them twice.\r\n\r\n<!-- gates:end -->\r\nAfter.\r\n")


def test_only_an_import_that_the_client_follows_counts(repo):
    repo.commit(
        {**project("claude", "gemini"), "CLAUDE.md": "", "GEMINI.md": "", "docs/a.md": "@../AGENTS.md"}
    )
    both = ["CLAUDE.md", "GEMINI.md"]
    for text, failing in {
        "Read @./AGENTS.md first": [],
        "- a list\n\n    @AGENTS.md": [],
        "@docs/a.md @CLAUDE.md @nowhere.md": [],
        "**@AGENTS.md**": ["GEMINI.md"],
        "Read @AGENTS.md.": both,
        "Read [the rules](AGENTS.md), or ask me@AGENTS.md": both,
        "`see @AGENTS.md there`": both,
        "```\n@AGENTS.md\n```": both,
        "    @AGENTS.md": both,
        "<!--\n@AGENTS.md\n-->": both,
    }.items():
        repo.write(dict.fromkeys(both, text))
        assert [path for _, path in found(repo)] == failing, text


def test_gemini_opens_the_files_that_its_settings_name(repo):
    settings = '{"url": "https://a", // why\n"context": {"fileName": %s}}'
    repo.commit({**project("gemini"), ".gemini/settings.json": settings % '["NOTES.md", "AGENTS.md"]'})
    assert found(repo) == []
    repo.commit({"GEMINI.md": "@AGENTS.md\n", ".gemini/settings.json": settings % '"NOTES.md"'})
    assert found(repo, fix=True) == [("not-loaded", ".gemini/settings.json")]
    repo.write({".gemini/settings.json": "{"})
    with pytest.raises(GatesError, match=r"settings\.json: this is not valid JSON"):
        found(repo)


def test_a_symlink_is_followed_in_every_version_and_never_written_through(repo):
    link(repo, "CLAUDE.md", "AGENTS.md")
    link(repo, COPILOT, "../CLAUDE.md")
    first = repo.commit({**project("claude", "copilot"), "other.md": "Other.\n"})
    assert found(repo) == found(repo, staged=True) == []
    link(repo, COPILOT, "../other.md")
    assert found(repo, staged=True) == []
    repo.stage()
    assert found(repo, staged=True) == found(repo, since=first) == [("not-loaded", COPILOT)]
    second = repo.commit()
    assert found(repo, since=second) == []
    assert found(repo, fix=True) == [("not-loaded", COPILOT)]
    assert repo.read("other.md") == "Other.\n"
    for loop_or_outside in ("copilot-instructions.md", "../../AGENTS.md"):
        link(repo, COPILOT, loop_or_outside)
        assert found(repo) == [("not-loaded", COPILOT)]


def test_the_source_may_be_a_symlink_to_a_clients_file(repo):
    repo.write({**project("claude", "copilot"), "CLAUDE.md": RULES})
    link(repo, "AGENTS.md", "CLAUDE.md")
    repo.commit()
    assert found(repo, fix=True) == []
    assert repo.read("CLAUDE.md") == RULES
    assert RULES in repo.read(COPILOT)


def test_an_edited_copy_is_left_alone_unless_the_source_had_the_same_edit(repo):
    repo.commit(project("copilot"))
    found(repo, fix=True)
    edited = repo.read(COPILOT).replace("the tests", "all tests")
    repo.commit({COPILOT: edited})
    assert found(repo, fix=True) == [("edited-copy", COPILOT)]
    assert repo.read(COPILOT) == edited
    repo.commit({"AGENTS.md": RULES.replace("the tests", "all tests")})
    assert found(repo) == []
    repo.commit({"AGENTS.md": RULES})
    assert found(repo) == [("stale-copy", COPILOT)]
    assert found(repo, fix=True) == []


def test_a_line_that_somebody_puts_back_into_the_copy_is_an_edit(repo):
    repo.commit({**project("copilot"), "AGENTS.md": "Use tabs.\nNever push.\n"})
    repo.commit({"AGENTS.md": "Use tabs.\n"})
    found(repo, fix=True)
    repo.commit()
    repo.write({COPILOT: repo.read(COPILOT).replace("Use tabs.\n", "Use tabs.\nNever push.\n")})
    assert found(repo, fix=True) == [("edited-copy", COPILOT)]
    assert "Never push." in repo.read(COPILOT)


def test_a_copy_made_by_hand_is_replaced_only_if_it_says_nothing_of_its_own(repo):
    adopted = blocks.append(RULES, "AGENTS.md", "\n## Checks\n\nRun `gates run`.\n\n")
    copies = {"AGENTS.md": adopted, COPILOT: adopted, "CLAUDE.md": adopted, "GEMINI.md": f"{adopted}Mine.\n"}
    repo.commit({**project("claude", "gemini", "copilot"), **copies})
    assert found(repo, fix=True) == [("edited-copy", "GEMINI.md")]
    assert repo.read("GEMINI.md") == copies["GEMINI.md"]
    assert repo.read("CLAUDE.md") == "@AGENTS.md\n"
    assert repo.read(COPILOT).split("-->\n\n")[2] == (
        "# Rules\n\nRun the tests.\n\n## Checks\n\nRun `gates run`.\n\n<!-- gates:end -->\n"
    )


def test_text_that_has_left_the_source_is_kept_and_shared_headings_make_no_copy(repo):
    old = "# Rules\n## Tests\n```sh\nmake test\n```\n"
    repo.commit({**project("claude"), "AGENTS.md": old})
    repo.commit({"CLAUDE.md": old, "AGENTS.md": old.replace("make test", "pytest")})
    assert found(repo, fix=True) == []
    assert repo.read("CLAUDE.md") == f"{old}\n@AGENTS.md\n"


def test_a_fix_reports_what_it_did_to_a_client_that_shares_the_file(repo):
    link(repo, "GEMINI.md", "CLAUDE.md")
    repo.commit({**project("claude", "gemini"), "CLAUDE.md": "Mine.\n"})
    assert found(repo, fix=True) == []
    repo.write({**project("claude", "gemini", more="max-lines = 3"), "CLAUDE.md": "Mine.\n"})
    assert found(repo, fix=True) == found(repo) == [("too-long", "CLAUDE.md"), ("too-long", "GEMINI.md")]


def test_imports_in_the_source_are_reported_where_they_would_not_work(repo):
    repo.commit(
        {**project("claude", "copilot", "cursor"), "AGENTS.md": "# All\n@CLAUDE.md\n", "CLAUDE.md": RULES}
    )
    assert found(repo, fix=True) == [("not-loaded", path) for path in (COPILOT, "AGENTS.md", "CLAUDE.md")]
    assert repo.git("status", "--short") == ""
    repo.commit({"AGENTS.md": "Ask @somebody\n\n@docs/a.md\n", "docs/a.md": "Tabs.\n"})
    assert [(finding.line, finding.message) for finding in repo.outcome("context", fix=True).findings] == [
        (3, f"{client} may not follow the import of docs/a.md") for client in ("Copilot", "Cursor")
    ]


def test_the_links_of_a_copy_lead_to_the_same_files(repo):
    moved = '[a]({0}a.md#b) ![b](<{0}b c.png> "t") [`c`]({0}c) <img alt="d" src="{0}d.png">\n\n[e]: {0}e.md "t"\n\n'
    moved += "[p]:\n  {0}docs/p.md\n\n> [q]: {0}q\n\n[q] [![r]({0}r.png)]({0}r)\n\n"
    kept = (
        "<pre>\nx[0](y) [s](s.md)\n</pre>\n\nCall handlers[name](it).\n\n[TIP]: important\n\n"
        "[f](https://f) [g](#g) [h](/h) [i](mailto:i) [j]() `k[0](k)` ``a ` [l](l)``\n\n[note]: two words\n\n"
        "    m[0](m)\n\n```\n[n](n)\n<!-- gates:end -->\n```\n"
    )
    ruled = "---\nNote: never push.\n---\n"
    repo.commit({**project("copilot"), "AGENTS.md": f"{ruled}[o](./o)\n{moved.format('')}{kept}"})
    assert found(repo, fix=True) == found(repo) == []
    assert f"-->\n\n{ruled}[o](../o)\n{moved.format('../')}{kept}" in repo.read(COPILOT)


def test_a_file_that_cannot_be_repaired_safely_is_reported_and_kept(repo):
    repo.commit(
        {**project("claude", "gemini", "copilot"), "CLAUDE.md": "A\n\n<pre>\n", ".gitignore": ".github\n"}
    )
    repo.write({"GEMINI.md": "My own notes.\n"})
    ignored, unclosed, untracked = repo.outcome("context", fix=True).findings
    assert "git ignores" in ignored.message
    assert "the HTML tag or comment at line 3 of CLAUDE.md is never closed" in unclosed.message
    assert "is not in git" in untracked.message
    assert repo.git("status", "--short", "--ignored") == "?? GEMINI.md"
    assert repo.read("GEMINI.md") == "My own notes.\n"
    repo.write({"CLAUDE.md": "@AGENTS.md\n".encode("utf-16")})
    with pytest.raises(GatesError, match=r"CLAUDE\.md: this is not UTF-8"):
        found(repo)


def test_a_staged_fix_copies_the_staged_source_and_asks_for_git_add(repo):
    repo.stage(project("copilot"))
    repo.write({"AGENTS.md": "Not staged.\n"})
    (finding,) = repo.outcome("context", staged=True, fix=True).findings
    assert "`git add`" in finding.help
    repo.git("add", COPILOT)
    assert found(repo, staged=True) == []


def test_the_budget_holds_for_all_that_a_client_loads_after_the_fix(repo):
    repo.commit({**project("claude", "copilot"), "AGENTS.md": "A rule.\n" * 300})
    assert found(repo, fix=True) == found(repo) == []
    repo.write({"AGENTS.md": "A rule.\n" * 301})
    assert found(repo, fix=True) == [("too-long", "AGENTS.md")]
    repo.commit({**project("claude", more="max-lines = 5"), "CLAUDE.md": "Mine.\n@a.md\n", "a.md": "1\n2\n"})
    (finding,) = repo.outcome("context", fix=True).findings
    assert finding.message.startswith("Claude Code loads 6 lines (3 in AGENTS.md, 1 in CLAUDE.md, 2 in a.md)")


def test_a_length_in_the_baseline_may_shrink_but_not_grow(repo):
    repo.commit({**project("claude", more="max-lines = 1"), "CLAUDE.md": "Mine.\n@AGENTS.md\n"})
    assert repo.gates("baseline").returncode == 0
    assert found(repo) == []
    repo.write({"CLAUDE.md": "1\n2\n@AGENTS.md\n"})
    assert found(repo) == [("too-long", "CLAUDE.md")]
    assert repo.gates("baseline").returncode == 1

    repo.write({"AGENTS.md": "A\nB\n", "CLAUDE.md": "Mine.\n@AGENTS.md\n"})
    [shrunk] = repo.outcome("context").findings
    assert "2 sizes shrank (AGENTS.md:1 from 3 to 2" in shrunk.message
    assert repo.gates("baseline").returncode == 0
    assert found(repo) == []

    repo.write({"AGENTS.md": RULES})
    assert repo.outcome("context").findings[0].message.endswith("it has grown from 2 in the baseline")


def test_clients_need_a_source(repo):
    repo.commit({**project("cursor"), "AGENTS.md": "\n"})
    assert found(repo) == [("no-source", "gates.toml")]
    repo.commit({"AGENTS.md": None})
    assert found(repo) == [("no-source", "gates.toml")]


def test_each_agent_definition_has_a_name_and_a_description(repo):
    definitions = {
        "sound.md": "\ufeff---\r\nname: a\r\ndescription: >\r\n  Two\r\n  lines.\r\n---",
        "typed.md": "---\nname: 007\ndescription: !!bool x\n---\n",
        "bare.md": "name: a\ndescription: b\n",
        "broken.md": "---\nname: a\ndescription: b: c\n---\n",
        "deep/empty.md": "---\nname: ' '\ndescription: null\n---\n",
        "unclosed.md": "---\nname: a\ndescription: b\n",
        "README.md": "About these.\n",
        "agent.json": "{}",
    }
    link(repo, ".agents/agents/linked.md", "../../shared.md")
    link(repo, ".agents/agents/lost.md", "nowhere.md")
    repo.write({"gates.toml": '[context]\nexclude = ["**/README.md"]\n', "shared.md": "---\nname: a\n---\n"})
    repo.commit({f".agents/agents/{name}": text for name, text in definitions.items()})
    outcome = repo.outcome("context")
    assert [(it.path.rpartition("/")[2], it.line, it.identity.subject) for it in outcome.findings] == [
        ("bare.md", 1, "no front matter"),
        ("broken.md", 3, "invalid front matter"),
        ("empty.md", 1, "no name"),
        ("empty.md", 1, "no description"),
        ("unclosed.md", 1, "no front matter"),
        ("shared.md", 1, "no description"),
    ]
    assert outcome.unchecked == {"not-markdown": 1, "symlink": 1}
    assert outcome.exempted == {"excluded-files": 1}


@pytest.mark.parametrize(("name", "target"), [(".agents/agents", "../kit/agents"), (".agents", "kit")])
def test_definitions_behind_a_linked_folder_are_checked(repo, name, target):
    link(repo, name, target)
    link(repo, "kit/agents/loop", ".")
    link(repo, "kit/agents/more", "../../more")
    repo.write({"gates.toml": '[context]\nexclude = ["more/README.md"]\n'})
    repo.commit(dict.fromkeys(["kit/agents/a.md", "kit/other.md", "more/b.md", "more/README.md"], "Bare.\n"))
    assert found(repo) == [("bad-agent", "kit/agents/a.md"), ("bad-agent", "more/b.md")]
