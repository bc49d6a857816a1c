"""`preset = "…"` in [steps]: one line that stands for several steps."""

from collections.abc import Mapping
from typing import Any

Table = Mapping[str, Any]

# As the value of `sarif`, it has gates choose a temporary file, and give its path in this variable.
REPORT_VARIABLE = "GATES_REPORT"
REPORT = f"${REPORT_VARIABLE}"
# The other steps of its preset need the step of this name.
_FETCH = "fetch"


def _language(tool: str, fetch: str, audit: Table, test: Table, lint: str, **more: Table) -> dict[str, Table]:
    steps: dict[str, Table] = {
        _FETCH: {"run": fetch},
        "audit": audit,
        "test": test,
        "lint": {"run": lint},
        **more,
    }
    return {name: {"requires": [tool], **table} for name, table in steps.items()}


def _vulns(scanner: str, *programs: str) -> Table:
    return {"gate": f"vulns {scanner}", "requires": list(programs)}


def _linter(program: str, options: str, *files: str) -> Table:
    """It is given its files by name, so that no ignore file of its own can hide one."""
    run = f'{program} check {options} --no-cache --output-format sarif "$@" > "{REPORT}"'
    return {"run": run, "sarif": REPORT, "requires": [program], "files": files}


def _rumdl(*rules: str) -> Table:
    return _linter("rumdl", f"--no-config --enable {','.join(rules)}", "*.md", "*.markdown")


# - No clippy.toml is read from `/`, and no `allow` overrides --force-warn. --cap-lints silences every other lint.
# - Clippy switches itself off, without a word, if the project's rustflags have `--cap-lints allow`. So it is made to
#   warn about its own command line, which shows that it ran.
_CLIPPY = f"""\
CLIPPY_CONF_DIR=/ cargo clippy --workspace --all-targets --message-format json -- --cap-lints allow \
--force-warn clippy::too_many_lines --force-warn clippy::too_many_arguments --force-warn clippy::cognitive_complexity \
--warn clippy::restriction --force-warn clippy::blanket_clippy_restriction_lints > "{REPORT}"
grep -q blanket_clippy_restriction_lints "{REPORT}" || \
{{ echo 'clippy checked nothing; take --cap-lints out of rustflags' >&2; exit 2; }}"""

PRESETS: Mapping[str, Mapping[str, Table]] = {
    "python": _language(
        "uv",
        "uv sync --locked",
        _vulns("pip-audit", "uv", "pip-audit"),
        {"run": "uv run --locked pytest", "tests": "pytest"},
        "uv run --locked ruff check",
    ),
    "go": _language(
        "go",
        "go mod download\ngo mod verify",
        _vulns("govulncheck", "go", "govulncheck"),
        {"run": "go test -race ./...", "tests": "go"},
        "go vet ./...",
        security={"run": "gosec ./...", "requires": ["go", "gosec"]},
    ),
    "cargo": _language(
        "cargo",
        "cargo fetch --locked",
        _vulns("cargo-audit", "cargo", "cargo-audit"),
        {"run": "cargo test --workspace --locked --no-fail-fast", "tests": "cargo"},
        "cargo clippy --workspace --all-targets --locked -- --deny warnings",
    ),
    "node": _language(
        "npm", "npm ci --ignore-scripts", _vulns("npm-audit", "npm"), {"run": "npm test"}, "npm run lint"
    ),
    "python-size": {
        # Without E902, ruff passes a file that it cannot read.
        "ruff": _linter("ruff", "--isolated --ignore-noqa --select E902,C901,PLR0912,PLR0913,PLR0915", "*.py")
    },
    "cargo-size": {"clippy": {"run": _CLIPPY, "sarif": REPORT, "requires": ["cargo", "cargo-clippy"]}},
    "docs": {
        # Only what makes a page render wrongly, such as a reversed link or a ragged table. Style is the project's affair.
        # No rule that takes plain text for markup, such as `#123`, `2 * 3 * 4`, `a[i][j]` or `[^a-z]`.
        "markdown": _rumdl("MD011", "MD056", "MD070", "MD075", "MD092"),
        # Anchors and files. Neither uses the network.
        "links": {**_rumdl("MD051", "MD057"), "checks-links": True},
        # A page may cite any file.
        "cite": {"gate": "cite", "paths": ()},
    },
}


def expanded(tables: Mapping[str, Table]) -> tuple[dict[str, Table], dict[str, list[str]]]:
    """The steps, and a group for each preset. A step that the config has itself takes the place of the preset's."""
    steps: dict[str, Table] = {}
    groups = {}
    for name, table in tables.items():
        if "preset" not in table:
            steps.setdefault(name, table)
            continue
        parts = PRESETS[table["preset"]]
        shared = {key: value for key, value in table.items() if key != "preset"}
        groups[name] = [f"{name}:{part}" for part in parts]
        for part, own in parts.items():
            step = f"{name}:{part}"
            fetch = [f"{name}:{_FETCH}"] if _FETCH in parts and part != _FETCH else []
            needs = [*shared.get("needs", ()), *fetch]
            requires = [*own.get("requires", ()), *shared.get("requires", ())]
            if step in tables:
                steps[step] = {**shared, "needs": needs, **tables[step]}
            else:
                steps[step] = {**shared, **own, "needs": needs, "requires": requires}
    return steps, groups
