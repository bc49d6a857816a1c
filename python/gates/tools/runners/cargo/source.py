"""Test functions as Rust source shows them: where each is, and which no target can reach."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gates.languages import find_tests, tests
from gates.languages.source import read_source


class Function(NamedTuple):
    path: str
    line: int
    name: str
    # The inline modules around it, outermost first.
    modules: tuple[str, ...]
    is_ignored: bool


def tests_in(path: str, text: str) -> Iterator[Function]:
    found = read_source(path, text.encode(), find_tests)[0] if re.search(tests.RUST_ATTRIBUTE, text) else None
    for test in found.tests if found else ():
        *modules, name = test.name.split("::")
        yield Function(
            path, test.span.line, name, tuple(modules), any("ignore" in it.code for it in test.skips)
        )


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


def binaries_of(package: str, parts: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """By Cargo's default layout: the binaries that may hold a file, each with the file's module in it."""
    match [it for it in parts if it != "mod"]:
        case ["src", "bin", target, *rest]:
            binaries = [f"{package}::bin/{target}"]
        case ["tests", target, *rest]:
            binaries = [f"{package}::{target}"]
        case ["src", *rest]:
            binaries = [package, f"{package}::bin/{package}"]
        case _:
            return []
    return [(it, [] if rest in (["lib"], ["main"]) else rest) for it in binaries]
