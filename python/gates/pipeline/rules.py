"""The rules that the pipeline reports for every gate, and what a declaration must have to get them."""

from gates.api import Gate
from gates.outcome import Rule, Severity
from gates.workspace.schema import pattern_keys, shape_of

PAID = Rule(
    "baseline/paid",
    Severity.WARNING,
    "The baseline lists findings that no longer occur.",
    "If such a fault came back, its old entry would hide it. "
    "Run `gates baseline` to remove those entries; that needs no --reason.",
)


def completed(gate: Gate, name: str) -> Gate:
    """With the rules about its files and patterns. Raises TypeError or ValueError if it is malformed."""
    if not isinstance(gate, Gate) or gate.name != name:
        raise TypeError(f"its entry point must be a gates.api.Gate with the name `{name}`")
    if not (gate.examples or gate.canary):
        raise ValueError("its `examples` are empty; add an Example, which shows that the gate can fail")
    for rule in gate.rules:
        if not rule.id.startswith(f"{name}/"):
            raise ValueError(f"the id of the rule `{rule.id}` must start with `{name}/`")
    rules = {rule.id: rule for rule in gate.rules}
    if gate.reads:
        rules.setdefault(f"{name}/unparsed", _unparsed(name))
    if (gate.reads or pattern_keys(shape_of(gate.settings))) and not gate.unused_pattern:
        gate = gate._replace(unused_pattern=rules.setdefault(f"{name}/unused-pattern", _unused_pattern(name)))
    return gate._replace(rules=list(rules.values()))


def _unparsed(gate: str) -> Rule:
    return Rule(
        f"{gate}/unparsed",
        Severity.WARNING,
        "A file, or a part of one, could not be read.",
        "It has a syntax error or syntax newer than the parser, is too large or too deeply nested, or is missing "
        "from a partial clone. The definitions that do parse are checked, and the file is counted as unchecked. "
        f"Mend it, or list it under `exclude` in [{gate}].",
    )


def _unused_pattern(gate: str) -> Rule:
    return Rule(
        f"{gate}/unused-pattern",
        Severity.WARNING,
        f"A pattern in [{gate}] matches no tracked file.",
        "It may be misspelled, or its files may be gone. If it stays, it could apply to a new file by accident. Correct it, or remove it.",
    )
