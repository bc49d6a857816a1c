"""`[steps]`, `[groups]` and `[run]` in the config: what `gates run` can run, and in which order."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from gates.errors import GatesError
from gates.wording import did_you_mean, parse_duration
from gates.workspace import schema
from gates.workspace.config import Config
from gates.workspace.graph import reachable
from gates.workspace.presets import PRESETS, expanded

KINDS = ("run", "gate", "make", "just")
RUNNERS = ("pytest", "cargo", "nextest", "go", "node", "junit")
_NAMES = schema.list_of(schema.TEXT, 'a list of steps, such as ["lint"]')
_STEP = schema.Table(
    {
        "run": schema.COMMAND,
        **dict.fromkeys(KINDS[1:], schema.TEXT),
        "needs": _NAMES,
        "timeout": schema.DURATION,
        "env": schema.Named(schema.STRING, schema.matching("that of a variable", r"[^=\0]+")),
        "cwd": schema.INSIDE,
        "requires": schema.list_of(schema.TEXT, 'a list of programs, such as ["go"]'),
        "allow-survivors": schema.BOOLEAN,
        "tests": schema.one_of(*RUNNERS),
        "report": schema.TEXT,
        "sarif": schema.TEXT,
        "paths": schema.PATTERNS,
        "container": schema.matching('"devcontainer", or the name of an image', r"\w[^\s\0]*"),
        "preset": schema.one_of(*PRESETS),
    }
)
TABLES: Mapping[str, schema.Shape] = {
    "steps": schema.Named(_STEP, schema.NAME),
    "groups": schema.Named(_NAMES, schema.NAME),
    "run": schema.Table(
        {
            **dict.fromkeys(("deadline", "grace", "heartbeat"), schema.DURATION),
            "rewrites": schema.PATTERNS,
            **dict.fromkeys(
                ("caches", "links"), schema.list_of(schema.INSIDE, "a list of folders, from the root")
            ),
        }
    ),
}


def seconds(table: Mapping[str, Any], key: str) -> float | None:
    return parse_duration(str(table[key])) if key in table else None


def manifest_file(state: Path, name: str) -> Path:
    """Where the run of this name notes which tests it executed."""
    return state / "manifests" / f"{name}.json"


class Step(NamedTuple):
    name: str
    # One of KINDS, and the value of that key.
    kind: str
    action: str | Sequence[str]
    needs: Sequence[str]
    timeout: float | None
    env: Mapping[str, str]
    cwd: str
    requires: Sequence[str]
    allow_survivors: bool
    # The runner whose tests it executes, and for `junit` the files that it writes.
    tests: str | None
    report: str | None
    # The file in which a linter writes its findings.
    sarif: str | None
    paths: Sequence[str]
    container: str | None
    # The config that defines it, which may be a member's.
    config: Config
    # Only in a preset: patterns for the names of the files that its linter is given.
    files: Sequence[str] = ()
    # Only in a preset: it follows links to any file, and leaves out the pages that Sphinx builds.
    checks_links: bool = False

    def fault(self, message: str, *keys: str) -> GatesError:
        return self.config.fault(message, "steps", self.name.removeprefix(self.config.prefix), *keys)

    @property
    def judges_the_tests(self) -> bool:
        """Whether it is `gates tests`, and reads what the other steps have recorded."""
        return (
            self.kind == "gate" and str(self.action).split()[:1] == ["tests"] and "--junit" not in self.action
        )

    @property
    def reads_the_index(self) -> bool:
        """As far as its command shows. Staging a file changes what it sees, though the file stays the same."""
        return any(flag in word for word in self.words for flag in ("--staged", "--cached"))

    @property
    def words(self) -> list[str]:
        """Its command as the config has it."""
        action = [self.action] if isinstance(self.action, str) else list(self.action)
        return action if self.kind == "run" else [self.kind, *action]


class Steps(NamedTuple):
    # As written, except that each comes after those that it needs.
    by_name: Mapping[str, Step]
    groups: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, config: Config) -> Self:
        steps: dict[str, Step] = {}
        groups: dict[str, Sequence[str]] = {}
        homes: dict[str, Config] = {}
        for part in config.parts:
            own_steps, own_groups = _defined_in(part)
            for name in homes.keys() & {*own_steps, *own_groups}:
                raise part.fault(f"{homes[name].file} has a step or group `{name}` too; rename one", "steps")
            steps, groups = steps | own_steps, groups | own_groups
            homes |= dict.fromkeys([*own_steps, *own_groups], part)
            if part.prefix and own_steps:
                if (name := part.prefix.removesuffix(":")) in steps:
                    raise steps[name].fault(
                        f"the step `{name}` has the name of the member {part.folder}; rename the step"
                    )
                if name not in groups:
                    groups[name], homes[name] = list(own_steps), part
        edges = {name: step.needs for name, step in steps.items()} | groups
        for name, others in edges.items():
            home, written = homes[name], name.removeprefix(homes[name].prefix)
            place = ("groups", written) if name in groups else ("steps", written, "needs")
            if name in groups and not others:
                raise home.fault(f"the group `{name}` is empty; list its steps", *place)
            for other in others:
                if other not in edges:
                    raise home.fault(_unknown(other, edges), *place, other)
        order = _in_order(edges, config)
        members: dict[str, list[str]] = {}

        def expanded(names: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(step for name in names for step in members.get(name, [name])))

        for name in filter(groups.__contains__, order):
            members[name] = expanded(groups[name])
        return cls(
            {
                name: steps[name]._replace(needs=expanded(steps[name].needs))
                for name in order
                if name in steps
            },
            members,
        )

    def select(self, names: Sequence[str]) -> list[Step]:
        """The steps and groups named, with all that they need. No name means every step."""
        for name in names:
            if name not in self.by_name and name not in self.groups:
                raise GatesError(_unknown(name, [*self.by_name, *self.groups]))
        starts = (step for name in names or self.by_name for step in self.groups.get(name, [name]))
        wanted = set(reachable(starts, lambda name: self.by_name[name].needs))
        return [step for step in self.by_name.values() if step.name in wanted]


def _defined_in(config: Config) -> tuple[dict[str, Step], dict[str, Sequence[str]]]:
    """The steps and groups of one file. In a member, a name means the member's own step if it has one."""
    for name, table in config.table("steps").items():
        for key in table.keys() & {*KINDS, "tests", "report", "sarif"} if "preset" in table else ():
            part = list(PRESETS[table["preset"]])[-1]
            remedy = f'to replace one of its steps, add a table such as [steps."{name}:{part}"]'
            raise config.fault(f"a preset takes no `{key}`; {remedy}", "steps", name, key)
    tables, of_presets = expanded(config.table("steps"))
    for name in config.table("groups").keys() & {*tables, *of_presets}:
        raise config.fault(f"`{name}` is both a step and a group; rename one", "groups", name)
    groups = {**of_presets, **config.table("groups")}

    def in_full(names: Iterable[str]) -> list[str]:
        return [config.prefix + name if name in tables or name in groups else name for name in names]

    steps = (_step(name, table, config) for name, table in tables.items())
    return (
        {step.name: step._replace(needs=in_full(step.needs)) for step in steps},
        {config.prefix + name: in_full(names) for name, names in groups.items()},
    )


def _step(name: str, table: Mapping[str, Any], config: Config) -> Step:
    kinds = [kind for kind in KINDS if kind in table]
    if len(kinds) != 1:
        raise config.fault(
            f"[steps.{name}] needs exactly one of `run`, `gate`, `make`, `just` and `preset`",
            "steps",
            name,
            *kinds[1:2],
        )
    if (table.get("tests") == "junit") != ("report" in table):
        raise config.fault(
            '`tests = "junit"` needs `report`, a pattern for the JUnit files that the step writes; give both or neither',
            "steps",
            name,
        )
    if "sarif" in table and "tests" in table:
        raise config.fault(
            "a step cannot have both `sarif` and `tests`; split it in two", "steps", name, "sarif"
        )
    cwd = table.get("cwd", ".")
    return Step(
        config.prefix + name,
        kinds[0],
        table[kinds[0]],
        table.get("needs", ()),
        seconds(table, "timeout"),
        table.get("env", {}),
        posixpath.normpath(f"{config.folder}/{cwd}") if config.folder else cwd,
        table.get("requires", ()),
        table.get("allow-survivors", False),
        table.get("tests"),
        table.get("report"),
        table.get("sarif"),
        [config.rooted(pattern) for pattern in table.get("paths", ())],
        table.get("container"),
        config,
        table.get("files", ()),
        table.get("checks-links", False),
    )


def _in_order(edges: Mapping[str, Sequence[str]], config: Config) -> list[str]:
    """Depth first, which keeps the written order where graphlib would sort by level."""
    done: dict[str, None] = {}
    for name in edges:
        trail = [name]
        while trail:
            need = next((other for other in edges[trail[-1]] if other not in done), None)
            if need is None:
                done[trail.pop()] = None
            elif need in trail:
                circle = " → ".join([*trail[trail.index(need) :], need])
                raise config.fault(
                    f"these steps need each other, so none can start: {circle}; remove one from `needs`", need
                )
            else:
                trail.append(need)
    return list(done)


def _unknown(name: str, known: Iterable[str]) -> str:
    known = list(known)
    return (
        f"there is no step or group `{name}`; {did_you_mean(name, known) or 'there are ' + ', '.join(known)}"
    )
