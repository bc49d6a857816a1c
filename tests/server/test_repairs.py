import json

import pytest

from tests.support import FUNCTIONS, SRC, lines, rewritten, shifted

PAGE = "The budget is in `src/app.py:10`.\n"
MOVED = {"doc.md": ["cite/moved"]}
WITH_VERSIONS = {"workspace": {"workspaceEdit": {"documentChanges": True}}}


def test_a_repair_keeps_its_anchor_through_the_next_edit(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start(capabilities=WITH_VERSIONS)
    editor.open("doc.md")
    editor.type(SRC, shifted(2))
    editor.expect(MOVED)
    repair = editor.actions("doc.md", 0, 22)["Repair: change `src/app.py:10` to point at src/app.py:12"]
    assert repair["edit"]["documentChanges"][0]["textDocument"]["version"] == 1
    assert not (repo.root / ".git/gates/state/repairs").exists()
    editor.carry_out(repair)
    editor.expect({})
    editor.type(SRC, shifted(9))
    editor.expect(MOVED)
    editor.carry_out(*editor.actions(SRC, only=["source.fixAll"]).values())
    editor.expect({})
    assert editor.buffers["doc.md"] == PAGE.replace("10", "19")
    assert repo.git("status", "--porcelain") == ""


def test_a_guess_can_be_taken_and_a_citation_accepted(repo, start):
    repo.commit({SRC: lines(), "doc.md": f"{PAGE}\nThe limit is in `src/app.py:3`.\n"})
    repo.commit({SRC: rewritten(3, rewritten(10)).replace("value_6 =", "import os\nvalue_6 =")})
    editor = start()
    editor.expect({"doc.md": ["cite/changed"] * 2})
    assert editor.actions("doc.md", only=["source.fixAll"]) == {}
    editor.carry_out(editor.actions("doc.md", 0, 22)["Take the guess: src/app.py:11"])
    editor.expect({"doc.md": ["cite/changed"]})
    editor.carry_out(editor.actions("doc.md", 2, 22)["Accept `src/app.py:3` as it stands"])
    editor.expect({})
    assert json.loads(repo.read(".gates/anchors").splitlines()[1])["lines"] == [3, 3]


@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        ("doc.md", PAGE, "<!-- gates: ignore it is only an example -->"),
        ("tool.py", f"run()  # {PAGE}", "# gates: ignore it is only an example"),
        (
            "style.css",
            "/* The budget is in `src/app.py:10`. */\n",
            "/* gates: ignore it is only an example */",
        ),
        ("doc.mdx", PAGE, "{/* gates: ignore it is only an example */}"),
    ],
)
def test_an_ignore_is_written_as_its_file_needs_it(repo, start, name, text, added):
    repo.drift(text, name)
    editor = start()
    editor.expect({name: ["cite/moved"]})
    actions = editor.actions(name)
    editor.carry_out(actions["Ignore it, since it is only an example"])
    editor.expect({})
    assert editor.buffers[name] == f"{text.rstrip()} {added}\n"
    editor.type(name, text)
    editor.carry_out(actions["Ignore it, and type the reason"])
    editor.expect({name: ["cite/moved", "cite/bad-ignore"]})


def test_an_ignore_never_changes_what_a_file_does_or_shows(repo, start):
    pages = {
        "open.c": "/* See src/app.py:10\n and more */\nint x;\n",
        "open.html": "<!-- See src/app.py:10\n and more -->\n",
        "open.md": "<!-- See src/app.py:10\n and more -->\n",
        "link.md": "[x]: src/app.py#L10\n\nSee [x].\n",
        "heading.md": "# At `src/app.py:10`\n",
        "span.md": "At src/app.py:10 run `make\nall` now.\n",
    }
    repo.commit({SRC: lines(), "front.md": "---\nsource: src/app.py:10\n---\n", **pages})
    repo.commit({SRC: shifted(2)})
    editor = start()
    editor.expect({name: ["cite/moved"] for name in [*pages, "front.md"]})
    for name in editor.codes():
        if action := editor.actions(name, int(name == "front.md")).get(
            "Ignore it, since it is only an example"
        ):
            editor.carry_out(action)
    assert editor.buffers == {
        "open.c": pages["open.c"].replace(":10", ":10 # gates: ignore it is only an example")
    }


def test_a_repair_that_is_offered_and_not_taken_leaves_no_record(repo, start):
    page = "- `src/app.py:2`\n- `src/app.py:6`\n"
    repo.commit({SRC: lines(), "doc.md": page, "gates.toml": "[cite]\nrecord = true\n"})
    repo.cite(fix=True)
    repo.commit({SRC: shifted(4)})
    editor = start()
    editor.expect({"doc.md": ["cite/moved"] * 2})
    assert "Repair: change `src/app.py:2` to point at src/app.py:6" in editor.actions("doc.md", 0, 5)
    editor.type("doc.md", f"{page}\n")
    editor.actions("doc.md")
    assert repo.git("status", "--porcelain") == ""


def test_a_page_on_disk_is_not_repaired_for_text_that_is_not_saved(repo, start):
    repo.commit({SRC: FUNCTIONS, "lib.py": "import os\n", "doc.md": PAGE})
    editor = start(options={"fixOnSave": True})
    editor.type("lib.py", f"import os\n{FUNCTIONS}")
    editor.type(SRC, "import lib\n")
    editor.save(SRC)
    editor.expect(MOVED)
    editor.actions(SRC)
    assert repo.read() == PAGE
    editor.save("lib.py")
    editor.wait_for(repo.read, PAGE.replace("src/app.py:10", "lib.py:11"))


def test_a_file_that_is_open_through_a_symlink_is_that_file(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    (repo.root / "lib").symlink_to("src")
    (repo.root / "AGENTS.md").symlink_to("doc.md")
    editor = start(options={"fixOnSave": True})
    editor.open("AGENTS.md")
    editor.type("lib/app.py", shifted(2))
    editor.expect({"AGENTS.md": ["cite/moved"]})
    editor.save("lib/app.py")
    editor.wait_for(lambda: editor.buffers["AGENTS.md"], PAGE.replace("10", "12"))
    assert repo.read() == PAGE


def test_a_page_whose_lines_end_in_carriage_returns_is_repaired(repo, start):
    repo.drift(b"Title\r\rSee `src/app.py:10`.\r")
    editor = start()
    editor.expect(MOVED)
    editor.carry_out(*editor.actions("doc.md", only=["source.fixAll"]).values())
    assert editor.buffers["doc.md"] == "Title\r\rSee `src/app.py:12`.\r"


def test_a_renamed_file_is_followed_before_it_is_added_to_git(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start()
    editor.wait_for(lambda: editor.at("completion", SRC, 0, 0) is None, False)
    for old, new in [(SRC, "src/main.py"), ("src/main.py", "src/core.py")]:
        files = [{"oldUri": editor.uri(old), "newUri": editor.uri(new)}]
        editor.apply(editor.ask("workspace/willRenameFiles", {"files": files}))
        (repo.root / old).rename(repo.root / new)
        editor.save("doc.md")
        assert repo.read() == PAGE.replace(SRC, new)
    editor.type("src/core.py", shifted(2))
    editor.expect(MOVED)


def test_an_open_file_counts_even_if_it_was_deleted_on_disk(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start()
    editor.open(SRC)
    repo.write({SRC: None})
    editor.type(SRC, shifted(2))
    editor.tell("textDocument/didSave", editor.file("doc.md"))
    editor.expect(MOVED)
    editor.close(SRC)
    editor.expect({"doc.md": ["cite/changed"]})


def test_saving_and_quitting_at_once_still_repairs(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start(options={"fixOnSave": True})
    editor.type(SRC, shifted(2))
    editor.expect(MOVED)
    editor.save(SRC)
    editor.ask("shutdown", None)
    editor.tell("exit", None)
    assert editor.server.wait(30) == 0
    assert repo.read() == PAGE.replace("10", "12")


def test_saving_a_source_repairs_open_pages_in_the_editor_and_others_on_disk(repo, start):
    other = "It is in `lib.py:10`.\n"
    repo.commit({SRC: lines(), "lib.py": lines(), "doc.md": PAGE, "closed.md": PAGE, "other.md": other})
    repo.commit({"lib.py": shifted(1)})
    editor = start(options={"fixOnSave": True})
    editor.open("doc.md")
    editor.type(SRC, shifted(2))
    editor.save(SRC)
    editor.wait_for(lambda: editor.buffers["doc.md"], PAGE.replace("10", "12"))
    editor.expect({"other.md": ["cite/moved"]})
    assert [repo.read(it) for it in ("closed.md", "doc.md", "other.md")] == [
        PAGE.replace("10", "12"),
        PAGE,
        other,
    ]


@pytest.mark.parametrize(
    ("old", "new", "page"),
    [
        (
            SRC,
            "src/main.py",
            "`src/main.py:10`, `src/main.py::step_1`, `src/main.py` and [it](../src/main.py#L5).",
        ),
        ("src", "lib", "`lib/app.py:10`, `lib/app.py::step_1`, `lib/app.py` and [it](../lib/app.py#L5)."),
        (
            "docs/doc.md",
            "docs/old/doc.md",
            "`src/app.py:10`, `src/app.py::step_1`, `src/app.py` and [it](../../src/app.py#L5).",
        ),
    ],
)
def test_a_rename_brings_the_paths_along(repo, start, old, new, page):
    text = "`src/app.py:10`, `src/app.py::step_1`, `src/app.py` and [it](../src/app.py#L5)."
    repo.commit(
        {SRC: FUNCTIONS, "docs/doc.md": text, "doc.md": "`src/gone.py:1`\n", "src/gone.py": "x = 1\n"}
    )
    repo.commit({"src/gone.py": None})
    editor = start()
    editor.expect({"doc.md": ["cite/changed"]})
    editor.apply(
        editor.ask(
            "workspace/willRenameFiles", {"files": [{"oldUri": editor.uri(old), "newUri": editor.uri(new)}]}
        )
    )
    assert editor.buffers == {"docs/doc.md": page}
    editor.save("docs/doc.md")
    (repo.root / new).parent.mkdir(exist_ok=True)
    repo.git("mv", old, new)
    assert repo.rules() == ["cite/changed"]
