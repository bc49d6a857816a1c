"""The spawns of the files in scope, beside their pins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from gates.checks import selection
from gates.checks.gate import Scope
from gates.checks.spawns import languages, pins
from gates.checks.spawns.site import Fate, Site
from gates.evidence.syntax import UnparsedError, decode, language_of
from gates.evidence.syntax.source import unreadable
from gates.workspace import Workspace
from gates.workspace.repo import INDEX


@dataclass
class Census:
    pins: Mapping[str, pins.Pin]
    # Every file that was examined.
    sites: dict[str, list[Site]] = field(default_factory=dict)
    unparsed: dict[str, UnparsedError] = field(default_factory=dict)
    parsed: int = 0

    def take(self, sources: Iterable[tuple[str, bytes | None]]) -> "Census":
        for path, data in sources:
            if data is None:
                self.unparsed[path] = unreadable()
            elif language := language_of(path):
                try:
                    sites = languages.sites_in(decode(data, language), language)
                except UnparsedError as error:
                    self.unparsed[path] = error.with_traceback(None)
                else:
                    self.sites[path] = sites or []
                    self.parsed += sites is not None
        return self

    def unsupervised(self, path: str) -> list[Site]:
        return [site for site in self.sites.get(path, ()) if site.fate is Fate.UNSUPERVISED]

    def pinned(self, path: str) -> int:
        return self.pins[path].spawns if path in self.pins else 0


def survey(workspace: Workspace, scope: Scope) -> tuple[Census, selection.Selection]:
    repo = workspace.repo
    pinned = pins.read(repo, scope.view)
    staged = repo.changed_paths(INDEX, scope.since) if scope.view == INDEX else None
    is_all_affected = staged is None or not staged.isdisjoint((pins.PATH, workspace.config.file))

    def is_asked(path: str) -> bool:
        return selection.is_in(scope, path) and (is_all_affected or path in (staged or ()))

    # A pinned file may be named after it is gone.
    must_exist = replace(scope, paths=[path for path in scope.paths if path not in pinned])
    if len(must_exist.paths) < len(scope.paths):
        selection.select(workspace, must_exist, "spawns", lambda _: False)
        must_exist = replace(scope, paths=())
    chosen = selection.select(
        workspace, must_exist, "spawns", lambda it: bool(language_of(it)) and is_asked(it)
    )

    def read(done: int, path: str) -> tuple[str, bytes | None]:
        if workspace.on_progress:
            workspace.on_progress("parsing", done, len(chosen.paths))
        return path, repo.ask(lambda _: chosen.files.read(path))

    census = Census({path: pin for path, pin in pinned.items() if is_asked(path)})
    return census.take(read(done, path) for done, path in enumerate(chosen.paths, 1)), chosen
