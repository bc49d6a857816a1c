"""`verify-all`, as a Make target or a Just recipe."""

from gates.adopt.model import File, Part, State
from gates.errors import GatesError
from gates.tools import just, make
from gates.tools.adoption import blocks
from gates.tools.adoption.blocks import UnusableError
from gates.tools.discovery.targets import VERIFY_ALL as NAME
from gates.workspace.repo import WORKING_TREE, Repo

# The `+` hands make's jobserver on.
_TARGET = f".PHONY: {NAME}\n{NAME}:\n\t+gates run\n"
_RECIPE = f"# Run every step of the gates config\n{NAME}:\n    gates run\n"
_GENERATORS = ("Makefile.am", "Makefile.in", "Makefile.PL", "GNUmakefile.in", "BSDmakefile", "CMakeLists.txt")


def plan(repo: Repo) -> Part:
    try:
        readers = [(make.read(repo, WORKING_TREE, ""), _TARGET), (just.read(repo, WORKING_TREE, ""), _RECIPE)]
    except GatesError as error:
        return Part(State.SKIPPED, reason=str(error))
    present = [(reader, body) for reader, body in readers if reader]
    for reader, body in present:
        if _has_marker(repo, reader.path) and (file := File.read(repo, reader.path)).block:
            return file.holding(body)
    answers = [(reader.path, reader.has(NAME), body) for reader, body in present]
    for path, answer, _ in answers:
        if answer.answer == "declared":
            return Part(State.KEPT, path, f"it has its own `{NAME}`")
    for path, answer, body in answers:
        # An empty file has no default to lose.
        if not repo.is_ignored(path) and (answer.is_free or not File.read(repo, path).text.strip()):
            return File.read(repo, path).holding(body)
    for path, answer, _ in answers:
        if repo.is_ignored(path):
            raise UnusableError(path, "git ignores it", "use `gates run`")
        why = answer.reason if answer.answer == "review" else "it might change the default, or be misread"
        problem = f"`{NAME}` cannot safely be appended: {why}"
        raise UnusableError(answer.path, problem, "add one that calls `gates run`", answer.line)
    if repo.is_ignored("Makefile") or any((repo.root / name).exists() for name in _GENERATORS):
        raise UnusableError("Makefile", "the build seems to generate it", "use `gates run`")
    return File.read(repo, "Makefile").holding(_TARGET)


def command(path: str) -> str:
    return f"{'make' if path.lower().endswith('makefile') else 'just'} {NAME}"


def _has_marker(repo: Repo, path: str) -> bool:
    return b"gates:" in (blocks.read_file(repo, WORKING_TREE, path) or b"")
