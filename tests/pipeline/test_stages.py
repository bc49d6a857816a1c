"""What the pipeline does alike for every gate, beyond the laws that the examples show."""

import json

import pytest

from gates.pipeline import registry
from gates.report import sarif

SPAWN = "import subprocess\nsubprocess.Popen(['daemon'])\n"
CODECS = 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n'
LOOP = "from codec import CODECS\ndef test_all():\n    assert CODECS\n    for name in CODECS:\n        assert name\n"
RATCHET = """from codec import CODECS
def test_shipped():  # totality: ratchet - these shipped
    for name in ("gzip", "zstd", "plain"):
        assert name in CODECS
"""


def rules(outcome):
    return [finding.rule for finding in outcome.findings]


def test_staged_reports_what_a_deletion_causes_elsewhere_and_nothing_older(repo):
    repo.commit({"codec.py": CODECS, "test_all.py": LOOP, "test_shipped.py": RATCHET})
    repo.stage({"test_shipped.py": None})
    assert rules(repo.outcome("totality", staged=True)) == ["totality/unratcheted"]
    repo.commit()
    repo.stage({"other.py": ""})
    assert rules(repo.outcome("totality", staged=True)) == []


def test_with_nothing_to_check_it_names_the_untracked_files_that_it_would_read(repo):
    repo.commit({"a.txt": ""})
    repo.write({"new.py": SPAWN, "new.md": "", "gates.toml": "[spawns]\n"})
    assert repo.outcome("spawns").notes[-1].endswith("run `git add` to include new.py")
    assert repo.outcome("cite").notes[-1].endswith("run `git add` to include new.md, new.py")
    assert repo.outcome("cite", staged=True).notes == []


def test_staged_sees_a_config_leave_pyproject(repo):
    repo.commit({"lib/a.py": SPAWN, "pyproject.toml": '[tool.gates.spawns]\nexclude = ["lib/"]\n'})
    repo.stage({"pyproject.toml": "[project]\n"})
    assert rules(repo.outcome("spawns", staged=True)) == ["spawns/unsupervised"]


def test_staged_reports_the_debt_that_it_pays_and_no_other(repo):
    repo.commit({"a.py": SPAWN, "b.py": SPAWN, "gates.toml": "[spawns]\n"})
    repo.gates("baseline")
    repo.commit()
    repo.stage({"a.py": ""})
    (paid,) = repo.outcome("spawns", staged=True).findings
    assert "1 finding, now gone" in paid.message


def test_staged_reports_a_pattern_that_it_leaves_unused(repo):
    repo.commit({"lib/a.py": SPAWN, "gates.toml": '[spawns]\nexclude = ["lib/"]\n'})
    repo.stage({"lib/a.py": None})
    assert rules(repo.outcome("spawns", staged=True)) == ["spawns/unused-pattern"]
    repo.commit()
    repo.stage({"b.py": ""})
    assert rules(repo.outcome("spawns", staged=True)) == []


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        (
            "a.py",
            "import subprocess\ndef bad(:\n    pass\nclass A:\n    def worse(self) x\nsubprocess.Popen('a')\n",
            6,
        ),
        ("a.rs", 'mod m {\n#[a] fn bad() { let = ; }\nfn f() { Command::new("a").spawn(); }\n}\n', 3),
        (
            "a.go",
            'package a\nimport "os/exec"\nfunc bad() { x := }\nfunc f() { exec.Command("a").Start() }\n',
            4,
        ),
        ("a.js", 'const cp = require("child_process");\nfunction bad() { let = = 1; }\ncp.spawn("a");\n', 3),
    ],
)
def test_a_file_that_does_not_parse_in_one_place_is_read_in_the_rest(repo, path, text, line):
    repo.stage({path: text})
    outcome = repo.outcome("spawns")
    assert [(it.rule, it.line) for it in outcome.findings] == [
        ("spawns/unparsed", 2 + (path == "a.go")),
        ("spawns/unsupervised", line),
    ]
    assert outcome.unchecked == {"syntax-error": 1}


@pytest.mark.parametrize("name", ["str", "u8", "bool", "usize"])
def test_a_macro_may_be_named_like_a_type(repo, name):
    repo.stage({"a.rs": f'fn f() {{ let a = {name}!["x"]; Command::new({name}!("y")).spawn(); }}\n'})
    (finding,) = repo.outcome("spawns").findings
    assert finding.identity.subject == f'Command::new({name}!("y")).spawn()'


def test_sarif_keeps_the_errors_and_says_what_it_left_out(repo, monkeypatch, capsys):
    repo.stage({"a.py": "import subprocess(\n", "b.py": SPAWN, "c.py": SPAWN})
    monkeypatch.setattr(sarif, "MAX_RESULTS", 2)
    outcome = repo.outcome("spawns")
    (run,) = json.loads(sarif.render([outcome], registry.rules_of(["spawns"])))["runs"]
    assert [result["level"] for result in run["results"]] == ["error", "error"]
    assert (
        "leaves out 1 of 3 results"
        in run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]
    )
    assert "leaves out 1 of 3 results" in capsys.readouterr().err


def test_the_entry_of_a_renamed_file_excuses_nothing_else_in_a_narrow_run(repo):
    repo.commit({"gates.toml": "[spawns]\n", "a.py": SPAWN})
    repo.gates("baseline")
    repo.commit()
    repo.stage({"a.py": None, "z.py": SPAWN})
    assert rules(repo.outcome("spawns", staged=True)) == []
    repo.commit()
    repo.stage({"b.py": SPAWN})
    assert rules(repo.outcome("spawns", staged=True)) == ["spawns/unsupervised"]
    assert rules(repo.outcome("spawns", paths=[str(repo.root / "b.py")])) == ["spawns/unsupervised"]


def test_a_spawn_is_not_reported_if_its_supervision_may_be_in_a_broken_definition(repo):
    source = "import subprocess\ndef tie(:\n    prctl(PR_SET_PDEATHSIG, 9)\nsubprocess.Popen('d', preexec_fn=tie)\n"
    repo.commit({"a.py": source})
    assert rules(repo.outcome("spawns")) == ["spawns/unparsed"]


def test_a_spawn_beside_a_broken_definition_can_be_accepted(repo):
    repo.commit({"a.py": f"{SPAWN}def other(:\n    pass\n"})
    assert "spawns/unsupervised" in rules(repo.outcome("spawns"))
    repo.gates("spawns", "--accept", "--reason", "it is meant")
    assert rules(repo.outcome("spawns")) == ["spawns/unparsed"]


def test_a_member_that_a_broken_definition_registers_is_not_missing(repo):
    register = "CODECS = {}\ndef register(name):\n    def add(f):\n        CODECS[name] = f\n        return f\n    return add\n"
    members = "".join(f"@register('{it}')\ndef {it}(): ...\n" for it in ("gzip", "zstd", "plain"))
    repo.commit({"codec.py": register + members.replace("plain()", "plain(:"), "test_codec.py": RATCHET})
    assert rules(repo.outcome("totality")) == ["totality/unparsed"]
    repo.commit({"codec.py": register + members.replace("plain", "other")})
    assert "totality/ratchet-broken" in rules(repo.outcome("totality"))
