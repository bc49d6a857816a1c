"""For each language, a spawn that must be reported, on line 2, and twins that must not."""

from collections.abc import Iterable
from pathlib import Path

from gates.checks.gate import Scope
from gates.checks.spawns import inspection, pins, rules
from gates.checks.spawns.census import Census
from gates.errors import GatesError
from gates.outcome import Outcome
from gates.process.git import git, isolated_environment
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo

_NODE = """import { spawn as start } from "node:child_process";
start("daemon");
start("setpriv", ["--pdeathsig", "KILL", "daemon"]); // start("daemon")
"""
SOURCES = {
    "canary.py": """from subprocess import Popen as Start
Start("daemon")
Start("tool").wait()  # Start("daemon")
""",
    "canary.rs": """use std::process::Command as Start;
fn bare() { Start::new("daemon").spawn(); }
fn sound() { Start::new("tool").spawn()?.wait(); thread::spawn(work); }
""",
    "canary.go": """package canary; import run "os/exec"
func bare() { run.Command("daemon").Start() }
func sound(t Timer) { c := run.Command("tool"); c.Start(); c.Wait(); t.Start() }
""",
    "canary.js": _NODE,
    "canary.ts": _NODE,
}
_EXPECTED = [(rules.UNSUPERVISED.id, path, 2) for path in SOURCES]


def in_memory(_workspace: Workspace) -> None:
    twin = SOURCES["canary.py"].encode()
    sources = {path: text.encode() for path, text in SOURCES.items()} | {"exact.py": twin, "slack.py": twin}
    census = Census({"exact.py": pins.Pin(1, "canary"), "slack.py": pins.Pin(2, "canary")})
    _expect(inspection.judge(census.take(sources.items())), [*_EXPECTED, (rules.STALE_PIN.id, pins.PATH, 1)])


def on_disk() -> None:
    """Runs the pair in a real repository, and pins it."""
    from tempfile import TemporaryDirectory

    from gates.checks.spawns.accept import accept

    with TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in SOURCES.items():
            (root / name).write_text(text)
        for arguments in (("init",), ("add", ".")):
            if git(root, *arguments, environment=isolated_environment()) is None:
                raise GatesError(
                    f"`git {arguments[0]}` failed in a temporary folder; check that git works here"
                )
        workspace = Workspace(Repo.open(root, discover=False), Config())
        _expect(inspection.inspect(workspace, Scope()), _EXPECTED)
        accept(workspace, Scope(), "canary")
        _expect(inspection.inspect(workspace, Scope()), [])


def _expect(outcome: Outcome, expected: Iterable[tuple[str, str, int]]) -> None:
    if wrong := {(it.rule, it.path, it.line) for it in outcome.findings}.symmetric_difference(expected):
        raise GatesError(
            f"the canary of `spawns` failed, so no verdict of it can be trusted: it was wrong about {sorted(wrong)}; "
            "reinstall gates, and report this"
        )
