"""CMake: each outermost project, and CTest, whose JUnit report shows which tests ran."""

import re
import shlex
from collections.abc import Iterator

from gates.tools.discovery.project import MAKE_OUTPUT_FOLDER, OUTPUT_FOLDER, Project
from gates.tools.discovery.tree import Tree, folder_of, is_within

_LISTS = "CMakeLists.txt"
_ENABLES_TESTS = rb"(?i)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)"
# An option that switches the tests on, such as FOO_BUILD_TESTS. It is often off by default.
_TESTS_OPTION = re.compile(
    rb"(?im)^\s*\w*option\s*\(\s*(?!NO_|SKIP_|DISABLE_)"
    rb"((?:[a-z0-9]+_|(?:\w+_)?(?:BUILD|ENABLE|WITH)_)(?:UNIT_?)?TEST(?:S|ING)?)\s"
)
# Beside one of these, CMake is started by that build and with its settings.
_OTHER_BUILDS = (
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "package.json",
    "build.gradle",
    "build.gradle.kts",
)


def find(tree: Tree) -> Iterator[Project]:
    folders: list[str] = []
    for path in tree.manifests(re.escape(_LISTS)):
        folder = folder_of(path)
        if any(is_within(folder, outer) for outer in folders) or not tree.mentions(
            path, rb"(?i)^\s*project\s*\("
        ):
            continue
        folders.append(folder)
        scripts = [*tree.below(folder, _LISTS), *tree.below(folder, ".cmake")]
        has_tests = any(tree.mentions(script, _ENABLES_TESTS) for script in scripts)
        if has_tests or not tree.nearest(folder, *_OTHER_BUILDS):
            yield _described(tree, Project("cmake", path), has_tests=has_tests)
    tree.passed_over -= {path for folder in folders for path in tree.below(folder, _LISTS)}


def _described(tree: Tree, project: Project, *, has_tests: bool) -> Project:
    options = [f"-D{name.decode()}=ON" for name in _TESTS_OPTION.findall(tree.read(project.source) or b"")]
    configure = shlex.join(["cmake", "-S", ".", "-B", OUTPUT_FOLDER, *options])
    script = f"{MAKE_OUTPUT_FOLDER}\n{configure}\ncmake --build {OUTPUT_FOLDER}\n"
    build = project.add("cmake-build", "build", ["cmake"], script=script)
    if has_tests:
        words = ["ctest", "--test-dir", OUTPUT_FOLDER, "--output-on-failure", "--output-junit", "ctest.xml"]
        project.add("ctest", "test", words, needs=[build], tests="junit", report=f"{OUTPUT_FOLDER}/ctest.xml")
    else:
        project.untested = "it does not call `enable_testing`"
    return project
