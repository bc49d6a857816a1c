"""The set-ups for editors. That for Neovim runs in a real one."""

import json
import os
import subprocess
import tomllib

from tests.docs.manual import covers
from tests.server.editor import Editor
from tests.support import SRC, lines, requires, shifted

SCRIPT = """
local function marks(buffer)
  return vim.tbl_map(function(it) return { it.lnum, it.col, it.end_col, it.code } end, vim.diagnostic.get(buffer))
end
local function wait(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out: " .. what)
end
local seen = {}
vim.cmd("edit doc.md")
local page = vim.api.nvim_get_current_buf()
vim.cmd("edit src/app.py")
wait("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.api.nvim_buf_set_lines(0, 0, 0, true, { "import os", "import re" })
wait("a diagnostic", function() return #marks(page) == 1 end)
seen.before_saving = marks(page)
vim.cmd("write")
wait("the repair", function() return #marks(page) == 0 and vim.bo[page].modified end)
vim.cmd("wall")
io.stdout:write(vim.json.encode(seen))
vim.cmd("qall")
"""


@requires("nvim")
@covers("editors.md", "lua")
def test_neovim_shows_drift_as_it_is_typed_and_repairs_it_on_saving(repo, tmp_path, example):
    page = "Thé 😀 budget is in `src/app.py:10`.\n"
    repo.commit({SRC: lines(), "doc.md": page, "closed.md": page})
    (tmp_path / "init.lua").write_text(example)
    (tmp_path / "script.lua").write_text(SCRIPT)
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    command = ["nvim", "--headless", "-n", "-u", tmp_path / "init.lua", "-l", tmp_path / "script.lua"]
    done = subprocess.run(
        command, cwd=repo.root, env=os.environ | homes, capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    start = page.encode().index(b"src")
    assert json.loads(done.stdout) == {
        "before_saving": [[0, start, start + len("src/app.py:10"), "cite/moved"]]
    }
    assert repo.read() == repo.read("closed.md") == page.replace("10", "12")


def repairs_on_saving(repo, command, options):
    repo.commit({SRC: lines(), "doc.md": "See `src/app.py:10`.\n"})
    with Editor(repo.root, command=command, options=options) as editor:
        editor.type(SRC, shifted(2))
        editor.save(SRC)
        editor.wait_for(repo.read, "See `src/app.py:12`.\n")


@covers("editors.md", 'toml title="languages.toml"')
def test_the_settings_for_helix_start_a_server_that_repairs(repo, example):
    server = tomllib.loads(example)["language-server"]["gates"]
    repairs_on_saving(repo, [server["command"], *server["args"]], server["config"])


@covers("editors.md", "json")
def test_the_settings_for_vs_code_start_a_server_that_repairs(repo, example):
    server = {key.removeprefix("glspc.server."): value for key, value in json.loads(example).items()}
    repairs_on_saving(repo, [server["command"], *server["commandArguments"]], server["initializationOptions"])
