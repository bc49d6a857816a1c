"""`gates totality`: a test that enumerates a domain loops the registry, and not a copy of it."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from gates.api import Context, Example, Gate, Option, Paths
from gates.checks.totality import rules
from gates.checks.totality.audit import Audit
from gates.languages.registries import reading
from gates.languages.tests import is_source
from gates.tools.commit_message import read_message
from gates.wording import count
from gates.workspace.repo import INDEX


class Options(NamedTuple):
    paths: Paths = None
    message: Annotated[
        Path | None,
        Option(
            "Also look for a `no-invariant:` line in this commit message, as in a commit-msg hook.",
            "FILE",
            needs=("--staged", "--since"),
        ),
    ] = None


def check(context: Context[Any, Options]) -> None:
    # A test's registry can be anywhere, so the scope narrows only the report.
    paths = context.sources(everywhere=True)
    survey = reading.survey((path, context.read(path)) for path in context.with_progress(paths))
    context.unparsed |= survey.unparsed
    Audit(context, survey).run()
    tests = [test for test in survey.tests if context.selection.is_named(test.path)]
    context.if_nothing_examined(
        f"no {'enum or constant table' if tests else 'test'} in Python, Rust or Go to check"
    )
    if tests and survey.registries:
        registries = sum(context.selection.is_named(it.path) for it in survey.registries)
        copies = sum(it.registry is not None for test in tests for it in test.lists)
        context.examined(len(tests))
        context.summarize(
            f"{count(len(tests), 'test')} and {count(registries, 'registry', 'registries')} (enums and constant tables): "
            f"{count(sum(len(it.live) for it in tests), 'loop')} over a registry itself, {copies:,} over a hand-written copy"
        )
    if ambiguous := context.outcome.unchecked.get("ambiguous-list"):
        context.summarize(
            f"{count(ambiguous, 'list')} could be a copy of several registries, and went unchecked"
        )
    if context.scope.since or context.scope.view == INDEX:
        from gates.checks.totality.commit import check_change

        check_change(
            context, survey, read_message(context.options.message) if context.options.message else None
        )


_PYTHON = """from codecs import CODECS
def test_all():
    for codec in ("gzip", "zstd", "plain"): encode(codec)
def test_shipped():  # totality: ratchet - these shipped
    for codec in ("gzip", "zstd", "plain"): assert codec in CODECS
"""
_RUST = """enum Codec { Gzip, Zstd, Plain }
#[test] fn all() { for codec in [Codec::Gzip, Codec::Zstd, Codec::Plain] { encode(codec) } }
"""
_GO = """package codec
func TestAll(t *testing.T) { for _, codec := range []Codec{Gzip, Zstd, Plain} { Encode(codec) } }
"""

GATE = Gate(
    name="totality",
    summary="Find tests that seem to cover every member of an enum or table, but miss some.",
    rules=rules.ALL,
    check=check,
    options=Options,
    reads=is_source,
    examples=[
        Example(
            "a partial copy and a broken ratchet are reported, and whole ones are not",
            sound={"codecs.py": 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n', "test_codecs.py": _PYTHON},
            faulty={
                "test_codecs.py": _PYTHON.replace(', "plain"): encode', "): encode").replace(
                    "): assert", ', "lz4"): assert'
                )
            },
            reports=[rules.SAMPLED, rules.RATCHET_BROKEN],
        ),
        Example(
            "so is a partial copy in Rust or Go",
            sound={
                "src/lib.rs": _RUST,
                "codec.go": "package codec\nconst (\nGzip Codec = iota\nZstd\nPlain\n)\n",
                "codec_test.go": _GO,
            },
            faulty={
                "src/lib.rs": _RUST.replace(", Codec::Plain", ""),
                "codec_test.go": _GO.replace(", Plain", ""),
            },
            reports=[rules.SAMPLED, rules.SAMPLED],
        ),
    ],
)
