import shutil
import subprocess
import sys
from collections import Counter

import pytest

from tests.checks.cite.playground import Playground
from tests.checks.cite.test_kept_results import SEEDS
from tests.support import SRC, Repo, lines, rewritten, shifted

PAGE = "The budget is in `src/app.py:10`.\n"
MOVED = {"doc.md": ["cite/moved"]}


def test_diagnostics_follow_unsaved_edits_saves_commits_and_checkouts(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start()
    editor.type(SRC, shifted(2))
    editor.expect(MOVED)
    assert editor.diagnostics["doc.md"][0]["message"].startswith(
        "`src/app.py:10` has moved 2 lines down, to line 12"
    )
    assert repo.git("status", "--porcelain") == ""
    editor.type(SRC, rewritten(10))
    editor.expect({"doc.md": ["cite/changed"]})
    editor.close(SRC)
    editor.expect({})
    repo.git("checkout", "-q", "-b", "side")
    commit = repo.commit({SRC: shifted(3)})
    editor.wait_for(lambda: commit[:8] in str(editor.diagnostics), True)
    repo.git("checkout", "-q", "main")
    editor.expect({})
    assert editor.ask("shutdown", None) is None
    editor.tell("exit", None)
    assert editor.server.wait() == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_columns_are_counted_as_the_editor_asks(repo, start, encoding):
    repo.drift("\ufeffOne\rline\x0c\u2028.\r\nÉ 😀 `src/app.py:10` and 😀 `src/app.py:20`.", name="dôc 1.md")
    editor = start(capabilities={"general": {"positionEncodings": [encoding]}})
    editor.expect({"dôc 1.md": ["cite/moved"] * 2})
    first, second = (it["range"] for it in editor.diagnostics["dôc 1.md"])
    assert [editor.marked("dôc 1.md", it) for it in (first, second)] == ["src/app.py:10", "src/app.py:20"]
    assert editor.at("definition", "dôc 1.md", **second["start"])[0]["range"]["start"]["line"] == 21
    editor.carry_out(*editor.actions("dôc 1.md", only=["source.fixAll"]).values())
    assert editor.buffers["dôc 1.md"].endswith("É 😀 `src/app.py:12` and 😀 `src/app.py:22`.")


def test_the_config_and_the_baseline_hold_at_each_keystroke(repo, start):
    repo.drift(PAGE)
    repo.gates("baseline")
    repo.commit({"new.md": "See `src/app.py:5`.\n", "gates.toml": '[severity]\n"cite/moved" = "warning"\n'})
    editor = start()
    editor.type(SRC, shifted(4))
    editor.expect({"new.md": ["cite/moved"]})
    assert editor.diagnostics["new.md"][0]["severity"] == 2


def test_a_bad_config_is_told_once_and_a_mended_one_is_taken_up(repo, start):
    repo.drift(PAGE)
    repo.write({"gates.toml": "[cite]\nexclud = []\n"})
    editor = start()
    editor.wait_for(lambda: len(editor.messages), 1)
    editor.type(SRC, shifted(3))
    assert editor.at("hover", "doc.md", 0, 22) is None
    repo.write({"gates.toml": "[cite]\n"})
    editor.expect(MOVED)
    (message,) = editor.messages
    assert "gates.toml:2" in message


def test_bad_messages_do_no_harm(repo, start):
    repo.commit({SRC: lines(), "doc.md": PAGE})
    editor = start()
    for body in (b"{not json", b"[]", b"\xff\xfe", b'{"jsonrpc": "2.0", "method": "textDocument/didOpen"}'):
        editor.send(body)
    assert editor.response_to("textDocument/hover", {"position": 3})["error"]["code"] == -32602
    assert editor.response_to("no/such/method", {})["error"]["code"] == -32601
    editor.tell(
        "textDocument/didOpen",
        {"textDocument": {"uri": "untitled:1", "languageId": "", "version": 1, "text": ""}},
    )
    assert editor.at("hover", "missing.md", 9999, 9999) is None
    editor.type(SRC, shifted(2) + "\ud800\n")
    editor.expect(MOVED)


def test_a_folder_that_is_no_repository_may_hold_one(repo, start):
    repo.drift(PAGE)
    (repo.root.parent / "loose.md").write_text(PAGE)
    editor = start(repo.root.parent)
    editor.open("loose.md")
    assert editor.at("hover", "loose.md", 0, 22) is None
    editor.open("repo/doc.md")
    editor.expect({"repo/doc.md": ["cite/moved"]})
    assert editor.messages == []


def test_a_workspace_behind_a_symlink_keeps_its_own_paths(repo, start):
    repo.drift(PAGE)
    (link := repo.root.with_name("link")).symlink_to(repo.root)
    start(link).expect(MOVED)


def test_missing_history_is_told(repo, start):
    repo.drift(PAGE)
    editor = start(repo.clone("--depth=1").root)
    editor.wait_for(lambda: ["git fetch --unshallow" in message for message in editor.messages], [True])


def test_requests_are_answered_while_history_is_being_read(repo, start):
    repo.drift(PAGE)
    # To open a pipe waits for its other end, which stands here for a long history.
    reflog = repo.root / ".git/logs/refs/stash"
    subprocess.run(["mkfifo", reflog], check=True)
    editor = start()
    assert (editor.at("hover", "doc.md", 0, 22), editor.diagnostics) == (None, {})
    with reflog.open("w"):
        reflog.unlink()
    editor.expect(MOVED)


def test_without_the_extra_it_says_how_to_get_that(repo):
    program = "import sys; sys.modules['lsprotocol'] = None; from gates.cli import main; main()"
    done = repo.attempt(sys.executable, "-c", program, "server")
    assert done.returncode == 2
    assert "needs the `server` extra" in done.stdout


def fresh_report(repo, buffers):
    """That of a copy in which the buffers are saved, without a cache."""
    copy = Repo(repo.root.with_name("copy"))
    shutil.rmtree(copy.root, ignore_errors=True)
    shutil.copytree(repo.root, copy.root, ignore=shutil.ignore_patterns("cache", ".tmp*"))
    copy.write(buffers)
    findings = copy.cite(cache=False).findings
    return Counter((it.path, it.line - 1, it.column - 1, it.rule, it.message) for it in findings)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_diagnostics_equal_a_fresh_report_after_random_edits_saves_commits_and_checkouts(
    repo, start, monkeypatch, seed
):
    playground, editor, reports = Playground(repo, seed, monkeypatch), start(), []

    def shown():
        return Counter(
            (path, *it["range"]["start"].values(), it["code"], it["message"].split("\n")[0])
            for path, listed in editor.diagnostics.items()
            for it in listed
        )

    for _ in range(40):
        roll, pick = playground.random.random(), playground.random.choice
        if roll < 0.6:
            path = pick(playground.files(pick([".py", ".py", ".md"])))
            editor.type(path, playground.edited(path, editor.buffers.get(path) or repo.read(path)))
        elif roll < 0.8 and editor.buffers:
            pick([editor.save, editor.save, editor.close])(pick(sorted(editor.buffers)))
        elif roll < 0.92:
            playground.commit()
        else:
            for path in list(editor.buffers):
                editor.close(path)
            repo.git(
                "checkout",
                "-q",
                "-f",
                "-B",
                pick(["main", "side"]),
                pick(repo.git("rev-list", "--reflog").split()),
            )
        reports.append(fresh_report(repo, editor.buffers))
        editor.wait_for(shown, reports[-1])
    assert len({frozenset(report) for report in reports}) > 10
    assert editor.messages == []
