"""Go: the packages that a file imports, directly or not, under any build tag."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from gates.languages.source import Language, UnparsedError, decode
from gates.tools.discovery.tree import folder_of, is_within, join, upwards
from gates.tools.packages.sources import EVERYTHING, Patterns, Sources, files_in, pattern

_MODULE_FILES = ("go.mod", "go.sum", "go.work", "go.work.sum", "vendor")
_COMPILED = ("*.go", "*.c", "*.h", "*.s", "*.S", "*.cc", "*.cpp", "*.hpp", "*.syso")
_REPLACED = re.compile(r'(?m)^\s*(?:replace\s+)?"?([^\s"]+)"?(?:[ \t]+v\S+)?[ \t]*=>[ \t]*"?(\.[^\s"]*)')
_DECLARATION = re.compile(r"(?m)^(func|var|const|type) ")


class Packages:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._imported_by = cache(self._read_imports)
        self._embedding: set[str] = set()

    def needed_by(self, paths: Sequence[str]) -> Iterator[Patterns]:
        pending = [path for path in paths if path.endswith(".go")]
        reached = set(map(folder_of, pending))
        pending += [path for folder in reached for path in self._files_of.get(folder, ())]
        try:
            while pending:
                for folder in self._imported_by(pending.pop()) - reached:
                    reached.add(folder)
                    pending += self._files_of.get(folder, ())
        except UnparsedError:
            yield EVERYTHING
            return
        for folder in sorted(reached):
            # The tests of a package are no part of those that import it.
            yield (*files_in([folder], _COMPILED), "!*_test.go")
            if folder in self._embedding:
                yield (pattern(folder), "!*.go")
        above = sorted({it for folder in reached for it in upwards(folder)})
        yield from (files_in([folder], _MODULE_FILES) for folder in above)

    @cached_property
    def _files_of(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self._sources.matching(("*.go", "!*_test.go", "!testdata")):
            files.setdefault(folder_of(path), []).append(path)
        return files

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """The name and the folder of each, and each name for which a `replace` gives a folder."""
        modules = []
        for path in self._sources.matching(("go.mod", "go.work")):
            name, folder = module_name(self._sources.read(path) or b""), folder_of(path)
            modules += [(name, folder)] if name else []
            modules += [(old, join(folder, new)) for old, new in _REPLACED.findall(self._text(path))]
        return [(name, folder) for name, folder in modules if not is_within(folder, "..")]

    def _text(self, path: str) -> str:
        return decode(self._sources.read(path) or b"", Language.GO)

    def _read_imports(self, path: str) -> set[str]:
        """The folders that one file imports. It also notes whether the file may embed or include others."""
        if "//go:embed" in (text := self._text(path)) or '"C"' in text:
            self._embedding.add(folder_of(path))
        return {
            join(folder, f".{name.removeprefix(module)}")
            for name in _imports(text)
            for module, folder in self._modules
            if f"{name}/".startswith(f"{module}/")
        }


def module_name(go_mod: bytes) -> str | None:
    found = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', decode(go_mod, Language.GO))
    return found[1] if found else None


def _imports(text: str) -> Iterator[str]:
    from gates.languages import tree

    # Imports come before all else, and the rest would take long to parse.
    after = _DECLARATION.search(text)
    try:
        root = tree.parse(text[: after.start()] if after else text, Language.GO).root
    except UnparsedError:  # the cut was in a comment or a string
        root = tree.parse(text, Language.GO).root
    for declaration in root.named_children:
        if declaration.type == "import_declaration":
            specs = (it for it in tree.walk(declaration) if it.type == "import_spec")
            yield from (tree.text_of(tree.field(it, "path")).strip('"`') for it in specs)
