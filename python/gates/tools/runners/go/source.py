"""The tests in Go source. `go test -list` would run TestMain, and sees no file that a build constraint leaves out.

Nothing is compiled. `go list` is asked only which files are built here, to explain why a test was missed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from gates.errors import GatesError
from gates.languages import find_tests
from gates.languages.source import Language, decode, read_source
from gates.process.capture import capture
from gates.process.command import Command
from gates.tools.runners.adapter import Case, Listed, Listing, Suite

_CONSTRAINT = re.compile(r"^//go:build (.+)", re.MULTILINE)
_TEMPLATE = "{{range .TestGoFiles}}{{$.Dir}}/{{.}}\n{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}\n{{end}}"


def list_tests(suite: Suite, *, asks_go: bool = True) -> Listing:
    listing, folder = Listing(), PurePosixPath(suite.cwd.relative_to(suite.root))
    paths = [PurePosixPath(it) for it in suite.files.paths() if it.endswith(("_test.go", "go.mod"))]
    modules = {path.parent for path in paths if path.name == "go.mod"}
    by_module: dict[PurePosixPath, list[PurePosixPath]] = {}
    for path in paths:
        if path.suffix == ".go" and path.is_relative_to(folder) and _is_seen_by_go(path.relative_to(folder)):
            module = next((it for it in path.parents if it in modules), folder)
            by_module.setdefault(module, []).append(path)
    for module, files in by_module.items():
        built = _built(suite, module) if asks_go else None
        listing.seen.update(map(str, files))
        nested = (
            None
            if folder.is_relative_to(module) or not asks_go
            else f"`./...` does not enter the module in {module}"
        )
        # Those that are built come first, so that a name stands for the test that can run here.
        listed: dict[Case, Listed] = {}
        for path, is_built in sorted(
            ((it, None if built is None else (suite.root / it).resolve() in built) for it in files),
            key=lambda it: it[1] is False,
        ):
            for test in _tests_in(suite, path, listing, is_built=is_built):
                if (
                    twin := listed.setdefault(test.case, test._replace(why=test.why or nested))
                ).path != test.path:
                    listing.unchecked["same-name"] += 1
                    listing.notes.append(
                        f"{test.case.name} is defined in both {path} and {twin.path}, and a run does not show which it executed"
                    )
        listing.tests += listed.values()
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


def _tests_in(
    suite: Suite, path: PurePosixPath, listing: Listing, *, is_built: bool | None
) -> Iterator[Listed]:
    data = suite.files.read(str(path))
    found, error = read_source(str(path), data, find_tests)
    if error:
        listing.unchecked[error.reason] += 1
        listing.notes.append(f"not all tests of {path} are listed, since {error}")
        # With no names to go by, any test of the package stands for them.
        yield Listed(Case(str(path.parent), ""), str(path), error.line)
    constraint = _CONSTRAINT.search(decode(data or b"", Language.GO).partition("\npackage ")[0])
    why = f"its file has `//go:build {constraint[1].strip()}`" if constraint and is_built is None else None
    if is_built is False:
        why = "its file is for another GOOS or GOARCH"
        if constraint:
            why = f"its file is left out of the build here, and has `//go:build {constraint[1].strip()}`"
    for test in found.tests if found else ():
        yield Listed(Case(str(path.parent), test.name), str(path), test.span.line, why)
