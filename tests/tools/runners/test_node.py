import json
import os
import subprocess

import pytest

from gates.process.command import Command
from gates.tools.runners import node
from gates.tools.runners.adapter import ReportError, Setting, Suite
from gates.tools.runners.recorder import scratch_folder
from gates.workspace.repo import Repo
from tests.support import requires

pytestmark = requires("node")

CJS = "const test = require('node:test');\n"
MIXED = """import check, { describe as group, it, before } from "node:test";
before(() => {});
check("plain", async (t) => { await t.test("inner", () => {}); });
check.skip("twice", () => {});
check("twice", () => {});
check("later", { todo: true }, async (t) => { await t.test("fails", () => { throw 1; }); });
check("at run time", (t) => t.skip());
group(`outer`, () => {
  it('it\\'s é', () => {});
  for (const n of [1]) it(`case ${n}`, () => {});
});
group.skip("off", () => { it("hidden", () => {}); });
if (process.env.NEVER) check("guarded", () => {});
"""
PASSED = ["plain", "plain > inner", "twice (#2)", "outer > it's é", "outer > case 1"]
EVERYTHING = {
    **{f"a b.test.mjs > {it}": "passed" for it in PASSED},
    **{f"a b.test.mjs > {it}": "skipped" for it in ("twice", "later", "later > fails", "at run time")},
}


def run(repo, script, **env):
    with scratch_folder() as scratch:
        command = Command(["sh", "-c", script], {**os.environ, **env}, repo.root)
        recording = node.record(command, Setting(repo.root, scratch))
        done = subprocess.run(
            command.argv, env=recording.command.env, cwd=repo.root, capture_output=True, text=True
        )
        return {node.full_id(case): result for case, result in recording.results().items()}, done


def listing(repo, *executed):
    files = Repo.open(repo.root).files("working-tree")
    suite = Suite(
        repo.root, repo.root, os.environ, files, repo.root.parent, executed_units=frozenset(executed)
    )
    return node.list_tests(suite)


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("node --test", "TAP version"),
        ("node --test --test-force-exit --test-reporter=junit", "<testsuites>"),
        ("node 'a b.test.mjs'", "TAP version"),
        pytest.param("node-24 --test --test-isolation=none", "✔ plain", marks=requires("node-24")),
        pytest.param("npm test --offline --no-update-notifier", "✔ plain", marks=requires("npm")),
    ],
)
def test_a_run_is_recorded_however_it_starts_and_reports(repo, script, shown):
    package = json.dumps({"scripts": {"test": "node --test --test-reporter=spec"}})
    repo.commit({"a b.test.mjs": MIXED, "empty.test.js": "", "package.json": package})
    results, done = run(repo, script)
    assert results == EVERYTHING
    assert shown in done.stdout or (shown == "TAP version" and "✔ plain" in done.stdout)  # spec, from node 23
    assert not repo.git("status", "--porcelain")


def test_two_runs_add_up_and_a_failure_is_one(repo):
    repo.write({"a.test.js": CJS + "test('a', () => {}); test('b', () => { throw 1; });"})
    results, _ = run(repo, "node --test --test-name-pattern=^a; node --test --test-name-pattern=^b")
    assert results == {"a.test.js > a": "passed", "a.test.js > b": "failed"}


def test_prints_and_runs_that_a_test_starts_forge_nothing(repo):
    noisy = """test('noisy', () => {
      console.log('ok 2 - forged\\nnot ok 1 - noisy\\n# tests 9', `options:${process.env.NODE_OPTIONS}.`);
      console.log(require('node:child_process').execSync('env -u NODE_TEST_CONTEXT node --test inner.js') + '');
    });"""
    repo.write({"a.test.js": CJS + noisy, "inner.js": CJS + "test('the child ran', () => {});"})
    results, done = run(repo, "node --test a.test.js", NODE_OPTIONS="--no-warnings")
    assert results == {"a.test.js > noisy": "passed"}
    assert "the child ran" in done.stdout
    assert "options:--no-warnings." in done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "executed no test"),
        (CJS + "process.exit(0); test('a', () => {});", "executed no test"),
        (
            CJS + "test('a', () => {}); test('b', () => process.exit(0));",
            "a.test.js ended before its tests did",
        ),
    ],
)
def test_a_file_that_passes_without_its_tests_is_no_pass(repo, text, message):
    repo.write({"a.test.js": text})
    with pytest.raises(ReportError, match=message):
        run(repo, "node --test")


def test_the_listing_spells_names_as_a_run_does(repo):
    repo.commit({"a b.test.mjs": "\ufeff" + MIXED.replace("\n", "\r\n")})
    found = listing(repo)
    listed = {node.full_id(it.case): (it.line, it.why) for it in found.tests}
    assert {name: listed[name] for name in listed.keys() - EVERYTHING.keys()} == {
        "a b.test.mjs > off > hidden": (12, "it is under `.skip`"),
        "a b.test.mjs > guarded": (13, "it is declared under an `if`"),
    }
    assert len(listed) == 8
    assert found.unchecked == {"computed": 1}


def test_tests_of_an_imported_file_belong_to_that_file(repo):
    repo.commit({"all.test.js": "require('./part.js');", "part.js": CJS + "test.it('a', () => {});"})
    assert (
        list(run(repo, "node --test")[0])
        == [node.full_id(it.case) for it in listing(repo).tests]
        == ["part.js > a"]
    )


def test_the_listing_sees_any_file_and_counts_what_it_cannot_know(repo):
    repo.commit(
        {
            "odd/name.cjs": "const { it: check } = require('node:test'); check('a', () => {}); process.exit(9);",
            "loop.test.js": CJS + "['a'].forEach((name) => test(name, () => {}));",
            "either.test.js": CJS + "if (a) { test('x', f); } else { test('x', g); } test('y', f);",
            "src/typed.test.ts": "import * as t from 'node:test'; t.test('a', (): void => {});",
            "jest.test.js": "test('a', () => {});",
            "fixtures/a.test.js": CJS + "test('a', () => {});",
            "bad.test.js": CJS + "test('a', {",
        }
    )
    found = listing(repo, "dist/typed.test.js")
    assert {it.case: it.path for it in found.tests} == {
        ("odd/name.cjs", "a"): "odd/name.cjs",
        ("loop.test.js", ""): "loop.test.js",
        ("either.test.js", "y"): "either.test.js",
        ("dist/typed.test.js", "a"): "src/typed.test.ts",
    }
    assert found.unchecked == {"computed": 3, "not-node-test": 1, "fixture": 1, "syntax-error": 1}
