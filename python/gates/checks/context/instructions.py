"""Checks that each client loads AGENTS.md, and that what it loads stays within the budget."""

import re
from collections.abc import Collection, Mapping

from gates.checks.context import clients, markdown, repair, rules
from gates.checks.context.options import SOURCE, GateContext
from gates.checks.context.repair import Source
from gates.checks.context.tree import Tree
from gates.outcome import Finding, Rule
from gates.tools.adoption import blocks
from gates.wording import count

_FIX = "run `gates context --fix`"
_ONLY_AN_IMPORT = re.compile(r"\s*@\S+\s*")


def check(context: GateContext, tree: Tree) -> None:
    names, budget = dict.fromkeys(context.settings.clients), context.settings.max_lines
    path = tree.resolve(SOURCE)
    if not (path and (text := tree.text(path)).strip()):
        if names:
            message = f"{SOURCE} is empty" if path else f"git tracks no {SOURCE} for these clients to read"
            help = f"write the instructions for agents in {SOURCE}, and `git add` it"
            context.report_in_config(
                rules.NO_SOURCE, ("context", "clients"), message, help, subject=f"no {SOURCE}"
            )
        return
    source, length = Source(context.repo, path, text), _length(text)
    if length > budget:
        _report_length(context, path, f"{SOURCE} has", length)
    for name in names:
        client = _ClientCheck(context, tree, source, name)
        if loaded := client.check_loading():
            client.check_imports(loaded)
            # If it loads no more than AGENTS.md, the finding above says all.
            client.check_length(loaded, max(budget, length))
    context.examined(1 + len(names))
    context.summarize(f"{SOURCE} has {count(length, 'line')}; {count(len(names), 'client')} checked")
    if not names:
        context.note("to check the files of your clients, list them under `clients` in [context]")


class _ClientCheck:
    def __init__(self, context: GateContext, tree: Tree, source: Source, name: str) -> None:
        self._context, self._tree, self._source, self._name = context, tree, source, name
        self._client = clients.as_configured(name, tree)
        existing = (path for path in self._client.files if path in tree.links or tree.resolve(path))
        self._path = next(existing, self._client.files[0])

    def check_loading(self) -> Mapping[str, str] | None:
        """By path, what the client loads, or will after `--fix`. None if that takes a person."""
        client, tree = self._client, self._tree
        lines = markdown.statements(self._source.text)
        if not client.import_line and lines and all(map(_ONLY_AN_IMPORT.fullmatch, lines)):
            help = f"move the text of those files into {SOURCE}"
            self._report_not_loaded(
                "it only imports other files, and this client may not follow imports", help
            )
            return None
        if self._source.path in (loaded := client.loaded(tree, client.files)):
            return loaded
        if self._report_obstacle() or (text := self._check_own_file()) is None:
            return None
        return client.loaded(tree, [SOURCE, *client.files]) | {self._path: text}

    def check_imports(self, loaded: Mapping[str, str]) -> None:
        if self._client.import_line:
            return
        source = self._source
        for target in dict.fromkeys(markdown.imports(source.text)):
            if (path := self._tree.resolve(target)) and path not in loaded:
                line = source.text.partition(f"@{target}")[0].count("\n") + 1
                message = f"{self._client.title} may not follow the import of {path}"
                help = f"move its text into {SOURCE}, or replace the import with a link"
                self._context.report(
                    rules.UNFOLLOWED_IMPORT,
                    source.path,
                    line,
                    message,
                    help,
                    subject=message,
                    depends_on=[path],
                )

    def check_length(self, loaded: Mapping[str, str], limit: int) -> None:
        lengths = {path: _length(self._counted_part(path, text)) for path, text in loaded.items()}
        if (total := sum(lengths.values())) > limit:
            parts = ", ".join(f"{length:,} in {path}" for path, length in lengths.items() if length)
            _report_length(
                self._context, self._path, f"{self._client.title} loads", total, f" ({parts})", list(loaded)
            )

    def _report_obstacle(self) -> Finding | None:
        """If the fault is not in the text of the client's own file."""
        path, repo = self._path, self._context.repo
        if path not in clients.CLIENTS[self._name].files:
            self._path = clients.GEMINI_SETTINGS
            return self._report_not_loaded("`context.fileName` names other files", f'add "{SOURCE}" to it')
        if link := self._tree.link_at(path):
            help = f"point it at {SOURCE}, or else `git rm` it and {_FIX}"
            return self._report_not_loaded(f"{link} is a symlink that does not lead there", help)
        if path in self._client.loaded(self._tree, [SOURCE]):
            help = f"move what every client should know from {path} into {SOURCE}, delete that import, and {_FIX}"
            return self._report_not_loaded(f"{SOURCE} imports {path}, instead of the other way round", help)
        if self._tree.resolve(path) or self._context.scope.is_commit:
            return None
        if repo.is_ignored(path):
            help = f'stop ignoring it, or remove "{self._name}" from `clients` in [context]'
            return self._report_not_loaded(f"git ignores {path}, so other clones lack it", help)
        if repo.has(path):
            return self._report_not_loaded(f"{path} is not in git, so other clones lack it", "`git add` it")
        return None

    def _check_own_file(self) -> str | None:
        """The text that the client's file should have."""
        client, path = self._client, self._path
        exists = bool(self._tree.resolve(path))
        text = self._tree.text(path) if exists else ""
        try:
            wanted = repair.repaired(text, path, client, self._source)
        except repair.EditedCopyError as error:
            self._report(
                rules.EDITED_COPY, f"edited copy of {SOURCE}", error.problem, error.remedy, error.line
            )
            return None
        except blocks.UnusableError as error:
            self._report_not_loaded(error.problem, error.remedy, error.line)
            return None
        if wanted != text:
            if block := repair.marked_copy(text, path, client):
                finding = self._report(
                    rules.STALE_COPY,
                    f"outdated copy of {SOURCE}",
                    f"this copy of {SOURCE} is out of date",
                    _FIX,
                    block.first + 1,
                )
            else:
                lack = "does not import it" if client.import_line else "has no marked copy of it"
                finding = self._report_not_loaded(f"{path} {lack if exists else 'does not exist'}", _FIX)
            finding.fixable, finding.source = True, (client, self._source)
        return wanted

    def _counted_part(self, path: str, text: str) -> str:
        """Without what `--fix` adds, so that an AGENTS.md which fills the budget still fits."""
        if path == self._source.path:
            return text
        if block := repair.marked_copy(text, path, self._client):
            return blocks.without(text, block)
        return "".join(line for line in blocks.lines_of(text) if not _ONLY_AN_IMPORT.fullmatch(line))

    def _report_not_loaded(self, cause: str, help: str, line: int | None = None) -> Finding:
        subject = f"{self._client.title} may not load {SOURCE}"
        return self._report(rules.NOT_LOADED, subject, f"{subject}: {cause}", help, line)

    def _report(self, rule: Rule, subject: str, message: str, help: str, line: int | None) -> Finding:
        inputs = (self._source.path, clients.GEMINI_SETTINGS, *self._client.files)
        return self._context.report(rule, self._path, line, message, help, subject=subject, depends_on=inputs)


def _length(text: str) -> int:
    return len(blocks.lines_of(text.strip()))


def _report_length(
    context: GateContext, path: str, lead: str, length: int, parts: str = "", depends_on: Collection[str] = ()
) -> None:
    message = f"{lead} {length:,} lines{parts}, and `max-lines` allows {context.settings.max_lines:,}"
    help = "move detail to pages that are only linked to, or raise `max-lines` in [context]"
    subject = f"{lead} too many lines"
    finding = context.report(
        rules.TOO_LONG, path, None, message, help, subject=subject, depends_on=depends_on
    )
    finding.size = length
