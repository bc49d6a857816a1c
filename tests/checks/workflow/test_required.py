"""The required checks of [forge.protection]."""

import json
import random
import subprocess

from gates.checks.workflow import status
from gates.tools.flow import Shell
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


def reading(script):
    return steps({"run": script, "env": {"R": "${{ needs.FIRST.result }}"}}, **ALWAYS)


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
        "date": steps('echo "passed at $(date)"', **ALWAYS),
        "download": steps({"uses": "actions/download-artifact@v4"}, "echo ok", **ALWAYS),
        "slack": steps({"uses": "slackapi/slack-github-action@v2"}, **ALWAYS),
        "misspelt-job": steps(failing_if("needs.tests.result == 'failure'"), **ALWAYS),
        "misspelt-key": steps(failing_if("contains(needs.*.outcome, 'failure')"), **ALWAYS),
        "misspelt-value": reading("if [[ $R == failed ]]; then exit 1; fi"),
        "no-exit": reading('if [ "$R" != success ]; then echo bad; fi'),
        "goes-on": reading('[ "$R" = success ] && echo ok\necho finished'),
    }
    sound = {
        "green": steps(alls_green(), **ALWAYS),
        "setup-green": steps(alls_green(), **{"if": "${{ !cancelled() }}"}),
        "may-fail": steps(alls_green(**{"allowed-failures": "FIRST"}), **ALWAYS),
        "any-failed": steps(any_failed, **ALWAYS),
        "on-failure": steps("exit 1", **{"if": "failure()"}),
        "compares": steps('test "${{ needs.FIRST.result }}" = success', **ALWAYS),
        "own-work": steps({"uses": "a/toolchain@v1"}, "cargo test", **ALWAYS),
        "if": reading('if [ "$R" != "success" ]; then\n  echo bad\n  exit 1\nfi'),
        "or": reading("[[ $R == success || $R == skipped ]] || exit 1"),
        "loop": steps("for r in ${{ join(needs.*.result, ' ') }}; do test $r = success; done", **ALWAYS),
        "tells-first": reading('if [ "$R" = failure ]; then ./notify "$R"; exit 1; fi'),
    }
    doubted = {
        "unknown-work": steps("./finish", **ALWAYS),
        "unknown-action": steps({"uses": "a/conclusion@v1"}, **ALWAYS),
        "artifact": steps({"uses": "actions/download-artifact@v4"}, "grep -q ok result", **ALWAYS),
        "hands-on": reading('echo "result=$R" >> "$GITHUB_OUTPUT"'),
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
    assert outcome.unchecked["required-check-not-followed"] == len(doubted)
    assert outcome.verdict == "failed"


def test_bash_agrees_with_each_status_that_is_worked_out():
    chance = random.Random(3)
    simple = [
        *(
            "true",
            "false",
            "exit 0",
            "exit 1",
            "exit $N",
            "N=1",
            "set +e",
            "probe",
            "probe | true",
            "! probe",
        ),
        *(
            '[ "$R" = success ]',
            "[ $E != success ]",
            "[[ $R == a || $R != b && $E == '' ]]",
            "! test $N -eq 0",
        ),
    ]
    shapes = ["{}", "{}", "({}; {})", "{{ {} && {}; }}", "for R in a success; do {}; done"]
    shapes += ["if {}; then {}; fi", "if {}; then {}; elif {}; then {}; else {}; fi"]
    variables, claims = {"R": "failure", "E": "", "N": "0"}, []
    for _ in range(300):
        parts = [chance.choice(shapes).format(*chance.choices(simple, k=5)) for _ in range(3)]
        script = parts[0] + "".join(chance.choice(["\n", " && ", " || "]) + part for part in parts[1:])
        if (passes := status.passes(script, Shell(".", errexit=True), variables)) is not None:
            claims += [(f"probe() {{ return {code}; }}\n{script}", passes) for code in (0, 1)]
    whole = "".join(f"(set -e; {script}\n) 2>/dev/null; echo $?\n" for script, _ in claims)
    setting = "R=failure E= N=0\n"
    codes = subprocess.run(["bash"], input=setting + whole, capture_output=True, text=True).stdout.split()
    assert [(script, code == "0") for (script, _), code in zip(claims, codes, strict=True)] == claims
    assert len(claims) > 300


def test_a_filter_can_keep_a_required_check_from_being_reported(repo):
    triggers = {
        "paths": {"pull_request": {"paths": ["docs/**"]}, "merge_group": {}},
        "closed": {"pull_request_target": {"types": ["closed"]}},
        "pushed": {"pull_request": {"paths": ["docs/**"]}, "push": {}},
        "twin": {"pull_request": {"paths": ["docs/**"]}},
    }
    files = {f".github/workflows/{name}.yml": (on, {name: WORK}) for name, on in triggers.items()}
    files[CI] = ({"pull_request": {"paths-ignore": ["docs/**"]}}, {"twin": WORK})
    outcome = required(repo, triggers, files)
    assert subjects(outcome, "missing") == {"paths", "closed"}
    assert outcome.unchecked == {"required-check-not-followed": 1}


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
