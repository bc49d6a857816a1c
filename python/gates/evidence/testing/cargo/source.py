"""Test functions as Rust source shows them: where each is, and which no target can reach."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gates.evidence.syntax import Language, UnparsedError, tree

_MARK = re.compile(r"#\[\s*(\w+::)*(test|rstest|test_case)\b")


class Function(NamedTuple):
    path: str
    line: int
    name: str
    # The inline modules around it, outermost first.
    modules: tuple[str, ...]


def tests_in(path: str, text: str) -> Iterator[Function]:
    if not _MARK.search(text):
        return
    try:
        parsed = tree.parse(text, Language.RUST)
    except UnparsedError:
        return
    for node in parsed.parents:
        if node.type == "function_item" and _is_marked(node):
            around = [it for it in parsed.ancestors(node) if it.type == "mod_item"]
            modules = tuple(tree.text_of(tree.field(it, "name")) for it in reversed(around))
            yield Function(path, parsed.span(node)[0], tree.text_of(tree.field(node, "name")), modules)


def _is_marked(function: tree.Node) -> bool:
    before = function.prev_named_sibling
    while before and before.type in ("attribute_item", "line_comment", "block_comment"):
        if _MARK.match(tree.text_of(before)):
            return True
        before = before.prev_named_sibling
    return False


def definition_of(name: str, functions: Mapping[str, Sequence[Function]], crate_root: str) -> Function | None:
    """`functions` are those of the binary, by name. A macro may have put cases below the function."""
    segments = name.split("::")
    for end in range(len(segments), 0, -1):
        candidates = functions.get(segments[end - 1], ())
        exact = [it for it in candidates if _module_path(it, crate_root) == segments[: end - 1]]
        if len(found := exact or candidates) == 1:
            return found[0]
    return None


def _module_path(function: Function, crate_root: str) -> list[str]:
    file = function.path.removeprefix(f"{PurePosixPath(crate_root).parent}/").removesuffix(".rs")
    return [*([] if function.path == crate_root else file.removesuffix("/mod").split("/")), *function.modules]


def is_stray(path: str, package: Mapping[str, str]) -> bool:
    """Whether nothing in the package could reach a file that rustc did not read. Paths are from the package."""
    file = PurePosixPath(path)
    if file.parts[0] not in ("src", "tests") or re.search(r"\bfn main\b", package[path]):
        return False
    module = re.escape(file.parent.name if file.name == "mod.rs" else file.stem)
    # A module behind `cfg`, `#[path]`, `include!`, or a folder of fixtures that some string names.
    folders = [re.escape(it) for it in file.parent.parts[1:]]
    named = "|".join([re.escape(file.name), *folders, rf'{re.escape(str(file.parent))}/?(?=["*])'])
    reaches = re.compile(rf'\bmod\s+(r#)?{module}\s*;|\bmod\s+\$\w+\s*;|"([^"\s]*/)?({named})["/*]')
    return not any(reaches.search(text) for other, text in package.items() if other != path)
