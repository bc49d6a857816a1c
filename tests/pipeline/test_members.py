"""`members`: packages with a config of their own."""

import json

import pytest

from tests.support import lines, shifted

SPAWN = "import subprocess\nsubprocess.Popen(['daemon'])\n"
ROOT = 'members = ["packages/*"]\n'
ONE, TWO = "packages/one/gates.toml", "packages/two/gates.toml"
FILES = dict.fromkeys(("a.py", "packages/one/a.py", "packages/one/lib/a.py", "packages/two/lib/a.py"), SPAWN)


def reported(repo, gate="spawns", **options):
    return [finding.path for finding in repo.outcome(gate, **options).findings]


@pytest.mark.parametrize(
    ("table", "left_out"),
    [
        ('exclude = ["lib/"]', ["packages/one/lib/a.py"]),
        ('exclude = ["/a.py"]', ["packages/one/a.py"]),
        ('exclude = ["a.py"]', ["packages/one/a.py", "packages/one/lib/a.py"]),
        ('exclude = ["*.py", "!lib/a.py"]', ["packages/one/a.py"]),
        ('include = ["lib/"]', ["packages/one/a.py"]),
    ],
)
def test_patterns_count_from_the_members_folder_and_hold_there_only(repo, table, left_out):
    repo.commit({**FILES, "gates.toml": ROOT, ONE: f"[spawns]\n{table}\n"})
    assert reported(repo) == [path for path in FILES if path not in left_out]


def test_a_member_in_pyproject_and_in_a_folder_with_wildcards_in_its_name(repo):
    config = '[tool.gates.spawns]\nexclude = ["lib/"]\n'
    repo.commit(
        {
            "gates.toml": ROOT,
            "packages/[a]/pyproject.toml": config,
            "packages/[a]/lib/a.py": SPAWN,
            "packages/a/lib/a.py": SPAWN,
        }
    )
    assert reported(repo) == ["packages/a/lib/a.py"]


def test_severities_hold_for_the_members_files(repo):
    severity = '[severity]\n"spawns/unsupervised" = "{}"\n'
    repo.commit(
        {
            **FILES,
            "gates.toml": ROOT + severity.format("warning"),
            ONE: severity.format("off"),
            TWO: severity.format("error"),
        }
    )
    found = [(finding.path, finding.severity) for finding in repo.outcome("spawns").findings]
    assert found == [("a.py", "warning"), ("packages/two/lib/a.py", "error")]


def test_cite_takes_a_members_exclusions_and_archive(repo):
    pages = {f"packages/one/{name}.md": "See src/app.py:10.\n" for name in ("a", "old", "skipped")}
    config = '[cite]\nexclude = ["skipped.md"]\narchive = ["old.md"]\n'
    repo.commit(
        {**pages, "old.md": "See src/app.py:10.\n", "src/app.py": lines(), "gates.toml": ROOT, ONE: config}
    )
    repo.commit({"src/app.py": shifted(2)})
    assert reported(repo, "cite") == ["old.md", "packages/one/a.md"]


def test_a_gate_that_only_a_member_switches_on_is_checked_there(repo):
    repo.commit({**FILES, "gates.toml": ROOT, TWO: "[spawns]\n"})
    _, spawns = json.loads(repo.gates("check", "--format", "json").stdout)["outcomes"]
    assert [finding["path"] for finding in spawns["findings"]] == ["packages/two/lib/a.py"]
    repo.gates("baseline")
    assert repo.gates("check", "--strict").returncode == 0


@pytest.mark.parametrize("change", ["[spawns]\n", None], ids=["edited", "deleted"])
def test_a_staged_change_of_a_members_config_is_judged(repo, change):
    repo.commit({"packages/one/lib/a.py": SPAWN, "gates.toml": ROOT, ONE: '[spawns]\nexclude = ["lib/"]\n'})
    repo.stage({ONE: change})
    assert reported(repo, staged=True) == ["packages/one/lib/a.py"]


def test_an_unused_pattern_is_reported_in_the_members_config(repo):
    repo.commit({"lib/a.py": "", "gates.toml": ROOT, ONE: '[spawns]\nexclude = ["lib/"]\n'})
    assert [(it.rule, it.path, it.line) for it in repo.outcome("spawns").findings] == [
        ("spawns/unused-pattern", ONE, 2)
    ]


def test_steps_are_named_after_the_member_and_run_in_its_folder(repo):
    steps = '[steps]\nbuild.run = "test -f lib/a.py"\nunit = { run = "true", needs = ["build", "lint"], paths = ["lib/"] }\n'
    repo.commit({**FILES, "gates.toml": ROOT + '[steps.lint]\nrun = "true"\n', ONE: steps, TWO: steps})

    def ran(*arguments):
        record = json.loads(repo.gates("run", *arguments, "--format", "json").stdout)
        return [step["name"] for step in record["steps"] if step["verdict"] == "passed"]

    assert ran() == ["lint", "one:build", "one:unit", "two:build", "two:unit"]
    assert ran("two") == ["lint", "two:build", "two:unit"]
    repo.write({"packages/two/lib/a.py": ""})
    assert ran("--since", "HEAD") == ["lint", "one:build", "two:build", "two:unit"]


def test_members_with_one_name_get_their_whole_path(repo):
    step = '[steps.unit]\nrun = "true"\n'
    repo.commit(
        {"gates.toml": 'members = ["*/core"]\n', "go/core/gates.toml": step, "js/core/gates.toml": step}
    )
    assert "js.core:unit (in js/core)" in repo.gates("run", "--dry-run").stdout


def test_a_nested_config_that_is_no_member_is_not_read_and_is_named(repo):
    nested = {
        ONE: '[spawns]\nexclude = ["*"]\n',
        "packages/two/pyproject.toml": "[tool.gates]\n",
        "docs/pyproject.toml": "",
    }
    repo.commit({**FILES, **nested, "gates.toml": '[steps.a]\nrun = "true"\n'})
    outcome = repo.json("spawns")
    assert len(outcome["findings"]) == len(FILES)
    assert f"was not read ({ONE}, packages/two/pyproject.toml)" in outcome["notes"][0]
    assert ONE in repo.gates("run").stderr
    repo.commit({"gates.toml": 'members = ["!packages/*"]\n'})
    assert repo.json("spawns")["notes"] == []


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gates.toml": 'members = "packages"\n'}, "gates.toml:1: `members` must be a list"),
        ({"gates.toml": 'members = ["pakages/*"]\n'}, "`pakages/*` in `members` matches no folder"),
        ({ONE: "[cite]\nrecord = true\n"}, f"{ONE}:2: `record` applies to the whole repository"),
        ({ONE: '[steps.a]\nrun = "true"\npaths = ["../../../x"]\n'}, f"{ONE}:3: `../../../x` leads out"),
        (
            {"gates.toml": ROOT + '[steps.one]\nrun = "true"\n', ONE: '[steps.a]\nrun = "true"\n'},
            "gates.toml:2: the step `one` has the name",
        ),
        ({ONE: 'members = ["lib"]\n'}, f"{ONE}:1: `members` applies to the whole repository"),
        (
            {ONE: "[spawns]\nexlude = []\n"},
            f"{ONE}:2: unknown key `exlude` in [spawns]; did you mean `exclude`?",
        ),
        ({ONE: '[steps.a]\nrun = "true"\nneeds = ["b"]\n'}, f"{ONE}:3: there is no step or group `b`"),
    ],
)
def test_bad_config_names_its_file(repo, files, message):
    repo.commit({**FILES, "gates.toml": ROOT, **files})
    assert message in repo.refusal("run")


def workflow(step):
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  j:\n    runs-on: x\n    steps:\n    - {step}\n"}


def test_a_check_of_one_member_does_not_run_the_roots_step(repo):
    step = '[steps.s]\ngate = "spawns"\n'
    repo.commit(
        {**FILES, "gates.toml": ROOT + step, ONE: "[spawns]\n" + step, **workflow("run: gates check")}
    )
    assert reported(repo, "workflow") == ["gates.toml"]


def test_a_gate_with_paths_in_one_member_does_not_run_the_step_of_another(repo):
    step = '[steps.s]\ngate = "spawns ."\n'
    in_two = workflow("{run: gates spawns ., working-directory: packages/two}")
    repo.commit({**FILES, "gates.toml": ROOT, ONE: step, TWO: step, **in_two})
    assert "cannot tell whether CI runs `one:s`;" in repo.outcome("workflow").reason


def test_a_members_gate_step_judges_its_folder(repo):
    step = '[steps.s]\ngate = "spawns --strict"\n'
    repo.commit({"a.py": SPAWN, "packages/one/a.py": "", "gates.toml": ROOT, ONE: step})
    assert repo.gates("run").returncode == 0
    repo.commit({"packages/one/a.py": SPAWN})
    assert repo.gates("run").returncode == 1


def test_a_step_can_depend_on_a_sibling_package(repo):
    repo.commit({**FILES, "gates.toml": ROOT, ONE: '[steps.u]\nrun = "false"\npaths = ["lib/", "../two/"]\n'})
    assert repo.gates("run", "--since", "HEAD").returncode == 0
    repo.write({"packages/two/lib/a.py": ""})
    assert repo.gates("run", "--since", "HEAD").returncode == 1


def test_a_member_with_no_tracked_file_is_named(repo):
    repo.commit({**FILES, "gates.toml": ROOT + '[steps.a]\nrun = "true"\n'})
    repo.write({"packages/new/gates.toml": '[steps.u]\nrun = "false"\n'})
    assert "no file in its folder (packages/new/gates.toml); `git add` it" in repo.gates("run").stderr


def test_the_staged_removal_of_a_config_with_dotted_keys_is_judged(repo):
    config = "packages/one/pyproject.toml"
    repo.commit(
        {
            "packages/one/lib/a.py": SPAWN,
            "gates.toml": ROOT,
            config: '[tool]\ngates.spawns.exclude = ["lib/"]\n',
        }
    )
    repo.stage({config: "[tool]\n"})
    assert reported(repo, staged=True) == ["packages/one/lib/a.py"]


def test_a_broken_file_outside_the_member_that_has_the_gate_blocks_nothing(repo):
    repo.commit(
        {"packages/one/a.py": "", "packages/two/a.py": "def f(:\n", "gates.toml": ROOT, ONE: "[totality]\n"}
    )
    assert repo.gates("check", "--strict").returncode == 0
    assert "holds 0 findings" in repo.gates("baseline").stdout


def test_a_linters_baseline_outlasts_a_new_member_of_the_same_name(repo):
    result = {"ruleId": "R", "message": {"text": "too long"}}
    report = json.dumps(
        {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}, "results": [result]}]}
    )
    step = '[steps.lint]\nrun = "cp found out.sarif"\nsarif = "out.sarif"\n'
    repo.commit(
        {
            "gates.toml": 'members = ["*/core"]\n',
            ".gitignore": "*.sarif\n",
            "go/core/gates.toml": step,
            "go/core/found": report,
        }
    )
    assert "holds 1 finding" in repo.gates("baseline").stdout
    repo.commit({"js/core/gates.toml": ""})
    assert repo.gates("run").returncode == 0


def test_a_member_cannot_exclude_the_files_of_another(repo):
    repo.commit({**FILES, "gates.toml": ROOT, ONE: '[spawns]\nexclude = ["../two/"]\n'})
    assert f"{ONE}:2: `../two/` leaves this folder" in repo.refusal("spawns")
