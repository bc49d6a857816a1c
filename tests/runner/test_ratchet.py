"""Which of a linter's findings the baseline excuses. Ruff is real, and gates runs in this process."""

import json
import subprocess

import pytest

from gates.languages.definitions import Definitions
from gates.pipeline import baseline, registry, stages
from gates.runner.lint_findings import as_gate, measured_size
from gates.tools.lint_reports import Result, read_report
from gates.workspace.scope import Scope

RUFF = (
    "ruff check --isolated --no-cache --select E722,F811,PLR0913,PLR0915 --output-format sarif --output-file"
)
CARELESS = "    try:\n        work()\n    except:\n        pass\n"


def long_function(name, statements=60, calls="step"):
    return f"def {name}():\n" + "".join(f"    {calls}_{n}()\n" for n in range(statements))


def indented(text):
    return "".join(f"    {line}" for line in text.splitlines(keepends=True))


def ruff(repo, files, step="lint"):
    repo.write(files)
    report = repo.root / ".git/report"
    subprocess.run([*RUFF.split(), report], cwd=repo.root, capture_output=True)
    return as_gate(step, read_report(report, "report", repo.root))


def record(repo, files, reason=None, gate=None):
    gate = gate or ruff(repo, files)
    with registry.open_workspace(repo.root) as workspace:
        return baseline.update(workspace.repo, [stages.examine(gate, workspace)], reason=reason)


def judge(repo, gate):
    with registry.open_workspace(repo.root) as workspace:
        return stages.run(gate, workspace, Scope())


def check(repo, files):
    return judge(repo, ruff(repo, files))


def errors(repo, files):
    return [f"{it.path}:{it.line}" for it in check(repo, files).findings if it.severity == "error"]


def test_debt_stays_with_its_function(repo):
    def classes(first, second):
        return "".join(
            f"class {name}:\n" + indented(f"def run(self):\n{body}")
            for name, body in (("One", first), ("Two", second))
        )

    record(repo, {"a.py": classes(CARELESS, "    pass\n")})
    assert errors(repo, {"a.py": "import os\n" + classes("    os.sync()\n" + CARELESS, "    pass\n")}) == []
    assert errors(repo, {"a.py": classes("    pass\n", CARELESS)}) == ["a.py:8"]
    assert errors(repo, {"a.py": classes("    def inner():\n" + indented(CARELESS), "    pass\n")}) == [
        "a.py:6"
    ]
    assert errors(
        repo, {"a.py": None, "b.py": classes("    pass\n", "    pass\n") + "if True:\n" + CARELESS}
    ) == ["b.py:10"]


def test_debt_follows_a_rename_or_a_move_but_no_other_code(repo):
    record(repo, {"a.py": long_function("old")})
    assert errors(repo, {"a.py": long_function("renamed", 57)}) == []
    assert errors(repo, {"a.py": "class Home:\n" + indented(long_function("old"))}) == []
    assert errors(repo, {"a.py": long_function("other", calls="unrelated")}) == ["a.py:1"]
    assert errors(repo, {"a.py": long_function("renamed", 61)}) == ["a.py:1"]
    assert errors(repo, {"a.py": "", "b.py": long_function("old")}) == []
    assert errors(repo, {"a.py": long_function("old", 3)}) == ["b.py:1"]


def test_a_name_alone_or_an_empty_body_is_no_likeness(repo):
    stub = "def stub(a, b, c, d, e, f):\n    pass\n"
    record(repo, {"a.py": long_function("main"), "stub.py": stub, "top.py": "if True:\n" + CARELESS})
    unrelated = {"a.py": None, "b.py": long_function("main", 55, "other")}
    assert errors(repo, unrelated | {"stub.py": "def new(u, v, w, x, y, z):\n    pass\n"}) == [
        "b.py:1",
        "stub.py:1",
    ]
    moved = {
        "b.py": stub.replace("stub", "new"),
        "stub.py": None,
        "top.py": None,
        "c.py": "if True:\n" + CARELESS,
    }
    assert errors(repo, moved) == []


def test_code_counts_for_more_than_a_name_when_a_file_is_split(repo):
    record(repo, {"a.py": long_function("run", 70) + long_function("run2", 55, "other")})
    split = {"a.py": None, "b.py": long_function("run", 55, "other"), "c.py": long_function("run", 70)}
    assert check(repo, split).findings == []


def test_a_size_may_not_grow_and_a_smaller_one_can_be_kept(repo):
    record(repo, {"a.py": long_function("old", 55)})
    (grown,) = check(repo, {"a.py": long_function("old", 500)}).findings
    assert grown.message == "Too many statements (500 > 50); it has grown from 55 in the baseline"
    assert len(record(repo, {}).refused) == 1
    assert record(repo, {}, "a table").total == 1
    (shrunk,) = check(repo, {"a.py": long_function("old", 52)}).findings
    assert shrunk.rule == "baseline/paid"
    assert "a.py:1 from 500 to 52" in shrunk.message
    assert record(repo, {}).tightened == 1
    assert errors(repo, {"a.py": long_function("old", 53)}) == ["a.py:1"]


def test_namesakes_keep_their_own_debt(repo):
    def getter(size):
        return "@property\n" + long_function("v", size)

    def setter(size):
        return "@v.setter\n" + long_function("v", size, "other")

    def branches(*sizes):
        return "".join(
            f"if case == {size % 2}:\n" + indented(long_function("f", size, f"s{size % 2}")) for size in sizes
        )

    record(repo, {"a.py": getter(70), "b.py": branches(60, 3)})
    assert errors(repo, {"a.py": getter(70) + setter(3), "b.py": branches(3, 60, 3)}) == []
    assert errors(repo, {"a.py": getter(3) + setter(60), "b.py": branches(2, 59)}) == ["a.py:7", "b.py:6"]
    record(repo, {"a.py": getter(70) + setter(3), "b.py": None})
    assert errors(repo, {"a.py": setter(60)}) == ["a.py:2"]
    assert errors(repo, {"a.py": getter(70)}) == []


def test_namesakes_are_told_apart_by_their_headings_in_any_order():
    def names(path, blocks):
        definitions = Definitions(path, "".join(blocks).encode())
        return {
            line: definitions.at(number) for number, line in enumerate(definitions.lines, 1) if "body" in line
        }

    impls = [
        f"impl {name} for S {{\n  fn fmt() {{\n    body({name});\n  }}\n}}\n" for name in ("Debug", "Display")
    ]
    overloads = [f"void run(\n    {kind} a) {{\n  body({kind});\n}}\n" for kind in ("int", "long")]
    for path, blocks in (("a.rs", impls), ("a.cpp", overloads)):
        assert len(set(names(path, blocks).values())) == 2
        assert names(path, blocks) == names(path, reversed(blocks))


def test_a_line_number_is_no_size(repo):
    twins = "def twin(): pass\n" * 2
    assert record(repo, {"a.py": twins}).total == 1
    assert errors(repo, {"a.py": "\n" * 90 + twins}) == []


def test_a_renamed_step_is_told_how_to_keep_its_debt(repo):
    record(repo, {"a.py": long_function("old")})
    renamed, hint = ruff(repo, {}, "size"), "replace `sarif:lint/` with `sarif:size/` in .gates/baseline"
    assert hint in judge(repo, renamed).notes[0]
    assert hint in record(repo, {}, gate=renamed).refused[0].message
    repo.write({baseline.PATH: repo.read(baseline.PATH).replace("sarif:lint/", "sarif:size/")})
    assert judge(repo, renamed).findings == []


def test_a_merge_of_two_sizes_excuses_one_finding_up_to_the_larger(repo):
    record(repo, {"a.py": long_function("old", 58)})
    ours = repo.read(baseline.PATH)
    record(repo, {"a.py": long_function("old", 52)})
    repo.write({baseline.PATH: repo.read(baseline.PATH) + ours})
    assert errors(repo, {"a.py": long_function("old", 58), "b.py": long_function("old", 52)}) == ["b.py:1"]
    repo.write({baseline.PATH: ours.replace('"size": 58', '"size": "58"')})
    assert "baseline:2: this entry is damaged" in repo.refusal("check")


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_baseline_matches_as_it_did_and_is_tightened_with_no_reason(repo, version):
    entries = [
        {"format": "gates-baseline", "version": version, "gates": "0.1.0"},
        {"path": "a.py", "subject": "old: Too many statements (N > N)", "rule": "sarif:lint/PLR0915"},
        {"path": "a.py", "subject": "except: Do not use bare `except`", "rule": "sarif:lint/E722"},
    ]
    repo.write({baseline.PATH: "".join(f"{json.dumps(entry)}\n" for entry in entries)})
    outcome = check(repo, {"moved.py": long_function("old", 500) + CARELESS})
    assert outcome.findings == []
    assert "no function or size for 2 findings" in outcome.notes[0]
    assert record(repo, {}).tightened == 2
    assert check(repo, {}).notes == []
    assert errors(repo, {"moved.py": long_function("old", 501) + CARELESS}) == ["moved.py:1"]


def test_a_file_that_gates_cannot_parse_keeps_its_debt_and_is_named(repo):
    gate = as_gate("lint", [Result("R", "bad", repo.root / "a.rs", 2, 1, None)])
    repo.write({"a.rs": "fn old() {\n    work();\n}\n"})
    record(repo, {}, gate=gate)
    before = repo.read(baseline.PATH)
    # As if the linter knew a syntax that is newer than our parser.
    repo.write({"a.rs": "fn old(?) {\n    work();\n}\n"})
    outcome = judge(repo, gate)
    record(repo, {}, gate=gate)
    assert outcome.findings == []
    assert outcome.unchecked == {"findings-not-tied-to-a-function": 1}
    assert "findings in a.rs" in outcome.notes[0]
    assert repo.read(baseline.PATH) == before


def test_a_file_that_the_linter_cannot_parse_is_named_and_may_not_grow(repo):
    record(repo, {"a.py": long_function("old")})
    broken = 'print "hi"\n' + long_function("old")
    assert record(repo, {"a.py": broken}, "a fixture").paid == 0
    outcome = check(repo, {})
    assert outcome.findings == []
    assert outcome.unchecked == {"syntax-error": 1}
    assert "the linter cannot parse a.py" in outcome.notes[0]
    (grown,) = check(repo, {"a.py": broken + long_function("new")}).findings
    assert grown.message.endswith("this file of 123 non-blank lines; it has grown from 62 in the baseline")


SIZES = {
    "Too many statements (55 > 50)": 55,
    "`parse_2` is too complex (12 > 10)": 12,
    "this function has too many lines (120/100)": 120,
    "Function 'f' has a complexity of 21. Maximum allowed is 20.": 21,
    "cyclomatic complexity 31 of func `f` is high (> 30)": 31,
    "Line length 193 exceeds 80 characters": 193,
    "'f' is too complex (12)": 12,
    "Redefinition of unused `f` from line 12": None,
    "Line 120 exceeds 80 characters": None,
    "Function exceeds the complexity of 15": None,
    "Too few public methods (1/2)": None,
    "Too many definitions: see a.c:120 and b.c:300": None,
    "Replace `max(a, 3) > 100` with a constant": None,
    "Expected 2 blank lines, found 1": None,
}


def test_only_a_measurement_is_a_size():
    assert {message: measured_size(message) for message in SIZES} == SIZES


# The comment at the end of a line names its definition.
SOURCES = {
    "a.py": "x = 1  #=\n@cached  #=A\nclass A:\n    def f(self):\n        '''\ntext'''  #=A.f\n"
    "        if x:\n            def g(): pass  #=A.f.g\ndef broken(:  #=broken\n    pass\ndef h(): pass  #=h\n",
    "new.py": "class A[T]:\n    def f[U](\n):\n# (\n        x = f'{y['(']}' + \\\n1  #=A.f\n    def g(): '''\ndef no():'''  #=A.g\n"
    "type B = int  #=\n",
    "a.rs": "mod m {\nimpl<T> Show for Pool<T> {\n#[inline] //=m.Pool.f\nfn f() {\nconst N: u8 = 1; //=m.Pool.f\n}\n}\n}\n",
    "a.go": "package a\nfunc (p *Pool[T]) Drain() {\n\tgo func() { //=Pool.Drain\n\t}()\n}\n",
    "a.ts": "const run = () => {\n  each(() => 1) //=run\n}\nclass A {\n  m() { //=A.m\n  }\n}\n",
    "a.c": "int n; //=None\nstatic int\nrun(int a,\n    int b)\n{\n#if A\nout:\n    call(a, //=run\n        b);\n}\n",
    "A.java": "class A {\n  @Test\n  void run() {\n    if (a) { //=run\n    }\n  }\n  int n; //=None\n}\n",
    "a.rb": "class A\n  def self.run\n    work #=run\n  end\nend\n",
    "a.md": "The function run(a) #=\n    is indented.\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_the_definition_of_a_line(path):
    definitions = Definitions(path, SOURCES[path].replace("\n", "\r\n").encode("utf-8-sig"))
    lines = enumerate(SOURCES[path].replace("//=", "#=").split("\n"), 1)
    expected = {number: line.partition("#=")[2] for number, line in lines if "#=" in line}
    assert {number: str(definitions.at(number)) for number in expected} == expected


def test_a_fault_of_a_whole_function_outlasts_a_new_signature(repo):
    def gate(header):
        repo.write({"a.py": f"{header}\n    if a:\n        return 1\n"})
        report = repo.root / ".git/report"
        subprocess.run([*RUFF.split(), report, "--extend-select=RET503"], cwd=repo.root, capture_output=True)
        return as_gate("lint", read_report(report, "report", repo.root))

    assert record(repo, {}, gate=gate("def f(a):")).added == 1
    assert judge(repo, gate("def f(a: int):")).findings == []


def test_an_overloaded_function_keeps_its_size_under_a_new_signature(repo):
    overloads = "".join(f"@overload\ndef f(a: {kind}): ...\n" for kind in ("int", "str"))
    text = f"from typing import overload\n{overloads}def f(a, b, c, d, e, g):\n    return a\n"
    assert record(repo, {"a.py": text}).added == 1
    assert errors(repo, {"a.py": text.replace("f(a, b", "f(a: object, b")}) == []
    assert errors(repo, {"a.py": text.replace("f(a, b", "f(a, more, b")}) == ["a.py:6"]


def test_a_deleted_file_passes_its_debt_only_to_a_new_file(repo):
    careless = "try:\n    work()\nexcept:\n    pass\n"
    record(repo, {"a.py": careless, "b.py": ""})
    repo.commit()
    assert errors(repo, {"a.py": None, "b.py": careless}) == ["b.py:3"]
    assert errors(repo, {"b.py": "", "c.py": careless}) == []
