"""Maven and Gradle: each build once, with all of its modules. Their JUnit reports show which tests ran."""

import re
from collections.abc import Iterator
from functools import partial

from gates.tools.discovery.project import Project, Setup
from gates.tools.discovery.tree import Tree, folder_of, is_within, join, relative
from gates.workspace.graph import reachable

_GRADLE = r"(settings|build)\.gradle(\.kts)?"
_SOURCES = (".java", ".kt", ".groovy", ".scala")
_IN_TESTS = re.compile(r"(^|/)(src/\w*[tT]est|tests?)/")


def find(tree: Tree) -> Iterator[Project]:
    modules: set[str] = set()
    maven = []
    for path in tree.manifests(r"pom\.xml"):
        if (folder := folder_of(path)) not in modules:
            project = Project("maven", path)
            modules.update(reachable([folder], partial(_modules_in, tree)))
            _describe_maven(tree, project)
            maven.append(folder)
            yield project
    tree.passed_over -= {join(folder, "pom.xml") for folder in modules}

    builds: list[str] = []
    for path in tree.manifests(_GRADLE):
        folder = folder_of(path)
        is_inside = any(is_within(folder, build) for build in builds)
        has_settings = tree.first(folder, "settings.gradle", "settings.gradle.kts")
        # A build with two descriptions needs to run only once.
        if folder in (*maven, *builds) or (is_inside and not has_settings):
            continue
        builds.append(folder)
        project = Project("gradle", path)
        _describe_gradle(tree, project)
        # The outer build compiles what it includes, but runs none of its tests.
        if not (is_inside and project.untested):
            yield project


def _modules_in(tree: Tree, folder: str) -> list[str]:
    path = tree.first(folder, "pom.xml")
    text = re.sub(rb"(?s)<!--.*?-->", b"", (path and tree.read(path)) or b"").decode(errors="replace")
    names = re.findall(r"<(?:module|subproject)>\s*([^<]*?)(?:/pom\.xml)?\s*</", text)
    return [join(folder, name) for name in names]


def _program(tree: Tree, project: Project, name: str) -> str:
    """The project's wrapper pins the version."""
    project.setup.append(Setup("java", tree.nearest(project.folder, ".java-version")))
    wrapper = tree.nearest(project.folder, f"{name}w")
    return f"./{relative(wrapper, project.folder)}" if wrapper else name


def _add(tree: Tree, project: Project, label: str, words: list[str], report: str) -> None:
    sources = [
        relative(path, project.folder) for path in tree.below(project.folder, "") if path.endswith(_SOURCES)
    ]
    if any(map(_IN_TESTS.search, sources)):
        project.add(label, "test", words, tests="junit", report=report)
    elif sources:
        project.add(label, "build", words)
        project.untested = "it has no source under src/test"
    else:
        project.untested = "it has no source in Java, Kotlin, Groovy or Scala"
        project.setup.clear()


def _describe_maven(tree: Tree, project: Project) -> None:
    words = [_program(tree, project, "mvn"), "--batch-mode", "verify"]
    _add(tree, project, "maven-verify", words, "**/target/*-reports/TEST-*.xml")


def _describe_gradle(tree: Tree, project: Project) -> None:
    # A task that is up to date writes no report, and a daemon would outlive the step.
    words = [_program(tree, project, "gradle"), "check", "--rerun-tasks", "--no-daemon"]
    _add(tree, project, "gradle-check", words, "**/build/test-results/**/TEST-*.xml")
