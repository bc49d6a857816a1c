"""The languages whose sources or tests no step covers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from gates.languages.signs_of_tests import holds_tests, is_named_like_a_test
from gates.tools.discovery.project import Command, Ecosystem, Gap, Project
from gates.tools.discovery.scripts import Call
from gates.tools.discovery.tree import Tree, folder_of, is_aside, is_within, join, upwards
from gates.wording import count

_JVM: Sequence[Ecosystem] = ("maven", "gradle")
# The endings of each language's files, and the builds that can run its tests.
_LANGUAGES: dict[str, tuple[str, Sequence[Ecosystem]]] = {
    "Python": (".py", ["python"]),
    "Rust": (".rs", ["cargo"]),
    "Go": (".go", ["go"]),
    "JavaScript": (".js .jsx .mjs .cjs .vue .svelte", ["node"]),
    "TypeScript": (".ts .tsx .mts .cts", ["node"]),
    "Java": (".java", _JVM),
    "Kotlin": (".kt", _JVM),
    "Scala": (".scala", _JVM),
    "Groovy": (".groovy", _JVM),
    "C#": (".cs", ["dotnet"]),
    "F#": (".fs", ["dotnet"]),
    "Visual Basic": (".vb", ["dotnet"]),
    "Ruby": (".rb", ["ruby"]),
    "Zig": (".zig", ["zig"]),
    "C": (".c", ["cmake", "zig"]),
    "C++": (".cc .cpp .cxx", ["cmake", "zig"]),
    "Objective-C or MATLAB": (".m .mm", ["cmake"]),
    "Fortran": (".f90", ["cmake"]),
    "Shell": (".sh .bash .bats", []),
    "PowerShell": (".ps1 .psm1", []),
    "PHP": (".php", []),
    "Swift": (".swift", []),
    "Dart": (".dart", []),
    "Elixir": (".ex .exs", []),
    "Erlang": (".erl", []),
    "Haskell": (".hs", []),
    "OCaml": (".ml", []),
    "Clojure": (".clj", []),
    "Crystal": (".cr", []),
    "Julia": (".jl", []),
    "Lua": (".lua", []),
    "Nim": (".nim", []),
    "Perl": (".pl .pm .t", []),
    "R": (".R", []),
    "Solidity": (".sol", []),
}
_BY_ENDING = {ending: language for language, (endings, _) in _LANGUAGES.items() for ending in endings.split()}
# Folders of what tests read, and copies of other projects, such as `googletest-1.16.0`.
_NOT_THE_PROJECTS_TESTS = re.compile(
    r"(?i)(^|/)(data|resources|assets|static|snapshots|corpus|cases|g(oogle)?(test|mock)|[^/]+-v?\d+\.\d[\d.]*)/"
)
_PYTHON_RUNNERS = {"pytest", "py.test", "unittest"}
# The path after one of these does not choose tests.
_OTHER_PATHS = {
    "--cov",
    "--ignore",
    "--deselect",
    "--rootdir",
    "--source",
    "-t",
    "--top-level-directory",
    "-p",
    "--pattern",
}


class Reach(NamedTuple):
    """The folders that steps work on, with all below them."""

    built: set[tuple[Ecosystem, str]]
    tested: set[tuple[Ecosystem, str]]

    @classmethod
    def of(cls, projects: Sequence[Project]) -> "Reach":
        commands = [command for project in projects for command in project.commands]
        built = {(command.ecosystem, command.member) for command in commands if command.purpose != "install"}
        tested = {(command.ecosystem, command.member) for command in commands if command.purpose == "test"}
        tested |= {(project.ecosystem, project.folder) for project in projects if project.is_tested}
        # Ruby's runners look in one folder, where the others search the whole project.
        in_ruby = {pair for pair in tested if pair[0] == "ruby"}
        tested -= in_ruby
        tested |= {(build, join(folder, name)) for build, folder in in_ruby for name in ("spec", "test")}
        return cls(built, tested)

    def narrowed(self, tree: Tree, commands: Sequence[Command]) -> "Reach":
        """A target or task may run only some of Python's tests. If it records none, `gates tests` cannot notice."""
        tested = set(self.tested)
        for folder in {command.member for command in commands}:
            here = [it for it in commands if it.member == folder and it.purpose == "test"]
            if any("tests" in it.table or (it.ecosystem == "python" and not it.calls) for it in here):
                continue
            runners = _PYTHON_RUNNERS | {"tox", "nox"}
            chosen = [
                _chosen_tests(tree, call) for it in here for call in it.calls if runners & {*call.words}
            ]
            if chosen and all(chosen):
                tested.discard(("python", folder))
                tested.update(("python", path) for paths in chosen for path in paths)
        return self._replace(tested=tested)


def _chosen_tests(tree: Tree, call: Call) -> list[str]:
    """The test files under the paths that a command names. Empty if it names none, or computes its arguments."""
    if call.folder is None or "$" in call.text or _PYTHON_RUNNERS.isdisjoint(call.words):
        return []
    paths = (
        join(call.folder, word.removeprefix("--start-directory=").partition("::")[0])
        for before, word in pairwise(call.words)
        if before not in _OTHER_PATHS
    )
    tests = [
        path for path in tree.below(call.folder, ".py") if is_named_like_a_test(posixpath.basename(path))
    ]
    return [test for path in paths for test in tests if _names(path, test)]


def _names(argument: str, test: str) -> bool:
    """By its path, its folder or a pattern; or, as unittest allows, with dots."""
    dotted, module = argument.replace(".", "/"), test.removesuffix(".py")
    by_dots = is_within(module, dotted) or is_within(dotted, module)
    return by_dots or is_within(test, argument) or fnmatchcase(test, argument)


class Uncovered(NamedTuple):
    # For tests that surely run in no step. They make `gates run` fail.
    gaps: list[Gap]
    # Sentences about the rest.
    notes: list[str]


def find(tree: Tree, reach: Reach, scripted: Sequence[str]) -> Uncovered:
    """`scripted` are the folders with a test step that may run anything, since it starts a script."""
    tests, sources = defaultdict(list), defaultdict(list)
    for path, language, is_built in _untested_files(tree, reach):
        if holds_tests(path, tree.read):
            tests[language].append(path)
        elif not is_built:
            sources[language].append(path)
    found = Uncovered([], [])
    for language, paths in tests.items():
        sure = [path for path in paths if _surely_runs_nowhere(path, scripted)]
        others = len(sure or paths) - 1
        where = f"this {language} file" + (f", or in {count(others, 'other')}" if others else "")
        if sure:
            found.gaps.append(Gap(".", "test", sure[0], f"no step runs the tests in {where}", language))
        else:
            found.notes.append(f"{paths[0]}: no step is known to run the tests in {where}")
    if sources:
        listed = (
            f"{language} ({count(len(paths), 'file')}, such as {min(paths, key=is_aside)})"
            for language, paths in sorted(sources.items(), key=lambda pair: -len(pair[1]))
        )
        found.notes.append(f"no step is known to build or test the sources in {', '.join(listed)}")
    return found


def _untested_files(tree: Tree, reach: Reach) -> Iterator[tuple[str, str, bool]]:
    """Each with its language, and whether a step at least builds or lints it."""
    for path in tree.paths:
        if language := _BY_ENDING.get(posixpath.splitext(path)[1]):
            builds = {(build, place) for build in _LANGUAGES[language][1] for place in upwards(path)}
            if builds.isdisjoint(reach.tested):
                yield path, language, not builds.isdisjoint(reach.built)


def _surely_runs_nowhere(path: str, scripted: Sequence[str]) -> bool:
    """A file in a folder of tests may be only the input of one, unless its own name says otherwise."""
    is_input = is_aside(path) or _NOT_THE_PROJECTS_TESTS.search(path)
    is_a_test = is_named_like_a_test(posixpath.basename(path)) or path.endswith((".bats", ".t"))
    return is_a_test and not is_input and set(scripted).isdisjoint(upwards(folder_of(path)))
