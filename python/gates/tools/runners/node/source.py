"""The tests that JavaScript and TypeScript source declares. Node cannot list them without running the files.

A test is listed if its titles are literal and it stands at the top level or in a `describe`, perhaps under an `if`.
That includes the tests in `describe.skip`, which no run shows.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from gates.languages.source import Language, UnparsedError, decode, language_of
from gates.languages.tree import Node, Tree, field, parse, text_of, walk
from gates.tools.runners.adapter import Case, Listed, Listing, Suite
from gates.wording import count, some


def named(title: str, occurrence: int) -> str:
    """Titles can repeat, and a test that ran must not stand for its namesake."""
    # JavaScript allows half a surrogate pair, which cannot be stored.
    title = title.encode(errors="replace").decode()
    return title if occurrence == 1 else f"{title} (#{occurrence})"


_LANGUAGES = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
_MENTION = re.compile(r"""['"]node:test['"]""")
_LOAD = re.compile(r"""(?:require|await import)\(\s*['"]node:test['"]\s*\)((?:\.\w+)*)""")
_TEST_FILE = re.compile(r"(^|[._-])(test|spec)\.\w+$|^test-")
_FIXTURES = {"fixture", "fixtures", "__fixtures__", "testdata"}
# What follows the module in a call that declares something, as in `.describe.skip`.
_DECLARES = re.compile(r"(?:\.default)?(?:\.(?:test|it))*(\.describe|\.suite)?(?:\.(skip|todo|only))?")
_FUNCTIONS = ("arrow_function", "function_expression")
# Code inside these runs once, in order, or in the case of a branch at most once.
_STRAIGHT = ("program", "statement_block", "expression_statement", "await_expression", "unary_expression")
_BRANCHES = ("if_statement", "else_clause")
_ESCAPES = {"n": "\n", "t": "\t", **{it: it for it in "\\'\"`$/"}}


def list_tests(suite: Suite) -> Listing:
    listing, folder = Listing(), suite.cwd.relative_to(suite.root)
    tracked = suite.files.paths()
    generated = suite.executed_units.difference(tracked)
    unlisted: dict[str, list[str]] = {}
    for path in tracked:
        language, place = language_of(path), PurePosixPath(path)
        if language not in _LANGUAGES or not place.is_relative_to(folder) or "node_modules" in place.parts:
            continue
        text = decode(suite.files.read(path) or b"", language)
        unit = path if path in suite.executed_units else _compiled(place, generated)
        if not _MENTION.search(text):
            if _TEST_FILE.search(place.name) and unit not in suite.executed_units:
                unlisted.setdefault("not-node-test", []).append(path)
        elif _FIXTURES.intersection(place.relative_to(folder).parts) and unit not in suite.executed_units:
            unlisted.setdefault("fixture", []).append(path)
        else:
            try:
                source = _Source(parse(text, language), unit, path)
            except UnparsedError as error:
                unlisted.setdefault(error.reason, []).append(path)
                continue
            listing.tests += source.tests
            if source.computed:
                unlisted.setdefault("computed", []).extend([path] * source.computed)
                if not source.tests:
                    listing.tests.append(Listed(Case(unit, ""), path))
    for reason, paths in unlisted.items():
        listing.seen.update(paths)
        listing.unchecked[reason] = len(paths)
        listing.notes.append(f"{_explained(reason, len(paths))}: {some(sorted(set(paths)))}")
    return listing


def _explained(reason: str, number: int) -> str:
    if reason == "computed":
        return f"the tests of {count(number, 'call')} cannot be listed from the source, as in a loop or with a computed title"
    cause = {"not-node-test": "with no import of `node:test`", "fixture": "among fixtures"}
    return f"no test is listed from {count(number, 'file')} {cause.get(reason, 'that gates cannot parse')}"


def _compiled(source: PurePosixPath, generated: frozenset[str]) -> str:
    """The untracked file that ran in its place, such as `dist/a.test.js` for `src/a.test.ts`, or else itself."""
    likeness = {
        unit: len(set(source.parent.parts) & set(place.parent.parts))
        for unit in sorted(generated)
        if (place := PurePosixPath(unit)).stem == source.stem
    }
    return max(likeness, key=likeness.__getitem__, default=str(source))


class _Source:
    """`tests` are those whose whole name is in the text. `computed` counts the calls that declare others."""

    def __init__(self, tree: Tree, unit: str, path: str) -> None:
        self._tree, self._unit, self._path = tree, unit, path
        self._imports = dict(_imports(tree.root))
        self.tests: list[Listed] = []
        self.computed = 0
        self._scope(tree.root, "", None)

    def _declaration(self, node: Node) -> re.Match[str] | None:
        if node.type != "call_expression":
            return None
        name, dot, rest = text_of(field(node, "function")).partition(".")
        return _DECLARES.fullmatch(self._imports[name] + dot + rest) if name in self._imports else None

    def _calls(self, node: Node, *, is_branch: bool = False) -> Iterator[tuple[Node, re.Match[str], bool]]:
        if declares := self._declaration(node):
            yield node, declares, is_branch
        elif node.type in _STRAIGHT or node.type in _BRANCHES:
            for child in node.named_children:
                yield from self._calls(child, is_branch=is_branch or node.type in _BRANCHES)
        else:
            self.computed += sum(1 for it in walk(node) if self._declaration(it))

    def _scope(self, body: Node, prefix: str, skipped: str | None) -> None:
        seen: Counter[str] = Counter()
        calls = list(self._calls(body))
        titles = [_literal(next(iter(_arguments(call)), None)) for call, _, _ in calls]
        for (call, declares, is_branch), title in zip(calls, titles, strict=True):
            # Of namesakes in branches, only a run shows which is declared.
            if not title or (is_branch and titles.count(title) > 1):
                self.computed += 1
                continue
            seen[title] += 1
            name = prefix + named(title, seen[title])
            why = skipped or (f"it is under `.{declares[2]}`" if declares[2] in ("skip", "todo") else None)
            why = why or ("it is declared under an `if`" if is_branch else None)
            if not declares[1]:
                line = self._tree.data.count(b"\n", 0, call.start_byte) + 1
                self.tests.append(Listed(Case(self._unit, name), self._path, line, why))
            elif (last := _arguments(call)[-1]).type in _FUNCTIONS:
                self._scope(field(last, "body") or last, f"{name} > ", why)
            elif last.type not in ("string", "object"):
                self.computed += 1


def _arguments(call: Node) -> list[Node]:
    arguments = field(call, "arguments")
    return [it for it in arguments.named_children if it.type != "comment"] if arguments else []


def _literal(node: Node | None) -> str | None:
    if not node or node.type not in ("string", "template_string"):
        return None
    parts = []
    for part in node.named_children:
        if part.type == "string_fragment":
            parts.append(text_of(part))
        elif part.type == "escape_sequence" and text_of(part)[1:] in _ESCAPES:
            parts.append(_ESCAPES[text_of(part)[1:]])
        else:
            return None
    return "".join(parts)


def _imports(root: Node) -> Iterator[tuple[str, str]]:
    """Each name that comes from `node:test`, with its path from the module: "" or as in ".describe"."""
    for node in walk(root):
        if node.type == "import_statement" and _MENTION.fullmatch(text_of(field(node, "source"))):
            for part in walk(node):
                if part.type == "import_specifier":
                    name = field(part, "name")
                    yield text_of(field(part, "alias") or name), f".{text_of(name)}"
                elif part.type in ("import_clause", "namespace_import"):
                    yield from ((text_of(it), "") for it in part.named_children if it.type == "identifier")
        elif node.type == "variable_declarator" and (load := _LOAD.fullmatch(text_of(field(node, "value")))):
            target = field(node, "name") or node
            if target.type == "identifier":
                yield text_of(target), load[1]
            for part in target.named_children:
                key, value = field(part, "key") or part, field(part, "value") or part
                yield text_of(value), f"{load[1]}.{text_of(key)}"
