"""Whether a file asserts that a registry is not empty, since a loop over nothing passes."""

import re

from gates.evidence.registries.draft import Draft
from gates.evidence.registries.model import Form, Registry
from gates.evidence.syntax import Language

# NAME stands for the registry, perhaps qualified, wrapped as in `set(…)`, or viewed as in `.keys()`.
_FLOORS = (
    r"(len|Len|NotEmpty)\((t, )?NAME",
    r"NAME\.(len|count|is_empty|contains)\(",
    r"assert(True\(| )NAME\)*\s*(,|#|$)",
    r"""(["'] in |assertIn\(["'][^,]*, )NAME""",
    r"NAME\)* (==|>=?) ",
    r" (==|<=?) NAME\)*\s*(,|#|$)",
    r"assert\w*Equal\((.*, )?NAME\)*[,)]",
)


def has_floor(registry: Registry, draft: Draft) -> bool:
    # A `Literal` cannot be empty, nor can an enum whose variants compiled code uses.
    if registry.form is Form.LITERAL or (
        registry.form is Form.ENUM and draft.language is not Language.PYTHON
    ):
        return True
    last = registry.name.rpartition(".")[2]
    names = {last, *(alias for alias, full in draft.imports.items() if full.endswith(f".{last}"))}
    lines = draft.text.split("\n")
    bound = re.compile(rf"(\w+) :?= {_pattern(names)}\)*;?$")
    names |= {found[1] for line in _with_any(lines, names) if (found := bound.search(line))}
    floor = re.compile("|".join(_FLOORS).replace("NAME", _pattern(names)))
    return any(floor.search(line) for line in _with_any(lines, names))


def _with_any(lines: list[str], names: set[str]) -> list[str]:
    return [line[:500] for line in lines if any(name in line for name in names)]


def _pattern(names: set[str]) -> str:
    spelled = "|".join(map(re.escape, sorted(names)))
    return rf"\b(?:\w+\()*(?:\w+(?:\.|::))*(?:{spelled})\b(?:\.(?:keys|values|items|iter)\(\))?"
