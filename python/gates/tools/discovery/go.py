"""Go: every tracked module that the go command would see."""

import re
from collections.abc import Iterator

from gates.tools.discovery.project import Project, Setup
from gates.tools.discovery.tree import Tree, folder_of, join

_HIDDEN = re.compile(r"(^|/)(testdata/|vendor/|[._])")
# A file that is built only with a tag of the project's own, such as `tools` or `integration`.
_TAGGED = rb"^//go:build (?!(linux|unix|darwin|amd64|arm64|cgo|gc)\b)\w+\s*$"
_TEST = rb"^func (Test(?!Main\()|Fuzz)\w*\(|^\s*// (Unordered o|O)utput:"


def find(tree: Tree) -> Iterator[Project]:
    manifests = [path for path in tree.paths if path.rpartition("/")[2] == "go.mod"]
    modules = [folder_of(path) for path in manifests]
    for path in sorted(manifests, key=lambda path: path.split("/")[:-1]):
        if _HIDDEN.search(path):
            tree.passed_over.add(path)
            continue
        project = Project("go", path)
        with project.reading():
            _describe(tree, project, modules)
        yield project


def _is_left_out_of_workspace(tree: Tree, folder: str) -> bool:
    if not (work := tree.nearest(folder, "go.work")):
        return False
    uses = re.findall(r"(?m)^\s*use\s*(\([^)]*\)|.+)", re.sub(r"//.*", "", tree.text(work)))
    return folder not in {join(folder_of(work), it) for it in re.findall(r'[^\s()"`]+', " ".join(uses))}


def _describe(tree: Tree, project: Project, modules: list[str]) -> None:
    if not re.search(r"(?m)^\s*module\b", tree.text(project.source)):
        project.untested = "it names no module"
        return
    sources = [
        path
        for path in tree.below(project.folder, ".go", without=modules)
        if not _HIDDEN.search(path) and not tree.mentions(path, _TAGGED)
    ]
    if not sources:
        project.untested = "the module has no package"
        return
    env = ["GOWORK=off"] if _is_left_out_of_workspace(tree, project.folder) else []
    project.setup.append(Setup("go", project.source))
    if not all(path.endswith("_test.go") for path in sources):
        # Without -o, a lone main package leaves its binary in the tree.
        project.add("go-build", "build", ["go", "build", "-o", "/dev/null", "./..."], env=env, inputs=[])
    # `go test` runs those of vet's checks that are never wrong. The rest fail sound projects.
    if source := tree.automated(rb"go[ -]vet\b"):
        project.add("go-vet", "lint", ["go", "vet", "./..."], source=source, env=env, inputs=[])
    if any(path.endswith("_test.go") and tree.mentions(path, _TEST) for path in sources):
        project.add("go-test", "test", ["go", "test", "./..."], env=env, tests="go", inputs=[])
    else:
        project.untested = "the module has no test that builds without a tag"
