"""Ruby: RSpec, or the `test` task of Rake or Rails. A JUnit report shows which tests ran, if a gem writes one."""

import shlex
from collections.abc import Iterator

from gates.tools.discovery.project import MAKE_OUTPUT_FOLDER, OUTPUT_FOLDER, Gap, Project, Setup
from gates.tools.discovery.tree import Tree, folder_of, join

_MANIFESTS = r"Gemfile|Rakefile|\.rspec|.+\.gemspec"
_TEST_TASK = rb"""TestTask|^\s*task[ (]+(:test\b|test:|["']test["'])"""


def find(tree: Tree) -> Iterator[Project]:
    by_folder: dict[str, list[str]] = {}
    for path in tree.manifests(_MANIFESTS):
        by_folder.setdefault(folder_of(path), []).append(path)
    for folder, manifests in by_folder.items():
        project = Project("ruby", tree.first(folder, "Gemfile") or manifests[0])
        specs = list(tree.below(join(folder, "spec"), "_spec.rb"))
        tests = list(tree.below(join(folder, "test"), ".rb"))
        if specs:
            _add_rspec(tree, project, manifests)
        if tests:
            _add_minitest(tree, project, tests)
        yield project


def _launcher(tree: Tree, project: Project) -> tuple[list[str], list[str]]:
    """The words before a program's name, and the steps that it needs."""
    pinned = tree.read(tree.nearest(project.folder, ".ruby-version") or "") or b""
    project.setup.append(Setup("ruby", version=pinned.decode("utf-8-sig", "replace").strip()))
    if not tree.nearest(project.folder, "Gemfile"):
        return [], []
    installs = [command.name for command in project.commands if command.purpose == "install"]
    # `bundle check` needs no network.
    script = "bundle check || bundle install"
    return ["bundle", "exec"], installs or [
        project.add("bundle-install", "install", ["bundle"], script=script)
    ]


def _add_rspec(tree: Tree, project: Project, manifests: list[str]) -> None:
    launcher, needs = _launcher(tree, project)
    words = [*launcher, "rspec"]
    project.setup += [] if launcher else [Setup("rspec")]
    lists = filter(None, (*manifests, tree.nearest(project.folder, "Gemfile")))
    if not any(tree.mentions(path, rb"^[^#\n]*rspec_junit_formatter") for path in lists):
        project.add("rspec", "test", words, needs=needs)
        project.note("gates cannot tell which of its tests ran; add the gem rspec_junit_formatter")
        return
    report = f"{OUTPUT_FOLDER}/rspec.xml"
    formats = ["--format", "progress", "--format", "RspecJunitFormatter", "--out", report]
    script = f"{MAKE_OUTPUT_FOLDER}\n{shlex.join([*words, *formats])}\n"
    project.add("rspec", "test", words, script=script, needs=needs, tests="junit", report=report)


def _add_minitest(tree: Tree, project: Project, tests: list[str]) -> None:
    rakefile = tree.first(project.folder, "Rakefile")
    if tree.first(project.folder, "config/application.rb"):
        program = "rails"
    elif rakefile and tree.mentions(rakefile, _TEST_TASK):
        program = "rake"
        _note_what_rake_misses(tree, project, rakefile, tests)
    else:
        project.lacks("test", "no Rakefile has a `test` task for the tests under test/")
        return
    launcher, needs = _launcher(tree, project)
    words, label = [*launcher, program, "test"], f"{program}-test"
    if not any(tree.mentions(path, rb"^\s*Minitest::Reporters\.use!") for path in tests):
        project.add(label, "test", words, needs=needs)
        project.note("gates cannot tell which of its tests ran; use the gem minitest-reporters")
        return
    report = f"{OUTPUT_FOLDER}/TEST-*.xml"
    # That reporter takes the place of the one for the terminal, so the step has to show what failed.
    script = (
        f"{MAKE_OUTPUT_FOLDER}\n"
        f"export MINITEST_REPORTER=JUnitReporter MINITEST_REPORTERS_REPORTS_DIR={OUTPUT_FOLDER}\n"
        f"{shlex.join(words)} || {{ grep -h -A 9 -E '<(failure|error)' {report}; exit 1; }}\n"
    )
    project.add(label, "test", words, script=script, needs=needs, tests="junit", report=report)


def _note_what_rake_misses(tree: Tree, project: Project, rakefile: str, tests: list[str]) -> None:
    if tree.mentions(rakefile, rb"pattern|test_files|Minitest::TestTask") or not tree.mentions(
        rakefile, rb"TestTask"
    ):
        return
    found = join(project.folder, "test/test")
    if missed := [path for path in tests if path.endswith("_test.rb") and not path.startswith(found)]:
        why = (
            "Rake's task runs only test/test*.rb unless it is given a `pattern`, and would not run this file"
        )
        project.gaps.append(Gap(project.folder, "test", missed[0], why, f"Rake in {project.folder}"))
