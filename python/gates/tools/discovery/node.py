"""npm, pnpm and Yarn: the `build`, `lint` and `test` scripts, and each workspace once."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gates.tools.discovery import scripts
from gates.tools.discovery.project import Project, Purpose, Setup
from gates.tools.discovery.tree import BrokenError, Tree, dig, folder_of, join, matches, strings, table
from gates.workspace.graph import reachable

_MANIFEST = "package.json"
_MAX_SCRIPTS = 500
_RECURSIVE = {"npm": ["--workspaces", "--if-present"], "pnpm": ["--recursive"]}
_CALLERS = ("npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all", "concurrently")
# Commands that run a script in every member, and the options that narrow that.
_IN_EVERY_MEMBER = re.compile(
    r" (--workspaces|-ws|--recursive|-r|workspaces)( |$)|(^| )(turbo|lerna|nx|rush) "
)
_IN_SOME_MEMBERS = re.compile(r" (--filter|-F|--scope|--ignore|--projects|-p|--include|--exclude)[ =]")
# Started at the root, these look for tests in the members too.
_SEARCHES_THE_TREE = ("jest", "vitest")


class _Script(NamedTuple):
    folder: str
    # It and every script that it starts.
    names: list[str]
    calls: list[scripts.Call]
    text: str


def find(tree: Tree) -> Iterator[Project]:
    packages = [folder_of(path) for path in tree.paths if path.rpartition("/")[2] == _MANIFEST]
    manifests = tree.manifests(r"package\.json")
    covered: set[str] = set()
    projects: dict[str, Project] = {}
    for path in manifests:
        project = Project("node", path)
        if project.folder not in covered:
            with project.reading():
                members = _members(tree, project.folder, packages)
                covered.update(members)
                _describe(tree, project, [it for it in members if join(it, _MANIFEST) in manifests])
            projects[project.folder] = project
    for project in projects.values():
        _absorb(tree, project, projects)
    yield from projects.values()


def _absorb(tree: Tree, outer: Project, projects: dict[str, Project]) -> None:
    """Where its `test` starts that of another package, that one keeps only what prepares for it."""
    own = next((it for it in outer.commands if it.purpose == "test" and it.source == outer.source), None)
    if not own or not (script := _script(tree, outer.folder, "test")):
        return
    needs = list(own.table.get("needs", ()))
    for call in script.calls:
        if call.is_sure and call.folder and call.words[0] in LOCKS and "test" in call.words:
            option = re.search(r" (?:--prefix|--dir|--cwd|-C)[ =](\S+)", call.text)
            inner = projects.get(join(call.folder, option[1] if option else "."), outer)
            for command in [it for it in inner.commands if it.purpose == "test" and inner is not outer]:
                inner.commands.remove(command)
                needs += command.table.get("needs", ())
    if needs:
        table = {**own.table, "needs": list(dict.fromkeys(needs))}
        outer.commands[outer.commands.index(own)] = own._replace(table=table)


def _members(tree: Tree, root: str, packages: list[str]) -> list[str]:
    own = tree.data(join(root, _MANIFEST)).get("workspaces")
    globs = strings(tree.data(tree.first(root, "pnpm-workspace.yaml")), "packages")
    globs = globs or strings(own) or strings(own, "packages")
    excluded = [it[1:] for it in globs if it.startswith("!")]
    return [
        it for it in packages if it != root and matches(it, root, globs) and not matches(it, root, excluded)
    ]


def _script(tree: Tree, folder: str, name: str) -> _Script | None:
    """None too for one that does nothing, such as the placeholder of `npm init`."""
    written = {
        key: it
        for key, it in table(tree.data(join(folder, _MANIFEST)), "scripts").items()
        if isinstance(it, str)
    }
    if all(it.words[0] == "exit" for it in scripts.calls(written.get(name, ""), folder)):
        return None
    names, started = [name], list[scripts.Call]()
    is_sure = {name: True}
    for current in names:
        if len(names) > _MAX_SCRIPTS:
            raise BrokenError(join(folder, _MANIFEST), f"`{name}` starts more than {_MAX_SCRIPTS} scripts")
        calls = scripts.calls(written[current], folder, is_sure=is_sure[current])
        started += calls
        # Yarn berry runs no `pre` or `post` script.
        inner = {f"pre{current}": False, f"post{current}": False}
        for call in calls:
            if call.words[0] in _CALLERS:
                is_plain = call.is_sure and not any(it.startswith("-") for it in call.words)
                globs = [it.removeprefix("npm:") for it in call.words[1:]]
                wild = [it for it in globs if re.search(r"[*?\[/]", it)]
                called = (it for it in written if it in globs or (wild and matches(it, ".", wild)))
                inner |= dict.fromkeys(called, is_plain)
        is_sure = inner | is_sure
        names += [it for it in inner if it in written and it not in names]
    return _Script(folder, names, started, "\n".join(written[it] for it in names))


def _takes_in(root: _Script, member: _Script) -> bool:
    if any(
        _IN_EVERY_MEMBER.search(call.text) and not _IN_SOME_MEMBERS.search(call.text) for call in root.calls
    ):
        return True
    ours, theirs = ({call.words[0] for call in script.calls} for script in (root, member))
    return bool(ours.intersection(theirs, _SEARCHES_THE_TREE))


def _objection(tree: Tree, script: _Script, purpose: Purpose) -> str | None:
    if re.search(r"--watch(All)?(?![\w=-])", script.text):
        return f"its `{purpose}` script watches and never ends"
    if purpose != "build" and (command := scripts.rewriting(script.calls)):
        return f"its `{purpose}` script rewrites files (`{command}`)"
    if tree.version > 1 and purpose == "test" and all(call.is_ignored for call in script.calls[-1:]):
        return f"its `{purpose}` script passes even if the tests fail"
    return None


def _chosen(tree: Tree, project: Project, members: list[str], purpose: Purpose) -> list[_Script]:
    """The root's script speaks for the whole workspace, except for the tests that it is not seen to run."""
    own = _script(tree, project.folder, purpose)
    found = [own] if own else []
    if not own or (purpose == "test" and tree.version > 1):
        theirs = (script for member in members if (script := _script(tree, member, purpose)))
        found += [script for script in theirs if not (own and _takes_in(own, script))]
    usable = []
    for script in found:
        source = join(script.folder, _MANIFEST)
        if not (why := _objection(tree, script, purpose)):
            usable.append(script)
        elif purpose == "test":
            project.lacks(purpose, why, source)
        else:
            project.note(f"no {purpose} command, since {why}", source)
    return usable


def _describe(tree: Tree, project: Project, members: list[str]) -> None:
    purposes: tuple[Purpose, ...] = ("build", "lint", "test")
    chosen = {purpose: _chosen(tree, project, members, purpose) for purpose in purposes}
    if not chosen["test"] and not project.gaps:
        project.untested = "it has no `test` script that runs anything"
    if not any(chosen.values()):
        return
    root, metadata = project.folder, tree.data(project.source)
    manager, version, lock = manager_of(tree, project)
    engines = project.source if dig(metadata, "engines", "node") else None
    project.setup.append(Setup("node", tree.nearest(root, ".nvmrc", ".node-version") or engines))
    if manager == "pnpm":
        project.setup.append(Setup("pnpm", project.source if version else None, version))
    elif manager == "yarn" and version:
        project.setup.append(Setup("corepack"))
    needs = []
    if (
        members
        or manager != "npm"
        or any(it for key, it in metadata.items() if key.lower().endswith("dependencies"))
    ):
        install = install_command(tree, root, manager, version, lock)
        # The lock file changes whenever what a member depends on does.
        inputs = [project.source, lock] if lock else None
        needs.append(project.add(f"{manager}-install", "install", install, source=lock, inputs=inputs))

    uses = _uses(tree, members)
    builds: dict[str, str] = {}
    for purpose in purposes:
        started = {(it.folder, name) for it in chosen["test"] for name in it.names}
        if purpose == "build" and tree.version > 1:
            # Other members may need a build, though its own tests start it too.
            started = {pair for pair in started if pair[0] == root}
        wanted = [it for it in chosen[purpose] if purpose == "test" or (it.folder, purpose) not in started]
        # A package comes after those that it uses, since it uses more than each of them.
        wanted.sort(key=lambda script: len(uses.get(script.folder, ())) if tree.version > 1 else 0)
        runs = [
            (it.folder, [manager, "run", purpose], scripts.recorded_runner(it.calls, it.text))
            for it in wanted
        ]
        may_recurse = tree.version == 1 and manager in _RECURSIVE
        if may_recurse and runs and [it.folder for it in wanted] == _declaring(tree, root, purpose):
            runs = [(root, [manager, "run", *_RECURSIVE[manager], purpose], None)]
        # On a terminal, vitest and react-scripts watch unless CI is set.
        env = ["CI=true"] if any(re.search(r"vitest|react-scripts", it.text) for it in wanted) else []
        for folder, run, runner in runs:
            built = [name for it, name in builds.items() if folder == root or it in (root, *uses[folder])]
            name = project.add(
                f"{manager}-{purpose}",
                purpose,
                run,
                source=join(folder, _MANIFEST),
                folder=folder,
                needs=built or needs,
                env=env if purpose == "test" else (),
                tests=runner if purpose == "test" else None,
                inputs=[],
            )
            if purpose == "build":
                builds[folder] = name


def _uses(tree: Tree, members: list[str]) -> dict[str, list[str]]:
    """For each member: itself, and the members that it depends on, directly or not."""
    manifests = {member: tree.data(join(member, _MANIFEST)) for member in members}
    by_name = {str(manifest.get("name")): member for member, manifest in manifests.items()}
    direct = {
        member: [
            by_name[name]
            for key in manifest
            if key.lower().endswith("dependencies")
            for name in table(manifest, key)
            if name in by_name
        ]
        for member, manifest in manifests.items()
    }
    return {member: reachable([member], direct.__getitem__) for member in members}


def _declaring(tree: Tree, root: str, name: str) -> list[str]:
    """The members whose script a recursive run would start, placeholders and examples too."""
    packages = [folder_of(path) for path in tree.below(root, f"/{_MANIFEST}")]
    found = []
    for member in _members(tree, root, packages):
        with suppress(BrokenError):
            if dig(tree.data(join(member, _MANIFEST)), "scripts", name) is None:
                continue
        found.append(member)
    return found


LOCKS = {
    "npm": ("npm-shrinkwrap.json", "package-lock.json"),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
}


def manager_of(tree: Tree, project: Project) -> tuple[str, str | None, str | None]:
    """Its name, its declared version and its lock file."""
    locks = {name: lock for name, files in LOCKS.items() if (lock := tree.first(project.folder, *files))}
    declared = tree.data(project.source).get("packageManager")
    if declared is not None:
        found = re.fullmatch(r"(\w+)@(\d[\w.-]*)?.*", str(declared))
        name, version = (found[1], found[2]) if found else (str(declared)[:30], None)
    elif len(locks) > 1:
        why = (
            f"{' and '.join(locks.values())} belong to different managers; keep one, or set `packageManager`"
        )
        raise BrokenError(project.source, why)
    else:
        name, version = (
            next(iter(locks), "pnpm" if tree.first(project.folder, "pnpm-workspace.yaml") else "npm"),
            None,
        )
    if name not in ("npm", "pnpm", "yarn"):
        raise BrokenError(project.source, f"its package manager, `{name}`, is not supported")
    return name, version, locks.get(name)


def install_command(
    tree: Tree, folder: str, manager: str, version: str | None, lock: str | None
) -> list[str]:
    if manager == "npm":
        return ["npm", "ci"] if lock else ["npm", "install", "--no-package-lock"]
    if version:
        is_berry = not version.startswith("1.")
    else:
        is_berry = bool(tree.mentions(lock, rb"^__metadata:") if lock else tree.first(folder, ".yarnrc.yml"))
    if manager == "yarn" and is_berry:
        return ["yarn", "install", *(["--immutable"] if lock else [])]
    return [manager, "install", "--frozen-lockfile" if lock else "--no-lockfile"]
