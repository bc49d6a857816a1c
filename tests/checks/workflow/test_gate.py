import json
import random
import subprocess
from pathlib import Path

import pytest

from gates import GatesError
from gates.checks.workflow import coverage, jobs, trail
from gates.tools import flow
from gates.tools.shell import UnreadableError

CI = ".github/workflows/ci.yml"
LINT = '[steps.lint]\nrun = "ruff check ."\n'
FIXTURES = Path(__file__).parent / "fixtures"
FILES = {
    "ci/strict.sh": '#!/usr/bin/env bash\nset -euo pipefail\ncd "$(dirname "$0")/.."\ngates run "$@" | tee log\necho ok\n',
    "ci/loose.sh": "#!/bin/sh\ngates run\necho ok\n",
    "ci/loop.sh": "#!/bin/sh\nci/loop.sh\n",
    "ci/all.py": "print()\n",
    "Makefile": "TOOL := ruff\nall: style\nstyle:\n\t@$(TOOL) check .\nlax:\n\t-gates run\n"
    "other:\n\techo\nifdef X\nmaybe:\n\tgates run\nendif\n",
    "Justfile": "ci: style\n\n# why\nstyle:\n    @gates run lint\n\nother:\n    echo\n",
}


def workflow(run="gates run", on="push", step=None, job=None, others=None):
    own = {"runs-on": "ubuntu-latest", "steps": [{"run": run, **(step or {})}], **(job or {})}
    return json.dumps({"on": on, "jobs": {"main": own, **(others or {})}}, indent=1)


def check(repo, files):
    repo.stage({"gates.toml": LINT, **files})
    return repo.outcome("workflow")


def said(repo, text, config=LINT):
    outcome = check(repo, {**FILES, CI: text, "gates.toml": config})
    return " ".join(sorted(it.rule.removeprefix("workflow/") for it in outcome.findings)) or outcome.verdict


SCRIPTS = {
    "passed": [
        *(
            "gates run",
            "uvx --from gates-cli gates run -k --jobs 2 lint",
            "A=1 .venv/bin/gates run --format=json",
        ),
        *(
            "python3 -I -m gates run 'lint' >log 2>&1",
            "gates \\\n run --deadline 5m\necho ok",
            "uv run ruff check .",
        ),
        *(
            "gates run || exit 1\necho",
            "gates run || { echo no; exit 1; }",
            "set -o pipefail\ngates run | tee log",
        ),
        *("(cd ci && gates run)", "bash -c 'gates run'", "ci/strict.sh lint", "make -j 2", "just ci", "just"),
        *(
            "gates exec --timeout 5m -- ruff check .",
            "case $A in a|b) x=(1 2);; *) f;; esac\ngates run",
            "tox\ngates run",
            "trap 'rc=$?; rm x; exit $rc' EXIT\ntrap 'exit 0' INT\ngates run",
            "trap 'exit 0' EXIT\ntrap - EXIT\ngates run",
        ),
    ],
    "not-run": [
        *('curl $URL | sh -s -- -b "$BIN"', ">empty && echo"),
        "words=(gates run) sum=$(($a + $b))",
        *(
            "# gates run",
            'echo "gates run"',
            "echo gates run",
            "cat <<'E'\ngates run\nE",
            "gates run --dry-run",
        ),
        *(
            "gates run --help",
            "gates run --check-workflow",
            "make -n",
            "make other",
            "just other",
        ),
        *("pip install gates-cli ruff", "bash -n ci/loose.sh", "ls | xargs rm"),
    ],
    "stands-down": [
        *(
            "gates run || true",
            "gates run | tee log",
            "set +e\ngates run\necho",
            "gates run &",
            "ci/loose.sh",
        ),
        *(
            "gates run && echo ok\necho",
            "make lax",
            "make -i",
            "[ -f x ] && gates run\necho",
            "(gates run) || :",
        ),
        "exit 0\ngates run",
        "trap 'exit 0' EXIT\ngates run",
        "trap tidy ERR\ntidy() { rm -f x; exit 0; }\ngates run",
        "(gates run; echo) && echo",
    ],
    "skipped": [
        *("bash -e <<E\ngates run\nE", "cat ci/loose.sh | sh", "ls | xargs make"),
        "trap 'if [ -f lax ]; then exit 0; fi' EXIT\ngates run",
        *(
            "gates run $STEP",
            "gates run ${{ vars.STEP }}",
            "python ci/all.py",
            "tox",
            "$RUN",
            "ci/loop.sh",
            "make maybe",
        ),
        *("make absent", "ruff check src", "cd ci\nruff check .", "if x; then gates run; fi", "echo 'open"),
        *(
            "gates run || failed=1",
            "set +e\ngates run\nexit $?",
            "x=$(gates run)",
            "retry 3 gates run",
            "npm run ci",
        ),
    ],
    "not-run only-in-ci": ["ruff format ."],
    "not-run unknown-step": ["gates run lnt", "gates run lint absent"],
}


@pytest.mark.parametrize(("script", "expected"), [(it, key) for key, many in SCRIPTS.items() for it in many])
def test_scripts(repo, script, expected):
    assert said(repo, workflow(script)) == expected


def needing(condition=None):
    idle = {"runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}
    others = {"first": {**idle, "if": "github.ref == 'x'"}, "second": {**idle, "needs": "first"}}
    return {"job": {"needs": ["second"], **({"if": condition} if condition else {})}, "others": others}


SETTINGS = {
    "passed": [
        *({"step": {"if": it}} for it in ("always()", "${{ !cancelled() }}", "success() || failure()", True)),
        {"step": {"continue-on-error": False}},
        {"on": {"push": {"branches": ["main"]}, "pull_request": {"paths": ["a"]}}},
        {"run": "gates run | cat", "step": {"shell": "bash"}},
        {"job": {"strategy": {"matrix": {"x": [True, False]}}, "continue-on-error": "${{ matrix.x }}"}},
        needing("always()"),
    ],
    "stands-down": [
        *({"on": {"push": {key: ["a"]}}} for key in ("paths", "paths-ignore", "tags")),
        {"on": ["schedule", "workflow_dispatch"]},
        {"on": "workflow_call"},
        {"on": "pull_request_target"},
        {"on": {"pull_request": {"types": ["closed"]}}},
        *({"step": {"if": it}} for it in ("failure()", False, "always() && github.actor != 'bot'")),
        {"on": ["push", "pull_request"], "job": {"if": "github.event_name == 'push'"}},
        {"job": {"continue-on-error": True}},
        {"run": "gates run\necho", "job": {"runs-on": "windows-latest"}},
        needing(),
        needing("success()"),
    ],
    "skipped": [
        {"run": "gates run ${{ matrix.x }}", "job": {"strategy": {"matrix": "${{ fromJSON(vars.M) }}"}}},
        {"run": "true", "others": {"far": {"uses": "a/b/.github/workflows/c.yml@v1"}}},
        {"job": {"steps": [{"uses": "astral-sh/ruff-action@v3"}]}},
        {"job": {"steps": [{"uses": "a/retry@v3", "with": {"command": "make all"}}]}},
        {"job": {"continue-on-error": "${{ vars.LAX }}"}},
    ],
}


@pytest.mark.parametrize(("how", "expected"), [(it, key) for key, many in SETTINGS.items() for it in many])
def test_triggers_and_conditions(repo, how, expected):
    assert said(repo, workflow(**how)) == expected


@pytest.mark.parametrize(
    ("config", "script", "expected"),
    [
        (LINT + '[steps.b]\nrun = "b"\nneeds = ["lint"]\n[groups]\nfast = ["b"]', "gates run fast", "passed"),
        (LINT + '[steps.b]\nrun = "b"\nneeds = ["lint"]', "b", "not-run"),
        (LINT + 'requires = ["ruff"]', "gates run --allow-skipped", "stands-down"),
        (LINT + '[steps.all]\nmake = "all"', "gates run all", "passed"),
        (LINT + '[steps.b]\nrun = "ruff check src"', "gates run lint", "not-run"),
        ('[steps.a]\nmake = "style"', "make all", "passed"),
        ('[steps.a]\nmake = "style"', "make other", "not-run"),
        ('[steps.a]\nmake = "style"', "ruff check .", "skipped"),
        ('[steps.a]\nrun = "make -s style other"', "make style other", "passed"),
        ('[steps.a]\njust = "other"', "just other", "passed"),
        ('[steps.a]\ngate = "cite"', "gates cite --format github", "passed"),
        ('[steps.a]\ngate = "cite"', "gates check", "passed"),
        ('[steps.a]\nrun = "a && b"', "a\nb", "passed"),
        ('[steps.a]\nrun = "a && b"', "a", "skipped"),
        ("", "true", "not_applicable"),
    ],
)
def test_kinds_of_step(repo, config, script, expected):
    assert said(repo, workflow(script), config) == expected


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").rstrip().encode("utf-8-sig")]
)
def test_matrices_reusable_workflows_and_actions(repo, saved):
    places = {
        CI: "ci.yml",
        ".github/workflows/called.yml": "called.yml",
        ".github/actions/step/action.yml": "action.yml",
    }
    files = {path: saved((FIXTURES / name).read_text()) for path, name in places.items()}
    config = "".join(f'[steps.{name}]\nrun = "{name}"\n' for name in ("lint", "docs", "audit"))
    outcome = check(repo, {**files, "gates.toml": config})
    assert [(it.rule, it.path, it.line) for it in outcome.findings] == [
        ("workflow/unknown-step", CI, 23),
        ("workflow/not-run", "gates.toml", 3),
    ]
    assert (outcome.examined, outcome.unchecked) == (3, {})


def test_anchors(repo):
    text = (
        "on: push\njobs:\n  a:\n    if: false\n    steps: &s\n      - run: gates run\n  b:\n    steps: *s\n"
    )
    assert said(repo, text) == "passed"


def test_a_skip_counts_the_step_and_names_the_place(repo):
    outcome = check(
        repo, {CI: "on: push\njobs:\n  a:\n    steps:\n      - run: |\n          true\n          tox\n"}
    )
    assert (outcome.verdict, outcome.examined, outcome.unchecked) == ("skipped", 0, {"not-followed": 1})
    assert outcome.notes == [f"CI may run `lint` at {CI}:7, but gates cannot see what `tox` runs"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(BOMB, "expands", id="bomb"),
        pytest.param("[" * 100_000, "nest", id="endless"),
        pytest.param("[" * 70 + "]" * 70, "nests", id="deep"),
        ("a: &a [*a]", "`\\*a`"),
        ("on: [push", "not valid YAML"),
        ("on: \0", "not valid YAML"),
        ("on: push\non: push", "twice"),
        ("- a", "needs `on`"),
        (workflow(run=["a"]), "must be text"),
        (workflow(job={"needs": "absent"}), "no job"),
    ],
)
def test_bad_workflows_are_refused(repo, text, cause):
    with pytest.raises(GatesError, match=rf"ci\.yml:\d+: .*{cause}"):
        check(repo, {CI: text})


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (jobs, "follow", lambda *_: None),
        (jobs, "holds", lambda *_: False),
        (trail.Route, "but", lambda self, *_, **__: self),
        (coverage.Coverage, "routes", lambda *_: [trail.Route("", 1)]),
    ],
)
def test_the_canary_stops_broken_logic(repo, monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(GatesError, match="canary"):
        check(repo, {CI: workflow()})


def test_bash_fails_whenever_the_reading_says_that_it_must():
    chance, proved = random.Random(1), 0
    for _ in range(400):
        parts = [
            chance.choice(["true", "false", "exit 0", "set +e", "(true)", "{ echo; }", "exit 1"])
            for _ in range(3)
        ]
        parts[chance.randrange(3)] = chance.choice(["probe", "(probe)", "{ probe; true; }", "(probe; true)"])
        script = parts[0] + "".join(chance.choice(["\n", " && ", " || ", " | "]) + it for it in parts[1:])
        if any(
            it.words == ["probe"] and not it.catches
            for it in flow.commands(script, flow.Shell(".", errexit=True))
        ):
            proved += 1
            done = subprocess.run(["bash", "-ec", f"probe() {{ return 3; }}\n{script}"], capture_output=True)
            assert done.returncode, script
    assert proved > 50


def test_any_text_is_read_or_refused():
    chance = random.Random(2)
    pieces = [*"a'\"`$(){}<>|&;#=\\\n \r\x1c", "if ", "fi", "case ", "esac", "<<", "$(", "function ", "é"]
    read = 0
    for _ in range(3000):
        try:
            flow.commands("".join(chance.choices(pieces, k=8)), flow.Shell("."))
        except UnreadableError:
            continue
        read += 1
    assert 100 < read < 3000


def test_each_event_may_have_its_own_way_to_run_the_steps(repo):
    since = {"run": 'gates run --keep-going --since "$BASE"', "if": "github.event_name == 'pull_request'"}
    whole = {"run": "gates run --keep-going", "if": "github.event_name != 'pull_request'"}
    either = {"run": 'gates run ${BASE:+--since "$BASE"}'}
    for steps, expected in [([since, whole], "passed"), ([either], "passed"), ([since], "stands-down")]:
        assert said(repo, workflow(on=["push", "pull_request"], job={"steps": steps})) == expected


@pytest.mark.parametrize(
    ("inputs", "verdict"),
    [
        ({"ref": "main"}, "skipped"),
        ({"repository": "other/project"}, "skipped"),
        ({"repository": "other/project", "path": "other"}, "passed"),
        ({"ref": "${{ github.event.pull_request.head.sha }}"}, "passed"),
    ],
)
def test_a_job_that_checks_out_other_code_may_not_test_the_change(repo, inputs, verdict):
    nightly = {"if": "github.event_name == 'schedule'", "uses": "actions/checkout@v6", "with": {"ref": "dev"}}
    steps = [{"uses": "actions/checkout@v6", "with": inputs}, nightly, {"run": "gates run"}]
    assert said(repo, workflow(on="pull_request", job={"steps": steps})) == verdict


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ({"if": "steps.lint.outcome == 'failure'", "run": "echo 'it failed'\nexit 1\n"}, "passed"),
        ({"if": "steps.lint.outcome != 'success'", "run": "exit 1"}, "passed"),
        ({"if": "steps.lint.outcome == 'success'", "run": "exit 1"}, "skipped"),
        ({"if": "steps.lint.outcome == 'failure'", "run": "echo 'it failed'"}, "skipped"),
        ({"if": "steps.lint.outcome == 'failure'", "run": "exit 1", "continue-on-error": True}, "skipped"),
        ({"if": "steps.lint.outcome == 'failure'", "uses": "actions/upload-artifact@v4"}, "stands-down"),
        ({"if": "steps.lint.conclusion == 'failure'", "run": "exit 1"}, "stands-down"),
    ],
)
def test_a_later_step_may_fail_for_one_that_continues_on_error(repo, later, verdict):
    steps = [{"id": "lint", "run": "gates run", "continue-on-error": True}, {"run": "echo upload"}, later]
    assert said(repo, workflow(job={"steps": steps})) == verdict
    steps[0]["continue-on-error"] = False
    assert said(repo, workflow(job={"steps": steps})) == "passed"
