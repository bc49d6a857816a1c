"""Steps that a real git hook starts."""

import json
import shlex
import venv

import pytest

from tests.processes import BUSY, configure, noted_pid, started, verdicts
from tests.support import GATES, SRC, Repo, requires, shifted

# As the fixture of a test might.
SCRATCH = 'cd "$(mktemp -d "$OUTSIDE/XXXX")"; git init -q; touch stray.txt; git add -A'


@pytest.fixture(autouse=True)
def _outside(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(tmp_path))


def with_step(repo, step):
    repo.commit({"gates.toml": f"[steps.unit]\n{step}\n", "notes.txt": "one\n"})
    repo.hook("pre-commit", "run")


def linked_worktree(repo):
    linked = Repo(repo.root.with_name("linked"))
    repo.git("worktree", "add", "-q", "-b", "topic", str(linked.root))
    return linked


@pytest.mark.parametrize("how", ["run", "exec"])
@pytest.mark.parametrize("arguments", [["-a"], ["notes.txt"]], ids=["all", "path"])
@pytest.mark.parametrize("is_linked", [False, True], ids=["main", "linked"])
def test_a_scratch_repository_leaves_the_commit_alone(repo, is_linked, arguments, how):
    with_step(repo, f"run = '''{SCRATCH}'''")
    if how == "exec":
        repo.hook("pre-commit", "exec", "sh", "-c", SCRATCH)
    worktree = linked_worktree(repo) if is_linked else repo
    worktree.write({"notes.txt": "two\n"})
    worktree.git("commit", "-m", "edit", *arguments)
    assert worktree.git("show", "--format=", "--name-status") == "M\tnotes.txt"
    assert worktree.git("status", "--porcelain") == ""


def test_no_variable_that_git_lists_reaches_a_step(repo, tmp_path):
    with_step(repo, "run = 'env > $OUTSIDE/seen'")
    linked_worktree(repo).git("-c", "user.name=Other", "commit", "--allow-empty", "-m", "edit")
    seen = {line.partition("=")[0] for line in (tmp_path / "seen").read_text().splitlines()}
    assert "GIT_AUTHOR_NAME" in seen
    assert seen.isdisjoint(repo.git("rev-parse", "--local-env-vars").split())


def test_config_from_the_environment_reaches_a_step_outside_a_hook(repo, monkeypatch):
    with_step(repo, "run = 'git config team.name'")
    for name, value in {"COUNT": "1", "KEY_0": "team.name", "VALUE_0": "docs"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert repo.gates("run").returncode == 0


def test_a_hook_fails_if_a_step_changes_the_index(repo):
    with_step(repo, "run = 'git rm -q --cached notes.txt'")
    head = repo.git("rev-parse", "HEAD")
    repo.hook("pre-commit", "run", "--allow-skipped")
    done = repo.attempt("git", "commit", "--allow-empty", "-m", "edit")
    assert "the index changed while this hook ran (notes.txt)" in done.stdout
    assert repo.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    "step", ["gate = 'cite --staged'", f'run = "{shlex.join(GATES)} cite --staged"'], ids=["gate", "run"]
)
def test_gates_in_a_step_judges_the_index_of_commit_all(repo, step):
    repo.drift("See src/app.py:10.\n")
    repo.fix()
    with_step(repo, f"{step}\ncwd = 'src'")
    repo.write({SRC: shifted(4)})
    assert "cite/moved" in repo.attempt("git", "commit", "-am", "shift").stdout


def test_a_gate_step_finds_a_repository_that_only_the_environment_names(repo, tmp_path, monkeypatch):
    repo.drift("See src/app.py:10.\n")
    with_step(repo, "gate = 'cite'")
    monkeypatch.setenv("GIT_DIR", str((repo.root / ".git").rename(tmp_path / "elsewhere")))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.root))
    assert "cite/moved" in repo.gates("run").stdout


NO_SCRAP = "run = 'if grep -rq --exclude-dir=.git --include=*.txt SCRAP .; then exit 1; fi'"


def commits(repo, *arguments):
    return repo.attempt("git", "commit", "-q", "--allow-empty", "-m", "edit", *arguments).returncode == 0


@pytest.mark.parametrize("is_linked", [False, True], ids=["main", "linked"])
def test_steps_judge_what_is_committed_and_touch_no_edit(repo, is_linked):
    with_step(repo, NO_SCRAP)
    repo = linked_worktree(repo) if is_linked else repo
    repo.stage({"notes.txt": "SCRAP\n"})
    repo.write({"notes.txt": "two\n"})
    before = (repo.root / "notes.txt").stat()
    assert not commits(repo)
    assert commits(repo, "notes.txt")
    repo.write({"new.txt": "SCRAP\n", "promised.txt": "SCRAP\n"})
    repo.git("add", "--intent-to-add", "promised.txt")
    assert commits(repo)
    assert not commits(repo, "--all")
    assert (repo.root / "notes.txt").stat().st_ctime_ns == before.st_ctime_ns
    assert repo.git("stash", "list") == ""


def test_a_file_that_was_not_added_is_missing_from_the_first_commit(repo):
    repo.hook("pre-commit", "run")
    repo.stage(
        {"gates.toml": "[steps.unit]\nrun = 'cat needed; git diff --cached --name-only | grep needed'\n"}
    )
    repo.write({"needed": "", "scratch": ""})
    assert not commits(repo)
    repo.git("add", "needed")
    assert commits(repo)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_not_judged(repo, flag):
    with_step(repo, "run = 'grep one notes.txt'")
    repo.git("update-index", flag, "notes.txt")
    repo.write({"notes.txt": "two\n"})
    assert commits(repo)


def test_the_copy_has_the_filters_and_the_sparseness_of_the_working_tree(repo):
    repo.write({".git/key": "tr a-z n-za-m", ".gitattributes": "secret filter=turn\n"})
    for way in ("clean", "smudge"):
        repo.git("config", f"filter.turn.{way}", 'sh "$(git rev-parse --git-dir)/key"')
    repo.write({"secret": "plain\n", "far/away": ""})
    with_step(repo, "run = 'grep plain secret; test ! -e far; test ! -e scratch'")
    repo.git("sparse-checkout", "set", "--sparse-index", "near")
    repo.write({"scratch": ""})
    assert commits(repo)


def test_the_copy_has_the_tools_that_git_ignores_but_no_unstaged_code(repo):
    script = (
        "cat .env build/made .venv/bin/tool node_modules/.bin/lint; grep one node_modules/@my/own/index.js; "
    )
    script += "grep one node_modules/.bin/own; echo new > node_modules/.package-lock.json; rm -r build node_modules/*"
    repo.write({".gitignore": ".env\nbuild\n.venv/\nnode_modules/\n", "own/index.js": "one\n"})
    with_step(repo, f"run = '{script}'")
    ignored = [
        ".env",
        "build/made",
        ".venv/pyvenv.cfg",
        ".venv/bin/tool",
        "node_modules/.bin/lint",
        "node_modules/.package-lock.json",
        "node_modules/@my/lib/a",
    ]
    repo.write({**dict.fromkeys(ignored, ""), "own/index.js": "two\n"})
    (repo.root / "node_modules/@my/own").symlink_to("../../own")
    (repo.root / "node_modules/.bin/own").symlink_to("../@my/own/index.js")
    assert commits(repo)
    assert {repo.read(path) for path in ignored} == {""}


def test_a_commit_goes_through_while_a_run_is_under_way(repo):
    configure(repo, slow=BUSY, lint={"run": "test ! -e bad"})
    repo.hook("pre-commit", "run", "lint")
    with started(repo.root, "run", "slow"):
        noted_pid(repo.root)
        assert commits(repo)
        repo.stage({"bad": ""})
        assert not commits(repo)
        assert verdicts(repo) == {"slow": "running"}


def test_a_step_that_commits_does_not_start_itself_for_ever(repo):
    with_step(repo, "run = 'git commit -q --allow-empty -m again'")
    assert (
        "another `gates run` is under way"
        in repo.attempt("git", "commit", "--allow-empty", "-m", "edit").stdout
    )


GUARD = "while read -r _ _ ref _; do [ $ref != refs/heads/release ] || exit 1; done"


def pushes(repo, *refs):
    remote = repo.root.with_name("remote")
    if not remote.exists():
        Repo.create(remote, "--bare")
    return repo.attempt("git", "push", "-q", "--force", str(remote), *refs)


@pytest.mark.parametrize("options", [[], ["--jobs", "2"], ["--reuse"]], ids=["plain", "jobs", "reuse"])
def test_each_step_of_a_push_gets_the_refs(repo, options):
    configure(repo, count="wc -l", guard=GUARD)
    repo.hook("pre-push", "run", *options)
    repo.gates("run")
    assert pushes(repo, "main").returncode == 0
    assert pushes(repo, "main:other", "main:release").returncode == 1


def test_the_refs_reach_the_steps_through_pre_commit(repo):
    entry = json.dumps(shlex.join([*GATES, "run"]))
    hook = f"{{id: a, name: a, entry: {entry}, language: system, always_run: true, pass_filenames: false}}"
    configure(
        repo, files={".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]"}, guard=GUARD
    )
    assert repo.attempt("pre-commit", "install", "--hook-type", "pre-push").returncode == 0
    assert "guard (exit code 1)" in pushes(repo, "main:release").stdout


def test_steps_judge_what_is_pushed(repo):
    with_step(repo, NO_SCRAP)
    repo.write({".git/hooks/pre-commit": None})
    repo.hook("pre-push", "run")
    repo.git("branch", "sound")
    repo.commit({"notes.txt": "SCRAP\n"})
    repo.write({"notes.txt": "mended\n"})
    assert pushes(repo, "main").returncode == 1
    repo.write({"notes.txt": "SCRAP\n"})
    assert pushes(repo, "sound").returncode == 0
    repo.commit({"notes.txt": "mended\n"})
    assert "do not check 1 pushed commit" in pushes(repo, "main", "main~1:refs/heads/earlier").stdout


def test_a_copy_for_a_push_knows_its_branch_and_judges_no_edit(repo):
    with_step(repo, "run = 'git rev-parse --abbrev-ref HEAD @{upstream}; grep one notes.txt; cat ../beside'")
    repo.write({".git/hooks/pre-commit": None, "../beside": ""})
    pushes(repo, "main", "main:old")
    repo.git("remote", "add", "origin", "../remote")
    repo.git("push", "-q", "--set-upstream", "origin", "main")
    repo.commit()
    repo.hook("pre-push", "run")
    repo.write({"notes.txt": "two\n"})
    assert "main\norigin/main\n" in pushes(repo, "main").stdout
    assert pushes(repo, ":old").returncode == 0
    assert pushes(repo, "main").returncode == 0


FINDER = """import importlib.util, sys
MAPPING = {{"flat": "{}"}}
class Finder:
    @classmethod
    def find_spec(cls, name, *_):
        place = MAPPING.get(name.partition(".")[0])
        return place and importlib.util.spec_from_file_location(name, f"{{place}}/{{name.partition('.')[2] or '__init__'}}.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("forgotten", ["api/src/forgotten.py", "api/flat/forgotten.py"])
def test_an_editable_install_does_not_bring_in_a_file_that_was_not_added(repo, forgotten):
    repo.write({".gitignore": ".venv\n__pycache__\n", "api/src/old.py": "", "api/flat/__init__.py": ""})
    module = "forgotten" if "src" in forgotten else "flat.forgotten"
    with_step(repo, f"run = '.venv/bin/python -P -c \"import old, {module}\"'\ncwd = 'api'")
    venv.create(repo.root / "api/.venv", symlinks=True)
    (site,) = repo.root.glob("api/.venv/lib/*/site-packages")
    (site / "project.pth").write_text(f"{repo.root}/api/src\nimport finder\n")
    (site / "finder.py").write_text(FINDER.format(repo.root / "api/flat"))
    repo.write({forgotten: "", "scratch": ""})
    assert repo.gates("run").returncode == 0
    assert not commits(repo)
    repo.git("add", forgotten)
    assert commits(repo)


def test_git_follows_the_same_rules_in_the_copy(repo):
    with_step(repo, "run = 'git diff --cached --check'")
    repo.git("config", "core.whitespace", "tab-in-indent")
    repo.stage({"notes.txt": "\tone\n"})
    repo.write({"scratch": ""})
    assert not commits(repo)


def test_an_install_of_the_copy_is_turned_back_to_the_tree(repo, tmp_path, monkeypatch):
    pointer = tmp_path / "venv/lib/python3/site-packages/project.pth"
    pointer.parent.mkdir(parents=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    with_step(repo, f"run = 'echo $PWD/src > {pointer}'")
    repo.write({"scratch": ""})
    assert commits(repo)
    assert pointer.read_text() == f"{repo.root}/src\n"


def test_since_starts_from_the_branch_that_is_pushed(repo):
    steps = {"a": {"run": "true", "paths": ["/a"]}, "b": {"run": "false", "paths": ["/b"]}}
    configure(repo, files={"a": "", "b": ""}, **steps)
    repo.hook("pre-push", "run", "--since", "main")
    repo.git("switch", "-qc", "topic")
    repo.commit({"a": "more"})
    repo.git("switch", "-q", "main")
    assert pushes(repo, "topic").returncode == 0
    assert verdicts(repo) == {"a": "passed", "b": "not_run"}
    orphan = repo.git("commit-tree", "-m", "alone", "topic^{tree}")
    assert "so everything is checked" in pushes(repo, f"{orphan}:refs/heads/alone").stdout


@pytest.mark.parametrize(("ignore_file", "rule"), [(".gitignore", ".tox\n"), (".tox/py/.gitignore", "*\n")])
def test_a_copy_lacks_the_environments_of_tox_which_hold_the_code_of_an_earlier_run(repo, ignore_file, rule):
    venv.create(repo.root / ".tox/py")
    repo.write({ignore_file: rule})
    with_step(repo, "run = 'test ! -e .tox/*/pyvenv.cfg'")
    repo.write({"untracked.txt": ""})
    assert commits(repo)
    repo.stage({"gates.toml": "[steps.unit]\nrun = '.tox/py/bin/python -V'\n"})
    repo.write({"also untracked.txt": ""})
    assert commits(repo)


@requires("uv")
def test_a_commit_that_lacks_its_lock_file_fails_although_the_environment_is_borrowed(repo, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    project = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.11"\n'
    repo.write({"pyproject.toml": project})
    assert repo.attempt("uv", "sync").returncode == 0
    with_step(repo, "run = 'uv run --locked true'")
    repo.stage({"pyproject.toml": project.replace('"1"', '"2"')})
    assert repo.attempt("uv", "sync").returncode == 0
    assert not commits(repo)
    repo.git("add", "uv.lock")
    repo.stage({"example/pyproject.toml": project, "example/uv.lock": "outdated"})
    repo.stage({"gates.toml": "[steps.unit]\nrun = 'uv run --locked test -L .venv'\n"})
    repo.write({"untracked.txt": ""})
    assert commits(repo)
