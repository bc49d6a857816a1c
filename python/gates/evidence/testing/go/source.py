"""The tests in Go source. `go test -list` would run TestMain, and sees no file that a build constraint leaves out."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from gates.errors import GatesError
from gates.evidence.syntax import Language, UnparsedError, decode
from gates.evidence.syntax.source import unreadable
from gates.evidence.syntax.tree import Node, field, parse, text_of, walk
from gates.evidence.testing.adapter import Case, Listed, Listing, Suite
from gates.process.capture import capture
from gates.process.command import Command

_OUTPUT = re.compile(r"(?://|/\*)[\s/]*(unordered )?output:", re.IGNORECASE)
_CONSTRAINT = re.compile(r"^//go:build (.+)", re.MULTILINE)
_TEMPLATE = "{{range .TestGoFiles}}{{$.Dir}}/{{.}}\n{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}\n{{end}}"


def list_tests(suite: Suite) -> Listing:
    listing, folder = Listing(), PurePosixPath(suite.cwd.relative_to(suite.root))
    paths = [PurePosixPath(it) for it in suite.files.paths() if it.endswith(("_test.go", "go.mod"))]
    modules = {path.parent for path in paths if path.name == "go.mod"}
    by_module: dict[PurePosixPath, list[PurePosixPath]] = {}
    for path in paths:
        if path.suffix == ".go" and path.is_relative_to(folder) and _is_seen_by_go(path.relative_to(folder)):
            module = next((it for it in path.parents if it in modules), folder)
            by_module.setdefault(module, []).append(path)
    for module, files in by_module.items():
        built = _built(suite, module)
        nested = None if folder.is_relative_to(module) else f"`./...` does not enter the module in {module}"
        # Those that are built come first, so that a name stands for the test that can run here.
        tests: dict[Case, Listed] = {}
        for path, is_built in sorted(
            ((it, built is None or (suite.root / it).resolve() in built) for it in files),
            key=lambda it: not it[1],
        ):
            for test in _tests_in(suite, path, listing, is_built=is_built):
                if (
                    twin := tests.setdefault(test.case, test._replace(why=test.why or nested))
                ).path != test.path:
                    listing.unchecked["same-name"] += 1
                    listing.notes.append(f"no run tells {test.case.name} in {path} from that in {twin.path}")
        listing.tests += tests.values()
    return listing


def _is_seen_by_go(path: PurePosixPath) -> bool:
    return not any(part in ("testdata", "vendor") or part.startswith(("_", ".")) for part in path.parts)


def _built(suite: Suite, module: PurePosixPath) -> set[Path] | None:
    """The test files that go builds here. It only words `why`, so a module that go cannot load is still listed."""
    words = list(suite.launcher or ["go"])
    go = list(takewhile(lambda word: word != "test", words))
    go = ["env", *go] if go and "=" in go[0] else go
    argv = [*go, "list", "-e", "-find", *_tags(words), "-f", _TEMPLATE, "./..."]
    # A -mod=mod in GOFLAGS would let it write go.mod.
    env = {**suite.env, "GOFLAGS": re.sub(r"-mod=mod\b", "-mod=readonly", suite.env.get("GOFLAGS", ""))}
    done = capture(Command(argv, env, suite.root / module))
    if done.ending.succeeded:
        return {Path(line).resolve() for line in done.stdout.decode(errors="surrogateescape").splitlines()}
    if suite.launcher:
        raise GatesError(
            f"`{' '.join(go)} list` fails in {module}: {done.complaint()}. "
            'Mend [tests.list], as in go = "go test -tags=integration"'
        )
    return None


def _tags(words: Sequence[str]) -> Iterator[str]:
    for at, word in enumerate(words):
        if re.match(r"--?tags(=|$)", word):
            yield from words[at : at + (1 if "=" in word else 2)]


def _tests_in(suite: Suite, path: PurePosixPath, listing: Listing, *, is_built: bool) -> Iterator[Listed]:
    try:
        if (data := suite.files.read(str(path))) is None:
            raise unreadable()
        tree = parse(text := decode(data, Language.GO), Language.GO)
    except UnparsedError as error:
        listing.unchecked[error.reason] += 1
        listing.notes.append(f"the tests of {path} are not listed, since {error}")
        # With no names to go by, any test of the package stands for them.
        yield Listed(Case(str(path.parent), ""), str(path), error.line)
        return
    why = None
    if not is_built:
        constraint = _CONSTRAINT.search(text.partition("\npackage ")[0])
        why = "its file is for another GOOS or GOARCH"
        if constraint:
            why = f"its file is left out of the build here, and has `//go:build {constraint[1].strip()}`"
    for node in tree.root.named_children:
        if node.type == "function_declaration" and _is_test(node):
            case = Case(str(path.parent), text_of(field(node, "name")))
            yield Listed(case, str(path), tree.data.count(b"\n", 0, node.start_byte) + 1, why)


def _is_test(function: Node) -> bool:
    named = re.fullmatch(r"(Test|Fuzz|Example)(.*)", text_of(field(function, "name")))
    if not named or named[2][:1].islower():
        return False
    parameters = [it for it in _children(field(function, "parameters")) if it.type != "comment"]
    if named[1] == "Example":
        return not parameters and not field(function, "result") and _has_output(function)
    wanted = "T" if named[1] == "Test" else "F"
    return len(parameters) == 1 and re.split(r"\W", text_of(field(parameters[0], "type")))[-1] == wanted


def _children(node: Node | None) -> list[Node]:
    return node.named_children if node else []


def _has_output(example: Node) -> bool:
    """Go runs an example only if its last group of comments begins with `Output:`."""
    source, offset = example.text or b"", example.start_byte
    first: Node | None = None
    previous: Node | None = None
    for comment in (it for it in walk(example) if it.type == "comment"):
        gap = source[previous.end_byte - offset : comment.start_byte - offset] if previous else b"start"
        # A comment that follows code on its line is a group of its own.
        before = source[: previous.start_byte - offset] if previous else b""
        if gap.strip() or gap.count(b"\n") > 1 or before.rpartition(b"\n")[2].strip():
            first = comment
        previous = comment
    return bool(first and _OUTPUT.match(source[first.start_byte - offset :].decode()))
