from tests.support import FUNCTIONS, SRC, rewritten, shifted

PAGE = (
    "See `src/app.py:10`, `src/app.py::step_1` and [the notes](notes.md#usage).\n\nAlso `src/app.py:9-11`.\n"
)


def starts(editor, locations):
    return [(editor.path_of(it["uri"]), it["range"]["start"]["line"]) for it in locations]


def test_an_editor_finds_its_way_between_a_page_and_unsaved_code(repo, start):
    repo.commit({SRC: FUNCTIONS, "doc.md": PAGE, "notes.md": "# Notes\n\n## Usage\n"})
    editor = start()
    editor.type(SRC, shifted(2, FUNCTIONS))
    editor.expect({"doc.md": ["cite/moved"] * 2})

    hover = editor.at("hover", "doc.md", 0, 8)["contents"]["value"]
    for line in ("10 |     value_10 =", "10 |     value_8 =", "12 |     value_10 ="):
        assert line in hover
    assert "23 | def step_1():" in editor.at("hover", "doc.md", 0, 25)["contents"]["value"]
    assert editor.at("hover", "doc.md", 0, 1) is None

    jumps = [starts(editor, editor.at("definition", "doc.md", 0, column)) for column in (8, 25, 62)]
    assert jumps == [[(SRC, 11)], [(SRC, 22)], [("notes.md", 2)]]

    citing = editor.at("references", SRC, 11, 0, context={"includeDeclaration": False})
    assert [editor.marked("doc.md", it["range"]) for it in citing] == ["src/app.py:10", "src/app.py:9-11"]
    assert editor.at("references", SRC, 9, 0, context={"includeDeclaration": False}) == []

    lenses = editor.ask("textDocument/codeLens", editor.file(SRC))
    titles = [(it["range"]["start"]["line"], it["command"]["title"]) for it in lenses]
    assert titles == [(10, "cited by doc.md:3"), (11, "cited by doc.md:1"), (22, "cited by doc.md:1")]
    editor.carry_out(lenses[0])
    editor.wait_for(lambda: [it["params"]["selection"]["start"]["line"] for it in editor.requests], [2])

    editor.type(SRC, FUNCTIONS.replace("    value_10 = compute_10(argument_10)\n", ""))
    assert editor.at("definition", "doc.md", 0, 8) == []
    editor.type(SRC, rewritten(10, FUNCTIONS))
    assert "argument_10, retries" in editor.at("hover", "doc.md", 0, 8)["contents"]["value"]


def test_paths_and_names_are_completed_and_a_selection_gives_its_citation(repo, start):
    repo.commit({SRC: FUNCTIONS, "docs/doc.md": "Text.\n", "src/other.py": ""})
    editor = start()

    def completions(typed):
        editor.type("docs/doc.md", typed)
        items = editor.at("completion", "docs/doc.md", 0, len(typed))["items"]
        return [
            (editor.marked("docs/doc.md", it["textEdit"]["range"]), it["textEdit"]["newText"]) for it in items
        ]

    editor.wait_for(lambda: editor.at("completion", "docs/doc.md", 0, 0) is None, False)
    assert completions("See `src/a") == [("src/a", SRC)]
    assert completions("See [it](../src/ap") == [("../src/ap", "../src/app.py")]
    assert completions("See `app.py::step_1") == [("step_1", "step_1")]
    assert completions("See src/a") == completions("See `x`src/a") == []

    action = editor.actions(SRC, 20, 0, end={"line": 22, "character": 0})[
        "Show the citation of the selected lines"
    ]
    assert editor.carry_out(action) == "`step_1` (`src/app.py:21-22`)"
    assert editor.actions(SRC, 20, 0, end={"line": 22, "character": 0}, triggerKind=2) == {}
