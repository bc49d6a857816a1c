"""Records libtest, the harness under both `cargo test` and nextest, through the shim.

`CARGO_TARGET_<TRIPLE>_RUNNER` and `RUSTDOC` are set to the shim. For each test binary it asks which tests the arguments
select, adds `--logfile`, and hands over to the user's own runner or rustdoc. Every selected test must then be in the log.
"""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gates.process.command import Command
from gates.tools.runners.adapter import Case, Recording, ReportError, Result, Setting, note
from gates.tools.runners.cargo import config, shim
from gates.wording import count, some

DOCTEST = re.compile(r"(?P<file>.*?) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
_ENTRY = re.compile(r"\n(?=ok |(?:failed|ignored):? | *[\d,.]+ ns/iter |\Z)")
_REPORTED_TIME = re.compile(r" <[\d.]+s>$", re.MULTILINE)
# libtest's answer to the log, and nextest's to the shim.
_NOISE = re.compile(
    rb"(?m)warning: `--logfile` is deprecated|^.*using target runner `\S+/gates-\S+/runner .*\n"
)
_VERDICTS = {"ok": Result.PASSED, "failed": Result.FAILED, "ignored": Result.SKIPPED}


def shimmed(command: Command, scratch: Path, *, lists: bool = False) -> Command:
    """Through variables that are no part of cargo's fingerprints, so nothing is built again."""
    env, cwd = dict(command.env), (command.cwd or Path()).absolute()
    if (outer := Path(env.get(shim.PLAN, scratch / "none"))).is_file():
        env = shim.restored(env, json.loads(outer.read_bytes()))
    ours = {"RUSTDOC": str(scratch / "rustdoc"), shim.PLAN: str(scratch / "plan")}
    for triple in config.triples(command.argv, env, cwd):
        ours[config.variable_of(triple)] = f"{scratch / 'runner'} {triple}"
    plan = {"lists": lists, "cwd": str(cwd), "pwd": env.get("PWD"), "has_locale": "LC_CTYPE" in env}
    (scratch / "plan").write_text(json.dumps({**plan, "replaced": {name: env.get(name) for name in ours}}))
    # A link, as the interpreter's own path may hold a space. No shell, as some drop CARGO_BIN_EXE_a-b.
    (scratch / "python").symlink_to(Path(sys.executable).resolve())
    path = [str(Path(__file__).parents[4]), *sys.path]
    for name, module in (("runner", "shim"), ("rustdoc", "rustdoc")):
        (scratch / name).write_text(
            f"#!{scratch}/python -IS\nimport sys\nsys.path += {path!a}\n"
            f"from {__package__}.{module} import main\nmain()\n"
        )
        (scratch / name).chmod(0o700)
    return command._replace(env={**env, **ours})


def unit_of(root: Path, workspace: str | Path, binary_id: str) -> str:
    folder = os.path.relpath(Path(workspace).resolve(), root.resolve())
    return binary_id if folder == "." else f"{folder}/{binary_id}"


def notes_in(scratch: Path, root: Path) -> Iterator[tuple[dict[str, Any], Path]]:
    """What the shim saw, oldest first, each with its log."""
    for file in sorted(scratch.glob("*.json")):
        try:
            seen = json.loads(file.read_bytes())
        except ValueError:  # killed before its test began
            continue
        yield {**seen, "unit": unit_of(root, seen["workspace"], seen["unit"])}, file.with_suffix(".log")


def stable_names(doctests: Iterable[str], workspace: str) -> dict[str, str]:
    """Without the line. The later doctests of an item are numbered."""
    names, seen = {}, Counter[str]()
    for match in sorted(filter(None, map(DOCTEST.fullmatch, doctests)), key=lambda it: int(it["line"])):
        file = os.path.relpath(Path(workspace, match["file"]), workspace)
        name = f"{file} - {match['item']}".removesuffix(" - ")
        seen[name] += 1
        names[match[0]] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names


def read_log(log: str, selected: Iterable[str]) -> dict[str, Result]:
    """An entry is `VERDICT NAME` or `VERDICT: MESSAGE NAME`, and a message can run over several lines."""
    known, results = set(selected), {}
    longest = max(map(len, known), default=0)
    for entry in _ENTRY.split(_REPORTED_TIME.sub("", log))[:-1]:
        tail = entry[-longest - 1 :]
        endings = (tail[space.end() :] for space in re.finditer(" ", tail))
        if name := next((it for it in endings if it in known), None):
            # A benchmark has its timing for a verdict.
            results[name] = _VERDICTS.get(entry.partition(" ")[0].removesuffix(":"), Result.PASSED)
    return results


def _results_of(seen: Mapping[str, Any], log: Path) -> Iterator[tuple[Case, Result]]:
    unit, selected = seen["unit"], seen["selected"]
    if selected is None:
        raise ReportError(f"{unit} did not list its tests; check that its test binary works with `--list`")
    if selected and not log.exists():
        raise ReportError(
            f"{unit} wrote no test results for gates; remove any `--logfile`, and check that it can write to {log.parent.parent}"
        )
    results = read_log(log.read_text(errors="replace"), selected) if selected else {}
    if lost := [name for name in selected if name not in results]:
        raise ReportError(
            f"{unit} selected {count(len(selected), 'test')} and finished {len(results):,}, "
            f"without {some(lost)}; look for `process::exit` or a crash"
        )
    doctests = seen.get("doctests") or {}
    names = stable_names(doctests, seen["workspace"])
    for name, result in results.items():
        only_compiled = doctests.get(name) == "no_run" and result is Result.PASSED
        yield Case(unit, names.get(name, name)), Result.SKIPPED if only_compiled else result


class LibtestRecording(Recording):
    # To drop what would not be said without gates. No verdict comes from the output.
    reads_output = True
    _failed_to_compile = False

    def __init__(self, command: Command, setting: Setting) -> None:
        super().__init__(shimmed(command, setting.scratch), setting)

    def filter(self, stream: int, data: bytes) -> bytes:
        self._failed_to_compile |= b"could not compile `" in data
        return _NOISE.sub(b"", data) if b"--logfile" in data or b"target runner" in data else data

    def results(self) -> Mapping[Case, Result]:
        results: dict[Case, Result] = {}
        runs: dict[object, tuple[dict[str, Any], Path]] = {}
        notes = list(notes_in(self.setting.scratch, self.setting.root))
        if not notes and not self._failed_to_compile:
            raise ReportError(
                "no Rust test binary reported to gates; check that the command runs one, "
                "and that it does not override RUSTDOC or CARGO_TARGET_*_RUNNER, which gates sets"
            )
        for seen, log in notes:
            for name in seen.get("ignored") or []:
                note(results, Case(seen["unit"], name), Result.SKIPPED)
            if "selected" in seen:
                # When nextest retries a test, the last attempt stands.
                run = seen.get("attempt_of")
                runs[(run, seen["unit"], *(seen["selected"] or [])) if run else log] = seen, log
        for seen, log in runs.values():
            for case, result in _results_of(seen, log):
                note(results, case, result)
        return results
