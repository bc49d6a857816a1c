"""A Rust or Go file."""

from gates.evidence.registries import go, prose, rust
from gates.evidence.registries.draft import Draft, DraftTest
from gates.evidence.registries.model import Intent
from gates.evidence.syntax import Language, tests, tree


def read(path: str, text: str, language: Language, *, with_tests: bool) -> Draft:
    draft, dialect = Draft(path, language), rust if language is Language.RUST else go
    parsed = tree.parse(text, language)
    draft.registries += dialect.registries(path, parsed.root)
    if not with_tests or not dialect.may_hold_tests(path, text):
        return draft
    draft.text, lines = text, text.split("\n")
    draft.imports, bound = dialect.imports(parsed.root), dialect.lists_by_name(parsed.root)
    functions = {it.start_point[0] + 1: it for it in parsed.parents if it.type == dialect.FUNCTION}
    written = tests.find(text, language)
    for found in written.tests:
        line = found.span.line
        test = DraftTest(found.name, line, "\n".join(lines[line - 1 : found.span.end_line]))
        prose.annotate(test, found.comments)
        dialect.read_loops(test, functions[line], dict(bound))
        if test.marker and test.marker.intent is Intent.RATCHET:
            test.names += filter(None, map(dialect.dotted, tree.walk(functions[line])))
        draft.tests.append(test)
    draft.strays = prose.strays(written.prose, draft.tests)
    return draft
