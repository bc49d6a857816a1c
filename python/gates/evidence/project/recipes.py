"""A literal reading of Makefiles and Justfiles. What needs evaluating comes out as UNKNOWN, or as unsure."""

import re
from dataclasses import dataclass, field

from gates.evidence.project import just_syntax
from gates.evidence.project.shell import UNKNOWN


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    # Each with its line number. A leading `-` is kept.
    lines: list[tuple[int, str]] = field(default_factory=list)
    is_sure: bool = True
    takes_arguments: bool = False


@dataclass
class Book:
    recipes: dict[str, Recipe] = field(default_factory=dict)
    default: str = UNKNOWN
    # The options of the shell that runs each line.
    shell: list[str] = field(default_factory=list)
    # None where a recipe runs whatever files exist.
    phony: set[str] | None = None


def read(tool: str, text: str, overridden: frozenset[str]) -> Book:
    return _makefile(text, overridden) if tool == "make" else _justfile(text)


def _logical_lines(text: str) -> list[tuple[int, str]]:
    lines, number = [], 1
    for line in re.split(r"(?<!\\)\n", text):
        lines.append((number, re.sub(r"\\\n\s*", " ", line)))
        number += line.count("\n") + 1
    return lines


def _makefile(text: str, overridden: frozenset[str]) -> Book:
    phony: set[str] = set()
    book, lines = Book(phony=phony), _logical_lines(text)
    assignment = re.compile(r" *(?:(?:export|override) +)?([\w.-]+)\s*([:?+!]{0,3})=([^#]*)")
    variables = {"MAKE": "make"}
    for found in filter(None, (assignment.match(line) for _, line in lines)):
        is_literal = found[1] not in variables and found[1] not in overridden and found[2] not in ("+", "!")
        variables[found[1]] = found[3].strip() if is_literal and "$" not in found[3] else UNKNOWN

    def expand(line: str) -> str:
        reference = r"\$(?:(\$)|[({]((?:[^(){}]|[({][^(){}]*[)}])*)[)}]|.)"
        return re.sub(reference, lambda it: it[1] or variables.get(it[2], UNKNOWN), line)

    is_plain = not re.search(
        r"(?m)^(\.ONESHELL|\.IGNORE|\.RECIPEPREFIX|MAKEFLAGS.*\s(-[a-z]*[inqt]|--ignore))", text
    )
    current: list[Recipe] = []
    conditionals, in_define = 0, False
    for number, line in lines:
        first = "".join(line.split()[:1])
        if in_define or first == "define":
            in_define = first != "endef"
        elif line.startswith("\t") and current:
            for recipe in current:
                recipe.lines.append((number, expand(line).strip()))
                recipe.is_sure &= not conditionals
        elif first in ("ifeq", "ifneq", "ifdef", "ifndef", "endif"):
            conditionals += -1 if first == "endif" else 1
        elif assignment.match(line):
            current = []
        elif first in ("include", "-include", "sinclude"):
            book.default = book.default if book.default != UNKNOWN else "$(.DEFAULT_GOAL)"
        elif rule := re.match(r"([^:#=]+)::?([^#;=]*)(?:;(.*)|#.*)?$", expand(line)):
            targets, needs = rule[1].split(), rule[2].replace("|", " ").split()
            phony.update(needs if targets == [".PHONY"] else ())
            current = [book.recipes.setdefault(target, Recipe(is_sure=is_plain)) for target in targets]
            for recipe in current:
                recipe.needs += needs
                recipe.lines += [(number, rule[3].strip())] if rule[3] else []
                recipe.is_sure &= not conditionals
            if book.default == UNKNOWN and targets and not re.search(r"^\.|%", targets[0]):
                book.default = targets[0]
    book.default = variables.get(".DEFAULT_GOAL", book.default)
    book.shell = f"{variables.get('SHELL', '')} {variables.get('.SHELLFLAGS', '')}".split()
    return book


def _justfile(text: str) -> Book:
    book = Book()
    try:
        items = just_syntax.parse(text)
    except just_syntax.JustSyntaxError:
        return book
    settings = {it.name: it.rest for it in items if it.kind == "set"}
    shell = " ".join(word.text for group in settings.get("shell", ()) for word in group.inner)
    book.shell = re.findall(r"[\w+-]+", shell)
    is_plain = settings.keys().isdisjoint(("working-directory", "no-cd", "default-script"))
    for item in (it for it in items if it.kind in ("recipe", "alias")):
        is_sure = is_plain and item.attributes <= {"private", "no-exit-message", "doc", "group", "default"}
        recipe = book.recipes[item.name] = Recipe(list(item.needs), [], is_sure, bool(item.rest))
        for number, line in item.body:
            if recipe.lines and (last := recipe.lines[-1])[1].endswith("\\"):
                recipe.lines[-1] = (last[0], f"{last[1][:-1]} {line}")
            else:
                recipe.lines.append((number, line))
        if item.kind == "recipe" and (book.default == UNKNOWN or "default" in item.attributes):
            book.default = item.name
    book.default = UNKNOWN if "default-list" in settings else book.default
    return book
