"""For each language, a spawn that must be reported, on line 2, and twins that must not."""

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.spawns import inspection, pins, rules
from gates.checks.spawns.census import Census
from gates.workspace import Workspace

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
    canaries.expect(
        "spawns",
        inspection.judge(census.take(sources.items())),
        [*_EXPECTED, (rules.COUNT_DROPPED.id, pins.PATH, 1)],
    )


def on_disk() -> None:
    """Runs the pair in a real repository, and pins it."""
    from gates.checks.spawns.accept import accept

    with canaries.repository(SOURCES) as workspace:
        canaries.expect("spawns", inspection.inspect(workspace, Scope()), _EXPECTED)
        accept(workspace, Scope(), "canary")
        canaries.expect("spawns", inspection.inspect(workspace, Scope()), [])
