"""`reports/` holds what the real scanners printed for made-up advisories in a local database."""

import json
import os
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from gates.checks.vulns import GATE, Options, coverage, vex
from gates.checks.vulns.model import Package, Project
from gates.checks.vulns.scanners import SCANNERS, Request, parse
from gates.errors import GatesError
from gates.pipeline import registry, stages
from gates.workspace.scope import Scope
from tests.support import PROJECT

REPORTS = PROJECT / "tests/checks/vulns/reports"
SAMPLE = (PROJECT / "tests/fixtures/format-1/openvex.json").read_text()
CRATES_IO = '"registry+https://github.com/rust-lang/crates.io-index"'


def tables(*packages):
    return "".join(
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n' + (f"source = {source}\n" if source else "")
        for name, version, source in packages
    )


NODES = {"": {"name": "app"}, "node_modules/leaky": {"version": "1.0.0"}}
LOCKS = {
    "govulncheck": {
        "go.mod": "module example.com/app\n\nrequire (\n\texample.com/leaky v1.0.0 // indirect\n)\n"
    },
    "cargo-audit": {
        "Cargo.lock": tables(
            ("app", "0.1.0", None), ("leaky", "1.0.0", CRATES_IO), ("old", "2.0.0", CRATES_IO)
        )
    },
    "pip-audit": {
        "requirements.txt": "fine==2.0\nLeaky[x]==1.0.0\n",
        "pyproject.toml": '[project]\nname = "app"\n',
    },
    "npm-audit": {"package-lock.json": json.dumps({"packages": NODES}, indent=2)},
}


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def statement(name="CVE-2020-1111", **fields):
    usual = {"status": "not_affected", "justification": "vulnerable_code_not_in_execute_path"}
    return {key: it for key, it in {"vulnerability": {"name": name}, **usual, **fields}.items() if it}


def document(*statements, **fields):
    return json.dumps(
        {**json.loads(SAMPLE), "timestamp": ago(1), "statements": statements, **fields}, indent=2
    )


def product(purl, *parts):
    return {"products": [{"@id": purl, "subcomponents": [{"identifiers": {"purl": it}} for it in parts]}]}


AFFECTED = statement(status="affected", timestamp=ago(5))
IMAGE = product("pkg:oci/image", "pkg:pypi/leaky")
LINKED = {"vulnerability": {"name": "X-1", "aliases": ["CVE-2020-1111"]}, "timestamp": ago(9)}


def saved(scanner):
    return REPORTS / f"{scanner}.json"


def inspect(repo, request=None):
    if request is None:
        return repo.outcome("vulns")
    gate, options = (
        registry.load("vulns"),
        Options(request.scanner, request.command, request.report, request.timeout),
    )
    with registry.open_workspace(repo.root / request.folder) as workspace:
        return stages.run(gate, workspace, Scope(), options)


def judged(repo, scanner, *statements, **fields):
    repo.stage({**LOCKS[scanner], vex.DEFAULT_PATH: document(*statements, **fields)})
    return inspect(repo, Request(scanner, report=saved(scanner)))


def rules(outcome):
    return [it.rule.removeprefix("vulns/") for it in outcome.findings]


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


@pytest.mark.parametrize(
    ("scanner", "expected", "place", "advisory"),
    [
        ("govulncheck", ["called", "unreviewed", "unreviewed"], ("go.mod", 4), "v1.0.0 has GO-2020-0001"),
        ("cargo-audit", ["unreviewed", "informational"], ("Cargo.lock", 5), "1.0.0 has RUSTSEC-2020-0001"),
        ("pip-audit", ["unreviewed"], ("requirements.txt", 2), "1.0.0 has PYSEC-2020-1"),
        ("npm-audit", ["unreviewed"], ("package-lock.json", 6), "1.0.0 has GHSA-aaaa-bbbb-cccc"),
    ],
)
def test_real_reports(repo, scanner, expected, place, advisory):
    outcome = judged(repo, scanner)
    first = outcome.findings[0]
    assert (rules(outcome), (first.path, first.line), outcome.examined) == (expected, place, 2)
    assert advisory in first.message
    assert outcome.unchecked == ({"skipped-dependency": 1} if scanner == "pip-audit" else {})


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([statement()], None),
        ([statement("pysec-2020-1")], None),
        ([statement(vulnerability={"name": "X-1", "aliases": ["CVE-2020-1111"]})], None),
        ([statement(timestamp=ago(89.9))], None),
        ([statement(timestamp=ago(90.1))], "expired-statement"),
        ([statement(timestamp=ago(200), last_updated=ago(2))], None),
        ([statement(timestamp=ago(-1))], "unfit-statement"),
        ([statement(status="fixed")], "unfit-statement"),
        ([statement(justification=None, impact_statement="Unused.")], "unfit-statement"),
        ([statement(justification="component_not_present")], "unfit-statement"),
        ([statement(), statement(status="under_investigation", timestamp=ago(5))], None),
        ([statement(status="affected"), statement(timestamp=ago(5))], "unfit-statement"),
        ([statement(), statement(status="affected")], "unfit-statement"),
        ([statement(timestamp=ago(5)), statement(status="affected", **product("pkg:pypi/other"))], None),
        ([statement(**product("pkg:pypi/app"))], None),
        ([statement(**product("pkg:pypi/Leaky@1.0.0?x=y"))], None),
        ([statement(**product("pkg:oci/image", "pkg:pypi/leaky"))], None),
        ([statement(**product("pkg:oci/image"))], "unreviewed"),
        ([statement(**product("pkg:npm/leaky"))], "unreviewed"),
        ([statement(**product("pkg:pypi/app", "pkg:pypi/leaky@0.9"))], "unreviewed"),
        ([statement(**product("pkg:pypi/other", "pkg:pypi/leaky"))], "unreviewed"),
        ([statement(timestamp=ago(9), last_updated=ago(1)), AFFECTED], "unfit-statement"),
        ([statement(timestamp=ago(-1), last_updated=ago(1))], "unfit-statement"),
        ([statement(timestamp=ago(9), **IMAGE), AFFECTED | product("pkg:oci/image")], "unfit-statement"),
        ([statement(timestamp=ago(9), **IMAGE), AFFECTED | product("pkg:oci/other")], None),
        ([statement(**IMAGE), AFFECTED | product("pkg:oci/other", "pkg:pypi/leaky")], "unfit-statement"),
        ([statement(**IMAGE), AFFECTED | product("pkg:oci/image@old", "pkg:pypi/leaky")], None),
        ([statement(**LINKED), AFFECTED | {"vulnerability": {"name": "X-1"}}], "unfit-statement"),
        ([statement(status="affected", **LINKED), statement("X-1")], None),
    ],
)
def test_what_covers(repo, statements, expected):
    outcome = judged(repo, "pip-audit", *statements)
    assert (rules(outcome), outcome.exempted) == (([expected], {}) if expected else ([], {"not-affected": 1}))


def test_editing_the_document_renews_nothing(repo):
    outcome = judged(repo, "pip-audit", statement(), timestamp=ago(100), last_updated=ago(1))
    assert rules(outcome) == ["expired-statement"]


def test_a_call_is_never_covered_and_an_import_contradicts_absence(repo):
    absent = [statement(f"GO-2020-000{n}", justification="vulnerable_code_not_present") for n in (1, 2, 3)]
    assert sorted(rules(judged(repo, "govulncheck", *absent))) == ["called", "unfit-statement"]


@pytest.mark.parametrize("purl", ["pkg:npm/%40a/b@1.0", "pkg:npm/@a/b@1.0#sub"])
def test_scoped_package_urls(purl):
    assert Package.from_purl(purl) == ("npm", "@a/b", "1.0")


@pytest.mark.parametrize(
    ("idle", "other", "is_reported"),
    [
        (statement("CVE-1-1"), "README", True),
        (statement("CVE-1-1"), "go.mod", False),
        (statement("GO-1-1"), "README", False),
        (statement("PYSEC-1-1"), "go.mod", True),
        (statement("PYSEC-1-1"), "tool/uv.lock", False),
        (statement("CVE-1-1", **product("pkg:npm/x")), "README", False),
        (statement("CVE-1-1", **product("pkg:pypi/mine")), "README", False),
        (statement("CVE-1-1", **product("pkg:oci/x", "pkg:pypi/x")), "go.mod", True),
    ],
)
def test_unused_statements(repo, idle, other, is_reported):
    repo.write({other: ""})
    outcome = judged(repo, "pip-audit", statement(), idle)
    assert [(it.rule, it.line) for it in outcome.findings] == [("vulns/unused-statement", 16)] * is_reported
    assert outcome.unchecked.get("statement-not-scanned") == (None if is_reported else 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"products"', '"product"', "did you mean `products`"),
        ("v0.2.0", "v0.0.1", "`@context` must be"),
        ("not_affected", "fine", "statement 1: `status` must be"),
        ("T12:00:00Z", "", "must be a time"),
        ("01-31", "02-31", "must be a time"),
        ('"version": 1,', "", "`version` is missing"),
        ('"status"', '"status": "affected", "status"', "`status` twice"),
        ('{"name": "CVE-2020-1111"}', "null", "must be an object"),
        ("]\n}", "", "not valid JSON"),
        ('"@id": "pkg:cargo/app"', '"identifiers": {"prul": "pkg:cargo/other"}', "no field `prul`"),
        ('"@id": "pkg:cargo/app",', "", "nothing identifies it"),
    ],
)
def test_bad_documents(old, new, cause):
    with pytest.raises(GatesError, match=f"^vex.json: .*{cause}"):
        vex.parse(SAMPLE.replace(old, new).encode(), "vex.json")


@pytest.mark.parametrize("fields", [{"author": ""}, {"@id": ""}, {"timestamp": "2016-12-31T23:59:60Z"}])
def test_rare_headers_open(fields):
    assert len(vex.parse(document(statement(), **fields).encode(), "vex.json").statements) == 1


def test_govulncheck_needs_no_progress_messages():
    whole, project = saved("govulncheck").read_bytes(), Project("", "", {})
    quiet, removed = re.subn(rb'\{\s*"progress": \{[^}]*\}\s*\}', b"", whole)
    assert removed == 2
    assert parse("govulncheck", quiet, project, "report") == parse("govulncheck", whole, project, "report")
    with pytest.raises(GatesError, match="ends before"):
        parse("govulncheck", re.sub(rb'(?s)\{\s*"osv.*', b"", quiet), project, "report")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", 'Leaky==1.0.0; os_name == "posix"\nwin==1; os_name == "nt"\n# a; b\n'),
        ("pyproject.toml", '[project]\nname = "app"\noptional-dependencies.a = ["win>1", "app[b]", "leaky"]'),
        ("pyproject.toml", '[dependency-groups]\na = ["win", {include-group = "b"}]'),
    ],
)
def test_what_pip_audit_drops_is_counted(repo, name, text):
    repo.stage({name: text})
    outcome = inspect(repo, Request("pip-audit", report=saved("pip-audit")))
    assert (outcome.unchecked, "win" in outcome.notes[-1]) == ({"skipped-dependency": 2}, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_sample_opens_however_it_is_saved(encoding):
    (read,) = vex.parse(SAMPLE.replace("\n", "\r\n").encode(encoding), "vex.json").statements
    assert (read.name, read.line, read.reviewed.day) == ("CVE-2020-1111", 9, 31)


@pytest.mark.parametrize("scanner", SCANNERS)
def test_a_report_cut_inside_an_object_or_of_another_scanner_is_refused(scanner):
    data, chance = saved(scanner).read_bytes().strip(), random.Random(1)
    cuts = [data[: chance.randrange(len(data))] for _ in range(100)]
    others = [saved(it).read_bytes() for it in SCANNERS if it != scanner]
    for bad in [b"", b"{}", b"[]", b"null", *others, *(it for it in cuts if not it.strip().endswith(b"\n}"))]:
        with pytest.raises(GatesError, match="gives no verdict"):
            parse(scanner, bad, Project("", "", {}), "report")


@pytest.mark.parametrize(
    ("scanner", "old", "new", "cause"),
    [
        ("govulncheck", '"symbol"', '"package"', "not a scan of symbols"),
        ("govulncheck", r'(?s)\{\s*"osv.*', "", "ends before"),
        ("cargo-audit", '"advisory-count":2', '"advisory-count":0', "database is empty"),
        ("cargo-audit", r'"ignore":\[', '"ignore":["RUSTSEC-2020-0009"', "leaves out advisories"),
        ("cargo-audit", '"severity":null', '"severity":"high"', "leaves out advisories"),
        ("pip-audit", '"version"', '"skip_reason"', "no dependency"),
        ("npm-audit", '"total": 2', '"total": 0', "no dependency"),
        ("npm-audit", r"(?s).+", '{"message": "ECONNREFUSED"}', "ECONNREFUSED"),
    ],
)
def test_reports_that_prove_nothing(repo, scanner, old, new, cause):
    repo.write({"report": re.sub(old, new, saved(scanner).read_text())})
    with pytest.raises(GatesError, match=cause):
        inspect(repo, Request(scanner, report=repo.root / "report"))


@pytest.mark.parametrize(
    ("scanner", "then"), [("govulncheck", "exit 1"), ("npm-audit", "exit 2"), ("pip-audit", "sleep 60")]
)
def test_a_whole_report_from_a_failed_scanner_is_refused(repo, scanner, then):
    command = ["sh", "-c", f'cat "$0"; {then}', str(saved(scanner))]
    with pytest.raises(GatesError, match=f"{scanner} failed"):
        inspect(repo, Request(scanner, command=command, timeout=0.3))


def test_every_pin_of_a_uv_lock_is_audited(repo, install):
    index = '{ registry = "index" }'
    pins = [("a", "1", index), ("a", "2", index), ("b", "1", index), ("c", "1", '{ git = "url" }')]
    repo.write({"uv.lock": tables(("app", "1", '{ editable = "app" }'), *pins)})
    repo.write({"app/pyproject.toml": '[project]\nname = "app"\n'})
    clean = json.dumps({"dependencies": [{"name": "a", "version": "1", "vulns": []}]})
    install("pip-audit", f"for last; do :; done; paste -s \"$last\" >> asked; echo '{clean}'")
    assert inspect(repo, Request("pip-audit", "app")).unchecked == {"skipped-dependency": 1}
    assert repo.read("app/asked") == "a==1\tb==1\na==2\n"


def test_pip_audit_is_not_run_on_other_versions_than_the_projects(repo):
    with pytest.raises(GatesError, match="nothing to audit"):
        inspect(repo, Request("pip-audit"))
    repo.write({"uv.lock": "", "app/pyproject.toml": '[project]\nname = "app"\n', "app/poetry.lock": ""})
    with pytest.raises(GatesError, match=r"cannot read poetry\.lock"):
        inspect(repo, Request("pip-audit", "app"))


@pytest.mark.parametrize(("folder", "runs_in"), [("web/a", "web"), ("web/a/src", "web"), ("web/b", "web/b")])
def test_npm_audits_a_workspace_from_its_root(repo, install, folder, runs_in):
    install("npm", f"echo yes > ran; cat '{saved('npm-audit')}'")
    repo.write({"web/package-lock.json": json.dumps({"packages": NODES | {"a": {}}}), "web/a/src/x.js": ""})
    repo.write({f"web/{it}package.json": "{}" for it in ("", "a/", "b/")})
    inspect(repo, Request("npm-audit", folder))
    assert repo.read(f"{runs_in}/ran") == "yes\n"


def test_the_command(repo, install):
    install("npm", f"test -f package-lock.json && cat '{saved('npm-audit')}'; exit 1")
    repo.stage({"web/package-lock.json": LOCKS["npm-audit"]["package-lock.json"]})
    (finding,) = repo.json("vulns", "npm-audit", folder="web")["findings"]
    assert (finding["path"], finding["line"]) == ("web/package-lock.json", 6)
    assert repo.gates("vulns", "pip-audit", "--", "cat", str(saved("pip-audit"))).returncode == 1
    assert "name a scanner" in repo.refusal("vulns")
    assert "did you mean `npm-audit`" in repo.refusal("vulns", "npm_audit")
    repo.write({**LOCKS["npm-audit"], "gates.toml": '[vulns]\nscanners = ["npm-audit"]\nvex = "vex.json"\n'})
    assert "gates.toml:3: there is no file vex.json" in repo.refusal("vulns")
    repo.write({"vex.json": document(statement("GHSA-aaaa-bbbb-cccc"))})
    assert repo.json("vulns")["verdict"] == "passed"


@pytest.mark.parametrize("broken", [None, coverage.Objection(GATE.rules[0], "", "")])
def test_the_canary_stops_broken_logic(repo, monkeypatch, broken):
    monkeypatch.setattr(coverage, "objection", lambda *_: broken)
    with pytest.raises(GatesError, match="canary of `vulns` failed"):
        repo.outcome("vulns")


def test_the_manual_has_every_command_and_the_sample():
    page = (PROJECT / "docs/vulns.md").read_text()
    wanted = [SAMPLE, *(it.command for it in SCANNERS.values())]
    assert [it for it in wanted if it not in page] == []
