"""`gates context`: every coding agent is given the same instructions, those in AGENTS.md.

`clients` knows where each client looks, `instructions` reports what it would miss, `repair` works out the text that
mends that, and `fixing` writes it. They need parsers of Markdown and YAML, so they are imported only when the gate runs:
every command imports this module if the config has its table.
"""

from gates.api import Example, Gate
from gates.checks.context import rules
from gates.checks.context.options import DEFINITIONS, SOURCE, GateContext, Options, Settings


def check(context: GateContext) -> None:
    from gates.checks.context import definitions, instructions
    from gates.checks.context.tree import Tree, UnknownLinkError

    tree = Tree(context)
    try:
        instructions.check(context, tree)
        definitions.check(context, tree)
    except UnknownLinkError as link:
        context.skip(
            f"the symlink {link} is not the one that is checked out; check out the commit under test"
        )
    context.if_nothing_examined(f"git tracks no {SOURCE}, and no agent definition in {DEFINITIONS}/")


def fix(context: GateContext, _: None) -> None:
    from gates.checks.context import fixing

    fixing.fix(context)


_COPY = """<!-- gates:begin v1 9f2fd8f4534d -->

<!-- A copy of AGENTS.md. Edit that, then run `gates context --fix`. -->

Run the tests.

<!-- gates:end -->
"""
_DEFINITION = f"{DEFINITIONS}/reviewer.md"
_SOUND = {
    "gates.toml": '[context]\nclients = ["claude", "copilot"]\nmax-lines = 2\n',
    SOURCE: "Run the tests.\n",
    "CLAUDE.md": "@AGENTS.md\n",
    ".github/copilot-instructions.md": _COPY,
    _DEFINITION: "---\nname: reviewer\ndescription: Reviews a change.\n---\n",
}

GATE = Gate(
    name="context",
    summary="Check that every coding agent is given AGENTS.md.",
    rules=rules.ALL,
    check=check,
    settings=Settings,
    options=Options,
    reads=lambda path: path.startswith(f"{DEFINITIONS}/"),
    fixes={"fix": fix},
    examples=[
        Example(
            "an import inside backticks and a stale copy are reported and repaired",
            _SOUND,
            faulty={SOURCE: "Run the tests twice.\n", "CLAUDE.md": "See `@AGENTS.md`.\n"},
            reports=[rules.NOT_LOADED, rules.STALE_COPY],
            mend=["--fix"],
        ),
    ],
)
