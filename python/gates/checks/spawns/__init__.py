"""`gates spawns`: every long-lived process is tied to its parent, or is counted with a reason.

A module for each language finds the places that start a process, and tells what becomes of it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from gates.api import Accept, Context, Example, Gate, Paths, Reason, Rule, Severity
from gates.checks.spawns.site import Fate, Site
from gates.languages.source import Language, language_of
from gates.wording import as_argument, count, some
from gates.workspace import store
from gates.workspace.counts import Count, CountFile, Subject


class Support(NamedTuple):
    module: str
    # A file that has none of these has no long-lived spawn, so it need not be parsed.
    triggers: re.Pattern[str]
    remedy: str


_NODE = Support(
    "javascript",
    re.compile("child_process"),
    'on Linux, start it as `spawn("setpriv", ["--pdeathsig", "KILL", "--", program, ...args])`, from the main thread',
)
SUPPORT = {
    Language.PYTHON: Support(
        "python",
        re.compile("subprocess|spawn|Popen|system"),
        "start it with `gates.spawn_supervised(...)`, which takes Popen's arguments, or the pytest fixture of that name",
    ),
    Language.RUST: Support(
        "rust",
        re.compile(r"Command\b|spawn\s*(?:/|\(\s*[)/])"),
        "on Linux, call `libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)` in `pre_exec`, exit there if `getppid()` "
        "has changed, and spawn from a thread that outlives the child, since the signal follows that thread",
    ),
    Language.GO: Support(
        "go",
        re.compile(r"exec(?:abs)?[\"`]|Start\s*(?:/|\(\s*[)/])|StartProcess|ForkExec"),
        "on Linux, give it `&syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}`, and start it from a goroutine that holds "
        "`runtime.LockOSThread()` until `Wait` returns, since the signal follows that thread",
    ),
    Language.JAVASCRIPT: _NODE,
    Language.TYPESCRIPT: _NODE,
    Language.TSX: _NODE,
}
_ASYNCIO = 'on Linux, put `"setpriv", "--pdeathsig", "KILL", "--"` before the program, on a loop whose thread outlives the child'


def sites_in(text: str, language: Language) -> list[Site] | None:
    """None if no word of the file could be part of a spawn. Raises UnparsedError."""
    support = SUPPORT[language]
    if not support.triggers.search(text):
        return None
    return sorted(import_module(f"gates.checks.spawns.{support.module}").sites(text, language))


def remedy(site: Site, path: str) -> str:
    # `spawn_supervised` returns a Popen, which a coroutine cannot await.
    return (
        _ASYNCIO
        if site.callee.startswith("asyncio.")
        else SUPPORT[language_of(path) or Language.PYTHON].remedy
    )


UNSUPERVISED = Rule(
    "spawns/unsupervised",
    Severity.ERROR,
    "A process outlives the function that starts it, and nothing ends it if its parent is killed.",
    "Cleanup code does not run after KILL or an abort, and the orphan keeps its ports, locks and pipes. "
    "Have the kernel end it: the finding says how in its language. If it may stay as it is, `gates spawns "
    "--accept FILE --reason TEXT` records the file's count. A count cannot tell which spawn is the new "
    "one, so a file that exceeds its count has all of them reported. A spawn is supervised if it uses "
    "`gates.spawn_supervised` or `setpriv --pdeathsig`, or sets PDEATHSIG. It is waited for if the same "
    "function waits for its end. A wait after a `yield`, as in a fixture, does not count. In Python, Rust "
    "and Go, neither does a wait on only one branch of a function that hands the process on. In "
    "JavaScript, a wait is a `Sync` call, an awaited `promisify` or `once(child, 'exit')`, or a promise "
    "that only the child's end resolves. Imports, aliases, variables, fields and helpers are followed "
    "within one file.",
)
COUNT_DROPPED = Rule(
    "spawns/count-dropped",
    Severity.ERROR,
    "A file has fewer unsupervised spawns than .gates/spawns allows, or is gone or excluded.",
    "With the count too high, a new spawn would not be reported. `gates spawns --accept FILE` lowers the "
    "count, and needs no reason. The count of a file that does not parse in full is never lowered.",
)

_REMEDY = 'restore it from git, or delete it and run `gates spawns --accept --reason "…"`'
COUNTS = CountFile(".gates/spawns", store.Format("gates-spawns", 1, _REMEDY), ("path",), is_ceiling=True)
# So much of a call tells it from its neighbours in the baseline.
_MAX_SUBJECT = 120


class Options(NamedTuple):
    paths: Paths = None
    accept: Accept = False
    reason: Reason = None


# A definition that does not parse, and has one of these words, may be what supervises or waits for a spawn.
_MAY_LOOK_AFTER_A_CHILD = re.compile(r"(?i)pdeathsig|death_signal|spawn_supervised|\bwait|communicate")


def check(context: Context[Any, Options]) -> None:
    recorded = {path: it for (path,), it in COUNTS.read(context.repo, context.scope.view).items()}
    sites = _sites(context, recorded)
    for path, found in sites.items():
        _report_excess(context, path, _unsupervised(found), recorded.get(path, Count()).number)
    for path, allowed in recorded.items():
        number = len(_unsupervised(sites.get(path)))
        if number < allowed.number and path not in context.unparsed and context.selection.is_asked(path):
            now = f"has {number}" if path in sites else "is gone or excluded"
            message = f"{path} is recorded with {count(allowed.number, 'unsupervised spawn')}, but {now}"
            help, subject = (
                f"run `{_accept_command(path)}` to lower the count to {number}",
                f"{path}: {allowed.number - number} to spare",
            )
            context.report(COUNT_DROPPED, COUNTS.path, allowed.line, message, help, subject=subject)
    context.examined(len(sites.keys() - context.unparsed.keys()))
    context.if_nothing_examined("no Python, Rust, Go, JavaScript or TypeScript file to check")
    _summarize(context, sites)


def accept(context: Context[Any, Options]) -> Iterator[str]:
    with store.locked(context.repo.state):
        old = COUNTS.read(context.repo, context.scope.view)
        recorded = [path for (path,) in old]
        sites = _sites(context, recorded)
        paths = sorted({*sites, *filter(context.selection.is_asked, recorded)})
        before: dict[Subject, int] = {(path,): old.get((path,), Count()).number for path in paths}
        now: dict[Subject, int] = {(path,): len(_unsupervised(sites.get(path))) for path in paths}
        for path in context.unparsed:
            # The part that does not parse may hold more.
            now[path,] = max(now[path,], before[path,])
        changes = [f"{it[0]}: {before[it]} -> {now[it]}" for it in now if before[it] != now[it]]
        if changes:
            COUNTS.write(context.repo, COUNTS.updated(old, now, context.options.reason))
    yield from changes
    if context.unparsed:
        yield f"not parsed in full, so no count was lowered: {some(sorted(context.unparsed))}"
    yield (
        f"changed {count(len(changes), 'count')}; commit {COUNTS.path}"
        if changes
        else "no count needs to change"
    )


def _sites(context: Context[Any, Options], recorded: Collection[str]) -> dict[str, list[Site] | None]:
    """By path. None for a file that was not parsed, as when no word of it could be part of a spawn."""
    # A recorded file may be named after it is gone.
    paths = context.sources(also_known=recorded)
    sites = {path: context.parse(path, sites_in) for path in context.with_progress(paths)}
    for path, error in context.unparsed.items():
        if _MAY_LOOK_AFTER_A_CHILD.search(error.left_out):
            sites[path] = [site for site in sites[path] or () if site.fate is not Fate.UNSUPERVISED]
    return sites


def _unsupervised(sites: Sequence[Site] | None) -> list[Site]:
    return [site for site in sites or () if site.fate is Fate.UNSUPERVISED]


def _report_excess(context: Context[Any, Options], path: str, sites: Sequence[Site], allowed: int) -> None:
    if len(sites) <= allowed:
        context.exempted("pinned", len(sites))
        return
    excess = (
        f" (this file has {len(sites)} such calls, but {COUNTS.path} allows {allowed})" if allowed else ""
    )
    for site in sites:
        line, column, end_line, end_column = site.span
        message = f"`{site.callee}` starts a process that is not waited for here, and would outlive a killed parent{excess}"
        help = f'{remedy(site, path)}; or record it with `{_accept_command(path)} --reason "…"`'
        width = end_column - column if end_line == line else 1
        context.report(
            UNSUPERVISED,
            path,
            line,
            message,
            help,
            subject=site.code[:_MAX_SUBJECT],
            column=column,
            width=width,
        )


def _accept_command(path: str) -> str:
    return f"gates spawns --accept {as_argument(path)}"


def _summarize(context: Context[Any, Options], sites: Mapping[str, Sequence[Site] | None]) -> None:
    fates = Counter(site.fate for found in sites.values() for site in found or ())
    context.outcome.details["spawns"] = {
        fate.value: fates[fate] for fate in Fate if fate is not Fate.UNRESOLVED
    }
    if context.outcome.examined:
        parsed = sum(found is not None for found in sites.values())
        context.summarize(
            f"{count(context.outcome.examined, 'file')} searched, {parsed:,} parsed; spawns: {fates[Fate.WAITED]:,} "
            f"waited for, {fates[Fate.SUPERVISED]:,} supervised, {fates[Fate.UNSUPERVISED]:,} unsupervised"
        )
    if unresolved := [
        f"{path}:{it.span.line}" for path in sites for it in sites[path] or () if it.fate is Fate.UNRESOLVED
    ]:
        context.unchecked("unresolved-call", len(unresolved))
        context.summarize(
            f"{count(len(unresolved), 'call')} may start a process, but on a value of unknown type ({some(unresolved)})"
        )


_NODE_SOURCE = """import { spawn as start } from "node:child_process";
start("setpriv", ["--pdeathsig", "KILL", "daemon"]); // start("daemon")
"""
# By file: sound code, and a line that starts a daemon.
_SOURCES = {
    "a.py": (
        'from subprocess import Popen as Start\nStart("tool").wait()  # Start("daemon")\n',
        'Start("daemon")',
    ),
    "a.rs": (
        'use std::process::Command as Start;\nfn sound() { Start::new("tool").spawn()?.wait(); thread::spawn(work); }\n',
        'fn bare() { Start::new("daemon").spawn(); }',
    ),
    "a.go": (
        'package a; import run "os/exec"\nfunc sound(t Timer) { c := run.Command("tool"); c.Start(); c.Wait(); t.Start() }\n',
        'func bare() { run.Command("daemon").Start() }',
    ),
    "a.js": (_NODE_SOURCE, 'start("daemon");'),
    "a.ts": (_NODE_SOURCE, 'start("daemon");'),
}
_RECORDED = (
    '{"format": "gates-spawns", "version": 1}\n{"path": "kept.py", "count": 1, "reason": "an example"}\n'
)

GATE = Gate(
    name="spawns",
    summary="Find code that starts a process which would keep running if its parent were killed.",
    rules=(UNSUPERVISED, COUNT_DROPPED),
    check=check,
    options=Options,
    reads=lambda path: language_of(path) is not None,
    stores=[COUNTS.path],
    actions={"accept": accept},
    examples=[
        Example(
            "a bare spawn in each language is reported until it is recorded, and its sound twin is not",
            sound={path: code for path, (code, _) in _SOURCES.items()}
            | {"kept.py": "".join(_SOURCES["a.py"]), COUNTS.path: _RECORDED},
            faulty={path: "".join(parts) for path, parts in _SOURCES.items()} | {"kept.py": "pass\n"},
            reports=[*[UNSUPERVISED] * len(_SOURCES), COUNT_DROPPED],
            mend=["--accept", "--reason", "an example"],
        )
    ],
)
