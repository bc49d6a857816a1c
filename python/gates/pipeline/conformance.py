"""Runs a gate's examples through the real command, and holds the gate to the laws of every gate on each of them.

Each law is a function that is given a new repository whose one commit is the sound example. It returns a reason
if it does not apply to that example. The repositories are built with pygit2, so that they depend on nobody's git config.
It is imported nowhere else.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pygit2
import tomlkit

from gates.api import Example, Gate
from gates.errors import GatesError
from gates.outcome import Rule
from gates.pipeline import canary
from gates.process.capture import Captured, capture
from gates.process.command import Command, find_program
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo

CONFIG = "gates.toml"
_SIGNATURE = pygit2.Signature("gates", "gates@example.com")
_NO_STORES = "the gate has no `stores`"
_NO_MEND = "the example has no `mend`"
_NO_CHANGE = "the example writes no source file"


class BrokenLawError(Exception):
    """Says what the gate did."""


def run(gate: Gate, *, with_laws: bool) -> Iterator[str]:
    """A line for each test, which starts with `ok:`, `not applicable:` or `not tried:`. Raises GatesError at the first that fails."""
    for level in (
        pygit2.enums.ConfigLevel.SYSTEM,
        pygit2.enums.ConfigLevel.GLOBAL,
        pygit2.enums.ConfigLevel.XDG,
    ):
        pygit2.settings.search_path[level] = ""
    if not gate.examples:
        with TemporaryDirectory() as folder:
            pygit2.init_repository(folder)
            canary.run(gate, Workspace(Repo.open(Path(folder), discover=False), Config()))
        yield "ok: it reports a known fault in made-up input; it has no example repository"
    for example in gate.examples:
        if missing := [it for it in example.requires if not find_program(it, os.environ)]:
            yield f"not tried: {example.description} (it needs {', '.join(missing)} on PATH)"
            continue
        laws = [*_OF_EVERY_GATE, *(() if gate.executes or example.arguments else _OF_GATES_IN_CHECK)]
        for law in [_example_holds, *(laws if with_laws else ())]:
            claim = example.description if law is _example_holds else f"{law.__doc__}"
            with TemporaryDirectory() as folder:
                try:
                    why_not = law(Sample(gate, example, Path(folder)))
                except BrokenLawError as error:
                    raise GatesError(
                        f"`{gate.name}` fails its self-test ({claim}): {error}; mend the gate, or its example"
                    ) from None
            yield f"not applicable: {claim} ({why_not})" if why_not else f"ok: {claim}"


class Sample:
    """A repository with one example in it."""

    def __init__(self, gate: Gate, example: Example, root: Path) -> None:
        self.gate, self.example, self.root = gate, example, root
        self.git = pygit2.init_repository(root)
        self.sound = canary.files_of(gate, example, is_faulty=False)
        self.faulty_config = canary.files_of(gate, example, is_faulty=True)[CONFIG]
        self.first_commit = self.commit(self.sound)

    def stage(self, files: Mapping[str, str | None]) -> None:
        for path, text in files.items():
            if text is None:
                (self.root / path).unlink(missing_ok=True)
            else:
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                (self.root / path).write_bytes(text.encode())
        self.git.index.read()
        self.git.index.add_all()
        self.git.index.write()

    def commit(self, files: Mapping[str, str | None], message: str = "change") -> str:
        self.stage(files)
        parents = [] if self.git.head_is_unborn else [self.git.head.target]
        return str(
            self.git.create_commit(
                "HEAD", _SIGNATURE, _SIGNATURE, message, self.git.index.write_tree(), parents
            )
        )

    def commit_fault(self) -> str:
        return self.commit(self.example.faulty, self.example.message)

    def config_with(self, table: str, keys: Mapping[str, Any]) -> dict[str, str]:
        config = tomlkit.parse(self.faulty_config).unwrap()
        return {CONFIG: tomlkit.dumps({**config, table: {**config.get(table, {}), **keys}})}

    def contents(self) -> dict[Path, bytes]:
        return {it: it.read_bytes() for it in self.root.rglob("*") if it.is_file() and ".git" not in it.parts}

    def gates(self, *arguments: str) -> Captured:
        env = {
            name: value for name, value in os.environ.items() if not name.startswith(("GIT", "PRE_COMMIT"))
        }
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return capture(Command([sys.executable, "-P", "-m", "gates", *arguments], env, self.root))

    def check(self, *flags: str) -> Captured:
        if self.example.prepare:
            self.gates(*self.example.prepare)
        return self.gates(self.gate.name, *self.example.arguments, "--strict", *flags)

    def outcome(self, *flags: str) -> dict[str, Any]:
        done = self.check("--format=json", *flags)
        _require(done.stdout, f"it gave no report, but {done.complaint()}")
        outcome: dict[str, Any] = json.loads(done.stdout)["outcomes"][0]
        _require(outcome["examined"] or outcome["verdict"] != "passed", "it passed, and had examined nothing")
        return outcome

    def expect(self, rules: Iterable[Rule], when: str, *flags: str) -> dict[str, Any]:
        outcome = self.outcome(*flags)
        reported, expected = sorted(it["rule"] for it in outcome["findings"]), sorted(it.id for it in rules)
        _require(reported == expected, f"{when}, it reported {reported}, and not {expected}")
        return outcome


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise BrokenLawError(fault)


def _example_holds(sample: Sample) -> None:
    _require(
        sample.expect([], "on the sound files")["verdict"] == "passed", "it did not pass the sound files"
    )
    sample.commit_fault()
    sample.expect(sample.example.reports, "after the change")
    if sample.example.mend:
        sample.gates(sample.gate.name, *sample.example.mend)
        sample.stage({})
        sample.expect([], f"after `{' '.join(sample.example.mend)}`")


def _nothing_is_no_pass(sample: Sample) -> None:
    """With nothing to examine, its verdict is not `passed`, though it may exit with 0."""
    sample.commit({**dict.fromkeys(sample.sound), CONFIG: f"[{sample.gate.name}]\n"})
    stdout = sample.check("--format=json").stdout
    _require(
        not stdout or json.loads(stdout)["outcomes"][0]["verdict"] != "passed",
        "it passed an empty repository",
    )


def _formats_agree(sample: Sample) -> None:
    """The exit code is the same in every format."""
    sample.commit_fault()
    codes = {
        it: sample.check(f"--format={it}").ending.exit_code for it in ("text", "json", "sarif", "github")
    }
    _require(set(codes.values()) == {1}, f"its exit codes were {codes}")


def _damage_is_refused(sample: Sample) -> str | None:
    """A stored file that is damaged is not taken for an empty one."""
    for path in sample.gate.stores:
        sample.stage({path: "damaged\n"})
        done = sample.check()
        _require(
            done.ending.exit_code == 2 and path.encode() in done.stderr, f"it did not refuse a damaged {path}"
        )
        sample.stage({path: sample.sound.get(path)})
    return None if sample.gate.stores else _NO_STORES


def _mending_settles(sample: Sample) -> str | None:
    """A second fix changes nothing, and no fix touches a file that had no finding."""
    if sample.example.mend:
        sample.commit_fault()
        reported = {sample.root / finding["path"] for finding in sample.outcome()["findings"]}
        states = [sample.contents()]
        for _ in range(2):
            sample.gates(sample.gate.name, *sample.example.mend)
            states.append(sample.contents())
        touched = {path for path, data in states[0].items() if states[1].get(path) != data}
        _require(
            all(it in reported or ".gates" in it.parts for it in touched),
            "it changed a file without a finding",
        )
        _require(states[1] == states[2], "the second time, it changed files again")
    return None if sample.example.mend else _NO_MEND


def _records_are_kept_true(sample: Sample) -> str | None:
    """It keeps its record of a file that does not parse, and reports a record that is no longer needed."""
    example = sample.example
    if not sample.gate.stores:
        return _NO_STORES
    if not (example.mend and example.faulty):
        return _NO_CHANGE if example.mend else _NO_MEND
    sample.commit_fault()
    before = sample.contents()
    sample.gates(sample.gate.name, *example.mend)
    recorded = sample.contents()
    if any(".gates" not in path.parts for path, data in recorded.items() if before.get(path) != data):
        return "the example's `mend` edits files outside .gates/"
    stores = {path: data for path, data in recorded.items() if ".gates" in path.parts}
    sources = {path: text for path, text in example.faulty.items() if text and path != CONFIG}
    sample.commit({path: f"((( {' '.join(text.split())}\n" for path, text in sources.items()})
    if sample.outcome()["unchecked"]:
        sample.gates(sample.gate.name, *example.mend)
        _require(stores.items() <= sample.contents().items(), "it changed the record of an unchecked file")
    sample.commit({path: sample.sound.get(path) for path in example.faulty})
    reported = {finding["path"] for finding in sample.outcome()["findings"]}
    _require(
        reported.intersection(sample.gate.stores), "with the change undone, it did not report the record"
    )
    return None


def _idle_patterns_are_reported(sample: Sample) -> str | None:
    """An exclusion that matches nothing is a warning."""
    if rule := sample.gate.unused_pattern:
        sample.faulty_config = sample.sound[CONFIG]
        sample.commit(sample.config_with(sample.gate.name, {"exclude": ["nowhere/"]}))
        sample.expect([rule], "with such an exclusion")
    return None if rule else "the gate has no `exclude`"


def _missing_content_is_counted(sample: Sample) -> str | None:
    """A file that cannot be read is not taken for an empty one."""
    # With one more line, since the canary keeps the example's own content in memory.
    changed = {path: f"{text}\n" for path, text in sample.example.faulty.items() if text and path != CONFIG}
    if changed:
        sample.commit({**sample.example.faulty, **changed})
        sample.stage({CONFIG: f"{sample.faulty_config}# Every finding is affected.\n"})
        # A partial clone may lack an object. Any other repository that does is refused as damaged.
        sample.git.config["remote.origin.promisor"] = True
        for blob in {str(sample.git.index[path].id) for path in changed}:
            Path(sample.git.path, "objects", blob[:2], blob[2:]).unlink()
        done = sample.check("--staged", "--format=json")
        _require(
            done.ending.exit_code or json.loads(done.stdout)["outcomes"][0]["unchecked"],
            "with a file's content missing, it counted nothing as unchecked",
        )
    return None if changed else _NO_CHANGE


def _staged_is_the_commit(sample: Sample) -> None:
    """--staged gives the verdict that the commit will get."""
    reports = sample.example.reports
    if sample.example.faulty:
        sample.stage(sample.example.faulty)
        sample.expect(reports, "with the change staged", "--staged")
    sample.commit_fault()
    sample.commit(sample.config_with("severity", {rule.id: "off" for rule in reports}))
    sample.stage({CONFIG: sample.faulty_config})
    sample.expect(reports, "with its rules switched on again in the index", "--staged")
    sample.commit({})
    for arguments in filter(
        None, [["baseline"], sample.example.mend and [sample.gate.name, *sample.example.mend]]
    ):
        before = sample.contents()
        sample.gates(*arguments)
        sample.commit({})
        written = [path for path, data in sample.contents().items() if before.get(path) != data]
        if all(".gates" in path.parts for path in written):
            sample.stage({str(it): before[it].decode() if it in before else None for it in written})
            sample.expect(reports, f"with what `{' '.join(arguments)}` wrote undone in the index", "--staged")
            sample.commit({})


def _old_findings_are_counted(sample: Sample) -> None:
    """--since and the baseline hide the old findings, count them, and keep the new ones."""
    faulty = sample.commit_fault()
    sample.commit({"unrelated.txt": "later\n"})
    sample.expect(sample.example.reports, "since the sound commit", f"--since={sample.first_commit}")
    sample.expect([], "since the faulty commit", f"--since={faulty}")
    sample.gates("baseline")
    hidden = sample.expect([], "with a baseline")["exempted"].get("baseline")
    _require(hidden == len(sample.example.reports), f"it counted {hidden} findings as hidden by the baseline")


def _line_endings_do_not_matter(sample: Sample) -> None:
    """Files with CRLF and a byte order mark give the same findings."""
    sample.commit_fault()
    files = canary.files_of(sample.gate, sample.example, is_faulty=True)
    sample.commit({path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()})
    sample.expect(sample.example.reports, "on such files")


def _needs_its_table(sample: Sample) -> None:
    """Without its table in the config, `gates check` does not run it."""
    sample.commit({CONFIG: None})
    ran = [it["gate"] for it in json.loads(sample.gates("check", "--format=json").stdout)["outcomes"]]
    _require(ran == ["cite"], f"`gates check` ran {ran}")


_OF_EVERY_GATE = (
    _nothing_is_no_pass,
    _formats_agree,
    _damage_is_refused,
    _mending_settles,
    _records_are_kept_true,
    _idle_patterns_are_reported,
)
_OF_GATES_IN_CHECK = (
    _missing_content_is_counted,
    _staged_is_the_commit,
    _old_findings_are_counted,
    _line_endings_do_not_matter,
    _needs_its_table,
)
