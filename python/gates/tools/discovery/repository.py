"""Puts together what the projects of a repository declare, and says what that leaves out."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from gates.tools.discovery import (
    cargo,
    cmake,
    dotnet,
    go,
    jvm,
    node,
    precommit,
    python,
    ruby,
    uncovered,
    zig,
)
from gates.tools.discovery.project import Discovery, Project, Purpose, Setup, Status, Tool
from gates.tools.discovery.targets import Targets
from gates.tools.discovery.tree import VERSION, Tree
from gates.wording import count, some
from gates.workspace.repo import Repo

_UNSUPPORTED = (
    "meson.build configure.ac build.sbt MODULE.bazel composer.json mix.exs Package.swift pubspec.yaml stack.yaml "
    "deno.json"
)


def discover(repo: Repo, view: str, version: int = VERSION) -> Discovery:
    """`version` is that of the rules to go by. An audit asks for those that the adoption was made with."""
    tree = Tree(repo, view, version)
    targets = Targets(repo, view, tree)
    readers = [python, cargo, go, node, dotnet, zig, *([jvm, ruby, cmake, precommit] if version > 1 else [])]
    projects: list[Project] = [project for reader in readers for project in reader.find(tree)]
    reach = uncovered.Reach.of(projects)
    # Inner folders first, so that a project's own target wins over an outer one that reaches into it.
    for folder in sorted({".", *(it.folder for it in projects)}, key=lambda it: (it == ".", -len(it), it)):
        projects += list(targets.prefer(folder, projects))
    own = targets.verify_all(projects)
    projects += [own] if own else []
    commands = [command for project in projects for command in project.commands]
    commands.sort(key=lambda command: get_args(Purpose).index(command.purpose))
    is_tested = any(command.purpose == "test" for command in commands)

    gaps = [gap for project in projects for gap in project.gaps]
    notes = [*(note for project in projects for note in project.notes), *targets.notes]
    untested = [project.gap("test", project.untested) for project in projects if project.untested]
    untested += [
        Project("make", path).gap("test", "gates does not know its build system")
        for path in tree.manifests("|".join(map(re.escape, _UNSUPPORTED.split())))
    ]
    if is_tested:
        for why in dict.fromkeys(gap.why for gap in untested):
            alike = [gap for gap in untested if gap.why == why]
            notes.append(alike[0]._replace(source=some([gap.source for gap in alike])).reason)
    else:
        gaps += untested
    # A test of CTest is any command.
    scripted = [*targets.scripted, *(folder for build, folder in reach.tested if build == "cmake")]
    reach = reach._replace(tested=reach.tested | targets.tested)
    left = uncovered.find(tree, reach.narrowed(tree, commands) if version > 1 else reach, scripted)
    gaps += left.gaps

    status: Status = "declared-unverified" if is_tested and not gaps else "unavailable"
    reasons = [*(gap.reason for gap in gaps), *notes, *left.notes, *_passed_over(tree)]
    if own:
        status = "preserved-unverified"
    elif not (gaps or is_tested or left.notes):
        status = "not-applicable"
        reasons.insert(0, "there is no source code, and no build system that gates knows")
    return Discovery(
        status,
        tuple(dict.fromkeys(reasons)),
        tuple(commands),
        tuple(dict.fromkeys(gaps)),
        _setup(projects),
    )


def _passed_over(tree: Tree) -> Iterator[str]:
    if aside := sorted(tree.passed_over):
        yield f"passed over {count(len(aside), 'manifest')} among fixtures, examples or vendored code: {some(aside)}"
    if odd := tree.unspellable:
        yield f"passed over {count(len(odd), 'file')} whose name is not UTF-8: {some(odd)!a}"


def _setup(projects: Sequence[Project]) -> tuple[Setup, ...]:
    """Where projects differ on a version, the outermost that names one decides."""
    merged = []
    for tool in get_args(Tool):
        if wanted := [it for project in projects for it in project.setup if it.tool == tool]:
            first = next((it for it in wanted if it.version_file or it.version), wanted[0])
            merged.append(first._replace(pip=tuple(dict.fromkeys(word for it in wanted for word in it.pip))))
    return tuple(merged)
