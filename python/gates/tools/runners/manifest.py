"""Manifests: which tests one run executed, and which it skipped."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from gates.errors import GatesError
from gates.tools.runners.adapter import Case, Start
from gates.workspace import store
from gates.workspace.steps import RUNNERS, manifest_file

FORMAT = "gates-manifest"
VERSION = 1
_TYPES = {
    "name": str,
    "runner": str,
    "cwd": str,
    "command": list,
    "is_step": bool,
    "head": str | None,
    "time": int,
}


class Manifest(NamedTuple):
    name: str
    runner: str
    # From the root.
    cwd: str
    command: Sequence[str]
    # Made by a step of that name, and not by `gates exec`.
    is_step: bool
    head: str | None
    # Seconds since the epoch.
    time: int
    executed: frozenset[Case] = frozenset()
    skipped: frozenset[Case] = frozenset()
    # Why a test was skipped or deselected, where the runner says.
    reasons: Mapping[Case, str] = MappingProxyType({})
    starts: Sequence[Start] = ()
    # The tracked files that differed from `head`.
    edited: Sequence[str] = ()

    @property
    def mentioned(self) -> frozenset[Case]:
        return self.executed.union(self.skipped, self.reasons)

    def write(self, state: Path, copy_to: Path | None) -> None:
        fields = self._asdict() | {"executed": _by_unit(self.executed), "skipped": _by_unit(self.skipped)}
        by_reason: dict[str, list[Case]] = {}
        for case, reason in self.reasons.items():
            by_reason.setdefault(reason, []).append(case)
        fields["reasons"] = {reason: _by_unit(cases) for reason, cases in by_reason.items()}
        fields["starts"] = [it._asdict() for it in self.starts]
        data = json.dumps({"format": FORMAT, "version": VERSION, **fields}).encode()
        store.write(manifest_file(state, self.name), data)
        if copy_to:
            if not copy_to.exists():
                # Or a folder in the tree would count as a change made during the run.
                store.write(copy_to / ".gitignore", b"*\n")
            # Shards of one step must not overwrite each other when their folders are merged.
            store.write(copy_to / f"{self.name.replace(':', '-')}-{sha256(data).hexdigest()[:12]}.json", data)

    @classmethod
    def read(cls, file: Path) -> Self | None:
        """None for JSON of another kind."""
        damaged = GatesError(f"{file} is a damaged manifest; delete it, and run its tests again")
        try:
            fields = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            raise damaged from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            return None
        if type(version := fields.get("version")) is int:
            store.refuse_newer(file, version, VERSION)
        with suppress(KeyError, TypeError, AttributeError):
            reasons, starts = fields.get("reasons", {}), [Start(**it) for it in fields.get("starts", ())]
            units = (fields["executed"], fields["skipped"], *reasons.values())
            lists = [
                fields["command"],
                fields.get("edited", []),
                *(names for it in units for names in it.values()),
            ]
            lists += [words for it in starts for words in (it.launcher, it.arguments, [it.cwd], it.units)]
            is_typed = all(isinstance(fields[key], kind) for key, kind in _TYPES.items()) and all(
                map(_is_words, lists)
            )
            if is_typed and fields["runner"] in RUNNERS and all(len(it.launcher) > 2 for it in starts):
                return cls(
                    **{key: fields[key] for key in _TYPES},
                    executed=_cases(fields["executed"]),
                    skipped=_cases(fields["skipped"]),
                    reasons={case: reason for reason, it in reasons.items() for case in _cases(it)},
                    starts=starts,
                    edited=fields.get("edited", []),
                )
        raise damaged


def local(state: Path) -> list[Manifest]:
    return _read_all(state / "manifests")


def copy_local(state: Path, name: str, folder: Path) -> None:
    if found := Manifest.read(manifest_file(state, name)):
        found.write(state, folder)


def gathered(folder: Path) -> list[Manifest]:
    if not (found := _read_all(folder)):
        raise GatesError(
            f"{folder} holds no manifest; `gates run` and `gates exec` write there with --manifests"
        )
    return found


def _read_all(folder: Path) -> list[Manifest]:
    return list(filter(None, map(Manifest.read, sorted(folder.rglob("*.json")))))


def _by_unit(cases: Iterable[Case]) -> dict[str, list[str]]:
    units: dict[str, list[str]] = {}
    for unit, name in sorted(cases):
        units.setdefault(unit, []).append(name)
    return units


def _is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _cases(units: Mapping[str, Any]) -> frozenset[Case]:
    return frozenset(Case(unit, name) for unit, names in units.items() for name in names)
