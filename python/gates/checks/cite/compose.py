"""`--new`: a citation that is right today."""

from pathlib import PurePosixPath

from gates.checks.cite.places import split_lines
from gates.errors import GatesError
from gates.wording import count, nearest, some, spell
from gates.workspace.repo import INDEX, Repo


def compose(repo: Repo, typed: str) -> str:
    """From `PATH:LINE[-END]` or `PATH::NAME`."""
    file, _, name = typed.partition("::")
    file, lines = (file, None) if name else split_lines(typed)
    if not name and not lines:
        raise GatesError(f"--new takes PATH:LINE, PATH:LINE-END or PATH::NAME, not `{typed}`")
    return citation_of(repo, repo.relative_or_rooted(file), lines, name)


def citation_of(repo: Repo, path: str, lines: tuple[int, int] | None, name: str = "") -> str:
    """Without `lines`, it is of the definition of `name`."""
    source = repo.ask(lambda engine: engine.source(path))
    if source is None:
        folder = (repo.root / path).parent
        near = (
            nearest(path.rpartition("/")[2], (it.name for it in folder.iterdir()))
            if folder.is_dir()
            else None
        )
        hint = f"did you mean {near}?" if near and not (repo.root / path).exists() else "check the path"
        raise GatesError(f"{path} is not a text file of this repository; {hint}")
    if repo.read(INDEX, path) is None and not _is_in_submodule(repo, path):
        raise GatesError(
            f"git does not track {path}, so a citation of it could not be checked; `git add` it first"
        )
    if lines is None:
        found = source.definitions(name)
        if len(found) > 1:
            raise GatesError(
                f"{path} defines `{name}` at lines {some([*map(str, found)], 8)}; add its class or module, as in Class.name, or give a line"
            )
        if not found:
            near = nearest(name, (it for it in source.names() if it != name))
            raise GatesError(
                f"{path} does not define `{name}`; {f'did you mean `{near}`?' if near else 'give a line instead'}"
            )
        lines = found[0], found[0]
    if not 0 < lines[0] <= lines[1] <= source.line_count:
        raise GatesError(
            f"{spell(path, *lines)} is not within {path}, which has {count(source.line_count, 'line')}"
        )
    if not source.has_word(*lines):
        raise GatesError(
            f"{spell(path, *lines)} is blank or only punctuation, so it could not be checked; cite a line with words"
        )
    citation = f"`{spell(path, *lines)}`"
    subject = name or source.name_at(*lines)
    return f"`{subject}` ({citation})" if subject else citation


def _is_in_submodule(repo: Repo, path: str) -> bool:
    return any((repo.root / folder / ".git").exists() for folder in PurePosixPath(path).parents[:-1])
