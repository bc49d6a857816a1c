"""The examples about hooks, CI and task runners."""

import json

import yaml
from pre_commit.clientlib import load_config

from tests.docs.manual import PAGE, ROOT, covers, examples, install, run_lines
from tests.support import SRC, lines, requires, shifted


@covers("recipes.md", "just")
def test_just(repo, example):
    (config,) = examples("recipes.md", "toml")
    repo.commit({"Justfile": example, "gates.toml": config, SRC: lines(), PAGE: "See src/app.py:10.\n"})
    run_lines(repo, "just verify\ngates status", 0, 0)
    repo.commit({SRC: shifted(2)})
    run_lines(repo, "just verify", 1)


@covers("recipes.md", "yaml")
def test_pre_commit_runs_the_hook_for_a_wheel(repo, example):
    """With the gates that is installed here, since pre-commit needs the network to make an environment."""
    config = yaml.safe_load(example)
    (hook,) = config["repos"][0]["hooks"]
    assert (hook["language"], hook.pop("additional_dependencies")) == ("python", ["WHEEL"])
    hook["language"] = "system"
    repo.commit(
        {".pre-commit-config.yaml": yaml.safe_dump(config), SRC: lines(), PAGE: "See src/app.py:10.\n"}
    )
    repo.stage({SRC: shifted(2)})
    assert "cite/moved" in run_lines(repo, "PRE_COMMIT_HOME=../home pre-commit run", 1)[0]


@covers("recipes.md", "yaml", 1)
def test_pre_commit_loads_the_config_and_its_hooks_run(drifted, example):
    drifted.write({"config.yaml": example, "gates.toml": '[trailers]\nforbid = ["X:"]\n', "message": "X: 1"})
    drifted.stage({PAGE: f"{drifted.read(PAGE)}\nMore.\n", "message": "Mend src/app.py:99\n\nX: 1\n"})
    (source,) = load_config(str(drifted.root / "config.yaml"))["repos"]
    offered = {it["id"]: it for it in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    for hook in (offered[it["id"]] for it in source["hooks"]):
        run_lines(drifted, hook["entry"] + " message" * hook.get("pass_filenames", True), 1)


@covers("recipes.md", "sh")
def test_a_plain_hook(repo, example):
    repo.commit({SRC: lines(), PAGE: "See src/app.py:10.\n"})
    install(repo.root / ".git/hooks/pre-commit", example)
    repo.stage({SRC: shifted(2)})
    run_lines(repo, "git commit -m Move\ngates cite --fix\ngit commit -am Move", 1, 0, 0)


@requires("actionlint")
@covers("recipes.md", "yaml", 2)
def test_the_workflow_passes_actionlint_which_knows_the_inputs_of_the_action(repo, example):
    repo.write({"action/action.yml": (ROOT / "action.yml").read_text()})
    workflow = example.replace("OWNER/gates@COMMIT", "./action")
    for text, code in ((workflow, 0), (workflow.replace("args:", "arguments:"), 1)):
        repo.write({".github/workflows/gates.yml": text})
        run_lines(repo, "actionlint", code)


@covers("recipes.md", "sh", 1)
def test_commands_for_ci(drifted, example):
    clone = drifted.clone()
    clone.commit({"notes.txt": "A branch that breaks nothing.\n"})
    assert "::error " in run_lines(clone, example, 1, 0, 1)[0]
    assert json.loads(clone.read("gates.sarif"))["runs"][0]["results"][0]["fixes"]
