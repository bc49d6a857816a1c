"""The messages of the protocol. Nothing here waits for a repository to be read."""

import asyncio
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from gates._core import __version__
from gates.checks.cite.compose import citation_of
from gates.errors import GatesError
from gates.report.terminal import printable
from gates.server import completion, navigation, repairs
from gates.server.documents import Buffer, location_of
from gates.server.project import Project
from gates.server.worker import Worker
from gates.workspace.repo import Repo

T = TypeVar("T")

CITATION = "gates.citation"
# A request during the first reading of a repository waits this long, and then gets an empty answer.
PATIENCE_SECONDS = 1.0
_ANY_FILE = types.FileOperationFilter(types.FileOperationPattern("**"), "file")


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            # pygls leaves a malformed request unanswered, and its editor waiting.
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls counts the lines of a partial edit otherwise than editors do, as at a form feed.
        sync = types.TextDocumentSyncKind.Full
        super().__init__("gates", __version__, sync, protocol_cls=_Protocol)
        self.workers: list[Worker] = []
        self.fixes_on_save = self.was_shut_down = False

    def folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        return [location for uri in uris if uri and (location := location_of(uri))]

    def open_repository(self, folder: Path) -> None:
        """Starts a worker for the repository around `folder`, unless it has one."""
        try:
            root = Repo.open(folder).root
        except GatesError as error:
            self.window_log_message(types.LogMessageParams(types.MessageType.Info, printable(str(error))))
            return
        if all(worker.project.root != root for worker in self.workers):
            in_editor = next((it for it in (folder, *folder.parents) if it.resolve() == root), root)
            encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
            worker = Worker(self, Project(root, in_editor, types.PositionEncodingKind(encoding).value))
            self.workers.append(worker)
            worker.start()
            for uri in self.workspace.text_documents:
                self.pass_on_buffer(uri)

    def find(self, uri: str) -> tuple[Worker, str] | None:
        """The worker for a file, and the file's path in its repository."""
        location = location_of(uri)
        for worker in sorted(self.workers, key=lambda worker: worker.project.root, reverse=True):
            if location and (path := worker.project.path_of(location)):
                return worker, path
        return None

    def open_repository_of(self, uri: str) -> None:
        """A folder of the workspace may hold repositories, or become one. Those outside it are not the user's."""
        location, folders = location_of(uri), self.folders()
        if location and not self.find(uri) and (not folders or any(map(location.is_relative_to, folders))):
            self.open_repository(location.parent)

    def pass_on_buffer(self, uri: str) -> None:
        if found := self.find(uri):
            open_now = [
                it for it in self.workspace.text_documents.values() if location_of(it.uri) == location_of(uri)
            ]
            found[0].edited(
                found[1], next((Buffer(it.uri, it.source, it.version or 0) for it in open_now), None)
            )

    async def ask(self, uri: str, question: Callable[[Project, str], T]) -> T | None:
        if not (found := self.find(uri)):
            return None
        worker, path = found
        if not worker.first_reading.done():
            await asyncio.wait([asyncio.wrap_future(worker.first_reading)], timeout=PATIENCE_SECONDS)
        if not worker.first_reading.done():
            return None
        return await asyncio.wrap_future(worker.ask(lambda project: question(project, path)))

    def as_edit(self, project: Project, edits: repairs.TextEdits) -> types.WorkspaceEdit | None:
        workspace = self.client_capabilities.workspace
        has_versions = bool(
            workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes
        )
        return repairs.workspace_edit(project, edits, has_versions=has_versions) if edits else None


server = Server()


def serve() -> int:
    """Gives the exit code."""
    # pygls closes the stream that it is given.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(stdout=output)
        # An editor that saves and quits must still get its repairs.
        for worker in server.workers:
            worker.finish()
    return 0 if server.was_shut_down else 1


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    options = params.initialization_options
    server.fixes_on_save = isinstance(options, dict) and options.get("fixOnSave") is True


@server.feature(types.INITIALIZED)
def initialized(_: types.InitializedParams) -> None:
    for folder in server.folders():
        server.open_repository(folder)


@server.feature(types.SHUTDOWN)
def shutdown(*_: Any) -> None:
    server.was_shut_down = True


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    folders = [location_of(folder.uri) for folder in server.workspace.folders.values()]
    kept = [folder.resolve() for folder in folders if folder]
    for worker in list(server.workers):
        root = worker.project.root
        if not any(folder.is_relative_to(root) or root.is_relative_to(folder) for folder in kept):
            server.workers.remove(worker)
            worker.stop()
    for added in params.event.added:
        if folder := location_of(added.uri):
            server.open_repository(folder)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    server.open_repository_of(params.text_document.uri)
    server.pass_on_buffer(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    server.pass_on_buffer(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    server.pass_on_buffer(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    server.open_repository_of(params.text_document.uri)
    if not (found := server.find(params.text_document.uri)):
        return
    worker, path = found

    def repair(project: Project) -> None:
        if edit := server.as_edit(project, repairs.fix_after_saving(project, path)):
            server.workspace_apply_edit(
                types.ApplyWorkspaceEditParams(edit, "Repair references to this file")
            )

    worker.look_at_the_disk()
    if server.fixes_on_save:
        worker.ask(repair)
        worker.look_at_the_disk()


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hover(params: types.HoverParams) -> types.Hover | None:
    return await server.ask(params.text_document.uri, partial(navigation.hover, position=params.position))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
    return await server.ask(
        params.text_document.uri, partial(navigation.definition, position=params.position)
    )


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
async def references(params: types.ReferenceParams) -> list[types.Location] | None:
    return await server.ask(
        params.text_document.uri, partial(navigation.references, position=params.position)
    )


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
    return await server.ask(params.text_document.uri, navigation.code_lenses)


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=completion.TRIGGERS)
)
async def complete(params: types.CompletionParams) -> types.CompletionList | None:
    return await server.ask(params.text_document.uri, partial(completion.complete, position=params.position))


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION,
    types.CodeActionOptions(
        code_action_kinds=[types.CodeActionKind.QuickFix, repairs.FIX_ALL, f"source.{CITATION}"]
    ),
)
async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
    only, uri, selection = params.context.only, params.text_document.uri, params.range

    def is_wanted(kind: str) -> bool:
        if only:
            return any(f"{kind}.".startswith(f"{getattr(asked, 'value', asked)}.") for asked in only)
        # An editor asks by itself at each move of the cursor, and then shows only quick fixes.
        return kind == "quickfix" or params.context.trigger_kind != types.CodeActionTriggerKind.Automatic

    def find(project: Project, path: str) -> list[types.CodeAction]:
        found = list(repairs.quick_fixes(project, path, selection)) if is_wanted("quickfix") else []
        if is_wanted(repairs.FIX_ALL) and (edits := repairs.fix_all(project, path)):
            found.append(
                (
                    types.CodeAction(
                        "Repair the references in this file, and those that point to it", repairs.FIX_ALL
                    ),
                    edits,
                )
            )
        if is_wanted(f"source.{CITATION}") and selection.start != selection.end:
            title = "Show the citation of the selected lines"
            command = types.Command(title=title, command=CITATION, arguments=[uri, selection])
            found.append((types.CodeAction(title, f"source.{CITATION}", command=command), {}))
        for action, edits in found:
            action.edit = server.as_edit(project, edits)
        return [action for action, _ in found]

    return await server.ask(uri, find)


@server.feature(types.WORKSPACE_WILL_RENAME_FILES, types.FileOperationRegistrationOptions([_ANY_FILE]))
async def will_rename(params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    def find(project: Project, _: str) -> types.WorkspaceEdit | None:
        def path_of(uri: str) -> str | None:
            return project.path_of(location, follows_a_link=False) if (location := location_of(uri)) else None

        pairs = [(path_of(file.old_uri), path_of(file.new_uri)) for file in params.files]
        return server.as_edit(
            project, repairs.for_renames(project, [(old, new) for old, new in pairs if old and new])
        )

    if not (params.files and (found := server.find(params.files[0].old_uri))):
        return None
    # It may follow another rename at once.
    found[0].look_at_the_disk()
    return await server.ask(params.files[0].old_uri, find)


@server.command(repairs.ACCEPT)
async def accept(uri: str, line: int, character: int) -> None:
    await server.ask(uri, partial(repairs.accept, position=types.Position(line, character)))
    if found := server.find(uri):
        found[0].look_at_the_disk()


@server.command(CITATION)
async def citation(uri: str, selection: types.Range) -> str | None:
    def compose(project: Project, path: str) -> str:
        document = project.document(path)
        (first, _), (last, column) = document.place_of(selection.start), document.place_of(selection.end)
        # A selection of whole lines ends at the start of the next.
        return citation_of(
            project.workspace.repo, path, (first, last - 1 if column == 1 and last > first else last)
        )

    if text := await server.ask(uri, compose):
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, printable(text)))
    return text


@server.command(navigation.SHOW_CITING)
async def show_citing(uri: str, line: int) -> None:
    if found := await server.ask(uri, partial(navigation.references, position=types.Position(line, 0))):
        server.window_show_document(
            types.ShowDocumentParams(found[0].uri, take_focus=True, selection=found[0].range)
        )
