"""Paths and links without line numbers."""

import pytest

from tests.support import SRC, lines

GUIDE = "docs/guide.md"
NO_SUCH_PATH = ["cite/no-such-path"]


def rename(repo, old, new):
    (repo.root / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", old, new)
    return repo.commit()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("`src/parser.py`", "`lib/syntax.py`"),
        ("src/parser.py, and more", "lib/syntax.py, and more"),
        ("`parser.py`", "`syntax.py`"),
        ("`./src/parser.py`", "`./lib/syntax.py`"),
        ("`../src/parser.py`", "`../lib/syntax.py`"),
        ("[it](../src/parser.py)", "[it](../lib/syntax.py)"),
        ("[it](/src/parser.py?plain=1)", "[it](/lib/syntax.py?plain=1)"),
        ("[`src/parser.py`](../src/parser.py)", "[`lib/syntax.py`](../lib/syntax.py)"),
        ("[parser.py](<../src/parser.py>)", "[syntax.py](<../lib/syntax.py>)"),
        ("[it][p].\n\n[p]: ../src/parser.py", "[it][p].\n\n[p]: ../lib/syntax.py"),
        ('<a href="../src/parser.py">it</a>', '<a href="../lib/syntax.py">it</a>'),
        (
            "https://example.com/us/app/blob/main/src/parser.py.",
            "https://example.com/us/app/blob/main/lib/syntax.py.",
        ),
        ("`python src/parser.py --help`", "`python lib/syntax.py --help`"),
        ("this:\n\n```sh\n./src/parser.py input\n```", "this:\n\n```sh\n./lib/syntax.py input\n```"),
        (
            "this:\n\n```\n{{#include ../src/parser.py:anchor}}\n```",
            "this:\n\n```\n{{#include ../lib/syntax.py:anchor}}\n```",
        ),
        ("[rule](mdc:src/parser.py)", "[rule](mdc:lib/syntax.py)"),
    ],
)
def test_a_renamed_file_is_repaired_in_its_own_spelling(repo, before, after):
    repo.git("remote", "add", "origin", "https://example.com/us/app.git")
    repo.commit({"src/parser.py": lines(), GUIDE: f"See {before}\n"})
    culprit = rename(repo, "src/parser.py", "lib/syntax.py")
    outcome = repo.cite()
    (finding,) = outcome.findings
    assert (outcome.verdict, finding.rule, repo.detail("broken_by")) == ("passed", *NO_SUCH_PATH, culprit)
    assert repo.fix(GUIDE) == f"See {after}\n"
    assert repo.rules() == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lib/other.py", "# Mirrors {}.\nNAME = 'src/app.py'\n"),
        ("lib/other.rs", "/// Mirrors `{}`.\nfn other() {{}}\n"),
        ("notes.rst", "Mirrors :file:`{}`.\n"),
        ("notes.md", "\ufeffOne.\r\n\r\nMirrors `{}`."),
        (
            "tour.ipynb",
            '{{"cells": [{{"cell_type": "markdown", "source": ["See `{}`.\\n"]}}, {{"source": ["src/app.py"]}}]}}',
        ),
    ],
)
def test_every_kind_of_page_is_repaired_and_no_other_byte_changes(repo, name, text):
    repo.commit({SRC: lines(), name: text.format(SRC)})
    rename(repo, SRC, "src/main.py")
    assert repo.fix(name) == text.format("src/main.py")


def test_a_deleted_file_names_the_commit_and_is_not_repaired(repo):
    repo.commit({SRC: lines(), GUIDE: "Start at `src/app.py`.\n"})
    culprit = repo.commit({SRC: None})
    repo.commit({"other.txt": "later\n"})
    (finding,) = repo.cite(fix=True).findings
    assert (finding.message, finding.fixable) == (
        f"`src/app.py` is gone; removed by commit {culprit[:8]}",
        False,
    )


def test_a_moved_folder_is_repaired(repo):
    page = "See `src/{0}/`, `src/{0}` and [there](../src/{0}).\n"
    repo.commit({"src/net/a.py": lines(1, 9), "src/net/b.py": lines(10, 19), GUIDE: page.format("net")})
    rename(repo, "src/net", "src/wire")
    rename(repo, "src/wire", "src/link")
    assert repo.fix(GUIDE) == page.format("link")


def test_a_folder_whose_files_went_to_several_places_is_not_repaired(repo):
    files = {f"src/net/{name}.py": lines(10 * at + 1, 10 * at + 9) for at, name in enumerate("abcde")}
    repo.commit({**files, GUIDE: "See `src/net/`.\n"})
    moved = {
        path.replace("net", "wire" if at < 3 else "link"): text
        for at, (path, text) in enumerate(files.items())
    }
    repo.commit({**dict.fromkeys(files), **moved})
    assert repo.fix(GUIDE, unsafe_fixes=True) == "See `src/net/`.\n"
    assert "src/wire" in repo.cite().findings[0].help


def test_the_links_of_a_moved_page_are_mended(repo):
    page = "[a]({0}src/app.py), ![b]({0}logo.png), [c]({0}NOTES.md#setup), `src/app.py` and [d](https://example.com/x.md).\n"
    repo.commit(
        {SRC: lines(), "logo.png": b"\x89PNG\0", "NOTES.md": "# Setup\n", "guide.md": page.format("")}
    )
    rename(repo, "guide.md", "docs/user/guide.md")
    assert repo.fix("docs/user/guide.md") == page.format("../../")


def test_a_new_name_with_a_space_is_escaped_in_a_link_and_left_alone_in_prose(repo):
    repo.commit({SRC: lines(), GUIDE: "[it](../src/app.py) and src/app.py.\n"})
    rename(repo, SRC, "src/my app.py")
    assert repo.fix(GUIDE) == "[it](../src/my%20app.py) and src/app.py.\n"


LICENCE = "".join(f"# Licence, paragraph {n}, which every file has.\n" for n in range(20))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"src/net/__init__.py": ""}, {"src/db/__init__.py": ""}),
        ({"src/net/client.py": LICENCE + lines(1, 4)}, {"src/db/store.py": LICENCE + lines(11, 14)}),
        ({"src/net/page.html": lines()}, {"src/net/page.py": lines()}),
    ],
    ids=["empty", "only-the-licence-is-alike", "another-kind-of-file"],
)
def test_a_file_that_merely_resembles_a_new_one_is_not_repaired(repo, old, new):
    page = f"See `{next(iter(old))}`.\n"
    repo.commit({**old, GUIDE: page})
    repo.commit({**dict.fromkeys(old), **new})
    assert (repo.fix(GUIDE), repo.rules()) == (page, NO_SUCH_PATH)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (GUIDE, "```console\n$ search budget src/app.py\nsrc/app.py\n```\n"),
        (GUIDE, "```text\nsrc/app.py\n```\n"),
        (GUIDE, "Output:\n\n    src/app.py\n"),
        ("guide.rst", "It prints::\n\n    # a heading?\n    found src/app.py\n"),
        (GUIDE, "Put it in `app.py`.\n"),
        (GUIDE, "See https://example.com/them/app/blob/main/src/app.py and `/src/app.py`.\n"),
        ("CHANGELOG.md", "- Sped up `src/app.py`.\n"),
        ("docs/adr/0007-queues.md", "It goes in `src/app.py`.\n"),
        ("ROADMAP.md", "It goes in `src/app.py`.\n"),
        ("notes/app-1.0.2.md", "It goes in `src/app.py`.\n"),
        ("docs/release-1.2.md", "It goes in `src/app.py`.\n"),
        (".git-blame-ignore-revs", "# Format src/app.py\n"),
        (GUIDE, "```python\n# src/app.py\nprint('your own code')\n```\n"),
        ("deps/lib/README.md", "It goes in `src/app.py`.\n"),
        ("dist/app.js", "// It goes in `src/app.py`.\n"),
        ("vendor/lib/README.md", "It goes in `src/app.py`.\n"),
    ],
)
def test_what_is_no_claim_about_the_tree_is_quiet(repo, name, text):
    repo.commit({SRC: lines(), name: text})
    repo.commit({SRC: None})
    assert (repo.rules(), repo.cite().unchecked) == ([], {})


@pytest.mark.parametrize(
    "text",
    [
        "`src/app.py` was removed.\n",
        "Edit your `src/app.py`.\n",
        "Taken from `src/app.py`.\n",
        "There is no `src/app.py` in version 3.\n",
        "Update `src/app.py` in the installer repository.\n",
        "## Upgrading\n\nLook at `src/app.py`.\n",
    ],
)
def test_a_sentence_about_the_past_or_the_readers_project_is_counted(repo, text):
    repo.commit({SRC: lines(), GUIDE: text})
    repo.commit({SRC: None})
    assert (repo.rules(), repo.cite().unchecked) == ([], {"about-elsewhere": 1})


def test_a_file_that_git_now_ignores_is_quiet(repo):
    repo.commit({"src/version.py": lines(), GUIDE: "See `src/version.py`.\n"})
    repo.commit({"src/version.py": None, ".gitignore": "version.py\n"})
    assert repo.rules() == []
    repo.stage({".gitignore": "other.py\n"})
    assert repo.rules(staged=True) == NO_SUCH_PATH


def test_a_second_sentence_has_its_own_birth(repo):
    first = "Requests come in through `src/app.py` before anything else.\n"
    repo.commit({SRC: lines(), GUIDE: first})
    repo.commit({SRC: None})
    repo.commit(
        {GUIDE: f"{first}\n## Plugins\n\nA plugin keeps its hooks in a file `src/app.py` of its own.\n"}
    )
    assert [finding.line for finding in repo.cite().findings] == [1]


@pytest.mark.parametrize(
    "edit",
    [
        {GUIDE: "Nothing matters more than\n`src/net/app.py`, so begin there.\n"},
        {GUIDE: "# Guide\n", "docs/start.md": "Start reading at `src/net/app.py` today.\n"},
        {
            GUIDE: "Start reading at `lib/net/app.py` today.\n",
            "src/net/b.py": None,
            "lib/net/b.py": lines(41, 50),
        },
    ],
    ids=["reworded", "moved-to-another-page", "folder-replaced-everywhere"],
)
def test_editing_around_a_dead_path_does_not_clear_it(repo, edit):
    repo.commit(
        {
            "src/net/app.py": lines(),
            "src/net/b.py": lines(41, 50),
            GUIDE: "Start reading at `src/net/app.py` today.\n",
        }
    )
    repo.commit({"src/net/app.py": None})
    repo.commit(edit)
    assert repo.rules() == repo.rules(cache=False) == NO_SUCH_PATH


def test_a_sentence_of_one_branch_meets_a_rename_of_another(repo):
    repo.commit({SRC: lines()})
    repo.git("switch", "-qc", "topic")
    repo.commit({GUIDE: "Start at `src/app.py`.\n"})
    repo.git("switch", "-q", "main")
    rename(repo, SRC, "src/main.py")
    repo.git("merge", "-q", "--no-edit", "topic")
    assert repo.fix(GUIDE) == "Start at `src/main.py`.\n"


def test_a_shallow_clone_counts_what_it_cannot_date_and_passes(repo):
    repo.commit({SRC: lines(), "src/b.py": "b = 1\n", GUIDE: "See `src/app.py` and `src/b.py`.\n"})
    repo.commit({SRC: None})
    outcome = repo.clone("--depth=1").cite(cache=False)
    assert (outcome.verdict, outcome.examined, outcome.unchecked) == ("passed", 1, {"undated-reference": 1})


def test_a_sound_project_needs_no_history_and_gets_one_line(repo):
    page = "# Guide\n\nRun `make lint`, read `src/app.py`, and call `load_settings()`; [top](#guide).\n"
    first = repo.commit(
        {SRC: "def load_settings():\n    pass\n", "Makefile": "lint:\n\t@true\n", GUIDE: page}
    )
    repo.commit({"other.txt": "more\n"})
    (repo.root / ".git/objects" / first[:2] / first[2:]).unlink()
    assert repo.gates("cite").stdout == (
        "cite: passed\n  1 path, 1 name, 1 heading and 1 command checked: 4 correct\n"
    )


def test_staged_and_since_report_only_what_the_change_broke(repo):
    repo.commit({SRC: lines(), "src/b.py": lines(41, 60), GUIDE: "See `src/app.py`.\n\nAnd `src/b.py`.\n"})
    base = repo.commit({SRC: None})
    repo.stage({"src/b.py": None})
    assert [finding.line for finding in repo.cite(staged=True).findings] == [3]
    repo.commit()
    assert [finding.line for finding in repo.cite(since=base).findings] == [3]


def test_the_baseline_and_inline_ignores_apply(repo):
    page = "See `src/app.py`.\n\n<!-- gates: ignore it is kept as a warning to others -->\n```sh\npython src/app.py\n```\n"
    repo.commit({SRC: lines(), GUIDE: page})
    repo.commit({SRC: None})
    repo.gates("baseline")
    repo.commit({GUIDE: f"# Guide\n\n{page}"})
    outcome = repo.cite()
    assert (outcome.findings, outcome.exempted) == ([], {"ignored": 1, "baseline": 1})


def test_listing_citing_and_why(repo):
    born = repo.commit({SRC: lines(), GUIDE: "Start at `src/app.py`.\n"}, "write the guide")
    rename(repo, SRC, "src/main.py")
    (entry,) = repo.cite().details["references"]
    assert entry == {
        "kind": "path",
        "path": GUIDE,
        "line": 1,
        "column": 11,
        "text": SRC,
        "status": "moved",
        "reason": None,
        "edited": False,
        "target": {"path": SRC, "start": None, "end": None},
        "guess": None,
        "born": born,
        "now": {"path": "src/main.py", "start": None, "end": None},
    }
    assert (
        repo.gates("cite", "--citing", "src/main.py").stdout
        == f"{GUIDE}:1:11: moved: path {SRC} -> src/main.py\n"
    )
    story = repo.gates("cite", "--why", f"{GUIDE}:1").stdout
    assert "write the guide\n    wrote the sentence\n" in story
    assert "which became src/main.py\n  status today: moved\n" in story


def test_a_citation_and_a_path_in_one_table_are_repaired_together(repo):
    table = "| Where        | What          | Gone        |\n| ------------ | ------------- | ----------- |\n"
    repo.commit(
        {SRC: lines(), "src/b.py": "b\n", GUIDE: f"{table}| `src/app.py` | src/app.py:10 | `src/b.py`  |\n"}
    )
    repo.commit({"src/b.py": None})
    rename(repo, SRC, "src/main.py")
    (left,) = repo.cite(fix=True).findings
    row = repo.read(GUIDE).splitlines()[2]
    assert row == "| `src/main.py` | src/main.py:10 | `src/b.py`  |"
    assert row[left.column - 1 : left.end_column - 1] == "src/b.py"


def test_a_folder_does_not_follow_its_last_leftover(repo):
    def plugins(folder, numbers):
        return {f"{folder}/p{it}.py": lines(10 * it, 10 * it + 9) for it in numbers}

    page = "`src/plugins/` has the plugins.\n"
    repo.commit({**plugins("src/plugins", range(2)), "doc.md": page})
    repo.commit(plugins("src/plugins", range(2, 8)))
    repo.commit({**dict.fromkeys(plugins("src/plugins", range(1, 8))), **plugins("src/ext", range(1, 8))})
    rename(repo, "src/plugins/p0.py", "attic/p0.py")
    assert (repo.fix(unsafe_fixes=True), repo.rules()) == (page, NO_SUCH_PATH)


def test_a_path_does_not_follow_the_stub_that_its_code_left_behind(repo):
    page = "The pool is in `src/app.py`.\n"
    repo.commit({SRC: lines(), "doc.md": page})
    repo.commit(
        {"core/app.py": lines(), SRC: "import warnings\nfrom core.app import *\nwarnings.warn('moved')\n"}
    )
    rename(repo, SRC, "compat/app.py")
    assert (repo.fix(unsafe_fixes=True), repo.rules()) == (page, NO_SUCH_PATH)


def test_the_manifest_of_a_new_package_is_not_that_of_a_deleted_one(repo):
    manifest = (
        '{\n"name": "%s",\n"version": "1.0.0",\n"private": true,\n"main": "index.js",\n"license": "MIT"\n}\n'
    )
    page = "See `billing/package.json`.\n"
    repo.commit({"billing/package.json": manifest % "billing", "doc.md": page})
    repo.commit({"billing/package.json": None, "search/package.json": manifest % "search"})
    assert (repo.fix(unsafe_fixes=True), repo.rules()) == (page, NO_SUCH_PATH)


@pytest.mark.parametrize(
    ("page", "new", "rules"),
    [
        ("- [src/app.py](#srcapppy)\n\n## `src/app.py`\n", "lib/main.py", NO_SUCH_PATH),
        ("See src/app.py.\n", "src/app/__init__.py", NO_SUCH_PATH),
        ("See `src/app.py`.\n", "src/app/parser.py", NO_SUCH_PATH),
        ("[It](/src/app.py)\n", "public/src/app.py", []),
    ],
    ids=["a-linked-heading", "it-would-turn-bold", "one-part-of-a-package", "a-site-serves-it"],
)
def test_a_repair_that_would_damage_the_page_is_not_made(repo, page, new, rules):
    repo.commit({SRC: lines(), "doc.md": page})
    rename(repo, SRC, new)
    assert (repo.fix(), repo.rules()) == (page, rules)


def test_a_directive_of_go_is_no_sentence(repo):
    repo.commit({"a.go": "package a\n\n//go:embed static/a.txt\nvar a string\n", "static/a.txt": lines()})
    rename(repo, "static/a.txt", "assets/a.txt")
    assert repo.rules() == []


@pytest.mark.parametrize(
    ("page", "old", "new"),
    [
        ("[the `{0}` file]({0})\n", SRC, "lib/main.py"),
        ("See `{0}`.\n", "docs/my guide.md", "manual/my guide.md"),
    ],
)
def test_a_path_among_other_words_or_with_a_space_is_repaired(repo, page, old, new):
    repo.commit({old: lines(), "doc.md": page.format(old)})
    rename(repo, old, new)
    assert repo.fix() == page.format(new)


def test_a_page_that_moves_to_the_root_has_its_links_mended(repo):
    repo.commit({GUIDE: f"{lines()}\n[More](more.md)\n", "docs/more.md": "More.\n"})
    rename(repo, GUIDE, "doc.md")
    assert repo.fix().endswith("[More](docs/more.md)\n")


def test_the_same_path_in_another_package_does_not_hide_a_dead_one(repo):
    repo.commit({f"a/{SRC}": lines(), f"b/{SRC}": lines(50, 60), "a/README.md": f"See `{SRC}`.\n"})
    rename(repo, f"a/{SRC}", "a/src/tank.py")
    assert repo.fix("a/README.md") == "See `src/tank.py`.\n"


@pytest.mark.parametrize(
    "page", ["```sh\ncurl -O https://example.com/get\npython install_app.py\n```\n", "[It](install_app.py)\n"]
)
def test_a_download_or_a_link_that_never_worked_is_not_our_file_of_that_name(repo, page):
    repo.commit({"install_app.py": lines(), GUIDE: page})
    repo.commit({"install_app.py": None})
    assert repo.rules() == []


@pytest.mark.parametrize(
    ("sentence", "label"), [("See [`{}`].", "lib/main.py"), ("[`{}`] replaced the old one.", SRC)]
)
def test_the_label_of_a_link_changes_everywhere_or_nowhere(repo, sentence, label):
    page = f"{sentence}\n\n[`{{}}`]: {{}}\n"
    repo.commit({SRC: lines(), "doc.md": page.format(SRC, SRC, SRC)})
    rename(repo, SRC, "lib/main.py")
    assert repo.fix() == page.format(label, label, "lib/main.py")


@pytest.mark.parametrize(("site", "rules"), [({}, NO_SUCH_PATH), ({"website/docusaurus.config.js": ""}, [])])
def test_docusaurus_finds_a_page_from_the_top_of_the_docs(repo, site, rules):
    repo.commit({**site, GUIDE: f"{lines()}\n[Store](api/store.md)\n", "docs/api/store.md": "Store.\n"})
    rename(repo, GUIDE, "docs/usage/guide.md")
    assert repo.rules() == rules


def test_a_choice_of_two_files_is_no_path(repo):
    page = "Then edit `{}` and build the project again.\n"
    repo.commit({"setup.cfg": lines(), "pyproject.toml": "", "doc.md": page.format("setup.cfg")})
    repo.commit({"doc.md": page.format("pyproject.toml/setup.cfg")})
    repo.commit({"setup.cfg": None})
    assert repo.rules() == []


def test_a_file_that_a_build_writes_beside_the_page_is_quiet(repo):
    repo.commit(
        {"old/bundle.c": lines(), "docs/.gitignore": "bundle.c\n", GUIDE: "It all goes into `bundle.c`.\n"}
    )
    repo.commit({"old/bundle.c": None})
    assert repo.rules() == []
