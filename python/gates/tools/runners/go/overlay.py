"""Makes test binaries report to gates, by an overlay on package `testing`.

Go's own events are parsed from what a binary prints, so a test can forge them, and asking for them changes `-v`.
"""

import json
import re
from pathlib import Path
from subprocess import PIPE, TimeoutExpired

from gates.process.command import Command
from gates.process.tethered import spawn_supervised
from gates.tools.runners.adapter import ReportError

_PATIENCE = 120.0
# Each goes on the line that opens the function, so that no line of a stack trace moves.
_HOOKS = {
    "testing.go": {
        "(m *M) Run": 'gatesBegin(m); defer gatesSay("end", "")',
        "tRunner": 'gatesTest(&t.common, "running", 1)',
        "(t *T) Parallel": 'gatesTest(&t.common, "paused", 0); defer gatesTest(&t.common, "running", 0)',
        "(t *T) report": "gatesVerdict(&t.common)",
    },
    "fuzz.go": {
        "fRunner": 'gatesTest(&f.common, "running", 1)',
        "(f *F) report": "gatesVerdict(&f.common)",
    },
    "run_example.go": {"runExample": 'gatesSay("running", eg.Name)'},
    "example.go": {"(eg *InternalExample) processRunResult": "defer gatesExample(eg.Name, &passed)"},
    "match.go": {"(m *matcher) fullName": "defer gatesMatch(c, &name, &ok)"},
}
_OVERLAY_FLAG = re.compile(r"""(?<!\S)(?:(['"])--?overlay=(.*?)\1|--?overlay=(\S*))""")


def probed(command: Command, scratch: Path) -> Command:
    """Through the environment, which reaches go behind a shell or make. Raises ReportError."""
    go = _settings(command)
    env, goroot = dict(command.env), Path(go["GOROOT"])
    if go["GOMODCACHE"] and goroot.is_relative_to(go["GOMODCACHE"]):
        # Go refuses an overlay in the module cache, where it keeps the toolchains that it downloads.
        (scratch / "goroot").symlink_to(goroot)
        goroot = scratch / "goroot"
        env |= {"GOROOT": str(goroot), "PATH": f"{goroot}/bin:{env.get('PATH', '')}"}
    try:
        replaced = _own_overlay(go["GOFLAGS"], command.cwd or Path())
        for name in _HOOKS:
            source = goroot / "src/testing" / name
            (scratch / name).write_text(_hooked(source, go["GOVERSION"]), encoding="utf-8")
            replaced[str(source)] = str(scratch / name)
    except (OSError, ValueError) as error:
        raise ReportError(
            f"gates cannot set up go to record its tests: {error}; check GOROOT and GOFLAGS"
        ) from None
    (scratch / "overlay.json").write_text(json.dumps({"Replace": replaced}))
    env |= {
        # Any -count turns off the replay of cached passes, and a later one wins.
        "GOFLAGS": f"-count=1 {go['GOFLAGS']} -overlay={scratch}/overlay.json",
        "GATES_GO_FLAGS": env.get("GOFLAGS", ""),
        "GATES_GO_REPORTS": str(scratch),
    }
    return command._replace(env=env)


def _settings(command: Command) -> dict[str, str]:
    argv = ["go", "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOVERSION"]
    try:
        # Not through `capture`, since the supervisor of other steps may be at work. It can download a toolchain.
        with spawn_supervised(argv, env=command.env, cwd=command.cwd, stdout=PIPE, stderr=PIPE) as go:
            answer, complaint = go.communicate(timeout=min(command.timeout or _PATIENCE, _PATIENCE))
        if go.returncode == 0:
            return dict(json.loads(answer))
        cause = " ".join(complaint.decode(errors="replace").split())
    except (OSError, TimeoutExpired, ValueError) as error:
        cause = str(error)
    raise ReportError(f"`go env` failed: {cause}; put the go that runs the tests on PATH")


def _own_overlay(flags: str, cwd: Path) -> dict[str, str]:
    files = [match[2] or match[3] for match in _OVERLAY_FLAG.finditer(flags)]
    return dict(json.loads((cwd / files[-1]).read_bytes()).get("Replace", {})) if files and files[-1] else {}


def _hooked(source: Path, version: str) -> str:
    text = source.read_text(encoding="utf-8")
    unknown = ReportError(
        f"gates cannot record the tests of {version}; use Go 1.21 or later, or upgrade gates if this Go is newer"
    )
    for function, hook in _HOOKS[source.name].items():
        text, found = re.subn(rf"(?m)^func {re.escape(function)}\(.*\{{$", rf"\g<0> {hook}", text)
        if found != 1:
            raise unknown
    if source.name != "testing.go":
        return text
    if "\nfunc Testing() bool" not in text:
        raise unknown
    return text + Path(__file__).with_name("probe.go.txt").read_text(encoding="utf-8")
