"""The required checks of [forge.protection]."""

import json

from tests.checks.workflow.test_gate import CI, LINT, check

WORK = {"steps": [{"run": "gates run"}]}
ALWAYS = {"if": "always()"}


def required(repo, names, files, config=""):
    forge = f'[forge]\nrepository = "a/b"\nprotection.required_checks = {json.dumps(list(names))}\n'
    texts = {path: json.dumps({"on": on, "jobs": jobs}, indent=1) for path, (on, jobs) in files.items()}
    return check(repo, {**texts, "gates.toml": LINT + forge + config})


def subjects(outcome, rule):
    return {it.identity.subject for it in outcome.findings if it.rule == f"workflow/required-check-{rule}"}


def steps(*each, **more):
    return {"steps": [{"run": it} if isinstance(it, str) else it for it in each], **more}


def alls_green(**inputs):
    return {"uses": "re-actors/alls-green@release/v1", "with": {"jobs": "${{ toJSON(needs) }}", **inputs}}


def failing_if(condition):
    return {"if": condition, "run": "echo no && exit 1"}


def test_jobs_that_gather_results(repo):
    """Each of these needs a job `first` of its own, which needs `setup` if the name says so."""
    any_failed = failing_if("contains(needs.*.result, 'failure')")
    passes = {
        "skipped": steps("echo ok"),
        "skipped-with-work": steps("cargo build"),
        "condition": steps("true", **{"if": "always() && needs.FIRST.result == 'success'"}),
        "blind": steps({"uses": "actions/checkout@v6"}, "echo ok", **ALWAYS),
        "prints": steps("echo ${{ needs.FIRST.result }}", **ALWAYS),
        "step-failure": steps(failing_if("failure()"), **ALWAYS),
        "lenient": steps({**any_failed, "continue-on-error": True}, **ALWAYS),
        "green-skipped": steps(alls_green()),
        "setup-unseen": steps(any_failed, **ALWAYS),
        "setup-excused": steps(alls_green(**{"allowed-skips": "FIRST"}), **ALWAYS),
    }
    sound = {
        "green": steps(alls_green(), **ALWAYS),
        "setup-green": steps(alls_green(), **{"if": "${{ !cancelled() }}"}),
        "may-fail": steps(alls_green(**{"allowed-failures": "FIRST"}), **ALWAYS),
        "any-failed": steps(any_failed, **ALWAYS),
        "on-failure": steps("exit 1", **{"if": "failure()"}),
        "compares": steps('test "${{ needs.FIRST.result }}" = success', **ALWAYS),
        "own-work": steps("cargo build", **ALWAYS),
    }
    doubted = {
        "jq": steps("jq -e 'all(.result == \"success\")' <<< '${{ toJSON(needs) }}'", **ALWAYS),
        "env": steps({"run": "[[ $R == success ]]", "env": {"R": "${{ needs['FIRST'].result }}"}}, **ALWAYS),
    }
    gatherers, jobs = passes | sound | doubted, {}
    for name, job in gatherers.items():
        jobs[name] = json.loads(json.dumps({**job, "needs": "FIRST"}).replace("FIRST", f"first-{name}"))
        jobs[f"first-{name}"] = WORK
        if name.startswith("setup-"):
            jobs |= {f"first-{name}": {**WORK, "needs": f"zero-{name}"}, f"zero-{name}": WORK}
    outcome = required(repo, gatherers, {CI: ("pull_request", jobs)})
    assert subjects(outcome, "passes") == set(passes)
    assert outcome.unchecked == {"required-check-not-followed": len(doubted)}
    assert outcome.verdict == "failed"


def test_a_failure_that_another_required_check_stops_is_not_reported(repo):
    called = {"unit": WORK, "done": steps("true", needs="unit")}
    jobs = {
        "build": WORK,
        "after-build": {**WORK, "needs": "build"},
        "plan": WORK,
        "wide": {**WORK, "needs": "plan", "strategy": {"matrix": {"n": [1]}}},
        "optional": {**WORK, "continue-on-error": True},
        "after-optional": {**WORK, "needs": "optional"},
        "guarded": {"uses": "./.github/workflows/called.yml"},
        "all": steps(alls_green(), needs="guarded", **ALWAYS),
        "open": {"uses": "./.github/workflows/called.yml"},
    }
    names = ["build", "after-build", "wide (1)", "after-optional", "guarded / done", "all", "open / done"]
    files = {CI: ("pull_request", jobs), ".github/workflows/called.yml": ("workflow_call", called)}
    outcome = required(repo, names, files)
    assert [it.identity.subject for it in outcome.findings] == ["open / done"]
    assert outcome.findings[0].path == ".github/workflows/called.yml"


def test_names(repo):
    matrix = {"os": ["linux"], "py": ["3.12"], "include": [{"os": "linux", "cov": True}, {"os": "mac"}]}
    jobs = {
        "id": {**WORK, "name": "Title"},
        "test": {**WORK, "strategy": {"matrix": matrix}},
        "named": {**WORK, "name": "On ${{ matrix.os }}", "strategy": {"matrix": matrix}},
        "computed": {**WORK, "strategy": {"matrix": "${{ fromJSON(vars.M) }}"}},
        "far": {"uses": "a/b/.github/workflows/c.yml@v1"},
    }
    files = {
        CI: ("pull_request", jobs),
        ".github/workflows/a.yml": ({"push": {"branches": ["main"]}}, {"after-merge": WORK}),
        ".github/workflows/b.yml": ("push", {"pushed": WORK}),
    }
    reported = ["Title", "test (linux, 3.12)", "test (mac)", "On mac", "pushed"]
    missing = ["id", "test", "test (linux)", "On windows", "after-merge", "far"]
    elsewhere = ["computed (1)", "far / any", "codecov/patch", "Our bot"]
    outcome = required(
        repo, reported + missing + elsewhere, files, '[workflow.allow]\n"Our bot" = "an app"\n'
    )
    assert subjects(outcome, "missing") == set(missing)
    assert outcome.unchecked == {"outside-check": 1, "required-check-not-followed": 2}
    assert outcome.exempted == {"outside-check": 1}
    assert "`test (linux, 3.12)`" in next(it.help for it in outcome.findings if it.identity.subject == "test")
