"""The project's own `test` and `lint` in a Makefile or Justfile, which replace the commands that they cover."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from gates.errors import GatesError
from gates.tools import just, make, recipes
from gates.tools.answers import Answer
from gates.tools.discovery import ruff, scripts
from gates.tools.discovery.project import Command, Ecosystem, Gap, Project, Purpose, Setup
from gates.tools.discovery.tree import Tree, join
from gates.workspace.repo import Repo

# What a recipe starts when it does the work of a discovered command, by that command's label.
_SAME_WORK = {
    "(pytest|unittest)": r"pytest|py\.test|unittest|tox|nox",
    "ruff": r"ruff(?! format)",
    "ruff-format": r"ruff format",
    "mypy": r"mypy",
    "cargo-test": r"cargo( \S+)? (test|nextest|llvm-cov)",
    "cargo-clippy": r"cargo( \S+)? clippy",
    "cargo-fmt": r"cargo( \S+)? fmt",
    "go-test": r"go test|gotestsum|ginkgo",
    "go-vet": r"go vet|golangci-lint",
    "(npm|pnpm|yarn)-test": r"(npm|pnpm|yarn)( run)? test|jest|vitest|mocha|node --test",
    "(npm|pnpm|yarn)-lint": r"(npm|pnpm|yarn)( run)? lint|eslint",
    "dotnet-test": r"dotnet test",
    "zig-test": r"zig build test",
    "maven-verify": r"mvnw? (\S+ )*(test|verify|package)",
    "gradle-check": r"gradlew? (\S+ )*(test|check|build)",
    "rspec": r"rspec",
    "(rake|rails)-test": r"(rake|rails) test",
    "ctest": r"ctest",
}
_RUNS_TESTS: dict[Ecosystem, str] = {
    "python": _SAME_WORK["(pytest|unittest)"],
    "cargo": _SAME_WORK["cargo-test"],
    "go": _SAME_WORK["go-test"],
    "node": _SAME_WORK["(npm|pnpm|yarn)-test"],
    "ruby": r"rspec|(rake|rails) test",
}
# Programs that run no tests.
_CHORES = ("rm", "mkdir", "cp", "mv", "touch", "export", "coverage", "pip", "uv", "go", "cargo")
_INSTALL_THEIR_TOOLS = ("tox", "nox", "pre-commit", "prek")
VERIFY_ALL = "verify-all"


class TargetFile(NamedTuple):
    tool: Literal["make", "just"]
    path: str
    has: Callable[[str], Answer]


class _Work(NamedTuple):
    # The target and all that it needs.
    names: list[str]
    calls: list[scripts.Call]
    text: str

    @property
    def judged(self) -> "_Work":
        """Without the commands whose failure it ignores."""
        return self._replace(calls=[call for call in self.calls if not call.is_ignored])

    @property
    def starts_gates_run(self) -> bool:
        return VERIFY_ALL in self.names[1:] or any(call.words[:2] == ["gates", "run"] for call in self.calls)


class Targets:
    def __init__(self, repo: Repo, view: str, tree: Tree) -> None:
        self._repo, self._view, self._tree, self._version = repo, view, tree, tree.version
        self.notes: list[str] = []
        # The kinds of tests that targets are seen to run, each with its folder.
        self.tested: set[tuple[Ecosystem, str]] = set()
        # The folders whose test target starts something that gates does not know, such as a script.
        self.scripted: list[str] = []

    def target_files(self, folder: str) -> Iterator[TargetFile]:
        where = "" if folder == "." else folder
        for tool in ("just", "make"):
            try:
                found = (just.read if tool == "just" else make.read)(self._repo, self._view, where)
            except GatesError as error:
                self.notes.append(str(error))
                continue
            if found:
                yield TargetFile("just" if tool == "just" else "make", found.path, found.has)

    def _text(self, path: str) -> str:
        try:
            data = self._repo.read(self._view, path) or b""
        except GatesError:
            return ""
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def own(self, target_file: TargetFile, name: str) -> Answer | None:
        """Where the project declares it. What stands between adoption's markers is not the project's."""
        answer = target_file.has(name)
        if answer.answer != "declared":
            return None
        before = "\n".join(self._text(answer.path).split("\n")[: answer.line])
        return None if before.rfind("gates:begin") > before.rfind("gates:end") else answer

    def _work(self, target_file: TargetFile, name: str, folder: str) -> _Work:
        names, started, texts = [name], list[scripts.Call](), dict[str, str]()
        read: dict[str, recipes.Recipes] = {}
        for current in names:
            path = target_file.has(current).path
            if path not in read:
                texts[path] = self._text(path)
                read[path] = recipes.read(target_file.tool, texts[path], frozenset())
            recipe = read[path].recipes.get(current, recipes.Recipe())
            inner = list(recipe.needs)
            for _, line in recipe.lines:
                script = line.lstrip("@+- \t")
                is_ignored = "-" in line.removesuffix(script)
                calls = scripts.calls(script, folder, is_sure=recipe.is_sure, is_ignored=is_ignored)
                started += calls
                inner += [
                    it.words[1] for it in calls if it.words[:1] == [target_file.tool] and len(it.words) == 2
                ]
            names += [it for it in dict.fromkeys(inner) if it not in names and re.fullmatch(r"[\w./-]+", it)]
        return _Work(names, started, "\n".join(texts.values()))

    def _objection(self, target_file: TargetFile, answer: Answer, name: str, work: _Work) -> str | None:
        if command := scripts.rewriting(work.calls):
            return f"it rewrites files (`{command}`)"
        other = next((it for it in work.names if it in ("fmt", "format", "fix")), None)
        if other and not any(re.search(r"--check|--diff|fmt\b.* -[ld]\b", it.text) for it in work.calls):
            return f"it runs `{other}`, which may rewrite files"
        if work.starts_gates_run:
            return "it starts `gates run` itself"
        if not work.calls:
            return "no command shows in its recipe"
        if hidden := next((it for it in work.calls if it.is_ignored and scripts.runner(it.words)), None):
            return f"it passes even if `{hidden.words[0]}` fails"
        return "it needs an argument" if self._needs_an_argument(target_file, answer, name) else None

    def _worse_than_ours(self, work: _Work, projects: list[Project]) -> str | None:
        """Why a target cannot stand for the commands that it would replace."""
        if self._version == 1:
            return None
        if ruff.fixes_by_config(self._tree, work.calls):
            return "ruff's config makes its `ruff check` rewrite files"
        commands = [command for project in projects for command in project.commands]
        # To leave out a target that does other work too would lose that work.
        for call in work.calls:
            is_known = any(_does(work._replace(calls=[call]), command) for command in commands)
            if not (is_known or call.is_ignored or "install" in call.words[:3]):
                return None
        if ignored := next((it for it in commands if _does(work, it) and not _does(work.judged, it)), None):
            return f"it passes even if `{ignored.name.partition(':')[0]}` fails"
        runner = _bypassed_runner(work, commands)
        return runner and f"{runner} does the same work, and also installs the tools for it"

    def _needs_an_argument(self, target_file: TargetFile, answer: Answer, name: str) -> bool:
        header = "".join(self._text(answer.path).split("\n")[answer.line - 1 : answer.line])
        return target_file.tool == "just" and bool(re.match(rf"@?{name}\s+[+$]*[\w-]+(?![\w-]|\s*=)", header))

    def _note_tests(self, work: _Work, folder: str) -> None:
        for call in work.calls:
            kinds = [kind for kind, sign in _RUNS_TESTS.items() if _shows(call, sign)]
            self.tested.update((kind, call.folder or folder) for kind in kinds)
            if call.words[0] not in _CHORES and not any(_shows(call, sign) for sign in _SAME_WORK.values()):
                self.scripted.append(folder)

    def _python_for(self, folder: str, projects: list[Project]) -> list[Setup]:
        """For a recipe that runs Python's tests where no manifest says how to install them."""
        has_python = any(setup.tool == "python" for project in projects for setup in project.setup)
        if has_python or ("python", folder) not in self.tested:
            return []
        requirements = join(folder, "requirements.txt")
        return [
            Setup(
                "python",
                pip=(*([f"--requirement={requirements}"] if self._text(requirements) else []), "pytest"),
            )
        ]

    def verify_all(self, projects: list[Project]) -> Project | None:
        """The project's own `verify-all`. Whatever it does, a run without it would be green too easily."""
        for target_file in self.target_files("."):
            if not (answer := self.own(target_file, VERIFY_ALL)):
                doubt = target_file.has(VERIFY_ALL)
                if doubt.answer == "review" and re.search(
                    rf"(?m)^{VERIFY_ALL}\s*:", self._own_text(doubt.path)
                ):
                    answer = doubt
                else:
                    continue
            own, work = Project(target_file.tool, answer.path, "."), self._work(target_file, VERIFY_ALL, ".")
            if work.starts_gates_run:
                own.note(f"its own `{VERIFY_ALL}` starts `gates run`, so it is not a step")
            elif self._needs_an_argument(target_file, answer, VERIFY_ALL):
                own.lacks("test", f"its own `{VERIFY_ALL}` needs an argument")
            elif self._version > 1:
                self._note_tests(work, ".")
                _add_verify_all(own, work, projects)
            else:
                own.gaps.append(
                    Gap(".", "test", answer.path, f"no step runs its own `{VERIFY_ALL}`", VERIFY_ALL)
                )
            return own
        return None

    def _own_text(self, path: str) -> str:
        return re.sub(r"(?s)gates:begin.*?gates:end", "", self._text(path))

    def prefer(self, folder: str, projects: list[Project]) -> Iterator[Project]:
        """Takes from `projects` the commands that the targets of `folder` replace."""
        done: set[Purpose] = set()
        for target_file in self.target_files(folder):
            own = Project(target_file.tool, target_file.path)
            is_alone = folder == "." and not any(
                it.purpose == "test" for each in projects for it in each.commands
            )
            wanted: list[tuple[str, Purpose]] = [("test", "test"), ("lint", "lint")]
            # `check` is the GNU name for the tests, but elsewhere it often means the linters.
            if is_alone and target_file.tool == "make":
                wanted.insert(1, ("check", "test"))
            for name, purpose in wanted:
                if purpose in done:
                    continue
                if not (answer := self.own(target_file, name)):
                    if (doubt := target_file.has(name)).answer == "review" and purpose == name == "test":
                        own.note(f"`{name}` is left out, since {doubt.reason}", doubt.path)
                    continue
                work = self._work(target_file, name, folder)
                why = self._objection(target_file, answer, name, work)
                if why := why or self._worse_than_ours(work, projects):
                    own.note(f"`{name}` is left out, since {why}", answer.path)
                    continue
                done |= {purpose, "lint"} if "lint" in work.names else {purpose}
                _replace(own, name, purpose, answer, work, projects, version=self._version)
                if purpose == "test":
                    self._note_tests(work, folder)
                    own.setup += self._python_for(folder, projects)
            builds = own.notes or self.own(target_file, "all") or self.own(target_file, "build")
            if is_alone and builds and "test" not in done:
                own.untested = "it has no `test` that can be used"
            yield own


def _does(work: _Work, command: Command) -> bool:
    label, folder = command.name.partition(":")[0], command.member
    signs = [sign for labels, sign in _SAME_WORK.items() if re.fullmatch(labels, label)]
    return any(_shows(call, sign) for sign in signs for call in work.calls if call.folder == folder)


def _bypassed_runner(work: _Work, commands: list[Command]) -> str | None:
    """The tox, nox or pre-commit through which the project runs a tool that this recipe starts directly."""
    if any(call.words[0] in _INSTALL_THEIR_TOOLS for call in work.calls):
        return None
    words = (word for command in commands if _does(work, command) for word in command.table.get("run", ()))
    return next((word for word in words if word in _INSTALL_THEIR_TOOLS), None)


def _shows(call: scripts.Call, sign: str) -> bool:
    return bool(re.search(rf"(^| )({sign})( |$)", call.text)) and "install" not in call.words[:3]


def _launcher(replaced: list[Command], work: _Work) -> list[str]:
    """`uv run …` and the like, for a recipe that expects the project's environment to be active."""
    for run in (list(it.table["run"]) for it in replaced if it.ecosystem == "python"):
        if (
            run[0] in ("uv", "poetry", "pdm")
            and {"python", "ruff", "mypy"}.intersection(run)
            and not re.search(rf"\b{run[0]}\b", work.text)
        ):
            return run[: max(at for at, word in enumerate(run) if word in ("python", "ruff", "mypy"))]
    return []


def _replace(
    own: Project,
    name: str,
    purpose: Purpose,
    answer: Answer,
    work: _Work,
    projects: list[Project],
    *,
    version: int,
) -> None:
    here = [it for it in projects if it.folder == own.folder]
    counted = work.judged if version > 1 else work
    replaced = [it for project in projects for it in project.commands if _does(counted, it)]
    if runner := _bypassed_runner(counted, replaced):
        own.note(f"`{name}` starts its tools without {runner}, so check that CI installs them", answer.path)
    if purpose == "test":
        tests = [it for project in here for it in project.commands if it.purpose == "test"]
        # Version 1 took a recipe that shows no runner to run the folder's only suite, which it need not do.
        if version == 1 and len(tests) == 1 and not any(it.purpose == "test" for it in replaced):
            replaced += tests
        for project in here:
            project.untested = None
            project.notes += [it.reason for it in project.gaps]
            project.gaps.clear()
    needs = [it.name for project in here for it in project.commands if it.purpose == "install"]
    needs += [need for it in replaced for need in it.table.get("needs", ())]
    for project in projects:
        project.commands = [it for it in project.commands if it not in replaced]
    own.setup += [Setup("just")] if own.ecosystem == "just" else []
    own.add(
        f"{own.ecosystem}-{name}",
        purpose,
        [*_launcher(replaced, work), own.ecosystem, name],
        requires=[own.ecosystem],
        source=answer.path,
        needs=list(dict.fromkeys(needs)),
        tests=scripts.recorded_runner(work.calls, work.text) if purpose == "test" else None,
        calls=work.calls,
    )


def _add_verify_all(own: Project, work: _Work, projects: list[Project]) -> None:
    """The other steps stay, unless they are targets that it makes. It may run only a part of what they do."""
    commands = [command for project in projects for command in project.commands if command.member == "."]
    made = [command for command in commands if command.table.get(own.ecosystem) in work.names]
    for project in projects:
        project.commands = [command for command in project.commands if command not in made]
    own.setup += [Setup("just")] if own.ecosystem == "just" else []
    own.add(
        f"{own.ecosystem}-{VERIFY_ALL}",
        "test",
        [
            *_launcher([command for command in commands if _does(work, command)], work),
            own.ecosystem,
            VERIFY_ALL,
        ],
        requires=[own.ecosystem],
        needs=[command.name for command in commands if command.purpose == "install"],
        tests=scripts.recorded_runner(work.calls, work.text),
        calls=work.calls,
    )
