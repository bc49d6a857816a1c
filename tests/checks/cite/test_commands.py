"""`make X`, `just X` and the scripts of a package."""

import json

import pytest

NO_SUCH_COMMAND = ["cite/no-such-command"]


def files(*targets, folder=""):
    rules = "".join(f"{target}:\n\t@true\n" for target in targets)
    scripts = json.dumps({"scripts": dict.fromkeys(targets, "true")})
    return {f"{folder}Makefile": rules, f"{folder}justfile": rules, f"{folder}package.json": scripts}


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"Run `{it}`."
            for it in ("make lint", "make -j4 V=1 test lint", "just lint src", "npm run lint -- --fix")
        ),
        *(
            f"Run `{it}`."
            for it in ("pnpm lint", "pnpm run lint --fix", "yarn lint", "CI=1 make test && make lint")
        ),
        "```sh\nmake lint  # before you push\n```",
        "```console\n$ make lint\nmake test\n```",
        "```\ngit clone https://example.com/us/app\ncd app\nmake lint\n```",
    ],
)
def test_a_target_that_is_gone_names_its_commit(repo, text):
    repo.commit({**files("lint", "test"), "docs/a.md": text})
    assert repo.rules() == []
    repo.commit(files("lint", "test", "more"))
    culprit = repo.commit(files("test", "more"))
    repo.commit(files("test"))
    (finding,) = repo.cite().findings
    assert (finding.rule, repo.detail("broken_by")) == (*NO_SUCH_COMMAND, culprit)


@pytest.mark.parametrize(
    "text",
    [
        "Run `make deploy` in your project.",
        "Run `make -f other.mk lint`, `pnpm --filter web lint` or `npm run lint -w web`.",
        "```sh\ncd $BUILD\nmake lint\n```",
        "```console\n$ cat notes\nmake lint\n```",
        "```python\nmake lint\n```",
        "We make lint errors fatal.",
    ],
)
def test_what_is_no_command_of_this_project_is_quiet(repo, text):
    repo.commit({**files("lint", "test"), "a.md": text})
    repo.commit(files("test"))
    assert repo.rules() == []


@pytest.mark.parametrize("command", ["make -C web lint", "cd web && npm run lint", "yarn --cwd web lint"])
def test_a_command_is_looked_for_in_the_folder_that_it_names(repo, command):
    repo.commit({**files("lint"), **files("lint", "test", folder="web/"), "a.md": f"Run `{command}`."})
    repo.commit(files("test", folder="web/"))
    assert repo.rules() == NO_SUCH_COMMAND


@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("make lint", {"Makefile": "include $(shell find . -name '*.mk')\n"}),
        ("make lint", {"Makefile": None, "CMakeLists.txt": "project(app)\n"}),
        ("make lint", {"Makefile": "%: Makefile\n\t@echo $@\n"}),
        ("npm start", {"package.json": "{}", "server.js": "listen()\n"}),
        ("yarn lint", {"package.json": '{"devDependencies": {"lint": "1"}}'}),
        ("npm run lint", {"package.json": '{"scripts": '}),
    ],
)
def test_what_a_reader_of_the_file_cannot_tell_is_counted(repo, command, after):
    repo.commit({**files("lint", "start"), "a.md": f"Run `{command}`."})
    repo.commit(after)
    assert (repo.rules(), repo.cite().unchecked) == ([], {"unclear-command": 1})


def test_a_staged_change_of_an_included_makefile_is_reported(repo):
    repo.commit(
        {"Makefile": "include rules.mk\n", "rules.mk": "lint:\n\t@true\n", "a.md": "Run `make lint`."}
    )
    repo.stage({"Makefile": "test:\n\t@true\n"})
    assert repo.rules(staged=True) == NO_SUCH_COMMAND


@pytest.mark.parametrize(
    "visit", ["(cd web && npm ci)", "( cd web; echo $(pwd) )", "pushd web\nnpm ci\npopd"]
)
def test_a_subshell_or_popd_leads_back(repo, visit):
    page = f"```sh\n{visit}\nmake lint\n```\n"
    repo.commit({**files("lint"), **files("lint", "test", folder="web/"), "a.md": page})
    repo.commit(files("test", folder="web/"))
    assert repo.rules() == []
    repo.commit(files("test"))
    assert repo.rules() == NO_SUCH_COMMAND


def test_a_script_beside_the_page_is_a_path(repo):
    repo.commit({"make_docs.py": "print()\n", "a.md": "Run `python make_docs.py`."})
    repo.commit({"make_docs.py": None})
    assert repo.rules() == ["cite/no-such-path"]
